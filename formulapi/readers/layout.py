"""Tells which lines and fields are a table's names, and explains the layouts that cannot be a table."""

import itertools
import re
from typing import Any

from .._support.errors import FormulapiError, listing
from ..tables.text_numbers import DRESSED_NUMBER, PLAIN_NUMBER
from .fields import Dialect, Lines, Row

_TOP = 12  # the lines that are searched for a header
_TIME_STAMP = re.compile(r"[0-9]+[-/.]\w+[-/.][0-9]+ [0-9]{1,2}:[0-9]{2}")


def is_short_of_one(lines: Lines) -> bool:
    first, *others = (len(row) for row in itertools.islice(lines.values(), 5))
    return max(others, default=0) == first + 1


def refuse_wrong_layout(lines: Lines, text: str, dialect: Dialect, has_header: bool, is_usual_sep: bool) -> None:
    """R would read these without a word: as one column, with a title for the names, or with cells in other columns."""
    top = _top(lines)
    if len(top[0][1]) == 1 and is_usual_sep and (advice := dialect.other_separator(_texts(top, dialect))):
        raise FormulapiError(f"The file would be read as one column.{advice}")
    if has_header and sum(cell not in ("", '""') for cell in top[0][1]) <= 1 and (advice := _later_header(top)):
        raise FormulapiError(f"Line {top[0][0]} does not name the columns.{advice}")
    if not dialect.sep and "\t" in text and len(set(map(len, lines.values()))) > 1:
        _refuse_tabs_as_spaces(lines, text.split("\n"))


def _refuse_tabs_as_spaces(lines: Lines, written: list[str]) -> None:
    tabbed = {number: written[number - 1].split("\t") for number in lines}
    if len(widths := set(map(len, tabbed.values()))) > 1 or widths == {1}:
        return
    for place, (number, cells) in enumerate(tabbed.items()):
        # Empty cells shift nothing at the end of a line, or above the row names.
        kept = "\t".join(cell.strip() for cell in cells).rstrip("\t").removeprefix("\t" * (not place))
        if kept.count("\t") + 1 != len(lines[number]):
            raise FormulapiError(
                f"Line {number:,} has an empty cell or a space between its tabs, which would shift its columns. "
                f'Pass sep="\\t", or use read_delim.{_later_header(_top(lines))}'
            )


def refuse_doubtful_row_names(rows: Any, dialect: Dialect) -> None:
    """R takes one field more than the header has for a row name. But so looks a field that holds the separator."""
    labels = [cell.strip() for cell in rows[:, 0]]
    if not dialect.sep and (stamp := _TIME_STAMP.search(" ".join(cell for cell in rows[0] if cell[:1].isdigit()))):
        doubt = f"{stamp[0]!r} counts as two"
    elif all(label == "NA" or _is_number(label) for label in labels) and not _are_row_numbers(labels, rows, dialect):
        doubt = f"its first, as in {listing(labels[:3])}, looks like a measurement"
    else:
        return
    raise FormulapiError(
        f"Each line has one field more than the header, and {doubt}. If the lines start with row names, pass "
        "row_names=1. If not, pass the file's `sep`, quote the fields that hold it, or name every field in `col_names`."
    )


def _are_row_numbers(labels: list[str], rows: Any, dialect: Dialect) -> bool:
    """Whether the labels number a whole table's rows; or a subset's, if no field can have been split."""
    if not all(label.isdecimal() for label in labels):
        return False
    is_whole = any(labels == list(map(str, range(first, first + len(labels)))) for first in (0, 1))
    return is_whole or (not dialect.sep and all(cell == "NA" or PLAIN_NUMBER.fullmatch(cell) for cell in rows[0]))


def uneven(lines: Lines, dialect: Dialect, number: int, width: int) -> FormulapiError:
    top, count = _top(lines), len(lines[number])
    usual = "Pass fill=True to read the rest as missing." if count < width else "Quote the fields that hold `sep`."
    advice = _later_header(top) or dialect.other_separator(_texts(top, dialect))
    return FormulapiError(f"Line {number:,} has {count} fields, where {width} are expected.{advice or f' {usual}'}")


def _is_number(cell: str) -> bool:
    return bool(DRESSED_NUMBER.fullmatch(cell[:50]))


def _texts(top: list[tuple[int, Row]], dialect: Dialect) -> list[str]:
    return [(dialect.sep or " ").join(row) for _, row in top]


def _top(lines: Lines) -> list[tuple[int, Row]]:
    return list(itertools.islice(lines.items(), _TOP))


def _later_header(top: list[tuple[int, Row]]) -> str:
    """Advice, if the first full line is not the first, and is words above a line with numbers."""
    width = max(len(row) for _, row in top)
    bare = [(number, [cell.strip("\"' ") for cell in row]) for number, row in top]
    full = [(number, row) for number, row in bare if 2 * sum(map(bool, row)) > width and len(row) == width > 1]
    if len(full) < 2 or full[0][0] == top[0][0]:
        return ""
    has_numbers = [any(map(_is_number, row)) for _, row in full[:2]]
    return f" The header seems to be line {full[0][0]}: pass skip={full[0][0] - 1}." * (has_numbers == [False, True])
