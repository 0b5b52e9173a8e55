"""Iteratively reweighted least squares with absorbed factors (Correia, Guimarães and Zylkin 2020).

Each step absorbs the working residuals, and what the new weights leave in the columns that the last step absorbed.
Far from the maximum it does so roughly, which moves the path but not its end.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Flags, Floats
from ...._support.errors import FormulapiError
from ....numerics.irls.distributions import Binomial, Distribution, Poisson
from ....numerics.irls.links import LINKS, Link
from .absorber import Absorber, Projection
from .regression import Columns, Regression, negligible_sizes

_MOST_STEPS, _MOST_HALVINGS = 200, 25
_FORCING, _ROUGH_STEPS = 1e-2, 12
_NEAR, _SETTLED = 1e-3, 1e-6  # the largest change in the linear predictor
_DIVERGING, _VANISHED = 1e-2, 1e-4
_LEAP = 6.0  # the largest working residual after a long step; more weight keeps the row's score
_NUDGE = 1e-4  # of the linear predictor, for a central difference
_CERTAIN = 1e-9  # a probability this near to its outcome has a working residual that is mostly rounding


class Maximum(NamedTuple):
    regression: Regression  # the last step's, whose residuals are the working ones
    coefficients: Floats
    effects: Floats  # of each regressor, and then of the linear predictor
    eta: Floats
    mean: Floats
    deviance: float
    floors: Floats | None  # as `Regression.of` takes them
    separated: Flags | None = None  # the rows that the effects are still driving to the edge of their range


def derivative(function: Callable[[Floats], Floats], eta: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return (function(eta + _NUDGE) - function(eta - _NUDGE)) / (2 * _NUDGE)


@dataclass(frozen=True, eq=False)
class GlmProblem:
    y: Floats
    weights: Floats | None
    offset: Floats | None
    distribution: Distribution
    link: Link
    absorber: Absorber | None

    def solve(self, table: Floats, columns: Columns) -> Maximum | Flags:
        """The maximum; or the rows that are predicted perfectly, if some slope is infinite. Overwrites `table`."""
        with np.errstate(all="ignore"):
            return self._search(table, columns)

    def with_slopes_held(self, start: Floats) -> Maximum:
        """The maximum over the effects alone, which it gives as changes from this linear predictor."""
        with np.errstate(all="ignore"):
            found = self._search(np.empty((len(start), 1), order="F"), Columns((), 0), start)
        assert isinstance(found, Maximum)
        return found

    def linearised(self, eta: Floats, mean: Floats, observed: bool = False) -> tuple[Floats, Floats]:
        """The working weights and residuals, by the expected information or the `observed`."""
        slope = self.link.slope(eta, mean)
        information, residuals = slope**2 / self.distribution.variance(mean), (self.y - mean) / slope
        if observed:
            ratios = np.maximum(-derivative(self._score, eta) / information, 0.1)
            information, residuals = information * ratios, residuals / ratios
        return information if self.weights is None else information * self.weights, residuals

    def _score(self, eta: Floats) -> Floats:
        mean = self.link.inverse(eta)
        return (self.y - mean) * self.link.slope(eta, mean) / self.distribution.variance(mean)

    def _deviance(self, eta: Floats, mean: Floats) -> float:
        """NaN outside the range of the means."""
        distribution = self.distribution
        is_inside = distribution.lowest < mean.min() and mean.max() < distribution.highest
        if not is_inside or (self.link.needs_positive and eta.min() <= 0):
            return np.nan
        units = distribution.unit_deviance(self.y, mean)
        return float(units.sum() if self.weights is None else self.weights @ units)

    def _search(self, table: Floats, columns: Columns, start: Floats | None = None) -> Maximum | Flags:
        y, link, absorber = self.y, self.link, self.absorber
        mean: Floats = (y + np.average(y, weights=self.weights)) / 2 if start is None else link.inverse(start)
        eta: Floats = link.apply(mean) if start is None else start
        deviance, change, share = np.inf, np.inf, 1.0
        if not np.isfinite(eta).all():
            raise FormulapiError("The response lies outside the range of the link. Choose another link or family.")
        unit = 1.0 if not link.power else float(np.abs(eta).mean())  # a log or a quantile has no units
        spreads = negligible_sizes(table, None) / len(y) ** 0.5
        coefficients: Floats = np.zeros(columns.regressor_count)
        sizes = np.ptp(table[:, :-1], axis=0)
        effects: Floats = np.zeros((absorber.starts[-1] if absorber else 0, table.shape[1]))
        unfitted: Floats | None = None  # the part of the linear predictor that is still outside the model
        if start is None:
            unfitted = eta if self.offset is None else eta - self.offset
        swings = link.reaches_one and link is not LINKS["logit"]
        for count in range(_MOST_STEPS):
            # Scoring can swing for ever in a level of few rows. Newton's steps settle it, and scoring takes the last.
            is_newton = swings and change >= _SETTLED and unfitted is None
            weights, working = self.linearised(eta, mean, is_newton)
            # One level can overshoot by far while the deviance of all still falls.
            if link.reaches_one and absorber is not None and count and change > _LEAP / 2:
                damping = np.maximum(np.abs(working) / _LEAP, 1)
                weights, working = weights * damping, working / damping
            working = working if unfitted is None else working + unfitted
            table[:, -1], is_exact = working, True
            moved: Floats = np.zeros_like(effects)
            if absorber is not None:  # the first step decides which columns are absorbed, so it is exact
                is_exact = not (0 < count < _ROUGH_STEPS and change > _NEAR and share == 1 and absorber.is_quick)
                moved = Projection(absorber, weights).absorb(table, 0 if is_exact else _FORCING)
                effects[:, :-1] += moved[:, :-1]
            floors = spreads * weights.sum() ** 0.5 if absorber else None
            regression = Regression.of(table, weights, columns, floors)
            step: Floats = working - regression.residuals()
            step = step if unfitted is None else step - unfitted
            share, mean, deviance = self._shortened(eta, step, deviance)
            eta, step = eta + share * step, self._without_drift(step, mean)
            change = float(max(step.max(), -step.min())) / unit
            coefficients += share * regression.coefficients
            effects[:, -1] += share * (moved[:, -1] - effects[:, :-1] @ regression.coefficients)
            found = Maximum(regression, coefficients, effects, eta, mean, deviance, floors)
            if unfitted is not None:
                unfitted, deviance = (None, deviance) if share == 1 else ((1 - share) * unfitted, np.inf)
            elif is_exact and start is None and (separated := self._separated(step, mean)) is not None:
                has_slopes = np.abs(regression.coefficients) @ sizes < _DIVERGING / 10  # that stay finite
                return found._replace(separated=separated) if has_slopes else separated
            elif is_exact and change < _SETTLED and not is_newton:
                if self._is_on_boundary(mean):
                    break
                return found
        raise _not_converged()

    def _without_drift(self, step: Floats, mean: Floats) -> Floats:
        """A level whose outcomes are all but certain has a flat likelihood, on which its effect never settles.

        Unlike a step towards separation, that drift takes some of the level's rows away from their outcomes.
        """
        if not self.link.reaches_one or self.absorber is None or np.minimum(mean, 1 - mean).min() > _CERTAIN:
            return step
        is_open = (np.abs(self.y - mean) > _CERTAIN) | (np.minimum(mean, 1 - mean) > _CERTAIN)
        for factor in self.absorber.factors if is_open.any() else ():
            drifts = (step * (self.y - mean) < 0) * (factor.totals(is_open * 1.0) == 0)[factor.of_row] * 1.0
            step = step - (factor.totals(step * drifts) / np.maximum(factor.totals(drifts), 1))[factor.of_row]
        return step

    def _shortened(self, eta: Floats, step: Floats, before: float) -> tuple[float, Floats, float]:
        """The share of the step that keeps the means valid and does not raise the deviance; with both."""
        for share in 0.5 ** np.arange(_MOST_HALVINGS):
            mean = self.link.inverse(moved := eta + share * step)
            if (deviance := self._deviance(moved, mean)) <= before + 1e-9 * (abs(before) + 1e-3):
                return float(share), mean, deviance
        raise _not_converged()

    def _is_on_boundary(self, mean: Floats) -> bool:
        """Under a link that reaches the edge of the means' range at a finite predictor."""
        is_low = not self.link.reaches_zero and mean.min() - self.distribution.lowest < _VANISHED * self.y.mean()
        has_top = not self.link.reaches_one and self.distribution.highest - mean.max() < _VANISHED
        return bool(self.distribution.is_discrete and (is_low or has_top))

    def _separated(self, step: Floats, mean: Floats) -> Flags | None:
        """A step that moves only rows at the edge, and all of them outwards, can go on for ever."""
        if not (self.link.reaches_zero and isinstance(self.distribution, Poisson | Binomial)):
            return None
        is_falling = (self.y == 0) & (step < 0)
        is_outward = is_falling | (self.link.reaches_one & (self.y == 1) & (step > 0))
        is_lost = is_outward & (np.abs(step) > _DIVERGING) & (np.abs(self.y - mean) < _VANISHED * self.y.mean())
        return is_lost if is_lost.any() and np.abs(step[~is_outward]).max(initial=0) < 10 * _SETTLED else None


def _not_converged() -> FormulapiError:
    return FormulapiError(
        "The search for the maximum likelihood did not converge. It may lie at the edge of the means' range: "
        "use the family's default link, or fewer terms."
    )
