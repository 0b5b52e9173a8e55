import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import formulapi as fp
from tests.models.contract import ModelContract, example_data


class TestLearnerContract(ModelContract):
    has_coefficients = False

    def fit(self, data, **options):
        return fp.learner(make_pipeline(StandardScaler(), LinearRegression()), "y ~ x + g", data, **options)


class TestTreeContract(ModelContract):
    file_growth = 3  # more rows allow more leaves
    has_coefficients = False

    def fit(self, data, **options):
        return fp.tree("y ~ x + g", data, seed=1, **options)


class TestForestContract(ModelContract):
    has_coefficients = False

    def fit(self, data, **options):
        return fp.quantile_forest("y ~ x + g", data, seed=1, params={"n_estimators": 15}, **options)


class TestBoostContract(ModelContract):
    has_coefficients = False

    def fit(self, data, **options):
        return fp.quantile_boost("y ~ x + g", data, seed=1, params={"max_iter": 15, "learning_rate": 0.3}, **options)


DATA, NEW = example_data(80), example_data(5, seed=3)
CARS = fp.data("cars")
TREES = [fp.tree, fp.quantile_forest, fp.quantile_boost]


def picking(column):
    return make_pipeline(ColumnTransformer([("log", FunctionTransformer(np.log), [column])]), LinearRegression())


def test_a_linear_learner_has_the_predictions_and_intervals_of_lm():
    estimator, formula = LinearRegression(), "y ~ poly(x, 2) + g + offset(w)"
    fit, expected = fp.learner(estimator, formula, DATA), fp.lm(formula, DATA)
    for options in (
        {"interval": "prediction", "method": "conformal", "folds": 8},
        {"interval": "confidence", "method": "bootstrap", "n_boot": 50},
    ):
        np.testing.assert_allclose(fit.predict(NEW, seed=1, **options), expected.predict(NEW, seed=1, **options))
    assert not hasattr(estimator, "coef_")


def test_intervals_of_a_learner_that_memorises_its_rows_still_cover():
    fit = fp.learner(KNeighborsRegressor(1), "y ~ x + g", example_data(200))
    table = fit.coverage(example_data(1000, seed=2), level=0.9, method="all", n_boot=60, seed=1)
    assert table["coverage"].between(0.84, 0.97).all(), table


def test_leaf_intervals_are_honest_where_the_splits_follow_noise():
    covered = []
    for seed in range(80):
        noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(120, 3)), columns=["y", "a", "b"])
        band = fp.tree("y ~ a + b", noise, seed=seed).predict(noise, "confidence", 0.9).drop_duplicates()
        covered += list((band["lwr"] < 0) & (band["upr"] > 0))
    assert len(covered) > 300
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)


def test_a_tree_splits_timestamps_that_float32_cannot_tell_apart():
    seconds = np.arange(60)
    fit = fp.tree("y ~ t", {"t": 1.7e9 + seconds, "y": 10.0 * (seconds >= 30)}, seed=1)
    assert fit.predict({"t": 1.7e9 + np.array([5, 55])}).tolist() == pytest.approx([0, 10], abs=1)
    assert fit.tidy()["term"][0].startswith("t <= 17000000")


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: fp.learner(LogisticRegression(), "g ~ x", DATA, offset="x"), "no offset"),
        (lambda: fp.learner(KNeighborsRegressor(), "y ~ x", DATA, weights="w"), "takes no weights"),
        (lambda: fp.learner(GridSearchCV(KNeighborsRegressor(), {}), "y ~ x", DATA, weights="w"), "takes no weights"),
        (lambda: fp.learner(make_pipeline(StandardScaler()), "y ~ x", DATA), "regressor"),
        (lambda: fp.learner(picking("z"), "y ~ x", DATA), "columns 'x'"),
        (lambda: fp.tree("y ~ x", DATA, params=["max_depth"]), "must be a dict"),
        (lambda: fp.tree("y ~ x", DATA, params={"ccp_alpha": 1}), "`cp`"),
        (lambda: fp.tree("y ~ x", DATA, params={"criterion": "poisson"}), "centred"),
        (lambda: fp.tree("y ~ x", DATA, seed=1, params={"random_state": 2}), "only `seed`"),
        (lambda: fp.quantile_forest("y ~ x", DATA, params={"default_quantiles": [0.1, 0.9]}), "median"),
        (lambda: fp.quantile_boost("y ~ x", DATA, params={"loss": "squared_error"}), "median"),
        (lambda: fp.quantile_boost("y ~ x", DATA, params={"quantile": 0.9}), "median"),
        (lambda: fp.tree("y ~ 1", DATA), "at least one predictor"),
        (lambda: fp.tree("y ~ x", DATA, params={"depth": 2}), "depth"),
        (
            lambda: fp.tree("y ~ x", DATA).predict(NEW, "prediction", method="bayes"),
            "'conformal', 'bootstrap', 'residual'",
        ),
    ],
)
def test_bad_input(attempt, words):
    with pytest.raises(fp.FormulapiError, match=words):
        attempt()


