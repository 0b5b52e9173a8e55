"""Estimates an ARIMA model and the GARCH variance of its errors together, by conditional maximum likelihood."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..extras import require
from .model import Estimates
from .orders import Orders
from .search import best_of, covariance_at, descend, standardised

_ADVICE = "Try garch=(1, 1) and lower orders, difference a series that has a trend, or leave `garch` out."
# Pairs of the sum of the alphas and the sum of the betas: lasting volatility, and passing.
_STARTS = ((0.1, 0.8), (0.3, 0.1))


@dataclass(frozen=True)
class Garch:
    """arch's variance recursion. As in R's fGarch, it starts from the mean square of the errors."""

    alphas: int
    betas: int

    @property
    def names(self) -> list[str]:
        kinds = {"alpha": self.alphas, "beta": self.betas}
        return ["omega", *(f"{kind}{lag}" for kind, size in kinds.items() for lag in range(1, size + 1))]

    def variances(self, parameters: Floats, errors: Floats) -> Floats:
        found = np.empty(len(errors))
        self._process().compute_variance(parameters, errors, found, np.mean(errors**2), _no_bounds(len(errors)))
        return found

    def forecast(self, parameters: Floats, errors: Floats, steps: int) -> Floats:
        """The expected variance of each error to come."""
        count = len(errors)
        found = self._process().forecast(
            parameters, errors, np.mean(errors**2), _no_bounds(count), start=count - 1, horizon=steps
        )
        return np.asarray(found.forecasts[-1])

    def _process(self) -> Any:
        return require("arch.univariate", "forecast").GARCH(p=self.alphas, q=self.betas)


def estimate_garch(values: Floats, orders: Orders, garch: Garch, has_mean: bool) -> Estimates:
    """The coefficients go in fGarch's order: mu, the ARMA coefficients, omega, the alphas, the betas."""
    scaled, level, unit = standardised(values, orders, has_mean)
    changes, skipped = orders.differenced(scaled), max(orders.ar_lag, orders.ma_lag)
    omega = has_mean + orders.count  # its place. The search has its logarithm there, and the mean in place of mu.

    def errors_at(free: Floats) -> Floats:
        coefficients = orders.constrained(free[has_mean:omega], invertible=True)
        return orders.conditional_residuals(coefficients, changes - (free[0] if has_mean else 0), skipped)

    def loss(free: Floats) -> float:
        errors = errors_at(free)
        variances = garch.variances(np.append(np.exp(free[omega]), free[omega + 1 :]), errors)
        return float(np.mean(np.log(variances) + errors**2 / variances)) / 2

    def reported(free: Floats) -> Floats:
        coefficients = orders.constrained(free[has_mean:omega], invertible=True)
        mu = (level / unit + free[0]) * orders.polynomials(coefficients)[0].sum()
        return np.concatenate([[mu] * has_mean, coefficients, [np.exp(free[omega])], free[omega + 1 :]])

    arma, log_variance, _ = descend(lambda free: float(np.log(np.mean(errors_at(free) ** 2))), np.zeros(omega))
    starts = []
    for alpha, beta in _STARTS:
        weights = np.repeat([alpha / garch.alphas, beta / max(garch.betas, 1)], [garch.alphas, garch.betas])
        starts.append(np.concatenate([arma, [log_variance + math.log(1 - weights.sum())], weights]))
    bounds = [(-np.inf, np.inf)] * (omega + 1) + [(0, 1)] * (garch.alphas + garch.betas)
    best = best_of((descend(loss, start, bounds) for start in starts), _ADVICE)

    steps = 1e-4 * np.maximum(1, np.abs(best))
    steps[omega + 1 :] = np.where(best[omega + 1 :] < 1e-4, 0, 2e-5)  # on its bound, an estimate is not normal
    units = np.ones(len(best))
    units[:has_mean], units[omega] = unit, unit * unit
    errors, count = errors_at(best), len(changes)
    return Estimates(
        names=["mu"] * has_mean + orders.names + garch.names,
        values=units * reported(best),
        covariance=covariance_at(loss, best, count, reported, steps) * np.outer(units, units),
        residuals=unit * errors,
        sigma=unit * math.sqrt(np.mean(errors**2)),
        loglik=-count * (loss(best) + math.log(unit) + math.log(2 * math.pi) / 2),
        nobs=count,
    )


def _no_bounds(count: int) -> Floats:
    return np.full((count, 2), [0, np.finfo(float).max])
