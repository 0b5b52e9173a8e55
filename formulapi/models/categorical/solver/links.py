"""How K classes get their probabilities from K - 1 linear predictors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Floats, Integers


class Derivatives(NamedTuple):
    """A log-likelihood and its derivatives, summed over some rows."""

    loglik: float
    score: Floats
    information: Floats


@dataclass(frozen=True)
class ClassLink(ABC):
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
    def gradient(self, columns: Floats, by_predictor: Floats) -> Floats:
        """Each row's gradient by the parameters, from its gradient by the predictors."""

    @abstractmethod
    def log_odds(self, predictors: Floats, place: int) -> tuple[Floats, Floats]:
        """The log odds of one class against all others, and their gradient by the predictors."""

    @abstractmethod
    def derivatives(
        self, columns: Floats, offset: Floats | float, parameters: Floats, codes: Integers, weights: Floats
    ) -> Derivatives: ...

    @abstractmethod
    def margins(self, codes: Integers) -> tuple[Integers, Integers, Integers]:
        """Rows, each with two predictors whose difference raises its likelihood. They count from 1; 0 is none."""

    @property
    def is_concave(self) -> bool:
        """Whether the log-likelihood is concave, so that it has one maximum."""
        return True

    def is_valid(self, parameters: Floats) -> bool:
        return True


class Multinomial(ClassLink):
    """Baseline-category logits (Agresti 2002, section 7.1), with each later class's coefficients in turn."""

    def expanded(self, change: Floats) -> Floats:
        return np.asarray(np.kron(np.eye(self.count - 1), change), float)

    def column_of_parameter(self, width: int) -> Integers:
        return np.tile(np.arange(width), self.count - 1)

    def start(self, shares: Floats, offset: Floats) -> Floats:
        return (np.outer(np.log(shares[1:] / shares[0]), np.arange(len(offset)) == 0) - offset).ravel()

    def predictors(self, columns: Floats, offset: Floats | float, parameters: Floats) -> Floats:
        return parameters.reshape(self.count - 1, -1) @ columns.T + offset

    def gradient(self, columns: Floats, by_predictor: Floats) -> Floats:
        return (by_predictor[:, None, :] * columns.T).reshape(len(by_predictor) * columns.shape[1], len(columns)).T

    def log_odds(self, predictors: Floats, place: int) -> tuple[Floats, Floats]:
        logits = np.pad(predictors, ((1, 0), (0, 0)))
        own, logits[place] = logits[place].copy(), -np.inf
        log_total, shares = _normalised(logits)
        shares[place] = -1
        return own - log_total, -shares[1:]

    def derivatives(
        self, columns: Floats, offset: Floats | float, parameters: Floats, codes: Integers, weights: Floats
    ) -> Derivatives:
        logits, width = np.zeros((self.count, len(codes))), columns.shape[1]
        logits[1:] = self.predictors(columns, offset, parameters)
        log_total, chances = _normalised(logits)
        loglik = weights @ (logits[codes, np.arange(len(codes))] - log_total)
        score = (weights * ((codes == np.arange(1, self.count)[:, None]) - chances[1:])) @ columns
        rooted = columns * np.sqrt(weights)[:, None]
        spread = self.gradient(rooted, chances[1:])
        information, within = -(spread.T @ spread), spread.T @ rooted
        for place in range(self.count - 1):
            own = slice(place * width, (place + 1) * width)
            information[own, own] += within[own]
        return Derivatives(float(loglik), score.ravel(), information)

    def margins(self, codes: Integers) -> tuple[Integers, Integers, Integers]:
        rows, rivals = np.nonzero(codes[:, None] != np.arange(self.count))
        return rows, codes[rows], rivals


def _normalised(logits: Floats) -> tuple[Floats, Floats]:
    """The log of each column's sum of exponentials, and their shares of it."""
    largest = logits.max(axis=0)
    shares = np.exp(logits - largest)
    total = shares.sum(axis=0)
    shares /= total
    return largest + np.log(total), shares