@pytest.mark.parametrize(
    ("module", "extra", "attempt"),
    [
        ("sklearn.tree", "trees", lambda: fp.tree("y ~ x", DATA)),
        ("matplotlib.pyplot", "plot", lambda: fp.lm("y ~ x", DATA).plot()),
    ],
)
def test_a_missing_extra_gives_the_install_command(module, extra, attempt, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(fp.FormulapiError, match=rf'pip install ".\[{extra}\]"'):
        attempt()


@pytest.mark.parametrize("model", [fp.tree, fp.quantile_forest, fp.quantile_boost])
def test_the_units_make_no_difference(model):
    expected = model("y ~ x", DATA, seed=1).predict(NEW)
    np.testing.assert_allclose(model("I(y * 1e-9) ~ I(x * 1e-8)", DATA, seed=1).predict(NEW) * 1e9, expected, rtol=0.02)
    np.testing.assert_allclose(model("I(y + 1.7e9) ~ x", DATA, seed=1).predict(NEW) - 1.7e9, expected, rtol=0.02)


@pytest.mark.parametrize("model", [fp.tree, fp.quantile_forest, fp.quantile_boost])
def test_a_small_table_is_still_split(model):
    light, heavy, absurd = model("mpg ~ wt", fp.data("mtcars"), seed=1).predict({"wt": [1.5, 5.4, 1e300]})
    assert light > heavy + 4
    assert absurd == heavy


def test_the_estimator_that_is_handed_out_is_a_copy():
    fit = fp.learner(LinearRegression(), "y ~ x", DATA)
    fit.estimator.fit([[0], [1]], [0, 0])
    np.testing.assert_allclose(fit.fitted, fp.lm("y ~ x", DATA).fitted)


@pytest.mark.parametrize("column", ["x", "y"])
@pytest.mark.parametrize("model", TREES)
def test_the_size_of_one_outlier_makes_no_difference(model, column):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.random(400)})
    table["y"] = 10 * (table.x > 0.5) + rng.normal(size=400)
    found = []
    for size in (1e3, 99999999.0, 1e30):
        table.loc[0, column] = size
        found.append(model("y ~ x", table, seed=1).predict({"x": [0.2, 0.8]}))
    np.testing.assert_allclose(found[0], [0, 10], atol=1.5)
    np.testing.assert_allclose(found[1:], [found[0]] * 2)


@pytest.mark.parametrize("weights", [np.ones(50), 1.0 + np.arange(50) % 3])
@pytest.mark.parametrize("model", [*TREES, lambda *args, seed, **options: fp.learner(Ridge(100), *args, **options)])
def test_the_scale_of_the_weights_makes_no_difference(model, weights):
    found = [model("dist ~ speed", CARS, weights=weights * scale, seed=1).fitted for scale in (1, 1e-5, 1e9)]
    np.testing.assert_allclose(found[1:], [found[0]] * 2)


@pytest.mark.parametrize(
    ("model", "params"),
    [(fp.quantile_forest, {}), (fp.quantile_forest, {"bootstrap": False}), (fp.quantile_boost, {})],
)
def test_quantiles_follow_the_weights(model, params):
    rng, is_light = np.random.default_rng(0), np.arange(600) % 3 > 0
    table = {"x": rng.random(600), "y": 10 * is_light + rng.normal(size=600), "w": np.where(is_light, 1e-4, 1)}
    fit = model("y ~ x", table, weights="w", seed=1, params=params)
    rows = fit._model.frame.take(np.arange(100))
    np.testing.assert_allclose(fit._model.quantiles_at(rows, [0.16, 0.5, 0.84]).mean(axis=1), [-1, 0, 1], atol=0.35)


@pytest.mark.parametrize("weights", [None, "speed^3"])
@pytest.mark.parametrize(
    ("estimator", "formula"),
    [
        (make_pipeline(FunctionTransformer(np.log), LinearRegression()), "dist ~ log(speed)"),
        (picking("speed"), "dist ~ log(speed)"),
        (GridSearchCV(picking("speed"), {}), "dist ~ log(speed)"),
        (GridSearchCV(Ridge(), {"alpha": [1e-9, 2e-9]}), "dist ~ speed"),
        (VotingRegressor([("a", LinearRegression())]), "dist ~ speed"),
        (TransformedTargetRegressor(make_pipeline(make_pipeline(LinearRegression()))), "dist ~ speed"),
    ],
)
def test_pipelines_and_wrappers_give_the_line_of_lm(estimator, formula, weights):
    fit, new = fp.learner(estimator, "dist ~ speed", CARS, weights=weights), {"speed": [19, np.nan, 7]}
    np.testing.assert_allclose(fit.predict(new), fp.lm(formula, CARS, weights=weights).predict(new))
    assert fit.predict({"speed": [np.nan]}).isna().all()


@pytest.mark.parametrize("weights", [None, "speed"])
def test_stacking(weights):
    fit = fp.learner(StackingRegressor([("a", Ridge())]), "dist ~ speed", CARS, weights=weights)
    assert 45 < fit.predict({"speed": 19}).item() < 70
