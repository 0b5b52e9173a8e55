"""Applies a recipe to a table: evaluates it on all rows, then drops what `subset` and NA exclude."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Flags, Floats, Integers
from .._support.errors import BadValueError, FormulapiError, listing
from ..evaluate.binder import Binder
from ..evaluate.expression import Bound, Column, Constant, Reader, blamed_on, columns_in
from ..evaluate.functions.parameters import texts
from ..evaluate.functions.vectors import positions
from ..evaluate.saved_table import SavedTable
from ..evaluate.source import MemorySource
from ..evaluate.workspace import Workspace
from ..tables.pairing import Role, counts_from_zero, is_numbered, printed_labels
from ..tables.table import Table
from ..tables.text_numbers import are_misread_numbers
from ..tables.values import Factor, Logical, Matrix, Value, is_missing, length, numbers, stretched, vector
from .frame import Deferred, Frame, Store, fetch, refuse_infinite
from .recipe import Recipe, bind_argument
from .rows import Rows

_BATCH = 32_768
# Evaluated variables are kept up to the larger of these sizes; the rest are deferred.
_KEPT_NUMBERS, _KEPT_COLUMNS = 2**21, 8
_MEMBERSHIP_HINT = " To test for one of several values, write x %in% c(...)."
Ranges = dict[str, tuple[float, float]]


def training_frame(recipe: Recipe, reader: Reader, index: pd.Index | None, may_be_empty: bool = False) -> Frame:
    """The frame to fit to. `index` labels the rows, if anything does."""
    assemble = _assemble_saved if isinstance(reader.table, SavedTable) else _assemble
    frame = assemble(recipe, reader, _row_labels(recipe, reader, index))
    for label, store in frame.stores.items():
        if not math.isfinite(sum(frame.ranges.get(label, ()))):
            with blamed_on(label):
                for start, rows in _batches(frame.rows.positions, len(frame)):
                    refuse_infinite(numbers(fetch(store, rows)), frame.rows, start)
    for label, value in {recipe.response_label: frame.response, **frame.stores}.items():
        if isinstance(value, Factor) and not all(map(str.strip, value.levels)):
            _refuse_blank(label, frame.value(label) if label in frame.stores else value)
    if frame.offset is not None:
        with blamed_on(" + ".join(recipe.offsets)):
            refuse_infinite(frame.offset, frame.rows)
    if not frame.weighted_count and not may_be_empty:
        raise FormulapiError(f"No rows are left to fit: {_why_empty(frame)}.")
    return frame


def _assemble_saved(recipe: Recipe, reader: Reader, index: pd.Index) -> Frame:
    """What a model computes from the whole table is as it was saved, and the incomplete rows still count as missing."""
    table = reader.table
    assert isinstance(table, SavedTable)
    reader.beside = {name: value for name, value in reader.beside.items() if name not in table.keys}
    frame, is_complete = _assemble(recipe, reader, index), table.remembered.is_complete
    rows = replace(frame.rows, were_numbered=table.remembered.are_numbered)
    return replace(frame, rows=rows if is_complete is None or rows.positions is not None else rows.among(is_complete))


def _refuse_blank(label: str, factor: Any) -> None:
    """R would make the empty cells of a text column its baseline group. A blank that the formula spells is meant."""
    counts = np.bincount(factor.codes, minlength=len(factor.levels))
    pairs = zip(factor.levels, counts, strict=True)
    blank = sum(count for level, count in pairs if not level.strip() and f'"{level}"' not in label)
    if blank and not (factor.is_text and are_misread_numbers(factor.levels, counts)):  # which has its own error
        raise FormulapiError(
            f"`{label}` is blank in {blank:,} row(s). If those are missing, read the file with na_strings=['', 'NA'], "
            'or call .replace(r"^\\s*$", None, regex=True) on the text. If they are a group, give it a name instead.'
        )


def new_frame(recipe: Recipe, data: Any, *, with_response: bool = False, weights: Any = None) -> Frame:
    """The frame of new data. `weights` is a bound expression, or what the user passed."""
    source = MemorySource(new_table(recipe, data))
    binder = Binder(source, Workspace())
    if not isinstance(weights, Bound):
        weights = bind_argument(binder, "weights", weights)
    assert binder.index is not None
    return _assemble(recipe.for_new_data(with_response, weights), source.reader, binder.index)


def new_table(recipe: Recipe, data: Any, name: str = "newdata") -> Table:
    """A Series is a column if it has a predictor's name, and otherwise one row."""
    if isinstance(data, pd.Series) and str(data.name) in (column.name for column in recipe.predictors()):
        data = data.to_frame()
    if isinstance(data, Table):
        return data
    table = Table(data, name)
    if any(name not in table.keys for name in recipe.dotted_names):
        table.respell(recipe.dotted_names, recipe.own_spellings)
    return table


