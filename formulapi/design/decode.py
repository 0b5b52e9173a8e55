"""Reads a column of any library and dtype as an R value."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import FormulapiError, listing
from .levels import LOGICAL_LEVELS, as_factor, codes_in, label_of, labelled
from .values import SECONDS_PER_DAY, Factor, Logical, Matrix, Times, Value, is_missing, length, numbers

_NUMERIC_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal", "integer-na", "empty")


def library_of(thing: object) -> str:
    return type(thing).__module__.partition(".")[0]


def as_array(column: Any) -> Any:
    """A NumPy array, pandas array or Polars series that can be sliced by position, without a copy."""
    if isinstance(column, pd.Series | pd.Index):
        return np.asarray(column.array) if isinstance(column.dtype, np.dtype) else column.array
    if isinstance(column, pd.arrays.NumpyExtensionArray):
        return np.asarray(column)
    if isinstance(column, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(column), np.array(None), column.data.astype(object))
    if isinstance(column, np.ndarray):
        return np.atleast_1d(np.asarray(column))
    if isinstance(column, pd.api.extensions.ExtensionArray | pd.DataFrame) or library_of(column) == "polars":
        return column
    if library_of(column) == "pyarrow":
        return pd.arrays.ArrowExtensionArray(column)
    items = list(column) if pd.api.types.is_list_like(column, allow_sets=False) else [column]
    if items and all(isinstance(item, list | tuple) and len(item) == len(items[0]) for item in items):
        return np.array(items, dtype=object)
    return np.fromiter(items, dtype=object, count=len(items))


def is_plain_numeric(array: Any) -> bool:
    """Whether any slice of the array reads the same without seeing the rest."""
    if library_of(array) == "polars":
        return bool(array.dtype.is_numeric())
    return getattr(getattr(array, "dtype", None), "kind", "O") in "fiu"


def holds_integers(array: Any) -> bool:
    if library_of(array) == "polars":
        return bool(array.dtype.is_integer())
    return pd.api.types.infer_dtype(array) == "integer" if np.ndim(array) == 1 else False


def decode(array: Any) -> Value:
    """The R value of the result of `as_array`."""
    if isinstance(array, np.ndarray) and array.dtype.kind in "fiu" and array.ndim == 1:
        return array.astype(float, copy=False)
    if library_of(array) == "polars":
        return _decode_polars(array)
    if isinstance(array, pd.DataFrame) or array.ndim > 1:
        return _decode_matrix(array)
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return labelled(array.codes, map(label_of, dtype.categories.tolist()), bool(dtype.ordered))
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "ordered"):  # dictionary-encoded
        return decode(array.__arrow_array__().to_pandas().array)
    if isinstance(dtype, pd.PeriodDtype):
        return _decode_times(array.to_timestamp())
    if dtype.kind in "fiub":
        floats = array.astype(float) if isinstance(array, np.ndarray) else _floats(array)
        return Logical(floats) if dtype.kind == "b" else floats
    if dtype.kind in "mM":
        return _decode_times(array)
    if dtype.kind == "c":
        raise FormulapiError("complex numbers cannot be modelled. Take their real part or modulus.")
    return _decode_objects(array)


def _floats(array: Any) -> Floats:
    return pd.Series(array, copy=False).to_numpy(dtype=float, na_value=np.nan)


def _decode_polars(series: Any) -> Value:
    if hasattr(series, "columns"):
        return _decode_matrix(pd.DataFrame(series.to_dict(as_series=False)))
    kind = series.dtype.base_type().__name__
    if kind == "Enum":
        codes = series.to_physical().cast(int).fill_null(-1).to_numpy()
        return Factor(codes, tuple(series.dtype.categories))
    if kind in ("String", "Categorical"):
        text = series.cast(str)
        levels = text.drop_nulls().unique(maintain_order=True)
        codes = text.replace_strict(levels, range(len(levels)), default=-1, return_dtype=int).fill_null(-1)
        return Factor(codes.to_numpy(), tuple(levels), is_text=True)
    return decode(polars_to_pandas(series))


def polars_to_pandas(series: Any) -> Any:
    """An array of the same values, levels and time zone. Polars' own conversion needs pyarrow."""
    if series.dtype.base_type().__name__ == "Enum":
        return pd.Categorical(series.to_numpy(), list(series.dtype.categories))
    if zone := getattr(series.dtype, "time_zone", None):
        return pd.DatetimeIndex(series.to_numpy(), tz="UTC").tz_convert(zone).array
    return series.to_numpy()


def _decode_matrix(array: Any) -> Value:
    if array.ndim > 2 or not array.shape[1]:
        raise FormulapiError(f"an array of shape {array.shape} is not a column or a matrix.")
    table = pd.DataFrame(array)
    columns = [decode(as_array(column)) for _, column in table.items()]
    if len(columns) == 1:
        return columns[0]
    names = tuple(map(str, array.columns)) if isinstance(array, pd.DataFrame) else None
    return Matrix(np.column_stack([numbers(column) for column in columns]), names)


