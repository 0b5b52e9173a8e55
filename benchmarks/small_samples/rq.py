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


CASES = [*itertools.product([0.5, 0.9], ["normal", "unequal", "ties"]), (0.1, "skewed"), (0.9, "skewed")]
DESIGNS = {
    f"{rows} rows, {predictors} predictors, tau {tau}, {noise}": functools.partial(trial, rows, predictors, tau, noise)
    for (rows, predictors), (tau, noise) in itertools.product([(30, 3), (100, 10), (200, 3)], CASES)
}
