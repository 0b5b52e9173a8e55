"""The random terms of a formula, as lme4 names and orders them, and their columns in any frame."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..._support import limits
from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.design import INTERCEPT, CodedTerm, Design, Piece
from ...design.first_fit import FirstFit
from ...formula.deparse import deparse
from ...formula.nodes import Chain, Formula, walk
from ...formula.terms import Special, terms_of
from ...frame.frame import Frame
from ...structures.groupings import Grouping
from .solver.effects import Grouped, Roots, nested_chain


def in_full(term: CodedTerm, levels: Mapping[str, tuple[str, ...]]) -> CodedTerm:
    """The term with R's own values, and a column for every level of its factors."""

    def whole(piece: Piece) -> Piece:
        own = levels.get(piece.variable)
        return piece if own is None else Piece(piece.variable, own, np.eye(len(own)))

    return CodedTerm(term.label, tuple(map(whole, term.shifted().pieces)))


def design_of(terms: Sequence[CodedTerm], levels: Mapping[str, tuple[str, ...]]) -> Design:
    used = {name for term in terms for name in term.variables}
    return Design(tuple(terms), {name: own for name, own in levels.items() if name in used})


def groupings_in(special: Special) -> list[tuple[str, ...]]:
    """The variables of each grouping. As in lme4, `a / b` is `b:a` and then `a`."""
    assert isinstance(special.node, Chain)
    if not special.groups.terms or special.terms.offsets or special.groups.offsets:
        raise FormulapiError(
            f"`{deparse(special.node)}` needs a grouping variable after the bar, as in (1 | g), and takes no offset."
        )
    is_nested = any(isinstance(node, Chain) and "/" in node.operators for node in walk(special.node.operands[1]))
    return [term[::-1] if is_nested else term for term in reversed(special.groups.terms)]


def _written_terms(formula: Formula, design: Design) -> Iterator[tuple[tuple[str, ...], Design]]:
    for special in terms_of(formula).specials:
        part = design.parts[deparse(special.node)]
        if not part.terms:
            raise FormulapiError(f"`{deparse(special.node)}` has no effect before the bar. For intercepts, write 1.")
        apart = [design_of([in_full(term, part.levels)], part.levels) for term in part.terms]
        for each in apart if special.kind == "||" else [part]:
            yield from ((variables, each) for variables in groupings_in(special))


@dataclass(frozen=True, eq=False)
class RandomTerm:
    """The solver's columns are `design`'s times `whitener`: orthogonal and of one size, whatever the units."""

    grouping: Grouping
    design: Design
    whitener: Floats

    @classmethod
    def of(cls, grouping: Grouping, design: Design, frame: Frame, weights: Floats | None) -> Self:
        if design.column_names == [INTERCEPT]:
            return cls(grouping, design, np.full((1, 1), 1 if weights is None else weights.mean() ** -0.5))
        first = FirstFit.of(design, replace(frame, offset=None), np.zeros(len(frame)), weights)
        if not first.factorization.rank:
            raise FormulapiError(f"`{design.labels[0]}` is zero in every row, so has no random effect. Leave it out.")
        return cls(grouping, first.design, first.factorization.root * math.sqrt(len(frame)))

    @property
    def names(self) -> list[str]:
        return self.design.column_names

    @property
    def label(self) -> str:
        return f"{' + '.join([str(int(self.design.has_intercept)), *self.design.labels])} | {self.grouping.name}"

    @property
    def width(self) -> int:
        return self.whitener.shape[1]

    @cached_property
    def to_original(self) -> Floats:
        """The matrix that turns the solver's effects into those of R's columns."""
        return self.design.shifts.original_coefficients(self.whitener)

    @property
    def variables(self) -> set[str]:
        return {name for term in self.design.terms for name in term.variables}

    def columns(self, frame: Frame) -> Floats:
        if self.names == [INTERCEPT]:
            return np.full((1, len(frame)), self.whitener.item())
        return model_matrix(self.design, frame).times(self.whitener).T


