"""Fits that resist up to half of the rows: least trimmed squares, and the S-estimate.

Both improve exact fits to random rows by reweighting (Rousseeuw and Van Driessen 2006; Salibian-Barrera and
Yohai 2006). The seed is fixed, so the same data give the same fit.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...._support.arrays import Floats, Integers
from .m_estimation import Bisquare, RobustProblem

_HALF_BREAKDOWN = Bisquare(1.548)
_CAP = 3  # scales
_TRIALS, _FINALISTS, _TRIAL_ROWS = 200, 5, 1000
_BATCH = 2**17  # numbers in a stack of the trials' columns
# Of residuals, a row for each fit, and any earlier spreads: their spreads, and their weights.
Criterion = Callable[[RobustProblem, Floats, Floats | None], tuple[Floats, Floats]]


def trimmed_spread(problem: RobustProblem, residuals: Floats, _: Floats | None = None) -> tuple[Floats, Floats]:
    sizes, place = np.abs(residuals), (len(problem.y) + problem.columns.shape[1] - 1) // 2
    is_kept = sizes <= np.partition(sizes, place)[:, place, None]
    return np.linalg.norm(sizes * is_kept, axis=1), is_kept * 1.0


def s_scale(problem: RobustProblem, residuals: Floats, near: Floats | None = None) -> tuple[Floats, Floats]:
    """The scale at which the mean loss is a half, by Newton's method. The loss is concave in its inverse square."""
    scales = problem.median_scale(residuals) if near is None else near
    wanted = max(len(problem.y) - problem.columns.shape[1], 1) / 2
    for _ in range(200):
        losses, derivatives = _HALF_BREAKDOWN.loss_sum(residuals / scales[:, None])
        gains = np.maximum((wanted - losses) / np.maximum(derivatives, 0.01), -0.75)
        scales = np.maximum(scales / np.sqrt(1 + gains), problem.rounding)
        if ((np.abs(gains) < 1e-5) | (scales == problem.rounding)).all():
            break
    return scales, _HALF_BREAKDOWN.weight(residuals / scales[:, None])


def capped_squares(problem: RobustProblem, residuals: Floats) -> float:
    """The sum of squares in which no residual counts for more than a few S-scales.

    That is n times the square of a tau-scale (Yohai and Zamar 1988), whose second loss is a truncated square.
    """
    return float(np.square(np.minimum(np.abs(residuals), _CAP * s_scale(problem, residuals[None])[0][0])).sum())


def resistant_fit(problem: RobustProblem, criterion: Criterion) -> tuple[float, Floats]:
    """The least spread that was found, and its coefficients."""
    random, rank = np.random.default_rng(1), problem.columns.shape[1]
    rows = random.permutation(len(problem.y))[: max(_TRIAL_ROWS, 20 * rank)]
    sample = replace(problem, columns=np.asfortranarray(problem.columns[rows]), y=problem.y[rows])
    orders = random.permuted(np.tile(np.arange(len(rows)), (_TRIALS, 1)), axis=1)
    batches = np.array_split(orders, min(1 + _TRIALS * sample.columns.size // _BATCH, _TRIALS))
    trials = [_improved(sample, criterion, _exact_fits(sample, batch), 2) for batch in batches]
    spreads, starts = map(np.concatenate, zip(*trials, strict=True))
    spreads, starts = _improved(sample, criterion, starts[np.argsort(spreads, kind="stable")[:_FINALISTS]], 200)
    spreads, starts = _improved(problem, criterion, starts[[spreads.argmin()]], 200)
    return float(spreads[0]), starts[0]


def _exact_fits(problem: RobustProblem, orders: Integers) -> Floats:
    """The fits through the first rows of each order that are independent. With factors, most sets of rows are not."""
    columns, turns, each = problem.columns, orders.argsort(), np.arange(len(orders))
    lengths = np.tile(np.einsum("ij,ij->i", columns, columns), (len(orders), 1))  # of what the chosen rows leave
    floors, rank = 1e-12 * lengths[0], columns.shape[1]
    axes, fits = np.zeros((len(orders), rank, rank)), np.zeros((len(orders), rank))
    for place in range(rank):  # Gram and Schmidt's process, whose new axis leaves the fit at the earlier rows
        rows = np.where(lengths > floors, turns, len(columns)).argmin(axis=1)
        left = columns[rows] - (columns[rows, None] @ axes.swapaxes(1, 2) @ axes)[:, 0]
        sizes = np.where(lengths[each, rows] > floors[rows], np.linalg.norm(left, axis=1), np.inf)[:, None]
        axes[:, place] = left / sizes
        fits += axes[:, place] * (problem.y[rows] - np.einsum("ij,ij->i", columns[rows], fits))[:, None] / sizes
        lengths -= np.square(axes[:, place] @ columns.T)
    return fits


def _improved(problem: RobustProblem, criterion: Criterion, coefficients: Floats, most: int) -> tuple[Floats, Floats]:
    """The spreads and coefficients after up to `most` reweighting steps, which overwrite the coefficients."""
    spreads, going = np.full(len(coefficients), np.inf), np.arange(len(coefficients))
    for steps in range(most):
        residuals, before = problem.residuals(coefficients[going]), spreads[going]
        spreads[going], weights = criterion(problem, residuals, before if steps else None)
        is_better = spreads[going] < before * (1 - 1e-9)
        if not len(going := going[is_better]):
            break
        coefficients[going] += problem.step(residuals[is_better], weights[is_better])
    return spreads, coefficients
