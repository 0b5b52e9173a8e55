"""Plain data in a file: Python's containers, NumPy's arrays, pandas' tables, and glm's families."""

import datetime
import decimal
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from ..evaluate.contrasts import Contrast
from ..formula.deparse import deparse
from ..formula.parser import parse_formula
from ..numerics.irls.distributions import NegativeBinomial
from ..structures.error_structures import ErrorStructure
from ..structures.families import Family, family_of, negative_binomial
from ..tables.columns import arrow_to_pandas
from ..tables.levels import label_of
from ..tables.stored import original_of
from ..tables.values import Factor, Logical, Matrix, Times, Value
from .archive import DamagedError, Entry, require
from .expressions import array, optional, read_contrast, read_zone, write_contrast, write_zone

_UNITS = ("s", "ms", "us", "ns")


class NotDataError(FormulapiError):
    """The format has no place for the object."""


def write_data(item: Any) -> Any:
    if item is None or isinstance(item, bool | str | np.bool_):
        return str(item) if isinstance(item, str) else item
    if isinstance(item, Real) and not isinstance(item, np.timedelta64):
        return int(item) if isinstance(item, Integral) else float(item)
    match item:
        case decimal.Decimal():
            return int(item) if item.is_finite() and item == item.to_integral() else float(item)
        case datetime.date() if not isinstance(item, datetime.datetime):
            return {"type": "date", "date": item.isoformat()}
        case list() | range():
            return [write_data(each) for each in item]
        case tuple():
            names = getattr(item, "_fields", None)
            return {"type": "tuple", "items": [write_data(each) for each in item], "names": names}
        case Mapping():
            return {"type": "dict", "items": [[write_data(key), write_data(each)] for key, each in item.items()]}
        case pd.DataFrame():
            columns = [write_column(column) for _, column in item.items()]
            return {
                "type": "table",
                "index": write_index(item.index),
                "names": write_index(item.columns),
                "columns": columns,
            }
        case pd.Series():
            return {
                "type": "series",
                "index": write_index(item.index),
                "name": write_data(item.name),
                "values": write_column(item),
            }
        case pd.Index():
            return {"type": "index", "index": write_index(item)}
        case np.ndarray() if item.dtype.kind in "biuf":
            return np.asarray(item)
        case np.ndarray(ndim=1) | pd.api.extensions.ExtensionArray():
            return {"type": "column", "values": write_column(item)}
        case datetime.datetime() | datetime.timedelta() | np.datetime64() | np.timedelta64() | pd.Period():
            return {"type": "scalar", "values": write_column(pd.Series([item]))}
        case Family():
            return {"type": "family", **write_family(item)}
        case Contrast():
            return {"type": "contrast", **write_contrast(item)}
        case ErrorStructure():
            return {"type": "errors", **_write_errors(item)}
    raise NotDataError(f"A saved fit cannot hold a {type(item).__name__}. Pass numbers, text, arrays or tables.")


def read_data(item: Any) -> Any:
    """A new object each time, which its user may change."""
    if isinstance(item, list):
        return [read_data(each) for each in item]
    if not isinstance(item, dict):
        return item.copy() if isinstance(item, np.ndarray) else item
    match kind := item["type"]:
        case "tuple":
            items = tuple(map(read_data, item["items"]))
            return items if item["names"] is None else _Record(items, item["names"])
        case "dict":
            return {read_data(key): read_data(each) for key, each in item["items"]}
        case "table":
            index = read_index(item["index"])
            columns = {place: _series(each, index) for place, each in enumerate(item["columns"])}
            return (
                pd.DataFrame(columns, pd.RangeIndex(len(index)))
                .set_axis(index)
                .set_axis(read_index(item["names"]), axis=1)
            )
        case "series":
            index = read_index(item["index"])
            return _series(item["values"], index).set_axis(index).rename(read_data(item["name"]))
        case "index":
            return read_index(item["index"])
        case "column":
            return read_column(item["values"])
        case "date":
            return datetime.date.fromisoformat(item["date"])
        case "scalar":
            return pd.Series(read_column(item["values"])).iloc[0]
        case "family":
            return read_family(item)
        case "contrast":
            return read_contrast(item)
        case "errors":
            return _read_errors(item)
    raise DamagedError(f"{kind!r:.40} is no type of data")


def _write_errors(given: ErrorStructure) -> Entry:
    parameter = {"value": given._value, "is_fixed": given._is_fixed}
    return {
        "kind": given._kind,
        "form": deparse(given._form),
        **parameter,
        "of": list(map(_write_errors, given._members)),
    }


def _read_errors(entry: Entry) -> ErrorStructure:
    form, members = parse_formula(f"~{entry['form']}").predictors, tuple(map(_read_errors, entry["of"]))
    return ErrorStructure(str(entry["kind"]), form, optional(float, entry["value"]), bool(entry["is_fixed"]), members)


class _Record(tuple[Any, ...]):
    """A tuple whose items have names. `collections.namedtuple` would compile the file's text."""

    def __new__(cls, items: tuple[Any, ...], names: tuple[str, ...] = ()) -> "_Record":
        vars(record := super().__new__(cls, items)).update(zip(names, items, strict=False))
        return record


def _series(entry: Any, index: pd.Index) -> pd.Series:
    values = read_column(entry)
    require(len(values) == len(index), "a label for each value")
    return pd.Series(values, dtype=values.dtype)


