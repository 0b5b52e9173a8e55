"""R's summaries of a column. Each is computed once, at fit time."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._support.errors import BadValueError
from ...tables.stored import exact, has_long, is_long, stored
from ...tables.values import Logical, Times, Value, length, numbers, vector
from ..expression import Apply, transform
from ..source import Sample
from .parameters import flag

_MAD_TO_SD = 1.4826
Statistic = Callable[[Sample], float | Sequence[float] | np.ndarray]


def _summary(statistic: Statistic, x: Sample, *, na_rm: Value | None = None) -> Value:
    with np.errstate(all="ignore"):
        result = np.atleast_1d(np.array(statistic(x), dtype=float))
    return result * np.nan if not flag(na_rm, "na.rm") and x.has_missing() else result


def _location(statistic: Statistic, x: Sample, *, na_rm: Value | None = None) -> Value:
    """A summary that is a date if `x` is one."""
    result, like = numbers(_summary(statistic, x, na_rm=na_rm)), x.like()
    return replace(like, values=result * like.unit) if isinstance(like, Times) else result


def _variance(x: Sample) -> float:
    return x.sum_of_squares(x.mean()) / (x.count() - 1) if x.count() > 1 else np.nan


@transform("distance")
def _distance(centre: float, x: Value) -> Value:
    return np.abs(numbers(x) - centre)


def _mad(x: Sample) -> np.ndarray:
    distances = Apply("distance", (x.bound,), (x.quantiles([0.5])[0],))
    return _MAD_TO_SD * replace(x, bound=distances).quantiles([0.5])


def _quantile(x: Sample, probs: Value | None = None, na_rm: Value | None = None) -> Value:
    wanted = np.linspace(0, 1, 5) if probs is None else vector(probs)
    if not ((wanted >= 0) & (wanted <= 1)).all():
        raise BadValueError("the argument `probs` must lie between 0 and 1.")
    return _location(lambda sample: sample.quantiles(wanted.tolist()), x, na_rm=na_rm)


def _extreme(side: int, *samples: Sample, na_rm: Value | None = None) -> Value:
    found = [_location(lambda sample: sample.range()[side], x, na_rm=na_rm) for x in samples]
    extreme = found[int((np.argmax if side else np.argmin)([numbers(value)[0] for value in found]))]
    if not isinstance(extreme, np.ndarray) or not has_long(extreme):
        return extreme

    def long_ties(value: Any) -> list[int]:
        return list(exact(value)[numbers(value) == extreme]) if is_long(value) else []

    ties = [item for x in samples for part in x.each(long_ties) for item in part]
    return stored(extreme, np.array([(max if side else min)(ties)], object)) if ties else extreme


def _any_or_all(decisive: bool, x: Sample, *, na_rm: Value | None = None) -> Logical:
    if x.total(lambda known: np.count_nonzero((known != 0) == decisive)):
        return Logical(np.array([float(decisive)]))
    return Logical(numbers(_summary(lambda _: not decisive, x, na_rm=na_rm)))


def _length(x: Sample) -> Value:
    return np.array([float(sum(x.each(length)))])


SUMMARIES: dict[str, Callable[..., Value]] = {
    "mean": functools.partial(_location, Sample.mean),
    "median": functools.partial(_location, lambda x: x.quantiles([0.5])),
    "range": functools.partial(_location, Sample.range),
    "min": functools.partial(_extreme, 0),
    "max": functools.partial(_extreme, 1),
    "quantile": _quantile,
    "sum": functools.partial(_summary, lambda x: x.total(np.sum)),
    "prod": functools.partial(_summary, lambda x: np.prod(x.each(lambda v: np.nanprod(numbers(v))))),
    "var": functools.partial(_summary, _variance),
    "sd": functools.partial(_summary, lambda x: np.sqrt(_variance(x))),
    "IQR": functools.partial(_summary, lambda x: np.diff(x.quantiles([0.25, 0.75]))),
    "mad": functools.partial(_summary, _mad),
    "any": functools.partial(_any_or_all, True),
    "all": functools.partial(_any_or_all, False),
    "length": _length,
    "nrow": _length,
}
