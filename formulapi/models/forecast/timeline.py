"""A series' index as a sequence of steps that can be carried on."""

from dataclasses import dataclass
from datetime import MAXYEAR
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Integers
from ..._support.errors import FormulapiError, listing
from . import limits
from .calendars import (
    Spacing,
    in_zone,
    months_in,
    spacing_of_integers,
    spacing_of_numbers,
    spacing_of_times,
    wall_clock,
)

_BY_POSITION = "To take the values as consecutive, in the order given, pass {name}.to_numpy()."
_GAPS = (
    "The index of `{name}` is whole numbers with gaps, which may be missing times or leftover row numbers. "
    "To make each gap a missing value, .reindex() it to every step. " + _BY_POSITION
)
_LONGEST_CLOSURE = 7


@dataclass(frozen=True, eq=False)
class Timeline:
    """Labels, each at a place on a regular grid. An empty place is a missing value.

    With `skips_holidays`, places count trading days, and a day without a label is no step at all.
    """

    index: pd.Index
    step: Any
    places: Integers
    skips_holidays: bool = False

    @property
    def period(self) -> int | None:
        """The steps in a year, if the labels are months or quarters."""
        if isinstance(self.index, pd.PeriodIndex):
            unit = months_in(self.index.freq.base)
            months = unit and unit * self.step
        else:
            months = months_in(self.step)
        return 12 // months if months and months < 12 and 12 % months == 0 else None

    def following(self, count: int) -> pd.Index:
        """The next labels."""
        try:
            return self._continued(count).rename(self.index.name)
        except (ValueError, OverflowError, NotImplementedError) as error:
            raise FormulapiError(
                f"The index cannot be carried on for {count:,} steps after {self.index[-1]}: {error}. "
                "Ask for fewer steps, or fit y.to_numpy()."
            ) from None

    def _continued(self, count: int) -> pd.Index:
        index, last, steps = self.index, self.index[-1], np.arange(1, count + 1)
        if isinstance(index, pd.PeriodIndex):
            if isinstance(self.step, int):
                return pd.PeriodIndex.from_ordinals(last.ordinal + self.step * steps, freq=index.freq)
            first = np.datetime64(last.ordinal, "D")
            return pd.date_range(first, periods=count + 1, freq=self.step, unit="s")[1:].to_period(index.freq)
        if isinstance(index, pd.DatetimeIndex):
            is_elapsed = isinstance(self.step, pd.Timedelta | pd.offsets.Tick) and not isinstance(
                self.step, pd.offsets.Day
            )
            start = last.tz_convert("UTC") if is_elapsed and index.tz else wall_clock(index)[-1]
            times = pd.date_range(start, periods=count + 1, freq=self.step, unit=index.unit)[1:]
            if times.year[-1] > MAXYEAR:
                raise OverflowError(f"dates end with the year {MAXYEAR}")
            return times.tz_convert(index.tz) if times.tz else in_zone(times, index.tz)
        if isinstance(index, pd.TimedeltaIndex):
            return pd.timedelta_range(last, periods=count + 1, freq=self.step)[1:]
        return pd.Index(last + self.step * steps)

    def steps_to(self, labels: pd.Index) -> Integers:
        """The number of steps by which each label of the test data lies past the end."""
        labels = _checked(labels, "testdata")
        if len({each.tz is None for each in (labels, self.index) if isinstance(each, pd.DatetimeIndex)}) > 1:
            raise FormulapiError("Only one of `y` and `testdata` has a time zone. Give the other its .tz_localize().")
        future = self.following(len(labels))
        try:
            while future[-1] < labels[-1] and len(future) < limits.STEPS:
                future = self.following(min(2 * len(future), limits.STEPS))
            closeness = {"method": "nearest", "tolerance": 0.1 * self.step} if isinstance(self.step, float) else {}
            steps = future.get_indexer(labels, **closeness) + 1
        except (TypeError, ValueError):  # labels of another kind, or too far on
            steps = np.zeros(len(labels), int)
        if not steps.all():
            raise FormulapiError(
                f"`testdata` must follow the series, which goes on with {listing(future[:2])}, "
                f"but it is labelled {listing(labels[steps == 0][:3])}. " + _BY_POSITION.format(name="testdata")
            )
        if _is_whole(labels) and steps[-1] > len(steps):
            raise FormulapiError(_GAPS.format(name="testdata"))
        if self.skips_holidays:
            gaps = np.diff(steps, prepend=0)
            return np.where(gaps <= _LONGEST_CLOSURE, 1, gaps).cumsum()
        return steps


