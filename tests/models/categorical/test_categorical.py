import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.model_selection import StratifiedKFold

import formulapi as fp
from formulapi.models.categorical.solver.cumulative import LATENT, Cumulative
from formulapi.models.categorical.solver.links import Multinomial
from tests.models.contract import ModelContract, example_data

GRADE = "cut(y + 3 * sin(100 * y), c(-Inf, 9, 12, Inf), labels = c('low', 'mid', 'top'))"
BOTH = pytest.mark.parametrize("model", [fp.polr, fp.multinom])


class TestPolr(ModelContract):
    def fit(self, data, **options):
        return fp.polr(f"{GRADE} ~ x + g", data, **options)


class TestMultinom(ModelContract):
    def fit(self, data, **options):
        return fp.multinom(f"{GRADE} ~ x + g", data, **options)


@pytest.fixture
def data():
    data = example_data()
    return data.assign(grade=np.digitize(data.y + 3 * np.sin(100 * data.y), [9, 12]))


def separated(model, *arguments, **options):
    with pytest.warns(fp.FormulapiWarning, match="Separation"):
        return model(*arguments, **options)


@pytest.mark.parametrize("link", [Multinomial(4), *(Cumulative(4, method) for method in LATENT)], ids=str)
@np.errstate(all="ignore")
def test_derivatives_are_those_of_the_log_probabilities(link):
    random = np.random.default_rng(1)
    columns, codes = np.column_stack([np.ones(40), random.normal(size=(40, 2))]), random.integers(4, size=40)
    weights, at = random.uniform(size=40), np.linspace(-1, 2, len(link.column_of_parameter(3)))

    def terms(parameters):
        return link.derivatives(columns, 0.3, parameters, codes, weights)

    def log_odds(parameters, place):
        return link.log_odds(link.predictors(columns, 0.3, parameters), place)

    def slopes(function):
        return np.transpose([(function(at + step) - function(at - step)) / 2e-6 for step in 1e-6 * np.eye(len(at))])

    own = np.array([log_odds(at, place)[0] for place in range(4)])[codes, np.arange(40)]
    assert terms(at).loglik == pytest.approx(-weights @ np.logaddexp(0, -own))
    np.testing.assert_allclose(terms(at).score, slopes(lambda each: terms(each).loglik), atol=1e-6)
    np.testing.assert_allclose(terms(at).information, -slopes(lambda each: terms(each).score), atol=1e-6)
    for place in range(4):
        gradient = link.gradient(columns, log_odds(at, place)[1])
        np.testing.assert_allclose(gradient, slopes(lambda each, k=place: log_odds(each, k)[0]), atol=1e-5)


def test_cauchit_reaches_the_maximum(data):
    fit = fp.polr("grade ~ x", data, method="cauchit")

    def misfit(parameters):
        cuts, mean = np.array([-np.inf, *parameters[1:], np.inf]), parameters[0] * data.x
        return -np.log(stats.cauchy.cdf(cuts[data.grade + 1], mean) - stats.cauchy.cdf(cuts[data.grade], mean)).sum()

    best = optimize.minimize(misfit, [1, 2, 4], method="Nelder-Mead", tol=1e-9)
    np.testing.assert_allclose([*fit.coef, *fit.zeta, -fit.loglik], [*best.x, best.fun], rtol=1e-6)


def test_two_classes_give_the_logistic_glm(data):
    formula = "I(grade > 0) ~ x + g + offset(w + 50)"
    fit, binary = fp.multinom(formula, data), fp.glm(formula.replace(" + 50", ""), "binomial", data, epsilon=1e-14)
    np.testing.assert_allclose(fit.coef + np.eye(4)[0] * 50, binary.coef, rtol=1e-6)
    np.testing.assert_allclose(fp.sandwich(fit), fp.sandwich(binary), rtol=1e-5)
    np.testing.assert_allclose(fit.predict(data, "confidence"), binary.predict(data, "confidence", type="resp"), 1e-5)


@BOTH
@pytest.mark.parametrize(("factor", "shift"), [(1e-20, 0), (1e20, 0), (1, 1e9)])
def test_units_do_not_matter(data, model, factor, shift):
    moved = data.assign(x=data.x * factor + shift)
    fit, plain = model("grade ~ x * g", moved), model("grade ~ x * g", data)
    np.testing.assert_allclose(fit.predict(moved, "confidence"), plain.predict(data, "confidence"), rtol=1e-5)
    name = fit.tidy()["term"].str.endswith("x").idxmax() + 1
    np.testing.assert_allclose(fit.confint(name) * factor, plain.confint(name), rtol=1e-5)


