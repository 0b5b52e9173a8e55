"""Samples to compare: one or two, or any number of groups, from vectors or from a formula."""

import math
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, listing
from ...evaluate.expression import blamed_on
from ...formula.deparse import deparse
from ...formula.nodes import Call
from ...tables.columns import as_array
from ...tables.decode import decode
from ...tables.levels import as_factor, places_in
from ...tables.pairing import paired_with
from ...tables.values import Factor, Value, vector
from .ranks import decimals_of, scores_of
from .samples import (
    Reader,
    known_sample,
    name_of,
    numbers_of,
    pairs_of,
    refuse_formula_arguments,
    sample_of,
    table_given,
    terms_in,
    variables_of,
)


class Compared(NamedTuple):
    """One sample, the differences within pairs, or two samples."""

    data_name: str
    samples: list[Floats]
    pairs: Sequence[Floats] = ()  # from which the differences came
    levels: Sequence[str] = ()  # if a formula named them

    @property
    def is_paired(self) -> bool:
        return bool(self.pairs)


@dataclass(frozen=True, eq=False)
class Groups:
    """Complete values, each with the code of one of `levels`, all of which occur."""

    data_name: str
    values: Floats
    codes: Integers
    levels: Sequence[str]

    @classmethod
    def of(cls, data_name: str, values: Floats, factor: Factor) -> Self:
        complete = (factor.codes >= 0) & ~np.isnan(values)
        kept = in_level_order(Factor(factor.codes[complete], factor.levels, is_text=factor.is_text))
        if len(kept.levels) < 2:
            raise FormulapiError(
                f"The test compares groups, so it needs values in at least two, not {len(kept.levels)}."
            )
        return cls(data_name, values[complete], kept.codes, kept.levels)

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes)

    @cached_property
    def means(self) -> Floats:
        """The group means less the first value, so that a large offset costs no digits."""
        return np.bincount(self.codes, self.values - self.values[0]) / self.counts

    @cached_property
    def squares(self) -> Floats:
        """Each group's sum of squares about its mean; zero where that is only rounding."""
        found = np.bincount(self.codes, (self.values - self.values[0] - self.means[self.codes]) ** 2)
        return np.where(found > self.counts * (1e-12 * self.means) ** 2, found, 0)

    @property
    def squares_between(self) -> float:
        return float(self.counts @ (self.means - np.average(self.means, weights=self.counts)) ** 2)

    @property
    def df_within(self) -> int:
        return len(self.values) - len(self.levels)

    def pooled_variance(self) -> float:
        if not self.squares.any():
            raise FormulapiError("No group has values that differ, so there is no spread to judge the groups by.")
        return float(self.squares.sum() / self.df_within)

    def variances(self) -> Floats:
        if len(flat := np.flatnonzero(self.squares == 0)):
            names = listing(self.levels[place] for place in flat.tolist())
            raise FormulapiError(f"Each group needs at least two different values, unlike {names}. Leave those out.")
        return self.squares / (self.counts - 1)

    def split(self) -> list[Floats]:
        return np.split(self.values[np.argsort(self.codes, kind="stable")], np.cumsum(self.counts)[:-1])


def in_level_order(factor: Factor) -> Factor:
    """The factor with only the levels that occur, in R's order."""
    order = places_in(factor.in_order(), factor.levels) if factor.is_text else np.flatnonzero(factor.present())
    codes = np.full(len(factor.levels) + 1, -1)
    codes[order] = np.arange(len(order))
    return Factor(codes[factor.codes], tuple(factor.levels[place] for place in order))


def factor_beside(first: Any, count: int, given: Any, name: str) -> Factor:
    """The groups of the `count` values of `first`."""
    if not isinstance(given, Sized) or isinstance(given, str | Mapping | set):
        raise FormulapiError(f"`{name}` must say which group each value is in, as a list, array or column.")
    with blamed_on(name):
        factor = as_factor(decode(as_array(paired_with(first, given, name))))
    if len(factor.codes) != count:
        raise FormulapiError(
            f"`{name}` must have one entry for each of the {count:,} values, not {len(factor.codes):,}."
        )
    return factor


def crossed(values: Sequence[Value]) -> Factor:
    """A level for each combination that occurs. None may be missing."""
    found = in_level_order(as_factor(values[0]))
    for value in values[1:]:
        other = in_level_order(as_factor(value))
        codes, cells = pd.factorize(found.codes * len(other.levels) + other.codes, sort=True)
        places = zip(*np.divmod(cells, len(other.levels)), strict=True)
        found = Factor(codes, tuple(f"{found.levels[first]}:{other.levels[second]}" for first, second in places))
    return found


