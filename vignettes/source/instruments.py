# %% [markdown]
# # The demand for cigarettes: instruments in a panel
#
# Price and quantity are set together, so a regression of one on the other is no demand curve. Taxes move the price and,
# one hopes, nothing else. This reproduces table 12.1 of Stock and Watson's *Introduction to Econometrics*.
#
# The data are Jonathan Gruber's, for 48 US states in 1985 and 1995, by way of `CigarettesSW` in R's AER package. Run
# this from the repository's root.

# %%
import numpy as np
import pandas as pd

import formulapi as fp

raw = pd.read_csv("vignettes/data/cigarettes.csv", index_col=["year", "state"])
states = pd.DataFrame(
    {
        "packs": np.log(raw.packs),
        "price": np.log(raw.price / raw.cpi),
        "income": np.log(raw.income / raw.population / raw.cpi),
        "sales_tax": (raw.taxs - raw.tax) / raw.cpi,
        "excise": raw.tax / raw.cpi,
    }
)
changes = states.loc[1995] - states.loc[1985]

# %% [markdown]
# ## The table
#
# Ten-year changes remove whatever is constant in a state. Each column takes other instruments for the price.

# %%
instruments = {"sales tax": "sales_tax", "excise": "excise", "both": "sales_tax + excise"}
fits = [fp.ivreg(f"packs ~ income | price | {taxes}", changes) for taxes in instruments.values()]
fp.compare_models(*fits, names=list(instruments), vcov="HC1", statistics="nobs", digits=2, stars=[0.05, 0.01])

# %% [markdown]
# The book has elasticities of −0.94 (0.21), −1.34 (0.23) and −1.20 (0.20), and first-stage F statistics of 33.7, 107.2
# and 88.6.
#
# ## Are both taxes valid?

# %%
fits[2].summary().diagnostics.round(3)

# %% [markdown]
# The last row is the book's J statistic, 4.93, here referred to F. The two taxes give different elasticities, so at
# least one is not exogenous. Take the sales tax. Its first stage is strong, so Anderson and Rubin's set, which would
# hold even if it were not, is close to the usual interval.

# %%
fits[0].anderson_rubin(vcov="HC1")

# %% [markdown]
# ## The same, with fixed effects
#
# With two years, absorbing the state and the year is the same as taking changes. It also serves for any number of years
# and millions of rows.

# %%
fp.feols("packs ~ income | state + year | price ~ sales_tax", states.reset_index(), cluster="~ state")
