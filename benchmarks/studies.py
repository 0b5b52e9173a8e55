"""The trials of coverage.py. Each simulates one data set and returns the coverage that a method reaches on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import signal, special, stats
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import formulapi as fp

CONTENT = 0.9
RESAMPLES = 999
NEW_ROWS = 50
STEPS, FUTURES = 5, 200
GRID = pd.DataFrame({"x": np.linspace(0.1, 3.9, 20)})


@dataclass(frozen=True)
class Noise:
    """Of mean 0 and variance 1, times a spread that may grow with x."""

    law: object
    growth: float = 0.0

    def spread(self, x):
        return np.exp(self.growth * (np.asarray(x) - 2))

    def sample(self, n, random):
        x = random.uniform(0, 4, n)
        return pd.DataFrame({"x": x, "y": mean(x) + self.spread(x) * self.law.rvs(n, random_state=random)})

    def inside(self, band, x=GRID["x"]):
        """At each x, the chance that a new observation falls in the band."""
        lower, upper = ((band[end] - mean(x)) / self.spread(x) for end in ("lwr", "upr"))
        return np.asarray(self.law.cdf(upper) - self.law.cdf(lower))

    def series(self, n, random):
        """One past of innovations with many futures, a row each. With unequal variance they cluster, as GARCH(1, 1)."""
        past = np.tile(self.law.rvs(n, random_state=random), (FUTURES, 1))
        shocks, variance = np.hstack([past, self.law.rvs((FUTURES, STEPS), random_state=random)]), 1.0
        for step in shocks.T if self.growth else ():
            step *= np.sqrt(variance)
            variance = 0.05 + 0.15 * step**2 + 0.8 * variance
        return shocks


NOISES = {
    "Normal": Noise(stats.norm()),
    "Skewed": Noise(stats.expon(loc=-1)),
    "Heavy-tailed": Noise(stats.t(3, scale=3**-0.5)),
    "Unequal": Noise(stats.norm(), growth=0.6),
}


def mean(x):
    return 1 + 2 * np.asarray(x)


MODELS = {
    "lm": lambda data: fp.lm("y ~ x", data),
    "nls": lambda data: fp.nls("y ~ a + exp(b) * x", data, {"a": 1, "b": 0.7}),
    "rq": lambda data: fp.rq("y ~ x", 0.5, data),
    "intreg": lambda data: fp.intreg("cbind(floor(y), floor(y) + 1) ~ x", data),
    "hetlm": lambda data: fp.hetlm("y ~ x", data, variance="~ x"),
    "rlm": lambda data: fp.rlm("y ~ x", data),
    "tree": lambda data: fp.tree("y ~ x", data, seed=1),
    "forest": lambda data: fp.quantile_forest("y ~ x", data, seed=1),
    "boost": lambda data: fp.quantile_boost("y ~ x", data, seed=1),
    "neighbours": lambda data: fp.learner(KNeighborsRegressor(10), "y ~ x", data),
    "ridge": lambda data: fp.learner(Ridge(0.01), "y ~ x", data),
}


def regression(model, kind, split=False, **options):
    def trial(noise, n, random):
        data = noise.sample(n, random)
        held_out = {"calibration": data[n // 2 :]} if split else {}
        fit = MODELS[model](data[: n // 2] if split else data)
        resamples = {"n_boot": RESAMPLES} if options.get("method") == "bootstrap" else {}
        band = fit.predict(GRID, kind, **{**resamples, "seed": random, **held_out, **options})
        if kind != "confidence":
            return noise.inside(band) >= CONTENT if kind == "tolerance" else noise.inside(band)
        target = mean(GRID["x"]) + (noise.law.median() * noise.spread(GRID["x"]) if model == "rq" else 0)
        return np.asarray((band["lwr"] <= target) & (target <= band["upr"]))

    return trial


def leaf_means(noise, n, random):
    fine = pd.DataFrame({"x": np.linspace(0, 4, 4001)})
    band = MODELS["tree"](noise.sample(n, random)).predict(fine, "confidence")
    target = pd.Series(mean(fine["x"])).groupby(band["fit"]).transform("mean")
    return np.asarray((band["lwr"] <= target) & (target <= band["upr"]))


def one_sample(kind, method):
    def trial(noise, n, random):
        data = noise.sample(n, random)
        band = fp.sample_interval(data["y"] - mean(data["x"]), kind, method=method)
        if kind == "confidence":
            return band["lwr"] <= (0 if method == "normal" else noise.law.median()) <= band["upr"]
        inside = noise.inside({end: band[end] + mean(GRID["x"]) for end in ("lwr", "upr")}).mean()
        return inside >= CONTENT if kind == "tolerance" else inside

    return trial


def generalised(family, kind):
    """Data of the family itself; the noise plays no part."""

    def law(x):
        return {
            "poisson": stats.poisson(np.exp(3 + x / 2)),
            "binomial": stats.binom(200, special.expit(x / 2 - 1)),
            "Gamma": stats.gamma(4, scale=np.exp(x / 2) / 4),
        }[family]

    def trial(noise, n, random):
        trials = 200 if family == "binomial" else 1
        x, truth = random.uniform(0, 4, n), law(GRID["x"].to_numpy())
        data = {"x": x, "y": law(x).rvs(random_state=random) / trials}
        fit = fp.glm("y ~ x", fp.Gamma("log") if family == "Gamma" else family, data, weights=str(trials))
        lower, upper = (fit.predict(GRID, kind, type="response")[["lwr", "upr"]] * trials).to_numpy().T
        if kind == "confidence":
            return (lower <= truth.mean()) & (truth.mean() <= upper)
        return truth.cdf(upper + 1e-9) - truth.cdf(lower - 1e-9)

    return trial


def several_predictors(fit_to, response="normal", kinds=("coefficients", "confidence", "prediction"), **options):
    """One fit's default intervals for the slopes, the mean and a new observation, where its assumptions hold."""

    def trial(rows, predictors, random):
        old, new = (pd.DataFrame(random.normal(size=(n, predictors))).add_prefix("x") for n in (rows, NEW_ROWS))
        slope = predictors**-0.5
        law, truth = (RESPONSES[response](slope * table.sum(axis=1), table["x0"]) for table in (old, new))
        fit, found = fit_to(old.assign(y=law.rvs(random_state=random))), np.full(3, np.nan)
        if "coefficients" in kinds:
            lower, upper = fit.confint().to_numpy()[1:].T
            found[0] = np.mean((lower <= slope) & (slope <= upper))
        if "confidence" in kinds:
            _, lower, upper = fit.predict(new, "confidence", type="response", seed=random, **options).to_numpy().T
            target = truth.ppf(fit.tau) if isinstance(fit, fp.QuantileFit) else truth.mean()
            found[1] = np.mean((lower <= target) & (target <= upper))
        if "prediction" in kinds:
            _, lower, upper = fit.predict(new, "prediction").to_numpy().T
            found[2] = np.mean(truth.cdf(upper + 1e-9) - truth.cdf(lower - 1e-9))
        return found

    return trial


