"""Forecasts carry on the index, or say why they cannot."""

import numpy as np
import pandas as pd
import pytest

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("error")

FREQUENCIES = ["D", "B", "W-FRI", "MS", "ME", "BME", "QE", "YS", "15min", pd.DateOffset(months=1)]
INDEXES = [
    *(pd.date_range("2020-01-15", periods=43, freq=freq) for freq in FREQUENCIES),
    *(pd.date_range("2021-02-20", periods=43, freq=freq, tz="Europe/Paris") for freq in ("D", "B", "h")),
    pd.bdate_range("2020-01-05", periods=43, freq="C", weekmask="Sun Mon Tue Wed Thu"),
    pd.bdate_range("2020-01-06", periods=43).to_period("D"),
    pd.period_range("2001Q1", periods=43, freq="Q", name="quarter"),
    pd.timedelta_range(0, periods=43, freq="30s"),
    pd.Index(range(1800, 2015, 5), dtype="Int64"),
    pd.Index(np.arange(43) / 4 + 1949),
]


def series_on(labels):
    return pd.Series(np.sin(np.arange(len(labels))), labels)


@pytest.mark.parametrize("dropped", [[], [7, 20]])
@pytest.mark.parametrize("index", INDEXES)
def test_index_is_carried_on(index, dropped):
    whole = series_on(pd.Index(index.tolist(), name=index.name))
    fit = fp.naive(whole.iloc[:40].drop(index[dropped]))
    future = fit.predict(3).index
    assert (list(future), future.name) == (list(index[40:]), index.name)
    assert fit.coverage(whole.iloc[40:]).equals(fit.coverage(whole.to_numpy()[40:]))


def test_a_set_frequency_keeps_its_holidays():
    days = pd.bdate_range(end="2020-12-24", periods=9, freq="C", holidays=["2020-12-25"])
    assert fp.naive(series_on(days)).predict().index[0] == pd.Timestamp("2020-12-28")


def test_an_absent_month_is_a_missing_value():
    air = fp.data("AirPassengers")
    holed = air.mask(air.index == "1960-03")
    assert fp.naive(holed.dropna(), 12).predict(12, "pred").equals(fp.naive(holed, 12).predict(12, "pred"))


def test_a_holiday_is_no_step_unless_there_are_seasons():
    days = pd.bdate_range("2020-01-06", periods=30)
    y = pd.Series(days.day_of_week, days).drop(days[27])
    assert fp.naive(y).sigma == fp.naive(y.to_numpy()).sigma
    assert fp.naive(y, period=5).predict(5).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (pd.to_datetime(["2020-01-01", "2020-01-02", "2020-03-17", "2021-08-05"]), "no regular step"),
        (pd.to_datetime(["2020-01-01", None, "2020-01-03"]), "missing labels"),
        (["2020-01-01", "2020-01-02"], "pd.to_datetime"),
        ([1, 2, 2], "repeats"),
        ([1, 2, 10**12], "no regular step"),
    ],
)
def test_an_index_that_cannot_be_carried_on_is_refused(labels, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.naive(series_on(labels))
