"""What a plot needs to know of a fit's response."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..design.frame import Frame
from ..design.values import Factor, Matrix
from ..errors import FormulapiError
from .predictors import RawColumn


def frame_of(fit: Any, purpose: str) -> Frame:
    if not isinstance(frame := getattr(fit, "frame", None), Frame):
        raise FormulapiError(f"{purpose} needs a model fitted to a formula, not a {type(fit).__name__}.")
    return frame


def is_glm(fit: Any) -> bool:
    return getattr(fit, "family_name", None) is not None


def bracket_of(fit: Any) -> tuple[Floats, Floats] | None:
    """The bounds of an interval-censored response, infinite where open. A glm's two columns are counts."""
    response = fit.frame.response
    if not isinstance(response, Matrix) or response.values.shape[1] != 2 or is_glm(fit):
        return None
    lower, upper = response.values.T
    return np.where(np.isnan(lower), -np.inf, lower), np.where(np.isnan(upper), np.inf, upper)


def is_least_squares(fit: Any) -> bool:
    return hasattr(type(fit), "submodels")


def response_label(fit: Any) -> str:
    """The left side of the formula; for a binomial fit of counts or classes, what the proportion is of."""
    label, response = fit.frame.recipe.response_label, fit.frame.response
    if not is_glm(fit):
        return label
    if isinstance(response, Factor):
        levels = RawColumn(label, response).factor.levels
        return f"P({label} = {levels[1]})" if len(levels) == 2 else f"P({label} ≠ {levels[0]})"
    return f"Proportion of successes in {label}" if isinstance(response, Matrix) else label
