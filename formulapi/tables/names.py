"""Pairs values with groups, categories or columns by their names. For rows of data, see `pairing`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Integers
from .._support.errors import FormulapiError, listing
from .levels import label_of, places_in
from .pairing import aligned, is_numbered


def names_of(given: Any) -> pd.Index | None:
    """A dict's keys, or the index of a Series or table."""
    if isinstance(given, Mapping):
        return pd.Index(list(given), object, tupleize_cols=False)
    return given.index if isinstance(given, pd.Series | pd.DataFrame) else None


def places_among(wanted: Iterable[Any], names: Iterable[Any]) -> Integers:
    """The place of each of `wanted` among `names`, or -1. The number 4 is the name "4", and True is "TRUE"."""
    return places_in([*map(label_of, wanted)], [*map(label_of, names)])


def in_order_of(names: pd.Index | None, given: Any, argument: str) -> Any:
    """A dict or Series in the order of `names`, which it must match. Row numbers pair by the rule for rows."""
    if (own := names_of(given)) is None:
        return given
    values = pd.Series(list(given.values()), own) if isinstance(given, Mapping) else given
    if names is None or own.equals(names):
        return values
    if own.dtype.kind == names.dtype.kind == "i" and (is_numbered(own) or not own.isin(names).any()):
        return aligned(values, names, argument)
    places = places_among(names, own)
    if np.array_equal(np.sort(places), np.arange(len(own))):
        return values.iloc[places]
    if (is_numbered(own) or is_numbered(names)) and ((places < 0).all() or isinstance(own, pd.RangeIndex)):
        return values
    raise FormulapiError(
        f"`{argument}` has the names {listing(map(label_of, own))}, but goes with {listing(map(label_of, names))}. "
        "Give both the same names, or pass its values as a list to pair them by position."
    )
