"""Calls the Python functions that the user handed over in `env`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...errors import FormulapiError
from ..decode import as_array, decode
from ..levels import as_factor
from ..values import Factor, Logical, Value, is_missing, length, numbers, take
from .parameters import call_with


@dataclass(frozen=True, eq=False)
class Foreign:
    """A Python function of NumPy arrays, as a function of R values."""

    function: Callable[..., Any]
    keywords: tuple[str | None, ...]
    are_constant: tuple[bool, ...]

    def __call__(self, *values: Value) -> Value:
        plain = [_to_python(value, single) for value, single in zip(values, self.are_constant, strict=True)]
        try:
            result = call_with(self.function, self.keywords, *plain)
        except Exception as error:
            raise FormulapiError(f"your function raised {type(error).__name__}: {error}") from error
        return decode(as_array(result))

    def probe(self, *values: Value) -> Value:
        """1 if the function works row by row on these values, else 0."""
        is_empty = any(not length(value) for value in values)
        return np.full(1, float(is_empty or self._works_by_row(values, self(*values))))

    def _works_by_row(self, values: tuple[Value, ...], result: Value) -> bool:
        """Whether some rows on their own give what they gave among all rows.

        If not, the function looks across rows, and would give wrong values for new data.
        """
        size = length(result)
        if any(length(value) != size for value, single in zip(values, self.are_constant, strict=True) if not single):
            return False
        for rows in (
            slice(size // 2, None),
            slice(size // 3, size // 3 + 1),
            slice(size - 1, None),
            slice(0, 2),
        ):
            parts = [v if single else take(v, rows) for v, single in zip(values, self.are_constant, strict=True)]
            try:
                if not _same(self(*parts), take(result, rows)):
                    return False
            except FormulapiError:
                return False
        return True


def _to_python(value: Value, is_constant: bool) -> Any:
    if isinstance(value, Factor):
        array = np.array([*value.levels, None], dtype=object)[value.codes]
    elif isinstance(value, Logical) and not is_missing(value).any():
        array = value.values.astype(bool)
    else:
        array = numbers(value).copy()  # the function may write to it
    if not is_constant or array.size != 1:
        return array
    item = array.item()
    return int(item) if isinstance(item, float) and item.is_integer() else item


def _same(first: Value, second: Value) -> bool:
    if isinstance(first, Factor) or isinstance(second, Factor):
        labels = [pd.Index(_to_python(as_factor(value), False)) for value in (first, second)]
        return bool(labels[0].equals(labels[1]))
    left, right = numbers(first), numbers(second)
    return left.shape == right.shape and np.allclose(left, right, rtol=1e-12, atol=0, equal_nan=True)
