"""Model choice and comparison, where the recorded answers of R do not reach."""

import numpy as np
import pytest
from scipy import stats

import formulapi as fp
from formulapi.numerics import studentized_range

AIR, CARS = fp.data("airquality"), fp.data("mtcars")


@pytest.mark.parametrize(("means", "df"), [(2, 1), (3, 2), (6, 65), (40, 7), (100, 5000)])
def test_the_studentized_range_agrees_with_scipy(means, df):
    q = np.array([0.5, 3, 6, 20])
    np.testing.assert_allclose(
        studentized_range.upper_tail(q, means, df), stats.studentized_range.sf(q, means, df), atol=1e-9
    )
    assert stats.studentized_range.cdf(studentized_range.quantile(0.9, means, df), means, df) == pytest.approx(
        0.9, abs=1e-9
    )


def test_tukey_with_two_weighted_groups_is_the_t_interval():
    fit = fp.aov("mpg ~ factor(am)", CARS, weights="1 / wt")
    np.testing.assert_allclose(fp.tukey_hsd(fit).to_frame()[["lwr", "upr"]], fit.confint().iloc[1:], rtol=1e-9)


def test_step_refuses_to_compare_fits_to_different_rows():
    with pytest.raises(fp.FormulapiError, match="missing values first"):
        fp.step(fp.lm("Temp ~ Wind + I(Day + 0 * Ozone > 99)", AIR), trace=0)


def test_add1_compares_on_the_common_rows_and_says_so():
    with pytest.warns(fp.FormulapiWarning, match="116 of 153"):
        table = fp.add1(fp.lm("Temp ~ Wind", AIR), "~ . + Ozone", test="F")
    assert table["F value"]["Ozone"] == pytest.approx(fp.lm("Temp ~ Wind + Ozone", AIR).anova()["F value"]["Ozone"])


def test_anova_refuses_equally_many_but_different_rows():
    with pytest.raises(fp.FormulapiError, match="same rows"):
        fp.lm("mpg ~ 1", CARS, subset="1:20").anova(fp.lm("mpg ~ wt", CARS, subset="2:21"))


@pytest.mark.parametrize("model", [fp.lm, lambda formula, data: fp.glm(formula, "Gamma", data)])
def test_leaving_one_out_equals_refitting(model):
    slow = [model("mpg ~ wt", CARS.drop(row)).predict(CARS.loc[[row]], type="response").iloc[0] for row in CARS.index]
    result = fp.cross_validate(model("mpg ~ wt", CARS))
    np.testing.assert_allclose(result.predictions, slow, rtol=1e-6)
    assert result.mse == pytest.approx(np.mean((CARS["mpg"] - slow) ** 2), rel=1e-6)


def test_folds_are_seeded_or_given_and_unpredictable_rows_are_counted():
    fit = fp.lm("mpg ~ wt", CARS)
    assert (
        fp.cross_validate(fit, 4, seed=1).mse
        == fp.cross_validate(fit, 4, seed=1).mse
        != fp.cross_validate(fit, 4, seed=2).mse
    )
    by_gear = fp.cross_validate(fit, CARS["gear"]).predictions[CARS["gear"] == 5]
    np.testing.assert_allclose(by_gear, fit.update(subset="gear != 5").predict(CARS[CARS["gear"] == 5]))
    with pytest.warns(fp.FormulapiWarning, match="2 of 32 rows"):
        fp.cross_validate(fp.lm("mpg ~ factor(carb)", CARS))


def test_boxcox_finds_the_power_that_made_the_data():
    random = np.random.default_rng(1)
    x = random.uniform(1, 10, 500)
    result = fp.boxcox(fp.lm("y ~ x", {"x": x, "y": (3 + x + random.normal(0, 0.3, 500)) ** 2}))
    assert result.interval[0] < 0.5 < result.interval[1] < result.interval[0] + 0.1
    assert result.y.max() == pytest.approx(result.y[np.abs(result.x - result.best).argmin()])


def test_fold_labels_follow_the_rows_of_the_data():
    expected = fp.cross_validate(
        fp.lm("Ozone ~ Wind", AIR.dropna(subset="Ozone")), AIR.dropna(subset="Ozone")["Month"]
    ).mse
    backwards = fp.lm("Ozone ~ Wind", AIR, subset="153:1")
    for labels in (AIR["Month"].sample(frac=1, random_state=1), AIR["Month"].to_numpy()):
        assert fp.cross_validate(backwards, labels).mse == pytest.approx(expected)


def test_step_drops_the_contrasts_and_start_of_the_terms_it_drops():
    options = {"contrasts": {"factor(gear)": "contr.sum"}, "start": [30, -4, 0, 0]}
    assert (
        fp.step(fp.glm("mpg ~ wt + factor(gear)", data=CARS, **options), k=np.int64(10), trace=0).formula == "mpg ~ wt"
    )
