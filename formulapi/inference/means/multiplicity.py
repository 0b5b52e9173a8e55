"""P-values and critical values for a family of estimates (Tukey 1953; Scheffé 1953; Dunnett 1955; Šidák 1967)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ..._support.arguments import choose, random_generator
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...numerics import studentized_range
from ...numerics.largest_t import MOST_STATISTICS, LargestT
from ...protocols import critical_value
from ...report.numbers import format_number
from ..classical.adjustments import ADJUSTMENTS, adjusted
from .combinations import LinearFunctions

METHODS = ("tukey", "scheffe", "sidak", "dunnettx", "mvt", *ADJUSTMENTS)
_LEAST_CORRELATION = 0.45


def method_named(adjust: Any) -> str:
    is_capitalised = isinstance(adjust, str) and adjust not in METHODS and adjust.lower() in METHODS
    return choose("adjust", adjust.lower() if is_capitalised else adjust, METHODS)


def method_against_control(families: Sequence[LinearFunctions]) -> str:
    """The approximation holds its level only for correlations of about 1/2 or more, as equal groups give."""
    if max(map(len, families), default=0) > MOST_STATISTICS:
        return "sidak"
    is_close = (each.covariance() >= _LEAST_CORRELATION * np.outer(each.errors, each.errors) for each in families)
    return "dunnettx" if all(each.all() for each in is_close) else "mvt"


def method_that_applies(method: str, is_two_sided: bool, are_all_pairs: bool) -> str:
    """Sidak's stands in for a method whose conditions do not hold."""
    needs_two_sides = method in ("tukey", "scheffe", "dunnettx")
    return "sidak" if (needs_two_sides and not is_two_sided) or (method == "tukey" and not are_all_pairs) else method


@dataclass(frozen=True, eq=False)
class ComparisonFamily:
    """Estimates that all have a standard error. `side` is that of the alternative: -1, 1, or 0 for both."""

    members: LinearFunctions
    df: Floats
    method: str
    side: int = 0
    seed: Any = 0

    @cached_property
    def size(self) -> float:
        """The family's size as its method counts it: means, dimensions or estimates."""
        if self.method == "scheffe":
            return self.members.rank()
        return _means_behind(len(self.df)) if self.method == "tukey" else len(self.df)

    def p_values(self, statistics: Floats) -> Floats:
        sizes = self.side * statistics if self.side else np.abs(statistics)
        plain = self._plain(sizes, self.df)
        if len(sizes) == 1 or self.method in ADJUSTMENTS:
            return adjusted(plain, self.method if len(sizes) > 1 else "none")
        found = np.full(len(sizes), np.nan)
        for df in np.unique(self.df[self.df > 0]):
            chosen = (self.df == df) & ~np.isnan(sizes)
            found[chosen] = self._tail(sizes[chosen], df)
        return np.clip(found, plain, np.minimum(plain * len(sizes), 1) if self.method == "tukey" else 1)

    def critical_values(self, level: float) -> Floats:
        distinct, places = np.unique(self.df, return_inverse=True)
        return np.array([self._critical(level, df) if df > 0 else np.nan for df in distinct])[places]

    def _plain(self, sizes: Floats, df: Floats | float) -> Floats:
        return np.asarray((1 if self.side else 2) * special.stdtr(df, -sizes))

    def _tail(self, sizes: Floats, df: float) -> Floats:
        count = len(self.df)
        if self.method == "mvt":
            return np.array([self._largest.upper_tail(size, df) for size in sizes])
        if self.method == "scheffe":
            rank, squares = self.size, sizes**2
            return np.asarray(
                special.chdtrc(rank, squares) if df == np.inf else special.fdtrc(rank, df, squares / rank)
            )
        sidak = -special.expm1(special.xlog1py(count, -self._plain(sizes, df)))
        if self.method == "sidak":
            return np.asarray(sidak)
        tukey = studentized_range.upper_tail(math.sqrt(2) * sizes, _means_behind(count), df)
        # emmeans's approximation to Dunnett's distribution; see docs/methods/inference.md.
        return tukey if self.method == "tukey" else tukey + (sidak - tukey) / count

    def _critical(self, level: float, df: float) -> float:
        count, sides = len(self.df), 1 if self.side else 2
        if count == 1 or self.method == "none":
            return float(critical_value((1 - level) / sides, df))
        if self.method in ADJUSTMENTS:  # the stepwise methods have no intervals of their own
            return float(critical_value((1 - level) / sides / count, df))
        if self.method == "sidak":
            return float(critical_value(-math.expm1(math.log(level) / count) / sides, df))
        if self.method == "mvt":
            return self._largest.quantile(level, df)
        if self.method == "tukey":
            return studentized_range.quantile(level, self.size, df) / math.sqrt(2)
        return _crossing(lambda size: self._tail(np.array([size]), df)[0] - (1 - level))

    @cached_property
    def _largest(self) -> LargestT:
        if len(self.df) > MOST_STATISTICS:
            raise FormulapiError(
                f"The mvt adjustment takes up to {MOST_STATISTICS:,} estimates, not {len(self.df):,}. "
                'Use adjust="sidak", or "tukey" for all pairs.'
            )
        return LargestT.of(self.members.covariance(), not self.side, random_generator(self.seed))


def _means_behind(pairs: int) -> float:
    return (1 + math.sqrt(1 + 8 * pairs)) / 2


def _crossing(falling: Callable[[float], float]) -> float:
    from scipy.optimize import brentq

    high = 4.0
    while falling(high) > 0:
        high *= 4
    return float(brentq(falling, 0, high, xtol=1e-12))


def described(method: str, families: Sequence[ComparisonFamily], things: str) -> str:
    """The adjustment as the note below a table names it. `things` are "tests" or "estimates"."""
    sizes = {family.size for family in families}
    size = format_number(round(max(sizes, default=0), 2)) if len(sizes) < 2 else None
    if method == "tukey":
        return "tukey method for " + (f"comparing a family of {size} estimates" if size else "varying family sizes")
    if method == "scheffe":
        return "scheffe method with " + (f"rank {size}" if size else "varying rank")
    name = "bonferroni" if method in ADJUSTMENTS and things == "estimates" else method
    return f"{name} method for {size or 'varying numbers of'} {things}"
