"""The blocked likelihoods against dense algebra, and their gradients against differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, special

import formulapi as fp
from formulapi.models.mixed.solver.coupling import Coupling
from formulapi.models.mixed.solver.effects import Grouped, Roots
from formulapi.models.mixed.solver.laplace import LaplaceProblem
from formulapi.models.mixed.solver.linear import LinearProblem
from formulapi.numerics.differences import central_differences
from formulapi.numerics.irls.distributions import Binomial, Poisson
from formulapi.numerics.irls.links import LINKS

ROWS = 260
# For each factor, its levels and the widths of its terms.
SHAPES = {
    "scalar": [(12, [1])],
    "fewer rows than effects in a level": [(100, [2, 1])],
    "crossed": [(15, [2]), (6, [1, 2]), (4, [1])],
    "sparse": [(130, [2]), (70, [2]), (5, [1])],
    "nested": [(60, [1]), (12, [1])],
    "nested thrice with slopes": [(100, [2]), (40, [1, 2]), (9, [2])],
    "nested beside crossed": [(50, [1]), (20, [2]), (6, [1]), (4, [2])],
    "nested and sparse": [(130, [2]), (100, [1]), (5, [2]), (70, [2])],
}
DEPTHS = {"nested": 2, "nested thrice with slopes": 3, "nested beside crossed": 2, "nested and sparse": 3}


@pytest.fixture(autouse=True)
def nesting_at_any_size(monkeypatch):
    monkeypatch.setattr("formulapi.models.mixed.solver.coupling._FEW_PAIRS", 0)


def simulated(shape):
    random = np.random.default_rng(5)
    factors = [
        Grouped(random.permutation(ROWS) % count, count, random.normal(size=(sum(widths), ROWS)))
        for count, widths in SHAPES[shape]
    ]
    for place in range(1, DEPTHS.get(shape, 1)):
        inner, outer = factors[place - 1 : place + 1]
        factors[place] = replace(outer, codes=(random.permutation(inner.count) % outer.count)[inner.codes])
    roots = Roots([widths for _, widths in SHAPES[shape]])
    return random, factors, roots, random.normal(0, 0.4, roots.count), random.normal(size=(ROWS, 3))


def dense(factors):
    return np.hstack([(np.eye(f.count)[f.codes, :, None] * f.columns.T[:, None]).reshape(ROWS, -1) for f in factors])


def assert_gradient(deviance, at):
    expected = central_differences(lambda near: deviance(near)[0], at, np.full(len(at), 1e-5))
    np.testing.assert_allclose(deviance(at)[1], expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("is_restricted", [True, False])
def test_the_linear_model_is_generalised_least_squares(shape, is_restricted):
    random, factors, roots, at, x = simulated(shape)
    y, weights = random.normal(size=ROWS), random.uniform(0.5, 2, ROWS)
    problem = LinearProblem.of(factors, roots, x, y, weights, is_restricted)
    assert (problem.products.coupling.columns is not None) == ("sparse" in shape)
    assert problem.products.coupling.depth == DEPTHS.get(shape, 1)
    root = linalg.block_diag(*(np.kron(np.eye(f.count), each) for f, each in zip(factors, roots.of(at), strict=True)))
    z = dense(factors) @ root
    precision = np.linalg.inv(z @ z.T + np.diag(1 / weights))
    fixed = np.linalg.solve(x.T @ precision @ x, x.T @ precision @ y)
    left, df = y - x @ fixed, ROWS - 3 * is_restricted
    expected = df * (1 + np.log(2 * np.pi * left @ precision @ left / df)) - np.linalg.slogdet(precision)[1]
    expected += is_restricted * np.linalg.slogdet(x.T @ precision @ x)[1]
    assert problem.deviance(at)[0] == pytest.approx(expected, rel=1e-10)
    assert_gradient(problem.deviance, at)
    assert_gradient(replace(problem, is_restricted=False).full_deviance, np.append(at, [0.1, -0.2, 0.3, 0.2]))

    solved, whole = problem.solve(at), np.hstack([z, x])
    effects = np.concatenate([each.T.ravel() for each in solved.effects()])
    np.testing.assert_allclose(effects, root @ z.T @ precision @ left, atol=1e-9)
    information = whole.T * weights @ whole + np.diag([1] * z.shape[1] + [0] * 3)
    new = [replace(factor, codes=random.permutation(factor.codes)) for factor in factors]
    rows = np.hstack([dense(new) @ root, x])
    np.testing.assert_allclose(
        solved.system.error_variances(new, x), np.diag(rows @ np.linalg.solve(information, rows.T))
    )
    variances = np.concatenate([each.diagonal().ravel() for each in solved.system.conditional_covariances()])
    np.testing.assert_allclose(variances, np.diag(root @ np.linalg.solve(information[:-3, :-3], root)))


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "log"])
@pytest.mark.parametrize(("shape", "points"), [*((shape, 1) for shape in SHAPES), ("scalar", 4)])
def test_the_gradient_of_a_generalised_model_is_exact(shape, points, link):
    random, factors, roots, at, x = simulated(shape)
    y, distribution = (
        (random.poisson(2, ROWS), Poisson()) if link == "log" else (random.binomial(3, 0.4, ROWS) / 3, Binomial())
    )
    problem = LaplaceProblem(
        factors, Coupling(factors, 0), roots, x, y, np.full(ROWS, 3.0), 0.1, distribution, link, points
    )
    assert_gradient(problem.searched(), np.append(at, [0.1, -0.2, 0.1]))


@pytest.mark.parametrize("is_intercept", [False, True])
@pytest.mark.parametrize(("distribution", "link"), [(Binomial(), "logit"), (Poisson(), "log")])
def test_quadrature_is_the_integral(distribution, link, is_intercept):
    random, (factor,), roots, _, x = simulated("scalar")
    factor = replace(factor, columns=np.ones((1, ROWS))) if is_intercept else factor
    weights, grid, at = random.integers(1, 4, ROWS), np.linspace(-8, 8, 2001), np.array([1.5, 0.3, 0, 0])
    y = random.binomial(weights, 0.4) / weights
    problem = LaplaceProblem([factor], Coupling([factor], 0), roots, x, y, weights, 0.0, distribution, link, 25)
    means = LINKS[link].inverse(x[:, :1] * 0.3 + 1.5 * np.outer(factor.columns, grid))
    deviances = np.eye(factor.count)[factor.codes].T * weights @ distribution.unit_deviance(y[:, None], means)
    logs = special.logsumexp((deviances + grid**2) / -2, axis=1, b=(grid[1] - grid[0]) / np.sqrt(2 * np.pi))
    assert problem.searched()(at)[0] == pytest.approx(-2 * logs.sum(), rel=1e-9)
    assert_gradient(replace(problem, points=4).searched(), at)


def test_a_deviance_does_not_depend_on_the_one_before():
    """With the larger variance, the earlier effects would make some means negative."""
    random, (factor,), roots, _, x = simulated("scalar")
    factor = replace(factor, columns=np.ones((1, ROWS)))
    y, small, large = random.poisson(2 + factor.codes), np.array([3.0, 0, 0, 0]), np.array([30.0, 0, 0, 0])
    problem = LaplaceProblem([factor], Coupling([factor], 0), roots, x, y, np.ones(ROWS), 8.0, Poisson(), "identity", 1)
    expected = problem.searched()(large)[0]
    assert np.isfinite(expected)
    assert problem.searched(problem.mode(small))(large)[0] == pytest.approx(expected)


def test_a_mode_that_is_sought_afresh_leaves_numpys_warnings_on():
    model = fp.glmer("breaks ~ wool + (1 | tension)", fp.data("warpbreaks"), "poisson")._model
    near = model.by_row.mode(model.optimum.parameters)
    with np.errstate(all="warn"):
        found = model.by_row.mode(model.optimum.parameters, near._replace(spherical=[near.spherical[0] + 1e6]))
        assert set(np.geterr().values()) == {"warn"}
    np.testing.assert_allclose(found.spherical, near.spherical)


def test_a_node_whose_mean_overflows_has_no_part_in_the_gradient():
    random, (factor,), roots, _, x = simulated("scalar")
    y = random.poisson(3, ROWS) * (factor.codes > 0)
    factor = replace(factor, columns=np.abs(factor.columns) + 1)
    problem = LaplaceProblem([factor], Coupling([factor], 0), roots, x, y, np.ones(ROWS), 0.0, Poisson(), "log", 25)
    assert_gradient(problem.searched(), np.array([300, 0.3, 0, 0]))


def test_a_search_that_fails_from_the_linearised_start_begins_again(monkeypatch):
    arguments = "breaks ~ wool + (1 | tension)", fp.data("warpbreaks"), "poisson"
    expected = fp.glmer(*arguments).coef
    monkeypatch.setattr(LaplaceProblem, "nearer", lambda problem, start: (start + 1e10, problem.mode(start)))
    np.testing.assert_array_equal(fp.glmer(*arguments).coef, expected)
