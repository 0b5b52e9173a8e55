"""A fit's scores and bread, in the basis in which its weighted columns are orthonormal.

There the bread is the identity, so a covariance is just a sum of squares of scores, and neither a large
offset nor nearly collinear columns cost it any digits. `Scores.covariance` turns it into R's basis.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .._support.arrays import Floats, Integers
from .._support.pandas_objects import named_table
from ..design.blocks import model_matrix
from ..design.predictor import LinearPredictor
from ..frame.frame import Frame
from ..numerics.linear.blocks import BlockMatrix, array_matrix

_FULL_LEVERAGE = 1 - 1e-12  # a row that fixes its own fitted value, up to rounding


@dataclass(frozen=True, eq=False)
class Scores:
    """A row's score is its row of `matrix_of(rows) @ whitener`, times its weight and residual.

    Only the rows `used` count, in that order. None means all.
    """

    frame: Frame
    matrix_of: Callable[[Integers | None], BlockMatrix]
    whitener: Floats
    root: Floats  # from that basis to the coefficients, and then to any further parameters
    all_weights: Floats | None
    all_residuals: Floats
    has_leverages: bool = True  # whether the fit is a weighted regression, with a hat matrix
    used: Integers | None = None

    @classmethod
    def of_regression(
        cls, predictor: LinearPredictor, frame: Frame, weights: Floats | None, residuals: Floats
    ) -> "Scores":
        def matrix_of(rows: Integers | None) -> BlockMatrix:
            return model_matrix(predictor.design, frame if rows is None else frame.take(rows))

        found = predictor.factorization
        return cls(frame, matrix_of, found.root, found.original_root, weights, residuals).in_order(None)

    @classmethod
    def of_array(cls, frame: Frame, array: Floats, whitener: Floats, root: Floats, residuals: Floats) -> "Scores":
        def matrix_of(rows: Integers | None) -> BlockMatrix:
            return array_matrix(array if rows is None else array[rows])

        return cls(frame, matrix_of, whitener, root, frame.weights, residuals).in_order(None)

    def in_order(self, order: Integers | None) -> "Scores":
        """The frame's rows in this order, without those of weight zero, which are not observations."""
        weights = self.frame.weights
        if weights is not None and not weights.all():
            order = np.flatnonzero(weights) if order is None else order[weights[order] > 0]
        return self if order is self.used else replace(self, used=order)

    def __len__(self) -> int:
        return len(self.frame if self.used is None else self.used)

    @property
    def rank(self) -> int:
        return self.whitener.shape[1]

    def pick(self, values: np.ndarray) -> np.ndarray:
        """The values in the rows that are used, from one for each row of the frame."""
        return values if self.used is None else values[self.used]

    @property
    def root_weights(self) -> Floats:
        return np.ones(len(self)) if self.all_weights is None else np.sqrt(self.pick(self.all_weights))

    @property
    def residuals(self) -> Floats:
        """The residuals times the roots of the weights."""
        weights = self.root_weights
        return weights * np.where(weights > 0, self.pick(self.all_residuals), 0)

    @cached_property
    def whole_matrix(self) -> BlockMatrix:
        """The matrix for every row of the frame."""
        return self.matrix_of(None)

    @cached_property
    def _matrix(self) -> BlockMatrix:
        return self.whole_matrix if self.used is None else self.matrix_of(self.used)

    def placed_columns(self, factors: Floats | float = 1.0) -> Iterator[tuple[slice, Floats]]:
        """Blocks of the orthonormal columns, with each row times its factor, after their places among the rows used."""
        factors = self.root_weights * factors
        for rows, block in self._matrix.blocks():
            product = block @ self.whitener
            product *= factors[rows, None]
            yield rows, product

    def columns(self, factors: Floats | float = 1.0) -> Iterator[Floats]:
        return (block for _, block in self.placed_columns(factors))

    def blocks(self) -> Iterator[Floats]:
        """Blocks of the scores."""
        return self.columns(self.residuals)

    def orthonormalized(self) -> "Scores":
        """The scores of a fit without leverages, in a basis whose columns have a hat matrix."""
        squares, axes = np.linalg.eigh(sum_of_squares(self.columns(), self.rank))
        lengths = np.sqrt(np.maximum(squares, 1e-14 * squares[-1]))
        return replace(self, whitener=self.whitener @ axes / lengths, root=self.root @ axes * lengths)

    def leverages(self) -> Floats:
        """The diagonal of the hat matrix, for every row of the frame."""
        found = self.whole_matrix.squared_norms(self.whitener)
        if self.all_weights is not None:
            found *= self.all_weights
        found[found > _FULL_LEVERAGE] = 1
        return found

    def full_covariance(self, meat: Floats, coefficients: pd.Series) -> Floats:
        """The sandwich, with NaN for the coefficients that have no finite estimate."""
        root, finite = self.root[: len(coefficients)], np.isfinite(coefficients.to_numpy())
        product = root @ meat @ root.T
        return np.where(np.outer(finite, finite), (product + product.T) / 2, np.nan)

    def covariance(self, meat: Floats, coefficients: pd.Series) -> pd.DataFrame:
        """The sandwich with R's labels, without aliased coefficients."""
        full, shown = self.full_covariance(meat, coefficients), ~np.isnan(coefficients.to_numpy())
        return named_table(full[shown][:, shown], itertools.compress(coefficients.index.tolist(), shown))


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
