"""Iteratively reweighted least squares, which starts and stops as R documents."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..errors import FormulapiError
from .aliasing import Factorization, factorize
from .blocks import BlockMatrix
from .distributions import Distribution
from .links import Link

ALIASING_TOLERANCE = 1e-11  # R's for glm, far below lm's: small weights must not pass for aliasing
_R_ITERATIONS = 25
_CAREFUL_ITERATIONS = 300
_MOST_HALVINGS = 50
_CHUNK = 16_384  # rows whose temporaries stay in the cache


@dataclass(frozen=True)
class Control:
    epsilon: float = 1e-8
    maxit: int | None = None  # None: R's 25, and then a more careful search


class Point(NamedTuple):
    coefficients: Floats | None  # the starting means come from no coefficients
    eta: Floats
    mean: Floats
    deviance: float  # NaN outside the family's range


@dataclass(frozen=True, eq=False)
class Converged:
    """As in R, `weights` and `factorization` are those from which the last step was taken."""

    coefficients: Floats
    eta: Floats
    mean: Floats
    deviance: float
    weights: Floats
    factorization: Factorization
    last_change: Floats  # in eta
    iterations: int


@dataclass(frozen=True, eq=False)
class GlmProblem:
    matrix: BlockMatrix
    y: Floats
    weights: Floats
    offset: Floats | None
    distribution: Distribution
    link: Link
    held: Integers | None = None  # columns whose coefficients stay at zero

    def solve(self, control: Control, start: Floats | None = None, start_mean: Floats | None = None) -> Converged:
        """R's plain iteration; if that does not settle, one that only takes steps that lower the deviance."""
        with np.errstate(all="ignore"):
            first = self._first_point(start, start_mean)
            found = self._iterate(first, control.epsilon, control.maxit or _R_ITERATIONS, careful=False)
            if found is None:
                found = self._iterate(first, control.epsilon, control.maxit or _CAREFUL_ITERATIONS, careful=True)
        if found is None:
            raise FormulapiError(
                f"The fit did not converge in {control.maxit or _CAREFUL_ITERATIONS} iterations. Try `start` "
                "values, a larger `maxit`, the family's default link, or fewer terms."
            )
        return found

    def _first_point(self, start: Floats | None, mean: Floats | None) -> Point:
        if start is not None:
            point = self._at(start)
        else:
            mean = self.distribution.start(self.y, self.weights) if mean is None else mean
            point = self._evaluated(None, self.link.apply(mean))
        if math.isnan(point.deviance) and start is None:
            point = self._constant_point()
        if math.isnan(point.deviance):
            raise FormulapiError(
                "The starting values give means outside the family's range. Pass other `start` values, or use "
                "a link such as log that keeps the means inside it."
            )
        return point

    def _constant_point(self) -> Point:
        """The intercept alone, which is valid where R's start or first step may not be."""
        coefficients = np.zeros(self.matrix.width)
        if self.matrix.has_intercept and (self.held is None or 0 not in self.held):
            coefficients[:1] = self.link.apply(np.array([np.average(self.y, weights=self.weights)]))
        return self._at(coefficients)

    def _at(self, coefficients: Floats) -> Point:
        eta = self.matrix.times(coefficients)
        return self._evaluated(coefficients, eta if self.offset is None else eta + self.offset)

    def _evaluated(self, coefficients: Floats | None, eta: Floats) -> Point:
        mean, deviance = np.empty_like(eta), 0.0
        for rows in _chunks(len(eta)):
            mean[rows] = self.link.inverse(eta[rows])
            deviance += np.einsum("i,i", self.weights[rows], self.distribution.unit_deviance(self.y[rows], mean[rows]))
        in_range = self.distribution.lowest < mean.min() and mean.max() < self.distribution.highest
        is_valid = in_range and math.isfinite(deviance) and not (self.link.needs_positive and eta.min() <= 0)
        return Point(coefficients, eta, mean, float(deviance) if is_valid else math.nan)

    def _step(self, point: Point, careful: bool) -> tuple[Floats, Factorization | None]:
        """The working weights at `point`, and the regression of the working response."""
        weights, response = np.empty((2, len(self.y)))
        for rows in _chunks(len(self.y)):
            eta, mean = point.eta[rows], point.mean[rows]
            slope = self.link.slope(eta, mean)
            weights[rows] = self.weights[rows] * slope * slope / self.distribution.variance(mean)
            if careful and self.link.reaches_zero:
                # A row whose mean is clipped at its observed value would hold a diverging fit back.
                weights[rows] /= np.where(np.abs(self.y[rows] - mean) < 1e-15, np.maximum(np.abs(eta) / 40, 1) ** 4, 1)
            response[rows] = eta + (self.y[rows] - mean) / slope
        if self.offset is not None:
            response -= self.offset
        triangle = self.matrix.quick_triangle(response, weights)
        if not np.isfinite(triangle).all():
            return weights, None
        if self.held is not None:
            triangle[:, self.held] = 0
        matrix = self.matrix
        return weights, factorize(triangle, matrix.shifts, matrix.has_intercept, ALIASING_TOLERANCE, matrix.row_count)

    def _floor(self, deviance: float) -> float:
        """R adds 0.1 to the deviance before judging a change. In tiny units that would stop the fit at once."""
        if deviance > 1e-4:
            return 0.1
        null_deviance = self._constant_point().deviance
        return min(0.1, 1000 * null_deviance) if null_deviance > 0 else 0.1

    def _iterate(self, point: Point, epsilon: float, most: int, careful: bool) -> Converged | None:
        lowest = math.inf
        for iteration in range(1, most + 1):
            weights, found = self._step(point, careful)
            if found is None:
                return None
            new = self._at(found.solve())
            if math.isnan(new.deviance) and point.coefficients is None:
                point = self._constant_point()
            slack = epsilon * (abs(point.deviance) + 0.1)
            ceiling = point.deviance + slack if careful and point.coefficients is not None else math.inf
            for _ in range(_MOST_HALVINGS):
                if new.deviance <= ceiling or new.coefficients is None or point.coefficients is None:
                    break
                new = self._evaluated((new.coefficients + point.coefficients) / 2, (new.eta + point.eta) / 2)
            if math.isnan(new.deviance) or new.coefficients is None:
                return None
            lowest = min(lowest, new.deviance)
            if abs(new.deviance - point.deviance) < epsilon * (abs(new.deviance) + self._floor(new.deviance)):
                if new.deviance > lowest + 1e-3 * (lowest + 0.1):  # stuck far out, where the means are clipped
                    return None
                change = new.eta - point.eta
                return Converged(new.coefficients, new.eta, new.mean, new.deviance, weights, found, change, iteration)
            point = new
        return None


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]
