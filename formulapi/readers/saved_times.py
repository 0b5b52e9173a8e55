"""R's classes of dates, times and durations as pandas'."""

import datetime
import re
import zoneinfo
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import listing
from ..tables.values import SECONDS_PER_DAY
from .stream import Node, refusal

_SECONDS_PER_UNIT = {"secs": 1, "mins": 60, "hours": 3600, "days": SECONDS_PER_DAY, "weeks": 7 * SECONDS_PER_DAY}
_MOST_SECONDS = 9e12  # that fit in 64 bits as microseconds
_PERIODS = {1: "Y", 4: "Q", 12: "M"}
_OFFSET_ZONE = re.compile(r"(?:[A-Za-z]{3,}|<.+>)([-+]?)([01]?[0-9])(?::([0-5][0-9]))?")


def as_times(values: Any, node: Node, name: str) -> Any:
    """Numbers as the times that their class makes of them; None for any other class."""
    classes = node.classes
    if "Date" in classes:
        return _ticks(_seconds(values, SECONDS_PER_DAY, name), "M")
    if "POSIXct" in classes:
        return _moments(values, node, name)
    if classes & {"difftime", "ITime"}:
        return _ticks(_seconds(values, _SECONDS_PER_UNIT[node.attribute("units", ["secs"])[0]], name), "m")
    if classes & {"yearmon", "yearqtr"}:
        return _periods(values, 12 if "yearmon" in classes else 4)
    return None


def _seconds(values: Any, per_unit: float, name: str) -> Any:
    seconds = np.asarray(values.astype(float)) * per_unit
    if (np.abs(seconds) > _MOST_SECONDS).any():
        raise refusal(name, "infinite times, or others past the range of pandas. In R, set them to NA")
    return seconds


def _ticks(seconds: Any, kind: str) -> Any:
    """Moments ("M") or durations ("m") in microseconds."""
    is_missing = np.isnan(seconds)
    whole, fraction = np.divmod(np.where(is_missing, 0, seconds), 1)
    ticks = whole.astype(np.int64) * 10**6 + np.rint(fraction * 1e6).astype(np.int64)
    return pd.array(np.where(is_missing, np.iinfo(np.int64).min, ticks).view(f"{kind}8[us]"))


def _moments(values: Any, node: Node, name: str) -> Any:
    return _ticks(_seconds(values, 1, name), "M").tz_localize("UTC").tz_convert(_zone(node))


def _zone(node: Node) -> datetime.tzinfo:
    """UTC stands for the zone of the R session, which the file does not record, and for an unknown one."""
    written = node.attribute("tzone", [""])[0] or ""
    if offset := _OFFSET_ZONE.fullmatch(written):  # POSIX counts hours to the west
        west = datetime.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return datetime.timezone(west if offset[1] == "-" else -west)
    try:
        return datetime.UTC if written == "UTC" else zoneinfo.ZoneInfo(written)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return datetime.UTC


def clock_times(node: Node, name: str) -> Any:
    """POSIXlt, whose fields may be recycled, and may run over, as a 13th month."""
    fields = dict(zip(node.attribute("names"), node.value, strict=True))
    keys = ("year", "mon", "mday", "hour", "min", "sec", "isdst")
    size = max(len(fields[key].value) for key in keys)
    year, month, day, hour, minute, second, is_summer = (np.resize(fields[key].plain(), size) for key in keys)
    months = (year - 70) * 12 + month
    first_days = np.nan_to_num(months).astype(np.int64).view("M8[M]").astype("M8[D]").view(np.int64)
    days = np.where(np.isnan(months), np.nan, first_days + day - 1)
    clock = _ticks(_seconds(days * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second, 1, name), "M")
    moments = clock.tz_localize(_zone(node), ambiguous=is_summer > 0, nonexistent="NaT")
    if len(skipped := clock[moments.isna() & ~clock.isna()]):
        raise refusal(name, f"times that the clocks skip, {listing(skipped)}. In R, mend them, or use as.POSIXct()")
    return moments


def _periods(years: Any, frequency: int) -> Any:
    ordinals = np.rint((years - 1970) * frequency)
    found = pd.PeriodIndex.from_ordinals(np.nan_to_num(ordinals).astype(np.int64), freq=_PERIODS[frequency])
    return found.where(~np.isnan(ordinals)).array


def series_times(times: Any, frequency: float) -> Any:
    """Years, quarters or months if they are such; else the numbers of R's `time`."""
    is_aligned = frequency in _PERIODS and abs(times[0] * frequency - round(times[0] * frequency)) < 1e-5  # R's ts.eps
    if is_aligned and frequency == 1 and not 1000 <= times[0] < 10_000:
        return np.rint(times).astype(np.int64)
    return _periods(times, int(frequency)) if is_aligned else times


def xts_times(times: Node, name: str) -> Any:
    """The index of an xts, which counts seconds, whatever its class of time."""
    is_daily = "Date" in times.attribute("tclass", ())
    return _ticks(_seconds(times.value, 1, name), "M") if is_daily else _moments(times.value, times, name)
