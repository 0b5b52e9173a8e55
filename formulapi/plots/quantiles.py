"""Normal and half-normal quantile plots."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from .._support.arguments import proportion, whole_number
from .._support.arrays import Floats
from .._support.errors import FormulapiError
from .._support.extras import require
from .._support.limits import MATRIX_SIZE
from ..inference.classical.samples import numbers_in, sample_of
from ..report.figures import canvas
from ..tables.pairing import paired_with, printed_labels
from .marks import draw_points, name_points

_MOST_NAMED = 200


def ppoints(n: Any, a: float | None = None) -> Floats:
    """The probabilities at which a quantile plot evaluates its distribution.

    Parameters
    ----------
    n : int or array
        The number of points, or a sample of that length.
    a : float, optional
        The i-th point is (i - a) / (n + 1 - 2a). By default 3/8 up to 10 points, and 1/2 for more.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.ppoints(3).round(3).tolist()
    [0.192, 0.5, 0.808]
    """
    count = whole_number("n", np.ravel(n).tolist()[0], 0, MATRIX_SIZE) if np.size(n) == 1 else np.size(n)
    if a is None:
        a = 3 / 8 if count <= 10 else 1 / 2
    elif a not in (0, 1):
        a = proportion("a", a)
    with np.errstate(invalid="ignore"):
        return (np.arange(1, count + 1) - a) / (count + 1 - 2 * a)


def half_normal_quantile(probabilities: Floats) -> Floats:
    return special.ndtri((1 + probabilities) / 2)


def matching_quantiles(sample: Floats, quantile: Callable[[Floats], Floats] = special.ndtri) -> Floats:
    """For each value, the distribution's quantile of the same rank; NaN for missing values."""
    count = np.count_nonzero(~np.isnan(sample))
    found = np.full(len(sample), np.nan)
    found[np.argsort(sample, kind="stable")[:count]] = quantile(ppoints(count))
    return found


def draw_reference_line(
    ax: Any, sample: Floats, quantile: Callable[[Floats], Floats] = special.ndtri, probs: Sequence[float] = (0.25, 0.75)
) -> None:
    """The line through two quantiles of the sample and of the distribution."""
    x, y = quantile(np.array(probs)), np.nanquantile(sample, probs)
    slope = (y[1] - y[0]) / (x[1] - x[0])
    ax.axline((x[0], y[0]), slope=slope, color=canvas.ACCENT, linewidth=1.2, gid="reference", zorder=1)


def qqnorm(
    y: Any,
    *,
    main: str = "Normal Q-Q Plot",
    xlab: str = "Theoretical Quantiles",
    ylab: str = "Sample Quantiles",
    ax: Any = None,
) -> Any:
    """Draw a sample against the quantiles of the standard normal.

    Parameters
    ----------
    y : array
        The sample. Missing values are left out.
    main, xlab, ylab : str
        The title and the axis labels.
    ax : matplotlib Axes, optional
        By default, a new figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.qqnorm(fp.data("cars")["dist"]).axes[0].get_title()
    'Normal Q-Q Plot'
    """
    sample = finite_sample(y)
    figure, ax = canvas.single(ax, (5.2, 4.6))
    draw_points(ax, matching_quantiles(sample), sample, shade_crowds=False)
    canvas.label(ax, xlab, ylab, main)
    return figure


def qqline(y: Any, *, probs: Sequence[float] = (0.25, 0.75), ax: Any = None) -> Any:
    """Add to a `qqnorm` plot the line through the quartiles.

    Parameters
    ----------
    y : array
        The sample. Missing values are left out.
    probs : pair of floats
        The probabilities of the two quantiles that the line joins.
    ax : matplotlib Axes, optional
        By default the current axes; if no figure is open, a new `qqnorm` plot.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> dist = fp.data("cars")["dist"]
    >>> figure = fp.qqnorm(dist)
    >>> fp.qqline(dist) is figure
    True
    """
    sample, pair = finite_sample(y), probability_pair(probs)
    if ax is None:
        pyplot = require("matplotlib.pyplot", "plot")
        ax = (pyplot.gcf() if pyplot.get_fignums() else qqnorm(sample)).gca()
    figure, ax = canvas.single(ax)
    draw_reference_line(ax, sample, probs=pair)
    return figure


def probability_pair(probs: Any) -> list[float]:
    pair = [proportion("probs", each) for each in np.ravel(probs).tolist()]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise FormulapiError(f"`probs` must be two different probabilities, such as (0.25, 0.75), not {probs!r}.")
    return pair


def finite_sample(y: Any) -> Floats:
    sample = numbers_in(y, "y")
    if np.isinf(sample).any() or np.isnan(sample).all():
        raise FormulapiError("`y` needs at least one number, and none that is infinite. Leave those out first.")
    return sample


def plot_half_normal(
    x: Any,
    nlab: int = 2,
    labs: Any = None,
    *,
    ylab: str = "Sorted Data",
    xlab: str = "Half-normal quantiles",
    main: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw the sizes of some values against the quantiles of the half-normal: `halfnorm` of R's faraway.

    Parameters
    ----------
    x : array or Series
        Missing values are left out.
    nlab : int
        How many of the largest to name.
    labs : list, optional
        A name for each value. By default the index of a Series, or else the positions counted from 1.
    ylab, xlab, main : str
        The axis labels and the title.
    ax : matplotlib Axes, optional
        By default, a new figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> leverages = fp.hat_values(fp.lm("mpg ~ wt + hp", fp.data("mtcars")))
    >>> [text.get_text() for text in fp.plot_half_normal(leverages, 1).axes[0].texts]
    ['Maserati Bora']
    """
    sizes, nlab = np.abs(sample_of(x, "x")), whole_number("nlab", nlab, 0, _MOST_NAMED)
    if labs is None:
        labs = printed_labels(x.index) if isinstance(x, pd.Series) else np.arange(len(sizes)) + 1
    count = np.count_nonzero(~np.isnan(sizes))
    if not count or np.shape(labs) != sizes.shape:
        raise FormulapiError("`x` needs at least one number, and `labs` a name for each of its values.")
    order = np.argsort(sizes, kind="stable")[:count]
    quantiles = special.ndtri((count + np.arange(1, count + 1)) / (2 * count + 1))
    figure, ax = canvas.single(ax, (5.2, 4.6))
    draw_points(ax, quantiles, sizes[order], shade_crowds=False)
    ax.update_datalim([(0, 0)])
    named, names = slice(max(count - nlab, 0), None), np.asarray(paired_with(x, labs, "labs"))
    name_points(ax, quantiles[named], sizes[order[named]], list(names[order[named]]))
    canvas.label(ax, xlab, ylab, main)
    return figure
