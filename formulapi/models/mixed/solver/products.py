"""The cross-products of a mixed model's columns, which are taken once and kept by level of the first factor."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...._support.arrays import Floats
from . import stacks
from .coupling import Coupling
from .effects import Grouped

_CANCELLED = 1e-6  # the share of a column left within the levels, below which subtraction loses too many digits
_ROUNDING = 1e-13  # the share below which nothing is left


class Blocks(NamedTuple):
    """A symmetric matrix, at the entries that the levels of one nested factor reach."""

    nested: Floats  # for each level, among its own effects and those of the outer levels that hold it
    coupled: Floats  # of those effects with the dense columns, as a `Coupling`'s values
    dense: Floats  # among the crossed effects and the extra columns

    @classmethod
    def of_dense(cls, dense: Floats) -> Self:
        return cls(np.zeros(0), np.zeros(0), dense)

    def lifted(self, coupling: Coupling) -> "Blocks":
        """The sums over each level of the outer factor."""
        assert coupling.outer is not None
        nested = stacks.summed(self.nested, coupling.parents, coupling.outer.levels)
        return Blocks(nested, stacks.summed(self.coupled, coupling.outer_entries, coupling.outer.size), self.dense)


def outer_products(coupling: Coupling, outer: Floats, between: Floats) -> tuple[Floats, Floats]:
    """Each level's products of the outer factors' columns with themselves and with the dense columns."""
    return stacks.product(stacks.transposed(outer), outer), coupling.mixed(stacks.transposed(outer), between)


@dataclass(frozen=True, eq=False)
class Products:
    """Each level of a nested factor, reduced to as many rows as it has effects."""

    coupling: Coupling
    reduced: Floats  # the factor's own columns in those rows
    outer: Floats  # the columns of the factors in which it is nested
    between: Floats  # the dense columns
    within: Blocks  # the cross-products of what those rows leave, by level of the outer factor

    @classmethod
    def reducing(cls, coupling: Coupling, total: Blocks) -> Self:
        own = coupling.effects
        lower = stacks.cholesky(total.nested[:own, :own])
        inverse = stacks.inverse(lower)
        outer, between = stacks.product(inverse, total.nested[:own, own:]), coupling.mixed(inverse, total.coupled[:own])
        within = Blocks.of_dense(total.dense - coupling.gram(between))
        if coupling.outer is not None:
            nested, coupled = outer_products(coupling, outer, between)
            nested, coupled = total.nested[own:, own:] - nested, total.coupled[own:] - coupled
            is_left = (nested.diagonal() > _ROUNDING * total.nested[own:, own:].diagonal()).T
            nested, coupled = nested * is_left * is_left[:, None], coupled * is_left.repeat(coupling.counts, axis=1)
            within = Blocks(nested, coupled, within.dense).lifted(coupling)
        return cls(coupling, stacks.transposed(lower), outer, between, within)

    @classmethod
    def of(cls, factors: Sequence[Grouped], coupling: Coupling, weights: Floats | None, extra: Floats) -> Self:
        """`extra` has a row for each extra column."""
        first, crossed, rest = factors[0], factors[coupling.depth :], coupling.rest
        columns = nested_columns(factors, coupling)
        weighted = Grouped(first.codes, first.count, columns if weights is None else columns * weights)
        coupled = np.zeros((weighted.width, coupling.size))
        for entries, column in zip(coupling.full.T, extra, strict=True):
            coupled[:, entries] = weighted.sums(column)
        for entries, factor in zip(coupling.met, crossed, strict=True):
            for b, column in enumerate(factor.columns):
                coupled += Grouped(entries + b, coupling.size, weighted.columns).sums(column)
        dense = _cross_product(crossed, coupling, weights, extra)
        found = cls.reducing(coupling, Blocks(np.array([weighted.sums(each) for each in columns]), coupled, dense))
        if len(extra) and (within := found.within.dense)[-1, -1] < _CANCELLED * dense[-1, -1]:
            inverse = stacks.inverse(stacks.transposed(found.reduced))
            coefficients = np.einsum("bam,bmc->cam", inverse, found.between[:, coupling.full])
            direct = _cross_product(crossed, coupling, weights, extra - [first.times(each) for each in coefficients])
            within[rest:], within[:, rest:] = direct[rest:], direct[:, rest:]
        return found


def nested_columns(factors: Sequence[Grouped], coupling: Coupling) -> Floats:
    return np.vstack([each.columns for each in factors[: coupling.depth]]) if coupling.outer else factors[0].columns


def _cross_product(crossed: Sequence[Grouped], coupling: Coupling, weights: Floats | None, extra: Floats) -> Floats:
    """The cross-product of the dense columns."""
    rest, others = coupling.rest, list(zip(crossed, coupling.spans, strict=True))
    total = np.zeros((coupling.width,) * 2)
    weighted = extra if weights is None else extra * weights
    total[rest:, rest:] = weighted @ extra.T
    for factor, span in others:
        for place, column in enumerate(weighted, rest):
            total[span, place] = total[place, span] = factor.sums(column).T.ravel()
    for (left, rows), (right, columns) in itertools.combinations_with_replacement(others, 2):
        pairs = Grouped(left.codes * right.count + right.codes, left.count * right.count, right.columns)
        sums = np.array([pairs.sums(column if weights is None else column * weights) for column in left.columns])
        block = sums.reshape(left.width, right.width, left.count, right.count).transpose(2, 0, 3, 1)
        total[rows, columns] = block.reshape(left.count * left.width, -1)
        total[columns, rows] = total[rows, columns].T
    return total
