"""Whatever a fit or its results hand out may be changed without changing the fit."""

import contextlib

import numpy as np
import pandas as pd
import pytest

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("ignore")
CARS = fp.data("mtcars").assign(g=lambda d: d.carb.astype(str) + "c", k=lambda d: d.gear.astype("category"))
FITS = {
    **{
        name: lambda name=name: getattr(fp, name)("mpg ~ wt + hp", data=CARS)
        for name in ("lm", "glm", "gls", "rlm", "rq", "loess", "glmnet", "cv_glmnet", "tree", "regsubsets")
    },
    "aov": lambda: fp.aov("mpg ~ wt + g", CARS),
    "strata": lambda: fp.aov("yield ~ N + Error(block)", fp.data("npk")),
    "several": lambda: fp.lm("cbind(mpg, qsec) ~ wt + hp", CARS),
    "taus": lambda: fp.rq("mpg ~ wt + hp", [0.3, 0.6], CARS),
    "ar1": lambda: fp.gls("mpg ~ wt + hp", CARS, fp.cor_ar1(), weights=fp.var_ident(form="~ 1 | am")),
    "hetlm": lambda: fp.hetlm("mpg ~ wt + hp", CARS, variance="~ wt"),
    "intreg": lambda: fp.intreg("cbind(mpg - 1, mpg + 1) ~ wt + hp", CARS),
    "glm_nb": lambda: fp.glm_nb("hp ~ wt + am", CARS),
    "polr": lambda: fp.polr("k ~ wt + hp", CARS),
    "multinom": lambda: fp.multinom("k ~ wt + qsec", CARS),
    "nls": lambda: fp.nls("mpg ~ b + a / wt", CARS, {"b": 1, "a": 10}),
    "lmer": lambda: fp.lmer("mpg ~ wt + am + (1 | cyl)", CARS),
    "glmer": lambda: fp.glmer("hp ~ wt + am + (1 | g)", CARS, "poisson"),
    "arima": lambda: fp.arima(fp.data("LakeHuron"), (1, 0, 1)),
}


def spoil(thing):
    with contextlib.suppress(ValueError, TypeError):  # it is read-only
        if isinstance(thing, np.ndarray):
            thing[...] = np.roll(thing, 1) + (thing.dtype.kind == "f")
        elif isinstance(thing, pd.Series | pd.DataFrame) and len(thing):
            thing.iloc[0] = thing.iloc[-1]
            thing.index.name = "spoiled"
        elif isinstance(thing, list | dict):
            for part in list(thing.values() if isinstance(thing, dict) else thing):
                spoil(part)
            thing.clear()


def parts(result):
    for name in dir(result):
        if name[0] != "_":
            with contextlib.suppress(fp.FormulapiError, AttributeError):
                if not callable(part := getattr(result, name)):
                    yield name, part


def results(fit):
    yield "fit", fit
    for name in ("summary", "anova", "vcov", "confint", "tidy", "glance"):
        with contextlib.suppress(fp.FormulapiError, AttributeError):
            yield name, getattr(fit, name)()


def state(fit):
    plain = (each for name, each in results(fit) if name in ("fit", "summary"))
    return [str(part) for each in plain for _, part in [("", each), *parts(each)]]


@pytest.mark.parametrize("model", FITS)
def test_changing_a_result_leaves_the_fit_alone(model):
    fit = FITS[model]()
    before = state(fit)
    for _, result in results(fit):
        for _, part in [("", result)] if isinstance(result, pd.DataFrame) else list(parts(result)):
            spoil(part)
    assert state(fit) == before
