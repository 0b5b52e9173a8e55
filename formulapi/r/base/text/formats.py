"""Numbers as text in a chosen layout."""

import itertools
import math
import re
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose, whole_number
from ...._support.errors import FormulapiError
from ....report.layout import pad_left, pad_right, width_of
from ....report.numbers import format_number
from ....vectors.inputs import as_switch
from .atoms import Atoms, atoms_of, in_step, is_list, one_text, plain, shaped_like, texts_of

_CONVERSION = re.compile(r"%(?:([1-9]\d?)\$)?([-+ 0#]*)(\*|\d{0,4})(\.\d{0,3})?(.?)", re.DOTALL)
_WIDEST = 9_999


def sprintf(fmt: Any, *values: Any) -> Any:
    """Fill C's formats `%d`, `%f`, `%e`, `%g`, `%x`, `%o` and `%s` with values. Formats and values are recycled.

    Examples
    --------
    >>> sprintf("%s: %5.1f%%", ["low", "high"], [2.25, 97.75]).tolist()
    ['low:   2.2%', 'high:  97.8%']
    """
    columns = [atoms_of("...", each).items for each in values]
    rows = list(in_step(texts_of("fmt", fmt), *columns))
    if rows and any(len(rows) % len(column) for column in columns):
        raise FormulapiError("The values of `sprintf` cannot be recycled to one length. Check their lengths.")
    return plain([None if text is None else _filled(text, row) for text, *row in rows], fmt, *values)


def _filled(fmt: str, row: list[Any]) -> str:
    places = itertools.count()

    def taken(place: int) -> Any:
        if place >= len(row):
            raise FormulapiError(f"The format {fmt!r:.60} needs more than {len(row)} values. Write %% for a percent.")
        return row[place]

    def converted(match: re.Match[str]) -> str:
        if match[0] == "%%":
            return "%"
        place, flags, width, precision, letter = match.groups("")
        size = whole_number("width", taken(next(places)), -_WIDEST, _WIDEST) if width == "*" else int(width or 0)
        return _converted(taken(int(place) - 1 if place else next(places)), flags, size, precision, letter)

    return _CONVERSION.sub(converted, fmt)


def _converted(item: Any, flags: str, width: int, precision: str, letter: str) -> str:
    if letter == "s":
        text = item if isinstance(item, str) else "NA" if item is None else texts_of("...", item)[0]
        text = text[: int(precision[1:] or 0)] if precision else text
        extra = len(text.encode(errors="replace")) - len(text)  # R counts the width in bytes
        width = int(math.copysign(max(abs(width) - extra, 0), width))
    elif not letter or letter not in "difeEgGxXo" or (letter in "xXo" and ("#" in flags or str(item)[0] == "-")):
        raise FormulapiError(f"The format %{flags}{letter} is not supported here. Use %d, %f, %e, %g or %s.")
    elif isinstance(item, str) or (letter in "dixXo" and item is not None and not float(item).is_integer()):
        raise FormulapiError(f"%{letter} cannot write {item!r:.60}. Use %s for text, and %f or %g for fractions.")
    elif item is None or not math.isfinite(item):
        sign = "+" if item and "+" in flags else " " * (" " in flags and letter not in "di")
        text = format_number(item) if item and item < 0 else sign + format_number(item)
    else:
        return f"%{flags}{width or ''}{precision}{letter}" % (int(item) if letter in "dixXo" else item)
    return text.ljust(abs(width)) if "-" in flags or width < 0 else text.rjust(width)


