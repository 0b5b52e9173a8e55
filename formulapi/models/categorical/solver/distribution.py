"""How K classes get their probabilities from K - 1 linear predictors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from ...._support.arrays import Floats, Integers


class Derivatives(NamedTuple):
    """Of a log-likelihood, summed over some rows."""

    loglik: float
    score: Floats
    information: Floats


@dataclass(frozen=True)
class ClassLaw(ABC):
    """`predictors` have a row for each predictor, and `columns` are rows of the model matrix."""

    count: int  # of classes

    @abstractmethod
    def expanded(self, change: Floats) -> Floats:
        """A map between the coefficients of two sets of columns, as one between the parameters that go with them."""

    @abstractmethod
    def column_of_parameter(self, width: int) -> Integers: ...

    @abstractmethod
    def start(self, shares: Floats, offset: Floats) -> Floats:
        """Parameters that give every row these probabilities, if `offset` holds the offset's own coefficients."""

    @abstractmethod
    def predictors(self, columns: Floats, offset: Floats | float, parameters: Floats) -> Floats: ...

    @abstractmethod
    def gradient(self, columns: Floats, slopes: Floats) -> Floats:
        """From slopes in the predictors, each row's slopes in the parameters."""

    @abstractmethod
    def log_odds(self, predictors: Floats, place: int) -> tuple[Floats, Floats]:
        """Those of one class against all others, and their slopes in the predictors."""

    @abstractmethod
    def derivatives(
        self, columns: Floats, offset: Floats | float, parameters: Floats, codes: Integers, weights: Floats
    ) -> Derivatives: ...

    @abstractmethod
    def margins(self, codes: Integers) -> tuple[Integers, Integers, Integers]:
        """Rows, each with two predictors whose difference raises its likelihood. They count from 1; 0 is none."""

    @property
    def is_concave(self) -> bool:
        """Whether the log-likelihood is, so that it has one peak."""
        return True

    def is_valid(self, parameters: Floats) -> bool:
        return True
