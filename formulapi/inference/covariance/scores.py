"""A fit's scores and bread, in the basis in which its weighted columns are orthonormal.

There the bread is the identity, so a covariance is just a sum of squares of scores, and neither a large
offset nor nearly collinear columns cost it any digits. `Scores.covariance` turns it into R's basis.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...design.blocks import model_matrix
from ...design.predictor import LinearPredictor
from ...frame.frame import Frame
from ...protocols import LeastSquares


@dataclass(frozen=True, eq=False)
class Scores:
    """A weighted regression in some of its frame's rows: those `used`, in that order. None means all."""

    predictor: LinearPredictor
    frame: Frame
    all_weights: Floats | None
    all_residuals: Floats
    used: Integers | None = None

    @classmethod
    def of(cls, fit: LeastSquares) -> "Scores":
        return cls(fit.predictor, fit.frame, fit.working_weights, fit.working_residuals).in_order(None)

    def in_order(self, order: Integers | None) -> "Scores":
        """The frame's rows in this order, without those of weight zero, which are not observations."""
        weights = self.frame.weights
        if weights is not None and not weights.all():
            order = np.flatnonzero(weights) if order is None else order[weights[order] > 0]
        return replace(self, used=order)

    def __len__(self) -> int:
        return len(self.frame if self.used is None else self.used)

    @property
    def rank(self) -> int:
        return self.predictor.factorization.rank

    def pick(self, values: np.ndarray) -> np.ndarray:
        """From one value for each row of the frame, those of the rows that are used."""
        return values if self.used is None else values[self.used]

    @property
    def root_weights(self) -> Floats:
        return np.ones(len(self)) if self.all_weights is None else np.sqrt(self.pick(self.all_weights))

    @property
    def residuals(self) -> Floats:
        """Times the roots of the weights."""
        weights = self.root_weights
        return weights * np.where(weights > 0, self.pick(self.all_residuals), 0)

    def columns(self, factors: Floats | float = 1.0) -> Iterator[Floats]:
        """Blocks of the orthonormal columns, with each row times its factor."""
        frame = self.frame if self.used is None else self.frame.take(self.used)
        factors = self.root_weights * factors
        for rows, block in model_matrix(self.predictor.design, frame).blocks():
            product = block @ self.predictor.factorization.root
            product *= factors[rows, None]
            yield product

    def blocks(self) -> Iterator[Floats]:
        """Blocks of the scores."""
        return self.columns(self.residuals)

    def covariance(self, meat: Floats, coefficients: pd.Series) -> pd.DataFrame:
        """The sandwich with R's labels: without aliased coefficients, and NaN for infinite ones."""
        root = self.predictor.factorization.original_root
        product, estimates = root @ meat @ root.T, coefficients.to_numpy()
        finite, shown = np.isfinite(estimates), ~np.isnan(estimates)
        symmetric = np.where(np.outer(finite, finite), (product + product.T) / 2, np.nan)
        return pd.DataFrame(symmetric[np.ix_(shown, shown)], coefficients.index[shown], coefficients.index[shown])


def sum_of_squares(blocks: Iterable[Floats], width: int) -> Floats:
    """The cross-product of the stacked blocks."""
    return sum((block.T @ block for block in blocks), np.zeros((width, width)))


def overlapping(blocks: Iterable[Floats], count: int) -> Iterator[Floats]:
    """Blocks that each begin with the last `count` rows of the one before and have at least one row more."""
    waiting: list[Floats] = []
    size = 0
    for block in blocks:
        waiting.append(block)
        size += len(block)
        if size > 2 * count:  # so that no row is copied more than twice
            joined = np.concatenate(waiting)
            yield joined
            waiting, size = [joined[size - count :]], count
    if size > count:
        yield np.concatenate(waiting)
