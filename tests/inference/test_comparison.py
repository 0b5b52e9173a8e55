import numpy as np
import pytest

import formulapi as fp
from formulapi import compare_models

MTCARS = fp.data("mtcars")


def test_fits_of_different_kinds_line_up_by_coefficient():
    linear, logistic = fp.lm("am ~ hp + wt", MTCARS), fp.glm("am ~ wt", "binomial", MTCARS)
    table = compare_models(linear, logistic, vcov=[fp.vcov_hc, None]).to_frame()
    assert table.columns.tolist() == ["linear", "logistic"]
    errors = np.sqrt([fp.vcov_hc(linear).loc["wt", "wt"], logistic.vcov().loc["wt", "wt"]])
    np.testing.assert_allclose(table.loc["wt", "std_error"], errors)
    np.testing.assert_allclose(table.loc["hp", "estimate"], [linear.coef["hp"], np.nan])
    np.testing.assert_allclose(table.loc["", "aic"], [linear.aic, logistic.aic])


@pytest.mark.parametrize(
    "fit",
    [
        fp.aov("mpg ~ wt", MTCARS),
        fp.nls("mpg ~ a * wt^b", MTCARS, {"a": 40, "b": -1}),
        fp.rq("mpg ~ wt", 0.6, MTCARS),
        fp.intreg("cbind(mpg - 1, mpg + 1) ~ wt", MTCARS),
        fp.hetlm("mpg ~ wt", MTCARS),
        fp.naive(fp.data("Nile"), drift=True),
        fp.gbm(fp.data("Nile")),
    ],
    ids=lambda fit: type(fit).__name__,
)
def test_each_model_shows_its_own_coefficient_table(fit):
    column = compare_models(fit).to_frame()["fit"]
    np.testing.assert_allclose(column[:, "estimate"], fit.coef)
    np.testing.assert_allclose(column[:, "std_error"], np.sqrt(np.diag(fit.vcov())))
    assert column["", "aic"] == fit.aic


def test_several_quantiles_get_a_column_each():
    fits = fp.rq("mpg ~ wt", [0.4, 0.6], MTCARS)
    table = compare_models(fits).to_frame()
    assert table.columns.tolist() == ["fits tau= 0.4", "fits tau= 0.6"]
    np.testing.assert_allclose(table.xs("estimate", level="statistic"), fits.coef)
    with pytest.raises(fp.FormulapiError, match="must be a function"):
        compare_models(fits, vcov=np.eye(2))
    with pytest.raises(fp.FormulapiError, match="names"):
        compare_models(fits, fits.at(0.4), names=["q", "q tau= 0.4"])


def test_a_variance_that_varies_has_no_one_residual_sd():
    constant, varying = (fp.hetlm("mpg ~ wt", MTCARS, variance) for variance in ("~ 1", "~ wt"))
    np.testing.assert_allclose(compare_models(constant, varying).to_frame().loc["", "sigma"], [constant.sigma, np.nan])


def test_a_series_is_named_as_the_response():
    assert ["Response", "Nile"] in map(str.split, str(compare_models(fp.naive(fp.data("Nile")))).splitlines())


def test_small_and_aliased_coefficients_stay_visible():
    text = str(compare_models(fp.lm("mpg ~ I(1e6 * wt) + wt", MTCARS)))
    assert "-5.34e-06 ***" in text
    assert ["wt", "NA"] in map(str.split, text.splitlines())


def test_names_stay_text_in_exports():
    table = compare_models(fp.lm("mpg ~ I(wt < 3)", MTCARS), names=["<i>50%|"])
    assert "<i>50" not in table.to_html()
    assert r"50\%" in table.to_latex()
    assert r"\|" in table.to_markdown()


@pytest.mark.parametrize("options", [{"names": ["a"]}, {"names": ["a", "a"]}, {"vcov": np.eye(2)}, {"digits": -1}])
def test_arguments_that_do_not_match_the_fits_are_refused(options):
    fit = fp.lm("mpg ~ wt", MTCARS)
    with pytest.raises(fp.FormulapiError, match=next(iter(options))):
        compare_models(fit, fit, **options)


LINEAR, LOGISTIC = fp.lm("mpg ~ wt + factor(cyl)", MTCARS), fp.glm("am ~ wt", "binomial", MTCARS)


@pytest.mark.parametrize("vcov", [None, "HC1"])
@pytest.mark.parametrize("fit", [LINEAR, LOGISTIC, fp.hetlm("mpg ~ wt", MTCARS)], ids=["lm", "glm", "hetlm"])
def test_intervals_and_ratios_are_those_of_tidy(fit, vcov):
    column = compare_models(fit, vcov=vcov, conf_int=True, conf_level=0.9, exponentiate=True).to_frame()["fit"]
    tidy = fit.tidy(True, 0.9, exponentiate=True, vcov=vcov)
    for name in ("estimate", "p_value", "conf_low", "conf_high"):
        np.testing.assert_allclose(column[:, name], tidy[name])
    np.testing.assert_allclose(column[:, "std_error"], tidy["estimate"] * tidy["std_error"])


