"""Estimated marginal means and trends (Searle, Speed and Milliken 1980; Lenth 2016)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._support.arguments import choose
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ..._support.signatures import spelled_out
from ...evaluate.expression import Apply, Constant
from ...formula.deparse import deparse
from ...formula.parser import parse_expression
from ...protocols import Capability, Classes, LinearBasis, Termwise, model_of
from ...report.numbers import format_numbers
from ...report.printout import Part
from ...tables.values import Times, numbers
from ...vectors.inputs import as_number
from .classes import ClassBasis
from .combinations import Basis, LinearFunctions
from .estimates import Estimates
from .grid.axes import Axis, Codes
from .grid.reference import ReferenceGrid, predictor_named, raw_columns, reference_grid
from .grid.rows import marginal_rows
from .grid.specs import Specs, names_of, specs_of
from .grid.steps import columns_with_slopes
from .grid.weights import averaged_over
from .results import MarginalMeans, MeansAndContrasts
from .scales import TYPES, Scale, ScaleType, scale_for, scale_of, why_not_undone

_STEP = 1e-3  # of a predictor's range, as in R
_CURVATURE = 0.01  # the share of a slope, or of its standard error, by which it may change over one step
_CHOICES = ("interaction", "ref", "reverse", "include", "exclude")
_OF_CONTRAST_ALONE = ("method", "simple")
_TESTING = ("adjust", "null", "side", "delta", *_CHOICES)


@dataclass(frozen=True, eq=False, repr=False)
class PredictionGrid(MarginalMeans):
    """The result of `ref_grid`. It prints the predictors' values, and its `summary()` the predictions."""

    _basis: Basis
    _grid: ReferenceGrid

    def _as_in_r(self, heading: str = "") -> "PredictionGrid":
        return replace(self, _estimates=super()._as_in_r(heading)._estimates)

    def _parts(self) -> list[Part]:
        lines: list[Part] = ["'emmGrid' object with variables:"]
        for name, axis in self._grid.axes.items():
            texts = format_numbers(axis.values.tolist(), 5) if isinstance(axis.values, np.ndarray) else axis.labels
            lines.append(f"    {name} = {', '.join(texts)}")
        return lines + ([f"Transformation: “{scale.name}” "] if (scale := self._estimates.scale) else [])


@spelled_out(MarginalMeans.contrast, but=_OF_CONTRAST_ALONE)
def emmeans(
    fit: Any,
    specs: Any,
    *,
    by: Any = None,
    at: Any = None,
    type: ScaleType = "link",
    weights: Any = "equal",
    level: float = 0.95,
    vcov: Any = None,
    df: float | None = None,
    offset: float | None = None,
    cov_reduce: Any = None,
    nesting: bool = True,
    mode: str | None = None,
    **options: Any,
) -> Any:
    """The model's mean at each level of some predictors, averaged over the others: R's `emmeans`.

    The average is over every level of the other factors, with each covariate at its mean. A covariate with only two
    values counts as a factor, and a step such as `cut(x, 3)` or `x > 5` as a column of its own. A mean that the data
    cannot estimate is NaN, and prints as `nonEst`.

    Parameters
    ----------
    fit : fit with a model matrix, or its `ref_grid`
    specs : str or list of str
        Columns of the data, or a formula of them: `"~ a * b"`, `"~ a | b"` for a table at each level of `b`, or
        `"pairwise ~ a"` for contrasts too.
    by : str or list of str, optional
        The same as after a `|`.
    at : dict, optional
        The values that some predictors take in place of their mean or of all their levels.
    type : {"link", "response"}
        "response" maps the means back through the link and any transform of the response, after averaging.
    weights : {"equal", "proportional", "outer", "cells", "flat"}, list, dict or Series
        Of the combinations that are averaged over: equal; by their frequencies; by the product of each factor's
        frequencies; by their frequencies within each mean's own rows; or equal among those that occur there.
        Numbers that carry the levels' names go by them.
    level : float
        The confidence level.
    vcov : matrix or function, optional
        Another covariance of the coefficients, such as `vcov_hc`.
    df : float, optional
        Degrees of freedom to use in place of the model's.
    offset : float, optional
        Replaces the model's offset: 0 gives rates for one unit of exposure.
    cov_reduce : function or False, optional
        Gives a covariate's values from its column, as `np.median` does. False keeps them all.
    nesting : bool
        Whether to average a nested factor only over the levels that each level of its parent has.
    mode : {"latent", "prob", "cum.prob", "exc.prob", "mean.class"}, optional
        For polr, by default the latent mean; multinom has only "prob". Probabilities are averaged as they are, and
        `specs` names the response, or for "cum.prob" and "exc.prob" the `cut` between classes. For gls and lmer it
        is "satterthwaite", "kenward-roger" or "asymptotic", in place of their default degrees of freedom.
    **options
        Those of `MarginalMeans.summary` and `contrast`. If `specs` asks for contrasts, `adjust` is theirs.

    Returns
    -------
    MarginalMeans or MeansAndContrasts

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.emmeans(fp.lm("mpg ~ wt + factor(cyl)", fp.data("mtcars")), "cyl")
     cyl emmean    SE df lower.CL upper.CL
       4   23.7 1.040 28     21.5     25.8
       6   19.4 0.969 28     17.4     21.4
       8   17.6 0.903 28     15.8     19.5
    <BLANKLINE>
    Confidence level used: 0.95
    """
    if isinstance(fit, PredictionGrid):
        if any(each is not None for each in (at, vcov, df, offset, cov_reduce, mode)) or not nesting:
            raise FormulapiError("A grid has its values and its covariance already. Give these options to ref_grid.")
        basis, grid, level = fit._basis, fit._grid, fit._estimates.level if level == 0.95 else level
        type = "response" if fit._estimates.is_mapped_back else type
    else:
        basis = _basis(fit, mode, vcov, df)
        grid = _grid(basis, at, offset, cov_reduce, nesting)
        grid = basis.with_axis(grid) if isinstance(basis, ClassBasis) else grid
    wanted = _wanted(grid, specs, by)
    _warn_of_interactions(grid, wanted.names + wanted.by)
    means = means_on(grid, basis, wanted.names, wanted.by, weights)
    return _result(means, wanted.method, "emmeans", {"type": type, "level": level, **options})


