"""A search from many starts at once, for a deviance that is not convex and so may have several minima.

At each minimum the means follow some rows and give up on the others. So each start is a regression that trusts a few
random rows, as in the resampling of robust regression (Rousseeuw and Leroy 1987, chapter 5). The seed is fixed.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..._support.arrays import Flags, Floats
from ..linear.blocks import BlockMatrix, sample_of
from .deviance import deviance_derivatives, linearised, means_and_deviance
from .distributions import Distribution
from .links import Link

_SAMPLE_ROWS = 1500
_MOST_ROUNDS, _PATIENCE = 40, 12
_MOST_STARTS, _FEWEST_STARTS = 48, 4
_BUDGET = 5e5  # numbers in a stack of the starts' columns
_MOST_STEPS = 60
_CACHED_NUMBERS = 12_000  # starts are evaluated a few at a time, so that the temporaries stay in the cache
_SAME = 0.02  # a search has joined a better one if no row is further apart than this share of the mean deviance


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
        size = max(_SAMPLE_ROWS, 10 * matrix.width)
        if len(y) > 2 * size and len(np.unique(eta[some := sample_of(len(y), size)] + 1j * y[some])) < size:
            weights = _pooled_over_copies(matrix, root, y, weights)
        if is_sample := len(rows := np.flatnonzero(weights)) > 2 * size:
            precisions = _at_responses(distribution, link, y[rows], weights[rows])[1]
            rest, heavy = np.split(rows[np.argpartition(precisions, -size)], [-size])
            light, weights = rest[sample_of(len(rest), size)], weights.copy()
            weights[light] *= len(rest) / size
            rows = np.sort(np.append(light, heavy))
        order = np.lexsort((eta[rows], y[rows]))  # so that the random starts do not depend on the table's order
        columns, rows = (matrix.rows_at(rows) @ root)[order], rows[order]
        return cls(columns, eta[rows], y[rows], weights[rows], distribution, link, is_sample)

    def lower_minima(self) -> list[Floats]:
        """The steps to minima that may lie below the one at `eta`. A second minimum prolongs the search."""
        random, best = np.random.default_rng(1), np.zeros(self.columns.shape[1])
        lowest, others, idle = self._visit(best[None], np.zeros(1))[0][0], list[Floats](), 0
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
        deviances, gradients, hessians = self._visit(steps, bounds := np.full(len(steps), math.inf))
        for _ in range(_MOST_STEPS):
            if not (outside := np.flatnonzero(np.isinf(deviances))).size:
                break
            steps[outside] += 0.2 * (steps[0] - steps[outside])
            deviances[outside], gradients[outside], hessians[outside] = self._visit(steps[outside], bounds[outside])
        is_distinct, shares = np.isfinite(deviances), np.ones(len(steps))
        going, reach = np.flatnonzero(is_distinct), _SAME / len(self.y) / self._greatest_leverage(steps[0], hessians[0])

        def are_apart(points: Floats, heights: Floats) -> Flags:
            flags = np.ones(len(points), bool)
            for leader in {0, int(deviances.argmin())}:
                apart, least = points - steps[leader], reach * abs(deviances[leader])
                flags &= ((apart @ hessians[leader] * apart).sum(axis=1) > least) | (heights <= deviances[leader])
            return flags

        for _ in range(_MOST_STEPS):
            trials = steps[going] - self._solved(hessians[going], gradients[going]) * shares[going, None]
            is_distinct[going] = is_open = are_apart(trials, deviances[going])
            if not (going := going[is_open]).size:
                break
            found, slopes, products = self._visit(trials := trials[is_open], deviances[going])
            better = going[is_better := (gains := deviances[going] - found) > 0]
            shares[going] = np.where(is_better, np.minimum(2 * shares[going], 1), shares[going] / 4)
            for kept, new in (steps, trials), (deviances, found), (gradients, slopes), (hessians, products):
                kept[better] = new[is_better]
            if not (going := going[np.abs(gains) > 1e-7 * np.abs(deviances[going])]).size:
                break
        is_distinct &= are_apart(steps, deviances)
        order = np.flatnonzero(is_distinct)[np.argsort(deviances[is_distinct], kind="stable")]
        return steps[order], deviances[order]

    def _visit(self, steps: Floats, bounds: Floats) -> tuple[Floats, Floats, Floats]:
        """Each step's deviance, infinite outside the family's range; and its derivatives, if it is below its bound."""
        deviances, gradients = np.full(len(steps), math.inf), np.zeros(steps.shape)
        hessians, size = np.full((*steps.shape, steps.shape[1]), math.nan), max(1, _CACHED_NUMBERS // len(self.y))
        for start in range(0, len(steps), size):
            eta = self.eta + steps[own := slice(start, start + size)] @ self.columns.T
            mean, found = means_and_deviance(self.distribution, self.link, self.y, self.weights, eta)
            deviances[own] = np.fmin(found, math.inf)
            if (low := np.flatnonzero(found < bounds[own])).size:
                slopes, curvatures = self._derivatives(eta[low], mean[low])
                gradients[start + low], hessians[start + low] = slopes @ self.columns, self._products(curvatures)
        return deviances, gradients, hessians

    def _greatest_leverage(self, step: Floats, hessian: Floats) -> float:
        """The largest share of a distance from this point that one row can have."""
        curvatures = self._derivatives(eta := self.eta + self.columns @ step, self.link.inverse(eta))[1]
        leverages = curvatures * (self.columns @ np.linalg.inv(hessian) * self.columns).sum(axis=1)
        return greatest if 0 < (greatest := leverages.max()) < 1 else 1.0

    def _starts(self, best: Floats, random: np.random.Generator) -> Floats:
        """The first is `best` itself."""
        count = min(max(int(_BUDGET / self.columns.size), _FEWEST_STARTS), _MOST_STARTS)
        eta = self.eta + self.columns @ best
        logs = 2 * 6 ** (np.arange(count)[:, None] / (count - 1)) * random.normal(size=(count, len(eta)))
        own, precisions = _at_responses(self.distribution, self.link, self.y, self.weights)
        logs[::2] += np.log(precisions)
        trust = np.exp((logs - np.partition(logs, -len(best))[:, -len(best), None]).clip(-12, 3))
        # In a third of the starts, half of the rows keep their present means.
        is_held = (np.arange(count) % 3 == 0)[:, None] & (random.random(logs.shape) < 0.5)
        own = own - eta
        steps = self._solved(
            self._products(trust), trust * np.where(np.isfinite(own) & ~is_held, own, 0) @ self.columns
        )
        if self.link.reaches_one:  # a start's probabilities are far milder than a fit's can be
            steps += (steps + eta * self.weights @ self.columns) * np.array([0, 2, 8])[np.arange(count) % 3, None]
        steps[0] = 0
        return best + steps

    @cached_property
    def _pairs(self) -> Floats:
        return np.einsum("ij,ik->ijk", self.columns, self.columns).reshape(len(self.y), -1)

    def _products(self, curvatures: Floats) -> Floats:
        """The columns' cross-products under each row of weights, with a ridge that keeps them regular."""
        width = self.columns.shape[1]
        if self.columns.size * width > 2 * _BUDGET:
            products = ((self.columns.T * curvatures[:, None]) @ self.columns).reshape(len(curvatures), -1)
        else:
            products = curvatures @ self._pairs
        if not np.isfinite(products).all():
            products = np.nan_to_num(products)
        diagonals = products[:, :: width + 1]
        diagonals += 1e-13 * diagonals.sum(axis=1, keepdims=True) + 1e-300
        return products.reshape(-1, width, width)

    @staticmethod
    def _solved(products: Floats, values: Floats) -> Floats:
        return np.linalg.solve(products, values[..., None])[..., 0]

    def _derivatives(self, eta: Floats, mean: Floats) -> tuple[Floats, Floats]:
        return deviance_derivatives(self.distribution, self.link, self.y, self.weights, eta, mean, 0.2)


def _at_responses(distribution: Distribution, link: Link, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each row's linear predictor and information where its mean meets its response."""
    eta = link.apply(mean := distribution.start(y, weights))
    information = linearised(distribution, link, y, weights, eta, mean)[0]
    return eta, np.where(np.isfinite(eta + information) & (information > 0), information, 1e-22)


def _pooled_over_copies(matrix: BlockMatrix, root: Floats, y: Floats, weights: Floats) -> Floats:
    """The first of equal rows takes the weight of all, so that a sample does not unbalance a table of few patterns."""
    projection = matrix.times(root @ np.random.default_rng(1).normal(size=root.shape[1]))
    _, firsts, patterns = np.unique(projection + 1j * y, return_index=True, return_inverse=True)
    return np.bincount(firsts[patterns], weights, len(y)).astype(float, copy=False)
