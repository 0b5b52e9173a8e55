"""Correlation matrices of one parameter, whose inverses multiply a vector in linear time.

Each inverse is a sum of fixed matrices over a few `divisors`, whose logarithms add up to the log determinant. So the
derivatives of both follow from those of the divisors. Rows are sorted by group and time, and run along the last axis.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_banded, solveh_banded

from .._support.arrays import Floats, Integers


class Correlation(ABC):
    lowest: float  # the parameter lies between this and 1
    unit = 1.0  # the time over which it is the correlation

    @property
    @abstractmethod
    def logits(self) -> Floats:
        """A grid of the parameter's places in its range, fine enough to show the likelihood's peaks."""

    @abstractmethod
    def divisors(self, value: float) -> Floats:
        """The divisors and their first and second derivatives: three tables of two rows."""

    @property
    @abstractmethod
    def counts(self) -> Floats:
        """How often each divisor is a factor of the determinant."""

    @abstractmethod
    def combined(self, scales: Floats, values: Floats, is_derivative: bool = False) -> Floats:
        """`values` times the inverse, if `scales` are one over the divisors; or times a derivative of it."""

    def cross_products(self, scales: Floats, values: Floats) -> Floats:
        """The cross-products of the rows of `values`, under the inverse that each of a stack of `scales` gives."""
        return np.array([values @ self.combined(each, values).T for each in scales])

    @abstractmethod
    def times(self, value: float, values: Floats) -> Floats:
        """`values` times the correlation matrix."""

    @abstractmethod
    def freed(self, value: float, values: Floats) -> Floats:
        """`values` times a root of the inverse."""

    def correlated(self, value: float, values: Floats) -> Floats:
        """Independent `values` given the correlation: the inverse of `freed`, here for a symmetric root."""
        return self.times(value, self.freed(value, values))


@dataclass(frozen=True, eq=False)
class Serial(Correlation):
    """The correlation is the parameter to the power of the time between two rows."""

    gaps: Floats  # the distinct ones; zero stands for the start of another group
    gap_of_pair: Integers  # for each row after the first, the gap before it
    lowest: float
    unit: float = 1.0

    @property
    def logits(self) -> Floats:
        """Over long gaps, only a parameter near an end of its range leaves any correlation."""
        reach = min(4 + np.log(self.gaps[-1]), 16)
        return np.arange(-reach if self.lowest else -4, reach + 0.5)

    def divisors(self, value: float) -> Floats:
        factors = np.array([self.gaps > 0, self.gaps, self.gaps * (self.gaps - 1)])
        powers = factors * value ** np.where(factors == 0, 0, self.gaps - np.arange(3)[:, None])
        return np.stack([-powers, powers], axis=1) + np.array([1, 0, 0])[:, None, None]

    @property
    def counts(self) -> Floats:
        return np.tile(np.bincount(self.gap_of_pair).astype(float), (2, 1))

    def _bands(self, scales: Floats, is_derivative: bool) -> tuple[Floats, Floats]:
        own = ((scales[0] + scales[1]) / 2 - (not is_derivative))[self.gap_of_pair]
        diagonal = np.full(len(own) + 1, float(not is_derivative))
        diagonal[1:] += own
        diagonal[:-1] += own
        return diagonal, ((scales[1] - scales[0]) / 2)[self.gap_of_pair]

    def combined(self, scales: Floats, values: Floats, is_derivative: bool = False) -> Floats:
        diagonal, beside = self._bands(scales, is_derivative)
        product = diagonal * values
        product[:, 1:] += beside * values[:, :-1]
        product[:, :-1] += beside * values[:, 1:]
        return product

    def times(self, value: float, values: Floats) -> Floats:
        diagonal, beside = self._bands(1 / self.divisors(value)[0], is_derivative=False)
        return solveh_banded([np.append(0, beside), diagonal], values.T, check_finite=False).T

    def freed(self, value: float, values: Floats) -> Floats:
        below, above = self.divisors(value)[0][:, self.gap_of_pair]
        return np.hstack([values[:, :1], (values[:, 1:] - (above - 1) * values[:, :-1]) / np.sqrt(below * above)])

    def correlated(self, value: float, values: Floats) -> Floats:
        below, above = self.divisors(value)[0][:, self.gap_of_pair]
        bands = [np.ones(len(above) + 1), np.append(1 - above, 0)]
        return np.asarray(solve_banded((1, 0), bands, (values * np.sqrt(np.append(1, below * above))).T).T)


@dataclass(frozen=True, eq=False)
class Exchangeable(Correlation):
    """Any two rows of a group have one correlation. The divisors are the eigenvalues."""

    sizes: Integers
    lowest: float

    @property
    def logits(self) -> Floats:
        return np.arange(-3.5 - np.log(self.sizes.max()), 6)

    def divisors(self, value: float) -> Floats:
        derivatives = np.array([np.full(len(self.sizes), -1.0), self.sizes - 1])
        return np.array([1 + value * derivatives, derivatives, 0 * derivatives])

    @property
    def counts(self) -> Floats:
        return np.array([self.sizes - 1, np.ones(len(self.sizes))])

    def combined(self, scales: Floats, values: Floats, is_derivative: bool = False) -> Floats:
        sums = np.add.reduceat(values, np.cumsum(self.sizes) - self.sizes, axis=1)
        return scales[0, 0] * values + np.repeat(sums * (scales[1] - scales[0]) / self.sizes, self.sizes, axis=1)

    def cross_products(self, scales: Floats, values: Floats) -> Floats:
        sums, whole = np.add.reduceat(values, np.cumsum(self.sizes) - self.sizes, axis=1), values @ values.T
        return np.array([within[0] * whole + sums * ((mean - within) / self.sizes) @ sums.T for within, mean in scales])

    def times(self, value: float, values: Floats) -> Floats:
        return self.combined(self.divisors(value)[0], values)

    def freed(self, value: float, values: Floats) -> Floats:
        return self.combined(self.divisors(value)[0] ** -0.5, values)


class Independent(Exchangeable):
    """The structure whose parameter is to be held at zero."""

    def __init__(self, count: int) -> None:
        super().__init__(np.array([count]), -1.0)

    def combined(self, scales: Floats, values: Floats, is_derivative: bool = False) -> Floats:
        return np.zeros_like(values) if is_derivative else values
