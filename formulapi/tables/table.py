"""One view of pandas, Polars and Arrow tables and dicts, safe from later changes to the original."""

import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import named_key
from .._support.arrays import Integers
from .._support.errors import FormulapiError, listing
from .columns import as_array, library_of, polars_to_pandas
from .pairing import aligned
from .snapshots import snapshot

_ALWAYS_COPIED_CELLS = 2**20


class Table:
    """Named columns of one length, with row labels.

    `name` is what the printed Call shows. With `keep`, the table is a snapshot.
    """

    _dropped: frozenset[int] = frozenset()  # checksums of the names of the columns that `part` left out
    has_labels = False  # whether `index` is the user's, or just numbers the rows

    def __init__(self, data: Any, name: str = "data", *, keep: bool = False) -> None:
        self.name = name
        if isinstance(data, np.ndarray) and data.dtype.names:
            data = {field: data[field] for field in data.dtype.names}
        if isinstance(data, list | tuple) and data and all(isinstance(record, Mapping) for record in data):
            data = {key: [each.get(key) for each in data] for key in dict.fromkeys(chain.from_iterable(data))}
        if isinstance(data, pd.DataFrame):
            if data.columns.nlevels > 1:
                raise FormulapiError(f"`{name}` has several header rows. Flatten its columns to one level.")
            self.source = data.copy(deep=_needs_deep_copy(data)) if keep else data
            keys, self.index = data.columns.tolist(), data.index.view()
            self.has_labels = True
        elif isinstance(data, Mapping | pd.Series):
            self.source, self.index, self.has_labels = _dict_columns(dict(data.items()), name, keep)
            keys = list(self.source)
        elif library_of(data) == "polars" and hasattr(data, "get_column"):
            self.source, keys, self.index = data.clone(), data.columns, pd.RangeIndex(len(data))
        elif library_of(data) == "pyarrow" and hasattr(data, "column_names"):
            self.source, keys, self.index = data, data.column_names, pd.RangeIndex(len(data))
        else:
            raise FormulapiError(
                f"`{name}` must be a pandas, Polars or Arrow table, a dict of columns or a list of dicts, "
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

    def part(self, names: Sequence[str], rows: Integers, index: pd.Index) -> "Table":
        """A copy of some columns and rows that shares no memory with the others. The row -1 is blank."""
        part = Table({}, self.name)
        part.source, part.index = {name: _taken(self.column(name), rows) for name in names}, index
        part.names, part.keys = list(names), {name: name for name in names}
        part.has_labels = self.has_labels
        part._dropped = self._dropped | {_checksum(name) for name in set(self.names) - set(names)}
        return part

    def respell(self, names: Collection[str], taken: Collection[str]) -> None:
        """Let a column `a_b` stand for an absent `a.b` among `names`, unless its own name is `taken`."""
        for place, own in enumerate(self.names):
            if own not in taken and own not in self._repeated and (name := named_key(own, names, self.keys)) != own:
                self.names[place], self.keys[name] = name, self.keys.pop(own)

    def has_dropped(self, name: str) -> bool:
        return _checksum(name) in self._dropped

    def to_pandas(self) -> pd.DataFrame:
        """A copy of the table, without any matrix columns."""
        if isinstance(self.source, pd.DataFrame):
            return self.source.copy()
        columns = {name: self.column(name) for name in self.names}
        plain = {name: polars_to_pandas(a) if library_of(a) == "polars" else a for name, a in columns.items()}
        return pd.DataFrame({name: a for name, a in plain.items() if a.ndim == 1}, self.index).infer_objects()


def _checksum(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def _taken(array: Any, rows: Integers) -> Any:
    if hasattr(array, "columns"):
        table = Table(array)
        return pd.DataFrame({name: _taken(table.column(name), rows) for name in table.names})
    array = polars_to_pandas(array) if library_of(array) == "polars" else array
    if isinstance(array, np.ndarray) and not array.dtype.isnative:  # which pandas cannot take from
        array = array.astype(array.dtype.newbyteorder())
    if array.ndim == 1 and array.dtype.kind in "iu" and (rows < 0).any():
        array = pd.array(array)  # NumPy's integers would become floats
    return pd.api.extensions.take(array, rows, allow_fill=True)


def _needs_deep_copy(data: pd.DataFrame) -> bool:
    """Under copy-on-write a large table can be shared: pandas copies it when its owner next writes."""
    if len(data) * len(data.columns) <= _ALWAYS_COPIED_CELLS:
        return True
    return int(pd.__version__.partition(".")[0]) < 3 and pd.options.mode.copy_on_write is not True


def _dict_columns(data: dict[Any, Any], name: str, keep: bool) -> tuple[dict[Any, Any], pd.Index, bool]:
    indexes = [column.index for column in data.values() if isinstance(column, pd.Series | pd.DataFrame)]
    arrays = {
        key: as_array(aligned(column, indexes[0], str(key)) if indexes else column) for key, column in data.items()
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
    has_labels = bool(indexes) and len(indexes[0]) == count
    return arrays, indexes[0].view() if has_labels else pd.RangeIndex(count), has_labels


def _conversion_hint(data: Any) -> str:
    if hasattr(data, "collect"):
        return " Call .collect() on it first."
    if library_of(data) == "dask":
        return " Only lm, glm and predict take a Dask DataFrame; call .compute() on it first."
    if getattr(data, "__module__", "").startswith("formulapi."):
        return " `from formulapi.r import *` brings R's function of that name; make your table again after it."
    if isinstance(data, str):
        return " Read a file with pd.read_csv, or load an example with formulapi.data(name)."
    return " A list of rows converts with pd.DataFrame(rows, columns=[...])." if isinstance(data, list) else ""
