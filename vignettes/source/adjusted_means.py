# %% [markdown]
# # From a file to adjusted means, a figure and a table
#
# Do three species of penguin differ in body mass, once sex and the length of the flipper are allowed for? The data
# are from Palmer Station Antarctica LTER and K. Gorman (2020), as R has them. They are written to a file
# first, so that the analysis starts where yours would.

# %%
import tempfile
from pathlib import Path

import pandas as pd

import formulapi as fp

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "penguins.csv")
    fp.data("penguins").to_csv(path, index=False)
    penguins = pd.read_csv(path, usecols=["species", "sex", "flipper_len", "body_mass"]).dropna()
penguins.groupby("species")["body_mass"].agg(["count", "mean"]).round()

# %% [markdown]
# ## The model
#
# On the log scale, a difference between groups is a ratio of masses.

# %%
crude = fp.lm("log(body_mass) ~ species + sex", penguins)
adjusted = crude.update(". ~ . + I(flipper_len / 10)")
fp.partial_anova(adjusted)

# %% [markdown]
# ## Adjusted means
#
# Each species is put at the average flipper, with equal shares of the sexes. `type="response"` undoes the logarithm,
# so these are geometric means in grams, and their comparisons are ratios.

# %%
means = fp.emmeans(adjusted, "~ species", type="response")
means

# %%
means.pairs().confint()

# %% [markdown]
# Gentoo penguins have the longest flippers, so part of their lead goes once that is allowed for. None of them has
# a flipper as short as the average, as the figure shows, so their adjusted mean leans on the model.
#
# ## A figure in grams
#
# `type="original"` draws the data, the curves and the bands in the column's own units. Scheffé's band holds for all
# the curves at once.

# %%
figure = adjusted.plot_fit("flipper_len", by="species", type="original", interval="confidence", simultaneous="scheffe")

# %% [markdown]
# The points are of both sexes, and the curves are for males. A curve is a median. The mean lies a little above it,
# and the interval for one new bird is the same for both.

# %%
bird = {"species": "Gentoo", "sex": "female", "flipper_len": 212}
pd.concat({type: adjusted.predict(bird, "prediction", type=type) for type in ("original", "mean")}).round()

# %% [markdown]
# ## The table
#
# Exponentiated, each coefficient is the factor by which the mass changes.

# %%
table = fp.compare_models(
    crude,
    adjusted,
    names=["Crude", "Adjusted"],
    vcov="HC3",
    conf_int=True,
    exponentiate=True,
    drop="(Intercept)",
    labels={
        "log(body_mass)": "Body mass",
        "speciesChinstrap": "Chinstrap",
        "speciesGentoo": "Gentoo",
        "sexmale": "Male",
        "I(flipper_len/10)": "Flipper, per cm",
    },
    statistics=["nobs", "r_squared"],
    caption="Ratios of body mass, against female Adelie penguins",
)
table

# %% [markdown]
# `table.to_html()` is for a word processor, and `to_latex` for a paper:

# %%
print(table.to_latex("tab:mass"))
