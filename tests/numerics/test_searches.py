"""Maxima on a boundary and profile limits, against direct constrained searches."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import formulapi as fp
from formulapi.numerics.profile import SearchError, profile_limit

INTERIOR = {"x": range(1, 13), "y": [0, 0, 1, 0, 0, 1, 0, 1, 1, 1, 0, 1]}
BOUNDARY = {"x": range(1, 11), "y": [0, 0, 1, 0, 0, 1, 1, 1, 1, 1]}
CUTOFF = stats.chi2.ppf(0.95, 1)
EDGES = [
    (fp.binomial("log"), -1e3, 0),
    (fp.binomial("identity"), 0, 1),
    (fp.poisson("identity"), 0, 1e3),
    (fp.poisson("sqrt"), 0, 1e3),
]


def quiet_glm(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=fp.FormulapiWarning):
        return fp.glm(*arguments, **options)


def test_a_maximum_on_the_boundary_is_reached_and_reported():
    for start in (None, [-0.1, 0]):
        with pytest.warns(fp.FormulapiWarning, match="boundary"):
            fit = fp.glm("y ~ x", fp.binomial("log"), BOUNDARY, start=start)
        assert_allclose(fit.coef, [-1.396195, 0.1396195], rtol=1e-5)
    assert "boundary" in str(fit.summary())
    assert_allclose(fit.confint().loc["x"], [0.018225, 0.343106], atol=1e-5)


def test_the_profile_of_an_interior_maximum_follows_the_boundary():
    fit = fp.glm("y ~ x", fp.binomial("log"), INTERIOR)
    assert not fit.boundary
    assert_allclose(fit.confint().loc["x"], [-0.042932, 0.304988], atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_fits_and_limits_agree_with_a_constrained_search(seed):
    random, (family, low, high) = np.random.default_rng(seed), EDGES[seed % 4]
    x, z = random.random((2, 20))
    y = 1.0 * (random.random(20) < x if family.family == "binomial" else random.poisson(4 * x**2))

    def least_deviance(columns, offset, start):
        def deviance(coefficients):
            mean = family.linkinv(np.clip(columns @ coefficients + offset, low + 1e-13, high - 1e-13))
            rest = special.rel_entr(1 - y, 1 - mean) if family.family == "binomial" else mean - y
            return 2 * (special.rel_entr(y, mean) + rest).sum()

        edges = optimize.LinearConstraint(columns, low - offset, high - offset)
        return optimize.minimize(deviance, start, method="SLSQP", constraints=edges, tol=1e-11).fun

    fit, middle = quiet_glm("y ~ x + z", family, {"x": x, "y": y, "z": z}), 0.5 if low == 0 else -1
    columns = np.column_stack([np.ones(20), x, z])
    assert fit.deviance == pytest.approx(least_deviance(columns, np.zeros(20), [middle, 0, 0]), abs=1e-6)
    for limit in fit.confint("z").iloc[0]:
        start = [middle + (0.5 if high == 1 else high == 0) * -limit, 0] if high <= 1 else [middle + abs(limit), 0]
        assert least_deviance(columns[:, :2], limit * z, start) - fit.deviance == pytest.approx(CUTOFF, abs=1e-4)


def test_the_edge_of_the_range_ends_an_interval():
    fit = quiet_glm("y ~ g", fp.poisson("identity"), {"g": list("aaabbb"), "y": [0, 0, 0, 2, 3, 4]})
    assert_allclose(fit.confint().iloc[0], [0, CUTOFF / 6], atol=1e-6)


def test_a_coefficient_that_separates_with_either_sign_has_no_limits():
    data = {"x": [-3, -2, -1, 1, 2, 3], "z": [1, -1, 0, 1, -1, 0], "y": [0, 0, 0, 1, 1, 1]}
    limits = quiet_glm("y ~ x + z", "binomial", data).confint()
    assert limits.loc["z"].tolist() == [-np.inf, np.inf]
    assert 0 < limits.loc["x"].iloc[0] < limits.loc["x"].iloc[1] == np.inf


def test_submodels_of_a_fit_that_was_given_a_start():
    data = {"x": range(1, 7), "y": [0, 1, 0, 3, 5, 9], "e": [1, 2, 1, 2, 2, 3]}
    fit = fp.glm("y ~ x + offset(log(e))", fp.gaussian("log"), data, start=[0, 0])
    assert fit.null_deviance == pytest.approx(27.9565217)
    assert fp.glm("y ~ x", fp.gaussian("log"), data, start=[0, 0]).anova()["Resid. Dev"].iloc[0] == pytest.approx(62)


def test_selection_from_a_fit_that_cannot_do_without_a_start():
    data = {"x": range(1, 9), "z": [1, 0, 0, 1, 1, 0, 0, 1], "y": [-9, -8, -7, -6, 1, 2, 6, 15]}
    fit = fp.glm("y ~ x + z", fp.gaussian("log"), data, start=[-5, 1, 0])
    smaller = fp.glm("y ~ x", fp.gaussian("log"), data, start=[-5, 1])
    assert fp.drop1(fit)["Deviance"]["z"] == pytest.approx(smaller.deviance)
    assert fp.add1(smaller, "~ . + z")["Deviance"]["z"] == pytest.approx(fit.deviance)
    assert fp.step(fit, "~ x + z", trace=0).deviance == pytest.approx(smaller.deviance)


def test_a_labelled_start_goes_by_name():
    named = {"x": 0.1, "(Intercept)": -2}
    for start in (named, pd.Series(named)):
        found, expected = (fp.glm("y ~ x", fp.binomial("log"), INTERIOR, start=each) for each in (start, [-2, 0.1]))
        assert found.coef.tolist() == expected.coef.tolist()
    with pytest.raises(fp.FormulapiError, match="coefficients are"):
        fp.glm("y ~ x", "binomial", INTERIOR, start={"a": 0, "x": 0})


def test_a_failed_search_is_an_error():
    def held(starts):
        if starts[0][0] > 1.5:
            raise SearchError
        return starts[0], (starts[0][0] - 1) ** 2

    assert profile_limit(held, np.ones(1), 0, np.array([-0.3]), "a") == pytest.approx(0, abs=1e-7)
    with pytest.raises(fp.FormulapiError, match=r"`a` could not be followed beyond 1\.5"):
        profile_limit(held, np.ones(1), 0, np.array([0.3]), "a")


def test_boxcox_looks_beyond_the_powers_tried():
    fit = fp.lm("dist ~ speed", fp.data("cars"))
    whole, part = fp.boxcox(fit), fp.boxcox(fit, [1, 1.5, 2])
    assert_allclose([part.best, *part.interval], [whole.best, *whole.interval], rtol=1e-5)


@pytest.mark.parametrize("origin", [0, 1e6])
def test_a_mean_on_the_boundary_keeps_its_uncertainty(origin):
    random, x, covered = np.random.default_rng(1), np.linspace(0, 1, 30), []
    risk = np.exp(-1.5 + 1.45 * x)
    for _ in range(60):
        with warnings.catch_warnings(action="ignore"):
            fit = fp.glm("y ~ x", fp.binomial(link="log"), {"x": x + origin, "y": random.binomial(1, risk)})
        if fit.boundary:
            band = fit.predict(type="response", interval="confidence")
            assert (band.upr - band.lwr).max() < 0.9
            covered.append((band.lwr <= risk) & (risk <= band.upr))
    assert len(covered) > 20
    assert np.mean(covered, axis=0).min() > 0.85
