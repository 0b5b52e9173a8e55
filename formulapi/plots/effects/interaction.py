"""The interaction plot of marginal means."""

from typing import Any

from ..._support.caller import silenced
from ..._support.errors import FormulapiError
from ..._support.signatures import spelled_out
from ...formula.nodes import names_in
from ...frame.raw_columns import RawColumn
from ...inference.means.emmeans import emmeans
from ...inference.means.grid.reference import predictor_named
from ...inference.means.grid.specs import specs_of
from ...inference.means.results import MarginalMeans, MeansAndContrasts
from ...protocols import Classes, LinearBasis
from .traces import Traces, plot_traces


@spelled_out(emmeans, but=["by"])
def emmip(fit: Any, formula: str, *, intervals: bool = False, ax: Any = None, **options: Any) -> Any:
    """Draw marginal means against one predictor, with a line for each level of another: R's `emmip`.

    Parameters
    ----------
    fit : fit with a model matrix, or the result of `emmeans` or `emtrends`
    formula : str
        `"lines ~ x | panels"`, of which only `x` is needed. A covariate needs several values in `at`.
    intervals : bool
        Whether to draw confidence intervals.
    ax : matplotlib Axes or list of them, optional
        By default, a new figure.
    **options
        Those of `emmeans`, such as `at`, `type` and `weights`; for its result, those of `summary`.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("breaks ~ wool * tension", fp.data("warpbreaks"))
    >>> fp.emmip(fit, "wool ~ tension").axes[0].lines[0].get_ydata().round(1).tolist()
    [44.6, 24.0, 24.6]
    """
    means, name = means_to_plot(fit, formula, options)
    estimates = means._estimates
    axis, model = estimates.axes[name], estimates.combinations.basis.model
    label = str(means._table._estimate)
    if label == "emmean":
        is_response = isinstance(model, LinearBasis) and model.link.power == 1 and not isinstance(model, Classes)
        label = model.plot_labels[0] if is_response else "Linear prediction"
    column = RawColumn(name, axis.values, len(axis) * axis.is_factor)
    return plot_traces([Traces(estimates, column, label, intervals)], ax)


def means_to_plot(fit: Any, formula: Any, options: dict[str, Any]) -> tuple[MarginalMeans, str]:
    """The means of a formula's predictors, and the name of that on the x axis."""
    if not isinstance(formula, str) or "~" not in formula:
        raise FormulapiError('`formula` must be a string such as "lines ~ x | panels", or "~ x".')
    if isinstance(fit, MarginalMeans | MeansAndContrasts):
        means = fit if isinstance(fit, MarginalMeans) else fit.emmeans
    else:
        left, _, right = formula.partition("~")
        with silenced():  # an interaction is what the plot is for
            means, options = emmeans(fit, f"~ {left} + {right}", **options), {}
    known = means._estimates.axes
    specs = specs_of(formula, known, "formula")
    if len(specs.names) != 1 or specs.names[0] in [
        predictor_named(name, known, "formula") for name in names_in(specs.left)
    ]:
        raise FormulapiError("`formula` needs one predictor of its own after the ~. Put others before it or after a |.")
    return means.update(by=specs.by, **options), specs.names[0]
