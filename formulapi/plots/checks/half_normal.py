"""The half-normal plot, which shows the values that stand out among leverages, distances or effects."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import whole_number
from ..._support.errors import FormulapiError
from ...inference.classical.samples import sample_of
from ...report.figures import canvas
from ...tables.pairing import paired_with, printed_labels
from ..marks import draw_points, name_points

_MOST_NAMED = 200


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
