"""Added-variable and component-plus-residual plots (Cook and Weisberg 1982; Larsen and McCleary 1972)."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from .._support.arguments import whole_number
from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError, listing
from ..design.blocks import model_matrix
from ..formula.terms import terms_of
from ..inference.diagnostics.term_effects import term_effects
from ..protocols import Regression, model_of
from ..report.figures import canvas
from ..structures.responses import Number
from ..tables.levels import codes_in
from ..tables.values import Matrix, numbers
from .marks import MOST_POINTS, draw_points, draw_smooth, name_points, spread_out

_MOST_PANELS = 48
_MOST_NAMED = 100


def plot_added_variables(
    model: Any,
    terms: str | Sequence[str] | None = None,
    *,
    intercept: bool = False,
    id: Any = True,
    pt_wts: bool = False,
    marginal_scale: bool = False,
    ax: Any = None,
) -> Any:
    """For each coefficient, draw the response against its column, both less what the other columns explain.

    The line's slope is the coefficient. A glm is shown as its last weighted regression. This is car's `avPlots`.

    Parameters
    ----------
    model : fit from lm, aov or glm
    terms : str or list of str, optional
        Names of terms or of coefficients, or a formula such as `"~ . - x"`. By default, all.
    intercept : bool
        Add the intercept's panel.
    id : bool or dict
        Name the two rows with the largest residuals, and the two furthest out; with `{"n": 3}`, three of each.
    pt_wts : bool
        Make the points' areas proportional to their weights.
    marginal_scale : bool
        Widen the axes to the spread of the column and the response themselves, to show how much the others explain.
    ax : matplotlib Axes or list of them, optional
        One for each coefficient. By default, a new figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> [ax.get_xlabel() for ax in fp.plot_added_variables(fp.lm("mpg ~ wt + hp", fp.data("mtcars"))).axes]
    ['wt | others', 'hp | others']
    """
    fit = model_of(model, Regression, "plot_added_variables")
    design, found, rows = fit.predictor.design, fit.predictor.factorization, fit.frame.counted_rows
    places = {name: [place] for place, name in enumerate(design.column_names)}
    places |= {label: list(design.columns[label]) for label in design.labels}
    wanted = [0] * (intercept and design.has_intercept) + [
        p for name in _chosen(fit, terms, places) for p in places[name]
    ]
    shown = [place for place in dict.fromkeys(wanted) if place in found.kept and np.isfinite(fit.coef.iloc[place])]
    figure, axes = _panels(len(shown), ax)
    # A column's own part is the model matrix times that column of the inverse cross-product, over its diagonal entry.
    roots = found.original_root[shown]
    own_parts = model_matrix(design, fit.frame).times(found.root @ roots.T)[rows] / np.square(roots).sum(axis=1)
    for each, place, x in zip(axes, shown, own_parts.T, strict=True):
        slope = fit.coef.iloc[place]
        y = slope * x + fit.working_residuals[rows]
        points = draw_points(each, x, y)
        if pt_wts and fit.working_weights is not None and len(rows) <= MOST_POINTS:
            points.set_sizes(points.get_sizes()[0] * fit.working_weights[rows] / fit.working_weights[rows].mean())
        _draw_line(each, x, slope * x)
        if marginal_scale:
            _widen(each, fit, place)
        canvas.label(each, f"{design.column_names[place]} | others", f"{fit.frame.recipe.response_label} | others")
        if id:
            _name_extremes(each, fit, x, y, id)
    return figure


def plot_component_residuals(
    model: Any,
    terms: str | Sequence[str] | None = None,
    *,
    line: bool = True,
    smooth: bool = True,
    id: Any = False,
    ax: Any = None,
) -> Any:
    """For each term, draw its share of the fit plus the residuals against its values: car's `crPlots`.

    Where the smooth leaves the line, the term needs a transformation.

    Parameters
    ----------
    model : fit from lm, aov or glm, without interactions
    terms : str or list of str, optional
        Names of terms, or a formula such as `"~ . - x"`. By default, all.
    line, smooth : bool
        Draw the fitted term, and a lowess curve of the points.
    id : bool or dict
        As for `plot_added_variables`.
    ax : matplotlib Axes or list of them, optional
        One for each term. By default, a new figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> [ax.get_xlabel() for ax in fp.plot_component_residuals(fp.lm("mpg ~ log(wt) + hp", fp.data("mtcars"))).axes]
    ['log(wt)', 'hp']
    """
    fit = model_of(model, Regression, "plot_component_residuals")
    design, rows = fit.predictor.design, fit.frame.counted_rows
    if any(len(term.pieces) > 1 for term in design.terms):
        raise FormulapiError("With interactions a term has no effect of its own. Use plot_added_variables or plot_fit.")
    labels, effects = _chosen(fit, terms, design.labels), term_effects(fit, fit.frame)
    figure, axes = _panels(len(labels), ax)
    for each, label in zip(axes, labels, strict=True):
        (name,) = next(term.variables for term in design.terms if term.label == label)
        value, component = fit.frame.value(name), effects.values[rows, effects.labels.index(label)]
        y = component + fit.working_residuals[rows]
        if name in design.levels:
            x = _draw_boxes(each, codes_in(value, design.levels[name], None)[rows], y, design.levels[name])
        else:
            if is_wide := isinstance(value, Matrix) and value.values.shape[1] > 1:
                label = f"fitted {label}"  # it has no one axis but its own share of the fit
            x = component if is_wide else numbers(value).ravel()[rows]
            draw_points(each, x, y)
            if line:
                _draw_line(each, x, component, linestyle="--")
            if smooth:
                draw_smooth(each, x, y, 3 if isinstance(fit.response, Number) else 0)
        canvas.label(each, label, f"Component+Residual({fit.frame.recipe.response_label})")
        if id:
            _name_extremes(each, fit, x, y, id)
    return figure


def _chosen(fit: Regression, terms: Any, known: Collection[str]) -> list[str]:
    if terms is None:
        return fit.predictor.design.labels
    if isinstance(terms, str) and terms.lstrip().startswith("~"):
        names = list(terms_of(fit.call.updated_formula(terms)).labels)
    else:
        names = list(map(str, np.ravel(np.array(terms, dtype=object))))
    if unknown := [name for name in names if name not in known]:
        raise FormulapiError(f"The model has no {listing(unknown)}. Choose `terms` among {listing(known, 12)}.")
    return names


def _panels(count: int, ax: Any) -> tuple[Any, list[Any]]:
    if not 0 < count <= _MOST_PANELS:
        raise FormulapiError(f"There would be {count:,} panels. Choose from 1 to {_MOST_PANELS} with `terms`.")
    return canvas.panels(count, ax)


def _draw_line(ax: Any, x: Floats, y: Floats, **style: Any) -> None:
    ends = [x.argmin(), x.argmax()]
    ax.plot(x[ends], y[ends], color=canvas.FIT, linewidth=2, gid="fit", zorder=3, **style)


def _draw_boxes(ax: Any, codes: Integers, y: Floats, levels: Sequence[str]) -> Floats:
    """The points over a box for each level. Gives their places along the axis."""
    x, style = spread_out(codes.astype(float), 0.2), {"color": canvas.FIT}
    draw_points(ax, x, y)
    parts = dict.fromkeys(("boxprops", "whiskerprops", "capprops"), style)
    ax.boxplot(
        [y[codes == code] for code in range(len(levels))],
        positions=range(len(levels)),
        widths=0.6,
        showfliers=False,
        medianprops={**style, "linewidth": 2},
        **parts,
    )
    canvas.name_levels(ax, range(len(levels)), levels)
    return x


def _widen(ax: Any, fit: Regression, place: int) -> None:
    design, rows = fit.predictor.design, fit.frame.counted_rows
    column = model_matrix(design.unshifted(), fit.frame).times(np.eye(1, len(design.column_names), place)[0])
    marginal = np.column_stack([column, fit.predictor.at(fit.frame) + fit.working_residuals])[rows]
    ax.update_datalim(marginal - marginal.mean(axis=0))
    ax.autoscale_view()


def _name_extremes(ax: Any, fit: Regression, x: Floats, y: Floats, id: Any) -> None:
    options = id if isinstance(id, Mapping) else {}
    if options.keys() - {"n"}:
        raise FormulapiError('`id` must be True, False, or the number of rows to name, as in {"n": 3}.')
    count = whole_number("n", options.get("n", 2), 0, _MOST_NAMED)
    rows = fit.frame.counted_rows
    sizes = np.abs(fit.pearson_residuals[rows]), np.abs(x - x.mean())
    named = np.unique([np.argsort(-size, kind="stable")[:count] for size in sizes])
    name_points(ax, x[named], y[named], fit.frame.rows.printed[rows[named]])
