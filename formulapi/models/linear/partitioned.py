"""lm on a Dask DataFrame: each partition is reduced to a triangle, and the triangles are merged."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.progress import counting_passes
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import settled
from ...design.predictor import LinearPredictor
from ...fits.partitioned import LazyRows
from ...fits.regression import LISTED_RESIDUALS_DF, QUARTILE_NAMES, ShownResiduals
from ...frame.call import ModelCall
from ...frame.frame import Frame, RowsElsewhere
from ...numerics.linear.aliasing import Factorization, factorize
from ...numerics.linear.compensated import Pair, add
from ...numerics.linear.least_squares import Problem, solve
from ...numerics.linear.triangle import merge_triangles
from ...partitioned.frames import PartitionedFrame, prepare_in_partitions
from ...partitioned.quantiles import exact_quantiles
from ...partitioned.table import DaskTable
from ...protocols import Model, Scores
from ...protocols.capabilities import ScoredInPartitions
from ...tables.pairing import printed_labels
from .fit import LinearFit
from .model import LinearModel, Totals, tolerance_of

_Sums = tuple[Totals, float, float]  # with the range of the response


def _sums(frame: Frame) -> _Sums:
    response = frame.net_response()
    return Totals.of(frame, np.zeros(len(frame))), response.min(initial=np.inf), response.max(initial=-np.inf)


def _merge_sums(*parts: _Sums) -> _Sums:
    totals, lows, highs = zip(*parts, strict=True)
    return functools.reduce(Totals.merged, totals), float(min(lows)), float(max(highs))


def _problem(design: Design, shift: float, frame: Frame) -> Problem:
    return Problem(model_matrix(design, frame), frame.net_response() - shift, frame.weights)


@dataclass(frozen=True, eq=False)
class _Partitions:
    frame: PartitionedFrame
    problem: Callable[[Frame], Problem]

    def gradient(self, coefficients: Floats) -> Pair:
        problem = self.problem
        return functools.reduce(add, self.frame.each(lambda frame: problem(frame).gradient(coefficients)))


@counting_passes("lm")
def fit_in_partitions(call: ModelCall, table: DaskTable) -> "DaskLinearFit":
    rows, design, (totals, *extremes) = prepare_in_partitions(call, table, LinearModel.reading, (_sums, _merge_sums))
    shift, count = design.response_shift(*extremes), len(rows)

    def attempt(design: Design) -> tuple[Factorization, Factorization]:
        triangle = rows.reduce(lambda frame: _problem(design, shift, frame).triangle(), merge_triangles)
        return (factorize(triangle, design.shifts, design.has_intercept, tolerance_of(call), count),) * 2

    design, factorization = settled(design, attempt)
    problem = functools.partial(_problem, design, shift)
    solution, residual_sum = solve(_Partitions(rows, problem), factorization, count, shift), factorization.residual_sum
    if solution.correction is not None:
        residual_sum = sum(rows.each(lambda frame: Totals.of(frame, problem(frame).residuals(solution)).residual_sum))
    totals = replace(totals, residual_sum=residual_sum if totals.nobs > factorization.rank else 0.0)
    predictor, absent = LinearPredictor(design, factorization, solution.working), RowsElsewhere(rows.recipe, count)
    return DaskLinearFit(PartitionedLinear(call, cast(Frame, rows), predictor, solution, totals, cast(Floats, absent)))


class PartitionedLinear(LinearModel, ScoredInPartitions):
    @property
    def kind(self) -> type[Model]:
        return LinearModel

    def residuals_in(self) -> Callable[[Frame], Floats]:
        design, solution = self.design, self.solution
        return lambda frame: _problem(design, solution.response_shift, frame).residuals(solution)

    def scores_in(self) -> Callable[[Frame], Scores]:
        predictor, residuals = self.predictor, self.residuals_in()
        return lambda frame: Scores.of_regression(predictor, frame, frame.weights, residuals(frame))


class DaskLinearFit(LazyRows, LinearFit):
    """The result of `lm` on a Dask DataFrame. `fitted`, `residuals` and `predict()` are lazy."""

    _model: PartitionedLinear
    _in_memory = LinearFit

    @property
    def residuals(self) -> Any:
        """The response minus the fitted values, as a Dask Series."""
        return self._lazily(self._model.residuals_in())

    def __getstate__(self) -> dict[str, Any]:
        return {"_model": self._model, "_shown_residuals": self._shown_residuals}

    @cached_property
    def _shown_residuals(self) -> ShownResiduals:
        plain = self._model.residuals_in()

        def weighted(frame: Frame) -> Floats:
            return plain(frame) * (1 if frame.weights is None else np.sqrt(frame.weights))

        if self.df_residual > LISTED_RESIDUALS_DF:
            with counting_passes("summary"):
                quartiles = exact_quantiles(
                    lambda function: self._partitions.each(lambda frame: function(weighted(frame))),
                    np.linspace(0, 1, 5).tolist(),
                )
            return list(QUARTILE_NAMES), quartiles.tolist()
        residuals = pd.concat(self._partitions.each(lambda frame: pd.Series(weighted(frame), frame.rows.index)))
        return [str(label) for label in printed_labels(residuals.index)], residuals.tolist()
