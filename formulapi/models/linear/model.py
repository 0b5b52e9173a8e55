"""A linear model by least squares."""

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, read_only
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_series
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...frame.call import ModelCall
from ...frame.frame import Frame, RowsElsewhere
from ...intervals.methods.tolerance import tolerance_band
from ...numerics.irls.distributions import gaussian_loglik
from ...numerics.linear.aliasing import DEFAULT_TOLERANCE, factorize
from ...numerics.linear.least_squares import Problem, solve
from ...numerics.linear.triangle import triangle_of
from ...protocols import Band, Coverage, LeastSquares, Model, Submodel


def tolerance_of(call: ModelCall) -> float:
    tol: Any = call.arguments.get("tol", DEFAULT_TOLERANCE)
    if not isinstance(tol, Real) or not 0 <= float(tol) < 1:
        raise FormulapiError(f"`tol` must be a small number such as 1e-7, not {tol!r}.")
    return float(tol)


@dataclass(frozen=True)
class Totals:
    """The counts and sums over the rows that a summary needs."""

    nobs: int
    missing: int
    residual_sum: float
    log_weight_sum: float
    weight_range: tuple[float, float]

    @classmethod
    def of(cls, frame: Frame, residuals: Floats) -> "Totals":
        weights = frame.weights
        return cls(
            frame.weighted_count,
            frame.rows.missing_count,
            float(np.einsum("i,i", residuals, residuals if weights is None else weights * residuals)),
            0.0 if weights is None else float(np.log(weights if weights.all() else weights[weights > 0]).sum()),
            (1.0, 1.0) if weights is None else (weights.min(initial=np.inf), weights.max(initial=0)),
        )

    def merged(self, other: "Totals") -> "Totals":
        """The totals of two partitions together."""
        lows, highs = zip(self.weight_range, other.weight_range, strict=True)
        return Totals(
            self.nobs + other.nobs,
            self.missing + other.missing,
            self.residual_sum + other.residual_sum,
            self.log_weight_sum + other.log_weight_sum,
            (min(lows), max(highs)),
        )


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(LeastSquares):
    totals: Totals
    by_row: Floats  # the residuals
    cluster_type: str = "HC1"

    theory_intervals = ("confidence", "prediction", "tolerance")

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design) -> Self:
        first = FirstFit.of(design, frame, frame.numeric_response(), frame.weights, tolerance_of(call))
        return cls.refined(call, frame, first)

    @classmethod
    def refined(cls, call: ModelCall, frame: Frame, first: FirstFit) -> Self:
        problem = Problem(first.matrix, first.response, frame.weights)
        solution = solve(problem, first.factorization, len(frame), first.shift)
        residuals = problem.residuals(solution)
        if frame.weighted_count == first.factorization.rank:  # the fit passes through every point
            residuals[slice(None) if frame.weights is None else frame.weights > 0] = 0
        totals = Totals.of(frame, residuals)
        return cls(call, frame, first.predictor(solution.solved), solution, totals, read_only(residuals))

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design)

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        if coverage.kind == "tolerance":
            return tolerance_band(self, frame, coverage)
        return super().theory_band(frame, coverage)

    @property
    def working_weights(self) -> Floats | None:
        return self.frame.weights

    @property
    def working_residuals(self) -> Floats:
        return self.by_row

    @property
    def coef(self) -> pd.Series:
        return named_series(self.solution.coefficients, self.predictor.design.column_names)

    @property
    def nobs(self) -> int:
        return self.totals.nobs

    def fitted(self) -> Floats:
        return self.frame.numeric_response() - self.by_row

    def residuals(self) -> Floats:
        return self.by_row

    @property
    def deviance(self) -> float:
        return self.totals.residual_sum

    @property
    def loglik(self) -> float:
        return gaussian_loglik(self.deviance, self.nobs, self.totals.log_weight_sum)

    def has_same_rows(self, other: Model) -> bool:
        """Whether the rows match; for partitions, by the count, the weights' product and the response's squares."""
        if not isinstance(other, LinearModel) or not any(isinstance(m.frame, RowsElsewhere) for m in (self, other)):
            return super().has_same_rows(other)
        return np.allclose(self._fingerprint(), other._fingerprint(), rtol=1e-10, atol=0)

    def _fingerprint(self) -> list[float]:
        triangle = self.solution.factorization.triangle
        response = triangle[:, -1] + self.solution.response_shift * triangle[:, 0]
        return [self.nobs, self.totals.log_weight_sum, float(np.linalg.norm(response))]

    def submodels(self, frame: Frame, design: Design) -> Callable[[Collection[str]], Submodel]:
        if frame is self.frame and design is self.predictor.design:
            triangle, shift = self.solution.factorization.triangle, self.solution.response_shift
        else:
            triangle, shift = model_matrix(design, frame).triangle(frame.net_response(), frame.weights), 0.0
        return functools.partial(_submodel, design, triangle, shift, tolerance_of(self.call))


def _submodel(
    design: Design, triangle: Floats, response_shift: float, tolerance: float, labels: Collection[str]
) -> Submodel:
    """Fit some terms to the triangle of all, which stands in for the rows."""
    smaller = design.keeping(labels)
    columns = np.array([column for term in smaller.terms for column in design.columns[term.label]], int)
    lost = np.isin(np.arange(len(triangle)), design.shifts.orphans(columns))
    rows = np.where(lost, design.shifts.original_columns(triangle), triangle)
    if not smaller.has_intercept:
        rows[:, -1] += response_shift * triangle[:, 0]
    found = factorize(
        triangle_of([rows[:, [*columns, -1]]], len(columns) + 1),
        smaller.shifts,
        smaller.has_intercept,
        tolerance,
    )
    return Submodel(found.residual_sum, found.rank)
