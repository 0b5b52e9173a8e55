"""The powers that bring one or several responses nearest to normal errors (Box and Cox 1964; Velilla 1993)."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.first_fit import FirstFit
from ...design.prepare import prepare
from ...frame.call import record
from ...frame.recipe import NaAction
from ...numerics.differences import central_differences, central_hessian
from ...numerics.powers import FAMILIES, PowerFamily, log_jacobians, transformed
from ...protocols import Fitted, LeastSquares, Scores, model_of, parts_of
from ...report.layout import Grid, named_vector, number_grid
from ...report.numbers import format_number, format_numbers, format_p_values
from ...report.printout import Part, TablePrintout
from ...tables.values import Matrix
from ...vectors.inputs import as_numbers
from ..anova.tables import chi_squared_tail
from ..classical.samples import matrix_of, name_of, refuse_formula_arguments

_FAMILIAR = (1, 0, -1, 0.5, 0.33, -0.5, -0.33, 2, -2)  # the first within the interval is the rounded power
_MOST_RESPONSES = 30
_WALD = 1.96
Deviance = Callable[[Floats], float]
_Responses = tuple[list[str], Floats, Scores | None]  # their names, their columns, and the regression that they share


@dataclass(frozen=True, eq=False, repr=False)
class PowerTest(TablePrintout):
    """The likelihood-ratio test of given powers.

    Attributes
    ----------
    lambda_ : array
    LRT, df, pval : float
    """

    lambda_: Floats
    LRT: float
    df: int
    pval: float

    def to_frame(self) -> pd.DataFrame:
        """The test in one row."""
        label = f"LR test, lambda = ({' '.join(format_number(round(power, 2)) for power in self.lambda_)})"
        return pd.DataFrame({"LRT": self.LRT, "df": self.df, "pval": self.pval}, [label])

    def _parts(self) -> list[Part]:
        grid = number_grid(self.to_frame())
        return [Grid(grid.row_labels, grid.headers, [*grid.columns[:2], format_p_values([self.pval], 5)])]


@dataclass(frozen=True, eq=False, repr=False)
class PowerTransformSummary(TablePrintout):
    """The powers with their Wald intervals, and the tests of the logarithm and of no transformation.

    Attributes
    ----------
    result : DataFrame
    tests : list of PowerTest
    family : str
    """

    result: pd.DataFrame
    tests: list[PowerTest]
    family: str

    def to_frame(self) -> pd.DataFrame:
        """The table of powers, unrounded."""
        return self.result

    def _parts(self) -> list[Part]:
        table, is_one = self.result.round(4), len(self.result) == 1
        table["Rounded Pwr"] = self.result["Rounded Pwr"].round(2)
        title = "Transformation to Normality" if is_one else "Transformations to Multinormality"
        subject, start = "transformation parameter" + (" is" if is_one else "s are"), "Likelihood ratio test that"
        if self.family == "yjPower":
            headings = [f"\n {start} {'' if is_one else 'all '}{subject} equal to 0"]
        else:
            headings = [
                f"\n{start} {subject} equal to 0\n ({'log transformation' if is_one else 'all log transformations'})",
                f"\n{start} no transformation{' is' if is_one else 's are'} needed",
            ]
        tests = ([heading, *test._parts()] for heading, test in zip(headings, self.tests, strict=True))
        return [f"{self.family} {title} ", number_grid(table), *itertools.chain(*tests)]


@dataclass(frozen=True, eq=False, repr=False)
class PowerTransform(TablePrintout):
    """The result of `power_transform`.

    Attributes
    ----------
    lambda_, coef : Series
        The power of each response.
    roundlam : Series
        A familiar power within the interval, such as 0 or 0.5, if there is one.
    family : str
    """

    lambda_: pd.Series
    family: str
    _covariance: Floats
    _deviance: Deviance

    @property
    def coef(self) -> pd.Series:
        """The powers."""
        return self.lambda_

    @property
    def roundlam(self) -> pd.Series:
        """The rounded powers."""
        rounded = [
            next((each for each in _FAMILIAR if abs(each - power) <= margin), power)
            for power, margin in zip(self.lambda_, self._margins(), strict=True)
        ]
        return pd.Series(rounded, self.lambda_.index, float)

    def vcov(self) -> pd.DataFrame:
        """The covariance of the powers."""
        return pd.DataFrame(self._covariance, self.lambda_.index, self.lambda_.index, copy=True)

    def test(self, lambda_: Any = 1) -> PowerTest:
        """The likelihood-ratio test of one power for all responses, or of one for each: car's `testTransform`."""
        powers, count = as_numbers("lambda_", lambda_).ravel(), len(self.lambda_)
        if len(powers) not in (1, count) or not np.isfinite(powers).all():
            raise FormulapiError(f"`lambda_` must be one finite power, or one for each of the {count} responses.")
        powers = np.resize(powers, count)
        statistic = max(self._deviance(powers) - self._deviance(self.lambda_.to_numpy()), 0)
        return PowerTest(powers, statistic, count, chi_squared_tail(statistic, count))

    def summary(self) -> PowerTransformSummary:
        """The powers with their intervals and tests."""
        tests = [self.test(power) for power in ((0, 1) if self.family == "bcPower" else (0,))]
        return PowerTransformSummary(self.to_frame(), tests, self.family)

    def to_frame(self) -> pd.DataFrame:
        """The powers with their 95% Wald intervals."""
        powers, margins = self.lambda_.to_numpy(), self._margins()
        columns = np.column_stack([powers, self.roundlam, powers - margins, powers + margins])
        return pd.DataFrame(columns, self.lambda_.index, ["Est Power", "Rounded Pwr", "Wald Lwr Bnd", "Wald Upr Bnd"])

    def _margins(self) -> Floats:
        return _WALD * np.sqrt(self._covariance.diagonal())

    def _grids(self) -> list[Grid]:
        return [number_grid(self.to_frame(), 4)]

    def _parts(self) -> list[Part]:
        title = f"Estimated transformation parameter{'s' * (len(self.lambda_) > 1)} "
        return [title, named_vector(list(self.lambda_.index), format_numbers(self.lambda_.tolist()))]


