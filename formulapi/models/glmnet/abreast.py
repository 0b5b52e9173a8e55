"""All the penalties of a small problem at once, by Newton steps with block pivoting (Júdice and Pires 1994).

Each step solves for the slopes with guessed signs, and corrects every guess that it shows to be wrong. Signs that hold
are the conditions of optimality. They may also go round in circles, so some penalties can be left for a surer method.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from ..._support.arrays import Floats, float_errors
from ...numerics.linear.batches import times

_LEAST_PENALTIES, _MOST_COLUMNS, _MOST_ROWS = 4, 24, 500  # beyond them, one penalty after another is quicker
_MOST_CONDITION = 1e6  # of the columns' correlations; within it the minimum is unique, and has ten digits
_MOST_STEPS = 15
_SETTLED = 1e-4  # a change in the linear predictor that leaves an error of about its square

Derivatives = Callable[[Floats], tuple[Floats, Floats]]  # the score (minus the gradient) and Hessian at each point


def suits(columns: Floats, penalties: Floats) -> bool:
    if len(penalties) < _LEAST_PENALTIES or columns.shape[1] > _MOST_COLUMNS or len(columns) > _MOST_ROWS:
        return False
    products = columns.T @ columns
    norms = np.sqrt(products.diagonal())
    if not (penalties.all() and norms.all()):  # with no penalty there may be no minimum
        return False
    sizes = lapack.dsyev(products / norms / norms[:, None], compute_v=0)[0]
    return bool(sizes[-1] < _MOST_CONDITION * sizes[0])


@float_errors(all="ignore")
def minima(derivatives: Derivatives, start: Floats, penalties: Floats, alpha: float, reaches: Floats) -> Floats:
    """A row of coefficients for each row of their `penalties`, or NaN.

    `reaches` are the most that each can move the linear predictor, or zeros if the loss is quadratic.
    """
    found, going, width = np.full(penalties.shape, np.nan), np.arange(len(penalties)), len(start)
    points, bounds, ridges = np.tile(start, (len(going), 1)), alpha * penalties, (1 - alpha) * penalties
    scores, hessians = derivatives(start[None])
    signs = np.sign(scores) * (np.abs(scores) > bounds * (1 + 1e-9))
    for _ in range(_MOST_STEPS):
        is_used, targets = (signs != 0) | (bounds == 0), scores + times(hessians, points)
        systems = hessians * (is_used[:, :, None] & is_used[:, None])
        systems.reshape(len(going), -1)[:, :: width + 1] += ridges + ~is_used
        try:
            best = np.linalg.solve(systems, ((targets - bounds * signs) * is_used)[:, :, None])[:, :, 0]
        except np.linalg.LinAlgError:
            break
        scores, lengths = targets - times(hessians, best), np.abs(best - points).dot(reaches)
        entering = np.sign(scores) * (np.abs(scores) > bounds * (1 + 1e-9))
        before, signs = signs, np.where(is_used, signs * (signs * best > 0), entering)
        is_done = (lengths < _SETTLED) & ~((signs != before) & (bounds > 0)).any(axis=1)
        found[going[is_done]] = best[is_done]
        if not (goes_on := ~is_done & (lengths < np.inf)).any():
            break
        going, points, signs, bounds, ridges = (own[goes_on] for own in (going, best, signs, bounds, ridges))
        scores, hessians = derivatives(points)
    return found
