"""The diagnostic and quantile plots, with R's graphical parameters."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...._support.argument_names import checked, in_full
from ...._support.errors import FormulapiError
from ...._support.extras import require
from ....fits.fit import Fit
from ....models.smooth.fit import GamFit
from ....models.survival.curves.results import SurvivalCurves
from ....plots.diagnostics import panel_numbers, plot_diagnostics
from ....plots.quantiles import finite_sample, matching_quantiles, probability_pair
from ....plots.termplot import termplot
from ....protocols import Model, model_of
from ....report.figures import canvas, pages
from ....tables.pairing import aligned
from ....vectors.inputs import as_numbers, as_switch, recycled
from ...smooth import plot_options
from ..statements.descriptive import quantile
from .axes import adjust, current_axes, finish, new_axes
from .coordinates import one_column, typed_names
from .marks import draw, line_looks
from .pairing import for_points
from .parameters import LAYOUT, NAMES, Parameters
from .vocabulary import entries

_diagnostics = checked(plot_diagnostics, "plot")
OF_POINTS = ("col", "bg", "pch", "cex")


def plot_of_fit(fit: Fit, which: Any, options: dict[str, Any]) -> Any:
    """The fit's diagnostic panels, restyled."""
    if "sub_caption" in options:
        options["main"] = options.pop("sub_caption")
    styling = {name: options.pop(name) for name in {*NAMES, *LAYOUT} - {"main", "ax"} if name in options}
    given, model = Parameters.of("plot", styling), model_of(fit, Model, "plot")
    options = in_full(plot_diagnostics, options)
    if which is not None and "which" in options:
        raise FormulapiError("`which` is given twice, by position and by name. Leave one out.")
    which = options.pop("which", which)
    if pages.is_divided() or options.get("ax") is not None:
        options["ax"] = canvas.panels(len(panel_numbers(model, which)), options.get("ax"))[1]
    figure = _diagnostics(fit, which, **options)
    for ax in options.get("ax") or figure.axes:
        if styling.keys() & OF_POINTS:
            restyle_points(ax, model, given)
        for line in ax.lines if styling.keys() & {"lwd", "lty"} else ():
            if line.get_gid() == "smooth":
                line.set(**line_looks(replace(given, col=line.get_color()))[0])
        adjust(ax, given)
    return ax.figure.figure


def plot_gam(x: Any, **options: Any) -> Any:
    """A gam's smooths, or any other fit's terms. `col` colours the curves; `pch` and `cex` mark the residuals."""
    styling = {name: options.pop(name) for name in {*NAMES, *LAYOUT} - {"ax"} if name in options}
    given, options = Parameters.of("plot", styling), plot_options(options)
    draws = x.plot if isinstance(x, GamFit) else partial(termplot, x)
    if not isinstance(x, GamFit):
        options = {"rug": True, "partial_resid": options.pop("residuals", False), **options}
    pyplot = require("matplotlib.pyplot", "plot")
    earlier = [ax for ax in pyplot.gcf().axes if ax.has_data()] if pyplot.get_fignums() else []
    figure = checked(draws, "plot", completes=True)(**options)
    for ax in (ax for ax in figure.axes if ax not in earlier):
        for line in (line for line in ax.lines if line.get_gid() == "fit" and styling.keys() & {"col", "lwd", "lty"}):
            line.set(**line_looks(given if "col" in styling else replace(given, col=line.get_color()))[0])
        for drawn in [each for each in ax.collections if each.get_gid() == "data" and styling.keys() & {"pch", "cex"}]:
            drawn.remove()
            x, y = np.asarray(drawn.get_offsets()).T
            draw(ax, x, y, replace(given, type="p", col="black"))
        adjust(ax, given)
    return figure


def plot_of_curves(curves: SurvivalCurves, options: dict[str, Any], add: bool = False) -> Any:
    """Survival curves as R draws them by default: black, with a band only for one, and no marks, legend or table."""
    function = "lines" if add else "plot"
    given = Parameters.of(function, {name: options.pop(name) for name in {*NAMES, *LAYOUT} if name in options})
    looks, ax = (
        line_looks(given, count := len(curves.labels)),
        current_axes(function, given) if add else new_axes(given),
    )
    own: Any = {"conf_int": count == 1, "mark_time": False, "risk_table": False, "legend": False} | options
    own |= {
        name: [look[key] for look in looks]
        for name, key in (("col", "color"), ("lty", "linestyle"), ("lwd", "linewidth"))
    }
    figure = curves.plot(**own, ax=ax, add=add)
    if not add:
        adjust(ax, given)
    return figure


