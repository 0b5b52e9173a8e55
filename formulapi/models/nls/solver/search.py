"""Nonlinear least squares. SciPy searches; whether it arrived is judged here.

The test is the relative offset (Bates and Watts 1981): the part of the residuals that a further step could
still explain, over the part that it could not. Unlike the size of a step, it does not depend on any scale.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...._support.arrays import Flags, Floats
from ....numerics.differences import EPSILON, Bounds, Function, Jacobian, first_steps, norm, tuned_jacobian
from ....numerics.linear.aliasing import column_norms
from ....numerics.linear.triangle import triangle_of
from ....numerics.profile import HeldMinimum, SearchError

Verdict = Literal["converged", "singular", "exhausted", "stalled"]
_SINGULAR = 1e-8  # the least singular value of the Jacobian, with columns of length 1
_USELESS_ERROR = 1e-2  # a relative error at which a derivative says nothing
_ON_BOUND = 1e-6  # the share of the residuals that moving onto a bound may change
_MOST_SEARCHES = 6
_MOST_STRIDES = 50
_MOST_HALVINGS = 11
_NEAR, _ARRIVED = 1e-3, 1e-7  # relative offsets; the second is where SciPy would stop
_NEAR_OVERFLOW = 1e300
_STOPS = {"ftol": 1e-14, "xtol": 1e-14, "gtol": 1e-10}
_FAR = 1e50  # stands for a scaled residual that is not finite, so that the search backs away


@dataclass(frozen=True)
class NlsControl:
    most_iterations: int = 1000
    tolerance: float = 1e-5
    scale_offset: float = 0.0
    trace: Callable[[float, Floats], None] | None = None  # gets each iteration's sum of squares and parameters


@dataclass(frozen=True, eq=False)
class NlsMinimum:
    """Where a search ended. Only a verdict of "converged" makes it an estimate."""

    verdict: Verdict
    parameters: Floats
    residual_norm: float
    upper: Floats  # the triangular factor of the Jacobian
    steps: Floats  # for finite differences
    undetermined: Flags
    relative_offset: float
    iterations: int


class _OutOfIterationsError(Exception):
    pass


def minimise(
    function: Function, target: Floats, start: Floats, bounds: Bounds, control: NlsControl, steps: Floats | None = None
) -> NlsMinimum:
    """Bring `function` closest to `target`. It must be finite at `start`."""
    failures = []
    # From a poor start each route has its own traps. The bold one comes first, since it ends where R does.
    for route in ("bold", "plain", "cautious"):
        search = _NlsSearch(function, target, bounds, control, first_steps(start) if steps is None else steps)
        with np.errstate(all="ignore"):
            at = search.stride(start) if route == "bold" else start
            for _ in range(_MOST_SEARCHES):  # each one is scaled afresh
                before, at = at, search.descend(at, route == "cautious")
                found = search.judge(at)
                if found.verdict in ("converged", "exhausted") or np.array_equal(before, at):
                    break
        if found.verdict == "converged":
            return found
        failures.append(found)
    return min(failures, key=lambda failure: failure.residual_norm)


def held_curve(
    function: Function, target: Floats, bounds: Bounds, best: NlsMinimum, column: int, allowed: float
) -> HeldMinimum:
    """The search with one parameter held, for its profile. At the limit, the sum of squares has risen by `allowed`²."""
    others = np.arange(len(best.parameters)) != column
    rest_bounds = Bounds(bounds.lower[others], bounds.upper[others])

    def rise(size: float) -> float:
        return (size - best.residual_norm) / allowed * ((size + best.residual_norm) / allowed)

    def held_minimum(starts: tuple[Floats, ...]) -> tuple[Floats, float]:
        point = starts[0].clip(*bounds)

        def of_rest(rest: Floats) -> Floats:
            point[others] = rest
            return function(point)

        clipped = [start[others].clip(*rest_bounds) for start in starts]
        sizes = np.fmin([norm(of_rest(start) - target) for start in clipped], np.inf)
        size = float(sizes.min())
        if size < math.inf and others.any():
            found = minimise(of_rest, target, clipped[sizes.argmin()], rest_bounds, NlsControl(100), best.steps[others])
            point[others], size = found.parameters, found.residual_norm
            # Any good enough fit shows that the value is inside. A singular one has a parameter at infinity.
            has_failed = found.verdict not in ("converged", "singular") or np.abs(point).max() > _NEAR_OVERFLOW
            if has_failed and rise(size) > 1:
                raise SearchError
        return point, rise(size)

    return held_minimum


class _NlsSearch:
    def __init__(self, function: Function, target: Floats, bounds: Bounds, control: NlsControl, steps: Floats) -> None:
        self.function, self.target, self.bounds, self.control, self.steps = function, target, bounds, control, steps
        self.iterations = -1  # the derivatives at the start come before the first iteration
        self.latest: tuple[Floats, Floats, Jacobian] | None = None
        self.arrival: Floats | None = None  # a point from which no search would gain
        self.is_bounded = bool(np.isfinite(bounds).any())

    def linearised(self, at: Floats) -> tuple[Floats, Jacobian]:
        """The residuals and the derivatives."""
        if self.latest is None or self.latest[0].tolist() != at.tolist():
            values = self.function(at)
            self.latest = at, self.target - values, tuned_jacobian(self.function, at, values, self.steps, self.bounds)
            self.steps = self.latest[2].steps
            self.iterations += 1
            if self.control.trace:
                self.control.trace(norm(self.latest[1]) ** 2, at)
        return self.latest[1:]

    def triangle(self, at: Floats) -> Floats:
        """The triangular factor of the derivatives and the residuals."""
        residuals, jacobian = self.linearised(at)
        return triangle_of([np.concatenate([jacobian.matrix.T, residuals[None]]).T], len(at) + 1)

    def held(self, at: Floats) -> tuple[Flags, Floats]:
        """The parameters that press against a bound, and the point with those exactly on it."""
        residuals, jacobian = self.linearised(at)
        if not self.is_bounded:
            return np.zeros(len(at), bool), at
        pressed = np.where(residuals @ jacobian.matrix > 0, self.bounds.upper, self.bounds.lower)
        lengths = column_norms(jacobian.matrix)
        is_held = (np.abs(pressed - at) * lengths <= _ON_BOUND * norm(residuals)) & (jacobian.errors < _USELESS_ERROR)
        is_held |= pressed == at
        return is_held, np.where(is_held, pressed, at)

    def stride(self, at: Floats) -> Floats:
        """Gauss-Newton steps, halved until they help, for as long as they gain much or close in quickly."""
        offset = math.inf
        for _ in range(min(_MOST_STRIDES, self.control.most_iterations - 1)):
            triangle, size = self.triangle(at), norm(self.linearised(at)[0])
            if norm(triangle[:-1, -1]) < _ARRIVED * size:
                self.arrival = at
                break
            if not (size and (lengths := column_norms(upper := triangle[:-1, :-1])).all()):
                break
            step = np.linalg.lstsq(upper / lengths, triangle[:-1, -1], rcond=_SINGULAR)[0] / lengths
            before, offset = offset, norm(upper @ step) / size
            if not (offset > _NEAR or _ARRIVED < offset < before / 10):
                break
            trials = ((at + step / 2**halvings).clip(*self.bounds) for halvings in range(_MOST_HALVINGS))
            if (better := next((x for x in trials if norm(self.function(x) - self.target) < size), None)) is None:
                break
            at = better
        return at

    def descend(self, origin: Floats, is_cautious: bool) -> Floats:
        """One search, in units in which each free parameter is 1 and can move the residuals by their length.

        A cautious search keeps its steps in proportion to the parameters instead.
        """
        from scipy.optimize import least_squares, leastsq

        residuals, jacobian = self.linearised(origin)
        size, free = norm(residuals), ~self.held(origin)[0]
        if origin is self.arrival or not size or not free.any():
            return self.held(origin)[1]
        lengths = column_norms(jacobian.matrix)
        by_derivative = (
            (jacobian.errors < _USELESS_ERROR) & np.isfinite(size / lengths) & ~(is_cautious & (origin != 0))
        )
        units = np.where(by_derivative, size / lengths, np.where(origin, np.abs(origin), 1))[free]

        def point(scaled: Floats) -> Floats:
            at = origin.copy()
            at[free] += (scaled - 1) * units
            return at.clip(*self.bounds)

        def misfit(scaled: Floats) -> Floats:
            return np.fmax(np.fmin((self.function(point(scaled)) - self.target) / size, _FAR), -_FAR)

        def scaled_jacobian(scaled: Floats) -> Floats:
            found = self.linearised(point(scaled))[1].matrix[:, free] * (units / size)
            if self.iterations >= self.control.most_iterations:
                raise _OutOfIterationsError
            return found

        lower, upper = (1 + (bound - origin)[free] / units for bound in self.bounds)
        start, most = np.ones(len(units)), 10 * self.control.most_iterations + 100
        try:
            if is_cautious or np.isfinite([lower, upper]).any():
                upper = np.maximum(upper, lower + 8 * EPSILON, where=lower > -np.inf, out=upper)
                scale = 1.0 if is_cautious else "jac"
                end = least_squares(
                    misfit, start, scaled_jacobian, (lower, upper), x_scale=scale, max_nfev=most, **_STOPS
                ).x
            else:
                end = leastsq(misfit, start, Dfun=scaled_jacobian, full_output=True, maxfev=most, **_STOPS)[0]
        except _OutOfIterationsError:
            assert self.latest is not None
            return self.latest[0]
        return self.held(point(end))[1]

    def judge(self, at: Floats) -> NlsMinimum:
        residuals, jacobian = self.linearised(at)
        free, width, size = ~self.held(at)[0], len(at), norm(residuals)
        triangle = self.triangle(at)
        lengths = column_norms(upper := triangle[:width, :width])
        of_free = triangle if free.all() else triangle_of([triangle[:, np.append(free, True)]], int(free.sum()) + 1)
        left = of_free[:, -1]
        explained = norm(left[:-1])
        unexplained = float(np.hypot(left[-1], self.control.scale_offset * np.sqrt(len(residuals) - width)))
        derivative_error = min(float(jacobian.errors.max()), 1e-4)
        undetermined = ~(jacobian.errors < _USELESS_ERROR)
        if not undetermined.any():
            _, singular_values, axes = np.linalg.svd(upper / lengths)
            undetermined = (np.abs(axes[singular_values < max(_SINGULAR, 10 * derivative_error)]) > 0.01).any(axis=0)
        # Rounding sets a floor to the offset, which lets data without noise converge.
        floor = 4 * EPSILON * (norm(self.target) + lengths @ np.abs(at)) + derivative_error * size
        verdict: Verdict = "exhausted" if self.iterations >= self.control.most_iterations else "stalled"
        if undetermined.any():
            verdict = "singular"
        elif explained <= max(self.control.tolerance, _ARRIVED) * unexplained + floor:
            verdict = "converged"
        offset = explained / unexplained if unexplained else 0.0
        return NlsMinimum(verdict, at, size, upper, jacobian.steps, undetermined, offset, self.iterations)
