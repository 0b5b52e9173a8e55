"""The data beside what a fit says of each row, after R's broom."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .._support.arrays import Floats
from ..design.response_transform import ResponseTransform
from ..evaluate.expression import columns_in
from ..frame.assemble import new_frame, new_table
from ..frame.frame import Frame
from ..protocols import Classifier, Model
from ..structures.responses import Number
from ..tables.values import Factor, Matrix, numbers

_NAMES: dict[Any, str] = {0: "fitted", "fit": "fitted", "lwr": "lower", "upr": "upper"}


def augmented(
    model: Model,
    newdata: Any,
    predicted: pd.Series | pd.DataFrame,
    diagnostics: Mapping[str, Floats],
    transform: ResponseTransform | None,
) -> pd.DataFrame:
    """The data, then the predictions, then what is known about each row's residual.

    With the `transform` that the predictions have undone, the residuals are in their units.
    """
    frame, recipe = model.frame, model.frame.recipe
    added = {_column_name(model, key): column.values for key, column in pd.DataFrame(predicted).items()}
    if newdata is None:
        data = _fitted_rows(model.frame)
        own = {} if isinstance(model, Classifier) else {"resid": model.residuals(), **diagnostics}
        added |= {name: model.frame.rows.series(values).to_numpy() for name, values in own.items()}
    else:
        data = (table := new_table(recipe, newdata)).to_pandas()
        if recipe.has_response_in(table.names) and isinstance(model.response, Number):
            frame = new_frame(model.recipe_for(None), newdata, with_response=True)
            added["resid"] = frame.rows.series(model.observed(frame) - model.mean_at(frame)).to_numpy()
    if transform is not None and "resid" in added:
        added["resid"] = frame.rows.series(transform.inverse(model.observed(frame))).to_numpy() - added["fitted"]
    return with_columns(data, added)


def _column_name(model: Model, key: Any) -> str:
    """A class's columns end in its name."""
    if isinstance(key, tuple):
        return f"{_NAMES.get(key[1], key[1])}_{key[0]}"
    is_class = isinstance(model, Classifier) and len(model.levels) > 2 and key in model.levels
    return f"fitted_{key}" if is_class else _NAMES.get(key, key)


def with_columns(data: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """A column of the data whose name is taken gets the suffix `_data`, as often as it needs."""

    def free_name(name: str) -> str:
        return free_name(f"{name}_data") if name in added or name in data.columns else name

    if taken := {name: free_name(name) for name in added if name in data.columns}:
        data = data.rename(columns=taken)
    joined = pd.concat([data, pd.DataFrame(added, data.index)], axis=1)
    joined.attrs, joined.columns.name = data.attrs, data.columns.name
    return joined


def _fitted_rows(frame: Frame) -> pd.DataFrame:
    """The rows that results are given for, with the caller's own variables as further columns."""
    rows, table = frame.rows, frame.reader.table
    shown = rows.selected if rows.pads else rows.positions
    has_rows = table is not None and len(table.index) == len(rows.table_index)
    data = table.to_pandas() if table is not None and has_rows else pd.DataFrame(index=rows.table_index)
    for name in (column.name for bound in frame.recipe.labelled().values() for column in columns_in(bound)):
        if (value := frame.reader.beside.get(name)) is not None and not isinstance(value, Matrix):
            data[name] = (
                pd.Categorical.from_codes(value.codes, value.levels)
                if isinstance(value, Factor)
                else numbers(value).copy()
            )
    return data if shown is None else data.iloc[shown]
