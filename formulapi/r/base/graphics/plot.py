"""R's `plot`, which picks the kind of plot from the kinds of its arguments."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.argument_names import by_name
from ...._support.errors import FormulapiError
from ....fits.fit import Fit
from ....models.smooth.fit import GamFit
from ....models.smooth.smoothing_spline.fit import SplineFit
from ....models.survival.curves.results import SurvivalCurves
from ....tables.text_numbers import are_misread_numbers, why_not_numbers
from ....tables.values import Factor
from ....vectors.counts import Counts, CrossCounts
from ....vectors.inputs import as_numbers
from ..generics.extractors import called
from ..statements.formulas import is_formula
from ..statements.inputs import Named, value_of
from ..statements.summaries import is_data
from ..statements.tabulation import table
from .axes import current_axes, finish, new_axes
from .bars import name_places
from .boxes import boxplot, split
from .categories import bar_plot, spine_plot
from .columns import scatter_matrix
from .coordinates import columns_given, formula_variables, is_series_in_time, point_pairs, typed_names
from .curves import curve
from .fits import plot_gam, plot_of_curves, plot_of_fit
from .histograms import counted
from .marks import draw
from .parameters import Parameters


def plot(x: Any, *arguments: Any, **options: Any) -> Any:
    """Start a new plot, of the kind that R would draw.

    Parameters
    ----------
    x, y
        Two vectors; or one, against its row numbers; a formula and its data; a table; a table of counts; a function
        with `from_` and `to`; or a fit or other result that has a `plot()`. A factor gives bars, boxes or a spine plot.
    data, subset, env
        As for `lm`. With a formula, `col`, `bg`, `pch` and `cex` may be R expressions in the data.
    type : {"p", "l", "b", "c", "o", "h", "s", "S", "n"}
    col, bg, pch, cex, lty, lwd
        R's colours, symbols, sizes and lines. The first four are recycled over the points.
    main, sub, xlab, ylab, xlim, ylim, log, asp, axes
        The labels and the axes.
    ax : matplotlib Axes, optional
        By default the next cell after `par(mfrow=)`, or the current axes if they are blank, or a new figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> plot("dist ~ speed", fp.data("cars"), pch=19, col="gray40").axes[0].get_xlabel()
    'speed'
    >>> len(plot(fp.lm("dist ~ speed", fp.data("cars")), which=1).axes)
    1
    """
    if isinstance(x, Fit) and type(x).plot is Fit.plot and len(arguments) <= 1:
        return plot_of_fit(x, arguments[0] if arguments else None, options)
    if isinstance(x, GamFit) and not arguments:
        return plot_gam(x, **options)
    if isinstance(x, SurvivalCurves):
        return plot_of_curves(x, by_name("plot", ["conf_int"], arguments, options))
    if x is None:  # R's idiom for an empty plot
        x = np.nan
    if is_formula(x):
        return _plot_formula(x, by_name("plot", ["data"], arguments, options))
    if inspect.isroutine(x) or isinstance(x, np.ufunc):
        options = {"ylab": typed_names("plot", x=x)[0]} | by_name("plot", ["from_", "to"], arguments, options)
        curve(x, **options)
        return current_axes("plot", Parameters(ax=options.get("ax"))).figure.figure
    if not is_data(x) and not isinstance(x, SplineFit):
        return called(x, "plot", *arguments, **options)
    options = by_name("plot", ["y", "type"], arguments, options)
    y = options.pop("y", None)
    if y is None and isinstance(x, Counts | CrossCounts):
        return _plot_counts(x, Parameters.of("plot", options))
    if is_formula(y):
        return _plot_formula(y, by_name("plot", ["data"], [x], options))
    options.pop("data", None)  # as in R, only a formula looks in it
    given, of_boxes = _parameters(options)
    if y is None and is_series_in_time(x):
        given = given.otherwise(type="l")
    columns, given = columns_given("plot", x, y, given)
    # Of two vectors, R draws a factor on the y axis by its codes.
    return _plot_columns(columns, given, of_boxes, y is None or _is_factor(*columns[0]))


def _parameters(options: dict[str, Any]) -> tuple[Parameters, dict[str, Any]]:
    """The graphical parameters, and the arguments that only boxes have."""
    own = inspect.signature(boxplot).parameters.keys() - {"x", "others", "parameters", "data", "subset", "env"}
    of_boxes = {name: options.pop(name) for name in own & options.keys()}
    return Parameters.of("plot", options), of_boxes


def _is_factor(name: str, column: Any) -> bool:
    value = value_of(name or "x", column)
    if isinstance(value, Factor) and value.is_text:
        counts = np.bincount(value.codes + 1, minlength=len(value.levels) + 1)[1:]
        if are_misread_numbers(value.levels, counts):
            raise FormulapiError(f"`{name}` holds numbers read as text. {why_not_numbers(value.levels)}")
    return isinstance(value, Factor)


def _plot_formula(formula: str, options: dict[str, Any]) -> Any:
    data, subset, env = (options.pop(name, None) for name in ("data", "subset", "env"))
    given, of_boxes = _parameters(options)
    variables, given = formula_variables(formula, data, subset, env, given)
    if len(variables.left) > 1:
        raise FormulapiError("plot() needs one variable on the left of the ~. For several, use matplot() or pairs().")
    if not variables.left or not variables.right:
        return _plot_columns(variables.left + variables.right, given, of_boxes)
    return [_plot_columns([each, *variables.left], given, of_boxes) for each in variables.right][-1]


def _plot_columns(columns: Named, given: Parameters, of_boxes: dict[str, Any], may_be_spine: bool = True) -> Any:
    are_factors, names = [_is_factor(*column) for column in columns], [name for name, _ in columns]
    if are_factors == [True]:
        return bar_plot(table(columns[0][1]), given, of_boxes.get("border", "black"))
    if are_factors == [True, False]:
        point_pairs(columns)
        xlab, ylab = names[:: -1 if of_boxes.get("horizontal") else 1]
        chosen = vars(given.otherwise(xlab=xlab, ylab=ylab))
        return boxplot(dict(split(columns[1], columns[:1])), **of_boxes, **chosen).figure
    if of_boxes:
        raise FormulapiError(f"`{min(of_boxes)}` is an argument of boxplots, but this is not one. Leave it out.")
    if len(columns) > 2:
        return scatter_matrix(columns, given)
    across, up = point_pairs(columns)
    given = given.otherwise(xlab=names[0] if len(names) == 2 else "Index", ylab=names[-1])
    if are_factors == [True, True]:
        return spine_plot(table(columns[0][1], columns[1][1]), given)
    if are_factors == [False, True] and may_be_spine:
        breaks = counted(across.values).breaks
        cells = pd.cut(across.values, np.r_[-np.inf, breaks[1:-1], np.inf])
        return spine_plot(table(cells, columns[1][1]), given, breaks)
    if not np.isfinite(across.values + up.values).any() and (given.xlim is None or given.ylim is None):
        raise FormulapiError("There is no finite point to draw. For an empty plot, give `xlim` and `ylim`.")
    ax = new_axes(given)
    draw(ax, across.values, up.values, given)
    across.scale.mark(ax.xaxis)
    up.scale.mark(ax.yaxis)
    return finish(ax, given)


def _plot_counts(counts: Any, given: Parameters) -> Any:
    if isinstance(counts, CrossCounts):
        return spine_plot(counts, given.otherwise(xlab=counts.index.name, ylab=counts.columns.name))
    if counts.index.nlevels > 1:
        raise FormulapiError("plot() draws tables of one or two variables. Tabulate fewer.")
    columns, given = columns_given("plot", counts, None, given.otherwise(type="h"))
    across, up = point_pairs(columns)
    ax = new_axes(given)
    draw(ax, across.values, up.values, replace(given, lwd=2 * as_numbers("lwd", given.lwd)))
    name_places(ax, across.values, counts.index)
    return finish(ax, given.otherwise(xlab=counts.index.name, ylab=columns[1][0], ylim=(0, counts.max())))


plot_lm = plot
