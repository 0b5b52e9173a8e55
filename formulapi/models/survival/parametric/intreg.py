"""Interval regression: a linear model for a response that is known only as a bracket."""

from collections.abc import Mapping
from typing import Any

from ....frame.call import record
from ....frame.recipe import NaAction
from .fit import CensoredFit
from .model import IntervalModel


def intreg(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> "IntervalFit":
    """Fit a linear model with normal errors to brackets, as R's Gaussian `survreg` does to interval2 data.

    Parameters
    ----------
    formula : str
        Such as `"cbind(lo, hi) ~ x"`. A missing or infinite end is open, and equal ends are an exact value.
    data : table or dict, optional
        As for `lm`.
    weights : str or array, optional
        Case weights, as in `survreg`: a row of weight 2 counts as two rows.
    subset, offset, na_action, contrasts, env
        As for `lm`. A row's response is missing only if both ends are open.
    small_sample : bool
        Scale the covariance by n / (n - p) and use t and F, so that exact values give the tests and intervals of `lm`.
        False gives survreg's normal ones. The estimates are the same.

    Returns
    -------
    IntervalFit

    Raises
    ------
    FormulapiError
        If the likelihood has no finite maximum.

    Examples
    --------
    >>> import formulapi as fp
    >>> bands = {"lo": [None, 15, 25, 15, 50, 25], "hi": [15, 25, 50, 25, None, 50], "years": [9, 9, 12, 14, 16, 18]}
    >>> fp.intreg("cbind(lo, hi) ~ years", bands).coef.round(1).to_dict()
    {'(Intercept)': -20.5, 'years': 3.9}
    """
    call = record(intreg, locals())
    return IntervalFit(IntervalModel.estimate(call, *IntervalModel.reading.prepare(call)))


class IntervalFit(CensoredFit):
    """The result of `intreg`, which predicts the response itself, not its bracket."""

    _model: IntervalModel
