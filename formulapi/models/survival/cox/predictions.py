"""What a Cox model predicts beyond its linear predictor."""

from dataclasses import dataclass, replace

import numpy as np

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from ....design.predictor import Estimate
from ....frame.frame import Frame
from ....frame.recipe import Recipe
from ....protocols import Band, Coverage
from ....tables.values import numbers
from ..model import NODE_SHARES, NODES, Quantity
from ..response import follow_up, without_status
from .model import CoxModel

_OWN_TIMES = "(follow-up)"


class Subjects:
    """Rows whose cumulative hazards are wanted."""

    def __init__(self, model: CoxModel, centred: Floats, strata: Integers, offset: Floats | None) -> None:
        self.model, self.baseline, self.centred, self.strata = model, model.baseline, centred, strata
        self.risks = np.exp(model.log_risks(centred, offset) - self.baseline.shift)
        self.risks[model.is_inestimable(centred)] = np.nan

    @classmethod
    def of(cls, model: CoxModel, frame: Frame) -> "Subjects":
        strata = model.strata.codes(frame)
        return cls(model, model.centred(frame, strata), strata, frame.offset)

    def hazards(self, until: Integers, since: Integers | int = 0) -> Floats:
        return self.risks * (self.baseline.hazard[until] - self.baseline.hazard[since])

    def variances(self, until: Integers, since: Integers | int = 0) -> tuple[Floats, Floats]:
        """The hazards' variances over their squares: from the baseline, and from the coefficients."""
        baseline = self.baseline
        hazards = baseline.hazard[until] - baseline.hazard[since]
        hazards[hazards == 0] = np.inf
        gradients = self.centred - (baseline.gradient[until] - baseline.gradient[since]) / hazards[:, None]
        of_coefficients = self.model.variances(gradients)
        if baseline.covariance is not None:
            shared = np.einsum("ij,ij->i", gradients, baseline.covariance[until] - baseline.covariance[since])
            of_coefficients = np.maximum(of_coefficients + 2 * shared / hazards, 0)
        of_baseline = baseline.variance_between(since, until) / hazards / hazards
        return of_baseline, np.where(hazards < np.inf, of_coefficients, 0)

    def errors(self, until: Integers, since: Integers | int = 0) -> Floats:
        return np.asarray(self.hazards(until, since) * np.sqrt(np.add(*self.variances(until, since))))

    def last_times(self) -> Floats:
        """The end of the follow-up in each row's stratum."""
        frame, ends = self.model.frame.counted(), np.full(self.model.strata.count, -np.inf)
        np.maximum.at(ends, self.model.strata.codes(frame), follow_up(frame).stop)
        return ends[self.strata]


@dataclass(frozen=True, eq=False, repr=False)
class Expected(Quantity):
    """The cumulative hazard up to a `time`, or over each row's own follow-up. Its limits are set on its log."""

    base: CoxModel
    time: float | None

    def recipe_for(self, kind: str | None) -> Recipe:
        recipe = super().recipe_for(kind)
        if self.time is not None or recipe.response is None:
            return recipe
        return replace(recipe, variables={**recipe.variables, _OWN_TIMES: without_status(recipe.response)})

    def working(self, frame: Frame, with_errors: bool = True) -> Estimate:
        subjects = Subjects.of(self.base, frame)
        since: Integers = np.zeros(len(frame), np.intp)
        places = subjects.baseline.places
        if self.time is not None:
            until = places(subjects.strata, np.full(len(frame), self.time))
            hazards = np.where(self.time > subjects.last_times(), np.nan, subjects.hazards(until))
        else:
            *starts, stop, _ = numbers(frame.value(_OWN_TIMES) if frame.response is None else frame.response).T
            until, since = places(subjects.strata, stop), places(subjects.strata, starts[0]) if starts else since
            hazards = subjects.hazards(until, since)
            if frame is self.base.frame:  # Efron's method spares a row part of the hazard of its own tied event
                hazards = self.base.hazards.risks * self.base.hazards.exposures()
        with np.errstate(divide="ignore", invalid="ignore"):
            if not with_errors:
                return Estimate(np.log(hazards), hazards)
            errors = subjects.errors(until, since)
            if not self.base.small_sample and since.any():  # R takes the hazards before and after as independent
                errors = np.sqrt(subjects.errors(until) ** 2 - subjects.errors(since) ** 2)
            return Estimate(np.log(hazards), np.where(hazards == 0, 0, errors / hazards))

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        fit, lower, upper = super().theory_band(frame, coverage)
        if self.base.small_sample:
            upper = np.where(upper == 0, self._most_without_events(frame, coverage.tail), upper)
        return Band(fit, lower, upper)

    def _most_without_events(self, frame: Frame, tail: float) -> Floats:
        """Before the first event, the hazard under which those then at risk had the chance `tail` to have none."""
        subjects = Subjects.of(self.base, frame)
        bounds, totals = subjects.baseline.sets.bounds, np.append(subjects.baseline.totals, np.nan)
        firsts = np.where(np.diff(bounds) > 0, bounds[:-1], -1)
        return np.asarray(-np.log(tail) * subjects.risks / totals[firsts[subjects.strata]])


