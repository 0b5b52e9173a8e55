"""Profile-likelihood bounds for one coefficient of a glm."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import FormulapiError
from .irls import Control, GlmProblem

_MOST_DOUBLINGS = 12


def profile_bound(
    problem: GlmProblem, estimate: Floats, path: Floats, column: int, step: float, deviance: float, rise: float
) -> float:
    """The value of one coefficient at which the deviance, refitted over the others, has risen by `rise`.

    The search starts with `step` from the estimate, and `path` says how the others move with this one.
    The bound is infinite if the deviance never rises that far.
    """
    from scipy.optimize import brentq

    values = problem.matrix.times(np.eye(len(estimate))[column])
    held = np.append(np.zeros(0, int) if problem.held is None else problem.held, column)

    def excess(distance: float) -> float:
        start = estimate + distance * path
        offset = start[column] * values + (0 if problem.offset is None else problem.offset)
        start[column] = 0
        for begin in (start, None):
            try:
                found = replace(problem, offset=offset, held=held).solve(Control(1e-10), begin)
                return math.sqrt(max(found.deviance - deviance, 0) / rise) - 1
            except FormulapiError:
                continue
        return 1e3  # no valid means there, so the likelihood is zero

    near = 0.0
    for doubling in range(_MOST_DOUBLINGS):
        if excess(far := step * 2**doubling) > 0:
            return float(estimate[column] + brentq(excess, near, far, xtol=1e-7 * abs(step)))
        near = far
    return math.copysign(math.inf, step)