def format_(
    x: Any,
    trim: bool = False,
    digits: int | None = None,
    nsmall: int = 0,
    justify: str = "left",
    width: int = 0,
    *,
    scientific: bool | int | None = None,
    big_mark: str = "",
) -> Any:
    """R's `format`: text of one width, with numbers in one notation.

    Parameters
    ----------
    x : scalar, array_like or DataFrame
        Names and dimensions are kept. Each column of a DataFrame has its own layout.
    trim : bool
        Leave numbers unpadded.
    digits, nsmall, width : int
        The least significant digits (by default 7), decimals and characters.
    justify : {"left", "right", "none"}
        For text.
    scientific : bool or int, optional
        Force either notation, or give the characters that scientific notation must save.
    big_mark : str
        What separates thousands.

    Examples
    --------
    >>> format_(1234.5, nsmall=2, big_mark=",")
    '1,234.50'
    """
    if isinstance(x, pd.DataFrame):
        return x.apply(format_, args=(trim, digits, nsmall, justify, width), scientific=scientific, big_mark=big_mark)
    if x is None or is_list(x):
        raise FormulapiError("`format_` takes a vector, matrix or table. Format the parts of a list one at a time.")
    atoms, width = atoms_of("x", x), whole_number("width", width, 0, _WIDEST)
    cells = atoms.cells(significant_digits(digits), _penalty(scientific))
    if atoms.kind == "Date":
        return shaped_like(x, atoms.items)
    if atoms.kind in ("character", "factor"):
        side = choose("justify", justify, ("left", "right", "none"))
        width = 0 if side == "none" else max([width, *map(width_of, cells)])
        return shaped_like(x, [(pad_right if side == "left" else pad_left)(cell, width) for cell in cells])
    cells = _with_decimals(atoms, cells, whole_number("nsmall", nsmall, 0, 20))
    if not as_switch("trim", trim):
        width = max([width, *map(len, cells)])
    marked = [_marked(cell, big_mark) for cell in cells]
    width += 0 if trim else max([0, *(len(new) - len(old) for new, old in zip(marked, cells, strict=True))])
    return shaped_like(x, [cell.rjust(width) for cell in marked])


def significant_digits(digits: Any) -> int:
    return 7 if digits is None else whole_number("digits", digits, 1, 22)


def _penalty(scientific: Any) -> int:
    if isinstance(scientific, bool | np.bool_):
        return -100 if scientific else 310
    return 0 if pd.isna(scientific) else whole_number("scientific", scientific, -_WIDEST, _WIDEST)


def _with_decimals(atoms: Atoms, cells: list[str], least: int) -> list[str]:
    if (
        atoms.kind != "numeric"
        or not least
        or any("e" in cell or len(cell.partition(".")[2]) >= least for cell in cells)
    ):
        return cells
    return [f"{x + 0.0:.{least}f}" if old[-1].isdigit() else old for x, old in zip(atoms.items, cells, strict=True)]


def _marked(cell: str, mark: str) -> str:
    if not one_text("big_mark", mark):
        return cell
    return re.sub(r"\d+", lambda whole: re.sub(r"\B(?=(\d{3})+$)", lambda _: mark, whole[0]), cell, count=1)


def formatC(
    x: Any, width: int = 0, digits: int | None = None, format: str | None = None, flag: str = "", *, big_mark: str = ""
) -> Any:
    """Each value in one of C's formats: "d", "f", "e", "E", "g", "G" or "s".

    Examples
    --------
    >>> formatC(3.14159, digits=2, format="f", width=6, flag="0")
    '003.14'
    """
    atoms, width = atoms_of("x", x), whole_number("width", width, -_WIDEST, _WIDEST)
    if atoms.kind not in ("character", "integer", "numeric") or set(one_text("flag", flag)) - set("-+ 0#"):
        raise FormulapiError("`formatC` takes numbers or text, and the flags -, +, 0, # and space.")
    if atoms.kind == "character":
        return shaped_like(x, [_converted(text, flag, width, "", "s") for text in atoms.items])
    letter = choose("format", format or ("d" if atoms.kind == "integer" and digits is None else "g"), [*"dfeEgG"])
    if big_mark and "0" in flag:
        raise FormulapiError("`formatC` does not take `big_mark` with the flag 0. Leave one out.")
    precision = "" if letter == "d" else f".{4 if digits is None else whole_number('digits', digits, 0, 50)}"
    width = width or (0 if digits is None else int(digits) + 1)
    is_finite = [item is not None and math.isfinite(item) for item in atoms.items]
    cells = [
        _marked(_converted(item, flag, width * ("0" in flag), precision, letter), big_mark) if finite else cell
        for item, finite, cell in zip(atoms.items, is_finite, atoms.cells(), strict=True)
    ]
    least = max((len(cell) for cell, finite in zip(cells, is_finite, strict=True) if not finite), default=0)
    cells = [cell if finite else cell.rjust(least) for cell, finite in zip(cells, is_finite, strict=True)]
    return shaped_like(x, [_converted(cell, flag, width, "", "s") for cell in cells])
