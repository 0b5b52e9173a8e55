import pickle

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi import r
from formulapi.probability.random import sample
from tests.models.contract import ModelContract, example_data


class TestContract(ModelContract):
    has_coefficients = False  # with a covariance

    def fit(self, data, **options):
        return fp.glmnet("y ~ x + g", data, 0.5, 0.05, **options)


class TestCrossValidated(TestContract):
    def fit(self, data, **options):
        fp.set_seed(1)
        return fp.cv_glmnet("y ~ x + g", data, 0, [0.05], nfolds=3, **options)


@pytest.mark.parametrize("alpha", [0, 0.4, 1])
@pytest.mark.parametrize(("rows", "width"), [(5000, 6), (40, 8), (15, 30), (60, 900), (600, 400)])
def test_the_coefficients_meet_the_conditions_of_the_optimum(alpha, rows, width):
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, width)) + random.normal(size=(rows, 1)) + 100
    y = x[:, 0] - x[:, 1] + random.normal(size=rows)
    fit = fp.glmnet("y ~ x", None, alpha, 0.1, env={"x": x, "y": y})
    slopes = fit.coef.to_numpy()[1:] * x.std(axis=0)
    gradient = (
        fit.residuals.to_numpy() @ (x - x.mean(axis=0)) / x.std(axis=0) / rows - 0.1 * (1 - alpha) * slopes / y.std()
    )
    np.testing.assert_allclose(gradient[slopes != 0], 0.1 * alpha * np.sign(slopes[slopes != 0]), atol=1e-7)
    assert (np.abs(gradient[slopes == 0]) <= 0.1 * alpha).all()


def test_no_penalty_is_least_squares_and_a_constant_column_gets_zero():
    data = example_data().assign(same=0.1)
    fit = fp.glmnet("y ~ x + same + g", data, weights="w").at(0)
    pd.testing.assert_series_equal(fit.coef, fp.lm("y ~ x + same + g", data, weights="w").coef.fillna(0))


def test_a_path_gives_the_fits_at_its_penalties():
    data = example_data().assign(name="SECRET")
    stored = pickle.dumps(fp.glmnet("y ~ x + g", data, nlambda=8))
    assert b"SECRET" not in stored
    path = pickle.loads(stored)
    one = path.at(path.lambda_[3])
    np.testing.assert_allclose(path.predict(data)["s3"], one.fitted)
    np.testing.assert_allclose(one.update().coef, path.coef["s3"], rtol=1e-7)
    assert "lambda = " in one.call.text()
    assert (one.df, one.dev_ratio) == (path.df[3], pytest.approx(path.dev_ratio[3]))
    assert path.tidy().query("step == 1")["term"].tolist() == ["(Intercept)"]
    drawn = {tuple(line.get_ydata()) for line in path.plot().axes[0].lines}
    assert drawn == set(map(tuple, path.coef.to_numpy()[1:]))
    with pytest.raises(fp.FormulapiError, match=r"fit\.at"):
        fp.cross_validate(path)


def test_given_folds_give_the_errors_of_cross_validate():
    data, folds = example_data(), np.arange(120) % 4
    fit = fp.cv_glmnet("y ~ x + g", data, lambda_=[1, 0.1], foldid=folds)
    assert fit.cvm.tolist() == pytest.approx([fp.cross_validate(fit.at(s), folds).mse for s in (1, 0.1)])
    assert fit.at("lambda.min").update(subset="x > 2").lambda_ == 0.1
    assert fit.glmnet_fit.update(alpha=0).coef.shape == (4, 2)
    assert fit.plot().axes[0].lines[0].get_ydata().tolist() == fit.cvm.tolist()


