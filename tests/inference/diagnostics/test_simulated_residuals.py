"""Simulation and its residuals, where R's stream cannot check them; and the table of AICc."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from tests.models.contract import example_data

DATA = example_data(400).assign(site=np.arange(400) // 4)


def test_the_tests_find_extra_zeros_and_pass_a_model_that_has_them():
    data = DATA.assign(count=DATA["count"] * (np.random.default_rng(0).random(400) < 0.8))
    wrong = fp.simulated_residuals(fp.glm("count ~ x + g", "poisson", data), seed=1)
    assert (wrong["Pr(sim)"] < 0.01).all()
    assert (wrong["Ratio"] > 2).all()
    right = fp.simulated_residuals(fp.zeroinfl("count ~ x + g | 1", data), seed=1)
    assert (right["Pr(sim)"] > 0.05).all()
    assert fp.ks_test(right.residuals, "punif").p_value > 0.05
    assert len(right.plot().axes) == 2


def test_small_groups_do_not_look_underdispersed():
    random = np.random.default_rng(0)
    effects = random.normal(size=100)[DATA.site]
    data = DATA.assign(y=DATA.y + 2 * effects, count=random.poisson(np.exp(1 + effects)))
    for fit in (fp.lmer("y ~ x + g + (1 | site)", data), fp.glmer("count ~ x + (1 | site)", data, "poisson")):
        assert fp.simulated_residuals(fit, seed=1).loc["Dispersion", "Ratio"] == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(("structure", "second"), [(fp.cor_ar1, 0.36), (fp.cor_comp_symm, 0.6)])
def test_errors_are_drawn_with_their_correlation(structure, second):
    fit = fp.gls("y ~ x", DATA[:40], structure(0.6, "~ 1 | site", fixed=True))
    assert_allclose(np.corrcoef(fit.simulate(8000, seed=1)[:5])[0, [1, 2, 4]], [0.6, second, 0], atol=0.03)


def test_inverse_gaussian_draws_have_the_family_s_moments():
    fit = fp.glm("y ~ 1", fp.inverse_gaussian, DATA)
    drawn, mean = fit.simulate(200, seed=1).to_numpy(), DATA.y.mean()
    assert_allclose([drawn.mean(), drawn.var()], [mean, fit.dispersion * mean**3], rtol=0.02)


def test_classes_are_drawn_by_their_probabilities():
    fit = fp.multinom("g ~ y", DATA)
    assert_allclose((fit.simulate(300, seed=1) == "b").mean(axis=1), fit.fitted["b"], atol=0.12)


def test_lifetimes_are_drawn_from_their_quantiles():
    fit = fp.survreg("Surv(y, w > 0.8) ~ x", DATA)
    below = fit.simulate(100, seed=1).lt(np.ravel(fit.predict(type="quantile", p=0.2)), axis=0)
    assert below.to_numpy().mean() == pytest.approx(0.2, abs=0.01)


def test_a_model_without_a_distribution_is_refused():
    for fit in (fp.glm("count ~ x", "quasipoisson", DATA), fp.plm("y ~ x", DATA, index="site", model="fd")):
        with pytest.raises(fp.FormulapiError, match="no distribution"):
            fit.simulate()


def test_aicc_weighs_fits_of_the_same_rows():
    small, large = fp.lm("w ~ x", DATA), fp.lm("w ~ x + y", DATA)
    table = fp.aicc(small, large)
    assert_allclose(table["weight"]["small"], 1 / (1 + np.exp((fp.aicc(small) - fp.aicc(large)) / 2)))
    for other in (fp.lm("log(w) ~ x", DATA), fp.lm("w ~ x", DATA[1:])):
        with pytest.raises(fp.FormulapiError, match="do not compare"):
            fp.aicc(small, other)


def test_aicc_refuses_like_responses_in_other_rows_or_likelihoods():
    cars = fp.data("mtcars")
    holes = cars.assign(wt=cars.wt.mask(cars.index == cars.index[0]), hp=cars.hp.mask(cars.index == cars.index[1]))
    for pair in (
        (fp.glm("am ~ wt", "binomial", holes), fp.glm("am ~ hp", "binomial", holes)),
        (fp.multinom("am ~ wt", holes), fp.multinom("am ~ hp", holes)),
        (fp.glm("carb ~ wt", "poisson", cars), fp.glm("carb ~ wt", "poisson", cars, weights="gear")),
        (fp.coxph("Surv(mpg, am) ~ wt", cars), fp.survreg("Surv(mpg, am) ~ wt", cars)),
    ):
        with pytest.raises(fp.FormulapiError, match="not compare"):
            fp.aicc(*pair)
    assert len(fp.aicc(fp.lm("mpg ~ wt", cars), fp.lm("mpg ~ wt", cars[::-1], weights="1 / wt"))) == 2
