"""Iteratively reweighted least squares with absorbed factors (Correia, Guimarães and Zylkin 2020).

Each step absorbs the working residuals, and what the new weights leave in the columns that the last step absorbed.
Far from the maximum it does so roughly, which moves the path but not its end.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Flags, Floats
from ...._support.caller import warn
from ...._support.errors import FormulapiError
from ....intervals.frequency_weights import are_whole
from ....numerics.irls.distributions import Binomial, Distribution, Poisson
from ....numerics.irls.links import LINKS, Link
from .absorber import Absorber, Projection
from .codes import Codes
from .regression import Columns, Regression, negligible_sizes

_MOST_STEPS, _MOST_HALVINGS = 200, 25
_FORCING, _ROUGH_STEPS = 1e-2, 12
_NEAR, _SETTLED = 1e-3, 1e-6  # the largest change in the linear predictor
_DIVERGING, _VANISHED = 1e-2, 1e-4
_NUDGE = 1e-4  # of the linear predictor, for a central difference
_MOST_BIAS = 0.4  # of the slopes; a correction of more overshoots by far


class Maximum(NamedTuple):
    regression: Regression  # the last step's, whose residuals are the working ones
    coefficients: Floats
    effects: Floats  # of each regressor, and then of the linear predictor
    mean: Floats
    deviance: float
    separated: Flags | None = None  # the rows that the effects are still driving to the edge of their range
    likeliest: Floats | None = None  # if the slopes were then corrected, the means at the maximum, whose deviance it is


@dataclass(frozen=True, eq=False)
class GlmProblem:
    y: Floats
    weights: Floats | None
    offset: Floats | None
    distribution: Distribution
    link: Link
    absorber: Absorber | None
    corrects_bias: bool = False

    def solve(self, table: Floats, columns: Columns) -> Maximum | Flags:
        """The maximum; or the rows that are predicted perfectly, if some slope is infinite. Overwrites `table`."""
        with np.errstate(all="ignore"):
            return self._search(table, columns)

    def _deviance(self, eta: Floats, mean: Floats) -> float:
        """NaN outside the range of the means."""
        distribution = self.distribution
        is_inside = distribution.lowest < mean.min() and mean.max() < distribution.highest
        if not is_inside or (self.link.needs_positive and eta.min() <= 0):
            return np.nan
        units = distribution.unit_deviance(self.y, mean)
        return float(units.sum() if self.weights is None else self.weights @ units)

    def _search(self, table: Floats, columns: Columns) -> Maximum | Flags:
        y, link, absorber = self.y, self.link, self.absorber
        mean: Floats = (y + np.average(y, weights=self.weights)) / 2
        eta: Floats = link.apply(mean)
        deviance, change, share = np.inf, np.inf, 1.0
        if not np.isfinite(eta).all():
            raise FormulapiError("The response lies outside the range of the link. Choose another link or family.")
        unit = 1.0 if not link.power else float(np.abs(eta).mean())  # a log or a quantile has no units
        spreads = negligible_sizes(table, None) / len(y) ** 0.5
        coefficients: Floats = np.zeros(columns.regressor_count)
        sizes = np.ptp(table[:, :-1], axis=0)
        effects: Floats = np.zeros((absorber.starts[-1] if absorber else 0, table.shape[1]))
        unfitted: Floats | None = eta if self.offset is None else eta - self.offset  # the start is outside the model
        peak: Maximum | None = None  # once it is found and left, the slopes are held and only the effects move
        for count in range(_MOST_STEPS):
            slope = link.slope(eta, mean)
            weights = slope**2 / self.distribution.variance(mean)
            weights = weights if self.weights is None else weights * self.weights
            working = (y - mean) / slope if unfitted is None else (y - mean) / slope + unfitted
            # Scoring can swing for ever in a level of few rows. Newton's steps settle it, and scoring takes the last.
            if is_newton := link.reaches_one and link is not LINKS["logit"] and change >= _SETTLED and unfitted is None:
                ratios = self._observed_over_expected(eta, slope**2 / self.distribution.variance(mean))
                weights, working = weights * ratios, working / ratios
            table[:, -1], is_exact = working, True
            moved: Floats = np.zeros_like(effects)
            if absorber is not None:  # the first step decides which columns are absorbed, so it is exact
                is_exact = not (0 < count < _ROUGH_STEPS and change > _NEAR and share == 1 and absorber.is_quick)
                moved = Projection(absorber, weights).absorb(table, 0 if is_exact else _FORCING)
                effects[:, :-1] += moved[:, :-1]
            regression = Regression.of(table, weights, columns, spreads * weights.sum() ** 0.5 if absorber else None)
            slopes = regression.coefficients * (peak is None)
            step: Floats = working - (regression.residuals() if peak is None else table[:, -1])
            step = step if unfitted is None else step - unfitted
            share, mean, deviance = self._shortened(eta, step, deviance)
            eta, change = eta + share * step, float(max(step.max(), -step.min())) / unit
            coefficients += share * slopes
            effects[:, -1] += share * (moved[:, -1] - effects[:, :-1] @ slopes)
            if unfitted is not None:
                unfitted, deviance = (None, deviance) if share == 1 else ((1 - share) * unfitted, np.inf)
            elif is_exact and change < _SETTLED and not is_newton:
                if self._is_on_boundary(mean):
                    break
                if peak is not None:
                    return Maximum(regression, coefficients, effects, mean, peak.deviance, likeliest=peak.mean)
                peak = Maximum(regression, coefficients, effects, mean, deviance)
                if not (self.corrects_bias and regression.rank):
                    return peak
                coefficients -= (bias := self._bias(peak, eta, weights))
                effects[:, -1] += effects[:, :-1] @ bias
                mean, deviance = link.inverse(eta := eta - table[:, :-1] @ bias), np.inf
            elif is_exact and peak is None and (separated := self._separated(step, mean)) is not None:
                has_slopes = np.abs(regression.coefficients) @ sizes < _DIVERGING / 10  # that stay finite
                return (
                    Maximum(regression, coefficients, effects, mean, deviance, separated) if has_slopes else separated
                )
        raise _not_converged()

    def _observed_over_expected(self, eta: Floats, expected: Floats) -> Floats:
        """Each row's ratio of the two kinds of information."""

        def score(eta: Floats) -> Floats:
            mean = self.link.inverse(eta)
            return (self.y - mean) * self.link.slope(eta, mean) / self.distribution.variance(mean)

        return np.maximum((score(eta - _NUDGE) - score(eta + _NUDGE)) / (2 * _NUDGE * expected), 0.1)

    def _bias(self, peak: Maximum, eta: Floats, weights: Floats) -> Floats:
        """What the noise in the effects adds to the slopes, through the bend of the link.

        This is the analytic correction of Fernández-Val and Weidner (2016), for strictly exogenous regressors.
        """
        assert self.absorber is not None
        factors, found = self.absorber.factors, peak.regression
        finest: list[Codes] = []  # a factor adds no effects to one that is nested in it
        for factor in sorted(factors, key=lambda each: -each.size):
            finest += [factor] * (not any(each.is_nested_in(factor) for each in finest))
        variances = np.sum([1 / each.totals(weights)[each.of_row] for each in finest], axis=0)
        if not are_whole(np.where(self.y < 1, self.y, 0) * (1 if self.weights is None else self.weights)):
            df = len(eta) - found.rank - self.absorber.rank
            variances *= found.residual_sum / max(df, 1)  # shares that count no trials have their own dispersion
        before, after = (self.link.slope(each, self.link.inverse(each)) for each in (eta - _NUDGE, eta + _NUDGE))
        bend = np.log(after / before) / (2 * _NUDGE)
        columns, root = found.table[:, :-1], found.factorization.root
        bias = -root @ root.T @ ((weights * bend * variances) @ columns) / 2
        size, whole = (float(weights @ np.square(columns @ each)) for each in (bias, peak.coefficients))
        if size > _MOST_BIAS**2 * max(whole, 1):
            raise FormulapiError(
                "The fixed effects have too few trials each: the slopes' bias is too large to correct (incidental "
                "parameters). Use clogit, glmer or feols; or small_sample=False for fixest's biased estimates."
            )
        if 2.5 * size**1.5 > max(whole, 1):  # in simulations, what is left is about 2.5 times the share cubed
            warn(
                "The fixed effects have so few trials each that the corrected slopes may still be off by over a "
                "standard error. Use clogit, glmer or feols."
            )
        return np.asarray(bias)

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
