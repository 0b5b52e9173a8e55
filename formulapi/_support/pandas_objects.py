"""Named vectors and matrices of numbers, as pandas' objects. Each is a copy, which its owner may change."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_MOST_REMEMBERED = 200  # names in one index

Names: TypeAlias = Iterable[str] | pd.Index


def index_of(names: Names, title: str | None = None) -> pd.Index:
    """Making an index of text takes longer than most small calculations, so short ones are remembered."""
    if isinstance(names, pd.Index):
        return names.view()
    names = tuple(names)
    return _remembered(names).copy(title, deep=True) if len(names) <= _MOST_REMEMBERED else pd.Index(names, name=title)


@lru_cache(maxsize=256)
def _remembered(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def named_series(values: ArrayLike, names: Names) -> pd.Series:
    return pd.Series(np.array(values, float), index_of(names), copy=False)


def named_table(values: ArrayLike, rows: Names, columns: Names | None = None) -> pd.DataFrame:
    """Without `columns` it is square, with the same names on both sides."""
    index = index_of(rows)
    return pd.DataFrame(np.array(values, float), index, index_of(index if columns is None else columns), copy=False)


def named_columns(columns: Mapping[str, object], rows: Names) -> pd.DataFrame:
    """A matrix from its columns, in which None is NaN."""
    index = index_of(rows)
    values = np.array(list(columns.values()), float).reshape(len(columns), len(index))
    return pd.DataFrame(values.T, index, index_of(columns), copy=False)
