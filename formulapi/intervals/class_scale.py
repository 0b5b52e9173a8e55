"""A model of classes, seen as one of a single class's probability."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from .._support.arrays import Floats
from ..design.predictor import Estimate
from ..frame.frame import Frame
from ..protocols import Band, Classifier, Coverage, Estimated, Model


@dataclass(frozen=True, eq=False, repr=False)
class ClassScale(Model):
    """One class's probability. Intervals are made on the log odds, so they stay between 0 and 1."""

    whole: Classifier
    place: int

    resamplings = Classifier.resamplings
    response = Classifier.response

    @property
    def theory_intervals(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.whole.theory_intervals

    @classmethod
    def of(cls, whole: Classifier) -> dict[str, Self]:
        return {level: cls(whole.call, whole.frame, whole, place) for place, level in enumerate(whole.levels)}

    def observed(self, frame: Frame) -> Floats:
        return self.whole.observed(frame)[:, self.place]

    def mean_at(self, frame: Frame) -> Floats:
        return self.whole.mean_at(frame)[:, self.place]

    def estimate_at(self, frame: Frame) -> Estimate:
        log_odds, error = self.whole.log_odds_at(frame, self.place)
        return Estimate(special.expit(log_odds), special.expit(log_odds) * special.expit(np.negative(log_odds)) * error)

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        log_odds, error = self.whole.log_odds_at(frame, self.place)
        own = self.whole.uncertainty if isinstance(self.whole, Estimated) else None
        margin = coverage.critical(own.least_df if own and own.df.name else np.inf) * error
        return coverage.band(*special.expit([log_odds, log_odds - margin, log_odds + margin]))

    def refit(self, frame: Frame) -> Self:
        return replace(self, frame=frame, whole=self.whole.refit(frame))

    def tally(self) -> Frame | None:
        return self.whole.tally()

    @property
    def plot_labels(self) -> tuple[str, str]:
        return f"Probability of {self.frame.recipe.response_label}", self.whole.levels[self.place]