def restyle_points(ax: Any, model: Model, given: Parameters) -> None:
    rows, counted = model.frame.rows, model.frame.counted_rows
    for drawn in [each for each in ax.collections if each.get_gid() == "data"]:
        if not isinstance(drawn, require("matplotlib.collections", "plot").PathCollection):
            continue
        x, y = np.asarray(drawn.get_offsets()).T

        def in_rows(name: str, value: Any, shown: int = len(x)) -> Any:
            if np.size(value) == 1:
                return value
            if len(value) == len(rows.table_index):
                value = entries(name, aligned(value, rows.table_index, name, rows.argument_role))
                value = value if rows.positions is None else value[rows.positions]
            if shown != len(counted):
                raise FormulapiError(f"Some rows are not drawn in this panel, so `{name}` must be a single value.")
            return recycled(entries(name, value), rows.count)[counted]

        drawn.remove()
        draw(ax, x, y, replace(given.by_point(in_rows), type="p"))


def qqnorm(y: Any, *, datax: bool = False, plot_it: bool = True, **parameters: Any) -> Any:
    """Draw a sample against the quantiles of the standard normal.

    Parameters
    ----------
    y : array_like
        Missing values are left out.
    datax : bool
        Whether the sample goes on the x axis.
    plot_it : bool
        If not, give the coordinates.
    **parameters
        As for `plot`.

    Returns
    -------
    matplotlib Figure or DataFrame

    Examples
    --------
    >>> qqnorm([1, 4, 9], pch=19, col="blue").axes[0].get_title()
    'Normal Q-Q Plot'
    """
    labels = {"main": "Normal Q-Q Plot", "xlab": "Theoretical Quantiles", "ylab": "Sample Quantiles"}
    given = Parameters.of("qqnorm", parameters, **labels).by_point(lambda name, value: for_points(name, value, y))
    up = finite_sample(one_column(y))
    across = matching_quantiles(up)
    if as_switch("datax", datax):
        across, up = up, across
        given = replace(given, xlab=given.ylab, ylab=given.xlab, xlim=given.ylim, ylim=given.xlim)
    if not as_switch("plot_it", plot_it):
        return pd.DataFrame({"x": across, "y": up}, y.index if isinstance(y, pd.Series) else None)
    ax = new_axes(given)
    draw(ax, across, up, given)
    return finish(ax, given)


def qqplot(x: Any, y: Any, plot_it: bool = True, **parameters: Any) -> dict[str, Any]:
    """Draw the sorted values of two samples against each other, and give them as `x` and `y`.

    The longer sample is interpolated to the length of the shorter.

    Examples
    --------
    >>> qqplot([1, 2, 3], [8, 0, 2, 4])["y"]
    array([0., 3., 8.])
    """
    samples = [np.sort(each[~np.isnan(each)]) for each in (as_numbers("x", x), as_numbers("y", y))]
    if not (count := min(map(len, samples))):
        raise FormulapiError("qqplot() needs a value that is not missing in each sample.")
    across, up = (np.interp(np.linspace(0, len(each) - 1, count), np.arange(len(each)), each) for each in samples)
    if as_switch("plot_it", plot_it):
        xlab, ylab = typed_names("qqplot", x=x, y=y)
        given = Parameters.of("qqplot", parameters, xlab=xlab, ylab=ylab)
        draw(ax := new_axes(given), across, up, given)
        finish(ax, given)
    return {"x": across, "y": up}


def qqline(
    y: Any,
    datax: bool = False,
    distribution: Callable[[Any], Any] = special.ndtri,
    probs: Any = (0.25, 0.75),
    qtype: int = 7,
    **parameters: Any,
) -> Any:
    """Add to a quantile plot the line through the quartiles.

    Parameters
    ----------
    y, datax
        As for `qqnorm`.
    distribution : function
        The theoretical quantiles of some probabilities.
    probs : pair of floats
        The probabilities of the two quantiles that the line joins.
    qtype : int
        The `type` of `quantile`.
    **parameters
        `col`, `lty`, `lwd` and `ax`.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> qqnorm([1, 4, 9]) is qqline([1, 4, 9], col=2)
    True
    """
    given, pair = Parameters.of("qqline", parameters), np.array(probability_pair(probs))
    sample = finite_sample(one_column(y))
    if given.ax is None and not require("matplotlib.pyplot", "plot").get_fignums():
        qqnorm(y, datax=datax)
    across, up = as_numbers("distribution", distribution(pair)), quantile(sample, pair, True, False, qtype)
    ax = current_axes("qqline", given)
    ends = np.column_stack([up, across] if as_switch("datax", datax) else [across, up])
    ax.axline(*map(tuple, ends), gid="reference", **line_looks(given)[0])
    return ax.figure.figure


plot_Gam = plot_gam
