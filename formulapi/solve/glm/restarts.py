"""A search from many starts at once, for a deviance that is not convex and so may have several minima.

At each minimum the means follow some rows and give up on the others. So each start is a regression that trusts a few
random rows, as in the resampling of robust regression (Rousseeuw and Leroy 1987, chapter 5). The seed is fixed.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from .distributions import Distribution
from .links import LINKS, Link

SAMPLE_ROWS = 2000
_MOST_STARTS, _FEWEST_STARTS = 48, 4
_BUDGET = 5e5  # numbers in a stack of the starts' columns
_MOST_STEPS = 60
_SAME = 0.02  # the distance at which a search has joined a better one, as a share of the mean deviance


@dataclass(frozen=True, eq=False)
class Restarts:
    """Each row of `steps` is a change from the linear predictor `eta`, along orthonormal `columns`."""

    columns: Floats
    eta: Floats
    y: Floats
    weights: Floats
    distribution: Distribution
    link: Link

    def minima(self) -> Floats:
        """The steps to other minima than the one nearest to `eta`, the lowest first."""
        steps = self._starts()
        for _ in range(_MOST_STEPS):
            if np.isfinite(deviances := self._deviances(steps)).all():
                break
            steps[np.isinf(deviances)] *= 0.8
        going, shares = np.flatnonzero(np.isfinite(deviances)), np.ones(len(steps))
        is_distinct = np.isfinite(deviances)
        for _ in range(_MOST_STEPS):
            gradient, curvatures = self._derivatives(steps[going])
            moves = self._solved(curvatures, -gradient) * shares[going, None]
            gains = deviances[going] - self._deviances(steps[going] + moves)
            steps[going[gains > 0]] += moves[gains > 0]
            deviances[going] -= np.maximum(gains, 0)
            shares[going] = np.where(gains > 0, np.minimum(2 * shares[going], 1), shares[going] / 4)
            for leader in {0, int(deviances.argmin())}:
                apart = (steps - steps[leader]) @ self.columns.T
                distances = np.square(apart) @ self._derivatives(steps[leader])[1]
                is_distinct &= (distances > _SAME * abs(deviances[leader]) / len(self.y)) | (
                    deviances <= deviances[leader]
                )
            if not len(going := going[is_distinct[going] & (np.abs(gains) > 1e-7 * np.abs(deviances[going]))]):
                break
        order = np.argsort(deviances, kind="stable")
        return steps[order[is_distinct[order] & (order > 0)]]

    def _starts(self) -> Floats:
        """The first stays at `eta`."""
        count = int(np.clip(_BUDGET / self.columns.size, _FEWEST_STARTS, _MOST_STARTS))
        own = self.link.apply(self.distribution.start(self.y, self.weights)) - self.eta
        spreads = np.geomspace(2, 12, count)[:, None]
        logs = spreads * np.random.default_rng(1).normal(size=(count, len(own)))
        # Half of the starts lean on the rows that are most precise where the mean meets them.
        precisions = np.log(self._derivatives_at(self.eta + own)[1])
        logs[::2] += np.nan_to_num(precisions, nan=0, posinf=0, neginf=0)
        top = np.sort(logs)[:, -self.columns.shape[1], None]
        trust = np.exp(np.clip(logs - top, -12, 3)) * np.isfinite(own)
        steps = self._solved(trust, trust * np.where(np.isfinite(own), own, 0))
        if self.link.reaches_one:  # a start's probabilities are far milder than a fit's can be
            steps += (steps + self.eta @ self.columns) * (np.resize([0, 2, 8], count)[:, None])
        steps[0] = 0
        return steps

    def _solved(self, curvatures: Floats, values: Floats) -> Floats:
        products = np.nan_to_num((self.columns.T * curvatures[:, None]) @ self.columns)
        ridges = 1e-13 * products.trace(axis1=1, axis2=2) + 1e-300
        products += ridges[:, None, None] * np.eye(self.columns.shape[1])
        return np.linalg.solve(products, (values @ self.columns)[..., None])[..., 0]

    def _deviances(self, steps: Floats) -> Floats:
        eta = self.eta + steps @ self.columns.T
        mean = self.link.inverse(eta)
        found = self.distribution.unit_deviance(self.y, mean) @ self.weights
        is_valid = (self.distribution.lowest < mean) & (mean < self.distribution.highest)
        if self.link.needs_positive:
            is_valid &= eta > 0
        return np.where(is_valid.all(axis=1) & np.isfinite(found), found, math.inf)

    def _derivatives(self, steps: Floats) -> tuple[Floats, Floats]:
        return self._derivatives_at(self.eta + steps @ self.columns.T)

    def _derivatives_at(self, eta: Floats) -> tuple[Floats, Floats]:
        return deviance_derivatives(self.distribution, self.link, self.y, self.weights, eta, 0.2)


def deviance_derivatives(
    distribution: Distribution, link: Link, y: Floats, weights: Floats, eta: Floats, least: float
) -> tuple[Floats, Floats]:
    """Each row's slope and curvature: for a power link the observed one, but at `least` this share of Fisher's."""
    mean = link.inverse(eta)
    slope = link.slope(eta, mean)
    factor = 2 * weights * slope / distribution.variance(mean)
    if link.power is None:
        return factor * (mean - y), factor * slope
    bend = 1 - link.power - distribution.variance_elasticity(mean)
    return factor * (mean - y), factor * slope * np.maximum(1 + (mean - y) / mean * bend, least)


def is_convex(distribution: Distribution, link: Link) -> bool:
    """Whether every row's deviance is convex in the linear predictor, whatever its response (Wedderburn 1976)."""
    if distribution.highest == 1:
        return link is not LINKS["cauchit"] and (link.power or 0) >= 0
    if link.power is None:
        return False
    powers = link.power + distribution.variance_elasticity(np.array([1e-100, 1e100]))
    return bool(((powers >= 1) & (powers <= (2 if distribution.lowest == 0 else 1))).all())
