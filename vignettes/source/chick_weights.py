# %% [markdown]
# # Chick weights
#
# Seventy-one chicks were each given one of six feeds, and weighed after six weeks. What does a chick fed on
# sunflower weigh?

# %%
import numpy as np

import formulapi as fp

chickwts = fp.data("chickwts")
fit = fp.lm("weight ~ feed", chickwts)
fit.summary()

# %% [markdown]
# ## The coefficients
#
# The intercept is the mean of the first feed, casein. Every other coefficient is a feed's difference from it.

# %%
means = chickwts.groupby("feed", observed=True)["weight"].mean()
(means - means["casein"]).round(3).to_dict()

# %% [markdown]
# ## A prediction by hand
#
# The row `x0` of the model matrix says which coefficients add up to sunflower's mean.

# %%
sunflower = {"feed": "sunflower"}
x0 = fit.model_matrix(sunflower).iloc[0]
x0.to_dict()

# %% [markdown]
# The estimate is $x_0'\hat\beta$, with variance $x_0'Vx_0$. One new chick also differs from its feed's mean, which
# adds $\sigma^2$.

# %%
estimate = x0 @ fit.coef
mean_variance = x0 @ fit.vcov() @ x0
t = fp.qt(0.975, fit.df_residual)
for name, variance in {"mean": mean_variance, "one chick": mean_variance + fit.sigma**2}.items():
    margin = t * np.sqrt(variance)
    print(f"{name:>9}: {estimate:.2f} ({estimate - margin:.2f}, {estimate + margin:.2f})")

# %% [markdown]
# ## The same by `predict`

# %%
fit.predict(sunflower, interval="confidence").round(2)

# %%
fit.predict(sunflower, interval="prediction").round(2)

# %% [markdown]
# ## The mean against an individual
#
# The mean weight on sunflower is known to about ±32 g, and more chicks would narrow that. One chick's weight is
# known only to ±114 g, and no amount of data would bring that much below ±1.96σ = ±107 g.

# %%
fit.plot_fit()
