"""`vcov` as text, wherever a function works."""

import functools

import pytest

import formulapi as fp
from formulapi import r

MTCARS = fp.data("mtcars")
FIT = fp.lm("mpg ~ wt + hp + qsec", MTCARS)
USES = [
    lambda vcov: FIT.summary(vcov=vcov),
    lambda vcov: FIT.confint(vcov=vcov),
    lambda vcov: FIT.tidy(True, vcov=vcov),
    lambda vcov: FIT.predict(MTCARS[:2], "confidence", se_fit=True, vcov=vcov),
    lambda vcov: FIT.augment(interval="confidence", vcov=vcov)["lower"],
    lambda vcov: FIT.plot_fit(vcov=vcov).axes[0].lines[-1].get_ydata(),
    lambda vcov: fp.coef_test(FIT, vcov),
    lambda vcov: fp.coef_ci(FIT, vcov=vcov),
    lambda vcov: fp.linear_hypothesis(FIT, "hp = 0", vcov=vcov),
    lambda vcov: fp.wald_test(FIT, "hp", "qsec", vcov=vcov),
    lambda vcov: fp.partial_anova(FIT, vcov=vcov),
    lambda vcov: r.coeftest(FIT, vcov_=vcov),
    lambda vcov: fp.glm("am ~ wt", "binomial", MTCARS).summary(vcov=vcov),
    lambda vcov: fp.nls("mpg ~ a * wt^b", MTCARS, {"a": 40, "b": -1}).summary(vcov=vcov),
    lambda vcov: fp.hetlm("mpg ~ wt", MTCARS).summary(vcov=vcov),
    lambda vcov: fp.intreg("cbind(mpg - 1, mpg + 1) ~ wt", MTCARS).summary(vcov=vcov),
    lambda vcov: fp.rq("mpg ~ wt", [0.4, 0.6], MTCARS).summary(vcov=vcov),
]


@pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")
@pytest.mark.parametrize("use", USES)
def test_a_name_is_its_function(use):
    assert str(use("hc1")) == str(use(functools.partial(fp.vcov_hc, type="HC1"))) != str(use(None))
    assert str(use("~ carb")) not in (str(use(None)), str(use(functools.partial(fp.vcov_cl, cluster="carb"))))


def test_an_unknown_name_lists_the_known():
    with pytest.raises(fp.FormulapiError, match=r"'HC3'.*~ firm"):
        FIT.confint(vcov="robust")


def test_a_kind_that_needs_leverages_names_those_that_do_not():
    with pytest.raises(fp.FormulapiError, match=r"HC3 needs leverages.*HC1"):
        fp.compare_models(fp.rlm("dist ~ speed", fp.data("cars")), vcov="HC3")
