"""Finds the regular grid that sorted labels lie on, although some of its places may be empty."""

from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries import offsets

from ..._support.arrays import Integers

_LEAST_FILLED = 0.5
# Holidays are few. With more of them, the days of the week are no pattern but an accident.
_LEAST_FILLED_OF_TRADING_DAYS = 0.8
_WEEKDAYS = np.array(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])
_MONTH_ANCHORS = (offsets.MonthBegin, offsets.MonthEnd, offsets.BMonthBegin, offsets.BMonthEnd)


class Spacing(NamedTuple):
    """The step from one place of a grid to the next, and each label's place, counted from 0."""

    step: Any
    places: Integers
    has_holidays: bool = False


def spacing_of_integers(ticks: Integers) -> Spacing | None:
    ticks = ticks.astype(np.int64)
    step = int(np.gcd.reduce(np.diff(ticks))) or 1
    places = (ticks - ticks[0]) // step
    return Spacing(step, places) if len(places) >= _LEAST_FILLED * (places[-1] + 1) else None


def spacing_of_numbers(labels: pd.Index) -> Spacing | None:
    """Whole numbers, or fractions such as R's 1949, 1949.083, 1949.167."""
    if labels.dtype.kind in "iu":
        return spacing_of_integers(labels.to_numpy(np.int64))
    elapsed = labels.to_numpy(float) - labels[0]
    gaps = np.diff(elapsed)
    places = np.append(0, np.rint(gaps / gaps.min()).cumsum())
    step = elapsed[-1] / places[-1]
    is_regular = np.allclose(elapsed, places * step, rtol=0, atol=0.02 * step)
    return Spacing(step, places.astype(int)) if is_regular and len(places) >= _LEAST_FILLED * (places[-1] + 1) else None


def spacing_of_times(times: pd.DatetimeIndex | pd.TimedeltaIndex) -> Spacing | None:
    if isinstance(times, pd.TimedeltaIndex):
        return _elapsed(times) if times.freq is None else Spacing(times.freq, np.arange(len(times)))
    clock = wall_clock(times)
    is_daily = (clock - clock.normalize()).nunique() == 1
    # pandas 2 keeps the frequency of days that are converted to a zone in which their hour changes.
    if times.freq is not None and (is_daily or not isinstance(times.freq, offsets.Day)):
        return Spacing(times.freq, np.arange(len(times)))
    if is_daily and (found := _in_months(clock) or _in_days(clock)):
        return found
    found, by_clock = _elapsed(times), _elapsed(clock) if clock.is_monotonic_increasing and clock.is_unique else None
    if by_clock and (not found or by_clock.step > found.step):  # such as 0:00, 6:00, 12:00 and 18:00 all year
        return by_clock._replace(step=pd.DateOffset(seconds=by_clock.step.total_seconds()))
    return found


def wall_clock(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The local times without their zone. A daily label that a clock change moved is put back at its usual hour."""
    clock = times.tz_localize(None)
    usual = clock.normalize() + pd.Series(clock - clock.normalize()).mode()[0]
    moved = usual[usual != clock]
    return usual if usual.is_unique and in_zone(moved, times.tz, nonexistent="NaT").isna().all() else clock


def in_zone(clock: pd.DatetimeIndex, zone: tzinfo | None, nonexistent: str = "shift_forward") -> pd.DatetimeIndex:
    """The local times in a zone: the first of a time that is repeated, and the next after one that is skipped."""
    return clock if zone is None else clock.tz_localize(zone, np.ones(len(clock), bool), nonexistent)


def _elapsed(times: pd.DatetimeIndex | pd.TimedeltaIndex) -> Spacing | None:
    found = spacing_of_integers(times.asi8)
    return found and found._replace(step=pd.Timedelta(np.timedelta64(found.step, times.unit)))


def months_in(step: Any) -> int | None:
    """The length of a date offset, if it is a number of months."""
    if isinstance(step, _MONTH_ANCHORS):
        return int(step.n)
    if isinstance(step, offsets.QuarterBegin | offsets.QuarterEnd | offsets.BQuarterBegin | offsets.BQuarterEnd):
        return 3 * int(step.n)
    return step.n * step.months if getattr(step, "kwds", {}).keys() == {"months"} else None


def _in_months(dates: pd.DatetimeIndex) -> Spacing | None:
    months = (12 * dates.year + dates.month).to_numpy()
    if not np.diff(months).all() or (found := spacing_of_integers(months)) is None:
        return None
    for anchor in _MONTH_ANCHORS:
        if all(map(anchor().is_on_offset, dates)):
            return found._replace(step=anchor(found.step))
    is_same_day = dates.day.nunique() == 1 and dates.day[0] <= 28
    return found._replace(step=pd.DateOffset(months=found.step)) if is_same_day else None


def _in_days(dates: pd.DatetimeIndex) -> Spacing | None:
    days = dates.to_numpy().astype("datetime64[D]")
    found = spacing_of_integers(days.astype(np.int64))
    if found is not None and (found.step > 1 or found.places[-1] + 1 == len(days)):
        return found._replace(step=offsets.Day(found.step))
    is_open = np.isin(np.arange(7), dates.day_of_week)
    if days[-1] - days[0] < np.timedelta64(21, "D"):  # too short to tell a holiday from a day that is always closed
        is_open = np.arange(7) < (7 if is_open[5:].any() else 5)
    if is_open.all():
        return found and found._replace(step=offsets.Day())
    places = np.busday_count(days[0], days, weekmask=is_open.tolist())
    if len(places) < _LEAST_FILLED_OF_TRADING_DAYS * (places[-1] + 1):
        return None
    weekmask = " ".join(_WEEKDAYS[is_open])
    step = offsets.BDay() if weekmask == "Mon Tue Wed Thu Fri" else offsets.CustomBusinessDay(weekmask=weekmask)
    return Spacing(step, places, has_holidays=True)
