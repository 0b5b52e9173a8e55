"""Each term's share of the linear predictor, against its variable."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._support.arguments import whole_number
from .._support.arrays import Floats
from .._support.caller import warn
from .._support.errors import FormulapiError, listing
from ..design.design import Design
from ..evaluate.expression import columns_in
from ..frame.frame import Frame
from ..frame.raw_columns import RawColumn, raw_column
from ..inference.diagnostics.term_effects import term_effects, working_residuals
from ..protocols import LinearBasis, model_of
from ..report.figures import canvas
from ..structures.responses import Number
from ..tables.levels import codes_in
from ..tables.values import Factor, Matrix
from .marks import draw_points, draw_rug, draw_smooth, mark_axis, positions, spaced_rows, spread_out

_HALF_WIDTH = 0.35


def termplot(
    model: Any,
    terms: str | int | Sequence[str | int] | None = None,
    *,
    se: bool = False,
    partial_resid: bool = False,
    smooth: bool = False,
    rug: bool = False,
    ax: Any = None,
) -> Any:
    """Draw each term against its variable, on a common scale.

    Parameters
    ----------
    model : any fit with a model matrix
    terms : str, int or list, optional
        The terms' labels, or their numbers counted from 1. By default, all but the interactions.
    se : bool
        Add a band of two standard errors on each side.
    partial_resid : bool
        Add the partial residuals.
    smooth : bool
        Add a lowess curve of the partial residuals, for numeric terms.
    rug : bool
        Mark the variable's values along the axis.
    ax : matplotlib Axes or list of them, optional
        One for each term. By default, a new figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("mpg ~ log(wt) + factor(cyl)", fp.data("mtcars"))
    >>> [ax.get_xlabel() for ax in fp.termplot(fit, se=True, partial_resid=True).axes]
    ['wt', 'cyl']
    """
    basis = model_of(model, LinearBasis, "termplot")
    design, effects = basis.predictor.design, term_effects(basis, basis.frame)
    variables = {label: _variable(basis.frame, design, label) for label in _chosen_terms(design, terms)}
    figure, axes = canvas.panels(len(variables), ax)
    for each, (label, variable) in zip(axes, variables.items(), strict=True):
        place = effects.labels.index(label)
        x, effect = positions(variable), effects.values[:, place]
        margin = 2 * effects.standard_errors[:, place] if se else None
        (_draw_steps if variable.is_discrete else _draw_curve)(each, variable, effect, margin)
        partial = effect + working_residuals(basis) if partial_resid or smooth else effect
        if partial_resid:
            draw_points(each, spread_out(x, _HALF_WIDTH * 0.7) if variable.is_discrete else x, partial)
        if smooth and not variable.is_discrete:
            draw_smooth(each, x, partial, 3 if isinstance(basis.response, Number) else 0)
        if rug:
            ordered = np.unique(x[variable.known])
            draw_rug(each, ordered[spaced_rows(ordered)])
        mark_axis(variable, each)
        canvas.label(each, y=f"Partial for {label}")
    limits = np.array([each.get_ylim() for each in axes])
    for each in axes:
        each.set_ylim(limits.min(), limits.max())
    return figure


def _chosen_terms(design: Design, terms: Any) -> list[str]:
    simple = [term.label for term in design.terms if len(term.pieces) == 1]
    if terms is None:
        chosen = simple
    else:
        chosen = [
            term if isinstance(term, str) else design.labels[whole_number("terms", term, 1, len(design.labels)) - 1]
            for term in np.ravel(np.array(terms, dtype=object))
        ]
    if not chosen or not set(chosen) <= set(simple):
        raise FormulapiError(
            f"termplot draws terms of one variable, and this model has {listing(simple, 12) or 'none'}. "
            "Choose `terms` among them; for an interaction, use plot_fit(x, by=...)."
        )
    if len(simple) < len(design.labels):
        warn("The model has interactions, so a term alone is not its variable's effect. See plot_fit(x, by=...).")
    return chosen


def _variable(frame: Frame, design: Design, label: str) -> RawColumn:
    """The raw column that a term is made from; or the term's own values, if it is a factor or has several."""
    (name,) = next(term.variables for term in design.terms if term.label == label)
    columns, value = columns_in(frame.recipe.variables[name]), frame.value(name)
    only = raw_column(frame, columns[0]) if len(columns) == 1 else None
    if name in design.levels:
        levels = design.levels[name]
        title = only.name if only and only.is_discrete else name
        return RawColumn(title, Factor(codes_in(value, levels, None), levels))
    variable = only or RawColumn(name, value)
    if isinstance(variable.value, Matrix):
        raise FormulapiError(f"`{label}` has several variables, so it has no one axis. Leave it out with `terms`.")
    return variable


def _draw_curve(ax: Any, variable: RawColumn, effect: Floats, margin: Floats | None) -> None:
    x = positions(variable)
    rows = variable.known[np.argsort(x[variable.known])]
    rows = rows[spaced_rows(x[rows])]
    if margin is not None:
        lower, upper = (effect - margin)[rows], (effect + margin)[rows]
        ax.fill_between(x[rows], lower, upper, color=canvas.FIT, alpha=0.2, linewidth=0, gid="se")
    ax.plot(x[rows], effect[rows], color=canvas.FIT, linewidth=2, gid="fit", zorder=3)


def _draw_steps(ax: Any, variable: RawColumn, effect: Floats, margin: Floats | None) -> None:
    rows = variable.level_rows()
    x = np.arange(len(rows))
    if margin is not None:
        style = {"color": canvas.FIT, "alpha": 0.2, "linewidth": 0, "gid": "se"}
        ax.use_sticky_edges = False  # a bar would pin the axis to its base
        ax.bar(x, 2 * margin[rows], 2 * _HALF_WIDTH, (effect - margin)[rows], **style)
    ax.hlines(effect[rows], x - _HALF_WIDTH, x + _HALF_WIDTH, color=canvas.FIT, linewidth=2, gid="fit", zorder=3)
