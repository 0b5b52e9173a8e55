# %% [markdown]
# # Growth curves: a mixed model
#
# Fifty chicks, each on one of four diets, were weighed up to twelve times. Does the diet change how fast they grow, and
# what will a chick weigh?

# %%
import formulapi as fp

chicks = fp.data("ChickWeight")
fit = fp.lmer("log(weight) ~ Time + I(Time^2) + Time:Diet + (Time | Chick)", chicks)
fit.var_corr()

# %% [markdown]
# `(Time | Chick)` gives each chick its own intercept and slope. The chicks hatched before they were fed, so diet enters
# only through the slope. Do they need slopes of their own?

# %%
parallel = fit.update(". ~ . - (Time | Chick) + (1 | Chick)")
fit.anova(parallel)

# %% [markdown]
# ## The diets
#
# Diets were given to chicks, not to weighings. The test has about as many degrees of freedom as there are chicks.

# %%
fit.anova()

# %% [markdown]
# `lm` takes the 578 weighings as independent, and is far too sure.

# %%
fp.lm("log(weight) ~ Time + I(Time^2) + Time:Diet", chicks).anova()

# %% [markdown]
# ## The chicks
#
# Each chick's departure from its diet's curve. Those that died early are the least well known.

# %%
fit.ranef().plot()

# %% [markdown]
# ## Three predictions
#
# The typical chick on diet 1 at day 20, in grams:

# %%
day = {"Time": 20, "Diet": "1"}
fit.predict(day, "confidence", re_form="~0", type="original").round()

# %% [markdown]
# One weighing of chick 5, whose curve we know, and one of a chick that we have not seen:

# %%
fit.predict({**day, "Chick": ["5", "new"]}, "prediction", allow_new_levels=True, type="original").round()

# %% [markdown]
# More chicks would narrow the first interval, but hardly the last: most of its width is the difference between chicks.
