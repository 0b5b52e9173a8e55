"""How the model matrix of some rows changes when one predictor moves, or is set to a level."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Floats, Integers
from ...._support.caller import silenced
from ...._support.errors import FormulapiError
from ....design.design import Piece
from ....evaluate.expression import Bound, Column, Reader, blamed_on, columns_in
from ....frame.raw_columns import RawColumn
from ....tables.values import Logical, Matrix, Value, numbers, take, text_value, vector
from ..grid.reference import ReferenceGrid
from ..grid.rows import piece_columns, term_columns
from ..grid.steps import may_jump, nudged, sloped_columns


class Effect(NamedTuple):
    """A slope, or a change from `start` to `end`, in a column or in a step of the formula."""

    label: str
    name: str
    start: Value | None = None
    end: Value | None = None
    unit: float = 1.0  # a typical change in the column


class Change(NamedTuple):
    """New values or derivatives of some terms' columns, in which one row may stand for all; and the offset's rise."""

    parts: list[tuple[slice, Floats]]
    offset: Floats | float


def names_read(grid: ReferenceGrid) -> dict[str, list[str]]:
    """The columns that each variable and offset is made of."""
    bounds = {**grid.variables, **grid.offsets}
    return {label: [column.name for column in columns_in(bound)] for label, bound in bounds.items()}


def effects_of(grid: ReferenceGrid, reads: Mapping[str, list[str]], column: RawColumn) -> Iterator[Effect]:
    if column.is_discrete:
        rows = column.level_rows()
        first, *others = (take(column.value, rows[[place]]) for place in range(len(rows)))
        for level, value in zip(column.factor.levels[1:], others, strict=True):
            yield Effect(column.name + ("" if isinstance(value, Logical) else level), column.name, first, value)
        return
    bounds = {**grid.variables, **grid.offsets}
    sloped = {label: sloped_columns(grid.frame, bounds[label]) for label in reads if column.name in reads[label]}
    has_slope = any(column.name in names and label not in grid.design.levels for label, names in sloped.items())
    if has_slope and not isinstance(column.value, Matrix):
        seen = numbers(column.value)
        yield _slope(column.name, seen if np.isfinite(seen.sum()) else seen[column.known])
    for label in filter(grid.variables.__contains__, sloped):
        if label in grid.design.levels:
            reference, *levels = grid.design.levels[label]
            yield from (Effect(label + level, label, text_value(reference), text_value(level)) for level in levels)
        elif not sloped[label] and (seen := numbers(grid.frame.value(label))).size == len(seen):
            ends = np.unique(seen)
            yield Effect(label, label, ends[:1], ends[1:]) if len(ends) == 2 else _slope(label, seen)
        elif not has_slope:
            raise FormulapiError(
                f"`{column.name}` enters `{label}` only through a step, so it has no slope. Make the step a variable "
                "of its own, as in I(x > 0):z, or name other `variables`."
            )


def _slope(name: str, seen: Floats) -> Effect:
    return Effect(name, name, unit=float(np.std(seen)) or 1.0)


class Block:
    """Some rows, with the `values` of their columns. A value of one row stands for all."""

    def __init__(
        self, grid: ReferenceGrid, reads: Mapping[str, list[str]], values: Mapping[str, Value], offset: Floats
    ) -> None:
        self._grid, self._reads, self._values = grid, reads, values
        self._bounds: dict[str, Bound] = {**grid.variables, **grid.offsets}
        self._variables = {label: self._evaluate(label, {}) for label in reads}
        self.offset = offset + sum(vector(self._variables[label]) for label in grid.offsets)
        self.matrix = np.empty((len(offset), len(grid.design.column_names)), order="F")
        for term in grid.design.terms:
            self.matrix[:, self._columns(term.label)] = term_columns(self._part(piece, {}) for piece in term.pieces)

    def slopes(self, effect: Effect) -> Change:
        """The columns' derivatives by the product rule, so that a term may have several parts."""
        design = self._grid.design
        labels = [label for label, names in self._reads.items() if effect.name in names and label not in design.levels]
        slopes = {label: self._derivative(label, effect) for label in labels} or {effect.name: np.ones((1, 1))}
        parts = []
        for label, slope in slopes.items():
            for term in (term for term in design.terms if label in term.variables):
                factors = (slope if piece.variable == label else self._part(piece, {}) for piece in term.pieces)
                parts.append((self._columns(term.label), term_columns(factors)))
        return Change(parts, sum(slopes[label][:, 0] for label in slopes if label in self._grid.offsets))

    def set_to(self, name: str, value: Value) -> Change:
        labels = [label for label, names in self._reads.items() if name in names]
        changed = {label: self._evaluate(label, {name: value}) for label in labels} or {name: value}
        parts = [
            (self._columns(term.label), term_columns(self._part(piece, changed) for piece in term.pieces))
            for term in self._grid.design.terms
            if not term.variables.isdisjoint(changed)
        ]
        offsets = [label for label in changed if label in self._grid.offsets]
        return Change(parts, sum(vector(changed[label]) - vector(self._variables[label]) for label in offsets))

    def _columns(self, term: str) -> slice:
        places: Integers = self._grid.design.columns[term]
        return slice(places[0], places[-1] + 1)

    def _derivative(self, label: str, effect: Effect) -> Floats:
        if isinstance(self._bounds[label], Column):
            return np.ones((1, 1))
        # Of three quotients side by side, the median is the central one, unless that spans a jump.
        multiples = (-3, -1, 1, 3) if may_jump(self._bounds[label]) else (-1, 1)
        ends = nudged(self._values[effect.name], effect.unit, multiples)
        with silenced():  # a step out of a function's domain is reported as an undefined effect
            heights = np.array([numbers(self._evaluate(label, {effect.name: end})) for end in ends])
        runs = np.diff([numbers(end) for end in ends], axis=0)
        quotients = np.diff(heights.reshape(*heights.shape[:2], -1), axis=0) / runs[:, :, None]
        return np.asarray(quotients[0] if len(quotients) == 1 else np.median(quotients, axis=0))

    def _evaluate(self, label: str, changed: Mapping[str, Value]) -> Value:
        values = {name: changed.get(name, self._values[name]) for name in self._reads[label]}
        with blamed_on(label):
            return Reader(None, values).evaluate(self._bounds[label])

    def _part(self, piece: Piece, changed: Mapping[str, Value]) -> Floats:
        return piece_columns(self._grid.design, piece, changed.get(piece.variable, self._variables[piece.variable]))
