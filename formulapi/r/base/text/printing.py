"""Writing plain values to the console as R does."""

import itertools
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError, escaped
from ....formula.deparse import quote_name
from ....report.layout import LINE_WIDTH, Grid, named_vector, pad_left, pad_right, width_of
from ....report.printout import printable
from ....tables.pairing import printed_labels
from ....tables.values import Factor
from ....vectors.counts import Counts, CrossCounts
from ....vectors.inputs import as_switch
from ....vectors.labelled import LabelledMatrix, NamedNumber
from ..statements.summaries import VectorSummary
from .atoms import Atoms, atoms_of, is_list, texts_of
from .formats import significant_digits

_LEVELS_WIDTH = 65  # what R leaves for them beside the label, the count and the dots


def show(x: Any, digits: int | None = None, *, quote: bool = True, row_names: bool = True) -> None:
    """Print a value as R's `print` does.

    Parameters
    ----------
    x : object
        A scalar, vector, factor, matrix, table, list, None or any result of formulapi.
    digits : int, optional
        Significant digits, by default 7. A result or a table of counts does not take them.
    quote, row_names : bool
        Whether text has quotes, and whether a DataFrame's rows have labels.

    Examples
    --------
    >>> show({"shares": [1 / 3, 0.5]})
    $shares
    [1] 0.3333333 0.5000000
    <BLANKLINE>
    """
    print(printable("\n".join(_lines(x, "", digits, as_switch("quote", quote), as_switch("row_names", row_names)))))


def _lines(x: Any, path: str, digits: int | None, quote: bool, row_names: bool) -> Iterator[str]:
    x = pd.Series([x], [x.name]) if isinstance(x, NamedNumber) else x
    is_plain = is_list(x) or pd.api.types.is_scalar(x) or hasattr(x, "__array__") or isinstance(x, list | tuple | range)
    if x is None:
        yield "NULL"
    elif isinstance(x, Counts | CrossCounts | VectorSummary) or not is_plain:
        if digits is not None:
            raise FormulapiError(f"A {type(x).__name__} prints with its own digits. Leave out `digits`.")
        yield str(x)
    elif isinstance(x, Mapping) or (isinstance(x, list | tuple) and (is_list(x) or not x)):
        yield from () if x else ["list()"]
        for place, (name, part) in enumerate(x.items() if isinstance(x, Mapping) else (("", each) for each in x), 1):
            inner = path + (f"${quote_name(name)}" if name and isinstance(name, str) else f"[[{place}]]")
            yield from (inner, *_lines(part, inner, digits, quote, row_names), "")
    elif isinstance(x, pd.DataFrame):
        yield _table(x, significant_digits(digits), row_names)
    elif np.ndim(x) > 2:
        raise FormulapiError("`show` takes at most two dimensions. Show one layer at a time.")
    else:
        yield (_matrix if np.ndim(x) == 2 else _vector)(x, significant_digits(digits), quote)


