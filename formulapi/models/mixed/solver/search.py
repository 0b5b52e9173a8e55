"""The minimum of a deviance whose gradient is known: BFGS steps (Nocedal and Wright 2006), checked by the Hessian."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Floats
from ....numerics.differences import central_differences, forward_differences
from ....numerics.profile import SearchError
from .effects import Roots

Deviance = Callable[[Floats], tuple[float, Floats]]  # with its gradient; infinite where it is not defined

_MOST_ROUNDS, _MOST_STEPS, _MOST_HALVINGS = 60, 20, 25
_DIFFERENCE = 1e-4  # of a parameter's size
_SMALLEST_SIZE = 0.02
_SETTLED = 1e-14  # the fall that is still expected; its root is the error in standard errors
CLOSE = 1e-6  # a fall that rounding can hide
_FLAT = 1e-6  # a curvature, where each parameter's own is 1
_LEVEL = 1e-5  # a curvature, over the parameters' own sizes
_FARTHEST = 1e9
NEGLIGIBLE_ROOT = 1e-4


class Minimum(NamedTuple):
    parameters: Floats
    value: float
    hessian: Floats

    def is_determined(self, count: int) -> bool:
        """Whether the deviance rises in every direction of the first `count` parameters."""
        sizes = np.maximum(np.abs(self.parameters[:count]), 0.5)
        return bool(np.linalg.eigvalsh(self.hessian[:count, :count] * np.outer(sizes, sizes))[0] > _LEVEL)

    def spread(self) -> Floats:
        """A root of the parameters' covariance. Directions that the data leave open are held."""
        curvatures, axes = principal_axes(self.hessian)
        return axes[:, curvatures > _FLAT] * np.sqrt(2 / curvatures[curvatures > _FLAT])


def principal_axes(hessian: Floats) -> tuple[Floats, Floats]:
    """The curvatures along conjugate directions, whatever the parameters' units."""
    scales = np.sqrt(np.maximum(np.abs(hessian.diagonal()), 1e-30))
    curvatures, axes = np.linalg.eigh(hessian / np.outer(scales, scales))
    return curvatures, axes / scales[:, None]


def steps_at(parameters: Floats) -> Floats:
    """The steps of finite differences."""
    return _DIFFERENCE * np.maximum(np.abs(parameters), _SMALLEST_SIZE)


def minimise(
    deviance: Deviance, start: Floats, roots: Roots, guess: Floats | None = None, known: Sequence[Minimum] = ()
) -> Minimum:
    """The first parameters are those of `roots`. `guess` stands in for the Hessian at the `start`.

    A search that comes to rest at the depth of a `known` minimum gives that one, which needs no second check.
    """
    at, (value, gradient), has_settled = start, deviance(start), False
    for _ in range(_MOST_ROUNDS):
        if not math.isfinite(value) or np.abs(at).max() > _FARTHEST:
            break
        if has_settled:
            hessian = central_differences(lambda near: deviance(near)[1], at, steps_at(at))
        elif guess is None:
            hessian = forward_differences(lambda near: deviance(near)[1], at, gradient, steps_at(at))
        else:
            hessian, guess = guess, None
        if not np.isfinite(hessian := (hessian + hessian.T) / 2).all():
            break
        curvatures, axes = principal_axes(hessian)
        inverse = (axes / np.maximum(np.abs(curvatures), _FLAT)) @ axes.T
        if has_settled:
            lower = _off_saddle(deviance, at, value, axes[:, 0]) if curvatures[0] < -_FLAT else None
            if lower is None and gradient @ inverse @ gradient < CLOSE:
                return Minimum(at, value, hessian)
            at, value, gradient = lower or (at, value, gradient)
        at, value, gradient, has_settled = _descend(deviance, at, value, gradient, inverse, known)
        if has_settled and (same := _as_deep(known, value)):
            return same
        for negligible in (10 * NEGLIGIBLE_ROOT, 0):  # a minimum on the boundary is put exactly there
            if np.allclose(tidied := roots.positive(at, negligible * has_settled), at, rtol=0, atol=1e-13):
                break
            if (found := deviance(tidied))[0] <= value + CLOSE / 1000 or not negligible:
                at, (value, gradient) = tidied, found
                break
    raise SearchError(
        "The search for the variances did not converge. The random effects may fit the response exactly, or "
        "be more than the data can tell apart: simplify them."
    )


def _as_deep(known: Sequence[Minimum], value: float) -> Minimum | None:
    return next((each for each in known if abs(value - each.value) <= CLOSE), None)


def _descend(
    deviance: Deviance, at: Floats, value: float, gradient: Floats, inverse: Floats, known: Sequence[Minimum]
) -> tuple[Floats, float, Floats, bool]:
    """BFGS steps. The flag says whether they came to rest."""
    for _ in range(_MOST_STEPS):
        step = -inverse @ gradient
        if (fall := float(-gradient @ step)) < _SETTLED or (fall < CLOSE and _as_deep(known, value)):
            return at, value, gradient, True
        step /= max(1, np.abs(step / np.maximum(np.abs(at), 0.5)).max())
        slack = CLOSE if fall < CLOSE else 0
        for _ in range(_MOST_HALVINGS):
            new_value, new_gradient = deviance(at + step)
            if new_value <= value + 1e-4 * gradient @ step + slack:
                break
            step /= 3
        else:
            return at, value, gradient, True
        change = new_gradient - gradient
        at, value, gradient = at + step, new_value, new_gradient
        if (secant := change @ step) <= 0:
            return at, value, gradient, fall < CLOSE
        keep = np.eye(len(at)) - np.outer(step, change) / secant
        inverse = keep @ inverse @ keep.T + np.outer(step, step) / secant
    return at, value, gradient, fall < CLOSE


def _off_saddle(deviance: Deviance, at: Floats, value: float, direction: Floats) -> tuple[Floats, float, Floats] | None:
    step = direction / np.abs(direction / np.maximum(np.abs(at), 0.5)).max()
    for length in (-0.5) ** np.arange(1, 11):
        found, gradient = deviance(at + length * step)
        if found < value - CLOSE / 100:
            return at + length * step, found, gradient
    return None
