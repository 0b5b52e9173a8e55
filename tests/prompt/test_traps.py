"""Warnings where R says nothing. The answers stay R's."""

import pytest

import formulapi as fp

CARS, TEETH = fp.data("mtcars"), fp.data("ToothGrowth")
SUMS = {"supp": "contr.sum", "factor(dose)": "contr.sum"}

pytestmark = pytest.mark.filterwarnings("error::formulapi.FormulapiWarning")


@pytest.mark.parametrize("power", ["wt^2", "wt**2"])
def test_a_power_of_one_term(power):
    for _ in range(2):  # the terms are cached, and the warning is not
        with pytest.warns(fp.FormulapiWarning, match=r"write I\(wt\^2\)") as caught:
            assert list(fp.lm(f"mpg ~ wt + {power}", CARS).coef.index) == ["(Intercept)", "wt"]
        assert [each.filename for each in caught] == [__file__]


def test_other_powers_are_quiet():
    assert len(fp.lm("mpg^2 ~ (wt + hp)^2 + I(wt^2)", CARS).coef) == 5
    assert len(fp.nls("mpg ~ a + b * wt^2", CARS, start={"a": 1, "b": 1}).coef) == 2


def test_type_three_tests_under_treatment_contrasts():
    with pytest.warns(fp.FormulapiWarning, match="contrasts of 'supp' do not sum to zero"):
        fp.partial_anova(fp.lm("len ~ supp * dose", TEETH), 3)


@pytest.mark.parametrize(
    ("formula", "contrasts", "type"),
    [("len ~ supp * factor(dose)", SUMS, 3), ("len ~ supp + factor(dose)", None, 3), ("len ~ supp * dose", None, 2)],
)
def test_tests_that_no_reference_level_affects_are_quiet(formula, contrasts, type):
    assert fp.partial_anova(fp.lm(formula, TEETH, contrasts=contrasts), type).loc["supp", "Df"] == 1


@pytest.mark.parametrize("other", ["New york", "New York ", "New  York"])
def test_levels_that_differ_by_case_or_spaces(other):
    data = {"y": [1, 2, 4, 3], "g": ["New York", other, "Rome", "Rome"]}
    with pytest.warns(fp.FormulapiWarning, match="differ only by case or spaces"):
        assert len(fp.lm("y ~ g", data).coef) == 3
    assert len(fp.lm("y ~ factor(g)", data).coef) == 3
