"""Segments, arrows, rectangles and polygons on the current plot."""

import math
from typing import Any

import numpy as np

from ...._support.arguments import whole_number
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ...._support.extras import require
from ....probability.recycling import check_paired
from ....vectors.inputs import as_number, as_numbers, recycled
from .axes import current_axes
from .coordinates import coordinates
from .histograms import draw_bars
from .marks import line_looks
from .parameters import Parameters
from .scales import positions, scale_of
from .vocabulary import CLEAR, colours

_HEADS = ("-", "<-", "->", "<->")


def _corners(ax: Any, **given: Any) -> Floats:
    """The recycled coordinates, by turns across and up, as a pair of points for each row."""
    check_paired(**given)
    scales = [scale_of(ax.xaxis), scale_of(ax.yaxis)] * 2
    columns = [positions(*each, scale).values.ravel("F") for each, scale in zip(given.items(), scales, strict=True)]
    count = max(map(len, columns)) if all(map(len, columns)) else 0
    return np.column_stack([recycled(column, count) for column in columns]).reshape(-1, 2, 2)


def _ends(ax: Any, x0: Any, y0: Any, x1: Any, y1: Any) -> Floats:
    if x1 is None and y1 is None:
        raise FormulapiError("A segment needs its other end. Give `x1`, `y1` or both.")
    return _corners(ax, x0=x0, y0=y0, x1=x0 if x1 is None else x1, y1=y0 if y1 is None else y1)


def segments(x0: Any, y0: Any, x1: Any = None, y1: Any = None, col: Any = None, **parameters: Any) -> Any:
    """Join each point (`x0`, `y0`) to (`x1`, `y1`). Coordinates, `col`, `lty` and `lwd` are recycled.

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9]) is segments([1, 2, 3], 1, y1=[1, 4, 9])
    True
    """
    given = Parameters.of("segments", parameters | {"col": col})
    ax = current_axes("segments", given)
    ends = _ends(ax, x0, y0, x1, y1)
    looks = line_looks(given, len(ends))
    if rows := [row for row, look in enumerate(looks) if look["linestyle"] != "none"]:
        each = {name: [looks[row][name] for row in rows] for name in ("color", "linestyle", "linewidth")}
        lines = require("matplotlib.collections", "plot").LineCollection(ends[rows], gid="segments", zorder=2, **each)
        ax.add_collection(lines, autolim=False)
    return ax.figure.figure


def arrows(
    x0: Any,
    y0: Any,
    x1: Any = None,
    y1: Any = None,
    length: float = 0.25,
    angle: float = 30,
    code: int = 2,
    col: Any = None,
    **parameters: Any,
) -> Any:
    """As `segments`, with heads `length` inches long at the start (`code` 1), the end (2) or both (3).

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9]) is arrows(2, 3, 2, 5, length=0.05, angle=90, code=3)
    True
    """
    given, patches = Parameters.of("arrows", parameters | {"col": col}), require("matplotlib.patches", "plot")
    ax, turn, points = (
        current_axes("arrows", given),
        math.radians(as_number("angle", angle)),
        72 * as_number("length", length),
    )
    heads = _HEADS[whole_number("code", code, 0, 3) if points > 0 and turn else 0]
    style = patches.ArrowStyle(
        heads, **({} if heads == "-" else {"head_length": math.cos(turn), "head_width": math.sin(turn)})
    )
    ends = _ends(ax, x0, y0, x1, y1)
    for (start, end), look in zip(ends, line_looks(given, len(ends)), strict=True):
        if np.isfinite([start, end]).all() and (start != end).any():
            shape = {"arrowstyle": style, "mutation_scale": points or 1, "shrinkA": 0, "shrinkB": 0}
            ax.add_artist(patches.FancyArrowPatch(start, end, gid="arrow", in_layout=False, **shape, **look))
    return ax.figure.figure


def rect(xleft: Any, ybottom: Any, xright: Any, ytop: Any, *, border: Any = "black", **parameters: Any) -> Any:
    """Add rectangles, filled with `col`.

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9]) is rect(1, 2, 2, 5, col="gray")
    True
    """
    given = Parameters.of("rect", parameters)
    ax = current_axes("rect", given)
    left, bottom, right, top = _corners(ax, xleft=xleft, ybottom=ybottom, xright=xright, ytop=ytop).reshape(-1, 4).T
    draw_bars(ax, left, right, bottom, top, given, border)
    return ax.figure.figure


def polygon(
    x: Any,
    y: Any = None,
    density: Any = None,
    angle: Any = 45,
    border: Any = "black",
    col: Any = None,
    **parameters: Any,
) -> Any:
    """Add a polygon filled with `col`, or hatched if it has a `density`. A missing coordinate starts another.

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9]) is polygon([1, 2, 3], [1, 9, 1], col="gray", border=False)
    True
    """
    given = Parameters.of("polygon", parameters)
    ax = current_axes("polygon", given)
    across, up, _ = coordinates("polygon", x, y, None, None, None, ax)
    corners = np.column_stack([across.values, up.values])
    pieces = np.split(corners, np.flatnonzero(~np.isfinite(corners).all(axis=1)))
    pieces = [kept for piece in pieces if len(kept := piece[np.isfinite(piece).all(axis=1)])]
    looks = line_looks(Parameters(col=border, lty=given.lty, lwd=given.lwd), len(pieces))
    is_hatched = density is not None and (as_numbers("density", density) > 0).all()
    hatch = 3 * "-/|\\"[round(as_numbers("angle", angle).ravel()[0] / 45) % 4] if is_hatched else None
    for piece, look, ink in zip(
        pieces, looks, colours("col", 1 if col is None and hatch else col, len(pieces)), strict=True
    ):
        edge = look.pop("color")
        fill = {"facecolor": CLEAR, "edgecolor": ink} if hatch else {"facecolor": ink, "edgecolor": edge}
        ax.fill(*piece.T, gid="polygon", hatch=hatch, **fill, **look)
    return ax.figure.figure
