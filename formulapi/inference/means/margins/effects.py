"""`marginal_effects` and its result."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import proportion
from ...._support.caller import warn
from ...._support.errors import FormulapiError, listing
from ....report.layout import Grid
from ....report.printout import Part
from ....report.tables import StatisticsTable
from ....tables.values import take
from ..classes import ClassBasis, class_axis
from ..emmeans import basis_for_predictions
from ..estimates import Estimates
from ..grid.axes import Axis, every_combination
from ..grid.reference import predictor_named, raw_columns, reference_grid, values_by_name
from ..grid.specs import names_of
from ..scales import ScaleType
from ..table import MeansTable
from .averages import average_effects
from .changes import effects_of, names_read

_MOST_SETTINGS = 1000
_TIDY = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]


@dataclass(frozen=True, eq=False, repr=False)
class MarginalEffects(StatisticsTable):
    """The result of `marginal_effects`, with a row for each numeric predictor and each level after a factor's first."""

    _estimates: Estimates
    _heading: str

    def to_frame(self) -> pd.DataFrame:
        """The unrounded numbers, indexed by term, after a column for any classes and for each predictor of `at`."""
        return self.tidy().set_index("term")

    def tidy(self) -> pd.DataFrame:
        """The table as plain data, with the snake_case names of R's broom."""
        return self._table.tidy()[[*self._estimates.axes, *_TIDY]].astype({"term": str})

    def summary(self, level: float | None = None) -> "MarginalEffects":
        """The effects, with confidence intervals at this level."""
        level = self._estimates.level if level is None else proportion("level", level)
        return replace(self, _estimates=replace(self._estimates, level=level))

    def plot(self, ax: Any = None) -> Any:
        """Draw the intervals, and return the figure."""
        return self._estimates.intervals().plot(ax)

    @cached_property
    def _table(self) -> MeansTable:
        return self._estimates.table()

    def _parts(self) -> list[Part]:
        return [self._heading, "", *self._table._parts()]

    def _grids(self) -> list[Grid]:
        return self._table._grids()


def marginal_effects(
    fit: Any,
    variables: Any = None,
    *,
    at: Any = None,
    type: ScaleType = "response",
    weighted: bool = False,
    level: float = 0.95,
    vcov: Any = None,
    df: float | None = None,
) -> MarginalEffects:
    """Each predictor's effect on the prediction, averaged over the fitted rows, with its delta-method error.

    A numeric column's effect is its slope, through every term that it enters; a factor's is the change from its first
    level to each other one (Bartus 2005). A step such as `x > 5`, `cut(x, 3)` or `round(x)` has an effect of its
    own. polr and multinom get the effects on each class's probability.
    After glmer the prediction is also averaged over the distribution of the random effects.

    Parameters
    ----------
    fit : fit with a model matrix
    variables : str or list of str, optional
        By default, all predictors.
    at : dict, optional
        Values to give some predictors in every row. Each combination gets its own effects.
    type : {"response", "link", "original"}
        The scale of the predictions, as for `predict`.
    weighted : bool
        Weight the rows by the fit's weights, such as the trials of a binomial count, and not equally.
    level, vcov, df
        As for `emmeans`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.glm("case ~ spontaneous + age", "binomial", fp.data("infert"))
    >>> fp.marginal_effects(fit).to_frame()[["estimate", "std_error"]].round(3)
                 estimate  std_error
    term
    spontaneous     0.207      0.029
    age             0.003      0.005
    """
    basis, scale = basis_for_predictions(fit, "marginal_effects", type, vcov, df)
    model, level = basis.model, proportion("level", level)
    if model.is_relative and scale is not None:
        raise FormulapiError(f'{model.title} gives only ratios, not levels to take differences of. Use type="link".')
    if np.isinf(model.coef).any() and (scale is not None or isinstance(basis, ClassBasis)):
        raise FormulapiError(
            'Some coefficients are infinite, so the effects have no standard errors. Use type="link", or drop the '
            "predictors that separate the responses."
        )
    grid = reference_grid(model.design, model.frame, at, finds_nesting=False, followed=None)
    columns, reads = raw_columns(grid.frame, [*grid.variables.values(), *grid.offsets.values()]), names_read(grid)
    in_terms = list(dict.fromkeys(name for label in grid.variables for name in reads[label]))
    wanted = in_terms if variables is None else names_of(variables, columns, "variables")
    by_level = {
        (effect.name, effect.label): effect for name in wanted for effect in effects_of(grid, reads, columns[name])
    }  # a step may be of several columns
    if not (effects := list(by_level.values())):
        raise FormulapiError("The model has no factor or numeric column whose effect could be averaged. Add one.")
    held = {name: grid.axes[name] for name in (predictor_named(key, columns, "at") for key in values_by_name(at))}
    places = every_combination({name: len(axis) for name, axis in held.items()})
    if (count := len(next(iter(places.values()), [0]))) > _MOST_SETTINGS:
        raise FormulapiError(f"`at` has {count:,} combinations; the limit is {_MOST_SETTINGS:,}. Give it fewer.")
    settings = [{name: take(held[name].values, each[[row]]) for name, each in places.items()} for row in range(count)]
    found = average_effects(basis, scale, grid, columns, effects, settings, weighted)
    axes = {"term": Axis.of_labels([each.label for each in effects])}
    if isinstance(basis, ClassBasis):
        axes = {class_axis(basis.classes): Axis.of_labels(basis.classes.levels), **axes}
    axes |= {name: axis.for_tables() for name, axis in held.items()}
    codes = every_combination({name: len(axis) for name, axis in axes.items()})
    if lacking := dict.fromkeys(effects[code].label for code in codes["term"][np.isnan(found.values)]):
        warn(f"The effect of {listing(lacking)} is undefined in some row, as the slope of sqrt(x) is at 0.")
    estimates = Estimates(
        found, {"term": axes["term"], **axes}, codes, "AME", by=list(held), level=level, has_tests=True
    )
    return MarginalEffects(estimates, f"Average marginal effects\n{model.call.text()}")
