import numpy as np
import pytest
from scipy import optimize

import formulapi as fp
from formulapi import r
from formulapi.models.rlm.solver.m_estimation import Bisquare, Hampel, Huber
from tests.models.contract import ModelContract, example_data


class TestContract(ModelContract):
    def fit(self, data, **options):
        return fp.rlm("y ~ x + g", data, **options)


@pytest.fixture
def data():
    return example_data()


@pytest.mark.parametrize("psi", [Huber(), Bisquare(), Hampel()])
def test_the_derivative_is_that_of_psi(psi):
    u = np.linspace(-9.05, 9.05, 50)
    influences = [(u + change) * psi.weight(u + change) for change in (-1e-6, 1e-6)]
    np.testing.assert_allclose(psi.derivative(u), (influences[1] - influences[0]) / 2e-6, atol=1e-6)


@pytest.mark.parametrize("psi", ["huber", "bisquare"])
@pytest.mark.parametrize("size", [1e5, 1e9, 1e18])
def test_the_size_of_a_gross_outlier_does_not_matter(data, psi, size):
    mild, gross = (fp.rlm("y ~ x + g", data.assign(y=data.y.mask(data.index == "r3", y)), psi=psi) for y in (50, size))
    np.testing.assert_allclose(gross.predict(data), mild.predict(data), atol=0.01)
    assert gross.s == pytest.approx(mild.s, rel=0.01)


@pytest.mark.parametrize(("factor", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_units_do_not_matter(data, factor, shift):
    moved = fp.rlm("y ~ x + g", data.assign(y=data.y * factor + shift, x=data.x + shift))
    np.testing.assert_allclose(moved.tidy()["statistic"][1:], fp.rlm("y ~ x + g", data).tidy()["statistic"][1:], 1e-4)


def test_a_wide_psi_gives_lm(data):
    fit, line = fp.rlm("y ~ x + g", data, weights="w", k=100), fp.lm("y ~ x + g", data, weights="w")
    np.testing.assert_allclose(fit.predict(data, "confidence"), line.predict(data, "confidence"))
    np.testing.assert_allclose(fp.sandwich(fit), fp.sandwich(line))


@pytest.mark.parametrize("options", [{"method": "MM"}, {"init": "lts", "psi": "bisquare"}])
@pytest.mark.parametrize("rows", [100, 3000])
def test_resistant_starts_ignore_outlying_predictors(options, rows):
    data = example_data(rows)
    data.loc[data.index[: rows // 4], "x"] += 30
    assert fp.rlm("y ~ x + g", data).coef["x"] < 0.5
    assert fp.rlm("y ~ x + g", data, **options).coef["x"] == pytest.approx(2, abs=0.2)


def test_a_line_through_most_rows_is_found_with_a_warning():
    with pytest.warns(fp.FormulapiWarning, match="exactly"):
        fit = fp.rlm("y ~ x", {"x": range(10), "y": [1, 3, 5, 7, 90, 11, 13, 15, 17, 19]})
    np.testing.assert_allclose(fit.coef, [1, 2])


def test_small_samples_converge():
    for seed in range(150):
        random = np.random.default_rng(seed)
        data = {"x": random.standard_t(2, 9), "z": random.normal(size=9), "y": random.standard_t(2, 9)}
        fit = fp.rlm("y ~ x + z", data, psi="bisquare" if seed % 2 else "huber")
        assert fit.s == pytest.approx(fit.residuals.abs().median() / 0.6745, rel=0.02)


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"psi": "cauchy"}, "bisquare"),
        ({"psi": abs}, "huber"),
        ({"c": 3}, "not c=3"),
        ({"k": -1}, "positive"),
        ({"psi": "hampel", "b": 9}, "b < c"),
        ({"method": "MM", "psi": "huber"}, "Leave"),
        ({"maxit": 1}, "maxit"),
    ],
)
def test_bad_options_are_refused(data, options, word):
    with pytest.raises(fp.FormulapiError, match=word):
        fp.rlm("y ~ x", data, **options)


def test_anova_is_that_of_lm_for_a_wide_psi(data):
    robust, plain = fp.rlm("y ~ g * x", data, weights="w", k=100), fp.lm("y ~ g * x", data, weights="w")
    np.testing.assert_allclose(robust.anova()["Pr(>F)"], plain.anova()["Pr(>F)"][:-1])


