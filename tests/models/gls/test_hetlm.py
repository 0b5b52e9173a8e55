import numpy as np
import pandas as pd
import pytest
from scipy import stats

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


def normal_table(random, rows, predictors):
    x = random.normal(size=(rows, predictors))
    return pd.DataFrame(x).add_prefix("x").assign(y=x.sum(axis=1) + random.normal(size=rows))


@pytest.mark.parametrize("method", ["REML", "ML"])
def test_a_constant_variance_gives_lm(method):
    data = example_data()
    fit, line = (
        fp.hetlm("y ~ x + offset(w)", data, "~ 1", weights="w", method=method),
        fp.lm("y ~ x + offset(w)", data, weights="w"),
    )
    np.testing.assert_allclose(fit.anova(test="F")["Pr(>F)"], line.anova()["Pr(>F)"].iloc[:1])
    assert fit.aic == pytest.approx(line.aic)
    np.testing.assert_allclose(fit.confint(), line.confint())
    np.testing.assert_allclose(fit.predict(data, "prediction"), line.predict(data, "prediction"))


def test_prediction_intervals_cover_at_every_spread():
    fit, new = fp.hetlm("y ~ x", fanning(1000), "~ x"), fanning(30_000, seed=1)
    bands = fit.predict(new, "prediction", level=0.9)
    coverage = new["y"].between(bands["lwr"], bands["upr"]).groupby(new["x"] // 2.5).mean()
    np.testing.assert_allclose(coverage, 0.9, atol=0.025)
    np.testing.assert_allclose(fit._model.noise_scale(fit._model.frame), np.exp(0.3 * fanning(1000)["x"]), rtol=0.15)


@pytest.mark.parametrize(("unit", "origin"), [(1, 1e12), (1e-100, 0), (1e100, 0)])
def test_units_and_offsets_do_no_harm(unit, origin):
    data = fanning(200)
    plain = fp.hetlm("y ~ x + g", data)
    moved = plain.update(data=data.assign(x=data["x"] * unit + origin, y=data["y"] * unit + origin))
    assert moved.aic - 400 * np.log(unit) == pytest.approx(plain.aic, rel=1e-10)
    assert moved.loglik + 197 * np.log(unit) == pytest.approx(plain.loglik, rel=1e-10)  # n - p, and x's own unit
    assert moved.variance_coef["x"] * unit == pytest.approx(plain.variance_coef["x"], rel=1e-8)
    widths = [fit.predict(interval="prediction").eval("upr - lwr") for fit in (moved, plain)]
    np.testing.assert_allclose(widths[0] / unit, widths[1], rtol=1e-4)  # the bounds are rounded at 1e12
    assert "Log variance" in str(moved.summary())


def test_groups_may_differ_vastly_in_spread():
    data = example_data().assign(y=lambda d: d["y"] * d["g"].map({"a": 1e-4, "b": 1, "c": 1e4}))
    fit = fp.hetlm("y ~ 0 + g", data, "~ 0 + g")
    np.testing.assert_allclose(np.exp(fit.variance_coef), data.groupby("g")["y"].var(), rtol=1e-7)


def test_many_blocks_give_the_fit_of_one():
    data = fanning(300)
    once = fp.hetlm("y ~ x * g", data, "~ x + g", method="ML", small_sample=False)
    often = once.update(data=pd.concat([data] * 30))
    np.testing.assert_allclose(often.coef, once.coef, rtol=1e-8)
    errors = [fit.summary().variance_coefficients["Std.Error"] for fit in (often, once)]
    np.testing.assert_allclose(errors[0] * np.sqrt(30), errors[1], rtol=1e-8)


def test_aliased_columns_are_missing_in_both_tables():
    data = fanning(100)
    fit, plain = fp.hetlm("y ~ x + I(2 * x)", data), fp.hetlm("y ~ x", data)
    np.testing.assert_allclose(fit.coef, [*plain.coef, np.nan])
    np.testing.assert_allclose(fit.variance_coef, [*plain.variance_coef, np.nan])
    assert fit.aic == pytest.approx(plain.aic)
    assert str(fit.summary()).count("NA") == 9


def test_only_the_spread_needs_the_predictors_of_the_variance():
    fit = fp.hetlm("y ~ g", fanning(100), "~ x")
    assert fit.predict({"g": "a"}, "confidence")["fit"].iloc[0] == pytest.approx(fit.coef.iloc[0])
    with pytest.raises(fp.FormulapiError, match="`x`"):
        fit.predict({"g": "a"}, "prediction")


def test_sequential_tests_keep_the_variance():
    fit = fp.hetlm("y ~ x + g", fanning(100), "~ x", method="ML")
    smaller = [fit.update("y ~ 1"), fit.update("y ~ x")]
    np.testing.assert_allclose(
        fit.anova(test="LRT").to_frame(), smaller[0].anova(smaller[1], fit, test="LRT").to_frame()
    )


@pytest.mark.parametrize(("rows", "predictors"), [(32, 3), (31, 5), (50, 5)])
def test_intervals_hold_their_level_in_few_rows(rows, predictors):
    random = np.random.default_rng(5)
    fits = [fp.hetlm("y ~ .", normal_table(random, rows, predictors)) for _ in range(120)]
    limits = np.vstack([fit.confint()[1:] for fit in fits])
    assert 0.92 < np.mean((limits[:, 0] <= 1) & (limits[:, 1] >= 1)) < 0.985
    covered = [fit.coverage(normal_table(random, 50, predictors))["coverage"].item() for fit in fits[:60]]
    assert 0.92 < np.mean(covered) < 0.985


@pytest.mark.parametrize("is_large", [False, True])
def test_the_correction_is_that_of_the_published_formulas(is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr("formulapi.models.gls.hetlm.likelihood._CHEAP", 0)
        monkeypatch.setattr("formulapi.models.gls.hetlm.likelihood.BLOCK_ROWS", 16)
    data = fanning(40)
    fit = fp.hetlm("y ~ x + g", data, "~ x")
    x, y, z = fit.model_matrix().to_numpy(), data["y"].to_numpy(), np.stack([np.ones(40), data["x"]])
    inverse = np.diag(np.exp(-fit.variance_coef.to_numpy() @ z))
    phi, slopes = np.linalg.inv(x.T @ inverse @ x), [np.diag(each / inverse.diagonal()) for each in z]
    projection = inverse - inverse @ x @ phi @ x.T @ inverse
    left = projection @ y
    np.testing.assert_allclose([left @ a @ left / np.trace(projection @ a) for a in slopes], 1, rtol=1e-6)
    information = [
        [
            left @ a @ projection @ b @ left
            - np.trace(projection @ a @ projection @ b) / 2
            + (np.trace(projection @ a @ inverse @ b) - left @ a @ inverse @ b @ left) / 2
            for a in slopes
        ]
        for b in slopes
    ]
    w, moves = np.linalg.inv(information), [phi @ x.T @ inverse @ a for a in slopes]
    adjusted = phi + 2 * sum(w[j, k] * moves[j] @ projection @ moves[k].T for j, k in np.ndindex(2, 2))
    gradients = np.array([(each @ inverse @ x @ phi).diagonal() for each in moves])
    df = 2 * phi.diagonal() ** 2 / np.einsum("ji,jk,ki->i", gradients, w, gradients)
    np.testing.assert_allclose(fit.vcov(), adjusted, rtol=1e-6)
    np.testing.assert_allclose(fit.summary().coefficients["DF"], df, rtol=1e-6)
    p_values = 2 * stats.t.sf(np.abs(fit.variance_coef) / w.diagonal() ** 0.5, 40 - 6)
    np.testing.assert_allclose(fit.summary().variance_coefficients["p-value"], p_values, rtol=1e-4)


def test_every_table_uses_each_contrast_s_df():
    fit, new = fp.hetlm("y ~ g + x", fanning(30), "~ x"), {"x": [1, 9], "g": ["a", "c"]}
    tidy, df = fit.tidy(conf_int=True), fit._model.uncertainty.df.of_contrasts(np.eye(4))
    np.testing.assert_allclose(tidy["p_value"], 2 * stats.t.sf(tidy["statistic"].abs(), df))
    np.testing.assert_allclose(tidy["conf_high"] - tidy["estimate"], stats.t.isf(0.025, df) * tidy["std_error"])
    np.testing.assert_allclose(fit.summary().coefficients["p-value"], tidy["p_value"])
    assert fit.anova()["Pr(>F)"]["x"] == pytest.approx(tidy["p_value"].iloc[3])
    assert fp.wald_test(fit, "x")["Pr(>F)"]["2"] == pytest.approx(tidy["p_value"].iloc[3])
    band, df = (
        fit.predict(new, "confidence", se_fit=True),
        fit._model.uncertainty.df.of_contrasts(fit.model_matrix(new).to_numpy()),
    )
    np.testing.assert_allclose(band["upr"] - band["fit"], stats.t.isf(0.025, df) * band["se_fit"])


def test_different_means_are_compared_by_maximum_likelihood():
    data = fanning(60)
    fit, ml = (fp.hetlm("y ~ x + g", data, "~ x", method=method) for method in ("REML", "ML"))
    for compare in (fp.lr_test, lambda first, second: first.anova(second, test="Chisq")):
        found = compare(fit.update("y ~ x"), fit)
        np.testing.assert_allclose(found.to_frame(), compare(ml.update("y ~ x"), ml).to_frame())
        assert "Refitted" in str(found)
        assert "Refitted" not in str(compare(fit.update(variance="~ 1"), fit))
    np.testing.assert_allclose(fit.anova(test="LRT").to_frame(), ml.anova(test="LRT").to_frame())
    assert fp.lr_test(fp.lm("y ~ x + g", data), fit)["LogLik"]["2"] == pytest.approx(ml.loglik)


def test_a_larger_mean_and_variance_combine_two_tests():
    large = fp.hetlm("y ~ x + g", fanning(60))
    small, between = large.update("y ~ x"), large.update("y ~ x", variance="~ x + g")
    statistic = stats.chi2.isf(large.anova()["Pr(>F)"]["g"], 2) + 2 * (between.loglik - small.loglik)
    assert small.anova(large)["Pr(>F)"].iloc[1] == pytest.approx(stats.chi2.sf(statistic, 4))


def test_r_s_tests_warn_of_few_rows_by_maximum_likelihood():
    with pytest.warns(fp.FormulapiWarning, match="only 22 rows.*small_sample=True"):
        fp.hetlm("y ~ x + g", fanning(22), method="ML", small_sample=False).anova()


def test_too_few_rows_are_refused_unless_the_intervals_are_welch_s():
    data = normal_table(np.random.default_rng(0), 30, 5)
    with pytest.raises(fp.FormulapiError, match="need 31"):
        fp.hetlm("y ~ .", data)
    groups = fp.hetlm("y ~ 0 + g", data.assign(g=list("abcdefghij") * 3))
    np.testing.assert_allclose(groups._model.uncertainty.df.of_contrasts(np.eye(10)), 2)


def test_too_wide_a_model_is_refused():
    with pytest.raises(fp.FormulapiError, match="limit"):
        fp.hetlm("y ~ factor(g)", {"g": np.arange(4000) % 400, "y": np.sin(np.arange(4000))})


def test_a_mean_without_coefficients():
    data = fanning(50)
    fit = fp.hetlm("y ~ 0", data, "~ x")
    np.testing.assert_allclose(fit.variance_coef, fit.update(method="ML").variance_coef)
    assert np.isfinite(fit.predict(data, "prediction")).all(axis=None)


def test_refit_is_the_fit_to_those_rows():
    data, rows = fanning(100), np.random.default_rng(1).integers(0, 100, 100)
    fit = fp.hetlm("y ~ x", data)
    np.testing.assert_allclose(
        fit._model.refit(fit._model.frame.take(rows)).coef, fit.update(data=data.iloc[rows]).coef, 1e-9
    )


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


def test_terms_on_trial_stay_out_of_the_variance():
    fit = fp.hetlm("y ~ x", fanning(200))
    expected = [fit.aic, fit.update(". ~ . + g", variance="~ x").aic]
    np.testing.assert_allclose(fp.add1(fit, "~ . + g")["AIC"], expected)
