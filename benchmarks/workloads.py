"""The benchmark's data, and what each Python tool does with it. peers.R holds R's side."""

import numpy as np
import pandas as pd

LEVELS = {"a": 6, "b": 4, "g": 50, "h": 500}
NEW_ROWS = 500_000


def numerics(count):
    return [f"x{number}" for number in range(1, count + 1)]


# name: rows, numeric columns, factors, right-hand side, the factor that fixest could absorb
SHAPES = {
    "small": (71, [], "a", "a", None),
    "numeric": (1_000_000, numerics(20), "", " + ".join(numerics(20)), None),
    "factors": (1_000_000, ["x"], "abg", "a*b + x + a:x + g", "g"),
    "levels": (200_000, numerics(3), "h", "x1 + x2 + x3 + h", "h"),
    "predict": (1_000_000, ["x"], "abg", "a*b + x + a:x + g", None),
    "logistic": (500_000, numerics(20), "", " + ".join(numerics(20)), None),
    "quantile": (100_000, numerics(10), "", " + ".join(numerics(10)), None),
    "gls": (50_000, numerics(5), "h", " + ".join(numerics(5)), None),
    "manova": (500_000, numerics(12), "", " + ".join(numerics(10)), None),
    "loess": (10_000, ["x"], "", "x", None),
    "lasso": (100_000, numerics(50), "", " + ".join(numerics(50)), None),
    "bootstrap": (1_000, numerics(5), "", " + ".join(numerics(5)), None),
}


def make_data(workload):
    """Factors are text columns."""
    rows, columns, factors, _, _ = SHAPES[workload]
    random = np.random.default_rng(1)
    data = {name: random.normal(size=rows) for name in columns}
    mean = sum((values * random.normal(0, 0.3) for values in data.values()), np.zeros(rows))
    for name in factors:
        codes = random.integers(LEVELS[name], size=rows)
        data[name] = np.array([f"{name}{level:03}" for level in range(LEVELS[name])], object)[codes]
        mean += random.normal(size=LEVELS[name])[codes]
    if workload == "logistic":
        return pd.DataFrame({"y": (random.logistic(mean) > 0).astype(float), **data})
    return pd.DataFrame({"y": random.normal(mean), **data})


def formula_of(workload, absorbed=False):
    *_, terms, absorbable = SHAPES[workload]
    return "y ~ " + (terms.replace(f" + {absorbable}", f" | {absorbable}") if absorbed else terms)


def formulapi_job(workload, formula, data):
    import formulapi as fp

    def small():
        fit = fp.lm(formula, data)
        return str(fit.summary()), fit.predict({"a": "a001"}, interval="prediction")

    if workload == "predict":
        fit, new = fp.lm(formula, data), data.head(NEW_ROWS).copy()
        return lambda: fit.predict(new, interval="prediction")
    return {
        "small": small,
        "logistic": lambda: str(fp.glm(formula, "binomial", data).summary()),
        "quantile": lambda: fp.rq(formula, 0.5, data).coef,
        "gls": lambda: str(fp.gls(formula, data, fp.cor_comp_symm(form="~ 1 | h")).summary()),
        "manova": lambda: str(fp.manova(formula.replace("y", "cbind(y, x11, x12)"), data).summary()),
        "loess": lambda: str(fp.loess(formula, data)),
        "lasso": lambda: fp.cv_glmnet(formula, data).coef,
        "bootstrap": lambda: fp.lm(formula, data).confint(method="bootstrap", n_boot=2000, seed=1),
    }.get(workload, lambda: str(fp.lm(formula, data).summary()))


def statsmodels_job(workload, formula, data):
    import statsmodels.formula.api as smf

    def small():
        fit = smf.ols(formula, data).fit()
        return str(fit.summary()), fit.get_prediction({"a": ["a001"]}).conf_int(obs=True)

    if workload == "predict":
        fit, new = smf.ols(formula, data).fit(), data.head(NEW_ROWS).copy()
        return lambda: fit.get_prediction(new).conf_int(obs=True)
    return {
        "small": small,
        "logistic": lambda: str(smf.logit(formula, data).fit(disp=0).summary()),
    }.get(workload, lambda: str(smf.ols(formula, data).fit().summary()))


def pyfixest_job(workload, formula, data):
    import pyfixest

    def small():
        fit = pyfixest.feols(formula, data, vcov="iid")
        return fit.summary(), fit.predict(data.head(1), interval="prediction")

    if workload == "predict":
        fit, new = pyfixest.feols(formula, data, vcov="iid"), data.head(NEW_ROWS).copy()
        return lambda: fit.predict(new, interval="prediction")
    return {
        "small": small,
        "logistic": lambda: pyfixest.feglm(formula, data, family="logit", vcov="iid").summary(),
    }.get(workload, lambda: pyfixest.feols(formula, data, vcov="iid").summary())


JOBS = {"formulapi": formulapi_job, "statsmodels": statsmodels_job, "pyfixest": pyfixest_job}
