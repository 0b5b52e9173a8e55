"""Conformal prediction intervals, which assume only that the rows are exchangeable.

Jackknife+ and CV+ follow Barber, Candès, Ramdas and Tibshirani (2021). A model that estimates quantiles
is conformalised around them (Romano, Patterson and Candès 2019); any other around its mean.
"""

import functools
import math
import weakref
from collections.abc import Callable, Iterable

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.relearn import Relearned
from ...frame.frame import Frame
from ...inference.selection.folds import Fold, fold_fits, has_closed_form, leave_one_out_residuals
from ...protocols import Band, Coverage, LeastSquares, Model, Parametric, Quantiles
from ..request import Options
from .held_out import calibration_frame, fold_labels

_ROWS_BEYOND = 3  # for each coefficient, the rows that must lie beyond a quantile for its fit to be steady
_BATCH_ROWS = 2048
_BATCH_NUMBERS = 2**22
_LATEST_FOLDS = weakref.WeakKeyDictionary[Model, tuple[Integers, list[tuple[Integers, Fold | None]]]]()

Shifts = Callable[[Integers, Integers], Floats]  # for some new rows, the shift that goes with each of some scores


def conformal_rank(count: int, level: float) -> int:
    """The rank among `count` scores that a new one stays below with probability `level`; it may exceed `count`."""
    return max(1, math.ceil(level * (count + 1) - 1e-9))


def conformal_band(model: Model, frame: Frame, coverage: Coverage, options: Options) -> Band:
    if options.calibration is not None:
        lower, upper = _split(model, frame, coverage, options)
    elif isinstance(model, LeastSquares) and options.folds is None and has_closed_form(model):
        lower, upper = _jackknife_plus(model, frame, coverage)
    else:
        lower, upper = _cv_plus(model, frame, coverage, options)
    centre, lower, upper = coverage.band(model.mean_at(frame), lower, upper)
    # A negative correction can make quantile bounds cross.
    lower, upper = np.minimum(lower, upper), np.maximum(lower, upper)
    lower, upper = np.clip([lower, upper], *model.response.limits)
    return coverage.band(centre, *np.where(np.isnan(centre), np.nan, [lower, upper]))


def _anchors(model: Model, frame: Frame, coverage: Coverage) -> Floats:
    """The lower and upper values that the scores are measured from."""
    if not isinstance(model, Quantiles):
        return np.tile(model.mean_at(frame), (2, 1))
    # With few rows, start from nearer the median and let the scores do the rest.
    least = min(_ROWS_BEYOND * model.rank / model.nobs, 0.5) if isinstance(model, Parametric) else 0.0
    tail = min(max(coverage.tail, least), 1 - least)
    sides = {"both": [tail, 1 - tail], "lower": [tail] * 2, "upper": [1 - tail] * 2}
    return model.quantiles_at(frame, sides[coverage.side])


def _scale(model: Model, frame: Frame) -> Floats:
    """The unit of each row's score."""
    return model.noise_scale(frame) if model.needs_weights("conformal") else np.ones(len(frame))


def _scores(below: Floats, above: Floats, scale: Floats, coverage: Coverage) -> Floats:
    """How far observations lie beyond their anchors. One that could not be predicted lies infinitely far."""
    scores = {"both": np.maximum(below, above), "lower": below, "upper": above}[coverage.side] / scale
    return np.where(np.isnan(scores), np.inf, scores)


def _scores_on(model: Model, frame: Frame, coverage: Coverage) -> Floats:
    (lower, upper), observed = _anchors(model, frame, coverage), model.observed(frame)
    return _scores(lower - observed, observed - upper, _scale(model, frame), coverage)


def _split(model: Model, frame: Frame, coverage: Coverage, options: Options) -> tuple[Floats, Floats]:
    held_out = calibration_frame(model, options, "conformal")
    scores = np.append(np.sort(_scores_on(model, held_out, coverage)), np.inf)
    margin = scores[conformal_rank(len(held_out), coverage.level) - 1] * _scale(model, frame)
    lower, upper = _anchors(model, frame, coverage)
    return lower - margin, upper + margin


