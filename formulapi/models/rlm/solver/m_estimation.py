"""M-estimates by reweighted least squares, with Huber's (1981, section 7.6) standard errors.

The columns are orthonormal and already weighted, so normal equations are safe.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Floats
from ....numerics.linear.blocks import BLOCK_ROWS
from ....numerics.profile import SearchError

_NORMAL_MAD = 0.6745  # the median size of a standard normal, to the digits that R uses
_EPSILON = np.finfo(float).eps
_UNDAMPED = 50  # iterations, after which the scale is taken to be swinging


class Psi(ABC):
    """The influence of a residual `u`, in units of the scale."""

    @abstractmethod
    def weight(self, u: Floats) -> Floats:
        """psi(u) / u."""

    @abstractmethod
    def derivative(self, u: Floats) -> Floats: ...


@dataclass(frozen=True)
class Huber(Psi):
    k: float = 1.345

    def weight(self, u: Floats) -> Floats:
        return self.k / np.maximum(np.abs(u), self.k)

    def derivative(self, u: Floats) -> Floats:
        return (np.abs(u) <= self.k) * 1.0


@dataclass(frozen=True)
class Bisquare(Psi):
    c: float = 4.685

    def weight(self, u: Floats) -> Floats:
        return np.square(1 - self._squares(u))

    def derivative(self, u: Floats) -> Floats:
        squares = self._squares(u)
        return (1 - squares) * (1 - 5 * squares)

    def loss_sum(self, u: Floats) -> tuple[Floats, Floats]:
        """Each row's sum of rho, scaled to rise to 1, and its derivative by the logarithm of u squared."""
        rests = 1 - self._squares(u)
        weights = rests * rests
        cubes = np.einsum("ij,ij->i", weights, rests)
        return u.shape[1] - cubes, 3 * (weights.sum(axis=1) - cubes)

    def _squares(self, u: Floats) -> Floats:
        return np.square(np.minimum(np.abs(u) / self.c, 1))


@dataclass(frozen=True)
class Hampel(Psi):
    a: float = 2
    b: float = 4
    c: float = 8

    def weight(self, u: Floats) -> Floats:
        return Huber(self.a).weight(u) * np.clip((self.c - np.abs(u)) / (self.c - self.b), 0, 1)

    def derivative(self, u: Floats) -> Floats:
        return Huber(self.a).derivative(u) - ((self.b < np.abs(u)) & (np.abs(u) <= self.c)) * self.a / (self.c - self.b)


class MEstimate(NamedTuple):
    coefficients: Floats
    residuals: Floats
    scale: float  # as in R, it and `weights` are those from which the last step was taken
    weights: Floats
    iterations: int


@dataclass(frozen=True, eq=False)
class RobustProblem:
    """A regression with orthonormal columns. All methods but `solve` also take several fits at once, a row for each."""

    columns: Floats
    y: Floats
    rounding: float  # the least scale

    def residuals(self, coefficients: Floats) -> Floats:
        return self.y - coefficients @ self.columns.T

    def step(self, residuals: Floats, weights: Floats) -> Floats:
        """The weighted regression of the residuals. It leaves alone what only rows of weight zero determine."""
        blocks = (slice(start, start + BLOCK_ROWS) for start in range(0, len(self.y), BLOCK_ROWS))
        products = sum((self.columns[rows].T * weights[..., None, rows]) @ self.columns[rows] for rows in blocks)
        sizes, axes = np.linalg.eigh(products)
        sizes[sizes <= _EPSILON * sizes.shape[-1] * sizes[..., -1:]] = np.inf
        gradient = ((weights * residuals) @ self.columns)[..., None, :] @ axes
        return (axes * (gradient / sizes[..., None, :])).sum(axis=-1)

    def median_scale(self, residuals: Floats) -> Floats:
        sizes, half = np.abs(residuals), len(self.y) // 2
        sizes.partition(half)  # three times as fast as np.median
        middle = (sizes[..., : len(self.y) - half].max(axis=-1) + sizes[..., half]) / 2
        return np.maximum(middle / _NORMAL_MAD, self.rounding)

    def solve(self, psi: Psi, coefficients: Floats, accuracy: float, most: int, held: float | None = None) -> MEstimate:
        """The M-estimate, with a scale that is `held` or else that of the median residual."""
        residuals, scale = self.residuals(coefficients), math.nan
        for iteration in range(1, most + 1):
            fresh = held or float(self.median_scale(residuals))
            scale = fresh if iteration <= _UNDAMPED else 0.8 * scale + 0.2 * fresh
            weights = psi.weight(residuals / scale)
            step = self.step(residuals, weights)
            # R judges a step beside the residuals' length alone, so one gross outlier would end the search at once.
            size = min(float(np.linalg.norm(residuals / scale)), 30 * math.sqrt(len(residuals)))
            coefficients = coefficients + step
            residuals = self.residuals(coefficients)
            is_settled = np.linalg.norm(step / scale) <= accuracy * size and abs(fresh / scale - 1) <= accuracy
            if is_settled or fresh <= self.rounding:
                return MEstimate(coefficients, residuals, scale, weights, iteration)
        raise SearchError(f"rlm did not converge in {most} iterations. Raise `maxit`, or use another `psi`.")


def effective_sd(psi: Psi, found: MEstimate) -> float:
    """The standard deviation that takes the place of least squares' sigma in the covariance."""
    count, rank, units = len(found.residuals), len(found.coefficients), found.residuals / found.scale
    derivatives = psi.derivative(units)
    if count <= rank or not (mean := derivatives.mean()) > 0:
        return math.nan
    correction = 1 + rank * derivatives.var(ddof=1) / (count * mean**2)
    return float(found.scale * np.linalg.norm(units * psi.weight(units)) / math.sqrt(count - rank) * correction / mean)
