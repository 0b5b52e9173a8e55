"""R's summaries of all the values of several vectors, and of a matrix's rows and columns."""

from typing import Any

import numpy as np

from ..statements.descriptive import summarised
from .cells import Cells, cells_of, joined


def _summary(name: str, parts: tuple[Any, ...], na_rm: bool) -> Any:
    found = summarised(name, joined([cells_of(each).values for each in parts]), na_rm)
    return np.float64(found) if isinstance(found, float) else found


def sum_(*values: Any, na_rm: bool = False) -> Any:
    """R's `sum` of all the values, missing if any is.

    Examples
    --------
    >>> print(sum_((1, np.nan)))
    nan
    """
    return _summary("sum", values, na_rm)


def prod(*values: Any, na_rm: bool = False) -> Any:
    """The product of all the values, missing if any is.

    Examples
    --------
    >>> print(prod((2, 3), 4))
    24.0
    """
    return _summary("prod", values, na_rm)


def min_(*values: Any, na_rm: bool = False) -> Any:
    """R's `min` of all the values, missing if any is.

    Examples
    --------
    >>> print(min_((2, np.nan), 1))
    nan
    """
    return _summary("min", values, na_rm)


def max_(*values: Any, na_rm: bool = False) -> Any:
    """R's `max` of all the values, missing if any is.

    Examples
    --------
    >>> print(max_((2, np.nan), 1, na_rm=True))
    2.0
    """
    return _summary("max", values, na_rm)


def range_(*values: Any, na_rm: bool = False) -> Any:
    """R's `range`: the least and the greatest of all the values.

    Examples
    --------
    >>> range_((2, 9), 1)
    array([1., 9.])
    """
    return _summary("range", values, na_rm)


def any_(*values: Any, na_rm: bool = False) -> Any:
    """R's `any`, which is missing if that would decide it.

    Examples
    --------
    >>> print(any_((0, np.nan)))
    nan
    """
    return found if np.isnan(found := _summary("any", values, na_rm)) else bool(found)


def all_(*values: Any, na_rm: bool = False) -> Any:
    """R's `all`, which is missing if that would decide it.

    Examples
    --------
    >>> all_((0, np.nan))
    False
    """
    return found if np.isnan(found := _summary("all", values, na_rm)) else bool(found)


def IQR(x: Any, na_rm: bool = False) -> Any:
    """The distance between the quartiles.

    Examples
    --------
    >>> print(IQR((1, 2, 4, 8)))
    3.25
    """
    return _summary("IQR", (x,), na_rm)


def mad(x: Any, *, na_rm: bool = False) -> Any:
    """The median absolute deviation, scaled to a normal's standard deviation.

    Examples
    --------
    >>> print(mad((1, 2, 4)))
    1.4826
    """
    return _summary("mad", (x,), na_rm)


def _margin(x: Any, axis: int, na_rm: bool, is_mean: bool) -> Any:
    cells = cells_of(x).as_matrix()
    numbers = cells.numbers()
    counted = ~np.isnan(numbers) | (not na_rm)
    with np.errstate(invalid="ignore"):
        found = numbers.sum(axis=1 - axis, where=counted) / (counted.sum(axis=1 - axis) if is_mean else 1)
    return Cells.vector(found, cells.names[axis]).plain()


def rowSums(x: Any, na_rm: bool = False) -> Any:
    """The sum of each row.

    Examples
    --------
    >>> rowSums(np.array([[1, 2], [3, np.nan]]))
    array([ 3., nan])
    """
    return _margin(x, 0, na_rm, False)


def colSums(x: Any, na_rm: bool = False) -> Any:
    """The sum of each column.

    Examples
    --------
    >>> colSums(np.eye(2))
    array([1., 1.])
    """
    return _margin(x, 1, na_rm, False)


def rowMeans(x: Any, na_rm: bool = False) -> Any:
    """The mean of each row.

    Examples
    --------
    >>> rowMeans(np.eye(2))
    array([0.5, 0.5])
    """
    return _margin(x, 0, na_rm, True)


def colMeans(x: Any, na_rm: bool = False) -> Any:
    """The mean of each column.

    Examples
    --------
    >>> colMeans(np.eye(2))
    array([0.5, 0.5])
    """
    return _margin(x, 1, na_rm, True)
