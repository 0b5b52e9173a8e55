"""Anderson and Rubin's sets and the corrected diagnostics, against regressions by lm."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


def instrumented(strength, seed=0, rows=120):
    x, z, z2, z3, u, v, v2 = np.random.default_rng(seed).normal(size=(7, rows))
    e, e2 = strength * (z + z2) + u + v / 2, z3 - z + v2
    return pd.DataFrame(
        {"y": x + e + u, "x": x, "e": e, "e2": e2, "z": z, "z2": z2, "z3": z3, "g": np.arange(rows) % 15}
    )


def p_value_at(slope, data, vcov, controls="x"):
    fit = fp.lm(f"left ~ {controls} + z + z2", data.assign(left=data.y - slope * data.e))
    return fp.linear_hypothesis(fit, ["z = 0", "z2 = 0"], vcov=vcov).to_frame().iloc[1, -1]


@pytest.mark.parametrize("vcov", [None, "HC3", "~ g"])
@pytest.mark.parametrize(("strength", "seed"), [(1, 0), (0.08, 5), (0, 1)])
def test_the_set_holds_the_slopes_that_the_test_keeps(strength, seed, vcov):
    data = instrumented(strength, seed)
    found = fp.ivreg("y ~ x | e | z + z2", data).anderson_rubin(level=0.9, null=0.5, vcov=vcov)
    assert found.p_value == pytest.approx(p_value_at(0.5, data, vcov))
    for end in filter(math.isfinite, np.ravel(found.intervals)):
        assert p_value_at(end, data, vcov) == pytest.approx(0.1)
    for slope in (-1e4, 1, 1.8, 1e4):
        assert any(low < slope < high for low, high in found.intervals) == (p_value_at(slope, data, vcov) > 0.1)


def test_absorbed_effects_give_the_set_of_their_dummies():
    data = instrumented(0.5)
    found = fp.feols("y ~ x | g | e ~ z + z2", data, "cluster").anderson_rubin()
    assert_allclose([p_value_at(end, data, "~ g", "x + factor(g)") for end in found.intervals[0]], 0.05)


def test_invalid_instruments_give_an_empty_set():
    found = fp.ivreg("I(y + 3 * z - 3 * z2) ~ x | e | z + z2", instrumented(1)).anderson_rubin()
    assert found.intervals == []
    assert "empty" in str(found)


def test_the_subset_test_takes_the_least_statistic_over_the_other_slope():
    data = instrumented(0.6)
    fit = fp.ivreg("y ~ x | e + e2 | z + z2 + z3", data)

    def statistic(other, slope):
        wide = fp.lm("left ~ x + z + z2 + z3", data.assign(left=data.y - slope * data.e - other * data.e2))
        return fp.wald_test(wide, ". ~ x")["F"].iloc[1] * 3 / 2

    for end in fit.anderson_rubin("e").intervals[0]:
        least = optimize.minimize_scalar(statistic, (-0.5, 0.5), args=(end,), tol=1e-4).fun
        assert stats.f.sf(least, 2, 115) == pytest.approx(0.05, rel=1e-5)
    with pytest.raises(fp.FormulapiError, match="one variance"):
        fit.anderson_rubin("e", vcov="HC1")


def test_weak_instruments_give_a_warning_and_the_set_in_the_summary():
    with pytest.warns(fp.FormulapiWarning, match="anderson_rubin"):
        fit = fp.ivreg("y ~ x | e | z + z2", instrumented(0, 1))
    assert "Anderson-Rubin 95% set: (-Inf" in str(fit.summary())
    assert "Anderson" not in str(fit.update(small_sample=False).summary())


def test_overidentification_is_basmann_s_f_with_the_effects_counted():
    data = instrumented(1)
    fit = fp.feols("y ~ x | g | e ~ z + z2", data)
    left = fp.lm("u ~ x + factor(g) + z + z2", data.assign(u=fit.residuals))
    expected = (fit.deviance - left.deviance) / (left.deviance / left.df_residual)
    assert_allclose(fit.summary().diagnostics.loc["Sargan"][:3], [1, left.df_residual, expected])


def test_columns_far_from_zero_give_the_same_slopes():
    data = instrumented(1)
    far = fp.ivreg("y ~ I(x + 1e8) | I(e + 1e8) | I(z + 1e8)", data)
    assert_allclose(far.tidy().iloc[1:, 1:3], fp.ivreg("y ~ x | e | z", data).tidy().iloc[1:, 1:3], rtol=1e-6)


def test_predictions_get_t_intervals():
    fit = fp.ivreg("y ~ x | e | z", instrumented(1, rows=20))
    band = fit.predict({"x": 0, "e": 0}, "confidence")
    assert_allclose(band[["lwr", "upr"]], fit.confint("(Intercept)"))


def test_an_instrument_that_predicts_nothing_is_refused():
    data = instrumented(1)
    with pytest.raises(fp.FormulapiError, match="not identified"):
        fp.ivreg("y ~ x | e | idle", data.assign(idle=fp.lm("z ~ x + e", data).residuals))
