"""Penalised regressions at given penalties, which in the solver's coordinates are diagonal."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Floats
from ....numerics.irls.distributions import Distribution
from ....numerics.irls.links import LINKS, Link

_BLOCK_ROWS = 1024
_MOST_STEPS, _MOST_HALVINGS = 200, 40
_RIDGE = 1e-9  # keeps a separated coefficient finite; the unpenalised columns carry about one unit of information

# The derivative by the linear predictor of the log of each link's slope, given the predictor and the mean.
_SLOPE_GROWTH = {
    LINKS["logit"]: lambda eta, mean: 1 - 2 * mean,
    LINKS["probit"]: lambda eta, mean: -eta,
    LINKS["cauchit"]: lambda eta, mean: -2 * eta / (1 + eta**2),
    LINKS["cloglog"]: lambda eta, mean: 1 - np.exp(np.minimum(eta, 3.6)),
    LINKS["identity"]: lambda eta, mean: 0.0,
    LINKS["log"]: lambda eta, mean: 1.0,
}


@dataclass(frozen=True, eq=False)
class Solution:
    penalty: Floats
    coefficients: Floats
    deviance: float
    information: Floats  # half the Hessian of the deviance
    upper: Floats  # the Cholesky factor of the information plus the penalty
    eta: Floats | None = None

    @cached_property
    def inverse(self) -> Floats:
        return inverse_from(self.upper)


def cholesky(information: Floats, penalty: Floats) -> Floats | None:
    """A Cholesky factor, whose accuracy does not depend on the penalties' sizes, since they lie on the diagonal."""
    total = information.copy()
    total.flat[:: len(total) + 1] += penalty
    upper, failed = lapack.dpotrf(total.T, overwrite_a=True)
    return None if failed or not math.isfinite(upper[-1, -1]) else upper


def upper_factor(matrix: Floats) -> Floats:
    """The triangle of a QR factorization, also of a matrix without rows, which LAPACK itself refuses."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def inverse_from(upper: Floats) -> Floats:
    root = lapack.dtrtri(upper)[0]
    return root @ root.T


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The deviance `least + |effects - root @ coefficients|^2`: a Gaussian model's, or the expansion of another's."""

    root: Floats
    effects: Floats
    least: float

    @classmethod
    def around(cls, solution: Solution, information: Floats) -> Self:
        """The deviance with this information that has the solution's own value and gradient."""
        sizes = np.sqrt(information.diagonal()).clip(1e-100)
        values, vectors = np.linalg.eigh(information / np.outer(sizes, sizes))
        is_kept = values > 1e-13 * values[-1]
        lengths, axes = np.sqrt(values[is_kept]), vectors[:, is_kept].T
        root = lengths[:, None] * axes * sizes
        left = axes @ (solution.penalty * solution.coefficients / sizes) / lengths
        return cls(root, root @ solution.coefficients + left, solution.deviance - float(left @ left))

    @cached_property
    def information(self) -> Floats:
        return self.root.T @ self.root

    @cached_property
    def _score(self) -> Floats:
        return self.effects @ self.root

    def solve(self, penalty: Floats, start: Floats | None = None) -> Solution | None:
        if (upper := cholesky(self.information, penalty)) is None:
            return None
        coefficients = lapack.dpotrs(upper, self._score)[0]
        left = self.effects - self.root @ coefficients
        return Solution(penalty, coefficients, self.least + float(left @ left), self.information, upper)


