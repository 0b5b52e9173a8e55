"""Polynomials fitted around given centres, with tricube weights on their nearest neighbours (Cleveland 1979)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from ....numerics.lowess import neighbourhood_radii

_BLOCK_PAIRS = 2**14  # of a centre and a row, so that a block stays in the processor's cache
_SHARING_CENTRES = 48
_WELL_CONDITIONED, _ROUNDING, _SINGULAR = 1e-6, 1e-15, 1e-9  # least eigenvalues of scaled cross-products


def blocks(stop: int, size: int, start: int = 0) -> Iterator[slice]:
    size = max(1, size)
    return (slice(first, min(first + size, stop)) for first in range(start, stop, size))


@dataclass(frozen=True, eq=False)
class LocalSample:
    """Rows in the order of their first predictor. Only the first `local` predictors count in distances."""

    x: Floats
    y: Floats
    weights: Floats | None
    local: int
    products: list[tuple[int, int]]  # the quadratic terms
    neighbours: int
    inflation: float  # of the squared radius

    @property
    def terms(self) -> int:
        return 1 + len(self.x) + len(self.products)

    def squared_distances(self, offsets: Floats) -> Floats:
        squares = offsets[0] ** 2
        for each in offsets[1 : self.local]:
            squares += each**2
        return squares

    def radii(self, centres: Floats) -> Floats:
        if self.local == 1:
            return neighbourhood_radii(self.x[0], centres[0], self.neighbours) * self.inflation**0.5
        found = np.empty(centres.shape[1])
        for some in blocks(len(found), _BLOCK_PAIRS // len(self.y)):
            squares = np.empty((some.stop - some.start, len(self.y)))
            for rows in blocks(len(self.y), _BLOCK_PAIRS):
                squares[:, rows] = self.squared_distances(self.x[:, None, rows] - centres[:, some, None])
            squares.partition(self.neighbours - 1)
            found[some] = squares[:, self.neighbours - 1]
        return np.sqrt(found * self.inflation)

    def kernel(self, offsets: Floats, radii: Floats, rows: slice | Integers) -> Floats:
        shares = np.abs(offsets[0]) if self.local == 1 else np.sqrt(self.squared_distances(offsets))
        shares /= radii
        rest = np.maximum(1 - shares * shares * shares, 0)
        rest *= rest * rest
        return rest if self.weights is None else rest * self.weights[rows]

    def monomials(self, offsets: Floats, spare: int = 0) -> Floats:
        columns = np.empty((self.terms + spare, *offsets.shape[1:]))
        columns[0], columns[1 : 1 + len(offsets)] = 1, offsets
        for column, (first, second) in zip(columns[1 + len(offsets) :], self.products, strict=False):
            np.multiply(offsets[first], offsets[second], out=column)
        return columns

    def neighbourhoods(self, centres: Floats, radii: Floats) -> Iterator[tuple[slice | Integers, Floats, Floats]]:
        """Blocks of the rows near any centre, with their offsets and weights for every centre."""
        start, stop = self.x[0].searchsorted([(centres[0] - radii).min(), (centres[0] + radii).max()])
        for block in blocks(stop, max(_BLOCK_PAIRS // len(radii), 256), start):
            offsets = self.x[:, None, block] - centres[:, :, None]
            kernel = self.kernel(offsets, radii[:, None], block)
            if self.local > 1 and len(kept := np.flatnonzero(kernel.any(axis=0))) < 0.7 * kernel.shape[1]:
                yield block.start + kept, offsets.take(kept, axis=2), kernel.take(kept, axis=1)
            else:
                yield block, offsets, kernel

    def cross_products(self, centres: Floats, radii: Floats, whiteners: Floats | None = None) -> Floats:
        """The cross-products of each centre's monomials with themselves and the response."""
        sums = np.zeros((len(radii), self.terms, self.terms + 1))
        for some in blocks(len(radii), _BLOCK_PAIRS // len(self.y)):
            for rows, offsets, kernel in self.neighbourhoods(centres[:, some], radii[some]):
                columns = self.monomials(offsets, spare=1).swapaxes(0, 1)
                columns[:, -1] = self.y[rows]
                if whiteners is not None:
                    columns[:, :-1] = whiteners[some] @ columns[:, :-1]
                sums[some] += (columns[:, :-1] * kernel[:, None]) @ columns.swapaxes(1, 2)
        return sums

    def shared_cross_products(self, centres: Floats, radii: Floats) -> Floats:
        """A quicker `cross_products`: nearby centres weight one set of monomials, whose sums are moved to each."""
        if len(radii) * len(self.y) <= _BLOCK_PAIRS:
            return self.cross_products(centres, radii)
        sums, is_exact = np.zeros((len(radii), self.terms, self.terms + 1)), np.zeros(len(radii), bool)
        for some in blocks(len(radii), _SHARING_CENTRES):
            shifts = (origin := centres[:, some].mean(axis=1, keepdims=True)) - centres[:, some]
            if (self.squared_distances(shifts) > 4 * radii[some] ** 2).any():
                continue
            for rows, _, kernel in self.neighbourhoods(centres[:, some], radii[some]):
                columns = self.monomials(self.x[:, rows] - origin, spare=1)
                columns[-1] = self.y[rows]
                sums[some] += np.tensordot(kernel, columns[:-1, None] * columns, (1, 2))
            move = np.tile(np.eye(self.terms), (shifts.shape[1], 1, 1))
            move[:, :, 0] = self.monomials(shifts).T
            for row, (first, second) in enumerate(self.products, 1 + len(shifts)):
                move[:, row, 1 + first] += shifts[second]
                move[:, row, 1 + second] += shifts[first]
            uncancelled = np.einsum("kpq,kqq->kp", move**2, sums[some, :, :-1])
            sums[some] = move @ sums[some]
            sums[some, :, :-1] = sums[some, :, :-1] @ move.swapaxes(1, 2)
            is_exact[some] = (uncancelled < 100 * np.einsum("kpp->kp", sums[some, :, :-1])).all(axis=1)
        sums[~is_exact] = self.cross_products(centres[:, ~is_exact], radii[~is_exact])
        return sums


@dataclass(frozen=True, eq=False)
class LocalFits:
    sample: LocalSample
    centres: Floats
    radii: Floats
    whiteners: Floats  # for each centre, the matrix that makes its monomials orthonormal
    estimates: Floats  # a column for each centre: the value and the gradient

    @classmethod
    def at(cls, sample: LocalSample, centres: Floats, radii: Floats | None = None) -> Self:
        """Ill-conditioned fits are whitened twice, which is as accurate as QR (Yamamoto et al. 2015, ETNA 44)."""
        radii = sample.radii(centres) if radii is None else radii
        _require(bool(np.all(radii > 0)))
        sums = sample.shared_cross_products(centres, radii)
        norms = np.sqrt(np.einsum("kpp->kp", sums[:, :, :-1]))
        _require(bool(np.all(norms > 0) and np.isfinite(sums).all()))
        whiteners, least = _whiteners(sums[:, :, :-1] / norms[:, None] / norms[:, :, None])
        whiteners /= norms[:, None]
        effects = whiteners @ sums[:, :, -1:]
        if (poor := least < _WELL_CONDITIONED).any():
            sums = sample.cross_products(centres[:, poor], radii[poor], whiteners[poor])
            again, least = _whiteners(sums[:, :, :-1])
            _require(least.min() > _SINGULAR)
            whiteners[poor], effects[poor] = again @ whiteners[poor], again @ sums[:, :, -1:]
        return cls(sample, centres, radii, whiteners, (whiteners * effects).sum(axis=1).T[: len(centres) + 1])

    def take(self, some: slice | Integers) -> Self:
        centres, estimates = self.centres[:, some], self.estimates[:, some]
        return type(self)(self.sample, centres, self.radii[some], self.whiteners[some], estimates)

    def operator(self, count: int) -> Iterator[tuple[slice | Integers, Floats]]:
        """Blocks of rows, and the weights of their responses in the first `count` estimates at each centre in turn."""
        for rows, offsets, kernel in self.sample.neighbourhoods(self.centres, self.radii):
            whitened = self.whiteners @ self.sample.monomials(offsets).swapaxes(0, 1)
            weights = self.whiteners[:, :, :count].swapaxes(1, 2) @ whitened * kernel[:, None]
            yield rows, weights.reshape(len(kernel) * count, -1)

    def own_weights(self, rows: slice, used: Integers, blend: Floats) -> float:
        """The sum over these rows of each one's weight in its own fitted value, given its blend of the centres."""
        offsets = self.sample.x[:, None, rows] - self.centres.take(used, axis=1)
        whiteners = self.whiteners.transpose(1, 2, 0).take(used, axis=2)
        left = np.einsum("pq...,q...->p...", whiteners[:, : len(blend)], blend)
        right = np.einsum("pq...,q...->p...", whiteners, self.sample.monomials(offsets))
        return float(np.vdot(left * self.sample.kernel(offsets, self.radii[used], rows), right))


def _whiteners(products: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(products)
    return vectors.swapaxes(1, 2) / np.sqrt(np.maximum(values, _ROUNDING))[:, :, None], values[:, 0]


def _require(is_determined: bool) -> None:
    if not is_determined:
        raise FormulapiError(
            "Some neighbourhood has too few distinct points for loess, or predictors that determine one another. "
            "Raise `span`, lower `degree`, or drop a predictor."
        )
