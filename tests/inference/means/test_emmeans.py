import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import formulapi as fp
from formulapi import r

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")

MTCARS, WARPBREAKS = fp.data("mtcars"), fp.data("warpbreaks")
WOOLS = fp.lm("breaks ~ wool * tension", WARPBREAKS)


def test_many_factors_need_no_grid():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.choice(list("abcd"), (600, 40))).add_prefix("g").assign(y=random.normal(size=600))
    fit = fp.lm("y ~ . + g0:g1", data)
    means = fp.emmeans(fit, "g7", weights="proportional")
    assert means["emmean"].tolist() == pytest.approx([fit.predict(data.assign(g7=level)).mean() for level in "abcd"])
    assert len(fp.joint_tests(fit)) == 41
    with pytest.raises(fp.FormulapiError, match="the limit is 1,000,000"):
        fp.emmeans(fit, list(data)[:12])


@pytest.mark.parametrize(
    "fit",
    [
        lambda formula: fp.rq(formula, 0.43, MTCARS),
        lambda formula: fp.hetlm(formula, MTCARS),
        lambda formula: fp.gls(formula, MTCARS, weights=fp.var_power(form="~ wt")),
        lambda formula: fp.rlm(formula, MTCARS),
        lambda formula: fp.intreg(formula.replace("mpg", "cbind(mpg - 1, mpg + 1)"), MTCARS),
    ],
)
def test_any_linear_basis_gives_its_own_predictions_and_intervals(fit):
    fit = fit("mpg ~ factor(cyl) + wt")
    found = fp.emmeans(fit, "cyl", at={"wt": 3}).tidy()[["estimate", "conf_low", "conf_high"]]
    expected = fit.predict({"cyl": [4, 6, 8], "wt": [3, 3, 3]}, interval="confidence", method="theory")
    assert found.to_numpy() == pytest.approx(expected.to_numpy())


def test_joint_tests_are_type_iii_tests_in_any_coding():
    coding = dict.fromkeys(["factor(cyl)", "factor(am)"], "contr.sum")
    expected = fp.partial_anova(fp.lm("mpg ~ factor(cyl) * factor(am)", MTCARS, contrasts=coding), 3)["F value"][1:4]
    found = fp.joint_tests(fp.lm("mpg ~ factor(cyl) * factor(am)", MTCARS))
    assert found["F.ratio"].tolist() == pytest.approx(expected.tolist())


def test_a_covariate_in_small_units_is_tested_inside_its_range():
    fit = fp.lm("mpg ~ log(small) + factor(cyl)", MTCARS.assign(small=MTCARS.wt / 1000))
    assert fp.joint_tests(fit)["F.ratio"][0] == pytest.approx(fp.partial_anova(fit)["F value"]["log(small)"])


def test_contrasts_that_cancel_are_zero_and_untested():
    additive = fp.lm("mpg ~ factor(cyl) + factor(gear) + wt", MTCARS)
    found = fp.emmeans(additive, "~ cyl * gear").contrast(interaction="pairwise").to_frame()
    assert (found[["estimate", "SE"]] == 0).all(axis=None)
    assert found["p.value"].isna().all()


def test_a_predictor_far_from_zero_costs_no_digits():
    near, far = (fp.lm("mpg ~ x * factor(am)", MTCARS.assign(x=MTCARS.hp + shift)) for shift in (0, 1.7e9))
    for function in (lambda fit: fp.emmeans(fit, "am"), lambda fit: fp.emtrends(fit, "am", "x"), fp.marginal_effects):
        expected, found = (function(fit).to_frame().select_dtypes("number").to_numpy() for fit in (near, far))
        assert found == pytest.approx(expected, rel=1e-7)


def test_a_trend_is_a_slope_even_where_the_curve_bends_within_r_s_step():
    data = MTCARS.assign(x=np.exp(2 * MTCARS.wt))
    fit = fp.lm("mpg ~ log(x)", data)
    assert fp.emtrends(fit, "~ 1", "x", at={"x": 30})["x.trend"][0] == pytest.approx(fit.coef["log(x)"] / 30, rel=0.011)


def test_a_slope_that_one_row_cannot_show_is_missing_in_any_units():
    fit = fp.lm("mpg ~ x * factor(carb)", MTCARS.assign(x=MTCARS.wt * 1e9))
    assert fp.emtrends(fit, "carb", "x")["x.trend"].isna().tolist() == [False] * 4 + [True] * 2


