# %% [markdown]
# # Porting an R analysis
#
# Each step is shown in R, then in Python. The [four rules](../docs/from-r/porting-by-hand.md) do the translation.
#
# ## From the file
#
# First make the file that an R user might have: New York's air quality in 1973, as `write.csv` saves it.

# %%
import tempfile
from pathlib import Path

import formulapi as fp
from formulapi.r import *

folder = tempfile.TemporaryDirectory()
path = Path(folder.name) / "air.csv"
fp.data("airquality").to_csv(path, na_rep="NA")

# %% [markdown]
# ```r
# air <- read.csv("air.csv", row.names = 1)
# fit <- lm(log(Ozone) ~ Solar.R + Wind + Temp + factor(Month), data = air, na.action = na.exclude)
# summary(fit)
# ```

# %%
air = read_csv(path, row_names=1)
fit = lm("log(Ozone) ~ Solar.R + Wind + Temp + factor(Month)", data=air, na_action="na.exclude")
summary(fit)

# %% [markdown]
# ## Choosing terms
#
# ```r
# drop1(fit, test = "F")
# smaller <- update(fit, . ~ . - factor(Month))
# ```

# %%
smaller = update(fit, ". ~ . - factor(Month)")
drop1(fit, test="F")

# %% [markdown]
# ## Diagnostics
#
# ```r
# par(mfrow = c(2, 2)); plot(smaller)
# head(sort(cooks.distance(smaller), decreasing = TRUE), 3)
# ```

# %%
plot(smaller)

# %%
cooks_distance(smaller).nlargest(3).round(3)

# %% [markdown]
# Day 21 (label 20) had an ozone of 1. The variance is not constant either, so use robust standard errors.
#
# ```r
# library(lmtest); library(sandwich)
# bptest(smaller)
# coeftest(smaller, vcov = vcovHC(smaller))
# ```

# %%
bptest(smaller)

# %%
coeftest(smaller, vcov=vcovHC(smaller))

# %% [markdown]
# ## A glm
#
# How likely is a day above 60 parts per billion?
#
# ```r
# high <- glm(I(Ozone > 60) ~ Wind + Temp, family = binomial, data = air)
# summary(high)
# predict(high, data.frame(Wind = 8, Temp = c(80, 90)), type = "response")
# ```

# %%
high = glm("I(Ozone > 60) ~ Wind + Temp", family=binomial, data=air)
summary(high)

# %% [markdown]
# R's `predict.glm` has no intervals. Here they are one more argument.

# %%
predict(high, {"Wind": 8, "Temp": [80, 90]}, type="response", interval="confidence").round(3)

# %%
folder.cleanup()
high.plot_fit("Temp")
