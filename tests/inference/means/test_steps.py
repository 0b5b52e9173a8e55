"""A step that a formula makes of a numeric column counts as a column of the data would."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi import r

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


def trial():
    random = np.random.default_rng(1)
    data = pd.DataFrame({"age": np.repeat(np.arange(60, 70), 12), "g": np.tile(["a", "b", "c"], 40)})
    data["x"] = random.uniform(1, 9, 120)
    data["y"] = 4 * (data.age >= 67) + (data.g == "b") * (0.4 * data.x) + 0.7 * data.x + random.normal(0, 0.3, 120)
    return data.assign(k=random.poisson(2 + data.x))


DATA = trial()
STEPS = {
    "factor(age >= 67)": DATA.age >= 67,
    "I(age >= 67)": DATA.age >= 67,
    "ifelse(age >= 67, 1, 0)": 1.0 * (DATA.age >= 67),
    'ifelse(age >= 67, "old", "young")': np.where(DATA.age >= 67, "old", "young"),
    "as.numeric(age %in% c(61, 65))": 1.0 * DATA.age.isin([61, 65]),
    "cut(x, c(0, 2, 8, 10))": pd.cut(DATA.x, [0, 2, 8, 10], labels=list("pqr")),
    "factor(age%/%4)": (DATA.age // 4).astype(str),
    "I(x > age - 60)": DATA.x > DATA.age - 60,
    "round(x)": DATA.x.round(),
    "floor(age/3)": DATA.age // 3,
    "is_old(age)": 1.0 * (DATA.age >= 67),
    "band(x)": DATA.x // 2,
    "grade(age)": DATA.age % 4,
    "I(x - x%%2)": DATA.x // 2 * 2,
}


def both_fits(formula, step):
    env = {"is_old": lambda age: 1.0 * (age >= 67), "band": lambda x: np.floor(x / 2)}
    env["grade"] = lambda age: np.array([{year: year % 4 for year in range(60, 70)}[each] for each in age])
    return fp.lm(formula.format(step), DATA, env=env), fp.lm(formula.format("s"), DATA.assign(s=STEPS[step]))


def numbers(table):
    return table.to_frame().select_dtypes("number").to_numpy()


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("formula", ["y ~ g * {}", "y ~ g + x * {}"])
def test_means_tests_and_effects_are_those_of_a_column(formula, step):
    made, column = both_fits(formula, step)
    for function in (
        lambda fit: fp.emmeans(fit, "g"),
        lambda fit: fp.emmeans(fit, "g", weights="proportional"),
        lambda fit: fp.effects(fit, "g"),
        fp.joint_tests,
    ):
        assert_allclose(numbers(function(made)), numbers(function(column)))
    assert_allclose(fp.emmeans(made, f"~ g | {step}")["emmean"], fp.emmeans(column, "~ g | s")["emmean"])


@pytest.mark.parametrize("step", STEPS)
def test_marginal_effects_are_those_of_a_column(step):
    made, column = both_fits("y ~ g * {}", step)
    assert_allclose(numbers(fp.marginal_effects(made)), numbers(fp.marginal_effects(column)))


def test_a_column_s_name_stands_for_its_only_step():
    made, column = both_fits("y ~ g + {}", "cut(x, c(0, 2, 8, 10))")
    assert_allclose(fp.emmeans(made, "x").pairs()["estimate"], fp.emmeans(column, "s").pairs()["estimate"])
    assert_allclose(fp.effects(made, "x")["fit"], fp.effects(column, "s")["fit"])
    assert_allclose(
        fp.emmip(made, "g ~ x").axes[0].lines[0].get_ydata(), fp.emmeans(column, "s", at={"g": "a"})["emmean"]
    )
    assert len(fp.effects(made).plot().axes) == 2


def test_a_step_follows_the_values_that_at_gives():
    fit = fp.lm("y ~ age + I(age >= 67) + round(age / 3)", DATA)
    wanted = fit.predict({"age": [66, 67]})
    assert_allclose(fp.emmeans(fit, "age", at={"age": [66, 67]})["emmean"], wanted)
    assert_allclose(fp.effects(fit, "age", at={"age": [66, 67]})["fit"], wanted)
    assert_allclose(r.ggpredict(fit, "age [66, 67]")["predicted"], wanted)


def test_steps_of_one_column_are_averaged_over_its_bins():
    made = fp.lm("y ~ g * (I(x < 2) + I(x > 4 & x < 6) + I(x > 6))", DATA)
    bins = fp.lm("y ~ g * cut(x, c(0, 2, 4, 6, 9))", DATA)
    assert_allclose(numbers(fp.emmeans(made, "g")), numbers(fp.emmeans(bins, "g")))
    assert_allclose(numbers(fp.joint_tests(made))[0], numbers(fp.joint_tests(bins))[0])
    first, second, third, last = fp.emmeans(bins, "x")["emmean"]
    assert_allclose(fp.emmeans(made, "I(x > 6)")["emmean"], [(first + second + third) / 3, last])
    assert_allclose(fp.emmeans(made, "I(x < 2) * I(x > 6)")["emmean"], [(second + third) / 2, first, last, np.nan])


def test_a_joint_test_of_a_step_is_that_of_its_own_jump():
    fit = fp.lm("y ~ I(age > 62) + I(age >= 67)", DATA)
    assert_allclose(fp.joint_tests(fit)["p.value"], fit.tidy()["p_value"][1:])


def test_a_function_that_is_flat_in_most_rows_keeps_its_slope():
    data = DATA.sort_values("x")
    fit = fp.lm("y ~ hinge(x)", data, env={"hinge": lambda x: np.maximum(x - 8.5, 0)})
    assert fp.marginal_effects(fit).loc["x", "estimate"] == pytest.approx(fit.coef.iloc[1] * (data.x > 8.5).mean())


def test_a_step_inside_a_variable():
    made, column = fp.lm("y ~ interaction(g, age >= 67)", DATA), fp.lm("y ~ g * s", DATA.assign(s=DATA.age >= 67))
    assert_allclose(fp.emmeans(made, "g")["emmean"], fp.emmeans(column, "g")["emmean"])
    made, column = fp.lm("y ~ g + poly(round(x), 2)", DATA), fp.lm("y ~ g + poly(s, 2)", DATA.assign(s=DATA.x.round()))
    assert_allclose(fp.emmeans(made, "g")["emmean"], fp.emmeans(column, "g")["emmean"])


@pytest.mark.parametrize("part", ["ifelse(age >= 65, age + 9, age)", "I(age + 9 * (age > 65))", "I(age %% 5)"])
def test_a_jump_is_no_part_of_a_slope(part):
    fit = fp.lm(f"y ~ {part}", DATA)
    assert fp.marginal_effects(fit).loc["age", "estimate"] == pytest.approx(fit.coef.iloc[1])
    assert fp.emtrends(fit, "1", "age", at={"age": 65})["age.trend"][0] == pytest.approx(fit.coef.iloc[1])


def test_slopes_on_each_side_of_a_step():
    fit = fp.lm("y ~ age * I(age > 65)", DATA)
    wanted = fit.coef["age"] + np.array([0, fit.coef.iloc[-1]])
    assert_allclose(fp.emtrends(fit, "~ I(age > 65)", "age")["age.trend"], wanted)
    assert_allclose(fp.emtrends(fit, "age", "age", at={"age": [65, 66]})["age.trend"], wanted)


def test_a_step_of_a_glm_is_a_difference_of_predictions():
    fit = fp.glm("k ~ g + ifelse(x > 5, 3, 1)", "poisson", DATA)
    above, below = (fit.predict(DATA.assign(x=x), type="response").mean() for x in (6, 4))
    assert fp.marginal_effects(fit, "x")["estimate"].tolist() == pytest.approx([above - below])


def test_a_slope_that_does_not_exist_is_refused():
    with pytest.raises(fp.FormulapiError, match="no slope"):
        fp.emtrends(fp.lm("y ~ g + I(age > 65)", DATA), "g", "age", at={"age": 65})
    with pytest.raises(fp.FormulapiError, match="no slope"):
        fp.emtrends(fp.lm("y ~ age + I(age == 65)", DATA), "1", "age", at={"age": 65})
    with pytest.raises(fp.FormulapiError, match="no slope"):
        fp.marginal_effects(fp.lm("y ~ I(x * (age > 65))", DATA))


def test_a_covariate_that_is_flat_at_its_mean_is_still_tested():
    fit = fp.lm("y ~ g + pmax(x - 8, 0)", DATA)
    assert fp.joint_tests(fit)["p.value"].iloc[-1] == pytest.approx(fit.tidy()["p_value"].iloc[-1])


@pytest.mark.parametrize("step", ["as.numeric(cut(x, 3))", "as.numeric(factor(age))"])
def test_an_effect_stays_within_the_bins(step):
    assert fp.effects(fp.lm(f"y ~ {step}", DATA))["fit"].notna().all()
