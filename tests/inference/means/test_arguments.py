"""Values that carry names go by them, and an argument that would seem to have been used is refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi import r

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")

MTCARS, WARPBREAKS = fp.data("mtcars"), fp.data("warpbreaks")
CARS = fp.lm("mpg ~ factor(am) + factor(cyl) + factor(gear) + wt", MTCARS)
WOOLS = fp.emmeans(fp.lm("breaks ~ wool * tension", WARPBREAKS), "~ wool * tension")
CYLINDERS = fp.emmeans(CARS, "cyl")


@pytest.mark.parametrize(
    ("specs", "weights"),
    [
        ("am + gear", MTCARS.cyl.value_counts()),
        ("am + gear", MTCARS.cyl.value_counts().to_frame()),
        ("am + gear", {"8": 14, "4": 11, "6": 7}),
        ("cyl + gear", MTCARS.am.value_counts(ascending=True)),
        ("am", MTCARS[["gear", "cyl"]].value_counts()),
        ("am", pd.crosstab(MTCARS.gear, MTCARS.cyl)),
        ("am", pd.crosstab(MTCARS.cyl, MTCARS.gear).to_numpy()),
        ("am", r.table(MTCARS[["gear", "cyl"]])),
        ("am + gear", r.table(MTCARS.cyl)),
    ],
)
def test_weights_by_name(specs, weights):
    wanted = fp.emmeans(CARS, specs, weights="proportional")["emmean"]
    assert_allclose(fp.emmeans(CARS, specs, weights=weights)["emmean"], wanted)


def test_null_values_by_name():
    assert CYLINDERS.test({8: 3, 4: 1, 6: 2})["null"].tolist() == [1, 2, 3]
    null = pd.Series({"cyl6 - cyl8": 3, "cyl4-cyl8": 2, "cyl4 - cyl6": 1})
    assert CYLINDERS.pairs().test(null)["null"].tolist() == [1, 2, 3]
    assert WOOLS.test({"B": 2, "A": 1}, by="tension")["null"].tolist() == [1, 2] * 3


def test_contrast_weights_by_name():
    wanted = CYLINDERS.contrast({"ends": [-1, 0, 1]})["estimate"]
    for weights in (pd.Series([1, 0, -1], [8, 6, 4]), {8: 1, 4: -1}, {"cyl8": 1, "cyl4": -1}):
        assert_allclose(CYLINDERS.contrast({"ends": weights})["estimate"], wanted)
        assert_allclose(CYLINDERS.contrast([weights])["estimate"], wanted)


def test_hypotheses_by_name():
    fit, rhs = fp.lm("mpg ~ wt + hp", MTCARS), pd.Series({"hp": 0.0, "wt": -4.0})
    assert fp.delta_method(fit, ["wt", "hp"], rhs=rhs)["Hypothesis"].tolist() == [-4, 0]
    wanted = fp.linear_hypothesis(fit, ["wt = -4", "hp = 0"])["F"]
    assert_allclose(fp.linear_hypothesis(fit, ["wt", "hp"], rhs)["F"], wanted)
    assert_allclose(fp.linear_hypothesis(fit, [{"wt": 1}, {"hp": 1}], rhs)["F"], wanted)
    wanted = r.glht(fit, ["wt = -4", "hp = 0"]).summary()["t value"]
    assert_allclose(r.glht(fit, ["wt", "hp"], rhs=rhs).summary()["t value"], wanted)
    weights = pd.Series({"hp": 1, "wt": 0, "(Intercept)": 0})
    for linfct in (weights, [weights], {"power": {"hp": 1}}):
        assert r.glht(fit, linfct).coef.tolist() == pytest.approx([fit.coef["hp"]])
    ends = r.glht(CARS, r.mcp(cyl=pd.Series([1, 0, -1], [8, 6, 4]))).coef
    assert ends.tolist() == pytest.approx([CARS.coef["factor(cyl)8"]])


def test_at_may_be_a_row():
    found = fp.emmeans(CARS, "cyl", at=MTCARS[["wt", "am", "gear"]].iloc[0])["emmean"]
    assert found[1] == pytest.approx(CARS.fitted.iloc[0])


def test_interaction_contrasts_by_name():
    found = WOOLS.contrast(interaction={"tension": "poly", "wool": "consec"})
    assert list(found)[:2] == ["tension_poly", "wool_consec"]
    assert_allclose(found["estimate"], WOOLS.contrast(interaction=["consec", "poly"])["estimate"])
    turned = WOOLS.contrast(interaction={"tension": "pairwise", "wool": {"B": [0, 1], "A": [1, 0]}})
    each = WOOLS.pairs(by="wool")["estimate"].to_numpy()
    assert_allclose(turned["estimate"], np.roll(each, 3))


def test_simple_contrasts_of_each_predictor():
    found = r.pairs(WOOLS, simple="each")
    assert list(found) == ["wool", "tension"]
    assert str(found).startswith(f"$`simple contrasts for wool`\n{WOOLS.pairs(by='tension')}")
    assert_allclose(r.confint(found)["tension"]["lower.CL"], WOOLS.pairs(by="wool").confint()["lower.CL"])


def test_trends_in_every_cell():
    found = r.emtrends(fp.lm("len ~ supp * dose", fp.data("ToothGrowth")), var="dose")
    assert found["dose.trend"].tolist() == pytest.approx([7.811429, 11.715714])


def test_the_method_of_the_degrees_of_freedom_by_name():
    fit = fp.gls("uptake ~ Type + Treatment", fp.data("CO2"), fp.cor_comp_symm(form="~ 1 | Plant"))
    assert r.emmeans(fit, "Type", mode="satterthwaite")["df"].tolist() == pytest.approx([9, 9], abs=0.1)
    assert r.emmeans(fit, "Type", mode="asymptotic")["df"].tolist() == [np.inf] * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fp.emmeans(CARS, "am + gear", weights=MTCARS.gear.value_counts()), "is labelled"),
        (lambda: CYLINDERS.test({"a": 1, "b": 2, "c": 3}), "is labelled"),
        (lambda: fp.delta_method(CARS, "wt", rhs={"hp": 1}), "is labelled"),
        (lambda: fp.emmeans(CARS, "am * cyl", interaction="pairwise"), "option of contrasts"),
        (lambda: fp.emmeans(CARS, "am", mode="satterthwaite"), "does not apply"),
        (lambda: fp.emtrends(CARS, "am"), "needs the covariate"),
        (lambda: fp.emtrends(fp.glm("am ~ wt", "binomial", MTCARS), "1", "wt", type="response"), "marginal_effects"),
        (lambda: fp.emmeans(fp.lm("abs(mpg - 20) ~ wt", MTCARS), "1", type="response"), "cannot be undone"),
        (lambda: CYLINDERS.contrast("poly", reverse=True), "`reverse`"),
        (lambda: CYLINDERS.contrast({"a": [1, 0, -1]}, exclude=1), "your own weights"),
        (lambda: CYLINDERS.test(joint=True, side=">"), "no effect"),
        (lambda: WOOLS.pairs(simple="wool", by="wool"), "only one"),
        (lambda: WOOLS.contrast(interaction={"tension": "poly"}), "a method for each"),
        (lambda: WOOLS.contrast(interaction=["poly"] * 3), "3 methods"),
        (lambda: r.emtrends(CARS, "am", "wt", s=1), "specs"),
        (lambda: r.summary(CYLINDERS, o=1), "object"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(fp.FormulapiError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "idle"),
    [
        (CYLINDERS.confint, {"null": 3}),
        (CYLINDERS.pairs().summary, {"level": 0.9}),
        (CYLINDERS.pairs().tidy, {"conf_level": 0.9}),
        (lambda **options: CYLINDERS.test(joint=True, **options), {"adjust": "none", "side": "=", "level": 0.9}),
        (lambda **options: fp.compare_models(CARS, **options), {"conf_level": 0.9}),
        (CARS.predict, {"level": 0.9}),
        (lambda **options: CARS.predict(MTCARS, "confidence", **options), {"weights": 2}),
    ],
)
def test_an_option_of_what_is_plainly_not_shown_is_accepted(call, idle):
    assert str(call(**idle)) == str(call())
