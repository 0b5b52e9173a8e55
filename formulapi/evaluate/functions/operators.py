"""R's operators, in floating point and with R's logic of missing values."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import BadValueError, listing
from ...tables.collation import sort_text
from ...tables.levels import as_factor, places_in
from ...tables.stored import LONG, as_decimals, exact, has_long, in_precision_of, is_long, is_narrow, stored
from ...tables.times import as_times, check_zones, durations
from ...tables.values import Factor, Logical, Matrix, Times, Value, is_missing, numbers, vector
from ..expression import transform

_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%%": operator.mod,
    "%/%": operator.floordiv,
    "^": lambda base, power: base ** (power.item() if power.size == 1 else power),
}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPERATORS = frozenset([*_ARITHMETIC, *_COMPARISONS, "&", "&&", "|", "||"])
STEPPED_OPERATORS = frozenset([*_COMPARISONS, "%%", "%/%", "%in%"])


def elementwise(function: Callable[..., Any], *values: Value) -> Value:
    """`function` of the values' numbers. A matrix stays a matrix, with its names."""
    arrays = [numbers(value) for value in values]
    matrices = [value for value in values if isinstance(value, Matrix)]
    if not matrices:
        return np.asarray(function(*arrays), dtype=float)
    if len({matrix.values.shape[1] for matrix in matrices}) > 1:
        raise BadValueError("the matrices have different numbers of columns.")
    result = function(*(array if array.ndim == 2 else array[:, None] for array in arrays))
    return Matrix(np.asarray(result, dtype=float), matrices[0].names)


@transform("operators")
def apply_operators(symbols: tuple[str, ...], left: Value, *rights: Value) -> Value:
    """`left op right op right ...`, from the left."""
    for symbol, right in zip(symbols, rights, strict=True):
        if symbol in _COMPARISONS:
            left = _compare(symbol, left, right)
        elif symbol in _ARITHMETIC:
            left = _calculate(symbol, left, right)
        else:
            left = _connect(1.0 if symbol[0] == "|" else 0.0, truth(left), truth(right))
    return left


def _calculate(symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, Times) or isinstance(right, Times):
        return _calculate_times(symbol, left, right)
    is_exact = symbol in ("+", "-", "%%", "%/%") and (is_long(left) or is_long(right))
    if is_exact and isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return _calculate_exactly(symbol, left, right)
    return elementwise(_ARITHMETIC[symbol], left, right)


def _calculate_times(symbol: str, left: Value, right: Value) -> Value:
    """Sums and differences of times are times, so that they still compare whatever their units."""
    check_zones(left, right)
    times = [value for value in (left, right) if isinstance(value, Times)]
    moments = [value for value in times if not value.is_duration]
    like = (moments or times)[0]
    is_scaled = symbol in "*/" and not moments and len(times) == 1
    if isinstance(left, Matrix) or isinstance(right, Matrix) or not (symbol in "+-" or is_scaled):
        return elementwise(_ARITHMETIC[symbol], left, right)
    if is_scaled:
        return durations(_ARITHMETIC[symbol](numbers(left), numbers(right)) * like.unit)
    seconds = _ARITHMETIC[symbol](_in_seconds(like, left), _in_seconds(like, right))
    return replace(like, values=seconds) if len(moments) == 1 else durations(seconds)


def _calculate_exactly(symbol: str, left: Floats, right: Floats) -> Floats:
    """The last digits of long integers decide their differences and remainders."""
    rough = _ARITHMETIC[symbol](numbers(left), numbers(right))
    items = _ARITHMETIC[symbol](exact(left), np.where(np.isfinite(rough), exact(right), 1))
    doubles = np.where(np.isfinite(rough), items.astype(float), rough)
    return stored(doubles, items) if has_long(doubles) else doubles


def _in_seconds(like: Times, value: Value) -> Floats:
    """A plain number counts in the unit of `like`."""
    return value.values if isinstance(value, Times) else vector(value) * like.unit


def choosing(function: Callable[..., Any], *values: Value) -> Value:
    """`elementwise` for a function that picks among its arguments, so that times and long integers stay so."""
    if any(map(is_long, values)) and all(isinstance(value, np.ndarray | Logical) for value in values):
        return _choose_exactly(function, [vector(value) if isinstance(value, Logical) else value for value in values])
    like = next((value for value in values if isinstance(value, Times)), None)
    if like is None:
        return elementwise(function, *values)
    check_zones(*values)
    return replace(like, values=vector(elementwise(function, *(_in_seconds(like, value) for value in values))))


