"""Turns any value into a factor, and matches values to known levels."""

import datetime
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Integral, Real

import numpy as np
import pandas as pd

from .._support import limits
from .._support.arrays import Integers
from .._support.errors import BadValueError, FormulapiError, listing
from ..report.numbers import as_character
from .stored import distinct_numbers
from .text_numbers import PLAIN_NUMBER
from .times import timestamps
from .values import Factor, Logical, Times, Value, composed, vector

LOGICAL_LEVELS = ("FALSE", "TRUE")
_YEAR_10000 = 253_402_300_800  # in seconds since 1970


def label_of(item: object) -> str:
    """R's label for one value."""
    if isinstance(item, str):
        return composed(str(item))
    if isinstance(item, bool | np.bool_):
        return LOGICAL_LEVELS[bool(item)]
    if isinstance(item, Real) and not isinstance(item, Integral):
        return _number_label(float(str(item)) if isinstance(item, np.float32 | np.float16) else float(item))
    if isinstance(item, np.datetime64 | datetime.datetime):
        return str(pd.Timestamp(item)).removesuffix(" 00:00:00")
    return item.decode(errors="backslashreplace") if isinstance(item, bytes) else str(item)


def labelled(codes: Integers, labels: Iterable[str], is_ordered: bool = False, is_text: bool = False) -> Factor:
    """A factor in which codes with the same label have become one level."""
    labels = tuple(labels)
    if len(set(labels)) == len(labels):
        return Factor(codes, labels, is_ordered, is_text)
    places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    return Factor(np.array([*map(places.get, labels), -1])[codes], tuple(places), is_ordered, is_text)


def text_factor(codes: Integers, texts: Sequence[str]) -> Factor:
    """Plain text, from codes into its distinct values."""
    if all(map(str.isascii, texts)):
        return Factor(codes, tuple(texts), is_text=True)
    return labelled(codes, map(composed, texts), is_text=True)


def as_factor(value: Value) -> Factor:
    """The value as a factor. Numbers and dates get their levels in increasing order."""
    if isinstance(value, Factor):
        return value
    if isinstance(value, Logical):
        return Factor(np.where(np.isnan(value.values), -1, value.values).astype(np.int8), LOGICAL_LEVELS)
    codes, distinct = distinct_values(value)
    check_level_count(len(distinct))
    return labelled(codes, labels_of_numbers(distinct, value))


def distinct_values(value: Value) -> tuple[Integers, list[float]]:
    """Codes into the sorted numbers that the value holds; for moments, their seconds."""
    if isinstance(value, Times) and not value.is_duration:
        return distinct_numbers(value.values)
    return distinct_numbers(value if isinstance(value, np.ndarray) else vector(value))


def labels_of_numbers(distinct: list[float], like: Value, as_integers: bool = False) -> list[str]:
    if isinstance(like, Times) and not like.is_duration and all(abs(x) < _YEAR_10000 for x in distinct):
        return [_clock_label(moment) for moment in timestamps(np.array(distinct, float), like.timezone)]
    return [str(int(number)) if as_integers and number % 1 == 0 else _number_label(number) for number in distinct]


def _number_label(number: float) -> str:
    """R's 15 digits, unless they would merge whole numbers."""
    if abs(number) < 1e15 and not number % 1 and number % 100_000:  # too few zeros for an exponent to be shorter
        return str(int(number))
    label = as_character(float(number))
    is_whole = isinstance(number, int) or abs(number) < 1e20
    return str(int(number)) if abs(number) >= 1e15 and is_whole and Decimal(label) != int(number) else label


def _clock_label(moment: pd.Timestamp) -> str:
    """A label with any fraction of a second, and with the zone in the hour that repeats when the clocks go back."""
    clock = moment.tz_localize(None).isoformat(" ", "microseconds").rstrip("0").rstrip(".")
    return clock + moment.strftime(" %z") if moment.fold else clock.removesuffix(" 00:00:00")


def check_level_count(count: int) -> None:
    if count > limits.LEVELS:
        raise BadValueError(
            f"this factor would have more levels than the limit of {limits.LEVELS:,}. "
            "It looks like an identifier or a measurement: leave it out, use it as a number, or absorb it "
            'as in feols("y ~ x | id").'
        )


def places_in(labels: Sequence[str], levels: Sequence[str]) -> Integers:
    """Each label's place among `levels`, or -1. Labels that spell the same number match: 1e+05, 100000."""
    places = {level: place for place, level in reversed(list(enumerate(levels)))}
    found = [places.get(label, -1) for label in labels]
    if -1 in found:
        by_number = {_number_key(level): place for level, place in places.items()}
        found = [
            by_number.get(_number_key(label), -1) if place < 0 else place
            for label, place in zip(labels, found, strict=True)
        ]
    return np.array(found, dtype=np.int32)


def _number_key(label: str) -> str | Decimal:
    """The number, if `label` is how R writes it as a double or an integer. So 01 and 1 stay apart."""
    if len(label) < 50 and PLAIN_NUMBER.fullmatch(label):
        number = Decimal(label)
        if label in (as_character(float(label)), f"{number:.0f}"):
            return number
    return label


def codes_in(value: Value, levels: tuple[str, ...], name: str | None) -> Integers:
    """The value's codes among `levels`. Any other value is an error that shows `name`, or else missing."""
    factor = as_factor(value)
    if factor.levels == levels:
        return factor.codes
    places = places_in(factor.levels, levels)
    if name is not None and -1 in places and (new := np.flatnonzero(factor.present() & (places < 0))).size:
        raise FormulapiError(
            f"`{name}` has the value {listing(factor.levels[place] for place in new)}, which the fit has not "
            f"seen. Its levels are {listing(levels, 12)}."
        )
    return np.append(places, np.int32(-1))[factor.codes]
