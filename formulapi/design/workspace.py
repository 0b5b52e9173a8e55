"""R's workspace: the variables, other than columns, that a formula may read."""

import datetime
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from ..caller import caller_variables
from ..errors import FormulapiError
from .decode import library_of
from .table import snapshot

_DATA_TYPES = (
    Number,
    np.generic,
    str,
    list,
    tuple,
    range,
    dict,
    np.ndarray,
    datetime.date,
    datetime.timedelta,
)


@dataclass(frozen=True, eq=False)
class Workspace:
    """`env` if the user gave one, else the caller's variables. What was read is kept for later refits."""

    env: Mapping[str, Any] | None = None
    read: dict[str, Any] = field(default_factory=dict)

    def variable(self, name: str) -> Any:
        """The data of that name, or None."""
        if name not in self.read:
            variables = caller_variables() if self.env is None else self.env
            found = _named(variables, name)
            if not _is_data(found):
                return None
            self.read[name] = snapshot(found)
        return self.read[name]

    def has_changed(self, name: str) -> bool:
        """Whether a variable that was read now holds something else."""
        now = _named(caller_variables() if self.env is None else self.env, name)
        return name in self.read and _is_data(now) and not _are_equal(self.read[name], now)

    def without(self, names: Collection[str]) -> "Workspace":
        """A workspace that will read these variables afresh."""
        return Workspace(self.env, {name: value for name, value in self.read.items() if name not in names})

    def function(self, name: str) -> Callable[..., Any] | None:
        """A function that was handed over in `env`. The caller's own functions are never used."""
        found = _named(self.env or {}, name)
        return found if callable(found) else None


def _named(variables: Mapping[str, Any], name: str) -> Any:
    """R's `a.b` is `a_b` outside quotes."""
    return variables.get(name, variables.get(name.replace(".", "_")))


def _are_equal(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(_are_equal(first[key], second[key]) for key in first)
    if hasattr(first, "equals"):
        return bool(first.equals(second))
    return bool(pd.Series(np.array(first, object).ravel()).equals(pd.Series(np.array(second, object).ravel())))


def _is_data(thing: object) -> bool:
    if callable(thing):
        return False
    in_library = library_of(thing) in ("pandas", "polars", "pyarrow") and hasattr(thing, "__len__")
    return in_library or isinstance(thing, _DATA_TYPES)


def workspace_of(env: Any) -> Workspace:
    if isinstance(env, Workspace):
        return Workspace(env.env, dict(env.read))
    if env is not None and not isinstance(env, Mapping | pd.DataFrame):
        raise FormulapiError(f'`env` must be a dict such as {{"f": f}}, not a {type(env).__name__}.')
    return Workspace(None if env is None else dict(env))
