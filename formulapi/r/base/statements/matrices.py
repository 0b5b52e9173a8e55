"""R's `matrix`, which is filled by column."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....tables.levels import label_of
from ....vectors.inputs import as_count, as_switch, as_vector, check_length, recycled
from ....vectors.sequences import c


def matrix(
    data: Any = np.nan, nrow: int | None = None, ncol: int | None = None, byrow: bool = False, dimnames: Any = None
) -> np.ndarray | pd.DataFrame:
    """Make a matrix, column by column.

    Parameters
    ----------
    data : scalar or array_like
        The values. They are repeated if a whole number of copies fills the matrix.
    nrow, ncol : int, optional
        The shape. One follows from the other, and by default there is one column.
    byrow : bool
        Whether to fill row by row instead.
    dimnames : list or dict, optional
        The names of the rows and of the columns, either of which may be None. A dict's keys name the two axes.

    Returns
    -------
    ndarray or DataFrame
        A DataFrame if there are `dimnames`.

    Examples
    --------
    >>> matrix([1, 2, 3, 4, 5, 6], nrow=2)
    array([[1, 3, 5],
           [2, 4, 6]])
    """
    values = np.asarray(c(data.to_numpy() if isinstance(data, pd.DataFrame) else data))
    values = values if len(values) else np.array([np.nan])
    rows, columns = (None if size is None else as_count(name, size) for name, size in (("nrow", nrow), ("ncol", ncol)))
    if rows is None:
        rows = -(-len(values) // max(1 if columns is None else columns, 1))
    if columns is None:
        columns = -(-len(values) // max(rows, 1))
    size = check_length("`matrix`", rows * columns)
    if size % len(values) or (not size and len(values) > 1):
        raise FormulapiError(
            f"{len(values):,} values do not fill {rows:,} rows and {columns:,} columns. Check the shape."
        )
    cells = np.array(recycled(values, size)).reshape((rows, columns), order="C" if as_switch("byrow", byrow) else "F")
    return cells if dimnames is None else pd.DataFrame(cells, *_axes(dimnames, cells.shape))


def _axes(dimnames: Any, shape: tuple[int, ...]) -> list[pd.Index]:
    given = list(dimnames.items() if isinstance(dimnames, Mapping) else ((None, each) for each in dimnames))
    if isinstance(dimnames, str) or len(given) > 2:
        raise FormulapiError("`dimnames` must be a list of two: the names of the rows, and those of the columns.")
    axes = []
    for (title, names), size in zip(given + [(None, None)] * 2, shape, strict=False):
        labels = range(1, size + 1) if names is None else [label_of(name) for name in as_vector("dimnames", names)]
        if len(labels) != size:
            raise FormulapiError(f"`dimnames` has {len(labels):,} names where the matrix needs {size:,}.")
        axes.append(pd.Index(labels, name=title))
    return axes
