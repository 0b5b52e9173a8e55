"""A column of any library as an array, with its values unchanged."""

import functools
from typing import Any

import numpy as np
import pandas as pd


def library_of(thing: object) -> str:
    """The package of the thing's class or, if that derives from a table library's, that library."""
    return _library_of_class(type(thing))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=256)
def _library_of_class(kind: type) -> str:
    packages = [each.__module__.partition(".")[0] for each in kind.__mro__]
    return next((each for each in packages if each in ("pandas", "polars", "pyarrow", "dask")), packages[0])


def as_array(column: Any) -> Any:
    """A NumPy array, pandas array or Polars series that can be sliced by position, without a copy."""
    if isinstance(column, pd.Series | pd.Index):
        return np.asarray(column.values) if isinstance(column.dtype, np.dtype) else as_array(column.array)
    if isinstance(column, pd.arrays.NumpyExtensionArray) and not isinstance(column.dtype, pd.StringDtype):
        return np.asarray(column)
    if isinstance(column, np.ma.MaskedArray):
        return _with_missing(np.atleast_1d(column.data), np.atleast_1d(np.ma.getmaskarray(column)))
    if isinstance(column, np.ndarray | np.generic):
        return np.atleast_1d(np.asarray(column))
    if isinstance(getattr(column, "dtype", None), pd.ArrowDtype):
        return _from_arrow(column.__arrow_array__())
    if isinstance(column, pd.api.extensions.ExtensionArray | pd.DataFrame) or library_of(column) == "polars":
        return column
    if library_of(column) == "pyarrow":
        return _from_arrow(column)
    items = list(column) if pd.api.types.is_list_like(column, allow_sets=False) else [column]
    if items and all(isinstance(item, list | tuple) and len(item) == len(items[0]) for item in items):
        return np.array(items, dtype=object)
    return np.array(items) if set(map(type, items)) in ({float}, {np.float32}) else _objects(items)


def _objects(items: list[Any]) -> Any:
    return np.fromiter(items, dtype=object, count=len(items))


def _with_missing(data: Any, missing: Any) -> Any:
    if not missing.any():
        return data
    if data.dtype.kind in "fmM":
        return np.where(missing, np.array("nan" if data.dtype.kind == "f" else "NaT", data.dtype), data)
    if data.dtype.kind in "iub" and data.ndim == 1:
        return (pd.arrays.BooleanArray if data.dtype.kind == "b" else pd.arrays.IntegerArray)(data, missing)
    return np.where(missing, np.array(None), data.astype(object))


def _from_arrow(column: Any) -> Any:
    """Views, runs and scalars, which pandas cannot work on, become plain arrays."""
    import pyarrow as pa
    import pyarrow.compute

    if isinstance(column, pa.Table | pa.RecordBatch):
        return pd.DataFrame({name: _from_arrow(column[name]) for name in column.column_names})
    if isinstance(column, pa.Scalar):
        column = pa.repeat(column, 1)
    if pa.types.is_run_end_encoded(column.type):
        column = pyarrow.compute.run_end_decode(column)
    if column.type in (pa.string_view(), pa.binary_view()):
        column = column.cast(pa.large_string() if column.type == pa.string_view() else pa.large_binary())
    if isinstance(column.type, pa.BaseExtensionType):
        return _objects(column.to_pylist())
    return pd.arrays.ArrowExtensionArray(column)


def arrow_to_pandas(array: Any) -> Any:
    """An Arrow-backed array of dictionary codes, times or other objects as one of pandas' own."""
    import pyarrow as pa

    column = array.__arrow_array__()
    if pa.types.is_dictionary(column.type):
        entries = [as_array(chunk.dictionary).__arrow_array__().to_pylist() for chunk in column.chunks]
        places, categories = pd.factorize(_objects([entry for chunk in entries for entry in chunk]))
        if pa.types.is_float32(column.type.value_type):
            categories = categories.astype(np.float32)
        codes, start = [np.zeros(0, int)], 0
        for chunk in column.chunks:
            own = np.append(places[start : (start := start + len(chunk.dictionary))], -1)
            codes.append(own[chunk.indices.cast(pa.int64()).fill_null(-1).to_numpy()])
        return pd.Categorical.from_codes(
            np.concatenate(codes), pd.Index(categories, categories.dtype), column.type.ordered
        )
    if pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type) or pa.types.is_date(column.type):
        return _in_zone(column.to_numpy(), getattr(column.type, "tz", None))
    return _objects(column.to_pylist())


def _in_zone(utc: Any, zone: str | None) -> Any:
    return pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).array if zone else utc


def polars_to_pandas(series: Any) -> Any:
    """An array of the same values, levels and time zone. Polars' own conversion needs pyarrow."""
    if hasattr(series, "columns"):
        return pd.DataFrame({column.name: polars_to_pandas(column) for column in series})
    kind = series.dtype.base_type().__name__
    if kind == "Enum":
        codes = series.to_physical().cast(int).fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes, list(series.dtype.categories))
    if kind in ("Int128", "UInt128", "Decimal", "Null") or series.dtype.is_nested():
        return _objects(series.to_list())
    if (series.dtype.is_integer() or kind == "Boolean") and series.null_count():
        return _with_missing(series.fill_null(strategy="zero").to_numpy(), series.is_null().to_numpy())
    return _in_zone(series.to_numpy(), getattr(series.dtype, "time_zone", None))
