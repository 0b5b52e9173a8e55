"""A grouping factor: one variable, or the combinations of several that occur. It never becomes columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._support.arrays import Integers
from .._support.errors import FormulapiError, listing
from ..evaluate.expression import Apply, Bound, Column, blamed_on
from ..frame.frame import Frame
from ..tables.levels import as_factor, distinct_values, labelled, labels_of_numbers, places_in
from ..tables.values import Factor, Logical, text_value

_WHOLE_NUMBER = re.compile(r"(-?)0*([1-9][0-9]*|0)(?:\.0*)?")


def opened(bound: Bound) -> Bound:
    """A variable that lets new levels through, where a categorical column or `factor` would refuse them."""
    match bound:
        case Column(like=Factor()):
            return replace(bound, like=text_value())
        case Apply("recode", (inner,), (levels, Factor() as result, str())) if levels == result.levels:
            return opened(inner)
    return bound


def _factor_of(frame: Frame, label: str) -> Factor:
    """Numbers too name groups, however many there are."""
    with blamed_on(label):
        if isinstance(value := frame.value(label), Factor | Logical):
            return as_factor(value)
        codes, distinct = distinct_values(value)
        return labelled(codes, labels_of_numbers(distinct, value, as_integers=True))


def _plain(label: str) -> str:
    """Without what changes of type add to a whole number, or padding to any label."""
    found = _WHOLE_NUMBER.fullmatch(label := label.strip())
    return "".join(found.groups()) if found else label


def _codes_among(factor: Factor, levels: tuple[str, ...]) -> Integers:
    return factor.codes.astype(np.intp) if factor.levels == levels else places_in(factor.levels, levels)[factor.codes]


@dataclass(frozen=True, eq=False)
class Grouping:
    variables: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]  # of each variable
    pairs: tuple[Integers, ...]  # for each variable after the first, its sorted pairs with the groups so far

    @classmethod
    def learned(cls, variables: tuple[str, ...], frame: Frame) -> tuple[Self, Integers]:
        """The groups that the frame has, and that of each row."""
        factors = [_factor_of(frame, label) for label in variables]
        levels, pairs = tuple(factor.in_order() for factor in factors), []
        codes = _codes_among(factors[0], levels[0]).astype(np.intp, copy=False)
        for factor, own in zip(factors[1:], levels[1:], strict=True):
            distinct, codes = np.unique(codes * len(own) + _codes_among(factor, own), return_inverse=True)
            pairs.append(distinct)
        return cls(variables, levels, tuple(pairs)), codes

    @property
    def name(self) -> str:
        return ":".join(self.variables)

    @property
    def count(self) -> int:
        return len(self.pairs[-1] if self.pairs else self.levels[0])

    def labels(self, separator: str = ":") -> Sequence[str]:
        labels: Sequence[str] = self.levels[0]
        for pairs, own in zip(self.pairs, self.levels[1:], strict=True):
            labels = [f"{labels[pair // len(own)]}{separator}{own[pair % len(own)]}" for pair in pairs.tolist()]
        return labels

    def refuse_respellings(self, frame: Frame) -> None:
        """A new label such as 308.0 or 0308, beside a fitted 308, may be that group or another."""
        for variable, levels in zip(self.variables, self.levels, strict=True):
            factor = _factor_of(frame, variable)
            new = np.flatnonzero(factor.present() & (places_in(factor.levels, levels) < 0))
            spelled = {_plain(factor.levels[place]): factor.levels[place] for place in new}
            for level in levels if spelled else ():
                if (label := spelled.get(_plain(level))) is not None:
                    raise FormulapiError(
                        f"`{variable}` has the value {label!r}, and the fit has the group {level!r}. If they are one "
                        f"group, write it as the text {level!r}; if it is a new one, give it another label."
                    )

    def codes(self, frame: Frame, allows_new: bool) -> Integers:
        """Each row's group; -1 for a new one."""
        factors = [_factor_of(frame, label) for label in self.variables]
        codes = _codes_among(factors[0], self.levels[0]).astype(np.intp, copy=False)
        for factor, levels, pairs in zip(factors[1:], self.levels[1:], self.pairs, strict=True):
            own = _codes_among(factor, levels)
            wanted = np.where((codes < 0) | (own < 0), -1, codes * len(levels) + own)
            places = np.minimum(np.searchsorted(pairs, wanted), len(pairs) - 1)
            codes = np.where(pairs[places] == wanted, places, -1)
        if not allows_new and (new := np.flatnonzero(codes < 0)[:1000]).size:
            names = dict.fromkeys(":".join(each.levels[each.codes[row]] for each in factors) for row in new)
            raise FormulapiError(
                f"`{self.name}` has the value {listing(names)}, which the fit has not seen. To predict for a new "
                'group pass allow_new_levels=True, and for the population re_form="~0".'
            )
        return codes