def correlated(structure, size=None, method="REML"):
    """Errors and predictors with a correlation of 0.5, in one series or in groups of this size."""

    def trial(rows, predictors, random):
        times, groups = np.arange(rows), np.arange(rows) // (size or rows)
        lags = np.abs(times - times[:, None]).clip(max=1 if structure is fp.cor_comp_symm else None)
        root = np.linalg.cholesky(0.5**lags * (groups == groups[:, None]))
        old = pd.DataFrame(root @ random.normal(size=(rows, predictors))).add_prefix("x")
        new, slope = pd.DataFrame(random.normal(size=(NEW_ROWS, predictors))).add_prefix("x"), predictors**-0.5
        spread, new_spread = (np.exp(table["x0"] / 4 * bool(size)) for table in (old, new))
        data = old.assign(y=slope * old.sum(axis=1) + spread * (root @ random.normal(size=rows)), group=groups)
        weights = fp.var_exp(form="~ x0") if size else None
        fit = fp.gls("y ~ . - group", data, structure(form="~ 1 | group"), weights, method=method)
        lower, upper = fit.confint().to_numpy()[1:].T
        truth = stats.norm(slope * new.sum(axis=1), new_spread)
        return [np.mean((lower <= slope) & (slope <= upper)), *bands_cover(fit, new, truth)]

    return trial


