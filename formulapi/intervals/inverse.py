"""Inverse prediction: the values of one predictor at which a fit's band holds an observed response."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from .._support.arguments import choose, random_generator
from .._support.arrays import Floats
from .._support.caller import silenced, warn
from .._support.errors import FormulapiError, listing
from ..evaluate.expression import Reader, columns_in
from ..frame.raw_columns import RawColumn, as_data, raw_column
from ..inference.simultaneous import Adjustment, adjustment_named
from ..numerics.level_sets import Crossings, crossings, search_grid
from ..protocols import Classes, Coverage, Model, Parametric, ResponseDistribution, coverage_of, model_of
from ..tables.table import Table
from ..tables.values import Value, length, stretched, vector
from .joint import joint_coverage
from .plan import Plan
from .request import Options, Request, with_covariance_of

_BATCH = 4096
# Doublings of the data's range, beyond which a region counts as unbounded. A glm's quantiles overflow far sooner.
_REACH, _FAMILY_REACH = 30, 4
Stretch = tuple[float, float]
InverseInterval = Literal["prediction", "confidence"]


def inverse_predict(
    fit: Any,
    y: Any,
    interval: InverseInterval = "prediction",
    level: float = 0.95,
    *,
    x: str | None = None,
    at: Mapping[str, Any] | None = None,
    type: Literal["original", "response"] | None = None,
    weights: float | None = None,
    simultaneous: Adjustment | None = None,
    vcov: Any = None,
    seed: Any = None,
) -> pd.DataFrame:
    """Estimate a predictor from the response, as in calibration, by inverting the band of `predict`.

    Parameters
    ----------
    fit : any fit of a formula with coefficients
    y : number or list
        Each value is a separate unknown, and gets a row.
    interval : {"prediction", "confidence"}
        Whether `y` is one observation, or a mean response such as the 0.5 of a median effective dose.
    level : float
        The confidence level.
    x : str, optional
        The predictor to estimate; by default, the one that `at` does not hold.
    at : dict, optional
        A value for each other predictor. For `x`, a range to which the search is kept, such as `[0, 40]`.
    type : {"original", "response"}, optional
        The units of `y`, which must be named if the formula transforms the response.
    weights : number, optional
        The weight of the observation. In an unweighted fit, m says that `y` is the mean of m replicates.
    simultaneous : {"bonferroni", "scheffe"}, optional
        Make the intervals hold together.
    vcov, seed
        As for `predict`.

    Returns
    -------
    DataFrame
        `fit`, `lwr` and `upr` of the predictor. An unbounded region has infinite ends, and a warning describes it.
        `fit` is NaN if the curve never reaches `y`, and so are the bounds if the band does not.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.inverse_predict(fp.lm("dist ~ speed", fp.data("cars")), 50).round(2)
         fit   lwr    upr
    0  17.19  9.13  25.41
    """
    model, targets = model_of(fit, Parametric, "inverse_predict"), _targets(y)
    coverage = coverage_of(choose("interval", interval, get_args(InverseInterval)), level)
    if (adjustment := adjustment_named(simultaneous)) == "mvt":
        raise FormulapiError('"mvt" needs to know the predictors. Use simultaneous="bonferroni" or "scheffe".')
    if weights is not None and not isinstance(weights, Real):
        raise FormulapiError("`weights` must be one number. For several, call inverse_predict for each.")
    # Every step of the search must see the same folds.
    options = Options(vcov=vcov, seed=None if seed is None else int(random_generator(seed).integers(2**63)))
    request = Request(coverage, None, False, _units(model, type), weights, options, adjustment)
    plan = Plan.of(model_of(fit._predicting(), Model, "inverse_predict"), with_covariance_of(fit, request))
    search = _Search.of(plan, int(targets.notna().sum()), x, at)
    values = targets.to_numpy()
    answers = [each for start in range(0, len(values), _BATCH) for each in search.solve(values[start : start + _BATCH])]
    _report(search.unknown.name, values, answers)
    rows = [
        (estimate, region[0][0], region[-1][1]) if region else (estimate, np.nan, np.nan)
        for estimate, region in answers
    ]
    return pd.DataFrame(rows, targets.index, ["fit", "lwr", "upr"], dtype=float)


def _targets(y: Any) -> pd.Series:
    try:
        targets = pd.Series(y if isinstance(y, pd.Series | Mapping) else np.atleast_1d(y)).astype(float)
    except (TypeError, ValueError):
        raise FormulapiError("`y` must be a number, or a list of numbers.") from None
    if np.isinf(targets).any():
        raise FormulapiError("`y` has an infinite value. Leave it out.")
    return targets


def _units(model: Parametric, type: str | None) -> str:
    if isinstance(model, Classes):
        raise FormulapiError(f"inverse_predict needs a numeric prediction, which a fit from {model.title} lacks.")
    if type is not None:
        return choose("type", type, ("original", "response"))
    if (transform := model.response_transform) is not None and transform.steps:
        raise FormulapiError(
            f"The fit's response is `{model.response_name}`, so `y` can be read in two ways. Pass "
            'type="original" if it is in the units of the data, or type="response" if it is already transformed.'
        )
    return "response"


@dataclass(frozen=True, eq=False)
class _Search:
    plan: Plan
    coverage: Coverage
    unknown: RawColumn
    held: dict[str, Value]
    span: Stretch  # the data's, or the user's
    is_kept_to_span: bool

    @classmethod
    def of(cls, plan: Plan, count: int, x: str | None, at: Any) -> "_Search":
        columns = {column.name: raw_column(plan.model.frame, column) for column in plan.recipe.predictors()}
        if not isinstance(at := {} if at is None else at, Mapping) or not {*at, *[x] * (x is not None)} <= set(columns):
            raise FormulapiError(f"`x` and the keys of the dict `at` must be predictors: {listing(columns, 12)}.")
        given = {name: columns[name].read(value) for name, value in at.items()}
        free = [name for name in columns if name == x or name not in given or length(given[name]) > 1]
        if len(free) != 1:
            raise FormulapiError(
                f"inverse_predict estimates one predictor, but {listing(free, 12) or 'none'} can vary. "
                'Hold each of the others at one value, as in at={"group": "a"}.'
            )
        unknown, span = columns[free[0]], given.pop(free[0], None)
        if unknown.level_count or not isinstance(unknown.value, np.ndarray):
            raise FormulapiError(
                f"The fit must use `{unknown.name}` as a plain number, not as a factor, time or matrix."
            )
        ends = vector(unknown.value)[unknown.known] if span is None else vector(span)
        if not ends.min() < ends.max():
            raise FormulapiError(f"`{unknown.name}` has only one value. In `at`, give it a range such as [0, 10].")
        return cls(
            plan,
            joint_coverage(plan.fitted, plan.request, count),
            unknown,
            given,
            (ends.min(), ends.max()),
            span is not None,
        )

    def curves(self, points: Floats) -> Floats:
        """The fit, the lower bound, and the mirror image of the upper one."""
        data = {name: as_data(stretched(value, len(points))) for name, value in self.held.items()}
        table, plan = Table({**data, self.unknown.name: points}, "at"), self.plan
        needed = [] if plan.recipe.weights is None else columns_in(plan.recipe.weights)
        if plan.request.weights is None and needed and all(column.name in table.keys for column in needed):
            assert plan.recipe.weights is not None
            weights = vector(Reader(table).evaluate(plan.recipe.weights))  # such as 1 / x, which fails at some x
            weights = np.where((weights > 0) & (weights < np.inf), weights, np.nan)
            plan = replace(plan, request=replace(plan.request, weights=weights))
        frame = plan.frame(table)
        fit, lower, upper = plan.band(frame, self.coverage)
        return np.array([frame.rows.series(curve) for curve in (fit, lower, -upper)])

    def solve(self, targets: Floats) -> list[tuple[float, list[Stretch]]]:
        """For each target, the estimate and the stretches of its region."""
        is_of_family = self.coverage.kind == "prediction" and isinstance(self.plan.fitted, ResponseDistribution)
        grid = search_grid(*self.span, 0 if self.is_kept_to_span else _FAMILY_REACH if is_of_family else _REACH)
        with silenced(), np.errstate(all="ignore"):  # the search leaves the data's range, and perhaps the domain
            roots, lower, upper = crossings(self.curves, grid, np.array([targets, targets, -targets]))
        answers = []
        for number, target in enumerate(targets):
            estimate = self._estimate(roots, number, target)
            both = ((max(a, c), min(b, d)) for a, b in lower.stretches(number) for c, d in upper.stretches(number))
            answers.append((estimate, self._relevant([each for each in both if each[0] <= each[1]], estimate)))
        return answers

    def _distance(self, low: float, high: float) -> float:
        """The distance of a stretch from the span."""
        return max(self.span[0] - high, low - self.span[1], 0)

    def _estimate(self, roots: Crossings, number: int, target: float) -> float:
        part = roots.part(number)
        found = sorted(roots.x[part][roots.is_root[part]].tolist(), key=lambda x: self._distance(x, x))
        if len(found) > 1 and not self._distance(found[1], found[1]):
            name = self.unknown.name
            raise FormulapiError(
                f"The curve reaches {target:g} both at {name} = {found[0]:.4g} and at {found[1]:.4g}. "
                f"Choose one with a range, as in at={{{name!r}: [{self.span[0]:.4g}, {sum(found[:2]) / 2:.4g}]}}."
            )
        return found[0] if found else np.nan

    def _relevant(self, region: list[Stretch], estimate: float) -> list[Stretch]:
        """The region without far stretches where a curve turns back, unless the data leave it unbounded anyway."""
        if self.is_kept_to_span:
            return [(max(low, self.span[0]), min(high, self.span[1])) for low, high in region]
        near = [each for each in region if each[0] <= estimate <= each[1] or not self._distance(*each)]
        return near if near and np.isfinite(near).all() else region


def _report(name: str, targets: Floats, answers: list[tuple[float, list[Stretch]]]) -> None:
    odd = [
        (target, region)
        for target, (estimate, region) in zip(targets, answers, strict=True)
        if not np.isnan(target) and (len(region) != 1 or not np.isfinite([estimate, *region[0]]).all())
    ]
    if not odd:
        return
    target, region = odd[0]
    stretches = " and ".join(f"from {low:.6g} to {high:.6g}" for low, high in region[:4])
    if not region:
        finding = "is empty: the band never holds that value"
    elif not np.isfinite(region).all():
        finding = f"is unbounded, {stretches}: the curve is too flat or too uncertain there"
    else:
        finding = f"runs {stretches}" + (", but the curve itself never reaches that value" * (len(region) == 1))
    others = f" {len(odd) - 1} more values of `y` lack an estimate or one bounded interval." * (len(odd) > 1)
    warn(f"For y = {target:g}, the region of `{name}` {finding}.{others}")
