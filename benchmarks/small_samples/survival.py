"""Survival models, with one predictor that matters and three that do not. The times are Weibull."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import formulapi as fp

SLOPE, SHAPE = 0.7, 1.5
LIGHT, HEAVY = 5.0, 0.75  # censoring is uniform up to this time, which censors about 20% and 75%


def subjects(random, rows, reach, columns=None):
    data = pd.DataFrame(random.normal(size=(rows, 4)) if columns is None else columns, columns=list("abcd"))
    data["event"] = (random.exponential(size=rows) * np.exp(-SLOPE * data["a"])) ** (1 / SHAPE)
    end = random.uniform(0, reach, rows)
    return data.assign(time=np.minimum(data["event"], end), status=data["event"] < end)


def regression(random, small_sample, model, rows, reach):
    fit = model("Surv(time, status) ~ a + b + c + d", subjects(random, rows, reach), small_sample=small_sample)
    (low, high), truth = fit.confint("a").iloc[0], SLOPE if model is fp.coxph else -SLOPE / SHAPE
    new, time = subjects(random, 40, reach), min(0.7, reach / 2)
    survival, chances = np.exp(-(time**SHAPE) * np.exp(SLOPE * new["a"])), fit.predict(new, "confidence", times=time)
    times = fit.predict(new, "prediction")
    return {
        "cover": low < truth < high,
        "size of a test": (fit.tidy()["p_value"][-3:] < 0.05).mean(),
        "cover the survival": survival.between(chances["lwr"], chances["upr"]).mean(),
        "cover a new time": new["event"].between(times["lwr"], times["upr"]).mean(),
    }


def clustered(random, small_sample, clusters):
    """The rows of a cluster share a predictor and, by a Gaussian copula, part of their luck."""
    family = np.repeat(np.arange(clusters), 10)
    data = pd.DataFrame(random.normal(size=(len(family), 3)), columns=list("bcd")).assign(a=family % 2, family=family)
    luck = 0.5 * random.normal(size=clusters)[family] + 0.75**0.5 * random.normal(size=len(family))
    event, end = np.exp(luck), random.uniform(0, LIGHT, len(family))
    data = data.assign(time=np.minimum(event, end), status=event < end)
    fit = fp.coxph("Surv(time, status) ~ a + b + c + d + cluster(family)", data, small_sample=small_sample)
    rejects = fit.tidy()["p_value"] < 0.05
    return {"size between clusters": rejects[0], "size within clusters": rejects[1:].mean()}


def robust_survival(random, small_sample, size, weight):
    """Clusters of `size` rows share half their luck, and the sampling weights are about `weight`."""
    data = subjects(random, 200, LIGHT).assign(family=np.arange(200) // size, w=weight * random.uniform(0.3, 1.7, 200))
    luck = (random.normal(size=200)[data["family"]] + random.normal(size=200)) / 2**0.5
    event, end = (-special.log_ndtr(luck) * np.exp(-SLOPE * data["a"])) ** (1 / SHAPE), random.uniform(0, LIGHT, 200)
    data = data.assign(time=np.minimum(event, end), status=event < end)
    fit = fp.coxph("Surv(time, status) ~ a + b + c + d", data, weights="w", cluster="family", small_sample=small_sample)
    new = subjects(random, 40, LIGHT)
    survival, chances = np.exp(-(0.7**SHAPE) * np.exp(SLOPE * new["a"])), fit.predict(new, "confidence", times=0.7)
    return {"cover the survival": survival.between(chances["lwr"], chances["upr"]).mean()}


def curve(random, small_sample, rows, reach):
    data = subjects(random, rows, reach, np.zeros((rows, 4)))
    times = np.array([0.3, 0.8, 1.4]) * min(1, reach / 1.8)
    found = fp.survfit("Surv(time, status) ~ 1", data, small_sample=small_sample).summary(times, extend=True)
    truth, is_shown = np.exp(-(times**SHAPE)), (found.surv > 0) & (found.surv < 1) & (found.n_risk > 0)
    covered = np.where(is_shown, (found.lower < truth) & (truth < found.upper), np.nan)
    p_value = fp.survdiff("Surv(time, status) ~ arm", data.assign(arm=np.arange(rows) % 2)).pvalue
    return {"cover early": covered[0], "cover midway": covered[1], "cover late": covered[2], "size": p_value < 0.05}


DESIGNS = {
    "coxph, 50 rows, 20% censored": partial(regression, model=fp.coxph, rows=50, reach=LIGHT),
    "coxph, 150 rows, 75% censored": partial(regression, model=fp.coxph, rows=150, reach=HEAVY),
    "coxph, 10 clusters of 10": partial(clustered, clusters=10),
    "coxph, 20 clusters of 10, weights near 1": partial(robust_survival, size=10, weight=1),
    "coxph, 200 rows, weights near 1000": partial(robust_survival, size=1, weight=1000),
    "survreg, 30 rows, 20% censored": partial(regression, model=fp.survreg, rows=30, reach=LIGHT),
    "survreg, 100 rows, 75% censored": partial(regression, model=fp.survreg, rows=100, reach=HEAVY),
    "survfit, 30 rows, 20% censored": partial(curve, rows=30, reach=LIGHT),
    "survfit, 80 rows, 75% censored": partial(curve, rows=80, reach=HEAVY),
}
