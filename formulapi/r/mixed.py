"""lme4's functions, which forward to a mixed model's attributes and methods."""

from typing import Any

import pandas as pd

from .._support.errors import FormulapiError
from ..models.mixed.fit import MixedFit
from ..models.mixed.results import RandomEffects, VarianceComponents


def _mixed(thing: Any, function: str) -> MixedFit:
    if not isinstance(thing, MixedFit):
        raise FormulapiError(f"{function}() takes a fit from lmer or glmer, not a {type(thing).__name__}.")
    return thing


def fixef(object: Any, add_dropped: bool = False) -> pd.Series:
    """The fixed effects; with `add_dropped`, also the aliased ones as NaN.

    Examples
    --------
    >>> import formulapi as fp
    >>> fixef(fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly"))).round(2).tolist()
    [-1.31, 2.59]
    """
    fixed = _mixed(object, "fixef").coef
    return fixed if add_dropped else fixed.dropna()


def ranef(object: Any, condVar: bool = True) -> RandomEffects:
    """The random effects. Their conditional variances come with them, whatever `condVar` is.

    Examples
    --------
    >>> import formulapi as fp
    >>> ranef(fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly"))).Seed.shape
    (14, 1)
    """
    return _mixed(object, "ranef").ranef()


def VarCorr(x: Any) -> VarianceComponents:
    """The variances and correlations of the random effects.

    Examples
    --------
    >>> import formulapi as fp
    >>> list(VarCorr(fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly"))))
    ['Seed']
    """
    return _mixed(x, "VarCorr").var_corr()


def getME(object: Any, name: str | list[str]) -> Any:
    """A part of the model, such as "theta" or "Z"; for a list of names, a dict.

    Examples
    --------
    >>> import formulapi as fp
    >>> getME(fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly")), "q")
    14
    """
    fit = _mixed(object, "getME")
    return {each: fit.part(each) for each in name} if isinstance(name, list) else fit.part(name)


def isSingular(x: Any) -> bool:
    """Whether a variance of the random effects is zero, or some are perfectly correlated.

    Examples
    --------
    >>> import formulapi as fp
    >>> isSingular(fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly")))
    False
    """
    return _mixed(x, "isSingular").is_singular


def ngrps(object: Any) -> pd.Series:
    """The number of groups of each factor.

    Examples
    --------
    >>> import formulapi as fp
    >>> ngrps(fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly"))).to_dict()
    {'Seed': 14}
    """
    return pd.Series({name: len(table) for name, table in _mixed(object, "ngrps").group_coef().items()})
