"""Where names come from, what is frozen at fit time, and columns as people have them."""

import datetime
import decimal
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import formulapi as fp

CARS = fp.data("cars")
SLOPE = fp.lm("dist ~ speed", CARS).coef["speed"]


def test_a_column_wins_over_the_callers_variable():
    speed = np.zeros(50)
    assert fp.lm("dist ~ speed", CARS).coef["speed"] == SLOPE
    assert fp.lm("dist ~ speed", CARS[["dist"]]).coef.isna()["speed"]
    assert not speed.any()


def test_the_callers_variables_are_frozen():
    power, noise = 2, np.arange(50.0)
    fit = fp.lm("dist ~ I(speed^power) + noise", CARS)
    expected = fit.coef
    power, noise[:] = 3, 0
    assert power == 3
    pd.testing.assert_series_equal(fit.update().coef, expected)
    assert fit.predict({"speed": 10, "noise": 1})[0] == pytest.approx(expected @ [1, 100, 1])


def test_the_callers_functions_are_not_used_and_env_hides_the_caller():
    double, power = (lambda values: 2 * values), 2
    with pytest.raises(fp.FormulapiError, match="env="):
        fp.lm("dist ~ double(speed)", CARS)
    with pytest.raises(fp.FormulapiError, match="`power`"):
        fp.lm("dist ~ I(speed^power)", CARS, env={})
    assert fp.lm("dist ~ double(speed)", CARS, env={"double": double}).coef.iloc[1] == pytest.approx(SLOPE / power)


@pytest.mark.parametrize("function", [lambda x: x - x.mean(), np.cumsum, lambda x: x / x.max()])
def test_a_function_that_looks_across_rows_is_not_applied_to_new_data(function):
    fit = fp.lm("dist ~ f(speed)", CARS, env={"f": function})
    np.testing.assert_allclose(fit.model_matrix().iloc[:, 1], function(CARS["speed"].to_numpy()))
    with pytest.raises(fp.FormulapiError, match="Make it a column"):
        fit.predict({"speed": [10, 20]})


def test_a_function_cannot_change_the_data():
    def spoil(values):
        values *= 2
        return values

    data = CARS.copy()
    assert fp.lm("dist ~ f(speed)", data, env={"f": spoil}).coef.iloc[1] == pytest.approx(SLOPE / 2)
    pd.testing.assert_frame_equal(data, CARS)


@pytest.mark.parametrize(
    "term",
    [
        "I(speed > median(speed))",
        "I(speed / max(speed))",
        "scale(log(scale(speed) + 5))",
        "cut(speed, quantile(speed), include.lowest = TRUE)",
        "as.numeric(factor(speed))",
        "I(speed %in% range(speed))",
        "poly(speed, 2)[, 2]",
    ],
)
def test_what_is_learned_is_frozen(term):
    fit = pickle.loads(pickle.dumps(fp.lm(f"dist ~ {term}", CARS)))
    np.testing.assert_allclose(fit.predict(CARS.loc[[30, 31]]), fit.fitted[[30, 31]])


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.map(decimal.Decimal),
        lambda x: x.astype("Int8"),
        lambda x: x.astype("float16"),
        lambda x: x.astype("Sparse[float]"),
        lambda x: np.ma.masked_array(x.to_numpy()),
        lambda x: x.to_numpy()[:, None],
        lambda x: pa.array(x.map(decimal.Decimal)),
        lambda x: pl.Series(x.tolist()).cast(pl.Decimal(5, 1)),
        lambda x: pd.to_timedelta(x, "D"),
        lambda x: pd.Timestamp("2020-01-01 00:00:01") + pd.to_timedelta(x, "D"),
        lambda x: pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + pd.to_timedelta(x, "s"),
        lambda x: [datetime.date(2020, 1, int(day)) for day in x],
        lambda x: pa.array([datetime.date(2020, 1, int(day)) for day in x]),
        lambda x: pl.Series([datetime.date(2020, 1, int(day)) for day in x]),
        lambda x: pd.PeriodIndex([f"2020-01-{day:02.0f}" for day in x], freq="D"),
    ],
)
def test_kinds_of_numbers_and_dates(convert):
    data = {"dist": CARS["dist"], "x": convert(CARS["speed"])}
    fit = fp.lm("dist ~ x", data)
    assert fit.coef["x"] == pytest.approx(SLOPE)
    np.testing.assert_allclose(fit.predict(data), fit.fitted)


def test_dates_keep_their_unit_and_compare_with_text():
    data = CARS.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(CARS["speed"], "D"))
    fit = fp.lm("dist ~ day", data, subset="day >= '2020-01-11'")
    expected = fp.lm("dist ~ speed", data, subset="speed >= 10").predict({"speed": [19, 19.5]})
    np.testing.assert_allclose(fit.predict({"day": ["2020-01-20", "2020-01-20 12:00"]}), expected)
    np.testing.assert_allclose(fit.predict({"day": pd.Timestamp("2020-01-20 12:00")}), expected[1:])


