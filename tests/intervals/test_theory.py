"""Tolerance, Bayesian and one-sample intervals, and the choice among methods."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import formulapi as fp
from tests.models.contract import example_data

DATA, NEW = example_data(60), example_data(5, seed=5)
FIT = fp.lm("y ~ x + g", DATA)


@pytest.mark.parametrize("side", ["both", "lower"])
@pytest.mark.parametrize(
    ("rows", "at", "content", "level"),
    [(4, 0, 0.9, 0.95), (12, 30, 0.99, 0.9), (50_000, 500, 0.5, 0.8), (200, 1, 0.2, 0.3)],
)
def test_tolerance_intervals_hold_their_content_as_often_as_stated(rows, at, content, level, side):
    random = np.random.default_rng(0)
    fit = fp.lm("y ~ x", {"x": random.normal(size=rows), "y": random.normal(size=rows)})
    band = fit.predict({"x": at}, "tolerance", level, content=content, side=side, se_fit=True).iloc[0] / fit.sigma
    misses, spreads = (
        band["se_fit"] * random.normal(size=200_000),
        np.sqrt(random.chisquare(rows - 2, 200_000) / (rows - 2)),
    )
    lower, upper = (misses + (band[end] - band["fit"]) * spreads for end in ("lwr", "upr"))
    assert np.mean(stats.norm.cdf(upper) - stats.norm.cdf(lower) >= content) == pytest.approx(level, abs=0.003)


@pytest.mark.parametrize("side", ["both", "upper"])
def test_many_rows_get_the_tolerance_factor_that_each_would_get_alone(side):
    grid = pd.DataFrame({"x": np.linspace(-20, 20, 500), "g": "a"})
    together = FIT.predict(grid, "tolerance", side=side)
    np.testing.assert_allclose(together[::71], FIT.predict(grid[::71], "tolerance", side=side), rtol=1e-7)


def test_the_conjugate_posterior_follows_the_textbook_formulas():
    fit = fp.lm("I(y + 1000) ~ I(x + 100) + g", DATA, weights="w")
    mean, covariance = np.array([800.0, 1, 0, 0]), np.diag([1e4, 0.01, 1, 1]) + 0.005
    prior = fp.NormalInverseGamma(mean, covariance, shape=3, rate=2)
    x, y, w, new = (
        fit.model_matrix().to_numpy(),
        DATA["y"].to_numpy() + 1000,
        DATA["w"].to_numpy(),
        fit.model_matrix(NEW).to_numpy(),
    )
    precision = np.linalg.inv(covariance)
    posterior = np.linalg.inv(precision + x.T * w @ x)
    centre = posterior @ (precision @ mean + x.T @ (w * y))
    df = 2 * 3 + len(y)
    variance = (2 * 2 + w @ (y - x @ centre) ** 2 + (centre - mean) @ precision @ (centre - mean)) / df
    spread = np.sqrt(variance * (np.diag(new @ posterior @ new.T) + 1 / NEW["w"]))
    band = fit.predict(NEW, "prediction", method="bayes", prior=prior)
    np.testing.assert_allclose(band[["lwr", "upr"]].T, stats.t.interval(0.95, df, new @ centre, spread), rtol=1e-9)
    credible = stats.t.interval(0.95, df, centre, np.sqrt(variance * np.diag(posterior)))
    np.testing.assert_allclose(fit.confint(method="bayes", prior=prior).T, credible, rtol=1e-7)


def test_a_flat_prior_is_the_reference_prior():
    np.testing.assert_allclose(
        FIT.predict(NEW, "prediction", method="bayes", prior=fp.NormalInverseGamma()), FIT.predict(NEW, "prediction")
    )


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (39, {"interval": "prediction"}),
        (199, {"interval": "prediction", "level": 0.99}),
        (19, {"interval": "prediction", "side": "upper"}),
        (46, {"interval": "tolerance"}),
        (93, {"interval": "tolerance", "content": 0.95}),
        (59, {"interval": "tolerance", "content": 0.95, "side": "upper"}),
        (6, {"interval": "confidence"}),
    ],
)
def test_the_smallest_samples_whose_extremes_reach_the_level(count, options):
    assert fp.sample_interval(range(count), method="nonparametric", **options)["upr"] == count - 1
    assert fp.sample_interval(range(count - 1), method="nonparametric", **options)["upr"] == np.inf


@pytest.mark.parametrize("known", [{}, {"mean": 0}, {"sd": 1}])
@pytest.mark.parametrize("side", ["both", "upper"])
def test_normal_tolerance_intervals_with_known_parts(known, side):
    samples = np.random.default_rng(1).normal(size=(100_000, 8))
    centres = samples.mean(axis=1) * ("mean" not in known)
    spreads = (
        np.ones(len(samples)) if "sd" in known else np.sqrt(((samples.T - centres) ** 2).sum(axis=0) / (7 + len(known)))
    )
    factors = (fp.sample_interval(samples[0], "tolerance", side=side, **known) - centres[0]) / spreads[0]
    held = stats.norm.cdf(centres + factors["upr"] * spreads) - stats.norm.cdf(centres + factors["lwr"] * spreads)
    assert np.mean(held >= 0.9) == pytest.approx(0.95, abs=0.003)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"interval": "confidence", "method": "conformal"}, "'theory', 'bootstrap', 'bayes'"),
        ({"interval": "tolerance", "method": "bayes"}, "'theory', 'bootstrap'"),
        ({"method": "bootstrap"}, "interval="),
        ({"interval": "prediction", "calibration": DATA}, "conformal"),
        ({"interval": "prediction", "vcov": fp.vcov_hc}, "hetlm"),
        ({"interval": "prediction", "method": "bootstrap", "n_boot": 10}, "at least 40"),
        ({"interval": "prediction", "method": "conformal", "calibration": DATA[["x", "g"]]}, "`y`"),
        ({"interval": "prediction", "method": "bayes", "prior": fp.NormalInverseGamma({"z": 1})}, "'z'"),
        ({"interval": "tolerance", "content": 90}, "content=0.9"),
        ({"type": "terms", "se_fit": True, "vcov": fp.vcov_hc}, "classical"),
    ],
)
def test_an_invalid_request_names_what_is_valid(options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        FIT.predict(NEW, **options)


def test_coverage_scores_each_method_on_the_complete_rows():
    test = example_data(200, seed=9)
    test.iloc[0, test.columns.get_loc("y")] = np.nan
    table = FIT.coverage(test, level=0.8, method="all", seed=1)
    assert table.index.tolist() == ["theory", "conformal", "bootstrap", "residual", "bayes"]
    band, y = FIT.predict(test[1:], "prediction", 0.8), test["y"][1:]
    width, misses = band["upr"] - band["lwr"], (band["lwr"] - y).clip(0) + (y - band["upr"]).clip(0)
    assert table.loc["theory"].tolist() == pytest.approx(
        [(misses == 0).mean(), width.mean(), (width + 10 * misses).mean(), 199]
    )


def test_a_seed_needs_an_interval():
    with pytest.raises(fp.FormulapiError, match="`seed` has no effect"):
        fp.lm("dist ~ speed", fp.data("cars")).predict(seed=1)
