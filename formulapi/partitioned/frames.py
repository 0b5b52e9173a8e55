"""The model frame of a Dask table: each partition has its own, and a census of them gives the design."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from ..design.design import Design
from ..design.prepare import Reading
from ..design.variables import Survey, merge, survey
from ..evaluate.binder import Binder
from ..evaluate.expression import Bound, Reader, columns_in
from ..frame.assemble import training_frame
from ..frame.call import ModelCall
from ..frame.frame import Frame, RowsElsewhere
from ..frame.recipe import Recipe
from ..tables.table import Table
from ..tables.values import Logical
from .source import DaskSource, not_a_column, refuse_converted_objects
from .table import DaskTable, map_rows

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class PartitionedFrame(RowsElsewhere):
    """Maps functions of a frame over the partitions. `also` are further columns that a function reads."""

    table: DaskTable
    names: list[str]
    read: Callable[[pd.DataFrame], Frame]
    nobs: int = 0
    missing_count: int = 0

    def _of_partition(self, function: Callable[[Frame], Result]) -> Callable[[pd.DataFrame], Result]:
        read = self.read  # so that the table is not shipped
        return lambda partition: function(read(partition))

    def each(self, function: Callable[[Frame], Result]) -> list[Result]:
        return self.table.each(self.names, self._of_partition(function))

    def reduce(
        self, function: Callable[[Frame], Result], merge: Callable[..., Result], also: Iterable[str] = ()
    ) -> Result:
        return self.table.reduce([*self.names, *also], self._of_partition(function), merge)

    def lazily(self, function: Callable[[Frame], Any], also: Iterable[str] = ()) -> Any:
        return map_rows(self.table.columns([*self.names, *also]), self._of_partition(function))

    def empty(self) -> Frame:
        return self.read(self.table.source)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the table, whose graph may hold all the data."""
        return RowsElsewhere, (self.recipe, self.count)


class _Census(NamedTuple):
    survey: Survey
    counts: np.ndarray
    extra: Any


def prepare_in_partitions(
    call: ModelCall,
    table: DaskTable,
    reading: Reading,
    extra: tuple[Callable[[Frame], Result], Callable[..., Result]],
    finish: Callable[[Frame], Frame] = lambda frame: frame,
) -> tuple[PartitionedFrame, Design, Result]:
    """The frame and the design; and from the same pass, an `extra` function of each frame, merged."""
    recipe, (measure, merged) = _bound_recipe(call, table, reading), extra

    def read(partition: pd.DataFrame) -> Frame:
        return finish(training_frame(recipe, Reader(Table(partition)), partition.index, may_be_empty=True))

    def census(frame: Frame) -> _Census:
        counts = np.array([len(frame), frame.weighted_count, frame.rows.missing_count])
        return _Census(survey(frame), counts, measure(frame))

    def merge_censuses(*parts: _Census) -> _Census:
        surveys, counts, extras = zip(*parts, strict=True)
        return _Census(merge(surveys), total(*counts), merged(*extras))

    frame = PartitionedFrame(recipe, 0, table, column_names(_bounds(recipe)), read)
    found = frame.reduce(census, merge_censuses)
    count, nobs, missing = found.counts.tolist()
    if not nobs:
        raise FormulapiError("No rows are left to fit: all are missing, outside `subset` or of weight zero.")
    design = reading.design(call, recipe, found.survey)
    refuse_converted_objects(found.survey, recipe.variables)
    return (
        replace(frame, recipe=frame.empty().recipe, count=count, nobs=nobs, missing_count=missing),
        design,
        found.extra,
    )


def total(*parts: Any) -> Any:
    return functools.reduce(np.add, parts)


def column_names(bounds: Iterable[Bound]) -> list[str]:
    return [column.name for bound in bounds for column in columns_in(bound)]


def _bounds(recipe: Recipe) -> list[Bound]:
    return [*recipe.labelled().values(), *filter(None, [recipe.subset])]


def _bound_recipe(call: ModelCall, table: DaskTable, reading: Reading) -> Recipe:
    if arrays := [name for name in ("subset", "weights", "offset") if not isinstance(call.arguments[name], str | None)]:
        raise not_a_column(arrays)
    source = DaskSource(table)
    recipe = reading.recipe(call, Binder(source, call.workspace))
    if local := [name for name in column_names(_bounds(recipe)) if name in source.reader.beside]:
        raise not_a_column(local)
    if recipe.subset is not None and not isinstance(source.like(recipe.subset), Logical):
        raise not_a_column(["subset"])
    return recipe
