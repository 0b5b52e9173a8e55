"""The transformer and the regressor, inside scikit-learn's own machinery."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import formulapi as fp
from formulapi.sklearn import FormulaRegressor, FormulaTransformer

CARS = fp.data("mtcars")
X, Y = CARS.drop(columns="mpg"), CARS["mpg"]
FOLDS = KFold(4, shuffle=True, random_state=0)


@pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")
@parametrize_with_checks([FormulaTransformer(), FormulaRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_columns_are_the_model_matrix():
    formula = "~ ns(wt, 3) + factor(cyl) * hp"
    columns = FormulaTransformer(formula, intercept=True).set_output(transform="pandas").fit(X)
    pd.testing.assert_frame_equal(columns.transform(X[:3]), fp.model_matrix(formula, X)[:3])


def test_pipeline_regressor_and_cross_validate_agree():
    formula = "mpg ~ ns(wt, 3) + factor(am)"
    ours = fp.cross_validate(fp.lm(formula, CARS), FOLDS).predictions
    for estimator in (make_pipeline(FormulaTransformer(formula), LinearRegression()), FormulaRegressor(formula)):
        assert_allclose(cross_val_predict(estimator, X, Y, cv=FOLDS), ours)


def test_a_missing_value_blanks_only_its_own_terms():
    data = pd.DataFrame({"x": [1, None, 3, 4], "g": ["a", "c", None, "b"]})
    expected = [[1, 1, 0, 0], [1, np.nan, 0, 1], [1, 3, np.nan, np.nan], [1, 4, 1, 0]]
    assert_allclose(FormulaTransformer("~ x + g", intercept=True).fit_transform(data), expected)


@pytest.mark.parametrize(
    ("formula", "model", "options"),
    [
        ("mpg ~ wt", fp.glm, {"family": fp.Gamma("log")}),
        ("mpg ~ wt", fp.rq, {"tau": 0.7}),
        ("mpg ~ wt", fp.rlm, {}),
        ("mpg ~ wt", fp.gls, {}),
        ("mpg ~ wt", fp.hetlm, {}),
        ("mpg ~ wt", fp.loess, {}),
        ("mpg ~ wt + hp", fp.glmnet, {"lambda_": 0.5}),
        ("mpg ~ wt + hp", fp.cv_glmnet, {"foldid": np.arange(32) % 4}),
        ("mpg ~ wt + (1 | cyl)", fp.lmer, {}),
        ("mpg ~ a * wt^b", fp.nls, {"start": {"a": 40, "b": -1}}),
        ("mpg ~ wt", fp.learner, {"estimator": Ridge()}),
        ("mpg ~ wt", fp.tree, {"seed": 1}),
    ],
)
def test_any_model_predicts_its_mean(formula, model, options):
    regressor = pickle.loads(pickle.dumps(FormulaRegressor(formula, model, options=options).fit(X, Y)))
    assert_allclose(regressor.predict(X), model(formula=formula, data=CARS, **options).fitted, rtol=1e-6)


def test_a_transformed_response_is_mapped_back():
    predicted = FormulaRegressor("log(mpg) ~ wt").fit(X, Y).predict(X)
    assert_allclose(predicted, np.exp(fp.lm("log(mpg) ~ wt", CARS).fitted))


@pytest.mark.parametrize("formula", ["~ .", "mpg ~ ."])
def test_the_dot_leaves_out_a_copy_of_the_response(formula):
    assert_allclose(FormulaRegressor(formula).fit(CARS, Y).predict(X), fp.lm("mpg ~ .", CARS).fitted)


def test_weights_polars_and_arrays():
    expected = fp.lm("mpg ~ wt", CARS, weights="hp").fitted
    table, array = pl.DataFrame({"wt": X["wt"].to_numpy()}), X[["wt"]].to_numpy()
    assert_allclose(FormulaRegressor("~ wt").fit(table, Y, X["hp"]).predict(table), expected)
    scaled = make_pipeline(StandardScaler(), FormulaRegressor("~ x0"))
    assert_allclose(scaled.fit(array, Y, formularegressor__sample_weight=X["hp"]).predict(array), expected)


@pytest.mark.parametrize("estimator", [FormulaTransformer("~ wt"), FormulaRegressor("~ wt")])
def test_the_data_is_unchanged_and_unused_columns_are_not_pickled(estimator):
    data = X.assign(owner="a secret")
    assert b"a secret" not in pickle.dumps(estimator.fit(data, Y))
    pd.testing.assert_frame_equal(data, X.assign(owner="a secret"))


@pytest.mark.parametrize(
    ("estimator", "data", "y", "message"),
    [
        (FormulaTransformer("~ wt + offset(hp)"), X, Y, "no place for"),
        (FormulaTransformer("~ wt + y"), X, Y, "`y` is not a column"),
        (FormulaRegressor("mpg ~ wt"), CARS, np.log(Y), "differs from `y`"),
        (FormulaRegressor("mpg ~ wt"), X, Y.sort_values(), "by position or by label"),
        (FormulaRegressor("I(mpg / hp) ~ wt"), X, Y, "must name one variable"),
        (FormulaRegressor("sin(mpg) ~ wt"), X, Y, "cannot be undone"),
        (FormulaRegressor("~ wt"), X, Y.where(Y > 15), "a finite number in each row"),
        (FormulaRegressor("~ wt", "glm"), X, Y, "must be a function"),
        (FormulaRegressor("~ wt", fp.multinom), X, X["gear"], "models classes"),
        (FormulaRegressor("~ wt", fp.rq, options={"tau": [0.3, 0.7]}), X, Y, "takes one fit"),
    ],
)
def test_refusals(estimator, data, y, message):
    with pytest.raises(fp.FormulapiError, match=message):
        estimator.fit(data, y)


def test_without_scikit_learn_the_error_gives_the_install_command():
    code = "import sys; sys.modules['sklearn'] = None; from formulapi import *; import formulapi.sklearn"
    assert (
        'pip install ".[trees]"' in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_shuffled_rows_keep_their_y_and_weights_after_a_scaler(output):
    cars = fp.data("cars").reset_index(drop=True).sample(frac=1, random_state=1)
    pipeline = make_pipeline(StandardScaler().set_output(transform=output), FormulaRegressor())
    pipeline.fit(cars[["speed"]], cars["dist"], formularegressor__sample_weight=cars["speed"])
    assert pipeline.predict(cars[["speed"]]) == pytest.approx(fp.lm("dist ~ speed", cars, weights="speed").fitted.array)


@pytest.mark.parametrize("table", [X, dict(X), X.set_axis(range(10), axis=1)], ids=["named", "dict", "numbered"])
def test_labelled_rows_in_another_order_than_y_are_refused(table):
    with pytest.raises(fp.FormulapiError, match="by position or by label"):
        FormulaRegressor().fit(table, Y[::-1])


@pytest.mark.parametrize(("cls", "method"), [(FormulaRegressor, "predict"), (FormulaTransformer, "transform")])
def test_a_failed_fit_leaves_the_estimator_unfitted(cls, method):
    for estimator in (cls(), cls().fit(X, Y)):
        with pytest.raises(fp.FormulapiError, match="weight"):
            estimator.set_params(formula="~ weight").fit(X, Y)
        with pytest.raises(NotFittedError):
            getattr(estimator, method)(X)


def test_feature_names_out_checks_the_names_that_came_in():
    transformer = FormulaTransformer("~ wt").fit(X)
    assert transformer.get_feature_names_out(X.columns).tolist() == ["wt"]
    with pytest.raises(fp.FormulapiError, match="not equal to feature_names_in_"):
        transformer.get_feature_names_out(X.columns[::-1])