@spelled_out(MarginalMeans.contrast, but=_OF_CONTRAST_ALONE)
def emtrends(
    fit: Any,
    specs: Any = None,
    var: str | None = None,
    *,
    by: Any = None,
    at: Any = None,
    weights: Any = "equal",
    level: float = 0.95,
    vcov: Any = None,
    df: float | None = None,
    delta_var: float | None = None,
    cov_reduce: Any = None,
    nesting: bool = True,
    mode: str | None = None,
    **options: Any,
) -> Any:
    """The slope of the linear predictor in one covariate, at each level of some predictors: R's `emtrends`.

    Parameters
    ----------
    fit : fit with a model matrix
    specs : str or list of str, optional
        As for `emmeans`. By default, every predictor.
    var : str
        A numeric column of the data, or a variable of the formula such as `"log(dose)"`.
    delta_var : float, optional
        The step of the difference quotient. By default a thousandth of the range, or less where the curve bends.
    by, at, weights, level, vcov, df, cov_reduce, nesting, mode, **options
        As for `emmeans`.

    Returns
    -------
    MarginalMeans or MeansAndContrasts

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("mpg ~ wt * factor(cyl)", fp.data("mtcars"))
    >>> fp.emtrends(fit, "cyl", var="wt")["wt.trend"].round(2).tolist()
    [-5.65, -2.78, -2.19]
    """
    if var is None:
        raise FormulapiError('emtrends needs the covariate whose slope is wanted, as in var="x".')
    basis = _with_df_method(Basis.of(fit, "emtrends", vcov, df), mode, df, vcov)
    grid = _grid(basis, at, None, cov_reduce, nesting)
    wanted = _wanted(grid, list(grid.axes) if specs is None else specs, by)
    cells = grid.cells(wanted.names + wanted.by)
    label, slopes = _slopes(grid, basis, cells, weights, var, delta_var)
    trends = _labelled(grid, slopes, cells, wanted.by, f"{label}.trend")
    if scale_of(basis.model) is not None:
        reason = "Trends are on the scale of the linear predictor. For slopes on the response's, use marginal_effects."
        trends = replace(trends, why_not_undone=reason)
    return _result(trends, wanted.method, "emtrends", {"level": level, **options})


