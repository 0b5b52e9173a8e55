import itertools
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import formulapi as fp
from formulapi import r
from formulapi.models.survival.concordance import count_pairs
from formulapi.models.survival.response import FollowUp
from formulapi.models.survival.risk_sets import RiskSets, ranked
from tests.models.contract import ModelContract
from tests.models.survival.examples import survival_data

DATA = survival_data()
FIT = fp.coxph("Surv(y, dead) ~ x + g", DATA)


@pytest.mark.filterwarnings("ignore:The model has no intercept")
class TestContract(ModelContract):
    example = staticmethod(survival_data)
    link_options: ClassVar = {"reference": "zero"}

    def fit(self, data, **options):
        return fp.coxph("Surv(y, dead) ~ x + g", data, **options)


def random_sets(seed, rows=60):
    random = np.random.default_rng(seed)
    stop = random.integers(1, 15, rows).astype(float)
    rows_at_risk = FollowUp(stop - random.integers(1, 12, rows), stop, random.random(rows) < 0.6)
    strata, weights = random.integers(0, 3, rows), random.integers(0, 4, rows) / 2
    return rows_at_risk, strata, weights, RiskSets.of(rows_at_risk, strata, 3, weights)


@pytest.mark.parametrize("by_halves", [False, True])
def test_running_sums_are_those_over_each_risk_set(by_halves):
    (start, stop, _), strata, weights, sets = random_sets(1)
    members = (start < sets.times[:, None]) & (sets.times[:, None] <= stop) & (strata == sets.strata[:, None])
    columns = np.random.default_rng(2).random((60, 2))
    assert_allclose(sets.at_risk(weights, columns, by_halves), members * weights @ columns)
    assert_allclose(sets.over_follow_up(sets.times, by_halves), sets.times @ members)


@pytest.mark.parametrize("seed", range(5))
def test_the_pairs_are_those_counted_one_by_one(seed):
    (start, stop, is_event), strata, weights, sets = random_sets(seed)
    risks = np.random.default_rng(seed).integers(0, 9, 60).astype(float)
    outlives = (stop > stop[:, None]) | ((stop == stop[:, None]) & ~is_event)
    is_pair = is_event[:, None] & outlives & (start < stop[:, None]) & (strata == strata[:, None])
    pairs, signs = is_pair * np.outer(weights, weights), np.sign(risks[:, None] - risks)
    found = count_pairs(sets, risks)
    assert_allclose(found.counts.sum(axis=0)[:3], [pairs[signs == sign].sum() for sign in (1, -1, 0)])
    shares = pairs * ((signs + 1) / 2 - found.concordance) / pairs.sum()
    assert_allclose(found.standard_error, np.linalg.norm(shares.sum(axis=0) + shares.sum(axis=1)))


def test_the_concordance_of_many_uncensored_rows_is_kendall_s_tau():
    x, noise = np.random.default_rng(1).normal(size=(2, 20_001))
    fit = fp.coxph("Surv(y) ~ x", {"y": np.argsort(np.argsort(x + noise)), "x": x})
    assert_allclose(fp.concordance(fit).concordance, (1 + stats.kendalltau(x, x + noise).statistic) / 2)
    order = np.argsort(-x - noise)
    risks = np.exp(fit.coef["x"] * x[order])
    assert_allclose(x.sum(), (np.cumsum(risks * x[order]) / np.cumsum(risks)).sum(), rtol=1e-7)  # the score is zero


def test_times_that_differ_by_rounding_are_tied_and_no_others():
    assert ranked(np.array([0.1 + 0.2, 0.3, 0.4]))[1].tolist() == [0, 0, 1]
    for times in (1e-12 * np.arange(1, 50), 1.7e9 + np.arange(49), 10.0 ** np.linspace(-6, 6, 49)):
        assert len(ranked(times)[0]) == 49


def test_late_entrants_of_far_higher_risk_cost_no_digits():
    later = DATA.assign(x=DATA.x + 80, entry=DATA.entry + 500, y=DATA.y + 500)
    both = fp.coxph("Surv(entry, y, dead) ~ x", pd.concat([DATA, later], ignore_index=True))
    assert_allclose(both.coef, fp.coxph("Surv(entry, y, dead) ~ x", DATA).coef, rtol=1e-7)


