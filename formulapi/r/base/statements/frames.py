"""R's ways of putting columns together, and of dropping incomplete rows."""

from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....tables.names import places_among
from ....tables.pairing import aligned, as_row_names, is_numbered
from ....vectors.counts import Counts, CrossCounts, axes_of
from ....vectors.factors import as_categorical, labelled_like
from ....vectors.inputs import as_switch, as_vector, check_length
from ....vectors.names import syntactic_names
from ....vectors.sequences import expand_grid
from .inputs import Named, as_frame, grouping, is_table, named_arguments, pandas_array


def data_frame(
    *columns: Any, row_names: Any = None, check_names: bool = True, stringsAsFactors: bool = False, **named: Any
) -> pd.DataFrame:
    """Make a table of vectors, matrices and other tables, side by side.

    Parameters
    ----------
    *columns, **named
        A variable gives its name to its column. Short vectors are repeated a whole number of times.
    row_names : array_like, optional
        By default the index of the first Series or table, or else 1 to n.
    check_names : bool
        Whether to make the names valid and distinct, as `read_csv` does.
    stringsAsFactors : bool
        Whether text becomes factors.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> data_frame(x=[1, 2], g="a")
       x  g
    0  1  a
    1  2  a
    """
    given = [(name, _long(each)) for name, each in named_arguments("data_frame", columns, named) if each is not None]
    table = _joined(given, set(named), "X")
    if as_switch("check_names", check_names):
        table.columns = syntactic_names(list(table.columns))
    if as_switch("stringsAsFactors", stringsAsFactors):
        for place, (_, column) in enumerate(list(table.items())):
            if pd.api.types.infer_dtype(column) == "string":
                table.isetitem(place, as_factor(column))
    if row_names is not None:
        if len(labels := pd.Index(as_vector("row_names", row_names))) != len(table) or not labels.is_unique:
            raise FormulapiError(f"`row_names` must give a different name to each of the {len(table):,} rows.")
        table.index = as_row_names(labels)
    return table


def cbind(*columns: Any, **named: Any) -> pd.DataFrame | np.ndarray:
    """Put vectors, matrices and tables side by side.

    Parameters
    ----------
    *columns, **named
        Series pair by their names, with NaN for one that is lacking. Other short vectors are repeated a whole number of
        times. As in R, a factor becomes its codes unless there is a table.

    Returns
    -------
    ndarray or DataFrame
        A DataFrame if any argument is given by name, or is a Series or table.

    Examples
    --------
    >>> cbind(1, [4, 7])
    array([[1, 4],
           [1, 7]])
    """
    given = [(name, each) for name, each in named_arguments("cbind", columns, named) if each is not None]
    if not any(is_table(each) for _, each in given):
        given = _by_name([(name, _coded(each)) for name, each in given])
    table = _joined(given, set(named), "V")
    return table if named or any(map(_is_labelled, columns)) else np.array(table)


def rbind(*rows: Any, **named: Any) -> pd.DataFrame | np.ndarray:
    """Put vectors and matrices one below another. For tables, use `pd.concat`.

    Parameters
    ----------
    *rows, **named
        As for `cbind`.

    Returns
    -------
    ndarray or DataFrame

    Examples
    --------
    >>> rbind(men=[12, 5], women=[7, 9])
            1  2
    men    12  5
    women   7  9
    """
    given = [(name, _coded(each)) for name, each in named_arguments("rbind", rows, named) if each is not None]
    if any(is_table(each) for _, each in given):
        raise FormulapiError("rbind() takes vectors and matrices. To stack tables, use pd.concat([first, second]).")
    turned = [(name, np.transpose(each) if np.ndim(each) == 2 else each) for name, each in given]
    table = _joined(_by_name(turned), set(named), "")
    if not any(map(_is_labelled, rows)):
        table.index += 1  # these become the columns, which R numbers
    return table.T if named or any(map(_is_labelled, rows)) else np.array(table).T


def as_factor(x: Any) -> Any:
    """Make a factor. Unlike `factor`, it lets one that is already a factor keep its unused levels.

    Parameters
    ----------
    x : array_like

    Returns
    -------
    Categorical or Series
        A Series with the same index if `x` is one.

    Examples
    --------
    >>> as_factor([10, 2, 2]).categories.tolist()
    ['2', '10']
    """
    return labelled_like(x, as_categorical(grouping("x", x)).copy())


def na_omit(object: Any) -> Any:
    """Drop the rows that have a missing value. The others keep their labels.

    Parameters
    ----------
    object : vector, matrix or table

    Returns
    -------
    Series, DataFrame or array

    Examples
    --------
    >>> import formulapi as fp
    >>> len(na_omit(fp.data("airquality")))
    111
    """
    if _is_labelled(object):
        return (object if isinstance(object, pd.Series) else as_frame(object)).dropna().copy()
    array = pandas_array("object", object)
    return array[~np.any(pd.isna(array), axis=tuple(range(1, array.ndim)))]


