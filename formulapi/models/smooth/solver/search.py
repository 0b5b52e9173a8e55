"""The search for the log smoothing parameters: Newton's method, with scans for other minima."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self, TypeVar

import numpy as np

from ...._support.arrays import Floats
from .criteria import Criterion
from .derivatives import Derivatives, Sensitivity
from .measures import Line, OneFit
from .problems import Likelihood, Quadratic, Solution

_MOST_ITERATIONS, _MOST_HALVINGS = 200, 12
_LONGEST_STEP = 5.0
_FLAT = 1e-6  # a gradient, in units of log-likelihood
_NEARLY_FLAT = 1e-2  # where rounding may stop the search
_SCAN_STEP = 0.25
_PROMISING = 1.0  # another valley is searched if a scan comes this close to the best value
_TIE = 1e-5


@dataclass(frozen=True, eq=False)
class Penalties:
    """The diagonal penalty `fixed + exp(rho) @ free`."""

    free: Floats
    fixed: Floats
    sizes: Floats  # the diagonal of the information, against which a penalty is large or small
    floors: Floats  # for each free penalty, the log parameter that halves its least well determined direction

    def parts(self, rho: Floats) -> Floats:
        return np.exp(rho)[:, None] * self.free

    def total(self, rho: Floats) -> Floats:
        return self.fixed + np.exp(rho) @ self.free

    @cached_property
    def balances(self) -> Floats:
        """In three rows: the least, median and greatest log smoothing parameter that halves a coefficient."""
        logs = [np.sort(np.log(self.sizes[each > 0] / each[each > 0])) for each in self.free]
        return np.array([each[[0, len(each) // 2, -1]] for each in logs]).reshape(-1, 3).T

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Beyond these a penalty does nothing, or leaves nothing."""
        return np.minimum(self.balances[0] - 18, self.floors - 10), self.balances[2] + 20

    def line(self, problem: Quadratic, rho: Floats, place: int) -> Line | None:
        """The fits as one parameter runs over the range in which it matters, and last at its own value."""
        least, median, greatest = self.balances[:, place]
        first = min(least - 8, self.floors[place] - 4)
        median = min(median, max(first + 20, (first + greatest) / 2))
        rho, grid = rho.copy(), np.append(np.arange(first, greatest + 10, _SCAN_STEP), rho[place])
        rho[place] = median  # from which both ends can be reached without loss of digits
        if (solution := problem.solve(self.total(rho))) is None:
            return None
        return Line(OneFit(problem, solution), math.exp(median) * self.free[place], grid - median, grid)


@dataclass(frozen=True, eq=False)
class Point:
    objective: "Objective"
    rho: Floats
    fit: OneFit
    value: float

    @property
    def solution(self) -> Solution:
        return self.fit.solution

    @cached_property
    def sensitivity(self) -> Sensitivity:
        return Sensitivity(self.fit, self.objective.penalties.parts(self.rho))

    @cached_property
    def derivatives(self) -> Derivatives:
        if not len(self.rho):
            return Derivatives(np.zeros(0), np.zeros((0, 0)))
        return self.objective.criterion.derivatives(self.sensitivity)

    @property
    def position(self) -> Floats:
        return self.rho

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        return self.objective.penalties.bounds

    def moved(self, position: Floats) -> "Point | None":
        start = self.solution.coefficients
        if self.solution.eta is not None and np.abs(step := position - self.rho).max(initial=0) < 1:
            start = start + step @ self.sensitivity.slopes
        return self.objective.at(position, start)

    @cached_property
    def quadratic(self) -> Quadratic:
        """The last weighted regression, which needs no rows."""
        problem = self.objective.problem
        return (
            problem
            if isinstance(problem, Quadratic)
            else Quadratic.around(self.solution, self.fit.expected_information)
        )


@dataclass(frozen=True, eq=False)
class Objective:
    problem: Quadratic | Likelihood
    penalties: Penalties
    criterion: Criterion

    def at(self, rho: Floats, start: Floats | None = None) -> Point | None:
        if (solution := self.problem.solve(self.penalties.total(rho), start)) is None:
            return None
        value = float(self.criterion.value(fit := OneFit(self.problem, solution)))
        return Point(self, rho, fit, value) if math.isfinite(value) else None


