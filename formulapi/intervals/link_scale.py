"""A model seen on the scale of its linear predictor."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

from .._support.arrays import Floats
from ..design.predictor import Estimate
from ..frame.frame import Frame
from ..protocols import Band, Coverage, Model


class Linked(Protocol):
    """A model that has a linear predictor, as any `LinearBasis` does."""

    def link_at(self, frame: Frame) -> Floats: ...
    def link_estimate(self, frame: Frame) -> Estimate: ...
    def df_at(self, frame: Frame) -> Floats | float: ...
    def refit(self, frame: Frame) -> Self: ...
    def tally(self) -> Frame | None: ...


@dataclass(frozen=True, eq=False, repr=False)
class LinkScale(Model):
    """A model whose mean is the linear predictor of `basis`, with confidence intervals only."""

    basis: Linked

    resamplings = ("cases",)

    def mean_at(self, frame: Frame) -> Floats:
        return self.basis.link_at(frame)

    def estimate_at(self, frame: Frame) -> Estimate:
        return self.basis.link_estimate(frame)

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        return coverage.around(*self.basis.link_estimate(frame), self.basis.df_at(frame))

    def refit(self, frame: Frame) -> Self:
        return replace(self, frame=frame, basis=self.basis.refit(frame))

    def tally(self) -> Frame | None:
        return self.basis.tally()
