"""Forecasts carry on the index, or say why they cannot."""

import datetime

import numpy as np
import pandas as pd
import pytest

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:statsmodels")

FREQUENCIES = ["D", "B", "W-FRI", "MS", "ME", "BME", "QE", "YS", "15min", pd.DateOffset(months=1)]
INDEXES = [
    *(pd.date_range("2020-01-15", periods=43, freq=freq) for freq in FREQUENCIES),
    *(pd.date_range("2021-02-20", periods=43, freq=freq, tz="Europe/Paris") for freq in ("D", "B", "h")),
    pd.bdate_range("2020-01-05", periods=43, freq="C", weekmask="Sun Mon Tue Wed Thu"),
    pd.bdate_range("2020-01-06", periods=43).to_period("D"),
    pd.period_range("2001Q1", periods=43, freq="Q", name="quarter"),
    pd.timedelta_range(0, periods=43, freq="30s"),
    pd.date_range("2021-03-17", periods=43, freq="24h", tz="UTC").tz_convert("Europe/Paris"),
    pd.date_range("2021-10-29 10:00", periods=43, freq="h", tz="Europe/Paris"),
    pd.date_range("2021-03-26", periods=43, freq="6h").tz_localize("Europe/Paris"),
    pd.date_range("2021-10-29", periods=43, freq="4h").tz_localize("Europe/Paris"),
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
        ([1, 2, 10**12], "gaps"),
        ([*range(30), *range(30, 90, 2)], r"\.reindex\(\).*\.to_numpy\(\)"),
        ([1990.0, 1991.0, 1993.0], "gaps"),
        ([pd.Timestamp("2020-01-01", tz="UTC"), pd.Timestamp("2020-01-02", tz="Asia/Tokyo")], "mixes the time zones"),
        ([pd.Timestamp("2020-01-01", tz="UTC"), pd.Timestamp("2020-01-02")], "mixes the time zones"),
    ],
)
def test_an_index_that_cannot_be_carried_on_is_refused(labels, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.naive(series_on(labels))


def test_evenly_spaced_whole_numbers_are_carried_on():
    fit = fp.naive(series_on(pd.Index(range(1800, 2000, 5), dtype="Int64")))
    assert fit.predict(2).index.tolist() == [2000, 2005]
    with pytest.raises(fp.FormulapiError, match="gaps"):
        fit.coverage(series_on([2000, 2010]))


@pytest.mark.parametrize("known", [9, 10, 11, 15])
@pytest.mark.parametrize(
    ("zone", "start", "changed"),
    [
        ("Africa/Cairo", "2024-04-16", "2024-04-26 01:00+03:00"),
        ("America/Havana", "2023-10-26", "2023-11-05 00:00-04:00"),
        ("Europe/Paris", "2021-03-18 02:30", "2021-03-28 03:00+02:00"),
        ("Europe/Paris", "2021-10-21 02:30", "2021-10-31 02:30+02:00"),
    ],
)
def test_days_cross_a_missing_or_repeated_hour(zone, start, changed, known):
    days = [
        day.tz_localize(zone) if place != 10 else pd.Timestamp(changed).tz_convert(zone)
        for place, day in enumerate(pd.date_range(start, periods=20))
    ]
    assert list(fp.naive(series_on(days[:known])).predict(20 - known).index) == days[known:]


def test_a_set_frequency_crosses_a_missing_midnight():
    fit = fp.naive(series_on(pd.date_range("2024-04-01", "2024-04-24", tz="Africa/Cairo")))
    assert fit.predict(3).index.strftime("%d %H").tolist() == ["25 00", "26 01", "27 00"]
    with pytest.raises(fp.FormulapiError, match="time zone"):
        fit.coverage(series_on(pd.date_range("2024-04-25", periods=2)))


@pytest.mark.parametrize("freq", ["D", "B", "W", "MS", "ME", "h"])
def test_dates_run_to_the_year_9999(freq):
    times = pd.date_range("9995-01-02", periods=43, freq=freq, unit="s")
    kinds = [times, pd.Index(times.to_pydatetime(), dtype=object), times.tz_localize("UTC")]
    for labels in kinds + [pd.Index(times.date), times.to_period("D")] * (freq in ("D", "B")):
        future = fp.naive(series_on(labels[:40])).predict(3).index
        assert [(time.year, time.month, time.day) for time in future] == [time.timetuple()[:3] for time in times[40:]]


@pytest.mark.parametrize("days", [1, 7])
def test_dates_end_with_the_year_9999(days):
    fit = fp.naive(series_on([datetime.date(9999, 12, 1 + days * step) for step in range(4)]))
    with pytest.raises(fp.FormulapiError, match="fewer steps"):
        fit.predict(40)
