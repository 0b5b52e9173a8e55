"""One view of pandas, Polars and Arrow tables and dicts, safe from later changes to the original."""

import copy
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import FormulapiError, listing
from .decode import as_array, library_of, polars_to_pandas

_ALWAYS_COPIED_CELLS = 2**20


class Table:
    """Named columns of one length, with row labels.

    `name` is what the printed Call shows. With `keep`, the table is a snapshot.
    """

    def __init__(self, data: Any, name: str = "data", *, keep: bool = False) -> None:
        self.name = name
        if isinstance(data, np.ndarray) and data.dtype.names:
            data = {field: data[field] for field in data.dtype.names}
        if isinstance(data, pd.DataFrame):
            if data.columns.nlevels > 1:
                raise FormulapiError(f"`{name}` has several header rows. Flatten its columns to one level.")
            self.source = data.copy(deep=_needs_deep_copy(data)) if keep else data
            keys, self.index = data.columns.tolist(), data.index.view()
        elif isinstance(data, Mapping | pd.Series):
            self.source, self.index = _dict_columns(dict(data.items()), name, keep)
            keys = list(self.source)
        elif library_of(data) == "polars" and hasattr(data, "get_column"):
            self.source, keys, self.index = data.clone(), data.columns, pd.RangeIndex(len(data))
        elif library_of(data) == "pyarrow" and hasattr(data, "column_names"):
            self.source, keys, self.index = data, data.column_names, pd.RangeIndex(len(data))
        else:
            raise FormulapiError(
                f"`{name}` must be a pandas, Polars or Arrow table or a dict of columns, "
                f"not a {type(data).__name__}.{_conversion_hint(data)}"
            )
        self.names = [str(key) for key in keys]
        self.keys = dict(zip(self.names, keys, strict=True))

    @cached_property
    def _repeated(self) -> set[str]:
        return {name for name, count in Counter(self.names).items() if count > 1}

    def column(self, name: str) -> Any:
        """The column as an array that can be sliced by position."""
        if len(self.keys) < len(self.names) and name in self._repeated:
            raise FormulapiError(f"The data has several columns named `{name}`. Rename or drop the others.")
        return as_array(self.source[self.keys[name]])

    def to_pandas(self) -> pd.DataFrame:
        """A copy of the table, without any matrix columns."""
        if isinstance(self.source, pd.DataFrame):
            return self.source.copy()
        columns = {name: self.column(name) for name in self.names}
        plain = {name: polars_to_pandas(a) if library_of(a) == "polars" else a for name, a in columns.items()}
        return pd.DataFrame({name: a for name, a in plain.items() if a.ndim == 1}, self.index).infer_objects()


def _needs_deep_copy(data: pd.DataFrame) -> bool:
    """Under copy-on-write a large table can be shared: pandas copies it when its owner next writes."""
    if len(data) * len(data.columns) <= _ALWAYS_COPIED_CELLS:
        return True
    return int(pd.__version__.partition(".")[0]) < 3 and pd.options.mode.copy_on_write is not True


def _dict_columns(data: dict[Any, Any], name: str, keep: bool) -> tuple[dict[Any, Any], pd.Index]:
    indexes = [column.index for column in data.values() if isinstance(column, pd.Series)]
    arrays = {
        key: as_array(aligned(column, indexes[0], str(key), strict=False) if indexes else column)
        for key, column in data.items()
    }
    lengths = {len(array) for array in arrays.values()}
    count = max(lengths - {1}, default=len(lengths))
    if len(lengths - {1}) > 1:
        sizes = listing(f"{key}: {len(array)}" for key, array in arrays.items())
        raise FormulapiError(f"The columns of `{name}` differ in length: {sizes}.")
    for key, array in arrays.items():
        if len(array) != count:
            arrays[key] = array[np.zeros(count, int)]
        elif keep:
            arrays[key] = snapshot(array)
    return arrays, indexes[0].view() if indexes and len(indexes[0]) == count else pd.RangeIndex(count)


def snapshot(thing: Any) -> Any:
    """A copy that later changes to `thing` do not reach."""
    if library_of(thing) == "pandas" and hasattr(thing, "copy"):
        return thing.copy()
    return copy.deepcopy(thing) if isinstance(thing, list | dict) else copy.copy(thing)


def aligned(column: Any, index: pd.Index, name: str, strict: bool = True) -> Any:
    """A Series in the row order of `index`; anything else as it is.

    Unless `strict`, a Series that cannot be aligned is taken by position if it is plainly not labelled
    by these rows: it is numbered from 0, or has another length.
    """
    if not isinstance(column, pd.Series) or column.index.equals(index):
        return column
    if column.index.is_unique and column.index.nlevels == index.nlevels:
        places = column.index.get_indexer(index)
        if (places >= 0).all() and (strict or len(column) == len(index)):
            return column.iloc[places]
    if not strict and (len(column) != len(index) or is_numbered(column.index) or is_numbered(index)):
        return column
    raise FormulapiError(
        f"`{name}` is a Series whose index does not match the rows of the data. "
        "Give it the data's index, or pass its .to_numpy() to match by position."
    )


def is_numbered(index: pd.Index) -> bool:
    """Whether the rows have only pandas' default labels."""
    return isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)


def _conversion_hint(data: Any) -> str:
    if hasattr(data, "collect"):
        return " Call .collect() on it first."
    if library_of(data) == "dask":
        return " Only lm and its predict take a Dask DataFrame; call .compute() on it first."
    if getattr(data, "__module__", "").startswith("formulapi."):
        return " `from formulapi.r import *` brings R's function of that name; make your table again after it."
    if isinstance(data, str):
        return " Read a file with pd.read_csv, or load an example with formulapi.data(name)."
    return " A list of records converts with pd.DataFrame(records)." if isinstance(data, list) else ""
