"""The two ways to evaluate a local regression. Each is linear in the responses: the fitted values are L y.

The deltas are the traces of (I - L)(I - L)' and of its square (Cleveland and Devlin 1988). With weights, L is the
operator on the rows scaled to a common variance, for only then is the residual variance unbiased.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from .kd_tree import KdTree
from .local_fits import LocalFits, LocalSample, blocks

_MOST_EXACT_SIZE = 5000  # of the square matrix behind the exact deltas
_BLOCK_NUMBERS = 2**15
_BLOCK_POINTS = 1024


@dataclass(frozen=True, eq=False)
class DirectSurface:
    """A local fit at every point."""

    sample: LocalSample

    def refit(self, sample: LocalSample) -> Self:
        return replace(self, sample=sample)

    def _fits(self, x: Floats) -> Iterator[LocalFits]:
        return (LocalFits.at(self.sample, x[:, some]) for some in blocks(x.shape[1], _BLOCK_POINTS))

    def _operator(self, x: Floats) -> Iterator[Floats]:
        for fits in self._fits(x):
            for some in blocks(len(fits.radii), _BLOCK_NUMBERS // len(self.sample.y)):
                yield _dense_operator(fits.take(some), 1)

    @cached_property
    def _own(self) -> Floats:
        """The fitted values, and the diagonal of L but for the rows' weights."""
        fits = self._fits(self.sample.x)
        return np.hstack([[each.estimates[0], (each.whiteners[:, :, 0] ** 2).sum(axis=1)] for each in fits])

    @property
    def fitted(self) -> Floats:
        return self._own[0]

    def at(self, x: Floats) -> Floats:
        return np.concatenate([fits.estimates[0] for fits in self._fits(x)])

    def variances_at(self, x: Floats) -> Floats:
        return np.concatenate([each**2 @ _variances(self.sample) for each in self._operator(x)])

    def trace(self) -> float:
        return float(np.sum(self._own[1] / _variances(self.sample)))

    def deltas(self) -> tuple[float, float]:
        residual = np.eye(_exact_size(len(self.sample.y))) - np.vstack(list(self._operator(self.sample.x)))
        errors = np.sqrt(_variances(self.sample))
        residual *= errors / errors[:, None]
        product = residual @ residual.T
        return float(np.trace(product)), float(np.vdot(product, product))


@dataclass(frozen=True, eq=False)
class InterpolatedSurface:
    """Local fits at the vertices of a tree, so that L = B V, where V gives those fits and B blends them."""

    tree: KdTree
    fits: LocalFits

    @classmethod
    def of(cls, sample: LocalSample, capacity: int) -> Self:
        tree = KdTree.of(sample.x, sample.local, capacity)
        return cls(tree, LocalFits.at(sample, tree.vertices))

    @property
    def sample(self) -> LocalSample:
        return self.fits.sample

    def refit(self, sample: LocalSample) -> Self:
        return replace(self, fits=LocalFits.at(sample, self.fits.centres, self.fits.radii))

    def _blends(self, x: Floats) -> Iterator[tuple[slice, Integers, Floats]]:
        for some in blocks(x.shape[1], _BLOCK_NUMBERS // (len(x) * 2 ** (len(x) + 1))):
            yield some, *self.tree.blend(x[:, some])

    @cached_property
    def fitted(self) -> Floats:
        return self.at(self.sample.x)

    def at(self, x: Floats) -> Floats:
        parts = (self.fits.estimates.take(used, axis=1) * blend for _, used, blend in self._blends(x))
        return np.concatenate([each.sum(axis=(0, 1)) for each in parts])

    def variances_at(self, x: Floats) -> Floats:
        """The variances, a cell at a time, so that only the covariances of its few vertices are needed."""
        noise, size = _variances(self.sample), len(x) + 1

        @cache
        def covariance(*vertices: int) -> Floats:
            parts = self.fits.take(np.array(vertices)).operator(size)
            return np.asarray(sum(weights * noise[rows] @ weights.T for rows, weights in parts))

        leaves = self.tree.leaves(x) * (self.fits.estimates.size * len(noise) > _BLOCK_NUMBERS)
        order, variances = leaves.argsort(kind="stable"), np.empty(len(leaves))
        for places in np.split(order, np.flatnonzero(np.diff(leaves[order])) + 1):
            for some, used, blend in self._blends(x.take(places, axis=1)):
                vertices = np.flatnonzero(np.bincount(used.ravel()))
                weights = _dense_blend(vertices.searchsorted(used), blend, len(vertices))
                variances[places[some]] = (covariance(*vertices) @ weights * weights).sum(axis=0)
            covariance.cache_clear()
        return np.maximum(variances, 0)

    def trace(self) -> float:
        return sum(self.fits.own_weights(*each) for each in self._blends(self.sample.x))

    def deltas(self) -> tuple[float, float]:
        """The deltas need only U'U: (I - L)(I - L)' = I + U S U', with U = [B V'] and S = [[V V', -I], [-I, 0]]."""
        size, sample = self.fits.estimates.size, self.sample
        products = np.zeros((_exact_size(2 * size), 2 * size))
        for rows, used, blend in self._blends(sample.x):
            weights = None if sample.weights is None else sample.weights[rows]
            part = replace(self.fits, sample=replace(sample, x=sample.x[:, rows], y=sample.y[rows], weights=weights))
            errors = np.sqrt(_variances(part.sample))
            both = np.vstack(
                [_dense_blend(used, blend, len(part.radii)) / errors, _dense_operator(part, len(blend)) * errors]
            )
            products += both @ both.T
        change = np.vstack([products[size:, size:] @ products[:size] - products[size:], -products[:size]])
        one = len(sample.y) + np.trace(change)
        return float(one), float(one + np.trace(change) + np.sum(change * change.T))


def _variances(sample: LocalSample) -> Floats:
    return np.ones(len(sample.y)) if sample.weights is None else 1 / sample.weights


def _dense_operator(fits: LocalFits, count: int) -> Floats:
    matrix = np.zeros((len(fits.radii) * count, len(fits.sample.y)))
    for rows, weights in fits.operator(count):
        matrix[:, rows] = weights
    return matrix


def _dense_blend(used: Integers, blend: Floats, vertices: int) -> Floats:
    """B', with a row for each estimate at each vertex in turn."""
    size, _, points = blend.shape
    places = (used * size + np.arange(size)[:, None, None]) * points + np.arange(points)
    return np.bincount(places.ravel(), blend.ravel(), vertices * size * points).reshape(-1, points).astype(float)


def _exact_size(size: int) -> int:
    if size > _MOST_EXACT_SIZE:
        raise FormulapiError(
            f'statistics="exact" needs a matrix of {size:,} rows here, and the limit is {_MOST_EXACT_SIZE:,}. '
            'Use statistics="approximate", or surface="interpolate" with a larger `span`.'
        )
    return size
