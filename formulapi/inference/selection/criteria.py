"""Akaike's criterion for small samples, and a check that criteria can be compared."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._support.caller import caller_name, warn
from ..._support.errors import FormulapiError
from ...protocols import Estimated, Model, Restricted, model_of
from ..anova.ratios import likelihoods_compare


def aicc(fit: Any, *others: Any) -> Any:
    """AIC with the correction of Hurvich and Tsai (1989) for few rows. It is infinite if there are too few.

    Parameters
    ----------
    fit, *others : fits, or one list or dict of them
        Several must be of the same response and rows. Those by REML are compared by maximum likelihood.

    Returns
    -------
    float or DataFrame
        For several fits, from the best to the worst: `df`, `logLik`, `AICc`, its excess `delta` over the least, and
        Akaike's `weight` (Burnham and Anderson 2002).

    Examples
    --------
    >>> import formulapi as fp
    >>> line = fp.lm("dist ~ speed", fp.data("cars"))
    >>> round(fp.aicc(line), 2)
    419.68
    >>> fp.aicc({"line": line, "curve": line.update(". ~ poly(speed, 2)")}).round(2)
           df  logLik    AICc  delta  weight
    curve   4 -205.39  419.66   0.00     0.5
    line    3 -206.58  419.68   0.02     0.5
    """
    is_collection = isinstance(fit, Mapping | list | tuple) and len(fit) > 0 and not others
    if not (others or is_collection):
        model = model_of(fit, Estimated, "aicc")
        return model.aic + _correction(model)
    fits = [fit, *others] if others else list(fit.values() if isinstance(fit, Mapping) else fit)
    names = list(fit) if isinstance(fit, Mapping) else [caller_name(x, f"model {i}") for i, x in enumerate(fits, 1)]
    models = [model_of(each, Estimated, "aicc") for each in fits]
    responses = [_responses(model) for model in models]
    if len({model.nobs for model in models}) > 1 or not all(np.array_equal(responses[0], each) for each in responses):
        raise FormulapiError(
            "The fits differ in their rows or their response, so their criteria do not compare. Drop the rows with a "
            "missing value in any variable first, and give each the same response."
        )
    counts, criteria = np.array([(model.parameter_count, model.comparable_aic) for model in models]).T
    values = criteria + [_correction(model) for model in models]
    if np.isnan(values).any() or not np.isfinite(values.min()):
        raise FormulapiError("A fit has no likelihood, as with a quasi family, or too few rows for one. Leave it out.")
    odds = np.exp((excess := values - values.min()) / -2)
    columns = {"df": counts.astype(int), "logLik": counts - criteria / 2, "AICc": values, "delta": excess}
    return pd.DataFrame(columns | {"weight": odds / odds.sum()}, names).sort_values("AICc", kind="stable")


def _correction(model: Estimated) -> float:
    count, spare = model.parameter_count, model.nobs - model.parameter_count - 1
    return 2 * count * (count + 1) / spare if spare > 0 else math.inf


def _responses(model: Estimated) -> Any:
    """What the likelihood is of, in any order of the rows."""
    if isinstance(model, Model) and model.response.is_exact:
        return np.sort(model.observed(model.frame.counted()))
    return model.response_name


def warn_if_incomparable(fits: Sequence[Any]) -> None:
    """With `small_sample=False`, a fit by REML has R's criteria, which rest on the restricted likelihood."""
    models = [getattr(fit, "_model", None) for fit in fits]
    as_in_r = [model for model in models if isinstance(model, Restricted) and not model.small_sample]
    if len(fits) < 2 or not any(model.is_restricted for model in as_in_r):
        return
    if len(as_in_r) < len(models) or not likelihoods_compare(models):
        warn(
            "These criteria do not compare, because restricted likelihoods do so only among fits by REML with one "
            "mean. Fit with small_sample=True, whose criteria are by maximum likelihood."
        )
