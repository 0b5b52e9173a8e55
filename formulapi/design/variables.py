"""What coding a variable needs to know about it. Surveys of partitions merge into that of the whole."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._support.caller import warn
from .._support.errors import FormulapiError, listing
from ..evaluate.expression import Bound, Column
from ..frame.frame import Deferred, Frame, fetch
from ..tables.levels import LOGICAL_LEVELS
from ..tables.text_numbers import are_misread_numbers, why_not_numbers
from ..tables.values import Factor, Logical, Matrix


@dataclass(frozen=True)
class Numeric:
    suffixes: tuple[str, ...]  # one for each column
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Categorical:
    like: Factor  # with all declared levels, in order, unless it is text
    counts: dict[str, int]  # of the levels that get columns


Survey = dict[str, Numeric | Categorical]


def survey(frame: Frame, keep_unused_levels: bool = False) -> Survey:
    found: Survey = {}
    for label, store in frame.stores.items():
        like = fetch(store, slice(0, 0)) if isinstance(store, Deferred) else store
        if isinstance(like, Logical):  # R codes both levels even if only one occurs
            found[label] = Categorical(Factor(np.zeros(0, int), LOGICAL_LEVELS), dict.fromkeys(LOGICAL_LEVELS, 1))
        elif isinstance(like, Factor):
            factor = frame.value(label)
            assert isinstance(factor, Factor)
            counts = np.bincount(factor.codes, minlength=len(like.levels)).tolist()
            keeps_all = keep_unused_levels and not like.is_text
            used = {level: count for level, count in zip(like.levels, counts, strict=True) if count or keeps_all}
            found[label] = Categorical(replace(like, codes=np.zeros(0, int)), used)
        else:
            found[label] = Numeric(suffixes_of(like), *frame.ranges.get(label, (np.inf, -np.inf)))
    return found


def suffixes_of(value: object) -> tuple[str, ...]:
    """The suffixes that R appends to a variable's label to name its columns."""
    if not isinstance(value, Matrix) or value.values.shape[1] == 1:
        return ("",)
    return value.names or tuple(str(number + 1) for number in range(value.values.shape[1]))


def merge(surveys: Sequence[Survey]) -> Survey:
    merged: Survey = {}
    for label, first in surveys[0].items():
        parts = [each[label] for each in surveys]
        if isinstance(first, Numeric):
            ranges = [(part.low, part.high) for part in parts if isinstance(part, Numeric)]
            merged[label] = replace(first, low=min(low for low, _ in ranges), high=max(high for _, high in ranges))
        else:
            counts = sum((Counter(part.counts) for part in parts if isinstance(part, Categorical)), Counter[str]())
            merged[label] = replace(first, counts=dict(counts))
    return merged


def refuse_misread_numbers(found: Survey, variables: Mapping[str, Bound]) -> None:
    """A text column of numbers would silently become a factor with a level for each."""
    for label, variable in _text_columns(found, variables):
        texts = list(variable.counts)
        if are_misread_numbers(texts, np.array(list(variable.counts.values()))):
            raise FormulapiError(
                f"`{label}` holds numbers that were read as text. {why_not_numbers(texts)} "
                f"If they are categories, write factor({label})."
            )


def warn_of_levels_spelled_alike(found: Survey, variables: Mapping[str, Bound]) -> None:
    """One word typed in two ways would silently get two levels."""
    for label, variable in _text_columns(found, variables):
        first: dict[str, str] = {}
        for text in variable.counts:
            if (earlier := first.setdefault("".join(text.casefold().split()), text)) != text:
                warn(
                    f"`{label}` has the levels {listing([earlier, text])}, which differ only by case or spaces. "
                    f"If they are one, clean the column with .str.strip().str.lower(); if not, write factor({label})."
                )
                break


def _text_columns(found: Survey, variables: Mapping[str, Bound]) -> Iterator[tuple[str, Categorical]]:
    for label, variable in found.items():
        if isinstance(variable, Categorical) and variable.like.is_text and isinstance(variables[label], Column):
            yield label, variable
