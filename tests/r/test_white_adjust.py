import pytest

from formulapi import data, r


@pytest.mark.parametrize("type", ["HC", "HC1", "HC5"])
def test_white_adjust_takes_the_types_of_vcov_hc(type):
    fit = r.lm("mpg ~ wt + hp", data("mtcars"))
    assert str(r.Anova(fit, white_adjust=type)) == str(r.Anova(fit, vcov_=r.vcovHC(fit, type)))
