"""Numbers whose stored type matters: integers too long for a double, and floats narrower than one."""

from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Floats, Integers

LONG = 2.0**53  # from here on, neighbouring integers share a double


class Stored(np.ndarray):
    """Doubles that keep the `original` values for labels and comparisons. Whatever is computed from them does not."""

    original: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return stored, (np.asarray(self), self.original)


def stored(doubles: Floats, original: Any) -> Floats:
    marked = doubles.view(Stored)
    marked.original = original
    return marked


def as_doubles(array: Any) -> Floats:
    """A NumPy array of integers or floats."""
    doubles = array.astype(float, copy=False)
    if array.dtype.kind == "f":
        return stored(doubles, array) if array.itemsize < 8 else doubles
    may_be_long = array.itemsize == 8 and doubles @ doubles >= LONG**2  # quicker than the extremes
    return stored(doubles, array) if may_be_long and has_long(doubles) else doubles


def has_long(doubles: Floats) -> bool:
    return bool(np.fmax.reduce(doubles, initial=0) >= LONG or np.fmin.reduce(doubles, initial=0) <= -LONG)


def original_of(value: object) -> Any:
    return value.original if isinstance(value, Stored) else None


def is_long(value: object) -> bool:
    return (original := original_of(value)) is not None and original.dtype.kind != "f"


def is_narrow(value: object) -> bool:
    return original_of(value) is not None and not is_long(value)


def in_precision_of(value: object, doubles: Floats) -> Floats:
    """`doubles` as a narrow column would store them, so that its 0.1 equals a typed 0.1."""
    if not is_narrow(value):
        return doubles
    narrowed = doubles.astype(original_of(value).dtype).astype(float)
    return np.where(np.isinf(narrowed) | (narrowed == 0), doubles, narrowed)


def as_decimals(narrow: Floats) -> Floats:
    """A narrow column with each value that a short decimal is stored as replaced by that decimal."""
    original, doubles = original_of(narrow), np.asarray(narrow)
    decimals, sure_digits = doubles, np.finfo(original.dtype).precision
    scale = 10.0 ** np.maximum(sure_digits - np.floor(np.log10(np.abs(doubles))), 1)
    for each in (scale, scale / 10):  # the shorter decimal wins
        rounded = np.rint(doubles * each) / each
        decimals = np.where(rounded.astype(original.dtype) == original, rounded, decimals)
    return stored(decimals, original)


def exact(doubles: Floats) -> Any:
    """Python's numbers, of which the whole ones are integers and so never round."""
    items = original_of(doubles) if is_long(doubles) else doubles
    pairs = zip(items.tolist(), doubles.tolist(), strict=True)
    return np.array([int(item) if double.is_integer() else double for item, double in pairs], object)


def distinct_numbers(doubles: Floats) -> tuple[Integers, list[float]]:
    """Codes into the sorted values, with long integers whole and narrow floats as the decimals they print as."""
    codes, distinct = pd.factorize(exact(doubles) if is_long(doubles) else np.asarray(doubles), sort=True)
    if is_narrow(doubles):
        distinct = distinct.astype(original_of(doubles).dtype).astype(str).astype(float)
    return codes, distinct.tolist()
