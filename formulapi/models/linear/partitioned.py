"""lm on a Dask DataFrame: each partition is reduced to a triangle, and the triangles are merged."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.predictor import LinearPredictor
from ...design.prepare import design_of, recipe_of
from ...design.variables import Survey, merge, survey
from ...errors import FormulapiError
from ...evaluate.binder import Binder
from ...evaluate.expression import Reader, columns_in
from ...formula.terms import terms_of
from ...frame.assemble import training_frame
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...frame.recipe import Recipe
from ...intervals.request import Request
from ...partitioned.quantiles import exact_quantiles
from ...partitioned.source import DaskSource, not_a_column, refuse_converted_objects
from ...partitioned.table import DaskTable, map_rows
from ...solve.linear.aliasing import factorize
from ...solve.linear.compensated import Pair, add
from ...solve.linear.least_squares import Problem, solve
from ...solve.linear.shifts import exact_shift
from ...solve.linear.triangle import merge_triangles
from ...tables.table import Table
from ...tables.values import Logical
from .model import LinearFit, Totals, tolerance_of
from .summary import LISTED_RESIDUALS_DF, QUARTILE_NAMES, ShownResiduals


@dataclass(frozen=True, eq=False)
class _RowsElsewhere:
    """Stands in for the frame, and refuses whatever needs its rows."""

    recipe: Recipe
    count: int

    def __len__(self) -> int:
        return self.count

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise FormulapiError(
            "This needs the rows in memory. A fit to a Dask DataFrame has its summary, anova, confint, drop1, "
            "and predict with its own or Bayesian intervals. For more, fit to data.compute() or to a sample."
        )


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
    recipe = recipe_of(call, Binder(source, call.workspace), terms_of(call.formula))
    if local := [name for name in _names(recipe) if name in source.reader.beside]:
        raise not_a_column(local)
    if recipe.subset is not None and not isinstance(source.like(recipe.subset), Logical):
        raise not_a_column(["subset"])
    return recipe


class _FitWithoutRows(LinearFit):
    def __getstate__(self) -> dict[str, Any]:
        """There are no rows in memory to cut down."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False, repr=False)
class DaskLinearFit(_FitWithoutRows):
    """The result of `lm` on a Dask DataFrame. `fitted`, `residuals` and `predict()` are lazy.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", dd.from_pandas(fp.data("cars"), npartitions=3))
    >>> float(fit.residuals.max().compute().round(3))
    43.201
    """

    partitions: _Partitions

    @classmethod
    def estimate_in_partitions(cls, call: ModelCall, table: DaskTable) -> Self:
        recipe = _bound_recipe(call, table)
        found, totals, count, extremes = table.reduce(
            _names(recipe), functools.partial(_census, recipe), _merge_censuses
        )
        if not totals.nobs:
            raise FormulapiError("No rows are left to fit: all are missing, outside `subset` or of weight zero.")
        design = design_of(call, terms_of(call.formula), recipe, found)
        refuse_converted_objects(found, recipe.variables)
        partitions = _Partitions(table, recipe, design, exact_shift(*extremes) if design.has_intercept else 0.0)
        while True:
            factorization = factorize(
                partitions.triangle(), design.shifts, design.has_intercept, tolerance_of(call), count
            )
            if not len(orphans := design.shifts.orphans(factorization.kept)):
                break
            partitions = replace(partitions, design=(design := design.unshifted(orphans)))
        solution, residual_sum = solve(partitions, factorization, count, partitions.shift), factorization.residual_sum
        if solution.correction is not None:
            residual_sum = sum(
                partitions.each(lambda frame, problem: Totals.of(frame, problem.residuals(solution)).residual_sum)
            )
        totals = replace(totals, residual_sum=residual_sum if totals.nobs > factorization.rank else 0.0)
        rows: Any = _RowsElsewhere(recipe, count)
        return cls(
            call, rows, LinearPredictor(design, factorization, solution.working), solution, totals, rows, partitions
        )

    def has_same_rows(self, other: LinearFit) -> bool:
        """Judged by what the fits keep: the counts, the weights' product and the response's sum of squares."""

        def fingerprint(fit: LinearFit) -> list[float]:
            triangle = fit.solution.factorization.triangle
            response = triangle[:, -1] + fit.solution.response_shift * triangle[:, 0]
            return [fit.nobs, fit.totals.log_weight_sum, float(np.linalg.norm(response))]

        return np.allclose(fingerprint(self), fingerprint(other), rtol=1e-10, atol=0)

    @property
    def residuals(self) -> Any:
        """The response minus the fitted values, as a Dask Series."""
        solution = self.solution
        return self.partitions.lazily(lambda frame, problem: frame.rows.series(problem.residuals(solution)))

    @property
    def fitted(self) -> Any:
        """The fitted values, as a Dask Series."""
        predictor = self.predictor
        return self.partitions.lazily(lambda frame, _: frame.rows.series(predictor.at(frame)))

    def _for_workers(self) -> LinearFit:
        """Without the table, whose graph may hold all the data."""
        call = replace(self.call, arguments={})
        return _FitWithoutRows(call, self.frame, self.predictor, self.solution, self.totals, self.working_residuals)

    def _predict(self, newdata: Any, request: Request) -> Any:
        light = self._for_workers()
        if newdata is not None:
            return light._predict(newdata, request)
        if request.type == "terms" or request.method is not None or request.weights is not None:
            raise FormulapiError("With `type`, `method` or `weights`, pass the rows to predict as `newdata`.")
        return self.partitions.lazily(lambda frame, _: replace(light, frame=frame)._predict(None, request))

    @cached_property
    def _shown_residuals(self) -> ShownResiduals:
        solution = self.solution

        def weighted(frame: Frame, problem: Problem) -> Floats:
            return problem.residuals(solution) * (1 if frame.weights is None else np.sqrt(frame.weights))

        if self.df_residual > LISTED_RESIDUALS_DF:
            quartiles = exact_quantiles(
                lambda function: self.partitions.each(lambda *rows: function(weighted(*rows))),
                np.linspace(0, 1, 5).tolist(),
            )
            return list(QUARTILE_NAMES), quartiles.tolist()
        residuals = pd.concat(
            self.partitions.each(lambda frame, problem: pd.Series(weighted(frame, problem), frame.rows.index))
        )
        return [str(label) for label in residuals.index], residuals.tolist()

    def shown_residuals(self) -> ShownResiduals:
        return self._shown_residuals