@pytest.mark.parametrize("response", ["log(breaks, 3)", "I(1 / breaks)", "I(-log(2 * breaks))", "I(breaks^0.3)"])
def test_transforms_that_r_misreads_are_undone(response):
    fit = fp.lm(f"{response} ~ g", {"breaks": [4, 4.001, 12, 12.001], "g": list("aabb")})
    means = fp.emmeans(fit, "g", type="response")
    assert means["response"].tolist() == pytest.approx([4, 12], rel=1e-3)
    assert (means["lower.CL"] < means["response"]).all()
    assert (means["response"] < means["upper.CL"]).all()
    if "log" in response:
        assert means.pairs()["ratio"][0] == pytest.approx(1 / 3, rel=1e-3)


def test_an_interval_that_passes_the_pole_of_an_inverse_link_is_open():
    fit = fp.glm("y ~ g", "Gamma", {"y": [1, 30, 2, 50], "g": list("aabb")})
    assert fp.emmeans(fit, "g", type="response")["upper.CL"].tolist() == [np.inf, np.inf]


def test_separation_gives_limits_and_leaves_other_contrasts_alone():
    data = {"y": [0, 0, 0, 1, 0, 1, 0, 0, 1], "g": list("aaabbbccc")}
    means = fp.emmeans(fp.glm("y ~ g", "binomial", data), "g")
    assert means.summary(type="response")["prob"].tolist() == pytest.approx([0, 2 / 3, 1 / 3], abs=1e-9)
    assert means.pairs()["estimate"].tolist() == pytest.approx([-np.inf, -np.inf, np.log(4)])
    assert means.pairs()["p.value"].isna().tolist() == [True, True, False]


def test_dates_and_matrices_are_held_at_their_means():
    data = MTCARS.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(MTCARS.hp, "D"))
    by_date = fp.lm("mpg ~ day + m + factor(cyl)", data, env={"m": MTCARS[["wt", "qsec"]].to_numpy()})
    plain = fp.lm("mpg ~ hp + wt + qsec + factor(cyl)", data)
    assert fp.emmeans(by_date, "cyl")["emmean"].tolist() == pytest.approx(fp.emmeans(plain, "cyl")["emmean"].tolist())
    trend = fp.emtrends(by_date, "day", "day", at={"day": ["2020-03-01"]})
    assert trend["day.trend"][0] == pytest.approx(by_date.coef["day"])
    assert "2020-03-01" in str(trend)


