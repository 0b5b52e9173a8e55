"""Reads the user's series."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import whole_number
from ..._support.arrays import Floats
from ..._support.caller import caller_name
from ..._support.errors import FormulapiError
from ...tables.columns import as_array
from ...tables.decode import decode
from ...tables.values import Times, vector
from .timeline import Timeline, timeline_of


@dataclass(frozen=True, eq=False)
class TimeSeries:
    """`values` has one entry a step, from the first observation to the last; `start` is the place of the first."""

    values: Floats
    start: int
    timeline: Timeline
    name: str
    is_labelled: bool

    @property
    def overhang(self) -> int:
        """The steps between the last observation and the last label."""
        return int(self.timeline.places[-1]) + 1 - self.start - len(self.values)

    def labelled(self, values: Floats) -> pd.Series:
        """Numbers for the last steps of `self.values`, under the user's index."""
        end = self.start + len(self.values)
        padded = np.concatenate([np.full(end - len(values), np.nan), values, np.full(self.overhang, np.nan)])
        return pd.Series(padded[self.timeline.places], self.timeline.index.copy(), copy=False)

    def period(self, given: Any, least: int) -> int:
        """The length of a season: as given, else the index's."""
        if given is None and self.timeline.period is None:
            raise FormulapiError(
                "The index of `y` is not monthly or quarterly, so it does not tell the length of a season. "
                "Pass it, as in period=12."
            )
        return whole_number("period", self.timeline.period if given is None else given, least)

    def check_length(self, usable: int, needed: int) -> None:
        if usable < needed:
            raise FormulapiError(
                f"`y` has too few observations: this model needs at least {needed - usable:,} more than the "
                f"{np.isfinite(self.values).sum():,} it has. Give a longer series or a simpler model."
            )


def read_series(y: Any, is_seasonal: bool = False) -> TimeSeries:
    values, index = read_values(y, "y")
    if (count := np.isfinite(values).sum()) < 2:
        raise FormulapiError(f"A forecast needs at least 2 observations, but `y` has {count}. Give a longer series.")
    timeline = timeline_of(pd.RangeIndex(len(values)) if index is None else index, is_seasonal)
    spread = np.full(timeline.places[-1] + 1, np.nan)
    spread[timeline.places] = values
    first, last = np.flatnonzero(np.isfinite(spread))[[0, -1]]
    own_name = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else "y"
    return TimeSeries(spread[first : last + 1], int(first), timeline, caller_name(y, own_name), index is not None)


def read_values(data: Any, name: str) -> tuple[Floats, pd.Index | None]:
    """One column of numbers, and its index if it has one."""
    try:
        if isinstance(data, Mapping) or hasattr(data, "column_names"):
            raise FormulapiError(f"it is a {type(data).__name__}. Pass one of its columns.")
        value = decode(as_array(data))
        if isinstance(value, Times):
            raise FormulapiError("it holds times. Make them the index of a Series of numbers.")
        values = vector(value)
    except FormulapiError as error:
        raise FormulapiError(f"`{name}` must be one series of numbers: {error}") from None
    if np.isinf(values).any():
        raise FormulapiError(
            f"Value {np.isinf(values).argmax() + 1:,} of `{name}` is infinite. Replace it with NaN if it is unknown."
        )
    return values, data.index if isinstance(data, pd.Series | pd.DataFrame) else None
