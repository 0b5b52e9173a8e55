"""Pairs a user's values with the things that their names name."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from .._support.errors import FormulapiError, listing
from ..tables.levels import label_of
from ..tables.pairing import is_numbered

_OPERATOR = re.compile(r"\s*([-+*/^])\s*")


def values_by_label(given: Any, argument: str, *spellings: Sequence[str], absent: float | None = None) -> Any:
    """The values of a dict or a labelled Series, one for each label. Values without names are returned as they are.

    Each of the `spellings` labels the same things, and may repeat a label. Those not named get `absent`, if it is set.
    """
    if not isinstance(given, Mapping | pd.Series):
        return given
    keys = [_spelled(key) for key, _ in given.items()]
    values = dict(zip(keys, (value for _, value in given.items()), strict=True))
    for labels in spellings:
        known = [_spelled(label) for label in labels]
        if len(values) == len(keys) and (set(keys) == set(known) or (absent is not None and set(keys) < set(known))):
            return [values.get(label, absent) for label in known]
    if isinstance(given, pd.Series) and is_numbered(given.index):
        return given.to_numpy()
    raise FormulapiError(
        f"`{argument}` is labelled {listing(map(_text, given.keys()), 12)}, but it goes with "
        f"{listing(dict.fromkeys(spellings[0]), 12)}. Use those labels once each, or pass a list to go by position."
    )


def _text(key: Any) -> str:
    return " ".join(map(label_of, key)) if isinstance(key, tuple) else label_of(key)


def _spelled(key: Any) -> str:
    """Spaces around operators do not count."""
    return _OPERATOR.sub(r"\1", _text(key))
