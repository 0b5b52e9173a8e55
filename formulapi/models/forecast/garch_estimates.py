"""Estimates an ARIMA model and the GARCH variance of its errors together, by maximum likelihood."""

import math
from dataclasses import replace

import numpy as np

from ..._support.arrays import Floats
from .arima_likelihood import ArimaLikelihood
from .filters import State
from .garch import Garch
from .garch_likelihood import GarchLikelihood
from .garch_peaks import garch_peaks
from .model import Estimates
from .orders import Orders
from .search import best_of, covariance_at, standardised

_ADVICE = "Try garch=(1, 1) and lower orders, difference a series that has a trend, or leave `garch` out."


def estimate_garch(values: Floats, orders: Orders, garch: Garch, has_mean: bool) -> tuple[Estimates, State, float]:
    """As `estimate_arima`. The coefficients go in fGarch's order: mu, the ARMA's, omega, the alphas, the betas."""
    scaled, level, unit = standardised(values, orders, has_mean)
    likelihood = GarchLikelihood(ArimaLikelihood(scaled, orders, has_mean), garch)
    best, omega = best_of(garch_peaks(likelihood), _ADVICE), likelihood.omega

    def reported(free: Floats) -> Floats:
        ar, _, mean = likelihood.arima.equation(free[:omega])
        mu = (level / unit + mean) * ar.sum()
        return np.concatenate([[mu] * has_mean, orders.constrained(free)[: orders.count], likelihood.of_variance(free)])

    errors, count = likelihood.innovations(best)[0], likelihood.arima.count
    steps = 1e-4 * np.maximum(1, np.abs(best))
    steps[omega + 1 :] = np.where(best[omega + 1 :] < 1e-4, 0, 2e-5)  # on its bound, an estimate is not normal
    if count * np.exp(best[omega]) < 1e-5 * garch.variances(likelihood.of_variance(best), errors).min():
        steps[omega] = 0  # it has run to zero, where the curvature is only rounding
    units = np.ones(len(best))
    units[:has_mean], units[omega] = unit, unit * unit
    estimates = Estimates(
        names=["mu"] * has_mean + orders.names + garch.names,
        values=units * reported(best),
        covariance=covariance_at(likelihood.loss, best, count, reported, steps) * np.outer(units, units),
        residuals=unit * errors,
        sigma=unit * math.sqrt(np.mean(errors**2)),
        loglik=-count * (likelihood.loss(best) + math.log(unit) + math.log(2 * math.pi) / 2),
        nobs=count,
    )
    ar, ma, mean = likelihood.arima.equation(best[:omega])
    state = likelihood.arima.filter.final_state(ar, ma, mean)
    return estimates, replace(state, mean=unit * state.mean), level + unit * mean