def write_column(column: Any) -> Any:
    """A one-dimensional array of any of pandas' types."""
    column = _from_arrow(column) if isinstance(column.dtype, pd.ArrowDtype) else column
    column = pd.Series(column, copy=False, dtype=object if column.dtype == object else None)
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return column.to_numpy()
    if isinstance(dtype, pd.CategoricalDtype):
        levels = {"levels": write_index(dtype.categories), "is_ordered": bool(dtype.ordered)}
        return {"type": "categories", "codes": column.cat.codes.to_numpy(), **levels}
    if isinstance(dtype, pd.PeriodDtype):
        return {"type": "periods", "ordinals": column.array.asi8, "frequency": column.array.freqstr}
    if dtype.kind in "mM":
        zone = optional(write_zone, getattr(dtype, "tz", None))
        kind = "times" if dtype.kind == "M" else "durations"
        return {"type": kind, "ticks": column.array.asi8, "unit": column.dt.unit, "zone": zone}
    if isinstance(column.array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        values = column.to_numpy(dtype.numpy_dtype, na_value=0)
        return {"type": "nullable", "values": values, "is_missing": column.isna().to_numpy()}
    if dtype.kind == "O" and pd.api.types.infer_dtype(column) in ("string", "empty"):
        codes, levels = pd.factorize(column)
        return {"type": "text", "codes": codes.astype(np.int32), "levels": list(map(str, levels))}
    return {"type": "objects", "items": [_write_object(each) for each in column]}


def _from_arrow(column: Any) -> Any:
    if column.dtype.kind not in "biuf":
        return arrow_to_pandas(pd.array(column, copy=False))
    values = pd.array(column.to_numpy(column.dtype.numpy_dtype, na_value=column.dtype.numpy_dtype.type(0)))
    values[np.asarray(column.isna())] = pd.NA
    return values


def _write_object(item: Any) -> Any:
    """What is not plain data, such as an interval, becomes the text by which a formula knows it."""
    try:
        return None if item is pd.NA or item is pd.NaT else write_data(item)
    except NotDataError:
        return label_of(item)


def read_column(entry: Any) -> Any:
    if isinstance(entry, np.ndarray):
        return array(entry, None, kinds="biuf").copy()
    match kind := entry["type"]:
        case "categories":
            return pd.Categorical.from_codes(entry["codes"].copy(), read_index(entry["levels"]), entry["is_ordered"])
        case "periods":
            return pd.PeriodIndex.from_ordinals(entry["ordinals"].copy(), freq=entry["frequency"]).array
        case "times" | "durations":
            require(entry["unit"] in _UNITS, "a unit of time")
            times = pd.array(
                array(entry["ticks"], None, kinds="i").astype(f"{'mM'[kind == 'times']}8[{entry['unit']}]")
            )
            return times if entry["zone"] is None else times.tz_localize("UTC").tz_convert(read_zone(entry["zone"]))
        case "nullable":
            values = pd.array(entry["values"])
            values[entry["is_missing"]] = pd.NA
            return values
        case "text":
            return pd.Series(np.array([*entry["levels"], None], object)[entry["codes"]]).array
        case "objects":
            return np.fromiter(map(read_data, entry["items"]), object)
    raise DamagedError(f"{kind!r:.40} is no type of column")


def column_of(value: Value) -> Any:
    """An array that a formula reads as this value."""
    match value:
        case Factor(is_text=True):
            return np.array([*value.levels, None], object)[value.codes]
        case Factor():
            return pd.Categorical.from_codes(value.codes, list(value.levels), value.is_ordered)
        case Logical():
            return pd.arrays.BooleanArray(value.values == 1, np.isnan(value.values))
        case Matrix():
            return value.values if value.names is None else pd.DataFrame(value.values, columns=list(value.names))
        case Times(is_duration=True):
            return pd.to_timedelta(value.values, "s").array
        case Times():
            return pd.to_datetime(value.values, unit="s", utc=True).tz_convert(value.timezone).array
    return value if (exact := original_of(value)) is None else exact


def write_index(index: pd.Index) -> Entry:
    names = [_write_object(name) for name in index.names]
    if isinstance(index, pd.RangeIndex):
        return {"range": [index.start, index.stop, index.step], "names": names}
    return {"levels": [write_column(index.get_level_values(each)) for each in range(index.nlevels)], "names": names}


def read_index(entry: Entry) -> pd.Index:
    names = read_data(entry["names"])
    if "range" in entry:
        return pd.RangeIndex(*entry["range"], name=names[0])
    levels = [read_column(each) for each in entry["levels"]]
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], name=names[0], tupleize_cols=False)


def write_family(family: Family) -> Entry:
    theta = family.distribution.theta if isinstance(family.distribution, NegativeBinomial) else None
    traits = {"link": family.link, "theta": theta, "has_fixed_dispersion": family.has_fixed_dispersion}
    return {"name": family.family, "code": family.r_code, **traits}


def read_family(entry: Entry) -> Family:
    theta, link = entry["theta"], entry["link"]
    if theta is None:
        family = family_of(entry["code"])
    else:  # an estimate may be infinite, which no user may ask for
        family = replace(negative_binomial(1, link), distribution=NegativeBinomial(float(theta)))
    require(link == family.link, "the family's link")
    is_fixed = bool(entry["has_fixed_dispersion"])
    return replace(family, family=str(entry["name"]), r_code=str(entry["code"]), has_fixed_dispersion=is_fixed)
