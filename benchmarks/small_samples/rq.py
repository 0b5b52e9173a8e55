"""Quantile regression: the slopes, a prediction, and the tests of all slopes and of equal slopes across tau."""

import functools
import itertools

import numpy as np
import pandas as pd
from scipy import stats

import formulapi as fp


def trial(rows, predictors, tau, noise, rng, small_sample):
    """The response has its quantile at zero whatever the predictors. The first is uniform, the second binary."""
    x = np.column_stack([rng.uniform(-1, 1, rows), np.arange(rows) % 2, rng.normal(size=(rows, predictors - 2))])
    distribution = stats.expon if noise == "skewed" else stats.norm
    y = distribution.rvs(size=rows, random_state=rng) - distribution.ppf(tau)
    if noise == "unequal":
        y *= 1 + 0.8 * x[:, 0]
    if noise == "ties":  # to a quarter of a standard deviation
        y = np.round(4 * y) / 4
    data = pd.DataFrame(x).add_prefix("x").assign(y=y)
    fit = fp.rq("y ~ .", tau, data, small_sample=small_sample)
    (low, high), band = fit.confint().to_numpy()[1:].T, fit.predict(data[:1], "confidence").iloc[0]
    found = {
        "cover slopes": np.mean((low <= 0) & (high >= 0)),
        "cover prediction": band["lwr"] <= 0 <= band["upr"],
        "size all slopes": fit.anova(fit.update("y ~ 1"))["Pr(>F)"].iloc[0] < 0.05,
    }
    if noise == "normal" and tau == 0.5:
        found["size across tau"] = fit.update(tau=[0.25, 0.5, 0.75]).anova()["Pr(>F)"].iloc[0] < 0.05
    return found


def rounded_trial(rows, step, slope, tau, rng, small_sample):
    """The truth is the quantile before rounding to `step` standard deviations. It lies anywhere within a step."""
    x, level = (
        np.column_stack([rng.uniform(-1, 1, rows), np.arange(rows) % 2, rng.normal(size=rows)]),
        step * rng.random(),
    )
    quantiles = level + slope * x.sum(axis=1)
    y = step * np.round((quantiles + rng.normal(size=rows) - stats.norm.ppf(tau)) / step)
    data = pd.DataFrame(x).add_prefix("x").assign(y=y)
    fit = fp.rq("y ~ .", tau, data, small_sample=small_sample)
    (low, high), band = fit.confint().to_numpy()[1:].T, fit.predict(data[:1], "confidence").iloc[0]
    return {
        "cover slopes": np.mean((low <= slope) & (high >= slope)),
        "cover prediction": band["lwr"] <= quantiles[0] <= band["upr"],
    }


CASES = [*itertools.product([0.5, 0.9], ["normal", "unequal", "ties"]), (0.1, "skewed"), (0.9, "skewed")]
DESIGNS = {
    f"{rows} rows, {predictors} predictors, tau {tau}, {noise}": functools.partial(trial, rows, predictors, tau, noise)
    for (rows, predictors), (tau, noise) in itertools.product([(30, 3), (100, 10), (200, 3)], CASES)
}
DESIGNS |= {
    f"{rows} rows, slopes {slope}, tau {tau}, rounded to {step} sd": functools.partial(
        rounded_trial, rows, step, slope, tau
    )
    for rows, step, (slope, tau) in itertools.product([60, 600], [0.25, 1], [(0.1, 0.5), (0.1, 0.9), (1, 0.5)])
}
