"""Draws marginal means along one predictor, with a colour for each level of others and a panel for each group."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ..._support.extras import require
from ...frame.raw_columns import RawColumn
from ...inference.means.estimates import Estimates
from ...inference.means.grid.axes import groups_of
from ...inference.means.table import MeansTable
from ...report.figures import canvas
from ...report.figures.means import check_panel_count
from ..layers import colours_for
from ..marks import draw_rug, mark_axis, mark_two_values, positions

_MOST_TRACES = 20
_MOST_MARKS = 12  # more values than this make a curve with a band
_MOST_RUG = 1000
_DODGE = 0.07  # of the space between two levels


class Traces(NamedTuple):
    """The predictors of `estimates` that are neither `x` nor in `by` get colours."""

    estimates: Estimates
    x: RawColumn
    y_label: str
    has_intervals: bool = True
    has_rug: bool = False


def plot_traces(displays: Sequence[Traces], ax: Any = None) -> Any:
    counts = [len(each.estimates.groups()) for each in displays]
    check_panel_count(sum(counts))
    figure, axes = canvas.panels(sum(counts), ax)
    tables = [each.estimates.intervals() for each in displays]
    shown = [
        table._intervals()[:, : 3 if each.has_intervals else 1] for each, table in zip(displays, tables, strict=True)
    ]
    limits = canvas.limits_around(shown)  # one scale, so that the effects' sizes compare
    for each, table, numbers, end, count in zip(displays, tables, shown, np.cumsum(counts), counts, strict=True):
        _draw(each, table, numbers, limits, axes[end - count : end])
    return figure


def _draw(
    display: Traces, table: MeansTable, numbers: Floats, limits: tuple[float, float], axes: Sequence[Any]
) -> None:
    estimates, column = display.estimates, display.x
    names = [name for name in estimates.primary if name != column.name]
    traces, examples = groups_of([estimates.codes[name] for name in names], len(estimates))
    if len(examples) > _MOST_TRACES:
        raise FormulapiError(f"Colours tell {_MOST_TRACES} lines apart, not {len(examples):,}. Choose fewer values.")
    axis, colours = estimates.axes[column.name], colours_for(len(examples))
    places = positions(column, axis.values)
    is_curve = not column.is_discrete and len(places) > _MOST_MARKS
    gap = np.diff(np.sort(places)).min() if len(places) > 1 else 1.0
    dodge = 0 if is_curve or not display.has_intervals else gap * min(_DODGE, 0.6 / len(examples))
    x = places[estimates.codes[column.name]] + dodge * (traces - (len(examples) - 1) / 2)
    for each, rows in zip(axes, estimates.groups(), strict=True):
        mark_axis(column, each)
        for trace, colour in enumerate(colours):
            own: Integers = rows[traces[rows] == trace]
            own = own[np.argsort(x[own])]
            _draw_trace(each, x[own], np.clip(numbers[own], *limits), colour, is_curve)
        if np.isnan(numbers[rows, 0]).all():
            each.text(0.5, 0.5, "not estimable", color=canvas.GUIDE, ha="center", transform=each.transAxes)
        if display.has_rug and not column.is_discrete:
            seen = positions(column)[column.known][:: len(column.known) // _MOST_RUG + 1]
            draw_rug(each, seen[(places.min() <= seen) & (seen <= places.max())])
        each.set_ylim(limits)
        mark_two_values(column, each)
        canvas.label(each, y=display.y_label, title=table._labels(estimates.by, rows[:1], with_names=True)[0])
    if names:
        handles = [require("matplotlib.lines", "plot").Line2D([], [], color=colour, linewidth=2) for colour in colours]
        canvas.legend(axes[-1], handles, table._labels(names, examples), ", ".join(names), **canvas.BESIDE)


def _draw_trace(ax: Any, x: Floats, numbers: Floats, colour: Any, is_curve: bool) -> None:
    centre, *bounds = numbers.T
    ax.plot(
        x, centre, color=colour, linewidth=2 if is_curve else 1.4, marker=None if is_curve else "o", zorder=3, gid="fit"
    )
    if bounds and is_curve:
        ax.fill_between(x, *bounds, color=colour, alpha=0.2, linewidth=0, zorder=1, gid="confidence")
    elif bounds:
        ax.vlines(x, *bounds, color=colour, linewidth=4, alpha=0.35, zorder=2, gid="confidence")