def test_a_shrunk_mean_has_no_confidence_interval():
    with pytest.raises(fp.FormulapiError, match="no confidence interval"):
        fp.glmnet("y ~ x", example_data(), lambda_=1).predict(interval="confidence")


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ 1", {}, "predictor"),
        ("I(0 * y + 0.1) ~ x", {}, "constant"),
        ("y ~ x", {"alpha": 2}, "alpha"),
        ("y ~ x", {"lambda_": [1, -1]}, "negative"),
        ("y ~ x", {"nfolds": 2}, "nfolds"),
        ("y ~ x", {"foldid": [1, 2]}, "label for each row"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.cv_glmnet(formula, example_data(), **options)


@pytest.mark.parametrize("alpha", [0.05, 1])
def test_a_wide_path_with_repeated_columns_is_optimal_at_every_step(alpha):
    random = np.random.default_rng(2)
    x = np.tile(random.normal(size=(30, 150)), 2)
    y = x[:, :4].sum(axis=1) + random.normal(size=30)
    path = fp.glmnet("y ~ x", None, alpha, env={"x": x, "y": y})
    slopes = path.coef.to_numpy()[1:] * x.std(axis=0)[:, None]
    gradient = ((x - x.mean(axis=0)) / x.std(axis=0)).T @ (y[:, None] - path.predict().to_numpy()) / 30
    gradient = (gradient / path.lambda_ - (1 - alpha) * slopes / y.std()) / alpha
    np.testing.assert_allclose(gradient[slopes != 0], np.sign(slopes[slopes != 0]), atol=1e-4)
    assert np.abs(gradient).max() < 1 + 1e-4


def test_rows_of_weight_zero_are_dealt_into_folds_too():
    data = example_data()
    data.loc[data.index[::7], "w"] = 0
    fp.set_seed(1)
    drawn = fp.cv_glmnet("y ~ x + count", data, weights="w")
    fp.set_seed(1)
    given = fp.cv_glmnet("y ~ x + count", data, weights="w", foldid=sample(np.arange(len(data)) % 10))
    np.testing.assert_allclose(drawn.cvm, given.cvm)


def test_what_shrinking_rules_out_names_a_way_that_works():
    path = fp.glmnet("y ~ x + g", example_data())
    with pytest.raises(fp.FormulapiError, match=r"fit\.at"):
        path.predict(None, "prediction")
    with pytest.raises(fp.FormulapiError, match='interval="prediction"'):
        path.at(0.1).predict(se_fit=True)


def test_a_lasso_with_as_many_columns_in_use_as_rows_exchanges_them():
    random = np.random.default_rng(4)
    x, y = random.normal(size=(20, 200)), random.normal(size=20)
    fit = fp.glmnet("y ~ x", None, lambda_=1e-5, env={"x": x, "y": y})
    gradient = fit.residuals.to_numpy() @ (x - x.mean(axis=0)) / x.std(axis=0) / 20
    assert np.count_nonzero(fit.coef) == 20
    assert np.abs(gradient).max() == pytest.approx(1e-5, rel=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("penalty", [0.5, None])
def test_the_intercept_and_the_slopes_make_up_the_coefficients(penalty, intercept):
    cars = fp.data("mtcars")
    fit = r.glmnet(cars[["wt", "hp"]], cars.mpg, lambda_=penalty, intercept=intercept)
    assert list(fit.beta.index) == ["wt", "hp"]
    np.testing.assert_allclose(fit.a0 + cars[["wt", "hp"]] @ fit.beta, fit.predict())


def test_a_chosen_penalty_has_rs_band_and_counts():
    fit = fp.cv_glmnet("mpg ~ .", fp.data("mtcars"), foldid=[1, 2, 3, 4] * 8)
    np.testing.assert_allclose([fit.cvup - fit.cvm, fit.cvm - fit.cvlo], [fit.cvsd] * 2)
    np.testing.assert_array_equal(fit.nzero, (fit.glmnet_fit.beta != 0).sum())


@pytest.mark.parametrize("function", [r.glmnet, r.cv_glmnet])
@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (["wt", "hp"], {"penalty_factor": [1, 0]}, "no argument `penalty_factor`"),
        (["wt", "hp"], {"fam": "Gamma"}, "families"),
        (["wt", "hp"], {"data": {}}, "not both"),
        (["wt", "hp", "wt"], {}, "several columns named 'wt'"),
    ],
)
def test_refusals_of_a_matrix(function, columns, options, message):
    cars = fp.data("mtcars")
    with pytest.raises(fp.FormulapiError, match=message):
        function(cars[columns], cars.mpg, **options)
