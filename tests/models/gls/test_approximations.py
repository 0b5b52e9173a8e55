"""Fits by maximum likelihood with R's approximations, and comparisons of nested fits, in cases known exactly."""

import warnings

import numpy as np
import pytest
from scipy import stats

import formulapi as fp
from tests.models.contract import example_data

DATA, NEW = example_data(30), example_data(3, seed=5)


def test_a_constant_variance_by_maximum_likelihood_gives_lms_prediction_interval():
    fit = fp.hetlm("y ~ x + g", DATA, "~ 1", method="ML", small_sample=False)
    expected = fp.lm("y ~ x + g", DATA).predict(NEW, "prediction")
    np.testing.assert_allclose(fit.predict(NEW, "prediction"), expected, rtol=1e-6)


def test_satterthwaites_means_of_a_maximum_likelihood_fit_keep_its_standard_errors():
    fit = fp.gls("y ~ g", DATA, correlation=fp.cor_ar1(), method="ML", small_sample=False)
    found = fit._model.uncertainty_by_df_method("satterthwaite").covariance
    np.testing.assert_allclose(found, fit.vcov())


def warns(fit):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit.confint()
    return " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize(("rows", "is_poor"), [(16, True), (17, False)])
def test_maximum_likelihood_needs_fifteen_residual_df_for_each_further_parameter_of_the_variance(rows, is_poor):
    fit = fp.gls("y ~ x", DATA[:rows], correlation=fp.cor_ar1(), method="ML", small_sample=False)
    assert (f"2 parameters of the variance from only {rows} rows" in warns(fit)) == is_poor


def test_the_warning_gives_the_size_that_kenward_and_rogers_method_implies():
    data = example_data(14).assign(y=100 * np.sin(np.arange(14) / 1.5) + 50 * np.cos(np.arange(14) ** 2))
    plain, adjusted = (fp.gls("y ~ x", data, correlation=fp.cor_ar1(), small_sample=each) for each in (False, True))
    ratios = np.sqrt(np.diag(plain.vcov()) / np.diag(adjusted.vcov()))
    size = 2 * stats.t.sf(stats.t.ppf(0.975, 12) * ratios, fp.coef_test(adjusted).df).max()
    assert f"rejects about {size:.0%}" in warns(plain)


def test_a_smaller_fit_with_an_offset_tests_that_slope():
    larger, smaller = fp.gls("y ~ x + g", DATA), fp.gls("y ~ g + offset(1.7 * x)", DATA)
    plain = fp.lm("I(y - 1.7 * x) ~ x + g", DATA).tidy().set_index("term")
    assert smaller.anova(larger).to_frame().iloc[-1, -1] == pytest.approx(plain.p_value["x"])


def test_a_step_that_is_not_nested_in_the_mean_keeps_its_likelihood_ratio():
    data = DATA.assign(near=DATA.x + 0.01 * DATA.w, noise=np.cos(np.arange(30)))
    fits = [fp.gls(f"y ~ {right}", data, method="ML") for right in ("1", "x", "near + noise")]
    table = fits[0].anova(*fits[1:])
    ratio = 2 * (fits[2].loglik - fits[1].loglik)
    assert 0 < ratio < 1
    assert table.to_frame()["F value"].iloc[-1] == pytest.approx(ratio)
    assert "Model 3 is tested by the likelihood ratio" in str(table)


def test_r_s_means_and_wald_test_after_maximum_likelihood():
    """The numbers are those of emmeans and lmtest in R 4.5."""
    plain = fp.gls("breaks ~ tension + wool", fp.data("warpbreaks"), method="ML", small_sample=False)
    fit = plain.update(weights=fp.var_ident(form="~ 1 | tension"))
    assert fp.emmeans(plain, "tension")["df"].tolist() == [50] * 3
    assert fp.emmeans(fit, "tension")["df"].tolist() == pytest.approx([16.99, 18.16, 20.19], abs=0.01)
    table = fp.wald_test(fit, "wool", test="F")
    assert table["Res.Df"].tolist() == [47, 48]
    assert table["Pr(>F)"].iloc[1] == pytest.approx(0.1922, abs=1e-4)
