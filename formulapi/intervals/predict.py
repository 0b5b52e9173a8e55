"""The one `predict`: evaluates the new data, picks the interval's method and labels the result."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.assemble import new_frame
from ..design.expression import columns_in
from ..design.frame import Frame
from ..design.table import Table
from ..errors import FormulapiError, listing
from ..inference.wald import covariance_of
from .methods import choose_method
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


def frame_to_predict(fit: Any, newdata: Any, weights: Any = None, needs_weights: bool = False) -> Frame:
    """The frame of `newdata`, or the fit's own. A new observation's spread depends on its weight."""
    recipe = fit.frame.recipe
    if newdata is None:
        return fit.frame if weights is None or not needs_weights else _reweighted(fit.frame, weights)
    table = Table(newdata, "newdata")
    if not needs_weights:
        return new_frame(recipe, table)
    if weights is None and recipe.weights is not None:
        if absent := [column.name for column in columns_in(recipe.weights) if column.name not in table.keys]:
            source = "an array" if absent == ["(weights)"] else f"{listing(absent)}, which the new data lacks"
            raise FormulapiError(
                f"The spread of a new observation depends on its weight, and the fit's weights came from {source}. "
                "Pass weights= to predict."
            )
        weights = recipe.weights
    return new_frame(recipe, table, weights=weights)


def _reweighted(frame: Frame, weights: Any) -> Frame:
    table = frame.reader.table
    is_for_table = table is not None and (isinstance(weights, str) or np.shape(weights) == (len(table.index),))
    rows = table if is_for_table else Table(pd.DataFrame(index=frame.rows.index))
    found = new_frame(replace(frame.recipe, variables={}, offsets={}), rows, weights=weights)
    padded = found.rows.series(found.weights).to_numpy()
    return replace(
        frame,
        weights=padded[frame.rows.positions] if is_for_table and frame.rows.positions is not None else padded,
    )
