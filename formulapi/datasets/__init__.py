"""Classic data sets, by way of R's datasets package. `catalogue.json` credits each to its source."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError, nearest
from ..tables.categorical import TextCategorical
from ..tables.pairing import as_row_names

_FOLDER = Path(__file__).parent


def data(name: str | None = None) -> pd.DataFrame | pd.Series:
    """Load a classic data set, or list them all. Nothing is downloaded.

    The sets come by way of R's datasets package, with R's values, column names, row names and order
    of levels. The list credits each to its source.

    Parameters
    ----------
    name : str, optional
        The name that R uses, such as ``"mtcars"``.

    Returns
    -------
    DataFrame or Series
        A fresh copy of the set: a Series for a vector or a single time series. Rows without names are
        numbered from 0, and a yearly, quarterly or monthly series has a PeriodIndex. Without `name`,
        a table of every set's name, title, rows, columns and source.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.data("cars").head(2)
       speed  dist
    0    4.0   2.0
    1    4.0  10.0
    >>> fp.data().set_index("name").loc["cars", "source"]
    'Ezekiel (1930), Methods of Correlation Analysis, Wiley'
    """
    catalogue = _read("catalogue.json")
    if name is None:
        return pd.DataFrame(catalogue)
    _check_name(name, {entry["name"]: entry["title"] for entry in catalogue})
    stored = _read(f"files/{name}.json")
    index = _index(stored["index"], stored["rows"])
    columns = {label: _column(column) for label, column in stored["columns"].items()}
    if len(columns) == 1:
        return pd.Series(columns[name], index=index, name=name)
    return pd.DataFrame(columns, index=index)


def _read(path: str) -> Any:
    return json.loads((_FOLDER / path).read_bytes())


def _check_name(name: object, titles: dict[str, str]) -> None:
    if not isinstance(name, str):
        raise FormulapiError(f'`name` must be text, such as "cars", not a {type(name).__name__}.')
    if name not in titles:
        near = nearest(name, titles)
        hint = f" Did you mean `{near}` ({titles[near]})?" if near else ""
        raise FormulapiError(f"There is no data set called {name[:60]!r}.{hint} `data()` lists them all.")


def _index(stored: dict[str, Any], rows: int) -> pd.Index:
    if "labels" in stored:
        return as_row_names(pd.Index(stored["labels"]))
    if "start" in stored:
        return pd.period_range(stored["start"], periods=rows, freq=stored["freq"])
    return pd.RangeIndex(rows)


def _column(stored: dict[str, Any]) -> pd.Categorical | np.ndarray:
    if "levels" in stored:
        return TextCategorical.from_codes(stored["codes"], stored["levels"], ordered=stored["ordered"])
    return np.array(stored["values"], dtype=stored["dtype"])
