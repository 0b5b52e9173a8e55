"""Harrell's concordance (Harrell et al. 1982): of two subjects, how often the one with the higher risk fails first.

Its standard error is the infinitesimal jackknife's (Therneau and Watson 2017). Pairs are counted in n log n time.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.pandas_objects import named_series, named_table
from ...report.layout import number_grid
from ...report.numbers import format_number
from ...report.printout import Part, Result
from ...report.summaries import number_row
from .risk_sets import RiskSets, ranked

PAIRS = ("concordant", "discordant", "tied.x", "tied.y", "tied.xy")
_FEW_RECORDS = 200  # up to which it is quicker to look at every pair
_ENTRY, _EVENT, _CENSORED = range(3)  # their order within a time


@dataclass(frozen=True, eq=False)
class PairCounts:
    counts: Floats  # the `PAIRS` of each stratum
    concordance: float
    standard_error: float


def count_pairs(sets: RiskSets, risks: Floats, clusters: Integers | None = None) -> PairCounts:
    """A late entry is a second record of negative weight, which takes the row out of the earlier events' pairs."""
    rows, strata_count = np.flatnonzero(sets.is_at_risk), len(sets.bounds) - 1
    if not len(rows):
        return PairCounts(np.zeros((strata_count, len(PAIRS))), math.nan, math.nan)
    strata, ranks = sets.strata[sets.last[rows]], ranked(risks[rows], 0)[1]
    late = np.flatnonzero(sets.first[rows] > sets.bounds[strata])
    moments = np.append(3 * sets.last[rows] + _CENSORED - sets.is_event[rows], 3 * sets.first[rows[late]] + _ENTRY)
    weights = np.append(sets.weights[rows], -sets.weights[rows[late]])
    owners, size = np.append(np.arange(len(rows)), late), len(moments)
    by_time = np.argsort(moments * size + ranks[owners])
    owners, moments, weights = owners[by_time], moments[by_time], weights[by_time]
    rows, strata, ranks = rows[owners], strata[owners], ranks[owners]
    event_weights = np.where(moments % 3 == _EVENT, weights, 0)
    comparable, same_time = _pairs_within(strata, moments, weights, event_weights)
    levels = ranks if strata_count == 1 else np.unique(strata * size + ranks, return_inverse=True)[1]
    by_risk = np.sort(levels * size + np.arange(size)) % size
    tied, same_both = np.zeros((2, size))
    if levels.max() + 1 < size:
        found = _pairs_within(levels[by_risk], moments[by_risk], weights[by_risk], event_weights[by_risk])
        tied[by_risk], same_both[by_risk] = found
    concordant = np.empty(size)
    concordant[by_risk] = _inversions(by_risk, weights, event_weights)
    shares = concordant, comparable - concordant - tied, tied, same_time - same_both, same_both
    counts = np.column_stack([np.bincount(strata, each, strata_count) for each in shares]) / 2
    if not (total := comparable.sum() / 2) > 0:
        return PairCounts(counts, math.nan, math.nan)
    agreeing = concordant + tied / 2
    concordance = float(agreeing.sum() / 2 / total)
    influence = np.bincount(rows if clusters is None else clusters[rows], agreeing - concordance * comparable) / total
    return PairCounts(counts, concordance, math.sqrt(influence @ influence))


def _pairs_within(groups: Integers, moments: Integers, weights: Floats, event_weights: Floats) -> tuple[Floats, Floats]:
    """For records in order of time within groups, the weight of each one's pairs: with the event first, and tied."""
    is_new_group = np.append(True, groups[1:] != groups[:-1])
    edges = np.append(np.flatnonzero(is_new_group | np.append(True, moments[1:] != moments[:-1])), len(groups))
    group_edges = np.append(np.flatnonzero(is_new_group), len(groups))
    every, events = (np.append(0, np.cumsum(each)) for each in (weights, event_weights))
    sizes, group_sizes = np.diff(edges), np.diff(group_edges)
    later = np.repeat(every[group_edges[1:]], group_sizes) - np.repeat(every[edges[1:]], sizes)
    earlier = np.repeat(events[edges[:-1]], sizes) - np.repeat(events[group_edges[:-1]], group_sizes)
    alongside = np.repeat(np.add.reduceat(event_weights, edges[:-1]), sizes) - event_weights
    return event_weights * later + weights * earlier, event_weights * alongside


