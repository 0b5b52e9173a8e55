import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.model_selection import LeaveOneOut

import formulapi as fp

INFERT = fp.data("infert")
FIT = fp.glm("case ~ spontaneous + induced", "binomial", INFERT)


def test_grouped_trials_give_what_their_individuals_give():
    table = INFERT.groupby(["spontaneous", "induced"]).case.agg(["sum", "size"]).set_axis(["k", "n"], axis=1)
    grouped = fp.glm("cbind(k, n - k) ~ spontaneous + induced", "binomial", table.reset_index())
    for newdata in (None, table.reset_index()):
        np.testing.assert_allclose(fp.roc(grouped, newdata).corrected_interval, fp.roc(FIT).corrected_interval)
    np.testing.assert_allclose(fp.pseudo_r_squared(grouped), fp.pseudo_r_squared(FIT), rtol=1e-6)
    for part in ("groups", "coefficients", "smooth"):
        np.testing.assert_allclose(*(getattr(fp.calibration(fit), part) for fit in (grouped, FIT)), atol=1e-5)


def test_the_null_model_has_the_fit_s_rows_and_offset():
    data = INFERT.assign(age=INFERT.age.where(INFERT.index % 5 > 0))
    fit = fp.glm("case ~ age + offset(induced / 3)", "binomial", data)
    assert fp.pseudo_r_squared(fit)["mcfadden"] == pytest.approx(1 - fit.deviance / fit.null_deviance)


def test_vectors_are_paired_by_label_and_missing_ones_dropped():
    outcomes = pd.Series(["well", "ill", None, "ill", "well", "ill"], list("abcdef"))
    scores = pd.Series([3, 1, 9, np.nan, 2, 2], list("abcdef"))
    found = fp.roc(outcomes, scores)
    assert (found.auc, found.cases, found.controls) == (0.875, 2, 2)
    assert "a case is 'well'" in str(found)
    with pytest.raises(fp.FormulapiError):
        fp.roc(outcomes.reset_index(drop=True), scores.reset_index(drop=True)[::-1])


@pytest.mark.parametrize(("spread", "shift"), [(1, 1), (1, 3), (1, 30), (1, -30), (9, 0)])
def test_the_interval_of_the_area_is_the_further_of_two(spread, shift):
    outcomes, theta = np.arange(50) < 10, np.linspace(0, 1, 100_001)
    found = fp.roc(outcomes, np.random.default_rng(3).normal(shift * outcomes, np.where(outcomes, spread, 1)))
    variance = theta * (1 - theta) * (1 + 24 * (1 - theta) / (2 - theta) + 24 * theta / (1 + theta)) / 400
    by_score = (found.auc - theta) ** 2 <= 1.959964**2 * variance
    with np.errstate(all="ignore"):
        by_logit = abs(logit(found.auc) - logit(theta)) * found.auc * (1 - found.auc) <= 1.959964 * found.auc_se
    np.testing.assert_allclose(found.corrected_interval, theta[by_score | by_logit][[0, -1]], atol=2e-5)


def test_a_perfect_ranking_has_no_delong_interval_and_no_slope():
    outcomes, chances = [0, 0, 1, 1], [0, 0.2, 0.7, 1]
    assert np.isnan(fp.roc(outcomes, chances).auc_interval).all()
    assert fp.calibration(outcomes, chances).coefficients.isna().all(axis=1).tolist() == [False, True]


@pytest.mark.parametrize("function", [fp.multinom, lambda formula, data: fp.glm(formula, "binomial", data)])
def test_cross_validation_has_scikit_learn_s_scores(function):
    labels, y = np.arange(248) % 4, INFERT.case.to_numpy()
    found = fp.cross_validate(function("case ~ spontaneous + age", INFERT), labels)
    p = pd.DataFrame(found.predictions).to_numpy()[:, -1]
    expected = [metrics.log_loss(y, p), metrics.brier_score_loss(y, p), np.mean((p > 0.5) != y)]
    np.testing.assert_allclose([found.log_loss, found.brier, found.error_rate], expected)
    folds = [labels == fold for fold in range(4)]
    areas, pairs = np.array([[metrics.roc_auc_score(y[f], p[f]), y[f].sum() * (1 - y[f]).sum()] for f in folds]).T
    assert found.auc == pytest.approx(np.average(areas, weights=pairs))
    assert "Brier score" in str(found)


def test_the_auc_of_several_classes_is_hand_and_till_s():
    iris, labels = fp.data("iris"), np.arange(150) % 2
    found = fp.cross_validate(fp.lda("Species ~ Sepal.Width", iris), labels)
    y, p = iris.Species.cat.codes.to_numpy(), found.predictions.to_numpy()
    areas = [metrics.roc_auc_score(y[labels == fold], p[labels == fold], multi_class="ovo") for fold in (0, 1)]
    assert found.auc == pytest.approx(np.mean(areas))
    assert found.brier == pytest.approx(np.square(p - np.eye(3)[y]).sum(axis=1).mean())


