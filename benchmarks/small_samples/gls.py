"""gls and hetlm. The response depends on none of the predictors; neither model's tests depend on the true mean."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import signal

import formulapi as fp


def measures(fit, joint):
    """Each predictor's interval, and the joint test of some."""
    outcomes = {"cover": (fit.tidy()["p_value"][1:] > 0.05).mean()}
    return outcomes | {"size of a joint test": fp.linear_hypothesis(fit, joint).to_frame().iloc[-1, -1] < 0.05}


def panel(random, small_sample, groups, size, structure, correlation):
    """Two predictors vary between the groups, and two within. Every other group lacks its last row."""
    group, time = np.divmod(np.arange(groups * size), size)
    lags = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    root = np.linalg.cholesky(correlation ** (lags if structure is fp.cor_ar1 else lags > 0))
    data = pd.DataFrame(np.hstack([random.normal(size=(groups, 2))[group], random.normal(size=(len(group), 2))]))
    data = data.set_axis(list("abcd"), axis=1).assign(g=group, t=time)
    data["y"] = (random.normal(size=(groups, size)) @ root.T).ravel()
    data = data[(time < size - 1) | (group % 2 == 0)]
    fit = fp.gls("y ~ a + b + c + d", data, structure(form="~ t | g"), small_sample=small_sample)
    return measures(fit, ["a", "b", "c"])


def series(random, small_sample, rows, correlation):
    """The predictors are a trend and two series like the errors."""
    a, b, y = signal.lfilter([1], [1, -correlation], random.normal(size=(3, rows + 50)))[:, 50:]
    data = {"a": a, "b": b, "t": np.arange(rows), "y": y}
    return measures(fp.gls("y ~ a + b + t", data, fp.cor_ar1(), small_sample=small_sample), ["a", "b", "t"])


def unequal_groups(random, small_sample, size):
    data = pd.DataFrame(random.normal(size=(3 * size, 3)), columns=list("aby")).assign(g=np.repeat(list("pqr"), size))
    data["y"] *= np.repeat([1, 2, 4], size)
    fit = fp.gls("y ~ a + b + g", data, weights=fp.var_ident(form="~ 1 | g"), small_sample=small_sample)
    return measures(fit, ["gq", "gr"])


def log_variance(random, small_sample, rows, variance, method="REML"):
    data = pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcdy"))
    data["y"] *= np.exp(data["a"] / 4)
    fit = fp.hetlm("y ~ a + b + c + d", data, variance, method=method, small_sample=small_sample)
    of_variance = fit.summary().variance_coefficients["p-value"].iloc[2:]
    return measures(fit, ["a", "b", "c"]) | {"size for the variance": (of_variance < 0.05).mean()}


def nested(random, small_sample, rows):
    """The larger fit has two more terms in both the mean and the variance."""
    data = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcy"))
    small, large = (fp.hetlm(formula, data, small_sample=small_sample) for formula in ("y ~ a", "y ~ a + b + c"))
    return {"size of anova": small.anova(large).to_frame().iloc[-1, -1] < 0.05}


DESIGNS = {
    "compound symmetry, 6 groups of 4": partial(panel, groups=6, size=4, structure=fp.cor_comp_symm, correlation=0.5),
    "AR(1), 8 groups of 5": partial(panel, groups=8, size=5, structure=fp.cor_ar1, correlation=0.7),
    "AR(1), one series of 30": partial(series, rows=30, correlation=0.6),
    "3 variances, 6 rows each": partial(unequal_groups, size=6),
    "hetlm, 20 rows, 2 in the variance": partial(log_variance, rows=20, variance="~ a + b"),
    "hetlm, 25 rows, 4 in the variance": partial(log_variance, rows=25, variance="~ ."),
    "hetlm by ML, 25 rows, 2 in the variance": partial(log_variance, rows=25, variance="~ a + b", method="ML"),
    "hetlm, 25 rows, nested in both formulas": partial(nested, rows=25),
}
