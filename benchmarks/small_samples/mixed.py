"""lmer and glmer with few groups: two predictors and a factor between the groups or within them. See run.py."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats

import formulapi as fp

NEW_GROUPS = 20
MEANS = {"normal": lambda eta: eta, "poisson": np.exp, "binomial": special.expit}


def simulated(random, family, sizes, deviation, slope=0, crossed=0):
    """The fitted rows, and a new row of each fitted group and of some new ones. `z` and `f` have no effect."""
    groups = len(sizes) + NEW_GROUPS
    g = np.append(np.repeat(np.arange(len(sizes)), sizes), np.arange(groups))
    u, intercepts, slopes = random.normal(size=(3, groups))[:, g]
    h, (x, z) = np.arange(len(g)) % 6, random.normal(size=(2, len(g)))
    eta = (family == "poisson") + 0.3 * u + 0.5 * x + deviation * intercepts + slope * slopes * x
    eta += crossed * random.normal(size=6)[h]
    mean = MEANS[family](eta)
    draw = {"normal": random.normal, "poisson": random.poisson, "binomial": partial(random.binomial, 1)}[family]
    rows = pd.DataFrame({"g": g, "h": h, "u": u, "f": np.array(list("abc"))[g % 3], "x": x, "z": z, "eta": eta})
    rows["y"] = draw(mean)
    return rows[:-groups], rows[-groups:]


def fitted(data, family, small_sample, slope=0, crossed=0):
    formula = f"y ~ u + f + x + z + ({'x' if slope else 1} | g)" + " + (1 | h)" * bool(crossed)
    if family == "normal":
        return fp.lmer(formula, data, small_sample=small_sample)
    return fp.glmer(formula, data, family, small_sample=small_sample)


def trial(family, sizes, deviation, random, small_sample, **others):
    data, new = simulated(random, family, sizes, deviation, **others)
    fit = fitted(data, family, small_sample, **others)
    table = fit.tidy(conf_int=True).set_index("term")
    has_f_tests = family == "normal" or small_sample
    tests = (fit.anova() if has_f_tests else fp.partial_anova(fit)).to_frame().iloc[:, -1]
    found = {
        "cover between": table.conf_low["u"] <= 0.3 <= table.conf_high["u"],
        "cover within": table.conf_low["x"] <= 0.5 <= table.conf_high["x"],
        "size between, 2 df": tests["f"] < 0.05,
        "size within": tests["z"] < 0.05,
    }
    if small_sample:  # R has no such intervals
        band = fit.predict(new, "confidence", allow_new_levels=True)
        covered = new.eta.between(band.lwr, band.upr).to_numpy()
        found["cover a fitted group's mean"] = covered[: len(sizes)].mean()
        found["cover a new group's mean"] = covered[len(sizes) :].mean()
    if small_sample and family == "normal":
        band = fit.predict(new, "prediction", allow_new_levels=True)
        found["cover a new row"] = np.mean(stats.norm.cdf(band.upr, new.eta) - stats.norm.cdf(band.lwr, new.eta))
    return found


UNEQUAL = [2, 3, 4, 6, 8, 10, 14, 20, 2, 5]
DESIGNS = {
    "lmer, 6 groups of 5, sd 1": partial(trial, "normal", [5] * 6, 1),
    "lmer, 10 groups of 2 to 20, sd 0.7": partial(trial, "normal", UNEQUAL, 0.7),
    "lmer, 12 groups of 6, sd 0.33": partial(trial, "normal", [6] * 12, 0.33),
    "lmer, 10 groups of 2 to 20, sd 1, slopes": partial(trial, "normal", UNEQUAL, 1, slope=0.5),
    "lmer, 12 groups crossed with 6, sd 1": partial(trial, "normal", [6] * 12, 1, crossed=0.7),
    "Poisson, 6 groups of 10, sd 0.7": partial(trial, "poisson", [10] * 6, 0.7),
    "Poisson, 10 groups of 2 to 20, sd 0.5": partial(trial, "poisson", UNEQUAL, 0.5),
    "Poisson, 10 groups of 10, sd 0.5, slopes": partial(trial, "poisson", [10] * 10, 0.5, slope=0.3),
    "binary, 6 groups of 30, sd 1": partial(trial, "binomial", [30] * 6, 1),
    "binary, 10 groups of 6 to 60, sd 0.7": partial(trial, "binomial", [3 * size for size in UNEQUAL], 0.7),
    "binary, 40 groups of 4, sd 1.5": partial(trial, "binomial", [4] * 40, 1.5),
}