def power_transform(
    object: Any,
    data: Any = None,
    *,
    family: PowerFamily = "bcPower",
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> PowerTransform:
    """Estimate the power of each response that gives normal errors: `powerTransform` of R's car.

    Parameters
    ----------
    object : fit from lm or aov, formula, array, Series or table
        A formula may have several responses, as in `"cbind(a, b) ~ x"`. Plain columns are fitted by their means.
    data : table, optional
    family : {"bcPower", "yjPower"}
        Box and Cox's powers of positive values, or Yeo and Johnson's of any.
    subset, weights, na_action, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.power_transform(fp.data("trees")).lambda_.round(2).to_dict()
    {'Girth': -0.2, 'Height': 1.48, 'Volume': -0.12}
    """
    family = choose("family", family, FAMILIES)
    if isinstance(object, str):
        names, responses, scores = _from_formula(object, data, subset, weights, na_action, env)
    else:
        refuse_formula_arguments(data=data, subset=subset, weights=weights, na_action=na_action, env=env)
        names, responses, scores = _from_fit(object) if isinstance(object, Fitted) else _from_columns(object)
    roots: Floats
    if scores is None:
        roots, basis = np.ones(len(responses)), np.full((len(responses), 1), max(len(responses), 1) ** -0.5)
    elif scores.frame.offset is not None:
        raise FormulapiError("power_transform needs a model without an offset, whose scale would change.")
    else:
        responses, roots, basis = scores.pick(responses), scores.root_weights, np.concatenate(list(scores.columns()))
    if not len(names) < len(responses) - basis.shape[1] or len(names) > _MOST_RESPONSES:
        raise FormulapiError(
            f"power_transform needs more rows, or fewer terms or responses (at most {_MOST_RESPONSES})."
        )
    deviance = _Deviance.of(responses, roots, basis, family)
    powers, covariance = _minimum(deviance, len(names), len(responses))
    return PowerTransform(pd.Series(powers, names), family, covariance, deviance)


def _from_formula(formula: str, data: Any, subset: Any, weights: Any, na_action: Any, env: Any) -> _Responses:
    frame, design = prepare(record(_from_formula, locals()))
    several = frame.response if isinstance(frame.response, Matrix) else None
    responses = frame.numeric_response()[:, None] if several is None else matrix_of(several.values, "the response")
    predictor = FirstFit.of(design, frame, responses[:, 0], frame.weights).predictor()
    scores = Scores.of_regression(predictor, frame, frame.weights, responses[:, 0])
    return _names(None if several is None else several.names, responses), responses, scores


def _from_fit(fit: Fitted) -> _Responses:
    parts = parts_of(fit, "power_transform")
    models = [model_of(part, LeastSquares, "power_transform") for part in parts.values()]
    responses = np.column_stack([model.observed(model.frame) for model in models])
    return _names(list(parts), responses), responses, models[0].scores()


def _from_columns(given: Any) -> _Responses:
    values = matrix_of(given, "object")
    labels = list(given) if isinstance(given, pd.DataFrame | Mapping) else None
    if labels is None and values.shape[1] == 1:
        labels = [name_of(given, "object")]
    return _names(labels, values), values[~np.isnan(values).any(axis=1)], None


def _names(labels: Sequence[object] | None, responses: Floats) -> list[str]:
    return [str(label) or f"Y{place}" for place, label in enumerate(labels or [""] * responses.shape[1], 1)]


@dataclass(frozen=True, eq=False)
class _Deviance:
    """Minus twice the profile log-likelihood of the powers, up to a constant."""

    responses: Floats  # a row for each
    log_jacobians: Floats  # each one's mean, per unit of power
    roots: Floats  # of the weights
    basis: Floats
    family: str

    @classmethod
    def of(cls, responses: Floats, roots: Floats, basis: Floats, family: str) -> Self:
        responses = np.ascontiguousarray(responses.T)
        jacobians = log_jacobians(responses, family)
        if family == "bcPower" and np.allclose(basis @ (basis.T @ roots), roots):
            # With an intercept the unit is free, and values near 1 keep their digits under any power.
            responses, jacobians = responses / np.exp(jacobians)[:, None], np.zeros(len(jacobians))
        return cls(responses, jacobians, roots, basis, family)

    def __call__(self, powers: Floats) -> float:
        with np.errstate(all="ignore"):
            left = transformed(self.responses, powers[:, None], self.family) * self.roots
            left -= left @ self.basis @ self.basis.T
            found = np.linalg.slogdet(left @ left.T)[1] - 2 * (powers - 1) @ self.log_jacobians
        return len(self.roots) * float(found) if np.isfinite(found) else np.inf


def _minimum(deviance: Deviance, count: int, rows: int) -> tuple[Floats, Floats]:
    """The best powers and their covariance."""
    from scipy import optimize

    start = np.full(count, 0.5)
    with np.errstate(all="ignore"):
        powers = optimize.minimize(lambda at: deviance(at) / rows, start, method="BFGS", jac="3-point").x
        for _ in range(2):  # Newton's steps give the last digits
            steps = 3e-4 * np.maximum(np.abs(powers), 1)
            hessian = central_hessian(deviance, powers, steps / 2)
            if not np.isfinite(hessian).all() or np.linalg.eigvalsh(hessian)[0] <= 1e-8 * rows:
                raise FormulapiError("The likelihood has no maximum in the powers. Use responses that vary more.")
            powers = powers - np.linalg.solve(hessian, central_differences(deviance, powers, steps))
    return powers, 2 * np.linalg.inv(hessian)
