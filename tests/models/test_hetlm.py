import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from tests.models.contract import ModelContract, example_data


class TestContract(ModelContract):
    def fit(self, data, **options):
        return fp.hetlm("y ~ x + g", data, variance="~ x", **options)


def fanning(rows, seed=0):
    random = np.random.default_rng(seed)
    x, g = random.integers(0, 640, rows) / 64, random.choice(["a", "b", "c"], rows)
    y = np.round(1024 * (1 + 2 * x + random.normal(0, np.exp(0.3 * x)))) / 1024
    return pd.DataFrame({"x": x, "g": g, "y": y})


def test_a_constant_variance_gives_lm():
    data = example_data()
    fit, line = fp.hetlm("y ~ x + offset(w)", data, "~ 1", weights="w"), fp.lm("y ~ x + offset(w)", data, weights="w")
    assert fit.aic == pytest.approx(line.aic)
    np.testing.assert_allclose(fit.confint(), line.confint())
    np.testing.assert_allclose(fit.predict(data, "prediction"), line.predict(data, "prediction"))


def test_prediction_intervals_cover_at_every_spread():
    fit, new = fp.hetlm("y ~ x", fanning(1000), "~ x"), fanning(30_000, seed=1)
    bands = fit.predict(new, "prediction", level=0.9)
    coverage = new["y"].between(bands["lwr"], bands["upr"]).groupby(new["x"] // 2.5).mean()
    np.testing.assert_allclose(coverage, 0.9, atol=0.025)
    np.testing.assert_allclose(fit.noise_scale(fit.frame), np.exp(0.3 * fanning(1000)["x"]), rtol=0.15)


@pytest.mark.parametrize(("unit", "origin"), [(1, 1e12), (1e-100, 0), (1e100, 0)])
def test_units_and_offsets_do_no_harm(unit, origin):
    data = fanning(200)
    plain = fp.hetlm("y ~ x + g", data)
    moved = plain.update(data=data.assign(x=data["x"] * unit + origin, y=data["y"] * unit + origin))
    assert moved.loglik + 200 * np.log(unit) == pytest.approx(plain.loglik, rel=1e-10)
    assert moved.variance_coef["x"] * unit == pytest.approx(plain.variance_coef["x"], rel=1e-8)
    widths = [fit.predict(interval="prediction").eval("upr - lwr") for fit in (moved, plain)]
    np.testing.assert_allclose(widths[0] / unit, widths[1], rtol=1e-4)  # the bounds are rounded at 1e12
    assert "Log variance" in str(moved.summary())


def test_groups_may_differ_vastly_in_spread():
    data = example_data().assign(y=lambda d: d["y"] * d["g"].map({"a": 1e-4, "b": 1, "c": 1e4}))
    fit = fp.hetlm("y ~ 0 + g", data, "~ 0 + g")
    np.testing.assert_allclose(np.exp(fit.variance_coef), data.groupby("g")["y"].var(ddof=0), rtol=1e-7)


def test_many_blocks_give_the_fit_of_one():
    data = fanning(300)
    once, often = fp.hetlm("y ~ x * g", data, "~ x + g"), fp.hetlm("y ~ x * g", pd.concat([data] * 30), "~ x + g")
    np.testing.assert_allclose(often.coef, once.coef, rtol=1e-8)
    errors = [fit.summary().variance_coefficients["Std.Error"] for fit in (often, once)]
    np.testing.assert_allclose(errors[0] * np.sqrt(30), errors[1], rtol=1e-8)


def test_aliased_columns_are_missing_in_both_tables():
    data = fanning(100)
    fit, plain = fp.hetlm("y ~ x + I(2 * x)", data), fp.hetlm("y ~ x", data)
    np.testing.assert_allclose(fit.coef, [*plain.coef, np.nan])
    np.testing.assert_allclose(fit.variance_coef, [*plain.variance_coef, np.nan])
    assert fit.aic == pytest.approx(plain.aic)
    assert str(fit.summary()).count("NA") == 8


def test_only_the_spread_needs_the_predictors_of_the_variance():
    fit = fp.hetlm("y ~ g", fanning(100), "~ x")
    assert fit.predict({"g": "a"}, "confidence")["fit"].iloc[0] == pytest.approx(fit.coef.iloc[0])
    with pytest.raises(fp.FormulapiError, match="`x`"):
        fit.predict({"g": "a"}, "prediction")


def test_sequential_tests_keep_the_variance():
    fit = fp.hetlm("y ~ x + g", fanning(100), "~ x")
    smaller = [fit.update("y ~ 1"), fit.update("y ~ x")]
    np.testing.assert_allclose(fit.anova().to_frame(), smaller[0].anova(smaller[1], fit).to_frame())


def test_refit_is_the_fit_to_those_rows():
    data, rows = fanning(100), np.random.default_rng(1).integers(0, 100, 100)
    fit = fp.hetlm("y ~ x", data)
    np.testing.assert_allclose(fit.refit(fit.frame.take(rows)).coef, fit.update(data=data.iloc[rows]).coef, 1e-9)


@pytest.mark.parametrize(
    ("formula", "variance", "message"),
    [
        ("y ~ x", "~ I(x == max(x))", "no finite maximum"),
        ("ifelse(g == 'a', 0, y) ~ g", "~ g", "no finite maximum"),
        ("I(3 * x) ~ x", "~ x", "exactly"),
        ("y ~ x", "y ~ x", "no left side"),
        ("y ~ x", "~ y", "response"),
        ("y ~ x", "~ offset(x)", "weights"),
        ("y ~ x", None, "one-sided"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, variance, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.hetlm(formula, example_data(), variance)
