"""The delta method (Oehlert 1992): the standard error of any smooth function of the coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Floats
from .._support.caller import silenced
from .._support.errors import FormulapiError, listing, nearest
from .._support.pandas_objects import named_columns, named_table
from ..evaluate.binder import Binder
from ..evaluate.expression import Bound, Constant, blamed_on
from ..evaluate.source import MemorySource
from ..evaluate.workspace import Workspace, workspace_of
from ..formula.deparse import deparse
from ..formula.nodes import Call, Chain, Name, Node, names_in
from ..formula.parser import parse_expression
from ..numerics.differences import Bounds, tuned_jacobian
from ..protocols import Estimated, coverage_of, model_of
from ..report.numbers import percent_labels
from ..report.printout import Part
from ..report.tables import Columns, StatisticsTable, statistics_table, tidy_table
from ..tables.values import numbers
from .labelled_values import values_by_label
from .wald import chosen_df, uncertainty_of, wald_columns

_FIRST_STEP = 1e-4  # of a standard error
_CANCELLED = 1e-11  # of the variances that are summed; the gradients have about eight digits


@dataclass(frozen=True, eq=False, repr=False)
class DeltaEstimates(StatisticsTable):
    """The result of `delta_method`. Index it by R's column name for the numbers."""

    _labels: Sequence[str]
    _columns: Columns
    _covariance: Floats
    _method_note: Sequence[str] = ()

    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""
        return named_columns(self._columns, self._labels)

    def tidy(self) -> pd.DataFrame:
        """The table as plain data, with the snake_case names of R's broom."""
        table = self.to_frame()
        return tidy_table(table.rename(columns=dict(zip(table.columns[2:4], ("lwr", "upr"), strict=True))))

    def vcov(self) -> pd.DataFrame:
        """The covariance of the estimates."""
        return named_table(self._covariance, self._labels)

    def _parts(self) -> list[Part]:
        headers = [name for name in self._columns if not name.startswith("Pr(")]
        table = statistics_table(self._labels, self._columns, 5, estimates=headers[:-1], statistics=headers[-1:])
        return [*table, *self._method_note]


