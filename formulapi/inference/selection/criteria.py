"""Akaike's criterion for small samples."""

import math
from typing import Any

from ...protocols import Estimated, model_of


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
