"""The rows of a glm in partitions. One pass gives a point's deviance and the triangle of the step from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from ..._support.arrays import Flags, Floats, Integers
from ..linear.aliasing import Factorization
from ..linear.blocks import BlockMatrix, array_matrix
from ..linear.triangle import merge_triangles
from ..profile import SearchError
from .deviance import predictor_range
from .distributions import Distribution, Gamma
from .iteration import STILL_MOVING, Converged, GlmProblem, constant_coefficients, factorized_step
from .links import Link
from .restarts import Restarts
from .scoring import R_ITERATIONS, Control, Scoring, Step
from .separation import Separation, Suspects, factorized_among, refuse_vanishing, separation_among

Result = TypeVar("Result")
Reduce = Callable[[Callable[[GlmProblem], Any], Callable[..., Any]], Any]  # over the partitions that have rows
_MOST_SEPARATED = 2**23  # numbers in the rows that are fetched to study a separation
_MOST_STRAYS = 20  # passes at points outside the valid means; a search along their edge would make thousands
_AT_EDGE = (
    "The search runs into the edge of the valid means, where it needs the rows in memory. "
    "Use the family's default link, or fit to data.compute() or to a sample."
)
_ELSEWHERE = np.zeros(0)


class Visit(NamedTuple):
    coefficients: Floats | None
    deviance: float
    triangle: Floats


@dataclass(frozen=True, eq=False)
class Settled:
    coefficients: Floats
    deviance: float
    before: Floats | None  # the coefficients from which the last step was taken
    step: Step
    largest_change: float  # in eta
    least_room: float  # between a row's eta, moved on as the last step moved it, and the edge
    pearson_sum: float

    mean = _ELSEWHERE

    @property
    def factorization(self) -> Factorization:
        return self.step.factorization

    @property
    def was_cut_short(self) -> bool:
        return self.step.was_cut_short

    def in_rows(self, rows: GlmProblem) -> Converged:
        with np.errstate(all="ignore"):
            return rows.replayed(self.before, self.coefficients, self.step)[0]


@dataclass(frozen=True, eq=False)
class PartitionedProblem(Scoring[Visit, Settled]):
    over_partitions: Reduce
    shape: BlockMatrix  # of all the rows, which it cannot give
    average: float  # of the response
    distribution: Distribution
    link: Link
    held: Integers | None = None
    fixed: Floats | None = None
    strays: list[Floats | None] = field(default_factory=list, init=False)

    def _reduce(self, function: Callable[[GlmProblem], Result], merge: Callable[..., Result]) -> Result:
        held, fixed = self.held, self.fixed

        def apply(rows: GlmProblem) -> Result:
            with np.errstate(all="ignore"):
                return function(rows if held is None or fixed is None else rows.holding(held, fixed))

        return self.over_partitions(apply, merge)

    @property
    def width(self) -> int:
        return self.shape.width

    def holding(self, held: Integers, fixed: Floats) -> Self:
        return replace(self, held=held, fixed=fixed)

    def at(self, coefficients: Floats | None, careful: bool = False) -> Visit:
        """Without coefficients, R's start."""

        def visit(rows: GlmProblem) -> tuple[float, Floats]:
            point = rows.starting_point() if coefficients is None else rows.at(coefficients)
            weights, response = rows.working(point, careful)
            return point.deviance + 0 * point.eta.sum(), rows.matrix.quick_triangle(response, weights)

        found = Visit(coefficients, *self._reduce(visit, _merge_visits))
        if self.is_bounded and math.isnan(found.deviance):
            self.strays.append(coefficients)
            if len(self.strays) > _MOST_STRAYS:
                raise SearchError(_AT_EDGE)
        return found

    def _first_point(self, start: Floats | None, mean: Floats | None) -> Visit:
        """The constant stands in for another fit's means."""
        is_usual = start is not None or mean is None
        return point if is_usual and math.isfinite((point := self.at(start)).deviance) else self._constant_point()

    def _constant_point(self) -> Visit:
        return self.at(constant_coefficients(self.shape, self.held, self.link, self.average))

    def prior_triangle(self) -> Floats:
        return self._reduce(GlmProblem.prior_triangle, merge_triangles)

    def _step(self, point: Visit, careful: bool) -> tuple[Floats, Factorization | None]:
        triangle = (self.at(point.coefficients, True) if careful and self.link.reaches_zero else point).triangle
        return _ELSEWHERE, self._factorized(triangle.copy()) if np.isfinite(triangle).all() else None

    def _factorized(self, triangle: Floats) -> Factorization:
        return factorized_step(triangle, self.shape, self.held)

    def _ending(self, old: Visit, new: Visit, step: Step) -> tuple[Settled, Floats]:
        (low, high), before, after = predictor_range(self.distribution, self.link), old.coefficients, new.coefficients
        assert after is not None

        def ending(rows: GlmProblem) -> Floats:
            end, unsettled = rows.replayed(before, after, step)
            change, residuals = np.abs(end.last_change), (rows.y - end.mean) / rows.link.slope(end.eta, end.mean)
            room = np.minimum(end.eta - low, high - end.eta) - 100 * change
            return np.array([*unsettled, end.weights @ residuals**2, change.max(), -room.min()])

        found = self._reduce(ending, lambda *parts: np.append(np.sum(parts, axis=0)[:3], np.max(parts, axis=0)[3:]))
        return Settled(after, new.deviance, before, step, found[3], -found[4], found[2]), found[:2]

    def _starts_at_edge(self, first: Visit) -> bool:
        return False

    def ends_at_edge(self, found: Settled) -> bool:
        if isinstance(self.distribution, Gamma):  # whose deviance is infinite there
            return False
        (low, high), usual = predictor_range(self.distribution, self.link), self.link.apply(np.abs([self.average]))[0]
        return not found.least_room > 1e-4 * min(usual - low, high - usual)

    def _within(self, first: Visit, plain: Settled | None, most: int) -> Settled | None:
        """Only a maximum inside the range can be found without the rows."""
        start = self._constant_point() if plain is None else self.at(plain.coefficients)
        found = (
            None
            if math.isnan(start.deviance)
            else self._iterate(start, Control.epsilon / 100, min(most, R_ITERATIONS), True)
        )
        if found is None or found.was_cut_short or self.ends_at_edge(found):
            raise SearchError(_AT_EDGE)
        is_same = plain is not None and plain.deviance - found.deviance < 1e-6 * (found.deviance + 0.1)
        return plain if is_same else found

    def restarts_near(self, root: Floats, coefficients: Floats) -> Restarts:
        return self._reduce(lambda rows: rows.restarts_near(root, coefficients), _merge_restarts)

    def separation(self, fit: Settled) -> Separation | None:
        """The rows that may be separated are fetched, and a triangle stands in for the others."""
        if fit.largest_change < STILL_MOVING and not self.distribution.allows_zero:
            return None
        kept, shape = fit.factorization.kept, self.shape

        def split(rows: GlmProblem, free: Floats | None = None) -> _Split:
            suspects = Suspects.of(rows, fit.in_rows(rows))
            is_open = suspects.rows if free is None else suspects.rows & (rows.matrix.squared_norms(free) > 1)
            triangle = rows.matrix.triangle(np.zeros(len(rows.y)), ((rows.weights > 0) & ~is_open).astype(float))
            places = np.flatnonzero(is_open & (free is not None))
            fetched = np.column_stack([rows.matrix.rows_at(places), suspects.sides[places]])
            return _Split(triangle, fetched, np.array([suspects.are_moving, suspects.have_vanished]))

        first, found = self._reduce(split, _merge_splits), None
        if first.flags[0] and (free := factorized_among(first.triangle, shape, kept).null_directions(kept)).size:
            triangle, fetched, _ = self._reduce(lambda rows: split(rows, free), _merge_splits)
            rows = np.vstack([triangle[:, :-1], fetched[:, :-1]])
            sides, matrix = (
                np.append(np.zeros(len(triangle)), fetched[:, -1]),
                array_matrix(rows, shape.has_intercept, shape.shifts),
            )
            found = separation_among(matrix, sides, sides != 0, np.ones(len(rows), bool), kept, fit.coefficients)
        refuse_vanishing(found, first.flags[1])
        return found


