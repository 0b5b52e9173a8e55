"""Estimates an ARIMA model and the GARCH variance of its errors together, by conditional maximum likelihood."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .lags import carried, divided, multiplied
from .model import Estimates
from .orders import Orders
from .search import best_of, central_slopes, covariance_at, descend, descend_within, log_size, standardised

_ADVICE = "Try garch=(1, 1) and lower orders, difference a series that has a trend, or leave `garch` out."
# Pairs of the sum of the alphas and the sum of the betas: lasting volatility, and passing.
_STARTS = ((0.1, 0.8), (0.3, 0.1))


@dataclass(frozen=True)
class Garch:
    """Bollerslev's (1986) variance recursion. As in R's fGarch, it starts from the mean square of the errors."""

    alphas: int
    betas: int

    @property
    def names(self) -> list[str]:
        kinds = {"alpha": self.alphas, "beta": self.betas}
        return ["omega", *(f"{kind}{lag}" for kind, size in kinds.items() for lag in range(1, size + 1))]

    def variances(self, parameters: Floats, errors: Floats) -> Floats:
        squares, start = errors * errors, errors.dot(errors) / len(errors)
        of_squares, of_variances = self._polynomials(parameters)
        # Measured from the start, the past is zero.
        constant = parameters[0] + (sum(parameters[1:].tolist()) - 1) * start
        return start + divided(constant + multiplied(squares - start, of_squares), of_variances)

    def slopes(self, parameters: Floats, errors: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """The gradients of `_misfit` in the parameters and in the errors, by running the recursion backwards."""
        squares, count = errors * errors, len(errors)
        of_squares, of_variances = self._polynomials(parameters)
        pulls = divided(((1 - squares / variances) / variances)[::-1], of_variances)
        through_later = multiplied(pulls, of_squares)[::-1]
        pulls, start = pulls[::-1], squares.sum() / count
        by_parameter, by_start = [pulls.sum()], 0.0
        for past, lags in ((squares, self.alphas), (variances, self.betas)):
            for lag in range(1, lags + 1):
                early = pulls[:lag].sum()
                by_start += early * parameters[len(by_parameter)]
                by_parameter.append(early * start + pulls[lag:].dot(past[:-lag]))
        return np.array(by_parameter) / (2 * count), errors * (1 / variances + through_later + by_start / count) / count

    def forecast(self, parameters: Floats, errors: Floats, steps: int) -> Floats:
        """The expected variance of each error to come, which is also its expected square."""
        of_squares, of_variances = self._polynomials(parameters)
        known, both = np.full(steps + len(parameters), parameters[0]), np.zeros(len(parameters))
        known[: self.alphas] += carried(errors * errors, of_squares)
        known[: self.betas] -= carried(self.variances(parameters, errors), of_variances)
        both[: self.alphas + 1] -= of_squares
        both[: self.betas + 1] += of_variances
        return divided(known[:steps], np.trim_zeros(both, "b"))

    def _polynomials(self, parameters: Floats) -> tuple[Floats, Floats]:
        """In the lag operator: the alphas, and 1 less the betas."""
        of_squares, of_variances = parameters[: self.alphas + 1].copy(), -parameters[self.alphas :]
        of_squares[0], of_variances[0] = 0, 1
        return of_squares, of_variances


def estimate_garch(values: Floats, orders: Orders, garch: Garch, has_mean: bool) -> Estimates:
    """The coefficients go in fGarch's order: mu, the ARMA coefficients, omega, the alphas, the betas."""
    scaled, level, unit = standardised(values, orders, has_mean)
    changes, skipped = orders.differenced(scaled), max(orders.ar_lag, orders.ma_lag)
    omega = has_mean + orders.count  # its place. The search has its logarithm there, and the mean in place of mu.

    def errors_at(free: Floats) -> Floats:
        coefficients = orders.constrained(free[has_mean:omega], invertible=True)
        return orders.conditional_residuals(coefficients, changes - (free[0] if has_mean else 0), skipped)

    def of_variance(free: Floats) -> Floats:
        return np.array([np.exp(free[omega]), *free[omega + 1 :].tolist()])

    def loss(free: Floats) -> float:
        return _misfit(errors := errors_at(free), garch.variances(of_variance(free), errors))

    def sloped(free: Floats) -> tuple[float, Floats]:
        errors, parameters = errors_at(free), of_variance(free)
        variances = garch.variances(parameters, errors)
        by_parameter, by_error = garch.slopes(parameters, errors, variances)
        by_parameter[0] *= parameters[0]
        by_arma = central_slopes(lambda moved: errors_at(moved).dot(by_error), free, range(omega))
        return _misfit(errors, variances), np.concatenate([by_arma, by_parameter])

    def reported(free: Floats) -> Floats:
        coefficients = orders.constrained(free[has_mean:omega], invertible=True)
        mu = (level / unit + free[0]) * orders.polynomials(coefficients)[0].sum()
        return np.concatenate([[mu] * has_mean, coefficients, of_variance(free)])

    arma, log_variance, _ = descend(lambda free: 2 * log_size(errors_at(free)), np.zeros(omega))
    starts = []
    for alpha, beta in _STARTS:
        weights = np.repeat([alpha / garch.alphas, beta / max(garch.betas, 1)], [garch.alphas, garch.betas])
        starts.append(np.concatenate([arma, [log_variance + math.log(1 - weights.sum())], weights]))
    bounds = [(-np.inf, np.inf)] * (omega + 1) + [(0, 1)] * (garch.alphas + garch.betas)
    best = best_of((descend_within(sloped, start, bounds) for start in starts), _ADVICE)

    errors, count = errors_at(best), len(changes)
    steps = 1e-4 * np.maximum(1, np.abs(best))
    steps[omega + 1 :] = np.where(best[omega + 1 :] < 1e-4, 0, 2e-5)  # on its bound, an estimate is not normal
    if count * np.exp(best[omega]) < 1e-5 * garch.variances(of_variance(best), errors).min():
        steps[omega] = 0  # it has run to zero, where the curvature is only rounding
    units = np.ones(len(best))
    units[:has_mean], units[omega] = unit, unit * unit
    return Estimates(
        names=["mu"] * has_mean + orders.names + garch.names,
        values=units * reported(best),
        covariance=covariance_at(loss, best, count, reported, steps) * np.outer(units, units),
        residuals=unit * errors,
        sigma=unit * math.sqrt(np.mean(errors**2)),
        loglik=-count * (loss(best) + math.log(unit) + math.log(2 * math.pi) / 2),
        nobs=count,
    )


def _misfit(errors: Floats, variances: Floats) -> float:
    return float(np.log(variances).sum() + errors.dot(errors / variances)) / (2 * len(errors))
