"""R's `barplot` and `pie`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arrays import Floats
from ...._support.errors import FormulapiError, escaped
from ....report.figures import canvas
from ....tables.levels import label_of
from ....tables.pairing import counts_from_zero
from ....vectors.inputs import as_number, as_numbers, as_switch, as_vector, recycled
from .axes import annotate, current_axes, finish, new_axes, text_style
from .histograms import draw_bars
from .legends import legend
from .pairing import for_groups
from .palettes import gray_ramp
from .parameters import Parameters
from .scales import Scale
from .vocabulary import colours

_MOST_NAMED = 60
_SLICES = ("white", "lightblue", "mistyrose", "lightcyan", "lavender", "cornsilk")


def _names(given: Any, axis: int = 0) -> list[str]:
    index = given.axes[axis] if isinstance(given, pd.Series | pd.DataFrame) else None
    return [] if index is None or counts_from_zero(index) else [*map(label_of, index)]


def barplot(
    height: Any,
    width: Any = 1,
    space: Any = None,
    names_arg: Any = None,
    legend_text: Any = None,
    beside: bool = False,
    horiz: bool = False,
    *,
    border: Any = "black",
    axisnames: bool = True,
    cex_names: float | None = None,
    plot: bool = True,
    add: bool = False,
    args_legend: dict[str, Any] | None = None,
    **parameters: Any,
) -> Floats:
    """Draw bars, and give their midpoints.

    Parameters
    ----------
    height : array_like
        A vector, a table of counts, or a matrix whose columns are stacked or, with `beside`, are groups of bars.
    width, space : float or array_like
        The widths, and the gaps as shares of their mean. With `beside`, two gaps are those within and between groups.
    names_arg, axisnames, cex_names
        The names of the bars or groups, whether to show them, and their size.
    legend_text, args_legend
        The labels of a legend, or True for the rows' names; and more arguments of `legend`.
    beside, horiz, plot, add : bool
    border, **parameters
        As for `hist`.

    Returns
    -------
    ndarray
        With `beside`, of the matrix's shape.

    Examples
    --------
    >>> barplot([3, 1, 2]).round(1)
    array([0.7, 1.9, 3.1])
    """
    given, cells = Parameters.of("barplot", parameters), as_numbers("height", height)
    if not cells.size or cells.ndim > 2 or (isinstance(height, pd.Series) and height.index.nlevels > 1):
        raise FormulapiError("`height` must be a vector or a matrix of numbers, or a table of one or two variables.")
    is_matrix, is_flat = cells.ndim == 2, as_switch("horiz", horiz)
    is_grouped, cells = as_switch("beside", beside) and is_matrix, np.atleast_2d(cells)
    widths, gaps = (
        as_numbers("width", width).ravel(),
        as_numbers("space", ((0, 1) if is_grouped else 0.2) if space is None else space).ravel(),
    )
    if is_grouped and len(gaps) == 2:
        gaps = np.r_[gaps[1], [gaps[0]] * (len(cells) - 1)]
    count = cells.size if is_grouped else cells.shape[1]
    gaps, widths = recycled(gaps, count) * widths.mean(), recycled(widths, count)
    middles = np.cumsum(gaps + widths) - widths / 2
    shaped = middles.reshape(cells.shape, order="F") if is_grouped else middles
    if not as_switch("plot", plot):
        return shaped
    ax, rows = current_axes("barplot", given) if as_switch("add", add) else new_axes(given), _names(height)
    inks = (gray_ramp(len(cells)) if is_matrix else "gray") if given.col is None else given.col
    inks = for_groups("col", inks, rows) if rows and isinstance(inks, dict) else inks
    layers = 1 if is_grouped else len(cells)
    tops = (cells if is_grouped else np.cumsum(cells, axis=0)).ravel("F")
    left, right = np.repeat([middles - widths / 2, middles + widths / 2], layers, axis=1)
    fills = np.tile(colours("col", inks, layers), count) if layers > 1 else inks
    draw_bars(ax, left, right, tops - cells.ravel("F"), tops, replace(given, col=fills), border, is_flat)
    if (
        legend_text is not None
        and legend_text is not False
        and len(keys := rows if legend_text is True else as_vector("legend_text", legend_text))
    ):
        order = slice(None, None, -1 if is_matrix and is_grouped == is_flat else 1)  # as the bars lie
        shown = {"x": "topright", "legend": keys[order], "fill": colours("col", inks, len(keys))[order], "ax": ax}
        legend(**shown | {name.replace(".", "_"): value for name, value in (args_legend or {}).items()})
    if not add:
        names = _names(height, is_matrix) if names_arg is None else [*map(label_of, as_vector("names_arg", names_arg))]
        places = middles if len(names) == count else np.atleast_2d(shaped).mean(axis=0)
        if names and len(names) != len(places):
            raise FormulapiError(f"`names_arg` has {len(names)} names for {len(places)} bars. Give one for each.")
        along = name_places(ax, places, names if as_switch("axisnames", axisnames) else [], is_flat)
        finish(ax, given)
        along.set_tick_params(length=0, label1On=True)
        for label in along.get_ticklabels():
            label.set(**text_style(cex_names, None, None, 10))
    return shaped


def name_places(ax: Any, places: Any, names: Any, is_flat: bool = False, most: int = _MOST_NAMED) -> Any:
    """Name places along the x axis, or the y axis of a plot that lies flat. Gives that axis."""
    along, every = ax.yaxis if is_flat else ax.xaxis, -(-len(names) // most) or 1
    Scale.of_levels(names, places).mark(along)
    places, names = places[: len(names) : every], [str(name) for name in names[::every]]
    if names and not is_flat:
        canvas.name_levels(ax, places, names)
    else:
        canvas.name_ticks(along, places, names)
    return along


def pie(
    x: Any,
    labels: Any = None,
    *,
    clockwise: bool = False,
    init_angle: float | None = None,
    border: Any = "black",
    **parameters: Any,
) -> Any:
    """Draw a slice for each value, named by `labels` or by the values' own names.

    Examples
    --------
    >>> [each.get_text() for each in pie([1, 2], ["a", "b"]).axes[0].texts]
    ['a', 'b']
    """
    given, sizes = Parameters.of("pie", parameters, col=_SLICES), as_numbers("x", x).ravel()
    if not ((sizes >= 0).all() and 0 < sizes.sum() < np.inf):
        raise FormulapiError("A pie needs finite values of 0 or more, and one above 0.")
    names = _names(x) or range(1, len(sizes) + 1) if labels is None else [*as_vector("labels", labels)]
    ax = new_axes(given)
    ax.pie(
        sizes,
        labels=[escaped(label_of(name), "\n") for name in [*names, *[""] * len(sizes)][: len(sizes)]],
        colors=colours("col", given.col, len(sizes)),
        startangle=90 * clockwise if init_angle is None else as_number("init_angle", init_angle),
        counterclock=not as_switch("clockwise", clockwise),
        wedgeprops={"edgecolor": colours("border", border, 1)[0], "linewidth": 0.8},
        textprops=text_style(given.cex, None, None, 10) | canvas.PLAIN,
    )
    annotate(ax, given)
    return ax.figure.figure
