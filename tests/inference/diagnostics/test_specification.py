"""Specification tests and powers where R is no guide: weights, offsets from zero and aliased powers."""

import pickle

import numpy as np
import pytest

import formulapi as fp

MTCARS = fp.data("mtcars").assign(root=lambda table: np.sqrt(table.carb))


def f_of(small, large):
    return small.anova(large)["F"].iloc[1]


def test_reset_is_the_f_test_of_the_weighted_fit():
    fit = fp.lm("mpg ~ wt + hp", MTCARS, weights="carb")
    larger = fp.lm("mpg ~ wt + hp + I(f^2) + I(f^3)", MTCARS.assign(f=fit.fitted), weights="carb")
    assert fp.reset_test(fit).statistic == pytest.approx(f_of(fit, larger))


def test_reset_does_not_count_aliased_powers():
    fit = fp.lm("mpg ~ wt + am", MTCARS)
    test = fp.reset_test(fit, 2, "regressor")
    assert test.parameter.tolist() == [1, 28]
    assert test.statistic == pytest.approx(f_of(fit, fit.update(". ~ . + I(wt^2)")))


@pytest.mark.parametrize("test", [fp.reset_test, fp.ncv_test, fp.bg_test])
def test_a_response_far_from_zero_gives_the_same(test):
    near, far = (test(f"I(mpg + {offset}) ~ wt + hp", data=MTCARS).statistic for offset in (0, 1e7))
    assert far == pytest.approx(near, rel=1e-6)


def test_weighted_serial_correlation_is_that_of_the_scaled_regression():
    weighted = fp.lm("mpg ~ wt", MTCARS, weights="carb")
    scaled = fp.lm("I(root * mpg) ~ 0 + root + I(root * wt)", MTCARS)
    assert fp.bg_test(weighted, 2).statistic == pytest.approx(fp.bg_test(scaled, 2).statistic)
    assert fp.durbin_watson_test(weighted, 2).dw == pytest.approx(fp.durbin_watson_test(scaled, 2).dw)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_the_power_is_that_of_boxcox_in_any_unit(unit):
    fit = fp.lm(f"I(mpg * {unit}) ~ wt + hp", MTCARS, weights="carb")
    found = pickle.loads(pickle.dumps(fp.power_transform(fit)))
    assert found.lambda_.item() == pytest.approx(fp.boxcox(fit).best, abs=1e-6)
    assert found.test(fp.boxcox(fit).interval[0]).pval == pytest.approx(0.05, abs=1e-5)
