"""Checks of plain arguments."""

from collections.abc import Collection
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np

from .errors import FormulapiError, listing

Choice = TypeVar("Choice", bound=str)
Kind = TypeVar("Kind")


def choose(name: str, value: object, choices: Collection[Choice]) -> Choice:
    """The choice that `value` spells out or, as R allows, abbreviates."""
    if isinstance(value, str) and value:
        if value in choices:
            return cast(Choice, value)
        matches = [choice for choice in choices if choice.startswith(value)]
        if len(matches) == 1:
            return matches[0]
    raise FormulapiError(f"`{name}` must be one of {listing(choices, most=20)}, not {value!r}.")


def instance_of(kind: type[Kind], value: object, function: str, makers: str) -> Kind:
    """The argument of `function`, if it is the kind of fit that the `makers` give."""
    if not isinstance(value, kind):
        raise FormulapiError(f"{function} needs a fit from {makers}, not a {type(value).__name__}.")
    return value


def named_key(key: Any, names: Collection[str], keys: Collection[Any] = ()) -> Any:
    """The name that a key means: itself, or else the one that has `.` for its `_`, unless that is among `keys` too."""
    if key in names or not isinstance(key, str):
        return key
    spelled = [name for name in set(names) if name.replace(".", "_") == key]
    return spelled[0] if len(spelled) == 1 and spelled[0] not in keys else key


def proportion(name: str, value: Any) -> float:
    """A number strictly between 0 and 1."""
    number = float(value) if _is_number(value) else float("nan")
    if 0 < number < 1:
        return number
    hint = f" For {number:g}%, write {name}={number / 100:g}." if 1 < number < 100 else ""
    raise FormulapiError(f"`{name}` must be a number between 0 and 1, not {value!r}.{hint}")


def whole_number(name: str, value: Any, least: int = 1, most: float = float("inf")) -> int:
    """An integer in a range. R has no integer literals to speak of, so 1e5 counts as one."""
    if _is_number(value) and float(value).is_integer() and least <= value <= most:
        return int(value)
    bounds = f"of at least {least}" if most == float("inf") else f"from {least} to {int(most):,}"
    raise FormulapiError(f"`{name}` must be a whole number {bounds}, not {value!r}.")


def random_generator(seed: Any) -> np.random.Generator:
    """NumPy's generator for a `seed` argument."""
    is_ready = seed is None or isinstance(seed, np.random.Generator)
    return np.random.default_rng(seed if is_ready else whole_number("seed", seed, 0))


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
