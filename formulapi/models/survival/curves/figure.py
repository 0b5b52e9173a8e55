"""The figure of survival curves, with what Pocock, Clayton and Altman (2002) ask for in a paper."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict
from weakref import WeakKeyDictionary

import numpy as np

from ...._support.argument_names import refuse_unknown
from ...._support.arguments import choose
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError, escaped
from ...._support.extras import require
from ....report.figures import canvas
from ..fit import divisor, finite_numbers
from .curve import Curve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCALES: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "surv": ("Survival probability", np.positive),
    "event": ("Cumulative incidence", lambda s: 1 - s),
    "cumhaz": ("Cumulative hazard", lambda s: -np.log(s)),
    "cloglog": ("Log cumulative hazard", lambda s: np.log(-np.log(s))),
}
_MOST_NAMED = 12  # curves in the legend and the table
_FIRST_LINE, _LINE = 42, 13  # points below the axes
_UNITS: WeakKeyDictionary[Any, float] = WeakKeyDictionary()  # the `xscale` of some axes, for curves that are added


class CurveStyle(TypedDict, total=False):
    conf_int: bool
    mark_time: bool
    risk_table: bool
    legend: bool
    fun: Literal["surv", "event", "cumhaz", "cloglog"]
    times: Any
    xscale: float
    labels: Sequence[str]
    col: Any
    lty: Any
    lwd: Any
    xlab: str
    ylab: str
    main: str
    xlim: Any
    ylim: Any
    ax: Any
    add: bool


def draw_curves(curves: Sequence[Curve], names: Sequence[str], style: CurveStyle) -> "Figure":
    refuse_unknown("plot", style, CurveStyle.__annotations__)
    fun = choose("fun", style.get("fun", "surv"), _SCALES)
    if len(names := list(style.get("labels", names))) != len(curves):
        raise FormulapiError(f"`labels` must name each of the {len(curves)} curves.")
    has_table = style.get("risk_table") and not style.get("add") and len(curves) <= _MOST_NAMED
    figure, ax = canvas.single(style.get("ax"), (6.8, 4.6 + (0.3 + len(curves) * _LINE / 72) * bool(has_table)))
    looks = [_look(style, place) for place in range(len(curves))]
    unit = _UNITS[ax] = divisor("xscale", style.get("xscale", _UNITS.get(ax, 1) if style.get("add") else 1))
    lines = [_draw(ax, curve, fun, unit, look, style) for curve, look in zip(curves, looks, strict=True)]
    if style.get("add"):
        return figure
    if fun == "cloglog":
        ax.set_xscale("log")
    else:
        origin, end = min(map(_outset, curves)) / unit, max(curve.time[-1] for curve in curves) / unit
        margin = 0.03 * (end - origin or 1)
        ax.set(xlim=(origin - margin, end + margin), ylim=(0, None if fun == "cumhaz" else 1.02))
    ax.set(**{name: _range(name, style.get(name)) for name in ("xlim", "ylim") if name in style})
    (low, high), ticks = ax.get_xlim(), finite_numbers("times", style.get("times", ax.get_xticks()))
    ax.set_xticks(ticks := ticks[(low <= ticks) & (ticks <= high)])
    ax.spines[["top", "right"]].set_visible(False)
    canvas.label(ax, style.get("xlab", "Time"), style.get("ylab", _SCALES[fun][0]), style.get("main"))
    if style.get("legend", 1 < len(curves) <= _MOST_NAMED):
        canvas.legend(ax, lines, names, loc="upper right" if fun == "surv" else "lower right")
    if has_table:
        _write(ax, "Number at risk", (0, "axes fraction"), 0, ha="left", fontweight="bold")
        for line, (curve, name, look) in enumerate(zip(curves, names, looks, strict=True), 1):
            _write(ax, name, (-0.03, "axes fraction"), line, ha="right", color=look["color"])
            for tick, count in zip(np.sort(ticks), curve.at(np.sort(ticks) * unit).n_risk, strict=True):
                _write(ax, f"{count:,.0f}", (tick, "data"), line, ha="center", gid="at risk")
    return figure


def _outset(curve: Curve) -> float:
    """On a scale such as age, the first entry is long after the origin."""
    return curve.origin if curve.at_risk is None else max(curve.origin, float(curve.at_risk.times[0]))


def _range(name: str, given: Any) -> tuple[float, ...]:
    if len(ends := finite_numbers(name, given)) != 2:
        raise FormulapiError(f"`{name}` must be two numbers.")
    return tuple(ends)


def _look(style: CurveStyle, place: int) -> dict[str, Any]:
    defaults = {"col": canvas.COLOURS, "lty": canvas.DASHES[place // len(canvas.COLOURS) % 4], "lwd": 1.5}
    given = (style.get(name, default) for name, default in defaults.items())
    picked = (each[place % len(each)] if isinstance(each, list | tuple | np.ndarray) else each for each in given)
    look = dict(zip(("color", "linestyle", "linewidth"), picked, strict=True))
    try:
        require("matplotlib.lines", "plot").Line2D([], [], **look)
    except (ValueError, TypeError) as error:
        raise FormulapiError(f"`col`, `lty` and `lwd` take matplotlib's values: {error}") from None
    return look


def _draw(ax: Any, curve: Curve, fun: str, unit: float, look: dict[str, Any], style: CurveStyle) -> Any:
    times = np.append(_outset(curve), curve.time) / unit
    with np.errstate(divide="ignore", invalid="ignore"):
        values, *ends = (_SCALES[fun][1](np.append(1, each)) for each in (curve.surv, curve.lower, curve.upper))
    values = np.append(0, curve.cumhaz) if fun == "cumhaz" else values
    (line,) = ax.plot(times, values, drawstyle="steps-post", gid="fit", **look)
    if style.get("conf_int", True):
        steps = (np.repeat(np.where(np.isfinite(end), end, np.nan), 2)[:-1] for end in ends)
        ax.fill_between(np.repeat(times, 2)[1:], *steps, color=look["color"], alpha=0.18, linewidth=0)
    if style.get("mark_time"):
        marked = np.flatnonzero(curve.n_censor) + 1
        ax.plot(times[marked], values[marked], "|", color=look["color"], markersize=7, gid="censored")
    return line


def _write(ax: Any, text: str, across: tuple[float, str], line: int, **look: Any) -> None:
    """An entry of the table below the axes."""
    place = {"xycoords": (across[1], "axes fraction"), "textcoords": "offset points", "annotation_clip": False}
    offset = 0, -_FIRST_LINE - line * _LINE
    ax.annotate(escaped(text), (across[0], 0), offset, va="top", fontsize="small", **place, **look, **canvas.PLAIN)
