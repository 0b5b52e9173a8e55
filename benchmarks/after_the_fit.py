"""The trials of coverage.py for simultaneous and inverse intervals, functions of coefficients and original units."""

import numpy as np
import pandas as pd
from studies import GRID, MODELS, mean

import formulapi as fp

FEW = GRID[::9]
UNKNOWNS = np.array([0.5, 2, 3.5])


def holds(bounds, truth):
    lower, upper = np.asarray(bounds)[:, -2:].T
    return (lower <= np.asarray(truth)) & (np.asarray(truth) <= upper)


def whole_curve(model, simultaneous, **options):
    def trial(noise, n, random):
        band = MODELS[model](noise.sample(n, random)).predict(GRID, "confidence", simultaneous=simultaneous, **options)
        return holds(band, mean(GRID["x"]) + (model == "rq") * noise.law.median() * noise.spread(GRID["x"])).all()

    return trial


def new_observations(simultaneous):
    def trial(noise, n, random):
        band = MODELS["lm"](noise.sample(n, random)).predict(FEW, "prediction", simultaneous=simultaneous)
        return noise.inside(band, FEW["x"]).prod()

    return trial


def coefficients(simultaneous):
    return lambda noise, n, random: holds(
        MODELS["lm"](noise.sample(n, random)).confint(simultaneous=simultaneous), [1, 2]
    ).all()


def inverse(model, interval):
    def trial(noise, n, random):
        fit, x = MODELS[model](noise.sample(n, random)), np.repeat(UNKNOWNS, 30 if interval == "prediction" else 1)
        y = mean(x) + (interval == "prediction") * noise.spread(x) * noise.law.rvs(len(x), random_state=random)
        return holds(fp.inverse_predict(fit, y, interval), x)

    return trial


def hypothesis(noise, n, random):
    return holds(fp.linear_hypothesis(MODELS["lm"](noise.sample(n, random)), "(Intercept) + 3 * x").confint(), 7)


def ratio(noise, n, random):
    return holds(fp.delta_method(MODELS["lm"](noise.sample(n, random)), "Intercept / x").to_frame(), 0.5)


def lack_of_fit(noise, n, random):
    x = np.arange(n) % 5
    data = {"x": x, "y": mean(x) + noise.spread(x) * noise.law.rvs(n, random_state=random)}
    return fp.lack_of_fit(MODELS["lm"](data))["Pr(>F)"].iloc[0] > 0.05


def smeared(formula, inverse):
    """The transformed response is 4 + y / 2. The true mean is over the noise's central 99.99%."""

    def trial(noise, n, random):
        data, x = noise.sample(n, random), GRID["x"].to_numpy()[:, None]
        fit = fp.lm(formula, pd.DataFrame({"x": data["x"], "y": inverse(4 + data["y"] / 2)}))
        errors = noise.spread(x) * noise.law.ppf((np.arange(10_000) + 0.5) / 10_000)
        return holds(fit.predict(GRID, "confidence", type="mean"), inverse(4 + (mean(x) + errors) / 2).mean(axis=1))

    return trial


STUDIES = {
    "Simultaneous intervals": {
        "lm, the curve, scheffe": (whole_curve("lm", "scheffe"), 1000),
        "lm, the curve, bonferroni": (whole_curve("lm", "bonferroni"), 500),
        "lm, the curve, mvt": (whole_curve("lm", "mvt"), 200),
        "lm, the curve, scheffe with HC3": (whole_curve("lm", "scheffe", vcov="HC3"), 1000),
        **{
            f"{name}, the curve, scheffe": (whole_curve(name, "scheffe"), 200)
            for name in ("nls", "rq", "intreg", "hetlm")
        },
        "lm, 3 observations, bonferroni": (new_observations("bonferroni"), 100),
        "lm, 3 observations, scheffe": (new_observations("scheffe"), 100),
        "lm, 3 observations, mvt": (new_observations("mvt"), 100),
        "lm, coefficients, bonferroni": (coefficients("bonferroni"), 500),
        "lm, coefficients, scheffe": (coefficients("scheffe"), 500),
        "lm, coefficients, mvt": (coefficients("mvt"), 300),
    },
    "Derived quantities": {
        "inverse_predict, an observation": (inverse("lm", "prediction"), 60),
        "inverse_predict, a mean": (inverse("lm", "confidence"), 200),
        "linear_hypothesis": (hypothesis, 500),
        "delta_method, a ratio": (ratio, 500),
        "lack_of_fit, not rejected": (lack_of_fit, 500),
        'type="mean" after log': (smeared("log(y) ~ x", np.exp), 300),
        'type="mean" after sqrt': (smeared("sqrt(y) ~ x", np.square), 300),
    },
}
