"""Residuals of rows that a fit did not see, and the constant-width interval from their root mean square."""

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...frame.frame import Frame
from ...inference.selection.folds import assign_folds, fold_fits, held_out_predictions, usable
from ...protocols import Band, Coverage, LeastSquares, Model, Parametric, Regression
from ..new_rows import observed_rows
from ..request import Options

_DEFAULT_FOLDS = 10
_FEWEST_FOLDS = 3
_AMPLE_ROWS = 2000  # for each coefficient, from which a fit to two thirds of the rows is as good as one to all
_LEARNER_RANK = 10  # stands for the coefficients of a model that has none


def default_folds(model: Model) -> int:
    if model.nobs >= _AMPLE_ROWS * (max(model.rank, 1) if isinstance(model, Parametric) else _LEARNER_RANK):
        return _FEWEST_FOLDS
    return min(_DEFAULT_FOLDS, model.frame.weighted_count)


def fold_labels(model: Model, options: Options) -> Integers:
    """Without a seed the folds are still fixed, so that the same call gives the same interval."""
    folds = default_folds(model) if options.folds is None else options.folds
    return assign_folds(model, folds, 0 if options.seed is None else options.seed)


def calibration_frame(model: Model, options: Options, method: str) -> Frame:
    if options.folds is not None:
        raise FormulapiError("Pass either `calibration` or `folds`: they are two sources of held-out rows.")
    return observed_rows(model.frame.recipe, options.calibration, "calibration", model.needs_weights(method))


def _held_out_scales(model: Model, labels: Integers | None) -> Floats:
    """Each counted row's noise scale, by the fit that did not see it."""
    rows = model.frame.counted_rows
    if labels is None or model.is_flexible or isinstance(model, Regression):  # the weights alone set theirs
        return model.noise_scale(model.frame)[rows]
    scales = np.full(len(rows), np.nan)
    for places, other in fold_fits(model, labels):
        if other is not None:
            scales[places] = other.at_rows(rows[places], lambda fit, frame: fit.noise_scale(frame))
    return scales


def residual_band(model: Model, frame: Frame, coverage: Coverage, options: Options) -> Band:
    if options.calibration is not None:
        held_out = calibration_frame(model, options, "residual")
        predictions, scales = model.mean_at(held_out), model.noise_scale(held_out)
    else:
        held_out = model.frame.counted()
        labels = None if options.folds is None and isinstance(model, LeastSquares) else fold_labels(model, options)
        predictions, scales = held_out_predictions(model, labels, None), _held_out_scales(model, labels)
    residuals = (model.observed(held_out) - predictions) / scales
    spread = np.sqrt(np.mean(residuals[usable(residuals)] ** 2))
    centre, *bounds = coverage.around(model.mean_at(frame), spread * model.noise_scale(frame))
    return coverage.band(centre, *np.clip(bounds, *model.response.limits))
