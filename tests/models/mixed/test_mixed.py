"""What lme4 cannot check: invariances, hard cases, intervals and refusals. Its numbers are in the oracle's mixed.R."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import formulapi as fp
from formulapi import r
from formulapi.report.abbreviation import abbreviated

pytestmark = pytest.mark.filterwarnings("ignore:The fit is singular")


def grouped(groups=12, size=6, seed=1, spread=1.0, slope=0.5):
    random, g = np.random.default_rng(seed), np.repeat(np.arange(groups), size)
    x = random.normal(size=len(g))
    mean = 1 + x + spread * random.normal(size=groups)[g] + slope * random.normal(size=groups)[g] * x
    columns = {"y": mean + random.normal(size=len(g)), "count": random.poisson(np.exp(np.clip(mean / 2, -5, 5)))}
    return pd.DataFrame({"g": g, "h": np.tile(np.arange(size), groups), "x": x, "mean": mean, **columns})


@pytest.mark.parametrize(("shift", "scale"), [(0, 1e-8), (0, 1e8), (1e9, 1), (2000, 1)])
def test_the_units_of_a_predictor_and_the_response_do_not_matter(shift, scale):
    data = grouped(seed=2, slope=1).round(3)
    plain = fp.lmer("y ~ x + (x | g)", data, REML=False)
    moved = fp.lmer("y ~ x + (x | g)", data.assign(x=data.x * scale + shift, y=data.y / scale + shift), REML=False)
    np.testing.assert_allclose((moved.fitted - shift) * scale, plain.fitted, atol=1e-5)
    np.testing.assert_allclose(moved.anova().to_frame().iloc[:, 2:], plain.anova().to_frame().iloc[:, 2:], rtol=1e-4)
    assert not moved.is_singular


@pytest.mark.parametrize("spread", [1, 1e3, 1e7])
def test_a_balanced_design_gives_the_analysis_of_variance(spread):
    data = grouped(spread=spread, slope=0).assign(y=lambda d: d.y - d.x)
    fit, means = fp.lmer("y ~ (1 | g)", data), data.groupby("g").y.mean()
    within = np.square(data.y - means[data.g].to_numpy()).sum() / 60
    np.testing.assert_allclose(fit.var_corr().to_frame()["vcov"], [means.var() - within / 6, within], rtol=1e-5)
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    np.testing.assert_allclose(fit.predict({"x": 0}, "confidence", re_form="~0").iloc[0, 1:], expected, rtol=1e-5)


def test_a_singular_fit_says_so_and_is_the_plain_regression():
    data = grouped().assign(y=lambda d: d.y - d.groupby("g").y.transform("mean"))
    with pytest.warns(fp.FormulapiWarning, match="singular"):
        fit = fp.lmer("y ~ (1 | g)", data)
    assert fit.is_singular
    assert "singular" in str(fit)
    assert "singular" in str(fit.summary())
    assert fit.part("theta").item() == 0
    assert fit.confint(".sig01").iloc[0, 0] == 0
    assert fit.sigma == pytest.approx(data.y.std())
    # The data do not rule out that the groups differ.
    widths = [np.ptp(fit.predict(data[:1], "confidence", re_form=each).to_numpy()) for each in (None, "~0")]
    assert widths[0] > 1.1 * widths[1]


@pytest.mark.parametrize("right", ["factor(g) + (1 | g)", "(1 | g) + (1 | I(2 * g))"])
def test_variances_that_the_data_leave_open_are_named(right):
    with pytest.warns(fp.FormulapiWarning, match="do not determine"):
        fp.lmer(f"y ~ {right}", grouped())


@pytest.mark.parametrize("label", [lambda g: g, lambda g: g + 0.5, lambda g: pd.Categorical(g)])
def test_more_than_100_000_groups(label):
    data = grouped(100_001, 2, slope=0).assign(g=lambda d: label(d.g))
    fit = fp.lmer("y ~ x + (1 | g)", data)
    np.testing.assert_allclose(fit.var_corr().to_frame()["sdcor"], 1, atol=0.02)
    np.testing.assert_allclose(fit.predict(data.tail(3)), fit.fitted.tail(3))


def test_intervals_hold_their_level_for_fitted_and_new_groups():
    hits = []
    for seed in range(120):
        data = grouped(24, 7, seed, spread=0.6, slope=0)
        fit, new = fp.lmer("y ~ x + (1 | g)", data.query("g < 12 and h < 6")), data.query("h == 6")
        for kind, truth in (("confidence", new["mean"]), ("prediction", new["y"])):
            band = fit.predict(new, kind, allow_new_levels=True)
            hits.append(truth.between(band.lwr, band.upr).to_numpy().reshape(2, -1).mean(axis=1))
    fitted_mean, new_mean, *rows = np.reshape(hits, (-1, 4)).mean(axis=0)
    np.testing.assert_allclose([fitted_mean, *rows], 0.95, atol=0.02)
    assert 0.94 < new_mean < 0.99  # conservative where the variance is estimated near zero


def test_a_new_group_is_a_draw_from_the_population():
    fit, new = fp.lmer("y ~ (x | g) + (1 | h)", grouped()), {"x": 2, "g": 99, "h": 99}
    pd.testing.assert_frame_equal(
        fit.predict(new, "prediction", allow_new_levels=True), fit.predict({"x": 2}, "prediction", re_form=np.nan)
    )
    partly = fit.predict({**new, "h": 1}, "prediction", allow_new_levels=True)
    pd.testing.assert_frame_equal(partly, fit.predict({"x": 2, "h": 1}, "prediction", re_form="~ (1 | h)"))


@pytest.mark.parametrize("group", ["g", "factor(g)", "text", "category", "as.factor(category)"])
def test_every_kind_of_grouping_variable_takes_new_levels(group):
    data = grouped().assign(text=lambda d: "id" + d.g.astype(str), category=lambda d: d.text.astype("category"))
    fit, new = fp.lmer(f"y ~ (1 | {group})", data), {"g": [0, 99], "text": ["id0", "?"], "category": ["id0", "?"]}
    np.testing.assert_allclose(fit.predict(new, allow_new_levels=True), [fit.fitted[0], fit.coef.item()])
    with pytest.raises(fp.FormulapiError, match="allow_new_levels"):
        fit.predict(new)


def test_an_unseen_pair_of_known_levels_is_a_new_group():
    fit = fp.lmer("y ~ (1 | g / b)", grouped().assign(b=lambda d: d.h % 2).query("g + b > 0"))
    with pytest.raises(fp.FormulapiError, match="0:0"):
        fit.predict({"g": 0, "b": 0})
    assert fit.predict({"g": 0, "b": 0}, allow_new_levels=True).item() == pytest.approx(fit.group_coef().g.iloc[0, 0])


def test_cross_validation_holds_out_whole_groups():
    data = grouped(5)
    fit = fp.lmer("y ~ x + (1 | g)", data)
    expected = fit.update(subset="g != 2").predict(data[data.g == 2], re_form="~0")
    np.testing.assert_allclose(fp.cross_validate(fit).predictions[data.g == 2], expected)
    levels = fp.cross_validate(fit.update("y ~ (1 | g)"), 2, seed=1).predictions.round(9)
    assert (levels.nunique(), levels.groupby(data.g).nunique().max()) == (2, 1)


@pytest.mark.parametrize(
    "fitter", [lambda d: fp.lmer("y ~ x + (1 | g)", d), lambda d: fp.glmer("count ~ x + (1 | g)", d, "poisson", 1)]
)
def test_the_bootstrap_agrees_with_the_profile_in_many_groups(fitter):
    fit = fitter(grouped(80, slope=0))
    drawn, profiled = r.confint(fit, method="boot", nsim=150, seed=1), fit.confint()
    assert (np.abs(drawn - profiled).max(axis=1) < 0.2 * np.ptp(profiled.to_numpy(), axis=1)).all()


@pytest.mark.parametrize("is_reml", [True, False])
def test_with_few_groups_the_default_limits_are_those_of_the_group_means(is_reml):
    data = grouped(8, slope=0, spread=2).assign(u=lambda d: np.sin(d.g), v=lambda d: d.g % 3)
    fit = fp.lmer("y ~ u + I(2 * u) + v + (1 | g)", data, is_reml)
    exact = fp.lm("y ~ u + I(2 * u) + v", data.groupby("g").mean()).confint()
    np.testing.assert_allclose(fit.confint("beta_"), exact, rtol=1e-4)
    np.testing.assert_allclose(fit.tidy(True)[["conf_low", "conf_high"]][:4], exact, rtol=1e-4)


def test_with_few_groups_a_deviation_has_the_limits_of_its_restricted_likelihood():
    data = grouped(8, slope=0, spread=300).assign(u=lambda d: np.sin(d.g))  # so the groups' means are as good as known
    ratios = (fp.lm("y ~ u", data.groupby("g").mean()).sigma / fp.lmer("y ~ u + (1 | g)", data).confint(1)) ** 2
    np.testing.assert_allclose(6 * (ratios - 1 - np.log(ratios)), stats.chi2.ppf(0.95, 1), rtol=1e-3)


@pytest.mark.parametrize(("spelling", "new"), [("{}.0", 3), ("{:03}", 3), ("{}", "3.0"), ("s{}", "s3 ")])
def test_a_fitted_group_in_another_spelling_is_not_taken_as_new(spelling, new):
    fit = fp.lmer("y ~ (1 | g)", grouped().assign(g=lambda d: d.g.map(spelling.format)))
    with pytest.raises(fp.FormulapiError, match="If they are one group"):
        fit.predict({"g": [new]}, allow_new_levels=True)
    assert fit.predict({"g": [30]}, allow_new_levels=True).item() == pytest.approx(fit.coef.item())


def test_groups_stay_apart_when_their_labels_look_alike():
    data = grouped(4).assign(a=lambda d: d.g.map(["p", "p:q", "1", "01"].__getitem__))
    data["b"] = np.where(data.g == 0, "q:r", "r")
    plain, joined = fp.lmer("y ~ x + (1 | g)", data), fp.lmer("y ~ x + (1 | a:b)", data)
    np.testing.assert_allclose(joined.predict(data, allow_new_levels=True), plain.fitted)
    np.testing.assert_allclose(fp.cross_validate(joined).predictions, fp.cross_validate(plain).predictions)


def test_r_squared_shares_out_the_variance():
    fit = fp.lmer("y ~ x + (x | g)", grouped(2000))
    np.testing.assert_allclose(fit.r_squared, [1 / 3.25, 2.25 / 3.25], atol=0.02)
    assert fit.glance()["r_squared_conditional"].item() == fit.r_squared["conditional"]


def test_an_effect_for_each_row_counts_as_residual():
    data = grouped(40, 10, slope=0).assign(row=range(400))
    data["count"] = np.random.default_rng(0).poisson(np.exp(3 + data.y / 2))
    fit = fp.glmer("count ~ x + (1 | g) + (1 | row)", data, "poisson")
    np.testing.assert_allclose(fit.r_squared, fp.lmer("y ~ x + (1 | g)", data).r_squared, atol=0.04)


def test_a_count_model_is_reported_without_a_residual_deviation():
    fit = fp.glmer("count ~ x + (1 | g)", grouped(), "poisson")
    np.testing.assert_allclose(fit.plot(1).axes[0].collections[0].get_offsets()[:, 1], fit.residuals_of("pearson"))
    assert "Residual SD" not in str(fp.compare_models(fit))
    pd.testing.assert_frame_equal(fit.summary().vcov, fit.vcov())


def test_the_method_of_the_degrees_of_freedom_can_be_named():
    fit = fp.lmer("y ~ x + (1 | g)", grouped())
    assert str(r.anova(fit, ddf="Satterthwaite")) == str(fit.anova())
    assert "Kenward-Roger's method" in str(r.summary(fit, ddf="Kenward-Roger"))


def test_contrasts_code_only_the_fixed_effects():
    data = grouped(20, 12).assign(f=lambda d: np.where(d.x > 0, "p", "q"))
    plain, summed = (fp.lmer("y ~ f + (f | g)", data, contrasts=each) for each in (None, {"f": "contr.sum"}))
    pd.testing.assert_frame_equal(summed.var_corr()["g"], plain.var_corr()["g"], rtol=1e-4)
    assert list(fp.lmer("y ~ f + (C(f, contr.sum) | g)", data).var_corr()["g"])[1].endswith("1")


def test_wald_tests_with_an_empty_cell_are_those_of_car():
    data = fp.data("ChickWeight").query("Time in [0, 10, 20] and (Diet != '1' or Time > 0)")
    table = fp.partial_anova(r.lmer("weight ~ Diet * factor(Time) + (1 | Chick)", data))
    assert table["Df"].tolist() == [3, 2, 5]
    np.testing.assert_allclose(table["Chisq"], [25.92131, 562.87655, 16.56412], rtol=1e-5)


@pytest.mark.parametrize("right", ["a * b * c", "a + I(a == 'q') + b * c", "a * I(x * 1e6 + 1e8) + a:b + I(2 * x)"])
def test_wald_tests_with_aliased_columns_compare_the_nested_models(right):
    random = np.random.default_rng(3)
    data = grouped(20).assign(**{name: random.choice(list("pqr"), 120) for name in "abc"})
    fit = fp.lm(f"y ~ {right}", data.query("(a != 'p' or b != 'q') and (b == c or c != 'r')"))
    wald, exact = fp.partial_anova(fit, vcov=fit.vcov()), fp.partial_anova(fit)
    np.testing.assert_array_equal(wald["Df"], exact["Df"])
    np.testing.assert_allclose(wald["F"], exact["F value"], rtol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_search_finds_the_higher_peak_when_groups_differ_in_size(seed):
    random, sizes = np.random.default_rng(seed), np.repeat([300, 1], [50, 3])
    g = np.repeat(np.arange(53), sizes)
    y = random.normal(size=len(g)) + np.append(np.zeros(50), [8, -8, 7])[g]
    means, within = np.bincount(g, y) / sizes, np.square(y - (np.bincount(g, y) / sizes)[g]).sum()
    weights = 1 / (1 / sizes + np.geomspace(1e-6, 100, 2000)[:, None])
    centred = means - (weights @ means / weights.sum(axis=1))[:, None]
    variances = (within + (weights * centred**2).sum(axis=1)) / len(g)
    deviances = len(g) * (1 + np.log(2 * np.pi * variances)) + np.log(sizes / weights).sum(axis=1)
    assert -2 * fp.lmer("y ~ (1 | g)", {"y": y, "g": g}, REML=False).loglik == pytest.approx(deviances.min(), abs=0.01)


def separated(flips):
    """8 of 20 groups against 12 of 20, which is no evidence, with a few rows that differ from their group."""
    g = np.repeat(np.arange(40), 5)
    y = np.repeat([1, 0, 1, 0], [8, 12, 12, 8])[g]
    y[[0, 50, 100, 170, 10, 60, 110, 180][:flips]] ^= 1
    return pd.DataFrame({"g": g, "h": np.arange(200) % 5, "treated": g // 20, "y": y, "count": 100 * y})


@pytest.mark.parametrize("flips", [0, 1, 8])
@pytest.mark.parametrize(
    ("right", "family"),
    [("(1 | g)", "binomial"), ("(1 | g)", fp.binomial("probit")), ("(1 | g) + (1 | h)", "binomial")],
)
def test_groups_that_separate_the_response_give_no_false_effect(flips, right, family):
    with pytest.raises(fp.FormulapiError, match="`g` all but separate"):
        fp.glmer(f"y ~ treated + {right}", separated(flips), family, 1)


def test_quadrature_fits_nearly_separated_groups_only_where_it_is_accurate():
    assert fp.glmer("y ~ treated + (1 | g)", separated(8), "binomial").tidy()["p_value"][1] > 0.1
    for points in (None, 25, 100):
        with pytest.raises(fp.FormulapiError, match="one row for each"):
            fp.glmer("y ~ treated + (1 | g)", separated(1), "binomial", points)


def test_groups_of_zero_counts_need_quadrature():
    with pytest.raises(fp.FormulapiError, match="nAGQ=100"):
        fp.glmer("count ~ treated + (1 | g)", separated(0), "poisson", 1)
    assert fp.glmer("count ~ treated + (1 | g)", separated(0), "poisson").tidy()["p_value"][1] > 0.1


def test_groups_that_separate_the_response_with_a_predictor_are_refused():
    random = np.random.default_rng(1060)
    groups, size = random.integers(3, 7), random.integers(3, 6)
    g, x = np.repeat(np.arange(groups), size), random.normal(size=groups * size)
    y = random.binomial(1, stats.logistic.cdf(x + 2 * random.normal(size=groups)[g]))
    with pytest.raises(fp.FormulapiError, match="all but separate"):
        fp.glmer("y ~ x + (1 | g)", {"y": y, "x": x, "g": g}, "binomial", 1)


def test_a_small_binary_fit_has_limits_even_if_infinite():
    random = np.random.default_rng(24)
    g = np.repeat(np.arange(random.integers(4, 9)), random.integers(3, 7))
    x = random.normal(size=len(g))
    y = random.binomial(1, stats.logistic.cdf(x + 1.5 * random.normal(size=g.max() + 1)[g]))
    fit = fp.glmer("y ~ x + (1 | g)", {"y": y, "x": x, "g": g}, "binomial")
    assert fit.confint(".sig01").to_numpy().tolist() == [[0, np.inf]]
    for method in (None, "profile"):
        lower, upper = fit.confint("x", method=method).iloc[0]
        assert -np.inf < lower < fit.coef["x"] < upper
    assert np.isfinite(fit.predict({"x": 0}, "confidence", re_form="~0")).all(axis=None)


@pytest.mark.parametrize("right", ["(1 | school / worker)", "(1 | school) + (1 | g)"])
def test_more_than_5_000_schools_give_the_nested_analysis_of_variance(right):
    data = grouped(12_000, 2, slope=0).assign(school=lambda d: d.g // 2, worker=lambda d: d.g % 2)
    data["y"] += np.random.default_rng(0).normal(size=6000)[data.school]
    fit, workers, schools = fp.lmer(f"y ~ {right}", data), data.groupby("g").y, data.groupby("school").y
    within, between = workers.var().mean(), workers.mean().groupby(lambda g: g // 2).var().mean()
    expected = [between - within / 2, schools.mean().var() - between / 2, within]
    np.testing.assert_allclose(fit.var_corr().to_frame()["vcov"], expected, rtol=1e-5)
    assert fit.summary().coefficients["df"].item() == pytest.approx(5999, rel=1e-4)
    shrunk = (schools.mean() - data.y.mean()) * expected[1] / schools.mean().var()
    np.testing.assert_allclose(fit.ranef()["school"].iloc[:, 0], shrunk, atol=1e-5)


def test_the_plots_show_the_groups():
    fit = fp.lmer("y ~ x + (x | g)", grouped())
    panels = fit.ranef().plot().axes
    drawn = next(each for each in panels[0].collections if each.get_gid() == "estimate").get_offsets()[:, 0]
    np.testing.assert_allclose(drawn, np.sort(fit.ranef().g["(Intercept)"]))
    curves = [
        line.get_xydata()
        for ax in fit.plot_fit("x", by="g", interval="none").axes
        for line in ax.lines
        if len(line.get_xdata()) > 20
    ]
    np.testing.assert_allclose([np.polyfit(*each.T, 1)[::-1] for each in curves], fit.group_coef().g)
    assert (len(panels), len(fit.plot().axes)) == (2, 3)


def test_names_are_abbreviated_as_in_r():
    names = ["(Intercept)", "temperature.L", "poly(Day, 2)1", "poly(Day, 2)2", "big group name", "factor(cyl)6"]
    assert abbreviated(names, 6) == ["(Intr)", "tmpr.L", "p(D,2)1", "p(D,2)2", "bggrpn", "fct()6"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d: fp.lmer("y ~ x", d), "use lm"),
        (lambda d: fp.lmer("y ~ (0 | g)", d), "no effect"),
        (lambda d: fp.lmer("y ~ (1 | 1)", d), "grouping variable"),
        (lambda d: fp.lmer("y ~ (1 | x)", d), "72 random effects for 72 rows"),
        (lambda d: fp.lmer("y ~ (1 | g)", d[:6]), "one group"),
        (lambda d: fp.lmer("g ~ (1 | g)", d), "exactly"),
        (lambda d: fp.lmer("I(g + h) ~ (1 | g) + (1 | h)", d), "exactly"),
        (lambda d: fp.lmer("x ~ I(2 * x) + (1 | g)", d), "exactly"),
        (lambda d: fp.lmer("y ~ (factor(round(9 * x)) | g)", d), "limit is 120"),
        (lambda _: fp.lmer("y ~ (1 | g) + (1 | k)", grouped(5001, 2).assign(k=lambda d: d.index % 5001)), "5,000"),
        (lambda d: fp.lmer("y ~ (1 | g)", d, "binomial"), "glmer"),
        (lambda d: fp.lmer("y ~ (f | g)", d.assign(f=list("ab") * 36), contrasts={"f": "contr.sum"}), "only in a"),
        (lambda d: fp.lmer("y ~ x + (1 | g)", d).anova(ddf="lme4"), "Satterthwaite"),
        (lambda d: fp.lmer("I(y * 1e307) ~ (1 | g)", d), "Rescale"),
        (lambda d: fp.lmer("I(y * 1e-200) ~ (1 | g)", d), "Rescale"),
        (lambda d: fp.lmer("I(y + 1e7 * cos(g)) ~ x + sin(g) + (1 | g)", d), "exactly"),
        (lambda d: fp.marginal_effects(fp.glmer("count ~ h + (x | g)", d, "poisson")), "among the fixed"),
        (lambda d: fp.lmer("y ~ x + (1 | g)", d).anova(test="Chisq"), "partial_anova"),
        (lambda d: fp.lmer("y ~ x + (1 | g)", d).anova(refit=False), "several fits"),
        (lambda d: fp.lmer("y ~ x + (1 | g)", d).confint(n_boot=100), "bootstrap"),
        (lambda d: fp.glmer("count ~ x + (1 | g)", d, "poisson").summary(ddf="Satterthwaite"), "from lmer"),
        (lambda d: fp.glmer("y ~ (1 | g)", d), "lmer"),
        (lambda d: fp.glmer("count ~ (x | g)", d, "poisson", 5), "nAGQ=1"),
        (lambda d: fp.glmer("I(x > 0) ~ x + (1 | g)", d, "binomial"), "Separation"),
        (lambda d: fp.lmer("y ~ (x | g)", d).predict(d, re_form="~ (1 | g)"), r"1 \+ x \| g"),
        (lambda d: fp.lmer("y ~ (1 | g)", d).predict(d, "prediction", method="conformal"), "theory"),
        (lambda d: fp.lmer("y ~ (1 | g)", d).predict(d, "confidence", method="bootstrap"), "theory"),
        (lambda d: fp.lmer("log(y + 9) ~ (1 | g)", d).predict(d, type="mean"), "original"),
        (lambda d: fp.inverse_predict(fp.lmer("y ~ x + (1 | g)", d), 1), "Hold each"),
        (lambda d: r.cv_glm(d, fp.lmer("y ~ (1 | g)", d)), "split the groups"),
        (lambda d: fp.lmer("y ~ (1 | g)", d).anova(fp.lmer("y ~ x + (1 | g)", d), refit=False), "same fixed"),
    ],
)
def test_refusals_name_the_cause(call, words):
    with pytest.raises(fp.FormulapiError, match=words):
        call(grouped())


@pytest.mark.parametrize("offset", [1e6, 1e9])
def test_the_profile_of_an_intercept_moves_with_the_response(offset):
    data = grouped(groups=100)
    plain, moved = (r.lmer("y ~ x + (1 | g)", data.assign(y=data.y + own)).confint() for own in (0, offset))
    moved.loc["(Intercept)"] -= offset
    np.testing.assert_allclose(moved, plain, atol=1e-5)
