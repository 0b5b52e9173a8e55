import numpy as np
import pytest
from scipy.optimize import linprog

from formulapi import FormulapiError
from formulapi.models.rq.solver import simplex
from formulapi.models.rq.solver.interior import check_loss, near_optimum
from formulapi.models.rq.solver.problem import QuantileProblem

KINDS = ("normal", "heavy", "discrete", "factor", "zeros", "exact", "repeated", "no_intercept")


def random_problem(kind, count, width, seed):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(count, width))
    if kind in ("discrete", "no_intercept"):
        matrix = random.integers(0, 3, (count, width)).astype(float)
    if kind == "factor":
        matrix = np.eye(width)[np.minimum(random.geometric(0.6, count), width) - 1]
    if kind == "heavy":
        matrix = random.standard_cauchy((count, width))
    if kind == "repeated":
        matrix = matrix[random.integers(0, min(count, 2 * width), count)]
    if kind != "normal":
        matrix[:width] = np.eye(width)
    if kind != "no_intercept":
        matrix[:, 0] = 1
    signal = matrix @ random.integers(-2, 3, width)
    response = {
        "normal": signal + random.normal(size=count),
        "heavy": signal + random.standard_cauchy(count),
        "zeros": random.exponential(size=count) * (random.random(count) < 0.4),
        "exact": signal / 10,
    }.get(kind, signal + random.poisson(1, count))
    return QuantileProblem(matrix, response, random.integers(1, 4, count) * 1.0 if seed % 2 else np.ones(count))


def loss(problem, tau, coefficients):
    return check_loss(problem.response - problem.matrix @ coefficients, tau, problem.weights)


def assert_optimal_vertex(problem, tau):
    bounds = np.outer(problem.weights, [tau - 1, tau])
    dual = linprog(-problem.response, A_eq=problem.matrix.T, b_eq=np.zeros(problem.matrix.shape[1]), bounds=bounds)
    coefficients = problem.solve(tau).coefficients
    assert loss(problem, tau, coefficients) == pytest.approx(-dual.fun, rel=1e-9, abs=1e-8)
    on_the_fit = np.abs(problem.response - problem.matrix @ coefficients) < 1e-9
    assert np.linalg.matrix_rank(problem.matrix[on_the_fit]) == len(coefficients)


@pytest.mark.parametrize("kind", KINDS)
def test_small_problems_reach_the_optimum_of_linprog(kind):
    for seed in range(20):
        width = 1 + seed % 6
        problem = random_problem(kind, width + (0, 1, 7, 40, 200)[seed % 5], width, seed)
        assert_optimal_vertex(problem, (0.5, 0.25, 0.001, 0.9, 0.5, 0.37, 0.999)[seed % 7])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("count", "width", "tau"), [(4000, 3, 0.5), (4000, 6, 0.98), (300, 30, 0.3)])
def test_long_and_wide_problems_reach_the_optimum_of_linprog(kind, count, width, tau):
    assert_optimal_vertex(random_problem(kind, count, width, seed=width), tau)


def test_the_interior_point_start_is_nearly_optimal():
    problem = random_problem("normal", 300, 30, seed=1)
    start = problem.root @ near_optimum(problem.program, 0.3, np.zeros(30))
    np.testing.assert_allclose(start, problem.solve(0.3).coefficients, atol=1e-4)


def test_how_far_an_outlier_lies_does_not_matter():
    problem = random_problem("normal", 101, 3, seed=2)
    near, far = (
        QuantileProblem(problem.matrix, np.append(size, problem.response[1:]), problem.weights).solve(0.5)
        for size in (1e3, 1e30)
    )
    np.testing.assert_array_equal(near.coefficients, far.coefficients)


@pytest.mark.parametrize(("count", "is_unique"), [(9, True), (10, False), (5001, True), (5000, False)])
def test_a_median_is_unique_when_the_count_is_odd(count, is_unique):
    problem = QuantileProblem(np.ones((count, 1)), np.arange(count) * 1.0, np.ones(count))
    assert problem.solve(0.5).is_unique == is_unique


def test_running_out_of_steps_is_an_error(monkeypatch):
    monkeypatch.setattr(simplex, "_STEPS_PER_COLUMN", 1)
    with pytest.raises(FormulapiError, match=r"did not converge\. Try"):
        random_problem("normal", 4000, 8, seed=0).solve(0.5)
