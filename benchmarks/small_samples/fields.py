"""Counts in two parts, glmer_nb, lme, simulated residuals and effect sizes."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import signal, special

import formulapi as fp

SLOPE = 0.4


def table(random, rows, size=1):
    data = pd.DataFrame({"x": random.normal(size=rows), "site": np.arange(rows) // size})
    return data.assign(g=np.array(list("abc"))[data.site % 3])


def tests_of(fit, slope, null):
    rows = fit.tidy(conf_int=True).set_index("term")
    covers = rows.conf_low[slope] < SLOPE < rows.conf_high[slope]
    return {"cover": covers, "size": (rows.p_value.filter(regex=f"^{null}") < 0.05).mean()}


def two_parts(random, small_sample, function, dist):
    data = table(random, 40)
    mean = 8 * np.exp(SLOPE * data.x) * (random.gamma(2, 0.5, 40) if dist == "negbin" else 1)
    data["y"] = random.poisson(mean) * (random.random(40) < special.expit(1 + data.x / 2))
    fit = function("y ~ x + g | x", data[:-1], dist=dist, small_sample=small_sample)
    band = fit.predict(data[-1:], "prediction").iloc[0]
    return tests_of(fit, "count_x", "count_g") | {"cover a new count": band.lwr <= data.y.iloc[-1] <= band.upr}


def overdispersed(random, small_sample):
    data = table(random, 60, 5)
    mean = np.exp(2 + SLOPE * data.x + random.normal(0, 0.6, 12)[data.site])
    data["y"] = random.poisson(mean * random.gamma(3, 1 / 3, 60))
    return tests_of(fp.glmer_nb("y ~ x + g + (1 | site)", data, small_sample=small_sample), "x", "g")


def serial(random, small_sample):
    data, errors = table(random, 54, 6), signal.lfilter([1], [1, -0.5], random.normal(size=(9, 26)))[:, 20:]
    data["y"] = SLOPE * data.x + random.normal(size=9)[data.site] + errors.ravel()
    return tests_of(fp.lme("y ~ x + g", data, "~ 1 | site", fp.cor_ar1(), small_sample=small_sample), "x", "g")


def residuals(random, small_sample, is_mixed):
    data = table(random, 80 if is_mixed else 20, 4)
    data["y"] = random.poisson(np.exp(1 + SLOPE * data.x + is_mixed * random.normal(size=20)[data.site]))
    fit = fp.glmer("y ~ x + g + (1 | site)", data, "poisson", 1) if is_mixed else fp.glm("y ~ x + g", "poisson", data)
    tests = fp.simulated_residuals(fit, seed=random.integers(2**31))["Pr(sim)"]
    return {f"size of {name}": p < 0.05 for name, p in tests.items()}


def shares(random, small_sample):
    data = pd.DataFrame({"a": np.resize([-1, 0, 1], 24), "b": np.repeat([-1, 1], 12)})
    data["y"] = 0.6 * data.a + data.b + random.normal(size=24)
    row = fp.effect_sizes(fp.aov("y ~ factor(a) * factor(b)", data)).loc["factor(a)"]
    truths = {"eta_squared": 0.24 / 2.24, "partial_eta_squared": 0.24 / 1.24}
    return {f"cover {name}": row[f"{name}_low"] <= x <= row[f"{name}_high"] for name, x in truths.items()}


DESIGNS = {
    "zeroinfl, Poisson, 39 rows": partial(two_parts, function=fp.zeroinfl, dist="poisson"),
    "zeroinfl, theta 2, 39 rows": partial(two_parts, function=fp.zeroinfl, dist="negbin"),
    "hurdle, theta 2, 39 rows": partial(two_parts, function=fp.hurdle, dist="negbin"),
    "glmer_nb, 12 groups of 5": overdispersed,
    "lme, AR(1), 9 groups of 6": serial,
    "simulated residuals, glm, 20 rows": partial(residuals, is_mixed=False),
    "simulated residuals, glmer, 20 groups of 4": partial(residuals, is_mixed=True),
    "effect sizes, 24 rows": shares,
}
