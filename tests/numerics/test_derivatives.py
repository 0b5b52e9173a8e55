"""Finite differences against calculus, and the deviance's own derivatives against finite differences."""

import numpy as np
import pytest

from formulapi.numerics import differences
from formulapi.numerics.irls import distributions
from formulapi.numerics.irls.deviance import deviance_derivatives, is_convex
from formulapi.numerics.irls.links import LINKS

AT = np.array([0.5, 2.0])
POWER_LINKS = ["identity", "log", "sqrt", "inverse", "1/mu^2"]
DISTRIBUTIONS = [
    distributions.Gaussian(),
    distributions.Poisson(),
    distributions.NegativeBinomial(1.5),
    distributions.Gamma(),
    distributions.InverseGaussian(),
]


def surface(point):
    return np.exp(point[0]) * point[1] ** 3


def test_differences_give_the_gradient_and_the_hessian():
    gradient, hessian = np.exp(0.5) * np.array([8, 12]), np.exp(0.5) * np.array([[8, 12], [12, 12]])
    np.testing.assert_allclose(differences.forward_differences(surface, AT, surface(AT)), gradient, rtol=1e-6)
    np.testing.assert_allclose(
        differences.central_differences(surface, AT, differences.first_steps(AT)), gradient, 1e-9
    )
    np.testing.assert_allclose(differences.central_hessian(surface, AT, np.array([1e-4, 3e-4])), hessian, rtol=1e-6)


@pytest.mark.parametrize(("lower", "upper"), [(0, 5), (-5, 0), (-0.05, 0.15)])
def test_a_derivative_beside_a_bound_is_exact_for_a_parabola(lower, upper):
    def parabola(point):
        return 3 * point + 7 * point**2

    bounds = differences.Bounds(np.array([lower]), np.array([upper]))
    assert differences.jacobian_by_steps(parabola, np.zeros(1), np.zeros(1), [0.1], bounds).item() == pytest.approx(3)


def by_differences(distribution, link, y, mean):
    """The linear predictor, and two derivatives of the deviance by it."""
    eta = link.apply(mean)
    step = 1e-4 * np.abs(eta)
    before, at, after = (distribution.unit_deviance(y, link.inverse(eta + side * step)) for side in (-1, 0, 1))
    return eta, (after - before) / (2 * step), (after - 2 * at + before) / step**2


@pytest.mark.parametrize("name", POWER_LINKS)
@pytest.mark.parametrize("distribution", [*DISTRIBUTIONS, distributions.Binomial()])
def test_the_deviance_has_its_stated_derivatives(distribution, name):
    y, weights = np.array([0.2, 0.9]), np.array([3, 0.5])
    eta, *expected = by_differences(distribution, LINKS[name], y, np.array([0.6, 0.3]))
    found = deviance_derivatives(distribution, LINKS[name], y, weights, eta, LINKS[name].inverse(eta), -np.inf)
    np.testing.assert_allclose(found, weights * expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", POWER_LINKS)
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_a_deviance_is_called_convex_only_if_no_row_curves_down(distribution, name):
    values = np.array([0.02, 0.4, 3, 50])
    y, mean = (each.ravel() for each in np.meshgrid([*values, *-values[: int(distribution.lowest < 0) * 4]], values))
    assert is_convex(distribution, LINKS[name]) == (by_differences(distribution, LINKS[name], y, mean)[2] > 0).all()
