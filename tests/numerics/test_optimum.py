"""Searches end at the highest peak, and settle every group. The restarts are those of benchmarks/optimum.py."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import formulapi as fp

OPTIMUM = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "optimum.py"))
# Seeds of data on which a climb from one start ends lower, or does not settle.
HARD = {
    "inverse_gaussian:log": 26,
    "inverse_gaussian:identity": 2,
    "Gamma:identity": 85,
    "Gamma:sqrt": 65,
    "binomial:cauchit": 23,
    "glm_nb": 66,
    "hetlm:groups": 60,
    "hetlm:covariate": 60,
    "gls:groups": 2,
    "gls:car1": 73,
    "gls:ar1+groups": 53,
    "gls:comp_symm+groups": 48,
    "polr:cauchit": 62,
}


@pytest.mark.parametrize("name", OPTIMUM["MODELS"])
def test_no_restart_does_better(name):
    assert OPTIMUM["shortfall"](name, HARD.get(name, 1), 10)[0] < OPTIMUM["TOLERANCE"]


@pytest.mark.parametrize("copies", [1, 200])
def test_a_skewed_inverse_gaussian_has_the_least_deviance(copies):
    random = np.random.default_rng(28)
    data = pd.DataFrame({"x": random.normal(size=30), "z": random.normal(size=30)})
    data["y"] = random.wald(np.exp(1 + 0.5 * data.x), 0.05)
    mean = np.exp(5.63427 + 1.49629 * data.x - 6.78315 * data.z)
    fit = fp.glm("y ~ x + z", fp.inverse_gaussian("log"), pd.concat([data] * copies, ignore_index=True))
    assert fit.deviance / copies == pytest.approx(((data.y / mean - 1) ** 2 / data.y).sum(), abs=0.01)


@pytest.mark.parametrize("count", [30, 200, 2000])
def test_copies_of_rows_keep_their_narrow_minimum(count):
    """No single row matters here, yet only one start in dozens reaches the lowest deviance."""
    random = np.random.default_rng([10, 7])
    data = OPTIMUM["table"](random, (20,))[0]
    data["y"] = np.exp(1 + 0.5 * data.x) * random.lognormal(0, 1.2, 20)
    few, many = (fp.glm("y ~ x + z", fp.gaussian("log"), pd.concat([data] * copies)) for copies in (1, count))
    assert many.deviance / count == pytest.approx(few.deviance)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("size", [30, 5000])
def test_the_more_precise_of_two_groups_that_disagree_gives_the_slope(size, sign):
    """The noisy group has the wider predictor, so least squares starts on its side."""
    random, is_noisy = np.random.default_rng(0), np.repeat([True, False], size)
    data = pd.DataFrame({"g": is_noisy, "x": random.normal(size=2 * size) * np.where(is_noisy, 2, 1)})
    data["y"] = sign * np.where(is_noisy, -data.x, data.x) + random.normal(size=2 * size) * np.where(
        is_noisy, 0.5, 0.05
    )
    for fit in fp.hetlm("y ~ x", data, variance="~ g"), fp.gls("y ~ x", data, weights="varIdent(form = ~ 1 | g)"):
        assert fit.coef["x"] == pytest.approx(sign, abs=0.05)


@pytest.mark.parametrize("levels", ["ab", "ba"])
@pytest.mark.parametrize(
    ("family", "size"),
    [("poisson", 1e10), ("quasipoisson", 1e14), (fp.poisson("sqrt"), 1e10), (fp.poisson("identity"), 1e7)],
)
def test_a_small_group_settles_beside_huge_counts(family, size, levels):
    huge = np.round(size * np.random.default_rng(0).gamma(20, 1 / 20, 200))
    data = {"g": np.repeat(list(levels), [200, 2000]), "y": np.r_[huge, np.zeros(1998), 1, 1]}
    assert fp.glm("y ~ g", family, data).predict({"g": levels[1]}, type="response").item() == pytest.approx(1e-3, 0.01)


@pytest.mark.parametrize(
    ("link", "variance", "limit"),
    [("log", "mu^2", -np.inf), ("log", "constant", -np.inf), ("logit", "constant", -np.inf), ("inverse", "mu", np.inf)],
)
def test_a_level_of_zeros_has_no_finite_estimate(link, variance, limit):
    data = pd.DataFrame({"g": np.repeat(list("abc"), 10)})
    data["y"] = np.random.default_rng(0).poisson(np.repeat([3, 0, 5], 10)) / 12
    with pytest.warns(fp.FormulapiWarning, match="gb"):
        fit = fp.glm("y ~ g", fp.quasi(link, variance), data)
    assert fit.coef["gb"] == limit
    np.testing.assert_allclose(fit.fitted, data.groupby("g").y.transform("mean"), atol=1e-4)


def test_a_level_with_a_negative_mean_has_no_finite_logarithm():
    with pytest.warns(fp.FormulapiWarning, match="gb"):
        fit = fp.glm("y ~ g", fp.gaussian("log"), {"g": list("aaabbb"), "y": [3, 4, 5, -1, 0.5, -0.3]})
    np.testing.assert_allclose(fit.coef, [np.log(4), -np.inf])


def test_zeros_that_outweigh_the_other_rows_are_refused():
    with pytest.raises(fp.FormulapiError, match="no estimate"):
        fp.glm("y ~ x", fp.quasi("log", "mu^2"), {"x": range(10), "y": [0] * 7 + [1, 2, 3]})
