"""Clustered errors: `vcov="~ g"` against R's `vcovCL`. The predictor `x` varies only between the clusters."""

import functools

import numpy as np
import pandas as pd
from scipy import special

import formulapi as fp

FITS = {
    "lm": lambda data: fp.lm("y ~ x + z + u", data),
    "weighted lm": lambda data: fp.lm("y ~ x + z + u", data, weights="w"),
    "fixed effects": lambda data: fp.lm("y ~ z + u + factor(g)", data),
    "logistic": lambda data: fp.glm("yes ~ x + z + u", "binomial", data),
    "rlm": lambda data: fp.rlm("y ~ x + z + u", data, maxit=200),
    "rq": lambda data: fp.rq("y ~ x + z + u", 0.5, data),
    "two ways": lambda data: fp.lm("I(y + shock) ~ x + I(z + trend) + u", data),
}


def trial(model, sizes, rng, small_sample):
    """Every slope is zero. Half of the errors' variance is between the clusters."""
    g = np.repeat(np.arange(len(sizes)), sizes)
    t = np.arange(len(g)) % 10
    between, within, yearly = (rng.normal(size=(3, count)) for count in (len(sizes), len(g), 10))
    data = pd.DataFrame({"g": g, "t": t, "x": between[0, g], "z": between[1, g] + within[0], "u": within[1]})
    data = data.assign(y=between[2, g] + within[2], w=rng.uniform(1, 5, len(g)), trend=yearly[0, t], shock=yearly[1, t])
    fit = FITS[model](data.assign(yes=rng.random(len(g)) < special.expit(data["y"])))
    cluster = "~ g + t" if model == "two ways" else "~ g"
    vcov, names = cluster if small_sample else fp.vcov_cl(fit, cluster), list(fit.coef.index[1:3])
    low, high = fit.confint(names, vcov=vcov).to_numpy().T
    table = fp.linear_hypothesis(fit, np.eye(len(fit.coef))[1:3], vcov=vcov).to_frame()
    covered = {f"cover {name}": is_in for name, is_in in zip(names, (low < 0) & (high > 0), strict=True)}
    return covered | {"size of both": table.iloc[-1, -1] < 0.05}


SIZES = {"6 equal": [20] * 6, "10 equal": [20] * 10, "20 unequal": [4] * 10 + [10] * 7 + [50] * 3}
DESIGNS = {
    f"{model}, {name} clusters": functools.partial(trial, model, sizes)
    for model in FITS
    for name, sizes in SIZES.items()
    if model == "lm" or name != "6 equal"
}
