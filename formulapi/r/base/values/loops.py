"""R's apply family, and the rule by which it simplifies results."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....vectors.inputs import as_count, check_length
from .algebra import as_matrix
from .cells import Cells, as_r_list, cells_of, coded, entries, is_factor, is_frame, is_list, joined, labels, recycled
from .frames import split
from .subscripts import put
from .vectors import combine

Function = Callable[..., Any]


def each(x: Any) -> list[Any]:
    """What R's `for` runs through: a vector's values, a factor's labels, a list's elements or a table's columns.

    Examples
    --------
    >>> each(np.array([[1, 2], [3, 4]])), each("text")
    ([1, 3, 2, 4], ['text'])
    """
    return [np.asarray(value)[0] if is_factor(value) else value for _, value in entries(x)]


def lapply(X: Any, FUN: Function) -> Any:
    """The function's result for each element, as a list or dict.

    Examples
    --------
    >>> lapply({"a": (1, 2)}, len)
    {'a': 2}
    """
    return as_r_list([(name, FUN(value)) for name, value in entries(X)])


def sapply(X: Any, FUN: Function, *, simplify: bool = True, USE_NAMES: bool = True) -> Any:
    """`lapply`, simplified to a vector, or to a matrix with a column for each result.

    Examples
    --------
    >>> sapply((1, 2), lambda k: (k, 10 * k))
    array([[ 1,  2],
           [10, 20]])
    """
    results = [(name, FUN(value)) for name, value in _named_by_text(X, USE_NAMES)]
    return _simplified(results) if simplify else as_r_list(results)


def mapply(FUN: Function, *vectors: Any, SIMPLIFY: bool = True) -> Any:
    """`sapply` over the elements of several arguments, which are recycled.

    Examples
    --------
    >>> mapply(pow, (2, 3), 2)
    array([4, 9])
    """
    if not vectors:
        raise FormulapiError("mapply() needs a function and then its arguments, as in mapply(pow, x, 2).")
    columns = [_named_by_text(vector, True) for vector in vectors]
    rows = itertools.islice(zip(*map(itertools.cycle, columns), strict=False), max(map(len, columns)))
    results = [(row[0][0], FUN(*(value for _, value in row))) for row in rows]
    return _simplified(results) if SIMPLIFY else as_r_list(results)


def replicate(n: int, expr: Callable[[], Any], simplify: bool = True) -> Any:
    """`sapply` over `n` calls of a function that takes nothing.

    Examples
    --------
    >>> replicate(3, lambda: 1)
    array([1, 1, 1])
    """
    return sapply([None] * as_count("n", n), lambda _: expr(), simplify=simplify)


def _named_by_text(x: Any, uses_text: bool) -> list[tuple[str, Any]]:
    is_text = uses_text and not is_list(x)
    return [(name or (value if is_text and isinstance(value, str) else ""), value) for name, value in entries(x)]


def _simplified(results: list[tuple[str, Any]]) -> Any:
    names, values = [name for name, _ in results], [value for _, value in results]
    if any(is_list(value) or is_frame(value) for value in values):
        if len({len(entries(value)) for value in values}) > 1:
            return as_r_list(results)
        if len(entries(values[0])) > 1:
            raise FormulapiError("R would make a matrix of lists here. Return a vector, or use lapply().")
        return combine(*values, names=names)
    columns = [cells_of(value) for value in values]
    if len(sizes := {len(column.values) for column in columns}) != 1 or sizes == {0}:
        return as_r_list(results)
    if sizes == {1}:
        return combine(*values, names=names)
    rows = columns[0].flat_names
    heads = pd.Index(names, object) if any(names) else None
    return Cells(joined([column.values for column in columns]), (*sizes, len(columns)), (rows, heads)).plain()


def apply(X: Any, MARGIN: Any, FUN: Function) -> Any:
    """The function of each row (1), column (2) or cell (both). Results of several values become columns.

    Examples
    --------
    >>> apply(np.array([[1, 2], [3, 4]]), 1, sum)
    array([3, 7])
    """
    cells, margins = cells_of(as_matrix(X)), cells_of(MARGIN).values.tolist()
    if margins == [1, 2]:
        return cells.holding(joined([cells_of(FUN(value)).values for value in each(cells.values)])).plain()
    if margins not in ([1], [2]):
        raise FormulapiError("`MARGIN` must be 1 for rows, 2 for columns, or both.")
    cells = cells.transposed() if margins == [1] else cells
    (height, width), (rows, heads) = cells.shape, cells.names
    results = [FUN(Cells.vector(cells.values[at * height : (at + 1) * height], rows).plain()) for at in range(width)]
    names = [""] * width if heads is None else labels(heads)
    if any(is_list(result) or is_frame(result) for result in results):
        return as_r_list(list(zip(names, results, strict=True)))
    found = [cells_of(result) for result in results]
    bare = [
        coded(each.values) if len(each.values) == 1 else result for each, result in zip(found, results, strict=True)
    ]
    return _simplified(list(zip(names, bare, strict=True)))


def outer(X: Any, Y: Any, FUN: Function = np.multiply) -> Any:
    """The matrix of a vectorised function at every pair of values.

    Examples
    --------
    >>> outer((1, 2), (1, 10))
    array([[ 1., 10.],
           [ 2., 20.]])
    """
    rows, columns = cells_of(X), cells_of(Y)
    if rows.is_matrix or columns.is_matrix:
        raise FormulapiError("outer takes two vectors: arrays of more than two dimensions are not supported.")
    shape = len(rows.values), len(columns.values)
    size = check_length("`outer`", shape[0] * shape[1])
    first, second = (side if side.dtype.kind != "i" else side.astype(float) for side in (rows.values, columns.values))
    found = cells_of(FUN(recycled(first, size), second.repeat(shape[0])))
    return Cells(found.values, shape, (rows.flat_names, columns.flat_names)).plain()


def sweep(x: Any, MARGIN: int, STATS: Any, FUN: Function = np.subtract) -> Any:
    """The function of a matrix and a statistic of each row (1) or column (2); by default their difference.

    Examples
    --------
    >>> sweep(np.array([[1, 2], [3, 4]]), 2, (1, 2))
    array([[0, 0],
           [2, 2]])
    """
    cells, stats = cells_of(x).as_matrix(), cells_of(STATS).values
    spread = recycled(stats, len(cells.values))
    spread = spread if MARGIN == 1 else Cells(spread, cells.shape[::-1], (None, None)).transposed().values
    found = cells.holding(cells_of(FUN(cells.values, spread)).values).plain()
    return pd.DataFrame(found) if is_frame(x) else found


def ave(x: Any, group: Any, *, FUN: Function = np.mean) -> Any:
    """In the place of each value, the function of its group's values.

    Examples
    --------
    >>> ave((1, 3, 8), ("a", "a", "b"))
    array([2., 2., 8.])
    """
    rows = [np.atleast_1d(places) for places in split(np.arange(len(cells_of(x).values)), group, drop=True).values()]
    found = [recycled(cells_of(FUN(cells_of(x).values[places])).values, len(places)) for places in rows]
    return put(x, np.concatenate(rows) + 1, value=joined(found))
