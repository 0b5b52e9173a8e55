"""A linear model by two-stage least squares."""

import math
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import named_series
from ....design.design import Design
from ....design.predictor import LinearPredictor
from ....design.prepare import Reading
from ....formula.nodes import Part
from ....formula.terms import Terms, terms_of_parts
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....frame.recipe import Recipe
from ....protocols import GaussianNoise, LinearBasis, RFunctions, Scored, Scores, Uncertainty
from ..diagnostics import model_based
from ..formulas import terms_with_instruments
from ..predictor import check_digits_for_predictions
from ..solver.regression import Regression
from ..tables import filled_table, without_shifts


class InstrumentsReading(Reading):
    def terms(self, call: ModelCall) -> tuple[Terms, dict[str, Terms]]:
        """`y ~ regressors | instruments`, or `y ~ exogenous | endogenous | excluded instruments`."""
        terms_of_parts(call.formula)  # refuses an offset there
        first, parts = call.formula.predictors, [node for _, node in call.formula.parts]
        if len(parts) == 2:
            return terms_with_instruments(call.formula, [parts[0], first], [parts[1], first])
        return terms_with_instruments(call.formula, [first], parts)


def scores_of(regression: Regression, frame: Frame) -> Scores:
    root = regression.factorization.root
    return Scores.of_array(frame, regression.table, regression.projected @ root, root, regression.residuals())


@dataclass(frozen=True, eq=False, repr=False)
class IvModel(LinearBasis, Scored, GaussianNoise):
    """Two-stage least squares, whose leverages are those of the second stage."""

    by_row: Regression
    names: list[str]  # of the regressors and the further instruments

    reading = InstrumentsReading(parts=(Part("endogenous", "columns"), Part("instruments", "columns")))
    resamplings = ("cases",)

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design) -> Self:
        design = without_shifts(design)
        table, columns = filled_table(design, frame, frame.net_response())
        found = Regression.of(table, frame.weights, columns)
        return cls(
            call, frame, LinearPredictor(design, found.factorization, found.coefficients), found, list(columns.names)
        )

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.design)

    def recipe_for(self, kind: str | None) -> Recipe:
        return self.frame.recipe.keeping(self.design.variables)

    @property
    def sigma(self) -> float:
        return math.sqrt(self.by_row.residual_sum / self.df_residual) if self.df_residual else math.nan

    @property
    def loglik(self) -> float:
        return math.nan

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        return self.uncertainty

    @property
    def predictor_covariance(self) -> Floats:
        check_digits_for_predictions(self.factorization)
        return super().predictor_covariance

    def df_at(self, frame: Frame) -> Floats | float:
        """R's intervals for predictions are normal."""
        return super().df_at(frame) if self.small_sample or self.supplied else math.inf

    def residuals(self) -> Floats:
        return self.by_row.residuals()

    def scores(self) -> Scores:
        return scores_of(self.by_row, self.frame)


@dataclass(frozen=True, eq=False, repr=False)
class Auxiliary(Scored):
    """One of the regressions behind a test of instruments, as a user's `vcov` function needs it."""

    regression: Regression

    cluster_type = "HC1"  # as for lm

    def mean_at(self, frame: Frame) -> Floats:
        return self.regression.table @ (self.regression.regressors @ self.regression.coefficients)

    def refit(self, frame: Frame) -> Self:
        raise FormulapiError(
            "The tests of instruments take no `vcov` function that fits again. Pass diagnostics=False, or a matrix."
        )

    @property
    def small_sample(self) -> None:
        return None

    @property
    def coef(self) -> pd.Series:
        kept = self.regression.factorization.kept
        return named_series(self.regression.coefficients[kept], [f"column {place}" for place in kept])

    @property
    def loglik(self) -> float:
        return math.nan

    def estimate_uncertainty(self) -> Uncertainty:
        return model_based()(self.regression)

    def scores(self) -> Scores:
        return replace(scores_of(self.regression, self.frame), root=self.regression.root)
