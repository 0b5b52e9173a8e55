"""R's own files, through the library `rdata`."""

import functools
import keyword
from collections.abc import Mapping, MutableMapping
from typing import Any

import numpy as np
import pandas as pd

from ...caller import caller_globals
from ...errors import FormulapiError
from ...extras import require
from ...tables.categorical import TextCategorical
from ...tables.times import durations, moments
from ...tables.values import SECONDS_PER_DAY
from ..statements.inputs import as_pandas
from .sources import contents

_SECONDS_PER_UNIT = {"secs": 1, "mins": 60, "hours": 3600, "days": SECONDS_PER_DAY, "weeks": 7 * SECONDS_PER_DAY}


def readRDS(file: Any) -> Any:
    """Read the object that R's `saveRDS` wrote. It needs the extra `rdata`.

    Parameters
    ----------
    file : path, URL or open file

    Returns
    -------
    DataFrame, array or dict
        Factors keep their levels, and dates become pandas'.

    Examples
    --------
    >>> readRDS("trial.rds")  # doctest: +SKIP
    """
    return _read(file, ".rds", "readRDS", "A file from save() is read by load().")


def load(file: Any, envir: MutableMapping[str, Any] | None = None) -> list[str]:
    """Make a variable of each object that R's `save` wrote. It needs the extra `rdata`.

    Parameters
    ----------
    file : path, URL or open file
    envir : dict, optional
        Where the variables go. By default the caller's globals, where, as in R, they replace any of the same name.

    Returns
    -------
    list of str
        Their names, with `_` for each `.`.

    Examples
    --------
    >>> load("course.RData")  # doctest: +SKIP
    ['trial', 'pilot_study']
    """
    advice = "A file from saveRDS() is read by readRDS()."
    found = _read(file, ".rda", "load", advice)
    if not isinstance(found, dict):
        raise FormulapiError(f"The file holds no named objects. {advice}")
    variables: dict[str, Any] = {}
    for name, value in found.items():
        if not name.startswith((".", "__")):  # R's hidden state, such as .Random.seed, and Python's
            spelled = name.replace(".", "_") + "_" * keyword.iskeyword(name)
            variables[name if spelled in found or spelled in variables else spelled] = value
    (caller_globals() if envir is None else envir).update(variables)
    return list(variables)


def _read(file: Any, extension: str, function: str, advice: str) -> Any:
    rdata, saved = require("rdata", "rdata"), contents(file)
    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": _dates, "POSIXct": _moments, "difftime": _durations}
    classes |= {"data.frame": _table, **dict.fromkeys(("tbl_df", "spec_tbl_df", "grouped_df", "data.table"), _table)}
    classes |= {"factor": _factor, "ordered": functools.partial(_factor, is_ordered=True)}
    classes |= dict.fromkeys(("AsIs", "haven_labelled", "labelled", "table"), functools.partial(_inner, dict(classes)))
    try:
        parsed = rdata.parser.parse_data(saved, extension=extension)
        return _plain(rdata.conversion.convert(parsed, classes, default_encoding="utf-8"))
    except Exception as error:  # rdata has no error of its own, and raises many kinds for a damaged file
        raise FormulapiError(
            f"{function}() cannot read the file ({type(error).__name__}: {error}). {advice} "
            "If it holds more than data, save the tables alone from R."
        ) from error


def _plain(thing: Any) -> Any:
    """With NaN or pandas' own mark for what is missing, and pandas' tables for labelled arrays."""
    if isinstance(thing, dict):
        return {str(name): _plain(value) for name, value in thing.items()}
    if isinstance(thing, list):
        return [_plain(value) for value in thing]
    if isinstance(thing, require("xarray", "rdata").DataArray):
        return thing.to_pandas() if thing.ndim <= 2 else thing.to_series()
    if np.ma.isMA(thing) and thing.dtype == bool and thing.ndim == 1:
        return pd.arrays.BooleanArray(thing.data, np.ma.getmaskarray(thing))
    if isinstance(thing, np.ndarray) and thing.dtype.kind in "UO":
        return np.where(pd.isna(thing), np.nan, thing.astype(object))
    is_double = isinstance(thing, np.ndarray) and thing.dtype.kind == "f"
    return _doubles(thing) if is_double or np.ma.isMA(thing) else thing


def _table(columns: Any, attributes: Mapping[str, Any]) -> pd.DataFrame:
    names = attributes["row.names"]
    is_automatic = np.ma.isMA(names) and len(names) == 2 and np.ma.is_masked(names[0])  # R stores 1 to n as NA and -n
    index = pd.RangeIndex(abs(int(names[1]))) if is_automatic else pd.Index(np.asarray(names).tolist())
    if len(columns) != len(attributes["names"]):
        raise ValueError("a table has several columns of one name")
    arrays: dict[str, Any] = {}
    for name, column in _plain(dict(columns)).items():
        if isinstance(column, np.ndarray | pd.DataFrame) and column.ndim == 2:  # as scale() and poly() leave
            parts = np.asarray(column).T
            arrays |= {name + f".{place}" * (len(parts) > 1): part for place, part in enumerate(parts, 1)}
        else:
            arrays[name] = column.array if isinstance(column, pd.Series) else column
    return pd.DataFrame(arrays, index)


def _inner(classes: Mapping[str, Any], values: Any, attributes: Mapping[str, Any]) -> Any:
    """Under a class that changes nothing, as in I(factor(x)), a further one may say what the numbers are."""
    known = [classes[name] for name in attributes["class"] if name in classes]
    return known[0](values, attributes) if known else values


def _factor(codes: Any, attributes: Mapping[str, Any], is_ordered: bool = False) -> pd.Categorical:
    """rdata's own looks up each row's label."""
    return TextCategorical.from_codes(np.ma.filled(codes, 0) - 1, attributes["levels"], is_ordered)


def _doubles(values: Any) -> Any:
    found = np.ma.filled(np.ma.asarray(values).astype(float), np.nan)
    return np.where(np.isnan(found), np.nan, found)  # R's NA is a NaN that makes NumPy's arithmetic warn


def _dates(days: Any, attributes: Mapping[str, Any]) -> Any:
    return as_pandas(moments(_doubles(days) * SECONDS_PER_DAY))


def _moments(seconds: Any, attributes: Mapping[str, Any]) -> Any:
    return as_pandas(moments(_doubles(seconds), str(attributes.get("tzone", [""])[0]) or "UTC"))


def _durations(amounts: Any, attributes: Mapping[str, Any]) -> Any:
    return as_pandas(durations(_doubles(amounts) * _SECONDS_PER_UNIT[attributes["units"][0]]))
