"""What an interval is to cover, and the band that does."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from scipy import special

from .._support.arguments import choose, proportion
from .._support.arrays import Floats

Interval = Literal["confidence", "prediction", "tolerance"]
Side = Literal["both", "lower", "upper"]
_INTERVALS, _SIDES = get_args(Interval), get_args(Side)


def critical_value(tail: float, df: Floats | float) -> Any:
    """Student's quantile with `tail` above it; the normal one when `df` is infinite."""
    if isinstance(df, np.ndarray):
        return -special.stdtrit(df, tail)
    if df == np.inf:
        return -float(special.ndtri(tail))
    # Older releases of SciPy stop at nine digits, so take one step of Newton's method.
    t = float(special.stdtrit(df, tail))
    density = math.exp(-special.betaln(df / 2, 0.5) - (df + 1) / 2 * math.log1p(t * t / df)) if df > 0 else 0
    return float((special.stdtr(df, t) - tail) * math.sqrt(df) / density - t) if density > 0 else -t


class Band(NamedTuple):
    """Predictions with their bounds."""

    fit: Floats
    lwr: Floats
    upr: Floats


@dataclass(frozen=True)
class Coverage:
    """An interval's target, confidence level and side.

    `side="lower"` asks for a lower bound, so the upper end is infinite; `"upper"` is the reverse.
    """

    kind: str
    level: float
    side: str
    content: float

    @property
    def tail(self) -> float:
        """The probability left beyond each finite bound."""
        return (1 - self.level) / (2 if self.side == "both" else 1)

    def band(self, centre: Any, lower: Any, upper: Any) -> Band:
        """The band, with the bound that was not asked for opened. Missing bounds stay missing."""
        if self.side == "upper":
            lower = np.where(np.isnan(upper), np.nan, -np.inf)
        if self.side == "lower":
            upper = np.where(np.isnan(lower), np.nan, np.inf)
        return Band(centre, lower, upper)

    def critical(self, df: Floats | float = np.inf) -> Any:
        """Student's critical value; the normal one when `df` is infinite."""
        return critical_value(self.tail, df)

    def widened_tail(self, df: float) -> float:
        """The normal tail that lies as far out as Student's does, to allow for an estimated spread."""
        return self.tail if df == np.inf else float(special.ndtr(-self.critical(df)))

    def around(self, centre: Any, standard_error: Any, df: Floats | float = np.inf) -> Band:
        """Student's interval; the normal one when `df` is infinite."""
        margin = self.critical(df) * standard_error
        return self.band(centre, centre - margin, centre + margin)


def coverage_of(interval: object, level: object, side: object = "both", content: object = 0.9) -> Coverage:
    """Check the user's arguments."""
    return Coverage(
        choose("interval", interval, _INTERVALS),
        proportion("level", level),
        choose("side", side, _SIDES),
        proportion("content", content),
    )
