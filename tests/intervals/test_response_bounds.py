"""A glm's prediction limits against SciPy's distributions, mixed over the linear predictor by a fine sum."""

import numpy as np
import pytest
from scipy import special, stats

import formulapi as fp
from formulapi.intervals.response_bounds import family_bounds
from formulapi.numerics.irls import distributions

SCORES = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
WEIGHT, TAIL = 4.0, 0.05
CONTINUOUS = {
    "gaussian": lambda mean, spread: stats.norm(mean, np.sqrt(spread)),
    "Gamma": lambda mean, spread: stats.gamma(1 / spread, scale=mean * spread),
    "inverse_gaussian": lambda mean, spread: stats.invgauss(mean * spread, scale=1 / spread),
}


def bounds(family, eta, error, weight, dispersion):
    return family_bounds(family, np.array([eta]), np.array([error]), np.array([weight]), dispersion, TAIL)[:, 0]


@pytest.mark.parametrize("error", [0, 0.004, 0.03, 0.2, 0.7, 1])
@pytest.mark.parametrize("name", CONTINUOUS)
def test_continuous_limits_leave_the_tail_on_each_side(name, error):
    found = bounds(getattr(fp, name)(link="log"), 0.7, error, WEIGHT, 0.1)
    mixture = CONTINUOUS[name](np.exp(0.7 + error * SCORES), 0.1 / WEIGHT)
    assert [mixture.cdf(end).mean() for end in found] == pytest.approx([TAIL, 1 - TAIL], abs=3e-5)


@pytest.mark.parametrize("error", [0, 0.1, 0.8])
@pytest.mark.parametrize("eta", [-4, -0.5, 1, 4])
@pytest.mark.parametrize("name", ["poisson", "binomial"])
def test_discrete_limits_are_the_least_counts_that_reach_each_probability(name, eta, error):
    counts, etas = bounds(getattr(fp, name)(), eta, error, 20.0, 1.0) * 20, eta + error * SCORES
    mixture = stats.poisson(20 * np.exp(etas)) if name == "poisson" else stats.binom(20, special.expit(etas))
    np.testing.assert_allclose(counts, np.rint(counts))
    for count, probability in zip(np.rint(counts), (TAIL, 1 - TAIL), strict=True):
        assert mixture.cdf(count - 1).mean() - 3e-5 < probability < mixture.cdf(count).mean() + 3e-5


def test_a_negative_binomial_rate_is_a_mean_of_counts():
    counts = np.arange(30)
    found = distributions.NegativeBinomial(1.5).cdf(counts / 3, 2.0, 3.0, 1.0)
    np.testing.assert_allclose(found, stats.nbinom.cdf(counts, 3 * 1.5, 1.5 / 3.5))


@pytest.mark.parametrize(
    ("distribution", "mean", "variance"),
    [
        (distributions.Poisson(), 0.4, 0.4),
        (distributions.Binomial(), 0.4, 0.24),
        (distributions.NegativeBinomial(2.0), 0.4, 0.48),
    ],
)
def test_overdispersion_keeps_the_mean_and_multiplies_the_variance(distribution, mean, variance):
    rates = np.arange(400) / 500
    masses = np.diff(distribution.cdf(rates, mean, 500.0, 3.0), prepend=0)
    assert masses @ rates == pytest.approx(mean, rel=1e-4)
    assert masses @ (rates - mean) ** 2 == pytest.approx(3 * variance / 500, rel=0.01)


@pytest.mark.parametrize("error", [1e-3, 0.05, 1])
@pytest.mark.parametrize("shift", [-25, 25])
def test_gamma_limits_follow_the_unit_of_the_response(shift, error):
    family = fp.Gamma(link="log")
    expected = np.exp(shift) * bounds(family, 0.0, error, WEIGHT, 0.1)
    np.testing.assert_allclose(bounds(family, float(shift), error, WEIGHT, 0.1), expected, rtol=1e-8)
