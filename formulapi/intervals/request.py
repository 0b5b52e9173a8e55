"""Which interval the user asked for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from ..arguments import choose, proportion
from ..arrays import Floats

Bounds = tuple[Floats, Floats]


@dataclass(frozen=True)
class Coverage:
    """What an interval is to cover, how surely, and on which side.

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

    def bounds(self, lower: Any, upper: Any) -> Bounds:
        """The two bounds, with the one that was not asked for opened. Missing ones stay missing."""
        if self.side == "upper":
            lower = np.where(np.isnan(upper), np.nan, -np.inf)
        if self.side == "lower":
            upper = np.where(np.isnan(lower), np.nan, np.inf)
        return lower, upper

    def around(self, centre: Any, standard_error: Any, df: float = np.inf) -> Bounds:
        """Student's interval; the normal one when `df` is infinite."""
        critical = -(special.ndtri(self.tail) if df == np.inf else special.stdtrit(df, self.tail))
        margin = critical * standard_error
        return self.bounds(centre - margin, centre + margin)


def coverage_of(interval: object, level: object, side: object = "both", content: object = 0.9) -> Coverage:
    """Check the user's arguments."""
    return Coverage(
        choose("interval", interval, ("confidence", "prediction", "tolerance")),
        proportion("level", level),
        choose("side", side, ("both", "lower", "upper")),
        proportion("content", content),
    )
