"""The frozen design: plain data that says how each column of the model matrix is made."""

import itertools
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .._support.arrays import Floats, Integers
from ..numerics.linear.shifts import NO_SHIFTS, Shifts, exact_shift

INTERCEPT = "(Intercept)"
TermKey = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True, eq=False)
class Piece:
    """One variable's part in a term: numbers, or a factor with `contrast` (one row for each level)."""

    variable: str
    suffixes: tuple[str, ...]
    contrast: Floats | None = None
    shift: float = 0.0  # subtracted from the numbers before solving


@dataclass(frozen=True, eq=False)
class CodedTerm:
    label: str
    pieces: tuple[Piece, ...]  # none for the intercept

    @property
    def width(self) -> int:
        return math.prod(len(piece.suffixes) for piece in self.pieces)

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(piece.variable for piece in self.pieces)

    def combinations(self) -> list[tuple[int, ...]]:
        """For each column, the column of each piece that it multiplies; the first varies fastest."""
        ranges = [range(len(piece.suffixes)) for piece in reversed(self.pieces)]
        return [combination[::-1] for combination in itertools.product(*ranges)]

    def key(self, without: Piece | None = None) -> TermKey:
        """A value that two terms share if their columns are made in the same way."""
        return tuple((piece.variable, piece.suffixes) for piece in self.pieces if piece is not without)

    def shifted(self, chosen: Piece | None = None, amount: float = 0.0) -> "CodedTerm":
        """The term with only the `chosen` piece shifted."""
        pieces = (replace(piece, shift=amount if piece is chosen else 0.0) for piece in self.pieces)
        return CodedTerm(self.label, tuple(pieces))

    def column_names(self) -> list[str]:
        """The first piece varies fastest."""
        names = [""]
        for piece in self.pieces:
            names = [f"{name}:{piece.variable}{suffix}" for suffix in piece.suffixes for name in names]
        return [name[1:] or INTERCEPT for name in names]


@dataclass(frozen=True, eq=False)
class Design:
    """Plain data from which the model matrix of any frame can be built."""

    terms: tuple[CodedTerm, ...]
    levels: Mapping[str, tuple[str, ...]]
    parts: Mapping[str, "Design"] = field(default_factory=dict)  # of further parts, formulas and special terms
    offsets: tuple[str, ...] = ()  # the variables that hold them, in such a part

    @property
    def has_intercept(self) -> bool:
        return bool(self.terms) and not self.terms[0].pieces

    @property
    def labels(self) -> list[str]:
        """The labels of the terms other than the intercept."""
        return [term.label for term in self.terms if term.pieces]

    @property
    def variables(self) -> set[str]:
        return {piece.variable for term in self.terms for piece in term.pieces}

    @property
    def column_names(self) -> list[str]:
        """A new list each time, since results hand it to users."""
        return list(self._column_names)

    @cached_property
    def _column_names(self) -> tuple[str, ...]:
        return tuple(name for term in self.terms for name in term.column_names())

    @cached_property
    def columns(self) -> dict[str, Integers]:
        """The columns of each term, by label."""
        ends = itertools.accumulate(term.width for term in self.terms)
        return {term.label: np.arange(end - term.width, end) for term, end in zip(self.terms, ends, strict=True)}

    @cached_property
    def layout(self) -> tuple[list[Piece], tuple[tuple[int, ...], ...]]:
        """The distinct pieces, and for each term the places of its own among them."""
        places: dict[tuple[str, int, float], tuple[int, Piece]] = {}

        def place_of(piece: Piece) -> int:
            return places.setdefault((piece.variable, id(piece.contrast), piece.shift), (len(places), piece))[0]

        terms = tuple(tuple(map(place_of, term.pieces)) for term in self.terms)
        return [piece for _, piece in places.values()], terms

    @cached_property
    def shifts(self) -> Shifts:
        """How the columns that are solved for differ from R's."""
        children, parents, amounts = [], [], []
        for term in self.terms:
            for piece in term.pieces:
                if piece.shift:
                    children += self.columns[term.label].tolist()
                    parents += self.columns[self._by_pieces[term.key(without=piece)].label].tolist()
                    amounts += [piece.shift] * term.width
        return Shifts(np.array(children, int), np.array(parents, int), np.array(amounts)) if children else NO_SHIFTS

    @cached_property
    def _by_pieces(self) -> dict[TermKey, CodedTerm]:
        return {term.key(): term for term in self.terms}

    def response_shift(self, low: float, high: float) -> float:
        """The constant to take from a response of this range before solving, for the intercept to absorb."""
        return exact_shift(low, high) if self.has_intercept else 0.0

    def unshifted(self, columns: Integers | None = None) -> "Design":
        """The design with R's own values in the terms that hold these columns, or in all."""
        if not len(self.shifts.children):
            return self
        return Design(
            tuple(
                term.shifted() if columns is None or np.isin(self.columns[term.label], columns).any() else term
                for term in self.terms
            ),
            self.levels,
            self.parts,
            self.offsets,
        )

    def keeping(self, labels: Collection[str]) -> "Design":
        """The design of some terms, each coded as it is here. The intercept is a term like the others."""
        terms = [term for term in self.terms if term.label in labels]
        kept = {term.key() for term in terms}
        orphaned = [any(p.shift and term.key(without=p) not in kept for p in term.pieces) for term in terms]
        terms = [term.shifted() if lost else term for term, lost in zip(terms, orphaned, strict=True)]
        used = {piece.variable for term in terms for piece in term.pieces}
        levels = {name: levels for name, levels in self.levels.items() if name in used}
        return Design(tuple(terms), levels, self.parts, self.offsets)
