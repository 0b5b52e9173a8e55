"""Matches R arguments to a Python function's parameters, and reads the constants among them."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._support import limits
from ..._support.argument_names import completed, parameters_of, refuse_unknown
from ..._support.errors import BadValueError, FormulapiError, listing
from ...formula.nodes import EMPTY, Argument, Keyword
from ...tables.levels import as_factor
from ...tables.values import Value, is_missing, length, vector

Matched = list[tuple[inspect.Parameter, Argument]]


def match_arguments(name: str, function: Callable[..., Any], arguments: Sequence[Argument], own: int = 0) -> Matched:
    """Pair arguments with parameters as R does: by name or its start, then by position. NULL and gaps are left out.

    The first `own` parameters are the binder's to fill.
    """
    parameters = parameters_of(function).every[own:]
    rest = next((p for p in parameters if p.kind is p.VAR_POSITIONAL), None)
    free = {p.name.rstrip("_").replace("_", "."): p for p in parameters if p is not rest}
    known, matched = list(free), []
    named = [] if name in ("c", "cbind") else [argument for argument in arguments if argument.name]
    if named:
        spelled = (str(argument.name).replace("_", ".") for argument in named)
        keys = completed([key if key in known else key.lower() for key in spelled], known, () if rest else known)
        refuse_unknown(f"`{name}`", keys, known)
        matched = list(zip(map(free.pop, keys), named, strict=True))
    positional = [p for p in free.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    for argument in (each for each in arguments if not (named and each.name)):
        if (parameter := positional.pop(0) if positional else rest) is None:
            raise FormulapiError(f"`{name}` was given too many arguments. It takes {listing(known, 9)}.")
        matched.append((parameter, argument))
    matched = [pair for pair in matched if pair[1].value not in (Keyword("NULL"), EMPTY)]
    supplied = {parameter.name for parameter, _ in matched}
    for parameter in parameters:
        is_needed = parameter is parameters[0] if parameter is rest else parameter.default is parameter.empty
        if is_needed and parameter.name not in supplied:
            raise FormulapiError(f"`{name}` needs an argument for `{parameter.name.rstrip('_')}`.")
    return sorted(matched, key=lambda pair: parameters.index(pair[0])) if named else matched


def call_with(function: Callable[..., Any], keywords: tuple[str | None, ...], *values: Any) -> Any:
    """Pass each value by its keyword, or by position where that is None."""
    by_position = keywords.count(None)  # they come first
    return function(*values[:by_position], **dict(zip(filter(None, keywords), values[by_position:], strict=True)))


def scalar(value: Value, name: str) -> float:
    found = vector(value)
    if len(found) != 1 or not np.isfinite(found[0]):
        raise BadValueError(f"the argument `{name}` must be one finite number.")
    return float(found[0])


def count(value: Value, name: str, least: int = 1, most: int = limits.COLUMNS) -> int:
    number = scalar(value, name)
    if not least <= number <= most:
        raise BadValueError(f"the argument `{name}` must be from {least} to the limit of {most:,}.")
    return int(number)


def flag(value: Value | None, name: str, default: bool = False) -> bool:
    return default if value is None else scalar(value, name) != 0


def texts(value: Value, name: str) -> list[str]:
    if is_missing(value).any():
        raise BadValueError(f"the argument `{name}` must not hold NA.")
    factor = as_factor(value)
    return [factor.levels[code] for code in factor.codes]


def text(value: Value, name: str) -> str:
    if length(value) != 1:
        raise BadValueError(f"the argument `{name}` must be a single value.")
    return texts(value, name)[0]


def check_matrix_size(rows: int, columns: int) -> None:
    if columns > limits.COLUMNS or rows * columns > limits.MATRIX_SIZE:
        raise BadValueError(
            f"a matrix of {rows:,} × {columns:,} is past the limit of {limits.COLUMNS:,} columns and "
            f"{limits.MATRIX_SIZE:,} numbers. Ask for fewer columns."
        )
