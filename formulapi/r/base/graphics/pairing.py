"""Gives each point, box or line its own colour, symbol, size or label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError, listing
from ....tables.levels import label_of
from ....tables.names import names_of, places_among
from ....tables.pairing import aligned, is_numbered
from ..statements.formulas import FormulaVariables
from .vocabulary import colour, entries, is_named_in_r


def for_points(name: str, value: Any, *coordinates: Any) -> Any:
    """A Series goes by the labels of the points' rows, of which it may have more, as when a fit dropped some."""
    if not pd.api.types.is_list_like(value) or isinstance(value, dict) or len(value) < 2:
        return value
    rows = next((each.index for each in coordinates if isinstance(each, pd.Series | pd.DataFrame)), None)
    if rows is not None and isinstance(value, pd.Series) and rows.isin(value.index).any():
        value = aligned(value, rows, name, "argument")
    count = next(
        (len(each) for each in coordinates if pd.api.types.is_list_like(each) and not isinstance(each, dict | tuple)),
        len(value),
    )
    # A palette may be longer than is needed, but has each entry once.
    if len(value) > count and (name == "labels" or len(pd.unique(entries(name, value))) < len(value)):
        raise FormulapiError(
            f"`{name}` has {len(value):,} values for {count:,} points. Give one for each point, or Series with the "
            "rows' labels."
        )
    return value


def in_formula(name: str, value: Any, variables: FormulaVariables) -> Any:
    """As in R, a parameter may be a column or an expression in the data, and follows the `subset`."""
    if not isinstance(value, str):
        return for_points(name, variables.in_rows(name, value), pd.Series(0, variables.index))
    if not variables.has_column(value):
        is_code = name != "labels" and (len(value) > 1 if name == "pch" else colour(value) is None)
        return variables.evaluate(value) if is_code else value
    is_literal = len(value) == 1 if name == "pch" else name in ("col", "bg") and is_named_in_r(value)
    return value if is_literal else variables.evaluate(value)


def for_groups(name: str, value: Any, groups: Sequence[Any]) -> Any:
    """A dict or Series that has the names of boxes, bars, columns or a legend's entries goes by them."""
    names = names_of(value)
    if names is not None and (isinstance(value, dict) or not is_numbered(names)) and names.is_unique:
        places = places_among(groups, names)
        if (places >= 0).all():
            return entries(name, list(value.values()) if isinstance(value, dict) else value)[places]
        if (places >= 0).any() or isinstance(value, dict):
            lacking = listing(label_of(groups[place]) for place in np.flatnonzero(places < 0).tolist())
            raise FormulapiError(f"`{name}` has names, but not {lacking}. Name them all, or pass a list.")
    if len(found := entries(name, value)) > 2 * len(groups) and len(pd.unique(found)) < len(found):
        raise FormulapiError(f"`{name}` has {len(found):,} values for {len(groups):,} groups. Give one for each group.")
    return value
