"""lme's corrected inference and the tests of random terms, which R cannot check."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import formulapi as fp

CHICKS = fp.data("ChickWeight").query("Time < 9").assign(Chick=lambda d: d.Chick.astype(str))


def test_without_structures_it_is_lmer():
    fit, other = (
        fp.lme("weight ~ Time + Diet", CHICKS, "~ 1 | Chick"),
        fp.lmer("weight ~ Time + Diet + (1 | Chick)", CHICKS),
    )
    assert_allclose(fit.summary().tTable, other.summary().coefficients, rtol=1e-6)
    assert_allclose(fit.intervals(which="var-cov").to_frame()[["lower", "upper"]], other.confint("theta_"), rtol=1e-4)


def test_a_variance_covariate_s_origin_changes_only_sigma():
    tables = CHICKS, CHICKS.assign(Time=CHICKS.Time + 1000)
    near, far = (fp.lme("weight ~ Time", each, "~ 1 | Chick", weights=fp.var_exp(form="~ Time")) for each in tables)
    assert_allclose(far.summary().tTable.iloc[1, :4], near.summary().tTable.iloc[1, :4], rtol=1e-4)
    assert_allclose(np.log(near.sigma / far.sigma), 1000 * near.variance_coef.item(), rtol=1e-5)


def test_a_new_group_s_interval_adds_its_variance_to_that_of_the_row():
    fit = fp.lme("weight ~ Time", fp.data("ChickWeight"), "~ 1 | Chick", weights=fp.var_exp(form="~ Time"))
    band = fit.predict({"Time": [10, 20]}, "prediction", re_form="~0")
    noise = fit.variance_coef.item() * np.array([10, 20])
    spread = np.sqrt(fit.var_corr()["Chick"].iloc[0, 0] + (fit.sigma * np.exp(noise)) ** 2)
    assert_allclose(band["upr"] - band["fit"], 1.96 * spread, rtol=0.02)


def test_the_profile_of_a_correlation_ends_where_the_likelihood_has_fallen():
    def fitted(correlation):
        return fp.lme("distance ~ age", data, "~ 1 | g", correlation)

    random = np.random.default_rng(1)
    data = {"g": np.arange(200) // 10, "age": np.arange(200) % 10}
    data["distance"] = random.normal(size=20)[data["g"]] + np.convolve(random.normal(size=201), [1, 0.4], "valid")
    fit = fitted(fp.cor_ar1())
    held = fitted(fp.cor_ar1(fit.intervals().corStruct["upper"].item(), fixed=True))
    assert_allclose(2 * (fit.loglik - held.loglik), stats.chi2.ppf(0.95, 1), rtol=1e-3)


@pytest.mark.parametrize("random", [None, "~ Time", "~ 1 | Chick + Diet", "(1 | Chick)", {"Chick": "pdDiag(~ Diet)"}])
def test_an_unclear_random_part_is_refused(random):
    with pytest.raises(fp.FormulapiError, match=r"random|pdDiag"):
        fp.lme("weight ~ Time", CHICKS, random)


def test_a_variance_on_the_boundary_has_half_the_chi_squared_p_value():
    fits = (fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly"), small_sample=each) for each in (True, False))
    mixture, plain = (fp.ranova(fit)["Pr(>Chisq)"].iloc[1] for fit in fits)
    assert mixture == pytest.approx(plain / 2)


def test_glmer_nb_refuses_counts_without_overdispersion():
    with pytest.raises(fp.FormulapiError, match="no overdispersion"):
        fp.glmer_nb("weight ~ Time + (1 | Chick)", CHICKS)
