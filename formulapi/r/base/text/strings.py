"""Joining, measuring and cutting strings."""

import math
from collections.abc import Callable
from typing import Any

from ...._support.arguments import choose
from ...._support.errors import FormulapiError
from ....vectors.inputs import as_numbers
from .atoms import atoms_of, in_step, one_text, plain, shaped_like, texts_of


def paste(*values: Any, sep: str = " ", collapse: str | None = None) -> Any:
    """Join vectors as text, element by element with `sep`, and then into one string with `collapse`.

    Examples
    --------
    >>> paste("x", [1, 2.5], sep="", collapse=" + ")
    'x1 + x2.5'
    """
    columns = [["NA" if text is None else text for text in texts_of("...", each)] for each in values]
    rows = in_step(*(column or [""] for column in columns)) if any(columns) else ()
    texts = [*map(one_text("sep", sep).join, rows)]
    return plain(texts, *values) if collapse is None else one_text("collapse", collapse).join(texts)


def paste0(*values: Any, collapse: str | None = None) -> Any:
    """`paste` with nothing between the parts.

    Examples
    --------
    >>> paste0("x", 1)
    'x1'
    """
    return paste(*values, sep="", collapse=collapse)


def toString(x: Any, collapse: str = ", ") -> str:
    """The values in one string, with commas between.

    Examples
    --------
    >>> toString([1, 2.5])
    '1, 2.5'
    """
    return str(paste(x, collapse=collapse))


def as_character(x: Any) -> Any:
    """The values as text, with up to 15 significant digits; None where one is missing.

    Examples
    --------
    >>> as_character(1e5)
    '1e+05'
    """
    return plain(texts_of("x", x), x)


def nchar(x: Any) -> Any:
    """The number of characters in each string; NaN where one is missing.

    Examples
    --------
    >>> nchar("speed")
    5
    """
    if atoms_of("x", x).kind in ("factor", "Date"):
        raise FormulapiError("`nchar` does not take a factor or dates. Use nchar(as_character(x)).")
    texts = texts_of("x", x)
    return shaped_like(x, [math.nan if text is None else len(text) for text in texts], float if None in texts else int)


def substr(x: Any, start: Any, stop: Any) -> Any:
    """The characters from `start` to `stop` of each string, counted from 1 with both ends included.

    Examples
    --------
    >>> substr("speed", 2, 3)
    'pe'
    """
    texts = texts_of("x", x)
    starts, stops = (as_numbers(*end).ravel().tolist() for end in (("start", start), ("stop", stop)))
    if texts and not (starts and stops):
        raise FormulapiError("`start` and `stop` must each hold at least one position.")
    cut = [
        text[max(int(first) - 1, 0) : max(int(last), 0)] if text is not None and math.isfinite(first + last) else None
        for text, first, last in in_step(texts, starts, stops)
    ]
    return shaped_like(x, cut[: len(texts)])


def toupper(x: Any) -> Any:
    """Each string in upper case.

    Examples
    --------
    >>> toupper("a")
    'A'
    """
    return each_text(x, lambda text: _recased(text, str.upper))


def tolower(x: Any) -> Any:
    """Each string in lower case.

    Examples
    --------
    >>> tolower("A")
    'a'
    """
    return each_text(x, lambda text: _recased(text, str.lower))


def trimws(x: Any, which: str = "both") -> Any:
    """Each string without the spaces, tabs and line breaks at its "left", its "right" or "both" ends.

    Examples
    --------
    >>> trimws(" a ")
    'a'
    """
    strips = {"both": str.strip, "left": str.lstrip, "right": str.rstrip}
    strip = strips[choose("which", which, strips)]
    return each_text(x, lambda text: strip(text, " \t\r\n"))


def each_text(x: Any, change: Callable[[str], str]) -> Any:
    return shaped_like(x, [None if text is None else change(text) for text in texts_of("x", x)])


def _recased(text: str, change: Callable[[str], str]) -> str:
    """R maps letter to letter, so ß does not become SS."""
    return change(text) if text.isascii() else "".join(old if len(new := change(old)) > 1 else new for old in text)
