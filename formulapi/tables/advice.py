"""Explains why a name in a formula was not found."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from .._support.errors import FormulapiError, listing, nearest
from ..formula.deparse import deparse, quote_name
from ..formula.nodes import Call
from .decode import holds_integers
from .table import Table
from .text_numbers import DRESSED_NUMBER

_UNNAMED = re.compile(r"|Unnamed: 0(\.\d+)*|\.\.\.1|__index_level_\d+__")  # by Polars, pandas, readr and Arrow
_FIELD_BREAK = re.compile(r'[\s"]*[;\t,|][\s"]*')
_SEPARATORS = {";": ";", "\t": r"\t", ",": ",", "|": "|"}


def unknown_name(name: str, table: Table | None) -> FormulapiError:
    if table is None:
        return FormulapiError(
            f"`{name}` is not a number or array of yours, and no `data` was given. "
            "Pass the table as `data`, or the variable in env=."
        )
    return FormulapiError(f"`{name}` is not a column of the data. {_likely_cause(name, table)}")


def absent_from_new_data(name: str, table: Table, is_computed: bool) -> FormulapiError:
    if is_computed:
        return FormulapiError(
            f"The fit's `{name}` cannot be worked out from a row of new data. "
            "Make it a column of the data, and refit with that column's name."
        )
    return FormulapiError(f"The new data has no column `{name}`. {_likely_cause(name, table)}")


def refuse_unquoted_column(call: Call, table: Table | None) -> None:
    """A column such as `CO(GT)` reads as the call of a function."""
    written = "".join(deparse(call).split())
    for name in table.names if table else ():
        if "".join(name.split()) == written:
            raise FormulapiError(
                f"There is no function `{call.function}`. For the column of that name, keep the backticks: "
                f"{quote_name(name)}."
            )


def _likely_cause(name: str, table: Table) -> str:
    names = table.names
    if table.has_dropped(name):
        return "A saved or pickled fit keeps only the columns that it used, so pass the table again as data=."
    if name in table.index.names:
        return "It is the table's index: call .reset_index() to make it a column."
    for separator, spelled in _SEPARATORS.items():
        joined = [header for header in names if separator in header and header.strip() != name]
        if joined and (len(names) == 1 or name in [part.strip(" \"'") for part in joined[0].split(separator)]):
            is_aligned = separator == "\t" and _is_aligned_with_spaces(name, joined[0], table)
            return _wrong_separator(joined[0], r"\s+" if is_aligned else spelled)
    if len(names) == 1 and name in names[0].replace('"', " ").split() and len(names[0].split()) > 1:
        return _wrong_separator(names[0], r"\s+")
    # R's read.csv puts an X before a name that starts with a digit.
    if close := nearest(name, names) or (name.startswith("X") and nearest(name[1:], names)):
        return f"Did you mean `{quote_name(close).strip('`')}`?" + _backticks(close)
    if (row := _header_row(name, table)) is not None:
        return (
            f"The table was read with the wrong header row: `{name}` stands in its row {row + 1}. "
            "Read the file again with the `header` or `skiprows` of pd.read_csv."
        )
    if names and 2 * sum(bool(DRESSED_NUMBER.fullmatch(header[:50])) for header in names) >= len(names):
        return (
            f"The table seems to have no header row, since its columns are named {listing(names)}. "
            "Read the file again with header=None and names=[...]."
        )
    return f"Its columns are {listing(names, 12)}." if names else "It has no columns."


def _is_aligned_with_spaces(name: str, header: str, table: Table) -> bool:
    """Whether the tabs in a header are only padding: spaces set `name` apart, or the rows have other tabs."""
    if name in header.split() and name not in [part.strip() for part in header.split("\t")]:
        return True
    rows = [row for row in table.column(header)[:20] if isinstance(row, str)]
    return any(row.count("\t") != header.count("\t") and len(row.split()) == len(header.split()) for row in rows)


def _backticks(name: str) -> str:
    return "" if quote_name(name) == name else " In a formula, that name goes in backticks."


def _wrong_separator(header: str, separator: str) -> str:
    return (
        f"The table was read with the wrong separator, since a column is named {header[:80]!r}. "
        f'Read the file again with sep={"r" * separator.startswith(chr(92) + "s")}"{separator}".'
    )


def _header_row(name: str, table: Table) -> int | None:
    """The one of the top rows that holds `name`, if no other does and numbers stand below it as text."""
    columns = [table.column(header)[:20] for header in table.names[:200] if table.names.count(header) == 1]
    labels = [label if isinstance(label, tuple) else (label,) for label in table.index[:20]]
    rows = [
        [word for cell in (*own, *cells) if isinstance(cell, str) for word in _FIELD_BREAK.split(cell.strip(' "'))]
        for own, *cells in zip(labels, *columns, strict=False)
    ]
    found = [place for place, words in enumerate(rows) if name in words]
    if len(found) != 1:
        return None
    has_numbers = [any(DRESSED_NUMBER.fullmatch(word[:50]) for word in words) for words in rows[found[0] :]]
    return found[0] if not has_numbers[0] and any(has_numbers) else None


def refuse_row_numbers(names: Iterable[str], table: Table) -> None:
    """Saving a table, or `reset_index`, leaves the row labels behind as a column that `.` would make a predictor."""
    for name in names:
        is_index = name in ("index", "level_0", "rownames") and _are_labels(table.column(name))
        is_marked = isinstance(table.source, pd.DataFrame) and table.source.attrs.get("row_labels") == name
        if is_index or (is_marked and _are_labels(table.column(name))) or _UNNAMED.fullmatch(name):
            raise FormulapiError(
                f"The `.` would take in the column {name!r}, which holds saved row labels. Drop it, as with "
                "read_csv(..., row_names=1), pd.read_csv(..., index_col=0) or reset_index(drop=True); "
                "or, if it is a predictor, rename it."
            )


def _are_labels(array: Any) -> bool:
    """Whether they are whole numbers or text, and all different."""
    is_whole_or_text = holds_integers(array) or pd.api.types.infer_dtype(list(array)) == "string"
    return is_whole_or_text and len(set(array)) == len(array)
