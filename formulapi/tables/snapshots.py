"""Copies of the user's data and functions that later changes do not reach."""

import contextlib
import copy
import datetime
import dis
import enum
import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Number
from types import CellType, CodeType, FunctionType
from typing import Any

import numpy as np

from .columns import library_of

_DATA_TYPES = (Number, np.generic, str, list, tuple, range, dict, np.ndarray, datetime.date, datetime.timedelta)


class _Marker(enum.Enum):
    WITHHELD = enum.auto()


WITHHELD = _Marker.WITHHELD  # in a pickled fit, in the place of data that it did not use in full


def is_data(thing: object) -> bool:
    """Whether a formula can read it."""
    if callable(thing):
        return False
    in_library = library_of(thing) in ("pandas", "polars", "pyarrow") and hasattr(thing, "__len__")
    return in_library or isinstance(thing, _DATA_TYPES)


def snapshot(thing: Any) -> Any:
    """A copy that later changes to `thing` do not reach."""
    if library_of(thing) == "pandas" and hasattr(thing, "copy"):
        return thing.copy()
    return copy.deepcopy(thing) if isinstance(thing, list | dict) else copy.copy(thing)


@dataclass(frozen=True, eq=False)
class _FrozenFunction:
    """A function with its own defaults, and values of some outer variables. It pickles if the function does."""

    function: FunctionType
    variables: Mapping[str, Any]
    defaults: tuple[Any, ...]
    keyword_defaults: dict[str, Any]

    @functools.cached_property
    def _rebuilt(self) -> FunctionType:
        old, own = self.function, self.variables
        cells = zip(old.__code__.co_freevars, old.__closure__ or (), strict=True)
        closure = tuple(CellType(own[name]) if name in own else cell for name, cell in cells)
        new = FunctionType(old.__code__, {**old.__globals__, **own}, old.__name__, self.defaults, closure)
        new.__kwdefaults__ = self.keyword_defaults
        return new

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._rebuilt(*arguments, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.function, self.variables, self.defaults, self.keyword_defaults)


def frozen_function(function: Callable[..., Any], callers: tuple[object, ...] = ()) -> Callable[..., Any]:
    """The function with the present values of the data that it, or a helper of its module, reads."""
    if isinstance(function, functools.partial):
        keywords = {name: _frozen(value) for name, value in function.keywords.items()}
        return functools.partial(frozen_function(function.func, callers), *map(_frozen, function.args), **keywords)
    if not isinstance(function, FunctionType) or function in callers:
        return function
    outside = {name: function.__globals__.get(name) for name in _global_names(function.__code__)}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # the variable is not yet set
            outside[name] = cell.cell_contents
    variables = {}
    for name, value in outside.items():
        if is_data(value):
            variables[name] = snapshot(_part_read(value, name, function.__code__))
        elif isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            variables[name] = frozen_function(value, (*callers, function))
    defaults = tuple(map(_frozen, function.__defaults__ or ()))
    keywords = {name: _frozen(value) for name, value in (function.__kwdefaults__ or {}).items()}
    return _FrozenFunction(function, variables, defaults, keywords) if variables or defaults or keywords else function


def _frozen(value: Any) -> Any:
    return snapshot(value) if is_data(value) else value


def _part_read(data: Any, name: str, code: CodeType) -> Any:
    """The columns that the code reads as `name.x` or `name["x"]`, if it reads no more, so that no others pickle."""
    if not hasattr(data, "columns") or getattr(data.columns, "nlevels", 1) > 1:
        return data
    keys = dict.fromkeys(_keys_read(data, name, code))
    names = getattr(data, "column_names", data.columns)
    if not all(isinstance(key, str) and key in names for key in keys):
        return data
    return data[list(keys)] if library_of(data) == "pandas" else data.select(list(keys))


def _keys_read(table: Any, name: str, code: CodeType) -> Iterator[object]:
    """For each use of the variable, the key or attribute that is looked up in it; None for any other use."""
    steps = list(dis.get_instructions(code))
    for step, key, after in zip(steps, steps[1:], [*steps[2:], steps[-1]], strict=False):
        if step.opname.startswith("LOAD") and step.opname != "LOAD_CONST" and step.argval == name:
            is_item = key.opname == "LOAD_CONST" and (after.opname == "BINARY_SUBSCR" or after.argrepr == "[]")
            is_attribute = key.opname == "LOAD_ATTR" and not hasattr(type(table), key.argval)
            yield key.argval if is_item or is_attribute else None
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _keys_read(table, name, inner)


def _global_names(code: CodeType) -> set[str]:
    """Not `co_names`, which also has attributes: `x.data` must not copy a table called `data`."""
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*(_global_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))
