"""R's `read.table` and its three relatives, which differ only in their defaults."""

import itertools
import re
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import choose, whole_number
from .._support.errors import FormulapiError, listing
from ..tables.levels import label_of
from ..tables.pairing import as_row_names
from ..vectors.inputs import as_number, as_switch, as_vector, check_length
from ..vectors.names import syntactic_names
from .conversion import CLASSES, Converter
from .fields import Dialect, Lines, Row
from .layout import is_short_of_one, refuse_doubtful_row_names, refuse_wrong_layout, uneven
from .objects import saved_row_names
from .sources import contents, decoded

_ROW_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_DOCUMENTATION = """{summary}

    Only "NA" is missing in a column of text, and names are made valid for formulas.

    Parameters
    ----------
    file : path, URL or open file
    header : bool, optional
        Whether the first line names the columns. If it has one field fewer than the rest, they start with row names.
    sep, quote, dec, comment_char : str
        A `sep` of "" is any white space.
    row_names : int, str or list, optional
        The column that names the rows, by name or counted from 1, or the names themselves.
    col_names : list of str, optional
    na_strings : str, number or list of them
        Text matches as it is written, and a number however it is written.
    colClasses : str, list or dict, optional
        "character", "factor", "ordered", "numeric", "integer", "logical" or "Date"; "NULL" drops the column.
    nrows, skip : int
        The most rows to read, and the lines to pass over first.
    check_names, strip_white, stringsAsFactors, as_is : bool
    fill : bool
        Whether short lines are filled with missing values.
    fileEncoding, encoding : str, optional
        By default UTF-8.
    text : str, optional
        The contents, in place of `file`.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> {name}(text={example!r}, header=True)
       net.pay  plan
    0      1.5  None
    """


def _reader(
    name: str, summary: str, usual_sep: str, usual_dec: str = ".", is_plain: bool = False
) -> Callable[..., pd.DataFrame]:
    def read(
        file: Any = None,
        header: bool | None = None if is_plain else True,
        sep: str = usual_sep,
        quote: str | None = "\"'" if is_plain else '"',
        dec: str = usual_dec,
        *,
        row_names: Any = "",
        col_names: Any = None,
        na_strings: Any = "NA",
        colClasses: Any = None,
        nrows: int = -1,
        skip: int = 0,
        check_names: bool = True,
        fill: bool = not is_plain,
        strip_white: bool = False,
        comment_char: str = "#" if is_plain else "",
        stringsAsFactors: bool = False,
        as_is: bool | None = None,
        fileEncoding: str = "",
        encoding: str = "",
        text: Any = None,
    ) -> pd.DataFrame:
        dialect = Dialect(sep, quote or "", comment_char)
        if not isinstance(dec, str) or len(dec) != 1:
            raise FormulapiError(f'`dec` must be one character, such as "," or ".", not {dec!r:.60}.')
        most = int(as_number("nrows", nrows))
        written = _text(file, text, fileEncoding or encoding or "UTF-8")
        numbered = dialect.lines(written, whole_number("skip", skip, 0))
        if not (lines := dict(itertools.islice(numbered, most + 1 if most > 0 else None))):
            raise FormulapiError("The file has no lines to read. Check the file, and `skip`.")
        has_header = is_short_of_one(lines) if header is None else as_switch("header", header)
        refuse_wrong_layout(lines, written, dialect, has_header, sep == usual_sep)
        names, cells = _grid(lines, dialect, has_header, col_names, as_switch("fill", fill))
        cells = cells[:most] if most > 0 else cells
        are_numbered = cells.shape[1] > len(names) or not names[0]  # as write.table and write.csv leave row names
        names = syntactic_names(names) if as_switch("check_names", check_names) else names
        if cells.shape[1] > len(names):
            names = ["row.names", *names]
            if isinstance(row_names, str) and not row_names:
                refuse_doubtful_row_names(cells, dialect)
                row_names = 1
        codes = as_vector("na_strings", na_strings).tolist()
        converter = Converter(
            {"NA" if pd.isna(each) else label_of(each) for each in codes},
            [each for each in codes if isinstance(each, Real) and not isinstance(each, bool)],
            dec,
            as_switch("stringsAsFactors", stringsAsFactors) if as_is is None else not as_switch("as_is", as_is),
            dialect,
            as_switch("strip_white", strip_white),
        )
        table = _table(names, cells, _classes(colClasses, names), converter, row_names)
        if are_numbered and names[0] in table:
            table.attrs["row_labels"] = names[0]  # which `y ~ .` refuses to take for a predictor
        elif are_numbered and not pd.api.types.is_list_like(row_names) and row_names in (1, names[0]):
            table.index = saved_row_names(table.index)
        else:
            table.index = as_row_names(table.index)
        return table

    read.__name__ = read.__qualname__ = name
    example = '"net pay"{0}plan\n1{1}5{0}None'.format(usual_sep or " ", usual_dec)
    read.__doc__ = _DOCUMENTATION.format(summary=summary, name=name, example=example)
    return read


