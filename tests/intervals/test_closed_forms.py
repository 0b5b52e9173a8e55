"""Bayesian, tolerance, smeared and simultaneous limits against textbook formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import formulapi as fp
from formulapi.inference.simultaneous import multivariate_t
from formulapi.intervals.methods.tolerance import half_width
from formulapi.protocols import coverage_of
from tests.models.contract import example_data

DATA = example_data(20)


def test_a_prior_by_name_leaves_the_other_means_at_zero_and_variances_flat():
    fit = fp.lm("y ~ x + w", DATA)
    prior = fp.NormalInverseGamma({"x": 1}, {"x": 0.04, "w": 0.5}, shape=2, rate=3)
    x, y, mean, precision = fit.model_matrix().to_numpy(), DATA.y, np.array([0, 1, 0]), np.diag([0, 25, 2])
    posterior = np.linalg.inv(precision + x.T @ x)
    centre, df = posterior @ (precision @ mean + x.T @ y), 2 * 2 + 20 - 1  # a flat prior costs one
    variance = (2 * 3 + np.sum((y - x @ centre) ** 2) + (centre - mean) @ precision @ (centre - mean)) / df
    expected = stats.t.interval(0.95, df, centre, np.sqrt(variance * np.diag(posterior)))
    np.testing.assert_allclose(fit.confint(method="bayes", prior=prior).T, expected)


@pytest.mark.parametrize("part", ["shape", "rate", "covariance"])
def test_a_negative_part_of_a_prior_is_refused(part):
    with pytest.raises(fp.FormulapiError, match=part):
        fp.lm("y ~ x", DATA).confint(method="bayes", prior=fp.NormalInverseGamma(**{part: -0.5}))


@pytest.mark.parametrize("content", [0.2, 0.5, 0.9, 0.999])
def test_the_half_width_off_centre_is_a_noncentral_chi_quantile(content):
    misses = np.array([0.01, 0.3, 1, 2, 6])
    np.testing.assert_allclose(half_width(misses, content), np.sqrt(stats.ncx2.ppf(content, 1, misses**2)), rtol=1e-10)


def test_a_few_residuals_are_smeared_one_by_one_and_add_their_own_error():
    fit, new = fp.lm("log(y) ~ x", DATA), {"x": [4.0]}
    centre, error = fit.predict(new, se_fit=True).iloc[0][["fit", "se_fit"]]
    values = np.exp(centre + fit.residuals)
    curvature = np.var(values - values.mean() * fit.residuals)
    found = fit.predict(new, "confidence", type="mean", se_fit=True).iloc[0]
    assert found.fit == pytest.approx(values.mean(), rel=1e-12)
    assert found.se_fit == pytest.approx(np.sqrt((values.mean() * error) ** 2 + curvature / 18), rel=1e-10)


def test_many_residuals_are_smeared_as_well_in_any_unit():
    y = 1 + 1e-3 * np.random.default_rng(1).exponential(size=2000) ** 2
    fit = fp.lm("1 / y ~ 1", pd.DataFrame({"y": y}))
    assert fit.predict({"x": [0]}, type="mean").iloc[0] == pytest.approx(y.mean(), rel=1e-12)


def test_the_multivariate_t_ignores_estimates_that_cannot_vary():
    joint = multivariate_t(coverage_of("confidence", 0.95), 5, lambda: np.diag([2, 0, 3, np.inf, 4.0]), None)
    assert joint.critical() == pytest.approx(stats.norm.isf((1 - 0.95 ** (1 / 3)) / 2), rel=1e-3)


def test_each_df_gets_its_own_maximum_modulus():
    def exact(df):
        sds = np.sqrt(stats.chi2.ppf((np.arange(4000) + 0.5) / 4000, df) / df)
        return optimize.brentq(lambda t: np.mean((2 * stats.norm.cdf(t * sds) - 1) ** 3) - 0.95, 1, 20)

    dfs, joint = np.array([2, 21.0, 200]), multivariate_t(coverage_of("confidence", 0.95), 3, lambda: np.eye(3), None)
    np.testing.assert_allclose(joint.critical(dfs), [exact(df) for df in dfs], rtol=1e-3)
    np.testing.assert_allclose(joint.critical(dfs), [joint.critical(df) for df in dfs], rtol=1e-9)
