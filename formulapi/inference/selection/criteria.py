"""Akaike's criterion for small samples, and a check that criteria can be compared."""

import math
from collections.abc import Sequence
from typing import Any

from ..._support.caller import warn
from ...protocols import Estimated, Restricted, model_of
from ..anova.ratios import likelihoods_compare


def aicc(fit: Any) -> float:
    """AIC with the correction of Hurvich and Tsai (1989) for few rows. It is infinite if there are too few.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.aicc(fp.lm("dist ~ speed", fp.data("cars"))), 2)
    419.68
    """
    model = model_of(fit, Estimated, "aicc")
    count, spare = model.parameter_count, model.nobs - model.parameter_count - 1
    return model.aic + 2 * count * (count + 1) / spare if spare > 0 else math.inf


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
