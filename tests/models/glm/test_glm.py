import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import formulapi as fp
from tests.models.contract import ModelContract, example_data


class TestPoissonContract(ModelContract):
    def fit(self, data, **options):
        return fp.glm("count ~ x + g", "poisson", data, **options)


class TestGammaContract(ModelContract):
    def fit(self, data, **options):
        return fp.glm("y ~ x + g", fp.Gamma, data, **options)


CARS = fp.data("mtcars")


def separated(formula, family, data, **options):
    with pytest.warns(fp.FormulapiWarning, match="no finite estimate"):
        return fp.glm(formula, family, data, **options)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_quasi_separation_leaves_the_other_coefficients_at_their_limit(link):
    fit = separated("vs ~ hp + I(cyl == 8)", fp.binomial(link), CARS)
    limit = fp.glm("vs ~ hp", fp.binomial(link), CARS, subset="cyl < 8", epsilon=1e-13)
    table = fit.summary().to_frame()
    np.testing.assert_allclose(table[:2], limit.summary().to_frame(), rtol=1e-3)
    assert table.iloc[2].tolist() == pytest.approx([-np.inf, np.nan, np.nan, np.nan], nan_ok=True)
    assert fit.predict({"hp": 100, "cyl": [4, 8]}).tolist() == pytest.approx(
        [limit.predict({"hp": 100})[0], -np.inf], rel=1e-3
    )


@pytest.mark.parametrize("rows", [30, 20_000])
def test_separation_is_found_at_any_size(rows):
    random = np.random.default_rng(rows)
    x, g = random.normal(size=rows), np.where(np.arange(rows) < 3, "rare", "usual")
    data = pd.DataFrame(
        {"x": x, "g": g, "count": random.poisson(3, rows) * (g == "usual"), "hit": random.random(rows) < 0.5}
    )
    assert separated("I(x > 0.5) ~ x", "binomial", data).coef.tolist() == [-np.inf, np.inf]
    assert np.isinf(separated("I(hit | g == 'rare') ~ I(x + 1e6) + g", "binomial", data).coef).tolist() == [
        True,
        False,
        True,
    ]
    zeros = separated("count ~ g + x", "poisson", data)
    assert zeros.coef.iloc[:2].tolist() == [-np.inf, np.inf]
    assert np.isfinite(zeros.predict({"g": "usual", "x": 0}, "confidence")).all(axis=None)


def test_extreme_probabilities_alone_are_not_separation():
    x = np.array([-60, -40, -2, -1, -0.1, 0.1, 1, 2, 40, 60])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert np.isfinite(fp.glm("y ~ x", "binomial", {"x": x, "y": [0, 0, 0, 0, 1, 0, 1, 1, 1, 1]}).coef).all()


def test_the_profile_interval_of_an_infinite_coefficient_has_one_finite_end():
    fit = separated("vs ~ I(cyl == 8)", "binomial", CARS)
    lower, upper = fit.confint().iloc[1]
    held = fp.glm("vs ~ 1", "binomial", CARS, offset=upper * (CARS["cyl"] == 8))
    assert (lower, held.deviance - fit.deviance) == (-np.inf, pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-5))


def test_a_fit_on_which_plain_iteration_diverges_still_reaches_the_maximum():
    data = {"x": [0, 0, 1, 1, 2, 2, 3, 3], "y": [0, 1, 0, 1, 1, 0, 1, 0], "w": [900, 100, 500, 500, 200, 800, 990, 10]}
    fit = fp.glm("y ~ x", fp.binomial("log"), data, weights="w")
    score = fit.model_matrix().T @ (fit._model.working_weights * fit._model.working_residuals)
    assert np.abs(score @ fit.vcov() @ score) < 1e-3


def test_a_fit_that_does_not_converge_is_an_error():
    with pytest.raises(fp.FormulapiError, match=r"did not converge.*maxit"):
        fp.glm("am ~ wt + hp", "binomial", CARS, maxit=2)


def test_two_valued_text_counts_its_second_level_as_success():
    text = CARS.assign(am=np.where(CARS["am"], "Manual", "auto"))
    pd.testing.assert_series_equal(fp.glm("am ~ wt", "binomial", text).coef, fp.glm("am ~ wt", "binomial", CARS).coef)
    with pytest.raises(fp.FormulapiError, match="two values"):
        fp.glm("as.character(gear) ~ wt", "binomial", CARS)


