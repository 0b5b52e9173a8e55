"""Rows pair up by label or by position, and never by a guess between the two."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi import r

CARS, MTCARS = fp.data("cars"), fp.data("mtcars")
U, V = MTCARS.wt.sort_values(), MTCARS.mpg.sort_values()
SHUFFLED = CARS.reset_index(drop=True).sample(frac=1, random_state=1)
FRESH = pd.Series(SHUFFLED.speed.to_numpy())
STACKED = pd.concat([CARS[:25].reset_index(drop=True), CARS[25:].reset_index(drop=True)])
X = MTCARS[["wt", "hp"]].sort_values("wt")


@pytest.mark.parametrize(
    "call",
    [
        lambda: fp.lm("V ~ U"),
        lambda: fp.lm("mpg ~ U", MTCARS),
        lambda: fp.lm("mpg ~ X", MTCARS),
        lambda: fp.lm("v ~ u", {"v": V, "u": U}),
        lambda: fp.cor_test(U, V),
        lambda: r.lowess(U, V),
        lambda: fp.t_test(MTCARS.mpg[1:], MTCARS.qsec[:-1], paired=True),
        lambda: fp.lm("dist ~ speed", SHUFFLED, weights=FRESH),
        lambda: fp.lm("dist ~ speed", STACKED, offset=FRESH),
        lambda: fp.vcov_cl(fp.lm("dist ~ speed", SHUFFLED), FRESH),
        lambda: fp.cross_validate(fp.lm("dist ~ speed", SHUFFLED), FRESH % 3),
        lambda: fp.model_matrix("~ g", {"g": list("abc")}, {"g": fp.contrast_matrix("contr.sum", list("cab"))}),
    ],
)
def test_two_readings_are_refused(call):
    with pytest.raises(fp.FormulapiError, match=r"to_numpy\(\).*reindex\(\)"):
        call()


def test_both_ways_out_work():
    assert fp.lm("v ~ u", {"v": V, "u": U.to_numpy()}).coef["u"] == pytest.approx(5.935, abs=1e-3)
    assert fp.lm("v ~ u", {"v": V, "u": U.reindex(V.index)}).coef["u"] == pytest.approx(-5.344, abs=1e-3)


def test_real_labels_align_an_argument():
    assert_allclose(fp.lm("mpg ~ hp", MTCARS, weights=U).coef, fp.lm("mpg ~ hp", MTCARS, weights="wt").coef)
    assert_allclose(fp.lm("mpg ~ hp", MTCARS[5:], weights=U).coef, fp.lm("mpg ~ hp", MTCARS[5:], weights="wt").coef)


def test_labels_that_have_nothing_in_common_pair_by_position():
    extra = fp.data("sleep").extra
    assert fp.t_test(extra[:10], extra[10:], paired=True).statistic == pytest.approx(-4.0621, abs=1e-4)


def test_a_hypothesis_goes_by_name():
    fit = fp.lm("mpg ~ wt + hp", MTCARS)
    by_name = fp.linear_hypothesis(fit, pd.Series({"hp": 1, "wt": 0, "(Intercept)": 0}))
    assert_allclose(by_name["F"], fp.linear_hypothesis(fit, "hp")["F"])
    with pytest.raises(fp.FormulapiError, match="horsepower"):
        fp.linear_hypothesis(fit, pd.DataFrame({"horsepower": [1], "wt": 0, "(Intercept)": 0}))


def test_a_series_as_new_data_is_a_column_or_a_row():
    fit = fp.lm("mpg ~ wt", MTCARS)
    assert_allclose(fit.predict(MTCARS.wt), fit.fitted)
    assert_allclose(fit.augment(MTCARS.wt)["fitted"], fit.fitted)
    assert_allclose(fit.predict(MTCARS.iloc[3]), fit.fitted.iloc[3])


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (pd.read_csv(io.StringIO(CARS.to_csv())), "Unnamed: 0"),
        (SHUFFLED.reset_index(), "index"),
        (CARS.rename(index="car {}".format).reset_index(), "index"),
    ],
)
def test_the_dot_refuses_saved_row_numbers(table, name):
    with pytest.raises(fp.FormulapiError, match=name):
        fp.lm("dist ~ .", table)
    assert fp.lm(f"dist ~ . - `{name}`", table).rank == 2


def test_augment_keeps_every_column_and_blanks_weightless_rows():
    table = fp.lm("dist ~ speed", CARS.assign(fitted=1, fitted_data=2), weights=np.arange(50.0)).augment()
    assert table[["fitted_data", "fitted_data_data"]].iloc[0].tolist() == [2, 1]
    assert table["std_resid"].isna().tolist() == [True] + [False] * 49


def test_an_offset_with_its_package_name():
    fits = (fp.glm(f"carb ~ wt + {name}(log(hp))", "poisson", MTCARS) for name in ("offset", "stats::offset"))
    assert_allclose(*(fit.coef for fit in fits))


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, lambda table: table.to_dict("list")])
def test_rows_without_labels_are_not_looked_up_by_their_numbers(convert):
    table, fast = convert(SHUFFLED), SHUFFLED[SHUFFLED.speed > 10]
    fit = fp.lm("dist ~ speed", table)
    for call in (
        lambda: fp.lm("dist ~ speed", table, weights=SHUFFLED.speed),
        lambda: fp.lm("dist ~ speed", table, subset=SHUFFLED.speed > 10),
        lambda: fit.predict(table, interval="prediction", weights=SHUFFLED.speed),
        lambda: fp.vcov_cl(fit, SHUFFLED.speed),
        lambda: fp.cross_validate(fit, folds=SHUFFLED.speed),
    ):
        with pytest.raises(fp.FormulapiError, match="to_numpy"):
            call()
    with pytest.raises(fp.FormulapiError, match="no labels"):
        fp.lm("dist ~ speed", convert(fast), weights=SHUFFLED.speed)
    weighted = fp.lm("dist ~ speed", convert(fast), weights=fast.speed)
    assert_allclose(weighted.coef, fp.lm("dist ~ speed", fast, weights="speed").coef)
