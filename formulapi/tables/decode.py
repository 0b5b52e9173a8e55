"""Reads a column of any library and dtype as an R value."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import BadValueError, FormulapiError, listing
from .columns import arrow_to_pandas, as_array, library_of, polars_to_pandas
from .levels import LOGICAL_LEVELS, as_factor, codes_in, label_of, labelled, text_factor
from .stored import as_doubles, has_long, stored
from .times import as_times, check_zones, decode_moment_objects, decode_times, timestamps
from .values import Factor, Logical, Matrix, Times, Value, is_missing, length, numbers

_NUMERIC_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal", "integer-na", "empty")
_FEW_ROWS = 400  # are coded sooner as Python's objects than by Arrow


def is_plain_numeric(array: Any) -> bool:
    """Whether any slice of the array reads the same without seeing the rest."""
    if library_of(array) == "polars":
        return not hasattr(array, "columns") and bool(array.dtype.is_numeric())
    return getattr(getattr(array, "dtype", None), "kind", "O") in "fiu"


def holds_integers(array: Any) -> bool:
    if library_of(array) == "polars":
        return not hasattr(array, "columns") and bool(array.dtype.is_integer())
    kind = array.dtype.kind if array.ndim == 1 else "f"
    return kind in "iu" or (kind != "f" and pd.api.types.infer_dtype(array) == "integer")


def decode(array: Any) -> Value:
    """The R value of the result of `as_array`."""
    if isinstance(array, np.ndarray) and array.dtype.kind in "fiu" and array.ndim == 1:
        return as_doubles(array)
    if library_of(array) == "polars":
        return _decode_polars(array)
    if isinstance(array, pd.DataFrame) or array.ndim > 1:
        return _decode_matrix(array)
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categories = dtype.categories
        items = categories.to_numpy() if categories.dtype == np.float32 else categories.tolist()
        factor = labelled(array.codes, map(label_of, items), bool(dtype.ordered))
        has_contrast = getattr(categories.name, "row_names", None) == factor.levels  # as readRDS leaves one
        return replace(factor, contrast=categories.name) if has_contrast else factor
    if dtype.kind == "b":
        return Logical(array.astype(float) if isinstance(array, np.ndarray) else array.to_numpy(float, na_value=np.nan))
    if isinstance(dtype, pd.SparseDtype):
        return decode(np.asarray(array))
    if dtype.kind in "fiu":
        return _decode_nullable(array)
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind != "U":
        return decode(arrow_to_pandas(array))
    if dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype):
        return decode_times(array)
    if dtype.kind == "c":
        raise BadValueError("complex numbers cannot be modelled. Take their real part or modulus.")
    return _decode_objects(array)


def _decode_nullable(array: Any) -> Value:
    if array.dtype.kind == "f":
        return as_doubles(array.to_numpy(array.dtype.numpy_dtype, na_value=np.nan))
    doubles = array.to_numpy(float, na_value=np.nan)
    return stored(doubles, array.fillna(0).to_numpy(array.dtype.numpy_dtype)) if has_long(doubles) else doubles


def _decode_polars(series: Any) -> Value:
    kind = None if hasattr(series, "columns") else series.dtype.base_type().__name__
    if kind in ("String", "Categorical"):
        import polars as pl

        text = series.cast(str)
        levels = text.drop_nulls().unique(maintain_order=True)
        codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1)
        return text_factor(codes.to_numpy(), levels.to_list())
    if kind == "Decimal" and series.dtype.scale:
        series = series.cast(str).cast(float)  # by way of text, to get the nearest double
    if kind == "Struct":
        series = series.struct.unnest()
    return decode(series.to_numpy() if kind == "Array" else polars_to_pandas(series))


def _decode_matrix(array: Any) -> Value:
    if array.ndim > 2 or not array.shape[1]:
        raise BadValueError(f"an array of shape {array.shape} is not a column or a matrix.")
    table = pd.DataFrame(array)
    columns = [decode(as_array(column)) for _, column in table.items()]
    if len(columns) == 1:
        return columns[0]
    names = tuple(map(str, array.columns)) if isinstance(array, pd.DataFrame) else None
    return Matrix(np.column_stack([numbers(column) for column in columns]), names)


def _decode_objects(array: Any) -> Value:
    kind = "string" if isinstance(array.dtype, pd.StringDtype) else pd.api.types.infer_dtype(array, skipna=True)
    if kind in _NUMERIC_OBJECTS or kind == "boolean":
        items = np.where(pd.isna(array), np.nan, np.asarray(array, dtype=object))
        return Logical(items.astype(float)) if kind == "boolean" else _decode_number_objects(items)
    if kind in ("date", "datetime", "datetime64"):
        return decode_moment_objects(array)
    if kind in ("timedelta", "timedelta64"):
        return decode_times(np.where(pd.isna(array), np.array(None), array).astype("m8[us]"))
    if kind == "period":
        return decode_moment_objects(np.array([None if pd.isna(item) else item.start_time for item in array]))
    try:
        codes, distinct = pd.factorize(np.asarray(array, object) if len(array) < _FEW_ROWS else array)
    except (TypeError, NotImplementedError):
        raise BadValueError("it holds lists or other containers. Each row needs a single value.") from None
    items = np.asarray(distinct, dtype=object).tolist()
    if kind == "string":
        return text_factor(codes.astype(np.int32), items)
    if all(isinstance(item, int | float | np.number | np.bool_) for item in items):
        return _decode_number_objects(np.array([*items, np.nan], object)[codes])
    return labelled(codes, map(label_of, items), is_text=True)


def _decode_number_objects(items: Any) -> Value:
    try:
        doubles = items.astype(float)
    except OverflowError:
        raise BadValueError("it holds a number past 1e308. Rescale it, or convert it to text.") from None
    is_long = has_long(doubles) and not all(isinstance(item, float) for item in items)
    return stored(doubles, items) if is_long else doubles


def conform(value: Value, like: Value, name: str) -> Value:
    """A column of new data as the same kind of value as the column that was fitted."""
    if isinstance(like, Factor):
        if isinstance(value, Times) and not value.is_duration:  # labelled as categories are, with their zone
            codes, distinct = pd.factorize(value.values)
            value = labelled(codes, map(label_of, timestamps(distinct, value.timezone)))
        if like.is_text:
            return replace(as_factor(value), is_text=True, is_ordered=False)
        return Factor(codes_in(value, like.levels, name), like.levels, like.is_ordered, contrast=like.contrast)
    if isinstance(like, Matrix):
        if isinstance(value, Matrix) and value.values.shape[1] == like.values.shape[1]:
            return replace(like, values=_columns_by_name(value, like, name))
    elif isinstance(like, Times):
        if isinstance(value, Times) and value.is_duration == like.is_duration:
            if not is_missing(value).all():
                check_zones(value, like)
            return replace(like, values=value.values)
        if isinstance(value, Factor) and not like.is_duration:
            return as_times(value, like)
    elif isinstance(like, Logical):
        if isinstance(value, np.ndarray | Logical) and np.isin(numbers(value)[~is_missing(value)], (0, 1)).all():
            return Logical(numbers(value))
        codes = codes_in(value, LOGICAL_LEVELS, name)
        return Logical(np.where(codes < 0, np.nan, codes))
    elif isinstance(value, np.ndarray | Logical):
        return value if isinstance(value, np.ndarray) else value.values
    if not isinstance(like, Matrix) and is_missing(value).all():
        blank = np.full(length(value), np.nan)
        return blank if isinstance(like, np.ndarray) else replace(like, values=blank)
    raise FormulapiError(f"`{name}` was fitted as {_kind(like)}, but here it is {_kind(value)}. Convert it.")


def _columns_by_name(value: Matrix, like: Matrix, name: str) -> Any:
    """Columns without names, or with only pandas' default numbers, go by position."""
    given, fitted = value.names, like.names
    if given is None or fitted is None or given == fitted:
        return value.values
    if set(given) == set(fitted) and len(set(given)) == len(given):
        return value.values[:, [given.index(column) for column in fitted]]
    if tuple(map(str, range(len(given)))) in (given, fitted):
        return value.values
    raise FormulapiError(
        f"`{name}` was fitted with the columns {listing(fitted)}, but here it has {listing(given)}. "
        "Rename them, or pass its .to_numpy() to match by position."
    )


def _kind(value: Value) -> str:
    if isinstance(value, Factor):
        return f"text such as {listing(value.used_levels()[:3])}"
    if isinstance(value, Matrix):
        return f"a matrix of {value.values.shape[1]} columns"
    if isinstance(value, Times):
        return "durations" if value.is_duration else "dates"
    return "TRUE or FALSE" if isinstance(value, Logical) else "numbers"
