"""A linear predictor: a design with coefficients, which can be evaluated on any frame."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import FormulapiError
from ..frame.frame import Frame
from ..solve.linear.aliasing import DEFAULT_TOLERANCE, Factorization, factorize
from ..solve.linear.blocks import BlockMatrix
from .blocks import model_matrix
from .design import Design


class Estimate(NamedTuple):
    mean: Floats
    standard_error: Floats


def identify(
    design: Design,
    frame: Frame,
    response: Floats,
    weights: Floats | None,
    tolerance: float = DEFAULT_TOLERANCE,
) -> tuple[Design, BlockMatrix, Factorization]:
    """Find which columns can be estimated. Go on with the design that is returned: its shifts may differ."""
    while True:
        matrix = model_matrix(design, frame)
        found = factorize(
            matrix.triangle(response, weights), design.shifts, design.has_intercept, tolerance, len(frame)
        )
        if not len(orphans := design.shifts.orphans(found.kept)):
            return design, matrix, found
        design = design.unshifted(orphans)


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """`working` multiplies the design's shifted columns, and is zero where they are aliased."""

    design: Design
    factorization: Factorization
    working: Floats

    def at(self, frame: Frame) -> Floats:
        """The predictor with its offset; NaN in the rows that a rank-deficient fit cannot estimate."""
        return self._values(model_matrix(self.design, frame), frame)

    def estimate_at(self, frame: Frame, scale: float, covariance: Floats | None = None) -> Estimate:
        """The predictor and its standard error, by `scale` and the factorization or by a given covariance."""
        matrix = model_matrix(self.design, frame)
        values = self._values(matrix, frame)
        if covariance is None:
            variances = matrix.squared_norms(self.factorization.root) * scale**2
        else:
            solved = self._solved_covariance(np.nan_to_num(covariance))
            variances = np.empty(len(frame))
            for rows, block in matrix.blocks():
                variances[rows] = np.einsum("ij,ij->i", block @ solved, block)
        variances[np.isnan(values)] = np.nan
        return Estimate(values, np.sqrt(variances, out=variances))

    def _solved_covariance(self, original: Floats) -> Floats:
        shifts = self.design.shifts
        solved = shifts.solved_coefficients(shifts.solved_coefficients(original).T)
        if (solved.diagonal() < 1e-10 * original.diagonal()).any():
            raise FormulapiError(
                "A predictor lies so far from zero that a covariance matrix has too few digits to give standard "
                "errors of predictions. Centre it, as in I(x - mean(x)), and compute `vcov` again."
            )
        return solved

    def _values(self, matrix: BlockMatrix, frame: Frame) -> Floats:
        values = matrix.times(self.working)
        if self.factorization.null_probe.size:
            values[matrix.squared_norms(self.factorization.null_probe) > 1] = np.nan
        return values if frame.offset is None else values + frame.offset

    def coefficients(self) -> pd.Series:
        """R's coefficients, with NaN for the aliased ones."""
        original = self.design.shifts.original_coefficients(self.working)
        return pd.Series(self.factorization.reported(original), self.design.column_names)

    def labelled_covariance(self, original: Floats) -> pd.DataFrame:
        """A covariance of all columns' coefficients with R's labels, and NaN for the aliased ones."""
        shown = self.factorization.reported(self.factorization.reported(original).T)
        return pd.DataFrame(shown, self.design.column_names, self.design.column_names)

    def covariance(self, scale: float) -> pd.DataFrame:
        """`scale` squared times the inverse cross-product of the factorized columns."""
        root = self.factorization.original_root * scale
        return self.labelled_covariance(root @ root.T)

    def unscaled_covariance(self) -> pd.DataFrame:
        """That inverse cross-product, without the aliased columns."""
        return self.covariance(1.0).iloc[self.factorization.kept, self.factorization.kept]
