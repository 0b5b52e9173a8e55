"""Finds the peaks of an ARIMA likelihood. With a moving average it often has several.

Most are the best fit of lower orders, times factors that nearly cancel. So the orders are built up, and each start gets
a rough search by least squares. Only those that end near the highest get the full one.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.fft import next_fast_len

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from .arima_likelihood import APART, ArimaLikelihood
from .gaps import bridged
from .orders import Orders, free_of, stationary
from .search import Peak, climbed, guarded, least_squares

# In units of log-likelihood below the highest peak: the starts that get a rough search, and the peaks that get a full.
_PROMISING, _CLOSE = 8, 0.5
_BEST_OF_KIND = 2
_RESTARTS_A_PEAK, _MOST_RESTARTS = 3, 8
_DRAWS = 3  # of which the best is the start
_MOST_LEFT_OUT = 6  # coefficients, in the smallest model that is built on
_MISLED = 0.2  # how far bridging the gaps has moved the free parameters
_WIDTHS = 4  # of the bumps and dips that are looked for, from broad to the narrowest that the series resolves
_NARROW = 0.1
_FADED = 40  # lags, in units of 1 / width, beyond which the kernel is lost in rounding
_DEEPEST = 4  # of each width

Factors = list[Floats]  # a start: the four polynomials of `Orders.factors`


def arima_peaks(likelihood: ArimaLikelihood) -> list[Peak]:
    starts = [peak.point for peak in rough_peaks(likelihood)]
    if likelihood.has_gaps:  # the rough peaks are then those of another series
        survey = _Survey(likelihood, starts[0])
        has_misled = math.dist(starts[0], survey.peaks[0].point) > _MISLED
        for start in [*starts[1:], np.zeros(len(starts[0]))] if has_misled else starts[1:3]:
            survey.add(start)
        starts = [peak.point for peak in survey.peaks]
    peaks = climbed(likelihood.loss, likelihood.climb, starts, _CLOSE / likelihood.count)
    return peaks + (_aliases(likelihood, min(peaks, key=lambda peak: peak.loss)) if likelihood.has_gaps else [])


def _aliases(likelihood: ArimaLikelihood, best: Peak) -> list[Peak]:
    """The peak, if any, near the roots of opposite sign. Gaps blur that sign, and filling them favours one."""
    orders, point = likelihood.orders, best.point.copy()
    steps = zip(orders.factors(point), orders.steps, strict=True)
    point[: orders.count] = free_of([factor * (-1) ** (step * np.arange(len(factor))) for factor, step in steps])
    loss = guarded(likelihood.loss, point)
    if abs(loss - best.loss) < 1e-12 and np.abs(point - best.point).max(initial=0) > APART:
        raise FormulapiError(
            "`y` is known only at even distances, which leaves the signs of the coefficients open. "
            "Fit every second step, as in y[::2], or fill in some values."
        )
    return [likelihood.climb(point)] if loss < best.loss + _PROMISING / likelihood.count else []


def rough_peaks(likelihood: ArimaLikelihood) -> list[Peak]:
    """The ends of the rough searches, highest first. For speed, gaps are bridged and the mean is the sample's."""
    changes = likelihood.orders.differenced(bridged(likelihood.scaled))
    wanted = replace(likelihood.orders, differences=0, seasonal_differences=0)

    @cache
    def surveyed(orders: Orders) -> _Survey:
        survey = _Survey(ArimaLikelihood(changes, orders, has_mean=False), np.zeros(orders.count))
        for place, degree, smaller in _reductions(orders):
            if smaller.count >= wanted.count - _MOST_LEFT_OUT:
                survey.build_on(surveyed(smaller), place, degree, is_sure=orders == wanted and degree == 2)
        survey.try_the_circle()
        return survey

    survey = surveyed(wanted)
    if wanted.ma_lag and wanted.count > 2 and not survey.stands_alone(surveyed(x) for *_, x in _reductions(wanted)):
        survey.restart()
    return [peak._replace(point=np.append(peak.point, [0.0] * likelihood.has_mean)) for peak in survey.peaks]


def _reductions(orders: Orders) -> Iterator[tuple[int, int, Orders]]:
    """The orders without a real root or a complex pair on both sides, with the place of that autoregressive factor."""
    for place, sides in ((0, ("ar", "ma")), (2, ("seasonal_ar", "seasonal_ma"))):
        for degree in range(1, min(2, *(getattr(orders, side) for side in sides)) + 1):
            yield place, degree, replace(orders, **{side: getattr(orders, side) - degree for side in sides})


