import numpy as np
import pytest

import formulapi as fp
from tests.models.contract import ModelContract, example_data


class TestPoisson(ModelContract):
    has_coefficients = False

    def fit(self, data, **options):
        return fp.glmnet("count ~ x + g", data, 0.5, 0.05, family="poisson", **options)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("alpha", [0, 0.4, 1])
@pytest.mark.parametrize(("rows", "width"), [(3000, 6), (30, 8), (20, 60)])
def test_every_step_meets_the_conditions_of_the_optimum(family, alpha, rows, width):
    random = np.random.default_rng(rows)
    x = np.tile(random.standard_t(3, size=(rows, width // 2)), 2) + 100
    signal = (x[:, 0] - x[:, 1]).clip(-4, 4)
    y = random.poisson(np.exp(signal)) if family == "poisson" else (signal > random.logistic(size=rows)) * 1
    path = fp.glmnet("y ~ x", None, alpha, family=family, nlambda=20, env={"x": x, "y": y})
    slopes, residuals = path.beta.to_numpy() * x.std(axis=0)[:, None], y[:, None] - path.predict(type="response").values
    gradient = ((x - x.mean(axis=0)) / x.std(axis=0)).T @ residuals / rows / path.lambda_ - (1 - alpha) * slopes
    np.testing.assert_allclose(gradient[slopes != 0], alpha * np.sign(slopes[slopes != 0]), atol=1e-3)
    np.testing.assert_allclose(residuals.mean(axis=0), 0, atol=1e-6)
    assert np.abs(gradient).max() < alpha + 1e-3


@pytest.mark.parametrize("formula", ["cbind(count, lo) ~ x + g + offset(w)", "I(y > 9 + 2 * w) ~ 0 + x + w"])
def test_no_penalty_is_glm(formula):
    data = example_data()
    fit, plain = (
        fp.glmnet(formula, data, family="binomial", weights="hi").at(0),
        fp.glm(formula, "binomial", data, weights="hi"),
    )
    np.testing.assert_allclose(fit.coef, plain.coef, rtol=1e-5)
    np.testing.assert_allclose(fit.predict(), plain.predict(), atol=1e-6)
    assert fit.dev_ratio == pytest.approx(1 - plain.deviance / plain.null_deviance)


def test_classes_have_the_names_of_the_response():
    data = example_data().assign(size=lambda d: np.where(d.y > 10, "big", "small"))
    path = fp.glmnet("size ~ x", data, family="binomial")
    assert path.at(0.01).predict({"x": [1, np.nan, 5]}, type="class").dropna().tolist() == ["small", "big"]
    assert path.predict({"x": 5}, type="class").iloc[0, -1] == "big"
    assert fp.glmnet("I(y > 10) ~ x", data, lambda_=0.1, family="binomial").classnames == ["FALSE", "TRUE"]


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("I(x > 3) ~ x", {"family": "binomial", "lambda_": 0}, "separate"),
        ("factor(g) ~ x", {"family": "binomial"}, "two classes"),
        ("y ~ x", {"family": "Gamma"}, "families"),
        ("count ~ x", {"family": "poisson", "type_measure": "auc"}, "type_measure"),
        ("I(y > 10) ~ x", {"family": "binomial", "type_measure": "auc", "nfolds": 20}, "fewer folds"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.cv_glmnet(formula, example_data(), **options)


@pytest.mark.parametrize("method", ["conformal", "residual"])
def test_held_out_bounds_stay_within_the_range_of_the_response(method):
    cars = fp.data("mtcars")
    for formula, family, most in (("carb ~ wt + hp", "poisson", np.inf), ("vs ~ wt + drat", "binomial", 1)):
        band = fp.glmnet(formula, cars, lambda_=0.05, family=family).predict(None, "prediction", method=method)
        assert band.lwr.min() == 0 and band.upr.max() <= most
