"""R's probability and quantile functions of the studentized range."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..numerics import studentized_range
from ..vectors.inputs import as_switch, refuse_where
from .distributions import check_probabilities
from .documentation import documented
from .recycling import Numbers, elementwise

_MOST_MEANS = 10_000
_LEAST_TAIL = 1e-12


@documented("ptukey(3.5, 4, 20)", 0.905042)
def ptukey(q: Any, nmeans: Any, df: Any, nranges: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The cumulative probability of the range of normal values, over an estimate of their standard deviation."""
    lower, is_log = as_switch("lower_tail", lower_tail), as_switch("log_p", log_p)

    def probability(q: float, means: float, df: float, ranges: float) -> float:
        found = float((q > 0) == lower)
        if 0 < q < np.inf:
            found = min(studentized_range.tail_function(means, df, ranges, lower)(q), 1.0)
        return float(np.log(found)) if is_log else found

    return _each(probability, q=q, nmeans=nmeans, df=df, nranges=nranges)


@documented("qtukey(0.95, 4, 20)", 3.958294)
def qtukey(p: Any, nmeans: Any, df: Any, nranges: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The quantile of the studentized range."""
    lower, is_log = as_switch("lower_tail", lower_tail), as_switch("log_p", log_p)

    def quantile(p: float, means: float, df: float, ranges: float) -> float:
        check_probabilities(np.array([p]), is_log)
        p = float(np.exp(p)) if is_log else p
        if p in (0, 1):
            return np.inf if p == lower else 0.0
        if min(p, 1 - p) < _LEAST_TAIL:
            raise FormulapiError(f"qtukey reaches tails down to {_LEAST_TAIL:g}. Ask for a less extreme `p`.")
        return studentized_range.quantile(p, means, df, ranges, lower)

    return _each(quantile, p=p, nmeans=nmeans, df=df, nranges=nranges)


def _each(function: Callable[..., float], **arguments: Any) -> Numbers:
    def checked(points: Floats, means: Floats, df: Floats, ranges: Floats) -> Floats:
        refuse_where((means < 2) | (means > _MOST_MEANS), means, f"`nmeans` must be from 2 to {_MOST_MEANS:,}")
        refuse_where(df < 1, df, "`df` must be at least 1")
        refuse_where((ranges < 1) | (ranges > _MOST_MEANS), ranges, f"`nranges` must be from 1 to {_MOST_MEANS:,}")
        return np.array([*map(function, points, means, df, ranges)])

    return elementwise(checked, **arguments)
