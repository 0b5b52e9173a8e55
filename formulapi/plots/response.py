"""What a plot needs to know of a fit's response."""

from typing import Any

from ..arrays import Floats
from ..errors import FormulapiError
from ..frame.frame import Frame
from ..models.intreg.brackets import brackets_of
from ..protocols import is_glm
from ..tables.values import Factor, Matrix
from .predictors import RawColumn


def frame_of(fit: Any, purpose: str) -> Frame:
    # A fit to partitions has a stand-in for its frame, which says that the rows are not in memory.
    if not hasattr(getattr(fit, "frame", None), "rows"):
        raise FormulapiError(f"{purpose} needs a model fitted to a formula, not a {type(fit).__name__}.")
    return fit.frame


def bracket_of(fit: Any) -> tuple[Floats, Floats] | None:
    """The ends of an interval-censored response, infinite where open."""
    return None if fit.has_exact_response else brackets_of(fit.frame)


def response_label(fit: Any) -> str:
    """The left side of the formula; for a binomial fit of counts or classes, what the proportion is of."""
    label, response = fit.frame.recipe.response_label, fit.frame.response
    if not is_glm(fit):
        return label
    if isinstance(response, Factor):
        levels = RawColumn(label, response).factor.levels
        return f"P({label} = {levels[1]})" if len(levels) == 2 else f"P({label} ≠ {levels[0]})"
    return f"Proportion of successes in {label}" if isinstance(response, Matrix) else label