def test_exact_ties_sum_over_every_subset():
    data = DATA.head(30).assign(case=np.arange(30) % 5 < 2, matched=np.arange(30) // 10)

    def loglik(slope):
        sets = [(each.x.to_numpy() * slope, each.case.to_numpy()) for _, each in data.groupby("matched")]
        return sum(e[c].sum() - special.logsumexp([sum(s) for s in itertools.combinations(e, 4)]) for e, c in sets)

    fit = fp.clogit("case ~ x + strata(matched)", data)
    best, step = fit.coef["x"], 1e-3
    assert_allclose([best, fit.loglik], [optimize.minimize_scalar(lambda b: -loglik(b)).x, loglik(best)], atol=1e-7)
    assert_allclose(1 / fit.vcov(), (2 * loglik(best) - loglik(best + step) - loglik(best - step)) / step**2, rtol=1e-5)


def test_exact_ties_of_thousands_give_the_conditional_odds_ratio():
    table = np.array([[1300, 700], [1100, 900]])
    data = {"case": np.repeat([1, 0, 1, 0], table.ravel()), "x": np.repeat([1, 0], 2000), "one": 1}
    ratio = np.exp(fp.clogit("case ~ x + strata(one)", pd.DataFrame(data)).coef["x"])
    assert_allclose(ratio, stats.contingency.odds_ratio(table).statistic, rtol=1e-6)


def test_an_infinite_coefficient_is_named_and_the_others_are_those_without_its_rows():
    data = DATA.assign(dead=DATA.dead & (DATA.g != "c"))
    with pytest.warns(fp.FormulapiWarning, match="'gc' is infinite"):
        fit = fp.coxph("Surv(y, dead) ~ x + g", data)
    rest = fp.coxph("Surv(y, dead) ~ x + g", data, subset="g != 'c'")
    assert fit.coef["gc"] == -np.inf
    assert_allclose(fit.tidy().iloc[:2, 1:], rest.tidy().iloc[:, 1:], rtol=1e-6)
    assert "the coefficient of gc is infinite" in str(fit.summary())
    new = {"x": 3, "g": ["a", "c"]}
    expected = rest.predict({"x": 3, "g": "a"}, "confidence", times=20).iloc[0]
    assert_allclose(fit.predict(new, "confidence", times=20), [expected, [1, np.nan, np.nan]], rtol=1e-6)


def test_a_predictor_that_orders_all_events_is_named():
    with pytest.raises(fp.FormulapiError, match="'event' is infinite"):
        fp.coxph("Surv(event) ~ x + event", DATA)


def test_columns_that_no_risk_set_varies_in_are_aliased():
    data = pd.concat([DATA.assign(late=0), DATA.assign(late=1, entry=DATA.entry + 500, y=DATA.y + 500)])
    fit = fp.coxph("Surv(entry, y, dead) ~ late + site + x + I(2 * x + 1) + strata(site)", data)
    assert fit.coef.isna().tolist() == [True, True, False, True]
    assert_allclose(fit.coef["x"], fp.coxph("Surv(entry, y, dead) ~ x + strata(site)", DATA).coef["x"])
    assert fit.predict(data).notna().all()


def test_splitting_the_follow_up_changes_nothing():
    data = DATA.reset_index(names="id")
    halves = pd.concat([data.assign(entry=0, y=data.y / 2, dead=False), data.assign(entry=data.y / 2)])
    split, whole = (
        r.coxph("Surv(entry, y, dead) ~ x + g", halves, cluster="id"),
        r.coxph(FIT.formula, data, robust=True),
    )
    assert_allclose(split.vcov(), whole.vcov())
    assert_allclose(split.summary().concordance, whole.summary().concordance)
    assert_allclose(split.residuals_of("deviance", collapse="id")[data.id], whole.residuals_of("deviance"))


def test_survival_at_times_is_that_of_the_curves():
    fit, new = fp.coxph("Surv(y, dead) ~ x + strata(site)", DATA), DATA.head(3)
    for each in (fit, fit.update(small_sample=False)):
        found, curves = each.predict(new, "confidence", type="survival", times=[10, 20]), fp.survfit(each, new)
        expected = curves.summary([10, 20]).to_frame()[["surv", "lower", "upper"]]
        assert_allclose(found.to_numpy().reshape(6, 3), expected)
    assert fit.predict(new, times=1000).isna().all()
    assert 0.5 < fit.predict(new, "confidence", times=0.01)["lwr"].min() < 1
    assert_allclose(fit.predict(new, type="time"), curves.table["median"])


def test_the_size_of_sampling_weights_changes_no_interval():
    fits, new = [FIT.update(weights=f"w * {size}") for size in (0.001, 1000)], {"x": [2, 4], "g": "a"}
    assert_allclose(*(fit.predict(new, "confidence", times=[0.1, 20]) for fit in fits))
    assert_allclose(*(fit.predict(new, "prediction") for fit in fits))
    assert_allclose(*(fp.survfit(fit, new).lower for fit in fits))


def test_the_error_of_a_clustered_hazard_is_the_jackknife_s():
    data = pd.concat([DATA.assign(y=DATA.y + copy / 1000) for copy in range(3)], ignore_index=True)
    fit = fp.coxph("Surv(entry, y, dead) ~ x + strata(site)", data, ties="breslow", weights="w", cluster="family")
    new = {"x": [2, 4], "site": ["p", "q"]}

    def hazards(family):
        moved = fit.update(weights=data.w * (1 + 1e-5 * (data.family == family)))
        return moved.predict(new, type="expected", times=15).to_numpy()

    influence = (np.array([hazards(family) for family in range(30)]) - hazards(-1)) / 1e-5
    found = fit.predict(new, type="expected", times=15, se_fit=True).iloc[:, 1]
    assert_allclose(found, np.linalg.norm(influence, axis=0) * (30 / 29) ** 0.5, rtol=0.02)  # CR2 is a little larger


def test_the_hazard_before_the_first_event_is_not_certainly_zero():
    hazard, survival = (FIT.predict(DATA[:2], "confidence", type=each, times=0.1) for each in ("expected", "survival"))
    assert (hazard["upr"] > 0).all()
    assert_allclose(np.exp(-hazard["upr"]), survival["lwr"])


@pytest.mark.filterwarnings("ignore:The coefficient of 'gc' is infinite")
def test_an_infinite_coefficient_gets_no_robust_test():
    with pytest.raises(fp.FormulapiError, match="infinite coefficient"):
        FIT.update("Surv(y, dead & g != 'c') ~ .", cluster="family").anova()


def test_the_bootstrap_agrees_with_the_limits_of_the_survival():
    new = {"x": 3, "g": "a"}
    drawn = FIT.predict(new, "confidence", times=15, method="bootstrap", n_boot=100, seed=1)
    assert_allclose(drawn, FIT.predict(new, "confidence", times=15), atol=0.05)


def test_prediction_intervals_cover_new_times_and_open_where_the_follow_up_ends():
    new = survival_data(2000, seed=2)
    band = fp.coxph(FIT.formula, survival_data(600)).predict(new, "prediction", 0.8)
    assert 0.78 < new.event.between(band["lwr"], band["upr"]).mean() < 0.85
    short = fp.coxph("Surv(pmin(y, 15), dead & y < 15) ~ x", DATA).predict({"x": [1, 7]}, "prediction", 0.8)
    assert np.isinf(short["upr"]).tolist() == [True, False]
    assert np.isinf(short["fit"]).tolist() == [True, False]


def test_cross_validation_gives_the_concordance_within_folds():
    folds = np.arange(120) % 3
    counts = sum(fp.concordance(FIT.update(data=DATA[folds != k]), DATA[folds == k]).count for k in range(3))
    expected = (counts["concordant"] + counts["tied.x"] / 2) / counts[:3].sum()
    assert_allclose(fp.cross_validate(FIT, folds).concordance, expected)
    assert fp.cross_validate(FIT.update(cluster="family"), seed=1).folds == 10
    with pytest.raises(fp.FormulapiError, match="fewer folds"):
        fp.cross_validate(FIT.update(data=DATA[:25]), 25)


def test_a_robust_fit_is_that_with_clustered_errors_and_gets_no_likelihood_ratio():
    fit = FIT.update(cluster="family")
    assert_allclose(fit.tidy().iloc[:, 1:], FIT.tidy(vcov="~ family").iloc[:, 1:])
    assert "CR2" in str(fit.summary())
    assert_allclose(fit.anova()["Pr(>F)"]["g"], fit.update(". ~ x").anova(fit)["Pr(>F)"].iloc[1])
    with pytest.raises(fp.FormulapiError, match="not valid"):
        fp.drop1(fit, test="Chisq")


def test_anova_keeps_the_weights_and_the_offset():
    fit = fp.coxph("Surv(y, dead) ~ x + g + offset(w)", DATA, weights="count")
    assert_allclose(fit.anova()["loglik"], [fit.update(f". ~ {x} + offset(w)").loglik for x in ("1", "x", "x + g")])


def test_hazard_ratios_reach_the_tables():
    ratios = FIT.summary().conf_int
    assert_allclose(FIT.tidy(True, exponentiate=True)[["estimate", "conf_low", "conf_high"]], ratios.iloc[:, [0, 2, 3]])
    assert f"{ratios.iloc[0, 0]:.3f}" in str(fp.compare_models(FIT, FIT.update(". ~ x"), exponentiate=True))


def test_a_term_s_single_test_of_proportionality_does_not_depend_on_its_baseline():
    first, second = (
        fp.cox_zph(FIT.update(contrasts={"g": each}), singledf=True) for each in ("contr.sum", "contr.SAS")
    )
    assert_allclose(first.table, second.table)
    assert first["df"].tolist() == [1, 1, 3]
    assert first["chisq"]["g"] < fp.cox_zph(FIT)["chisq"]["g"]


def test_the_plot_of_proportionality_is_a_least_squares_line_for_two_df():
    test = fp.cox_zph(FIT)
    x, y = test.plot("x", df=2).axes[0].lines[0].get_data()
    assert_allclose(y, np.polyval(np.polyfit(test.x, test.y["x"], 1), x))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("Surv(y, count) ~ x", "not coded 0/1"),
        ("Surv(y, g) ~ x", "multi-state"),
        ("Surv(y, entry, dead) ~ x", "stop is not after the start"),
        ("Surv(y, dead, type = 'left') ~ x", "Use survreg"),
        ("Surv(y, dead, type = 'counting') ~ x", "two times and a status"),
        ("Surv(y / (x > 2), dead) ~ x", "infinite"),
        ("Surv(y, x > 9) ~ x", "no event"),
        ("y ~ x", "must be a survival time"),
        ("Surv(y, dead) ~ x + frailty.gamma(g)", "Frailty"),
        ("Surv(y, dead) ~ pspline(x)", "Penalised"),
        ("Surv(y, dead) ~ ridge(x, w)", "Penalised"),
        ("Surv(y, dead) ~ tt(x)", "Split the follow-up"),
        ("Surv(y, dead) ~ x + cluster(g) + cluster(site)", "twice"),
        ("Surv(y, dead) ~ x + strata(count + family)", "two readings"),
        ("Surv(y, dead) ~ x + cluster((count - family))", "two readings"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.coxph(formula, DATA)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FIT.update(cluster="~ family + count"), "add up the labels"),
        (lambda: FIT.update(". ~ . + strata(site)").predict(type="terms", reference="strata"), "one reference"),
        (lambda: FIT.update(ties="exact", weights="w"), "no weights"),
        (lambda: FIT.update(ties="exact", cluster="family"), "Efron"),
        (lambda: FIT.anova(FIT.update(". ~ . + strata(site)")), "same strata"),
        (lambda: fp.lr_test(FIT, FIT.update(". ~ x", ties="breslow")), "same strata and ties"),
        (lambda: FIT.predict(DATA, "prediction", type="risk"), "takes no `type`"),
        (lambda: FIT.predict(DATA, type="lp", times=3), "`times` goes with"),
        (lambda: FIT.update(". ~ . + strata(site)").predict({"x": 1, "g": "a", "site": "r"}), "has not seen"),
        (lambda: fp.survfit(fp.clogit("dead ~ x + strata(family)", DATA)), "matched sets"),
        (lambda: fp.marginal_effects(FIT), "only ratios"),
        (lambda: r.cv_glm(DATA, FIT, K=3), "concordance"),
        (lambda: fp.hat_values(FIT), "leverages"),
    ],
)
def test_what_makes_no_sense_is_refused(call, message):
    with pytest.raises(fp.FormulapiError, match=message):
        call()


def test_a_partial_likelihood_is_not_set_beside_a_full_one_unremarked():
    cox, weibull = (function("Surv(dist) ~ speed", fp.data("cars")) for function in (fp.coxph, fp.survreg))
    assert "Only some likelihoods are partial" in str(fp.compare_models(cox, weibull))
    assert "do not compare" not in str(fp.compare_models(cox, cox.update(". ~ log(speed)")))
    with pytest.warns(fp.FormulapiWarning, match="partial"):
        r.AIC(cox, weibull)


def test_rounding_in_the_strata_sums_does_not_hide_a_finite_maximum():
    for seed in range(40):
        random = np.random.default_rng(seed)
        x, g = random.uniform(1, 5, 90), random.choice(list("abc"), 90)
        data = pd.DataFrame({"x": x, "g": g, "time": 9 + 2 * x + random.normal(0, 0.6, 90)})
        fits = [fp.coxph("Surv(time) ~ x + strata(g)", rows) for rows in (data, data[::-1])]
        assert fits[0].coef["x"] == pytest.approx(fits[1].coef["x"])