@spelled_out(emmeans, but=["fit", "specs", "by", "weights"])
def ref_grid(fit: Any, *, at: Any = None, **options: Any) -> PredictionGrid:
    """The predictions at every combination of the predictors, from which `emmeans` takes its averages.

    Parameters
    ----------
    fit, at, **options
        As for `emmeans`, which takes the result in the place of the fit.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.ref_grid(fp.lm("mpg ~ hp + factor(cyl)", fp.data("mtcars")))
    'emmGrid' object with variables:
        hp = 146.69
        cyl = 4, 6, 8
    """
    basis = _basis(fit, *(options.pop(name, None) for name in ("mode", "vcov", "df")))
    grid = _grid(basis, at, options.pop("offset", None), options.pop("cov_reduce", None), options.pop("nesting", True))
    grid = basis.with_axis(grid) if isinstance(basis, ClassBasis) else grid
    found = means_on(grid, basis, list(grid.axes), [], "equal")
    found = replace(found, heading=found.heading.replace("emmean", "prediction"), has_intervals=False)
    return PredictionGrid(_result(found, None, "", options)._estimates, basis, grid)


def means_on(grid: ReferenceGrid, basis: Basis, names: Sequence[str], by: Sequence[str], weights: Any) -> Estimates:
    cells = grid.cells(grid.with_parents([*names, *by]))
    if isinstance(basis, ClassBasis):
        return _labelled(grid, basis.means(grid, cells, weights), cells, by, basis.heading)
    means = _labelled(grid, basis.combinations(*marginal_rows(grid, cells, weights)), cells, by, "emmean")
    return replace(means, scale=scale_of(basis.model), why_not_undone=why_not_undone(basis.model))


def basis_for_predictions(fit: Any, purpose: str, type: Any, vcov: Any, df: Any = None) -> tuple[Basis, Scale | None]:
    """The basis, and the back-transformation to that `type` of prediction. Classes predict their probabilities."""
    model = model_of(fit, Termwise, purpose)
    if isinstance(model, Classes) and choose("type", type, TYPES) != "link":
        return ClassBasis.of_classes(fit, model, "prob", vcov, df), None
    basis = Basis.of(fit, purpose, vcov, df, "wald")
    return basis, scale_for(basis.model, type)


def _basis(fit: Any, mode: Any, vcov: Any, df: Any) -> Basis:
    model = model_of(fit, Capability, "emmeans")
    if isinstance(model, Classes):
        default = "latent" if isinstance(model, LinearBasis) else "prob"
        if (basis := ClassBasis.of_classes(fit, model, mode or default, vcov, df)).mode != "latent":
            return basis
        mode = None
    return _with_df_method(Basis.of(fit, "emmeans", vcov, df), mode, df, vcov)


def _with_df_method(basis: Basis, mode: Any, df: Any, vcov: Any) -> Basis:
    if mode is None:
        return basis
    if df is not None:
        raise FormulapiError("`mode` and `df` both set the degrees of freedom. Leave one out.")
    model = basis.model
    if not model.df_methods and not "asymptotic".startswith(str(mode).lower()):
        raise FormulapiError(f"mode={mode!r:.60} does not apply to {model.title}. Leave it out, or give `df`.")
    chosen = choose("mode", str(mode).lower(), list(dict.fromkeys([*model.df_methods, "asymptotic"])))
    found = model.uncertainty_by_df_method(chosen) if chosen in model.df_methods else model.uncertainty.with_df(np.inf)
    return Basis(model.with_uncertainty(found if vcov is None else replace(model.uncertainty, df=found.df)))


def _grid(basis: Basis, at: Any, offset: Any, cov_reduce: Any, nesting: Any) -> ReferenceGrid:
    if not (cov_reduce is None or isinstance(cov_reduce, bool) or callable(cov_reduce)):
        raise FormulapiError("`cov_reduce` must be a function such as np.median, or False to keep every value.")
    reduce = cov_reduce if callable(cov_reduce) else np.unique if cov_reduce is False else None
    offset = None if offset is None else as_number("offset", offset)
    frame = basis.model.frame_for_means
    followed = None if cov_reduce is False else columns_with_slopes(frame) if callable(cov_reduce) else ()
    return reference_grid(basis.model.design, frame, at, reduce, offset, bool(nesting), followed)


def _wanted(grid: ReferenceGrid, specs: Any, by: Any) -> Specs:
    found = specs_of(specs, grid.axes)
    by = list(dict.fromkeys(found.by + names_of(by, grid.axes, "by")))
    return Specs([name for name in grid.with_parents(found.names + by) if name not in by], by, found.left)


