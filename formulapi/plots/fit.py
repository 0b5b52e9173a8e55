"""The data, the fitted curve and its bands against one predictor."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from .._support.errors import FormulapiError, escaped
from ..evaluate.expression import columns_in
from ..frame.raw_columns import shown
from ..intervals.class_scale import ClassScale
from ..intervals.original_scale import ORIGINAL_TYPES, prediction_type
from ..protocols import Model, curves_of, model_of
from ..report.figures import canvas, pages
from ..tables.values import length
from .curves import Curves, curves_along
from .layers import draw_model, draw_observations, draw_shares, legend_entries
from .marks import mark_axis, mark_two_values
from .partial_residuals import move_of
from .section import Section, section_of

_MOST_COLOURS = 20
_PANEL_INCHES = (1.9, 1.7)


def plot_fit(
    fit: Any,
    x: str | None = None,
    *,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    interval: str | Sequence[str] | None = None,
    level: float = 0.95,
    type: str = "response",
    points: bool | Literal["raw"] = True,
    panels: bool | None = None,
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
        A predictor with few values, each of which gets its own curve.
    at : dict, optional
        Values at which to hold other predictors; for `x`, the range to draw, such as `[0, 40]`.
    interval : {"confidence", "prediction", "tolerance", "none"} or list of them, optional
        By default the first two, as far as the model and the method give them. Three or more groups of `by`,
        whose prediction bands would hide each other, get only the first.
    level : float
        The confidence level.
    type : {"response", "original", "mean"}
        For a response such as `log(y)`, the last two draw in the units of `y`: the median, or the mean.
    points : bool or "raw"
        Whether to draw the data. If other predictors are held, each row is moved to their values, which makes it a
        partial residual; "raw" leaves it where it is.
    panels : bool, optional
        Give each group of `by` a panel in place of a colour. By default, if there are over eight and no single `ax`.
    ax : matplotlib Axes, optional
        Or one for each panel. By default, a new figure.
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
    ('wt', 'Partial residuals. Held at hp = 123')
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
    if points not in (True, False, "raw"):
        raise FormulapiError(f'`points` must be True, False or "raw", not {points!r:.60}.')
    panels = _has_panels(section, panels, ax)
    is_crowded = len(section.groups) > 2 and not section.x.is_discrete and not panels
    curves = curves_along(parts, section.newdata(), interval, level, scale, options, is_crowded)
    move = move_of(parts, section) if points and points != "raw" else None
    y_label = model.plot_labels[0] if transform is None else _columns_of_response(model)
    caption, is_own_figure = _caption(section, curves, move is not None), ax is None

    def draw(ax: Any, section: Section, curves: Curves) -> None:
        if points and isinstance(model, ClassScale):
            draw_shares(ax, model.whole.counts(), section, curves, move)
        elif points:
            draw_observations(ax, model, section, transform, move)
        mark_axis(section.x, ax)
        draw_model(ax, section, curves)
        mark_two_values(section.x, ax)

    if panels:
        return _plot_panels(section, curves, draw, y_label, caption, ax)
    figure, ax = canvas.single(ax, (7.8, 4.6))
    draw(ax, section, curves)
    canvas.legend(ax, *legend_entries(section, curves), **canvas.BESIDE if is_own_figure else {"loc": "best"})
    canvas.label(ax, y=y_label)
    if caption:
        ax.set_title(caption, loc="left", fontsize="small", **canvas.PLAIN)
    return figure


def _has_panels(section: Section, asked: bool | None, ax: Any) -> bool:
    count = len(section.groups)
    has_panels = asked
    if asked is None:
        has_panels = count > len(canvas.COLOURS) and not pages.is_divided() if ax is None else np.size(ax) == count > 1
    if has_panels and section.by is None:
        raise FormulapiError("`panels` draws one for each group. Name their column as `by`.")
    if not has_panels and count > _MOST_COLOURS:
        raise FormulapiError(f"Colours tell {_MOST_COLOURS} groups apart, not {count}. Pass panels=True, and no `ax`.")
    return bool(has_panels)


def _plot_panels(
    section: Section, curves: Curves, draw: Callable[[Any, Section, Curves], None], y_label: str, caption: str, ax: Any
) -> Any:
    """Small multiples on shared axes. A figure of our own has its labels and legend once, around them."""
    count, is_own_figure = len(section.groups), ax is None and not pages.is_divided()
    across = math.ceil(count / max(round((count / 1.8) ** 0.5), 1))
    if is_own_figure:
        down, stretch = math.ceil(count / across), max(1, 4 / across)
        figure = pages.new_figure(_PANEL_INCHES[0] * stretch * across + 0.6, _PANEL_INCHES[1] * stretch * down + 1)
        axes = [pages.add_axes(figure, down, across, place) for place in range(count)]
    else:
        figure, axes = canvas.panels(count, ax)
    ends = np.cumsum([0, *(length(group.grid) for group in section.groups)])
    for place, (each, group) in enumerate(zip(axes, section.groups, strict=True)):
        draw(each, alone := replace(section, by=None, groups=[group]), curves.part(slice(*ends[place : place + 2])))
        assert section.by is not None
        each.set_title(escaped(f"{section.by.name} = {group.name}"), fontsize="small", **canvas.PLAIN)
    canvas.share_limits(axes, "xy")
    handles, names = legend_entries(alone, curves)
    for place, each in enumerate(axes):
        is_lowest = place + across >= count or not is_own_figure
        each.tick_params(labelleft=place % across == 0 or not is_own_figure, labelbottom=is_lowest)
        canvas.label(each, None if is_lowest else "", None if is_own_figure else y_label)
    if is_own_figure:
        figure.supylabel(escaped(y_label), fontsize="medium", **canvas.PLAIN)
        canvas.legend(figure, handles, names, loc="outside lower center", ncols=min(len(names), 4))
    else:
        canvas.legend(axes[-1], handles, names)
    if caption:
        canvas.heading(figure, caption.replace("\n", " "))
    return figure


def _columns_of_response(model: Model) -> str:
    assert model.frame.recipe.response is not None
    return ", ".join(column.name for column in columns_in(model.frame.recipe.response))


def _caption(section: Section, curves: Curves, is_partial: bool) -> str:
    # A stand-in for the spaces keeps each name on the line of its value.
    held = ", ".join(f"{escaped(name)}\0=\0{escaped(shown(value))}" for name, value in section.held.items())
    lines = (
        textwrap.wrap(f"{'Partial residuals. ' * is_partial}Held at {held}", 90, max_lines=5, placeholder=" …")
        if held
        else []
    )
    if curves.weight is not None:
        lines.append(f"For a new observation of weight {curves.weight:g}")
    return "\n".join(lines).replace("\0", " ")
