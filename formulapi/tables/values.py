"""The values that R expressions take. A bare float array is R's numeric vector; NaN is NA."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._support.arrays import Flags, Floats, Integers
from .._support.errors import BadValueError, listing
from .collation import sort_text
from .stored import original_of, stored
from .text_numbers import why_not_numbers

SECONDS_PER_DAY = 86_400.0
Selection = slice | Integers


@dataclass(frozen=True, eq=False)
class Logical:
    """0, 1 or NaN."""

    values: Floats


@dataclass(frozen=True, eq=False)
class Matrix:
    values: Floats
    names: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Times:
    """Moments (since 1970) or durations in seconds, which enter a model in multiples of `unit`."""

    values: Floats
    unit: float
    timezone: Any = None
    is_duration: bool = False


@dataclass(frozen=True, eq=False)
class Factor:
    """Codes into `levels`, -1 for missing. Plain text is a factor whose levels have no order yet."""

    codes: Integers
    levels: tuple[str, ...]
    is_ordered: bool = False
    is_text: bool = False
    contrast: Any = None  # set by C()

    def present(self) -> Flags:
        """For each level, whether it occurs."""
        found = np.zeros(len(self.levels) + 1, bool)
        found[self.codes] = True
        return found[:-1]

    def used_levels(self) -> list[str]:
        return [self.levels[place] for place in np.flatnonzero(self.present())]

    def in_order(self, levels: Collection[str] | None = None) -> tuple[str, ...]:
        """Some levels, by default those that occur, in R's order: text sorts, and a factor keeps its own."""
        wanted = set(self.used_levels() if levels is None else levels)
        return tuple(sort_text(wanted) if self.is_text else filter(wanted.__contains__, self.levels))

    def spread(self, by_level: Any, missing: float = np.nan) -> Any:
        """One entry of `by_level` for each row."""
        return np.append(by_level, missing)[self.codes]


Value = Floats | Logical | Matrix | Times | Factor


def composed(text: str) -> str:
    """Unicode's normal form C, in which an accented letter has one spelling."""
    return unicodedata.normalize("NFC", text)


def text_value(*texts: str) -> Factor:
    texts = tuple(map(composed, texts))
    levels = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    return Factor(np.array([levels[text] for text in texts], int), tuple(levels), is_text=True)


def length(value: Value) -> int:
    if isinstance(value, np.ndarray):
        return len(value)
    return len(value.codes if isinstance(value, Factor) else value.values)


def take(value: Value, rows: Selection) -> Value:
    if isinstance(value, np.ndarray):
        return value[rows] if (original := original_of(value)) is None else stored(value[rows], original[rows])
    if isinstance(value, Factor):
        return Factor(value.codes[rows], value.levels, value.is_ordered, value.is_text, value.contrast)
    return replace(value, values=value.values[rows])


def is_missing(value: Value) -> Flags:
    """For each row, whether anything in it is missing."""
    if isinstance(value, Factor):
        return value.codes < 0
    missing = np.isnan(numbers(value))
    return missing if missing.ndim == 1 else np.any(missing, axis=1)


def numbers(value: Value) -> Floats:
    """The value's numbers: one dimension, or two for a matrix."""
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, Times):
        return value.values / value.unit
    if not isinstance(value, Factor):
        return value.values
    if not value.is_text:
        raise BadValueError(
            f"numbers are needed, but this is a factor with the levels {listing(value.levels)}. "
            "as.numeric(as.character(x)) gives the numbers that its labels spell."
        )
    if used := value.used_levels():
        raise BadValueError(f"numbers are needed, but this is text. {why_not_numbers(used)}")
    return np.full(len(value.codes), np.nan)


def vector(value: Value) -> Floats:
    """The numbers of a value that has one column."""
    found = numbers(value)
    if found.ndim == 2 and found.shape[1] != 1:
        raise BadValueError(f"one column of numbers is needed, not {found.shape[1]}.")
    return found.reshape(-1)


def common_length(values: list[Value]) -> int:
    """The length of the values, of which some may be single."""
    lengths = {length(value) for value in values} - {1}
    if len(lengths) > 1:
        raise BadValueError(
            f"the lengths differ: {min(lengths)} and {max(lengths)} values. "
            "To test for one of several values, write x %in% c(...)."
        )
    return lengths.pop() if lengths else 1


def stretched(value: Value, count: int) -> Value:
    """A single value repeated `count` times; any other value as it is."""
    return take(value, np.zeros(count, int)) if length(value) == 1 and count != 1 else value
