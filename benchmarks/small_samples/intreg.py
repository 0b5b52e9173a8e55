"""intreg, with one predictor that matters and three that do not."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import formulapi as fp

SLOPE = 0.7


def censored(share):
    limit = special.ndtri(share) * np.hypot(1, SLOPE)
    return lambda y, random: (np.where(y > limit, y, -np.inf), np.maximum(y, limit))


def banded(*cuts):
    ends = np.array([-np.inf, *cuts, np.inf])
    return lambda y, random: (ends[np.searchsorted(cuts, y)], ends[np.searchsorted(cuts, y) + 1])


def one_threshold_each(y, random):
    threshold = random.normal(size=len(y))
    return np.where(y > threshold, threshold, -np.inf), np.where(y > threshold, np.inf, threshold)


def brackets(random, small_sample, rows, observe):
    data = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    data["lo"], data["hi"] = observe(SLOPE * data["a"].to_numpy() + random.normal(size=rows), random)
    fit = fp.intreg("cbind(lo, hi) ~ a + b + c + d", data, small_sample=small_sample)
    low, high = fit.confint("a").iloc[0]
    return {
        "cover": low < SLOPE < high,
        "size of a t test": (fit.tidy()["p_value"][2:] < 0.05).mean(),
        "size of a joint test": fp.linear_hypothesis(fit, ["b", "c", "d"]).to_frame().iloc[-1, -1] < 0.05,
    }


DESIGNS = {
    "16 rows, 7 bands": partial(brackets, rows=16, observe=banded(-2, -1.2, -0.4, 0.4, 1.2, 2)),
    "24 rows, 3 bands": partial(brackets, rows=24, observe=banded(-0.6, 0.6)),
    "20 rows, 25% censored": partial(brackets, rows=20, observe=censored(0.25)),
    "20 rows, 50% censored": partial(brackets, rows=20, observe=censored(0.5)),
    "50 rows, 80% censored": partial(brackets, rows=50, observe=censored(0.8)),
    "50 rows, all open on one side": partial(brackets, rows=50, observe=one_threshold_each),
}
