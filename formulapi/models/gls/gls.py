"""Generalised least squares."""

from collections.abc import Mapping
from typing import Any, Literal

from ..._support.arguments import choose
from ...frame.call import record
from ...frame.recipe import NaAction
from ...structures.error_structures import ErrorStructure, read_correlation, read_weights, structures_of
from .fit import GlsFit
from .model import GlsModel, GroupedGlsModel


def gls(
    formula: str,
    data: Any = None,
    correlation: ErrorStructure | str | None = None,
    weights: Any = None,
    *,
    subset: Any = None,
    method: Literal["REML", "ML"] = "REML",
    small_sample: bool = True,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> GlsFit:
    """Fit a linear model whose errors are correlated or differ in variance, as nlme's `gls` does.

    Parameters
    ----------
    formula, data
        As for `lm`.
    correlation : ErrorStructure or str, optional
        From `cor_ar1`, `cor_car1` or `cor_comp_symm`; or R's code for it, such as `"corAR1(form = ~ t | id)"`.
    weights : ErrorStructure, str or array, optional
        From `var_ident`, `var_power`, `var_exp`, `var_fixed` or `var_comb`, or R's code for it. As in nlme, `"~ v"`
        makes the variance proportional to `v`. Without a `~`, inverse variances, as for `lm`.
    method : {"REML", "ML"}
        The likelihood that is maximised.
    small_sample : bool
        Rest tests and intervals on Kenward and Roger's method, and give AIC and BIC by maximum likelihood. False gives
        nlme's, which take the errors' parameters as known. The estimates are the same.
    subset, na_action, contrasts, offset, env
        As for `lm`.

    Raises
    ------
    FormulapiError
        If the likelihood has no maximum, as when the correlation runs to 1.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.gls("Employed ~ GNP + Population", fp.data("longley"), fp.cor_ar1(form="~ Year"))
    >>> fit.coef.round(3).tolist(), round(fit.correlation, 3)
    ([101.858, 0.072, -0.549], 0.644)
    """
    correlation, weights = read_correlation(correlation), read_weights(weights)
    call = record(gls, locals())
    is_restricted = choose("method", method, ("REML", "ML")) == "REML"
    (frame, design), structure = GlsModel.reading.prepare(call), structures_of(call)[0]
    kind = GroupedGlsModel if structure is not None and structure.groups else GlsModel
    return GlsFit(kind.estimate(call, frame, design, is_restricted))
