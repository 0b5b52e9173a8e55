"""R's functions that search and rearrange vectors."""

from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose
from ....evaluate.functions.vectors import sort_keys
from ....tables.decode import decode
from .attributes import length
from .cells import (
    Cells,
    cells_of,
    coded,
    floats,
    is_factor,
    is_text,
    joined,
    tabled,
    taken_names,
    texts,
    without_contrasts,
)
from .subscripts import pick
from .vectors import unlist


def match(x: Any, table: Any, nomatch: Any = np.nan) -> Any:
    """The position, from 1, of each value's first match in `table`.

    Examples
    --------
    >>> match(("b", "a"), ("a", "b"))
    array([2, 1])
    """
    wanted, known = (cells_of(unlist(each)).values for each in (x, table))
    are_labels = any(is_text(side) or is_factor(side) for side in (wanted, known))
    both = joined([texts(side) if are_labels else side for side in (known, wanted)])
    codes = pd.factorize(both, use_na_sentinel=False)[0]
    first = np.unique(codes, return_index=True)[1][codes[len(known) :]]
    return Cells.vector(
        first + 1 if (first < len(known)).all() else np.where(first < len(known), first + 1, nomatch)
    ).plain()


def is_in(x: Any, table: Any) -> Any:
    """R's `%in%`, which is never missing.

    Examples
    --------
    >>> is_in((1, 5), (5, 6))
    array([False,  True])
    """
    return match(x, table, 0) > 0


def which(x: Any) -> Any:
    """The positions, from 1, of the true values.

    Examples
    --------
    >>> which((False, True, True))
    array([2, 3])
    """
    cells = cells_of(x)
    return _positions(cells, np.flatnonzero(floats(cells.values) == 1))


def which_max(x: Any) -> Any:
    """The position, from 1, of the first greatest value.

    Examples
    --------
    >>> which_max((3, np.nan, 7))
    3
    """
    return _first_least(cells_of(unlist(x)), -1)


def which_min(x: Any) -> Any:
    """The position, from 1, of the first least value.

    Examples
    --------
    >>> which_min((3, np.nan, 7))
    1
    """
    return _first_least(cells_of(unlist(x)), 1)


def _first_least(cells: Cells, sign: int) -> Any:
    keys = sign * floats(coded(cells.values))
    return _positions(cells, np.flatnonzero(keys == np.fmin.reduce(keys, initial=np.inf))[:1])


def _positions(cells: Cells, places: np.ndarray) -> Any:
    return Cells.vector(places + 1, taken_names(cells.flat_names, places)).plain()


def _keys(x: Any) -> np.ndarray:
    return np.asarray(sort_keys(decode(cells_of(x).values)))


def order(*keys: Any, decreasing: bool = False) -> Any:
    """The positions, from 1, that sort by the first key, with ties broken by the others and missing values last.

    Examples
    --------
    >>> order((20, np.nan, 10))
    array([3, 1, 2])
    """
    return Cells.vector(np.lexsort([_keys(key) * (-1 if decreasing else 1) for key in keys[::-1]]) + 1).plain()


def sort(x: Any, decreasing: bool = False) -> Any:
    """The sorted values, without the missing ones. Text sorts as in R's en_US locale.

    Examples
    --------
    >>> sort(("b", "B", "a"))
    array(['a', 'b', 'B'], dtype=object)
    """
    keys = _keys(x) * (-1 if decreasing else 1)
    return pick(x, np.argsort(keys, kind="stable")[: np.count_nonzero(~np.isnan(keys))] + 1)


def rank(x: Any, *, ties_method: str = "average") -> Any:
    """The ranks, with missing values last.

    Examples
    --------
    >>> rank((5, 1, 5))
    array([2.5, 1. , 2.5])
    """
    keys, method = _keys(x), choose("ties_method", ties_method, ("average", "first", "min", "max"))
    ranks = np.array(pd.Series(keys).rank(method=method))
    ranks[np.isnan(keys)] = np.arange(np.count_nonzero(~np.isnan(keys)), len(keys)) + 1
    return Cells.vector(ranks, cells_of(x).flat_names).plain()


def rev(x: Any) -> Any:
    """The values, or a data frame's columns, in reverse.

    Examples
    --------
    >>> rev((1, 2, 3))
    array([3, 2, 1])
    """
    return pick(x, np.arange(length(x), 0, -1))


def duplicated(x: Any) -> Any:
    """Whether each value, or each row, has occurred before.

    Examples
    --------
    >>> duplicated((3, 1, 3))
    array([False, False,  True])
    """
    return Cells.vector(pd.DataFrame(x if np.ndim(x) == 2 else cells_of(x).values).duplicated().to_numpy()).plain()


def unique(x: Any) -> Any:
    """The values, or rows, in the order in which each first occurs.

    Examples
    --------
    >>> unique((3, 1, 3))
    array([3, 1])
    """
    firsts = np.logical_not(duplicated(x))
    return pick(x, firsts, ..., drop=False) if np.ndim(x) == 2 else pick(without_contrasts(cells_of(x).values), firsts)


def head(x: Any, n: int = 6) -> Any:
    """The first `n` values or rows, or if `n` is negative all but the last.

    Examples
    --------
    >>> head((1, 2, 3), -1)
    array([1, 2])
    """
    return _some(x, slice(int(n)))


def tail(x: Any, n: int = 6) -> Any:
    """The last `n` values or rows, or if `n` is negative all but the first.

    Examples
    --------
    >>> tail((1, 2, 3), 2)
    array([2, 3])
    """
    return _some(x, slice(-int(n), None) if n else slice(0))


def _some(x: Any, kept: slice) -> Any:
    if getattr(x := tabled(x), "ndim", 1) == 2:
        return pick(x, np.arange(1, len(x) + 1)[kept], ..., drop=False)
    return pick(x, np.arange(1, length(x) + 1)[kept])
