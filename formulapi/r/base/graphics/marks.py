"""Draws points and lines by R's `type`, `pch`, `lty` and the rest."""

from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose
from ...._support.arrays import Floats
from ...._support.extras import require
from ....plots.marks import MOST_POINTS
from ....vectors.inputs import as_numbers, recycled
from .parameters import Parameters
from .vocabulary import CLEAR, colours, entries, line_style, symbol

TYPES = "plbcohsSn"
POINT_SIZE = 5.5  # in typographic points, at a `cex` of 1
_STEPS = {"s": "steps-post", "S": "steps-pre"}
_LAYER = 2  # one for all marks, so that as in R the later covers the earlier


def sizes(name: str, given: Any, count: int) -> Floats:
    return recycled(np.nan_to_num(as_numbers(name, entries(name, given))), count)


def line_looks(given: Parameters, count: int = 1) -> list[dict[str, Any]]:
    """matplotlib's properties for each of `count` lines."""
    styles = map(line_style, recycled(entries("lty", given.lty), count).tolist())
    inks = colours("col", 1 if given.col is None else given.col, count)
    return [
        {"color": ink, "linestyle": style if width > 0 else "none", "linewidth": width, "zorder": _LAYER}
        for ink, style, width in zip(inks, styles, sizes("lwd", given.lwd, count), strict=True)
    ]


def draw(ax: Any, x: Floats, y: Floats, given: Parameters) -> None:
    """A point that is missing, or that a log scale cannot show, leaves a gap."""
    kind = choose("type", str(given.type or "p")[:1], TYPES)
    is_shown = np.isfinite(x) & np.isfinite(y)
    for values, scale in ((x, ax.get_xscale()), (y, ax.get_yscale())):
        is_shown &= (values > 0) | (scale != "log")
    x, y = np.where(is_shown, x, np.nan), np.where(is_shown, y, np.nan)
    ax.update_datalim(np.column_stack([x, y])[is_shown])
    (look,) = line_looks(given)
    if kind in "lbcosS":
        ax.plot(x, y, drawstyle=_STEPS.get(kind, "default"), gid="line", **look)
    if kind in "bc":  # the line stops short of each point
        areas = (1.8 * POINT_SIZE * sizes("cex", given.cex, len(x))) ** 2
        ax.scatter(x, y, areas, color=ax.get_facecolor(), linewidths=0, zorder=_LAYER, gid="gap")
    if kind == "h" and look["linestyle"] != "none":
        base = np.nanmin(y) / 10 if ax.get_yscale() == "log" else 0
        spikes = np.stack([np.column_stack([x, np.full(len(x), base)]), np.column_stack([x, y])], axis=1)
        look["color"] = colours("col", 1 if given.col is None else given.col, len(x))[is_shown].tolist()
        collection = require("matplotlib.collections", "plot").LineCollection(spikes[is_shown], gid="line", **look)
        ax.add_collection(collection, autolim=False)
    if kind in "pbo":
        _draw_symbols(ax, x, y, given)


def _draw_symbols(ax: Any, x: Floats, y: Floats, given: Parameters) -> None:
    count, is_known = len(x), ~np.isnan(x + y)
    inks = _rgba(colours("col", 1 if given.col is None else given.col, count))
    fills = {"col": inks, "bg": _rgba(colours("bg", given.bg, count)), None: _rgba(np.array([CLEAR]))}
    codes, distinct = pd.factorize(recycled(entries("pch", 1 if given.pch is None else given.pch), count))
    widths, edge = POINT_SIZE * sizes("cex", given.cex, count), 0.8 * sizes("lwd", given.lwd, 1)[0]
    for code, shape in enumerate(map(symbol, distinct.tolist())):
        if shape is None:
            continue
        rows = np.flatnonzero(is_known & (codes == code))
        for marker in shape.markers:
            dots = ax.scatter(x[rows], y[rows], marker=marker, zorder=_LAYER, gid="data", color="black")
            areas = (shape.size * widths[rows]) ** 2
            dots.set(
                sizes=areas if np.ptp(areas if len(rows) else 0) else areas[:1],
                facecolor=_in_rows(fills[shape.fill], rows),
                edgecolor=_in_rows(inks, rows),
                linewidth=edge * shape.has_outline,
                rasterized=count > MOST_POINTS,
            )


def _rgba(spelled: Any) -> Floats:
    """The colours as numbers; one row if all are the same, which matplotlib draws much faster."""
    codes, distinct = pd.factorize(spelled)
    table = require("matplotlib.colors", "plot").to_rgba_array(distinct.tolist())
    return table if len(table) <= 1 else table[codes]


def _in_rows(rgba: Floats, rows: Any) -> Floats:
    return rgba if len(rgba) <= 1 else rgba[rows]
