"""A forest plot of coefficients or their ratios (Lewis and Clarke 2001)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from .._support.extras import require
from ..design.design import INTERCEPT
from ..inference.comparison.columns import Key, keys_by_name
from ..inference.comparison.compare import compare_models
from ..protocols import Termwise, parts_of
from ..report.figures import canvas
from .layers import colours_for

_MOST_LINES = 150
_INCHES_PER_LINE = 0.27
_MARKERS = "soD^v"


def forest_plot(
    *fits: Any,
    exponentiate: bool = False,
    level: float = 0.95,
    vcov: Any = None,
    keep: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    names: Sequence[str] | None = None,
    digits: int = 2,
    ax: Any = None,
) -> Any:
    """Draw each coefficient with its `confint`, and write the numbers beside it. Several fits get a colour each.

    Parameters
    ----------
    *fits
        Fits with coefficients.
    exponentiate : bool
        Draw ratios on a log axis, as after a log or logit link.
    level : float
        The confidence level. An infinite limit is an arrow.
    vcov, keep, drop, labels, names, digits
        As for `compare_models`. Intercepts are drawn only if `keep` names them, or there is nothing else.
    ax : matplotlib Axes, optional
        By default, a new figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.glm("case ~ spontaneous + induced + education", "binomial", fp.data("infert"))
    >>> fp.forest_plot(fit, exponentiate=True).axes[0].get_xlabel()
    'Odds ratio (95% CI)'
    """
    if not isinstance(exponentiate, bool | np.bool_):
        raise FormulapiError("The fits share one axis, so `exponentiate` must be True or False.")
    shared = {"vcov": vcov, "keep": keep, "drop": drop, "labels": labels, "names": names, "digits": digits}
    table = compare_models(*fits, one_row=True, conf_level=level, exponentiate=exponentiate, **shared)
    keys, columns = list(table._layout.keys), table._columns
    keys = keys if keep is not None else [key for key in keys if key in _slopes(fits)] or keys
    lines = [
        (place + 0.8 * ((number + 0.5) / len(columns) - 0.5), number, column.coefficients[key])
        for place, key in enumerate(keys)
        for number, column in enumerate(columns.values())
        if key in column.coefficients
    ]
    if not 0 < len(lines) <= _MOST_LINES:
        raise FormulapiError(
            f"A forest plot has 1 to {_MOST_LINES} coefficients, not {len(lines)}. Choose with `keep`."
        )
    heights, owners, rows = zip(*lines, strict=True)
    with np.errstate(divide="ignore"):
        numbers = np.array([[row.estimate, row.conf_low, row.conf_high] for row in rows], float)
        numbers = np.log(numbers) if exponentiate else numbers
    tall = 1.4 + _INCHES_PER_LINE * max(len(keys) * len(columns) * (1 if len(columns) == 1 else 0.9), 3)
    figure, ax = canvas.single(ax, (7.8, tall))
    colours = colours_for(len(columns))
    handles = _draw(ax, np.array(heights), numbers, np.array(owners), colours, exponentiate)
    beside = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points", "va": "center", "size": "small"}
    for height, owner, row in lines:
        colour = canvas.DATA if len(columns) == 1 else colours[owner]
        text = table._in_one_row(row, names_p=True)
        ax.annotate(text, (1, height), (8, 0), color=colour, gid="numbers", **beside, **canvas.PLAIN)
    canvas.name_ticks(ax.yaxis, range(len(keys)), [table._label(name) for name, _ in keys])
    ax.set_ylim(len(keys) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    measures = {column.measure for column in columns.values() if column.coefficients}
    measure = measures.pop() if len(measures) == 1 else "Ratio"
    canvas.label(ax, f"{measure} ({canvas.percent(level)} CI)")
    if len(columns) > 1:
        canvas.legend(ax, handles, list(columns), loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
    return figure


def _slopes(fits: Sequence[Any]) -> set[Key]:
    """The coefficients that are not intercepts or thresholds."""
    found: set[Key] = set()
    for part in (part for fit in fits for part in parts_of(fit, "forest_plot").values()):
        every, named = keys_by_name([part])
        if isinstance(model := part._model, Termwise) and not model.design.parts:
            every = [key for label in model.design.labels for key in named.get(label, ())]
        found.update(key for key in every if not key[0].endswith(INTERCEPT))
    return found


def _draw(ax: Any, heights: Floats, numbers: Floats, owners: Any, colours: list[Any], is_log: bool) -> list[Any]:
    limits = np.array(canvas.limits_around([numbers, np.zeros(1)]))
    limits = limits.clip(-200, 200) if is_log else limits
    placed, handles = (np.exp if is_log else np.asarray)(np.vstack([numbers.clip(*limits), [0, *limits]])), []
    if is_log:
        ticker, decades = require("matplotlib.ticker", "plot"), np.ptp(limits) / np.log(10)
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(
            ticker.LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)) if decades > 0.9 else ticker.MaxNLocator(5)
        )
        ax.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        ax.xaxis.set_minor_locator(ticker.NullLocator())
    ax.axvline(placed[-1, 0], color=canvas.GUIDE, linestyle="--", linewidth=1, zorder=1)
    for number, colour in enumerate(colours):
        own, y = numbers[owners == number], heights[owners == number]
        centre, lower, upper = placed[:-1][owners == number].T
        ax.hlines(y, lower, upper, color=colour, linewidth=1.6, gid="interval")
        is_shown, marker = np.isfinite(own[:, 0]), _MARKERS[number % len(_MARKERS)]
        handles += ax.plot(centre[is_shown], y[is_shown], marker, color=colour, markersize=5.5, gid="estimate")
        for ends, is_open, arrow in ((lower, own[:, 1] < limits[0], "<"), (upper, own[:, 2] > limits[1], ">")):
            ax.plot(
                ends[is_open], y[is_open], arrow, color=colour, markersize=5, clip_on=is_open.sum() == 0, gid="open"
            )
    ax.set_xlim(placed[-1, 1:])
    return handles
