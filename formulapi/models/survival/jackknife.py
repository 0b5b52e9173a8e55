"""The infinitesimal jackknife's variance of a running sum over risk sets, such as a cumulative hazard."""

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from .risk_sets import RiskSets


def running_variance(
    sets: RiskSets, hazards: Floats, leverages: Floats, clusters: Integers | None, risks: Floats | float = 1.0
) -> Floats:
    """At each cell, if a row's influence there is its weight times the leverage times dN - Y risk hazard.

    A cluster's influence is a + b C(t), with C the running sum of hazard times leverage. Since a and b change only
    when one of its rows enters or ends, the sums of a², ab and b² over the clusters give the variance at every time.
    """
    rows, running = np.flatnonzero(sets.is_at_risk), sets.accumulated(hazards * leverages)
    first, last, rates = sets.first[rows], sets.last[rows], (sets.weights * risks)[rows]
    strata, own_events = sets.strata[last], (sets.weights * sets.is_event)[rows] * leverages[last]
    entering = np.where(first > sets.bounds[strata], running[first - 1], 0)
    a = np.append(-rates * entering, rates * running[last] - own_events)
    owners = rows if clusters is None else np.unique(clusters[rows] * len(sets) + strata, return_inverse=True)[1]
    owners, cells = np.tile(owners, 2), np.append(first, last)
    order = np.argsort(owners * len(sets) + cells)
    steps = np.column_stack([a, np.append(rates, -rates)])[order]
    after = pd.DataFrame(steps).groupby(owners[order], sort=False).cumsum().to_numpy()
    is_last = np.diff(owners[order], append=-1) != 0
    after = np.column_stack([after[:, 0], np.where(is_last, 0, after[:, 1])])
    before = np.roll(np.where(is_last[:, None], 0, after), 1, axis=0)
    aa, ab, bb = (
        np.bincount(cells[order], after[:, i] * after[:, j] - before[:, i] * before[:, j], len(sets)).astype(float)
        for i, j in ((0, 0), (0, 1), (1, 1))
    )
    # Every b ends at zero. Summing back from there keeps the digits of the small late sums, which C(t) magnifies.
    with_b = np.split(np.column_stack([ab, bb]), sets.bounds[1:-1])
    ab, bb = np.concatenate([part - np.cumsum(part[::-1], axis=0)[::-1] for part in with_b]).T
    return np.asarray(np.maximum(sets.accumulated(aa) + running * (2 * ab + running * bb), 0))
