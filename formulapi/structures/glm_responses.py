"""The forms that the response of a glm may take."""

from dataclasses import replace

import numpy as np

from .._support.arrays import Floats
from .._support.caller import warn
from .._support.errors import FormulapiError, listing
from ..evaluate.expression import Apply, transform
from ..frame.frame import Frame
from ..numerics.irls.distributions import Binomial, Gaussian
from ..tables.levels import codes_in
from ..tables.values import Factor, Matrix, Value, numbers, vector
from .families import Family


def response_levels(frame: Frame, family: Family) -> tuple[str, ...] | None:
    """The levels of a categorical binomial response. As in R, the first is failure and all others success."""
    response = frame.response
    if not (isinstance(response, Factor) and isinstance(family.distribution, Binomial)):
        return None
    levels = response.used_levels()
    if len(levels) < 2 or (response.is_text and len(levels) > 2):
        raise FormulapiError(
            f"The response `{frame.recipe.response_label}` must have two values, but has {listing(levels)}. "
            'Say which is the success, as in I(y == "yes").'
        )
    return response.in_order()


def _has_two_counts(frame: Frame, family: Family) -> bool:
    is_pair = isinstance(frame.response, Matrix) and frame.response.values.shape[1] == 2
    return is_pair and isinstance(family.distribution, Binomial)


@transform("glm.trials")
def _trials(counts: Value, weights: Value | None = None) -> Floats:
    return numbers(counts).sum(axis=1) * (1 if weights is None else vector(weights))


def with_trials_as_weights(frame: Frame, family: Family, may_be_empty: bool = False) -> Frame:
    """For `cbind(successes, failures)`, the frame in which each row weighs as many as its trials."""
    if frame.response is None or frame.recipe.response is None or not _has_two_counts(frame, family):
        return frame
    if not (np.isfinite(numbers(frame.response)) & (numbers(frame.response) >= 0)).all():
        raise FormulapiError(
            f"The response `{frame.recipe.response_label}` has a negative or infinite count. "
            "Its columns are the successes and the failures."
        )
    if not (weights := _trials(frame.response, frame.weights)).any() and not may_be_empty:
        raise FormulapiError(f"No rows are left to fit: `{frame.recipe.response_label}` has no trials.")
    parts = [part for part in (frame.recipe.response, frame.recipe.weights) if part is not None]
    return replace(frame, weights=weights, recipe=replace(frame.recipe, weights=Apply("glm.trials", tuple(parts))))


def trials_of(frame: Frame, family: Family) -> Floats | None:
    """The row sums of a response of two counts."""
    return _trials(frame.response) if frame.response is not None and _has_two_counts(frame, family) else None


def observed_means(frame: Frame, family: Family, levels: tuple[str, ...] | None) -> Floats:
    """The response as numbers on the scale of the mean: for binomial, proportions."""
    label = frame.recipe.response_label
    if levels is not None and frame.response is not None:
        return (codes_in(frame.response, levels, label) > 0).astype(float)
    if (trials := trials_of(frame, family)) is not None and frame.response is not None:
        return numbers(frame.response)[:, 0] / np.where(trials > 0, trials, 1)
    y, distribution = frame.numeric_response(), family.distribution
    low, high = y.min(initial=np.inf), y.max(initial=-np.inf)
    if isinstance(distribution, Binomial) and (low < 0 or high > 1):
        raise FormulapiError(
            f"The binomial response `{label}` runs from {low:g} to {high:g}. It must be 0 or 1, logical, a factor, "
            "cbind(successes, failures), or a proportion with the trials as `weights`."
        )
    has_zeros = distribution.is_discrete or distribution.allows_zero
    if not isinstance(distribution, Gaussian) and (low < 0 or (low == 0 and not has_zeros)):
        raise FormulapiError(
            f"The response `{label}` has the value {low:g}, but the {family.family} family allows no negative "
            f"values{'' if has_zeros else ' or zeros'}. Choose another family, or leave those rows out."
        )
    return y


def warn_of_fractions(y: Floats, frame: Frame, family: Family) -> None:
    if family.has_fixed_dispersion:
        counts = y if frame.weights is None or not isinstance(family.distribution, Binomial) else y * frame.weights
        if np.abs(counts - np.rint(counts)).max(initial=0) > 1e-3:
            warn(
                f"`{frame.recipe.response_label}` gives counts that are not whole numbers, which the "
                f"{family.family} family assumes. Check the weights, or use a quasi family."
            )
