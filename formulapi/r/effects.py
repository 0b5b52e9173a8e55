"""R's spellings from the packages margins, effects and ggeffects."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._support.argument_names import completing
from .._support.errors import FormulapiError
from ..inference.means.margins.effects import MarginalEffects, marginal_effects
from ..plots.effects.displays import Effects, effects
from ..plots.effects.predictions import AdjustedPredictions, adjusted_predictions
from .large_sample import has_no_switch


def margins(
    model: Any, variables: Any = None, at: Any = None, type: str = "response", **options: Any
) -> MarginalEffects:
    """`formulapi.marginal_effects`, with z tests as in R."""
    if has_no_switch(model, options.get("vcov")):
        options.setdefault("df", np.inf)
    return completing(marginal_effects)(model, variables, at=at, type=type, **options)


def allEffects(mod: Any, xlevels: Any = None, **options: Any) -> Effects:
    """`formulapi.effects`. `xlevels` is a number of values, or a dict of them; `vcov_` is `vcov`."""
    return completing(effect)(None, mod, xlevels, **options)


def effect(term: Any, mod: Any, xlevels: Any = None, vcov_: Any = None, **options: Any) -> Effects:
    """`formulapi.effects` of one term, such as `"a * b"`. `Effect` is the same, and takes a list of its predictors."""
    if isinstance(xlevels, Mapping):
        if counted := [name for name, values in xlevels.items() if np.size(values) == 1]:
            raise FormulapiError(
                f"One number in `xlevels` is a count in R, and a value in `at`. For a count, pass it as `xlevels` "
                f"itself; to hold `{counted[0]}` at a value, use `at`."
            )
        options["at"] = {**xlevels, **options.get("at", {})}
    elif xlevels is not None:
        options["points"] = xlevels
    if isinstance(term, list | tuple):
        term = ":".join(f"`{name}`" if re.search(r"[^\w.]", str(name)) else str(name) for name in term)
    return completing(effects)(mod, term, **{"vcov": vcov_, **options})


Effect = effect


def ggpredict(
    model: Any, terms: Any, ci_level: float = 0.95, condition: Any = None, back_transform: bool = True, vcov: Any = None
) -> AdjustedPredictions:
    """Predictions along one to three predictors, with other factors at their first level and numbers at their means.

    A term may have its values in brackets: `"wt [2, 3.5]"`, `"age [20:30]"`, `"wt [all]"`, `"wt [minmax]"` or
    `"wt [meansd]"`. `condition` holds other predictors elsewhere.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("mpg ~ wt + factor(cyl)", fp.data("mtcars"))
    >>> ggpredict(fit, "wt [2, 3]")["predicted"].round(2).tolist()
    [27.58, 24.37]
    """
    return adjusted_predictions(model, terms, condition, back_transform, ci_level, vcov)
