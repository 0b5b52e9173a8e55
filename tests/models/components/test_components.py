import numpy as np
import pytest

import formulapi as fp
from formulapi import r
from tests.models.contract import ModelContract, example_data

CARS = fp.data("mtcars")


class TestPrincipal(ModelContract):
    has_coefficients = False

    def fit(self, data, **options):
        return fp.pcr("y ~ x + g", data, 2, **options)


class TestPartial(TestPrincipal):
    def fit(self, data, **options):
        return fp.plsr("y ~ x + g", data, 2, scale=True, validation="CV", segment_type="interleaved", **options)


@pytest.mark.parametrize("function", [fp.pcr, fp.plsr])
def test_all_components_give_least_squares_and_those_beyond_the_rank_add_nothing(function):
    data = example_data().assign(twin=lambda d: 2 * d.x, same=0.1)
    fit = function("y ~ x + twin + same + g + offset(lo)", data, scale=True, weights="w")
    np.testing.assert_allclose(fit.fitted, fp.lm("y ~ x + g + offset(lo)", data, weights="w").fitted)
    np.testing.assert_allclose(fit.at(3).coef, fit.coef)
    assert fit.explained_variance.sum() == pytest.approx(100)


@pytest.mark.parametrize("function", [fp.pcr, fp.plsr])
@pytest.mark.parametrize("formula", ["mpg ~ wt + hp + qsec + offset(am)", "mpg ~ poly(wt, 2) + scale(hp)"])
def test_validation_gives_the_errors_of_cross_validate(function, formula):
    labels = np.arange(32) % 5
    fit = function(formula, CARS, validation="CV", segments=labels, weights="carb")
    expected = [fp.cross_validate(fit.at(count), labels).mse for count in (1, 2, 3)]
    np.testing.assert_allclose(fit.errors("MSEP").loc["CV"].iloc[1:], expected)
    assert fit.update(segments=fit.validation.segments).errors().equals(fit.errors())


def test_partial_least_squares_is_least_squares_in_the_krylov_space():
    random = np.random.default_rng(1)
    x, y = random.normal(size=(12, 40)), random.normal(size=12)
    centred = x - x.mean(axis=0)
    basis = np.column_stack([np.linalg.matrix_power(centred.T @ centred, k) @ centred.T @ y for k in range(3)])
    slopes = basis @ np.linalg.lstsq(centred @ basis, y - y.mean(), rcond=None)[0]
    np.testing.assert_allclose(fp.plsr("y ~ x", None, 3, env={"x": x, "y": y}).coef[1:], slopes)


def test_r_s_predict_takes_the_model_matrix_and_intervals():
    fit = r.pcr("mpg ~ wt + factor(cyl)", data=CARS, scale=True)
    columns = fp.lm("mpg ~ wt + factor(cyl)", CARS).model_matrix().iloc[:, 1:]
    for given in (columns, columns.to_numpy()):
        np.testing.assert_allclose(r.predict(fit, given, ncomp=2), fit.at(2).fitted)
    band = r.predict(fit, CARS, ncomp=2, interval="prediction", seed=1)
    assert band.equals(fit.at(2).predict(CARS, "prediction", seed=1))


def test_the_validation_plot_draws_the_errors():
    fit = r.plsr("mpg ~ .", 4, data=CARS, validation="LOO")
    line = r.validationplot(fit, val_type="MSEP").axes[0].lines[0]
    np.testing.assert_allclose(line.get_xydata().T, [range(5), fit.errors("MSEP").loc["CV"]])


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("mpg ~ 1", {}, "predictor"),
        ("mpg ~ wt", {"ncomp": 2}, "ncomp"),
        ("I(0 * mpg) ~ wt", {}, "constant"),
        ("mpg ~ wt", {"validation": "CV", "segments": [[1, 2], [3]]}, "once"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.pcr(formula, CARS, **options)


@pytest.mark.parametrize("function", [fp.pcr, fp.plsr])
def test_a_predictor_is_not_lost_beside_one_of_a_huge_unit(function):
    formula = "mpg ~ I(hp * 1e9) + I(wt / 1e6)"
    with pytest.raises(fp.FormulapiError, match="scale=True"):
        function(formula, CARS)
    np.testing.assert_allclose(function(formula, CARS, scale=True).fitted, fp.lm(formula, CARS).fitted)
