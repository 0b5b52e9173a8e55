import numpy as np
import pytest

import formulapi as fp
from formulapi.inference.comparison import compare_models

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
    assert "<i>" not in table.to_html()
    assert r"50\%" in table.to_latex()
    assert r"\|" in table.to_markdown()


@pytest.mark.parametrize("options", [{"names": ["a"]}, {"names": ["a", "a"]}, {"vcov": np.eye(2)}, {"digits": -1}])
def test_arguments_that_do_not_match_the_fits_are_refused(options):
    fit = fp.lm("mpg ~ wt", MTCARS)
    with pytest.raises(fp.FormulapiError, match=next(iter(options))):
        compare_models(fit, fit, **options)