def _row_labels(recipe: Recipe, reader: Reader, index: pd.Index | None) -> pd.Index:
    first = next((column for bound in recipe.labelled().values() for column in columns_in(bound)), None)
    if first is None:
        if index is None:
            raise FormulapiError("The formula names no variable with more than one value. Pass `data`.")
        return index
    size = _column_length(reader, first)
    return index if index is not None and len(index) == size else pd.RangeIndex(size)


def _column_length(reader: Reader, column: Column) -> int:
    return (
        length(reader.beside[column.name])
        if column.name in reader.beside
        else len(reader.array(column.name, column.is_computed))
    )


def _assemble(recipe: Recipe, reader: Reader, index: pd.Index) -> Frame:
    stores = _evaluate(recipe, reader, len(index))
    selected, undecided = _subset(recipe.subset, reader, index)
    missing, culprits, ranges = _scan(stores, selected, len(index) if selected is None else len(selected))
    if undecided is not None:
        missing |= undecided
        culprits.append("subset")
    if culprits and recipe.na_action == "na.fail":
        raise FormulapiError(
            f"There are missing values in {listing(culprits)}, and na_action is na.fail. "
            'Fill them in, or drop their rows with na_action="na.omit".'
        )
    has_labels = not is_numbered(index) if reader.table is None else reader.table.has_labels
    role: Role = "argument" if has_labels else "unlabelled argument"
    rows = Rows(index, selected, ~missing if culprits else None, recipe.na_action == "na.exclude", argument_role=role)

    def in_use(label: str) -> Value:
        return fetch(stores[label], slice(None) if rows.positions is None else rows.positions)

    def column(label: str) -> Floats:
        with blamed_on(label.strip("()") if label[0] == "(" else label):
            return vector(in_use(label))

    return Frame(
        recipe,
        reader,
        rows,
        {label: stores[label] for label in recipe.variables},
        ranges,
        None if recipe.response is None else in_use(recipe.response_label),
        None if recipe.weights is None else _checked_weights(column("(weights)"), rows),
        np.sum([column(label) for label in recipe.offsets], axis=0) if recipe.offsets else None,
    )


def _evaluate(recipe: Recipe, reader: Reader, size: int) -> dict[str, Store]:
    stores: dict[str, Store] = {}
    room = max(_KEPT_NUMBERS, _KEPT_COLUMNS * size)
    for label, bound in recipe.labelled().items():
        with blamed_on(label):
            for column in columns_in(bound):
                if (found := _column_length(reader, column)) != size:
                    raise FormulapiError(
                        f"`{column.name}` has {found:,} values, but there are {size:,} rows."
                        + _MEMBERSHIP_HINT * column.is_computed
                    )
            if isinstance(bound, Constant) and size > 1 and label in recipe.variables:
                raise FormulapiError(f"`{label}` is a single value, but a predictor needs one for each row.")
            room -= (needed := size * _new_numbers_per_row(bound, reader, size))
            if needed and room < 0:
                stores[label] = Deferred(reader, bound)
            else:
                stores[label] = stretched(reader.evaluate(bound), size)
    return stores


def _new_numbers_per_row(bound: Bound, reader: Reader, size: int) -> int:
    """The memory that keeping the variable would cost. Factors are small, and a float column is only a view."""
    if size < 1000 or isinstance(bound, Constant):
        return 0
    if isinstance(bound, Column):
        array = None if bound.name in reader.beside else reader.array(bound.name)
        is_view = array is None or (isinstance(array, np.ndarray) and array.dtype == float)
        return int(isinstance(bound.like, np.ndarray) and not is_view)
    first = reader.evaluate(bound, slice(0, 1))
    return 0 if isinstance(first, Factor) else first.values.shape[1] if isinstance(first, Matrix) else 1


