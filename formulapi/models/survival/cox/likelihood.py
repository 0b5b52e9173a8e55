"""The partial likelihood, its derivatives and its residuals (Therneau and Grambsch 2000, chapters 3, 4 and 7).

Summed by row, the information is one weighted cross-product of the columns, less one of the risk sets' means.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...._support.arrays import Floats, Integers
from ....numerics.linear.blocks import BLOCK_ROWS
from ....numerics.newton import NoMaximumError
from ..risk_sets import RiskSets, Ties, product_with
from .exact import TiedSets

_WIDEST = 600  # range of the log risks, past which an overflow means that the search has run away


def cross_product(columns: Floats, weights: Floats) -> Floats:
    """`columns.T @ diag(weights) @ columns`, in blocks that stay in the cache."""
    total = np.zeros((columns.shape[1],) * 2)
    for start in range(0, len(columns), BLOCK_ROWS):
        block = columns[start : start + BLOCK_ROWS]
        total += (block.T * weights[start : start + BLOCK_ROWS]) @ block
    return total


@dataclass(frozen=True, eq=False)
class PartialLikelihood:
    sets: RiskSets
    columns: Floats  # centred, and orthogonal with a weighted mean square of 1
    offset: Floats | float
    ties: str

    @cached_property
    def total(self) -> float:
        """The weight of all events."""
        return float(self.sets.events.sum())

    @cached_property
    def is_efron(self) -> bool:
        return self.ties == "efron" and len(self.sets.tied) > 0

    @cached_property
    def exact_sets(self) -> list[TiedSets]:
        return list(TiedSets.batches(self.sets)) if self.ties == "exact" and len(self.sets.tied) else []

    @cached_property
    def event_weights(self) -> Floats:
        return self.sets.weights * self.sets.is_event

    @cached_property
    def tied_events(self) -> tuple[Integers, Integers, sparse.csc_array]:
        """The rows whose events are tied, their places among the tied cells, and the matrix that sums them by those."""
        sets = self.sets
        is_tied = np.zeros(len(sets.weights), bool)
        is_tied[sets.event_rows] = sets.event_counts[sets.event_cells] > 1
        rows = np.flatnonzero(is_tied)
        places = (np.cumsum(sets.event_counts > 1) - 1)[sets.last[rows]]
        shape = len(sets.tied), len(is_tied)
        return rows, places, sparse.csc_array((np.ones(len(rows)), places, np.append(0, np.cumsum(is_tied))), shape)

    def at(self, coefficients: Floats) -> "Hazards":
        return Hazards(self, coefficients)


class Hazards:
    """The risk sets' sums at some coefficients. Exact ties count as Breslow's here, as in R's residuals."""

    def __init__(self, problem: PartialLikelihood, coefficients: Floats) -> None:
        sets = problem.sets
        self.problem, self.coefficients = problem, coefficients
        links = problem.columns @ coefficients + problem.offset
        counted = links if np.abs(links).max() < 300 else links[sets.is_at_risk]
        self.shift = float(max(counted.max() - 300, min(0, counted.min() + 300)))  # keeps `exp` within range
        self.links = links - self.shift
        self.risks = np.exp(np.minimum(self.links, 700))
        self.weighted_risks = sets.weights * self.risks
        self.totals = sets.at_risk(self.weighted_risks)
        self.by_halves = sets.cancels(self.totals)
        if self.by_halves:
            self.totals = sets.at_risk(self.weighted_risks, by_halves=True)

    @cached_property
    def ties(self) -> Ties:
        sets, (rows, _, members) = self.problem.sets, self.problem.tied_events
        return sets.efron_sums(product_with(members, self.weighted_risks[rows]) / self.totals[sets.tied])

    @cached_property
    def means(self) -> Floats:
        """Each risk set's mean of the columns, weighted by the risks."""
        sums = self.problem.sets.at_risk(self.weighted_risks, self.problem.columns, self.by_halves)
        sums /= self.totals[:, None]
        return sums

    @cached_property
    def _event_parts(self) -> Floats:
        """The part of each tied cell's mean that its events make up."""
        rows, _, members = self.problem.tied_events
        sums = product_with(members, self.weighted_risks[rows], self.problem.columns)
        return sums / self.totals[self.problem.sets.tied, None]

    def _by_cell(self, name: str, events: Floats | None = None) -> Floats:
        """One of the `Ties` for every cell, where a single event has f = 0 and q = 1."""
        found = self.problem.sets.events if events is None else events
        if self.problem.is_efron:
            found = found.copy()
            found[self.problem.sets.tied] = getattr(self.ties, name)
        return found

    def _mixed_means(self, plain: str, with_fraction: str) -> Floats:
        """The sum over each cell's events of their risk set's mean, times one or no further q."""
        found = self.means * self._by_cell(plain)[:, None]
        if self.problem.is_efron:
            found[self.problem.sets.tied] -= self._event_parts * getattr(self.ties, with_fraction)[:, None]
        return found

    @property
    def jumps(self) -> Floats:
        """The jumps of the cumulative hazard, for a risk of 1."""
        return self._by_cell("q") / self.totals

    @property
    def jump_variances(self) -> Floats:
        return self._by_cell("qq") / self.totals / self.totals

    @property
    def mean_jumps(self) -> Floats:
        """Minus the gradients of the `jumps`."""
        return self._mixed_means("qq", "fqq") / self.totals[:, None]

    def exposures(self, factors: Floats | None = None) -> Floats:
        """Each row's cumulative hazard for a risk of 1, with each cell's jump times its factor."""
        sets, jumps = self.problem.sets, self.jumps
        found = sets.over_follow_up(jumps if factors is None else factors * jumps, self.by_halves)
        if self.problem.is_efron:
            rows, places, _ = self.problem.tied_events
            spared = self.ties.fq / self.totals[sets.tied]
            found[rows] -= (spared if factors is None else spared * factors[sets.tied])[places]
        return found

    def information(self, factors: Floats | None = None, expected: Floats | None = None) -> Floats:
        """The sum of the risk sets' covariances, each times its factor. `expected` saves work if it is known."""
        expected = self.weighted_risks * self.exposures(factors) if expected is None else expected
        squares = self._by_cell("qq") if factors is None else self._by_cell("qq") * factors
        found = cross_product(self.problem.columns, expected) - cross_product(self.means, squares)
        if self.problem.is_efron:
            tied, parts = self.problem.sets.tied, self._event_parts
            own = 1 if factors is None else factors[tied]
            mixed = (self.means[tied].T * (own * self.ties.fqq)) @ parts
            found += mixed + mixed.T - cross_product(parts, own * self.ties.ffqq)
        return found

    def derivatives(self) -> tuple[float, Floats, Floats]:
        """The log-likelihood, the score and the information."""
        problem, sets = self.problem, self.problem.sets
        counted = (sets.event_counts == 1).astype(float) if problem.exact_sets else None
        expected = self.weighted_risks * self.exposures(counted)
        logs = np.log(self.totals)
        loglik = problem.event_weights @ self.links - sets.events @ (logs if counted is None else logs * counted)
        loglik += self.ties.log_q.sum() if problem.is_efron else 0
        score, information = (problem.event_weights - expected) @ problem.columns, self.information(counted, expected)
        for batch in problem.exact_sets:
            value, gradient, hessian = batch.derivatives(self.links, problem.columns)
            loglik, score, information = loglik - value, score - gradient, information + hessian
        return float(loglik), score, information

    def schoenfeld_residuals(self) -> Floats:
        """For the `event_rows`, the columns less their risk set's mean (Schoenfeld 1982)."""
        sets = self.problem.sets
        centres = self._mixed_means("q", "fq") / sets.events[:, None]
        return self.problem.columns[sets.event_rows] - centres[sets.event_cells]

    def score_residuals(self) -> Floats:
        sets, problem = self.problem.sets, self.problem
        found = sets.over_follow_up(self.mean_jumps, self.by_halves)
        if problem.is_efron:
            rows, places, _ = problem.tied_events
            spared = self.means[sets.tied] * self.ties.fqq[:, None] - self._event_parts * self.ties.ffqq[:, None]
            found[rows] -= (spared / self.totals[sets.tied, None])[places]
        found -= problem.columns * self.exposures()[:, None]
        found *= self.risks[:, None]
        found[sets.event_rows] += self.schoenfeld_residuals()
        return found


@dataclass(frozen=True, eq=False)
class CoxPoint:
    """The partial likelihood for each unit of the events' weight."""

    problem: PartialLikelihood
    coefficients: Floats
    loglik: float
    score: Floats
    information: Floats
    rounding = 0.0

    @classmethod
    def of(cls, problem: PartialLikelihood, coefficients: Floats) -> "CoxPoint":
        loglik, score, information = problem.at(coefficients).derivatives()
        return cls(problem, coefficients, loglik / problem.total, score / problem.total, information / problem.total)

    def moved(self, step: Floats) -> "CoxPoint | None":
        point = self.of(self.problem, self.coefficients + step)
        if np.isfinite(point.loglik) and np.isfinite(point.information).all():
            return point
        if np.ptp(self.problem.columns @ self.coefficients) > _WIDEST:
            raise NoMaximumError(None, self)
        return None
