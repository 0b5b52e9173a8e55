"""Fits that resist up to half of the rows: least trimmed squares, and the S-estimate.

Both improve exact fits to random rows by reweighting (Rousseeuw and Van Driessen 2006; Salibian-Barrera and
Yohai 2006). The seed is fixed, so the same data give the same fit.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from .m_estimation import Bisquare, RobustProblem

_HALF_BREAKDOWN = Bisquare(1.548)
_TRIALS, _FINALISTS, _TRIAL_ROWS = 200, 5, 1000
Criterion = Callable[[RobustProblem, Floats], tuple[float, Floats]]  # of residuals: their spread, and their weights


def trimmed_spread(problem: RobustProblem, residuals: Floats) -> tuple[float, Floats]:
    sizes, place = np.abs(residuals), (len(residuals) + problem.columns.shape[1] - 1) // 2
    is_kept = sizes <= np.partition(sizes, place)[place]
    return float(np.linalg.norm(sizes[is_kept])), is_kept * 1.0


def s_scale(problem: RobustProblem, residuals: Floats) -> tuple[float, Floats]:
    """The scale at which the mean loss is a half."""
    scale, wanted = problem.median_scale(residuals), max(len(residuals) - problem.columns.shape[1], 1) / 2
    for _ in range(200):
        factor = math.sqrt(_HALF_BREAKDOWN.loss(residuals / scale).sum() / wanted)
        scale = max(scale * factor, problem.rounding)
        if abs(factor - 1) < 1e-7 or scale == problem.rounding:
            break
    return scale, _HALF_BREAKDOWN.weight(residuals / scale)


def resistant_fit(problem: RobustProblem, criterion: Criterion) -> tuple[float, Floats]:
    """The least spread that was found, and its coefficients."""
    random, rank = np.random.default_rng(1), problem.columns.shape[1]
    rows = random.permutation(len(problem.y))[: max(_TRIAL_ROWS, 20 * rank)]
    sample, trials = replace(problem, columns=problem.columns[rows], y=problem.y[rows]), []
    for _ in range(_TRIALS):
        trials.append(_improved(sample, criterion, _exact_fit(sample, random.permutation(len(rows))), 2))
    finalists = [_improved(sample, criterion, start, 200) for _, start in sorted(trials, key=_spread)[:_FINALISTS]]
    return _improved(problem, criterion, min(finalists, key=_spread)[1], 200)


def _spread(trial: tuple[float, Floats]) -> float:
    return trial[0]


def _exact_fit(problem: RobustProblem, order: np.ndarray) -> Floats:
    """Through the first rows that are independent. With factors, most sets of rows are not."""
    left, chosen = problem.columns[order], []
    floors = 1e-12 * np.einsum("ij,ij->i", left, left)
    for _ in range(left.shape[1]):
        lengths = np.einsum("ij,ij->i", left, left)
        if lengths[row := np.argmax(lengths > floors)] > floors[row]:
            chosen.append(order[row])
            left = left - np.outer(left @ left[row], left[row] / lengths[row])
    return np.linalg.lstsq(problem.columns[chosen], problem.y[chosen], rcond=None)[0]


def _improved(problem: RobustProblem, criterion: Criterion, coefficients: Floats, most: int) -> tuple[float, Floats]:
    spread = math.inf
    for _ in range(most):
        residuals = problem.residuals(coefficients)
        before, (spread, weights) = spread, criterion(problem, residuals)
        if spread >= before * (1 - 1e-9):
            break
        coefficients = coefficients + problem.step(residuals, weights)
    return spread, coefficients
