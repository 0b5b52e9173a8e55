"""The estimates of Kaplan and Meier (1958) and of Nelson and Aalen, and the curves of a Cox model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...._support.arrays import Floats, Integers
from ..cox.model import CoxModel
from ..cox.predictions import Subjects
from ..response import FollowUp, follow_up
from ..risk_sets import RiskSets, ranked
from .curve import Curve, Limits


@dataclass(frozen=True, eq=False)
class Counts:
    """A group's rows at each time at which one of them ends."""

    sets: RiskSets
    n_risk: Floats
    n_censor: Floats

    @classmethod
    def of(cls, rows: FollowUp, weights: Floats, subjects: Integers | None = None) -> "Counts":
        """A row that its subject's next one continues is not censored."""
        sets = RiskSets.of(rows, np.zeros(len(weights), np.intp), 1, weights, only_events=False)
        is_censored = ~rows.is_event
        if subjects is not None and rows.start is not None:
            distinct, places = ranked(np.append(rows.stop, rows.start))
            stops, starts = np.split(places + np.tile(subjects, 2) * len(distinct), 2)
            is_censored &= ~np.isin(stops, starts)
        n_censor = np.bincount(sets.last, weights * is_censored, len(sets)).astype(float)
        n_risk = sets.at_risk(weights)
        is_emptied = sets.at_risk(np.ones(len(weights))) == sets.event_counts  # which rounding must not hide
        return cls(sets, np.where(is_emptied, sets.events, n_risk), n_censor)


def rows_by_group(codes: Integers, count: int) -> list[Integers]:
    if count == 1:
        return [np.arange(len(codes))]
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=count))[:-1])


def some_rows(rows: FollowUp, places: Integers) -> FollowUp:
    return FollowUp(None if rows.start is None else rows.start[places], rows.stop[places], rows.is_event[places])


def origin_of(rows: FollowUp) -> float:
    return float(min(0, rows.stop.min()) if rows.start is None else rows.start.min())


@dataclass(frozen=True)
class Estimator:
    limits: Limits
    lower: str  # R's `conf.lower`
    is_exponential: bool  # the survival is exp(-hazard), and not the product-limit estimate
    corrects_ties: bool  # in the hazard, as Fleming and Harrington (1984) do
    is_robust: bool

    def curve(
        self, rows: FollowUp, weights: Floats, origin: float, subjects: Integers | None, clusters: Integers | None
    ) -> Curve:
        counts = Counts.of(rows, weights, subjects)
        sets, n = counts.sets, counts.n_risk
        d = sets.events
        jumps, variances = d / n, d / n / n
        if self.corrects_ties and len(tied := sets.tied):
            ties = sets.efron_sums(d[tied] / n[tied])
            jumps[tied], variances[tied] = ties.q / n[tied], ties.qq / n[tied] ** 2
        cumhaz = np.cumsum(jumps)
        std_chaz = np.sqrt(_jackknife(sets, d / n, 1 / n, clusters) if self.is_robust else np.cumsum(variances))
        with np.errstate(divide="ignore", invalid="ignore"):
            surv = np.exp(-cumhaz) if self.is_exponential else np.cumprod(1 - d / n)
            if self.is_exponential:
                errors = surv * std_chaz
            elif self.is_robust:
                errors = surv * np.sqrt(_jackknife(sets, d / n, np.where(n > d, 1 / (n - d), 0), clusters))
            else:
                errors = surv * np.sqrt(np.cumsum(d / (n * (n - d))))  # Greenwood (1926)
        ends = self.limits.end(surv, self._lower_errors(surv, errors, n, d), -1), self.limits.end(surv, errors, 1)
        shown = slice(None) if subjects is None else d + counts.n_censor > 0
        columns = (each[shown] for each in (sets.times, n, d, counts.n_censor, surv, errors, cumhaz, std_chaz, *ends))
        return Curve(len(weights), None if subjects is None else len(np.unique(subjects)), origin, *columns)

    def _lower_errors(self, surv: Floats, errors: Floats, n: Floats, d: Floats) -> Floats:
        """Those of Peto et al. (1977) and of Dorey and Korn (1987) grow with each censoring."""
        if self.lower == "peto":
            return np.where(surv > 0, surv * np.sqrt((1 - surv) / n), np.nan)
        if self.lower == "modified":
            return errors * np.sqrt(n[np.maximum.accumulate(np.arange(len(n)) * (d > 0))] / n)
        return errors


def _jackknife(sets: RiskSets, hazards: Floats, leverages: Floats, clusters: Integers | None) -> Floats:
    """The infinitesimal jackknife's variance of a running sum, whose influence is the leverage times dN - Y hazard.

    A cluster's influence is a + b C(t), with C the running sum of hazard times leverage. Since a and b change only
    when one of its rows enters or ends, the sums of a², ab and b² over the clusters give the variance at every time.
    """
    running, w = np.append(0, np.cumsum(hazards * leverages)), sets.weights
    cells = np.append(sets.first, sets.last)
    a = np.append(-w * running[sets.first], w * (running[sets.last + 1] - sets.is_event * leverages[sets.last]))
    owners = np.tile(np.arange(len(w)) if clusters is None else clusters, 2)
    order = np.argsort(owners * len(sets) + cells)
    steps = np.array([a, np.append(w, -w)])[:, order]
    after = np.cumsum(steps, axis=1)
    starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
    after -= np.repeat((after - steps)[:, starts], np.diff(starts, append=len(order)), axis=1)
    before = after - steps
    aa, ab, bb = (
        np.cumsum(np.bincount(cells[order], after[i] * after[j] - before[i] * before[j], len(sets)))
        for i, j in ((0, 0), (0, 1), (1, 1))
    )
    return np.asarray(np.maximum(aa + running[1:] * (2 * ab + running[1:] * bb), 0))


def cox_curves(
    model: CoxModel, centred: Floats, strata: Integers, offset: Floats | None, limits: Limits, start: float | None
) -> Iterator[Curve]:
    """The curve of each of some rows, given that it has no event before `start`."""
    frame = model.frame.counted()
    rows, groups = follow_up(frame), rows_by_group(model.strata.codes(frame), model.strata.count)
    known: dict[int, tuple[Counts, Integers]] = {}
    origin = origin_of(rows) if start is None else start
    for place, stratum in enumerate(strata.tolist()):
        if stratum not in known:
            counts = Counts.of(some_rows(rows, groups[stratum]), frame.weights_or_ones[groups[stratum]])
            known[stratum] = counts, model.baseline.places(np.full(len(counts.sets), stratum), counts.sets.times)
        counts, places = known[stratum]
        first = int(np.searchsorted(counts.sets.times, origin))
        own = slice(place, place + 1)
        subject = Subjects(model, centred[own], strata[own], None if offset is None else offset[own])
        span = places[first:], int(places[first - 1]) if first else 0
        cumhaz = subject.hazards(*span)
        surv, std_chaz = np.exp(-cumhaz), subject.errors(*span)
        ends = limits.end(surv, surv * std_chaz, -1), limits.end(surv, surv * std_chaz, 1)
        tallies = counts.sets.times[first:], counts.n_risk[first:], counts.sets.events[first:], counts.n_censor[first:]
        records = int(np.count_nonzero(counts.sets.last >= first))
        yield Curve(records, None, origin, *tallies, surv, surv * std_chaz, cumhaz, std_chaz, *ends)