def _inversions(places: Integers, weights: Floats, event_weights: Floats) -> Floats:
    """For records in rising risk at these `places` in time, the weight of each one's concordant pairs.

    A merge sort run backwards: each pass splits every block into its earlier and its later half, still in order of
    risk, and counts the pairs that it parts.
    """
    if (size := len(places)) <= _FEW_RECORDS:
        is_concordant = (places[:, None] < places) * np.tri(size, k=-1)  # the first is earlier, and at higher risk
        weights, event_weights = weights[places], event_weights[places]
        return np.asarray(event_weights * (is_concordant @ weights) + weights * (event_weights @ is_concordant))
    padded = 1 << (size - 1).bit_length()
    kind = np.int32 if (np.abs(weights) == 1).all() else float  # counts move twice as fast
    weight, event_weight, total = np.zeros((3, padded), kind)
    weight[:size], event_weight[:size] = weights[places], event_weights[places]
    order, ranks = np.append(places, np.arange(size, padded)).astype(np.int32), np.arange(padded // 2)
    for half in (padded >> np.arange(1, padded.bit_length())).tolist():
        used = -(-size // (2 * half)) * 2 * half
        is_late = (order[:used] & half) != 0
        early, late = np.flatnonzero(~is_late), np.flatnonzero(is_late)
        split = np.concatenate([early.reshape(-1, half), late.reshape(-1, half)], axis=1).ravel()
        order, weight = order.take(split), weight.take(split)
        event_weight, total = event_weight.take(split), total.take(split)
        halves = [each.reshape(-1, 2, half) for each in (weight, event_weight, total)]
        late_weights, early_events = halves[0][:, 1], halves[1][:, 0]
        below, passed = np.zeros((2, used // 2 + 1), kind)
        np.cumsum(late_weights, dtype=kind, out=below[1:])
        np.cumsum(early_events, dtype=kind, out=passed[1:])
        # Less its place in its own half, a record's place is the number of the other half's that come before it.
        early -= ranks[: used // 2]
        late -= ranks[: used // 2]
        halves[2][:, 0] += early_events * (below.take(early).reshape(-1, half) - below[:-1:half, None])
        halves[2][:, 1] += late_weights * (passed[half::half, None] - passed.take(late).reshape(-1, half))
    return np.asarray(total.take(places), float)


@dataclass(frozen=True, eq=False, repr=False)
class Concordance(Result):
    """The result of `concordance`.

    Attributes
    ----------
    concordance, var, std_error : float
    count : Series or DataFrame
        The concordant, discordant and tied pairs; for up to ten strata, in each of them.
    """

    call: str
    n: int
    concordance: float
    std_error: float
    count: pd.Series | pd.DataFrame

    @property
    def var(self) -> float:
        return self.std_error**2

    @property
    def coef(self) -> float:
        return self.concordance

    def _parts(self) -> list[Part]:
        count = self.count.round(2)
        return [
            f"Call:\n{self.call}\n\nn= {self.n} ",
            f"Concordance= {format_number(self.concordance, 4)} se= {format_number(self.std_error, 4)}",
            number_grid(count) if isinstance(count, pd.DataFrame) else number_row(PAIRS, count.tolist(), 7),
        ]


def concordance_result(call: str, rows: int, pairs: PairCounts, labels: list[str]) -> Concordance:
    is_by_stratum = 1 < len(labels) <= 10
    count = named_table(pairs.counts, labels, PAIRS) if is_by_stratum else named_series(pairs.counts.sum(axis=0), PAIRS)
    return Concordance(call, rows, pairs.concordance, pairs.standard_error, count)
