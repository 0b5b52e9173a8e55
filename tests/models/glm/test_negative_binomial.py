import numpy as np
import pytest
from scipy import optimize, stats

import formulapi as fp
from tests.models.contract import ModelContract, example_data


def overdispersed(rows=120, seed=1):
    data = example_data(rows, seed)
    return data.assign(count=np.random.default_rng(seed).negative_binomial(8, 8 / (8 + data.y**2 / 5)))


class TestContract(ModelContract):
    example = staticmethod(overdispersed)

    def fit(self, data, **options):
        return fp.glm_nb("count ~ x + g", data, **options)


class TestKnownThetaContract(ModelContract):
    def fit(self, data, **options):
        return fp.glm("count ~ x + g", fp.negative_binomial(5), data, **options)


class TestQuasiContract(ModelContract):
    def fit(self, data, **options):
        return fp.glm("y ~ x + g", fp.quasi("log", "mu^2"), data, **options)


@pytest.mark.parametrize(("theta", "size"), [(0.03, 5), (1, 0.2), (2, 1e6), (300, 400)])
def test_the_fit_is_the_joint_maximum(theta, size):
    random = np.random.default_rng(1)
    x = random.normal(size=400)
    y = random.negative_binomial(theta, theta / (theta + size * np.exp(x / 2)))
    fit = fp.glm_nb("y ~ x", {"x": x, "y": y})

    def misfit(at):
        return -stats.nbinom.logpmf(y, np.exp(at[2]), 1 / (1 + np.exp(at[0] + at[1] * x - at[2]))).sum()

    best = optimize.minimize(misfit, [np.log(size), 0.5, np.log(theta)], method="Nelder-Mead", tol=1e-9)
    np.testing.assert_allclose([*fit.coef, np.log(fit.theta)], best.x, atol=2e-4)
    assert fit.loglik == pytest.approx(-best.fun, abs=1e-5)


@pytest.mark.parametrize("counts", [[3, 4, 3, 4, 5, 4], [2] * 6, [0] * 6, [0, 1, 0, 1, 1, 0]])
def test_no_overdispersion_is_an_error_that_names_the_way_out(counts):
    with pytest.raises(fp.FormulapiError, match=r"no overdispersion.*poisson"):
        fp.glm_nb("y ~ 1", {"y": counts})


def test_a_large_count_that_is_fitted_exactly_does_not_hide_overdispersion():
    data = overdispersed()
    data.loc["r0", ["g", "count"]] = "alone", 10**6
    assert fp.glm_nb("count ~ x + g", data).theta == pytest.approx(fp.glm_nb("count ~ x + g", data[1:]).theta, rel=0.1)


def test_resamples_without_overdispersion_count_as_poisson():
    fit = fp.glm_nb("y ~ 1", {"y": [1, 2, 2, 3, 3, 3, 4, 4, 5, 10]})
    lower, upper = np.exp(fit.confint(method="bootstrap", n_boot=200, seed=1).iloc[0])
    assert 2 < lower < 3.7 < upper < 6


def test_a_level_of_zeros_is_separated():
    data = overdispersed()
    with pytest.warns(fp.FormulapiWarning, match="Separation"):
        fit = fp.glm_nb("count ~ x + g", data.assign(count=data["count"] * (data.g != "c")))
    assert fit.coef["gc"] == -np.inf
    assert fit.theta == pytest.approx(fp.glm_nb("count ~ x + g", data, subset="g != 'c'").theta, rel=1e-5)


def test_prediction_bounds_are_the_quantiles_when_the_mean_is_sure():
    data = overdispersed(20_000)
    fit = fp.glm_nb("count ~ x + g", data)
    mean, *bounds = fit.predict(data.head(20), "prediction").to_numpy().T
    np.testing.assert_allclose(
        bounds, stats.nbinom.ppf([[0.025], [0.975]], fit.theta, 1 / (1 + mean / fit.theta)), atol=1
    )


def test_intervals_of_large_counts_are_those_of_lm_on_the_logs():
    data = example_data(15)
    data = data.assign(count=np.rint(1e6 * np.exp(data.y / 100)))
    fit, line = fp.glm_nb("count ~ x + g", data), fp.lm("log(count) ~ x + g", data)
    np.testing.assert_allclose(np.diff(fit.confint()), np.diff(line.confint()), rtol=0.01)
    band = fit.predict(data, "confidence")
    np.testing.assert_allclose(np.diff(band), np.diff(line.predict(data, "confidence")), rtol=0.01)
    np.testing.assert_allclose(fit.predict(data, "confidence", type="response"), np.exp(band))


def test_zeros_count_in_the_deviance_of_a_squared_variance():
    y, g = np.array([0, 0, 0, 1, 0, 2, 1, 0, 3, 2]), np.repeat(["a", "b"], 5)
    table = fp.glm("y ~ g", fp.quasi("log", "mu^2"), {"y": y, "g": g}).anova()
    assert table["Deviance"]["g"] == pytest.approx(2 * (10 * np.log(0.9) - 5 * np.log(0.2 * 1.6)))


def test_a_family_prints_as_r_code_that_gives_it_back():
    for family in (fp.negative_binomial(2.5)("sqrt"), fp.quasi("1/mu^2", "mu^3"), fp.quasi("logit", "mu")("log")):
        assert fp.glm("count + 1 ~ x", family.r_code, overdispersed()).family == family


@pytest.mark.parametrize(
    ("family", "word"),
    [
        (fp.negative_binomial, "theta"),
        ("negative.binomial(-1)", "positive"),
        ("negative.binomial(2, logit)", "links"),
        ("quasi(variance = 'mu^4')", "mu\\^3"),
        ("poisson(size = 2)", "size"),
    ],
)
def test_bad_families_are_refused(family, word):
    with pytest.raises(fp.FormulapiError, match=word):
        fp.glm("count ~ x", family, overdispersed())
