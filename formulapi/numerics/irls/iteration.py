"""Iteratively reweighted least squares, which starts and stops as R documents (Nelder and Wedderburn 1972)."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._support.arrays import Floats, Integers
from ..linear.aliasing import Factorization, factorize
from ..linear.blocks import BlockMatrix
from ..profile import HeldMinimum, SearchError
from .barrier import FeasibleRegion, NoRoomError
from .distributions import Distribution
from .links import Link
from .restarts import Restarts, deviance_derivatives, is_convex

ALIASING_TOLERANCE = 1e-11  # R's for glm, far below lm's: small weights must not pass for aliasing
_R_ITERATIONS = 25
_CAREFUL_ITERATIONS = 300
_MOST_HALVINGS = 50
STILL_MOVING = 0.01  # in the linear predictor; a converged fit moves by far less
_LOG_EPSILON = math.log(np.finfo(float).eps)
_CHUNK = 16_384  # rows whose temporaries stay in the cache


@dataclass(frozen=True)
class Control:
    epsilon: float = 1e-8
    maxit: int | None = None  # None: R's 25, and then a more careful search

    @property
    def most(self) -> int:
        return self.maxit or _CAREFUL_ITERATIONS


class Iterate(NamedTuple):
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
    is_on_boundary: bool = False  # of the means that the family allows
    was_cut_short: bool = False  # the last step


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
        """R's iteration, and then a look for a lower minimum of the deviance if there can be one."""
        with np.errstate(all="ignore"):
            found = self._descend(self._first_point(start, start_mean), control)
            if self.held is None and (found is not None or control.maxit is None):
                found = self._lowest(found, control)
        if found is None:
            raise SearchError(
                f"The fit did not converge in {control.most} iterations. Try `start` values, a larger `maxit`, the "
                "family's default link, or fewer terms."
            )
        return found

    def _descend(self, first: Iterate, control: Control, careful: bool = False) -> Converged | None:
        """R's plain iteration; if that does not settle, a search that only takes steps that lower the deviance."""
        found, is_valid = None, not math.isnan(first.deviance)
        # A profile that has come to the edge has no iterations of R's to keep.
        is_profile_at_edge = self.held is not None and first.coefficients is not None and self._is_near_edge(first.eta)
        if is_valid and not is_profile_at_edge:
            most = control.most if careful else control.maxit or _R_ITERATIONS
            found = self._iterate(first, control.epsilon, most, careful)
        if self._region is not None:
            if found is None or found.was_cut_short or self._is_near_edge(found.eta, found.last_change):
                return self._within(self._region, first, found, control.most)
        elif not is_valid:
            raise SearchError("No valid starting values were found. Pass `start`, or use another link.")
        return found if found or careful else self._iterate(first, control.epsilon, control.most, careful=True)

    def _lowest(self, found: Converged | None, control: Control) -> Converged | None:
        """`found`, unless a descent from elsewhere ends clearly lower."""

        def beats(other: Iterate | Converged) -> bool:
            margin = max(100 * control.epsilon, 1e-6)
            return found is None or other.deviance < found.deviance - margin * (abs(found.deviance) + floor)

        floor = 0.0 if found is None else self._floor(found.deviance)
        # R's iteration can overshoot to where the deviance is flat, and stop. A descent from a constant cannot.
        if found is not None and self._region is None and beats(constant := self._constant_point()):
            found = self._descend(constant, control, careful=True)
        if is_convex(self.distribution, self.link) or math.isnan((known := found or self._constant_point()).deviance):
            return found
        assert known.coefficients is not None
        root = self._factorized(self.matrix.quick_triangle(self.y, self.weights)).root
        restarts = Restarts.of(self.matrix, root, known.eta, self.y, self.weights, self.distribution, self.link)
        for step in restarts.lower_minima() if root.size else ():
            # What is valid for a sample may take other rows' means out of their range.
            shortened = (self._at(known.coefficients + root @ step * share) for share in (1, 0.97, 0.9, 0.7, 0.4))
            rival = next((point for point in shortened if not math.isnan(point.deviance)), None)
            other = rival and self._descend(rival, control, careful=True)
            found = other if other is not None and beats(other) else found
        return found

    def is_valid(self, coefficients: Floats) -> bool:
        """Whether every mean is inside the family's range."""
        with np.errstate(all="ignore"):
            return not math.isnan(self._at(coefficients).deviance)

    def held_minimum(self, column: int, deviance: float, allowed: float) -> HeldMinimum:
        """The minimiser for one coefficient's profile, whose limits are where `deviance` has risen by `allowed`."""
        values = self.matrix.times(np.eye(self.matrix.width)[column])
        held = np.append(np.zeros(0, int) if self.held is None else self.held, column)

        def minimum(starts: tuple[Floats, ...]) -> tuple[Floats, float]:
            fixed = np.where(np.arange(self.matrix.width) == column, starts[0], 0)
            offset = fixed[column] * values + (0 if self.offset is None else self.offset)
            problem = replace(self, offset=offset, held=held)
            for start in (starts[0] - fixed, None):
                try:
                    found = problem.solve(Control(1e-10), start)
                except NoRoomError:
                    return fixed, math.inf
                except SearchError:
                    continue
                return found.coefficients + fixed, (found.deviance - deviance) / allowed
            raise SearchError

        return minimum

    def factorization_off_edge(self, eta: Floats) -> Factorization:
        """The information a little inside the boundary, on which it may be infinite."""
        region = self._region
        assert region is not None
        inner = np.clip(eta, region.low + region.scale / 10, region.high - region.scale / 10)
        found = self._step(self._evaluated(None, inner), careful=False)[1]
        assert found is not None
        return found

    @cached_property
    def _region(self) -> FeasibleRegion | None:
        """None if every linear predictor gives a valid mean."""
        link, distribution = self.link, self.distribution
        if link.power is None:
            return None
        low = 0 if link.needs_positive or (link.power and distribution.lowest == 0) else -math.inf
        high = float(link.apply(np.ones(1))[0]) if distribution.highest == 1 else math.inf
        if math.isinf(low) and math.isinf(high):
            return None
        usual = np.average(np.abs(distribution.start(self.y, self.weights)), weights=self.weights)
        eta = float(link.apply(np.array([usual or 1.0]))[0])
        offset = np.zeros(len(self.y)) if self.offset is None else self.offset
        return FeasibleRegion(self.matrix, offset, np.arange(self.matrix.width), low, high, min(eta - low, high - eta))

    def _is_near_edge(self, eta: Floats, change: Floats | float = 0.0) -> bool:
        region = self._region
        return region is not None and bool((region.slacks(eta)[0] < 100 * np.abs(change) + 1e-4 * region.scale).any())

    def _within(self, region: FeasibleRegion, first: Iterate, plain: Converged | None, most: int) -> Converged | None:
        """The maximum over the valid means, or the `plain` iteration's if that had reached it."""
        structure = self._factorized(self.matrix.quick_triangle(self.y, self.weights))
        region = replace(region, free=structure.kept)
        if plain is not None and region.is_inner_minimum(plain.eta, self._derivatives):
            return plain
        start = self._constant_point().coefficients
        assert start is not None
        if not region.slacks(self._eta(start))[0].min() > 1e-3 * region.scale:
            start = region.inner_point()
        known = first if plain is None else plain
        if known.coefficients is not None and not np.delete(known.coefficients, region.free).any():
            start = start if math.isnan(known.deviance) else 0.9 * known.coefficients + 0.1 * start
        floor = self._floor(self._at(start).deviance)
        end = region.minimise(self._unclipped_deviance, self._derivatives, start, floor, most)
        if end is None or math.isnan((point := self._at(end.coefficients)).deviance):
            return None
        if (
            plain is not None
            and not end.is_on_edge
            and plain.deviance - point.deviance < 1e-6 * (point.deviance + floor)
        ):
            return plain
        weights = self._step(point, careful=False)[0]
        weights = np.maximum(weights, 1e-22 * weights.max() * (self.weights > 0))  # or rounding would pass for aliasing
        triangle = self.matrix.triangle(self.y, weights)
        triangle[:, np.delete(np.arange(self.matrix.width), region.free)] = 0
        found = factorize(triangle, self.matrix.shifts, self.matrix.has_intercept, 0, self.matrix.row_count)
        return Converged(end.coefficients, *point[1:], weights, found, end.last_change, end.iterations, end.is_on_edge)

    def _unclipped_deviance(self, eta: Floats) -> float:
        """The deviance, made to go on rising where the log link keeps the mean a machine epsilon from zero."""
        point = self._evaluated(None, eta)
        if not self.link.reaches_zero:
            return point.deviance
        return point.deviance + 2 * float((self.weights * self.y) @ np.maximum(_LOG_EPSILON - eta, 0))

    def _derivatives(self, eta: Floats) -> tuple[Floats, Floats]:
        """The deviance's derivatives, for a power link. Fisher's information alone would pin a row to the boundary."""
        return deviance_derivatives(self.distribution, self.link, self.y, self.weights, eta, 1e-8)

    def _first_point(self, start: Floats | None, mean: Floats | None) -> Iterate:
        if start is not None:
            point = self._at(start)
        else:
            mean = self.distribution.start(self.y, self.weights) if mean is None else mean
            point = self._evaluated(None, self.link.apply(mean))
        return point if math.isfinite(point.deviance + point.eta.sum()) else self._constant_point()

    def _constant_point(self) -> Iterate:
        """The intercept alone, which is valid where R's start or first step may not be."""
        coefficients = np.zeros(self.matrix.width)
        if self.matrix.has_intercept and (self.held is None or 0 not in self.held):
            coefficients[:1] = self.link.apply(np.array([np.average(self.y, weights=self.weights)]))
        return self._at(coefficients)

    def _eta(self, coefficients: Floats) -> Floats:
        eta = self.matrix.times(coefficients)
        return eta if self.offset is None else eta + self.offset

    def _at(self, coefficients: Floats) -> Iterate:
        return self._evaluated(coefficients, self._eta(coefficients))

    def _evaluated(self, coefficients: Floats | None, eta: Floats) -> Iterate:
        mean, deviance = np.empty_like(eta), 0.0
        for rows in _chunks(len(eta)):
            mean[rows] = self.link.inverse(eta[rows])
            deviance += np.einsum("i,i", self.weights[rows], self.distribution.unit_deviance(self.y[rows], mean[rows]))
        in_range = self.distribution.lowest < mean.min() and mean.max() < self.distribution.highest
        is_valid = in_range and math.isfinite(deviance) and not (self.link.needs_positive and eta.min() <= 0)
        return Iterate(coefficients, eta, mean, float(deviance) if is_valid else math.nan)

    def _step(self, point: Iterate, careful: bool) -> tuple[Floats, Factorization | None]:
        """The working weights at `point`, and the regression of the working response."""
        weights, response = np.empty((2, len(self.y)))
        for rows in _chunks(len(self.y)):
            eta, mean = point.eta[rows], point.mean[rows]
            mu_eta = self.link.slope(eta, mean)
            weights[rows] = self.weights[rows] * mu_eta * mu_eta / self.distribution.variance(mean)
            if careful and self.link.reaches_zero:
                # A row whose mean is clipped at its observed value would hold a diverging fit back.
                weights[rows] /= np.where(np.abs(self.y[rows] - mean) < 1e-15, np.maximum(np.abs(eta) / 40, 1) ** 4, 1)
            response[rows] = eta + (self.y[rows] - mean) / mu_eta
        if self.offset is not None:
            response -= self.offset
        triangle = self.matrix.quick_triangle(response, weights)
        return weights, self._factorized(triangle) if np.isfinite(triangle).all() else None

    def _factorized(self, triangle: Floats) -> Factorization:
        if self.held is not None:
            triangle[:, self.held] = 0
        matrix = self.matrix
        return factorize(triangle, matrix.shifts, matrix.has_intercept, ALIASING_TOLERANCE, matrix.row_count)

    def _floor(self, deviance: float) -> float:
        """R adds 0.1 to the deviance before judging a change. In tiny units that would stop the fit at once."""
        if deviance > 1e-4:
            return 0.1
        null_deviance = self._constant_point().deviance
        return min(0.1, 1000 * null_deviance) if null_deviance > 0 else 0.1

    def _iterate(self, point: Iterate, epsilon: float, most: int, careful: bool) -> Converged | None:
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
            is_cut = not new.deviance <= ceiling
            for _ in range(_MOST_HALVINGS):
                if new.deviance <= ceiling or new.coefficients is None or point.coefficients is None:
                    break
                new = self._evaluated((new.coefficients + point.coefficients) / 2, (new.eta + point.eta) / 2)
            if math.isnan(new.deviance) or new.coefficients is None:
                return None
            lowest = min(lowest, new.deviance)
            if abs(new.deviance - point.deviance) < epsilon * (abs(new.deviance) + self._floor(new.deviance)):
                if new.deviance > lowest + 1e-3 * (abs(lowest) + 0.1):  # stuck far out, where the means are clipped
                    return None
                change = new.eta - point.eta
                if not self._has_stragglers(point, new, change, epsilon):
                    return Converged(new.coefficients, *new[1:], weights, found, change, iteration, False, is_cut)
            point = new
        return None

    def _has_stragglers(self, old: Iterate, new: Iterate, change: Floats, epsilon: float) -> bool:
        """Whether some rows are far from settled by their own deviance, which that of the others can hide."""
        rows = np.flatnonzero(np.abs(change) > STILL_MOVING * (np.abs(new.eta) if self.link.power else 1))
        if not len(rows) or not len(rows := rows[self.sides(rows) * change[rows] <= 0]):  # separated ones never settle
            return False
        before, after = (
            self.weights[rows] * self.distribution.unit_deviance(self.y[rows], p.mean[rows]) for p in (old, new)
        )
        return bool(
            np.abs(after - before).sum() > 10 * epsilon**0.5 * (np.abs(after).sum() + self._floor(new.deviance))
        )

    def sides(self, rows: Integers | slice = slice(None)) -> Floats:
        """1 or -1 for a row whose deviance falls for ever as its linear predictor rises or falls; otherwise 0."""
        y, link = self.y[rows], self.link
        towards_zero = -1.0 * link.reaches_zero * (y <= 0) + ((link.power or 0) < 0) * (y == 0)
        return ((link.reaches_one & (y >= 1)) + towards_zero) * (self.weights[rows] > 0)


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]
