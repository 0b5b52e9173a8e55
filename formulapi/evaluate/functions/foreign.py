"""Calls the Python functions that the user handed over in `env`, and checks that each row's value is its own."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._support.arrays import Integers
from ..._support.errors import BadValueError, FormulapiError
from ...tables.columns import as_array
from ...tables.decode import decode
from ...tables.levels import as_factor
from ...tables.values import Factor, Logical, Value, is_missing, length, numbers, take
from ..expression import transform
from .parameters import call_with

_PROBED_ROWS = 24


class _Probe(NamedTuple):
    """Some rows' arguments and results; None if they depend on the other rows."""

    arguments: Sequence[Any]
    result: Value | None


@dataclass(frozen=True, eq=False)
class Foreign:
    """A Python function of NumPy arrays, as a function of R values."""

    function: Callable[..., Any]
    keywords: tuple[str | None, ...]
    are_constant: tuple[bool, ...]

    def __call__(self, *values: Value) -> Value:
        return self.of(self.plain(values))

    def plain(self, values: Sequence[Value], rows: Integers | None = None) -> list[Any]:
        """The arguments that the function gets, for some rows."""
        pairs = zip(values, self.are_constant, strict=True)
        return [_to_python(value if fixed or rows is None else take(value, rows), fixed) for value, fixed in pairs]

    def of(self, arguments: Sequence[Any]) -> Value:
        copies = (np.copy(each) if isinstance(each, np.ndarray) else each for each in arguments)  # it may write to them
        try:
            result = call_with(self.function, self.keywords, *copies)
        except Exception as error:
            raise BadValueError(f"your function raised {type(error).__name__}: {error}") from error
        return decode(as_array(result))

    def by_row(self, values: Sequence[Value]) -> list[Value]:
        """The arguments that have a value for each row."""
        return [value for value, fixed in zip(values, self.are_constant, strict=True) if not fixed]

    def probe(self, *values: Value) -> Any:
        """A probe of one partition of the training rows; None if it is empty."""
        if not length(self.by_row(values)[0]):
            return None
        result, rows = self(*values), telling_rows(self.by_row(values), _PROBED_ROWS)
        is_whole = all(length(value) == length(result) for value in self.by_row(values))
        if is_whole and holds_in_parts(lambda part: self.of(self.plain(values, part)), result, rows):
            return _Probe(self.plain(values, rows), take(result, rows))
        return _Probe((), None)


@dataclass(frozen=True, eq=False)
class ByRow:
    """A function that worked row by row when it was fitted. Every later call checks that it still does."""

    foreign: Foreign
    fitted: _Probe | None

    @classmethod
    def of(cls, foreign: Foreign, probes: Iterable[Any]) -> "ByRow | None":
        found = [probe for probe in probes if probe is not None]
        return None if any(probe.result is None for probe in found) else cls(foreign, next(iter(found), None))

    def __call__(self, *values: Value) -> Value:
        foreign, result = self.foreign, self.foreign(*values)
        self._check_unchanged()
        if not length(by_row := foreign.by_row(values)[0]):
            return result
        rows = telling_rows(foreign.by_row(values), 1)
        if (
            length(result) != length(by_row)
            or not holds_in_parts(lambda part: foreign.of(foreign.plain(values, part)), result, rows)
            or not self._holds_among_fitted_rows(foreign.plain(values, rows), take(result, rows))
        ):
            raise looks_across_rows()
        return result

    def _check_unchanged(self) -> None:
        arguments, result = self.fitted or ((), None)
        if result is not None and not _same(self.foreign.of(arguments), result):
            raise has_changed()

    def _holds_among_fitted_rows(self, arguments: Sequence[Any], result: Value) -> bool:
        if self.fitted is None:
            return True
        triples = zip(arguments, self.fitted.arguments, self.foreign.are_constant, strict=True)
        joined = [new if fixed else np.concatenate([new, old]) for new, old, fixed in triples]
        return _same(take(self.foreign.of(joined), slice(length(result))), result)

    def __reduce__(self) -> tuple[Any, ...]:
        self._check_unchanged()
        return type(self), (self.foreign, None)  # the probed rows may lie outside the fit's subset


@transform("foreign")
def _call(function: Callable[..., Value], *values: Value) -> Value:
    """The one transform whose state is code."""
    return function(*values)


def looks_across_rows() -> FormulapiError:
    return BadValueError(
        "your function's value for one row depends on the other rows, so it has no one value for these. "
        "Work out what it needs, such as a mean, beforehand, and pass that as an argument."
    )


def has_changed() -> FormulapiError:
    return BadValueError(
        "your function no longer gives what it gave when the model was fitted, so something that it reads has "
        "changed. Fit again, or pass that to it as an argument."
    )


def telling_rows(values: Sequence[Value], spaced: int) -> Integers:
    """Evenly spaced rows, and those that functions single out: the missing, extreme and rare ones."""
    rows = np.linspace(0, length(values[0]) - 1, spaced).astype(int).tolist()
    for value in values:
        if isinstance(value, Factor):
            keys = np.bincount(value.codes + 1)[value.codes + 1].astype(float)
        else:
            keys = numbers(value).reshape(length(value), -1)[:, 0]
        missing = is_missing(value)
        rows += [missing.argmax(), np.where(missing, np.inf, keys).argmin(), np.where(missing, -np.inf, keys).argmax()]
    return np.unique(rows)


def holds_in_parts(of_rows: Callable[[Integers], Value], whole: Value, rows: Integers) -> bool:
    """Whether these rows, one at a time and together in reverse, give what they gave among all rows."""
    try:
        return all(_same(of_rows(part), take(whole, part)) for part in [*rows[:, None], rows[::-1]])
    except FormulapiError:
        return False


def _to_python(value: Value, is_constant: bool) -> Any:
    if isinstance(value, Factor):
        array = np.array([*value.levels, None], dtype=object)[value.codes]
    elif isinstance(value, Logical) and not is_missing(value).any():
        array = value.values.astype(bool)
    else:
        array = numbers(value)
    if not is_constant or array.size != 1:
        return array
    item = array.item()
    return int(item) if isinstance(item, float) and item.is_integer() else item


def _same(first: Value, second: Value) -> bool:
    if isinstance(first, Factor) or isinstance(second, Factor):
        labels = [pd.Index(_to_python(as_factor(value), False)) for value in (first, second)]
        return bool(labels[0].equals(labels[1]))
    left, right = numbers(first), numbers(second)
    return left.shape == right.shape and np.allclose(left, right, rtol=1e-10, atol=0, equal_nan=True)
