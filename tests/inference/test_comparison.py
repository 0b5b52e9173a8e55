import numpy as np
import pytest

import formulapi as fp
from formulapi.inference.comparison import compare_models

MTCARS = fp.data("mtcars")


def test_fits_of_different_kinds_line_up_by_coefficient():
    linear, logistic = fp.lm("am ~ hp + wt", MTCARS), fp.glm("am ~ wt", "binomial", MTCARS)
    table = compare_models(linear, logistic, vcov=[fp.vcov_hc, None]).to_frame()
    assert table.columns.tolist() == ["linear", "logistic"]
    errors = np.sqrt([fp.vcov_hc(linear).loc["wt", "wt"], logistic.vcov().loc["wt", "wt"]])
    np.testing.assert_allclose(table.loc["wt", "std_error"], errors)
    np.testing.assert_allclose(table.loc["hp", "estimate"], [linear.coef["hp"], np.nan])
    np.testing.assert_allclose(table.loc["", "aic"], [linear.aic, logistic.aic])


def test_small_and_aliased_coefficients_stay_visible():
    text = str(compare_models(fp.lm("mpg ~ I(1e6 * wt) + wt", MTCARS)))
    assert "-5.34e-06 ***" in text
    assert ["wt", "NA"] in map(str.split, text.splitlines())


def test_names_stay_text_in_exports():
    table = compare_models(fp.lm("mpg ~ I(wt < 3)", MTCARS), names=["<i>50%|"])
    assert "<i>" not in table.to_html()
    assert r"50\%" in table.to_latex()
    assert r"\|" in table.to_markdown()


@pytest.mark.parametrize("options", [{"names": ["a"]}, {"names": ["a", "a"]}, {"vcov": np.eye(2)}, {"digits": -1}])
def test_arguments_that_do_not_match_the_fits_are_refused(options):
    fit = fp.lm("mpg ~ wt", MTCARS)
    with pytest.raises(fp.FormulapiError, match=next(iter(options))):
        compare_models(fit, fit, **options)
