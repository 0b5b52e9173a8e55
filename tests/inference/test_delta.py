import numpy as np
import pytest

import formulapi as fp

MTCARS = fp.data("mtcars")
FIT = fp.lm("mpg ~ hp + log(hp) + factor(cyl) + I(2 * hp)", MTCARS)


def test_linear_functions_have_the_coefficients_own_covariance_and_intervals():
    found = fp.delta_method(FIT, ["(Intercept)", "`log(hp)`", "`factor(cyl)6`"], df=FIT.df_residual)
    np.testing.assert_allclose(found.vcov(), FIT.vcov().iloc[[0, 2, 3], [0, 2, 3]], rtol=1e-8)
    np.testing.assert_allclose(found.to_frame().iloc[:, 2:], FIT.confint([1, 3, 4]), rtol=1e-8)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_the_slope_is_accurate_at_any_scale(scale):
    fit = fp.lm("mpg ~ I(scale * wt)", MTCARS)
    (_, slope), error = fit.coef, fit.tidy()["std_error"][1]
    found = fp.delta_method(fit, {"inverse": "1 / b"}, parameter_names=["a", "b"])
    assert found.loc["inverse", "SE"] == pytest.approx(error / slope**2, rel=1e-8)


def test_a_series_model_has_functions_of_its_coefficients_too():
    fit = fp.arima(fp.data("LakeHuron"), (1, 0, 0))
    assert fp.delta_method(fit, "log(0.5) / log(ar1)")["Estimate"].iloc[0] == np.log(0.5) / np.log(fit.coef["ar1"])


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("log(hp)", "both a coefficient and a function"),
        ("log(-abs(hp))", "one finite number"),
        ("hpp", "Did you mean `hp`"),
        ("I(2 * hp)", "no finite estimate"),
        ("c(hp, Intercept)", "pass a list"),
        ("1 + 1", "function of the coefficients"),
        (len, "R code"),
    ],
)
def test_refusals(expression, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.delta_method(FIT, expression)


def test_errors_that_cancel_are_right_or_refused():
    def error(shift):
        fit = fp.lm("mpg ~ x", MTCARS.assign(x=MTCARS.wt + shift))
        return fp.delta_method(fit, "(20 - Intercept) / x")["SE"].iloc[0]

    assert error(1e5) == pytest.approx(error(0), rel=1e-4)
    with pytest.raises(fp.FormulapiError, match="Centre"):
        error(1.7e9)


def test_an_interaction_in_another_order_is_its_coefficient():
    fit = fp.lm("len ~ dose * supp", fp.data("ToothGrowth"))
    for text in ("dose + suppVC:dose", "dose + `suppVC:dose`"):
        assert fp.delta_method(fit, text)["Estimate"].iloc[0] == pytest.approx(fit.coef.iloc[[1, 3]].sum())


@pytest.mark.parametrize("text", ["hp + 100 * hp:disp", "-hp:wt", "hp:wt^2", "sum(hp:3)"])
def test_a_colon_between_coefficients_is_never_a_sequence(text):
    with pytest.raises(fp.FormulapiError, match="not a coefficient"):
        fp.delta_method(fp.lm("mpg ~ hp * wt + disp", fp.data("mtcars")), text)
