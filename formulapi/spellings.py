"""Advice on a function of statsmodels or R that `formulapi` calls something else."""

import inspect
from collections.abc import Collection

from ._support.errors import UnknownNameError

_FROM_STATSMODELS = {
    "ols": "lm(formula, data)",
    "wls": "lm(formula, data, weights=)",
    "logit": 'glm(formula, "binomial", data)',
    "probit": 'glm(formula, fp.binomial("probit"), data)',
    "quantreg": "rq(formula, data=data, tau=)",
    "mixedlm": "lmer(formula, data)",
    "mnlogit": "multinom(formula, data)",
    "anova_lm": "partial_anova(fit) for types II and III, or fit.anova()",
}
_FROM_R = {"Anova": "partial_anova", "stepAIC": "step", "hccm": "vcov_hc"}


def unknown_function(name: str, own: Collection[str]) -> UnknownNameError:
    return UnknownNameError(f"formulapi has no `{name}`. {_advice(name, own)}")


def _advice(name: str, own: Collection[str]) -> str:
    from . import r
    from .models.linear.fit import LinearFit
    from .r.unknown import advice_on

    if name in ("FormulaRegressor", "FormulaTransformer"):
        return f"Write: from formulapi.sklearn import {name}"
    if code := _FROM_STATSMODELS.get(name.lower()):
        return f"Write fp.{code}."
    in_r = f"R's spelling comes with: from formulapi.r import {name}" if name in r.__all__ else ""
    if name in _FROM_R:
        return f"Write fp.{_FROM_R[name]}. {in_r}"
    if (member := inspect.getattr_static(LinearFit, name.lower(), None)) is not None:
        return f"It belongs to the fit: write fit.{name.lower()}{'()' * callable(member)}. {in_r}".strip()
    if not in_r:
        return advice_on(name, "formulapi", own)
    same = [each for each in own if each.replace("_", "").lower() == name.replace("_", "").lower()]
    return f"Write fp.{max(same, key=str.islower)}. {in_r}" if same else in_r
