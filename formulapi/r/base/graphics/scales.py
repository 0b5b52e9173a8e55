"""The scale of an axis (numbers, dates or levels), and where values stand on it."""

import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...._support.arrays import Floats
from ...._support.errors import FormulapiError, listing
from ...._support.extras import require
from ....evaluate.expression import blamed_on
from ....report.figures import canvas
from ....tables.levels import LOGICAL_LEVELS, as_factor, label_of, places_in
from ....tables.times import as_times, check_zones, moments
from ....tables.values import SECONDS_PER_DAY, Factor, Logical, Times, numbers
from ..statements.inputs import factor_of, value_of


@dataclass(frozen=True, eq=False)
class Scale:
    """Dates stand at matplotlib's places, and `dates` says how R counts them. Each of `levels` has its own place."""

    dates: Times | None = None
    levels: Mapping[str, float] = field(default_factory=dict)
    variable: str | None = None  # whose values the levels are, though they may be numbers
    is_ours: bool = True  # another library's dates do not say whether they had a zone

    @classmethod
    def of_levels(cls, names: Iterable[Any], places: Iterable[float]) -> "Scale":
        return cls(levels=dict(zip(map(label_of, names), places, strict=False)))

    def places(self, counted: Floats) -> Floats:
        """The places on the axis of numbers that are counted as R does."""
        return counted if self.dates is None else counted * (self.dates.unit / SECONDS_PER_DAY) + _epoch()

    def counted(self, places: Floats) -> Floats:
        return places if self.dates is None else (places - _epoch()) * (SECONDS_PER_DAY / self.dates.unit)

    def has(self, names: Iterable[Any]) -> Any:
        """For each of `names`, whether it is a level."""
        return places_in([*map(label_of, names)], [*self.levels]) >= 0

    def mark(self, axis: Any) -> None:
        _SCALES[axis] = self
        if self.dates is not None:
            canvas.date_ticks(axis, self.dates.timezone)


_SCALES: weakref.WeakKeyDictionary[Any, Scale] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Positions:
    """Places along an axis."""

    values: Floats
    scale: Scale = field(default_factory=Scale)
    exact: Floats | None = None  # the numbers of dates, which their places round

    @property
    def numbers(self) -> Floats:
        """The values as R counts them."""
        return self.scale.counted(self.values) if self.exact is None else self.exact


def scale_of(axis: Any) -> Scale:
    """The scale of the plot that drew the axis. Another library's plot is read from its ticks."""
    if axis in _SCALES:
        return _SCALES[axis]
    locator = axis.get_major_locator()
    if isinstance(locator, require("matplotlib.dates", "plot").DateLocator):
        return Scale(moments(np.empty(0)), is_ours=False)
    if isinstance(locator, require("matplotlib.ticker", "plot").FixedLocator) or axis.have_units():
        return Scale.of_levels([each.get_text() for each in axis.get_ticklabels()], axis.get_ticklocs())
    return Scale()


def forget_scales(ax: Any) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        _SCALES.pop(axis, None)


def positions(name: str, given: Any, scale: Scale | None = None) -> Positions:
    """Where values stand on a `scale`; without one, on their own, where a factor stands at its codes."""
    value = value_of(name, given)
    if scale is not None and scale.dates is not None and isinstance(value, Factor):
        with blamed_on(name):
            value = as_times(value, scale.dates)
    if scale is not None and (
        name == scale.variable or (isinstance(value, Logical) and scale.has(LOGICAL_LEVELS).any())
    ):
        value = as_factor(value)
    if isinstance(value, Factor):
        return _of_factor(name, value, scale)
    if not isinstance(value, Times) or value.is_duration:
        scale = scale or Scale()
        return Positions(scale.places(numbers(value)), scale)
    scale = scale or Scale(replace(value, values=np.empty(0)))
    if scale.dates is None:
        return Positions(numbers(value))
    with blamed_on(name):
        check_zones(value, scale.dates if scale.is_ours else value)
    return Positions(value.values / SECONDS_PER_DAY + _epoch(), scale, numbers(value))


def _of_factor(name: str, given: Factor, scale: Scale | None) -> Positions:
    factor = factor_of(given)
    if scale is not None:
        found, is_used = places_in(factor.levels, [*scale.levels]), factor.present()
        if (found[is_used] >= 0).all():
            return Positions(factor.spread(np.append([*scale.levels.values()], np.nan)[found]), scale)
        if given.is_text or (found >= 0).any():
            strangers = listing(factor.levels[place] for place in np.flatnonzero(is_used & (found < 0)))
            known = f"its levels are {listing(scale.levels)}" if scale.levels else "its axis has numbers"
            raise FormulapiError(f"`{name}` has {strangers}, which the plot lacks: {known}. Pass places as numbers.")
    codes = np.arange(1.0, len(factor.levels) + 1)
    return Positions(factor.spread(codes), Scale.of_levels(factor.levels, codes))


def _epoch() -> float:
    return float(require("matplotlib.dates", "plot").date2num(np.datetime64("1970-01-01")))
