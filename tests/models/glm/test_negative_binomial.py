import warnings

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


def adjusted_theta(fit, rows=slice(None), columns=slice(None)):
    """The maximum of Cox and Reid's adjusted likelihood, and the covariance there."""
    x, y, mean = fit.model_matrix().to_numpy()[rows][:, columns], fit.y.to_numpy()[rows], fit.fitted.to_numpy()[rows]

    def information(theta):
        return (x.T * mean * theta / (theta + mean)) @ x

    def misfit(theta):
        return (
            np.linalg.slogdet(information(theta))[1] / 2 - stats.nbinom.logpmf(y, theta, theta / (theta + mean)).sum()
        )

    theta = optimize.minimize_scalar(misfit, bounds=(0.1, 100), options={"xatol": 1e-9}).x
    return theta, np.linalg.inv(information(theta))


def test_tests_and_intervals_rest_on_the_adjusted_theta():
    fit = fp.glm_nb("count ~ x + g", overdispersed(24))
    theta, covariance = adjusted_theta(fit)
    assert theta < 0.9 * fit.theta
    assert f"Adjusted theta:  {theta:.4g}, on 20 df" in str(fit.summary())
    np.testing.assert_allclose(fit.vcov(), covariance, 1e-4)
    np.testing.assert_allclose(
        fit.confint()["97.5 %"] - fit.coef, stats.t.isf(0.025, 20) * covariance.diagonal() ** 0.5, 1e-4
    )
    p_value = stats.f.sf(fit.coef[2:] @ np.linalg.solve(covariance[2:, 2:], fit.coef[2:]) / 2, 2, 20)
    for table in tables_of_the_factor(fit):
        assert table["Pr(>F)"].dropna().iloc[-1] == pytest.approx(p_value, rel=1e-3)


def tables_of_the_factor(fit):
    smaller = fit.update(". ~ x")
    added = fp.add1(smaller, "~ . + g", test="F")
    return fit.anova(), smaller.anova(fit), fp.drop1(fit, test="F"), added, fp.partial_anova(fit)


@pytest.mark.filterwarnings("ignore:Separation")
def test_a_level_of_zeros_is_tested_by_the_deviance():
    data = overdispersed(30).assign(count=lambda rows: rows["count"] * (rows.g != "c"))
    fit, others = fp.glm_nb("count ~ x + g", data), (data.g != "c").to_numpy()
    family, df = fp.negative_binomial(adjusted_theta(fit, others, slice(3))[0]), others.sum() - 3
    full = fp.glm("count ~ x + g", family, data).deviance
    statistic = (fp.glm("count ~ x", family, data).deviance - full) / 2
    for table in tables_of_the_factor(fit):
        assert table["Pr(>F)"].dropna().iloc[-1] == pytest.approx(stats.f.sf(statistic, 2, df), rel=1e-3)
    low, high = fit.confint("gc").iloc[0]
    at_limit = fp.glm("count ~ x + I(g == 'b')", family, data, offset=high * ~others).deviance
    assert (low, at_limit - full) == (-np.inf, pytest.approx(stats.f.isf(0.05, 1, df), rel=1e-3))


def test_r_s_tests_warn_only_with_few_rows():
    with pytest.warns(fp.FormulapiWarning, match="20 residual.*small_sample=True"):
        fp.glm_nb("count ~ x + g", overdispersed(24), small_sample=False).anova()
    with warnings.catch_warnings(action="error"):
        fp.glm_nb("count ~ x + g", overdispersed(), small_sample=False).summary()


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
    bands = np.log(fit.predict(data, "prediction")), line.predict(data, "prediction")
    np.testing.assert_allclose(*(band["upr"] - band["lwr"] for band in bands), rtol=0.01)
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
