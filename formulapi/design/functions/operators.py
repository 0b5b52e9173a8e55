"""R's operators, in floating point and with R's logic of missing values."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...errors import FormulapiError, listing
from ..collation import sort_text
from ..decode import as_moments
from ..levels import as_factor, places_in
from ..values import Factor, Logical, Matrix, Times, Value, is_missing, numbers, vector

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


def elementwise(function: Callable[..., Any], *values: Value) -> Value:
    """`function` of the values' numbers. A matrix stays a matrix, with its names."""
    arrays = [numbers(value) for value in values]
    matrices = [value for value in values if isinstance(value, Matrix)]
    if not matrices:
        return np.asarray(function(*arrays), dtype=float)
    if len({matrix.values.shape[1] for matrix in matrices}) > 1:
        raise FormulapiError("the matrices have different numbers of columns.")
    result = function(*(array if array.ndim == 2 else array[:, None] for array in arrays))
    return Matrix(np.asarray(result, dtype=float), matrices[0].names)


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
    """Sums and differences of times are times, so that they still compare whatever their units."""
    times = [value for value in (left, right) if isinstance(value, Times)]
    if not times:
        return elementwise(_ARITHMETIC[symbol], left, right)
    moments = [value for value in times if not value.is_duration]
    like = moments[0] if len(moments) == 1 else max(times, key=lambda value: value.unit)
    result = elementwise(_ARITHMETIC[symbol], *(in_unit_of(like, value) for value in (left, right)))
    if isinstance(result, Matrix) or (symbol not in "+-" and (moments or len(times) == 2 or symbol not in "*/")):
        return result
    return replace(like, values=numbers(result) * like.unit, is_duration=len(moments) != 1)


def in_unit_of(like: Times, value: Value) -> Value:
    return value.values / like.unit if isinstance(value, Times) else value


def choosing(function: Callable[..., Any], *values: Value) -> Value:
    """`elementwise` for a function that picks among its arguments, so that times stay times."""
    like = next((value for value in values if isinstance(value, Times)), None)
    if like is None:
        return elementwise(function, *values)
    return replace(
        like, values=vector(elementwise(function, *(in_unit_of(like, value) for value in values))) * like.unit
    )


def truth(value: Value) -> Floats:
    return np.abs(np.sign(vector(value)))


def _connect(decisive: float, left: Floats, right: Floats) -> Logical:
    """And or or: one decisive side settles the answer even if the other is missing."""
    return Logical(np.where((left == decisive) | (right == decisive), decisive, left * right))


def negate(value: Value) -> Value:
    return elementwise(np.negative, value)


def logical_not(x: Value) -> Logical:
    return Logical(1 - truth(x))


def _compare(symbol: str, left: Value, right: Value) -> Logical:
    first, second = _comparable(left, right, needs_order=symbol not in ("==", "!="))
    return Logical(np.where(np.isnan(first) | np.isnan(second), np.nan, _COMPARISONS[symbol](first, second)))


def _comparable(left: Value, right: Value, needs_order: bool) -> tuple[Floats, Floats]:
    """Numbers that compare as the two values do."""
    if isinstance(right, Times) and isinstance(left, Factor):
        left = as_moments(left, right)
    if isinstance(left, Times) and isinstance(right, Factor):
        right = as_moments(right, left)
    if isinstance(left, Times) and isinstance(right, Times):
        return left.values, right.values
    factors = [value for value in (left, right) if isinstance(value, Factor)]
    ordered = [factor for factor in factors if factor.is_ordered]
    if not factors or (needs_order and not ordered and len(factors) == 1):
        return vector(left), vector(right)
    first, second = as_factor(left), as_factor(right)
    if not needs_order:
        return first.spread(np.arange(len(first.levels))), second.spread(places_in(second.levels, first.levels))
    if not ordered and not (first.is_text and second.is_text):
        raise FormulapiError("a factor's levels have no order to compare by. Use %in%, or ordered(x).")
    order = ordered[0].levels if ordered else sort_text({*first.levels, *second.levels})
    ranks = [factor.spread(places_in(factor.levels, order)) for factor in (first, second)]
    if any((rank < 0).any() for rank in ranks):
        raise FormulapiError(f"an ordered factor compares only with its own levels: {listing(order)}.")
    return ranks[0], ranks[1]


def is_in(table: Value, x: Value) -> Logical:
    """`x %in% table`, which is never missing."""
    found, wanted = _comparable(table, x, needs_order=False)
    return Logical((np.isin(wanted, found) | (is_missing(x) & is_missing(table).any())).astype(float))