def _choose_exactly(function: Callable[..., Any], values: list[Any]) -> Floats:
    codes, distinct = pd.factorize(np.concatenate([exact(value) for value in values]), sort=True)
    ranks = np.split(np.where(codes < 0, np.nan, codes), np.cumsum([len(value) for value in values[:-1]], dtype=int))
    items = np.append(distinct, np.nan)[np.nan_to_num(function(*ranks), nan=-1).astype(int)]
    return stored(doubles, items) if has_long(doubles := items.astype(float)) else doubles


def truth(value: Value) -> Floats:
    return np.abs(np.sign(vector(value)))


def _connect(decisive: float, left: Floats, right: Floats) -> Logical:
    """And or or: one decisive side settles the answer even if the other is missing."""
    return Logical(np.where((left == decisive) | (right == decisive), decisive, left * right))


@transform("negate")
def _negate(value: Value) -> Value:
    return keeping_digits(np.negative, value)


def keeping_digits(function: Callable[..., Any], value: Value) -> Value:
    """`elementwise` for a function that changes at most the sign of a whole number, so that a long one stays exact."""
    result = elementwise(function, value)
    if not (is_long(value) and isinstance(value, np.ndarray) and isinstance(result, np.ndarray)):
        return result
    items = exact(value)
    return stored(result, np.where(np.abs(result) < LONG, result, np.where(result == numbers(value), items, -items)))


@transform("decimals")
def _decimals(value: Value) -> Value:
    return as_decimals(value) if isinstance(value, np.ndarray) and is_narrow(value) else value


@transform("not")
def logical_not(x: Value) -> Logical:
    return Logical(1 - truth(x))


def _compare(symbol: str, left: Value, right: Value) -> Logical:
    first, second = _comparable(left, right, needs_order=symbol not in ("==", "!="))
    return Logical(np.where(np.isnan(first) | np.isnan(second), np.nan, _COMPARISONS[symbol](first, second)))


def _comparable(left: Value, right: Value, needs_order: bool) -> tuple[Floats, Floats]:
    """Numbers that compare as the two values do."""
    if isinstance(right, Times) and isinstance(left, Factor):
        left = as_times(left, right)
    if isinstance(left, Times) and isinstance(right, Factor):
        right = as_times(right, left)
    if isinstance(left, Times) and isinstance(right, Times):
        check_zones(left, right)
        return left.values, right.values
    factors = [value for value in (left, right) if isinstance(value, Factor)]
    ordered = [factor for factor in factors if factor.is_ordered]
    if not factors or (needs_order and not ordered and len(factors) == 1):
        return _comparable_numbers(left, right)
    first, second = as_factor(left), as_factor(right)
    if not needs_order:
        return first.spread(np.arange(len(first.levels))), second.spread(places_in(second.levels, first.levels))
    if not ordered and not (first.is_text and second.is_text):
        raise BadValueError("a factor's levels have no order to compare by. Use %in%, or ordered(x).")
    order = ordered[0].levels if ordered else sort_text({*first.levels, *second.levels})
    ranks = [factor.spread(places_in(factor.levels, order)) for factor in (first, second)]
    if any((rank < 0).any() for rank in ranks):
        raise BadValueError(f"an ordered factor compares only with its own levels: {listing(order)}.")
    return ranks[0], ranks[1]


def _comparable_numbers(left: Value, right: Value) -> tuple[Floats, Floats]:
    first, second = (in_precision_of(left, in_precision_of(right, vector(side))) for side in (left, right))
    if not (is_long(left) or is_long(right)) or not np.isin(first[np.abs(first) >= LONG], second).any():
        return first, second  # rounding keeps the order of all that it does not make equal
    if not (is_long(left) and is_long(right) and isinstance(left, np.ndarray) and isinstance(right, np.ndarray)):
        raise BadValueError(
            "integers this long cannot be told apart from a typed or computed number. Put the number in quotes, "
            'as in id == "9007199254740993", or in a Python variable.'
        )
    codes = pd.factorize(np.concatenate([exact(left), exact(right)]), sort=True)[0]
    ranks = np.where(codes < 0, np.nan, codes)
    return ranks[: len(first)], ranks[len(first) :]


@transform("in")
def _is_in(table: Value, x: Value) -> Logical:
    """`x %in% table`, which is never missing."""
    found, wanted = _comparable(table, x, needs_order=False)
    return Logical((np.isin(wanted, found) | (is_missing(x) & is_missing(table).any())).astype(float))
