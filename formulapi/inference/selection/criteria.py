"""Akaike's criterion for small samples, and a check that criteria can be compared."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._support.caller import caller_name, warn
from ..._support.errors import FormulapiError
from ...protocols import Classifier, Estimated, Model, Restricted, model_of
from ...structures.responses import Counts
from ..anova.ratios import has_partial_likelihood, likelihoods_compare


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
    if len(set(map(has_partial_likelihood, models))) > 1:
        raise FormulapiError("A partial likelihood does not compare with a full one. Rank the Cox models on their own.")
    if not all(_have_same_data(*pair) for pair in itertools.combinations(models, 2)):
        raise FormulapiError(
            "The fits differ in their rows, weights or response, so their criteria do not compare. Drop the rows with "
            "a missing value in any variable first, and give each the same response and weights."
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


def _have_same_data(first: Estimated, second: Estimated) -> bool:
    if first.nobs != second.nobs or not np.array_equal(_responses(first), _responses(second)):
        return False
    frames = [model.frame.counted() for model in (first, second) if isinstance(model, Model)]
    if len(frames) < 2:
        return True
    # Counts and classes can be the same in other rows, as when two predictors each lack one case.
    own, other = (frame.rows for frame in frames)
    if own.table_index.equals(other.table_index) and not own.index.isin(other.index).all():
        return False
    weights = [np.sort(frame.weights_or_ones) for frame in frames]
    return np.array_equal(weights[0], weights[1]) or not any(map(_counts_rows, (first, second)))


def _counts_rows(model: Estimated) -> bool:
    """Whether a weight multiplies a row's log-likelihood, where for a measurement it models the variance."""
    if isinstance(model, Model) and isinstance(model.response, Counts):
        return model.response.family.distribution.is_discrete
    return isinstance(model, Classifier)


def _responses(model: Estimated) -> Any:
    """What the likelihood is of, in any order of the rows."""
    if isinstance(model, Model) and model.response.is_exact:
        return np.sort(model.observed(model.frame.counted()))
    return model.response_name


def warn_if_incomparable(fits: Sequence[Any]) -> None:
    """With `small_sample=False`, a fit by REML has R's criteria, which rest on the restricted likelihood."""
    models = [getattr(fit, "_model", None) for fit in fits]
    if len(set(map(has_partial_likelihood, models))) > 1:
        warn("These criteria do not compare, because only some likelihoods are partial. Rank Cox models on their own.")
    as_in_r = [model for model in models if isinstance(model, Restricted) and not model.small_sample]
    if len(fits) < 2 or not any(model.is_restricted for model in as_in_r):
        return
    if len(as_in_r) < len(models) or not likelihoods_compare(models):
        warn(
            "These criteria do not compare, because restricted likelihoods do so only among fits by REML with one "
            "mean. Fit with small_sample=True, whose criteria are by maximum likelihood."
        )
