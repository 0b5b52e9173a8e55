import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import make_smoothing_spline

import formulapi as fp
from formulapi import r

RANDOM = np.random.default_rng(2)
X = np.sort(RANDOM.random(40))
Y = np.sin(7 * X) + RANDOM.normal(0, 0.3, 40)


def test_it_is_scipy_s_smoothing_spline_to_r_s_three_digits():
    fit = fp.smooth_spline(X, Y, df=6)
    assert_allclose(fit.y, make_smoothing_spline(X, Y, lam=fit.lambda_ * np.ptp(X) ** 3)(X), atol=2e-3)


def test_the_leverages_are_the_smoother_s_diagonal():
    fit = fp.smooth_spline(X, Y, spar=0.7, cv=True)
    diagonal = [fp.smooth_spline(X, unit, spar=0.7).y @ unit for unit in np.eye(40)]
    assert_allclose([*fit.lev, fit.df], [*diagonal, sum(diagonal)], 1e-6)
    assert_allclose(fit.cv_crit, np.mean((fit.residuals / (1 - fit.lev)) ** 2))


@pytest.mark.parametrize("cv", [False, True])
def test_cross_validation_reaches_its_minimum(cv):
    scores = [fp.smooth_spline(X, Y, spar=each, cv=cv).cv_crit for each in np.linspace(0.4, 1.4, 21)]
    assert fp.smooth_spline(X, Y, cv=cv).cv_crit <= min(scores)


def test_very_uneven_values_get_the_df_that_were_asked_for():
    assert_allclose(fp.smooth_spline(np.exp(12 * X), Y, df=4).df, 4, 0.005)


def test_results_keep_the_labels_of_series_which_must_agree():
    x, y = pd.Series(X, range(100, 140)), pd.Series(Y, range(100, 140))
    assert_allclose(fp.smooth_spline(x[::-1], y[::-1], df=5).fitted[x.index], fp.smooth_spline(X, Y, df=5).y)
    with pytest.raises(fp.FormulapiError, match="index"):
        fp.smooth_spline(x[::-1], y)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"x": [1, 2, 3, 3], "y": [1, 2, 3, 4]}, "four distinct"),
        ({"x": [], "y": []}, "some rows"),
        ({"y": Y[1:]}, "one length"),
        ({"y": np.where(X > 0.5, np.nan, Y)}, "missing"),
        ({"w": -X}, "negative"),
        ({"df": 50}, "at most 40"),
        ({"df": 4, "spar": 1}, "only one"),
        ({"spar": 9}, "too extreme"),
    ],
)
def test_bad_input_names_the_cause(arguments, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.smooth_spline(**{"x": X, "y": Y} | arguments)


def test_lines_draws_it():
    (ax,) = r.plot(X, Y).axes
    r.lines(fit := r.smooth_spline(X, Y, df=5), col="red")
    assert_allclose(ax.lines[-1].get_xydata().T, [fit.x, fit.y])
    assert "Equivalent Degrees of Freedom (Df): " in str(fit)
