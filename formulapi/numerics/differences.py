"""Derivatives by finite differences (Nocedal and Wright 2006, section 8.1)."""

import math
from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from .._support.arrays import Floats

EPSILON = float(np.finfo(float).eps)
_GOOD_ERROR = 1e-9
_MOST_TRIALS = 12
_LARGEST_CHANGE = 1e4  # of a step, from one trial to the next
Function = Callable[[Floats], Floats]


class Bounds(NamedTuple):
    lower: Floats
    upper: Floats


class Jacobian(NamedTuple):
    """A Jacobian, with the step that each column took and its estimated relative error."""

    matrix: Floats
    steps: Floats
    errors: Floats


def norm(vector: Floats) -> float:
    """The Euclidean norm, without overflow or underflow."""
    return float(blas.dnrm2(vector)) if len(vector) else 0.0


def forward_differences(
    function: Callable[[Floats], Floats | float],
    at: Floats,
    value: Floats | float,
    steps: Floats | float = EPSILON**0.5,
) -> Floats:
    """The derivatives of a number or an array by each parameter in turn, from its known `value`."""
    points = at + steps * np.eye(len(at))
    return (np.array([function(point) - value for point in points]).T / (points.diagonal() - at)).T


def central_differences(function: Callable[[Floats], Floats | float], at: Floats, steps: Floats) -> Floats:
    """The derivatives of a number or an array by each parameter in turn."""
    changes = np.array([function(at + move) - function(at - move) for move in np.diag(steps)])
    return (changes.T / (2 * steps)).T


def central_hessian(function: Callable[[Floats], float], at: Floats, steps: Floats) -> Floats:
    """From second differences along each axis and each diagonal (Abramowitz and Stegun 1964, 25.3.27)."""
    moves, changes, centre = np.diag(steps), np.zeros((len(at), len(at))), function(at)
    for i, j in combinations_with_replacement(range(len(at)), 2):
        move = moves[i] + moves[j] * (i != j)
        changes[i, j] = changes[j, i] = function(at + move) + function(at - move) - 2 * centre
    own = changes.diagonal()
    return ((changes - own - own[:, None]) / 2 + 1.5 * np.diag(own)) / np.outer(steps, steps)


def first_steps(at: Floats) -> Floats:
    return EPSILON ** (1 / 3) * np.where(at == 0, 1, np.abs(at))


def tuned_jacobian(function: Function, at: Floats, centre: Floats, steps: Floats, bounds: Bounds) -> Jacobian:
    """The Jacobian of `function`, whose value `at` these parameters is `centre`. Tuning starts from `steps`.

    A step in proportion to the parameter fails for a timestamp, or for an estimate that happens to be near
    zero. So each step is tuned until the truncation error balances the rounding error.
    """
    found = Jacobian(np.zeros((len(centre), len(at)), order="F"), steps.copy(), np.full(len(at), np.inf))
    size = norm(centre)
    for j in range(len(at)):
        step, has_overshot = float(steps[j]), False
        for _ in range(_MOST_TRIALS):
            step = max(step, 4 * EPSILON * abs(at[j]))
            rise, run, first, second = _difference(function, at, centre, j, step, bounds)
            change, curvature = norm(first), norm(second)
            if change + curvature <= 4 * EPSILON * size:  # all rounding, which must not pass for curvature
                curvature = 0.0
            if not math.isfinite(change + curvature) or (curvature and not change):
                step, has_overshot = step / _LARGEST_CHANGE, True
                continue
            if not change:
                if has_overshot:
                    break
                step *= _LARGEST_CHANGE
                continue
            rounding, truncation = EPSILON * (size / change + 1), min(curvature / change, 1e100) ** 2
            if rounding + truncation < found.errors[j]:
                np.divide(rise, run, out=found.matrix[:, j])
                found.steps[j], found.errors[j] = step, rounding + truncation
            elif found.errors[j] < 1e-4:
                break
            factor = (rounding / (2 * truncation)) ** (1 / 3) if truncation else _LARGEST_CHANGE
            if found.errors[j] < _GOOD_ERROR or 0.3 < factor < 3:
                break
            has_overshot |= factor < 1
            step *= min(max(factor, 1 / _LARGEST_CHANGE), _LARGEST_CHANGE)
    return found


def jacobian_by_steps(function: Function, at: Floats, centre: Floats, steps: Floats, bounds: Bounds) -> Floats:
    """The Jacobian by given steps, so that no row's result depends on the other rows."""
    differences = (_difference(function, at, centre, j, step, bounds) for j, step in enumerate(steps))
    return np.column_stack([rise / run for rise, run, *_ in differences])


def _difference(
    function: Function, at: Floats, centre: Floats, j: int, step: float, bounds: Bounds
) -> tuple[Floats, float, Floats, Floats]:
    """The derivative's rise and run, and the first and second differences. At a bound, both points lie inside."""

    def moved(by: float) -> Floats:
        point = at.copy()
        point[j] += by
        return function(point)

    below, above = at[j] - bounds.lower[j], bounds.upper[j] - at[j]
    step = (at[j] + step) - at[j]  # a step that floating point can take exactly
    if step <= min(below, above) or 2 * step > max(below, above):
        before, after = moved(-step), moved(step)
        first, second = after - before, after - centre
        second *= 2
        second -= first
        return first, 2 * step, first, second
    step = math.copysign(step, above - below)
    near, far = moved(step), moved(2 * step)
    first, second = far - centre, (far - near) - (near - centre)
    return first - 2 * second, 2 * step, first, second