read_table = _reader("read_table", "Read a table whose fields are separated by white space.", "", is_plain=True)
read_csv = _reader("read_csv", "Read a table whose fields are separated by commas.", ",")
read_csv2 = _reader("read_csv2", "Read a table with semicolons between its fields, and decimal commas.", ";", ",")
read_delim = _reader("read_delim", "Read a table whose fields are separated by tabs.", "\t")


def _text(file: Any, text: Any, encoding: str) -> str:
    if (file is None) == (text is None):
        raise FormulapiError("Pass either `file` or `text`.")
    found = contents(file) if text is None else "\n".join(map(str, as_vector("text", text)))
    try:
        found = found if isinstance(found, str) else decoded(found, str(encoding))
    except (UnicodeError, LookupError) as error:
        raise FormulapiError(
            f'The file is not text in {encoding} ({error}). Name its encoding, as in fileEncoding="cp1252" or '
            '"utf-16". For a workbook, use pd.read_excel; for a .zip file, unpack it.'
        ) from None
    if "\0" in found:
        raise FormulapiError('The file holds NUL bytes. If it is text, pass its fileEncoding, such as "utf-16-le".')
    return found.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _grid(lines: Lines, dialect: Dialect, has_header: bool, given: Any, fills: bool) -> tuple[list[str], Any]:
    """The column names and the cells, which have one column more if they start with row names."""
    numbers, rows = list(lines)[has_header:], list(lines.values())[has_header:]
    sizes = np.fromiter(map(len, rows), int, len(rows))
    if has_header:
        names = [dialect.unquoted(name, strips=True) for name in next(iter(lines.values()))]
        while given is None and names[1:] and not names[-1] and not _holds_text(rows, len(names) - 1):
            names.pop()  # a separator at the end of the header
        # R takes a separator at the end of each line for the sign of row names, and shifts every column.
        has_row_names = bool(rows) and (sizes == len(names) + 1).all() and _holds_text(rows, len(names))
        width = len(names) + has_row_names
    else:
        width = int(sizes.max() if fills else sizes[0])
        names = [f"V{place + 1}" for place in range(width)]
    if given is not None:
        wanted = [label_of(name) for name in as_vector("col_names", given)]
        if len(wanted) not in (len(names), width) and (has_header or not fills or len(wanted) < len(names)):
            raise FormulapiError(f"`col_names` has {len(wanted)} names, but the file has {len(names)} columns.")
        names, width = wanted, max(width, len(wanted))
    check_length("Filling the short lines", np.maximum(width - sizes, 0).sum())
    for place in np.flatnonzero(sizes != width):
        row: Row = rows[place]
        if _holds_text([row], width) or (len(row) < width and not fills):
            raise uneven(lines, dialect, numbers[place], width)
        rows[place] = (*row[:width], *[""] * (width - len(row)))
    cells = np.fromiter(itertools.chain.from_iterable(rows), object, len(rows) * width)
    return names, cells.reshape(len(rows), width)


def _holds_text(rows: list[Row], start: int) -> bool:
    return any(cell.strip() not in ("", '""') for row in rows for cell in row[start:])


def _classes(given: Any, names: list[str]) -> list[str | None]:
    if isinstance(given, Mapping | pd.Series):
        if unknown := [name for name in given.keys() if name not in names]:  # noqa: SIM118
            raise FormulapiError(f"`colClasses` names {listing(unknown)}, but the columns are {listing(names, 12)}.")
        kinds = [given.get(name) for name in names]
    else:
        kinds = list(itertools.islice(itertools.cycle(as_vector("colClasses", given).tolist() or [None]), len(names)))
    return [None if pd.isna(kind) else choose("colClasses", kind, CLASSES) for kind in kinds]


def _table(names: list[str], cells: Any, kinds: list[str | None], converter: Converter, row_names: Any) -> pd.DataFrame:
    index = pd.RangeIndex(len(cells))
    if pd.api.types.is_list_like(row_names):
        index = pd.Index(as_vector("row_names", row_names))
    elif row_names not in (None, ""):
        if isinstance(row_names, str) and row_names not in names:
            raise FormulapiError(f"`row_names` is {row_names!r}, but the columns are {listing(names, 12)}.")
        number = names.index(row_names) + 1 if row_names in names else row_names
        place = whole_number("row_names", number, 1, len(names)) - 1
        labels = converter.texts(cells[:, place])
        are_numbers = all(map(_ROW_NUMBER.fullmatch, labels))
        index, kinds[place] = pd.Index(list(map(int, labels)) if are_numbers else labels), "NULL"
    if len(index) != len(cells):
        raise FormulapiError(f"`row_names` has {len(index):,} names for {len(cells):,} rows.")
    if not index.is_unique:
        raise FormulapiError(
            f"The row names repeat: {listing(index[index.duplicated()].unique())}. "
            "Pass row_names=None to keep them as a column, or mend the header if it lacks a name."
        )
    kept = [place for place, kind in enumerate(kinds) if kind != "NULL"]
    columns = {place: converter.column(names[place], cells[:, place].copy(), kinds[place]) for place in kept}
    return pd.DataFrame(columns, index).set_axis([names[place] for place in kept], axis=1)