def test_anova_tests_the_last_term_as_the_summary_does(data):
    fit = fp.rlm("y ~ g + x", data.assign(y=data.y.mask(data.index == "r3", 500)))
    expected = pytest.approx(fit.tidy()["statistic"].iloc[-1] ** 2)
    assert fit.anova()["F value"].iloc[-1] == expected
    assert fit.update(". ~ g").anova(fit)["F"].iloc[-1] == expected


def test_a_weighted_sandwich_is_that_of_the_rescaled_rows(data):
    weighted = fp.rlm("y ~ x", data, weights="w", acc=1e-10)
    rescaled = fp.rlm("I(y * sqrt(w)) ~ 0 + sqrt(w) + I(x * sqrt(w))", data, acc=1e-10)
    np.testing.assert_allclose(fp.vcov_hc(weighted, type="HC0"), fp.vcov_hc(rescaled, type="HC0"), rtol=1e-6)


def test_the_scale_of_mm_is_the_least_on_whole_numbers():
    """Many lie on one plane, where the scale's own iteration is slow."""
    data = {
        "x": [0, 0, 0, -1, 0, -1, 0, 1, 0, -1, 0, 0],
        "z": [3, 1, 4, 2, 2, 2, 2, 2, 2, 4, 4, 3],
        "f": list("abc") * 4,
    }
    data["y"] = np.array([3, 1, 5, 1, 1, 1, 1, 2, -7, 5, 4, 3])
    fit = fp.rlm("y ~ x + z + f", data, method="MM")
    matrix = fit.model_matrix().to_numpy()

    def scale_at(coefficients):
        sizes = np.abs(data["y"] - matrix @ coefficients) / 1.548
        return optimize.brentq(lambda s: np.sum(1 - (1 - np.minimum(sizes / s, 1) ** 2) ** 3) - (12 - 5) / 2, 1e-6, 100)

    assert fit.sigma == pytest.approx(optimize.minimize(scale_at, fit.coef, method="Powell").fun, rel=1e-3)


@pytest.mark.parametrize("options", [{}, {"psi": "bisquare"}, {"method": "MM"}])
@pytest.mark.parametrize("count", [1, 12])
def test_outliers_do_not_sway_the_choice_of_terms(options, count):
    random = np.random.default_rng(0)
    data = {"x": random.normal(size=80), "junk": random.normal(size=80)}
    data["y"] = data["x"] + random.normal(size=80) / 2
    fit, far = (
        fp.rlm("y ~ x + junk", data | {"y": np.where(np.arange(80) < count, size, data["y"])}, **options)
        for size in (200, 1e6)
    )
    assert fit.aic == pytest.approx(far.aic, abs=0.05)
    assert fp.step(fit, k=4, trace=0).formula == "y ~ x"
    assert fp.step(fit.update(". ~ 1"), "~ x + junk", k=4, trace=0).formula == "y ~ x"


def test_mm_is_exact_from_half_of_the_rows_and_coefficients():
    """A line fits any two rows, so of 40 it must fit 21."""
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 40))
    assert fp.rlm("y ~ x", {"x": x, "y": 1 + x + noise * (np.arange(40) >= 20)}, method="MM").s > 1e-3
    with pytest.warns(fp.FormulapiWarning, match="exactly"):
        fit = fp.rlm("y ~ x", {"x": x, "y": 1 + x + noise * (np.arange(40) >= 22)}, method="MM")
    np.testing.assert_allclose([*fit.coef, fit.s], [1, 1, 0], atol=1e-9)
    assert fit.tidy()["p_value"].isna().all()
    assert "NaN" in str(fit.summary()) or "NA" in str(fit.summary())


@pytest.mark.parametrize("function", [fp.rlm, fp.rq, r.rq])
@pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")
def test_drop1_of_a_loss_has_wald_s_test(function):
    fit = function("mpg ~ wt + hp", data=fp.data("mtcars"))
    assert fp.drop1(fit, test="F")["F value"].tolist()[1:] == pytest.approx((fit.tidy()["statistic"] ** 2).tolist()[1:])
    with pytest.raises(fp.FormulapiError, match='test="F"'):
        fp.drop1(fit, test="Chisq")