def _warn_of_interactions(grid: ReferenceGrid, names: Sequence[str]) -> None:
    others = set(averaged_over(grid, names)) - grid.parents.keys()
    for term in grid.design.terms:
        varying = grid.varying_in_term(term)
        if names and set(names) <= set(varying) and (hidden := [name for name in varying if name in others]):
            warn(
                f"These means average over {listing(hidden)}, with which {listing(names)} interacts, so they may "
                "mislead. Put it in `by` to see the means at each of its levels."
            )
            return


def _labelled(grid: ReferenceGrid, found: LinearFunctions, cells: Codes, by: Sequence[str], heading: str) -> Estimates:
    axes = {name: grid.axes[name].for_tables() for name in cells}
    if len(by) == len(cells):
        axes, cells = {"1": Axis.of_labels(["overall"]), **axes}, {"1": np.zeros(len(found), int), **cells}
    return Estimates(found, axes, cells, heading, averaged=averaged_over(grid, cells), by=by)


def _result(means: Estimates, method: str | None, name: str, options: dict[str, Any]) -> Any:
    if method is None:
        if idle := [key for key in _CHOICES if key in options]:
            raise FormulapiError(
                f'`{idle[0]}` is an option of contrasts. Ask for them, as in "pairwise ~ a" or with .contrast(), '
                "or leave it out."
            )
        return MarginalMeans(means).update(**options)
    testing = {key: options.pop(key) for key in _TESTING if key in options}
    found = MarginalMeans(means).update(**options)
    return MeansAndContrasts(found, found.contrast(method, infer=options.get("infer"), **testing), name)


def _slopes(
    grid: ReferenceGrid, basis: Basis, cells: Codes, weights: Any, var: Any, step: Any
) -> tuple[str, LinearFunctions]:
    start = marginal_rows(grid, cells, weights)

    def quotient(moved: ReferenceGrid, step: float, span: float) -> LinearFunctions:
        end = marginal_rows(moved, cells, weights)
        return basis.combinations((end.matrix - start.matrix) / step, (end.offsets - start.offsets) / step, span)

    label = deparse(parse_expression(var)) if isinstance(var, str) and "(" in var and var not in grid.axes else ""
    if label in grid.variables and label not in grid.design.levels and numbers(grid.frame.value(label)).ndim == 1:
        span = float(np.ptp(numbers(grid.frame.value(label)))) or 1.0
        moved = Apply("operators", (grid.variables[label], Constant(np.array([span]))), (("+",),))
        return label, quotient(replace(grid, variables={**grid.variables, label: moved}), span, span)
    name = predictor_named(var, grid.axes, "var")
    column = raw_columns(grid.frame, [*grid.variables.values(), *grid.offsets.values()])[name]
    values = grid.axes[name].values
    if column.is_discrete or not isinstance(values, np.ndarray | Times):
        raise FormulapiError(f"`{name}` is not one numeric column in the model. Compare its levels with emmeans.")
    if step is None and name not in columns_with_slopes(grid.frame):
        raise FormulapiError(f"`{name}` enters the model only in steps, so it has no slope. Compare them with emmeans.")
    span = float(np.ptp(numbers(column.value)[column.known])) or 1.0

    def over(step: float) -> LinearFunctions:
        moved = (
            replace(values, values=values.values + step * values.unit) if isinstance(values, Times) else values + step
        )
        step = float(np.mean(numbers(moved) - numbers(values)))  # as it was rounded
        return quotient(grid.with_values(name, moved), step, span)

    if step is not None:
        if not (step := as_number("delta_var", step)):
            raise FormulapiError("`delta_var` is a step, so it cannot be 0. Leave it out.")
        return name, over(step)
    for first in (_STEP * span, -_STEP * span):  # from below, if there is a jump just above
        slopes = over(first)
        for shrinking in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5):
            finer = over(first * shrinking)
            with np.errstate(invalid="ignore"):
                change = np.abs(finer.estimates - slopes.estimates)
            if first < 0 and np.isnan(finer.values).any():  # outside a function's domain
                break
            if not (change > _CURVATURE * np.fmax(np.abs(finer.estimates), finer.errors)).any():
                return name, slopes
            slopes = finer
    raise FormulapiError(
        f"The model jumps or is vertical at a value of `{name}`, so it has no slope there. Choose other values with "
        "`at`, or give `delta_var` for the change over a step of that size."
    )
