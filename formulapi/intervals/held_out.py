"""Residuals of rows that a fit did not see, and the constant-width interval from their root mean square."""

from typing import Any

import numpy as np

from ..design.frame import Frame
from ..errors import FormulapiError
from ..inference.cross_validation import held_out_predictions, usable
from ..protocols import is_linear_model
from .new_rows import frame_with_response
from .request import Band, Coverage, Options

_DEFAULT_FOLDS = 10


def default_folds(fit: Any) -> int:
    return min(_DEFAULT_FOLDS, fit.frame.weighted_count)


def fold_seed(options: Options) -> Any:
    """Without a seed the folds are still fixed, so that the same call gives the same interval."""
    return 0 if options.seed is None else options.seed


def calibration_frame(fit: Any, options: Options) -> Frame:
    if options.folds is not None:
        raise FormulapiError("Pass either `calibration` or `folds`: they are two sources of held-out rows.")
    return frame_with_response(fit, options.calibration, "calibration")


def residual_band(fit: Any, frame: Frame, coverage: Coverage, options: Options) -> Band:
    if options.calibration is not None:
        held_out = calibration_frame(fit, options)
        predictions = fit.mean_at(held_out)
    else:
        held_out = fit.frame.counted()
        folds = options.folds if options.folds is not None or is_linear_model(fit) else default_folds(fit)
        predictions = held_out_predictions(fit, folds, fold_seed(options))
    residuals = (fit.observed(held_out) - predictions) / fit.noise_scale(held_out)
    spread = np.sqrt(np.mean(residuals[usable(residuals)] ** 2))
    return coverage.around(fit.mean_at(frame), spread * fit.noise_scale(frame))
