"""R's `hist`, with its breaks and its cells closed on the right."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose
from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError, escaped
from ...._support.extras import require
from ....inference.classical.samples import refuse_idle
from ....numerics.quantiles import quantiles_of
from ....report.figures import canvas
from ....report.numbers import EPSILON
from ....tables.times import timestamps
from ....vectors.inputs import as_number, as_numbers, as_switch, recycled
from ..statements.inputs import numbers_of
from .axes import current_axes, finish, new_axes
from .coordinates import typed_names
from .marks import line_looks
from .parameters import Parameters
from .scales import positions, scale_of
from .vocabulary import colours, entries

_MOST_CELLS = 1_000_000
_FUZZ = 1e-7  # of a cell's width, so that 0.1 + 0.2 falls on the break 0.3
# From R's help for `pretty`: how strongly it favours each larger unit over the last.
_BIASES = {2: 1.5, 5: 2.75, 10: 1.5}
_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


@dataclass(frozen=True, eq=False)
class Histogram:
    """The result of `hist`. `figure` is None if nothing was drawn."""

    breaks: Floats
    counts: Integers
    density: Floats = field(repr=False)
    mids: Floats = field(repr=False)
    equidist: bool = field(repr=False)
    figure: Any = field(default=None, repr=False)


def hist(
    x: Any,
    breaks: Any = "Sturges",
    freq: bool | None = None,
    probability: bool | None = None,
    include_lowest: bool = True,
    right: bool = True,
    *,
    border: Any = "black",
    labels: Any = False,
    plot: bool = True,
    nclass: int | None = None,
    add: bool = False,
    **parameters: Any,
) -> Histogram:
    """Draw a histogram. Its breaks are round numbers and its cells are closed on the right, unlike NumPy's.

    Parameters
    ----------
    x : array_like
        Numbers, or dates, which count as in a model. Missing and infinite values are left out.
    breaks : str, int, array_like or function
        "Sturges", "Scott", "FD" or a number suggests how many cells, up to a million. An array gives their ends.
        For dates, also "days", "weeks", "months", "quarters" or "years".
    freq, probability : bool, optional
        Whether to show counts, or densities. By default counts, if the cells are equally wide.
    include_lowest, right : bool
        Whether the outermost break belongs to its cell, and whether cells are closed on the right.
    border : colour
    labels : bool or list of str
        What to write above the bars.
    plot, add : bool
        Whether to draw, and whether on the current plot.
    nclass : int, optional
        The same as a number for `breaks`.
    **parameters
        As for `plot`.

    Returns
    -------
    Histogram
        With `breaks`, `counts`, `density`, `mids` and `figure`.

    Examples
    --------
    >>> hist([1, 2, 2, 3, 9], plot=False).counts
    array([3, 1, 0, 0, 1])
    """
    given, (name,) = Parameters.of("hist", parameters, col="lightgray"), typed_names("hist", x=x)
    refuse_idle("beside `breaks`", nclass=nclass is not None and not (isinstance(breaks, str) and breaks == "Sturges"))
    refuse_idle("against `freq`", probability=probability is not None and probability == freq)
    values, scale = numbers_of("x", x).ravel(), positions("x", x).scale
    if scale.dates is not None and isinstance(breaks, str) and (period := _PERIODS.get(breaks.removesuffix("s"))):
        breaks, right = _period_starts(values * scale.dates.unit, scale.dates.timezone, period), False
    if scale.dates is not None and np.size(breaks) > 1:
        breaks = positions("breaks", breaks, scale).numbers
    found = counted(values, breaks if nclass is None else nclass, include_lowest, right)
    if not as_switch("plot", plot):
        return found
    if freq is None:
        freq = found.equidist if probability is None else not as_switch("probability", probability)
    heights = found.counts if as_switch("freq", freq) else found.density
    ax = current_axes("hist", given) if as_switch("add", add) else new_axes(given)
    ends = (scale_of(ax.xaxis) if add else scale).places(found.breaks)
    draw_bars(ax, ends[:-1], ends[1:], 0, heights, given, border)
    if labels is not False:
        texts = [f"{round(each, 3):.15g}" for each in heights] if labels is True else entries("labels", labels)
        for middle, height, words in zip(
            ends[:-1] + np.diff(ends) / 2, heights, recycled(np.asarray(texts), len(heights)), strict=True
        ):
            ax.text(middle, height, escaped(str(words)), ha="center", va="bottom", fontsize=9, **canvas.PLAIN)
    if not add:
        scale.mark(ax.xaxis)
        ax.locator_params(axis="y", integer=bool(freq), steps=[1, 2, 5, 10])
        finish(ax, given.otherwise(main=f"Histogram of {name}", xlab=name, ylab="Frequency" if freq else "Density"))
    return replace(found, figure=ax.figure.figure)


def draw_bars(
    ax: Any, left: Any, right: Any, bottom: Any, top: Any, given: Parameters, border: Any, is_flat: bool = False
) -> None:
    """Rectangles in one collection, which is quick however many they are."""
    corners = np.stack(np.broadcast_arrays(left, bottom, right, bottom, right, top, left, top), axis=-1)
    corners = corners.reshape(-1, 4, 2)[:, :, :: -1 if is_flat else 1]
    (look,) = line_looks(replace(given, col=None))
    del look["color"]
    inks = {"facecolor": colours("col", given.col, len(corners)), "edgecolor": colours("border", border, len(corners))}
    look |= {name: each.tolist() for name, each in inks.items()} | {"linewidth": 0.8 * look["linewidth"]}
    bars = require("matplotlib.collections", "plot").PolyCollection(corners, gid="bars", **look)
    (bars.sticky_edges.x if is_flat else bars.sticky_edges.y).append(0)
    ax.add_collection(bars)


def counted(values: Floats, breaks: Any = "Sturges", include_lowest: bool = True, right: bool = True) -> Histogram:
    if not len(known := np.sort(values[np.isfinite(values)])):
        raise FormulapiError("A histogram needs at least one finite number.")
    ends = _breaks(known, breaks(known.copy()) if callable(breaks) else breaks)
    widths = np.diff(ends)
    slack = _FUZZ * widths.min()
    edges = ends + (slack if as_switch("right", right) else -slack)
    below = np.searchsorted(known, edges, "right" if right else "left")
    if as_switch("include_lowest", include_lowest):
        outer = np.searchsorted(known, ends[0] - slack) if right else np.searchsorted(known, ends[-1] + slack, "right")
        below[0 if right else -1] = outer
    if (counts := np.diff(below)).sum() < len(known):
        raise FormulapiError(f"`breaks` must span the values, which run from {known[0]:g} to {known[-1]:g}.")
    is_even = bool(np.ptp(widths) < _FUZZ * np.ptp(ends))
    return Histogram(ends, counts, counts / len(known) / widths, ends[:-1] + widths / 2, is_even)


def _breaks(known: Floats, given: Any) -> Floats:
    if isinstance(given, str):
        given = _cell_count(known, choose("breaks", given.lower(), ("sturges", "scott", "fd", "freedman-diaconis")))
    if len(ends := np.sort(as_numbers("breaks", given).ravel())) > 1:
        if not np.isfinite(ends).all() or not np.diff(ends).all():
            raise FormulapiError("`breaks` must be finite and all different.")
        return ends
    if not 1 <= (count := as_number("breaks", ends)) <= _MOST_CELLS:
        raise FormulapiError(f"`breaks` asks for {count:g} cells. Give a number from 1 to {_MOST_CELLS:,}.")
    return _round_breaks(float(known[0]), float(known[-1]), int(count))


def _period_starts(seconds: Floats, timezone: Any, period: str) -> Any:
    """The starts of the calendar's periods that hold the moments, and of the next period."""
    clock = timestamps(seconds[np.isfinite(seconds)], timezone).tz_localize(None)
    if clock.empty:
        raise FormulapiError("A histogram needs at least one date that is not missing.")
    starts = pd.period_range(clock.min().to_period(period), clock.max().to_period(period) + 1).to_timestamp()
    return starts.tz_localize(timezone, ambiguous=np.ones(len(starts), bool), nonexistent="shift_forward")


