"""Models whose response is one of several classes."""

from abc import abstractmethod
from typing import ClassVar

from .._support.arrays import Floats
from ..design.predictor import Estimate
from ..frame.frame import Frame
from ..structures.responses import Class
from .coefficients import Termwise


class Classes(Termwise):
    """A model of each class's probability. `mean_at` and `observed` have a column for each class.

    Such a model gets predicted classes, intervals for their probabilities, and their curves in `plot_fit`.
    """

    described = "the probabilities of classes"
    prediction_types: ClassVar[tuple[str, ...]] = ("class", "probs", "response")
    resamplings = ("cases",)
    response = Class()

    @property
    @abstractmethod
    def levels(self) -> tuple[str, ...]: ...

    @abstractmethod
    def log_odds_at(self, frame: Frame, place: int) -> Estimate:
        """The log odds of one class against all others."""

    @abstractmethod
    def linearised(self, rows: Floats, offsets: Floats) -> Floats:
        """By class and row of the shifted columns: the probability, then its gradient in `rank` independent units."""

    @abstractmethod
    def counts(self) -> Floats:
        """The individuals of each class in each row that was fitted."""
