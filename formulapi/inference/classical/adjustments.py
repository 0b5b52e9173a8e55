"""P-values adjusted for multiple comparisons."""

from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from .samples import sample_of

PAdjustment = Literal["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"]
ADJUSTMENTS = get_args(PAdjustment)


def p_adjust(p: Any, method: PAdjustment = "holm", n: int | None = None) -> Any:
    """Adjust p-values for multiple comparisons: R's `p.adjust`.

    Parameters
    ----------
    p : array, Series or dict
        Missing values stay missing, and are not counted.
    method : {"holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"}
        The first four bound the chance of any false rejection; "BH" (or "fdr") and "BY" the false discovery rate.
    n : int, optional
        The number of comparisons, if there were more than are given.

    Returns
    -------
    array or Series
        A Series if `p` has labels.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.p_adjust([0.01, 0.04, 0.03], "BH").round(3).tolist()
    [0.03, 0.04, 0.04]
    """
    method = choose("method", method, ADJUSTMENTS)
    given = pd.Series(p) if isinstance(p, dict) else p
    values = sample_of(given if isinstance(given, pd.Series | list) else np.ravel(given), "p")
    if ((values < 0) | (values > 1)).any():
        raise FormulapiError("`p` has values outside 0 to 1. Pass p-values, not percentages or statistics.")
    count = None if n is None else whole_number("n", n, int((~np.isnan(values)).sum()))
    result = adjusted(values, method, count)
    if isinstance(given, pd.Series):
        return pd.Series(result, given.index, name=given.name)
    return result.reshape(np.shape(given) or 1)


def adjusted(p_values: Floats, method: str, count: int | None = None) -> Floats:
    """P-values adjusted by one of `ADJUSTMENTS`, among `count` comparisons; those not given count as 1."""
    result = np.array(p_values, dtype=float)
    known = np.flatnonzero(~np.isnan(result))
    count = len(known) if count is None else count
    if method == "bonferroni":
        result *= count
    elif method != "none" and len(known):
        order = known[np.argsort(result[known])]
        result[order] = _stepwise(result[order], method, count)
    return np.minimum(result, 1)


def _stepwise(ascending: Floats, method: str, count: int) -> Floats:
    """Holm (1979), Hochberg (1988), Benjamini and Hochberg (1995), or Benjamini and Yekutieli (2001)."""
    from scipy import special

    ranks = np.arange(1.0, len(ascending) + 1)
    if method == "hommel":
        return _hommel(np.pad(ascending, (0, count - len(ascending)), constant_values=1))[: len(ascending)]
    if method == "holm":
        return np.maximum.accumulate((count + 1 - ranks) * ascending)
    factors = count + 1 - ranks if method == "hochberg" else count / ranks
    if method == "BY":
        factors *= special.digamma(count + 1) + np.euler_gamma  # the harmonic number
    return np.minimum.accumulate((factors * ascending)[::-1])[::-1]


def _hommel(ascending: Floats) -> Floats:
    """Hommel's (1988) adjustment, in n log n steps after Meijer, Krebs and Goeman (2019)."""
    count = len(ascending)
    simes = np.zeros(count + 1)  # Simes's p-value of the largest 1, 2, ... of them
    pending = [(0, count, 0, count)]
    while pending:  # the p-value that decides it moves up with the start of the set, so the search halves
        first, last, low, high = pending.pop()
        if first < last:
            start = (first + last) // 2
            lowest = max(low, start)
            ratios = ascending[lowest:high] / np.arange(lowest - start + 1, high - start + 1)
            best = int(ratios.argmin())
            simes[count - start - 1] = (count - start) * ratios[best]
            pending += [(first, start, low, lowest + best + 1), (start + 1, last, lowest + best, high)]
    levels = np.maximum.accumulate(simes[::-1])[::-1]
    sizes = 1 + np.searchsorted(-levels[1:] / np.arange(1, count + 1), -ascending)
    return np.minimum(sizes * ascending, levels[sizes - 1])