def quoted(text: str) -> str:
    return '"' + escaped(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def names_shown(x: Any) -> list[str] | None:
    """A Series has names unless it is a column, which has a name of its own."""
    is_named = isinstance(x, pd.Series) and not isinstance(x.name, str)
    return _labels(x.index) if is_named else None


def _labels(index: pd.Index) -> list[str]:
    if index.nlevels > 1:
        raise FormulapiError("R has no labels of several levels. Use reset_index(), or Python's print.")
    return Atoms("factor", texts_of("names", printed_labels(index))).cells(missing="<NA>")


def _cells(atoms: Atoms, digits: int, quote: bool) -> list[str]:
    if quote and atoms.kind in ("character", "Date"):
        return ["NA" if text is None else quoted(text) for text in atoms.items]
    return [escaped(cell.replace("\\", "\\\\")) for cell in atoms.cells(digits, missing="<NA>")]


def _vector(x: Any, digits: int, quote: bool) -> str:
    atoms, names = atoms_of("x", x), names_shown(x)
    cells = _cells(atoms, digits, quote)
    if not cells:
        text = "factor()" if atoms.factor else "named " * (names is not None) + f"{atoms.kind}(0)"
    elif names is not None:
        text = named_vector(names, cells)
    else:
        width, margin = max(map(width_of, cells)), len(str(len(cells))) + 2
        pad = pad_right if atoms.kind in ("character", "factor", "Date") else pad_left
        per_line = max(1, (LINE_WIDTH - margin) // (width + 1))
        text = "\n".join(
            " ".join([f"[{start + 1}]".rjust(margin), *(pad(cell, width) for cell in cells[start : start + per_line])])
            for start in range(0, len(cells), per_line)
        )
    return f"{text}\n{_levels(atoms.factor)}" if atoms.factor else text


def _levels(factor: Factor) -> str:
    levels, between = [*map(escaped, factor.levels)], " < " if factor.is_ordered else " "
    ends = itertools.accumulate(width_of(level) + len(between) for level in levels)
    room = max(1, sum(end <= _LEVELS_WIDTH for end in ends))
    if room >= len(levels):
        return f"Levels: {between.join(levels)}"
    return f"{len(levels)} Levels: " + between.join([*levels[: max(room - 1, 1)], "...", *levels[-1:] * (room > 1)])


def _matrix(x: Any, digits: int, quote: bool) -> str:
    rows, count = x.shape
    if not rows and not count:
        return "<0 x 0 matrix>"
    whole = atoms_of("x", x)
    columns = [
        _cells(Atoms(whole.kind, whole.items[at * rows : (at + 1) * rows]), digits, quote) for at in range(count)
    ]
    grid = Grid(
        _row_numbers(rows), [f"[,{at}]" for at in range(1, count + 1)], columns, align_left=whole.kind == "character"
    )
    return grid.text() if rows else "    " + grid.text()


def _table(x: pd.DataFrame, digits: int, row_names: bool) -> str:
    if not x.shape[1]:
        return f"data frame with 0 columns and {len(x)} rows"
    if x.empty:
        return f"{_vector(_labels(x.columns), digits, False)}\n<0 rows> (or 0-length row.names)"
    columns = [_cells(atoms_of(str(name), column), digits, False) for name, column in x.items()]
    is_numbered = x.columns.dtype.kind in "iu"
    headers = [f"[,{at}]" for at in range(1, len(columns) + 1)] if is_numbered else _labels(x.columns)
    is_bare = isinstance(x, LabelledMatrix) and isinstance(x.index, pd.RangeIndex) and x.index.name is None
    rows = _row_numbers(len(x)) if is_bare else _labels(x.index)
    return Grid(rows if row_names else [""] * len(x), headers, columns).text()


def _row_numbers(count: int) -> list[str]:
    return [f"[{row},]".rjust(len(str(count + 1)) + 3) for row in range(1, count + 1)]


def cat(*values: Any, sep: Any = " ", fill: bool = False) -> None:
    r"""Write values with `sep` between them, numbers to 7 significant digits and factors as their codes.

    Examples
    --------
    >>> cat("share:", 1 / 3, "\n")
    share: 0.3333333
    """
    texts: list[str] = []
    for given in values:
        atoms = atoms_of("...", given)
        if atoms.kind == "Date":
            raise FormulapiError("R's `cat` writes a date as a count of days. Use format_(x) for the date.")
        if atoms.factor:
            atoms = Atoms("integer", [None if code < 0 else code + 1 for code in atoms.factor.codes.tolist()])
        own = ["NA" if text is None else text for text in atoms.texts(7)]
        texts += own or [""] * (given is not None or not texts)
    separators = texts_of("sep", sep) or [""]
    written = "".join(
        f"{gap}{text}" for gap, text in zip(itertools.chain([""], itertools.cycle(separators)), texts, strict=False)
    )
    if as_switch("fill", fill) and width_of(written) >= LINE_WIDTH:
        raise FormulapiError('`cat` does not wrap lines with fill=True. Write "\\n" where they should break.')
    print(printable(written), end="\n" if fill or any("\n" in each for each in separators) else "")


def writeLines(text: Any, *, sep: str = "\n") -> None:
    """Write each string to the console, with `sep` after it.

    Examples
    --------
    >>> writeLines("a")
    a
    """
    print(printable("".join(cell + sep for cell in atoms_of("text", text).cells())), end="")


def message(*values: Any) -> None:
    """Write the values, joined with nothing between, as a line of the standard error stream.

    Examples
    --------
    >>> message("fold ", 1)
    """
    texts = ["NA" if text is None else text for each in values for text in texts_of("...", each)]
    print(printable("".join(texts)), file=sys.stderr)
