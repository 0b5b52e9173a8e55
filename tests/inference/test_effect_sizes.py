"""Effect sizes and repeated measures, against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import formulapi as fp

TEETH, SLEEP, CO2 = fp.data("ToothGrowth"), fp.data("sleep"), fp.data("CO2")
PLANTS = "uptake ~ Type * Treatment * factor(conc) + Error(Plant / factor(conc))"


def test_shares_of_variance_follow_their_definitions():
    fit = fp.aov("len ~ supp * factor(dose)", TEETH)
    table, sizes = fit.anova(), fp.effect_sizes(fit)
    (*squares, error), dfs, total = table["Sum Sq"], table["Df"][:3], table["Sum Sq"].sum()
    assert_allclose(sizes["eta_squared"], np.divide(squares, total))
    assert_allclose(sizes["omega_squared"], (squares - dfs * error / 54) / (total + error / 54))
    for column, chance in (("partial_eta_squared_low", 0.975), ("partial_eta_squared_high", 0.025)):
        share = sizes[column][:2]
        assert_allclose(stats.ncf.cdf(table["F value"][:2], dfs[:2], 54, 60 * share / (1 - share)), chance)
    assert (sizes["eta_squared_low"] < sizes["omega_squared"]).all()
    assert (sizes["omega_squared"] < sizes["eta_squared_high"]).all()


@pytest.mark.parametrize(
    ("formula", "data"), [(PLANTS, CO2), ("uptake ~ Type * (conc > 300) + Error(Plant)", CO2[CO2.conc < 1000])]
)
def test_a_balanced_design_has_the_tests_of_its_strata(formula, data):
    fit = fp.aov(formula, data)
    strata = fit.summary().to_frame().droplevel("stratum").drop("Residuals")
    assert_allclose(fp.partial_anova(fit, 3).loc[strata.index, "F value"], strata["F value"])


def test_generalized_eta_squared_divides_by_every_error():
    fit = fp.aov(PLANTS, CO2)
    squares = fit.summary().to_frame()["Sum Sq"].droplevel("stratum")
    own = squares.drop("Residuals")
    assert_allclose(
        fp.effect_sizes(fit)["generalized_eta_squared"][own.index], own / (own + squares["Residuals"].sum())
    )


def test_a_missing_cell_is_refused():
    with pytest.raises(fp.FormulapiError, match="equally many rows"):
        fp.partial_anova(fp.aov(PLANTS, CO2.iloc[1:]))


@pytest.mark.parametrize(("formula", "data", "rows"), [("len ~ supp", TEETH, 15), ("extra ~ 1", SLEEP, 20)])
def test_the_limits_of_d_invert_the_noncentral_t(formula, data, rows):
    test, (d, low, high, g) = (
        fp.t_test(formula, data, var_equal=True),
        fp.cohens_d(formula, data).to_frame().iloc[0, :4],
    )
    assert_allclose(d * rows**0.5, test.statistic)
    assert_allclose(stats.nct.cdf(test.statistic, test.parameter, rows**0.5 * np.array([low, high])), [0.975, 0.025])
    assert_allclose(g / d, 1 - 3 / (4 * test.parameter - 1), rtol=1e-4)


def test_d_of_a_contrast_is_that_of_the_samples():
    means, expected = fp.emmeans(fp.lm("len ~ supp", TEETH), "supp"), fp.cohens_d("len ~ supp", TEETH).to_frame()
    for given in (means, means.pairs()):
        found = fp.cohens_d(given).to_frame()
        assert list(found.index) == ["OJ - VC"]
        assert_allclose(found, expected)
    assert means.eff_size(7, 9)["df"].item() == 9


def test_weights_leave_cohens_d_without_a_unit():
    with pytest.raises(fp.FormulapiError, match="without weights"):
        fp.cohens_d(fp.emmeans(fp.lm("len ~ supp", TEETH, weights="dose"), "supp"))
