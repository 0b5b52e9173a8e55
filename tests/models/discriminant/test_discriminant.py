import numpy as np
import pandas as pd
import pytest
from scipy import special

import formulapi as fp
from formulapi import r
from tests.models.contract import ModelContract, example_data

IRIS = fp.data("iris")


def classes_data(rows=120, seed=1):
    data = example_data(rows, seed)
    data["y"] = np.digitize(data.y + 4 * np.sin(7.0 * np.arange(rows)), [9, 12]) * 1.0
    return data


class TestLinear(ModelContract):
    has_coefficients = False
    example = staticmethod(classes_data)

    def fit(self, data, **options):
        return fp.lda("y ~ x + g", data, **options)


class TestQuadratic(TestLinear):
    def fit(self, data, **options):
        return fp.qda("y ~ x + g", data, **options)


@pytest.mark.parametrize("function", [fp.lda, fp.qda])
@pytest.mark.parametrize("prior", [None, [0.2, 0.3, 0.5]])
def test_the_error_of_the_log_odds_is_their_spread_over_samples(function, prior):
    random, new = np.random.default_rng(1), {"a": [-1.0, 0.5, 3], "b": [1.0, 0, -1]}

    def band():
        g = random.choice(3, 900, p=[0.2, 0.3, 0.5])
        fit = function("g ~ a + b", {"g": g, "a": random.normal(g), "b": random.normal(g == 1)}, prior=prior)
        return special.logit(fit.predict(new, "confidence", special.ndtr(1) * 2 - 1)["1"].to_numpy())

    centres, lower, _ = np.array([band() for _ in range(100)]).T
    np.testing.assert_allclose((centres - lower).mean(axis=1), centres.std(axis=1), rtol=0.2)


@pytest.mark.parametrize("name", ["lda", "qda"])
def test_leaving_one_out_in_closed_form_is_refitting(name):
    data, prior = IRIS[::5], [0.2, 0.3, 0.5]
    refitted = fp.cross_validate(getattr(fp, name)("Species ~ .", data, prior=prior)).predictions
    np.testing.assert_allclose(getattr(r, name)("Species ~ .", data, prior=prior, CV=True).posterior, refitted)


@pytest.mark.parametrize("function", [fp.lda, fp.qda])
def test_units_and_the_order_of_a_named_prior_do_not_matter(function):
    moved = IRIS.assign(**{"Petal.Width": IRIS["Petal.Width"] * 1e-9, "Sepal.Width": IRIS["Sepal.Width"] + 1e6})
    named = function("Species ~ .", moved, prior={"virginica": 0.5, "setosa": 0.2, "versicolor": 0.3})
    np.testing.assert_allclose(named.fitted, function("Species ~ .", IRIS, prior=[0.2, 0.3, 0.5]).fitted, atol=1e-7)


@pytest.mark.parametrize(
    ("function", "formula", "options", "words"),
    [
        (fp.lda, "Species ~ 1", {}, "predictors"),
        (fp.lda, "Species ~ I(Species == 'setosa')", {}, "constant within"),
        (fp.lda, "Species ~ .", {"prior": [0.5, 0.5]}, "prior"),
        (fp.qda, "Species ~ .", {"subset": "1:103"}, "more rows"),
        (fp.qda, "Species ~ . + I(2 * Petal.Width)", {}, "collinear"),
    ],
)
def test_what_cannot_be_fitted_is_refused(function, formula, options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        function(formula, IRIS, **options)


def test_the_plot_shows_the_scores_and_tidy_the_means():
    fit = fp.lda("Species ~ .", IRIS)
    np.testing.assert_allclose(fit.plot().axes[0].collections[2].get_offsets(), fit.scores()[100:])
    heights, edges, _ = fit.plot(dimen=1).axes[0].patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(1)
    assert fit.tidy().iloc[1].tolist() == ["setosa", "Sepal.Width", pytest.approx(3.428)]


def test_a_row_with_a_missing_predictor_has_no_class():
    new = IRIS[:2].assign(**{"Petal.Width": [np.nan, 0.2]})
    found = r.predict(r.lda("Species ~ .", data=IRIS), new)
    assert found["class"].isna().tolist() == found.x["LD1"].isna().tolist() == [True, False]


@pytest.mark.parametrize("width", [2, 15])
def test_neighbours_are_those_of_all_distances_far_from_zero_too(width):
    random = np.random.default_rng(width)
    old, new = (random.integers(3, size=(rows, width)) + 1e7 for rows in (80, 40))
    classes, squares = random.integers(2, size=80), np.square(new[:, None] - old).sum(axis=2)
    is_near = squares <= np.sort(squares)[:, [2]]
    shares = is_near @ classes / is_near.sum(axis=1)
    np.testing.assert_allclose(r.knn(old, new, classes, 3, prob=True).prob, np.maximum(shares, 1 - shares))


def test_knn_refuses_columns_that_it_would_mismatch():
    train = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    for test, words in ((train[["b", "a"]], "order"), (train.assign(a=np.nan), "finite"), (train[["a"]], "columns")):
        with pytest.raises(fp.FormulapiError, match=words):
            r.knn(train, test, ["u", "v"])


def test_knn_orders_classes_of_text_as_a_factor_does():
    assert r.knn([1, 2], [1.1], ["up", "down"]).cat.categories.tolist() == ["down", "up"]


def test_knn_keeps_rows_with_their_labels():
    flowers = fp.data("iris").sample(frac=1, random_state=1)
    sizes = flowers.iloc[:, :4]
    assert r.knn(sizes, sizes, flowers.Species).astype(str).equals(flowers.Species.astype(str))
    with pytest.raises(fp.FormulapiError, match="by position or by label"):
        r.knn(sizes, sizes, flowers.Species.sort_index())
