"""A search from many starts at once, for a deviance that is not convex and so may have several minima.

At each minimum the means follow some rows and give up on the others. So each start is a regression that trusts a few
random rows, as in the resampling of robust regression (Rousseeuw and Leroy 1987, chapter 5). The seed is fixed.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..._support.arrays import Floats
from ..linear.blocks import BlockMatrix, sample_of
from .distributions import Distribution
from .links import LINKS, Link

_SAMPLE_ROWS = 1500
_MOST_ROUNDS, _PATIENCE = 40, 12
_MOST_STARTS, _FEWEST_STARTS = 48, 4
_BUDGET = 5e5  # numbers in a stack of the starts' columns
_MOST_STEPS = 60
_SAME = 0.02  # the distance at which a search has joined a better one, as a share of the mean deviance


@dataclass(frozen=True, eq=False)
class Restarts:
    """A step is a change from the linear predictor `eta`, along `columns` that are orthonormal under the weights."""

    columns: Floats
    eta: Floats
    y: Floats
    weights: Floats
    distribution: Distribution
    link: Link
    is_sample: bool = False

    @classmethod
    def of(
        cls,
        matrix: BlockMatrix,
        root: Floats,
        eta: Floats,
        y: Floats,
        weights: Floats,
        distribution: Distribution,
        link: Link,
    ) -> Self:
        """The search on all rows; of many, on those that can weigh most and a sample that stands for the others."""
        rows, size = np.flatnonzero(weights), max(_SAMPLE_ROWS, 10 * matrix.width)
        if len(rows) > 2 * size:
            whole = cls(np.empty(0), eta[rows], y[rows], weights[rows], distribution, link)
            rest, heavy = np.split(rows[np.argpartition(whole._precisions(), -size)], [-size])
            light, weights = rest[sample_of(len(rest), size)], weights.copy()
            weights[light] *= len(rest) / size
            rows = np.sort(np.append(light, heavy))
        order = np.lexsort((eta[rows], y[rows]))  # so that the random starts do not depend on the table's order
        columns, rows = (matrix.rows_at(rows) @ root)[order], rows[order]
        return cls(columns, eta[rows], y[rows], weights[rows], distribution, link, len(y) > 2 * size)

    def lower_minima(self) -> list[Floats]:
        """The steps to minima that may lie below the one at `eta`. A second minimum prolongs the search."""
        random, best = np.random.default_rng(1), np.zeros(self.columns.shape[1])
        lowest, others, idle = self._deviances(best[None])[0], [], 0
        for _ in range(_MOST_ROUNDS):
            steps, deviances = self._minima(self._starts(best, random))
            others += list(steps[1:])
            idle += 1
            if deviances[0] < lowest - 1e-6 * abs(lowest):
                best, lowest, idle = steps[0], deviances[0], 0
            if idle >= (_PATIENCE if others else 1):
                break
        if self.is_sample:  # which may rank them wrongly
            return [best, *others[:2]] if others else []
        return [best] if best.any() else []

    def _minima(self, steps: Floats) -> tuple[Floats, Floats]:
        """Where damped Newton's steps lead, the lowest first, with their deviances. The first start is valid."""
        deviances = self._deviances(steps)
        for _ in range(_MOST_STEPS):
            if not (is_outside := np.isinf(deviances)).any():
                break
            steps[is_outside] += 0.2 * (steps[0] - steps[is_outside])
            deviances[is_outside] = self._deviances(steps[is_outside])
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
                apart, hessian = steps - steps[leader], self._products(self._derivatives(steps[[leader]])[1])[0]
                distances = (apart @ hessian * apart).sum(axis=1)
                is_distinct &= (distances > _SAME * abs(deviances[leader]) / len(self.y)) | (
                    deviances <= deviances[leader]
                )
            if not len(going := going[is_distinct[going] & (np.abs(gains) > 1e-7 * np.abs(deviances[going]))]):
                break
        order = np.flatnonzero(is_distinct)[np.argsort(deviances[is_distinct], kind="stable")]
        return steps[order], deviances[order]

    def _starts(self, best: Floats, random: np.random.Generator) -> Floats:
        """The first is `best` itself."""
        count = int(np.clip(_BUDGET / self.columns.size, _FEWEST_STARTS, _MOST_STARTS))
        eta = self.eta + self.columns @ best
        logs = np.geomspace(2, 12, count)[:, None] * random.normal(size=(count, len(eta)))
        logs[::2] += self._precisions()
        trust = np.exp(np.clip(logs - np.partition(logs, -len(best))[:, -len(best), None], -12, 3))
        # In a third of the starts, half of the rows keep their present means.
        is_held = (np.arange(count) % 3 == 0)[:, None] & (random.random(logs.shape) < 0.5)
        own = self.link.apply(self.distribution.start(self.y, self.weights)) - eta
        steps = self._solved(trust, trust * np.where(np.isfinite(own) & ~is_held, own, 0))
        if self.link.reaches_one:  # a start's probabilities are far milder than a fit's can be
            steps += (steps + eta * self.weights @ self.columns) * np.resize([0, 2, 8], count)[:, None]
        steps[0] = 0
        return best + steps

    def _precisions(self) -> Floats:
        """The log of each row's curvature where its mean meets its response."""
        own = self.link.apply(self.distribution.start(self.y, self.weights))
        return np.nan_to_num(np.log(self._derivatives_at(own)[1]), nan=-50, posinf=-50, neginf=-50)

    @cached_property
    def _pairs(self) -> Floats:
        return np.einsum("ij,ik->ijk", self.columns, self.columns).reshape(len(self.y), -1)

    def _products(self, curvatures: Floats) -> Floats:
        """The columns' cross-products under each row of weights; of few columns, by one matrix product."""
        width = self.columns.shape[1]
        if self.columns.size * width > 2 * _BUDGET:
            return (self.columns.T * curvatures[:, None]) @ self.columns
        return (curvatures @ self._pairs).reshape(-1, width, width)

    def _solved(self, curvatures: Floats, values: Floats) -> Floats:
        if not np.isfinite(products := self._products(curvatures)).all():
            products = np.nan_to_num(products)
        ridges = 1e-13 * products.trace(axis1=1, axis2=2) + 1e-300
        products += ridges[:, None, None] * np.eye(self.columns.shape[1])
        return np.linalg.solve(products, (values @ self.columns)[..., None])[..., 0]

    def _deviances(self, steps: Floats) -> Floats:
        eta = self.eta + steps @ self.columns.T
        mean = self.link.inverse(eta)
        found = self.distribution.unit_deviance(self.y, mean) @ self.weights
        is_valid = (self.distribution.lowest < mean.min(axis=1)) & (mean.max(axis=1) < self.distribution.highest)
        if self.link.needs_positive:
            is_valid &= eta.min(axis=1) > 0
        return np.where(is_valid & np.isfinite(found), found, math.inf)

    def _derivatives(self, steps: Floats) -> tuple[Floats, Floats]:
        return self._derivatives_at(self.eta + steps @ self.columns.T)

    def _derivatives_at(self, eta: Floats) -> tuple[Floats, Floats]:
        return deviance_derivatives(self.distribution, self.link, self.y, self.weights, eta, 0.2)


def deviance_derivatives(
    distribution: Distribution, link: Link, y: Floats, weights: Floats, eta: Floats, least: float
) -> tuple[Floats, Floats]:
    """Two derivatives of each row's deviance. For a power link the second is at `least` this share of Fisher's."""
    mean = link.inverse(eta)
    mu_eta = link.slope(eta, mean)
    factor = 2 * weights * mu_eta / distribution.variance(mean)
    if link.power is None:
        return factor * (mean - y), factor * mu_eta
    excess = 1 - link.power - distribution.variance_elasticity(mean)
    return factor * (errors := mean - y), factor * mu_eta * np.maximum(1 + errors / mean * excess, least)


def is_convex(distribution: Distribution, link: Link) -> bool:
    """Whether every row's deviance is convex in the linear predictor, whatever its response (Wedderburn 1976)."""
    if distribution.highest == 1:
        return link is not LINKS["cauchit"] and (link.power or 0) >= 0
    if link.power is None:
        return False
    powers = link.power + distribution.variance_elasticity(np.array([1e-100, 1e100]))
    return bool(np.all((powers >= 1) & (powers <= (2 if distribution.lowest == 0 else 1))))
