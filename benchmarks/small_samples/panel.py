"""Absorbed effects, panels and instruments, in few groups. The slope of `x` is 0 unless a design says otherwise."""

import functools
import warnings

import numpy as np
import pandas as pd

import formulapi as fp

warnings.simplefilter("ignore", fp.FormulapiWarning)


def panel(sizes, rng):
    """`x` and the errors `serial` drift within a firm, `b` is constant in it, and `plain` errors are independent."""
    firm, year = np.repeat(np.arange(len(sizes)), sizes), np.concatenate([np.arange(size) for size in sizes])
    own, (x, x2, x3, z, z2, u, plain) = rng.normal(size=(5, len(sizes)))[:, firm], rng.normal(size=(7, len(firm)))
    trend = (year - np.array(sizes)[firm] / 2) / np.array(sizes)[firm] * 4
    columns = {"firm": firm, "year": year, "x": x + own[0] * trend, "x2": x2, "x3": x3, "b": own[1], "b2": own[4]}
    return pd.DataFrame(
        columns | {"z": z, "z2": z2, "u": u, "plain": plain + own[2], "serial": plain + own[2] + own[3] * trend}
    )


def outcomes(fit, names=("x", "x2")):
    low, high = fit.confint(names[0]).to_numpy()[0]
    table = fp.linear_hypothesis(fit, [f"{name} = 0" for name in names]).to_frame()
    return {f"cover {names[0]}": low < 0 < high, "size of two": table.iloc[-1, -1] < 0.05}


def clustered(sizes, cluster, rng, small_sample):
    return outcomes(
        fp.feols("serial ~ x + x2 + x3 | firm + year", panel(sizes, rng), cluster=cluster, small_sample=small_sample)
    )


def hetero(sizes, rng, small_sample):
    return outcomes(
        fp.feols("I(b + u * x) ~ x + x2 + x3 | firm", panel(sizes, rng), "hetero", small_sample=small_sample)
    )


def counts(sizes, rng, small_sample):
    data = panel(sizes, rng)
    data["k"] = rng.poisson(np.exp(1 + data.serial / 3))
    return outcomes(fp.fepois("k ~ x + x2 + x3 | firm + year", data, cluster="~ firm", small_sample=small_sample))


def binary(firms, periods, slope, rng, small_sample):
    firm = np.repeat(np.arange(firms), periods)
    x, x2, effect = *rng.normal(size=(2, len(firm))), rng.normal(0, 0.7, firms)[firm]
    y = slope * (x + effect / 2 - x2 / 2) + effect + rng.logistic(size=len(firm)) > 0
    data = {"y": y, "x": x + effect / 2, "x2": x2, "firm": firm}
    low, high = fp.feglm("y ~ x + x2 | firm", data, "logit", small_sample=small_sample).confint("x").to_numpy()[0]
    return {"cover x": low < slope < high}


def random_effects(sizes, rng, small_sample):
    fit = fp.plm("plain ~ x + x2 + b + b2", panel(sizes, rng), model="random", small_sample=small_sample)
    return outcomes(fit, ("b", "b2")) | {"size of Hausman": fit.hausman_test().p_value < 0.05}


def instruments(strength, vcov, rng, small_sample):
    """By R's method, the t interval; with `small_sample`, Anderson and Rubin's set."""
    data = panel([5] * 12, rng).assign(e=lambda d: strength * (d.z + d.z2) + 0.9 * d.u + 0.4 * d.x3)
    fit = fp.ivreg("u ~ x + x2 | e | z + z2", data, small_sample=small_sample)
    pieces = fit.anderson_rubin(vcov=vcov).intervals if small_sample else fit.confint("e", vcov=vcov).to_numpy()
    return {"cover e": any(low < 0 < high for low, high in pieces)}


EQUAL, UNEQUAL = [8] * 8, [3] * 10 + [8] * 7 + [20] * 3
DESIGNS = {
    "feols, 8 equal clusters": functools.partial(clustered, EQUAL, "~ firm"),
    "feols, 20 unequal clusters": functools.partial(clustered, UNEQUAL, "~ firm"),
    "feols, 12 by 10 clusters": functools.partial(clustered, [10] * 12, "~ firm + year"),
    "feols, hetero, 12 groups of 4": functools.partial(hetero, [4] * 12),
    "fepois, 8 equal clusters": functools.partial(counts, EQUAL),
    "feglm, 100 firms by 4": functools.partial(binary, 100, 4, 1),
    "feglm, 1000 firms by 4": functools.partial(binary, 1000, 4, 1),
    "feglm, 500 firms by 8": functools.partial(binary, 500, 8, 1),
    "feglm, 500 firms by 8, strong": functools.partial(binary, 500, 8, 2.5),
    "feglm, 500 firms by 20": functools.partial(binary, 500, 20, 1),
    "random effects, 8 equal groups": functools.partial(random_effects, EQUAL),
    "random effects, 20 unequal groups": functools.partial(random_effects, UNEQUAL),
    "weak instruments": functools.partial(instruments, 0.1, None),
    "weak instruments, 12 clusters": functools.partial(instruments, 0.1, "~ firm"),
}
