# %% [markdown]
# # Which interval, when the errors are not normal or not constant
#
# `lm`'s prediction interval assumes normal errors of one variance. A confidence interval forgives a wrong shape once
# there are enough rows; a prediction interval never does. The manual has
# [every method's measured coverage](../docs/methods/coverage.md).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import formulapi as fp

random = np.random.default_rng(1)


def simulate(n, noise):
    x = random.uniform(0, 4, n)
    return pd.DataFrame({"x": x, "y": 1 + 2 * x + noise(x)})


# %% [markdown]
# ## Skewed errors
#
# The classical 80% interval covers too much, and its misses nearly all lie above it. Conformal prediction gets the
# level right. The bootstrap also follows the skew.


# %%
def skewed(x):
    return random.exponential(size=len(x)) - 1


train, test = simulate(500, skewed), simulate(5000, skewed)
fit = fp.lm("y ~ x", train)


def misses(band):
    return {"below": (test["y"] < band["lwr"]).mean(), "above": (test["y"] > band["upr"]).mean()}


methods = ["theory", "conformal", "bootstrap"]
sides = pd.DataFrame({m: misses(fit.predict(test, "prediction", 0.8, method=m, seed=1)) for m in methods}).T
fit.coverage(test, level=0.8, method=methods, seed=1).join(sides).round(2)

# %% [markdown]
# ## Unequal variance
#
# Now the noise grows with x. Every method covers near 90% overall, but those of constant width do so by covering
# nearly everything on the left and too little on the right.


# %%
def widening(x):
    return np.exp(0.6 * (x - 2)) * random.normal(size=len(x))


train, test = simulate(500, widening), simulate(5000, widening)
candidates = {
    "lm": (fp.lm("y ~ x", train), None),
    "lm, conformal": (fp.lm("y ~ x", train), "conformal"),
    "hetlm": (fp.hetlm("y ~ x", train, variance="~ x"), None),
    "rq with a spline": (fp.rq("y ~ ns(x, 3)", data=train), None),
}
parts = {"all": test, "x < 1": test[test["x"] < 1], "x > 3": test[test["x"] > 3]}
pd.DataFrame(
    {
        part: {
            name: model.coverage(rows, level=0.9, method=method)["coverage"].iloc[0]
            for name, (model, method) in candidates.items()
        }
        for part, rows in parts.items()
    }
).round(2)

# %%
figure, axes = plt.subplots(2, 2, figsize=(10, 7), sharex=True, sharey=True, layout="constrained")
for ax, (name, (model, method)) in zip(axes.flat, candidates.items(), strict=True):
    model.plot_fit(interval="prediction", level=0.9, method=method, ax=ax)
    ax.set_title(name)

# %% [markdown]
# For the mean, keep `lm` and use a robust covariance or the bootstrap. The classical interval is too wide on the
# left and too narrow on the right.

# %%
fit, ends = candidates["lm"][0], pd.DataFrame({"x": [0, 4]}, index=["x = 0", "x = 4"])
bands = {
    "theory": fit.predict(ends, "confidence"),
    "robust": fit.predict(ends, "confidence", vcov=fp.vcov_hc),
    "wild bootstrap": fit.predict(ends, "confidence", method="bootstrap", resample="wild", seed=1),
}
pd.DataFrame({name: band["upr"] - band["lwr"] for name, band in bands.items()}).round(2)
