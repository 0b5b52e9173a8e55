import numpy as np
import pandas as pd
import pytest
from scipy import special

import formulapi as fp
from formulapi.models.survival.parametric.normal_brackets import bracket_terms
from tests.models.contract import ModelContract, example_data

FORMULA = "cbind(lo, hi) ~ x + g"


class TestContract(ModelContract):
    def fit(self, data, **options):
        return fp.intreg(FORMULA, data, **options)


@pytest.fixture
def data():
    data = example_data()
    return data.assign(lo=data["lo"].where(data["lo"] > 7), hi=data["hi"].where(data["hi"] < 14))


@pytest.mark.parametrize("width", [0, 1e-12, 1e-6])
def test_exact_values_and_narrow_brackets_give_lm(data, width):
    fit, line = fp.intreg(FORMULA, data.assign(lo=data["y"] - width, hi=data["y"] + width)), fp.lm("y ~ x + g", data)
    np.testing.assert_allclose(fit.coef, line.coef, rtol=1e-10)
    np.testing.assert_allclose(fit.confint(), line.confint(), rtol=1e-9)
    np.testing.assert_allclose(fit.confint(method="wald"), fit.confint(vcov=fit.vcov()))
    np.testing.assert_allclose(fit.anova()["Pr(>F)"], line.anova()["Pr(>F)"].dropna(), rtol=1e-7)
    assert fit.summary().p_value == pytest.approx(line.glance()["p_value"].item(), rel=1e-7, abs=0)
    for kind in ("confidence", "prediction"):
        np.testing.assert_allclose(fit.predict(data, kind), line.predict(data, kind), rtol=1e-9)


@pytest.mark.parametrize(
    ("lower", "upper"), [(-1, 2), (0.3, 0.4), (-np.inf, -60), (200, 200.5), (-90.001, -90), (-3, np.inf), (1, 1.4)]
)
def test_derivatives_are_those_of_the_log_probability(lower, upper):
    def terms(u=0.0, t=1.0):
        ends = np.array([[t * lower - u], [t * upper - u], [t * (upper - lower)]])
        return bracket_terms(*ends)[:, 0] / [1, 1, t, 1, 1, 1]

    near, far = sorted([lower, upper] if upper > -lower else [-lower, -upper])
    tails = special.log_ndtr([-near, -far])
    assert terms()[0] == pytest.approx(tails[0] + np.log(-np.expm1(tails[1] - tails[0])), rel=1e-11)
    by_u, by_t = (terms(u=1e-5) - terms(u=-1e-5)) / 2e-5, (terms(t=1 + 1e-5) - terms(t=1 - 1e-5)) / 2e-5
    np.testing.assert_allclose(terms()[1:], [by_u[0], by_t[0], -by_u[1], -by_t[1], -by_t[2]], rtol=1e-6)


@pytest.mark.parametrize("far", [np.inf, 1e6, 1e300])
def test_an_open_end_may_be_missing_infinite_or_far_off(data, far):
    filled = fp.intreg(FORMULA, data.fillna({"lo": -far, "hi": far}))
    np.testing.assert_allclose(filled.coef, fp.intreg(FORMULA, data.convert_dtypes()).coef, rtol=1e-9)


@pytest.mark.parametrize(("unit", "origin"), [(1, 1e12), (1e-100, 0), (1e100, 0)])
def test_units_and_offsets_do_no_harm(data, unit, origin):
    data["x"] = np.round(data["x"] * 64)
    plain = fp.intreg(FORMULA, data)
    moved = plain.update(data=data.assign(**{name: data[name] * unit + origin for name in ("lo", "hi", "x")}))
    assert moved.loglik == pytest.approx(plain.loglik, rel=1e-11)
    assert moved.sigma / unit == pytest.approx(plain.sigma, rel=1e-9)
    np.testing.assert_allclose(moved.tidy().iloc[1, 1:3].tolist(), plain.tidy().iloc[1, 1:3].tolist(), rtol=1e-8)


def test_weights_count_rows_in_any_number_of_blocks(data):
    weighted, repeated = fp.intreg(FORMULA, data, weights="50"), fp.intreg(FORMULA, pd.concat([data] * 50))
    assert weighted.loglik == pytest.approx(repeated.loglik, rel=1e-12)
    new = {"x": 2, "g": "b"}
    np.testing.assert_allclose(weighted.predict(new, "prediction"), repeated.predict(new, "prediction"), rtol=1e-9)


