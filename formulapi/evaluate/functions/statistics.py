"""What a basis learns from a column: from all its rows, or from each of many groups of them at once."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..._support.arrays import Flags, Floats, Integers
from ..._support.errors import BadValueError
from ...numerics.quantiles import between, quantiles_of
from ...tables.values import Value, vector
from ..expression import Apply, transform
from ..source import MemorySource, Sample, known_numbers

Moment = float | Floats  # each row has that of its group, so that it broadcasts


class GroupedSource(MemorySource):
    """The rows of many groups in turn. Only a function that asks for `statistics_of` tells them apart."""

    def __init__(self, sizes: Integers) -> None:
        super().__init__(None)
        self.sizes = sizes


class RefusedGroupsError(Exception):
    """An error whose argument flags the groups that would each give an error on their own."""


@transform("within")
def _within(low: float, high: float, x: Value) -> Floats:
    values = vector(x)
    return np.where((values >= low) & (values <= high), values, np.nan)


class Statistics:
    """Of the values that are not missing. Ranges and quantiles have a row for each group, and here there is one."""

    def __init__(self, x: Sample) -> None:
        self.x = x

    def require(self, is_met: Flags | np.bool_ | bool, message: str) -> None:
        if not is_met:
            raise BadValueError(message)

    def sum(self, function: Callable[[Floats], Floats]) -> Moment:
        return float(sum(self.x.each(lambda value: function(known_numbers(value)).sum())))

    def count(self) -> Moment:
        return self.x.count()

    def mean(self) -> Moment:
        return self.x.mean()

    def distinct_counts(self, enough: int) -> Integers:
        found = self.x.each(lambda value: pd.unique(known_numbers(value))[:enough].tolist())
        return np.array([len(set().union(*found))])

    def ranges(self) -> Floats:
        return np.array([self.x.range()])

    def quantiles(self, probabilities: Floats) -> Floats:
        return self.x.quantiles(probabilities.tolist())[None]

    def within(self, low: float, high: float) -> "Statistics":
        return type(self)(replace(self.x, bound=Apply("within", (self.x.bound,), (low, high))))


class GroupStatistics(Statistics):
    def __init__(self, x: Sample) -> None:
        assert isinstance(x.source, GroupedSource)
        self.x, self.values, self.sizes = x, vector(x.source.whole(x.bound)), x.source.sizes
        if len(self.values) != self.sizes.sum():
            raise BadValueError("a value is needed for each row.")
        self.starts, self.is_known = np.cumsum(self.sizes) - self.sizes, ~np.isnan(self.values)
        self.counts = np.add.reduceat(self.is_known, self.starts, dtype=int)

    def require(self, is_met: Flags | np.bool_ | bool, message: str) -> None:
        if not (flags := np.asarray(is_met)).all():
            raise RefusedGroupsError(~(flags[self.starts] if flags.size > len(self.sizes) else flags))

    def sum(self, function: Callable[[Floats], Floats]) -> Moment:
        return np.add.reduceat(np.where(self.is_known, function(self.values), 0), self.starts).repeat(self.sizes)

    def count(self) -> Moment:
        return self.counts.astype(float).repeat(self.sizes)

    def mean(self) -> Moment:
        rough = self.sum(np.positive) / (count := self.count())
        self.require(np.isfinite(rough), "")
        return rough + self.sum(lambda values: values - rough) / count

    @cached_property
    def _sorted(self) -> Floats:
        """Each group's values in order, the missing ones last."""
        values = self.values.copy()
        for start, end in zip(self.starts.tolist(), np.cumsum(self.sizes).tolist(), strict=True):
            values[start:end].sort()
        return values

    def distinct_counts(self, enough: int) -> Integers:
        rises = np.append(False, self._sorted[1:] > self._sorted[:-1])
        rises[self.starts] = self.counts > 0
        return np.add.reduceat(rises, self.starts, dtype=int)

    def ranges(self) -> Floats:
        return self.quantiles(np.array([0.0, 1.0]))

    def quantiles(self, probabilities: Floats) -> Floats:
        counts, codes = np.unique(np.maximum(self.counts, 1), return_inverse=True)
        places = np.array([quantiles_of(np.arange(count, dtype=float), probabilities) for count in counts])[codes]
        low, high = (self._sorted[self.starts[:, None] + whole(places).astype(int)] for whole in (np.floor, np.ceil))
        return between(low, high, places % 1)


def statistics_of(x: Sample) -> Statistics:
    return GroupStatistics(x) if isinstance(x.source, GroupedSource) else Statistics(x)
