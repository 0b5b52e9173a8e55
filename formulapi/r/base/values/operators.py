"""R's operators: by position, with recycling and with missing logicals."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....evaluate.functions.operators import apply_operators, logical_not
from .cells import Cells, by_kernel, cells_of, is_frame, recycled, tabled

_ARITHMETIC = ("+", "-", "*", "/", "^", "%%", "%/%")
_UFUNCS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}


def _operator(symbol: str) -> Callable[["vec", Any], Any]:
    return lambda self, other: operate(symbol, self._value, other)


class vec:
    """Give a value R's operators, for one operation whose result is a plain number, array, Series or DataFrame.

    Values pair by position, never by label. The shorter is recycled, down the columns of a matrix. A comparison with
    a missing value is missing, logicals add as numbers, and integers do not overflow. `@` is R's `%*%`.

    Examples
    --------
    >>> vec((1, 2, 3, 4)) * (1, -1)
    array([ 1., -2.,  3., -4.])
    >>> list(vec((1, np.nan)) > 0)
    [np.True_, <NA>]
    """

    def __init__(self, value: Any) -> None:
        self._value = value

    __add__, __sub__, __mul__, __truediv__, __pow__, __mod__, __floordiv__ = map(_operator, _ARITHMETIC)
    __lt__, __le__, __gt__, __ge__, __and__, __or__ = map(_operator, ("<", "<=", ">", ">=", "&", "|"))
    __eq__, __ne__ = map(_operator, ("==", "!="))

    def __neg__(self) -> Any:
        return operate("-", 0, self._value)

    def __invert__(self) -> Any:
        cells = cells_of(self._value)
        return cells.holding(by_kernel("!", logical_not, cells.values)).plain()

    def __matmul__(self, other: Any) -> Any:
        return matrix_product(cells_of(self._value), cells_of(other)).plain()


def operate(symbol: str, left: Any, right: Any) -> Any:
    if symbol in _UFUNCS and _is_ordinary(left) and _is_ordinary(right):  # loops spend their time here
        with np.errstate(all="ignore"):
            return _UFUNCS[symbol](float(left), float(right))
    first, second = cells_of(left), cells_of(right)
    like = conformed(first, second)
    sides = (
        side.values if len(side.values) == 1 else recycled(side.values, len(like.values)) for side in (first, second)
    )
    result = like.holding(by_kernel(symbol, lambda *values: apply_operators((symbol,), *values), *sides))
    if symbol not in _ARITHMETIC:
        return Cells.vector(result.values).plain() if len(result.values) == 1 else result.plain()
    return pd.DataFrame(result.plain()) if is_frame(tabled(left)) or is_frame(tabled(right)) else result.plain()


def _is_ordinary(x: Any) -> bool:
    """Whether it is one finite number without a name, for which NumPy's arithmetic is R's."""
    return type(x) in (int, float, np.float64) and abs(x) < 2**53


def conformed(*sides: Cells) -> Cells:
    """The side whose shape and names an elementwise result takes."""
    sizes = [len(side.values) for side in sides]
    size = max(sizes) if min(sizes) else 0
    matrices = [side for side in sides if side.is_matrix]
    if len({side.shape for side in matrices}) > 1:
        raise FormulapiError(f"The matrices do not conform: {' and '.join(str(side.shape) for side in matrices)}.")
    full = [side for side in sides if len(side.values) == size]
    return max(full, key=lambda side: (side.is_matrix, any(names is not None for names in side.names)))


def matrix_product(left: Cells, right: Cells) -> Cells:
    """A vector is a row or a column, whichever conforms."""
    if not left.is_matrix:
        is_row = len(left.values) == right.shape[0]
        left = Cells(left.values, (1, *left.shape) if is_row else (*left.shape, 1), (None, None))
    if not right.is_matrix:
        is_column = len(right.values) == left.shape[1]
        right = Cells(right.values, (*right.shape, 1) if is_column else (1, *right.shape), (None, None))
    if left.shape[1] != right.shape[0]:
        raise FormulapiError(f"The matrices do not conform: {left.shape} and {right.shape}.")
    with np.errstate(all="ignore"):
        product = left.numbers() @ right.numbers()
    return Cells(product.ravel(order="F"), product.shape, (left.names[0], right.names[1]))
