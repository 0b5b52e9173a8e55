"""glm_nb, with a covariate that matters and further terms that do not."""

from functools import partial

import numpy as np
import pandas as pd

import formulapi as fp

SLOPE = 0.4


def counts(random, small_sample, rows, mean, theta, levels=4):
    data = pd.DataFrame({"x": random.normal(size=rows), "g": np.resize(list("abcdef"[:levels]), rows)})
    data["y"] = random.negative_binomial(theta, theta / (theta + mean * np.exp(SLOPE * data["x"])))
    fit = fp.glm_nb("y ~ x + g", data, small_sample=small_sample)
    low, high = fit.confint("x").iloc[0]
    return {
        "cover": low < SLOPE < high,
        "size of a t test": (fit.tidy()["p_value"][2:] < 0.05).mean(),
        "size of anova": fit.anova().to_frame().iloc[-1, -1] < 0.05,
    }


DESIGNS = {
    "16 rows, mean 20, theta 2": partial(counts, rows=16, mean=20, theta=2),
    "24 rows in 6 levels, mean 20, theta 5": partial(counts, rows=24, mean=20, theta=5, levels=6),
    "24 rows, mean 10, theta 0.7": partial(counts, rows=24, mean=10, theta=0.7),
    "24 rows, mean 3, theta 2": partial(counts, rows=24, mean=3, theta=2),
    "32 rows, mean 1, theta 0.7": partial(counts, rows=32, mean=1, theta=0.7),
}
