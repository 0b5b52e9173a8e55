"""The summaries of one vector, with R's rules for missing values."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import whole_number
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ....evaluate.expression import Constant, blamed_on
from ....evaluate.functions.summaries import SUMMARIES
from ....evaluate.source import MemorySource, Sample, known_numbers
from ....models.survival.curves.results import SurvivalCurves
from ....numerics.quantiles import quantiles_of
from ....report.numbers import EPSILON
from ....tables.values import Factor, Logical, Times, Value, is_missing, numbers
from ....vectors.factors import as_categorical
from ....vectors.inputs import as_number, as_numbers, as_switch, refuse_where
from .inputs import as_pandas, sample_value, value_of

_QUARTILES = (0, 0.25, 0.5, 0.75, 1)


def summarised(name: str, x: Any, na_rm: bool = False) -> Any:
    """The summary of that name, as in a formula: one number or date, or an array of them."""
    return _summary_of(name, value_of("x", x), na_rm)


def mean(x: Any, trim: float = 0, na_rm: bool = False) -> Any:
    """The mean. As in R, and unlike in pandas, it is missing if any value is.

    Parameters
    ----------
    x : array_like
        Numbers, truth values, dates or durations.
    trim : float
        The share of the values to drop from each end, up to 0.5.
    na_rm : bool
        Whether to leave out missing values.

    Returns
    -------
    float, Timestamp or Timedelta

    Examples
    --------
    >>> mean([1, 2, None]), mean([1, 2, None], na_rm=True)
    (nan, 1.5)
    """
    value, share = sample_value("mean", x), as_number("trim", trim)
    if not 0 <= share <= 0.5:
        raise FormulapiError(f"`trim` must be from 0 to 0.5, not {share:g}. To average numbers, pass them as one list.")
    if share and (as_switch("na_rm", na_rm) or not is_missing(value).any()):
        ordered = np.sort(_known(value))
        dropped = min(int(len(ordered) * share), (len(ordered) - 1) // 2)
        value = _like(value, ordered[dropped : len(ordered) - dropped])
    return _summary_of("mean", value, na_rm)


def sd(x: Any, na_rm: bool = False) -> float:
    """The standard deviation, with the divisor n - 1 where NumPy has n.

    Parameters
    ----------
    x : array_like
    na_rm : bool
        Whether to leave out missing values. Otherwise they make the result missing.

    Returns
    -------
    float

    Examples
    --------
    >>> sd([1, 2, 3])
    1.0
    """
    return float(summarised("sd", x, na_rm))


def median(x: Any, na_rm: bool = False) -> Any:
    """The median.

    Parameters
    ----------
    x : array_like
        Numbers, dates or durations.
    na_rm : bool
        Whether to leave out missing values. Otherwise they make the result missing.

    Returns
    -------
    float, Timestamp or Timedelta

    Examples
    --------
    >>> median([1, 2, 3, 100])
    2.5
    """
    value = sample_value("median", x)
    middle = quantiles_of(_known(value), np.array([0.5]))
    is_known = as_switch("na_rm", na_rm) or not is_missing(value).any()
    return _plain(_like(value, middle if is_known else middle * np.nan))


def quantile(
    x: Any, probs: Any = _QUARTILES, na_rm: bool = False, names: bool = True, type: int = 7, conf_int: bool = True
) -> Any:
    """Sample quantiles.

    Parameters
    ----------
    x : array_like
        Numbers, dates or durations; for the types 1 and 3, also an ordered factor.
    probs : float or array_like
    na_rm : bool
        Whether to leave out missing values. Otherwise they are an error, as in R.
    names : bool
        Whether to label the results.
    type : int
        Which of the nine definitions of Hyndman and Fan (1996).
    conf_int : bool
        For the result of `survfit`, whether to add the confidence limits.

    Returns
    -------
    Series or array
        Labelled "25%" and so on. For a `probs` that is one number, one value.

    Examples
    --------
    >>> quantile([1, 2, 3, 4], [0.25, 0.5]).to_dict()
    {'25%': 1.75, '50%': 2.5}
    """
    if isinstance(x, SurvivalCurves):
        return x.quantile(_QUARTILES[1:-1] if probs is _QUARTILES else probs, conf_int)
    value = sample_value("quantile", x)
    kind, wanted = whole_number("type", type, 1, 9), as_numbers("probs", probs).ravel()
    refuse_where(np.abs(wanted - 0.5) > 0.5 + 100 * EPSILON, wanted, "`probs` must lie between 0 and 1")
    if not as_switch("na_rm", na_rm) and is_missing(value).any():
        raise FormulapiError("`x` has missing values. To leave them out, pass na_rm=True.")
    if isinstance(value, Factor) and value.is_ordered and kind in (1, 3):
        codes = quantiles_of(value.codes[value.codes >= 0].astype(float), wanted, kind)
        found = as_categorical(replace(value, codes=np.nan_to_num(codes, nan=-1).astype(int)))
    else:
        found = as_pandas(_like(value, quantiles_of(_known(value), wanted, kind)))
    if np.ndim(probs) == 0:  # so that `x > quantile(x, 0.9)` compares with a number
        return found.tolist()[0]
    labels = ["" if np.isnan(each) else f"{100 * each:.7g}%" for each in wanted]
    return pd.Series(found, labels) if as_switch("names", names) else found


def _summary_of(name: str, value: Value, na_rm: bool) -> Any:
    options = {} if name == "length" else {"na_rm": Logical(np.array([float(as_switch("na_rm", na_rm))]))}
    with blamed_on(name):
        return _plain(SUMMARIES[name](Sample(Constant(value), MemorySource(None), "x"), **options))


def _known(value: Value) -> Floats:
    with blamed_on("x"):
        return known_numbers(value)


def _like(value: Value, found: Floats) -> Value:
    return replace(value, values=found * value.unit) if isinstance(value, Times) else found


def _plain(value: Value) -> Any:
    found = as_pandas(value) if isinstance(value, Times) else numbers(value)
    return found.tolist()[0] if len(found) == 1 else found
