"""R's functions that join, convert, search and rearrange vectors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose
from ...._support.errors import FormulapiError
from ....evaluate.functions import ROWWISE
from ....evaluate.functions.vectors import sort_keys
from ....tables.decode import decode
from ....vectors.counts import Counts, CrossCounts
from .attributes import length
from .cells import (
    Cells,
    Values,
    as_r_list,
    by_kernel,
    cells_of,
    coded,
    entries,
    floats,
    is_factor,
    is_frame,
    is_list,
    is_text,
    joined,
    labels,
    named_parts,
    native,
    recycled,
    tabled,
    taken,
    taken_names,
    texts,
    without_contrasts,
)
from .operators import conformed
from .results import fields_of
from .subscripts import pick


def combine(*parts: Any, names: Sequence[str] = (), **named: Any) -> Any:
    """R's `c` in full: it keeps names, and gives a list if any part is one. `names` names the parts by position.

    Examples
    --------
    >>> combine(combine(a=1), b=(2, 3))
    a     1.0
    b1    2.0
    b2    3.0
    dtype: float64
    """
    given = [(name, tabled(each)) for name, each in named_parts(parts, names, named) if each is not None]
    if any(is_list(each) or is_frame(each) for _, each in given):
        elements = [(name, entries(each)) for name, each in given]
        found = [zip(_tags(name, [own for own, _ in inner]), inner, strict=True) for name, inner in elements]
        return as_r_list([(tag, value) for pairs in found for tag, (_, value) in pairs])
    vectors = [(name, cells_of(each)) for name, each in given]
    values = joined([cells.values for _, cells in vectors])
    if not any(name or cells.flat_names is not None for name, cells in vectors):
        return Cells.vector(values).plain() if given else None
    own = ([""] * len(cells.values) if cells.flat_names is None else labels(cells.flat_names) for _, cells in vectors)
    tags = [tag for (name, _), inner in zip(vectors, own, strict=True) for tag in _tags(name, inner)]
    return Cells.vector(values, pd.Index(tags, object)).plain()


def _tags(name: str, inner: list[str]) -> list[str]:
    if not name:
        return inner
    return [
        f"{name}.{own}" if own else f"{name}{place if len(inner) > 1 else ''}" for place, own in enumerate(inner, 1)
    ]


def unlist(x: Any, use_names: bool = True) -> Any:
    """All the values of a list or data frame, however nested, as one vector.

    Examples
    --------
    >>> unlist([1, [2, (3, 4)]])
    array([1, 2, 3, 4])
    """
    if not (is_list(x := as_list(x) if fields_of(x) else tabled(x)) or is_frame(x)):
        return x
    named = entries(x)
    found = combine(*(unlist(each) for _, each in named), names=[name for name, _ in named])
    return found if use_names else as_vector(found)


def as_list(x: Any) -> Any:
    """The elements of a vector, the columns of a data frame or the parts of a result, as a list or dict.

    Examples
    --------
    >>> as_list((1, 2))
    [1, 2]
    """
    fields = fields_of(x)
    return as_r_list(entries(x) if fields is None else [(name, fields.get(name or 1)) for name in fields.names()])


def as_vector(x: Any) -> Any:
    """The values without names, dimensions or levels.

    Examples
    --------
    >>> as_vector(np.array([[1, 2], [3, 4]]))
    array([1, 3, 2, 4])
    """
    if x is None or is_list(x) or is_frame(x):
        return as_list(x) if is_frame(x) else x
    values = cells_of(x).values
    return Cells.vector(texts(values) if is_factor(values) else values).plain()


def by_position(x: Any) -> Any:
    """A vector or matrix without the row labels by which pandas, and `formulapi.r`, would pair it with another.

    Examples
    --------
    >>> by_position(pd.Series({"a": 1, "b": 2}))
    array([1, 2])
    """
    if isinstance(x, Counts | CrossCounts) or not isinstance(x, pd.Series | pd.DataFrame):
        return x
    return native(x) if isinstance(x, pd.Series) else x.reset_index(drop=True)


def _converted(name: str, x: Any) -> Any:
    values = joined([coded(cells_of(each).values) for _, each in entries(x)]) if is_list(x) or is_frame(x) else None
    found = by_kernel(name, ROWWISE[name], cells_of(x).values if values is None else values)
    if name == "as.integer":
        found = np.where(abs(found) < 2**31, found, np.nan)
    return Cells.vector(found.astype(int) if name == "as.integer" and np.isfinite(found).all() else found).plain()


def as_numeric(x: Any) -> Any:
    """The values as numbers, without names or dimensions. A factor gives its codes, from 1.

    Examples
    --------
    >>> as_numeric(pd.Categorical(["10", "5"]))
    array([1., 2.])
    """
    return _converted("as.numeric", x)


def as_integer(x: Any) -> Any:
    """`as_numeric`, without the fractions.

    Examples
    --------
    >>> as_integer((1.9, -1.9))
    array([ 1, -1])
    """
    return _converted("as.integer", x)


def as_logical(x: Any) -> Any:
    """The values as logicals, without names or dimensions.

    Examples
    --------
    >>> as_logical((0, 2))
    array([False,  True])
    """
    return _converted("as.logical", x)


def by_cell(kernel: Callable[..., Values], *given: Any) -> Any:
    """An elementwise function, whose arguments are recycled. A data frame stays one."""
    sides = [cells_of(each) for each in given]
    like = conformed(*sides)
    found = like.holding(kernel(*(recycled(side.values, len(like.values)) for side in sides))).plain()
    return pd.DataFrame(found) if is_frame(tabled(given[0])) else found


def round_(x: Any, digits: Any = 0) -> Any:
    """R's `round`, which gives the nearest number of so many decimals.

    Examples
    --------
    >>> print(round_(0.15, 1))
    0.1
    """
    return by_cell(functools.partial(by_kernel, "round", ROWWISE["round"]), x, digits)


def signif(x: Any, digits: Any = 6) -> Any:
    """R's `signif`, which rounds to significant digits.

    Examples
    --------
    >>> print(signif(1234.5, 2))
    1200.0
    """
    return by_cell(functools.partial(by_kernel, "signif", ROWWISE["signif"]), x, digits)


def pmin(*values: Any, na_rm: bool = False) -> Any:
    """The least at each position, recycled.

    Examples
    --------
    >>> pmin((1, 5), 3)
    array([1., 3.])
    """
    return _parallel(np.fmin if na_rm else np.minimum, values)


def pmax(*values: Any, na_rm: bool = False) -> Any:
    """The greatest at each position, recycled.

    Examples
    --------
    >>> pmax((1, 5), 3)
    array([3., 5.])
    """
    return _parallel(np.fmax if na_rm else np.maximum, values)


def _parallel(extreme: np.ufunc, values: tuple[Any, ...]) -> Any:
    return by_cell(lambda *sides: functools.reduce(extreme, (Cells.vector(each).numbers() for each in sides)), *values)


def ifelse(test: Any, yes: Any, no: Any) -> Any:
    """`yes` where the test holds and `no` where it fails, in the test's shape; missing where it is missing.

    A side that is a function is called only if it is needed, as R evaluates it.

    Examples
    --------
    >>> ifelse((1, np.nan, 0), 10, 20)
    array([10., nan, 20.])
    """
    cells = cells_of(test)
    flags = floats(by_kernel("ifelse", ROWWISE["as.logical"], cells.values))
    rows = [np.flatnonzero(flags == wanted) for wanted in (1, 0)]
    chosen = [
        recycled(coded(cells_of(x() if callable(x) else x).values), len(flags))[at]
        for x, at in zip((yes, no), rows, strict=True)
        if len(at)
    ]
    sources = np.full(len(flags), -1)
    sources[np.concatenate(rows)] = np.arange(sum(map(len, rows)))
    return Cells(taken(joined(chosen), sources), cells.shape, cells.names).plain()


def is_na(x: Any) -> Any:
    """Whether each value is missing, in the shape of `x`.

    Examples
    --------
    >>> is_na((1, np.nan))
    array([False,  True])
    """
    if is_list(x):
        return combine(*(np.size(each) == 1 and bool(np.all(pd.isna(each))) for _, each in entries(x)))
    cells = cells_of(x.isna() if is_frame(x) else x)
    return cells.holding(cells.values if is_frame(x) else np.asarray(pd.isna(cells.values))).plain()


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
    return pick(x, np.atleast_1d(order(x, decreasing=decreasing))[: np.count_nonzero(~np.isnan(_keys(x)))])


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


def diff(x: Any, lag: int = 1, differences: int = 1) -> Any:
    """The differences between values, or rows, `lag` apart.

    Examples
    --------
    >>> diff((1, 4, 9))
    array([3., 5.])
    """
    if lag < 1 or differences < 1:
        raise FormulapiError("`lag` and `differences` must be 1 or more.")
    cells = cells_of(x)
    numbers = cells.numbers()
    for _ in range(int(differences)):
        numbers = numbers[int(lag) :] - numbers[: -int(lag)]
    later = np.arange(cells.shape[0] - len(numbers), cells.shape[0])
    return Cells(
        numbers.ravel(order="F"), numbers.shape, (taken_names(cells.names[0], later), *cells.names[1:])
    ).plain()


def cumulative(x: Any, operation: np.ufunc = np.add) -> Any:
    """R's `cumsum`, or with another NumPy operation `cumprod`, `cummax` or `cummin`. A missing value spreads.

    Examples
    --------
    >>> cumulative((1, 2, np.nan, 4))
    array([ 1.,  3., nan, nan])
    """
    if is_frame(x):
        return x.apply(cumulative, operation=operation)
    cells = cells_of(x)
    return Cells.vector(operation.accumulate(floats(cells.values)), cells.flat_names).plain()
