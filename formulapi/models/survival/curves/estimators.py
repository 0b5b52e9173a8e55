"""The estimates of Kaplan and Meier (1958) and of Nelson and Aalen, and the curves of a Cox model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...._support.arrays import Floats, Integers, rows_by_group
from ..cox.model import CoxModel
from ..cox.predictions import Subjects
from ..jackknife import running_variance
from ..response import FollowUp, follow_up
from ..risk_sets import RiskSets, ranked
from .curve import AtRisk, Curve, Limits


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


def number_at_risk(rows: FollowUp, weights: Floats) -> AtRisk | None:
    """For rows that enter late; without any, the curve's own counts say it all."""
    if rows.start is None:
        return None
    times, places = ranked(np.append(rows.stop, rows.start))
    changes = np.bincount(places, np.append(weights, -weights))
    counts = np.cumsum(changes[::-1])[::-1]
    return AtRisk(times, np.where(counts > weights.min() / 2, counts, 0))


def some_rows(rows: FollowUp, places: Integers) -> FollowUp:
    return FollowUp(None if rows.start is None else rows.start[places], rows.stop[places], rows.is_event[places])


def origin_of(rows: FollowUp) -> float:
    return float(min(0, (rows.stop if rows.start is None else rows.start).min()))


@dataclass(frozen=True)
class Estimator:
    limits: Limits
    lower: str  # R's `conf.lower`
    is_exponential: bool  # the survival is exp(-hazard), and not the product-limit estimate
    corrects_ties: bool  # in the hazard, as Fleming and Harrington (1984) do
    is_robust: bool
    counts_entries: bool = False  # between the curve's times, where R gives the number at risk at the next one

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
        leverages = variances * n / np.where(d > 0, d, 1)
        std_chaz = np.sqrt(
            running_variance(sets, d / n, leverages, clusters) if self.is_robust else np.cumsum(variances)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            surv = np.exp(-cumhaz) if self.is_exponential else np.cumprod(1 - d / n)
            if self.is_exponential:
                errors = surv * std_chaz
            elif self.is_robust:
                errors = surv * np.sqrt(running_variance(sets, d / n, np.where(n > d, 1 / (n - d), 0), clusters))
            else:
                errors = surv * np.sqrt(np.cumsum(d / (n * (n - d))))  # Greenwood (1926)
        ends = self.limits.end(surv, self._lower_errors(surv, errors, n, d), -1), self.limits.end(surv, errors, 1)
        shown = slice(None) if subjects is None else d + counts.n_censor > 0
        columns = (each[shown] for each in (sets.times, n, d, counts.n_censor, surv, errors, cumhaz, std_chaz, *ends))
        at_risk = number_at_risk(rows, weights) if self.counts_entries else None
        return Curve(len(weights), None if subjects is None else len(np.unique(subjects)), origin, at_risk, *columns)

    def _lower_errors(self, surv: Floats, errors: Floats, n: Floats, d: Floats) -> Floats:
        """The errors of Peto et al. (1977) and of Dorey and Korn (1987) grow with each censoring."""
        if self.lower == "peto":
            return np.where(surv > 0, surv * np.sqrt((1 - surv) / n), np.nan)
        if self.lower == "modified":
            return errors * np.sqrt(n[np.maximum.accumulate(np.arange(len(n)) * (d > 0))] / n)
        return errors


def cox_curves(
    model: CoxModel, centred: Floats, strata: Integers, offset: Floats | None, limits: Limits, start: float | None
) -> Iterator[Curve]:
    """The curve of each of some rows, given that it has no event before `start`."""
    frame = model.frame.counted()
    rows, groups = follow_up(frame), rows_by_group(model.strata.codes(frame), model.strata.count)
    known: dict[int, tuple[Counts, AtRisk | None, Integers]] = {}
    origin = origin_of(rows) if start is None else start
    for place, stratum in enumerate(strata.tolist()):
        if stratum not in known:
            members = some_rows(rows, groups[stratum]), frame.weights_or_ones[groups[stratum]]
            counts = Counts.of(*members)
            at_risk = number_at_risk(*members) if model.small_sample and len(counts.sets) else None
            places = model.baseline.places(np.full(len(counts.sets), stratum), counts.sets.times)
            known[stratum] = counts, at_risk, places
        counts, at_risk, places = known[stratum]
        first = int(np.searchsorted(counts.sets.times, origin))
        own = slice(place, place + 1)
        subject = Subjects(model, centred[own], strata[own], None if offset is None else offset[own])
        span = places[first:], int(places[first - 1]) if first else 0
        cumhaz = subject.hazards(*span)
        surv, std_chaz = np.exp(-cumhaz), subject.errors(*span)
        ends = limits.end(surv, surv * std_chaz, -1), limits.end(surv, surv * std_chaz, 1)
        tallies = counts.sets.times[first:], counts.n_risk[first:], counts.sets.events[first:], counts.n_censor[first:]
        records = int(np.count_nonzero(counts.sets.last >= first))
        yield Curve(records, None, origin, at_risk, *tallies, surv, surv * std_chaz, cumhaz, std_chaz, *ends)
