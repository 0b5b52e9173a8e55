"""Every table of a fit rests on one uncertainty and names it; formulapi.r takes the df of R's functions."""

import math

import numpy as np
import pytest

import formulapi as fp
from formulapi import r

CARS = fp.data("mtcars")
TABLES = {
    "wald_test": lambda fit, vcov: fp.wald_test(fit, "wt", vcov=vcov),
    "delta_method": lambda fit, vcov: fp.delta_method(fit, "wt", rhs=0, vcov=vcov),
    "emtrends": lambda fit, vcov: fp.emtrends(fit, "~ 1", var="wt", infer=True, vcov=vcov),
    "joint_tests": lambda fit, vcov: fp.joint_tests(fit, vcov=vcov),
    "glht": lambda fit, vcov: r.glht(fit, "wt = 0", vcov_=vcov).summary(),
    "marginal_effects": lambda fit, vcov: fp.marginal_effects(fit, "wt", type="link", vcov=vcov),
}

pytestmark = pytest.mark.filterwarnings("ignore:R's tests and intervals do not hold")


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("fitter", "vcov"), [(fp.lm, "~ carb"), (fp.hetlm, None), (fp.rq, None), (fp.lmer, None)])
def test_a_table_has_the_p_value_of_the_summary_and_names_its_method(table, fitter, vcov):
    fit = fitter("mpg ~ qsec + wt" + " + (1 | cyl)" * (fitter is fp.lmer), data=CARS)
    found, summary = TABLES[table](fit, vcov), fp.coef_test(fit, vcov)
    (note,) = (line for line in str(summary).splitlines() if line.startswith("Standard errors and tests use"))
    assert note in str(found)
    p_value = found.to_frame().filter(regex=r"^Pr\(|^p.value").iloc[-1, 0]
    assert p_value == pytest.approx(summary["Pr(>|t|)"]["wt"], rel=1e-5)


def test_joint_tests_of_a_quantile_s_means_are_hotelling_s_too():
    fit = fp.rq("mpg ~ wt + factor(cyl)", 0.6, CARS)
    wanted = fp.partial_anova(fit)["Pr(>F)"]["factor(cyl)"]
    assert fp.joint_tests(fit)["p.value"].iloc[-1] == pytest.approx(wanted)
    assert fp.emmeans(fit, "cyl").pairs().test(joint=True)["p.value"].item() == pytest.approx(wanted)


@pytest.mark.parametrize("table", TABLES)
def test_r_s_printouts_gain_no_line(table):
    assert "tests use" not in str(TABLES[table](fp.lm("mpg ~ qsec + wt", CARS), "HC3"))
    assert "tests use" not in str(TABLES[table](r.lmer("mpg ~ qsec + wt + (1 | cyl)", CARS), None))


@pytest.mark.parametrize(
    ("family", "df"), [("gaussian", 30), ("Gamma", 30), ("inverse.gaussian", math.inf), ("quasipoisson", math.inf)]
)
def test_emmeans_takes_t_only_for_gaussian_and_gamma(family, df):
    fit = r.glm("mpg ~ wt", family, CARS)
    assert r.emmeans(fit, "wt")["df"].item() == r.joint_tests(fit)["df2"].item() == df
    assert fp.emmeans(fit, "wt")["df"].item() == 30
    assert r.emmeans(fit, "wt", df=7)["df"].item() == 7


@pytest.mark.parametrize(
    "make",
    [
        lambda: r.glm("mpg ~ wt", "gaussian", CARS),
        lambda: r.rlm("mpg ~ wt", CARS),
        lambda: r.gls("mpg ~ wt", CARS, weights=r.varPower(form="~ hp")),
        lambda: r.lmer("mpg ~ wt + (1 | cyl)", CARS),
    ],
)
def test_glht_margins_and_coeftest_take_z_with_the_fit_s_covariance(make):
    fit = make()
    z = fit.coef["wt"] / np.sqrt(fit.vcov().loc["wt", "wt"])
    assert r.glht(fit, "wt = 0").summary()["z value"].item() == pytest.approx(z)
    assert r.coeftest(fit)["z value"]["wt"] == pytest.approx(z)
    assert r.margins(fit).loc["wt", "p_value"] == pytest.approx(2 * r.pnorm(z), rel=1e-4, abs=0)


def test_waldtest_of_nls_is_chi_squared():
    small, large = (
        r.nls("mpg ~ b / wt", CARS, start={"b": 50}),
        r.nls("mpg ~ a + b / wt", CARS, start={"a": 1, "b": 50}),
    )
    assert r.waldtest(small, large)["Chisq"]["2"] == pytest.approx(fp.wald_test(small, large)["F"]["2"])
