"""The solver's closed forms, against plain calculations."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from formulapi.models.smooth.bases.columns import thin_plate_kernel
from formulapi.models.smooth.bases.thin_plate import _cubic_taylor
from formulapi.models.smooth.solver.criteria import MarginalLikelihood, PredictionError
from formulapi.models.smooth.solver.problems import Likelihood, Quadratic
from formulapi.models.smooth.solver.search import Objective, Penalties
from formulapi.models.smooth.term_tests import chi_squared_sum_tail
from formulapi.numerics.irls.distributions import Gamma
from formulapi.numerics.irls.links import LINKS

RANDOM = np.random.default_rng(1)
MATRIX = np.column_stack([np.ones(60), RANDOM.normal(size=(60, 6)) / 5])
Y = RANDOM.gamma(5, (1 + MATRIX[:, 1] / 2 + MATRIX[:, 5] / 2) ** 2 / 5)
PENALTIES = Penalties(
    np.array([[0, 1, 2, 3, 4, 0, 0], [0, 0, 0, 2, 1, 5, 1.0]]), np.zeros(7), np.full(7, 3.0), np.full(2, np.inf)
)
LINEAR = Quadratic(MATRIX, Y, 0.0)
GAMMA = Likelihood(MATRIX, Y, np.ones(60), 0.0, Gamma(), LINKS["sqrt"], False, np.eye(7)[0])
REML = MarginalLikelihood(60, None, 1.2, 1, True, 0.0)
CRITERIA = [REML, replace(REML, is_restricted=False), PredictionError(60, None, 1.2), PredictionError(60, 0.2, 1)]
RHO = np.array([0.3, -0.5])


@pytest.mark.parametrize("problem", [LINEAR, GAMMA])
@pytest.mark.parametrize("criterion", [*CRITERIA, replace(REML, gamma_shapes=(np.ones(1), np.full(1, 60)))])
def test_the_gradient_and_hessian_are_those_of_differences(problem, criterion):
    objective = Objective(problem, PENALTIES, criterion)
    pairs = [(objective.at(RHO + step), objective.at(RHO - step)) for step in np.eye(2) * 1e-3]
    gradient, hessian = objective.at(RHO).derivatives
    assert_allclose(gradient, [(up.value - down.value) / 2e-3 for up, down in pairs], atol=1e-4)
    changes = [(up.derivatives.gradient - down.derivatives.gradient) / 2e-3 for up, down in pairs]
    assert_allclose(hessian, changes, atol=1e-4)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_line_gives_the_value_of_each_of_its_fits(criterion):
    line, objective = PENALTIES.line(LINEAR, RHO, 1), Objective(LINEAR, PENALTIES, criterion)
    assert_allclose(criterion.value(line), [objective.at(np.array([RHO[0], each])).value for each in line.grid])


def test_running_sums_multiply_by_the_thin_plate_kernel():
    knots, weights = np.sort(RANDOM.normal(size=40)), RANDOM.normal(size=40)
    assert_allclose(_cubic_taylor(knots, weights)[0], thin_plate_kernel(knots[:, None], knots[:, None], 2) @ weights)


@pytest.mark.parametrize("value", [1e-12, 1e-4, 0.5, 3, 30, 400, 1900])
@pytest.mark.parametrize("df", [1, 2, 9, 300, 2000])
def test_the_tail_of_a_sum_is_that_of_chi_squared_and_f_where_the_weights_are_equal(value, df):
    assert_allclose(
        chi_squared_sum_tail(2 * value, np.array([2.0]), np.array([df])), stats.chi2.sf(value, df), 1e-6, 1e-290
    )
    for error_df in (3, 2000):
        found = chi_squared_sum_tail(0, np.array([1, -value / error_df]), np.array([df, error_df]))
        assert_allclose(found, stats.f.sf(value / df, df, error_df), 1e-6, 1e-290)


def test_the_tail_of_two_exponentials():
    expected = (3 * np.exp(-25 / 6) - np.exp(-25 / 2)) / 2
    assert_allclose(chi_squared_sum_tail(25, np.array([3, 1.0]), np.full(2, 2)), expected)
