"""The rows that a fit used, in a file; and the call that fits them again."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._support.errors import FormulapiError
from ..evaluate.expression import Bound, Constant, columns_in
from ..evaluate.saved_table import Remembered, SavedTable
from ..evaluate.workspace import Workspace
from ..formula.deparse import deparse
from ..formula.nodes import names_in
from ..formula.parser import parse_expression
from ..frame.call import ModelCall
from ..frame.frame import Frame, fetch
from ..frame.pickling import cut_down
from ..tables.snapshots import WITHHELD
from ..tables.table import Table
from .archive import Entry, require
from .calls import BY_ROW, FOLDS, is_vector, write_call
from .data import column_of, read_column, read_data, read_index, write_column, write_data, write_index
from .expressions import array, optional, read_labelled, read_value, texts, write_labelled, write_value

_NOT_REPEATED = {"subset": None, "trace": False}  # the saved rows are the subset, and opening a file prints nothing


def write_table(table: Table, columns: dict[str, Any] | None = None) -> Entry:
    """The table, with further `columns`."""
    every = {name: table.column(name) for name in table.names} | (columns or {})
    return {
        "index": write_index(table.index),
        "has_labels": table.has_labels,
        "columns": [[name, write_column(x) if x.ndim == 1 else write_data(x)] for name, x in every.items()],
        "left_out": sorted(table._dropped),  # checksums, so that no variable of the caller's passes for such a column
    }


def read_table(entry: Entry, name: str) -> SavedTable:
    table = SavedTable({}, name)
    table.index, table.has_labels = read_index(entry["index"]), bool(entry["has_labels"])
    for label, column in entry["columns"]:
        is_matrix = column.ndim > 1 if isinstance(column, np.ndarray) else column["type"] == "table"
        table.source[label] = read_data(column) if is_matrix else read_column(column)
    require({len(table.index)} == set(map(len, table.source.values())), "a value in each row")
    table.names, table.keys = list(table.source), {label: label for label in table.source}
    table._dropped, table.remembered = frozenset(entry["left_out"]), Remembered()
    return table


def write_rows(model: Any) -> Entry:
    if not isinstance(model.frame, Frame):
        raise FormulapiError("The rows of a Dask DataFrame stay in their partitions. Save the fit without rows=True.")
    call, frame = cut_down(model.call, model.frame)
    rows, beside, functions = frame.rows, dict(frame.reader.beside), call.workspace.functions
    changes = {name: beside.pop(f"({name})") for name in BY_ROW if f"({name})" in beside}
    arguments = {**call.arguments, **{name: column_of(value) for name, value in changes.items()}}
    if clusters := [label for label in beside if label.startswith("(") and arguments.get("cluster") is not None]:
        arguments["cluster"] = {label[1:-1]: column_of(beside.pop(label)) for label in clusters}
    if lacks_rows := frame.lacks_rows or call.lacks_rows:  # the second, if the fit was loaded
        arguments |= {name: WITHHELD for name in FOLDS if is_vector(arguments.get(name))}
    table = frame.reader.table or Table({}).part([], np.zeros(0, int), rows.table_index)
    table.has_labels |= frame.reader.table is None and rows.argument_role == "argument"
    read = {name: value for name, value in call.workspace.read.items() if name not in beside}
    call = replace(call, arguments={**arguments, "env": Workspace(None, read, functions)})
    remembered, further = _remembered(call, frame, lacks_rows), frame.stores.keys() - frame.recipe.variables.keys()
    remembered |= dict.fromkeys(model.frame.recipe.removed.keys() - set(table.names), Constant(np.zeros(1)))
    return {
        "call": write_call(call, with_vectors=True),
        "table": write_table(table, {name: column_of(value) for name, value in beside.items()}),
        "is_whole": not lacks_rows,
        "is_complete": None if rows.pads else rows.complete,
        "are_numbered": rows.are_numbered,
        "expressions": write_labelled(remembered, functions),
        "learned": sorted(remembered.keys() & frame.recipe.learned.keys()),
        "further_variables": [[x, write_value(fetch(frame.stores[x], slice(None)))] for x in sorted(further)],
    }


def _remembered(call: ModelCall, frame: Frame, lacks_rows: bool) -> dict[str, Bound]:
    """The expressions that reading their code again would not give: they took rows or variables that are gone."""
    recipe, gone = frame.recipe, {name for name, value in call.workspace.read.items() if value is WITHHELD}
    labelled = recipe.labelled()
    found: dict[str, Bound] = {x.name: x for bound in labelled.values() for x in columns_in(bound) if x.is_computed}
    for label, bound in labelled.items():
        code = call.arguments.get(label.strip("()")) if label in ("(weights)", "(offset)") else label
        if not isinstance(code, str) or label in found:
            continue
        is_shifted = any(x.is_computed and x.name not in label for x in columns_in(bound))  # as a panel's lag is
        if is_shifted or (lacks_rows and label in recipe.learned):
            found[deparse(parse_expression(code))] = bound
        elif any(name in code for name in gone) and not gone.isdisjoint(names_in(node := parse_expression(code))):
            found[deparse(node)] = bound
    return found


def call_with_rows(entry: Entry, call: ModelCall) -> ModelCall:
    """`call` is the entry's own, which gets the rows as its data."""
    table = read_table(entry["table"], deparse(call.shown["data"]) if "data" in call.shown else "data")
    is_complete = optional(lambda flags: array(flags, None, kinds="b"), entry["is_complete"])
    require(is_complete is None or is_complete.sum() == len(table.index), "a mark for each row")
    table.remembered = Remembered(
        read_labelled(entry["expressions"], call.workspace.functions),
        frozenset(texts(entry["learned"])),
        {label: read_value(value) for label, value in entry["further_variables"]},
        is_complete,
        bool(entry["are_numbered"]),
        call.shown,
    )
    return replace(call, arguments={**call.arguments, "data": table}, lacks_rows=not entry["is_whole"])


def repeated(call: ModelCall, **changes: Any) -> Any:
    """The fit of a call that has its saved rows."""
    absent = {name: None for name, value in call.arguments.items() if value is WITHHELD}
    off = {name: value for name, value in _NOT_REPEATED.items() if name in call.arguments}
    return call.function(**{**call.arguments, **absent, **off, **changes})


def as_saved(again: ModelCall, saved: ModelCall) -> ModelCall:
    """The call of a repeated fit, with what repeating it left out."""
    kept = {name: saved.arguments[name] for name in _NOT_REPEATED if name in saved.arguments}
    return replace(again, arguments={**again.arguments, **kept}, lacks_rows=saved.lacks_rows, search=saved.search)
