"""Generalised linear models."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..._support.caller import warn
from ...frame.call import record
from ...frame.recipe import NaAction
from ...inference.wald import warn_of_separation
from ...partitioned.table import DaskTable, as_dask_table
from ...structures.families import family_of
from ...structures.glm_responses import warn_of_fractions
from .fit import GlmFit
from .model import GlmModel
from .setting import setting_of, start_of

if TYPE_CHECKING:
    from ...fits.many.fit import ManyFits


def glm(
    formula: str,
    family: Any = "gaussian",
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    start: Any = None,
    offset: Any = None,
    control: Mapping[str, Any] | None = None,
    contrasts: Mapping[str, Any] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> "GlmFit | ManyFits":
    """Fit a generalised linear model, as R's `glm` does.

    Parameters
    ----------
    formula : str
        A binomial response may be 0 or 1, logical, a factor or two-valued text (the first level is
        failure), `cbind(successes, failures)`, or a proportion with the trials as `weights`.
    family : str or Family
        Such as `"poisson"`, `binomial` or `binomial(link="probit")`.
    data, weights, subset, na_action, offset, contrasts, by, env
        As for `lm`.
    start : sequence, dict or Series, optional
        Starting coefficients. A dict or a labelled Series goes by name.
    epsilon, maxit : optional
        The relative change in deviance at which to stop (1e-8), and the most iterations.
    control : dict, optional
        R's way to pass `epsilon` and `maxit`.

    Returns
    -------
    GlmFit
        Under separation, the coefficients that have no finite estimate are infinite, with a warning.
        A maximum on the boundary of the valid means also gives a warning. With `by`, `ManyFits`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.glm("am ~ wt", "binomial", fp.data("mtcars"))
    >>> fit.predict({"wt": 3}, type="response", interval="confidence").round(3)
         fit    lwr   upr
    0  0.492  0.228  0.76
    """
    chosen, call = family_of(family), record(glm, locals() | {"data": as_dask_table(data)})
    if by is not None:
        from ...fits.many.fit import fit_groups  # here, so that other scripts start sooner
        from .many import GlmBatches

        return fit_groups(call, GlmBatches(chosen) if start is None else None)
    if isinstance(call.table, DaskTable):
        from .partitioned import fit_in_partitions

        return fit_in_partitions(call, call.table, chosen)
    frame, design = GlmModel.reading.prepare(call)
    setting = setting_of(call, frame, chosen)
    model = GlmModel.estimate(call, frame, design, setting, start_of(start, setting, frame, design))
    warn_of_trouble(model)
    return GlmFit(model)


def warn_of_trouble(model: GlmModel) -> None:
    warn_of_fractions(model.y, model.frame, model.family)
    if model.separation is not None:
        warn_of_separation(model.coef)
    if model.by_row.is_on_boundary:
        warn(
            "The maximum lies on the boundary: some fitted means are at the edge of their range, so standard "
            "errors and Wald tests do not hold. Use confint(), the bootstrap, or the family's default link."
        )
