# %% [markdown]
# # Forecast intervals
#
# A series model takes `h=` steps in place of new data, and carries on the series' own index.
#
# ## A random walk
#
# The naive forecast is the last value. Its interval widens with the square root of the horizon.

# %%
import numpy as np
import pandas as pd

import formulapi as fp

huron = fp.data("LakeHuron")
fp.naive(huron).predict(h=4, interval="prediction").round(2)

# %% [markdown]
# ## ARIMA
#
# The lake does not wander for ever. An autoregression returns to its mean, so its interval levels off. The
# interval allows for the error of the estimates, which R's does not.

# %%
lake = fp.arima(huron, order=(2, 0, 0))
lake.predict(h=4, interval="prediction").round(2)

# %%
lake.plot(h=20)

# %% [markdown]
# ## Seasons, and checking on held-out months
#
# Fit to all but the last two years of airline passengers, on the log scale. All three cover the months that
# followed, but the airline model does so with the narrowest interval and the best score.

# %%
passengers = np.log(fp.data("AirPassengers"))
past, future = passengers[:-24], passengers[-24:]
models = {
    "naive": fp.naive(past),
    "seasonal naive": fp.naive(past, period=12),
    "airline": fp.arima(past, order=(0, 1, 1), seasonal=(0, 1, 1)),
}
pd.concat({name: model.coverage(future) for name, model in models.items()}).droplevel(1).round(2)

# %%
models["airline"].plot(h=24)

# %% [markdown]
# ## Prices and their volatility
#
# Geometric Brownian motion is a random walk in the logarithm, so its interval is skewed and stays positive.

# %%
dax = fp.data("EuStockMarkets")["DAX"]
fp.gbm(dax).predict(h=250, interval="prediction").tail(1).round(0)

# %% [markdown]
# Its constant variance is wrong for daily returns: calm and stormy weeks cluster. This series ends in a storm, so
# GARCH errors give a wider interval for tomorrow, which narrows as the storm is expected to pass.

# %%
returns = 100 * np.log(dax).diff().dropna()
fits = {"constant": fp.arima(returns, order=(1, 0, 0)), "GARCH": fp.arima(returns, order=(1, 0, 0), garch=(1, 1))}
errors = pd.DataFrame({name: fit.predict(h=100, se_fit=True)["se_fit"].to_numpy() for name, fit in fits.items()})
errors.set_axis(range(1, 101)).loc[[1, 10, 100]].rename_axis("days ahead").round(1)
