"""gam, with a wave, a nearly straight curve and a predictor that does not matter."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import formulapi as fp

GRID = np.linspace(0.02, 0.98, 25)
NEW = pd.DataFrame({"x": GRID, "z": GRID[np.arange(25) * 7 % 25], "idle": GRID[np.arange(25) * 11 % 25]})


def truth(data):
    return np.sin(2 * np.pi * data["x"]) + data["z"] + data["z"] ** 2


def curves(random, small_sample, rows, family, method):
    def responses(data):
        if family == "gaussian":
            return random.normal(truth(data), 0.5)
        if family == "poisson":
            return random.poisson(np.exp(truth(data)))
        return random.binomial(1, special.expit(truth(data) - 1))

    data = pd.DataFrame(random.random((rows, 3)), columns=list(NEW))
    data["y"], mean = responses(data), truth(NEW) - (family == "binomial")
    fit = fp.gam("y ~ s(x) + s(z) + s(idle)", family, data, method=method, small_sample=small_sample)
    single, joint = (fit.predict(NEW, "confidence", simultaneous=each) for each in (None, "mvt"))
    found = {
        "cover of the mean": mean.between(single["lwr"], single["upr"]).mean(),
        "cover of the whole curve": mean.between(joint["lwr"], joint["upr"]).all(),
        "size": fit.summary().s_pv["s(idle)"] < 0.05,
    }
    if family == "gaussian":
        band = fit.predict(NEW, "prediction")
        found["cover of new rows"] = np.diff(special.ndtr(band[["lwr", "upr"]].sub(mean, axis=0) / 0.5)).mean()
    return found


DESIGNS = {
    f"{family}, {method}, {rows} rows": partial(curves, rows=rows, family=family, method=method)
    for family in ("gaussian", "poisson", "binomial")
    for method in ("GCV.Cp", "REML")
    for rows in (50, 500)
}
