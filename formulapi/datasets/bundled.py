"""The sets that come with formulapi, by way of R's datasets package. `catalogue.json` credits each to its source."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..tables.categorical import TextCategorical
from ..tables.pairing import as_row_names
from ..vectors.counts import labelled_cells
from ..vectors.labelled import LabelledMatrix

_FOLDER = Path(__file__).parent
_STEMS = {"co2": "co2_series"}  # some file systems would take it for CO2


def catalogue() -> list[dict[str, Any]]:
    return list(json.loads((_FOLDER / "catalogue.json").read_bytes()))


def bundled_set(name: str) -> pd.DataFrame | pd.Series:
    stored = json.loads((_FOLDER / f"files/{_STEMS.get(name, name)}.json").read_bytes())
    if "axes" in stored:
        axes = [pd.Index(labels, name=title) for title, labels in stored["axes"].items()]
        counts = np.reshape(_column(stored["counts"]), [len(axis) for axis in axes])
        return labelled_cells(counts, axes, counts=True)
    index = _index(stored["index"], stored["rows"])
    columns = {label: _column(column) for label, column in stored["columns"].items()}
    if len(columns) == 1:
        return pd.Series(columns[name], index=index, name=name)
    return (LabelledMatrix if stored.get("is_matrix") else pd.DataFrame)(columns, index=index)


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