def test_many_rows_give_the_fit_of_their_counts():
    data = example_data(300).assign(hit=lambda table: table["count"] > 10)
    many, counted = (
        fp.glm("hit ~ x + w", "binomial", pd.concat([data] * 40)),
        fp.glm("hit ~ x + w", "binomial", data, weights=40),
    )
    np.testing.assert_allclose(
        many.summary().coefficients.iloc[:, :2], counted.summary().coefficients.iloc[:, :2], rtol=1e-4
    )


def test_gaussian_intervals_are_those_of_lm():
    for kind in ("confidence", "prediction"):
        found = fp.glm("mpg ~ wt", data=CARS, weights="1 / wt").predict({"wt": [3, 40]}, kind)
        np.testing.assert_allclose(
            found, fp.lm("mpg ~ wt", CARS, weights="1 / wt").predict({"wt": [3, 40]}, kind), rtol=1e-6
        )


@pytest.mark.parametrize(
    ("formula", "family", "draw"),
    [
        ("carb ~ wt", fp.poisson, lambda random, mean, _: random.poisson(mean)),
        ("cbind(10 * carb, 90 - 10 * carb) ~ wt", fp.binomial, lambda random, mean, _: random.binomial(90, mean) / 90),
        ("mpg ~ wt", fp.Gamma("log"), lambda random, mean, dispersion: random.gamma(1 / dispersion, mean * dispersion)),
        ("mpg ~ wt", fp.inverse_gaussian("log"), lambda random, mean, dispersion: random.wald(mean, 1 / dispersion)),
    ],
)
def test_prediction_intervals_include_the_uncertainty_of_the_mean(formula, family, draw):
    fit, new, random = fp.glm(formula, family, CARS), {"wt": 9, "carb": 1}, np.random.default_rng(1)
    eta, error = fit.predict(new, se_fit=True).iloc[0]
    draws = draw(random, family.linkinv(random.normal(eta, error, 400_000)), fit.dispersion)
    tail = stats.norm.cdf(stats.t.ppf(0.05, fit._model.uncertainty.coefficient_df))
    expected = np.quantile(draws, [tail, 1 - tail], method="inverted_cdf")
    np.testing.assert_allclose(fit.predict(new, "prediction", 0.9).iloc[0, 1:], expected, rtol=0.005)


def test_a_confidence_interval_that_leaves_the_links_domain_is_unbounded():
    band = fp.glm("Volume ~ Girth", "Gamma", fp.data("trees")).predict({"Girth": 22.3}, "confidence", type="response")
    assert band["lwr"][0] < band["fit"][0] < band["upr"][0] == np.inf


def test_tiny_units_do_not_stop_the_iteration_early():
    small, usual = (fp.glm(f"I(mpg * {unit}) ~ wt", fp.gaussian("log"), CARS) for unit in (1e-6, 1))
    assert small.coef["wt"] == pytest.approx(usual.coef["wt"], rel=1e-3)


