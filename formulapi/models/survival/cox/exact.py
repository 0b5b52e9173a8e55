"""The exact partial likelihood of tied events (Cox 1972), whose denominator sums over every subset of their size.

Give each row of a risk set the odds θ exp(η) of an event, independently. The denominator is then, up to known factors,
the probability of d events in all (Chen, Dempster and Liu 1994). That comes from the characteristic function by a
discrete Fourier sum (Hong 2013). With θ such that d are expected, a few dozen frequencies give every digit, however
large d is.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special

from ...._support import limits
from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from ..risk_sets import RiskSets

_BATCH = 2**16  # members of risk sets


@dataclass(frozen=True, eq=False)
class TiedSets:
    """Some risk sets with several events, one after the other."""

    rows: Integers
    sizes: Integers
    events: Integers

    @classmethod
    def batches(cls, sets: RiskSets) -> Iterator[Self]:
        rows = np.flatnonzero(sets.is_at_risk)
        lowest = np.searchsorted(sets.tied, sets.first[rows])
        counts = np.searchsorted(sets.tied, sets.last[rows], "right") - lowest
        if (total := int(counts.sum())) > limits.EXACT_TIES:
            raise FormulapiError(
                f"The risk sets with tied events hold {total:,} rows between them, and the limit for exact ties is "
                f'{limits.EXACT_TIES:,}. Use Efron\'s method: ties="efron".'
            )
        cells = np.arange(total) + np.repeat(lowest - np.cumsum(counts) + counts, counts)
        members, sizes = np.repeat(rows, counts)[np.argsort(cells, kind="stable")], np.bincount(cells)
        starts = np.append(0, np.cumsum(sizes))
        edges = [*np.unique(starts[:-1] // _BATCH, return_index=True)[1].tolist(), len(sizes)]
        for low, high in itertools.pairwise(edges):
            yield cls(members[starts[low] : starts[high]], sizes[low:high], sets.event_counts[sets.tied[low:high]])

    def derivatives(self, links: Floats, columns: Floats) -> tuple[float, Floats, Floats]:
        """The sum of the logs of the denominators, and its gradient and Hessian."""
        eta, x, sizes = links[self.rows], columns[self.rows], self.sizes
        starts = np.cumsum(sizes) - sizes
        tilts = self._tilts(eta, starts)
        log_odds = eta + np.repeat(tilts, sizes)
        chances, complements = special.expit(log_odds), special.expit(-log_odds)
        spread = math.sqrt(np.add.reduceat(chances * complements, starts).max())
        count = min(int(sizes.max()) + 1, math.ceil(9 * spread) + 16) | 1  # odd, so that no factor is zero
        members = sparse.csr_array((chances, np.arange(len(eta)), np.append(starts, len(eta))))
        centres = members @ x
        terms = []
        for frequency in 2 * math.pi * np.arange(count // 2 + 1) / count:
            turned = chances * np.exp(1j * frequency)
            term = np.multiply.reduceat(complements + turned, starts) * np.exp(-1j * frequency * self.events)
            if np.abs(term).max() < 1e-17:
                break
            terms.append((frequency, term * (2 if frequency else 1)))  # with its conjugate
        total = np.sum([term.real for _, term in terms], axis=0)
        means, variances, hessian = np.zeros_like(centres), np.zeros(len(eta)), np.zeros((x.shape[1],) * 2)
        for frequency, term in terms:
            turned, shares = chances * np.exp(1j * frequency), term / total
            tilted = turned / (complements + turned)
            members.data = tilted.real - chances
            sums = (members @ x).astype(complex)
            members.data = np.ascontiguousarray(tilted.imag)
            sums.imag = members @ x
            means += (shares[:, None] * sums).real
            hessian += ((sums.T * shares) @ sums).real
            variances += (np.repeat(shares, sizes) * tilted * (1 - tilted)).real
        logs = np.logaddexp(0, log_odds).sum() + np.log(total / count).sum() - tilts @ self.events
        return float(logs), (centres + means).sum(axis=0), hessian + (x.T * variances) @ x - means.T @ means

    def _tilts(self, eta: Floats, starts: Integers) -> Floats:
        """Each set's log θ, by Newton's method inside a bracket. It need only be near."""
        wanted = np.minimum(self.events, self.sizes - 0.1)
        even = special.logit(wanted / self.sizes)
        low, high = even - np.maximum.reduceat(eta, starts), even - np.minimum.reduceat(eta, starts)
        tilts = even - np.add.reduceat(eta, starts) / self.sizes
        for _ in range(100):
            chances = special.expit(eta + np.repeat(tilts, self.sizes))
            excess = np.add.reduceat(chances, starts) - wanted
            if not (is_far := np.abs(excess) > 0.05).any():
                break
            low, high = np.where(excess < 0, tilts, low), np.where(excess < 0, high, tilts)
            stepped = tilts - excess / np.add.reduceat(chances * (1 - chances), starts)
            tilts = np.where(is_far, np.where((low < stepped) & (stepped < high), stepped, (low + high) / 2), tilts)
        return np.asarray(tilts)