def _subset(bound: Bound | None, reader: Reader, index: pd.Index) -> tuple[Integers | None, Flags | None]:
    """The positions picked, and among them those where the condition is NA, which R counts as missing."""
    if bound is None:
        return None, None
    with blamed_on("subset"):
        value = reader.evaluate(bound)
        if isinstance(value, Factor):
            if counts_from_zero(index) and 0 not in index:
                raise BadValueError(
                    "these names could be the index's labels, or R's row numbers, which are one more. For the first, "
                    "name the index with .rename_axis(); for the second, pass data.index.isin(numbers - 1)."
                )
            places = {str(label): place for place, label in enumerate(printed_labels(index))}
            if unknown := [name for name in texts(value, "subset") if name not in places]:
                raise BadValueError(f'no row is named {listing(unknown)}. A condition looks like g == "a".')
            return np.array([places[name] for name in texts(value, "subset")], int), None
        if isinstance(value, Logical) and (undecided := is_missing(value)).any():
            selected = positions(Logical(np.where(undecided, 1.0, value.values)), len(index))
            return selected, np.resize(undecided, len(index))[selected]
        return positions(value, len(index)), None


def _batches(selected: Integers | None, count: int) -> Iterator[tuple[int, slice | Integers]]:
    for start in range(0, count, _BATCH):
        rows = slice(start, start + _BATCH)
        yield start, rows if selected is None else selected[rows]


def _scan(stores: Mapping[str, Store], selected: Integers | None, count: int) -> tuple[Flags, list[str], Ranges]:
    """The rows that have a missing value, the variables that have one, and the ranges of the numbers."""
    missing = np.zeros(count, bool)
    culprits: dict[str, None] = {}
    ranges: Ranges = {}
    for start, rows in _batches(selected, count):
        for label, store in stores.items():
            with blamed_on(label):
                value = fetch(store, rows)
            if isinstance(value, Factor):
                has_missing = value.codes.min() < 0
            else:
                found = numbers(value)
                low, high = found.min(), found.max()
                if has_missing := math.isnan(low):
                    low = np.fmin.reduce(found, None, initial=np.inf)
                    high = np.fmax.reduce(found, None, initial=-np.inf)
                known = ranges.get(label, (low, high))
                ranges[label] = float(min(low, known[0])), float(max(high, known[1]))
            if has_missing:
                missing[start : start + _BATCH] |= is_missing(value)
                culprits[label] = None
    return missing, list(culprits), ranges


def _checked_weights(weights: Floats, rows: Rows) -> Floats:
    if (invalid := (weights < 0) | np.isinf(weights)).any():
        place = int(np.argmax(invalid))
        raise FormulapiError(
            f"The weights must be finite and not negative, but row {str(rows.index[place])!r} has {weights[place]:g}."
        )
    return weights


def _why_empty(frame: Frame) -> str:
    if len(frame):
        return "all weights are zero"
    if not frame.rows.missing_count:
        return "`subset` picks none" if len(frame.rows.table_index) else "the data has none"
    labelled = frame.recipe.labelled().items()
    if blank := [label for label, bound in labelled if is_missing(frame.reader.evaluate(bound)).all()]:
        return f"{listing(blank)} is missing in every row. {_why_blank(frame, blank[0])}"
    return "every row has a missing value in some variable"


def _why_blank(frame: Frame, label: str) -> str:
    if label in frame.recipe.learned:
        return "A summary of a column with missing values needs na.rm = TRUE, as in mean(x, na.rm = TRUE)"
    for column in columns_in(frame.recipe.labelled()[label]):
        if is_missing(value := frame.reader.evaluate(column)).all():
            return f"The column `{column.name}` is empty: check how it was read, or leave it out"
        if isinstance(value, Factor) and value.is_text:
            return f"`{column.name}` is text. Use it as it is, or for its codes write as.numeric(factor(...))"
    return "Check that its functions are defined at these values"
