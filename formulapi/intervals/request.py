"""Which interval the user asked for."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..arguments import choose, proportion
from ..arrays import Floats
from ..inference.wald import critical_value


class Band(NamedTuple):
    """Predictions with their bounds."""

    fit: Floats
    lwr: Floats
    upr: Floats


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

    def band(self, centre: Any, lower: Any, upper: Any) -> Band:
        """The band, with the bound that was not asked for opened. Missing bounds stay missing."""
        if self.side == "upper":
            lower = np.where(np.isnan(upper), np.nan, -np.inf)
        if self.side == "lower":
            upper = np.where(np.isnan(lower), np.nan, np.inf)
        return Band(centre, lower, upper)

    def critical(self, df: float = np.inf) -> float:
        """Student's critical value; the normal one when `df` is infinite."""
        return critical_value(self.tail, df)

    def widened_tail(self, df: float) -> float:
        """The normal tail that lies as far out as Student's does, to allow for an estimated spread."""
        return self.tail if df == np.inf else float(special.ndtr(-self.critical(df)))

    def around(self, centre: Any, standard_error: Any, df: float = np.inf) -> Band:
        """Student's interval; the normal one when `df` is infinite."""
        margin = self.critical(df) * standard_error
        return self.band(centre, centre - margin, centre + margin)


def coverage_of(interval: object, level: object, side: object = "both", content: object = 0.9) -> Coverage:
    """Check the user's arguments."""
    return Coverage(
        choose("interval", interval, ("confidence", "prediction", "tolerance")),
        proportion("level", level),
        choose("side", side, ("both", "lower", "upper")),
        proportion("content", content),
    )


@dataclass(frozen=True, eq=False)
class Options:
    """The arguments of `predict` that only some methods use, as the user gave them."""

    calibration: Any = None
    n_boot: int = 2000
    seed: Any = None
    resample: str = "cases"
    bca: bool = False
    folds: int | None = None
    prior: Any = None
    vcov: Any = None

    def given(self) -> list[str]:
        """Those that were set, apart from `seed` and `n_boot`, which do no harm where they are not used."""
        values = (
            (each.name, getattr(self, each.name), each.default)
            for each in fields(self)
            if each.name not in ("seed", "n_boot")
        )
        return [
            name
            for name, value, default in values
            if not (value == default if isinstance(value, str) else value is default)
        ]


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments of one call of `predict`."""

    coverage: Coverage | None
    method: str | None
    se_fit: bool
    type: str | None
    weights: Any
    options: Options
