"""Short series: the mean, the first coefficient, and forecasts 1 and 10 steps ahead."""

from functools import partial

import numpy as np
from scipy import signal, stats

import formulapi as fp

BURN_IN, AHEAD = 300, 10


def coefficient_outcomes(fit, truths):
    limits = fit.confint().reindex(list(truths)).to_numpy()
    return {f"cover {name}": low < truths[name] < high for name, (low, high) in zip(truths, limits, strict=True)}


def arma(count, ar, differences, ma, random, small_sample):
    """A forecast counts its chance of covering, given the past, which is less noisy than one future."""
    stationary = [1, *np.negative(ar)]
    shocks = np.append(random.normal(size=BURN_IN + count), np.zeros(AHEAD))
    y, weights = (signal.lfilter([1, *ma], stationary, each) for each in (shocks, np.eye(1, AHEAD)[0]))
    y, weights = (y.cumsum(), weights.cumsum()) if differences else (y, weights)
    fit = fp.arima(y[BURN_IN:-AHEAD], (len(ar), differences, len(ma)), small_sample=small_sample)
    band, future = fit.predict(AHEAD, "prediction"), stats.norm(y[-AHEAD:], np.sqrt(np.cumsum(weights**2)))
    covered = future.cdf(band.upr) - future.cdf(band.lwr)
    truths = {fit.coef.index[0]: [*ar, *ma][0]} | ({} if differences else {"intercept": 0})
    return coefficient_outcomes(fit, truths) | {"cover step 1": covered[0], f"cover step {AHEAD}": covered[-1]}


def needless_lag(random, small_sample):
    y = signal.lfilter([1], [1, -0.8], random.normal(size=BURN_IN + 30))[BURN_IN:]
    return {"size ar2": fp.arima(y, (2, 0, 0), small_sample=small_sample).tidy()["p_value"][1] < 0.05}


def garch(random, small_sample):
    y, variance = random.standard_t(6, BURN_IN + 1000) / 1.5**0.5, 1.0
    for step in range(len(y)):
        y[step] *= variance**0.5
        variance = 0.1 + 0.15 * y[step] ** 2 + 0.75 * variance
    fit = fp.arima(y[BURN_IN:], garch=(1, 1), small_sample=small_sample)
    return coefficient_outcomes(fit, {"mu": 0, "alpha1": 0.15, "beta1": 0.75})


DESIGNS = {
    "AR(1) of 0.5, 20 values": partial(arma, 20, [0.5], 0, []),
    "AR(1) of 0.8, 50 values": partial(arma, 50, [0.8], 0, []),
    "AR(1) of 0.9, 50 values": partial(arma, 50, [0.9], 0, []),
    "AR(1) of 0.95, 50 values": partial(arma, 50, [0.95], 0, []),
    "AR(2) fitted to an AR(1) of 0.8, 30 values": needless_lag,
    "ARMA(1, 1) of 0.5 and 0.3, 50 values": partial(arma, 50, [0.5], 0, [0.3]),
    "MA(1) of -0.8, 50 values": partial(arma, 50, [], 0, [-0.8]),
    "ARIMA(0, 1, 1) of -0.8, 50 values": partial(arma, 50, [], 1, [-0.8]),
    "GARCH(1, 1) with t(6) shocks, 1,000 values": garch,
}