class Searched(Protocol):
    @property
    def value(self) -> float: ...

    @property
    def position(self) -> Floats: ...

    @property
    def bounds(self) -> tuple[Floats, Floats]: ...

    @property
    def derivatives(self) -> Derivatives: ...

    def moved(self, position: Floats) -> Self | None: ...


Reached = TypeVar("Reached", bound=Searched)


def open_gradient(point: Searched) -> Floats:
    """The gradient, with zeros where it points out of bounds."""
    gradient, (low, high) = point.derivatives.gradient, point.bounds
    return np.where(np.where(gradient > 0, point.position <= low, point.position >= high), 0, gradient)


def is_minimum(point: Searched) -> bool:
    return bool(np.abs(open_gradient(point)).max(initial=0) < _NEARLY_FLAT)


def descend(point: Reached, flat: float = _FLAT) -> Reached:
    """Newton's method with the Hessian made positive definite, and step halving (Wood 2011, section 3)."""
    for _ in range(_MOST_ITERATIONS):
        gradient, hessian = open_gradient(point), point.derivatives.hessian
        if not np.abs(gradient).max(initial=0) > flat or not np.isfinite(hessian).all():
            break
        step, moving = np.zeros(len(gradient)), np.flatnonzero(np.abs(gradient) > flat / 100)
        values, axes = np.linalg.eigh(hessian[moving[:, None], moving])
        lengths = -gradient[moving] @ axes / np.maximum(np.abs(values), 1e-12)
        step[moving] = axes @ lengths.clip(-_LONGEST_STEP, _LONGEST_STEP)
        # On the way to no penalty or an infinite one the criterion is exponential, and Newton's steps stay at 1.
        is_tail = (np.abs(hessian.diagonal() - np.abs(gradient)) < np.abs(gradient) / 8) & (np.abs(gradient) < 0.05)
        steps = [np.where(is_tail, _LONGEST_STEP * step, step)] * bool(is_tail.any())
        for each in (*steps, *(step / 2**halvings for halvings in range(_MOST_HALVINGS))):
            trial = point.moved((point.position + each).clip(*point.bounds))
            if trial is not None and trial.value < point.value + 1e-13 * abs(point.value):
                break
            if abs(gradient @ each) < 1e-9:  # too little is left to show in the value
                return point
        else:
            break
        assert trial is not None
        point = trial
    return point


def approached(point: Point) -> Point:
    """A better start for a model of rows, from the minima of its weighted regressions, which cost no pass over them."""
    objective = point.objective
    for _ in range(2 * isinstance(objective.problem, Likelihood)):
        working = Objective(point.quadratic, objective.penalties, objective.criterion.simplified()).at(point.rho)
        if working is None:
            break
        working = descend(working, _NEARLY_FLAT)
        if (found := objective.at(working.rho, working.solution.coefficients)) is None or found.value > point.value:
            break
        point = found
    return point


def lowest(point: Point) -> Point:
    """The best of the minimum below a point and those in the other valleys along each parameter."""
    best = descend(point)
    while True:
        known = best
        for rho in _other_valleys(known):
            if (start := known.objective.at(rho, known.solution.coefficients)) is not None:
                found = descend(start, _NEARLY_FLAT / 10)
                if found.value < best.value - _TIE and is_minimum(found):
                    best = descend(found)
        if best is known:
            return best


def _other_valleys(point: Point) -> Iterator[Floats]:
    criterion = point.objective.criterion.simplified()
    for place, own in enumerate(point.rho):
        if (line := point.objective.penalties.line(point.quadratic, point.rho, place)) is None:
            continue
        values = np.nan_to_num(criterion.value(line), nan=np.inf, posinf=np.inf, neginf=np.inf)
        grid, padded = line.grid[:-1], np.concatenate([[np.inf], values[:-1], [np.inf]])
        is_valley = (values[:-1] < np.minimum(padded[:-2], padded[2:])) & (values[:-1] < values[-1] + _PROMISING)
        here = int(np.abs(grid - own).argmin())
        for found in np.flatnonzero(is_valley).tolist():
            ridge = values[min(here, found) : max(here, found) + 1].max()
            if values[found] < values[-1] - _TIE or (
                abs(found - here) > 1 and ridge > values[[found, -1]].max() + _TIE
            ):
                yield np.where(np.arange(len(point.rho)) == place, grid[found], point.rho)
