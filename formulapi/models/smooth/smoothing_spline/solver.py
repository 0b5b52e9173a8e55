"""A penalised cubic B-spline on [0, 1], solved as a banded system in time proportional to its knots."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Floats, Integers

_PAIRS = [(first, second) for first in range(4) for second in range(first, 4)]
_FIRST, _SECOND = np.array(_PAIRS).T
# For each d and k of the recursion in `_inverse`, how far beyond its own unknown the other one lies.
_DISTANCES, _STEPS = np.repeat(np.arange(4), 3), np.tile(np.arange(1, 4), 4)
_REACHES = 4 * np.minimum(_DISTANCES, _STEPS) + np.abs(_DISTANCES - _STEPS) - _DISTANCES


def padded(knots: Floats) -> Floats:
    return np.concatenate([[knots[0]] * 3, knots, [knots[-1]] * 3])


def _banded_products(starts: Integers, left: Floats, right: Floats, size: int) -> Floats:
    """The sum of the rows' outer products, in LAPACK's lower band storage. A row fills four places from its start."""
    band = np.zeros((4, size))
    for first, second in _PAIRS:
        band[second - first] += np.bincount(starts + first, left[:, first] * right[:, second], size)
    return band


def _curvature_penalty(sequence: Floats) -> Floats:
    """The integrals of the products of the splines' second derivatives, which are straight between the knots."""
    size = len(sequence) - 4
    first, second = 3 / (sequence[4:-1] - sequence[1:-4]), 2 / (sequence[4:-2] - sequence[2:-4])
    at_knots = np.column_stack([first[:-1], -first[:-1] - first[1:], first[1:]]) * second[:, None]
    before, after = np.zeros((2, size - 3, 4))
    before[:, :3], after[:, 1:] = at_knots[:-1], at_knots[1:]
    gaps, starts = np.diff(sequence[3:-3])[:, None], np.arange(size - 3)
    rise = after - before
    # The integral of (a + bt)² is a² + ab + b²/3. R's numbers show that it takes the third to be 0.333.
    left, right = np.vstack([before, rise, rise]), np.vstack([before + rise / 2, before / 2, 0.333 * rise])
    return _banded_products(np.tile(starts, 3), left * np.tile(gaps, (3, 1)), right, size)


@dataclass(frozen=True, eq=False)
class BandedSpline:
    """The rows have distinct `x`. `values[i]` are the four splines that are not zero there, from `starts[i]` on."""

    y: Floats
    weights: Floats
    sequence: Floats
    starts: Integers
    values: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, weights: Floats, knots: Floats) -> Self:
        from scipy.interpolate import BSpline  # slow to import

        design = BSpline.design_matrix(x, sequence := padded(knots), 3, extrapolate=True)
        return cls(y, weights, sequence, design.indices[::4].astype(int), design.data.reshape(-1, 4))

    @cached_property
    def size(self) -> int:
        return len(self.sequence) - 4

    @cached_property
    def information(self) -> Floats:
        return _banded_products(self.starts, self.values * self.weights[:, None], self.values, self.size)

    @cached_property
    def penalty(self) -> Floats:
        return _curvature_penalty(self.sequence)

    @cached_property
    def ratio(self) -> float:
        """The unit of R's lambda: the ratio of the two traces, without the splines at the ends."""
        return float(self.information[0, 2:-3].sum() / self.penalty[0, 2:-3].sum())

    @cached_property
    def places(self) -> Integers:
        return self.starts[:, None] + np.arange(4)

    @cached_property
    def score(self) -> Floats:
        terms = self.values * (self.weights * self.y)[:, None]
        return np.bincount(self.places.ravel(), terms.ravel(), self.size).astype(float)

    def at(self, penalty: float) -> "SplineSolution | None":
        lower, failed = lapack.dpbtrf(self.information + penalty * self.penalty, lower=1)
        return None if failed else SplineSolution(self, lower)


@dataclass(frozen=True, eq=False)
class SplineSolution:
    spline: BandedSpline
    lower: Floats  # the banded Cholesky factor

    @cached_property
    def coefficients(self) -> Floats:
        return lapack.dpbtrs(self.lower, self.spline.score, lower=1)[0]

    @cached_property
    def fitted(self) -> Floats:
        return np.einsum("ij,ij->i", self.spline.values, self.coefficients[self.spline.places])

    @cached_property
    def _inverse(self) -> Floats:
        """The band of the inverse, by Hutchinson and de Hoog's (1985) recursion, posed as one triangular system.

        Unknown 4i + d is the entry (i, i + d). It depends on the entries (i + k, i + d) for k from 1 to 3.
        """
        size, multipliers = self.spline.size, self.lower[1:] / self.lower[0]
        system, known = np.zeros((size, 4, 13)), np.zeros((size, 4))
        system[:, _DISTANCES, _REACHES] = multipliers[_STEPS - 1].T
        known[:, 0] = self.lower[0] ** -2
        return lapack.dtbtrs(system.reshape(-1, 13).T, known.reshape(-1, 1), "L", "T", "U")[0].reshape(size, 4).T

    @property
    def df(self) -> float:
        products = np.einsum("ij,ij->i", self._inverse, self.spline.information)
        return float(2 * products.sum() - products[0])

    @property
    def leverages(self) -> Floats:
        values, starts = self.spline.values, self.spline.starts
        entries = self._inverse[_SECOND - _FIRST, starts[:, None] + _FIRST] * np.where(_FIRST == _SECOND, 1, 2)
        return self.spline.weights * np.einsum("ij,ij,ij->i", entries, values[:, _FIRST], values[:, _SECOND])
