"""Cyclic coordinate descent (Friedman, Hastie and Tibshirani 2010, sections 2.2 to 2.6), stopped where R stops."""

import math
from collections.abc import Iterable

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError

MOST_CYCLES = 100_000  # `maxit` of glmnet.control
MOST_COLUMNS = 499  # beyond them R updates residuals and screens columns, and so stops elsewhere


class Descent:
    """The slopes along a path, each solution being the start of the next. The response has length 1."""

    def __init__(self, columns: Floats, response: Floats, threshold: float) -> None:
        if columns.shape[1] > MOST_COLUMNS:
            raise FormulapiError(f"`stop_early` takes at most {MOST_COLUMNS} predictors. Leave it out.")
        self.columns, self.response, self.threshold = columns, response, threshold
        self.products, self.gradient = columns.T @ columns, response @ columns
        self.slopes = [0.0] * columns.shape[1]
        self.squares = np.diag(self.products).tolist()
        self.active: dict[int, None] = {}  # every column that has ever moved, in that order
        self.has_needed_more = False  # than one complete cycle; until then R's counts show no cycles of the active set
        self.cycles = 0

    def settle(self, absolute: float, squared: float) -> tuple[Floats, float]:
        """The slopes and residual sum of squares under these penalties on absolute values and on squares."""
        varying = np.flatnonzero(self.squares).tolist()
        while True:
            while self.has_needed_more and self._cycle(list(self.active), absolute, squared) >= self.threshold:
                pass
            if self._cycle(varying, absolute, squared) < self.threshold:
                slopes = np.array(self.slopes)
                return slopes, float(np.square(self.response - self.columns @ slopes).sum())
            self.has_needed_more = True

    def _cycle(self, places: Iterable[int], absolute: float, squared: float) -> float:
        """Update each slope in turn, and give the largest square of a change in the fitted values."""
        self.cycles += 1
        if self.cycles > MOST_CYCLES:
            raise FormulapiError(f"R's descent does not end in {MOST_CYCLES:,} cycles. Leave `stop_early` out.")
        largest = 0.0
        for place in places:
            square, old = self.squares[place], self.slopes[place]
            covariance = self.gradient.item(place) + square * old
            new = math.copysign(max(abs(covariance) - absolute, 0), covariance) / (square + squared)
            if new != old:
                self.slopes[place], self.active[place] = new, None
                self.gradient -= self.products[place] * (new - old)
                largest = max(largest, square * (new - old) ** 2)
        return largest
