import numpy as np
import pandas as pd
import pytest

import formulapi as fp

MTCARS = fp.data("mtcars").assign(kind=lambda d: d.gear.map({3: "a", 4: "b", 5: "c"}))


def slope(fit, name, **options):
    above, below = (fit.predict(MTCARS.assign(**{name: MTCARS[name] + step}), **options) for step in (1e-5, -1e-5))
    return np.asarray((above - below).mean(axis=0) / 2e-5).tolist()


@pytest.mark.parametrize(
    "fit",
    [
        fp.glm("carb ~ poly(wt, 2) * kind + wt:log(wt) + offset(log(wt))", "poisson", MTCARS, offset="log(drat)"),
        fp.glm("vs ~ ns(wt, 2) + kind:drat", fp.binomial(link="probit"), MTCARS),
        fp.lm("mpg ~ scale(wt) * kind", MTCARS),
    ],
)
def test_effects_are_averages_of_the_fit_s_predictions(fit):
    found = fp.marginal_effects(fit)["estimate"]
    at_c, at_a = (fit.predict(MTCARS.assign(kind=level), type="response").mean() for level in "ca")
    assert found[["wt", "kindc"]].tolist() == pytest.approx([slope(fit, "wt", type="response"), at_c - at_a], rel=1e-6)


def test_a_transformed_response_in_its_own_units():
    fit = fp.lm("log(mpg) ~ wt", MTCARS)
    expected = fit.coef["wt"] * np.exp(fit.fitted).mean()
    assert fp.marginal_effects(fit, type="original").loc["wt", "estimate"] == pytest.approx(expected)


@pytest.mark.parametrize("model", [fp.polr, fp.multinom])
def test_classes_get_effects_on_their_probabilities(model):
    fit = model("ordered(gear) ~ mpg", MTCARS)
    assert fp.marginal_effects(fit)["estimate"].tolist() == pytest.approx(slope(fit, "mpg", type="probs"), rel=1e-6)


def test_two_classes_have_the_errors_of_a_logistic_regression():
    binary, classes = (
        fp.glm("vs ~ mpg + factor(am)", "binomial", MTCARS),
        fp.multinom("factor(vs) ~ mpg + factor(am)", MTCARS),
    )
    expected, found = (fp.marginal_effects(fit)[["estimate", "std_error"]].to_numpy() for fit in (binary, classes))
    assert found[1::2] == pytest.approx(expected, rel=1e-4)


def test_counts_weigh_as_their_individuals_do():
    counts = pd.DataFrame({"x": [1.0, 2, 3, 4], "yes": [1, 4, 9, 30], "no": [9, 6, 5, 4]})
    each = pd.DataFrame({"x": np.tile(counts.x, 2).repeat([*counts.yes, *counts.no]), "y": [1] * 44 + [0] * 24})
    grouped = fp.marginal_effects(fp.glm("cbind(yes, no) ~ x", "binomial", counts), weighted=True)
    expected = fp.marginal_effects(fp.glm("y ~ x", "binomial", each))
    assert grouped.to_frame().to_numpy() == pytest.approx(expected.to_frame().to_numpy(), rel=1e-4)


def test_steps_have_differences_and_no_slope():
    fit = fp.lm("mpg ~ I(wt > 3)", MTCARS)
    assert fp.marginal_effects(fit)["estimate"].to_dict() == pytest.approx(fit.coef[1:].to_dict())


def test_what_the_data_leave_open_is_missing():
    found = fp.marginal_effects(fp.lm("mpg ~ wt + twin + hp", MTCARS.assign(twin=2 * MTCARS.wt)))
    assert found["estimate"].isna().to_dict() == {"wt": True, "twin": True, "hp": False}


def test_an_infinite_slope_is_missing_with_a_warning():
    with pytest.warns(fp.FormulapiWarning, match="'x' is undefined"):
        found = fp.marginal_effects(fp.lm("mpg ~ sqrt(x) + wt", MTCARS.assign(x=MTCARS.carb - 1)))
    assert found["estimate"].isna().tolist() == [True, False]


def test_blocks_of_rows_add_up():
    once, many = (fp.glm("am ~ wt + factor(vs)", "binomial", pd.concat([MTCARS] * count)) for count in (1, 4000))
    assert fp.marginal_effects(many)["estimate"].tolist() == pytest.approx(
        fp.marginal_effects(once)["estimate"].tolist()
    )
