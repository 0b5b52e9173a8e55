"""The data, the fitted curve and its bands against one predictor."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from .._support.errors import FormulapiError, escaped
from ..evaluate.expression import columns_in
from ..frame.raw_columns import shown
from ..intervals.class_scale import ClassScale
from ..intervals.original_scale import ORIGINAL_TYPES, prediction_type
from ..protocols import Model, curves_of, model_of
from ..report.figures import canvas
from .curves import Curves, curves_along
from .layers import draw_legend, draw_model, draw_observations, draw_shares
from .marks import mark_axis
from .section import Section, section_of


def plot_fit(
    fit: Any,
    x: str | None = None,
    *,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    interval: str | Sequence[str] | None = None,
    level: float = 0.95,
    type: str = "response",
    points: bool = True,
    ax: Any = None,
    **options: Any,
) -> Any:
    """Draw the data, the fitted curve and its bands against one predictor. `fit.plot_fit()` is the same.

    The other predictors are held at their medians or commonest levels, which the figure states.
    Against a factor, the curve becomes points and the bands become error bars. A model of classes has a curve for
    each class's probability, and its points are the classes' shares in bins of the data.

    Parameters
    ----------
    fit : fitted model
    x : str, optional
        A column of the data, even if the formula transforms it. By default, the first numeric predictor.
    by : str, optional
        A predictor with few values, each of which gets its own colour and curve.
    at : dict, optional
        Values at which to hold other predictors; for `x`, the range to draw, such as `[0, 40]`.
    interval : {"confidence", "prediction", "tolerance", "none"} or list of them, optional
        By default the first two, as far as the model and the method give them. Three or more groups of `by`,
        whose prediction bands would hide each other, get only the first.
    level : float
        The confidence level.
    type : {"response", "original", "mean"}
        For a response such as `log(y)`, the last two draw in the units of `y`: the median, or the mean.
    points : bool
        Whether to draw the data.
    ax : matplotlib Axes, optional
        By default, a new figure.
    **options
        Those of `predict`, such as `method`, `side`, `content`, `weights`, `n_boot` and `seed`.
        `simultaneous` applies to the confidence band.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("mpg ~ poly(wt, 2) + hp", fp.data("mtcars"))
    >>> ax = fp.plot_fit(fit, "wt").axes[0]
    >>> ax.get_xlabel(), ax.get_title(loc="left")
    ('wt', 'Held at hp = 123')
    """
    parts = curves_of(fit, "plot_fit")
    model = model_of(next(iter(parts.values())), Model, "plot_fit")
    if not model.has_response:
        raise FormulapiError("plot_fit needs a response to draw. Fit again with one on the left of the ~.")
    if (scale := prediction_type(model, type) or "response") not in ("response", *ORIGINAL_TYPES):
        raise FormulapiError(
            'plot_fit draws on the scale of the response, so `type` is "response", "original" or "mean". '
            "Use termplot for the link scale."
        )
    transform = None if scale == "response" else model.transform_for(scale)
    section = section_of(model.frame, x, by, at)
    is_crowded = len(section.groups) > 2 and not section.x.is_discrete
    curves = curves_along(parts, section.newdata(), interval, level, scale, options, is_crowded)
    is_own_figure = ax is None
    figure, ax = canvas.single(ax, (7.8, 4.6))
    if points and isinstance(model, ClassScale):
        draw_shares(ax, model.whole.counts(), section, curves)
    elif points:
        draw_observations(ax, model, section, transform)
    mark_axis(section.x, ax)
    draw_model(ax, section, curves)
    draw_legend(ax, section, curves, is_outside=is_own_figure)
    canvas.label(ax, y=model.plot_labels[0] if transform is None else _columns_of_response(model))
    if caption := _caption(section, curves):
        ax.set_title(caption, loc="left", fontsize="small", **canvas.PLAIN)
    return figure


def _columns_of_response(model: Model) -> str:
    assert model.frame.recipe.response is not None
    return ", ".join(column.name for column in columns_in(model.frame.recipe.response))


def _caption(section: Section, curves: Curves) -> str:
    # A stand-in for the spaces keeps each name on the line of its value.
    held = ", ".join(f"{escaped(name)}\0=\0{escaped(shown(value))}" for name, value in section.held.items())
    lines = textwrap.wrap(f"Held at {held}", 90, max_lines=5, placeholder=" …") if held else []
    if curves.weight is not None:
        lines.append(f"For a new observation of weight {curves.weight:g}")
    return "\n".join(lines).replace("\0", " ")
