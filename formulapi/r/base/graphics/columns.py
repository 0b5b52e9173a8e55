"""Plots of several columns: `matplot` with its relatives, and the matrix of scatterplots."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError, escaped
from ....report.figures import canvas, pages
from ....tables.pairing import paired_with
from ....vectors.inputs import as_switch, recycled
from ..statements.formulas import is_formula
from ..statements.inputs import Named, columns_of, is_table, pandas_array
from .axes import current_axes, finish, new_axes, plain_log_ticks, set_scales, text_style
from .coordinates import formula_variables, point_pairs, refuse_without_formula, typed_names
from .marks import draw
from .pairing import for_groups, for_points
from .parameters import Parameters
from .scales import positions
from .vocabulary import entries

_USUAL = {"lty": range(1, 6), "col": range(1, 7), "pch": "1234567890abcdefghijklmnopqrstuvwxyz"}
_MOST_PAIRED = 20


def matplot(x: Any = None, y: Any = None, *, add: bool = False, **parameters: Any) -> Any:
    """Plot each column of `y` against `x`, or against the matching column of `x`.

    Parameters
    ----------
    x, y : vector, matrix or table
        Given alone, either is drawn against its row numbers, or its index of times.
    add : bool
        Whether to add to the current plot.
    **parameters
        As for `plot`, but recycled over the columns, or by their names in a dict. By default each has its own colour,
        line type and digit.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> len(matplot([1, 2], [[1, 2, 3], [2, 4, 6]], type="l").axes[0].lines)
    3
    """
    return _draw_columns("matplot", x, y, as_switch("add", add), "p", parameters)


def matlines(x: Any = None, y: Any = None, **parameters: Any) -> Any:
    """`matplot` with ``add=True, type="l"``: a line for each column, such as a fit and its two bounds.

    Examples
    --------
    >>> import formulapi as fp
    >>> from formulapi.r import plot
    >>> cars = fp.data("cars")
    >>> band = fp.lm("dist ~ speed", cars).predict(interval="confidence")
    >>> plot(cars) is matlines(cars.speed, band, lty=[1, 2, 2], col="blue")
    True
    """
    return _draw_columns("matlines", x, y, True, "l", parameters)


def matpoints(x: Any = None, y: Any = None, **parameters: Any) -> Any:
    """`matplot` with ``add=True``: the points of each column.

    Examples
    --------
    >>> matplot([1, 6], type="n") is matpoints([1, 2], [[1, 2], [3, 4]], pch="ab")
    True
    """
    return _draw_columns("matpoints", x, y, True, "p", parameters)


def _columns(name: str, given: Any) -> Named:
    table = given if is_table(given) else pandas_array(name, given)
    return columns_of(table) if is_table(table) or table.ndim == 2 else [(name, table)]


def _draw_columns(function: str, x: Any, y: Any, adds: bool, kind: str, parameters: dict[str, Any]) -> Any:
    given = Parameters.of(function, parameters, **_USUAL, type=kind)
    x_name, y_name = typed_names(function, x=x, y=y)
    if y is None:
        x, y, y_name = None, x, x_name
    if x is None and isinstance(getattr(y, "index", None), pd.DatetimeIndex | pd.PeriodIndex):
        x, x_name = y.index, "Time"
    ups = _columns("y", paired_with(x, y, "y"))
    acrosses = [] if x is None else _columns("x", x)
    count = max(len(ups), len(acrosses))
    if not ups or len(ups) not in (1, count) or len(acrosses) not in (0, 1, count):
        raise FormulapiError(f"`x` has {len(acrosses)} columns and `y` has {len(ups)}. Give each as many, or one.")
    ax = current_axes(function, given) if adds else None
    series = [point_pairs([side[place % len(side)] for side in (acrosses, ups) if side], ax) for place in range(count)]
    by_column = {}
    for name in ("type", "pch", "col", "bg", "cex", "lty", "lwd"):
        value = getattr(given, name)
        if isinstance(value, dict | pd.Series):
            value = for_groups(name, value, [label for label, _ in (ups if len(ups) == count else acrosses)])
        is_spelled = name in ("type", "pch") and isinstance(value, str)  # a letter for each column
        by_column[name] = recycled(entries(name, list(value) if is_spelled else value), count).tolist()
    ax = ax or new_axes(given)
    for place, (across, up) in enumerate(series):
        draw(ax, across.values, up.values, replace(given, **{name: each[place] for name, each in by_column.items()}))
    if adds:
        return ax.figure.figure
    series[0][0].scale.mark(ax.xaxis)
    series[0][1].scale.mark(ax.yaxis)
    return finish(ax, given.otherwise(xlab="" if x is None else x_name, ylab=y_name))


def pairs_of_data(
    x: Any,
    labels: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    env: Any = None,
    panel: Any = None,
    lower_panel: Any = True,
    upper_panel: Any = True,
    gap: float = 1,
    cex_labels: float = 1.2,
    **parameters: Any,
) -> Any:
    """A scatterplot of each pair of columns. A panel is a function of x and y that adds to the current plot."""
    given = Parameters.of("pairs", parameters)
    if is_formula(x):
        variables, given = formula_variables(x, labels if data is None else data, subset, env, given)
        columns, labels = variables.left + variables.right, None if data is None else labels
    else:
        refuse_without_formula(subset)
        columns, given = _columns("x", x), given.by_point(lambda name, value: for_points(name, value, x))
    if labels is not None:
        if len(names := entries("labels", labels)) != len(columns):
            raise FormulapiError(f"`labels` has {len(names)} names for {len(columns)} columns. Give one for each.")
        columns = [(str(name), column) for name, (_, column) in zip(names, columns, strict=True)]
    lower, upper = (panel or True if each is True else each for each in (lower_panel, upper_panel))
    return scatter_matrix(columns, given, lower, upper, gap, cex_labels)


def scatter_matrix(
    columns: Named, given: Parameters, lower: Any = True, upper: Any = True, gap: float = 1, cex_labels: float = 1.2
) -> Any:
    count = len(columns)
    if not 2 <= count <= _MOST_PAIRED:
        raise FormulapiError(f"A matrix of scatterplots needs 2 to {_MOST_PAIRED} columns, not {count}. Pick some.")
    places = [positions(name, column) for name, column in columns]
    inches = min(3.5 + 0.9 * count, 14)
    figure = pages.new_figure(inches, inches)
    figure.set_layout_engine("none")  # the constrained layout takes seconds for this many axes
    edge, space = 0.6 / inches, 0.08 * gap
    grid = {"left": edge, "right": 1 - edge, "bottom": edge, "top": 1 - edge * (1 + 0.6 * bool(given.main))}
    axes = figure.subplots(count, count, gridspec_kw={**grid, "wspace": space, "hspace": space})
    small = replace(given, cex=np.asarray(entries("cex", given.cex), float) * (0.66 if count > 2 else 0.83))
    for (row, column), ax in np.ndenumerate(axes):
        across, up, painter = places[column], places[row], lower if row > column else upper
        set_scales(ax, given.log)
        draw(ax, across.values, up.values, small if row != column and painter is True else replace(small, type="n"))
        ax.margins(0.06)
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
        plain_log_ticks(ax)
        _ticks(ax, row, column, count)
        across.scale.mark(ax.xaxis)
        up.scale.mark(ax.yaxis)
        if row == column:
            name, look = escaped(columns[row][0]), text_style(cex_labels, None, None, 10)
            look["fontsize"] = min(look["fontsize"], 90 * (inches - 1.2) / count / max(len(name), 1))
            ax.text(0.5, 0.5, name, ha="center", va="center", transform=ax.transAxes, **look, **canvas.PLAIN)
        elif callable(painter):
            figure.sca(ax)
            painter(across.numbers, up.numbers)
        elif not painter:
            ax.set_visible(False)
    if given.main:
        figure.suptitle(escaped(str(given.main)), **canvas.PLAIN)
    return figure


def _ticks(ax: Any, row: int, column: int, count: int) -> None:
    """Show ticks as R does: on the outer edges only, and on alternate sides."""
    sides = {
        "bottom": row == count - 1 and column % 2 == 0,
        "top": row == 0 and column % 2 == 1,
        "left": column == 0 and row % 2 == 1,
        "right": column == count - 1 and row % 2 == 0,
    }
    for axis, is_shown in ((ax.xaxis, sides["bottom"] or sides["top"]), (ax.yaxis, sides["left"] or sides["right"])):
        axis.set_visible(is_shown)
    if any(sides.values()):
        ax.tick_params(which="both", labelsize=8, **sides, **{f"label{side}": shown for side, shown in sides.items()})