@BOTH
def test_an_aliased_column_has_no_coefficient_and_no_predictions_off_its_line(data, model):
    fit, plain = model("grade ~ x + twin", data.assign(twin=2 * data.x)), model("grade ~ x", data)
    np.testing.assert_allclose(fit.tidy(True).dropna().iloc[:, 1:], plain.tidy(True).iloc[:, 1:], rtol=1e-6)
    assert fit.aic == pytest.approx(plain.aic)
    assert fit.predict({"x": [2, 2], "twin": [4, 5]}).isna().tolist() == [False, True]


@pytest.mark.parametrize("method", LATENT)
def test_a_level_in_only_the_top_class_has_an_infinite_slope(data, method):
    data = data.assign(grade=data.grade.mask(data.g == "c", 2))
    fit, rest = separated(fp.polr, "grade ~ x + g", data, method=method), data[data.g != "c"]
    others = fp.polr("grade ~ x + g", rest, method=method)
    assert fit.coef["gc"] == np.inf
    np.testing.assert_allclose(fit.tidy(True).drop(2).iloc[:, 1:], others.tidy(True).iloc[:, 1:], rtol=1e-3)
    np.testing.assert_allclose(fit.predict(rest, "confidence"), others.predict(rest, "confidence"), rtol=1e-3)
    lower, upper = fit.confint("gc").iloc[0]
    held = fp.polr("grade ~ x + I(g == 'b') + offset(lower * (g == 'c'))", data, method=method, env={"lower": lower})
    assert (held.deviance - fit.deviance, upper) == (pytest.approx(3.841, rel=1e-3), np.inf)
    assert np.isinf(fp.emmeans(fit, "g")["emmean"]).tolist() == [False, False, True]


def test_an_empty_cell_makes_one_coefficient_infinite():
    table = {"g": list("aaabbb"), "y": list("uvwuvw"), "n": [10, 20, 5, 8, 4, 0]}
    fit = separated(fp.multinom, "y ~ g", table, weights="n")
    np.testing.assert_allclose(fit.coef, [np.log([2, 1 / 4]), [np.log(0.5), -np.inf]])
    np.testing.assert_allclose(fit.tidy()["std_error"][1], np.sqrt(1 / 10 + 1 / 20 + 1 / 8 + 1 / 4))
    np.testing.assert_allclose(fit.predict({"g": "b"}, type="probs"), [[2 / 3, 1 / 3, 0]], atol=1e-9)
    assert np.isfinite(fit.confint("w:gb")).to_numpy().tolist() == [[False, True]]


def test_the_classes_that_overlap_keep_their_logistic_fit():
    iris = fp.data("iris")
    fit, pair = separated(fp.multinom, "Species ~ .", iris), fp.glm("Species ~ .", "binomial", iris[50:])
    assert fit.deviance == pytest.approx(pair.deviance)
    np.testing.assert_allclose(fit.fitted["virginica"][50:], pair.fitted, atol=1e-6)


@BOTH
@pytest.mark.parametrize("rows", [9, 20_000])
def test_complete_separation_leaves_no_deviance(model, rows):
    x = np.linspace(0, 2.999, rows)
    fit = separated(model, "y ~ x", {"x": x, "y": np.floor(x)})
    assert fit.deviance < 1e-5
    assert np.isinf(fit.tidy()["estimate"]).all()


@BOTH
def test_a_steep_fit_that_overlaps_is_finite(model):
    x = np.linspace(0, 2.999, 6000)
    y = np.floor(x)
    y[[1998, 2003, 3998, 4003]] = 1, 0, 2, 1
    assert np.isfinite(model("y ~ x", {"x": x, "y": y}).tidy()["std_error"]).all()


def test_counts_in_columns_are_rows_of_individuals(data):
    wide = pd.crosstab(data.g, data.grade).add_prefix("n").reset_index()
    fit, long = fp.multinom("cbind(n0, n1, n2) ~ g", wide), fp.multinom("grade ~ g", data)
    np.testing.assert_allclose(fit.tidy().iloc[:, 1:], long.tidy().iloc[:, 1:])
    assert (fit.lev, fit.nobs) == (["n0", "n1", "n2"], len(data))
    band = fit.predict({"g": "a"}, "confidence", method="bootstrap", n_boot=200, seed=1)
    np.testing.assert_allclose(band, long.predict({"g": "a"}, "confidence"), atol=0.06)


@BOTH
def test_a_class_that_does_not_occur_is_left_out(data, model):
    fit = model("grade ~ x", data.assign(grade=pd.Categorical(data.grade, [2, 7, 1, 0], ordered=True)))
    assert fit.lev == ["2", "1", "0"]
    np.testing.assert_allclose(fit.fitted.iloc[:, ::-1], model("grade ~ x", data).fitted)


