"""Conformal intervals against their definitions, worked out the slow way."""

import math

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from tests.models.contract import example_data

DATA, NEW = example_data(39), example_data(7, seed=5)


def slow_plus(fit_to, level, side, weighted=False):
    """Jackknife+ by refitting without each row."""
    lows, highs = [], []
    for label in DATA.index:
        other = fit_to(DATA.drop(label))
        residual = DATA.loc[label, "y"] - other.predict(DATA.loc[[label]], type="response").iloc[0]
        scale = np.sqrt(DATA.loc[label, "w"] / NEW["w"]) if weighted else 1
        below, above = (abs(residual),) * 2 if side == "both" else (-residual, residual)
        lows.append(other.predict(NEW, type="response") - below * scale)
        highs.append(other.predict(NEW, type="response") + above * scale)
    rank = math.ceil(round(level * (len(DATA) + 1), 9))
    return np.sort(lows, axis=0)[-rank], np.sort(highs, axis=0)[rank - 1]


@pytest.mark.parametrize("folds", [None, 39])
@pytest.mark.parametrize(
    ("side", "weights", "level"), [("both", None, 0.9), ("both", "w", 0.975), ("lower", "w", 0.8), ("upper", None, 0.3)]
)
def test_jackknife_plus_in_closed_form_and_by_folds(side, weights, level, folds):
    def fit_to(rows):
        return fp.lm("y ~ x + g", rows, weights=weights)

    found = fit_to(DATA).predict(NEW, "prediction", level, method="conformal", side=side, folds=folds)
    lower, upper = slow_plus(fit_to, level, side, weights is not None)
    np.testing.assert_allclose(found["lwr"], -np.inf if side == "upper" else lower)
    np.testing.assert_allclose(found["upr"], np.inf if side == "lower" else upper)


def test_cv_plus_of_a_glm_is_on_the_response_scale():
    def fit_to(rows):
        return fp.glm("y ~ x", fp.Gamma(link="log"), rows)

    found = fit_to(DATA).predict(NEW, "prediction", 0.9, method="conformal", folds=39)
    np.testing.assert_allclose(found[["lwr", "upr"]].T, slow_plus(fit_to, 0.9, "both"), rtol=1e-4)


@pytest.mark.parametrize("options", [{}, {"folds": 3}])
def test_too_few_rows_give_an_unbounded_interval(options):
    def width(rows):
        band = fp.lm("y ~ x", DATA.head(rows)).predict({"x": 3}, "prediction", method="conformal", **options)
        return band["upr"][0] - band["lwr"][0]

    assert width(18) == np.inf
    assert 0 < width(19) < np.inf


def test_a_row_that_others_cannot_predict_counts_as_a_miss_of_any_size():
    data = DATA.assign(g=["only", *DATA["g"][1:]])
    fit = fp.lm("y ~ x + g", data)
    assert np.isinf(fit.predict(NEW, "prediction", 0.975, method="conformal")["upr"]).all()
    assert np.isfinite(fit.predict(NEW, "prediction", 0.95, method="conformal")["upr"]).all()


def test_the_residual_method_uses_the_cross_validated_error():
    fit = fp.lm("y ~ x + g", DATA)
    band = fit.predict(NEW, "prediction", method="residual")
    np.testing.assert_allclose(band["upr"] - band["fit"], 1.959963985 * fp.cross_validate(fit).rmse)


@pytest.mark.parametrize("method", ["conformal", "residual", "bootstrap", "bayes"])
def test_missing_and_empty_new_data(method):
    fit = fp.lm("y ~ x + g", DATA)
    band = fit.predict(pd.DataFrame({"x": [np.nan, 2], "g": "a"}, ["p", "q"]), "prediction", method=method)
    assert band.isna().to_dict("index") == {"p": dict.fromkeys(band, True), "q": dict.fromkeys(band, False)}
    assert fit.predict(NEW.head(0), "prediction", method=method).shape == (0, 3)


def test_an_estimated_variance_is_that_of_each_fold():
    labels, lows, highs, scores = np.arange(len(DATA)) % 5, [], [], []
    fit = fp.hetlm("y ~ x", DATA)

    def spread(model, rows):
        return np.exp((model.variance_coef.iloc[0] + model.variance_coef.iloc[1] * rows["x"].to_numpy()) / 2)

    for fold in range(5):
        other, held_out = fp.hetlm("y ~ x", DATA[labels != fold]), DATA[labels == fold]
        for score in np.abs(held_out["y"] - other.predict(held_out)) / spread(other, held_out):
            scores.append(score)
            lows.append(other.predict(NEW) - score * spread(other, NEW))
            highs.append(other.predict(NEW) + score * spread(other, NEW))
    plus, plain = (fit.predict(NEW, "prediction", 0.9, method=each, folds=labels) for each in ("conformal", "residual"))
    np.testing.assert_allclose(plus[["lwr", "upr"]].T, [np.sort(lows, 0)[-36], np.sort(highs, 0)[35]], rtol=1e-6)
    margin = 1.644853627 * np.sqrt(np.mean(np.square(scores))) * spread(fit, NEW)
    np.testing.assert_allclose(plain["upr"] - plain["fit"], margin, rtol=1e-5)


def test_a_large_model_without_coefficients_takes_three_folds():
    random = np.random.default_rng(1)
    data = {"x": random.normal(size=20_000), "y": random.normal(size=20_000)}
    fit = fp.learner(pytest.importorskip("sklearn.linear_model").LinearRegression(), "y ~ x", data)
    assert fit.predict({"x": 1}, "prediction").equals(fit.predict({"x": 1}, "prediction", folds=3))
