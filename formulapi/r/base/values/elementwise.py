"""R's functions that give a value for each cell, or for each step along a vector."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import binom

from ...._support.errors import FormulapiError
from ....evaluate.functions import ROWWISE
from ....tables.values import Logical
from .cells import (
    Cells,
    Values,
    by_kernel,
    cells_of,
    coded,
    entries,
    floats,
    is_frame,
    is_list,
    joined,
    recycled,
    tabled,
    taken,
    taken_names,
)
from .operators import conformed
from .vectors import combine


def _by_cell(kernel: Callable[..., Values], *given: Any) -> Any:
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
    return _by_cell(functools.partial(by_kernel, "round", ROWWISE["round"]), x, digits)


def signif(x: Any, digits: Any = 6) -> Any:
    """R's `signif`, which rounds to significant digits.

    Examples
    --------
    >>> print(signif(1234.5, 2))
    1200.0
    """
    return _by_cell(functools.partial(by_kernel, "signif", ROWWISE["signif"]), x, digits)


def pmin(*values: Any, na_rm: bool = False) -> Any:
    """The least at each position, recycled.

    Examples
    --------
    >>> pmin((1, 5), 3)
    array([1., 3.])
    """
    return _parallel("pmin", values, na_rm)


def pmax(*values: Any, na_rm: bool = False) -> Any:
    """The greatest at each position, recycled.

    Examples
    --------
    >>> pmax((1, 5), 3)
    array([3., 5.])
    """
    return _parallel("pmax", values, na_rm)


def _parallel(name: str, values: tuple[Any, ...], na_rm: bool) -> Any:
    kernel = functools.partial(ROWWISE[name], na_rm=Logical(np.array([float(na_rm)])))
    return _by_cell(functools.partial(by_kernel, name, kernel), *values)


def choose(n: Any, k: Any) -> Any:
    """Binomial coefficients, for any real `n`. As in R, `k` is rounded.

    Examples
    --------
    >>> choose((5, -2), 2)
    array([10.,  3.])
    """

    def coefficients(*sides: Values) -> Values:
        top, size = (Cells.vector(each).numbers() for each in sides)
        size = size.round()
        # Upper negation (Graham, Knuth and Patashnik 1994, equation 5.14), as SciPy has poles at negative integers.
        found = np.where(top < 0, (-1.0) ** size, 1) * binom(np.where(top < 0, size - top - 1, top), size)
        return np.where(size < 0, 0 * top, np.where(top == top.round(), found.round(), found))

    return _by_cell(coefficients, n, k)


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
