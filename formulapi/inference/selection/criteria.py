"""Akaike's criterion for small samples, and the fits whose criteria can be compared."""

import math
from collections.abc import Sequence
from typing import Any

from ...protocols import Estimated, Restricted, model_of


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


def with_comparable_criteria(fits: Sequence[Any]) -> Sequence[Any]:
    """The fits, with those of gls by maximum likelihood unless all are by REML with one mean."""
    models = [getattr(fit, "_model", None) for fit in fits]
    reml = [model for model in models if isinstance(model, Restricted) and model.unrestricted is not model]
    if not reml or (
        all(map(reml[0].has_same_mean, reml))
        and all(each in reml or (isinstance(each, Restricted) and each.unrestricted is not each) for each in models)
    ):
        return fits
    return [
        type(fit)(fit._model.unrestricted) if model in reml else fit for fit, model in zip(fits, models, strict=True)
    ]
