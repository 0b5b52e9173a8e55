"""The function that fits nlme's mixed models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from ...._support.arguments import choose
from ...._support.errors import FormulapiError
from ....formula.deparse import deparse
from ....frame.call import record
from ....frame.recipe import NaAction
from ....structures.error_structures import ErrorStructure, read_correlation, read_weights
from ..lmer import prepared, warn_of_trouble
from .fit import LmeFit
from .model import LmeModel
from .reading import random_code


def lme(
    fixed: str | None = None,
    data: Any = None,
    random: str | Mapping[str, str] | None = None,
    correlation: ErrorStructure | str | None = None,
    weights: Any = None,
    *,
    subset: Any = None,
    method: Literal["REML", "ML"] = "REML",
    na_action: NaAction | None = None,
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    control: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
    formula: str | None = None,
) -> LmeFit:
    """Fit a linear mixed model whose errors may be correlated or differ in variance, as nlme's `lme` does.

    Parameters
    ----------
    fixed, formula : str
        The formula of the fixed effects, under either name.
    random : str or dict
        `"~ x | group"` or `"~ 1 | outer / inner"`; or a formula for each group from the outermost in, as in
        `{"school": "~ 1", "class": "pdDiag(~ x)"}`, where `pdDiag` makes the effects independent.
    correlation, weights, method
        As for `gls`. By default the errors are correlated within the innermost groups.
    small_sample : bool
        Rest tests and intervals on Satterthwaite's df by REML, and give AIC and BIC by maximum likelihood. False gives
        nlme's df, which count rows and groups. The estimates are the same.
    data, subset, na_action, offset, contrasts, control, env
        As for `lmer`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lme("height ~ age", fp.data("Loblolly"), "~ 1 | Seed", weights=fp.var_power(form="~ age"))
    >>> fit.coef.round(2).tolist()
    [-4.81, 3.02]
    """
    if (fixed is None) == (formula is None):
        raise FormulapiError('lme takes one formula of the fixed effects, as in lme("y ~ x", data, "~ 1 | group").')
    formula, fixed, random = formula if fixed is None else fixed, None, random_code(random)
    correlation, weights = read_correlation(correlation), read_weights(weights)
    call = record(lme, locals())
    shown = dict(call.shown)
    call = replace(call, shown={"fixed": shown.pop("formula" if "formula" in shown else "fixed"), **shown})
    frame, design = prepared(call, LmeModel.reading, "gls")
    for special in LmeModel.reading.terms(call)[0].specials:
        part = design.parts[deparse(special.node)]
        if special.kind == "||" and (part.levels or any(term.width > 1 for term in part.terms)):
            raise FormulapiError("pdDiag takes terms of one number each. For a factor, write its 0/1 columns out.")
    model = LmeModel.estimate(call, frame, design, choose("method", method, ("REML", "ML")) == "REML")
    warn_of_trouble(model)
    return LmeFit(model)
