# %% [markdown]
# # Confidence against prediction intervals
#
# A confidence interval covers the mean response at some value of the predictors. A prediction interval covers one
# new observation there.
#
# ## Stopping from 19 mph

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import formulapi as fp

cars = fp.data("cars")
stopping = fp.lm("dist ~ speed", cars)
kinds = ["confidence", "prediction"]
pd.concat({kind: stopping.predict({"speed": 19}, interval=kind) for kind in kinds}).round(2)

# %% [markdown]
# Cars at 19 mph stop in 52 to 62 feet on average, but any one car needs from 26 to 89.

# %%
stopping.plot_fit()

# %% [markdown]
# ## The next eruption, after a wait of 80 minutes

# %%
geyser = fp.lm("eruptions ~ waiting", fp.data("faithful"))
pd.concat({kind: geyser.predict({"waiting": 80}, interval=kind) for kind in kinds}).round(4)

# %% [markdown]
# ## Centring
#
# The intercept is the mean response where the predictor is 0. Centre the speed on 19, and the intercept's own
# interval is the confidence interval above.

# %%
fp.lm("dist ~ I(speed - 19)", cars).confint().round(2)

# %% [markdown]
# Centring changes no prediction. The mean in this formula is frozen when the model is fitted; R would take it from
# the new data and give 42.98.

# %%
fp.lm("dist ~ I(speed - mean(speed))", cars).predict({"speed": 19}, interval="prediction").round(2)

# %% [markdown]
# ## Testing the intercept
#
# A car at rest needs no distance, so the intercept should be 0. It is not: its t test, and the same test as a
# comparison of two fits, give p = 0.012. The line is a fair summary from 4 to 25 mph, but not below.

# %%
stopping.update(". ~ . - 1").anova(stopping)

# %% [markdown]
# ## What sets the width
#
# With one predictor, the half-widths are
#
# $$t\,\hat\sigma\sqrt{\frac1n + \frac{(x_0-\bar x)^2}{S_{xx}}} \qquad\text{and}\qquad
# t\,\hat\sigma\sqrt{1 + \frac1n + \frac{(x_0-\bar x)^2}{S_{xx}}}.$$
#
# Both grow with the level, the noise, and the distance from the mean speed of 15.4. Only the first shrinks to zero
# as n grows.

# %%
speeds = pd.DataFrame({"speed": [4, 15.4, 25, 40]}, index=[4, 15.4, 25, 40])
bands = {(kind, level): stopping.predict(speeds, kind, level) for kind in kinds for level in (0.8, 0.95)}
pd.DataFrame({key: band["upr"] - band["fit"] for key, band in bands.items()}).round(1)

# %% [markdown]
# ## A simulation
#
# These are the numbers that R draws from the same seed.

# %%
fp.set_seed(515)
x = fp.rnorm(1000, 0, 10)
y = -3 + 5 * x + fp.rnorm(1000, 0, 100)
fits = {20: fp.lm("y ~ x", subset="1:20"), 1000: fp.lm("y ~ x")}
fits[1000]

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4.2), sharey=True, layout="constrained")
for ax, (n, fit) in zip(axes, fits.items(), strict=True):
    fit.plot_fit(ax=ax)
    ax.set_title(f"n = {n:,}")

# %% [markdown]
# From 20 rows to 1,000 the confidence band all but closes. The prediction band settles at ±1.96σ, and holds 95% of
# the points.

# %%
for n, fit in fits.items():
    widths = [np.ptp(fit.predict({"x": 0}, kind)[["lwr", "upr"]].to_numpy()) for kind in kinds]
    covered = fit.coverage({"x": x, "y": y})["coverage"].iloc[0]
    print(f"n = {n:>4}: widths at x = 0 are {widths[0]:.0f} and {widths[1]:.0f}; {covered:.1%} of all points covered")
