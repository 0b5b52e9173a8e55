"""lm on a Dask DataFrame: each partition is reduced to a triangle, and the triangles are merged."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import settled
from ...design.predictor import LinearPredictor
from ...design.variables import Survey, merge, survey
from ...evaluate.binder import Binder
from ...evaluate.expression import Reader, columns_in
from ...fits.regression import LISTED_RESIDUALS_DF, QUARTILE_NAMES, ShownResiduals
from ...frame.assemble import training_frame
from ...frame.call import ModelCall
from ...frame.frame import Frame, RowsElsewhere
from ...frame.recipe import Recipe
from ...intervals.request import Request
from ...numerics.linear.aliasing import Factorization, factorize
from ...numerics.linear.compensated import Pair, add
from ...numerics.linear.least_squares import Problem, solve
from ...numerics.linear.triangle import merge_triangles
from ...partitioned.quantiles import exact_quantiles
from ...partitioned.source import DaskSource, not_a_column, refuse_converted_objects
from ...partitioned.table import DaskTable, map_rows
from ...tables.pairing import printed_labels
from ...tables.table import Table
from ...tables.values import Logical
from .fit import LinearFit
from .model import LinearModel, Totals, tolerance_of


class _Census(NamedTuple):
    survey: Survey
    totals: Totals
    rows: int
    response_range: tuple[float, float]


def _frame(recipe: Recipe, partition: pd.DataFrame) -> Frame:
    return training_frame(recipe, Reader(Table(partition)), partition.index, may_be_empty=True)


def _census(recipe: Recipe, partition: pd.DataFrame) -> _Census:
    frame = _frame(recipe, partition)
    response = frame.net_response()
    extremes = float(response.min(initial=np.inf)), float(response.max(initial=-np.inf))
    return _Census(survey(frame), Totals.of(frame, np.zeros(len(frame))), len(frame), extremes)


def _merge_censuses(*parts: _Census) -> _Census:
    surveys, totals, counts, ranges = zip(*parts, strict=True)
    extremes = min(low for low, _ in ranges), max(high for _, high in ranges)
    return _Census(merge(surveys), functools.reduce(Totals.merged, totals), sum(counts), extremes)


@dataclass(frozen=True, eq=False)
class _Partitions:
    """The least squares problem of each partition."""

    table: DaskTable
    recipe: Recipe
    design: Design
    shift: float

    def _of_partition(self, function: Callable[[Frame, Problem], Any]) -> Callable[[pd.DataFrame], Any]:
        recipe, design, shift = self.recipe, self.design, self.shift  # so that the table is not shipped

        def apply(partition: pd.DataFrame) -> Any:
            frame = _frame(recipe, partition)
            return function(frame, Problem(model_matrix(design, frame), frame.net_response() - shift, frame.weights))

        return apply

    def each(self, function: Callable[[Frame, Problem], Any]) -> list[Any]:
        return self.table.each(_names(self.recipe), self._of_partition(function))

    def lazily(self, function: Callable[[Frame, Problem], Any]) -> Any:
        return map_rows(self.table.columns(_names(self.recipe)), self._of_partition(function))

    def triangle(self) -> Floats:
        return self.table.reduce(
            _names(self.recipe), self._of_partition(lambda _, problem: problem.triangle()), merge_triangles
        )

    def gradient(self, coefficients: Floats) -> Pair:
        return functools.reduce(add, self.each(lambda _, problem: problem.gradient(coefficients)))


def _names(recipe: Recipe) -> list[str]:
    bounds = [*recipe.labelled().values(), *[recipe.subset] * (recipe.subset is not None)]
    return [column.name for bound in bounds if bound is not None for column in columns_in(bound)]


def _bound_recipe(call: ModelCall, table: DaskTable) -> Recipe:
    if arrays := [name for name in ("subset", "weights", "offset") if not isinstance(call.arguments[name], str | None)]:
        raise not_a_column(arrays)
    source = DaskSource(table)
    recipe = LinearModel.reading.recipe(call, Binder(source, call.workspace))
    if local := [name for name in _names(recipe) if name in source.reader.beside]:
        raise not_a_column(local)
    if recipe.subset is not None and not isinstance(source.like(recipe.subset), Logical):
        raise not_a_column(["subset"])
    return recipe


def fit_in_partitions(call: ModelCall, table: DaskTable) -> "DaskLinearFit":
    recipe = _bound_recipe(call, table)
    found, totals, count, extremes = table.reduce(_names(recipe), functools.partial(_census, recipe), _merge_censuses)
    if not totals.nobs:
        raise FormulapiError("No rows are left to fit: all are missing, outside `subset` or of weight zero.")
    design = LinearModel.reading.design(call, recipe, found)
    refuse_converted_objects(found, recipe.variables)
    shift = design.response_shift(*extremes)

    def attempt(design: Design) -> tuple[Factorization, Factorization]:
        triangle = _Partitions(table, recipe, design, shift).triangle()
        return (factorize(triangle, design.shifts, design.has_intercept, tolerance_of(call), count),) * 2

    design, factorization = settled(design, attempt)
    partitions = _Partitions(table, recipe, design, shift)
    solution, residual_sum = solve(partitions, factorization, count, shift), factorization.residual_sum
    if solution.correction is not None:
        residual_sum = sum(
            partitions.each(lambda frame, problem: Totals.of(frame, problem.residuals(solution)).residual_sum)
        )
    totals = replace(totals, residual_sum=residual_sum if totals.nobs > factorization.rank else 0.0)
    rows: Any = RowsElsewhere(recipe, count)
    predictor = LinearPredictor(design, factorization, solution.working)
    return DaskLinearFit(LinearModel(call, rows, predictor, solution, totals, rows), partitions)


@dataclass(frozen=True, eq=False, repr=False)
class DaskLinearFit(LinearFit):
    """The result of `lm` on a Dask DataFrame. `fitted`, `residuals` and `predict()` are lazy."""

    _partitions: _Partitions

    @property
    def residuals(self) -> Any:
        """The response minus the fitted values, as a Dask Series."""
        solution = self._model.solution
        return self._partitions.lazily(lambda frame, problem: frame.rows.series(problem.residuals(solution)))

    @property
    def fitted(self) -> Any:
        """The fitted values, as a Dask Series."""
        predictor = self._model.predictor
        return self._partitions.lazily(lambda frame, _: frame.rows.series(predictor.at(frame)))

    def _for_workers(self) -> LinearFit:
        return LinearFit(self._model.without_rows())

    def __getstate__(self) -> dict[str, Any]:
        """The state without the table, whose graph may hold all the data."""
        return {"_model": self._model, "_partitions": self._model.frame, "_shown_residuals": self._shown_residuals}

    def _predicted(self, newdata: Any, request: Request) -> Any:
        if newdata is not None:
            return super()._predicted(newdata, request)
        if request.type == "terms" or request.method is not None or request.weights is not None:
            raise FormulapiError("With `type`, `method` or `weights`, pass the rows to predict as `newdata`.")
        request.refuse_partitions()
        plan = self._for_workers()._plan(request)
        return self._partitions.lazily(lambda frame, _: plan.predictions(frame))

    @cached_property
    def _shown_residuals(self) -> ShownResiduals:
        solution = self._model.solution

        def weighted(frame: Frame, problem: Problem) -> Floats:
            return problem.residuals(solution) * (1 if frame.weights is None else np.sqrt(frame.weights))

        if self.df_residual > LISTED_RESIDUALS_DF:
            quartiles = exact_quantiles(
                lambda function: self._partitions.each(lambda *rows: function(weighted(*rows))),
                np.linspace(0, 1, 5).tolist(),
            )
            return list(QUARTILE_NAMES), quartiles.tolist()
        residuals = pd.concat(
            self._partitions.each(lambda frame, problem: pd.Series(weighted(frame, problem), frame.rows.index))
        )
        return [str(label) for label in printed_labels(residuals.index)], residuals.tolist()
