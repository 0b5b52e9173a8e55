import numpy as np
import pandas as pd
import pytest

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("error::formulapi.FormulapiWarning")

CARS = fp.data("cars")
LINE = fp.lm("dist ~ speed", CARS)
CURVE = fp.nls("rate ~ Vm * conc / (K + conc)", fp.data("Puromycin")[:12], {"Vm": 200, "K": 0.05})


@pytest.mark.parametrize("interval", ["prediction", "confidence"])
@pytest.mark.parametrize(
    "fit",
    [
        LINE,
        fp.lm("dist ~ log(speed)", CARS),
        fp.lm("dist ~ I(1 / speed)", CARS[4:]),
        fp.lm("dist ~ ns(speed, 2)", CARS, weights="1 / speed"),
        fp.nls("dist ~ a * speed^b", CARS, {"a": 1, "b": 1.5}),
        fp.glm("dist ~ speed", fp.Gamma("log"), CARS),
        fp.rq("dist ~ speed", 0.45, CARS),
        fp.intreg("cbind(dist - 2, dist + 2) ~ speed", CARS),
        fp.hetlm("dist ~ speed", CARS, "~ 1"),
    ],
    ids=lambda fit: f"{type(fit).__name__} {fit.formula}",
)
def test_the_band_meets_the_response_at_the_bounds(fit, interval):
    found = fp.inverse_predict(fit, 30, interval, 0.8).iloc[0]
    band = fit.predict({"speed": found[["fit", "upr", "lwr"]].to_numpy()}, interval, 0.8, type="response")
    np.testing.assert_allclose(np.diag(band), 30, rtol=1e-8)


def test_many_values_keep_their_labels_and_gaps():
    y = pd.Series(np.linspace(-200, 400, 5000), np.arange(5000) * 2).mask(lambda y: y.index == 4)
    found = fp.inverse_predict(LINE, y)
    pd.testing.assert_series_equal(found["fit"], (y - LINE.coef.iloc[0]) / LINE.coef.iloc[1], check_names=False)
    np.testing.assert_allclose(LINE.predict({"speed": found["lwr"]}, "prediction")["upr"], y, atol=1e-9)


def test_a_band_narrower_than_the_grid_is_found():
    x = np.arange(20.0)
    fit = fp.lm("y ~ x", {"x": x + 1e6, "y": -x + 1e-6 * np.sin(x)})
    estimate, lower, upper = fp.inverse_predict(fit, -3.3).iloc[0] - 1e6
    assert 3.3 - 1e-5 < lower < estimate < upper < 3.3 + 1e-5


@pytest.mark.parametrize(("y", "words"), [(0, "from -inf to inf:"), (9, r"from -inf to -\S+ and from \S+ to inf")])
def test_a_slope_that_may_be_zero_leaves_the_region_unbounded(y, words):
    fit = fp.lm("y ~ x", {"x": np.arange(8), "y": [0, 1, -1, 0.5, -0.5, 1, 0, 0.4]})
    with pytest.warns(fp.FormulapiWarning, match=f"unbounded, {words}"):
        assert fp.inverse_predict(fit, y).iloc[0].tolist()[1:] == [-np.inf, np.inf]


def test_a_response_near_or_above_the_asymptote():
    with pytest.warns(fp.FormulapiWarning, match="1 more"):
        found = fp.inverse_predict(CURVE, [100, 220, 300], at={"conc": [0, 50]})
    assert found.isna().to_numpy().tolist() == [[False] * 3, [True, False, False], [True] * 3]
    assert found["upr"][1] == 50


def test_two_solutions_among_the_data_need_a_range():
    x = np.linspace(-2, 2, 30)
    fit = fp.lm("y ~ poly(x, 2)", {"x": x, "y": x**2 + 0.01 * np.sin(9 * x)})
    with pytest.raises(fp.FormulapiError, match="Choose one with a range"):
        fp.inverse_predict(fit, 1)
    np.testing.assert_allclose(fp.inverse_predict(fit, 1, at={"x": [-2, 0]}), [[-1] * 3], atol=0.02)


def test_the_family_is_the_values_of_y():
    joint = fp.inverse_predict(LINE, [30, 50], level=0.9, simultaneous="bonferroni")
    np.testing.assert_allclose(joint, fp.inverse_predict(LINE, [30, 50]))
    lower = fp.inverse_predict(LINE, [30, 50], simultaneous="scheffe")["lwr"]
    np.testing.assert_allclose(LINE.predict({"speed": lower}, "prediction", simultaneous="scheffe")["upr"], [30, 50])


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("log(mpg) ~ wt", {}, 'type="original".*type="response"'),
        ("mpg ~ wt + hp", {"x": "wt"}, "Hold each"),
        ("mpg ~ factor(cyl)", {}, "plain number"),
        ("mpg ~ wt", {"x": "hp"}, "must be predictors"),
        ("mpg ~ wt", {"y": "high"}, "must be a number"),
        ("mpg ~ wt", {"weights": [1, 2]}, "one number"),
    ],
)
def test_refusals(formula, options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.inverse_predict(fp.lm(formula, fp.data("mtcars")), **{"y": 20} | options)


def test_a_mixed_model_is_inverted_for_the_group():
    fit = fp.lmer("mpg ~ wt + (1 | cyl)", fp.data("mtcars"))
    found = fp.inverse_predict(fit, 20, at={"cyl": 4}).iloc[0]
    band = fit.predict({"wt": found.to_numpy(), "cyl": 4}, "prediction")
    np.testing.assert_allclose(np.diag(band), 20, rtol=1e-8)