def _cell_count(known: Floats, rule: str) -> float:
    """The number of cells by Sturges (1926), Scott (1979), or Freedman and Diaconis (1981)."""
    if rule == "sturges" or len(known) == 1:
        return math.ceil(math.log2(len(known)) + 1)
    if rule == "scott":
        width = 3.5 * np.std(known, ddof=1)
    else:  # twice the interquartile range or, if that is zero, the like from quantiles further out
        tails = 0.5 ** np.arange(2, 10)
        spreads = (quantiles_of(known, 1 - tails) - quantiles_of(known, tails)) / (1 - 2 * tails)
        width = next((each for each in spreads if each > 0), 3.5 * np.std(known, ddof=1))
    return max(1, math.ceil(np.ptp(known) / (width * len(known) ** (-1 / 3)))) if width > 0 else 1


def _round_breaks(low: float, high: float, count: int) -> Floats:
    """About `count` steps of 1, 2 or 5 times a power of ten."""
    size = max(abs(low), abs(high))
    is_flat = high - low <= 4 * count * EPSILON * size
    cell = 0.75 * ((9 + size / 10 if size > 10 else size) or 1) if is_flat else (high - low) / count
    unit = base = 10.0 ** math.floor(math.log10(cell))
    for multiple, bias in _BIASES.items():
        if multiple * base - cell < bias * (cell - unit):
            unit = multiple * base
    first, last = math.floor(low / unit + 1e-10), math.ceil(high / unit - 1e-10)
    if first == last:
        first, last = (first - 1, last) if first >= 0 else (first, last + 1)
    return np.arange(first, last + 1) * unit