def delta_method(
    fit: Any,
    expression: str | Sequence[str] | Mapping[str, str],
    *,
    vcov: Any = None,
    level: float = 0.95,
    rhs: Any = None,
    df: float | None = None,
    parameter_names: Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> DeltaEstimates:
    """The estimate, standard error and interval of a function of the coefficients: `deltaMethod` of R's car.

    Parameters
    ----------
    fit : any fit with coefficients
    expression : str, list of str, or dict of them by label
        R code in the coefficients' names. `(Intercept)` may be written `Intercept`, and any name in backticks.
    vcov : matrix, function or str, optional
        A robust covariance, such as "HC3".
    level : float
        The confidence level.
    rhs : number, list or dict, optional
        Also test that each function has this value. A dict or Series goes by the functions' labels.
    df : float, optional
        The degrees of freedom of Student's t; 0 or infinity for the normal. By default, the fit's own.
    parameter_names : list of str, optional
        Other names for all the coefficients, such as `["b0", "b1"]`.
    env : dict, optional
        Constants and functions for the expression, in the place of your variables.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("mpg ~ hp + I(hp^2)", fp.data("mtcars"))
    >>> fp.delta_method(fit, {"lowest at": "-hp / (2 * I(hp^2))"})
              Estimate      SE   2.5 % 97.5 %
    lowest at  253.446  21.246 209.993  296.9
    """
    model, coverage = model_of(fit, Estimated, "delta_method"), coverage_of("confidence", level)
    names = list(model.coef.index) if parameter_names is None else _renamed(parameter_names, len(model.coef))
    workspace, nodes = workspace_of(env), _parsed(expression)
    uncertainty = uncertainty_of(fit, vcov, "wald").with_df(None if df is None else chosen_df(df))
    coefficients, covariance = model.coef.to_numpy(), uncertainty.covariance
    found = [_linearised(node, names, coefficients, covariance, workspace) for node in nodes.values()]
    estimates, gradients = np.array([value for value, _ in found]), np.array([gradient for _, gradient in found])
    involved = gradients.any(axis=0)
    product = gradients[:, involved] @ covariance[np.ix_(involved, involved)] @ gradients[:, involved].T
    parts = gradients[:, involved] ** 2 @ covariance.diagonal()[involved]
    if (np.abs(product.diagonal()) < _CANCELLED * parts).any():
        raise FormulapiError(
            "The coefficients' errors cancel so nearly that no digits are left for this standard error. "
            "Centre any predictor that lies far from zero, as in I(x - mean(x)), and fit again."
        )
    with np.errstate(invalid="ignore"):
        errors = np.sqrt(product.diagonal())
    degrees = uncertainty.df.of_contrasts(gradients)
    _, lower, upper = coverage.around(estimates, errors, degrees)
    headers = ["Estimate", "SE", *percent_labels([coverage.tail, 1 - coverage.tail])]
    columns = {name: cells.tolist() for name, cells in zip(headers, (estimates, errors, lower, upper), strict=True)}
    if rhs is not None:
        null = pd.to_numeric(pd.Series(values_by_label(rhs, "rhs", list(nodes))), errors="coerce").to_numpy(float)
        if len(null) not in (1, len(nodes)) or not np.isfinite(null).all():
            raise FormulapiError("`rhs` must be one finite number, or one for each expression.")
        test = list(wald_columns(estimates - null, errors, degrees).items())[2:]
        columns |= {"Hypothesis": np.resize(null, len(nodes)).tolist(), **dict(test)}
    return DeltaEstimates(list(nodes), columns, product, uncertainty.note_unless_given)


def _renamed(given: Any, count: int) -> list[str]:
    names = [str(name) for name in np.ravel(given)]
    if not len(set(names)) == len(names) == count:
        raise FormulapiError(f"`parameter_names` needs a different name for each of the {count} coefficients.")
    return names


def _parsed(given: Any) -> dict[str, Node]:
    texts = list(
        given.values() if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else [given]
    )
    if not texts or not all(isinstance(text, str) for text in texts):
        raise FormulapiError('`expression` must be R code in a string, such as "a / b", or a list or dict of them.')
    nodes = [parse_expression(text) for text in texts]
    return dict(zip(map(str, given) if isinstance(given, Mapping) else map(deparse, nodes), nodes, strict=True))


def _factors_of(name: str) -> list[str]:
    return sorted(name.replace("`", "").split(":"))


class _CoefficientBinder(Binder):
    """Reads the coefficients' names as these values, and notes which it has read."""

    def __init__(self, names: list[str], values: Floats, workspace: Workspace) -> None:
        super().__init__(MemorySource(None), workspace)
        self.names, self.values, self.used = names, values, set[int]()

    def bind(self, node: Node) -> Bound:
        name = node.text if isinstance(node, Name) else deparse(node)
        is_colon = isinstance(node, Chain) and ":" in node.operators
        if name not in self.names and (is_colon or isinstance(node, Name)):  # an interaction in another order
            parts = _factors_of(name)
            name = next((each for each in self.names if _factors_of(each) == parts), name)
        name = "(Intercept)" if name == "Intercept" and name not in self.names else name
        if name in self.names and (isinstance(node, Name) or names_in(node)):
            self._refuse_two_readings(node, name)
            self.used.add(place := self.names.index(name))
            return Constant(self.values[[place]])
        if isinstance(node, Name) and name != "pi" and self.workspace.variable(name) is None:
            guess = nearest(name, self.names)
            advice = f"Did you mean `{guess}`?" if guess else f"They are {listing(self.names, 12)}."
            raise FormulapiError(f"`{name}` is not a coefficient. {advice} Put an unusual name in backticks.")
        if is_colon and names_in(node):
            raise FormulapiError(
                f"`{name}` is not a coefficient. They are {listing(self.names, 12)}. For a product write *, and put "
                "an interaction's name in backticks after a minus sign or before a power."
            )
        return super().bind(node)

    def _refuse_two_readings(self, node: Node, name: str) -> None:
        if self.names.count(name) > 1:
            raise FormulapiError(f"Several coefficients are named {name!r}. Tell them apart with `parameter_names`.")
        if isinstance(node, Call) and node.function != "I" and set(names_in(node)) <= set(self.names):
            inner = names_in(node)[0]
            raise FormulapiError(
                f"{name} is both a coefficient and a function of the coefficient `{inner}`. "
                f"For the first write `{name}`, in backticks; for the second put ({inner}) in brackets of its own."
            )


def _linearised(
    node: Node, names: list[str], coefficients: Floats, covariance: Floats, workspace: Workspace
) -> tuple[float, Floats]:
    """The expression's value, and its gradient in the coefficients."""
    label, binder = deparse(node), _CoefficientBinder(names, coefficients.copy(), workspace)
    with blamed_on(label), silenced(), np.errstate(all="ignore"):
        value, places = numbers(binder.value_of(node)).ravel(), sorted(binder.used)
        if lacking := [names[place] for place in places if not np.isfinite(coefficients[place])]:
            raise FormulapiError(f"{listing(lacking)} has no finite estimate, so `{label}` has none.")
        if not places or len(value) != 1 or not np.isfinite(value[0]):
            raise FormulapiError(
                f"`{label}` must be a function of the coefficients that is one finite number at their estimates. "
                "For several functions, pass a list."
            )

        def function(values: Floats) -> Floats:
            binder.values[places] = values
            return numbers(binder.value_of(node)).ravel()

        at, errors = coefficients[places], np.sqrt(covariance.diagonal()[places])
        steps = _FIRST_STEP * np.where(errors > 0, errors, np.abs(at) + 1)
        anywhere = Bounds(np.full(len(at), -np.inf), np.full(len(at), np.inf))
        gradient = np.zeros(len(names))
        gradient[places] = tuned_jacobian(function, at, value, steps, anywhere).matrix[0]
    return float(value[0]), gradient