def _jackknife_plus(model: LeastSquares, frame: Frame, coverage: Coverage) -> tuple[Floats, Floats]:
    """Without row i, the prediction at x moves by -x' (X'WX)^-1 x_i w_i times its held-out residual."""
    design, root = model.predictor.design, model.predictor.factorization.root
    rows = model.frame.counted_rows
    residuals, own_scale = leave_one_out_residuals(model)[rows], model.noise_scale(model.frame)[rows]
    scores = _scores(-residuals, residuals, own_scale, coverage)
    weighted_residuals = np.nan_to_num(residuals) / own_scale**2
    reach = np.abs(weighted_residuals) * own_scale * np.sqrt(model.scores().leverages()[rows])
    centre, scale = model.mean_at(frame), model.noise_scale(frame)

    def shifts(new: Integers, old: Integers) -> Floats:
        moves = model_matrix(design, model.frame.take(rows[old])).times(root) * weighted_residuals[old, None]
        return -model_matrix(design, frame.take(new)).times(root @ moves.T) / scale[new, None]

    sizes = np.sqrt(model_matrix(design, frame).squared_norms(root)) / scale
    rank = conformal_rank(len(rows), coverage.level)
    upper = _shifted_order_statistic(scores, rank, shifts, sizes, reach)
    lower = _shifted_order_statistic(scores, rank, lambda new, old: -shifts(new, old), sizes, reach)
    return centre - lower * scale, centre + upper * scale


def _fold_models(model: Model, labels: Integers) -> Iterable[tuple[Integers, Fold | None]]:
    """A flexible model's are costly, so its latest are kept for the next `predict`."""
    if not model.is_flexible:
        return fold_fits(model, labels)
    if model not in _LATEST_FOLDS or not np.array_equal(_LATEST_FOLDS[model][0], labels):
        _LATEST_FOLDS[model] = labels, list(fold_fits(model, labels))
    return _LATEST_FOLDS[model][1]


def _cv_plus(model: Model, frame: Frame, coverage: Coverage, options: Options) -> tuple[Floats, Floats]:
    rows, scale = model.frame.counted_rows, _scale(model, frame)
    labels = fold_labels(model, options)
    scores, anchors, scales = np.empty(len(rows)), [], []
    for places, other in _fold_models(model, labels):
        if other is None:
            raise FormulapiError(
                "The model could not be refitted without one fold. Use more `folds`, or `calibration`."
            )
        scores[places] = other.at_rows(rows[places], functools.partial(_scores_on, coverage=coverage))
        if model.call.search is not None:  # new rows need not have the variables that a fold chose
            other = Fold(model, Relearned(model.frame, {}))
        ends = other.at(frame, lambda fit, new: np.column_stack([*_anchors(fit, new, coverage), _scale(fit, new)])).T
        anchors.append(ends[:2] * [[-1], [1]])
        scales.append(ends[2])
    scores[np.isnan(scores)] = np.inf
    # A score is in the units of its own fold, which differ from the fit's if the variance is estimated.
    by_fold_scale, finite = np.stack(scales, axis=1), np.where(np.isinf(scores), 0, scores)
    stretches = np.nan_to_num(by_fold_scale / scale[:, None] - 1, posinf=1e100)
    reach = 1 + np.abs(finite) * stretches.any()
    rank, bounds = conformal_rank(len(rows), coverage.level), []
    for by_fold in np.stack(anchors, axis=2):  # the lower bound is the upper bound of the mirror image
        middle = np.nan_to_num(np.fmax.reduce(by_fold, axis=1))
        moves = np.where(np.isnan(by_fold_scale), np.nan, by_fold - middle[:, None]) / scale[:, None]
        moves = np.nan_to_num(moves, nan=np.inf)
        shifts = functools.partial(_by_fold, moves, stretches, finite, labels)
        sizes = np.maximum(np.abs(moves), np.abs(stretches)).max(axis=1)
        bounds.append(middle + _shifted_order_statistic(scores, rank, shifts, sizes, reach) * scale)
    return -bounds[0], bounds[1]


def _by_fold(
    moves: Floats, stretches: Floats, scores: Floats, labels: Integers, new: Integers, old: Integers
) -> Floats:
    pairs = np.ix_(new, labels[old])
    return moves[pairs] + stretches[pairs] * scores[old]


def _shifted_order_statistic(scores: Floats, rank: int, shifts: Shifts, sizes: Floats, reach: Floats) -> Floats:
    """For each new row, the `rank`-th smallest of `scores + shifts`, where |shift| <= its size × the score's reach.

    Those bounds settle the side of most scores, so only the ones near the answer are worked out.
    """
    found = np.full(len(sizes), np.inf)
    if rank > np.isfinite(scores).sum():
        return found
    order = np.argsort(sizes)
    for batch in np.split(order, range(_BATCH_ROWS, len(order), _BATCH_ROWS)):
        slack = reach * 1.000001 * np.nan_to_num(sizes[batch], nan=0, posinf=1e200).max(initial=0)
        low, high = (np.partition(scores + sign * slack, rank - 1)[rank - 1] for sign in (-1, 1))
        is_below = scores + slack < low
        near, place = np.flatnonzero(~is_below & (scores - slack <= high)), rank - 1 - is_below.sum()
        for new in np.array_split(batch, 1 + len(batch) * len(near) // _BATCH_NUMBERS):
            found[new] = np.partition(scores[near] + shifts(new, near), place, axis=1)[:, place]
    return found
