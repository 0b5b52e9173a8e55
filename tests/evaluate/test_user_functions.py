"""A function in `env` gives the fitted answer or an error, whatever the batch and whatever has changed since."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import formulapi as fp

CARS = fp.data("cars")
knot = 15


def hinge(x):
    return np.maximum(x - knot, 0)


def through_helper(x):
    return hinge(x)


def fill(x):
    return np.where(np.isnan(x), np.nanmean(x), x)


@pytest.mark.parametrize("function", [hinge, through_helper])
def test_globals_are_frozen(function, monkeypatch):
    fit = fp.lm("dist ~ f(speed)", CARS, env={"f": function})
    expected = fp.lm("dist ~ pmax(speed - 15, 0)", CARS).predict({"speed": 25})
    monkeypatch.setitem(globals(), "knot", 20)
    for each in (fit, fit.update(), pickle.loads(pickle.dumps(fit))):
        assert_allclose(each.predict({"speed": 25}), expected)


def test_enclosing_variables_are_frozen():
    fits = [fp.lm("dist ~ f(speed)", CARS, env={"f": lambda x: np.maximum(x - at, 0)}) for at in (10, 20)]  # noqa: B023
    assert_allclose(fits[0].predict(CARS), fits[0].fitted)


@pytest.mark.parametrize(("model", "formula"), [(fp.lm, "dist ~ f(speed)"), (fp.nls, "dist ~ f(b * speed)")])
def test_a_change_that_cannot_be_frozen_is_an_error(model, formula):
    settings = SimpleNamespace(power=2)
    options = {"start": {"b": 0.4}} if model is fp.nls else {}
    fit = model(formula, CARS, env={"f": lambda x: x**settings.power}, **options)
    settings.power = 3
    with pytest.raises(fp.FormulapiError, match="has changed"):
        fit.predict({"speed": 25})


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("missing_in_training", [[], [4, 5]])
@pytest.mark.parametrize("speeds", [[np.nan], [np.nan, 4], [25, np.nan]])
def test_filling_from_other_rows_is_never_predicted(missing_in_training, speeds):
    table = CARS.copy()
    table.loc[missing_in_training, "speed"] = np.nan
    fit = fp.lm("dist ~ fill(speed)", table, env={"fill": fill})
    with pytest.raises(fp.FormulapiError, match="row"):
        fit.predict({"speed": speeds})


def test_a_curve_that_centres_on_replicated_rows_is_refused():
    table = {"x": [1.0, 2, 3, 4] * 2, "y": [1.1, 2, 3.2, 3.9, 0.8, 2.1, 3, 4.2]}
    fit = fp.nls("y ~ a + f(x, b)", table, {"a": 1, "b": 1}, env={"f": lambda x, b: b * (x - x.mean())})
    with pytest.raises(fp.FormulapiError, match="other rows"):
        fit.predict({"x": 9})


PATIENTS = CARS.assign(name="private")


def standardised(x):
    return (x - PATIENTS.speed.mean()) / PATIENTS["dist"].std()


def by_position(x):
    return x - PATIENTS.speed.mean() - PATIENTS.iloc[0, 1]


def test_a_function_pickles_only_the_columns_that_it_names():
    fit = fp.lm("dist ~ f(speed)", PATIENTS, env={"f": standardised})
    assert b"private" not in pickle.dumps(fit)
    assert_allclose(pickle.loads(pickle.dumps(fit)).predict(CARS), fit.fitted)


def test_a_function_keeps_a_table_that_it_uses_whole():
    fit = fp.lm("dist ~ f(speed)", PATIENTS, env={"f": by_position})
    assert_allclose(fit.coef, fp.lm("dist ~ I(speed - 15.4 - 2)", CARS).coef)
