"""Reads dates, date-times and durations. Their type sets their unit, and zones are never mixed."""

import contextlib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Floats
from .._support.errors import BadValueError, FormulapiError
from .values import SECONDS_PER_DAY, Factor, Times, Value

_YEAR_FIRST = re.compile(r"\s*[0-9]{4}([-/.]?(0?[1-9]|1[0-2])([-/.]?[0-9]{1,2}([ T].*)?)?)?\s*")


def durations(seconds: Floats) -> Times:
    return Times(seconds, SECONDS_PER_DAY, is_duration=True)


def moments(seconds: Floats, timezone: Any = None) -> Times:
    """Date-times: in seconds if they have a zone, like R's POSIXct; otherwise in days, like its Date."""
    return Times(seconds, SECONDS_PER_DAY if timezone is None else 1.0, timezone)


def decode_times(array: Any) -> Times:
    """A NumPy or pandas array of moments, periods or durations."""
    if isinstance(array.dtype, pd.PeriodDtype):
        array = array.asfreq("us", "start").asi8.view("M8[us]")
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        return moments(_seconds(np.asarray(array.tz_convert(None))), array.tz)
    array = np.asarray(array)
    if array.dtype.kind == "m" and np.datetime_data(array.dtype)[0] in "YM":
        raise BadValueError("months and years have no fixed length. Convert them to days, or to integers.")
    return (durations if array.dtype.kind == "m" else moments)(_seconds(array))


def _seconds(array: Any) -> Floats:
    if np.datetime_data(array.dtype) != ("ns", 1):
        array = array.astype(f"{array.dtype.kind}8[us]", copy=False)
    ticks = 10**9 if np.datetime_data(array.dtype)[0] == "ns" else 10**6
    whole, fraction = np.divmod(array.view(np.int64), ticks)
    return np.where(np.isnat(array), np.nan, whole + fraction / ticks)


def decode_moment_objects(items: Any) -> Times:
    """Python's dates and date-times, read in microseconds, which reach the year 9999."""
    zones = [getattr(item, "tzinfo", None) for item in items[~pd.isna(items)]]
    _refuse_mixed(zones)
    if not zones or zones[0] is None:
        return decode_times(pd.DatetimeIndex(items, dtype="M8[us]"))
    return replace(decode_times(pd.DatetimeIndex(items, dtype="datetime64[us, UTC]")), timezone=zones[0])


def check_zones(*values: Value) -> None:
    _refuse_mixed(value.timezone for value in values if isinstance(value, Times) and not value.is_duration)


def _refuse_mixed(zones: Iterable[Any]) -> None:
    if len({zone is None for zone in zones}) > 1:
        raise BadValueError(
            "times with a time zone are mixed with times that have none. Give these a zone with "
            ".dt.tz_localize(zone), or keep only the clock time of those with .dt.tz_localize(None)."
        )


def as_times(text: Factor, like: Times) -> Times:
    """Dates written as text, as `like` holds them. Text without a zone is a clock time in the zone of `like`."""
    if like.is_duration:
        raise BadValueError("a duration compares with another, or with a number of days, but not with text.")
    stamps = [
        _written(level, like.timezone) if is_used else None
        for level, is_used in zip(text.levels, text.present(), strict=True)
    ]
    _refuse_mixed([like.timezone, *(stamp.tz for stamp in stamps if stamp is not None)])
    return replace(like, values=text.spread(decode_moment_objects(np.array(stamps, object)).values))


def _written(text: str, timezone: Any) -> pd.Timestamp:
    stamp = pd.NaT
    with contextlib.suppress(ValueError):
        stamp = pd.Timestamp(text if _YEAR_FIRST.fullmatch(text) else None)
    if stamp is pd.NaT and text:
        raise FormulapiError(f"{text[:60]!r} cannot be read as a date. Write dates as 2020-12-31.")
    if stamp is pd.NaT or stamp.tz is not None or timezone is None:
        return None if stamp is pd.NaT else stamp
    if (stamp := stamp.tz_localize(timezone, ambiguous="NaT", nonexistent="NaT")) is pd.NaT:
        raise BadValueError(f"the clocks of {timezone} skip or repeat {text!r}. Add its offset, such as +01:00.")
    return stamp


def timestamps(seconds: Floats, timezone: Any) -> pd.DatetimeIndex:
    """The moments of some seconds since 1970, to the microsecond."""
    whole, fraction = np.divmod(seconds, 1)
    ticks = whole.astype(np.int64) * 10**6 + np.rint(fraction * 1e6).astype(np.int64)
    return pd.DatetimeIndex(ticks.view("M8[us]"), tz="UTC").tz_convert(timezone)
