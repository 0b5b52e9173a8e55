"""A surface of local polynomials."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.predictor import Estimate
from ...evaluate.expression import blamed_on
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...protocols import Band, Coverage, Model
from ...tables.values import vector
from .solver.smoother import Settings, Smoother


@dataclass(frozen=True, eq=False, repr=False)
class LoessModel(Model):
    smoother: Smoother
    box: Floats  # within which it predicts; a fit to a resample or a fold keeps that of the whole data

    theory_intervals: ClassVar[tuple[str, ...]] = ("confidence", "prediction")

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, settings: Settings) -> Self:
        rows = frame.counted()
        smoother = Smoother.of(_predictors(rows), rows.numeric_response(), rows.weights, settings)
        return cls(call, frame, smoother, smoother.box)

    def refit(self, frame: Frame) -> Self:
        return replace(self.estimate(self.call, frame, self.smoother.settings), box=self.box)

    def mean_at(self, frame: Frame) -> Floats:
        return self.smoother.at(_predictors(frame), self.box)

    def estimate_at(self, frame: Frame) -> Estimate:
        if not self.smoother.statistics.df > 0:
            raise FormulapiError("The surface leaves no degrees of freedom for a standard error. Raise `span`.")
        return Estimate(self.smoother.at(x := _predictors(frame), self.box), self.smoother.errors_at(x))

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        (mean, error), found = self.estimate_at(frame), self.smoother.statistics
        if coverage.kind == "prediction":
            error = np.hypot(error, found.scale * self.noise_scale(frame))
        return coverage.around(mean, error, found.df)


class RobustLoessModel(LoessModel):
    kind = LoessModel
    theory_intervals = ("confidence",)  # errors with outliers are not normal, so new rows get conformal intervals


def _predictors(frame: Frame) -> Floats:
    columns = []
    for label in frame.recipe.variables:
        with blamed_on(label):
            columns.append(vector(frame.value(label)))
    return np.column_stack(columns)
