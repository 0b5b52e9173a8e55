"""lme4's functions, which forward to a mixed model's attributes and methods."""

from typing import Any

import pandas as pd

from .._support.arguments import instance_of
from .._support.errors import FormulapiError
from ..formula.deparse import deparse
from ..models.mixed.comparison import fixed_effects_test
from ..models.mixed.control import check_control
from ..models.mixed.fit import MixedFit
from ..models.mixed.lme.fit import LmeFit
from ..models.mixed.lme.intervals import LmeIntervals
from ..models.mixed.results import RandomEffects, VarianceComponents
from ..models.panel.fixest.fit import FixestFit
from ..models.panel.plm.fit import PanelFit
from ..report.tables import AnovaTable


def _mixed(thing: Any, function: str) -> MixedFit:
    return instance_of(MixedFit, thing, function, "lmer, glmer or lme")


def fixef(object: Any, add_dropped: Any = False, *, effect: Any = None, type: Any = None) -> Any:
    """The fixed effects; with `add_dropped`, also the aliased ones as NaN. For plm and fixest, the fit's `fixef()`."""
    if isinstance(object, PanelFit):
        return object.fixef(effect or add_dropped or None, type or "level")
    if effect is not None or type is not None:
        raise FormulapiError("`effect` and `type` are for a fit from plm. Leave them out.")
    if isinstance(object, FixestFit):
        return object.fixef()
    fixed = _mixed(object, "fixef").coef
    return fixed if add_dropped else fixed.dropna()


def ranef(object: Any, condVar: bool = True) -> RandomEffects | pd.DataFrame:
    """The random effects. Their conditional variances come with them, whatever `condVar` is."""
    found = _mixed(object, "ranef").ranef()
    return next(iter(found.values())) if isinstance(object, LmeFit) and len(found) == 1 else found  # as in nlme


def VarCorr(x: Any) -> VarianceComponents:
    """The variances and correlations of the random effects."""
    return _mixed(x, "VarCorr").var_corr()


def getME(object: Any, name: str | list[str]) -> Any:
    """A part of the model, such as "theta" or "Z"; for a list of names, a dict."""
    fit = _mixed(object, "getME")
    return {each: fit.part(each) for each in name} if isinstance(name, list) else fit.part(name)


def isSingular(x: Any) -> bool:
    """Whether a variance of the random effects is zero, or some are perfectly correlated."""
    return _mixed(x, "isSingular").is_singular


def ngrps(object: Any) -> pd.Series:
    """The number of groups of each factor."""
    return pd.Series({name: len(table) for name, table in _mixed(object, "ngrps").group_coef().items()})


def intervals(object: Any, level: float = 0.95, which: Any = "all") -> LmeIntervals:
    """The `intervals()` of a fit from `lme`."""
    if not isinstance(object, LmeFit):
        raise FormulapiError(f"intervals() takes a fit from lme, not a {type(object).__name__}. Use confint.")
    return object.intervals(level, which)


def pdDiag(form: str) -> str:
    """Independent random effects, for a level of the `random` of `lme`."""
    if not isinstance(form, str):
        raise FormulapiError('pdDiag takes a one-sided formula in a string, such as "~ x".')
    return f"pdDiag({form})"


def lmerControl(optimizer: Any = None, **settings: Any) -> dict[str, Any]:
    """The `control` of a mixed model. It is accepted and changes nothing, since the search needs no tuning."""
    check_control(settings)
    return settings if optimizer is None else {"optimizer": optimizer, **settings}


def KRmodcomp(largeModel: Any, smallModel: Any) -> AnovaTable:
    """Kenward and Roger's F test of the fixed effects that the smaller fit, or formula, lacks."""
    large = _mixed(largeModel, "KRmodcomp")
    fits = large, large.update(smallModel) if isinstance(smallModel, str) else smallModel
    (smaller, larger), test = fixed_effects_test(fits, "kenward-roger")
    columns = dict(zip(("stat", "ndf", "ddf", "p.value"), ([each] for each in (*test, test.p_value)), strict=True))
    heading = f"large : {deparse(larger.call.formula)}\nsmall : {deparse(smaller.call.formula)}"
    return AnovaTable(heading, ["Ftest"], columns)


glmerControl = lmeControl = lmerControl
