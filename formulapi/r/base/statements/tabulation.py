"""R's `table` and `prop.table`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose, whole_number
from ...._support.arrays import Integers
from ...._support.errors import FormulapiError, listing
from ....inference.classical.counts.tables import refuse_totals
from ....tables.levels import label_of, places_in
from ....tables.values import Factor
from ....vectors.counts import labelled_cells
from ....vectors.inputs import as_numbers, as_vector, check_length
from .inputs import columns_of, grouping, is_list_of_vectors, is_table, named_arguments, side_by_side


def table(
    *factors: Any, exclude: Any = np.nan, useNA: str | None = None, dnn: Any = None, **named: Any
) -> pd.Series | pd.DataFrame:
    """Count each combination of levels.

    Parameters
    ----------
    *factors, **named : array_like
        Vectors of one length, or one table of them.
    exclude : array_like or None
        Values to leave out. As in R, missing values are then counted, unless they are among these.
    useNA : {"no", "ifany", "always"}, optional
        Whether missing values get a level. By default they are left out.
    dnn : list of str, optional
        A name for each variable.

    Returns
    -------
    Series or DataFrame
        A DataFrame for two variables; for more, a Series with a MultiIndex. The labels are text, and it prints as in R.

    Examples
    --------
    >>> import formulapi as fp
    >>> mtcars = fp.data("mtcars")
    >>> table(cyl=mtcars.cyl, am=mtcars.am)
       am
    cyl  0  1
      4  3  8
      6  4  3
      8 12  2
    """
    given = named_arguments("table", factors, named)
    if len(given) == 1 and is_table(given[0][1]):
        given = columns_of(given[0][1])
    elif len(given) == 1 and is_list_of_vectors(given[0][1]):
        given = [("", vector) for vector in given[0][1]]
    if not given:
        raise FormulapiError("table() needs at least one vector to count.")
    names = [name for name, _ in given] if dnn is None else [label_of(name) for name in as_vector("dnn", dnn)]
    if len(names) != len(given):
        raise FormulapiError(f"`dnn` has {len(names)} names for {len(given)} variables. Give one for each.")
    excluded = as_vector("exclude", exclude)
    default = "no" if pd.isna(excluded).any() else "ifany"
    missing = choose("useNA", useNA or default, ("no", "ifany", "always"))
    left_out = [label_of(item) for item in excluded if not pd.isna(item)]
    counted = [_counted(grouping(name or "x", vector), left_out, missing) for name, vector in side_by_side(given)]
    levels = [pd.Index(labels, object, name=name or None) for name, (_, labels) in zip(names, counted, strict=True)]
    shape = [len(each) for each in levels]
    cells = cell_numbers([codes for codes, _ in counted], shape)
    return labelled_cells(np.bincount(cells + 1, minlength=math.prod(shape) + 1)[1:].reshape(shape), levels, True)


def cell_numbers(codes: Sequence[Integers], shape: Sequence[int]) -> Integers:
    """Each row's cell, with the last variable varying fastest; -1 if one of its codes is."""
    check_length("The table of all combinations of levels", math.prod(shape))
    cells, is_missing = np.zeros(len(codes[0]), np.int64), np.zeros(len(codes[0]), bool)
    for each, size in zip(codes, shape, strict=True):
        cells *= size
        cells += each
        is_missing |= each < 0
    cells[is_missing] = -1
    return cells


def _counted(factor: Factor, left_out: list[str], missing: str) -> tuple[Integers, list[str | None]]:
    is_kept = places_in(factor.levels, left_out) < 0 if left_out else np.ones(len(factor.levels), bool)
    labels: list[str | None] = [level for level, keep in zip(factor.levels, is_kept, strict=True) if keep]
    has_level = missing == "always" or (missing == "ifany" and bool((factor.codes < 0).any()))
    codes = factor.spread(np.where(is_kept, np.cumsum(is_kept) - 1, -1), len(labels) if has_level else -1)
    return codes, labels + [None] * has_level


def prop_table(x: Any, margin: Any = None) -> Any:
    """A table's entries as shares of its total, or of each row's or column's.

    Parameters
    ----------
    x : Series, DataFrame or array
    margin : int, str or list of them, optional
        The variables within whose levels the shares sum to one: 1 for rows, 2 for columns, or their names.

    Returns
    -------
    Series, DataFrame or ndarray
        Of the same kind as `x`.

    Examples
    --------
    >>> prop_table(table(["a", "b", "b", "b"])).tolist()
    [0.25, 0.75]
    """
    cells = as_numbers("x", x)
    refuse_totals(x, cells, "x")
    if isinstance(x, pd.Series):
        kept = _margins(margin, list(x.index.names))
        if not kept:
            return x / x.sum(skipna=False)
        return x / x.groupby(level=kept, dropna=False).transform("sum").to_numpy()
    is_frame = isinstance(x, pd.DataFrame)
    kept = _margins(margin, [x.index.name, x.columns.name] if is_frame else [None] * cells.ndim)
    totals = cells.sum(axis=tuple(set(range(cells.ndim)) - set(kept)), keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (x if is_frame else cells) / np.broadcast_to(totals, cells.shape)


def _margins(margin: Any, names: list[Any]) -> list[int]:
    wanted = as_vector("margin", margin).tolist()
    if unknown := [each for each in wanted if isinstance(each, str) and each not in names]:
        raise FormulapiError(f"The table has no variable {listing(unknown)}. Use 1 for rows and 2 for columns.")
    numbers = [names.index(each) + 1 if isinstance(each, str) else each for each in wanted]
    return sorted({whole_number("margin", number, 1, len(names)) - 1 for number in numbers})


proportions = prop_table
