"""The functions that add to the current plot."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import whole_number
from ...._support.arrays import Floats
from ...._support.caller import warn
from ...._support.errors import FormulapiError, escaped
from ....fits.fit import Fit
from ....models.mixed.fit import MixedFit
from ....models.survival.curves.results import SurvivalCurves
from ....protocols import Model, model_of
from ....report.figures import canvas
from ....tables.levels import label_of
from ....tables.pairing import is_numbered
from ....tables.values import Times
from ....vectors.inputs import as_numbers, as_switch, as_vector, recycled
from ..generics.extractors import coef as coefficients_of
from ..statements.formulas import is_formula
from .axes import annotate, current_axes, text_style
from .coordinates import coordinates
from .fits import plot_of_curves
from .margins import mtext
from .marks import draw, line_looks, sizes
from .parameters import Parameters
from .scales import Scale, positions, scale_of
from .vocabulary import colours

# By `pos`: the direction of the offset, and the alignment across and up.
_BESIDE = {
    1: ((0, -1), "center", "top"),
    2: ((-1, 0), "right", "center"),
    3: ((0, 1), "center", "bottom"),
    4: ((1, 0), "left", "center"),
}


def points(
    x: Any, y: Any = None, type: str = "p", *, data: Any = None, subset: Any = None, env: Any = None, **parameters: Any
) -> Any:
    """Add points to the current plot, and give its figure. The arguments are those of `plot`.

    Examples
    --------
    >>> from formulapi.r import plot
    >>> figure = plot([1, 2, 3], [1, 4, 9])
    >>> points(2, 6, pch=19, col="red") is figure
    True
    """
    return _add("points", x, y, data, subset, env, Parameters.of("points", parameters, type=type))


def lines(
    x: Any, y: Any = None, type: str = "l", *, data: Any = None, subset: Any = None, env: Any = None, **parameters: Any
) -> Any:
    """As `points`, but by default a line through them, in the order given. It also draws the result of `survfit`.

    Examples
    --------
    >>> from formulapi.r import lowess, plot
    >>> x, y = [1, 2, 3, 4], [1, 4, 9, 15]
    >>> plot(x, y) is lines(lowess(x, y), col="red", lty=2)
    True
    """
    if isinstance(x, SurvivalCurves):
        return plot_of_curves(x, parameters, add=True)
    return _add("lines", x, y, data, subset, env, Parameters.of("lines", parameters, type=type))


def _add(function: str, x: Any, y: Any, data: Any, subset: Any, env: Any, given: Parameters) -> Any:
    ax = current_axes(function, given)
    across, up, at_points = coordinates(function, x, y, data, subset, env, ax)
    draw(ax, across.values, up.values, given.by_point(at_points))
    return ax.figure.figure


def abline(
    a: Any = None,
    b: Any = None,
    h: Any = None,
    v: Any = None,
    reg: Any = None,
    coef: Any = None,
    untf: bool = False,
    **parameters: Any,
) -> Any:
    """Add straight lines to the current plot.

    Parameters
    ----------
    a, b : float
        The intercept and the slope. `a` may also be a fit, or both numbers.
    h, v : float or array_like
        Where to draw horizontal and vertical lines: numbers, dates or levels, as the axis has.
    reg, coef
        A fit, or the two numbers. A fit's only coefficient is a slope, unless it is the intercept.
    untf : bool
        On a log scale, whether the line is in the data's units, and so curved, rather than in their log10.
    **parameters
        `col`, `lty` and `lwd`, recycled over the lines, and `ax`.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> from formulapi.r import plot
    >>> cars = fp.data("cars")
    >>> plot("dist ~ speed", cars) is abline(fp.lm("dist ~ speed", cars), col="blue")
    True
    """
    given = Parameters.of("abline", parameters)
    sloped, *others = [each for each in (reg, coef, a) if each is not None] or [None]
    if others:
        raise FormulapiError("abline() draws one sloped line. Pass only one of `a`, `reg` and `coef`.")
    if sloped is None and (b is not None or (h is None and v is None)):
        raise FormulapiError("abline() needs a fit, `a` and `b`, `h` or `v`.")
    line = None if sloped is None else _line(sloped, b)
    ax = current_axes("abline", given)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())  # so that a line out of sight does not move them
    level = [
        (add, place)
        for name, places, axis, add in (("h", h, ax.yaxis, ax.axhline), ("v", v, ax.xaxis, ax.axvline))
        if places is not None
        for place in positions(name, places, scale_of(axis)).values.ravel()
    ]
    looks = line_looks(given, len(level) + 1)  # as in R, they run on from the sloped line through `h` to `v`
    if line is not None:
        scale = _predictor_scale(sloped, scale_of(ax.xaxis))
        _draw_line(ax, scale, *line, as_switch("untf", untf), looks.pop(0))
    for (add, place), look in zip(level, looks, strict=False):
        if np.isfinite(place):
            add(place, gid="abline", **look)
    return ax.figure.figure


def _line(given: Any, slope: Any) -> tuple[float, float]:
    if isinstance(given, Fit):
        estimates = given.coef if isinstance(given, MixedFit) else coefficients_of(given)
        if estimates.ndim > 1:
            raise FormulapiError("The fit has several sets of coefficients. Pass one column of coef(fit).")
        given = estimates.tolist()
        if len(given) == 1:
            given = [*given, 0] if "(Intercept)" in estimates.index else [0, *given]
    found = np.concatenate([as_numbers("a", given).ravel(), [] if slope is None else as_numbers("b", slope).ravel()])
    if len(found) < 2 or not np.isfinite(found[:2]).all() or (slope is not None and len(found) > 2):
        raise FormulapiError("A line needs one finite intercept and one finite slope. For a level line, pass h=.")
    if len(found) > 2:
        warn(f"abline() draws only the first two of {len(found)} coefficients. For the whole fit, use plot_fit().")
    return float(found[0]), float(found[1])


def _predictor_scale(line: Any, of_axis: Scale) -> Scale:
    """A fit's slope is per day or per second by the type of its own predictor, whatever the plot's."""
    if of_axis.dates is None or not isinstance(line, Fit):
        return of_axis
    frame = model_of(line, Model, "abline").frame
    first = next((frame.value(label) for label in frame.recipe.variables), None)
    return Scale(first) if isinstance(first, Times) and not first.is_duration else of_axis


def _draw_line(ax: Any, scale: Scale, intercept: float, slope: float, in_own_units: bool, look: dict[str, Any]) -> None:
    x_is_log, y_is_log = ax.get_xscale() == "log", ax.get_yscale() == "log"
    left, right = ax.get_xlim()
    x = (np.geomspace if x_is_log else np.linspace)(left, right, 200 if in_own_units else 2)
    y: Floats = intercept + slope * (np.log10(x) if x_is_log and not in_own_units else scale.counted(x))
    if y_is_log:
        y = np.where(y > 0, y, np.nan) if in_own_units else 10 ** np.clip(y, -300, 300)
    ax.plot(x, scale_of(ax.yaxis).places(y), gid="abline", **look)


def text(
    x: Any,
    y: Any = None,
    labels: Any = None,
    adj: Any = None,
    pos: Any = None,
    offset: float = 0.5,
    *,
    font: int | None = None,
    srt: float = 0,
    data: Any = None,
    subset: Any = None,
    env: Any = None,
    **parameters: Any,
) -> Any:
    """Write labels at points of the current plot.

    Parameters
    ----------
    x, y, data, subset, env
        As for `plot`.
    labels : array_like, optional
        By default 1 to n. With a formula, also a column's name.
    adj : float or pair, optional
        The point of the label that stands at the place: 0 is its left or bottom, and 1 its right or top.
    pos : int or array_like, optional
        1 to 4: below, left of, above or right of the place, by `offset` characters.
    offset : float
    font : int, optional
        1 to 4: plain, bold, italic or both.
    srt : float
        The rotation in degrees.
    **parameters
        `col`, `cex` and `ax`.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 2], [1, 4]) is text([1, 2], [1, 4], ["a", "b"], pos=4)
    True
    """
    if labels is None and not is_formula(x) and all(isinstance(each, str) for each in as_vector("y", y)):
        y, labels = None, y
    if y is not None and not is_formula(x) and np.size(x) != np.size(y):  # R repeats a single coordinate
        x, y = ([each] * max(np.size(x), np.size(y)) if np.ndim(each) == 0 else each for each in (x, y))
    if y is not None and not is_formula(x) and np.size(labels) > np.size(x) == np.size(y) > 0:
        x, y = (_repeated(each, np.size(labels)) for each in (x, y))
    given = Parameters.of("text", parameters)
    ax = current_axes("text", given)
    across, up, at_points = coordinates("text", x, y, data, subset, env, ax)
    given, count, pos = given.by_point(at_points), len(up.values), at_points("pos", pos)
    names = np.asarray(as_vector("labels", range(1, count + 1) if labels is None else at_points("labels", labels)))
    shares = [*as_numbers("adj", 0.5 if adj is None else adj).ravel(), 0.5][:2]
    horizontal, vertical = (int(np.digitize(share, (0.25, 0.75))) for share in shares)
    on_the_spot = ((0, 0), ("left", "center", "right")[horizontal], ("bottom", "center", "top")[vertical])
    sides = [None] * count if pos is None else recycled(as_numbers("pos", pos), count).tolist()
    looks = zip(sizes("cex", given.cex, count), colours("col", given.otherwise(col=1).col, count), sides, strict=True)
    for *place, name, (size, ink, side) in zip(across.values, up.values, recycled(names, count), looks, strict=False):
        if np.isfinite(place).all() and not pd.isna(name):
            direction, ha, va = on_the_spot if side is None else _BESIDE[whole_number("pos", side, 1, 4)]
            style = {"ha": ha, "va": va, "rotation": srt, **text_style(size, ink, font, 10), **canvas.PLAIN}
            words, shift = escaped(label_of(name), "\n"), tuple(10 * offset * np.array(direction))
            ax.annotate(words, place, shift, textcoords="offset points", in_layout=False, **style)
    return ax.figure.figure


def _repeated(coordinates: Any, count: int) -> Any:
    """R repeats the points for further labels. Labelled rows stay, since the labels may be those of dropped rows."""
    if isinstance(coordinates, pd.Series | pd.DataFrame) and not is_numbered(coordinates.index):
        return coordinates
    return recycled(as_vector("x", coordinates), count)


def title(main: Any = None, sub: Any = None, xlab: Any = None, ylab: Any = None, **parameters: Any) -> Any:
    """Give the current plot a title or labels.

    Parameters
    ----------
    main, sub, xlab, ylab : str, optional
    **parameters
        Such as `cex_main`, `col_lab` and `ax`.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> from formulapi.r import plot
    >>> plot([1, 4, 9]) is title("Squares")
    True
    """
    given = replace(Parameters.of("title", parameters), main=main, sub=sub, xlab=xlab, ylab=ylab)
    ax = current_axes("title", given)
    if parameters.get("outer") and main is not None:
        mtext(main, outer=True, cex=given.cex_main or 1.2, col=given.col_main, ax=ax)
        given = replace(given, main=None)
    annotate(ax, given)
    return ax.figure.figure
