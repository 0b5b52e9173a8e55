"""Linear models whose log variance has a formula of its own."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ...._support.arguments import choose
from ...._support.errors import FormulapiError
from ....frame.call import record
from ....frame.recipe import NaAction
from .fit import VarianceFit
from .model import VarianceModel

_ROWS_PER_SLOPE = 5  # residual df for each slope of the log variance; with 4, 95% intervals can cover under 90%
_MOST_DERIVATIVES = 2**25  # numbers in a `Sensitivity`


def hetlm(
    formula: str,
    data: Any = None,
    variance: str = "~ .",
    *,
    method: Literal["REML", "ML"] = "REML",
    small_sample: bool = True,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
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
        The likelihood that is maximised.
    small_sample : bool
        Rest tests and intervals on Kenward and Roger's method, and give AIC and BIC by maximum likelihood. False gives
        those of nlme's `gls`, which take the variances as known. The estimates are the same.
    weights : str or array, optional
        Known divisors of the variances.
    subset, offset, na_action, contrasts, env
        As for `lm`.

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
    call = record(hetlm, locals())
    frame, design = VarianceModel.reading.prepare(call)
    is_restricted = choose("method", method, ("REML", "ML")) == "REML"
    means, variances = len(design.column_names), len(design.parts["variance"].column_names)
    if (is_restricted or small_sample) and variances * means**2 > _MOST_DERIVATIVES:
        raise FormulapiError(
            f"With {means:,} columns in the mean, REML's limit is {_MOST_DERIVATIVES // means**2:,} in the variance, "
            f'not {variances:,}. Simplify `variance`, or with many rows use method="ML", small_sample=False.'
        )
    model = VarianceModel.estimate(call, frame, design, is_restricted)
    _check_rows(model)
    return VarianceFit(model)


def _check_rows(model: VarianceModel) -> None:
    slopes = model.log_variance.factorization.rank - 1
    if not model.small_sample or model.df_residual >= _ROWS_PER_SLOPE * slopes:
        return
    # Where the weights cannot move the estimates, as for group means, the intervals are Welch's and need few rows.
    if np.allclose(model.uncertainty.root, model.restricted.factorization.root, atol=0):
        return
    raise FormulapiError(
        f"{model.nobs:,} rows are too few for intervals that hold their level: {model.rank} coefficients of the mean "
        f"and {slopes} slopes of the variance need {model.rank + _ROWS_PER_SLOPE * slopes:,}. Name fewer terms in "
        '`variance`, as in variance="~ x", or use lm with vcov=vcov_hc.'
    )
