"""R's workspace: the variables, other than columns, that a formula may read."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .._support.argument_names import python_spelling
from .._support.caller import caller_variable
from .._support.errors import FormulapiError
from ..tables.snapshots import WITHHELD, frozen_function, is_data, snapshot


class EarlierFit:
    """A fit, as a formula sees it. Parts go by R's names, and one that the fit lacks is None."""

    def _formula_part(self, name: str, kind: str | None) -> Any:
        """The value of R's `name(fit, type = kind)`."""
        attribute = name.replace(".", "_")
        if attribute not in dir(self):
            return None
        if name == "predict":
            return getattr(self, attribute)(**{"type": kind} if kind else {})
        return None if kind else getattr(self, attribute)

    def _formula_field(self, name: str) -> Any:
        """The value of R's `fit$name`."""
        return self._formula_part(name, None)


@dataclass(frozen=True, eq=False)
class Workspace:
    """`env` if the user gave one, else the caller's variables. What was read is kept for later refits."""

    env: Mapping[str, Any] | None = None
    read: dict[str, Any] = field(default_factory=dict)
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)

    def _now(self, name: str) -> Any:
        """R's `a.b` is `a_b` outside quotes, and its `lambda` is `lambda_`."""
        lookup = caller_variable if self.env is None else self.env.get
        found = lookup(name)
        return lookup(spelled) if found is None and (spelled := python_spelling(name)) != name else found

    def variable(self, name: str) -> Any:
        """The data of that name, or None."""
        found = self._frozen(name)
        return None if isinstance(found, EarlierFit) else found

    def fit(self, name: str) -> EarlierFit | None:
        """The fit of that name, or None."""
        found = self._frozen(name)
        return found if isinstance(found, EarlierFit) else None

    def _frozen(self, name: str) -> Any:
        if name not in self.read:
            if not isinstance(found := self._now(name), EarlierFit) and not is_data(found):
                return None
            self.read[name] = found if isinstance(found, EarlierFit) else snapshot(found)
        if self.read[name] is WITHHELD:
            raise FormulapiError(f"This fit was saved or pickled without all of `{name}`. Hand it over again, in env=.")
        return self.read[name]

    def has_changed(self, name: str) -> bool:
        """Whether a variable that was read now holds something else."""
        if self.read.get(name, WITHHELD) is WITHHELD:
            return False
        if isinstance(now := self._now(name), EarlierFit):
            return now is not self.read[name]
        return is_data(now) and not _are_equal(self.read[name], now)

    def without(self, names: Collection[str]) -> "Workspace":
        """A workspace that will read these variables afresh."""
        kept = {name: value for name, value in self.read.items() if name not in names}
        return Workspace(self.env, kept, dict(self.functions))

    def function(self, name: str) -> Callable[..., Any] | None:
        """A function that was handed over in `env`, as it was when first used. The caller's own are never used."""
        if name not in self.functions and self.env and callable(found := self._now(name)):
            self.functions[name] = frozen_function(found)
        return self.functions.get(name)


def _are_equal(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(_are_equal(first[key], second[key]) for key in first)
    if hasattr(first, "equals"):
        return bool(first.equals(second))
    return bool(pd.Series(np.array(first, object).ravel()).equals(pd.Series(np.array(second, object).ravel())))


def workspace_of(env: Any) -> Workspace:
    if isinstance(env, Workspace):
        return env.without(())
    if env is not None and not isinstance(env, Mapping | pd.DataFrame):
        raise FormulapiError(f'`env` must be a dict such as {{"f": f}}, not a {type(env).__name__}.')
    return Workspace(None if env is None else dict(env))
