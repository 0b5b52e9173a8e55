"""R's functions that join and convert vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ....evaluate.functions import ROWWISE
from ....vectors.counts import Counts, CrossCounts
from .cells import (
    Cells,
    as_r_list,
    by_kernel,
    cells_of,
    coded,
    entries,
    is_factor,
    is_frame,
    is_list,
    joined,
    labels,
    named_parts,
    native,
    tabled,
    texts,
)
from .results import fields_of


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
