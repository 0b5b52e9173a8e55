"""The resamples of `boot`, drawn from R's stream in R's order, and what a statistic is told of each."""

from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats, Integers
from ...probability.random import sample_int

_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Scheme:
    stype: str  # the statistic takes "i"ndices, "f"requencies or "w"eights
    strata: Integers  # of each row, numbered from 0

    @property
    def stratum_sizes(self) -> Integers:
        """That of each row's stratum."""
        return np.bincount(self.strata)[self.strata]

    def told(self, rows: Integers) -> Integers | Floats:
        """The statistic's second argument for a resample of these rows, which count from 0."""
        if self.stype == "i":
            return np.add(rows, 1, dtype=np.int64)
        counts = np.bincount(rows, minlength=len(self.strata))
        return counts if self.stype == "f" else counts / np.bincount(self.strata, counts)[self.strata]

    def draw(self, sim: str, count: int) -> Integers:
        """The rows of `count` resamples, one in each row of the result."""
        drawn = np.empty((len(self.strata), count), np.min_scalar_type(len(self.strata)))
        for members in np.split(np.argsort(self.strata, kind="stable"), np.cumsum(np.bincount(self.strata))[:-1]):
            size = len(members)
            if size == 1:
                drawn[members] = members
            elif sim == "balanced":
                drawn[members] = members[(sample_int(size * count) - 1) % size].reshape(count, size).T
            elif sim == "permutation":
                for resample in range(count):
                    drawn[members, resample] = members[sample_int(size) - 1]
            else:  # R draws the first row of every resample, then the second, and so on
                for some in np.array_split(members, min(size, -(-size * count // _AT_ONCE))):
                    drawn[some] = members[sample_int(size, len(some) * count, True) - 1].reshape(-1, count)
        return np.ascontiguousarray(drawn.T)
