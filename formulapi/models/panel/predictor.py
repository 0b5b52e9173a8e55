"""A linear predictor that includes absorbed effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.design import Design
from ...frame.frame import Frame
from ...numerics.linear.aliasing import Factorization, column_norms
from .groups import Groups
from .solver.absorber import Absorber

_NOT_ZERO = 1e-4  # for a sum of null effects, which are standard normal
_LEAST_PIVOT = 1e-5  # over its column's length; a covariance matrix loses twice as many digits


def check_digits_for_predictions(factorization: Factorization) -> None:
    """For a covariance that has no root."""
    if (np.abs(factorization.upper.diagonal()) < _LEAST_PIVOT * column_norms(np.triu(factorization.upper))).any():
        raise FormulapiError(
            "A predictor lies so far from zero, or so near the others, that a robust covariance has too few digits to "
            "give standard errors of predictions. Centre it, as in I(x - mean(x))."
        )


@dataclass(frozen=True, eq=False)
class Effects:
    """One absorbed factor."""

    groups: Groups
    levels: Integers  # each group's, among those that were fitted; -1 if its rows were removed
    of_columns: Floats  # for each level, its effect on each column of the design
    values: Floats


def effects_of(
    groups: Sequence[Groups], levels: Sequence[Integers], absorber: Absorber | None, of_columns: Floats, values: Floats
) -> tuple[Effects, ...]:
    if absorber is None:
        return ()
    parts = zip(groups, levels, absorber.split(of_columns), absorber.split(values), strict=True)
    return tuple(Effects(*each) for each in parts)


@dataclass(frozen=True, eq=False)
class EffectsPredictor:
    design: Design
    names: list[str]  # of its columns
    factorization: Factorization  # of the columns less their effects
    coefficients: Floats  # zero for the columns that were dropped
    effects: tuple[Effects, ...] = ()

    @cached_property
    def variables(self) -> set[str]:
        return self.design.variables | {label for each in self.effects for label in each.groups.variables}

    def levels_in(self, frame: Frame, allows_new: bool) -> list[Integers]:
        """For each factor, each row's level; -1 if it has no effect."""
        return [np.append(each.levels, -1)[each.groups.find(frame, allows_new)] for each in self.effects]

    def centred(self, frame: Frame, levels: list[Integers], directions: Floats) -> Floats:
        """The columns less their effects, times `directions`."""
        found = model_matrix(self.design, frame).times(directions) if self.names else np.zeros((len(frame), 0))
        return found - sum((each.of_columns @ directions)[own] for each, own in zip(self.effects, levels, strict=True))

    def at(self, frame: Frame, levels: list[Integers], null_effects: list[Floats]) -> Floats:
        """NaN in the rows that cannot be estimated: the data may not link their levels, or not vary a column so."""
        values = model_matrix(self.design, frame).times(self.coefficients) if self.names else np.zeros(len(frame))
        for each, own in zip(self.effects, levels, strict=True):
            values += np.append(each.values, np.nan)[own]
        if null_effects:
            sums = np.sum([each[own] for each, own in zip(null_effects, levels, strict=True)], axis=0)
            values[np.abs(sums).max(axis=1) > _NOT_ZERO] = np.nan
        if (probe := self.factorization.null_probe).size:
            values[np.square(self.centred(frame, levels, probe)).sum(axis=1) > 1] = np.nan
        return values if frame.offset is None else values + frame.offset
