import numpy as np
import pytest

import formulapi as fp
from tests.models.contract import ModelContract, example_data


class TestContract(ModelContract):
    has_coefficients = False

    def fit(self, data, **options):
        return fp.loess("y ~ x", data, surface="direct", **options)


def test_a_quadratic_is_reproduced():
    data = example_data().eval("y = 1 + x * w - x**2")
    fit = fp.loess("y ~ x + w", data, surface="direct")
    np.testing.assert_allclose(fit.predict(data[::7]), data["y"][::7], atol=1e-8)


def test_an_interpolated_surface_ends_with_the_data():
    fit = fp.loess("dist ~ speed", fp.data("cars"))
    band = fit.predict({"speed": [3.99, 4, 25, np.inf, np.nan]}, "prediction")
    assert band["upr"].notna().tolist() == [False, True, True, False, False]
    assert fit.predict({"speed": [40]}, "confidence").isna().all(axis=None)


def test_equal_weights_change_no_interval():
    data = example_data(40)
    plain, weighted = (
        fp.loess("y ~ x", data, weights=each).predict(data, "prediction") for each in (None, "4 + 0 * x")
    )
    np.testing.assert_allclose(weighted, plain)


def test_units_and_offsets_do_not_matter():
    data = example_data()
    moved = fp.loess("I(y * 1e-9) ~ I(1e6 * x + 1e12)", data)
    np.testing.assert_allclose(moved.fitted * 1e9, fp.loess("y ~ x", data).fitted, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ x", {"span": 0.001}, "neighbourhood"),
        ("y ~ round(x)", {"span": 0.2}, "neighbourhood"),
        ("y ~ round(x)", {"span": 0.4}, "neighbourhood"),
        ("y ~ x", {"span": 0}, "above 0"),
        ("y ~ x + I(2 * x)", {}, "determine one another"),
        ("y ~ x + I(x + w / 1e4)", {}, "worse than a constant"),
        ("y ~ x", {"family": "symmetric", "weights": "w"}, "no weights"),
        ("y ~ x + I(w > 1.95)", {}, "constant"),
        ("y ~ x + g", {}, "`g`"),
        ("y ~ 1", {}, "1 to 4"),
        ("y ~ x + offset(w)", {}, "offset"),
        ("y ~ x", {"parametric": "x"}, "parametric"),
        ("y ~ x + w", {"drop_square": "z"}, "drop_square"),
        ("y ~ x", {"control": {"speed": 1}}, "control"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.loess(formula, example_data(), **options)


def test_tidy_gives_the_surface_at_the_distinct_points():
    cars = fp.data("cars")[::-1]
    fit = fp.loess("dist ~ speed", cars, weights="(speed > 4) * 2")
    table = fit.tidy(conf_int=True, conf_level=0.8)
    assert table["speed"].tolist() == sorted(set(cars["speed"]) - {4})
    expected = fit.predict(table, "confidence", 0.8, se_fit=True)[["fit", "se_fit", "lwr", "upr"]]
    np.testing.assert_allclose(table[["estimate", "std_error", "conf_low", "conf_high"]], expected)


def local_quadratic(x, y, centre, neighbours):
    distances = np.abs(x - centre)
    roots = np.maximum(1 - (distances / np.sort(distances)[neighbours - 1]) ** 3, 0) ** 1.5
    return np.polynomial.Polynomial.fit(x, y, 2, w=roots, domain=[x.min(), np.sort(x)[neighbours]])(centre)


def test_an_ill_conditioned_neighbourhood_keeps_its_digits():
    random = np.random.default_rng(1)
    x, y = np.sort(random.random(400)), random.normal(size=400)
    fit = fp.loess("y ~ x", {"x": x, "y": y}, surface="direct")
    expected = [local_quadratic(x, y, centre, 300) for centre in (0.5, 30, 3000)]
    np.testing.assert_allclose(fit.predict({"x": [0.5, 30, 3000]}), expected, rtol=1e-6)


@pytest.mark.parametrize("statistics", ["approximate", "exact"])
def test_many_weighted_rows_have_intervals(statistics):
    random = np.random.default_rng(1)
    x, w = random.random(60_000), random.uniform(1, 4, 60_000)
    data = {"x": x, "w": w, "y": x**2 + random.normal(size=len(x)) / np.sqrt(w)}
    fit = fp.loess("y ~ x", data, weights="w", control={"statistics": statistics})
    band = fit.predict(data, "prediction")
    assert fit.sigma == pytest.approx(1, abs=0.01)
    assert np.mean((band["lwr"] < data["y"]) & (data["y"] < band["upr"])) == pytest.approx(0.95, abs=0.005)


def test_work_beyond_the_limits_is_refused():
    x = np.linspace(0, 1, 100_001)
    with pytest.raises(fp.FormulapiError, match="100,000 rows"):
        fp.loess("y ~ x", {"x": x, "y": x}, surface="direct")
    with pytest.raises(fp.FormulapiError, match="5,000"):
        fp.loess("y ~ x", {"x": x, "y": x}, span=0.002, control={"statistics": "exact"}).summary()


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_extreme_units_change_nothing(unit):
    data = example_data()
    plain, scaled = (fp.loess("y ~ x + w", data[["y", "x", "w"]] * each) for each in (1, unit))
    np.testing.assert_allclose([*scaled.fitted / unit, scaled.sigma / unit], [*plain.fitted, plain.sigma], rtol=1e-8)


def test_resamples_and_folds_predict_to_the_ends_of_the_data():
    fit = fp.loess("dist ~ speed", fp.data("cars"))
    band = fit.predict({"speed": [4, 25, 26]}, "prediction", method="bootstrap", n_boot=50, seed=1)
    assert band["upr"].notna().tolist() == [True, True, False]


def test_exact_statistics_stand_in_where_the_approximation_fails():
    data = dict(zip("yabcd", np.random.default_rng(0).normal(size=(5, 32)), strict=True))
    fit = fp.loess("y ~ .", data, surface="direct")
    assert fit.df_residual == fit.update(control={"statistics": "exact"}).df_residual > 0


def test_a_robust_fit_finds_an_exact_line_among_outliers():
    x = np.arange(60.0)
    fit = fp.loess("y ~ x", {"x": x, "y": x + 50 * (x % 20 == 10)}, family="symmetric", control={"iterations": 9})
    np.testing.assert_allclose(fit.fitted, x, atol=1e-8)


def test_a_robust_fit_has_conformal_prediction_intervals():
    fit, new = fp.loess("dist ~ speed", fp.data("cars"), family="symmetric"), {"speed": 10}
    assert fit.predict(new, "prediction", seed=1).equals(fit.predict(new, "prediction", method="conformal", seed=1))


@pytest.mark.parametrize("surface", ["interpolate", "direct"])
def test_exact_statistics_give_an_unbiased_variance_under_unequal_weights(surface):
    """The squares of s for one error at a time, each of its own standard deviation, add up to its expectation."""
    random = np.random.default_rng(0)
    x, weights = random.random(20), np.exp(2 * random.normal(size=20))
    options = {"weights": weights, "surface": surface, "control": {"statistics": "exact"}}
    fits = [fp.loess("y ~ x", {"x": x, "y": y}, **options) for y in np.diag(weights**-0.5)]
    assert sum(fit.s**2 for fit in fits) == pytest.approx(1)
    residuals = np.array([fit.residuals for fit in fits]) * np.sqrt(weights)
    product = residuals.T @ residuals
    assert fits[0].df_residual == pytest.approx(np.trace(product) ** 2 / np.sum(product**2))