@BOTH
def test_dask_rows_get_the_same_predictions(data, model):
    fit, rows = model("grade ~ x", data), data.reset_index(drop=True)[["x"]]
    for options in ({}, {"type": "probs"}, {"interval": "confidence"}):
        lazy = fit.predict(dd.from_pandas(rows, npartitions=2), **options).compute()
        assert lazy.to_numpy().tolist() == fit.predict(rows, **options).to_numpy().tolist()


@BOTH
def test_wald_anova_tests_each_term_s_own_coefficients(data, model):
    fit = model("grade ~ x + g", data)
    assert fp.partial_anova(fit, 3, test_statistic="Wald")["Chisq"]["g"] == pytest.approx(
        fp.wald_test(fit, "g")["Chisq"]["2"]
    )
    assert fit.anova()["LR stat."]["3"] == pytest.approx(fp.partial_anova(fit)["LR Chisq"]["g"])


@pytest.mark.parametrize(
    ("call", "word"),
    [
        (lambda data: fp.polr("g ~ x", data), "levels = c"),
        (lambda data: fp.polr("I(x > 3) ~ w", data), "binomial"),
        (lambda data: fp.polr("grade ~ x - 1", data), "thresholds"),
        (lambda data: fp.polr("cbind(lo, hi, count) ~ x", data), "weights"),
        (lambda data: fp.multinom("g ~ x", data, subset="g == 'a'"), "two or more"),
        (lambda data: fp.multinom("cbind(-lo, hi) ~ x", data), "negative"),
        (lambda data: fp.multinom("g ~ offset(x)", data), "offset"),
        (lambda data: fp.multinom("y ~ x", example_data(600)), "limits"),
        (lambda data: fp.multinom("g ~ x", data).predict(data, "confidence", type="class"), "probs"),
        (lambda data: fp.multinom("g ~ x", data).predict(data, "prediction"), "only confidence"),
        (lambda data: fp.emmeans(fp.multinom("grade ~ g", data), "g"), "name `grade`"),
        (lambda data: fp.sandwich(fp.polr("grade ~ x", data, weights="count")), "repeat"),
    ],
)
def test_bad_input_is_refused(data, call, word):
    with pytest.raises(fp.FormulapiError, match=word):
        call(data)


@BOTH
def test_cross_validation_scores_the_held_out_probabilities(data, model):
    fit, folds = model("grade ~ x", data), np.arange(len(data)) % 3
    parts = [model("grade ~ x", data[folds != k]).predict(data[folds == k], type="probs") for k in range(3)]
    chances, found = pd.concat(parts).loc[data.index], fp.cross_validate(fit, folds)
    pd.testing.assert_frame_equal(found.predictions, chances, atol=1e-6)
    assert found.log_loss == pytest.approx(-np.log(chances.to_numpy()[np.arange(len(data)), data.grade]).mean())
    assert found.error_rate == np.mean(chances.to_numpy().argmax(axis=1) != data.grade)
    assert "StratifiedKFold: 3 splits" in str(fp.cross_validate(fit, StratifiedKFold(3)))


@BOTH
def test_cross_validation_leaves_out_a_fold_that_holds_a_whole_class(data, model):
    data.loc[data.index[0], "grade"] = 3
    with pytest.warns(UserWarning, match="could not be predicted"):
        found = fp.cross_validate(model("grade ~ x", data), np.arange(len(data)) % 3)
    assert found.predictions.isna().all(axis=1).tolist() == [row % 3 == 0 for row in range(len(data))]


@BOTH
def test_cross_validation_refuses_rows_of_several_individuals(data, model):
    with pytest.raises(fp.FormulapiError, match="several individuals"):
        fp.cross_validate(model("grade ~ x", data.assign(n=2), weights="n"))


@BOTH
@pytest.mark.parametrize("count", [1, 1000])
def test_marginal_means_claim_no_certainty_from_separation(model, count):
    table = pd.DataFrame({"g": list("aaaabbbcc"), "y": [0, 1, 2, 2, 0, 1, 2, 2, 2], "n": count})
    means = fp.emmeans(separated(model, "y ~ g", table, weights="n"), "~ y | g", mode="prob").to_frame()
    assert means["SE"].isna().tolist() == [False] * 6 + [True] * 3
    rest = fp.emmeans(model("y ~ g", table[:7], weights="n"), "~ y | g", mode="prob").to_frame()
    np.testing.assert_allclose(means[["prob", "SE"]][:6], rest[["prob", "SE"]], rtol=1e-4)
