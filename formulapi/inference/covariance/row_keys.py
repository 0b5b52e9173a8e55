"""Variables from outside a fit's formula, such as clusters and times, matched to the rows that it uses."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Integers
from ..._support.errors import FormulapiError, listing
from ...evaluate.binder import Binder
from ...evaluate.expression import blamed_on
from ...evaluate.source import MemorySource
from ...evaluate.workspace import workspace_of
from ...formula.nodes import Name, Node
from ...formula.parser import parse_expression, parse_formula
from ...formula.terms import terms_of
from ...frame.call import ModelCall
from ...frame.rows import Rows
from ...tables.columns import as_array
from ...tables.decode import decode, holds_integers
from ...tables.pairing import aligned
from ...tables.table import Table
from ...tables.values import Factor, Value, length, vector


def places_of(rows: Rows, count: int, labels: pd.Index | None, name: str) -> Integers:
    """Where the rows in use lie among `count` values: for the data's rows, the subset's, or just those in use."""
    choices = [(rows.index, None), (rows.table_index, rows.positions)]
    if labels is not None:
        choices.reverse()
    if rows.selected is not None and rows.complete is not None:
        choices.append((rows.table_index[rows.selected], np.flatnonzero(rows.complete)))
    matching = [choice for choice in choices if len(choice[0]) == count]
    if not matching and labels is None:
        raise FormulapiError(
            f"`{name}` has {count:,} values, but the data has {len(rows.table_index):,} rows, "
            f"of which the fit uses {rows.count:,}."
        )
    index, used = (matching or choices)[0]
    places = (
        np.arange(count)
        if labels is None
        else aligned(pd.Series(np.arange(count), labels), index, name, rows.argument_role)
    )
    return np.asarray(places) if used is None else np.asarray(places)[used]


def table_beside(call: ModelCall, rows: Rows, data: Any) -> tuple[Table | None, Integers]:
    """`data`, or else the fit's own table, and the places in it of the rows in use."""
    if data is None:
        return call.table, np.arange(rows.count) if rows.positions is None else rows.positions
    table = Table(data)
    return table, places_of(rows, len(table.index), data.index if isinstance(data, pd.DataFrame) else None, "data")


def row_keys(call: ModelCall, rows: Rows, given: Any, name: str, data: Any = None) -> list[Integers]:
    """For each variable in `given`, codes in the rows in use that are equal, and sort, as its values do."""
    keys = [key for part in _variables(given, rows) for key in _keys(call, rows, part, name, data)]
    if not keys:
        raise FormulapiError(f"`{name}` names no variable.")
    for key in keys:
        if (key < 0).any():
            raise FormulapiError(
                f"`{name}` is missing in the row {listing(rows.index[key < 0][:7])}, which the fit uses. "
                "Fill it in, or fit again without such rows."
            )
    return keys


def row_order(call: ModelCall, rows: Rows, order_by: Any, data: Any = None) -> Integers | None:
    """The order that sorts the rows in use; the first variable counts most."""
    return None if order_by is None else np.lexsort(row_keys(call, rows, order_by, "order_by", data)[::-1])


def _variables(given: Any, rows: Rows) -> list[Any]:
    if isinstance(given, Mapping | pd.DataFrame):
        return [column for _, column in given.items()]
    if hasattr(given, "columns"):  # Polars and Arrow tables
        table = Table(given)
        return [table.column(column) for column in table.names]
    if isinstance(given, np.ndarray) and given.ndim == 2:
        return list(given.T)
    is_short_list = isinstance(given, list | tuple) and len(given) < rows.count
    if is_short_list and all(isinstance(item, str) or pd.api.types.is_list_like(item) for item in given):
        return list(given) if len(set(map(id, given))) == len(given) else [given]
    return [given]


def _keys(call: ModelCall, rows: Rows, given: Any, name: str, data: Any) -> list[Integers]:
    if not isinstance(given, str):
        codes = _array_codes(as_array(given))
        return [codes[places_of(rows, len(codes), given.index if isinstance(given, pd.Series) else None, name)]]
    table, places = table_beside(call, rows, data)
    columns = [] if table is None else table.names
    binder = Binder(MemorySource(table), workspace_of(call.workspace))

    def key_of(node: Node) -> Integers:
        if table is not None and isinstance(node, Name) and node.text in columns:
            return _array_codes(table.column(node.text))[places]
        value = binder.value_of(node)
        is_by_row = table is not None and length(value) == len(table.index)
        return _codes(value)[places if is_by_row else places_of(rows, length(value), None, name)]

    with blamed_on(name):
        return [key_of(node) for node in key_nodes(given, columns)]


def key_nodes(given: str, columns: Collection[str]) -> list[Node]:
    """The variables of a column's name, a formula or an expression."""
    if given in columns:
        return [Name(given)]
    return list(terms_of(parse_formula(given)).variables.values()) if "~" in given else [parse_expression(given)]


def _array_codes(array: Any) -> Integers:
    if holds_integers(array):  # as floats, long identifiers would merge
        values = pd.array(array.to_list()) if hasattr(array, "to_list") else array
        return np.asarray(pd.factorize(values, sort=True)[0])
    return _codes(decode(array))


def _codes(value: Value) -> Integers:
    if not isinstance(value, Factor):
        return np.asarray(pd.factorize(vector(value), sort=True)[0])
    if value.is_text:
        return np.asarray(value.spread(pd.factorize(np.array(value.levels, object), sort=True)[0], -1), int)
    return value.codes
