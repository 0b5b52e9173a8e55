"""An expression bound to data: what it learned is frozen in it, so each row is evaluated on its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from .._support.errors import BadValueError, FormulapiError
from ..tables.advice import absent_from_new_data
from ..tables.decode import conform, decode, is_plain_numeric
from ..tables.table import Table
from ..tables.values import Factor, Selection, Value, common_length, take

Transform = TypeVar("Transform", bound=Callable[..., Value])
TRANSFORMS: dict[str, Callable[..., Value]] = {}


def transform(name: str) -> Callable[[Transform], Transform]:
    """Register a function that works row by row. Stored fits hold `name`, so it must not change."""

    def register(function: Transform) -> Transform:
        TRANSFORMS[name] = function
        return function

    return register


@dataclass(frozen=True, eq=False)
class Constant:
    value: Value


@dataclass(frozen=True, eq=False)
class Column:
    """A column that new data must also have. `like` is an empty value of the kind that was fitted."""

    name: str
    like: Value
    holds_integers: bool = False
    is_computed: bool = False  # from all training rows at once, or given as an array of weights or offsets
    is_learned: bool = False  # its value in a row was estimated from the other rows too


@dataclass(frozen=True, eq=False)
class Apply:
    """A registered transform, which is called with `state` and then the values of `arguments`."""

    name: str
    arguments: tuple["Bound", ...]
    state: tuple[object, ...] = ()  # numbers, text, tuples, arrays and values; no code but the user's own

    def compute(self, *values: Value) -> Value:
        return TRANSFORMS[self.name](*self.state, *values)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (TRANSFORMS[self.name].__module__, self.name, self.arguments, self.state)


def _unpickled(module: str, name: str, arguments: tuple["Bound", ...], state: tuple[object, ...]) -> Apply:
    import_module(module)  # a Dask worker may not have registered the transform yet
    return Apply(name, arguments, state)


Bound = Constant | Column | Apply


def evaluate(bound: Bound, read: Callable[[Column], Value]) -> Value:
    if isinstance(bound, Column):
        return read(bound)
    if isinstance(bound, Constant):
        return bound.value
    values = [evaluate(argument, read) for argument in bound.arguments]
    common_length(values)
    with np.errstate(all="ignore"):
        return bound.compute(*values)


def columns_in(bound: Bound) -> list[Column]:
    """The distinct columns that the expression reads."""
    if not isinstance(bound, Apply):
        return [bound] if isinstance(bound, Column) else []
    return list({column.name: column for part in bound.arguments for column in columns_in(part)}.values())


def empty_like(value: Value) -> Value:
    empty = take(value, np.zeros(0, int))
    return replace(empty, levels=()) if isinstance(empty, Factor) and empty.is_text else empty


class blamed_on:
    """Name `label` in errors that do not say where they arose. A fit enters dozens, so it is no generator."""

    def __init__(self, label: str) -> None:
        self.label = label

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, BadValueError):
            raise FormulapiError(f"In `{self.label[:200]}`, {error}") from error.__cause__


class Reader:
    """Evaluates bound expressions on a table, and on values that stand beside it as further columns."""

    def __init__(self, table: Table | None, beside: Mapping[str, Value] | None = None) -> None:
        self.table = table
        self.beside = dict(beside or {})
        self._arrays: dict[str, Any] = {}
        self._decoded: dict[str, Value] = {}

    def array(self, name: str, is_computed: bool = False) -> Any:
        if name not in self._arrays:
            assert self.table is not None
            if name not in self.table.keys:
                raise absent_from_new_data(name, self.table, is_computed)
            self._arrays[name] = self.table.column(name)
        return self._arrays[name]

    def raw(self, name: str, rows: Selection | None = None) -> Value:
        """The column as it is. Numbers are converted slice by slice, so that no copy of them is kept."""
        if name in self.beside:
            value = self.beside[name]
        elif is_plain_numeric(array := self.array(name)):
            return decode(array if rows is None else array[rows])
        else:
            if name not in self._decoded:
                with blamed_on(name):
                    self._decoded[name] = decode(array)
            value = self._decoded[name]
        return value if rows is None else take(value, rows)

    def evaluate(self, bound: Bound, rows: Selection | None = None) -> Value:
        return evaluate(bound, lambda column: conform(self.raw(column.name, rows), column.like, column.name))
