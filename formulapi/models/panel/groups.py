"""The groups that one or more variables form. They get labels only when asked, since there may be millions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, listing
from ...evaluate.expression import blamed_on
from ...frame.frame import Frame
from ...tables.levels import as_factor, distinct_values, labels_of_numbers, places_in
from ...tables.stored import exact, is_long, original_of
from ...tables.values import Factor, Logical, Times, Value, length, take, vector
from .solver.codes import Codes, crossed


def codes_of(value: Value) -> Codes:
    """Numbers and a factor's levels keep their order; text has none yet. Nothing may be missing."""
    if isinstance(value, Factor | Logical):
        factor = as_factor(value)
        return Codes.of(factor.codes, len(factor.levels))
    if isinstance(value, np.ndarray) and original_of(value) is None and len(value):
        low, high = value.min(), value.max()
        if -(2.0**52) < low <= high < 2.0**52 and ((whole := value.astype(np.intp)) == value).all():
            whole -= int(low)
            return Codes.of(whole, int(high - low) + 1)
    of_row, distinct = distinct_values(value)
    return Codes(of_row, len(distinct))


def sorted_codes(value: Value) -> Codes:
    """`codes_of`, with text in R's order."""
    if not (isinstance(value, Factor) and value.is_text):
        return codes_of(value)
    return Codes.of(places_in(value.levels, value.in_order())[value.codes], len(value.levels))


def labels_of(value: Value) -> list[str]:
    if isinstance(value, Factor | Logical):
        factor = as_factor(value)
        return [factor.levels[code] for code in factor.codes.tolist()]
    codes, distinct = distinct_values(value)
    labels = labels_of_numbers(distinct, value, as_integers=True)
    return [labels[code] for code in codes.tolist()]


def _keys(value: Value) -> Floats:
    if isinstance(value, Times):
        return value.values
    return exact(value) if isinstance(value, np.ndarray) and is_long(value) else vector(value)


def _places(known: Value, new: Value) -> tuple[Integers, Integers, int]:
    """Both values numbered alike, with -1 for a new one; and how many numbers there are."""
    if isinstance(known, Factor):
        new = as_factor(new)
        return known.codes, places_in(new.levels, known.levels)[new.codes], len(known.levels)
    codes, distinct = pd.factorize(_keys(known))
    return codes, pd.Index(distinct).get_indexer(_keys(new)), len(distinct)


def _without_unused(value: Value) -> Value:
    if not isinstance(value, Factor) or value.present().all():
        return value
    return replace(value, codes=codes_of(value).of_row, levels=tuple(value.used_levels()))


@dataclass(frozen=True, eq=False)
class Groups:
    variables: tuple[str, ...]
    members: tuple[Value, ...]  # each variable's value in each group

    @classmethod
    def learned(cls, variables: Sequence[str], frame: Frame, in_order: bool = False) -> tuple[Self, Codes]:
        """The frame's groups, and that of each row."""
        values, factors = [frame.value(label) for label in variables], []
        for label, value in zip(variables, values, strict=True):
            with blamed_on(label):
                factors.append(sorted_codes(value) if in_order else codes_of(value))
        codes = crossed(factors)
        examples = codes.some_value(np.arange(len(frame)))
        return cls(tuple(variables), tuple(_without_unused(take(value, examples)) for value in values)), codes

    @property
    def name(self) -> str:
        return "^".join(self.variables)

    def __len__(self) -> int:
        return length(self.members[0])

    def labels(self) -> list[str]:
        return list(map("_".join, zip(*map(labels_of, self.members), strict=True)))

    def order(self) -> Integers:
        return np.lexsort([sorted_codes(member).of_row for member in reversed(self.members)])

    def find(self, frame: Frame, allows_new: bool) -> Integers:
        """The group of each of a frame's rows; -1 for a new one."""
        own, found = np.zeros(len(self), np.intp), np.zeros(len(frame), np.intp)
        for label, member in zip(self.variables, self.members, strict=True):
            known, new, size = _places(member, frame.value(label))
            own, pairs = pd.factorize(own * size + known)
            found = np.where((found < 0) | (new < 0), -1, pd.Index(pairs).get_indexer(found * size + new))
        if not allows_new and len(rows := np.flatnonzero(found < 0)[:1000]):
            unseen = Groups(self.variables, tuple(frame.value(label, rows) for label in self.variables))
            raise FormulapiError(
                f"`{self.name}` has the value {listing(dict.fromkeys(unseen.labels()))}, which the fit has not seen, "
                "so it has no effect. Leave those rows out; to predict for new groups, use lmer."
            )
        return found
