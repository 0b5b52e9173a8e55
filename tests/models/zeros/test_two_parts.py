"""What R cannot check: derivatives, draws and quantiles against the probabilities, and the ends of the range."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi.models.zeros.probabilities import TwoParts
from formulapi.numerics.differences import central_differences
from tests.models.zeros.test_contract import counts_with_zeros

DATA = counts_with_zeros(300)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit", "log"])
@pytest.mark.parametrize("zero_dist", [None, "binomial", "negbin"])
@pytest.mark.parametrize("y", [0, 4, 30_000])
def test_derivatives_are_those_of_the_log_probability(link, zero_dist, y):
    parts = TwoParts("negbin", zero_dist, link)

    def at(point):
        arguments = point[:2, None], point[2:]
        return parts.of_positives(np.array([float(y)]), *arguments) if y else parts.of_zeros(*arguments)

    point = np.array([np.log(y + 2), -0.7, 0.4, -0.3])[: parts.size]
    steps = np.full(parts.size, 1e-4)
    assert_allclose(central_differences(lambda x: at(x).value, point, steps), at(point).gradient, atol=1e-5)
    assert_allclose(central_differences(lambda x: at(x).gradient, point, steps), at(point).hessian, atol=1e-5)


@pytest.mark.parametrize("function", [fp.zeroinfl, fp.hurdle])
@pytest.mark.parametrize("dist", ["poisson", "geometric"])
def test_draws_and_intervals_follow_the_probabilities(function, dist):
    fit = function("I(count %/% 6) ~ 1", pd.concat([DATA.assign(count=DATA["count"] * DATA.w**2)] * 20), dist=dist)
    chances = fit.predict({"x": 1}, type="prob", at=range(200)).to_numpy()[0]
    assert_allclose([chances.sum(), chances @ np.arange(200)], [1, fit.fitted.iloc[0]])
    drawn = fit.simulate(30, seed=1).to_numpy(int).ravel()
    assert_allclose(np.bincount(drawn, minlength=200) / len(drawn), chances, atol=0.004)
    assert fit.predict({"x": 1}, "prediction", 0.8)["upr"].item() == np.searchsorted(chances.cumsum(), 0.9)


def test_a_hurdle_s_zero_part_is_a_logistic_regression():
    fit, logistic = fp.hurdle("count ~ x | x + g", DATA), fp.glm("count > 0 ~ x + g", "binomial", DATA)
    means = (fp.emmeans(each, "g").to_frame()[["emmean", "SE"]] for each in (fit.predictor("zero"), logistic))
    assert_allclose(*means, rtol=1e-4)


@pytest.mark.parametrize("small_sample", [True, False])
def test_units_and_origins_make_no_difference(small_sample):
    options = {"dist": "negbin", "small_sample": small_sample}
    fits = [fp.zeroinfl("count ~ x", each, **options) for each in (DATA, DATA.assign(x=DATA.x * 1e5 + 1e12))]
    assert_allclose(*(fit.tidy()["statistic"][[1, 3]] for fit in fits), rtol=1e-4)
    assert_allclose(*(fit.predict(interval="confidence", se_fit=True) for fit in fits), rtol=1e-4)


def test_a_level_without_zeros_has_an_infinite_coefficient_and_leaves_the_rest():
    data = DATA[(DATA.g != "c") | (DATA["count"] > 0)]
    with pytest.warns(fp.FormulapiWarning, match="no finite estimate for .zero_gc.:"):
        fit = fp.zeroinfl("count ~ x | g", data)
    assert fit.coef["zero_gc"] == -np.inf
    assert fit.tidy()["std_error"].notna().sum() == 4
    assert fit.predict({"x": 2, "g": "c"}, type="zero").item() < 1e-8


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x", "whole counts"),
        ("I(count + 1) ~ x", "both zeros"),
        ("I((count > 0) * (5 + (x > 3))) ~ x | 1", "overdisp"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.zeroinfl(formula, DATA, dist="negbin")


def test_the_odds_ratios_of_the_zero_part_are_not_called_rate_ratios():
    table = fp.compare_models(fp.hurdle("count ~ spray | 1", fp.data("InsectSprays")), one_row=True, exponentiate=True)
    assert "Ratio (95% CI)" in str(table)


def test_nested_tests_drop_terms_from_both_parts_of_one_formula():
    cars = fp.data("mtcars").eval("extra = carb - 1")
    fit = fp.hurdle("extra ~ wt + drat", cars)
    for dropped, left in ((["wt"], "drat"), ([], "1")):
        smaller = fp.hurdle(f"extra ~ {left}", cars)
        assert_allclose(fp.lr_test(fit, *dropped)["Chisq"].iloc[-1], 2 * (fit.loglik - smaller.loglik))
