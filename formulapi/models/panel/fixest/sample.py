"""The rows that a fit with absorbed effects learns from, and their levels."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...._support.arrays import Flags, Floats, Integers
from ...._support.errors import FormulapiError
from ....frame.frame import Frame
from ..clusters import Ways
from ..groups import Groups
from ..solver.absorber import Absorber
from ..solver.codes import informative_rows
from ..tables import keeping_rows


@dataclass(frozen=True, eq=False)
class Sample:
    frame: Frame
    groups: list[Groups]  # with those whose rows were removed
    levels: list[Integers]  # of each group, or -1
    absorber: Absorber | None
    removed: dict[str, int] = field(default_factory=dict)  # the number of rows, by cause

    @classmethod
    def of(cls, frame: Frame, effects: Ways) -> Self:
        learned = [Groups.learned(variables, frame) for variables in effects]
        factors = [codes for _, codes in learned]
        levels: list[Integers] = [np.arange(factor.size) for factor in factors]
        return cls(frame, [groups for groups, _ in learned], levels, Absorber(factors) if factors else None)

    def without_perfect_fits(self, singletons: bool, off_edges: list[Floats]) -> Self:
        """Without the levels that have one row (Correia 2015), or only responses at one edge of their range.

        Each of `off_edges` is 1 in the rows that are not at that edge.
        """
        if self.absorber is None or not (singletons or off_edges):
            return self
        if (rows := informative_rows(self.absorber.factors, 1 + singletons, off_edges)) is None:
            return self
        is_kept = np.zeros(len(self.frame), bool)
        is_kept[rows] = True
        return self.keeping(is_kept, "perfect fits" if off_edges else "singletons")

    def keeping(self, is_kept: Flags, cause: str) -> Self:
        if not len(rows := np.flatnonzero(is_kept)):
            raise FormulapiError(
                "No rows are left to fit: the fixed effects and terms predict each one perfectly. Absorb fewer "
                "factors, and check that none of them is an identifier of the rows."
            )
        removed = {**self.removed, cause: self.removed.get(cause, 0) + len(is_kept) - len(rows)}
        smaller = replace(self, frame=keeping_rows(self.frame, is_kept), removed=removed)
        if self.absorber is None:
            return smaller
        factors, levels = [factor.take(rows) for factor in self.absorber.factors], []
        for old, new, before in zip(self.absorber.factors, factors, self.levels, strict=True):
            renumbered = np.full(old.size + 1, -1)
            renumbered[old.of_row[rows]] = new.of_row
            levels.append(renumbered[before])
        return replace(smaller, levels=levels, absorber=Absorber(factors))
