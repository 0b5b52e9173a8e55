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
        ("y ~ x", {"span": 2}, "at most 1"),
        ("y ~ x", {"family": "symmetric", "subset": "1:6", "span": 1}, "10 rows"),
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