class Weights(NamedTuple):
    """The rows' weights, and their first two derivatives by the linear predictor."""

    value: Floats
    first: Floats
    second: Floats


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The deviance of a generalised linear model, minimised by penalised IRLS (Wood 2017, section 6.1.1)."""

    matrix: Floats
    y: Floats
    weights: Floats
    offset: Floats | float
    distribution: Distribution
    link: Link
    is_canonical: bool
    fallback: Floats  # coefficients to retreat to: those of a constant mean

    def cross_product(self, weights: Floats) -> Floats:
        width, is_positive = self.matrix.shape[1], weights.min() >= 0
        total, factors = np.zeros((width, width), order="F"), np.sqrt(weights) if is_positive else weights
        for start in range(0, len(weights), _BLOCK_ROWS):
            block = self.matrix[start : start + _BLOCK_ROWS]
            scaled = block * factors[start : start + _BLOCK_ROWS, None]
            total += scaled.T @ (scaled if is_positive else block)
        return total

    def quadratic_forms(self, middle: Floats) -> Floats:
        """The diagonal of `matrix @ middle @ matrix.T`."""
        blocks = (self.matrix[start : start + _BLOCK_ROWS] for start in range(0, len(self.y), _BLOCK_ROWS))
        return np.concatenate([np.einsum("ij,ij->i", block @ middle, block) for block in blocks])

    def weights_at(self, eta: Floats, is_expected: bool = False) -> Floats:
        """Newton's weights, or Fisher's (Wood 2011, section 3)."""
        return self.score_and_weights(eta, self.link.inverse(eta), is_expected)[1]

    def weight_derivatives(self, eta: Floats, is_expected: bool) -> Weights:
        """By central differences, which are good to eight digits."""
        step = np.full(1, 1e-4)
        if self.link.power or (self.link.power == 0 and self.distribution.highest == 1):
            room = np.minimum(np.abs(eta), np.abs(1 - eta) if self.distribution.highest == 1 else np.inf)
            step = step * room.clip(1e-8 * np.abs(eta).max())
        below, at, above = (self.weights_at(eta + sign * step, is_expected) for sign in (-1, 0, 1))
        return Weights(at, (above - below) / (2 * step), (above + below - 2 * at) / step**2)

    def score_and_weights(self, eta: Floats, mean: Floats, is_expected: bool) -> tuple[Floats, Floats]:
        slope, left = self.link.slope(eta, mean), self.y - mean
        factor = self.weights * slope / self.distribution.variance(mean)
        if is_expected or self.is_canonical:
            return factor * left, factor * slope
        power = self.link.power
        growth = _SLOPE_GROWTH[self.link](eta, mean) if self.link in _SLOPE_GROWTH else (1 / (power or 1) - 1) / eta
        if self.distribution.lowest == 0:
            growth = growth - self.distribution.variance_elasticity(mean) * slope / mean
        return factor * left, factor * (slope - left * growth)

    def _state(self, coefficients: Floats) -> tuple[Floats, Floats, float]:
        """The predictor, the mean and the deviance, which is NaN if a mean is out of range."""
        eta = self.matrix @ coefficients + self.offset
        mean = self.link.inverse(eta)
        is_valid = self.distribution.lowest < mean.min() and mean.max() < self.distribution.highest
        if not is_valid or (self.link.needs_positive and eta.min() <= 0):
            return eta, mean, math.nan
        return eta, mean, float(self.weights @ self.distribution.unit_deviance(self.y, mean))

    def solve(self, penalty: Floats, start: Floats | None = None) -> Solution | None:
        """None if Newton's method finds no minimum within the range of the mean."""
        held = np.where(penalty > 0, penalty, _RIDGE * self.distribution.is_discrete)
        coefficients = self.fallback if start is None else start
        eta, mean, deviance = self._state(coefficients)
        if not math.isfinite(deviance):
            return None if start is None else self.solve(penalty)
        for _ in range(_MOST_STEPS):
            score, weights = self.score_and_weights(eta, mean, False)
            if (upper := cholesky(information := self.cross_product(weights), held)) is None:
                information = self.cross_product(self.weights_at(eta, True))
                if (upper := cholesky(information, held)) is None:
                    return None
            gradient = score @ self.matrix - held * coefficients
            step, total = lapack.dpotrs(upper, gradient)[0], deviance + held @ coefficients**2
            gain = step @ gradient
            is_level = gain <= 1e-15 * abs(total) + 1e-22
            if (
                is_level
                and np.abs(self.matrix @ step).max() <= 1e-6 * np.abs(eta).max() + 1e-12 * self.distribution.is_discrete
            ):
                deviance -= 2 * step @ (gradient + held * coefficients)
                return Solution(penalty, coefficients + step, deviance, information, upper, eta)
            for _ in range(_MOST_HALVINGS):
                eta, mean, deviance = self._state(trial := coefficients + step)
                if deviance + held @ trial**2 <= total + 1e-11 * (abs(total) + 1e-3):
                    break
                step = step / 2
            else:
                return None
            coefficients = trial
        return None
