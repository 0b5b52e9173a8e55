"""A summary of the response at each pair of levels of two factors."""

from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from .._support.arguments import choose
from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..inference.classical.groups import factor_beside, in_level_order, response_and_groups
from ..inference.classical.samples import (
    name_of,
    refuse_formula_arguments,
    sample_of,
    table_given,
)
from ..report.figures import canvas
from ..tables.levels import as_factor
from ..tables.pairing import paired_with
from ..tables.values import Factor
from ..vectors.inputs import as_number

_MOST_LEVELS, _MOST_TRACES = 500, 32
_MARKERS = "os^Dv"
Marks = Literal["b", "o", "l", "p"]


def plot_interaction(
    x_factor: Any,
    trace_factor: Any = None,
    response: Any = None,
    fun: Callable[..., float] | None = None,
    type: Marks = "b",
    legend: bool = True,
    *,
    trace_label: str | None = None,
    fixed: bool = False,
    xlab: str | None = None,
    ylab: str | None = None,
    main: str | None = None,
    ylim: Any = None,
    data: Any = None,
    ax: Any = None,
) -> Any:
    """Draw the mean response across one factor, with a line for each level of another: R's `interaction.plot`.

    Lines that are not parallel show an interaction. Rows with a missing value are left out.

    Parameters
    ----------
    x_factor, trace_factor, response : array or Series
        The factor along the axis, that of the lines, and the response. Or `"response ~ x * trace"` and the data.
    fun : function, optional
        The summary of each cell's values; by default their mean.
    type : {"b", "o", "l", "p"}
        Both points and lines, the same, only lines, or only points.
    legend : bool
    trace_label, xlab, ylab, main : str, optional
        The legend's title, the axis labels and the title.
    fixed : bool
        List the lines in the order of their levels, not of their right-hand ends.
    ylim : pair of floats, optional
    data : table, optional
    ax : matplotlib Axes, optional
        By default, a new figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.plot_interaction("len ~ dose * supp", fp.data("ToothGrowth")).axes[0].get_ylabel()
    'mean of len'
    """
    type = choose("type", type, get_args(Marks))
    if isinstance(x_factor, str):
        rows = table_given(trace_factor, data), None, None, None
        name, values, by = response_and_groups(x_factor, rows, 'plot_interaction needs "response ~ x * trace"', 2, 2)
        factors, names = list(map(as_factor, by.values())), [*by, name]
    else:
        refuse_formula_arguments(data=data)
        values, given = sample_of(response, "response"), {"x_factor": x_factor, "trace_factor": trace_factor}
        paired_with(x_factor, trace_factor, "trace_factor")
        factors = [factor_beside(response, len(values), each, name) for name, each in given.items()]
        names = [name_of(each, name) for name, each in (*given.items(), ("response", response))]
    across, traces = map(in_level_order, factors)
    cells = _cells(values, across, traces, fun)
    figure, ax = canvas.single(ax)
    numbers = pd.to_numeric(pd.Series(across.levels), errors="coerce").to_numpy(float)
    places = numbers if factors[0].is_ordered and np.isfinite(numbers).all() else np.arange(len(numbers))
    lines = [
        ax.plot(
            places,
            row,
            color=canvas.COLOURS[number % len(canvas.COLOURS)],
            linestyle=""
            if type == "p"
            else canvas.DASHES[(number + number // len(canvas.COLOURS)) % len(canvas.DASHES)],
            marker="" if type == "l" else _MARKERS[number % len(_MARKERS)],
            gid="trace",
            label=traces.levels[number],
        )[0]
        for number, row in enumerate(cells)
    ]
    canvas.name_levels(ax, places, across.levels)
    ax.set_ylim(ylim)
    summary = "mean" if fun is None else getattr(fun, "__name__", "summary").strip("<>")
    canvas.label(ax, names[0] if xlab is None else xlab, f"{summary} of {names[2]}" if ylab is None else ylab, main)
    if legend:
        order = np.arange(len(lines)) if fixed else np.argsort(-cells[:, -1], kind="stable")
        title, shown = names[1] if trace_label is None else trace_label, [traces.levels[place] for place in order]
        canvas.legend(ax, [lines[place] for place in order], shown, title, **canvas.BESIDE)
    return figure


def _cells(values: Floats, across: Factor, traces: Factor, fun: Callable[..., float] | None) -> Floats:
    """The summary of each cell, with a row for each trace and NaN where there are no values."""
    height, width = len(traces.levels), len(across.levels)
    if not (0 < height <= _MOST_TRACES and 0 < width <= _MOST_LEVELS):
        raise FormulapiError(
            f"The factors have {width:,} and {height:,} levels; the limits are {_MOST_LEVELS} and {_MOST_TRACES}. "
            "Group a numeric variable with cut()."
        )
    complete = (across.codes >= 0) & (traces.codes >= 0) & ~np.isnan(values)
    groups = pd.Series(values[complete]).groupby((traces.codes * width + across.codes)[complete])
    found = (
        groups.mean()
        if fun is None
        else pd.Series({cell: as_number("fun", fun(part.to_numpy())) for cell, part in groups})
    )
    return np.asarray(found.reindex(range(height * width)), float).reshape(height, width)