def _is_labelled(thing: Any) -> bool:
    return isinstance(thing, pd.Series) or is_table(thing)


def _coded(vector: Any) -> Any:
    if not isinstance(getattr(vector, "dtype", None), pd.CategoricalDtype):
        return vector
    codes = pd.Categorical(vector).codes.astype(int)
    return labelled_like(vector, np.where(codes < 0, np.nan, codes + 1) if (codes < 0).any() else codes + 1)


def _long(thing: Any) -> Any:
    """A table of counts as R's data frames hold it: a row for each cell."""
    if not isinstance(thing, Counts | CrossCounts):
        return thing
    axes = axes_of(thing)
    levels = {each.name or f"Var{place}": np.asarray(each) for place, each in enumerate(axes, 1)}
    cells = thing.to_numpy().reshape([len(each) for each in axes])
    return expand_grid(levels).assign(Freq=cells.ravel(order="F"))


def _by_name(given: Named) -> Named:
    """Each Series that shares names with the longest, spread over all their names. Row numbers are not names."""
    series = {place: each for place, (_, each) in enumerate(given) if isinstance(each, pd.Series)}
    if all(each.index.dtype.kind == "i" and not each.index.name for each in series.values()):
        return given
    names = max(series.values(), key=len).index
    if all(each.index.equals(names) for each in series.values()):
        return given
    joined = {}
    for place, each in series.items():
        places = places_among(each.index, names)
        is_named = each.index.name or not is_numbered(each.index)
        if is_named and each.index.is_unique and names.is_unique and (places >= 0).any():
            joined[place] = each
            names = names.append(each.index[places < 0]) if (places < 0).any() else names
    spread = list(given)
    for place, each in joined.items():
        lacking = {"fill_value": 0} if isinstance(each, Counts) else {}
        found = each.reset_index(drop=True).reindex(places_among(names, each.index), **lacking)
        spread[place] = given[place][0], found.set_axis(names)
    return spread


def _joined(given: Named, keywords: set[str], stem: str) -> pd.DataFrame:
    """The columns of all the arguments, recycled to one length. One that has no name gets `stem` and its place."""
    given = [(name, each if _is_labelled(each) else pandas_array(name or "x", each)) for name, each in given]
    blocks = [(name, as_frame(each) if is_table(each) else each) for name, each in given]
    size = max((len(block) for _, block in blocks), default=0)
    labelled = [each for _, each in given if isinstance(each, pd.Series | pd.DataFrame)]
    if any(len(each) < size and (len(each) > 1 or not is_numbered(each.index)) for each in labelled):
        raise FormulapiError(
            "A Series or table is shorter than the rest, and labelled values are not repeated. "
            "Pass its .reindex() to pair it by label, or its .to_numpy() to repeat it."
        )
    if any(len(block) != size and (not len(block) or size % len(block)) for _, block in blocks):
        sizes = ", ".join(f"{len(block):,}" for _, block in blocks)
        raise FormulapiError(f"The arguments have different lengths: {sizes}. Each must divide the longest.")
    check_length("The table", size * sum(len(block) < size for _, block in blocks))
    has_labels = [isinstance(each, pd.Series | pd.DataFrame) and len(each) == size for _, each in given]
    index = blocks[has_labels.index(True)][1].index if any(has_labels) else pd.RangeIndex(size)
    names: list[str] = []
    arrays = []
    for (name, block), is_labelled in zip(blocks, has_labels, strict=True):
        block = aligned(block, index, name or "the column", "column") if is_labelled else block
        for label, array in _named_columns(name, block, name in keywords):
            names.append(label or f"{stem}{len(names) + 1}")
            arrays.append(array if len(array) == size else array[np.arange(size) % len(array)])
    return pd.DataFrame(dict(enumerate(arrays)), index.copy(), copy=True).set_axis(names, axis=1)


def _named_columns(name: str, block: Any, is_keyword: bool) -> Named:
    if block.ndim == 1:
        own = block.name if isinstance(block, pd.Series) and isinstance(block.name, str) else ""
        return [(name or own, block.array if isinstance(block, pd.Series) else block)]
    is_frame, prefix = isinstance(block, pd.DataFrame), f"{name}." * is_keyword
    columns = [column.array for _, column in pd.DataFrame(block).items()]
    if is_keyword and len(columns) == 1:
        return [(name, columns[0])]
    labels = block.columns if is_frame else range(1, len(columns) + 1) if is_keyword else [""] * len(columns)
    return [(f"{prefix}{label}", column) for label, column in zip(labels, columns, strict=True)]
