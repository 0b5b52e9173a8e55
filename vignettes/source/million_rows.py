# %% [markdown]
# # A million rows, and Dask
#
# Nothing in the call changes with the size of the table. The manual has the [timings](../docs/performance.md).

# %%
import tempfile

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.distributed import Client

import formulapi as fp

random, n = np.random.default_rng(1), 1_000_000
trips = pd.DataFrame(
    {
        "km": random.gamma(2, 3, n),
        "vehicle": random.choice(["bike", "bus", "car"], n),
        "zone": pd.Series(random.integers(100, size=n)).map("zone {:02}".format),
    }
)
pace = trips["vehicle"].map({"bike": 4, "bus": 3, "car": 2})
trips["minutes"] = 10 + pace * trips["km"] + trips["zone"].str[-1].astype(int) / 2 + random.normal(0, 3, n)

formula = "minutes ~ vehicle * km + zone"
fit = fp.lm(formula, trips)
fit.anova()

# %% [markdown]
# The model matrix would be 1,000,000 × 105 numbers, or 840 MB. It is never built: not to fit, not to predict, and
# not for the leverages.

# %%
fit.predict(trips, interval="prediction").head(3).round(2)

# %%
print(f"The leverages sum to the rank: {fp.hat_values(fit).sum():.6f}")

# %% [markdown]
# ## In partitions
#
# Write the table as a folder of Parquet files, and fit it on two worker processes. Each reduces its partitions to a
# small triangle, so the folder could be larger than memory.

# %%
if __name__ == "__main__":
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with tempfile.TemporaryDirectory() as folder, Client(**options):
        for part in range(8):
            trips[part::8].to_parquet(f"{folder}/{part}.parquet")
        parts = dd.read_parquet(folder)
        spread_out = fp.lm(formula, parts)
        print("The same coefficients:", np.allclose(spread_out.coef, fit.coef, rtol=0, atol=1e-10))

        band = spread_out.predict(parts, interval="prediction")  # lazy, like the residuals
        print(f"Mean width: {(band['upr'] - band['lwr']).mean().compute():.2f} minutes")
