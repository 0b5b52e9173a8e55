"""Spreads the ties of a rounded response over their steps (Machado and Santos Silva 2005, JASA 100).

A fit to rounded values is drawn to them, by up to half a step however many rows there are. The fit to the jittered
values is not, and is asymptotically normal. So the distance between the two counts as a bias, in a mean squared error.
"""

import math

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from .solver.problem import QuantileProblem

_SAME = 1e-11  # of the values' spread, so that 0.1 + 0.2 ties with 0.3
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples, modulo 1, fill any run of rows evenly


def jitter(problem: QuantileProblem) -> Floats:
    """What to add to each response: zero if it has no tie. It depends on neither the rows' order nor the units."""
    distinct, places = np.unique(problem.response, return_inverse=True)
    gaps, quarter = np.diff(distinct), len(distinct) // 4
    is_step = gaps > _SAME * (distinct[-1 - quarter] - distinct[quarter])
    groups, steps, offsets = np.append(0, is_step.cumsum())[places], gaps[is_step], np.zeros(len(places))
    tied = np.flatnonzero(np.bincount(groups)[groups] > 1)
    if len(tied) and len(steps):
        widths = np.maximum(np.minimum(np.append(np.inf, steps), np.append(steps, np.inf)), np.median(steps))
        mixture = np.sign(problem.upper.diagonal()) * np.log(np.arange(2, len(problem.upper) + 2))
        keys = problem.program.columns @ mixture + problem.program.weights
        tied = tied[np.lexsort([keys[tied], groups[tied]])]
        offsets[tied] = widths[groups[tied]] * (np.arange(1, len(tied) + 1) * _GOLDEN % 1 - 0.5)
    return offsets


def refuse_point_mass(residuals: Floats, offsets: Floats, rank: int, tau: float) -> None:
    """The quantile's rank varies by under √n rows. Among more ties the fit does not move, and hides small effects.

    If most other rows have no tie, those are not from rounding, and have no step to be spread over.
    """
    others = offsets[residuals != 0]
    ties, is_rounded = len(residuals) - len(others), 2 * np.count_nonzero(others) > len(others)
    if ties - rank > 2 * math.sqrt(len(residuals)) and rank > 1 and not is_rounded:
        raise FormulapiError(
            f"The fit at tau = {tau:g} passes through {ties:,} of {len(residuals):,} rows: the response has too many "
            "ties for standard errors. If it is cut off at a limit, use tobit or another tau. For the "
            'quantiles of the values as they are, use se="boot" in summary, or vcov=fit.vcov(se="boot").'
        )


def with_bias(root: Floats, bias: Floats) -> Floats:
    """The symmetric root of the mean squared error (Cochran 1977, Sampling Techniques, section 1.9)."""
    axes, sizes, _ = np.linalg.svd(np.column_stack([root, bias]), full_matrices=False)
    return np.asarray(axes * sizes @ axes.T)