def timeline_of(index: pd.Index, is_seasonal: bool) -> Timeline:
    """The timeline of at least two labels. Holidays stay in a seasonal series, lest its seasons slip."""
    index = _checked(index, "y")
    if _is_whole(index) and np.ptp(np.diff(index)):
        raise FormulapiError(_GAPS.format(name="y"))
    spacing = _spacing(index)
    if spacing is None:
        raise FormulapiError(
            f"The index of `y` ({listing(index[:4])}, ...) has no regular step, so it cannot be carried on. "
            "Give it one with y.asfreq(), y.resample() or y.to_period(). " + _BY_POSITION.format(name="y")
        )
    if spacing.has_holidays and not is_seasonal:
        return Timeline(index, spacing.step, np.arange(len(index)), skips_holidays=True)
    return Timeline(index, spacing.step, spacing.places)


def _is_whole(index: pd.Index) -> bool:
    return index.dtype.kind in "iuf" and not (index.to_numpy() % 1).any()


def _spacing(index: pd.Index) -> Spacing | None:
    if isinstance(index, pd.PeriodIndex):
        days = index.freqstr == "D" and spacing_of_times(pd.DatetimeIndex(index.asi8.astype("datetime64[D]")))
        return days if days and days.has_holidays else spacing_of_integers(index.asi8)
    return spacing_of_times(index) if index.dtype.kind in "mM" else spacing_of_numbers(index)


def _checked(index: pd.Index, name: str) -> pd.Index:
    """A copy of the index as times or numbers, which are known to increase."""
    by_position = _BY_POSITION.format(name=name)
    if not isinstance(index, pd.RangeIndex | pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex):
        index = pd.Index(index.tolist(), name=index.name, tupleize_cols=False)  # sheds nullable and object dtypes
        if index.inferred_type in ("date", "datetime"):
            zones = {str(time.tz): time.tz for time in map(pd.Timestamp, index.dropna())}
            if len(zones) > 1:
                raise FormulapiError(
                    f"The index of `{name}` mixes the time zones {listing(zones)}. Put it in one, as with "
                    f"pd.to_datetime(index, utc=True).tz_convert(zone). {by_position}"
                )
            zone = next(iter(zones.values()), None)
            index = pd.DatetimeIndex(index, dtype=pd.DatetimeTZDtype("us", zone) if zone else "datetime64[us]")
    if index.dtype.kind not in "iufmM" and not isinstance(index, pd.PeriodIndex):
        raise FormulapiError(
            f"The index of `{name}` holds {listing(index[:3])}, not times or numbers. "
            f"If they are dates, convert them with pd.to_datetime. {by_position}"
        )
    if index.hasnans or (index.dtype.kind == "f" and np.isinf(index).any()):
        raise FormulapiError(f"The index of `{name}` has missing labels. Drop those rows. {by_position}")
    if not index.is_unique:
        raise FormulapiError(
            f"The index of `{name}` repeats {listing(index[index.duplicated()][:3])}. "
            f"Keep one value for each time. {by_position}"
        )
    if not index.is_monotonic_increasing:
        raise FormulapiError(f"The index of `{name}` is not sorted. Pass {name}.sort_index(). {by_position}")
    return index.copy(deep=True)
