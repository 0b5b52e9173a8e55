"""R's functions that summarise a variable by groups. Each group's summary is frozen at fit time."""

from collections.abc import Callable
from dataclasses import replace
from typing import NewType

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import BadValueError, listing
from ...tables.levels import as_factor
from ...tables.values import Factor, Value, text_value, vector
from ..expression import Apply, Bound, transform
from ..source import Sample
from .factors import declared, interaction, with_levels
from .parameters import flag

FunctionName = NewType("FunctionName", str)  # the binder passes the argument as it is written
_MEAN = FunctionName("mean")
_STATISTICS = {name: name for name in ("mean", "median", "sum", "var", "min", "max")} | {"sd": "std", "length": "size"}


def _by_group(x: Sample, groups: Sample, function: FunctionName, drops_missing: bool) -> Floats:
    """The summary for each of the groups' levels; NaN for one that has no rows."""
    if function not in _STATISTICS:
        raise BadValueError(f"`FUN` must be one of {listing(_STATISTICS, 8)}. For another, compute a column first.")
    values, factors = x.each(lambda value: value), groups.each(as_factor)
    codes = np.concatenate([factor.codes for factor in factors])
    numbers = pd.Series(np.zeros(len(codes)) if function == "length" else np.concatenate([*map(vector, values)]))
    if len(numbers) != len(codes):
        raise BadValueError("the values and their groups must be equally many.")
    found = numbers.groupby(codes).agg(_STATISTICS[function])
    found = found if drops_missing else found.mask(numbers.isna().groupby(codes).any())
    return found.reindex(range(len(as_factor(groups.like()).levels))).to_numpy(float)


@transform("by_level")
def _by_level(values: Floats, groups: Factor) -> Floats:
    return groups.spread(values)


def _ave(x: Sample, *groups: Sample, fun: FunctionName = _MEAN) -> Bound:
    if not groups:
        raise BadValueError("ave needs groups. For one mean of all rows, write mean(x).")
    cells = replace(x, bound=interaction(*groups, drop=np.ones(1), sep=text_value(" × ")))
    return Apply("by_level", (cells.bound,), (_by_group(x, cells, fun, False),))


def _reorder(
    x: Sample, X: Sample, fun: FunctionName = _MEAN, *, na_rm: Value | None = None, decreasing: Value | None = None
) -> Bound:
    like = declared(x)
    scores = _by_group(X, replace(x, bound=with_levels(x, like)), fun, flag(na_rm, "na.rm"))
    order = np.argsort(-scores if flag(decreasing, "decreasing") else scores, kind="stable")
    return with_levels(x, Factor(like.codes, tuple(like.levels[place] for place in order), like.is_ordered))


GROUPS: dict[str, Callable[..., Bound]] = {"ave": _ave, "reorder": _reorder}
