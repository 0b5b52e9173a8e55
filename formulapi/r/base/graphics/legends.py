"""R's `legend`."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np

from ...._support.argument_names import refuse_unknown
from ...._support.arguments import choose, whole_number
from ...._support.errors import FormulapiError
from ...._support.extras import require
from ....report.figures import canvas
from ....tables.levels import label_of
from ....vectors.inputs import as_number, as_numbers, as_switch, as_vector, recycled
from .axes import current_axes
from .marks import POINT_SIZE, line_looks, sizes
from .pairing import for_groups
from .parameters import Parameters
from .scales import positions, scale_of
from .vocabulary import CLEAR, colours, entries, symbol

_PLACES = {
    "topleft": "upper left",
    "top": "upper center",
    "topright": "upper right",
    "left": "center left",
    "center": "center",
    "right": "center right",
    "bottomleft": "lower left",
    "bottom": "lower center",
    "bottomright": "lower right",
}
_FINER_POINTS = "adj angle density merge pt_lwd text_font text_width title_adj title_cex title_col title_font".split()  # noqa: SIM905


def legend(
    x: Any,
    y: Any = None,
    legend: Any = None,
    fill: Any = None,
    col: Any = 1,
    border: Any = "black",
    lty: Any = None,
    lwd: Any = None,
    pch: Any = None,
    *,
    bty: str = "o",
    bg: Any = "white",
    box_lty: Any = 1,
    box_lwd: float = 1,
    box_col: Any = "gray70",
    pt_bg: Any = None,
    cex: float = 1,
    pt_cex: Any = None,
    text_col: Any = 1,
    x_intersp: float = 1,
    y_intersp: float = 1,
    seg_len: float = 2,
    ncol: int = 1,
    horiz: bool = False,
    title: str | None = None,
    inset: Any = 0,
    xpd: bool | None = None,
    xjust: float = 0,
    yjust: float = 1,
    ax: Any = None,
    **style: Any,
) -> Any:
    """Add a legend to the current plot. Earlier ones stay.

    Parameters
    ----------
    x, y : str or float
        A place such as "topleft", or the coordinates of the top left corner.
    legend : array_like
        The labels. After a named place, they may come second.
    fill, border : colours
        For a box beside each label.
    col, lty, lwd, pch, pt_bg, pt_cex
        For a line, if `lty` or `lwd` is given, and a symbol, if `pch` is. All are recycled over the labels, or
        go by them in a dict.
    bty, bg, box_lty, box_lwd, box_col
        The frame; ``bty="n"`` leaves it out.
    cex, text_col, x_intersp, y_intersp, seg_len, ncol, horiz, title
        The size, colour, spacing and arrangement of the labels.
    inset : float or pair
        The distance from the edges, as a share of the plot. Whatever `xpd`, a negative one leads outside.
    xpd : bool, optional
    xjust, yjust : float
        The point of the legend that stands at the coordinates: 0 is its left or bottom, and 1 its right or top.
    ax : matplotlib Axes, optional
    **style
        Finer points such as `text_font` and `merge` are accepted and left to matplotlib.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9]) is legend("topleft", ["data", "fit"], pch=[1, None], lty=[None, 1])
    True
    """
    refuse_unknown("legend", style, [*_FINER_POINTS, *inspect.signature(_legend).parameters])
    if legend is None:
        y, legend = None, y
    if not (names := [label_of(name) for name in as_vector("legend", legend)]):
        raise FormulapiError('legend() needs a place and labels, as in legend("topleft", legend=["a", "b"]).')
    count, size = len(names), as_number("cex", cex)
    keyed = {
        "col": col,
        "fill": fill,
        "pch": pch,
        "lty": lty,
        "lwd": lwd,
        "pt_bg": pt_bg,
        "pt_cex": pt_cex,
        "text_col": text_col,
    }
    col, fill, pch, lty, lwd, pt_bg, pt_cex, text_col = (for_groups(*each, names) for each in keyed.items())
    given = Parameters(col=col, bg=pt_bg, pch=pch, cex=size if pt_cex is None else pt_cex, ax=ax)
    ax, keys = current_axes("legend", given), []
    if fill is not None:
        patch = require("matplotlib.patches", "plot").Patch
        inks = zip(colours("fill", fill, count), colours("border", border, count), strict=True)
        keys.append([(patch(facecolor=inside, edgecolor=edge, linewidth=0.8),) for inside, edge in inks])
    has_lines = lty is not None or lwd is not None
    if has_lines:
        looks = line_looks(replace(given, lty=1 if lty is None else lty, lwd=1 if lwd is None else lwd), count)
        keys.append([(_key(**look),) for look in looks])
    keys.append(_symbol_keys(given, count))
    handles = [sum(parts, (_key(linestyle="none"),)) for parts in zip(*keys, strict=True)]
    if (earlier := ax.get_legend()) is not None:
        ax.add_artist(earlier).set_clip_on(False)
    box = canvas.legend(
        ax,
        handles,
        names,
        None if title is None else str(title),
        frameon=bty != "n",
        fancybox=False,
        fontsize=9 * size,
        title_fontsize=9 * size,
        labelcolor=colours("text_col", text_col, count).tolist(),
        ncols=count if as_switch("horiz", horiz) else whole_number("ncol", ncol),
        handlelength=1.3 * as_number("seg_len", seg_len) if has_lines else 1,
        handletextpad=0.8 * as_number("x_intersp", x_intersp),
        labelspacing=1.5 * as_number("y_intersp", y_intersp) - 1,
        **_place(ax, x, y, inset, xjust, yjust),
    )
    box.set_in_layout(y is None and isinstance(x, str))  # coordinates may lie far outside the plot
    (edge,) = line_looks(Parameters(col=box_col, lty=box_lty, lwd=box_lwd))
    box.get_frame().set(alpha=None, facecolor=colours("bg", bg, 1)[0], edgecolor=edge.pop("color"), **edge)
    return ax.figure.figure


_legend = legend  # inside the function, that name is the labels


def _key(**look: Any) -> Any:
    return require("matplotlib.lines", "plot").Line2D([], [], **look)


def _symbol_keys(given: Parameters, count: int) -> list[tuple[Any, ...]]:
    shapes = recycled(entries("pch", list(given.pch) if isinstance(given.pch, str) else given.pch), count).tolist()
    inks, backgrounds = colours("col", given.col, count), colours("pt_bg", given.bg, count)
    keys: list[tuple[Any, ...]] = []
    for pch, ink, bg, size in zip(shapes, inks, backgrounds, sizes("pt_cex", given.cex, count), strict=True):
        if (shape := symbol(pch)) is None:
            keys.append(())
            continue
        inside = {"col": ink, "bg": bg, None: CLEAR}[shape.fill]
        look = {"ms": POINT_SIZE * size * shape.size, "mec": ink, "mfc": inside, "mew": 0.8 * shape.has_outline}
        keys.append(tuple(_key(linestyle="none", marker=marker, **look) for marker in shape.markers))
    return keys


def _place(ax: Any, x: Any, y: Any, inset: Any, xjust: float, yjust: float) -> dict[str, Any]:
    if y is None and not isinstance(x, str):  # as in `plot`, lone values stand against their row numbers
        x, y = (x["x"], x["y"]) if isinstance(x, dict) else (np.arange(np.size(x)) + 1, x)
    if y is None:
        across, up = recycled(as_numbers("inset", inset), 2)
        return {"loc": _PLACES[choose("x", x, _PLACES)], "bbox_to_anchor": (across, up, 1 - 2 * across, 1 - 2 * up)}
    corner = positions("x", x, scale_of(ax.xaxis)).values.min(), positions("y", y, scale_of(ax.yaxis)).values.max()
    across, up = np.digitize([as_number("xjust", xjust), 1 - as_number("yjust", yjust)], (0.25, 0.75))
    return {
        "loc": [*_PLACES.values()][3 * up + across],
        "bbox_to_anchor": corner,
        "bbox_transform": ax.transData,
        "borderaxespad": 0,
    }
