"""The axes that a plot goes on, and their limits, labels and frame."""

from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose, whole_number
from ...._support.errors import FormulapiError, escaped
from ...._support.extras import require
from ....report.figures import canvas, pages
from ....tables.levels import label_of
from ....vectors.inputs import as_number, as_switch, as_vector
from .parameters import Parameters, takes_overlay
from .scales import forget_scales, positions, scale_of
from .vocabulary import colours

_MARGIN = 0.04
_BOXES = {
    "o": "top right bottom left",
    "l": "bottom left",
    "7": "top right",
    "c": "top bottom left",
    "u": "right bottom left",
    "]": "top right bottom",
    "n": "",
}


def new_axes(given: Parameters) -> Any:
    """The axes given, else the page's next cell, else the current axes if still blank, else a new figure's."""
    pyplot, ax = require("matplotlib.pyplot", "plot"), given.ax
    if takes_overlay() and ax is None and pyplot.get_fignums() and pyplot.gcf().axes:
        ax = pyplot.gcf().add_subplot(pyplot.gca().get_subplotspec(), facecolor="none")
    if ax is None and not pages.is_divided() and pyplot.get_fignums():
        current = pyplot.gca()
        ax = current if not current.has_data() and current.get_autoscale_on() else None
    ax = canvas.single(ax)[1]
    forget_scales(ax)
    set_scales(ax, given.log)
    return ax


def set_scales(ax: Any, log: Any) -> None:
    if not isinstance(log, str) or set(log) - set("xy"):
        raise FormulapiError(f'`log` must be "x", "y" or "xy", not {log!r:.60}.')
    ax.set(**{f"{side}scale": "log" for side in log})


def plain_log_ticks(ax: Any) -> None:
    """Where there is room, 1, 2, 5, 10 as in R, in place of powers of ten. Set the limits first."""
    ticker = require("matplotlib.ticker", "plot")
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log" and (decades := np.ptp(np.log10(axis.get_view_interval()))) < 3:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)) if decades > 0.8 else ticker.AutoLocator())
            axis.set_major_formatter("{x:g}")
            axis.set_minor_locator(ticker.NullLocator())


def current_axes(function: str, given: Parameters) -> Any:
    if given.ax is not None:
        return canvas.single(given.ax)[1]
    pyplot = require("matplotlib.pyplot", "plot")
    if not pyplot.get_fignums() or not pyplot.gcf().axes:
        raise FormulapiError(f"{function}() adds to a plot, but none is open. Call plot() first, in the same cell.")
    return pyplot.gca()


def finish(ax: Any, given: Parameters) -> Any:
    """Fix the limits, which as in R do not grow with what is added later. Gives the figure."""
    ax.margins(x=_MARGIN * (given.xaxs != "i"), y=_MARGIN * (given.yaxs != "i"))
    ax.autoscale_view()
    if given.asp is not None and not np.isnan(given.asp):
        ax.set_aspect(as_number("asp", given.asp))
    if given.pty == "s":
        ax.set_box_aspect(1)
    has_frame = given.axes if given.frame_plot is None else given.frame_plot
    set_frame(ax, given.bty if as_switch("frame_plot", has_frame) else "n")
    adjust(ax, given)
    plain_log_ticks(ax)
    ax.set_autoscale_on(False)
    return ax.figure.figure


def set_frame(ax: Any, kind: str) -> None:
    for side, spine in ax.spines.items():
        spine.set_visible(side in _BOXES[choose("bty", str(kind).lower(), _BOXES)])


def adjust(ax: Any, given: Parameters) -> None:
    """Apply the limits, the labels and the look of the ticks."""
    for name, axis, limits, style, ticks in (
        ("x", ax.xaxis, given.xlim, given.xaxs, given.xaxt),
        ("y", ax.yaxis, given.ylim, given.yaxs, given.yaxt),
    ):
        if limits is not None:
            ax.set(**{f"{name}lim": _limits(f"{name}lim", limits, axis, _MARGIN * (style != "i"))})
        if ticks == "n" or not as_switch("axes", given.axes):
            axis.set_tick_params(which="both", length=0, label1On=False)
        look = text_style(given.cex_axis, given.col_axis, given.font_axis, 10)
        for label in axis.get_ticklabels() if look else ():
            label.set(**look)
    if given.las is not None:
        las = whole_number("las", given.las, 0, 3)
        for label in ax.get_xticklabels() if las >= 2 else ():
            label.set(rotation=90, ha="center", rotation_mode="default")
    if as_switch("ann", given.ann):
        annotate(ax, given)


def annotate(ax: Any, given: Parameters) -> None:
    """Write the title and the labels that are given."""
    below = _text(given.xlab)
    if given.sub is not None:
        below = f"{ax.get_xlabel() if below is None else below}\n{_text(given.sub)}"
    look = text_style(given.cex_lab, given.col_lab, given.font_lab, 10)
    for artist, text, style in (
        (ax.xaxis.label, below, look),
        (ax.yaxis.label, _text(given.ylab), look),
        (ax.title, _text(given.main), text_style(given.cex_main, given.col_main, given.font_main, 10)),
    ):
        artist.set(**style, **({} if text is None else {"text": text, **canvas.PLAIN}))


def text_style(cex: Any, col: Any, font: Any, size: float) -> dict[str, Any]:
    """matplotlib's properties for those that are given. `size` is in points, at a `cex` of 1."""
    style: dict[str, Any] = {} if cex is None else {"fontsize": size * as_number("cex", cex)}
    if col is not None:
        style["color"] = colours("col", col, 1)[0]
    if font is not None:
        face = whole_number("font", font, 1, 4)
        style |= {"fontweight": "normal" if face % 2 else "bold", "fontstyle": "italic" if face > 2 else "normal"}
    return style


def _text(given: Any) -> str | None:
    if given is None:
        return None
    lines = (label_of(line) for line in as_vector("main", given) if not pd.isna(line))
    return escaped("\n".join(lines), keep="\n")


def _limits(name: str, given: Any, axis: Any, margin: float) -> Any:
    ends, scale = positions(name, given, scale_of(axis)).values, axis.get_transform()
    if ends.shape != (2,) or not np.isfinite(ends).all() or (axis.get_scale() == "log" and ends.min() <= 0):
        raise FormulapiError(f"`{name}` must be two finite numbers, and positive ones on a log scale.")
    low, high = scale.transform(ends)
    room = margin * (high - low) if high != low else 1
    return scale.inverted().transform(np.array([low - room, high + room]))
