"""Intervals that hold together, by Bonferroni's inequality, Scheffé's projection or the multivariate t."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
from scipy import special

from .._support.arguments import choose, random_generator
from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..numerics.largest_t import MOST_STATISTICS, LargestT
from ..protocols import Coverage

Adjustment = Literal["bonferroni", "scheffe", "mvt"]
_DF_NODES = 17


@dataclass(frozen=True)
class _Joint(Coverage):
    """`quantile` gives the family's critical value for some degrees of freedom."""

    quantile: Callable[[Any], Any]

    def critical(self, df: Floats | float = np.inf) -> Any:
        return self.quantile(df)

    def widened_tail(self, df: float) -> float:
        return float(special.ndtr(-self.critical(df)))


def adjustment_named(simultaneous: object) -> str | None:
    if simultaneous is None or simultaneous is False:
        return None
    spelled = simultaneous.lower().replace("é", "e") if isinstance(simultaneous, str) else simultaneous
    return choose("simultaneous", spelled, get_args(Adjustment))


def bonferroni(coverage: Coverage, count: int) -> Coverage:
    """Bonferroni's coverage for `count` intervals: only a higher level, so it suits any method."""
    return replace(coverage, level=1 - (1 - coverage.level) / count) if count > 1 else coverage


def scheffe(coverage: Coverage, dimension: int) -> Coverage:
    """Scheffé's (1953) coverage of all combinations of the estimates. One side is as far as two: negatives count."""
    rank, level = max(dimension, 1), coverage.level

    def quantile(df: Any) -> Any:
        is_normal = np.isinf(df)
        by_f = rank * special.fdtri(rank, np.where(is_normal, 1, df), level)
        return np.sqrt(np.where(is_normal, special.chdtri(rank, 1 - level), by_f))

    return _Joint(coverage.kind, level, coverage.side, coverage.content, quantile)


def multivariate_t(coverage: Coverage, count: int, covariance: Callable[[], Floats], seed: Any) -> Coverage:
    """Exact coverage by the multivariate t (Genz and Bretz 2009). Without a seed it is the same at every call."""
    if count > MOST_STATISTICS:
        raise FormulapiError(
            f'simultaneous="mvt" takes up to {MOST_STATISTICS:,} intervals, not {count:,}. '
            'Use "scheffe" or "bonferroni".'
        )
    matrix = covariance()
    varying = np.flatnonzero(np.isfinite(matrix.diagonal()) & (matrix.diagonal() > 0))
    if len(varying) < 2:
        return coverage
    generator = random_generator(0 if seed is None else seed)
    largest = LargestT.of(matrix[np.ix_(varying, varying)], coverage.side == "both", generator)

    def quantile(df: Any) -> Any:
        with np.errstate(divide="ignore"):
            inverse = 1 / np.asarray(df, float)
            if not len(nodes := np.unique(inverse[np.isfinite(inverse)])):
                return inverse * np.nan
            if len(nodes) > _DF_NODES:  # the quantile is nearly straight in 1 / df, and convex, so chords are safe
                nodes = np.linspace(nodes[0], nodes[-1], _DF_NODES)
            return np.interp(inverse, nodes, [largest.quantile(coverage.level, each) for each in 1 / nodes])

    return _Joint(coverage.kind, coverage.level, coverage.side, coverage.content, quantile)
