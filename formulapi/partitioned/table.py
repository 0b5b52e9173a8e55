"""A Dask DataFrame as a table whose columns are known and whose rows stay where they are."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from .._support.caller import caller_name
from .._support.extras import require
from ..tables.columns import library_of
from ..tables.table import Table
from .checksums import Checksums, checksums, confirm, total

_FAN_IN = 8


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
        """Only what is named, so that Parquet reads no more. One column at least, to carry the rows."""
        return self.lazy[[self.keys[name] for name in dict.fromkeys(names) or self.names[:1]]]

    def each(self, names: Iterable[str], function: Callable[[Any], Any]) -> list[Any]:
        """`function` of these columns in each partition."""
        results, sums = zip(*require("dask", "dask").compute(*self._tasks(names, function)), strict=True)
        confirm(self._seen, total(sums))
        return list(results)

    def reduce(self, names: Iterable[str], function: Callable[[Any], Any], merge: Callable[..., Any]) -> Any:
        """The same, merged on the workers a few at a time."""
        tasks, delayed = self._tasks(names, function), require("dask", "dask").delayed
        while len(tasks) > 1:
            tasks = [
                delayed(_merged)(merge, *tasks[start : start + _FAN_IN]) for start in range(0, len(tasks), _FAN_IN)
            ]
        result, sums = tasks[0].compute()
        confirm(self._seen, sums)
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


def map_rows(data: Any, function: Callable[[Any], Any]) -> Any:
    """`function` of each partition, lazily. It runs on an empty one at once, so that mistakes show early."""
    return data.map_partitions(function, meta=function(empty_partition(data)))


def _apply_to(partition: Any, function: Callable[[Any], Any]) -> Any:
    return function(partition), checksums(partition)


def _merged(merge: Callable[..., Any], *parts: tuple[Any, Checksums]) -> tuple[Any, Checksums]:
    results, sums = zip(*parts, strict=True)
    return merge(*results), total(sums)