@pytest.mark.parametrize("folds", [None, 31, LeaveOneOut()])
def test_leaving_one_out_does_not_rank_a_useless_model_below_chance(folds):
    assert fp.cross_validate(fp.glm("case ~ 1", "binomial", INFERT[::8]), folds).auc == 0.5


def test_the_plots_draw_the_tables():
    curve, groups = fp.roc(FIT), fp.calibration(FIT, groups=4)
    ax = curve.plot(label="$a$").axes[0]
    fp.roc(INFERT.case, INFERT.age).plot(ax, label="age")
    np.testing.assert_allclose(ax.lines[1].get_xydata().T, [1 - curve["specificity"], curve["sensitivity"]])
    assert [text.get_text()[:12] for text in ax.get_legend().get_texts()] == ["$a$: AUC 0.7", "age: AUC 0.5"]
    np.testing.assert_allclose(groups.plot().axes[0].lines[-1].get_xydata(), groups[["predicted", "observed"]])


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: fp.roc(fp.lm("case ~ age", INFERT)), "binomial"),
        (lambda: fp.roc(FIT, INFERT[:80]), "two without"),
        (lambda: fp.roc(fp.glm("case ~ age", "quasibinomial", INFERT, weights="age / 7")), "whole numbers"),
        (lambda: fp.roc(FIT.fitted, INFERT.case), "two kinds"),
        (lambda: fp.calibration(INFERT.case, FIT.predict()), "probabilities"),
        (lambda: fp.pseudo_r_squared(fp.lm("case ~ age", INFERT)), "classes or counts"),
    ],
)
def test_what_has_no_such_measure_is_refused(attempt, words):
    with pytest.raises(fp.FormulapiError, match=words):
        attempt()


def test_the_null_model_has_an_intercept_however_the_fit_is_coded():
    for fit in (
        fp.glm("case ~ education + induced", "binomial", INFERT),
        fp.glm("parity ~ education", "poisson", INFERT),
        fp.multinom("induced ~ education", INFERT),
    ):
        np.testing.assert_allclose(fp.pseudo_r_squared(fit.update(". ~ . - 1")), fp.pseudo_r_squared(fit), rtol=1e-6)


def test_new_rows_of_an_unknown_class_are_refused():
    with pytest.raises(fp.FormulapiError, match="not seen"):
        fp.roc(fp.lda("case ~ spontaneous", INFERT), INFERT.assign(case=INFERT.case.mask(INFERT.age > 40, 9)))


def test_certain_predictions_do_not_set_the_calibration_slope():
    outcomes, chances = INFERT.case.to_numpy(), FIT.fitted.to_numpy()
    right, wrong = (fp.calibration(np.append(outcomes, [0, 1]), np.append(chances, ends)) for ends in ([0, 1], [0, 0]))
    np.testing.assert_allclose(right.coefficients["Estimate"], [0, 1], atol=1e-6)
    assert wrong.coefficients.isna().all(axis=None)
    tiny = fp.calibration(np.append(outcomes, 1), np.append(chances, 1e-30))
    table = {"y": np.append(outcomes, 1), "p": np.append(chances, 1e-30)}
    np.testing.assert_allclose(
        tiny.coefficients["Estimate"]["Slope"],
        fp.glm("y ~ log(p / (1 - p))", "binomial", table).coef.iloc[1],
        rtol=1e-5,
    )


def test_a_table_of_frequencies_is_not_taken_for_its_individuals():
    table = INFERT[["spontaneous", "induced", "case"]].value_counts().reset_index(name="n")
    binary = fp.glm("case ~ spontaneous + induced", "binomial", table, weights="n")
    for fit in (binary, fp.glm("induced ~ case", "poisson", table, weights="n")):
        for check in (fp.cross_validate, fp.simulated_residuals):
            with pytest.raises(fp.FormulapiError, match="a row for each"):
                check(fit)
    assert fp.cross_validate(binary, np.arange(len(table)) % 3).folds == 3


def test_the_classes_of_multinom_have_marginal_effects_that_cancel():
    effects = fp.marginal_effects(fp.multinom("induced ~ age", INFERT)).to_frame()["estimate"]
    assert effects.abs().min() > 0 and effects.sum() == pytest.approx(0, abs=1e-9)


def test_calibration_settles_where_the_deviance_is_all_rounding():
    for seed in range(40):
        log_odds = np.random.default_rng(seed).uniform(20, 30, 6) * [-1, -1, -1, 1, 1, 1]
        intercept = fp.calibration(log_odds > 0, expit(log_odds)).coefficients.loc["Intercept", "Estimate"]
        # The score equation, where each chance of an error is exp(-|log odds|).
        balance = np.log(np.exp(-log_odds[3:]).sum() / np.exp(log_odds[:3]).sum()) / 2
        assert intercept == pytest.approx(balance, abs=0.05), seed
