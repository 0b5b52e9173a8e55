"""Absorbed effects against lm and glm on dummies, by each route of the solver."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi.models.panel.solver import absorber, codes, systems

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


def jobs(seed, moving=0.5, islands=1, rows=400, workers=70, firms=12):
    """Workers move only within their island, and a rare mover only to the next firm."""
    random = np.random.default_rng(seed)
    worker = random.integers(workers, size=rows)
    steps = np.where(random.random(rows) < moving, 1 if moving < 0.1 else random.integers(firms, size=rows), 0)
    firm = (worker % firms + islands * steps) % firms
    x, x2, noise = random.normal(size=(3, rows)) + random.normal(size=workers)[worker] / 2
    columns = {
        "worker": worker,
        "firm": firm,
        "year": (worker % 2) * 3 + random.integers(3, size=rows),
        "x": x,
        "x2": x2,
    }
    counts = random.poisson(np.exp(1.5 + x / 4))
    return pd.DataFrame(columns | {"y": x + firm + noise, "k": counts, "w": random.uniform(0.2, 5, rows)})


def dummies(effects):
    return " + ".join(":".join(f"factor({name})" for name in term.split("^")) for term in effects.split(" + "))


@pytest.mark.parametrize(
    ("effects", "moving", "islands"),
    [
        ("worker + firm", 0.5, 1),
        ("firm + worker", 0.04, 1),
        ("worker + firm", 0.5, 3),
        ("year + worker + firm", 0.3, 2),
        ("firm^year + worker", 0.04, 2),
    ],
)
def test_feols_is_lm_on_dummies(route, effects, moving, islands):
    data, weights = jobs(len(effects), moving, islands), None if islands == 3 else "w"
    fit = fp.feols(f"y ~ x + x2 | {effects}", data, weights=weights, fixef_rm="none")
    plain = fp.lm(f"y ~ {dummies(effects)} + x + x2", data, weights=weights)
    assert fit.df_residual == plain.df_residual
    assert_allclose(fit.summary().coefficients, plain.summary().coefficients.loc[["x", "x2"]], rtol=1e-7)
    assert_allclose(fit.residuals, plain.residuals, atol=1e-8)
    assert_allclose([fit.aic, fit.summary().adj_r_squared], [plain.aic, plain.summary().adj_r_squared])
    new = data[:40] if "^" in effects else data[:40].assign(firm=data.firm[40:80].to_numpy())
    expected = plain.predict(new, "prediction")
    assert expected["fit"].isna().any() or islands == 1 or "^" in effects
    assert_allclose(fit.predict(new, "prediction"), expected, rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize(
    ("family", "response"), [("poisson", "k"), ("Gamma(link = log)", "w"), ("binomial", "cbind(k, 4)")]
)
def test_feglm_is_glm_on_dummies(route, family, response):
    data = jobs(1, islands=2)
    fit = fp.feglm(f"{response} ~ x + offset(x2 / 9) | worker + firm", data, family, fixef_rm="none")
    if family == "binomial":  # the default corrects its slopes
        fit = fit.update(small_sample=False, ssc={"K_adj": False, "K_exact": True})
    plain = fp.glm(f"{response} ~ {dummies('worker + firm')} + x + offset(x2 / 9)", family, data, epsilon=1e-14)
    assert_allclose(fit.summary().coefficients, plain.summary().coefficients.loc[["x"]], rtol=2e-4)
    assert_allclose([fit.deviance, fit.aic], [plain.deviance, plain.aic])
    options = {"interval": "confidence", "se_fit": True, "type": "link"}
    assert_allclose(fit.predict(data[:9], **options), plain.predict(data[:9], **options), atol=1e-5)


def test_the_effects_add_up_to_the_predictions_and_are_zero_once_in_each_island():
    data = jobs(2, islands=3)
    fit = fp.feols("y ~ x | worker + firm", data, fixef_rm="none")
    effects = fit.fixef()
    total = sum(effects[name][data[name].astype(str)].to_numpy() for name in effects) + fit.coef["x"] * data.x
    assert_allclose(total, fit.fitted)
    assert (effects["firm"] == 0).sum() == 3


def test_a_long_chain_of_firms_is_solved_and_an_unfinished_search_is_an_error(monkeypatch):
    random, worker = np.random.default_rng(0), np.arange(9000) // 3
    firm, x = worker + (np.arange(9000) % 3 == 0), random.normal(size=9000)
    data = pd.DataFrame({"worker": worker, "firm": firm, "x": x, "y": 2 * x + np.sqrt(firm), "size": np.sin(firm)})
    fit = fp.feols("y ~ size + x | worker + firm", data, fixef_rm="none")
    assert fit.coef.to_dict() == pytest.approx({"x": 2})
    assert np.abs(fit.residuals).max() < 1e-7
    monkeypatch.setattr(systems, "_MOST_ENVELOPE", 0)
    monkeypatch.setattr(systems, "_MOST_STEPS", 50)
    with pytest.raises(fp.FormulapiError, match="did not converge"):
        fit.update()


def test_the_rank_of_three_large_factors_is_found_from_their_pairs(monkeypatch):
    data = jobs(3, islands=2).assign(sector=lambda d: d.firm % 4)
    expected = fp.lm(f"y ~ x + {dummies('worker + firm + sector')}", data).df_residual
    monkeypatch.setattr(absorber, "_FEW_LEVELS", 0)
    monkeypatch.setattr(absorber, "_RANKED_LEVELS", 0)
    assert fp.feols("y ~ x | sector + firm + worker", data, fixef_rm="none").df_residual == expected


def test_an_absorbed_predictor_is_dropped_by_name_whatever_the_scales():
    data = jobs(4).assign(
        age=lambda d: 1.7e9 + d.year - d.worker / 7, tiny=lambda d: d.x2 / 1e12, far=lambda d: d.x + 1e9
    )
    with pytest.warns(fp.FormulapiWarning, match="Dropped 'age'|Dropped `age`"):
        fit = fp.feols("y ~ age + tiny + far | worker + year", data)
    assert fit.dropped == ["age"]
    assert_allclose(fit.coef, fp.feols("y ~ x2 + x | worker + year", data).coef * [1e12, 1], rtol=1e-6)
    assert fit.predict(data[:2].assign(age=data.age[:2] + np.arange(2))).isna().tolist() == [False, True]


def test_singletons_go_in_turn_and_keep_their_place_in_results():
    extra = pd.DataFrame({"worker": [900, 901, 901], "firm": [90, 90, 1], "x": [1, 2, 3], "y": [3, 1, 2]})
    whole = jobs(5).groupby("worker").filter(lambda rows: len(rows) > 1)
    data = pd.concat([whole, extra], ignore_index=True)
    fit = fp.feols("y ~ x | worker + firm", data, na_action="na.exclude")
    assert fit.removed == {"singletons": 3}
    assert fit.residuals.isna().tolist() == fit.predict(data).isna().tolist() == [False] * len(whole) + [True] * 3


@pytest.mark.parametrize(
    "kind", [int, float, str, "category", lambda ids: ids + 2**60, lambda ids: pd.to_datetime(ids, unit="D")]
)
def test_any_kind_of_label_names_a_group_and_an_unseen_one_is_refused(kind):
    def labelled(data):
        return data.assign(firm=data.firm.astype(kind) if kind in (int, float, str, "category") else kind(data.firm))

    data = jobs(6)
    fit = pickle.loads(pickle.dumps(fp.feols("y ~ x | firm", labelled(data))))
    assert_allclose(fit.predict(labelled(data[:5])), fp.lm("y ~ x + factor(firm)", data).predict(data[:5]))
    assert len(set(fit.fixef()["firm"].index)) == 12
    with pytest.raises(fp.FormulapiError, match="has not seen"):
        fit.predict(labelled(data[:1].assign(firm=99)))


@pytest.mark.parametrize("family", ["poisson", "logit", "probit"])
def test_separated_rows_go_with_the_term_that_only_they_inform(family):
    data = jobs(7).assign(k=lambda d: (d.k > 4) * (d.x2 < 1), high=lambda d: 1.0 * (d.x2 >= 1))
    with pytest.warns(fp.FormulapiWarning, match="Separation"):
        fit = fp.feglm("k ~ x + high | year", data, family)
    assert fit.dropped == ["high"]
    assert_allclose(fit.coef, fp.feglm("k ~ x | year", data, family, subset="high == 0").coef)


def test_a_zero_that_alone_links_two_islands_leaves_the_slope_alone():
    data = jobs(8, islands=2)
    bridge = pd.concat([data, data[data.worker == 0][:1].assign(firm=1, k=0)], ignore_index=True)
    expected = fp.fepois("k ~ x | worker + firm", data)
    for small_sample in (True, False):
        fit = fp.fepois("k ~ x | worker + firm", bridge, small_sample=small_sample)
        assert_allclose(fit.coef, expected.coef, rtol=1e-6)
        assert fit.nobs == expected.nobs + (not small_sample)


def test_a_maximum_at_the_edge_of_the_means_is_an_error():
    with pytest.raises(fp.FormulapiError, match="did not converge"):
        fp.feglm("I(k * (x > 0)) ~ x | year", jobs(9), fp.poisson("identity"))


@pytest.mark.parametrize("vcov", ["~ firm", "~ year", "HC2", "HC3"])
def test_corrected_covariances_are_those_of_lm_on_dummies(vcov):
    data = jobs(10)
    fit = fp.feols("y ~ x + x2 | firm + year", data, vcov, weights="w")
    plain = fp.lm(f"y ~ {dummies('firm + year')} + x + x2", data, weights="w")
    expected = fp.coef_ci(plain, ["x", "x2"], vcov=vcov)
    assert_allclose(fit.confint(), expected)
    assert_allclose(fit.update(vcov=None).confint(vcov=vcov), expected)
    assert ("CR2, with Bell-McCaffrey df" in str(fit)) == ("~" in vcov)


def test_hetero_is_hc2():
    fit = fp.feols("y ~ x | firm + year", jobs(11), "hetero")
    assert_allclose(fit.vcov(), fit.vcov("HC2"))


@pytest.mark.parametrize("vcov", ["~ worker", "~ firm + worker"])
def test_many_light_clusters_get_lm_s_correction_too(vcov):
    data = jobs(17, rows=8000, workers=2500)
    assert_allclose(fp.feols("y ~ x", data, vcov).confint(), fp.lm("y ~ x", data).confint(vcov=vcov))


def test_the_bound_on_the_df_of_a_large_fit_gives_the_exact_intervals_to_five_digits():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(7000, 21))).add_prefix("x")
    data["rare"] = (data.index < 3) * 1
    formula = f"x0 ~ {' + '.join(data.columns[1:])}"
    found, exact = fp.feols(formula, data, "hetero").confint(), fp.lm(formula, data).confint(vcov="~ seq_along(x0)")
    assert_allclose(np.diff(found), np.diff(exact), rtol=1e-5)


def test_many_effects_that_cross_the_clusters_still_count():
    data = jobs(12, rows=900, workers=400, moving=1)
    fit = fp.feols("y ~ x | worker", data, cluster="~ firm")
    plain = fp.lm("y ~ factor(worker) + x", data)
    assert fit.tidy()["std_error"].item() == pytest.approx(plain.vcov().loc["x", "x"] ** 0.5, rel=0.3)
    data = data[data.duplicated("worker", keep=False)]
    within = data[["x", "y"]] - data.groupby("worker")[["x", "y"]].transform("mean")
    worker, firm, x = data.worker.to_numpy(), data.firm.to_numpy(), within.x.to_numpy()
    hat = (worker[:, None] == worker) / (worker[:, None] == worker).sum(axis=0)
    lost = x @ (hat * (firm[:, None] == firm)) @ x / (x @ x)
    demeaned = fp.lm("y ~ 0 + x", within.assign(firm=firm)).tidy(vcov="~ firm")
    assert_allclose(fit.tidy().std_error, demeaned.std_error / np.sqrt(1 - lost))


@pytest.mark.parametrize(("effects", "vcov"), [("worker", "~ firm"), ("worker + firm", "hetero")])
def test_a_regressor_that_varies_only_in_short_spells_gets_their_leverage(effects, vcov):
    random, worker = np.random.default_rng(0), np.repeat(np.arange(400), [2] * 300 + [20] * 100)
    x, y, w = random.normal(size=(3, len(worker)))
    firm = np.where((worker < 300) & (vcov == "hetero"), worker, random.integers(300, size=len(worker)))
    data = pd.DataFrame({"worker": worker, "firm": firm, "x": x * (worker < 300), "y": y, "w": np.exp(w / 4)})
    fit = fp.feols(f"y ~ x | {effects}", data, weights="w")
    plain = fp.lm("y ~ factor(worker) + x", data, weights="w")
    exact = fit.tidy(vcov="HC2") if vcov == "hetero" else plain.tidy(vcov=vcov)
    assert fit.tidy(vcov=vcov).std_error.item() == pytest.approx(exact.std_error.iloc[-1], rel=0.04)


def test_hetero_with_two_periods_is_nearly_clustering_by_unit():
    data = jobs(13).assign(unit=np.arange(400) // 2)
    found, exact = (fp.feols("y ~ x | unit", data, vcov).summary().coefficients for vcov in ("hetero", "~ unit"))
    assert_allclose(found[["Std. Error", "df"]], exact[["Std. Error", "df"]], rtol=0.02)


def test_an_update_keeps_the_effects_as_they_are_written():
    fit = fp.feols("y ~ x | firm^year + worker", jobs(13), "cluster").update(". ~ . + x2^2")
    assert fit.formula == "y ~ x + I(x2^2) | firm^year + worker"
    assert "Clustered (firm^year)" in str(fit)


def test_a_wald_test_needs_the_same_effects():
    with pytest.raises(fp.FormulapiError, match="with some coefficients left out"):
        fp.feols("y ~ x | year", jobs(0)).anova(fp.feols("y ~ x + x2 | firm", jobs(0)))


def test_the_event_study_draws_each_level_with_its_interval():
    fit = fp.feols("y ~ x + i(year, x2, ref = 2) | firm + year", jobs(14), cluster="~ firm")
    axes = fit.plot_event_study().axes[0]
    (points,) = (line.get_xydata() for line in axes.lines if line.get_gid() == "estimate")
    assert_allclose(points, np.column_stack([range(6), np.insert(fit.coef.to_numpy()[1:], 2, 0)]))
    assert_allclose(np.delete(np.array(axes.collections[0].get_segments())[:, :, 1], 2, 0), fit.confint()[1:])


def test_a_table_of_models_shows_effects_clusters_and_first_stages():
    data = jobs(15).assign(z=lambda d: d.x + d.w / 3)
    plain, absorbed = fp.lm("y ~ x", data), fp.feols("y ~ 1 | firm + year | x ~ z", data, cluster="~ worker")
    table = fp.compare_models(plain, absorbed, labels={"Fixed effects: year": "Years"})
    assert table.coef.loc["x", "absorbed"] == absorbed.coef["fit_x"]
    rows = table.to_frame().loc[""]
    assert rows.loc["Fixed effects: firm"].tolist() == [0, 1]
    assert rows.loc["Clusters: worker", "absorbed"] == data.worker.nunique()
    first = fp.feols("x ~ z | firm + year", data, cluster="~ worker").tidy()["statistic"].item()
    assert rows.loc["First-stage F: x", "absorbed"] == pytest.approx(first**2)
    assert ["Years", "No", "Yes"] in [line.split() for line in str(table).splitlines()]
    assert "clustered by worker" in table.to_latex()


def test_clusters_given_as_values_leave_no_unused_row_in_a_pickle():
    data = jobs(16)
    fit = fp.feols("y ~ x | year", data, cluster=["SECRET", *data.firm.astype(str)[1:]], subset="-1")
    assert b"SECRET" not in pickle.dumps(fit)
    assert_allclose(pickle.loads(pickle.dumps(fit)).vcov(), fit.vcov())


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x | firm[x2]", {}, "absorbed slopes"),
        ("y ~ x | w", {}, "predict each one perfectly"),
        ("y ~ x | firm | x ~ x2", {}, "is endogenous"),
        ("y ~ 1 | firm | x ~ I(firm + 1)", {}, "fixed effects explain"),
        ("y ~ i(year, ref = 99) | firm", {}, "the levels are"),
        ("y ~ x", {"vcov": "cluster"}, "too few"),
        ("y ~ x", {"vcov": "NW"}, "must be"),
        ("y ~ x", {"vcov": "hetero", "cluster": "firm"}, "Leave one out"),
        ("y ~ x", {"cluster": "~ frim"}, "firm"),
        ("y ~ x", {"ssc": {"K_fixef": "some"}}, "nonnested"),
        ("y ~ rank(x)", {"subset": "x > 0"}, "Filter the data first"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.feols(formula, jobs(0), **options)


def test_too_many_levels_in_lm_point_here():
    with pytest.raises(fp.FormulapiError, match="feols"):
        fp.lm("y ~ factor(id)", {"y": np.arange(6000.0), "id": np.arange(6000)})


@pytest.mark.parametrize(("fewest", "mark_count"), [(2, 0), (1, 1), (2, 2)])
def test_removal_level_by_level_leaves_the_rows_that_sweeps_do(monkeypatch, fewest, mark_count):
    random = np.random.default_rng(0)
    factors = [codes.Codes.of(random.integers(size, size=600), size) for size in (150, 100, 40)]
    marks = list((random.random((mark_count, 600)) < 0.5).astype(float))
    swept = codes.informative_rows(factors, fewest, marks)
    monkeypatch.setattr(codes, "_MOST_SWEEPS", 1)
    assert 0 < len(swept) < 600
    assert codes.informative_rows(factors, fewest, marks).tolist() == swept.tolist()


def test_a_long_chain_of_singletons_goes_whole():
    data, links = jobs(3), np.arange(50_000)
    chain = pd.DataFrame({"worker": 100 + links // 2, "firm": 11 + (links + 1) // 2, "x": np.sin(links), "y": 1.0})
    fit, expected = (fp.feols("y ~ x | worker + firm", each) for each in (pd.concat([data, chain]), data))
    assert fit.nobs == expected.nobs
    assert_allclose(fit.coef, expected.coef)


def test_negative_eigenvalues_are_zeroed_whatever_the_units():
    data = jobs(4).assign(half=lambda data: data.firm % 2, third=lambda data: data.year % 3)
    fits = [fp.feols("y ~ x + x2 + w + k | worker", data.assign(x=data.x * s), "~ half + third") for s in (1, 1e-6)]
    assert abs(np.linalg.eigvalsh(fits[0].vcov())[0]) < 1e-12
    assert_allclose(np.diag(fits[0].vcov()), np.diag(fits[1].vcov()) * [1e-12, 1, 1, 1])


@pytest.mark.parametrize(
    "fit",
    [
        lambda data: fp.feols("y ~ x", data),
        lambda data: fp.ivreg("y ~ x | w | x2", data),
        lambda data: fp.plm("y ~ x", data, index="worker", model="random"),
    ],
)
def test_a_predictor_far_from_zero_gives_the_same_intervals_or_a_refusal(fit):
    near, far = jobs(5), jobs(5).eval("x = x + 1e9")
    assert_allclose(*(fit(each).predict(each, interval="confidence") for each in (far, near)), atol=1e-4)
    with pytest.raises(fp.FormulapiError, match="too few digits"):
        fit(far).predict(far, interval="confidence", vcov="HC1")


def test_a_power_of_a_sum_is_refused_for_its_two_readings():
    with pytest.raises(fp.FormulapiError, match=r"I\(\(x \+ x2\)\^2\)"):
        fp.feols("y ~ (x + x2)^2 | firm", jobs(1))


def test_each_clustered_prediction_has_its_own_degrees_of_freedom():
    data = jobs(6)
    expected = fp.lm("y ~ x", data).predict(data, interval="confidence", vcov="~ firm")
    assert_allclose(fp.feols("y ~ x", data, "~ firm").predict(data, interval="confidence"), expected)
