"""Baseline-category logits (Agresti 2002, section 7.1). The parameters are each later class's coefficients in turn."""

import numpy as np

from ...._support.arrays import Floats, Integers
from .distribution import ClassLaw, Derivatives


class Multinomial(ClassLaw):
    def expanded(self, change: Floats) -> Floats:
        return np.asarray(np.kron(np.eye(self.count - 1), change), float)

    def column_of_parameter(self, width: int) -> Integers:
        return np.tile(np.arange(width), self.count - 1)

    def start(self, shares: Floats, offset: Floats) -> Floats:
        return (np.outer(np.log(shares[1:] / shares[0]), np.arange(len(offset)) == 0) - offset).ravel()

    def predictors(self, columns: Floats, offset: Floats | float, parameters: Floats) -> Floats:
        return parameters.reshape(self.count - 1, -1) @ columns.T + offset

    def gradient(self, columns: Floats, slopes: Floats) -> Floats:
        return (slopes[:, None, :] * columns.T).reshape(len(slopes) * columns.shape[1], len(columns)).T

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
