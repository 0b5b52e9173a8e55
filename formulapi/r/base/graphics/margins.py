"""What goes on the edges of the current plot, and behind it."""

from typing import Any

import numpy as np

from ...._support.arguments import whole_number
from ...._support.errors import FormulapiError, escaped
from ....report.figures import canvas
from ....tables.levels import label_of
from ....vectors.inputs import as_number, as_numbers, as_switch, as_vector
from .axes import current_axes, set_frame, text_style
from .marks import line_looks
from .parameters import Parameters
from .scales import positions, scale_of

_SIDES = ("bottom", "left", "top", "right")
_LINE = 13  # the typographic points in a line of a margin


def _side(function: str, side: Any, given: Parameters) -> tuple[Any, str, Any]:
    """The current axes, the name of their side, and the axis that runs along it."""
    ax, place = current_axes(function, given), whole_number("side", side, 1, 4) - 1
    return ax, _SIDES[place], ax.yaxis if place % 2 else ax.xaxis


def axis(
    side: int,
    at: Any = None,
    labels: Any = True,
    tick: bool = True,
    line: Any = None,
    pos: Any = None,
    **parameters: Any,
) -> Any:
    """Add an axis below, left of, above or right of the plot (`side` 1 to 4), with `labels` at the places `at`.

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9], xaxt="n") is axis(1, at=[1, 2, 3], labels=["a", "b", "c"])
    True
    """
    given = Parameters.of("axis", parameters)
    ax, name, along = _side("axis", side, given)
    scale, limits = scale_of(along), {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    is_free = name in _SIDES[:2] and not along.majorTicks[0].label1.get_visible()
    owner = ax if is_free else (ax.secondary_yaxis if along is ax.yaxis else ax.secondary_xaxis)(name)
    drawn, is_switch = owner.yaxis if along is ax.yaxis else owner.xaxis, isinstance(labels, bool | np.bool_ | None)
    scale.mark(drawn)
    if at is not None:
        places = positions("at", at, scale).values.ravel()
        names = [label_of(each) for each in as_vector("labels", at if is_switch else labels)]
        if len(names) != len(places):
            raise FormulapiError(f"`labels` has {len(names)} names for {len(places)} places. Give one for each.")
        canvas.name_ticks(drawn, places[np.isfinite(places)], np.array(names, object)[np.isfinite(places)])
    elif not is_switch:
        raise FormulapiError("`labels` need their places. Give `at`.")
    drawn.set_tick_params(
        length=3.5 * as_switch("tick", tick), **{f"label{name}": not is_switch or labels is None or bool(labels)}
    )
    owner.spines[name].set_visible(tick or owner.spines[name].get_visible())
    if is_free and (pos is not None or line is not None):
        ax.spines[name].set_position(("outward", _LINE * as_number("line", line)) if pos is None else ("data", pos))
    turn = {"rotation": 90} if given.las in (2, 3) and along is ax.xaxis else {}
    for label in drawn.get_ticklabels():
        label.set(**turn, **text_style(given.cex_axis, given.col_axis, given.font_axis, 10))
    ax.set(**limits)  # ticks out of sight would move them
    return ax.figure.figure


def grid(nx: Any = None, ny: Any = "nx", col: Any = "lightgray", lty: Any = "dotted", **parameters: Any) -> Any:
    """Add lines at the ticks, or between `nx` by `ny` equal cells. NaN or 0 leaves out a direction.

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9]) is grid()
    True
    """
    given = Parameters.of("grid", parameters, col=col, lty=lty)
    ax, (look,) = current_axes("grid", given), line_looks(given)
    for along, count in ((ax.xaxis, nx), (ax.yaxis, nx if isinstance(ny, str) else ny)):
        if count is None:
            along.grid(True, **look)
        elif as_numbers("nx", count).ravel()[0] > 1:
            for share in np.linspace(0, 1, whole_number("nx", count, 1, 1000) + 1)[1:-1]:
                ends = ([share] * 2, [0, 1])[:: 1 if along is ax.xaxis else -1]
                ax.plot(*ends, transform=ax.transAxes, gid="grid", **look)
    return ax.figure.figure


def rug(x: Any, ticksize: float = 0.03, side: int = 1, lwd: float = 0.5, col: Any = 1, **parameters: Any) -> Any:
    """Mark each value with a tick along a side of the plot.

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9]) is rug([1, 4, 9], side=2)
    True
    """
    given = Parameters.of("rug", parameters, lwd=lwd, col=col)
    ax, name, along = _side("rug", side, given)
    places, size = positions("x", x, scale_of(along)).values.ravel(), as_number("ticksize", ticksize)
    ticks = (
        np.repeat(places, 3),
        np.tile([0, size, np.nan] if name in _SIDES[:2] else [1, 1 - size, np.nan], len(places)),
    )
    transform = ax.get_xaxis_transform() if along is ax.xaxis else ax.get_yaxis_transform()
    ax.plot(*ticks[:: 1 if along is ax.xaxis else -1], transform=transform, gid="rug", **line_looks(given)[0])
    return ax.figure.figure


def mtext(
    text: Any, side: int = 3, line: float = 0, outer: bool = False, at: Any = None, adj: Any = None, **parameters: Any
) -> Any:
    """Write in a margin of the plot, `line` lines out; with `outer`, in that of the page.

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9]) is mtext("squares", side=4)
    True
    """
    given = Parameters.of("mtext", parameters)
    ax, name, along = _side("mtext", side, given)
    look = text_style(given.cex, given.col, parameters.get("font"), 10) | canvas.PLAIN
    texts, figure = [escaped(label_of(each), "\n") for each in as_vector("text", text)], ax.figure.figure
    if as_switch("outer", outer):
        {"bottom": figure.supxlabel, "left": figure.supylabel}.get(name, figure.suptitle)(" ".join(texts), **look)
        return figure
    shares = np.nan_to_num(as_numbers("adj", 0.5 if adj is None else adj).ravel(), nan=0.5)
    places = shares if at is None else positions("at", at, scale_of(along)).values.ravel()
    turn, is_far = 1 if along is ax.xaxis else -1, name in _SIDES[2:]
    system = ("axes fraction" if at is None else "data", "axes fraction")[::turn]
    look |= {
        "rotation": 90 * (turn < 0),
        "rotation_mode": "anchor",
        "va": "bottom" if name in ("top", "left") else "top",
    }
    distances = _LINE * (as_numbers("line", line).ravel() + 0.2) * (1 if is_far else -1)
    columns: list[Any] = [texts, places, shares, distances]
    for row in range(max(map(len, columns)) * all(map(len, columns))):
        words, place, share, out = (column[row % len(column)] for column in columns)
        look["ha"] = ("left", "center", "right")[int(np.digitize(share, (0.25, 0.75)))]
        ax.annotate(words, (place, is_far)[::turn], (0, out)[::turn], system, "offset points", **look)
    return figure


def box(which: str = "plot", **parameters: Any) -> Any:
    """Draw a frame around the plot, in `col`, `lty` and `lwd`, on the sides that `bty` names.

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9], axes=False) is box()
    True
    """
    given = Parameters.of("box", parameters, bty="o")
    ax, (look,) = current_axes("box", given), line_looks(given)
    if which != "plot":
        raise FormulapiError("box() frames only the plot. Leave out `which`.")
    set_frame(ax, given.bty)
    ax.spines[:].set(**look)
    return ax.figure.figure