def test_terms_are_kept_in_order_dropped_and_labelled():
    table = compare_models(
        LINEAR,
        keep=["factor(cyl)", "wt"],
        drop="factor(cyl)6",
        statistics=["df_residual", "aic"],
        labels={"wt": "Weight", "aic": "Akaike", "mpg": "Mileage"},
        stars=[0.01, 0.05],
        digits=1,
        caption="Fuel",
        notes="From 1974.",
    )
    assert [" ".join(line.split()) for line in str(table).splitlines()] == [
        *("Fuel", "", "LINEAR", "Response Mileage", "factor(cyl)8 -6.1 **", "(1.7)", "Weight -3.2 **", "(0.8)"),
        *("Residual df 28", "Akaike 156.6", "** p < 0.01; * p < 0.05", "Standard errors in parentheses.", "From 1974."),
    ]


@pytest.mark.parametrize(
    ("vcov", "note"),
    [
        (fp.vcov_hc, "heteroskedasticity-robust (HC3)."),
        ([fp.vcov_cl(LINEAR, "~ carb"), None], "clustered by carb (HC1) for LINEAR; model-based for LOGISTIC."),
        (lambda fit: fp.newey_west(fit, 2), "Newey-West (lag 2)."),
        (lambda fit: 2 * fit.vcov().to_numpy(), "from a supplied covariance."),
    ],
)
def test_every_form_names_the_kind_of_standard_error(vcov, note):
    table = compare_models(LINEAR, LOGISTIC, vcov=vcov)
    for text in (str(table), table.to_latex(), table.to_html(), table.to_markdown()):
        assert f"Standard errors in parentheses: {note}" in text


def test_latex_has_rules_aligned_numbers_and_raised_stars():
    lines = compare_models(LOGISTIC, caption="A & β").to_latex("tab:a").splitlines()
    assert {r"\caption{A \& $\beta$}\label{tab:a}", r"\begin{tabular}{lD{.}{.}{3.5}}", r"\toprule"} < set(lines)
    assert r"wt & -4.024{}^{**} \\" in lines
    assert r"${}^{**}p<0.01$" in lines[-3]
    with pytest.raises(fp.FormulapiError, match="plain key"):
        compare_models(LOGISTIC, caption="A").to_latex(r"}\input{x")


def test_html_keeps_each_number_whole_and_users_text_as_text():
    text = compare_models(LOGISTIC, caption="<b>", notes="<b>", labels={"wt": "<b>β"}).to_html()
    assert "<b>" not in text and text.isascii()
    assert ">&minus;4.024</td>" in text and ">**</sup>" in text and ">32&#8200;&#8199;&#8199;&#8199;<" in text


@pytest.mark.parametrize(
    "options",
    [
        *({"keep": "w"}, {"drop": ["cyl"]}, {"labels": {"Wt": "Weight"}}, {"labels": ["a"]}, {"statistics": "r2"}),
        *({"stars": [5]}, {"exponentiate": [True, False]}, {"conf_level": 95}),
    ],
)
def test_a_choice_that_no_fit_has_is_refused(options):
    with pytest.raises(fp.FormulapiError, match=next(iter(options))):
        compare_models(LINEAR, **options)


def test_the_f_test_follows_the_covariance():
    fit = fp.lm("mpg ~ wt + hp", fp.data("mtcars"))
    found, summary = fp.compare_models(fit, vcov="HC3", statistics=["statistic", "p_value"]), fit.summary(vcov="HC3")
    assert found.to_frame().iloc[-2:, 0].tolist() == pytest.approx([summary.f_value, summary.p_value])


def test_a_generalised_mixed_model_has_no_residual_sd():
    fit = fp.glmer("breaks ~ wool + (1 | tension)", fp.data("warpbreaks"), "poisson")
    assert "Residual SD" not in str(fp.compare_models(fit))


def test_the_notes_name_each_small_sample_method():
    linear, median = fp.lm("mpg ~ wt", MTCARS), fp.rq("mpg ~ wt", 0.6, MTCARS)
    assert "Tests of median use induced smoothing" in str(compare_models(linear, median))
    with pytest.warns(fp.FormulapiWarning, match="small_sample"):
        assert "Tests of" not in str(compare_models(linear, median.update(small_sample=False)))


def test_a_note_says_which_likelihoods_compare():
    plain, logged = fp.lm("mpg ~ wt", MTCARS), fp.lm("log(mpg) ~ wt", MTCARS)
    reordered, fewer = fp.gls("mpg ~ hp", MTCARS.iloc[::-1]), fp.lm("mpg ~ wt", MTCARS.iloc[1:])
    series = MTCARS["mpg"].to_numpy()
    assert "compare only within plain, reordered." in str(compare_models(plain, logged, reordered))
    assert "do not compare" in str(compare_models(plain, fewer))
    assert "do not compare" in str(compare_models(fp.arima(series), fp.arima(series, (0, 1, 0))))
    assert "rows differ" not in str(compare_models(plain, reordered))
    two_classes = fp.multinom("am ~ wt", MTCARS)
    assert "rows differ" not in str(compare_models(two_classes, fp.glm("am ~ wt", "binomial", MTCARS)))
    assert "do not compare" in str(compare_models(two_classes, fp.multinom("vs ~ wt", MTCARS)))
    assert "rows differ" not in str(compare_models(plain, logged, statistics="r_squared"))


def test_the_criteria_of_a_quantile_count_its_scale():
    median = fp.rq("mpg ~ wt", 0.6, MTCARS)
    assert median.aic == pytest.approx(2 * 3 - 2 * median.loglik) == fp.extract_aic(median)[1]
    assert median.update(small_sample=False).aic == pytest.approx(median.aic - 2)
