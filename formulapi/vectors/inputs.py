"""Reading Python values as the vectors, counts and switches that R's functions take."""

import math
from collections.abc import Iterable, Mapping, Set, Sized
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Floats
from .._support.errors import FormulapiError, listing
from ..tables.categorical import TextCategorical
from .labelled import LabelledMatrix

MAX_LENGTH = 50_000_000


def check_length(what: str, length: float) -> int:
    if length > MAX_LENGTH:
        raise FormulapiError(f"{what} asks for {length:.10g} values; the limit is {MAX_LENGTH:,}. Ask for fewer.")
    return int(length)


def as_vector(name: str, value: Any) -> np.ndarray | pd.Categorical:
    """The values in one dimension. A scalar or string is one value, and a matrix is read by columns."""
    if isinstance(value, pd.DataFrame | Set) and not isinstance(value, LabelledMatrix):
        raise FormulapiError(f"`{name}` must be a list, array or column, not a {type(value).__name__}.")
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        return TextCategorical(value)
    if isinstance(value, range):
        check_length(f"`{name}`", len(value))
        return np.arange(value.start, value.stop, value.step)
    if isinstance(value, np.ma.MaskedArray):
        value = value.ravel(order="F").tolist()
    if hasattr(value, "__array__"):
        return np.asarray(value).ravel(order="F")
    if isinstance(value, Mapping):
        value = value.values()
    elif isinstance(value, str) or not isinstance(value, Iterable):
        value = [] if value is None else [value]
    # Unlike NumPy, pandas does not turn the NaN among strings into "nan".
    return pd.Series(list(value)).to_numpy()


def as_numbers(name: str, value: Any) -> Floats:
    """Floats in the shape given, with NaN for what is missing."""
    if value is None:
        raise FormulapiError(f"`{name}` must be a number or numbers, not None.")
    is_plain = isinstance(value, int | float) or (hasattr(value, "__array__") and not np.ma.isMA(value))
    array = np.asarray(value if is_plain else as_vector(name, value))
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False)
    missing = pd.isna(array)
    wrong = [item for item in array[~missing].astype(object) if not hasattr(item, "__float__")]
    if wrong or array.dtype.kind != "O":
        shown = listing(wrong or [array.dtype])
        raise FormulapiError(f"`{name}` must hold numbers, not {shown}. Convert it with pd.to_numeric.")
    return np.where(missing, np.nan, array).astype(float)


def as_number(name: str, value: Any) -> float:
    numbers = as_numbers(name, value)
    if numbers.size != 1 or not math.isfinite(numbers.item()):
        raise FormulapiError(f"`{name}` must be one finite number, not {listing(numbers.ravel()[:7]) or 'none'}.")
    return numbers.item()


def as_count(name: str, value: Any) -> int:
    """A length. As in R a fraction is dropped, so that `sample(n, 0.7 * n)` works."""
    number = as_number(name, value)
    if number < 0:
        raise FormulapiError(f"`{name}` must be 0 or more, not {number:g}.")
    return check_length(f"`{name}`", int(number))


def as_switch(name: str, value: Any) -> bool:
    if isinstance(value, Sized) or value is pd.NA or value not in (True, False):
        raise FormulapiError(f"`{name}` must be True or False, not {value!r:.60}.")
    return bool(value)


def recycled(values: np.ndarray, length: int) -> np.ndarray:
    """`values` repeated or cut to `length`. The result may be a read-only view."""
    if values.size == length:
        return values.flatten()
    if values.size == 1:
        return np.broadcast_to(values.ravel(), length)
    return np.tile(values.ravel(), -(-length // max(values.size, 1)))[:length]


def refuse_where(wrong: Any, values: Floats, rule: str) -> None:
    """Raise if any value breaks `rule`, and show the first that does."""
    if np.count_nonzero(wrong):
        raise FormulapiError(f"{rule}, not {values[wrong][0]:g}.")
