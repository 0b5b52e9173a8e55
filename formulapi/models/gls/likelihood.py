"""The normal likelihood, or its REML, with a linear mean, a linear log variance and correlated errors.

The model is that of Pinheiro and Bates (2000, chapter 5), and REML is that of Harville (1974).
Given the covariance the best mean is a regression, so the search is over the log variance's coefficients and then, if
it is free, the logit of the correlation's place in its range. Each column of data is a row of an array here.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from ...numerics.linear.blocks import sample_of
from ...numerics.newton import NoMaximumError, highest, maximise
from ...structures.correlations import Correlation, Independent
from .common.peaks import SAMPLE_ROWS, tilts

_LARGEST_CHANGE = 6.0  # of any row's log variance in one step
_TIE = 1e-9  # in the log-likelihood of a row
_CACHED_NUMBERS = 2**15  # in one array, so that it stays in the processor's cache
_LARGEST_TURN = 2.0  # of the logit in one step
_LARGEST_LOGIT = 18.0  # beyond which the inverse has too few digits


@dataclass(frozen=True, eq=False)
class CorrelatedProblem:
    columns: Floats  # the mean's, orthonormal, and then what a first fit left of the response
    variance_columns: Floats  # orthogonal, with a mean square of 1
    known_log_variances: Floats
    correlation: Correlation
    fixed_value: float | None  # of the correlation
    rounding: float
    is_restricted: bool

    def maximum(self, start: Floats, value: float, is_wide: bool = True) -> "CorrelatedPoint":
        """The peak reached from the log variance's `start` and the correlation `value`; if `is_wide`, the highest."""
        if self.fixed_value is not None:
            best = maximise(self.at(start))[0]
            return highest(best, CorrelatedPoint.rivals) if is_wide else best
        found: list[CorrelatedPoint] = []
        failures: list[NoMaximumError] = []
        first = np.append(start, np.log((value - self.correlation.lowest) / (1 - value)))
        self._climb([first], found, failures)
        self._climb(self.scanned(first) if failures else [], found, failures)
        found = [highest(point, CorrelatedPoint.rivals) for point in found] if is_wide else found
        if self.correlation.lowest == 0:  # that end of the range is a model too: independent errors
            plain = replace(self, correlation=Independent(self.columns.shape[1]), fixed_value=0.0)
            with suppress(NoMaximumError):
                found.append(plain.maximum(start, 0, is_wide))
        for failure in failures:
            if not any(point.loglik > failure.reached.loglik - _TIE for point in found):
                raise failure
        return max(found, key=lambda point: point.loglik)

    def _climb(self, starts: list[Floats], found: list["CorrelatedPoint"], failures: list[NoMaximumError]) -> None:
        for start in starts:
            try:
                found.append(maximise(self.at(start))[0])
            except NoMaximumError as error:
                failures.append(error)

    def scanned(self, parameters: Floats) -> list[Floats]:
        """The peaks along a grid of correlations, where the variances keep their ratios."""
        variance, (rank, count) = self.variance_columns, self.columns[:-1].shape
        scaled = self.columns * np.exp((parameters[:-1] @ variance + self.known_log_variances) / -2)
        logits, df = self.correlation.logits, count - rank * self.is_restricted
        values = self.correlation.lowest + (1 - self.correlation.lowest) * special.expit(logits)
        divisors = np.array([self.correlation.divisors(value)[0] for value in values])
        products = self.correlation.cross_products(1 / divisors, scaled)
        means = np.linalg.slogdet(products[:, :-1, :-1])[1]
        levels = np.linalg.slogdet(products)[1] - means - math.log(df)
        misfits = df * levels + self.is_restricted * means + (np.log(divisors) * self.correlation.counts).sum((1, 2))
        beside = np.concatenate([[np.inf], misfits, [np.inf]])
        peaks = np.flatnonzero((misfits < beside[:-2]) & (misfits < beside[2:]))
        return [np.append(parameters[:-1] + levels[at] * variance.mean(axis=1), logits[at]) for at in peaks]

    def _correlation_at(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """The correlation; and its inverse's scales and its log determinant, with two derivatives by the logit."""
        span, share = 1 - self.correlation.lowest, special.expit(parameters[-1])
        value = self.correlation.lowest + span * share if self.fixed_value is None else self.fixed_value
        jacobian = span * share * (1 - share)
        divisors, first, second = self.correlation.divisors(value)
        first, second = first * jacobian / divisors, (second * jacobian + first * (1 - 2 * share)) * jacobian / divisors
        logs = np.array([np.log(divisors), first, second - first**2]) * self.correlation.counts
        scales = np.array([np.ones_like(first), -first, 2 * first**2 - second]) / divisors
        return float(value), scales, logs.sum(axis=(1, 2))

    def at(self, parameters: Floats) -> "CorrelatedPoint":
        (width, count), rank = self.variance_columns.shape, len(self.columns) - 1
        log_variances = parameters[:width] @ self.variance_columns + self.known_log_variances
        value, scales, log_determinant = self._correlation_at(parameters)
        scaled = self.columns * np.exp(log_variances / -2)
        solved = self.correlation.combined(scales[0], scaled)
        products = scaled @ solved.T
        lower = np.linalg.cholesky(products[:-1, :-1])
        transform = np.eye(rank + 1)  # to columns that are orthonormal under the covariance, and the residuals
        transform[:-1, :-1] = root = np.linalg.inv(lower)
        transform[-1, :-1] = -(root @ products[:-1, -1]) @ root
        whitened = transform @ scaled
        solved = whitened if solved is scaled else transform @ solved
        misfit = count * math.log(2 * math.pi) + log_variances.sum() + log_determinant[0] + whitened[-1] @ solved[-1]
        if self.is_restricted:
            misfit += 2 * np.log(lower.diagonal()).sum() - rank * math.log(2 * math.pi)
        gradient, hessian, derivatives = self._derivatives(whitened, solved, scales, log_determinant)
        return CorrelatedPoint(
            self,
            parameters,
            value,
            -transform[-1, :-1],
            products[:-1, :-1],
            whitened,
            scales,
            derivatives,
            float(misfit / (-2 * count)),
            gradient / (-2 * count),
            hessian / (2 * count),
            float(self.rounding * np.exp(log_variances.min() / -2)),
        )

    def _derivatives(
        self, whitened: Floats, solved: Floats, scales: Floats, log_determinant: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The gradient and Hessian of -2 log-likelihood, and the derivatives of the mean's whitened covariance."""
        variance, combined = self.variance_columns, self.correlation.combined
        width, size = len(variance), len(variance) + (self.fixed_value is None)
        own = slice(0 if self.is_restricted else -1, None)  # REML's determinant makes each column count as a residual
        changes = np.empty((size, len(whitened), len(whitened)))  # of the cross-products
        gradient, hessian = np.append(variance.sum(axis=1), log_determinant[1])[:size], np.zeros((size, size))
        squares = np.einsum("ij,ij->j", whitened[own], solved[own])
        level, batch = variance[0, 0], max(_CACHED_NUMBERS // whitened.size, 1)
        changes[0], hessian[0, :width] = -level * (whitened @ solved.T), level * (variance @ squares)  # a constant
        for places in (slice(start, min(start + batch, width)) for start in range(1, width, batch)):
            moved = whitened * variance[places, None]
            half = moved @ solved.T
            changes[places] = (half + half.swapaxes(1, 2)) / -2
            spread = combined(scales[0], moved[:, own].reshape(-1, len(squares))).reshape(len(moved), -1, len(squares))
            crossed = np.einsum("ij,aij->aj", whitened[own], spread)
            hessian[places, :width] = (squares * variance[places] + crossed) @ variance.T / 2
        if size > width:
            differentiated = combined(scales[1], whitened, is_derivative=True)
            changes[-1] = whitened @ differentiated.T
            hessian[-1, :-1] = hessian[:-1, -1] = -variance @ np.einsum("ij,ij->j", whitened[own], differentiated[own])
            second = combined(scales[2], whitened[own], is_derivative=True)
            hessian[-1, -1] = log_determinant[2] + np.einsum("ij,ij", whitened[own], second)
        shared, derivatives = changes[:, -1, :-1], -changes[:, :-1, :-1]
        hessian -= 2 * shared @ shared.T + self.is_restricted * np.einsum("aij,bij->ab", derivatives, derivatives)
        return gradient + np.einsum("aii->a", changes[:, own, own]), hessian, derivatives


@dataclass(frozen=True, eq=False)
class CorrelatedPoint:
    problem: CorrelatedProblem
    parameters: Floats
    correlation: float
    mean_coefficients: Floats
    mean_information: Floats
    whitened: Floats  # over the standard deviations: the mean's columns, orthonormal under the correlation; residuals
    scales: Floats
    derivatives: Floats
    loglik: float
    score: Floats
    information: Floats
    rounding: float

    def moved(self, step: Floats) -> "CorrelatedPoint | None":
        variance, parameters = self.problem.variance_columns, self.parameters + step
        width = len(variance)
        is_too_far = (np.abs(step[width:]) > _LARGEST_TURN) | (np.abs(parameters[width:]) > _LARGEST_LOGIT)
        if is_too_far.any() or np.abs(step[:width] @ variance).max() > _LARGEST_CHANGE:
            return None
        return self.problem.at(parameters)

    def rivals(self) -> Iterator["CorrelatedPoint"]:
        """Starts from which another peak may be reached."""
        problem, width = self.problem, len(self.problem.variance_columns)
        starts = [self.parameters]
        if width > 1:
            rows = sample_of(self.whitened.shape[1], SAMPLE_ROWS)
            freed = problem.correlation.freed(self.correlation, self.whitened)[:, rows].T
            variance = problem.variance_columns[:, rows].T
            changes = tilts(freed[:, :-1], freed[:, -1], variance, variance @ self.parameters[:width])
            starts += [self.parameters + np.pad(change, (0, len(self.parameters) - width)) for change in changes]
        if problem.fixed_value is not None:
            return map(problem.at, starts[1:])
        others = [peak for peak in problem.scanned(starts[0]) if abs(peak[-1] - starts[0][-1]) > 1]
        return map(problem.at, others + [peak for start in starts[1:] for peak in problem.scanned(start)])

    def curvature(self, directions: Floats) -> Floats:
        """Kenward and Roger's sum of W_ij Q_ij, whitened. `directions.T @ directions` is their W."""
        variance, correlation, whitened = self.problem.variance_columns, self.problem.correlation, self.whitened[:-1]
        solved, total = correlation.combined(self.scales[0], whitened), np.zeros((len(whitened),) * 2)
        differentiated = correlation.combined(self.scales[1], whitened, is_derivative=True)
        for direction in directions:
            change = direction[: len(variance)] @ variance
            moved = (solved * change + correlation.combined(self.scales[0], whitened * change)) / -2
            moved += direction[len(variance) :].sum() * differentiated
            total += moved @ correlation.times(self.correlation, moved).T
        return total