def local(rows, predictors, random):
    """loess on up to four of the predictors, judged within their range."""
    old, new = (pd.DataFrame(random.normal(size=(n, min(predictors, 4)))).add_prefix("x") for n in (rows, NEW_ROWS))
    new = new[((new >= old.min()) & (new <= old.max())).all(axis=1)]
    fit = fp.loess("y ~ .", old.assign(y=random.normal(old.sum(axis=1) / 2)))
    return [np.nan, *bands_cover(fit, new, stats.norm(new.sum(axis=1) / 2))]


def bands_cover(fit, new, truth):
    mean, one = (fit.predict(new, kind) for kind in ("confidence", "prediction"))
    inside = (mean["lwr"] <= truth.mean()) & (truth.mean() <= mean["upr"])
    return inside.mean(), np.mean(truth.cdf(one["upr"]) - truth.cdf(one["lwr"]))


def cross_validated(data):
    return fp.cv_glmnet("y ~ .", data, foldid=np.arange(len(data)) % 10)


RESPONSES = {
    "normal": lambda eta, x: stats.norm(eta),
    "unequal": lambda eta, x: stats.norm(eta, np.exp(x / 4)),
    "heavy": lambda eta, x: stats.t(3, eta),
    "overdispersed": lambda eta, x: stats.nbinom(2, 2 / (2 + np.exp(2 + eta))),
    "curved": lambda eta, x: stats.norm(np.exp(2 + eta)),
    "poisson": lambda eta, x: stats.poisson(np.exp(1 + eta)),
    "binary": lambda eta, x: stats.bernoulli(special.expit(eta)),
    "Gamma": lambda eta, x: stats.gamma(4, scale=np.exp(eta) / 4),
}


def classes(model):
    """The intervals of the slopes and of the probabilities of three classes, where the model holds."""

    def chances(eta):
        if model is fp.multinom:
            return special.softmax(np.outer(eta, [0, 1, 1]), axis=1)
        return np.diff(special.expit([-0.8, 0.8] - eta[:, None]), prepend=0, append=1)

    def trial(rows, predictors, random):
        old, new = (pd.DataFrame(random.normal(size=(n, predictors))).add_prefix("x") for n in (rows, NEW_ROWS))
        slope = predictors**-0.5
        law, truth = (chances(slope * table.to_numpy().sum(axis=1)) for table in (old, new))
        fit = model("y ~ .", old.assign(y=random.multinomial(1, law).argmax(axis=1)))
        lower, upper = fit.confint().filter(like="x", axis=0).to_numpy().T
        _, low, high = fit.predict(new, "confidence").to_numpy().reshape(NEW_ROWS, 3, 3).transpose(2, 0, 1)
        return np.mean((lower <= slope) & (slope <= upper)), np.mean((low <= truth) & (truth <= high)), np.nan

    return trial


def exponential_curve(data):
    names = data.columns.drop("y")
    terms = " + ".join(f"b{name} * {name}" for name in names)
    return fp.nls(f"y ~ exp(a + {terms})", data, {"a": 2} | {f"b{name}": 0.4 for name in names})


def brackets(data):
    """One unit wide, and open above 1."""
    lower = np.floor(data["y"]).clip(upper=1)
    return fp.intreg("cbind(lo, hi) ~ .", data.drop(columns="y").assign(lo=lower, hi=(lower + 1).where(lower < 1)))


def learned(model, *arguments, kind="prediction", **options):
    return several_predictors(lambda data: model(*arguments, "y ~ .", data, **options), kinds=[kind], n_boot=79)


def recursion(*weights):
    """Each value is its innovation plus these multiples of the values before it."""
    return lambda shocks: signal.lfilter([1], [1, *-np.array(weights)], shocks)


