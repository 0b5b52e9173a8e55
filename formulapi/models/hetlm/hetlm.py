"""Linear models whose log variance has a formula of its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...arguments import choose
from ...design.prepare import design_of, recipe_of
from ...design.variables import survey
from ...errors import FormulapiError
from ...evaluate.binder import Binder
from ...evaluate.source import MemorySource
from ...formula.terms import terms_of
from ...frame.assemble import training_frame
from ...frame.call import record
from .model import VarianceFit, variance_terms

_ROWS_PER_SLOPE = 5  # residual df for each slope of the log variance; with 4, 95% intervals can cover under 90%
_MOST_SLOPES = 2**25  # numbers in a `Sensitivity`


def hetlm(
    formula: str,
    data: Any = None,
    variance: str = "~ .",
    *,
    method: str = "REML",
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> VarianceFit:
    """Fit a linear mean and a linear log variance together, as nlme's `gls` does.

    Parameters
    ----------
    formula : str
        The formula of the mean.
    data : table or dict, optional
        As for `lm`.
    variance : str
        A one-sided formula for the log variance, such as `"~ log(x) + group"`. A `.` stands for the
        terms of the mean.
    method : {"REML", "ML"}
        REML's intervals and tests allow for the estimation of the variances. "ML" gives the estimates and
        standard errors of `gls(method = "ML")`, whose intervals are too short unless there are many rows.
    weights : str or array, optional
        Known divisors of the variances.
    subset, offset, na_action, contrasts, env
        As for `lm`.

    Returns
    -------
    VarianceFit

    Raises
    ------
    FormulapiError
        If the likelihood has no finite maximum, or if REML's intervals would have too few rows to hold their level.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.hetlm("dist ~ speed", fp.data("cars"), variance="~ speed")
    >>> fit.coef.round(2).tolist(), fit.variance_coef.round(2).tolist()
    ([-12.12, 3.54], [3.52, 0.12])
    """
    if not isinstance(variance, str):
        raise FormulapiError('`variance` must be a one-sided formula in a string, such as "~ x".')
    call = record(
        hetlm,
        formula=formula,
        data=data,
        variance=variance,
        method=method,
        subset=subset,
        weights=weights,
        na_action=na_action,
        contrasts=contrasts,
        offset=offset,
        env=env,
    )
    binder, terms = Binder(MemorySource(call.table), call.workspace), (terms_of(call.formula), variance_terms(call))
    frame = training_frame(recipe_of(call, binder, *terms), binder.source.reader, binder.index)
    found = survey(frame)
    mean_design, variance_design = (design_of(call, each, frame.recipe, found) for each in terms)
    is_restricted = choose("method", method, ("REML", "ML")) == "REML"
    means, variances = len(mean_design.column_names), len(variance_design.column_names)
    if is_restricted and variances * means**2 > _MOST_SLOPES:
        raise FormulapiError(
            f"With {means:,} columns in the mean, REML's limit is {_MOST_SLOPES // means**2:,} in the variance, "
            f'not {variances:,}. Simplify `variance`, or with many rows use method="ML".'
        )
    fit = VarianceFit.estimate(call, frame, mean_design, variance_design, is_restricted)
    _check_rows(fit)
    return fit


def _check_rows(fit: VarianceFit) -> None:
    slopes = fit.log_variance.factorization.rank - 1
    if fit.sensitivity is None or fit.df_residual >= _ROWS_PER_SLOPE * slopes:
        return
    # Where the weights cannot move the estimates, as for group means, the intervals are Welch's and need few rows.
    if np.allclose(fit.predictor.factorization.upper.diagonal() / fit.sensitivity.unadjusted.upper.diagonal(), 1):
        return
    raise FormulapiError(
        f"{fit.nobs:,} rows are too few for intervals that hold their level: {fit.rank} coefficients of the mean and "
        f"{slopes} slopes of the variance need {fit.rank + _ROWS_PER_SLOPE * slopes:,}. Name fewer terms in "
        '`variance`, as in variance="~ x", or use lm with vcov=vcov_hc.'
    )
