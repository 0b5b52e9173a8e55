"""What R's idioms in a formula freeze, and what they leave out of a pickle."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi import r

mtcars = fp.data("mtcars")


def test_an_earlier_fit_is_frozen_unless_the_update_names_it():
    first = fp.lm("mpg ~ wt", mtcars)
    second = fp.lm("residuals(first) ~ hp", mtcars)
    before, first = first.residuals, fp.lm("mpg ~ qsec", mtcars)
    np.testing.assert_array_equal(second.update(". ~ . + am").model.iloc[:, 0], before)
    np.testing.assert_array_equal(second.update("residuals(first) ~ .").model.iloc[:, 0], first.residuals)


def test_a_pickle_has_the_residuals_but_not_the_earlier_fit():
    first = fp.lm("mpg ~ private", mtcars.rename(columns={"wt": "private"}))
    stored = pickle.dumps(fp.lm("residuals(first) ~ hp", mtcars))
    assert b"private" not in stored
    np.testing.assert_array_equal(pickle.loads(stored).model.iloc[:, 0], first.residuals)


def test_the_residuals_of_rows_in_another_order_are_refused():
    with pytest.raises(fp.FormulapiError, match="by position or by label"):
        fp.lm("resid(first) ~ hp", mtcars, env={"first": fp.lm("mpg ~ wt", mtcars[::-1])})


def test_group_means_and_orders_are_frozen():
    fit = fp.lm("mpg ~ I(wt - ave(wt, cyl)) + reorder(gear, hp)", mtcars)
    pd.testing.assert_series_equal(pickle.loads(pickle.dumps(fit)).predict(mtcars[:3]), fit.fitted[:3])
    with pytest.raises(fp.FormulapiError, match="5"):
        fit.predict(mtcars.assign(cyl=5))


def test_group_means_are_learned_across_partitions():
    formula, table = "mpg ~ ave(wt, cyl, FUN = median) + reorder(gear, hp)", mtcars.reset_index(drop=True)
    pd.testing.assert_series_equal(
        fp.lm(formula, dd.from_pandas(table, npartitions=3)).coef, fp.lm(formula, table).coef
    )


def test_an_underscore_does_not_stand_for_a_dot_where_the_data_had_both():
    fit = fp.lm("mpg ~ a.b", mtcars.rename(columns={"wt": "a.b", "hp": "a_b"}))
    with pytest.raises(fp.FormulapiError, match="no column"):
        fit.predict({"a_b": 100})
    assert fit.predict({"a_b": 100, "a.b": 3}).equals(fit.predict({"a.b": 3}))


def test_a_respelled_key_leaves_the_users_table_alone():
    new = pd.DataFrame({"Petal_Width": [1.0]})
    fit = fp.lm("Sepal.Length ~ Petal.Width", fp.data("iris"))
    assert fit.predict(new).equals(fit.predict({"Petal.Width": 1}))
    assert list(new.columns) == ["Petal_Width"]


def test_a_respelled_response_is_found():
    iris = fp.data("iris")
    fit, respelled = fp.lm("Sepal.Length ~ Petal.Width", iris), iris.rename(columns=lambda name: name.replace(".", "_"))
    assert fit.coverage(respelled).equals(fit.coverage(iris))
    assert fit.augment(respelled).resid.equals(fit.augment(iris).resid)


def test_the_model_frame_keeps_each_kind_of_column_and_is_a_copy():
    table = mtcars.assign(day=pd.date_range("2020-01-01", periods=32), **{"the word": list("ab" * 16)})
    fit = fp.lm("mpg ~ day + `the word` + factor(cyl) + I(hp > 99)", table)
    frame = fit.model
    assert [kind.kind for kind in frame.dtypes] == list("fMOOb")
    assert frame["the word"].tolist() == table["the word"].tolist()
    frame.iloc[0, 0] = 0
    assert fit.model.iloc[0, 0] == 21


def test_a_forecast_has_the_fitted_values_of_its_model():
    nile = fp.data("Nile")
    assert r.fitted(r.naive(nile)).equals(fp.naive(nile).fitted)
    assert type(r.naive(nile).round(1)) is pd.DataFrame


def test_a_quantile_beside_an_infinite_value_is_finite():
    fit = fp.lm("y ~ I(x > median(x))", {"x": [1, 2, float("inf")], "y": [1, 2, 4]})
    assert fit.coef.tolist() == pytest.approx([1.5, 2.5])
