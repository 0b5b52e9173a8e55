"""The one `predict`: evaluates the new data, picks the interval's method and labels the result."""

from typing import Any

import numpy as np
import pandas as pd

from ..inference.wald import covariance_of
from .methods import choose_method
from .new_rows import frame_to_predict
from .request import Request


def predict(fit: Any, newdata: Any, request: Request) -> pd.Series | pd.DataFrame:
    make_band, options = choose_method(fit, request), request.options
    needs_weights = request.coverage is not None and request.coverage.kind != "confidence"
    frame = frame_to_predict(fit, newdata, request.weights, needs_weights)
    with np.errstate(invalid="ignore", over="ignore"):  # an infinite predictor gives NaN or Inf, as in R
        columns = {} if make_band is None else make_band(frame)._asdict()
        if request.se_fit:
            estimate = fit.estimate_at(frame, None if options.vcov is None else covariance_of(fit, options.vcov))
            columns = {"fit": estimate.mean, **columns, "se_fit": estimate.standard_error}
        if not columns:
            return frame.rows.series(fit.mean_at(frame))
    return frame.rows.table(np.array(list(columns.values())).T, list(columns))
