"""Numerical shortcuts against their plain definitions, or against SciPy."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import formulapi as fp
from formulapi.numerics import powers
from formulapi.numerics.irls import distributions
from formulapi.numerics.irls.links import LINKS
from formulapi.numerics.irls.separation import _widest_direction
from formulapi.numerics.largest_t import LargestT
from formulapi.numerics.level_sets import crossings, search_grid
from formulapi.numerics.lowess import lowess


def plain_lowess(x, y, neighbours, anchors):
    robustness = np.ones(len(x))
    for _ in range(4):
        heights = []
        for centre in anchors:
            shares = np.abs(x - centre) / np.sort(np.abs(x - centre))[neighbours - 1]
            weights = robustness * np.maximum(1 - shares**3, 0) ** 3
            heights.append(np.polyfit(x - centre, y, 1, w=np.sqrt(weights))[1])
        smooth = np.interp(x, anchors, heights)
        robustness = np.maximum(1 - ((y - smooth) / (6 * np.median(np.abs(y - smooth)))) ** 2, 0) ** 2
    return smooth


@pytest.mark.parametrize(("unit", "delta", "stride"), [(1, 250.5, 250), (1e-6, None, 49)])
def test_robust_lowess_of_many_points_is_clevelands(unit, delta, stride):
    x = np.arange(4951.0)
    y = np.sin(x / 700) + np.random.default_rng(0).standard_t(2, len(x)) / 5
    expected = plain_lowess(x, y, 1485, np.append(x[::stride], x[-1]))
    np.testing.assert_allclose(lowess(x * unit, y, 0.3, delta=delta)[1], expected, atol=1e-6)


def test_lowess_of_two_neighbours_passes_through_the_points():
    x, y = np.array([0, 1, 3, 7, 15.0]), np.array([1, 5, 2, 8, 3.0])
    np.testing.assert_allclose(lowess(x, y, span=0.01, iterations=0)[1], y)


@pytest.mark.parametrize("power", [-1, 0, 0.5, 2, 3])
def test_yeo_and_johnsons_powers_on_both_sides_of_zero(power):
    values = np.array([-4, -0.5, 0, 0.5, 4])
    np.testing.assert_allclose(powers.transformed(values, power, "yjPower"), stats.yeojohnson(values, power))


@pytest.mark.parametrize("statistic", [-1, -0.3])
def test_the_largest_of_two_normals_below_zero(statistic):
    law = LargestT.of(np.eye(2), False, np.random.default_rng(0))
    assert 1 - law.upper_tail(statistic, np.inf) == pytest.approx(stats.norm.cdf(statistic) ** 2, rel=1e-3)


@pytest.mark.parametrize("root", [-1e5, -1.5, 1e5])
def test_a_crossing_is_found_far_beyond_either_end_of_the_span(root):
    (found,) = crossings(lambda x: x[None], search_grid(-1, 1, 20), np.array([[root]]))
    assert found.x == pytest.approx([root], rel=1e-12)


def test_a_fraction_is_no_poisson_count():
    assert distributions.Poisson().loglik(np.array([1.5]), np.ones(1), np.ones(1), 0.0) == -np.inf


def test_a_log_binomial_probability_stops_at_one():
    """With p = 1 at x = 3, the likelihood q³ (1 - q³) (1 - q²) q² q is left to maximise."""
    data = {"x": [0, 0, 1, 1, 2, 3, 3], "y": [0, 1, 0, 1, 1, 1, 1]}
    q = np.linspace(0.5, 0.99, 200_000)
    best = q[np.argmax(q**6 * (1 - q**3) * (1 - q**2))]
    with pytest.warns(fp.FormulapiWarning):
        fit = fp.glm("y ~ x", fp.binomial("log"), data)
    np.testing.assert_allclose(fit.coef, np.log(best) * np.array([3, -1]), rtol=1e-4)


def test_an_ill_conditioned_weighted_fit_has_the_digits_of_rational_arithmetic():
    random = np.random.default_rng(0)
    x, y, w = random.normal(size=12), random.normal(size=12), 1e-3 * random.uniform(1, 9, 12)
    z = x + 1e-6 * random.normal(size=12)
    fit = fp.lm("y ~ 0 + x + z", {"x": x, "z": z, "y": y, "w": w}, weights="w")
    x, z, y, w = (np.array([*map(Fraction, each)]) for each in (x, z, y, w))
    xx, xz, zz, xy, zy = (sum(w * each) for each in (x * x, x * z, z * z, x * y, z * y))
    expected = [float(each / (xx * zz - xz**2)) for each in (zz * xy - xz * zy, xx * zy - xz * xy)]
    np.testing.assert_allclose(fit.coef, expected, rtol=1e-13)


def test_only_the_level_without_counts_runs_away_under_the_inverse_link():
    data = {"g": list("aaabbbccc"), "y": [1, 2, 3, 4, 4, 7, 0, 0, 0]}
    with pytest.warns(fp.FormulapiWarning):
        fit = fp.glm("y ~ 0 + g", fp.poisson("inverse"), data)
    np.testing.assert_allclose(fit.coef, [1 / 2, 1 / 5, np.inf], rtol=1e-5)


def test_rows_that_pull_opposite_ways_are_not_separated():
    direction, separated = _widest_direction(np.array([[1, 0], [0, 1], [0, -1.0]]))
    assert separated.tolist() == [True, False, False]
    assert direction == pytest.approx([1, 0], abs=1e-8)


@pytest.mark.parametrize("name", ["logit", "probit", "cloglog"])
def test_a_probability_stays_a_machine_epsilon_inside_its_range(name):
    epsilon = np.finfo(float).eps
    assert LINKS[name].inverse(np.array([-100.0, 100])).tolist() == [epsilon, 1 - epsilon]