def response_and_groups(
    formula: str, rows: tuple[Any, ...], expected: str, least: int, most: float = math.inf, read: Reader = vector
) -> tuple[str, Floats, dict[str, Value]]:
    """The response's name and numbers, and the variables right of the `~`, from `least` to `most` of them.

    `rows` are the data, the subset, the na_action and the env. `expected` opens the refusal of any other formula.
    """
    terms = terms_in(formula, rows[0])
    if terms.response is None or not least <= len(terms.variables) <= most:
        raise FormulapiError(f"{expected}, not {formula!r}.")
    response, *by = variables_of([terms.response, *terms.variables.values()], *rows)
    values = numbers_of(response, terms.response, read)
    return deparse(terms.response), values, dict(zip(terms.variables, by, strict=True))


def grouped(
    purpose: str, x: Any, g: Any, data: Any, subset: Any, na_action: Any, env: Any, *, by_rank: bool = False
) -> Groups:
    """The groups of `"y ~ group"`, of values and their groups, or of a list, dict or table of samples."""
    read = scores_of if by_rank else vector
    if isinstance(x, str):
        expected = f'{purpose} needs "y ~ group" or "y ~ interaction(a, b)"'
        name, values, by = response_and_groups(x, (table_given(g, data), subset, na_action, env), expected, 1, 1, read)
        return Groups.of(" by ".join([name, *by]), values, as_factor(*by.values()))
    refuse_formula_arguments(data=data, subset=subset, na_action=na_action, env=env)
    if g is not None:
        values = sample_of(x, "x", read)
        return Groups.of(f"{name_of(x, 'x')} and {name_of(g, 'g')}", values, factor_beside(x, len(values), g, "g"))
    if isinstance(x, Mapping | pd.DataFrame):
        samples = [(str(label), sample) for label, sample in x.items()]
    elif isinstance(x, list | tuple) and x and not all(isinstance(item, Real) for item in x):
        samples = [(str(place), sample) for place, sample in enumerate(x, 1)]
    else:
        raise FormulapiError(f"{purpose} needs a formula, a list of samples, or values with their groups in `g`.")
    parts = [known_sample(sample, f"x[{label}]") for label, sample in samples]
    if not parts or not all(map(len, parts)):
        raise FormulapiError("Each sample in `x` needs at least one value. Leave out the empty ones.")
    codes = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return Groups.of(name_of(x, "x"), np.concatenate(parts), Factor(codes, tuple(label for label, _ in samples)))


def compared(
    purpose: str,
    x: Any,
    y: Any,
    paired: bool,
    data: Any,
    subset: Any,
    na_action: Any,
    env: Any,
    *,
    by_rank: bool = False,
) -> Compared:
    """The samples of one or two vectors, `"y ~ group"`, `"y ~ 1"` or `"Pair(before, after) ~ 1"`."""
    read = decimals_of if by_rank else vector
    if isinstance(x, str):
        return _compared_by(purpose, x, paired, read, table_given(y, data), subset, na_action, env)
    refuse_formula_arguments(data=data, subset=subset, na_action=na_action, env=env)
    if y is None and not paired:
        return Compared(name_of(x, "x"), [known_sample(x, "x", read)])
    name = f"{name_of(x, 'x')} and {name_of(y, 'y')}"
    if paired:
        first, second = pairs_of(x, y, read)
        return Compared(name, [first - second], (first, second))
    return Compared(name, [known_sample(x, "x", read), known_sample(y, "y", read)])


def _compared_by(purpose: str, formula: str, paired: bool, read: Reader, data: Any, *rows: Any) -> Compared:
    terms = terms_in(formula, data)
    response, by = terms.response, list(terms.variables.values())
    is_pair = isinstance(response, Call) and response.function == "Pair" and len(response.arguments) == 2
    if response is None or len(by) > (0 if is_pair else 1):
        raise FormulapiError(f'{purpose} needs "y ~ group", "y ~ 1" or "Pair(x, y) ~ 1", not {formula!r}.')
    if is_pair and isinstance(response, Call):
        nodes = [argument.value for argument in response.arguments]
        first, second = map(numbers_of, variables_of(nodes, data, *rows), nodes, [read] * 2)
        return Compared(deparse(response), [first - second], (first, second))
    if paired:
        raise FormulapiError('Groups do not say which rows pair up. Pass two vectors, or write "Pair(x, y) ~ 1".')
    if not by:
        return Compared(deparse(response), [numbers_of(variables_of([response], data, *rows)[0], response, read)])
    values, grouping = variables_of([response, *by], data, *rows)
    name = f"{deparse(response)} by {deparse(by[0])}"
    groups = Groups.of(name, numbers_of(values, response, read), as_factor(grouping))
    if len(groups.levels) != 2:
        raise FormulapiError(
            f"{purpose} compares two groups, but `{deparse(by[0])}` has {len(groups.levels):,}: "
            f"{listing(groups.levels)}. Pick two with `subset`, or use aov."
        )
    return Compared(groups.data_name, [groups.values[groups.codes == code] for code in (0, 1)], levels=groups.levels)
