"""What a pickled fit keeps of its data: the rows, columns and variables that it used, and no others."""

from collections.abc import Iterable, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Integers
from ..evaluate.expression import Bound, Reader, columns_in
from ..evaluate.workspace import EarlierFit, Workspace
from ..formula.deparse import deparse
from ..formula.nodes import Name, names_in, walk
from ..tables.snapshots import WITHHELD
from ..tables.table import Table
from ..tables.values import Factor, Value, length, take
from .call import ModelCall
from .frame import Frame, RowsElsewhere, fetch
from .rows import Rows


def cut_down(call: ModelCall, frame: Frame) -> tuple[ModelCall, Frame]:
    """The call and the frame without whatever the fit did not use."""
    if isinstance(frame, RowsElsewhere):
        return without_data(call), replace(frame, recipe=replace(frame.recipe, removed={}))
    if frame.is_cut_down:
        return call, frame
    rows, table = frame.rows, frame.reader.table
    size = len(rows.table_index)
    has_all_rows = rows.positions is None or np.array_equal(rows.positions, np.arange(size))
    new_rows, places = (rows, np.arange(size)) if has_all_rows else _only_rows_in_use(rows)
    new_rows = replace(new_rows, table_index=_compact_index(new_rows.table_index))
    learned = {label: node for label, node in frame.recipe.learned.items() if label not in frame.recipe.removed}
    recipe = replace(frame.recipe, removed={}, learned=learned)  # `- name` leaves a column out
    names = _columns_of(recipe.labelled().values())
    for part in (part for node in recipe.learned.values() for part in walk(node)):  # a fold learns from these again
        names.add(part.text if isinstance(part, Name) else deparse(part))
    if has_all_rows:  # so that it can be fitted again, also with what only its summaries and `subset` read
        left_out = _columns_of(frame.recipe.removed.values()) - _columns_of([recipe.subset] if recipe.subset else [])
        names |= {name for node in call.code() for name in names_in(node)} - left_out
    if table is not None:
        names_kept = [name for name in table.names if name in names and len(table.index) == size]
        table = table.part(names_kept, places, new_rows.table_index)
    filled = np.where(places < 0, places.max(), places)  # what stands in an incomplete row is never read
    beside = {name: value for name, value in frame.reader.beside.items() if name in names and length(value) == size}
    new_frame = replace(
        frame,
        recipe=recipe,
        reader=Reader(table, {name: _compact(take(value, filled)) for name, value in beside.items()}),
        rows=new_rows,
        stores={label: _compact(fetch(store, filled)) for label, store in frame.stores.items()},
        ranges={},
        is_cut_down=True,
        lacks_rows=not has_all_rows,
        response=None if frame.response is None else _compact(frame.response),
    )
    return _holding(call, size, has_all_rows, table, set(beside)), new_frame


def without_data(call: ModelCall) -> ModelCall:
    """The call with no rows at all."""
    table = call.table and call.table.part([], np.zeros(0, int), pd.RangeIndex(0))
    return _holding(call, 2, False, table, set())


def _holding(call: ModelCall, size: int, has_all_rows: bool, table: Table | None, matrices: set[str]) -> ModelCall:
    """The call with `table` as its data, and without the arrays and variables that hold more than it used."""

    def kept(name: str, value: Any) -> Any:
        if isinstance(value, EarlierFit):
            return WITHHELD
        if not isinstance(value, Sized) or isinstance(value, str) or getattr(value, "ndim", 1) == 0:
            return value
        is_table = isinstance(value, dict) or hasattr(value, "columns")
        is_whole = has_all_rows and len(value) == size and (name in matrices or not is_table)
        if not is_whole and (len(value) >= size or is_table):
            return WITHHELD
        if isinstance(value, pd.Series | pd.DataFrame):
            value = value.set_axis(_compact_index(value.index))
            value.attrs = {}
        return value

    old = call.workspace
    workspace = Workspace(old.env and {}, {name: kept(name, value) for name, value in old.read.items()}, old.functions)
    by_row = {name: kept(name, call.arguments.get(name)) for name in ("subset", "weights", "offset", "cluster", "id")}
    arguments = {name: by_row.get(name, value) for name, value in call.arguments.items()}
    lacks_rows = call.lacks_rows or (table is not None and not has_all_rows)
    return replace(call, arguments={**arguments, "data": table, "env": workspace}, lacks_rows=lacks_rows)


def _only_rows_in_use(rows: Rows) -> tuple[Rows, Integers]:
    """Rows of a table that has no others, and their old positions. An incomplete row that results show has -1."""
    selected = np.arange(len(rows.table_index)) if rows.selected is None else rows.selected
    complete = np.ones(len(selected), bool) if rows.complete is None else rows.complete
    shown = selected if rows.pads else selected[complete]
    index = rows.table_index[shown]
    cut = replace(rows, table_index=index, selected=None, were_numbered=rows.are_numbered)
    if rows.pads:
        return cut, np.where(complete, selected, -1)
    return cut if rows.complete is None else cut.among(complete), shown


def _columns_of(bounds: Iterable[Bound]) -> set[str]:
    return {column.name for bound in bounds for column in columns_in(bound)}


def _compact_index(index: pd.Index) -> pd.Index:
    """pandas remembers the labels of rows that were filtered out."""
    if isinstance(index, pd.MultiIndex):
        used = index.remove_unused_levels()
        return used.set_levels([_compact_index(level) for level in used.levels])
    return index.remove_unused_categories() if isinstance(index, pd.CategoricalIndex) else index


def _compact(value: Value) -> Value:
    """Text without the levels that no row has."""
    if not isinstance(value, Factor) or not value.is_text:
        return value
    codes = value.spread(np.cumsum(value.present()) - 1, -1)
    return replace(value, codes=codes, levels=tuple(value.used_levels()))
