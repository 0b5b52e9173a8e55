"""The types of response, which decide what residuals, intervals and validation a model can have."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._support.arrays import Floats
from ..frame.frame import Frame
from ..numerics.irls.distributions import Binomial
from ..tables.values import numbers
from .families import Family

OPEN_END = np.finfo(float).max  # of a bracket, since a frame holds no missing or infinite numbers


class Response:
    """A response that is not on the scale of the predictions, as a survival time is not on that of a hazard."""

    described: ClassVar[str] = "a response on another scale than its predictions"
    is_predicted: ClassVar[bool] = False  # it is on the scale of the predictions
    is_exact: ClassVar[bool] = False  # each row has one number, which held-out predictions can be compared with

    @property
    def has_range(self) -> bool:
        """Whether a prediction interval says enough to be drawn by default."""
        return self.is_predicted

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that an observation can be."""
        return -np.inf, np.inf


class Number(Response):
    """A mean plus noise, so that residuals can be resampled."""

    described = "numbers"
    is_predicted = is_exact = True


class Bracket(Response):
    """A number that is known only to lie between two ends."""

    described = "brackets"
    is_predicted = True


class Class(Response):
    """One of several classes, whose probabilities are predicted."""

    described = "classes"
    is_predicted = True
    has_range = False


@dataclass(frozen=True)
class Counts(Response):
    """Counts, proportions or amounts from an exponential family, whose spread depends on their mean."""

    family: Family

    described = "counts or amounts of a family"
    is_predicted = is_exact = True

    @property
    def has_range(self) -> bool:
        """A binary outcome is just 0 or 1, and a quasi family has no distribution to draw from."""
        return self.family.has_likelihood and not isinstance(self.family.distribution, Binomial)

    @property
    def limits(self) -> tuple[float, float]:
        distribution = self.family.distribution  # a quasi family may be given any numbers
        return (distribution.lowest, distribution.highest) if self.family.has_likelihood else super().limits


def brackets_of(frame: Frame) -> tuple[Floats, Floats]:
    """The lower and upper ends of a `Bracket` response, infinite where they are open."""
    assert frame.response is not None
    lower, upper = numbers(frame.response).T
    return np.where(lower == -OPEN_END, -np.inf, lower), np.where(upper == OPEN_END, np.inf, upper)
