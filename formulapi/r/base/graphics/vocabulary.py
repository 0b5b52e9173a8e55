"""R's colours, plotting symbols and line types in matplotlib's terms."""

import functools
import json
import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose, whole_number
from ...._support.errors import FormulapiError, escaped
from ...._support.extras import require
from ....tables.levels import label_of
from ....vectors.inputs import as_numbers, as_vector, recycled, refuse_where
from ..statements.inputs import grouping

CLEAR = "#00000000"
_LINE_TYPES = {
    "blank": None,
    "solid": "",
    "dashed": "44",
    "dotted": "13",
    "dotdash": "1343",
    "longdash": "73",
    "twodash": "2262",
}
# Symbols 0 to 25. Some are several of matplotlib's markers, one upon another.
_SHAPES = "s o ^ + x D v sx +x D+ o+ ^v s+ ox s^ s o ^ D o o o s D ^ v".split()  # noqa: SIM905
_SIZES = {5: 0.9, 9: 0.9, 18: 0.7, 20: 0.67, 23: 0.85}


@dataclass(frozen=True)
class Symbol:
    """`fill` names the parameter that colours the inside, if any does."""

    markers: tuple[Any, ...]
    size: float = 1.0
    fill: str | None = None
    has_outline: bool = True


def entries(name: str, given: Any) -> Any:
    """The values of a parameter. A factor stands for its codes, and a truth value for 0 or 1."""
    if isinstance(given, dict) and len(given) > 1:
        raise FormulapiError(
            f"`{name}` has names, but here nothing goes by them. Give each row its own: g.map({name})."
        )
    if isinstance(getattr(given, "dtype", None), pd.CategoricalDtype):
        codes = grouping(name, given).codes
        return np.where(codes < 0, np.nan, codes + 1.0)
    found = np.asarray(as_vector(name, given))
    return found.astype(int) if found.dtype == bool else found if len(found) else np.array([np.nan])


@functools.cache
def _known_colours() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("colours.json").read_text(encoding="utf-8"))


def colour(given: Any) -> str | None:
    """The colour as #RRGGBBAA, or None if it is none. R's names come first: its green is not matplotlib's."""
    known, colors = _known_colours(), require("matplotlib.colors", "plot")
    if isinstance(given, str) and given.isdecimal():
        given = int(given)
    if pd.isna(given) or given in ("transparent", "NA"):
        return CLEAR
    if isinstance(given, Real):
        number = float(given)
        if not 0 <= number < np.inf:
            return None
        return known["palette"][(int(number) - 1) % len(known["palette"])] + "FF" if number >= 1 else CLEAR
    spelled = known["names"].get(str(given).lower().replace(" ", ""), given)
    return colors.to_hex(spelled, keep_alpha=True) if colors.is_color_like(spelled) else None


def is_named_in_r(given: str) -> bool:
    """Whether it is one of R's names for a colour."""
    return given.lower().replace(" ", "") in _known_colours()["names"]


def colours(name: str, given: Any, count: int) -> Any:
    """An array of `count` colours."""
    codes, distinct = pd.factorize(entries(name, given), use_na_sentinel=False)
    found = [colour(each) for each in distinct.tolist()]
    if None in found:
        raise FormulapiError(
            f"`{name}` holds {str(distinct[found.index(None)])[:60]!r}, which is not a colour. "
            "Use a name, #RRGGBB or a number; for a colour for each group, factor(x)."
        )
    return recycled(np.array(found, object)[codes], count)


def rgb(red: Any, green: Any, blue: Any, alpha: Any = None, maxColorValue: float = 1) -> str | list[str]:
    """A colour from its intensities.

    Parameters
    ----------
    red, green, blue, alpha : float or array_like
        From 0 to `maxColorValue`. `alpha` is the opacity.
    maxColorValue : float

    Returns
    -------
    str or list of str

    Examples
    --------
    >>> rgb(0, 0, 1, 0.5)
    '#0000FF80'
    """
    given = {"red": red, "green": green, "blue": blue} | ({} if alpha is None else {"alpha": alpha})
    parts = [as_numbers(name, each).ravel() for name, each in given.items()]
    levels = np.column_stack([recycled(part, max(map(len, parts))) for part in parts])
    refuse_where(~((levels >= 0) & (levels <= maxColorValue)), levels, "Intensities lie from 0 to `maxColorValue`")
    found = ["#" + bytes(row).hex().upper() for row in (255 * levels / maxColorValue + 0.5).astype(np.uint8)]
    return found[0] if len(found) == 1 else found


def symbol(given: Any) -> Symbol | None:
    """The symbol for a `pch`; None for a missing one, which is not drawn."""
    if pd.isna(given) or given in ("", " ", -1, 32):
        return None
    if not isinstance(given, str):
        number = whole_number("pch", given, 0, 126)
        if number < len(_SHAPES):
            fill = None if number < 15 else "col" if number < 21 else "bg"
            return Symbol(tuple(_SHAPES[number]), _SIZES.get(number, 1.0), fill)
        given = chr(whole_number("pch", number, 33, 126))
    if given[0] == ".":
        return Symbol(("s",), 0.2, "col", has_outline=False)
    letter = escaped(label_of(given))[0].replace("$", r"\$")
    outline = require("matplotlib.textpath", "plot").TextPath((0, 0), letter, size=1, usetex=False)
    box = outline.get_extents()
    centred = require("matplotlib.path", "plot").Path(outline.vertices - (box.min + box.max) / 2, outline.codes)
    return Symbol((centred,), 1.9 * max(box.size), "col", has_outline=False)


def line_style(given: Any) -> Any:
    """matplotlib's `linestyle`."""
    if isinstance(given, str) and re.fullmatch(r"(?:[1-9a-fA-F]{2}){1,4}", given):
        pattern: str | None = given
    elif isinstance(given, str):
        pattern = _LINE_TYPES[choose("lty", given, _LINE_TYPES)]
    else:
        number = 0 if pd.isna(given) else whole_number("lty", given, 0)
        pattern = list(_LINE_TYPES.values())[number and (number - 1) % 6 + 1]
    return "none" if pattern is None else (0, tuple(int(digit, 16) for digit in pattern)) if pattern else "solid"
