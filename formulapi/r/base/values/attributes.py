"""The sizes, names, levels and classes of R's values. A `set_` function gives a changed copy."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....evaluate.contrasts import contrast_of
from ....tables.categorical import TextCategorical
from ....tables.pairing import as_row_names
from ....vectors.counts import Counts
from ....vectors.names import unique_names
from .cells import (
    Cells,
    Names,
    as_r_list,
    cells_of,
    entries,
    is_factor,
    is_frame,
    is_list,
    labels,
    tabled,
    texts,
    without_contrasts,
)
from .results import fields_of


def length(x: Any) -> int:
    """The number of values of a vector or matrix, of elements of a list, or of columns of a data frame.

    Examples
    --------
    >>> length(np.zeros((2, 3))), length("text")
    (6, 1)
    """
    if is_list(x):
        return len(x)
    return x.shape[1] if is_frame(x := tabled(x)) else len(cells_of(x).values)


def dim(x: Any) -> np.ndarray | None:
    """The numbers of rows and columns; None for a vector.

    Examples
    --------
    >>> dim(np.zeros((2, 3)))
    array([2, 3])
    """
    return np.array(x.shape) if getattr(x := tabled(x), "ndim", 1) == 2 or isinstance(x, Counts) else None


def nrow(x: Any) -> int | None:
    """The number of rows; None for a vector.

    Examples
    --------
    >>> nrow(np.zeros((2, 3)))
    2
    """
    return None if (shape := dim(x)) is None else int(shape[0])


def ncol(x: Any) -> int | None:
    """The number of columns; None for a vector.

    Examples
    --------
    >>> ncol(np.zeros((2, 3)))
    3
    """
    return None if (shape := dim(x)) is None or len(shape) < 2 else int(shape[1])


def names(x: Any) -> Any:
    """The names of a vector, a list, a data frame or a result. pandas' row numbers are named as in R, from "1".

    Examples
    --------
    >>> names(pd.Series([5, 6]))
    array(['1', '2'], dtype=object)
    """
    if (fields := fields_of(x)) is not None:
        return np.array(fields.names(), object)
    if is_list(x):
        return _as_text(pd.Index([name for name, _ in entries(x)]) if isinstance(x, dict) else None)
    return colnames(x) if is_frame(tabled(x)) else _as_text(cells_of(x).flat_names)


def rownames(x: Any) -> Any:
    """The names of the rows. pandas' row numbers are named as in R, from "1".

    Examples
    --------
    >>> rownames(pd.DataFrame({"x": [5, 6]}))
    array(['1', '2'], dtype=object)
    """
    if is_frame(x := tabled(x)):
        return _as_text(pd.Index(unique_names(labels(x.index))))
    cells = cells_of(x)
    return _as_text(cells.names[0] if cells.is_matrix or cells.is_table else None)


def colnames(x: Any) -> Any:
    """The names of the columns, or None.

    Examples
    --------
    >>> colnames(pd.DataFrame({"x": [5]}))
    'x'
    """
    return _as_text(x.columns if is_frame(x := tabled(x)) else cells_of(x).as_matrix().names[1])


def set_names(x: Any, names: Any = None) -> Any:
    """R's `names(x) <- names`; None removes them.

    Examples
    --------
    >>> set_names((1, 2), ("a", "b")).to_dict()
    {'a': 1, 'b': 2}
    """
    if is_frame(x := tabled(x)):
        return x if names is None else set_colnames(x, names)
    given = _as_names(names, length(x))
    if is_list(x):
        return as_r_list([("" if given is None else given[place], each) for place, (_, each) in enumerate(entries(x))])
    cells = cells_of(x)
    if cells.is_matrix:
        return replace(cells, names=(None, None)).plain() if names is None else x
    return replace(cells, names=(given,), is_table=cells.is_table and given is not None).plain()


def set_rownames(x: Any, names: Any) -> Any:
    """R's `rownames(x) <- names`.

    Examples
    --------
    >>> set_rownames(np.eye(2), ("a", "b")).index.tolist()
    ['a', 'b']
    """
    if not is_frame(x := tabled(x)):
        return _with_names(x, 0, names)
    if names is None:
        return x.reset_index(drop=True)
    values = cells_of(names).values
    is_whole = values.dtype.kind in "iuf" and not (values % 1).any()
    if is_whole and np.array_equal(values, np.arange(1, len(x) + 1)):
        return x.reset_index(drop=True)
    return x.set_axis(as_row_names(pd.Index(texts(values))))


def set_colnames(x: Any, names: Any) -> Any:
    """R's `colnames(x) <- names`.

    Examples
    --------
    >>> set_colnames(np.eye(2), ("a", "b")).columns.tolist()
    ['a', 'b']
    """
    return x.set_axis(_as_names(names, x.shape[1]), axis=1) if is_frame(x := tabled(x)) else _with_names(x, 1, names)


def set_dimnames(x: Any, names: Any) -> Any:
    """R's `dimnames(x) <- names`, with a list or dict of the rows' and the columns'.

    Examples
    --------
    >>> set_dimnames(np.eye(2), [None, ("a", "b")]).columns.tolist()
    ['a', 'b']
    """
    (row_title, rows), (column_title, columns) = [*entries(names), ("", None), ("", None)][:2]
    named = set_colnames(set_rownames(x, rows), columns)
    return named.rename_axis(index=row_title, columns=column_title) if row_title or column_title else named


def _with_names(x: Any, axis: int, names: Any) -> Any:
    cells = cells_of(x).as_matrix()
    found, old = list(cells.names), cells.names[axis]
    found[axis] = None if names is None else _as_names(names, cells.shape[axis]).rename(getattr(old, "name", None))
    return replace(cells, names=tuple(found)).plain()


def _as_names(names: Any, size: int) -> Any:
    if names is None:
        return None
    given = ["NA" if pd.isna(name) else name for name in texts(cells_of(names).values)]
    if len(given) > size:
        raise FormulapiError(f"There are {len(given):,} names for {size:,} places.")
    return pd.Index(given + ["NA"] * (size - len(given)), object)


def _as_text(names: Names) -> Any:
    return None if names is None else Cells.vector(np.array(labels(names), object)).plain()


def set_levels(x: Any, levels: Any) -> Any:
    """R's `levels(x) <- levels`. Levels that get one name merge, and a dict gives each new level's old ones.

    Examples
    --------
    >>> set_levels(pd.Categorical(["a", "b", "c"]), ("low", "low", "high")).tolist()
    ['low', 'low', 'high']
    """
    cells = _factor_cells(x)
    old = texts(cells.values.categories)
    if isinstance(levels, dict):
        meant = {level: name for name, members in levels.items() for level in texts(cells_of(members).values)}
        given, distinct = [meant.get(level) for level in old], pd.Index(list(levels))
    else:
        given = list(texts(cells_of(levels).values))
        distinct = pd.Index(given).dropna().unique()
    if len(given) < len(old):
        raise FormulapiError(f"The factor has {len(old)} levels, but there are {len(given)} names.")
    if (contrast := cells.values.categories.name) is not None and len(distinct) == len(old):
        distinct = distinct.rename(replace(contrast, row_names=tuple(distinct)))
    codes = np.append(distinct.get_indexer(given), -1)[cells.values.codes]
    return cells.holding(TextCategorical.from_codes(codes, distinct, cells.values.ordered)).plain()


def set_contrasts(x: Any, contrasts: Any) -> Any:
    """R's `contrasts(x) <- contrasts`: a factor that models code by this matrix, or by the coding of this name.

    Examples
    --------
    >>> from formulapi.r import model_matrix
    >>> g = set_contrasts(pd.Categorical(["a", "b"]), "contr.sum")
    >>> model_matrix("~ g")["g1"].tolist()
    [1.0, -1.0]
    """
    cells = _factor_cells(x)
    levels = pd.Index(texts(cells.values.categories))
    if contrasts is not None:
        if isinstance(contrasts, pd.DataFrame):  # R goes by position
            contrasts = contrasts.reset_index(drop=True)
        levels = levels.rename(replace(contrast_of(contrasts), width=None, row_names=tuple(levels)))
    return cells.holding(TextCategorical.from_codes(cells.values.codes, levels, cells.values.ordered)).plain()


def droplevels(x: Any) -> Any:
    """A factor, or each factor of a data frame, without the levels that do not occur.

    Examples
    --------
    >>> droplevels(pd.Categorical(["b"], ["a", "b"])).categories.tolist()
    ['b']
    """
    if is_frame(x):
        return x.assign(**{name: droplevels(column) for name, column in entries(x) if is_factor(column.array)})
    cells = _factor_cells(x)
    return cells.holding(without_contrasts(cells.values.remove_unused_categories())).plain()


def _factor_cells(x: Any) -> Cells:
    if not is_factor((cells := cells_of(x)).values):
        raise FormulapiError("Only a factor has levels and contrasts. Pass factor(x).")
    return cells


def class_of(x: Any) -> Any:
    """R's `class` of a vector, matrix, list or data frame. Only a column of integers counts as "integer".

    Examples
    --------
    >>> class_of(pd.Categorical(["a"]))
    'factor'
    """
    if is_list(x) or is_frame(x) or x is None:
        return "list" if is_list(x) else "NULL" if x is None else "data.frame"
    if (cells := cells_of(x)).is_table or cells.is_matrix:
        return "table" if cells.is_table else np.array(["matrix", "array"], object)
    if is_factor(cells.values):
        return np.array(["ordered", "factor"], object) if cells.values.ordered else "factor"
    kinds = {"b": "logical", "O": "character", "M": "Date", "i": "integer" if isinstance(x, pd.Series) else "numeric"}
    return kinds.get(cells.values.dtype.kind, "numeric")


def inherits(x: Any, what: str) -> bool:
    """Whether `class_of` has that class. "numeric", "logical" and "character" ask for the type of the cells.

    Examples
    --------
    >>> inherits(np.eye(2), "numeric")
    True
    """
    if what in ("numeric", "logical", "character") and not (is_list(x) or is_frame(x) or x is None):
        x = np.asarray(cells_of(x).values[:0]) if not is_factor(cells_of(x).values) else x
    return what in np.ravel(class_of(x))
