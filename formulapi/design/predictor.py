"""A linear predictor: a design with coefficients, which can be evaluated on any frame."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from .._support.pandas_objects import named_series, named_table
from ..frame.frame import Frame
from ..numerics.irls.links import Link
from ..numerics.linear.aliasing import Factorization
from ..numerics.linear.blocks import BlockMatrix
from ..numerics.linear.shifts import Shifts
from ..tables.values import vector
from .blocks import model_matrix
from .design import Design


class Estimate(NamedTuple):
    mean: Floats
    standard_error: Floats

    def through(self, link: Link) -> "Estimate":
        """From the scale of the link to that of the mean, by the delta method."""
        with np.errstate(all="ignore"):
            mean = link.inverse(self.mean)
            return Estimate(mean, self.standard_error * np.abs(link.slope(self.mean, mean)))


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """`working` multiplies the design's shifted columns, and is zero where they are aliased."""

    design: Design
    factorization: Factorization
    working: Floats

    def at(self, frame: Frame) -> Floats:
        """The predictor with its offset; NaN in the rows that a rank-deficient fit cannot estimate."""
        return self._values(model_matrix(self.design, frame), frame)

    def estimate_at(self, frame: Frame, root: Floats) -> Estimate:
        """The predictor and its standard error, from a root of the working coefficients' covariance."""
        matrix = model_matrix(self.design, frame)
        return self._estimate(matrix, frame, matrix.squared_norms(root))

    def estimate_by_covariance(self, frame: Frame, covariance: Floats) -> Estimate:
        """The predictor and its standard error, from the working coefficients' covariance."""
        matrix, variances = model_matrix(self.design, frame), np.empty(len(frame))
        for rows, block in matrix.blocks():
            variances[rows] = np.einsum("ij,ij->i", block @ covariance, block)
        return self._estimate(matrix, frame, variances)

    def _estimate(self, matrix: BlockMatrix, frame: Frame, variances: Floats) -> Estimate:
        values = self._values(matrix, frame)
        variances[np.isnan(values)] = np.nan
        return Estimate(values, np.sqrt(variances, out=variances))

    def _values(self, matrix: BlockMatrix, frame: Frame) -> Floats:
        values = matrix.times(self.working)
        if self.factorization.null_probe.size:
            values[matrix.squared_norms(self.factorization.null_probe) > 1] = np.nan
        return values if frame.offset is None else values + frame.offset

    def reported(self) -> Floats:
        """R's coefficients, with NaN for the aliased ones."""
        return self.factorization.reported(self.design.shifts.original_coefficients(self.working))

    def coefficients(self) -> pd.Series:
        return named_series(self.reported(), self.design.column_names)

    def covariance(self, root: Floats) -> pd.DataFrame:
        """The covariance of R's coefficients, from a root of the working ones'; NaN where they are aliased."""
        original, reported = self.design.shifts.original_coefficients(root), self.factorization.reported
        return named_table(reported(reported(original @ original.T).T), self.design.column_names)


def frame_of_part(design: Design, frame: Frame) -> Frame:
    """The frame as one of a formula's further predictors sees it: with that part's offset, and not the first's."""
    offsets = {label: frame.recipe.variables[label] for label in design.offsets}
    offset = np.sum([vector(frame.value(label)) for label in offsets], axis=0) if offsets else None
    return replace(frame, recipe=replace(frame.recipe, offsets=offsets), offset=offset)


def solved_covariance(shifts: Shifts, original: Floats) -> Floats:
    """The covariance of the working coefficients, from that of R's."""
    solved = shifts.solved_coefficients(shifts.solved_coefficients(original).T)
    if (solved.diagonal() < 1e-10 * original.diagonal()).any():
        raise FormulapiError(
            "A predictor lies so far from zero that a covariance matrix has too few digits to give standard "
            "errors of predictions. Centre it, as in I(x - mean(x)), and compute `vcov` again."
        )
    return solved