walk = recursion(1)
SERIES = {
    "naive": (walk, fp.naive),
    "seasonal": (recursion(0, 0, 0, 1), lambda y: fp.naive(y, period=4)),
    "drift": (lambda shocks: walk(shocks + 0.3), lambda y: fp.naive(y, drift=True)),
    "gbm": (lambda shocks: np.exp(walk(0.001 + 0.02 * shocks)), fp.gbm),
    "arima": (recursion(0.6), lambda y: fp.arima(y, (1, 0, 0))),
    "garch": (recursion(0.6), lambda y: fp.arima(y, (1, 0, 0), garch=(1, 1))),
}


def forecast(name):
    def trial(noise, n, random):
        make, fit = SERIES[name]
        paths = make(noise.series(n, random))
        lower, upper = fit(paths[0, :n]).predict(h=STEPS, interval="prediction")[["lwr", "upr"]].to_numpy().T
        return np.mean((lower <= paths[:, n:]) & (paths[:, n:] <= upper), axis=0)

    return trial


BOOT = {"method": "bootstrap"}
# For each table and row: the trial, and how many to run. Slow methods get fewer.
STUDIES = {
    "Prediction intervals": {
        "lm, theory": (regression("lm", "prediction"), 500),
        "lm, bayes": (regression("lm", "prediction", method="bayes"), 500),
        "lm, bootstrap": (regression("lm", "prediction", **BOOT), 100),
        "lm, conformal (jackknife+)": (regression("lm", "prediction", method="conformal"), 400),
        "lm, conformal (split in half)": (regression("lm", "prediction", True, method="conformal"), 400),
        "lm, residual": (regression("lm", "prediction", method="residual"), 400),
        "nls": (regression("nls", "prediction"), 150),
        "rq, conformal": (regression("rq", "prediction"), 25),
        "rq, raw quantiles": (regression("rq", "prediction", method="quantile"), 150),
        "intreg": (regression("intreg", "prediction"), 150),
        "hetlm": (regression("hetlm", "prediction"), 50),
        "rlm, conformal": (regression("rlm", "prediction"), 40),
        "tree, conformal": (regression("tree", "prediction"), 60),
        "quantile_forest, conformal": (regression("forest", "prediction"), 12),
        "quantile_forest, raw quantiles": (regression("forest", "prediction", method="quantile"), 12),
        "quantile_boost, conformal": (regression("boost", "prediction"), 12),
        "quantile_boost, raw quantiles": (regression("boost", "prediction", method="quantile"), 12),
        "learner (10 neighbours), conformal": (regression("neighbours", "prediction"), 60),
        "learner (10 neighbours), bootstrap": (regression("neighbours", "prediction", **BOOT, n_boot=199), 20),
        "sample_interval, normal": (one_sample("prediction", "normal"), 1000),
        "sample_interval, nonparametric": (one_sample("prediction", "nonparametric"), 1000),
    },
    "Confidence intervals": {
        "lm, theory": (regression("lm", "confidence"), 2000),
        "lm, bayes": (regression("lm", "confidence", method="bayes"), 2000),
        "lm, vcov_hc": (regression("lm", "confidence", vcov=fp.vcov_hc), 1000),
        "lm, bootstrap (cases)": (regression("lm", "confidence", **BOOT), 500),
        "lm, bootstrap (cases, BCa)": (regression("lm", "confidence", **BOOT, bca=True), 500),
        "lm, bootstrap (residual)": (regression("lm", "confidence", **BOOT, resample="residual"), 500),
        "lm, bootstrap (wild)": (regression("lm", "confidence", **BOOT, resample="wild"), 500),
        "nls": (regression("nls", "confidence"), 500),
        "rq (the median)": (regression("rq", "confidence"), 200),
        "intreg": (regression("intreg", "confidence"), 200),
        "hetlm": (regression("hetlm", "confidence"), 200),
        "tree (the leaf's mean)": (leaf_means, 300),
        "learner (ridge), bootstrap": (regression("ridge", "confidence", **BOOT, n_boot=79), 200),
        "sample_interval, normal": (one_sample("confidence", "normal"), 3000),
        "sample_interval, nonparametric (the median)": (one_sample("confidence", "nonparametric"), 4000),
    },
    "Tolerance intervals": {
        "lm, theory": (regression("lm", "tolerance"), 500),
        "lm, theory (one side)": (regression("lm", "tolerance", side="upper"), 1500),
        "lm, bootstrap": (regression("lm", "tolerance", **BOOT, n_boot=99), 400),
        "sample_interval, normal": (one_sample("tolerance", "normal"), 1000),
        "sample_interval, nonparametric": (one_sample("tolerance", "nonparametric"), 4000),
    },
    "Forecasts": {
        "naive": (forecast("naive"), 300),
        "seasonal naive": (forecast("seasonal"), 300),
        "drift": (forecast("drift"), 300),
        "gbm": (forecast("gbm"), 300),
        "arima": (forecast("arima"), 100),
        "arima with GARCH errors": (forecast("garch"), 30),
    },
    "glm, on data of its own family": {
        f"{family}, {kind}": (generalised(family, kind), 1000 if kind == "confidence" else 150)
        for family in ("poisson", "binomial", "Gamma")
        for kind in ("confidence", "prediction")
    },
}
SEVERAL_PREDICTORS = {
    "lm": (several_predictors(lambda data: fp.lm("y ~ .", data)), 300),
    "glm, poisson": (several_predictors(lambda data: fp.glm("y ~ .", "poisson", data), "poisson"), 100),
    "glm, binary": (several_predictors(lambda data: fp.glm("y ~ .", "binomial", data), "binary"), 100),
    "glm, Gamma": (several_predictors(lambda data: fp.glm("y ~ .", fp.Gamma("log"), data), "Gamma"), 100),
    "glm, quasi": (several_predictors(lambda data: fp.glm("y ~ .", fp.quasi("log", "mu^2"), data), "Gamma"), 100),
    "glm, known theta": (
        several_predictors(lambda data: fp.glm("y ~ .", fp.negative_binomial(2), data), "overdispersed"),
        100,
    ),
    "nls": (several_predictors(exponential_curve, "curved"), 100),
    "rq, tau = 0.5": (several_predictors(lambda data: fp.rq("y ~ .", 0.5, data)), 100),
    "rq, tau = 0.9": (several_predictors(lambda data: fp.rq("y ~ .", 0.9, data)), 100),
    "intreg": (several_predictors(brackets), 300),
    "hetlm": (several_predictors(lambda data: fp.hetlm("y ~ .", data), "unequal"), 200),
    "glm_nb": (several_predictors(lambda data: fp.glm_nb("y ~ .", data), "overdispersed"), 100),
    "polr": (classes(fp.polr), 150),
    "multinom": (classes(fp.multinom), 300),
    "rlm": (several_predictors(lambda data: fp.rlm("y ~ .", data), "heavy"), 150),
    "gls, one AR(1) series": (correlated(fp.cor_ar1), 200),
    "gls, AR(1) in fives": (correlated(fp.cor_ar1, 5), 200),
    "gls, compound symmetry": (correlated(fp.cor_comp_symm, 5), 200),
    "gls, the same by ML": (correlated(fp.cor_comp_symm, 5, "ML"), 200),
    "loess": (local, 200),
    "glmnet, lasso": (learned(fp.glmnet, lambda_=0.1), 60),
    "cv_glmnet": (several_predictors(cross_validated, kinds=["prediction"]), 60),
    "tree": (learned(fp.tree, seed=1), 20),
    "quantile_forest": (learned(fp.quantile_forest, seed=1), 4),
    "quantile_boost": (learned(fp.quantile_boost, seed=1), 4),
    "learner (10 neighbours)": (learned(fp.learner, KNeighborsRegressor(10)), 30),
    "learner (ridge)": (learned(fp.learner, Ridge(0.01), kind="confidence"), 50),
}
