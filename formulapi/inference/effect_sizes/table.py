"""A table of effect sizes, and the limits of a non-centrality parameter on which their intervals rest."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd
from scipy import special

from ..._support.pandas_objects import named_columns
from ...report.layout import Grid
from ...report.printout import Part
from ...report.tables import Columns, StatisticsTable


@dataclass(frozen=True, eq=False, repr=False)
class EffectSizes(StatisticsTable):
    """Effect sizes. The limits of each are in the columns whose names add `_low` and `_high` to its own."""

    heading: str
    rows: Sequence[str]
    columns: Columns
    level: float
    method: str

    def to_frame(self) -> pd.DataFrame:
        """The sizes and their limits, unrounded."""
        return named_columns(self.columns, self.rows)

    def _parts(self) -> list[Part]:
        table, texts = self.to_frame(), {}
        for name in (name for name in table if f"{name}_low" in table):
            cells = table[[name, f"{name}_low", f"{name}_high"]].to_numpy().round(3) + 0.0
            texts[name] = ["{:.3f} [{:.3f}, {:.3f}]".format(*each) for each in cells]
        grid = Grid(self.rows, list(texts), list(texts.values()), gap=2)
        return [f"{self.heading}\n", grid, f"\n{100 * self.level:g}% intervals {self.method}."]


def noncentrality_limits(
    lower_tail: Callable[[float], float], centre: float, spread: float, level: float, least: float = -math.inf
) -> list[float]:
    """The non-centralities at which a statistic's `lower_tail` is at each end of the level (Steiger 2004).

    `centre` and `spread` are a rough estimate and its standard error.
    """
    from scipy.optimize import brentq

    @cache
    def deviate(noncentrality: float) -> float:
        """The tail on the normal scale, where it is nearly straight and the search is short."""
        return float(special.ndtri(min(max(lower_tail(noncentrality), 1e-300), 1 - 1e-16)))

    def limit(target: float) -> float:
        low, high = max(centre - 3 * spread, least), centre + 3 * spread
        while deviate(low) < target:
            if low == least:
                return least
            low = max(2 * low - high, least)
        while deviate(high) > target:
            high += high - low
        return float(brentq(lambda each: deviate(each) - target, low, high, xtol=1e-10, rtol=1e-10))

    margin = -special.ndtri((1 - level) / 2)
    return [limit(side * margin) if math.isfinite(centre + spread) else math.nan for side in (1, -1)]