def test_mvt_repeats_and_follows_its_seed():
    found = fp.emmeans(WOOLS, "~ wool * tension").contrast("consec")
    assert found.test()["p.value"].equals(found.test()["p.value"])
    assert not found.test(seed=1)["p.value"].equals(found["p.value"])
    assert found.test(seed=1)["p.value"].tolist() == pytest.approx(found["p.value"].tolist(), abs=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_means_share_a_letter_exactly_if_they_do_not_differ(seed):
    random = np.random.default_rng(seed)
    codes = np.repeat(np.arange(12), random.integers(2, 40, 12))
    fit = fp.lm("y ~ factor(g)", {"g": codes, "y": random.normal(size=12)[codes] + random.normal(size=len(codes))})
    means = fp.emmeans(fit, "g")
    letters = [set(each) - {" "} for each in means.cld(sort=False)[".group"]]
    shared = [bool(letters[i] & letters[j]) for i, j in zip(*np.triu_indices(12, 1), strict=True)]
    assert shared == (means.pairs()["p.value"] >= 0.05).tolist()


def test_weights_by_label_and_pickles():
    means = pickle.loads(pickle.dumps(fp.emmeans(WOOLS, "~ tension | wool")))
    by_label, by_place = (means.contrast({"c": weights}) for weights in ({"H": -1, "L": 1}, [1, 0, -1]))
    assert by_label["estimate"].tolist() == by_place["estimate"].tolist() == pytest.approx([20, 9.444444])


def test_r_s_update_and_abbreviations():
    means = fp.emmeans(WOOLS, "~ tension | wool")
    assert len(r.pairs(r.update(means, by=None))) == 15
    assert "holm method" in str(r.pairs(means, adj="holm"))


def test_a_mixed_model_of_balanced_blocks_has_the_contrasts_of_fixed_blocks():
    data = fp.data("sleep")
    mixed = r.emmeans(fp.lmer("extra ~ group + (1 | ID)", data), "group", lmer_df="Satterthwaite").pairs()
    fixed = fp.emmeans(fp.lm("extra ~ group + ID", data), "group").pairs()
    columns = ["estimate", "SE", "df"]
    assert mixed[columns].to_numpy() == pytest.approx(fixed[columns].to_numpy(), rel=1e-4)
    assert "tests use Satterthwaite's method" in str(mixed)


def test_users_text_stays_text():
    fit = fp.lm("y ~ g", {"y": [1, 2, 4, 6], "g": ["<b>\x1b", "<b>\x1b", "a_$", "a_$"]})
    found = fp.emmeans(fit, "g").pairs()
    assert "\x1b" not in str(found)
    assert "<b>" not in found._repr_html_() + found.to_html()
    assert r"a\_\$" in found.to_latex()


def test_averaging_over_an_interaction_warns():
    with pytest.warns(fp.FormulapiWarning, match="average over 'wool'"):
        fp.emmeans(WOOLS, "tension")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fp.emmeans(WOOLS, "tenson"), "Did you mean `tension`"),
        (lambda: fp.emmeans(WOOLS, 3), "must be a formula"),
        (lambda: fp.emmeans(WOOLS, "wool", at={"tension": "X"}), "has not seen"),
        (lambda: fp.emmeans(WOOLS, "wool", at={"breaks": 1}), "not among the predictors"),
        (lambda: fp.emmeans(WOOLS, "wool", weights=[1, 2]), "3 numbers"),
        (lambda: fp.emmeans(WOOLS, "wool", adjst="holm"), "Did you mean `adjust`"),
        (lambda: fp.emmeans(WOOLS, "wool").contrast({"c": [1, 0, -1]}), "a finite weight for each"),
        (lambda: fp.emmeans(WOOLS, "wool").contrast("trt.vs.ctrl", ref=0), "positions from 1"),
        (lambda: fp.emmeans(WOOLS, "~ 1").pairs(), "two means or more"),
        (lambda: fp.emmeans(WOOLS, "tension").test(null=[1, 2]), "one for each"),
        (lambda: fp.emtrends(WOOLS, "wool", "tension"), "not one numeric column"),
        (lambda: fp.emmeans(fp.lm("mpg ~ wt", MTCARS), "wt", at={"wt": range(700)}).pairs(), "limit is 200,000"),
        (lambda: r.glht(WOOLS, r.mcp(tension="Tukey")), "interaction_average=True"),
        (lambda: r.glht(WOOLS, ["woolB <= 0", "tensionM >= 0"]), "one direction"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(fp.FormulapiError, match=message):
        call()


@pytest.mark.parametrize(
    ("response", "fit"),
    [("1 - am", lambda formula, data: fp.glm(formula, "binomial", data)), ("mpg / 10", fp.lm)],
)
def test_arithmetic_on_the_response_is_not_undone(response, fit):
    written = fit(f"I({response}) ~ factor(cyl)", MTCARS)
    column = fit("y ~ factor(cyl)", MTCARS.assign(y=MTCARS.eval(response)))
    found, expected = (str(fp.emmeans(each, "pairwise ~ cyl", type="response")) for each in (written, column))
    assert found == expected
    pd.testing.assert_frame_equal(*(r.ggpredict(each, "cyl").to_frame() for each in (written, column)))


def test_the_transform_of_an_interval_s_ends_is_undone():
    fit = fp.intreg("cbind(log(mpg), log(upper)) ~ factor(am)", MTCARS.assign(upper=MTCARS.mpg + 2))
    medians = fit.predict({"am": [0, 1]}, type="original").to_numpy()
    assert fp.emmeans(fit, "am", type="response")["response"].tolist() == pytest.approx(medians)
    assert fp.marginal_effects(fit, type="original").to_frame()["estimate"].tolist() == pytest.approx(np.diff(medians))


def test_original_units_that_cannot_be_reached_are_refused():
    fit = fp.lm("abs(mpg - 20) ~ wt", MTCARS)
    for function in (fp.marginal_effects, fp.effects):
        with pytest.raises(fp.FormulapiError, match="must undo the response"):
            function(fit, type="original")


def test_a_side_through_a_decreasing_transform_has_two_readings():
    means = fp.emmeans(fp.lm("I(1 / mpg) ~ factor(am)", MTCARS), "am", type="response")
    with pytest.raises(fp.FormulapiError, match=r'type="link".*regrid'):
        means.confint(side=">")
    assert (means.regrid().confint(side=">")["upper.CL"] == np.inf).all()


def test_strata_with_unequal_groups_of_subjects_give_the_mixed_model_s_means():
    random, subjects = np.random.default_rng(1), np.repeat(np.arange(11), 3)
    data = pd.DataFrame({"s": subjects.astype(str), "time": list("abc") * 11, "g": np.where(subjects < 4, "u", "v")})
    data["y"] = random.normal(size=33) + 2 * random.normal(size=11)[subjects]
    fits = pickle.loads(pickle.dumps(fp.aov("y ~ g * time + Error(s)", data))), fp.lmer("y ~ g * time + (1 | s)", data)
    found, expected = (fp.emmeans(fit, "~ g * time").to_frame().select_dtypes("number").to_numpy() for fit in fits)
    assert found == pytest.approx(expected, rel=1e-4)


def test_dunnettx_is_the_documented_formula():
    table = fp.emmeans(fp.lm("mpg ~ factor(carb)", MTCARS), "carb").contrast("trt.vs.ctrl", adjust="dunnettx")
    k, sizes, df = 5, table["t.ratio"].abs().to_numpy(), 26
    tukey = stats.studentized_range.sf(np.sqrt(2) * sizes, (1 + np.sqrt(1 + 8 * k)) / 2, df)
    sidak = 1 - (1 - 2 * stats.t.sf(sizes, df)) ** k
    assert table["p.value"].tolist() == pytest.approx((k - 1) / k * tukey + sidak / k, rel=1e-6)


def test_an_abbreviation_means_a_functions_own_parameter_before_one_that_it_passes_on():
    fit = fp.lm("mpg ~ wt * factor(cyl)", MTCARS)
    expected = r.emtrends(fit, "pairwise ~ cyl", "wt", delta_var=0.2)
    assert str(r.emtrends(fit, "pairwise ~ cyl", "wt", delta=0.2)) == str(expected)
    assert str(r.pairs(expected, re=True)) == str(expected.pairs(reverse=True))


def test_emmeans_passes_interaction_on():
    found = fp.emmeans(WOOLS, "pairwise ~ wool * tension", interaction="pairwise")
    assert str(found.contrasts) == str(found.emmeans.contrast(interaction="pairwise"))


@pytest.mark.parametrize(
    "response",
    [
        *(f"bcPower(mpg, {power})" for power in (0, 0.3, -1)),
        *(f"yjPower(mpg - 20, {power})" for power in (0, 0.5, 2)),
        *(f"{name}(mpg / 40)" for name in ("sinh", "tanh", "atan", "acos", "plogis")),
        *("bcPower(lambda = 0.5, U = mpg)", "acosh(mpg)", "I(1.1^mpg)", "log(mpg / (40 - mpg))"),
    ],
)
def test_a_transformed_response_goes_back_to_its_column(response):
    data = pd.DataFrame({"mpg": np.add.outer([12.0, 30.0], [-1e-3, 1e-3]).ravel(), "g": list("aabb")})
    found = fp.emmeans(fp.lm(f"{response} ~ g", data), "g", type="response")
    assert found["response"].tolist() == pytest.approx([12, 30])
    own = fp.lm(f"{response} ~ 1", data[:2])
    assert fp.emmeans(own, "1", type="response")["SE"][0] == pytest.approx(1e-3, rel=1e-4)


def test_rows_of_weight_zero_have_no_part():
    data = MTCARS.assign(w=1.0 * (MTCARS.gear < 5), wt=MTCARS.wt.where(MTCARS.gear < 5, 999))
    formula = "mpg ~ factor(am) + factor(gear) + wt + offset(log(hp))"
    weighted, dropped = (
        fp.lm(formula, data, weights="w", offset="drat"),
        fp.lm(formula, data[data.w > 0], offset="drat"),
    )
    for function in (lambda fit: fp.emmeans(fit, "am"), fp.joint_tests, fp.effects, fp.marginal_effects):
        pd.testing.assert_frame_equal(function(weighted).to_frame(), function(dropped).to_frame())


def test_effects_average_factors_by_their_counts_in_a_weighted_fit():
    fit = fp.lm("mpg ~ factor(am) + factor(cyl)", MTCARS, weights="hp")
    wanted = [fit.predict(MTCARS.assign(am=level)).mean() for level in (0, 1)]
    assert fp.effects(fit, "am")["fit"].tolist() == pytest.approx(wanted)


@pytest.mark.parametrize("term", ["am", "wt"])
@pytest.mark.parametrize("offset", ["log(hp)", "log(wt)"])
def test_effects_hold_an_offset_at_its_mean(term, offset):
    inside = fp.glm(f"carb ~ factor(am) + wt + offset({offset})", "poisson", MTCARS)
    outside = fp.glm("carb ~ factor(am) + wt", "poisson", MTCARS, offset=offset)
    assert fp.effects(inside, term)["fit"].tolist() == pytest.approx(fp.effects(outside, term)["fit"].tolist())


def test_comparisons_with_a_large_control_hold_their_level():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"g": np.repeat(list("abcdefgh"), [7000] + [2] * 7), "y": random.normal(size=7014)})
    fit = fp.lm("y ~ g", data)
    found = fp.emmeans(fit, "trt.vs.ctrl ~ g").contrasts.confint().to_frame()
    critical = ((found["upper.CL"] - found["estimate"]) / found["SE"])[0]
    assert (1 - 2 * stats.norm.sf(critical)) ** 7 == pytest.approx(0.95, abs=0.002)  # they are nearly independent
    assert "dunnettx" in str(r.emmeans(fit, "trt.vs.ctrl ~ g"))
    assert "dunnettx" in str(fp.emmeans(fp.lm("y ~ g", data[-16:]), "trt.vs.ctrl ~ g"))
