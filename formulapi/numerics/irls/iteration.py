"""Iteratively reweighted least squares on rows in memory: all of them, or one partition."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..._support.arrays import Floats, Integers
from ..linear.aliasing import Factorization, factorize
from ..linear.blocks import BlockMatrix
from .barrier import FeasibleRegion
from .deviance import deviance_derivatives, linearised, means_and_deviance, predictor_range
from .distributions import Distribution
from .links import Link
from .restarts import Restarts
from .scoring import Control as Control, Scoring, Step

ALIASING_TOLERANCE = 1e-11  # R's for glm, far below lm's: small weights must not pass for aliasing
STILL_MOVING = 0.01  # in the linear predictor; a converged fit moves by far less
_LOG_EPSILON = math.log(np.finfo(float).eps)
_CHUNK = 8192  # rows whose temporaries stay in the cache, and whose sum a BLAS leaves to one thread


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
class GlmProblem(Scoring[Iterate, Converged]):
    matrix: BlockMatrix
    y: Floats
    weights: Floats
    offset: Floats | None
    distribution: Distribution
    link: Link
    held: Integers | None = None
    trials: Floats | None = None  # of a response of two counts, from which R starts whatever the weights

    @property
    def width(self) -> int:
        return self.matrix.width

    def holding(self, held: Integers, fixed: Floats) -> Self:
        return replace(self, offset=self._eta(fixed), held=held)

    def prior_triangle(self) -> Floats:
        return self.matrix.quick_triangle(self.y, self.weights)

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
        if not self.is_bounded:
            return None
        low, high = predictor_range(distribution, link)
        usual = np.average(np.abs(distribution.start(self.y, self.weights)), weights=self.weights)
        eta = float(link.apply(np.array([usual or 1.0]))[0])
        offset = np.zeros(len(self.y)) if self.offset is None else self.offset
        return FeasibleRegion(self.matrix, offset, np.arange(self.matrix.width), low, high, min(eta - low, high - eta))

    def _starts_at_edge(self, first: Iterate) -> bool:
        return self._is_near_edge(first.eta)

    def ends_at_edge(self, found: Converged) -> bool:
        return self._is_near_edge(found.eta, found.last_change)

    def _is_near_edge(self, eta: Floats, change: Floats | float = 0.0) -> bool:
        region = self._region
        return region is not None and bool((region.slacks(eta)[0] < 100 * np.abs(change) + 1e-4 * region.scale).any())

    def _within(self, first: Iterate, plain: Converged | None, most: int) -> Converged | None:
        assert self._region is not None
        region = replace(self._region, free=self._factorized(self.prior_triangle()).kept)
        if plain is not None and region.is_inner_minimum(plain.eta, self._derivatives):
            return plain
        start = self._constant_point().coefficients
        assert start is not None
        if not region.slacks(self._eta(start))[0].min() > 1e-3 * region.scale:
            start = region.inner_point()
        known = first if plain is None else plain
        if known.coefficients is not None and not np.delete(known.coefficients, region.free).any():
            start = start if math.isnan(known.deviance) else 0.9 * known.coefficients + 0.1 * start
        floor = self._floor(self.at(start).deviance)
        end = region.minimise(self._unclipped_deviance, self._derivatives, start, floor, most)
        if end is None or math.isnan((point := self.at(end.coefficients)).deviance):
            return None
        if (
            plain is not None
            and not end.is_on_edge
            and plain.deviance - point.deviance < 1e-6 * (point.deviance + floor)
        ):
            return plain
        weights = self.working(point, careful=False)[0]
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
        return deviance_derivatives(
            self.distribution, self.link, self.y, self.weights, eta, self.link.inverse(eta), 1e-8
        )

    def starting_point(self, mean: Floats | None = None) -> Iterate:
        """The point of these means, or of R's."""
        if mean is None:
            mean = self.distribution.start(self.y, self.weights if self.trials is None else self.trials)
        return self._evaluated(None, self.link.apply(mean))

    def _first_point(self, start: Floats | None, mean: Floats | None) -> Iterate:
        point = self.starting_point(mean) if start is None else self.at(start)
        return point if math.isfinite(point.deviance + point.eta.sum()) else self._constant_point()

    def _constant_point(self) -> Iterate:
        average = float((self.y * self.weights).sum() / self.weights.sum())
        return self.at(constant_coefficients(self.matrix, self.held, self.link, average))

    def _eta(self, coefficients: Floats) -> Floats:
        eta = self.matrix.times(coefficients)
        return eta if self.offset is None else eta + self.offset

    def at(self, coefficients: Floats) -> Iterate:
        return self._evaluated(coefficients, self._eta(coefficients))

    def _evaluated(self, coefficients: Floats | None, eta: Floats) -> Iterate:
        mean, deviance = np.empty_like(eta), 0.0
        for rows in _chunks(len(eta)):
            mean[rows], part = means_and_deviance(
                self.distribution, self.link, self.y[rows], self.weights[rows], eta[rows]
            )
            deviance += float(part)
        return Iterate(coefficients, eta, mean, deviance if math.isfinite(deviance) else math.nan)

    def working(self, point: Iterate, careful: bool) -> tuple[Floats, Floats]:
        """The working weights, and the working response less the offset."""
        weights, response = np.empty(len(self.y)), np.empty(len(self.y))
        for rows in _chunks(len(self.y)):
            y, eta, mean = self.y[rows], point.eta[rows], point.mean[rows]
            weights[rows], response[rows] = linearised(self.distribution, self.link, y, self.weights[rows], eta, mean)
            if careful and self.link.reaches_zero:
                # A row whose mean is clipped at its observed value would hold a diverging fit back.
                weights[rows] /= np.where(np.abs(y - mean) < 1e-15, np.maximum(np.abs(eta) / 40, 1) ** 4, 1)
        if self.offset is not None:
            response -= self.offset
        return weights, response

    def _step(self, point: Iterate, careful: bool) -> tuple[Floats, Factorization | None]:
        weights, response = self.working(point, careful)
        triangle = self.matrix.quick_triangle(response, weights)
        return weights, self._factorized(triangle) if np.isfinite(triangle).all() else None

    def _factorized(self, triangle: Floats) -> Factorization:
        return factorized_step(triangle, self.matrix, self.held)

    def _ending(self, old: Iterate, new: Iterate, step: Step) -> tuple[Converged, Floats]:
        assert new.coefficients is not None
        change = new.eta - old.eta
        rows = np.flatnonzero(np.abs(change) > STILL_MOVING * (np.abs(new.eta) if self.link.power else 1))
        unsettled = np.zeros(2)
        if len(rows) and len(rows := rows[self.sides(rows) * change[rows] <= 0]):  # separated ones never settle
            before, after = (
                self.weights[rows] * self.distribution.unit_deviance(self.y[rows], p.mean[rows]) for p in (old, new)
            )
            unsettled = np.abs([after - before, after]).sum(axis=1)
        rest = step.weights, step.factorization, change, step.number, False, step.was_cut_short
        return Converged(new.coefficients, new.eta, new.mean, new.deviance, *rest), unsettled

    def replayed(self, old: Floats | None, new: Floats, step: Step) -> tuple[Converged, Floats]:
        """The ending of these rows, after a step between coefficients that was taken with other rows too."""
        before = self.starting_point() if old is None else self.at(old)
        return self._ending(before, self.at(new), step._replace(weights=self.working(before, step.is_careful)[0]))

    def restarts_near(self, root: Floats, coefficients: Floats) -> Restarts:
        eta = self._eta(coefficients)
        return Restarts.of(self.matrix, root, eta, self.y, self.weights, self.distribution, self.link)

    def sides(self, rows: Integers | slice = slice(None)) -> Floats:
        """1 or -1 for a row whose deviance falls for ever as its linear predictor rises or falls; otherwise 0."""
        y, link = self.y[rows], self.link
        towards_zero = -1.0 * link.reaches_zero * (y <= 0) + ((link.power or 0) < 0) * (y == 0)
        return ((link.reaches_one & (y >= 1)) + towards_zero) * (self.weights[rows] > 0)


def constant_coefficients(matrix: BlockMatrix, held: Integers | None, link: Link, average: float) -> Floats:
    coefficients = np.zeros(matrix.width)
    if matrix.has_intercept and (held is None or 0 not in held):
        coefficients[:1] = link.apply(np.array([average]))
    return coefficients


def factorized_step(triangle: Floats, matrix: BlockMatrix, held: Integers | None) -> Factorization:
    if held is not None:
        triangle[:, held] = 0
    return factorize(triangle, matrix.shifts, matrix.has_intercept, ALIASING_TOLERANCE, matrix.row_count)


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]
