"""A held-out row teaches its own prediction nothing."""

import pickle

import numpy as np
import pandas as pd
import pytest

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")
RNG = np.random.default_rng(0)
DATA = pd.DataFrame({"x": RNG.uniform(0, 10, 90), "z": RNG.normal(size=90), "g": np.arange(90) // 6})
DATA["y"] = 3 + np.abs(DATA.x - 5) + RNG.normal(size=90) / 2
FOLDS = np.arange(90) % 3
START = {"a": 1, "b": 1}
FITS = {
    "summary": lambda d: fp.lm("y ~ I(abs(x - mean(x[z > 0]))) + ave(y, g)", d),
    "inside cut": lambda d: fp.lm("y ~ cut(ave(y, g), c(-Inf, 5.5, Inf))", d),
    "breaks": lambda d: fp.lm("y ~ factor(cut(x, c(-Inf, quantile(x, 1:2 / 3), Inf))) * z", d),
    "logical": lambda d: fp.glm("y ~ factor(ave(y, g) > median(y))", "Gamma", d),
    "arguments": lambda d: fp.lm("y ~ x", d, weights="1 / ave(y, g)", offset="ave(y, g)"),
    "function": lambda d: fp.lm("y ~ pmax(x, middle(y))", d, env={"middle": np.median}),
    "nls": lambda d: fp.nls("y ~ a + b * abs(x - mean(y))", d, START),
    "plinear": lambda d: fp.nls("y ~ cbind(1, abs(x - mean(y))^b)", d, {"b": 1}, algorithm="plinear"),
    "tree": lambda d: fp.tree("y ~ x + ave(y, g)", d, seed=1),
    "glmnet": lambda d: fp.glmnet("y ~ ns(x, 3) + ave(y, g)", d, lambda_=0.05),
    "cv_glmnet": lambda d: fp.cv_glmnet("y ~ ns(x, 3) + ave(y, g)", d, foldid=d.index // 3 % 3),
}


def noise(count):
    return pd.DataFrame({"g": np.arange(count) // 3, "y": np.random.default_rng(1).normal(size=count)})


@pytest.mark.parametrize("name", FITS)
def test_a_fold_predicts_as_a_fresh_fit_does(name):
    fit = FITS[name](DATA)
    fresh = FITS[name](DATA[FOLDS != 0]).predict(DATA[FOLDS == 0], type="response")
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        np.testing.assert_allclose(fp.cross_validate(each, FOLDS).predictions[FOLDS == 0], fresh, rtol=1e-4)


@pytest.mark.parametrize("formula", ["y ~ cut(x, 3)", "y ~ as.numeric(reorder(g, y))", "y ~ I(1:length(x)) + ns(x, 2)"])
def test_every_row_is_predicted_without_its_own_response(formula):
    changed = DATA.assign(y=DATA.y + 50 * (FOLDS == 0) * DATA.z)
    first, second = (fp.cross_validate(fp.lm(formula, d), FOLDS).predictions[FOLDS == 0] for d in (DATA, changed))
    np.testing.assert_allclose(first, second, equal_nan=False)


@pytest.mark.parametrize("count", [90, 2001])
def test_nothing_predicts_noise(count):
    data = noise(count)
    found = fp.cross_validate(fp.lm("y ~ ave(y, g)", data))
    assert found.mse > data.y.var()
    assert found.residuals.count() == count


@pytest.mark.parametrize("method", ["conformal", "residual"])
def test_held_out_intervals_cover_new_noise(method):
    data = noise(600)
    fit, new = fp.lm("y ~ ave(y, g)", data), data.assign(y=np.random.default_rng(2).normal(size=600))
    assert fit.coverage(new, method=method, level=0.9)["coverage"].item() > 0.87


def test_a_group_of_one_costs_only_its_own_row():
    data = DATA.assign(g=DATA.g.mask(DATA.index == 4, 99))
    found = fp.cross_validate(fp.lm("y ~ ave(y, g)", data), FOLDS).predictions
    assert found.index[found.isna()].tolist() == [4]


@pytest.mark.parametrize("term", ["encoded(y, g)", "fitted(first)", "rank(x)", "rev(ave(y, g))"])
def test_what_no_fold_can_learn_is_refused(term):
    env = {"encoded": lambda y, g: pd.Series(y).groupby(g).transform("mean"), "first": fp.lm("y ~ factor(g)", DATA)}
    fit = fp.lm(f"y ~ {term}", DATA, env=env)
    for call in (lambda: fp.cross_validate(fit), lambda: fit.predict(None, "prediction", method="conformal")):
        with pytest.raises(fp.FormulapiError, match="all rows at once"):
            call()


def test_a_pickled_fit_to_a_subset_gives_the_same_or_is_refused():
    fit = fp.lm("y ~ ns(x, 4) + I(x * mean(z)):g", DATA, subset="x < 6")
    copy, new = pickle.loads(pickle.dumps(fit)), {"x": 3, "g": 1}
    np.testing.assert_allclose(*(each.predict(new, "prediction", method="conformal") for each in (fit, copy)))
    with pytest.raises(fp.FormulapiError, match="update"):
        fp.cross_validate(copy, 5)
    assert fp.cross_validate(copy.update(data=DATA), 5, seed=1).mse == fp.cross_validate(fit, 5, seed=1).mse