class _Split(NamedTuple):
    triangle: Floats
    fetched: Floats  # rows of the matrix, each with its side
    flags: Flags


def _merge_splits(*parts: _Split) -> _Split:
    triangles, fetched, flags = zip(*parts, strict=True)
    if (rows := np.unique(np.vstack(fetched), axis=0)).size > _MOST_SEPARATED:
        raise SearchError(
            "Very many responses are predicted almost perfectly, so some coefficients may have no finite estimate. "
            "Fit to a sample in memory to see which, and drop their terms."
        )
    return _Split(merge_triangles(*triangles), rows, np.any(flags, axis=0))


def _merge_visits(*parts: tuple[float, Floats]) -> tuple[float, Floats]:
    deviances, triangles = zip(*parts, strict=True)
    return sum(deviances), merge_triangles(*triangles)


def _merge_restarts(*parts: Restarts) -> Restarts:
    columns, *rows = (
        np.concatenate([vars(part)[name] for part in parts]) for name in ("columns", "eta", "y", "weights")
    )
    (eta, y, weights), first = rows, parts[0]
    if not len(y):
        return first
    joined = Restarts.of(
        array_matrix(columns), np.eye(columns.shape[1]), eta, y, weights, first.distribution, first.link
    )
    return replace(joined, is_sample=any(part.is_sample for part in (joined, *parts)))
