import numpy as np
import pandas as pd
import pytest

import formulapi as fp

MTCARS = fp.data("mtcars")


@pytest.mark.parametrize(("other", "difference"), [("wt", -6.070860), ("factor(am)", -10.067560)])
@pytest.mark.parametrize("coding", ["contr.treatment", "contr.sum"])
def test_differences_are_the_fit_s_own_in_any_order_and_coding(other, difference, coding):
    for formula in (f"mpg ~ {other} + factor(cyl)", f"mpg ~ factor(cyl) + {other}"):
        found = fp.tukey_hsd(fp.aov(formula, MTCARS, contrasts={"factor(cyl)": coding}), "factor(cyl)")
        assert found["factor(cyl)"].loc["8-4", "diff"] == pytest.approx(difference, rel=1e-6)
        assert 'means="sequential"' in str(found)


@pytest.mark.parametrize(
    ("formula", "name"), [("weight ~ feed", "chickwts"), ("breaks ~ wool * tension", "warpbreaks")]
)
def test_one_way_and_balanced_designs_are_r_s(formula, name):
    fit = fp.aov(formula, fp.data(name))
    assert str(fp.tukey_hsd(fit, ordered=True)) == str(fp.tukey_hsd(fit, ordered=True, means="sequential"))


def test_what_needs_an_empty_cell_is_missing():
    found = fp.tukey_hsd(fp.aov("mpg ~ factor(cyl) * factor(gear)", MTCARS), ordered=True)
    assert found["factor(cyl)"].dropna().index.tolist() == ["4-6"]
    cells = found["factor(cyl):factor(gear)"]
    assert cells["diff"].isna().tolist() == [name.startswith("8:4") for name in cells.index]


@pytest.mark.parametrize("means", ["marginal", "sequential"])
@pytest.mark.parametrize("formula", ["y ~ g", "y ~ 0 + g", "I(y + 1e12) ~ g"])
def test_an_exact_tie_is_zero(formula, means):
    y = [62, 60, 63, 59, 63, 67, 71, 64, 65, 66, 56, 62, 60, 61, 63, 64, 63, 59]
    found = fp.tukey_hsd(fp.aov(formula, {"y": y, "g": list("aaaabbbbbbcccccccc")}), means=means)
    assert found.g["diff"].tolist() == [pytest.approx(5), 0, pytest.approx(-5)]
    assert "e-1" not in str(found)
    assert "differs" not in str(found)


def test_many_factors_need_no_grid():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.choice(list("abc"), (300, 40))).add_prefix("g").assign(y=random.normal(size=300))
    fit = fp.aov("y ~ .", data)
    assert fp.tukey_hsd(fit, "g7").g7.loc["c-a", "diff"] == pytest.approx(fit.coef["g7c"])