def test_a_row_far_in_the_tail_counts_in_full():
    data = example_data(6000)
    data.loc["r0", ["lo", "hi"]] = 1e5, np.nan
    fit = fp.intreg(FORMULA, data)
    assert (1e5 - fit.fitted["r0"]) / fit.sigma > 70
    assert fit.sigma == pytest.approx(fp.intreg(FORMULA, data.fillna({"hi": 1e5})).sigma, rel=1e-3)


def test_censored_rows_get_the_corrected_observed_information(data):
    fit = fp.intreg(FORMULA, data[:20])
    as_in_r = fit.update(small_sample=False)
    np.testing.assert_allclose(fit.vcov(), as_in_r.vcov() * 20 / 16)
    table = fit.summary().table
    np.testing.assert_allclose(table["p"], 2 * special.stdtr(16, -table["t"].abs()))
    with pytest.warns(fp.FormulapiWarning, match="16 residual.*small_sample=True"):
        np.testing.assert_allclose(table["t"], as_in_r.summary().table["z"] * 0.8**0.5)


def test_aliased_columns_are_missing(data):
    fit = fp.intreg("cbind(lo, hi) ~ x + z + g", data.assign(z=2 * data["x"]))
    assert fit.coef.isna().tolist() == [False, False, True, False, False]
    assert fit.aic == pytest.approx(fp.intreg(FORMULA, data).aic)
    assert fit.predict({"x": 1, "z": [2, 3], "g": "a"}).isna().tolist() == [False, True]
    assert "NA" in str(fit.summary(correlation=True))


def test_refit_is_the_fit_to_those_rows(data):
    fit, rows = fp.intreg(FORMULA, data), np.random.default_rng(1).integers(0, 120, 120)
    np.testing.assert_allclose(
        fit._model.refit(fit._model.frame.take(rows)).coef, fit.update(data=data.iloc[rows]).coef, 1e-9
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("cbind(lo, ifelse(g == 'c' & !is.na(lo), NA, hi)) ~ x + g, lo > 0", "no finite maximum in 'gc':"),
        ("cbind(floor(x), floor(x) + 1) ~ x, TRUE", "scale"),
        ("cbind(2 * x, 2 * x) ~ x, TRUE", "scale"),
        ("cbind(0 * x, 0 * x) ~ x, TRUE", "scale"),
        ("cbind(y, NA) ~ x, TRUE", "no finite maximum"),
        ("cbind(ifelse(y > 10, 10, NA), ifelse(y > 10, NA, 10)) ~ x, TRUE", "probit"),
        ("cbind(ifelse(y > 10, y, NA), ifelse(y > 10, NA, y)) ~ w, TRUE", "scale"),
        ("cbind(hi, lo) ~ x, TRUE", "lower end lies above"),
        ("y ~ x, TRUE", "cbind"),
        ("Surv(lo, hi) ~ x, TRUE", "interval2"),
    ],
)
def test_what_cannot_be_fitted_is_refused(data, formula, message):
    formula, _, subset = formula.rpartition(", ")
    with pytest.raises(fp.FormulapiError, match=message):
        fp.intreg(formula, data, subset=subset)


def test_fits_to_other_brackets_are_not_compared(data):
    wider = data.assign(lo=data["lo"] - 0.25, hi=data["hi"] + 0.25).dropna()
    with pytest.raises(fp.FormulapiError, match="same rows"):
        fp.intreg(FORMULA, data.dropna()).anova(fp.intreg(FORMULA, wider))


@pytest.mark.parametrize("method", ["conformal", "residual", "bootstrap"])
def test_methods_that_need_exact_residuals_are_refused(data, method):
    with pytest.raises(fp.FormulapiError, match="theory"):
        fp.intreg(FORMULA, data).predict(data, "prediction", method=method)


def test_the_bootstrap_draws_the_observations_that_weights_count(data):
    fits = fp.intreg(FORMULA, data, weights="10"), fp.intreg(FORMULA, pd.concat([data] * 10))
    widths = (np.diff(fit.confint(method="bootstrap", n_boot=300, seed=1)) for fit in fits)
    np.testing.assert_allclose(*widths, rtol=0.2)


def test_weights_that_only_leave_rows_out_are_resampled_as_a_subset(data):
    fits = fp.intreg(FORMULA, data, weights="1 * (x > 2)"), fp.intreg(FORMULA, data, subset="x > 2")
    np.testing.assert_allclose(*(fit.confint(method="bootstrap", n_boot=40, seed=1) for fit in fits), rtol=1e-8)
