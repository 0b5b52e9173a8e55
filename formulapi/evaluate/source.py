"""The training data as functions learn from it, whether it is in memory or in partitions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

import numpy as np

from .._support.arrays import Floats
from ..numerics.quantiles import quantiles_of
from ..tables.decode import holds_integers
from ..tables.table import Table
from ..tables.values import Value, numbers
from .expression import Bound, Column, Reader, empty_like

Result = TypeVar("Result")


class Source(Protocol):
    reader: Reader  # holds the table's names, and the values beside it
    all_rows: "Source | None"  # if this one is a fold of them

    def column(self, name: str) -> Column:
        """The table's column, with the kind of value it holds."""

    def each(self, bound: Bound, function: Callable[[Value], Result]) -> list[Result]:
        """`function` of the expression's value in each partition."""

    def like(self, bound: Bound) -> Value:
        """An empty value of the expression's kind."""

    def quantiles(self, bound: Bound, probabilities: Sequence[float]) -> Floats:
        """Exact quantiles of the values that are not missing, by R's default definition."""

    def whole(self, bound: Bound) -> Value:
        """The expression's value in all rows."""


class MemorySource:
    """A table in memory: a single partition."""

    def __init__(self, table: Table | None) -> None:
        self.reader = Reader(table)
        self.all_rows: Source | None = None
        self._latest: tuple[Bound, Value] | None = None

    def column(self, name: str) -> Column:
        like = empty_like(self.reader.raw(name, slice(0, 0)))
        return Column(name, like, isinstance(like, np.ndarray) and holds_integers(self.reader.array(name)))

    def each(self, bound: Bound, function: Callable[[Value], Result]) -> list[Result]:
        return [function(self.whole(bound))]

    def like(self, bound: Bound) -> Value:
        return empty_like(self.whole(bound))

    def quantiles(self, bound: Bound, probabilities: Sequence[float]) -> Floats:
        return quantiles_of(known_numbers(self.whole(bound)), np.array(probabilities))

    def whole(self, bound: Bound) -> Value:
        if self._latest is None or self._latest[0] is not bound:  # a function asks about one value often
            self._latest = bound, self.reader.evaluate(bound)
        return self._latest[1]


def known_numbers(value: Value) -> Floats:
    found = numbers(value).ravel()
    missing = np.isnan(found)
    return found[~missing] if missing.any() else found


@dataclass(frozen=True, eq=False)
class Sample:
    """An argument from which a function learns."""

    bound: Bound
    source: Source
    label: str
    reads: list[str] = field(default_factory=list)  # the label, once for each time that the rows were read

    def for_levels(self) -> "Sample":
        """The sample from which a factor takes its levels. Every fold has the same ones, so they are no lesson."""
        return replace(self, source=self.source.all_rows or self.source, reads=[])

    def each(self, function: Callable[[Value], Result]) -> list[Result]:
        def quietly(value: Value) -> Result:
            with np.errstate(all="ignore"):
                return function(value)

        self.reads.append(self.label)
        return self.source.each(self.bound, quietly)

    def like(self) -> Value:
        """An empty value of the sample's kind."""
        return self.source.like(self.bound)

    def total(self, function: Callable[[Floats], Any]) -> Any:
        """The sum over partitions of `function` of the numbers that are not missing."""
        return np.sum(self.each(lambda value: function(known_numbers(value))), axis=0)

    def has_missing(self) -> bool:
        return any(self.each(lambda value: np.isnan(numbers(value)).any()))

    def count(self) -> int:
        return int(self.total(len))

    def mean(self) -> float:
        total, count = self.total(lambda x: (x.sum(), len(x)))
        rough = total / count if count else np.nan
        return float(rough + self.total(lambda x: (x - rough).sum()) / count if np.isfinite(rough) else rough)

    def sum_of_squares(self, centre: float) -> float:
        return float(self.total(lambda x: np.square(x - centre).sum()))

    def range(self) -> tuple[float, float]:
        def extremes(value: Value) -> tuple[float, float]:
            known = known_numbers(value)
            return known.min(initial=np.inf), known.max(initial=-np.inf)

        lows, highs = zip(*self.each(extremes), strict=True)
        return float(min(lows)), float(max(highs))

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        self.reads.append(self.label)
        return self.source.quantiles(self.bound, probabilities)
