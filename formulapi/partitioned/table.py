"""A Dask DataFrame as a table whose columns are known and whose rows stay where they are."""

import functools
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .._support.caller import caller_name
from .._support.errors import FormulapiError
from .._support.extras import require
from .._support.progress import count_pass
from ..tables.columns import library_of
from ..tables.table import Table

_FAN_IN = 8
Checksums = dict[tuple[Any, ...], int]  # by the columns that each sum covers


class DaskTable(Table):
    """To a formula it looks like an empty table."""

    def __init__(self, data: Any, name: str) -> None:
        super().__init__(empty_partition(data), name)
        self.lazy = data.copy()  # the user may yet assign columns to theirs
        if any(type(step).__name__ == "Categorize" for step in data.expr.walk()):
            # Dask fails when it moves a choice of columns ahead of categorize(), and moves none ahead of this.
            self.lazy = map_rows(self.lazy, lambda partition: partition)
        self._seen: Checksums = {}

    def columns(self, names: Iterable[str]) -> Any:
        """The named columns alone, so that Parquet reads no more. One at least, to carry the rows."""
        return self.lazy[[self.keys[name] for name in dict.fromkeys(names) or self.names[:1]]]

    def each(self, names: Iterable[str], function: Callable[[Any], Any]) -> list[Any]:
        """`function` of these columns in each partition."""
        results, sums = zip(*require("dask", "dask").compute(*self._tasks(names, function)), strict=True)
        _confirm(self._seen, _total(sums))
        count_pass()
        return list(results)

    def reduce(self, names: Iterable[str], function: Callable[[Any], Any], merge: Callable[..., Any]) -> Any:
        """The results of `each`, merged on the workers a few at a time."""
        tasks, delayed = self._tasks(names, function), require("dask", "dask").delayed
        while len(tasks) > 1:
            tasks = [
                delayed(_merged)(merge, *tasks[start : start + _FAN_IN]) for start in range(0, len(tasks), _FAN_IN)
            ]
        result, sums = tasks[0].compute()
        _confirm(self._seen, sums)
        count_pass()
        return result

    def _tasks(self, names: Iterable[str], function: Callable[[Any], Any]) -> list[Any]:
        delayed = require("dask", "dask").delayed
        shipped = delayed(functools.partial(function), traverse=False)  # once, not with every task
        return [delayed(_apply_to)(partition, shipped) for partition in self.columns(names).to_delayed()]


def is_dask_table(data: Any) -> bool:
    return library_of(data) == "dask" and type(data).__name__ == "DataFrame"


def as_dask_table(data: Any) -> Any:
    """A Dask DataFrame as a table; anything else as it is."""
    return DaskTable(data, caller_name(data, "data")) if is_dask_table(data) else data


def empty_partition(data: Any) -> Any:
    return require("dask.dataframe.utils", "dask").make_meta(data)


@dataclass(frozen=True)
class _Unhashed:
    """A function that Dask names at random. Its hash of a loaded fit's class, which is made at run time, can fail."""

    function: Callable[[Any], Any]
    token: uuid.UUID = field(default_factory=uuid.uuid4)
    __name__ = "map_rows"  # or Dask would name the tasks by printing the fit

    def __call__(self, partition: Any) -> Any:
        return self.function(partition)

    def __dask_tokenize__(self) -> str:
        return self.token.hex


def map_rows(data: Any, function: Callable[[Any], Any]) -> Any:
    """`function` of each partition, lazily. It runs on an empty one at once, so that mistakes show early."""
    return data.map_partitions(_Unhashed(function), meta=function(empty_partition(data)))


def _apply_to(partition: Any, function: Callable[[Any], Any]) -> Any:
    return function(partition), _checksums(partition)


def _merged(merge: Callable[..., Any], *parts: tuple[Any, Checksums]) -> tuple[Any, Checksums]:
    results, sums = zip(*parts, strict=True)
    return merge(*results), _total(sums)


def _checksums(partition: pd.DataFrame) -> Checksums:
    """Sums that show when rows change between passes, whatever their order and partitions.

    Each column is summed alone, and times the first, so that values which change rows show too.
    """
    sums: Checksums = {(): len(partition)}
    first = _bits(partition.iloc[:, 0])
    key = first ^ (first >> np.uint64(31)) | np.uint64(1)  # the low bits of round numbers are all zero
    for name, column in partition.items():
        bits = _bits(column)
        sums[(name,)], sums[name, partition.columns[0]] = int(bits.sum()), int(np.einsum("i,i", bits, key))
    return sums


def _bits(column: pd.Series) -> Any:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiubmM":
        return column.to_numpy().astype(float, copy=False).view(np.uint64)
    codes, distinct = pd.factorize(column)
    return np.append(pd.util.hash_array(np.asarray(distinct, object).astype(str).astype(object)), np.uint64(0))[codes]


def _total(parts: Sequence[Checksums]) -> Checksums:
    return {columns: sum(part[columns] for part in parts) % 2**64 for columns in parts[0]}


def _confirm(seen: Checksums, found: Checksums) -> None:
    """Add what was `found` to what was `seen` in earlier passes, with which it must agree."""
    if any(seen.setdefault(columns, value) != value for columns, value in found.items()):
        raise FormulapiError(
            "The rows of the Dask DataFrame changed between two readings, as they do after unseeded sampling "
            "or when its files change. Fit to data.persist()."
        )
