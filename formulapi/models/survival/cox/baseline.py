"""The baseline cumulative hazard (Breslow 1972) and the parts of its variance (Tsiatis 1981)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...._support.arrays import Floats, Integers
from ..risk_sets import RiskSets
from .likelihood import Hazards


@dataclass(frozen=True, eq=False)
class Baseline:
    """Running sums in each stratum, at its mean row. Place 0 is before any event, and place k + 1 is cell k."""

    sets: RiskSets
    shift: float  # taken from the log risks
    totals: Floats  # of the risks in each cell
    hazard: Floats
    variance: Floats  # with the coefficients known
    gradient: Floats  # minus that of the hazard in the coefficients

    @classmethod
    def of(cls, hazards: Hazards, unwhitener: Floats) -> Self:
        sets = hazards.problem.sets
        jumps = np.column_stack([hazards.jumps, hazards.jump_variances, hazards.mean_jumps @ unwhitener])
        sums = np.vstack([np.zeros(jumps.shape[1]), sets.accumulated(jumps)])
        return cls(sets, hazards.shift, hazards.totals, sums[:, 0].copy(), sums[:, 1].copy(), sums[:, 2:])

    def places(self, strata: Integers, times: Floats) -> Integers:
        """The place of the last event up to each time, in its stratum."""
        distinct, ranks = np.unique(self.sets.times, return_inverse=True)
        size, reached = len(distinct), np.searchsorted(distinct, times + 1e-13 * np.abs(times), "right")
        found = np.searchsorted(self.sets.strata * size + ranks, strata * size + reached)
        return np.where(found > self.sets.bounds[strata], found, 0)
