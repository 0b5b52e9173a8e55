"""The frames of the rows to predict, and of held-out rows whose response is known."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import FormulapiError, listing
from ..evaluate.expression import Bound, columns_in
from ..frame.assemble import new_frame, new_table
from ..frame.frame import Frame
from ..frame.recipe import Recipe
from ..tables.table import Table


def frame_to_predict(fit: Any, newdata: Any, weights: Any = None, needs_weights: bool = False) -> Frame:
    """The frame of `newdata`, or the fit's own. A new observation's spread depends on its weight."""
    recipe = fit.frame.recipe
    if newdata is None:
        return fit.frame if weights is None or not needs_weights else _reweighted(fit.frame, weights)
    table = new_table(recipe, newdata)
    if not needs_weights:
        return new_frame(recipe, table)
    return new_frame(recipe, table, weights=_weights_for(recipe, table) if weights is None else weights)


def frame_with_response(fit: Any, data: Any, name: str, weights: Any = None) -> Frame:
    """The rows of `data` that are complete, response included, and whose weight is not zero."""
    recipe, table = fit.frame.recipe, Table(data, name)
    frame = new_frame(
        recipe, table, with_response=True, weights=_weights_for(recipe, table) if weights is None else weights
    )
    if not frame.weighted_count:
        raise FormulapiError(f"`{name}` has no complete row.")
    return frame.counted()


def _weights_for(recipe: Recipe, table: Table) -> Bound | None:
    needed = [] if recipe.weights is None else columns_in(recipe.weights)
    if absent := [column.name for column in needed if column.name not in table.keys]:
        source = "an array" if absent == ["(weights)"] else f"{listing(absent)}, which `{table.name}` lacks"
        raise FormulapiError(
            f"The spread of a new observation depends on its weight, and the fit's weights came from {source}. "
            + ("Name them as a column in the fit." if table.name == "calibration" else "Pass weights= for these rows.")
        )
    return recipe.weights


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