@dataclass(frozen=True, eq=False)
class RandomPart:
    """`terms` are in the solver's order, which is that of `roots`. `shown` are their places in lme4's order."""

    terms: tuple[RandomTerm, ...]
    shown: tuple[int, ...]
    roots: Roots

    @classmethod
    def of(cls, formula: Formula, design: Design, frame: Frame, weights: Floats | None) -> tuple[Self, list[Grouped]]:
        """The random terms, and the frame's part of Z. The columns are made of one size under `weights`."""
        written = list(_written_terms(formula, design))
        learned = {each: Grouping.learned(each, frame) for each in dict.fromkeys(each for each, _ in written)}
        terms = [RandomTerm.of(learned[variables][0], part, frame, weights) for variables, part in written]
        counts = [term.grouping.count for term in terms]
        if counts != sorted(counts, reverse=True):
            terms = sorted(terms, key=lambda term: term.grouping.count)[::-1]
        by_factor = [[term for term in terms if term.grouping is grouping] for grouping, _ in learned.values()]
        sizes = [own[0].grouping.count * sum(term.width for term in own) for own in by_factor]
        chain = nested_chain([codes for _, codes in learned.values()], sizes)
        crossed = sorted(set(range(len(sizes))) - set(chain), key=lambda place: -sizes[place])
        by_factor = [by_factor[place] for place in chain + crossed]
        _check_size(by_factor, len(chain))
        ordered = [term for own in by_factor for term in own]
        roots = Roots([[term.width for term in own] for own in by_factor])
        found = cls(tuple(ordered), tuple(map(ordered.index, terms)), roots)
        codes = [learned[grouping.variables][1] for grouping in found.groupings]
        return found, found.factors(frame, codes, range(len(terms)))

    @property
    def groupings(self) -> list[Grouping]:
        """The grouping of each of the solver's factors."""
        return list(dict.fromkeys(term.grouping for term in self.terms))

    def codes(self, frame: Frame, included: Collection[int], allows_new: bool) -> list[Integers]:
        """For each factor, each row's group; -1 if it is new, or if none of the factor's terms is included."""
        wanted = {self.terms[place].grouping for place in included}
        return [
            grouping.codes(frame, allows_new) if grouping in wanted else np.full(len(frame), -1)
            for grouping in self.groupings
        ]

    def factors(self, frame: Frame, codes: Sequence[Integers], included: Collection[int]) -> list[Grouped]:
        """The frame's part of Z, with zeros for new groups and for the terms that are not included."""
        found = []
        for grouping, own in zip(self.groupings, codes, strict=True):
            places = [place for place, term in enumerate(self.terms) if term.grouping is grouping]
            columns = np.zeros((sum(self.terms[place].width for place in places), len(frame)))
            for place in filter(included.__contains__, places):
                columns[self.roots.terms[place][1]] = self.terms[place].columns(frame)
            if own.min(initial=0) < 0:
                columns[:, own < 0], own = 0, np.maximum(own, 0)
            found.append(Grouped(own, grouping.count, columns))
        return found

    def original_roots(self, parameters: Floats) -> list[Floats]:
        """For each term in lme4's order, a root of the relative covariance of R's columns' effects."""
        roots = self.roots.by_term(parameters)
        return [self.terms[place].to_original @ roots[place] for place in self.shown]

    def lower_factors(self, parameters: Floats) -> list[Floats]:
        """The `original_roots` as Cholesky factors, which a singular covariance has too."""
        padded = (np.eye(*root.shape) @ root.T for root in self.original_roots(parameters))
        uppers = (np.linalg.qr(each)[1] for each in padded)
        return [upper.T * np.where(upper.diagonal() < 0, -1, 1) + 0.0 for upper in uppers]

    def in_order(self) -> list[RandomTerm]:
        return [self.terms[place] for place in self.shown]


def _check_size(by_factor: Sequence[Sequence[RandomTerm]], depth: int) -> None:
    for own in by_factor:
        if own[0].grouping.count < 2:
            raise FormulapiError(
                f"`{own[0].grouping.name}` has one group in the rows that are used, so it has no variance to "
                "estimate. Leave its term out."
            )
    if (count := sum(math.comb(term.width + 1, 2) for own in by_factor for term in own)) > limits.VARIANCE_PARAMETERS:
        raise FormulapiError(
            f"The random terms have {count:,} variances and covariances; the limit is {limits.VARIANCE_PARAMETERS}. "
            "For a factor f with many levels, write (1 | g) + (1 | g:f) in place of (f | g)."
        )
    crossed = [term for own in by_factor[depth:] for term in own]
    if (count := sum(term.grouping.count * term.width for term in crossed)) > limits.DENSE_EFFECTS:
        name = crossed[0].grouping.name
        raise FormulapiError(
            f"The factors that are crossed with `{by_factor[0][0].grouping.name}` have {count:,} random effects; the "
            f"limit is {limits.DENSE_EFFECTS:,}. Merge levels of `{name}` or fit to some of them; or, if one factor's "
            "labels start again within each level of another, write them as (1 | outer / inner)."
        )
