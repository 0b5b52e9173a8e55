"""The plots that check a model, with R's names and graphical parameters."""

import functools
from collections.abc import Callable
from dataclasses import replace
from inspect import Parameter, signature
from typing import Any

import numpy as np

from ..._support.argument_names import completing
from ..._support.errors import FormulapiError
from ..._support.extras import require
from ...plots.interaction import plot_interaction
from ...plots.partial_plots import plot_added_variables, plot_component_residuals
from ...plots.quantiles import plot_half_normal
from ...protocols import Model, model_of
from ...report.figures import canvas
from ...vectors.inputs import recycled
from ..base.graphics.axes import adjust
from ..base.graphics.fits import OF_POINTS, restyle_points
from ..base.graphics.marks import draw, line_looks
from ..base.graphics.parameters import LAYOUT, NAMES, Parameters
from ..base.graphics.vocabulary import entries, symbol
from .sample_arguments import spelled

Restyle = Callable[[Any, dict[str, Any], Any], None]  # of the axes, the parameters and the plot's first argument


def styled(plot: Callable[..., Any], restyle: Restyle, more: str = "") -> Callable[..., Any]:
    """The plot, taking R's parameters too, and `more` of its own. They are applied once it is drawn."""
    own = signature(plot).parameters
    added = [name for name in (*NAMES, *sorted(LAYOUT), *more.split()) if name not in own]

    @functools.wraps(plot)
    def call(*arguments: Any, **options: Any) -> Any:
        style = {name: options.pop(name) for name in added if name in options}
        pyplot = require("matplotlib.pyplot", "plot")
        page = pyplot.gcf() if pyplot.get_fignums() else None
        earlier = list(page.axes) if page else []
        figure = plot(*arguments, **options)
        drawn = [ax for ax in dict.fromkeys([*(page.axes if page else []), *figure.axes]) if ax not in earlier]
        for ax in drawn if options.get("ax") is None else np.ravel(np.array(options["ax"], object)):
            restyle(ax, style, arguments[0] if arguments else options[next(iter(own))])
            adjust(ax, _parameters(style))
        return figure

    extra = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in added]
    vars(call)["__signature__"] = signature(plot).replace(parameters=[*own.values(), *extra])
    return call


def _parameters(style: dict[str, Any]) -> Parameters:
    return Parameters.of("plot", {name: value for name, value in style.items() if name in NAMES})


def _restyle_lines(lines: list[Any], style: dict[str, Any], col: Any) -> None:
    """Set the colours, types and widths that were asked for, recycled over the lines."""
    asked = {"color": col, "linestyle": style.get("lty"), "linewidth": style.get("lwd")}
    for line, look in zip(lines, line_looks(replace(_parameters(style), col=col), len(lines)), strict=True):
        line.set(**{name: look[name] for name, value in asked.items() if value is not None})


def _marks(ax: Any, *gids: str) -> list[Any]:
    return [artist for artist in (*ax.lines, *ax.collections) if artist.get_gid() in gids]


def _of_terms(ax: Any, style: dict[str, Any], fit: Any) -> None:
    if style.keys() & OF_POINTS:
        restyle_points(ax, model_of(fit, Model, "plot"), _parameters(style))
    _restyle_lines(_marks(ax, "fit", "smooth"), style, style.get("col_lines"))
    if style.get("grid"):
        ax.grid(alpha=0.3)


def _of_sorted_points(ax: Any, style: dict[str, Any], _: Any) -> None:
    if any(np.size(style.get(name, 1)) > 1 for name in OF_POINTS):
        raise FormulapiError("halfnorm sorts the values, so `col`, `pch` and `cex` must each be a single value.")
    for points in _marks(ax, "data") if style.keys() & OF_POINTS else ():
        points.remove()
        x, y = np.asarray(points.get_offsets()).T
        draw(ax, x, y, _parameters(style))


def _of_traces(ax: Any, style: dict[str, Any], _: Any) -> None:
    traces = _marks(ax, "trace")
    has_lines = traces[0].get_linestyle() != "None"
    _restyle_lines(traces, style if has_lines else style | {"lty": None}, style.get("col"))
    if style.get("pch") is not None and traces[0].get_marker():
        for line, shape in zip(
            traces, map(symbol, recycled(entries("pch", style["pch"]), len(traces)).tolist()), strict=True
        ):
            line.set(marker=shape.markers[0] if shape else "", fillstyle="full" if shape and shape.fill else "none")
    if (box := ax.get_legend()) is not None:
        by_level = {line.get_label(): line for line in traces}
        levels = [handle.get_label() for handle in box.legend_handles]
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": style.get("leg_bty", "n") != "n"}
        canvas.legend(ax, [by_level[level] for level in levels], levels, box.get_title().get_text(), **place)


def restyle_correlogram(ax: Any, style: dict[str, Any], _: Any) -> None:
    _restyle_lines(_marks(ax, "data"), style, style.get("col"))
    _restyle_lines(_marks(ax, "limit"), {}, style.get("ci_col"))


avPlots = spelled(styled(plot_added_variables, _of_terms, "col_lines grid"), "avPlots", "model terms intercept layout")
crPlots = spelled(styled(plot_component_residuals, _of_terms, "col_lines grid"), "crPlots", "model terms layout")
halfnorm = styled(plot_half_normal, _of_sorted_points)
interaction_plot = spelled(
    styled(plot_interaction, _of_traces, "leg_bty leg_bg xtick"),
    "interaction_plot",
    "x_factor trace_factor response fun type legend trace_label fixed xlab ylab ylim lty col pch",
)


def avPlot(model: Any, variable: str, id: Any = True, **options: Any) -> Any:
    """`formulapi.plot_added_variables` for one term."""
    return completing(avPlots)(model, variable, id=id, **options)


def crPlot(model: Any, variable: str, id: Any = False, **options: Any) -> Any:
    """`formulapi.plot_component_residuals` for one term."""
    return completing(crPlots)(model, variable, id=id, **options)
