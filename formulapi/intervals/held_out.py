"""Residuals of rows that a fit did not see, and the constant-width interval from their root mean square."""

from typing import Any

import numpy as np

from ..arrays import Floats, Integers
from ..errors import FormulapiError
from ..frame.frame import Frame
from ..inference.selection.cross_validation import assign_folds, fold_fits, held_out_predictions, usable
from ..protocols import is_least_squares, is_linear_model
from .new_rows import frame_with_response
from .request import Band, Coverage, Options

_DEFAULT_FOLDS = 10
_FEWEST_FOLDS = 3
_AMPLE_ROWS = 2000  # for each coefficient, from which a fit to two thirds of the rows is as good as one to all


def default_folds(fit: Any) -> int:
    if not fit.is_flexible and fit.nobs >= _AMPLE_ROWS * max(fit.rank, 1):
        return _FEWEST_FOLDS
    return min(_DEFAULT_FOLDS, fit.frame.weighted_count)


def fold_labels(fit: Any, options: Options) -> Integers:
    """Without a seed the folds are still fixed, so that the same call gives the same interval."""
    folds = default_folds(fit) if options.folds is None else options.folds
    return assign_folds(fit, folds, 0 if options.seed is None else options.seed)


def calibration_frame(fit: Any, options: Options) -> Frame:
    if options.folds is not None:
        raise FormulapiError("Pass either `calibration` or `folds`: they are two sources of held-out rows.")
    return frame_with_response(fit, options.calibration, "calibration")


def _held_out_scales(fit: Any, labels: Integers | None) -> Floats:
    """Each counted row's noise scale, by the fit that did not see it."""
    rows = fit.frame.counted_rows
    if labels is None or fit.is_flexible or is_least_squares(fit):  # the weights alone set theirs
        return fit.noise_scale(fit.frame)[rows]
    scales = np.full(len(rows), np.nan)
    for places, other in fold_fits(fit, rows, labels):
        if other is not None:
            scales[places] = other.noise_scale(fit.frame.take(rows[places]))
    return scales


def residual_band(fit: Any, frame: Frame, coverage: Coverage, options: Options) -> Band:
    if options.calibration is not None:
        held_out = calibration_frame(fit, options)
        predictions, scales = fit.mean_at(held_out), fit.noise_scale(held_out)
    else:
        held_out = fit.frame.counted()
        labels = None if options.folds is None and is_linear_model(fit) else fold_labels(fit, options)
        predictions, scales = held_out_predictions(fit, labels, None), _held_out_scales(fit, labels)
    residuals = (fit.observed(held_out) - predictions) / scales
    spread = np.sqrt(np.mean(residuals[usable(residuals)] ** 2))
    return coverage.around(fit.mean_at(frame), spread * fit.noise_scale(frame))
