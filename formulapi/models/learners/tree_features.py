"""The arrays that trees get. Their float32 and absolute thresholds would make raw ones depend on units and outliers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._support.arrays import Floats
from ...design.design import Design
from ...frame.frame import Frame
from ...numerics.linear.aliasing import column_norms
from .features import Features

_MOST_OUTLIERS = 4  # at each end; more could fill a leaf of their own


@dataclass(frozen=True, eq=False)
class TreeFeatures(Features):
    """Each column as ranks among its `distinct` values; the response held within `fences`, and standardised."""

    distinct: tuple[Floats, ...]
    fences: tuple[float, float]
    centre: float
    spread: float

    @classmethod
    def learned(cls, design: Design, frame: Frame) -> Self:
        plain, rows = Features(design.unshifted(), by_name=False), frame.counted()
        response = np.sort(plain.target(rows))
        outliers = min(max(1, len(rows) // 100), len(rows) // 8, _MOST_OUTLIERS)
        low, high, centre = response[outliers], response[-1 - outliers], float(np.median(response))
        fences = low - (high - low), high + (high - low)
        spread = column_norms(response.clip(*fences)[:, None] - centre)[0] / np.sqrt(len(rows))
        return cls(plain.design, False, tuple(map(np.unique, plain.of(rows).T)), fences, centre, spread or 1.0)

    def relearned(self, frame: Frame) -> Self:
        return self.learned(self.design, frame)

    def of(self, frame: Frame) -> Floats:
        columns = super().of(frame)
        ranks = [
            np.interp(column, values, np.arange(len(values)))
            for column, values in zip(columns.T, self.distinct, strict=True)
        ]
        return np.where(np.isfinite(columns), np.column_stack(ranks), np.nan)

    def target(self, frame: Frame) -> Floats:
        return (super().target(frame).clip(*self.fences) - self.centre) / self.spread

    def response(self, target: Floats) -> Floats:
        return self.centre + self.spread * target

    def weights(self, frame: Frame) -> Floats | None:
        """Relative to the median, and rounded, lest the last bit break a tie between splits."""
        if frame.weights is None or np.ptp(frame.weights) == 0:
            return None
        fractions, exponents = np.frexp(frame.weights / np.median(frame.weights))
        return np.ldexp(fractions.astype(np.float32).astype(float), exponents)