def _decode_objects(array: Any) -> Value:
    kind = "string" if isinstance(array.dtype, pd.StringDtype) else pd.api.types.infer_dtype(array, skipna=True)
    if kind in _NUMERIC_OBJECTS or kind == "boolean":
        floats = np.where(pd.isna(array), np.nan, np.asarray(array, dtype=object)).astype(float)
        return Logical(floats) if kind == "boolean" else floats
    if kind in ("date", "datetime", "datetime64", "timedelta", "timedelta64"):
        return _decode_times(pd.to_timedelta(array) if "delta" in kind else _moments(array))
    try:
        codes, distinct = pd.factorize(array)
    except (TypeError, NotImplementedError):
        raise FormulapiError("it holds lists or other containers. Each row needs a single value.") from None
    items = np.asarray(distinct, dtype=object).tolist()
    if kind == "string":
        return Factor(codes.astype(np.int32), tuple(items), is_text=True)
    if all(isinstance(item, int | float | np.number | np.bool_) for item in items):
        return np.append(np.array(items, float), np.nan)[codes]
    return labelled(codes, map(label_of, items), is_text=True)


def _moments(items: Any) -> pd.DatetimeIndex:
    try:
        return pd.DatetimeIndex(pd.to_datetime(items, format="ISO8601"))
    except ValueError:
        raise FormulapiError(
            f"{listing(items[:3])} cannot be read as dates in one time zone. Write them as 2020-12-31."
        ) from None


def _decode_times(array: Any) -> Times:
    """Like R's dates, whole days count in days; like its date-times, anything else counts in seconds."""
    is_duration = array.dtype.kind == "m"
    index = pd.TimedeltaIndex(array) if is_duration else pd.DatetimeIndex(array)
    ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[index.unit]
    whole, fraction = np.divmod(index.asi8, ticks)
    seconds = np.where(index.isna(), np.nan, whole + fraction / ticks)
    timezone = getattr(index, "tz", None)
    in_days = timezone is None and not np.any(seconds % SECONDS_PER_DAY > 0)
    return Times(seconds, SECONDS_PER_DAY if in_days else 1.0, timezone, is_duration)


def as_moments(text: Factor, like: Times) -> Times:
    """Dates written as text, in the unit and time zone of `like`."""
    return replace(like, values=text.spread(_seconds_in_zone(_moments(list(text.levels)), like.timezone)))


def _seconds_in_zone(moments: pd.DatetimeIndex, timezone: Any) -> Floats:
    """A clock time without a zone is read in the zone that was fitted."""
    if moments.tz is None and timezone is not None:
        moments = moments.tz_localize(timezone, ambiguous="NaT", nonexistent="NaT")
    return _decode_times(moments).values


def conform(value: Value, like: Value, name: str) -> Value:
    """A column of new data as the same kind of value as the column that was fitted."""
    if isinstance(like, Factor):
        if like.is_text:
            return replace(as_factor(value), is_text=True, is_ordered=False)
        return replace(like, codes=codes_in(value, like.levels, name))
    if isinstance(like, Matrix):
        if isinstance(value, Matrix) and value.values.shape[1] == like.values.shape[1]:
            return replace(like, values=value.values)
    elif isinstance(like, Times):
        if isinstance(value, Times) and value.is_duration == like.is_duration:
            if value.timezone is None and like.timezone is not None:
                return replace(like, values=_seconds_in_zone(pd.to_datetime(value.values, unit="s"), like.timezone))
            return replace(like, values=value.values)
        if isinstance(value, Factor) and not like.is_duration:
            return as_moments(value, like)
    elif isinstance(like, Logical):
        if isinstance(value, np.ndarray | Logical) and np.isin(numbers(value)[~is_missing(value)], (0, 1)).all():
            return Logical(numbers(value))
        codes = codes_in(value, LOGICAL_LEVELS, name)
        return Logical(np.where(codes < 0, np.nan, codes))
    elif isinstance(value, np.ndarray | Logical):
        return numbers(value)
    if not isinstance(like, Matrix) and is_missing(value).all():
        blank = np.full(length(value), np.nan)
        return blank if isinstance(like, np.ndarray) else replace(like, values=blank)
    raise FormulapiError(f"`{name}` was fitted as {_kind(like)}, but here it is {_kind(value)}. Convert it.")


def _kind(value: Value) -> str:
    if isinstance(value, Factor):
        return f"text such as {listing(value.used_levels()[:3])}"
    if isinstance(value, Matrix):
        return f"a matrix of {value.values.shape[1]} columns"
    if isinstance(value, Times):
        return "durations" if value.is_duration else "dates"
    return "TRUE or FALSE" if isinstance(value, Logical) else "numbers"
