"""A surface of local polynomials."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...arrays import Floats
from ...design.predictor import Estimate
from ...errors import FormulapiError
from ...evaluate.expression import blamed_on
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...protocols import Band, Coverage, Model
from ...solve.local_regression import Settings, Smoother
from ...tables.values import vector


@dataclass(frozen=True, eq=False, repr=False)
class LoessModel(Model):
    smoother: Smoother

    theory_intervals = ("confidence", "prediction")

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, settings: Settings) -> Self:
        rows = frame.counted()
        smoother = Smoother(_predictors(rows), rows.numeric_response().copy(), rows.weights, settings)
        if not np.isfinite(smoother.at(smoother.x[:1])).all():
            raise FormulapiError("loess could not fit these rows. Rescale the variables, or raise `span`.")
        return cls(call, frame, smoother)

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.smoother.settings)

    def mean_at(self, frame: Frame) -> Floats:
        return self.smoother.at(_predictors(frame))

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        if not self.smoother.statistics.df > 0:
            raise FormulapiError("The surface leaves no degrees of freedom for a standard error. Raise `span`.")
        return Estimate(self.smoother.at(x := _predictors(frame)), self.smoother.errors_at(x))

    def theory_band(self, frame: Frame, coverage: Coverage, covariance: Floats | None) -> Band:
        (mean, error), found = self.estimate_at(frame), self.smoother.statistics
        if coverage.kind == "prediction":
            error = np.hypot(error, found.scale * self.noise_scale(frame))
        return coverage.around(mean, error, found.df)


def _predictors(frame: Frame) -> Floats:
    columns = []
    for label in frame.recipe.variables:
        with blamed_on(label):
            columns.append(vector(frame.value(label)))
    return np.column_stack(columns)
