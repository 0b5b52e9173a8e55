"""The fits of formulas that have coefficients. As they stand, they serve any such model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ..design.blocks import dense_matrix
from ..design.matrices import labelled_matrix
from ..frame.assemble import new_frame
from ..inference.wald import summary_columns, uncertainty_of
from ..protocols import GaussianNoise, LinearBasis, Parametric
from ..report.numbers import format_number
from ..report.printout import Part, Printout
from ..report.summaries import CoefficientSummary, coefficient_row
from .coefficients import CoefficientFit
from .fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class PlainSummary(CoefficientSummary):
    """The summary of a model that has no layout of its own."""

    footer: str

    def _parts(self) -> list[Part]:
        return [f"\nCall:\n{self.call}\n", *self._table_parts(), f"\n{self.footer}"]


class EstimatedFit(CoefficientFit, Fit):
    """A fit of a formula with coefficients."""

    _model: Parametric

    @property
    def rank(self) -> int:
        """The number of coefficients that were estimated."""
        return self._model.rank

    @property
    def df_residual(self) -> float:
        """The residual degrees of freedom."""
        return self._model.df_residual

    def summary(self) -> Printout:
        """The table of coefficients."""
        footer = f"Log-likelihood: {format_number(self.loglik, 5)},  AIC: {format_number(self.aic, 5)}"
        if isinstance(self._model, GaussianNoise):
            footer = f"Residual standard error: {format_number(self.sigma, 4)} on {self.df_residual} degrees of freedom"
        uncertainty = uncertainty_of(self)
        columns = summary_columns(self, uncertainty)
        return PlainSummary(self.call.text(), list(self.coef.index), columns, footer, _method_note=uncertainty.note)

    def _statistics(self) -> dict[str, float]:
        *shared, nobs = super()._statistics().items()
        return dict([*shared, ("df_residual", self.df_residual), nobs])

    def _parts(self) -> Sequence[Part]:
        coefficients = self.coef
        body = f"Coefficients:\n{coefficient_row(coefficients)}" if len(coefficients) else "No coefficients"
        return [f"\nCall:\n{self.call.text()}\n\n{body}\n"]


class DesignFit(EstimatedFit):
    """A fit whose coefficients multiply the columns of a model matrix."""

    _model: LinearBasis

    def model_matrix(self, newdata: Any = None) -> pd.DataFrame:
        """R's model matrix of the rows that were fitted, or of `newdata`."""
        design, frame = self._model.predictor.design, self._model.frame
        if newdata is None:
            return labelled_matrix(design, frame)
        frame = new_frame(replace(self._model.recipe_for(None), offsets={}), newdata)
        return frame.rows.table(dense_matrix(design, frame), design.column_names)
