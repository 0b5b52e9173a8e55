"""Binomial models of short panels: the slopes' bias, and the search among levels that have few rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import formulapi as fp


def short_panel(periods, firms=300, slope=0.6):
    random, firm = np.random.default_rng(1), np.repeat(np.arange(firms), periods)
    x, x2, noise = random.normal(size=(3, len(firm)))
    y = slope * (x - x2 / 2) + random.normal(size=firms)[firm] + noise > 0
    return pd.DataFrame({"y": y * 1, "x": x, "x2": x2, "firm": firm, "year": np.tile(np.arange(periods), firms)})


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_binomial_slopes_have_fernandez_val_and_weidner_s_correction(route, link):
    data = short_panel(8, 30).loc[lambda d: d.groupby("firm").y.transform("std") > 0]
    fit = fp.feglm("y ~ x + x2 | firm + year + I(firm > 9)", data, link)
    plain = fp.glm("y ~ x + x2 + factor(firm) + factor(year)", fp.binomial(link), data, epsilon=1e-14, maxit=200)
    x, eta, mean = plain.model_matrix().to_numpy(), plain.predict(), plain.fitted
    first = mean * (1 - mean) if link == "logit" else stats.norm.pdf(eta)  # the derivatives of the inverse link
    second, h = first * (1 - 2 * mean if link == "logit" else -eta), first / (mean * (1 - mean))
    w, dummies = (h * first).to_numpy(), np.delete(x, [1, 2], axis=1)
    within = x[:, 1:3] - dummies @ np.linalg.solve(dummies.T * w @ dummies, dummies.T * w @ x[:, 1:3])
    sums = pd.DataFrame(np.column_stack([within * (h * second).to_numpy()[:, None], w]), data.index)
    levels = pd.concat([sums.groupby(data[name]).sum() for name in ("firm", "year")]).to_numpy()
    bias = -np.linalg.solve(within.T * w @ within, (levels[:, :2] / levels[:, 2:]).sum(axis=0)) / 2
    assert_allclose(fit.coef, plain.coef[1:3] - bias, rtol=1e-5)
    held = plain.update(". ~ . - x - x2", offset=data[["x", "x2"]] @ fit.coef)
    assert_allclose([fit.fitted, fit.predict(data)], [held.fitted] * 2, atol=1e-6)
    share = np.linalg.norm(np.sqrt(w) * (within @ bias)) / np.linalg.norm(np.sqrt(w) * (within @ plain.coef[1:3]))
    variance = held.fitted * (1 - held.fitted)
    w = variance if link == "logit" else stats.norm.pdf(held.predict()) ** 2 / variance
    covariance = np.linalg.inv(x.T * np.asarray(w) @ x)[1:3, 1:3]
    assert_allclose(fit.vcov(), covariance + np.outer(bias, bias) * (share / 2) ** 2, rtol=1e-5)
    assert fit.loglik == pytest.approx(plain.loglik)
    assert "Fernández-Val and Weidner" in str(fit)


def test_shares_with_little_noise_get_little_correction():
    data = short_panel(4).assign(y=lambda d: special.expit(d.x + d.x2 / 50))
    assert fp.feglm("y ~ x | firm", data, "quasibinomial").coef.item() == pytest.approx(1, abs=0.003)


def test_shares_that_the_effects_fit_exactly_have_no_bias():
    assert fp.feglm("I(0 * x + 0.5) ~ x | firm", short_panel(4), "logit").coef.item() == 0


def test_a_bias_too_large_to_correct_is_refused():
    with pytest.raises(fp.FormulapiError, match="clogit"):
        fp.feglm("y ~ x + x2 | firm", short_panel(2), "logit")


@pytest.mark.parametrize("link", ["probit", "cloglog"])
def test_a_short_panel_reaches_the_maximum_where_scoring_swings(link):
    data = short_panel(3, 1000).loc[lambda d: d.groupby("firm").y.transform("std") > 0]
    mean = fp.feglm("y ~ x + x2 | firm", data, fp.binomial(link), small_sample=False).fitted
    slope = stats.norm.pdf(stats.norm.ppf(mean)) if link == "probit" else -np.log1p(-mean) * (1 - mean)
    scores = (data.y - mean) * slope / (mean * (1 - mean))
    assert_allclose([*scores.groupby(data.firm).sum(), scores @ data.x, scores @ data.x2], 0, atol=1e-4)


def long_tailed(seed, firms=300):
    random, firm = np.random.default_rng(seed), np.repeat(np.arange(firms), 8)
    x = random.standard_t(1.5, len(firm))
    y = x + random.normal(size=firms)[firm] + random.logistic(size=len(firm)) > 1
    return pd.DataFrame({"y": y * 1, "x": x, "firm": firm, "only_ones": y * (random.random(len(firm)) < 0.03) * 1})


@pytest.mark.parametrize("seed", range(6))
def test_a_long_tailed_regressor_gets_nearly_the_conditional_logit_s_slope(seed):
    data = long_tailed(seed)
    exact = fp.clogit("y ~ x + strata(firm)", data).coef
    assert_allclose(fp.feglm("y ~ x | firm", data, "logit").coef, exact, rtol=0.025)


@pytest.mark.parametrize("seed", range(6))
def test_separation_is_found_beside_levels_that_are_all_but_certain(seed):
    data = long_tailed(seed)
    with pytest.warns(fp.FormulapiWarning):
        fit = fp.feglm("y ~ x + only_ones | firm", data, "logit")
    assert_allclose(fit.coef, fp.feglm("y ~ x | firm", data[data.only_ones == 0], "logit").coef, rtol=1e-6)


@pytest.mark.parametrize(
    ("family", "weight"), [("logit", 1000.5), ("probit", 1e-7), (fp.quasibinomial("probit"), 1000)]
)
def test_the_unit_of_sampling_weights_changes_nothing(family, weight):
    data = short_panel(6).assign(w=weight)
    fit = fp.feglm("y ~ x + x2 | firm", data, family, "~ firm")
    assert_allclose(fit.update(weights="w").confint(), fit.confint(), rtol=1e-5)


def test_whole_weights_count_rows():
    data = short_panel(4).assign(w=lambda d: 1 + d.year % 3)
    repeated = fp.feglm("y ~ x + x2 | firm", data.loc[data.index.repeat(data.w)], "probit")
    assert_allclose(repeated.update(data=data, weights="w").confint(), repeated.confint(), rtol=1e-5)


def test_unequal_sampling_weights_leave_little_bias():
    data = short_panel(16, 2000).assign(w=lambda d: np.exp(np.random.default_rng(2).normal(0, 0.7, len(d))))
    fit = fp.feglm("y ~ x + x2 | firm", data, "probit", "~ firm")
    assert_allclose(fit.update(weights="w").coef["x"], 0.6, atol=0.02)