def test_new_data_gives_a_row_for_every_row():
    fit = fp.lm("weight ~ feed + I(1:71 > 0 & weight > 0) - I(1:71 > 0 & weight > 0)", fp.data("chickwts"))
    assert fit.predict({"feed": ["casein", None, np.nan]}).isna().tolist() == [False, True, True]
    assert fit.predict({"feed": None}).isna().all()
    assert fit.predict({"feed": []}, interval="prediction").shape == (0, 3)
    assert fit.predict(fp.data("chickwts").loc[40]).tolist() == pytest.approx([328.9166667])


def test_any_index_and_odd_names():
    index = pd.MultiIndex.from_arrays([[1] * 50, list("ab") * 25])
    data = CARS.set_axis(index).set_axis([2020, "a`b\n<c>"], axis=1).assign(Intercept=np.arange(50) % 2)
    fit = fp.lm("`a\\`b\\n<c>` ~ .", data)
    assert fit.coef.index.tolist() == ["(Intercept)", "`2020`", "Intercept"]
    assert fit.residuals.index.equals(index)
    pd.testing.assert_series_equal(fit.update(". ~ .").coef, fit.coef)


def test_a_users_contrast_matrix_keeps_its_names():
    matrix = pd.DataFrame({"any": [-2, 1, 1], "which": [0, -1, 1]})
    fit = fp.lm("weight ~ group", fp.data("PlantGrowth"), contrasts={"group": matrix})
    assert fit.coef.index.tolist() == ["(Intercept)", "groupany", "groupwhich"]
    assert fit.coef["groupwhich"] == pytest.approx((5.526 - 4.661) / 2)


def test_values_outside_a_domain_are_dropped_with_a_warning():
    with pytest.warns(fp.FormulapiWarning, match="NaNs produced by sqrt"):
        assert fp.lm("dist ~ sqrt(speed - 5)", CARS).nobs == 48


def peak_bytes(formula, rows, numerics, levels):
    random = np.random.default_rng(0)
    columns = {f"x{i}": random.integers(100, size=rows, dtype="int8") for i in range(numerics)}
    groups = np.array([f"g{level}" for level in range(levels)])[np.arange(rows) % levels]
    data = pa.table({**columns, "y": random.normal(size=rows), "g": groups})
    tracemalloc.start()
    fit = fp.lm(formula, data, subset="x0 > 0")
    fit.predict(data, interval="prediction")
    assert fp.hat_values(fit).sum() == pytest.approx(102)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize(("formula", "numerics", "levels"), [("y ~ .", 100, 2), ("y ~ g * (x0 + x1)", 2, 34)])
def test_memory_grows_by_less_than_a_quarter_of_the_model_matrix(formula, numerics, levels):
    smaller, larger = (peak_bytes(formula, rows, numerics, levels) for rows in (100_000, 200_000))
    assert larger - smaller < 100_000 * 102 * 8 / 4


def test_distinct_times_are_distinct_levels_and_huge_integers_are_not_merged():
    hours = pd.date_range("2020-10-25 00:00", periods=4, freq="h", tz="Europe/London")  # the clocks go back
    assert fp.model_matrix("~ 0 + factor(t)", {"t": hours.append(hours + pd.Timedelta("50ms"))}).shape == (8, 8)
    assert fp.model_matrix("~ factor(id)", {"id": 10**17 + np.arange(4)}).shape == (4, 4)


def test_time_zones_and_levels_survive_predict_and_augment():
    times = pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + pd.to_timedelta(CARS["speed"], "ms")
    data = pl.from_pandas(CARS.assign(t=times)).with_columns(g=pl.Series(list("ba") * 25, dtype=pl.Enum(["b", "a"])))
    fit = fp.lm("dist ~ t + g", data)
    table = fit.augment()
    np.testing.assert_allclose(fp.lm("dist ~ t + g", table).coef, fit.coef)
    np.testing.assert_allclose(fit.predict(table.assign(t=table["t"].dt.tz_convert("UTC"))), fit.fitted, atol=1e-2)


def test_update_reads_afresh_what_it_names_and_keeps_what_it_inherits():
    fit, ranks = fp.lm("dist ~ speed", CARS), []
    for degree in (1, 2, 3):
        fit = fit.update(". ~ poly(speed, degree)")
        ranks.append(fit.rank - degree)
    assert ranks == [1, 1, 1]
    degree = 4
    assert fit.update(subset="speed > 5").rank == 4
    with pytest.raises(fp.FormulapiError, match="'degree' has changed"):
        fit.update(". ~ . + I(dist > degree)")


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("time > max(day) - 7", 8),
        ("day + 7 > '2020-02-10'", 6),
        ("end - day > hours", 40),
        ("time + (end - day) > end", 40),
        ("2 * hours < end - time", 40),
        ("pmin(time, end) == time", 40),
        ("ifelse(y > 19, day, time) < time", 20),
    ],
)
def test_times_in_days_and_in_seconds_combine(condition, count):
    day = pd.Series(pd.date_range("2020-01-01", periods=40))
    data = {"day": day, "time": day + pd.Timedelta("13h"), "end": day + pd.Timedelta("2D"), "hours": pd.Timedelta("3h")}
    assert fp.lm("y ~ 1", {**data, "y": range(40)}, subset=condition).nobs == count
