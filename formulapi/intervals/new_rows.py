"""The frames of the rows to predict, and of held-out rows whose response is known."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError, listing
from ..evaluate.expression import Bound, columns_in
from ..frame.assemble import new_frame, new_table
from ..frame.frame import Frame
from ..frame.recipe import Recipe
from ..tables.table import Table


def frame_of_rows(recipe: Recipe, table: Table, needs_weights: bool, weights: Any, with_response: bool) -> Frame:
    """A new observation's spread may depend on its weight: the user's, or else by the fit's own expression."""
    if needs_weights and weights is None:
        weights = _weights_for(recipe, table)
    return new_frame(recipe, table, with_response=with_response, weights=weights if needs_weights else None)


def observed_rows(recipe: Recipe, data: Any, name: str, needs_weights: bool, weights: Any = None) -> Frame:
    """The rows of `data` that are complete, response included, and whose weight is not zero."""
    frame = frame_of_rows(recipe, new_table(recipe, data, name), needs_weights, weights, with_response=True)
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


def reweighted(frame: Frame, weights: Any) -> Frame:
    table = frame.reader.table
    is_for_table = table is not None and (isinstance(weights, str) or np.shape(weights) == (len(table.index),))
    rows = table if is_for_table else Table(pd.DataFrame(index=frame.rows.index))
    found = new_frame(replace(frame.recipe, variables={}, offsets={}), rows, weights=weights)
    padded = found.rows.series(found.weights).to_numpy()
    return replace(
        frame,
        weights=padded[frame.rows.positions] if is_for_table and frame.rows.positions is not None else padded,
    )
