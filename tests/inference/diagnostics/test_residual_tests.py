import numpy as np
import pytest
from scipy import special

import formulapi as fp
from formulapi.inference.classical.null_distributions import quadratic_form_tails


@pytest.mark.parametrize(("above", "below", "size"), [(1, 1, 0.3), (3, 40, 1e-4), (60, 2, 0.01), (5, 5, 1e3)])
def test_quadratic_forms_keep_the_digits_of_tiny_tails(above, below, size):
    tails = quadratic_form_tails(np.array([1.0] * above + [-size] * below))
    f = size * below / above
    assert tails == pytest.approx((special.fdtr(above, below, f), special.fdtrc(above, below, f)), rel=1e-8, abs=0)


@pytest.mark.parametrize("test", [fp.bp_test, fp.dw_test])
def test_constant_weights_and_rows_of_weight_zero_change_nothing(test):
    mtcars = fp.data("mtcars")
    weighted = test(fp.lm("mpg ~ wt", mtcars, weights="2 * (carb > 1)"))
    assert weighted.p_value == pytest.approx(test("mpg ~ wt", data=mtcars[mtcars.carb > 1]).p_value)


@pytest.mark.parametrize("test", [fp.bp_test, fp.dw_test])
def test_a_logistic_regression_is_refused(test):
    with pytest.raises(fp.FormulapiError, match="linear model"):
        test(fp.glm("am ~ wt", "binomial", fp.data("mtcars")))