class _Survey:
    """The distinct peaks so far found for one set of orders, highest first."""

    def __init__(self, likelihood: ArimaLikelihood, start: Floats) -> None:
        self.likelihood, self.orders = likelihood, likelihood.orders
        self.peaks = [likelihood.approach(start)]

    @property
    def factors(self) -> Factors:
        return self.orders.factors(self.peaks[0].point)

    def build_on(self, smaller: "_Survey", place: int, degree: int, is_sure: bool) -> None:
        errors, factors = smaller.likelihood.innovations(smaller.peaks[0].point)[0], smaller.factors
        for kind in cancelling_roots(errors, degree, self.orders.period if place else 1):
            before, after = factors[:place], factors[place + 2 :]
            self._try(([*before, *map(np.convolve, factors[place:], pair), *after] for pair in kind), sure=is_sure)

    def try_the_circle(self) -> None:
        self._try(on_the_circle(self.factors, self.likelihood.count))

    def stands_alone(self, smaller: Iterable["_Survey"]) -> bool:
        """Whether every model with cancelling roots is too far off for a higher peak to lie beyond it.

        Half of Box and Pierce's statistic is about the most that any model could gain. One that does gain is then
        within twice that distance of the best so far, or four times in log-likelihood.
        """
        best, lags = self.peaks[0], 20 + 2 * max(self.orders.ar_lag, self.orders.ma_lag)
        correlations = _correlations(self.likelihood.innovations(best.point)[0])[1 : lags + 1]
        lead = min((each.peaks[0].loss - best.loss for each in smaller), default=0)
        return lead > 2 * float(correlations @ correlations)

    def restart(self) -> None:
        """Search from conditional least squares, as R does; then at random, for longer the more peaks turn up."""
        orders, changes, random = self.orders, self.likelihood.scaled, np.random.default_rng(0)

        def conditional(free: Floats) -> Floats:
            return orders.conditional_residuals(orders.constrained(free), changes)

        start = least_squares(conditional, np.zeros(orders.count), len(changes), steps=200)
        self.add(free_of(orders.factors(orders.inverted(start))))
        for restart in range(_MOST_RESTARTS):
            if restart < _RESTARTS_A_PEAK * len(self.peaks):
                self._try([at_random(orders, random) for _ in range(_DRAWS)], sure=1, most=1)
        self.try_the_circle()

    def _try(self, starts: Iterable[Factors], sure: int = 0, most: int = _BEST_OF_KIND) -> None:
        """Search from the `sure` best starts, and from up to `most` if they are promising.

        A start is judged against the peaks known beforehand, since the first search may find a lesser cycle's.
        """
        promising = self.peaks[0].loss + _PROMISING / self.likelihood.count
        scored = [(guarded(self.likelihood.loss, start), start) for start in map(free_of, starts)]
        for rank, (loss, start) in enumerate(sorted(scored, key=lambda each: each[0])[:most]):
            if rank < sure or loss < promising:
                self.add(start)

    def add(self, start: Floats) -> None:
        found = sorted([*self.peaks, self.likelihood.approach(start, self.peaks)], key=lambda peak: peak.loss)
        places = np.array([self.orders.constrained(peak.point)[: self.orders.count] for peak in found])
        is_near = np.abs(places[:, None] - places).max(axis=2, initial=0) < APART
        self.peaks = [
            peak for peak, is_repeat in zip(found, np.tril(is_near, -1).any(axis=1), strict=True) if not is_repeat
        ]


def cancelling_roots(errors: Floats, degree: int, step: int) -> list[list[Factors]]:
    """Kinds of autoregressive and moving-average factors that nearly cancel, and fit a bump or a dip in the spectrum.

    To first order, the gain from roots at an angle is the periodogram there, smoothed by a Poisson kernel.
    """
    size = len(lags := np.arange(step, len(errors), step)) + 1
    correlations = _correlations(errors)[lags]
    kinds: dict[object, list[Factors]] = {}
    for width in np.geomspace(0.4, min(2 / size, _NARROW), _WIDTHS).tolist():
        radius = 1 - width
        reach = min(size - 1, int(_FADED / width))
        smoothed = np.append(0, correlations[:reach] * radius ** np.arange(reach))
        gains = np.fft.rfft(smoothed, 4 * size).real if degree == 2 else smoothed.sum() - [0, 2 * smoothed[1::2].sum()]
        for sign in (1, -1):
            for at in _tops(sign * gains) if degree == 2 else (0, 1):
                gap = min(max(gains[at] * (1 - radius**2), -0.5), 0.9 * width)
                cosine = math.cos(math.pi * at / (len(gains) - 1))
                dip = (1 - 2 * width, 1) if width < _NARROW else (1 - width / 2 - abs(gap), 1 - width / 2)
                radii = (radius + gap, radius) if sign > 0 else dip
                pair = [np.array([1, -degree * each * cosine, each**2][: degree + 1]) for each in radii]
                kinds.setdefault((sign, width < _NARROW) if degree == 2 else at, []).append(pair)
    return list(kinds.values())


def _correlations(errors: Floats) -> Floats:
    size = next_fast_len(2 * len(errors), real=True)
    return np.fft.irfft(np.abs(np.fft.rfft(errors, size)) ** 2, size)[: len(errors)] / errors.dot(errors)


def _tops(heights: Floats) -> list[int]:
    places = 1 + np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:]))
    return places[np.argsort(-heights[places])[:_DEEPEST]].tolist()


def on_the_circle(factors: Factors, count: int) -> Iterator[Factors]:
    """Starts with a root of the moving average moved to the unit circle, or if there, along it."""
    for place in (1, 3):
        reciprocals = np.roots(factors[place]).astype(complex)
        for root in reciprocals[(reciprocals.imag >= 0) & (np.abs(reciprocals) > 0.3)]:
            others = reciprocals[(reciprocals != root) & (reciprocals != root.conjugate())]
            turns = [0] if abs(root) < 0.99 else [-8, -6, -4, -2, 2, 4, 6, 8] if root.imag else []
            for moved in root / abs(root) * np.exp(1j * np.pi * np.array(turns) / count):
                twins = [moved, moved.conjugate()] if root.imag else [moved] * (len(reciprocals) - len(others))
                yield [*factors[:place], np.poly([*others, *twins]).real, *factors[place + 1 :]]


def at_random(orders: Orders, random: np.random.Generator) -> Factors:
    degrees = (orders.ar, orders.ma, orders.seasonal_ar, orders.seasonal_ma)
    return [np.append(1, np.negative(stationary(random.normal(size=degree).tolist()))) for degree in degrees]