class Survival(Expected):
    """The chance to have no event. `small_sample` sets its limits on the log hazard, and R on the hazard."""

    def back(self, working: Floats) -> Floats:
        return np.exp(-np.exp(working))

    def derivative(self, working: Floats) -> Floats:
        return np.exp(working - np.exp(working))

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        if self.base.small_sample:
            fit, lower, upper = Quantity.theory_band(self, frame, coverage)
            least = np.exp(-self._most_without_events(frame, coverage.tail))
            return Band(fit, np.where((fit == 1) & (lower == 1), least, lower), upper)
        centre, error = self.working(frame)
        hazards, margins = np.exp(centre), coverage.critical() * error
        ends = np.exp(-hazards * (1 + margins)), np.minimum(np.exp(-hazards * (1 - margins)), 1)
        return coverage.band(np.exp(-hazards), *ends)


@dataclass(frozen=True, eq=False, repr=False)
class NewTime(Quantity):
    """A new subject's median time, and quantiles of its predictive distribution (Lawless and Fredette 2005).

    That averages the survival over the errors of the estimates: a gamma variable for the baseline, and a normal one
    for the log risk. The ends are event times, rounded outwards, and infinite where the curve does not fall so far.
    """

    base: CoxModel

    theory_intervals = ("prediction",)
    resamplings = ()

    def working(self, frame: Frame, with_errors: bool = True) -> Estimate:
        raise FormulapiError("A median has no standard error here. For its limits, use survfit(fit, newdata).")

    def mean_at(self, frame: Frame) -> Floats:
        return self._crossing(Subjects.of(self.base, frame), 0.5, False)[1]

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        subjects = Subjects.of(self.base, frame)
        lower, upper = (
            self._crossing(subjects, 1 - coverage.tail, True)[0],
            self._crossing(subjects, coverage.tail, True)[1],
        )
        return coverage.band(self._crossing(subjects, 0.5, False)[1], lower, upper)

    def _crossing(self, subjects: Subjects, level: float, is_predictive: bool) -> tuple[Floats, Floats]:
        """The event times on either side of where the survival falls to `level`, by bisection."""
        sets = subjects.baseline.sets
        first, end = sets.bounds[subjects.strata], sets.bounds[subjects.strata + 1]
        low, high, is_lost = first, end, np.isnan(subjects.risks)
        while (is_open := low < high).any():
            middle = np.minimum((low + high) // 2, len(sets) - 1)
            hazards = subjects.hazards(middle + 1)
            survival = np.exp(-hazards)
            if is_predictive:
                of_baseline, of_coefficients = subjects.variances(middle + 1)
                varied = (of_baseline * hazards)[:, None] * np.exp(np.sqrt(of_coefficients)[:, None] * NODES)
                survival = np.exp(-np.log1p(varied) / of_baseline[:, None]) @ NODE_SHARES
            is_lost |= is_open & np.isnan(survival)
            is_past = survival <= level
            low, high = np.where(is_open & ~is_past, middle + 1, low), np.where(is_open & is_past, middle, high)
        start, stop, _ = follow_up(self.base.frame.counted())
        origin, times = min(0, stop.min()) if start is None else start.min(), np.append(sets.times, np.inf)
        ends = np.where(low > first, times[low - 1], origin), np.where(low < end, times[low], np.inf)
        return np.where(is_lost, np.nan, ends[0]), np.where(is_lost, np.nan, ends[1])
