# %% [markdown]
# # A cancer trial: survival analysis
#
# The Veterans' Administration randomised 137 men with advanced lung cancer to standard or test chemotherapy. Did the
# test treatment prolong life, and what can a new patient expect? The data are from Kalbfleisch and Prentice (1980),
# *The Statistical Analysis of Failure Time Data*, by way of R's survival package.

# %%
from pathlib import Path

import pandas as pd

import formulapi as fp

trial = pd.read_csv(next(Path().rglob("veteran.csv")))
trial["arm"] = trial["trt"].map({1: "standard", 2: "test"})
curves = fp.survfit("Surv(time, status) ~ arm", trial)
curves.restricted_mean(365)

# %%
curves.plot(xscale=30.44, xlim=(-0.5, 18), times=range(0, 19, 3), xlab="Months", labels=["Standard", "Test"])

# %% [markdown]
# The medians differ, but the curves cross, and the mean days lived in the first year are alike. The log-rank test,
# within each type of tumour, finds no difference.

# %%
fp.survdiff("Surv(time, status) ~ arm + strata(celltype)", trial)

# %% [markdown]
# ## A Cox model
#
# `karno` is Karnofsky's score of how well a patient manages, from 0 to 100.

# %%
fit = fp.coxph("Surv(time, status) ~ arm + karno + age + celltype", trial)
fp.cox_zph(fit)

# %% [markdown]
# The hazards are not proportional. The score, taken at entry, matters less as time passes.

# %%
fp.cox_zph(fit).plot("karno")

# %% [markdown]
# Strata give each type of tumour its own baseline. The score's hazard ratio is then an average over the follow-up.

# %%
stratified = fit.update(". ~ . - celltype + strata(celltype)")
stratified.summary()

# %% [markdown]
# The treatment's hazard ratio has limits on both sides of 1. On patients that it has not seen, the model orders about
# seven pairs in ten correctly.

# %%
fp.cross_validate(stratified, 5, seed=1)

# %% [markdown]
# ## A prognosis
#
# The chance to be alive after 90 days, for a frail and a fit patient:

# %%
new = pd.DataFrame({"karno": [40, 80], "age": 60, "arm": "standard", "celltype": "large"}, ["frail", "fit"])
stratified.predict(new, "confidence", times=90).round(2)

# %% [markdown]
# One patient's own time is far less certain. Here are the median days, and a range that holds for four in five.

# %%
stratified.predict(new, "prediction", level=0.8)

# %% [markdown]
# A log-logistic model lets hazard ratios fade with time, and fits better than the Weibull.

# %%
weibull = fp.survreg(fit.formula, trial)
loglogistic = weibull.update(dist="loglogistic")
round(weibull.aic, 1), round(loglogistic.aic, 1)

# %%
loglogistic.predict(new, "prediction", level=0.8).round()
