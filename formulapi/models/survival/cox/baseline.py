"""The baseline cumulative hazard (Breslow 1972) and the parts of its variance (Tsiatis 1981)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...._support.arrays import Floats, Integers
from ..jackknife import running_variance
from ..risk_sets import RiskSets, summed_by
from .likelihood import Hazards


@dataclass(frozen=True, eq=False)
class Baseline:
    """Running sums in each stratum, at its mean row. Place 0 is before any event, and place k + 1 is cell k."""

    sets: RiskSets
    shift: float  # taken from the log risks
    totals: Floats  # of the risks in each cell, counting rows
    hazard: Floats
    variance: Floats  # with the coefficients known
    gradient: Floats  # minus that of the hazard in the coefficients
    robust_variance: Floats | None = None
    covariance: Floats | None = None  # of the hazard with the coefficients, which is zero for independent rows

    @classmethod
    def of(cls, hazards: Hazards, unwhitener: Floats) -> Self:
        sets = hazards.problem.sets
        jumps = np.column_stack([hazards.jumps, hazards.jump_variances, hazards.mean_jumps @ unwhitener])
        sums = np.vstack([np.zeros(jumps.shape[1]), sets.accumulated(jumps)])
        return cls(sets, hazards.shift, hazards.totals, sums[:, 0].copy(), sums[:, 1].copy(), sums[:, 2:])

    def made_robust(self, hazards: Hazards, dfbeta: Floats, clusters: Integers | None) -> Self:
        """For sampling weights (Lin 2000) and clusters (Spiekerman and Lin 1998), from each row's influence.

        `variance` becomes that of independent rows with these weights.
        """
        sets, weights = self.sets, self.sets.weights
        rates, leverages = sets.events / hazards.totals, hazards.jump_variances * hazards.totals / sets.events
        count = np.count_nonzero(weights) if clusters is None else len(np.unique(clusters[weights > 0]))
        robust = running_variance(sets, rates, leverages, clusters, hazards.risks) * count / max(count - 1, 1)
        if clusters is not None:
            dfbeta = summed_by(clusters, dfbeta, int(clusters.max()) + 1)[clusters]
        of_events = summed_by(sets.event_cells, (dfbeta * weights[:, None])[sets.event_rows], len(sets))
        expected = rates[:, None] * sets.at_risk(hazards.weighted_risks, dfbeta, hazards.by_halves)
        covariance = sets.accumulated((of_events - expected) * leverages[:, None])
        independent = sets.accumulated(hazards.jump_variances * sets.ending(weights**2) / sets.events)
        return replace(
            self,
            totals=self.totals * weights.sum() / (weights @ weights),
            variance=np.append(0, independent),
            robust_variance=np.append(0, robust),
            covariance=np.pad(covariance, ((1, 0), (0, 0))),
        )

    def variance_between(self, since: Integers | int, until: Integers) -> Floats:
        """A robust one counts only where it is the larger, since it vanishes as the risk set empties."""
        found, robust = self.variance[until] - self.variance[since], self.robust_variance
        return found if robust is None else np.maximum(found, robust[until] - robust[since])

    def places(self, strata: Integers, times: Floats) -> Integers:
        """The place of the last event up to each time, in its stratum."""
        distinct, ranks = np.unique(self.sets.times, return_inverse=True)
        size, reached = len(distinct), np.searchsorted(distinct, times + 1e-13 * np.abs(times), "right")
        found = np.searchsorted(self.sets.strata * size + ranks, strata * size + reached)
        return np.where(found > self.sets.bounds[strata], found, 0)
