"""Models whose response is one of several classes."""

from abc import abstractmethod
from typing import ClassVar, Self

import numpy as np

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..design.predictor import Estimate
from ..frame.frame import Frame
from ..structures.class_responses import class_counts
from ..structures.responses import Class
from .coefficients import Termwise
from .model import Model


class Classifier(Model):
    """A model of each class's probability. `mean_at` and `observed` have a column for each class.

    Its weights count individuals. It gets predicted classes, intervals for their probabilities, and their curves.
    """

    described = "the probabilities of classes"
    prediction_types: ClassVar[tuple[str, ...]] = ("class", "probs", "response")
    resamplings = ("cases",)
    response = Class()

    @property
    @abstractmethod
    def levels(self) -> tuple[str, ...]: ...

    def log_odds_at(self, frame: Frame, place: int) -> Estimate:
        """The log odds of one class against all others, in a model that has `theory_intervals`."""
        return self.estimate_at(frame)

    def with_all_classes(self, refitted: Self) -> Self:
        if refitted.levels != self.levels:
            raise FormulapiError("These rows lack one of the classes. Merge rare classes.")
        return refitted

    def observed(self, frame: Frame) -> Floats:
        counts = class_counts(frame, self.levels)
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def counts(self) -> Floats:
        """The individuals of each class in each row that was fitted."""
        return class_counts(self.frame, self.levels) * self.frame.weights_or_ones[:, None]

    @property
    def individuals(self) -> float:
        return float(self.counts().sum())

    @property
    def nobs(self) -> int:
        """The sum of the weights, as in R, which need not be whole."""
        total = self.individuals
        return round(total) if abs(total - round(total)) < 1e-6 else total  # type: ignore[return-value]


class Classes(Classifier, Termwise):
    """A classifier with coefficients, whose probabilities also have marginal means."""

    @abstractmethod
    def linearised(self, rows: Floats, offsets: Floats) -> Floats:
        """By class and row of the shifted columns: the probability, then its gradient in `rank` independent units."""
