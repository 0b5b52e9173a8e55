"""Coefficients agree with exact rational arithmetic on the same float64 inputs."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import formulapi as fp


def exact_coefficients(matrix, response, weights=None):
    """The normal equations, solved in fractions."""
    rows = np.array([[Fraction(value) for value in row] for row in np.column_stack([matrix, response]).tolist()])
    weighted = rows if weights is None else rows * np.array([[Fraction(weight)] for weight in weights.tolist()])
    system = (rows.T @ weighted)[:-1]
    for pivot in range(len(system)):
        system[pivot] /= system[pivot, pivot]
        for other in set(range(len(system))) - {pivot}:
            system[other] -= system[other, pivot] * system[pivot]
    return system[:, -1].astype(float)


def assert_exact(formula, data, rtol=2e-13, **options):
    fit = fp.lm(formula, data, **options)
    weights = None if fit.weights is None else fit.weights.to_numpy()
    np.testing.assert_allclose(fit.coef, exact_coefficients(fit.model_matrix(), data["y"], weights), rtol=rtol)
    return fit


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("noise", [0, 1, 1e4, 1e7])
@pytest.mark.parametrize("degree", [3, 5, 7])
def test_raw_polynomials_with_any_amount_of_noise(degree, noise, weights):
    random, x = np.random.default_rng(degree), np.arange(25.0)
    powers = x[:, None] ** np.arange(degree + 1)
    errors = random.normal(size=25)
    errors -= powers @ np.linalg.lstsq(powers, errors, rcond=None)[0]  # large residuals, small coefficients
    data = pd.DataFrame({"x": x, "y": powers.sum(axis=1) + noise * errors, "w": random.uniform(1, 2, 25)})
    assert_exact(f"y ~ poly(x, {degree}, raw = TRUE)", data, weights=weights)


def test_a_degree_ten_polynomial_far_from_zero_needs_only_a_smaller_tolerance():
    random = np.random.default_rng(1)
    x = random.uniform(-9, -3, 80)
    assert_exact(
        "y ~ poly(x, 10, raw = TRUE)",
        pd.DataFrame({"x": x, "y": np.sin(x) + random.normal(0, 0.01, 80)}),
        1e-11,
        tol=1e-12,
    )


@pytest.mark.parametrize("offset", [1e3, 1.7e9, 1e14])
@pytest.mark.parametrize("formula", ["y ~ t + z", "y ~ g * t", "y ~ z * t"])
def test_large_offsets_in_the_predictor_and_the_response(formula, offset):
    random = np.random.default_rng(2)
    steps, z = random.integers(100, size=60), random.integers(-8, 8, 60) / 4
    data = pd.DataFrame(
        {"t": offset + steps, "z": z, "g": list("abc") * 20, "y": offset + 3 * steps + random.normal(size=60)}
    )
    fit = assert_exact(formula, data)
    near_zero = fp.lm(formula, data.assign(t=data["t"] - offset, y=data["y"] - offset))
    np.testing.assert_allclose(fit.residuals, near_zero.residuals, atol=1e-11)
    np.testing.assert_allclose(fit.predict(se_fit=True)["se_fit"], near_zero.predict(se_fit=True)["se_fit"], rtol=1e-11)
    assert fit.summary().r_squared == pytest.approx(near_zero.summary().r_squared, rel=1e-12)


def test_many_ill_conditioned_rows_are_refined_too():
    x = np.arange(21.0)
    few = pd.DataFrame({"x": x + 30, "y": np.cos(x) * 1e3 + x**5})
    expected = assert_exact("y ~ poly(x, 5, raw = TRUE)", few).coef
    np.testing.assert_allclose(fp.lm("y ~ poly(x, 5, raw = TRUE)", pd.concat([few] * 2000)).coef, expected, rtol=2e-13)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_extreme_scales(scale):
    cars = fp.data("cars")
    table = fp.lm("dist ~ speed", cars.assign(speed=cars["speed"] * scale**1.3)).summary().coefficients
    np.testing.assert_allclose(table["t value"], fp.lm("dist ~ speed", cars).summary().coefficients["t value"])


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + I(x + 1.7e9)",
        "y ~ I(x + 1.7e9) + x",
        "y ~ x + I(sin(x)^2 + cos(x)^2)",
        "y ~ x + I((x + 0.1) - x)",
        "y ~ x + I(0 * x + 5.3)",
    ],
)
@pytest.mark.parametrize("rows", [50, 50_000])
def test_a_column_that_differs_from_earlier_ones_only_by_rounding_is_aliased(formula, rows):
    random = np.random.default_rng(3)
    assert fp.lm(formula, {"x": random.random(rows), "y": random.random(rows)}).coef.isna().tolist() == [
        False,
        False,
        True,
    ]


def test_an_offset_stays_in_a_column_whose_parent_is_aliased():
    random = np.random.default_rng(4)
    data = pd.DataFrame({"g": list("ab") * 20, "t": 2000 + random.random(40), "y": random.random(40)})
    fit = fp.lm("y ~ I(2 * (g == 'b')) + g * t", data)
    matrix = fit.model_matrix().drop(columns="gb")
    np.testing.assert_allclose(fit.coef.dropna(), exact_coefficients(matrix, data["y"]), rtol=1e-12)


@pytest.mark.parametrize("scale", [1e-162, 1e-100, 1, 1e160])
@pytest.mark.parametrize("later_gap", [1, 1e-5])
def test_many_rows_keep_the_digits_of_a_qr(scale, later_gap):
    """Cross-products would serve the first rows, but not always the whole."""
    random, rows = np.random.default_rng(5), 30_000
    x, size = random.normal(size=rows), np.where(np.arange(rows) < 5000, later_gap, 1)
    z = x * size + later_gap * random.normal(size=rows)
    y = 1 + x * size - 2 * z + random.normal(size=rows)
    expected = np.linalg.lstsq(np.column_stack([np.ones(rows), x * size, z]), y, rcond=None)[0]
    found = fp.lm("y ~ x + z", {"y": y, "x": x * size * scale, "z": z}).coef * [1, scale, 1]
    np.testing.assert_allclose(found, expected, rtol=1e-12 / later_gap)
