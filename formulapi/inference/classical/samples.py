"""The samples of a classical test, from vectors or from a formula."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.caller import caller_name
from ..._support.errors import FormulapiError
from ...evaluate.binder import Binder
from ...evaluate.expression import blamed_on
from ...evaluate.source import MemorySource
from ...evaluate.workspace import workspace_of
from ...formula.deparse import deparse
from ...formula.nodes import Node
from ...formula.parser import parse_formula
from ...formula.terms import Terms, terms_of
from ...frame.assemble import training_frame
from ...frame.call import written_out
from ...frame.recipe import make_recipe
from ...report.numbers import as_character
from ...tables.columns import as_array
from ...tables.decode import decode
from ...tables.names import in_order_of, names_of
from ...tables.pairing import paired_with
from ...tables.table import Table
from ...tables.values import Value, numbers, vector

Reader = Callable[[Value], Floats]
_TYPED: ContextVar[Mapping[str, str] | None] = ContextVar("typed", default=None)


@contextmanager
def typed_as(arguments: Mapping[str, str]) -> Iterator[None]:
    """Name the samples by these texts, one for each parameter."""
    token = _TYPED.set(arguments)
    try:
        yield
    finally:
        _TYPED.reset(token)


def typed_text(parameter: str) -> str | None:
    return (_TYPED.get() or {}).get(parameter)


def name_of(sample: Any, parameter: str) -> str:
    """The argument as it was typed, else the caller's variable that holds it, else its column's name."""
    if typed := typed_text(parameter):
        return typed
    if isinstance(sample, Real):  # any variable that holds the same small number would seem to be it
        return as_character(float(sample))
    column = getattr(sample, "name", None)
    return caller_name(sample, column if isinstance(column, str) and column else parameter)


def numbers_in(given: Any, name: str, read: Reader = vector) -> Floats:
    """The numbers of a user's list, array or column, with NaN for missing ones."""
    with blamed_on(name):
        return read(decode(as_array(given)))


def sample_of(given: Any, name: str, read: Reader = vector) -> Floats:
    """Finite numbers, with NaN for missing ones."""
    if inspect.ismethod(given):  # as `table.count` is, even where a column has that name
        raise FormulapiError(f'`{name}` is a method. For the column, write table["{given.__name__}"].')
    if not isinstance(given, Sized | Real) or isinstance(given, str | Mapping | set):
        raise FormulapiError(f"`{name}` must be a list, array or column of numbers, not a {type(given).__name__}.")
    values = numbers_in(given, name, read)
    if np.isinf(values).any():
        raise FormulapiError(f"`{name}` has infinite values. Leave them out, or change the transformation.")
    return values


def known_sample(given: Any, name: str, read: Reader = vector) -> Floats:
    """The sample without its missing values."""
    values = sample_of(given, name, read)
    return values[~np.isnan(values)]


def matrix_of(given: Any, name: str) -> Floats:
    """Two dimensions of finite numbers, with NaN for missing ones. A vector is one column."""
    parts = list(given.values()) if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else []
    names = next((names_of(part) for part in parts if isinstance(part, Mapping | pd.Series)), None)
    if isinstance(given, Mapping) or names is not None:
        vectors = [sample_of(in_order_of(names, part, name), name) for part in parts]
        if len(set(map(len, vectors))) != 1:
            raise FormulapiError(f"The parts of `{name}` must have one length.")
        return np.stack(vectors, axis=int(isinstance(given, Mapping)))
    if not isinstance(given, Sized) or isinstance(given, str | set):
        raise FormulapiError(f"`{name}` must be an array or table of numbers, not a {type(given).__name__}.")
    with blamed_on(name):
        values = numbers(decode(as_array(given)))
    if np.isinf(values).any():
        raise FormulapiError(f"`{name}` has infinite values. Leave them out, or change the transformation.")
    return values if values.ndim == 2 else values[:, None]


def pairs_of(x: Any, y: Any, read: Reader = vector) -> tuple[Floats, Floats]:
    """The complete pairs."""
    if y is None:
        raise FormulapiError("`y` is missing: the test needs two values for each case.")
    y = paired_with(x, y, "y")
    first, second = sample_of(x, "x", read), sample_of(y, "y", read)
    if len(first) != len(second):
        raise FormulapiError(f"`x` and `y` must pair up, but they have {len(first):,} and {len(second):,} values.")
    complete = ~(np.isnan(first) | np.isnan(second))
    return first[complete], second[complete]


def table_given(second: Any, data: Any) -> Any:
    """After a formula, the second argument is the data."""
    if second is not None and data is not None:
        raise FormulapiError("The data is given twice. After a formula, name every argument but the data.")
    return second if data is None else data


def refuse_formula_arguments(**given: Any) -> None:
    if names := [name for name, value in given.items() if value is not None]:
        raise FormulapiError(f"`{names[0]}` goes with a formula. With vectors, pass just the values to test.")


def refuse_idle(case: str, **are_given: Any) -> None:
    """Refuse arguments that ask for something which is not done in this `case`. Redundant ones are to pass."""
    if names := [name for name, is_given in are_given.items() if is_given]:
        raise FormulapiError(f"`{names[0]}` has no effect {case}. Leave it out.")


def terms_in(formula: str, data: Any) -> Terms:
    return terms_of(written_out(parse_formula(formula), None if data is None else Table(data)))


def variables_of(nodes: list[Node], data: Any, subset: Any, na_action: Any, env: Any) -> list[Value]:
    """The values of some expressions in the rows of the subset where none is missing."""
    binder = Binder(MemorySource(None if data is None else Table(data)), workspace_of(env))
    variables = {deparse(node): node for node in nodes}
    terms = Terms(None, variables, tuple((label,) for label in variables), (), True)
    recipe = make_recipe(binder, terms, subset=subset, na_action=na_action)
    frame = training_frame(recipe, binder.source.reader, binder.index)
    return [frame.value(deparse(node)) for node in nodes]


def numbers_of(value: Value, node: Node, read: Reader = vector) -> Floats:
    with blamed_on(deparse(node)):
        return read(value)