@pytest.mark.parametrize("kind", ["confidence", "prediction"])
def test_a_mean_outside_the_familys_range_has_no_interval(kind):
    fit = fp.glm("mpg ~ wt", "Gamma", CARS)
    band = fit.predict({"wt": -2}, kind, type="response").iloc[0]
    assert band.tolist() == pytest.approx([fit.predict({"wt": -2}, type="response")[0], np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize("rows", [200, 20_000])
def test_a_tiny_lower_prediction_bound_has_its_probability(rows):
    y = stats.gamma.ppf((np.arange(rows) + 0.5) / rows, 0.3)
    fit = fp.glm("y ~ 1", fp.Gamma("log"), {"y": y})
    band = fit.predict(type="response", interval="prediction", level=0.9999).iloc[0]
    dispersion = fit.summary().dispersion
    assert band["lwr"] < 1e-11
    assert 1e-5 < stats.gamma.cdf(band["lwr"], 1 / dispersion, scale=band["fit"] * dispersion) <= 5e-5


@pytest.mark.parametrize("seed", range(8))
def test_a_skewed_inverse_gaussian_fit_does_not_stop_where_the_deviance_is_flat(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=120)
    y = random.wald(np.exp(1 + x), 0.1)
    fit = fp.glm("y ~ x", fp.inverse_gaussian("log"), {"x": x, "y": y})
    assert fit.deviance <= np.sum((y * np.exp(-1 - x) - 1) ** 2 / y)  # that at the truth
    assert fit.dispersion > 1


@pytest.mark.parametrize(("rows", "level"), [(3, 0.95), (4, 0.99), (4, 0.9999)])
def test_a_gaussian_prediction_interval_is_that_of_lm_in_very_few_rows(rows, level):
    data, new = pd.DataFrame({"x": [1, 2, 3, 4], "y": [2.1, 2.9, 4.2, 4.8]})[:rows], {"x": [2, 6, 30]}
    found, expected = (
        fit.predict(new, "prediction", level) for fit in (fp.glm("y ~ x", data=data), fp.lm("y ~ x", data))
    )
    np.testing.assert_allclose(found.sub(found["fit"], axis=0), expected.sub(expected["fit"], axis=0), rtol=1e-4)


def test_augment_keeps_the_tables_own_notes():
    data = fp.data("cars").rename_axis(columns="measure")
    data.attrs["unit"] = "feet"
    found = fp.glm("dist ~ speed", data=data).augment()
    assert (found.attrs, found.columns.name) == ({"unit": "feet"}, "measure")


@pytest.mark.parametrize(
    ("formula", "means"), [("y ~ 0 + g", [12.49, 54.1825]), ("y ~ offset(log(s))", [33.33625] * 2)]
)
def test_the_flat_is_left_without_an_intercept_or_beside_an_offset(formula, means):
    data = {"y": [36.4, 0.81, 7.88, 4.87, 211.31, 0.32, 4.09, 1.01], "g": list("aaaabbbb"), "s": 0.001}
    np.testing.assert_allclose(fp.glm(formula, fp.inverse_gaussian("log"), data).fitted[[0, 7]], means, rtol=1e-4)


@pytest.mark.parametrize("family", [fp.gaussian("log"), fp.Gamma("identity"), fp.inverse_gaussian("log")])
def test_prediction_intervals_widen_with_the_level(family):
    fit = fp.glm("y ~ x", family, {"x": [0, 1, 2], "y": [2, 5, 3]})
    bands = pd.concat(fit.predict({"x": 1}, "prediction", level) for level in (0.5, 0.8, 0.9, 0.95, 0.999, 0.999999))
    assert bands["lwr"].is_monotonic_decreasing
    assert bands["upr"].is_monotonic_increasing


@pytest.mark.filterwarnings("ignore:The maximum lies")
def test_huge_counts_do_not_hide_small_means_at_the_boundary():
    small = {"y": [0, 1, 2, 1, 3, 3, 5, 4], "x": range(8)}
    data = {"y": [*small["y"], 1e13 - 3e6, 1e13 + 3e6], "x": [*range(8), 0, 0], "z": [0] * 8 + [1, 1]}
    fit = fp.glm("y ~ x + z", fp.poisson("identity"), data)
    np.testing.assert_allclose(fit.coef[:2], [0, sum(small["y"]) / sum(small["x"])], atol=1e-7)
    with pytest.raises(fp.FormulapiError, match="rounding"):
        fp.glm("y ~ g", fp.poisson("identity"), {"y": [1e13, 1e13 + 3e6, 0, 0], "g": list("aabb")})


def test_the_search_among_minima_ignores_the_order_of_the_rows():
    random = np.random.default_rng(12)
    x, g = random.normal(size=24), np.resize(list("abc"), 24)
    y = np.exp(1.5 * random.normal(size=24) + x)
    tables = ({"x": x[::step], "g": g[::step], "y": y[::step]} for step in (1, -1))
    first, second = (fp.glm("y ~ x + g", fp.inverse_gaussian("log"), table).deviance for table in tables)
    assert first == pytest.approx(second)


def test_a_slope_that_is_open_on_both_sides_does_not_follow_the_order_of_the_rows():
    data = pd.DataFrame({"y": 0, "x": np.random.default_rng(0).normal(size=30)})
    with pytest.warns(fp.FormulapiWarning, match="Separation"):
        found = {tuple(fp.glm("y ~ x", "poisson", data.sample(frac=1, random_state=seed)).coef) for seed in range(8)}
    assert found == {(-np.inf, np.inf)}
