"""R's ways of building vectors, grids and factors."""

import functools
import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from ..evaluate.expression import blamed_on
from ..evaluate.kernels import joined_factors, repeated_places, sequence
from ..tables.levels import label_of
from ..tables.values import Factor
from .factors import as_categorical, factor
from .inputs import as_count, as_number, as_numbers, as_switch, as_vector, check_length

Vector: TypeAlias = np.ndarray | pd.Categorical


def c(*values: Any, **named: Any) -> Vector | pd.Series:
    """Join values and vectors, however nested, into one vector.

    Parameters
    ----------
    *values
        Scalars, lists, arrays or Series; None is skipped. Numbers among text become text.
    **named
        Values with names.

    Returns
    -------
    ndarray, Categorical or Series
        A Categorical if every part is one; a Series if any is given by name.

    Examples
    --------
    >>> c(1, [2, 3], seq(4, 5))
    array([1, 2, 3, 4, 5])
    """
    if not named:
        return _joined(list(_parts(values)))
    names = [""] * len(_joined(list(_parts(values))))
    for name, value in named.items():
        length = len(c(value))
        names += [name] if length == 1 else [f"{name}{number}" for number in range(1, length + 1)]
    return pd.Series(c(*values, *named.values()), index=names)


def seq(
    from_: Any = None, to: Any = None, by: Any = None, length_out: Any = None, along_with: Any = None
) -> np.ndarray:
    """Make a regular sequence, with both ends included.

    Parameters
    ----------
    from_, to : float, optional
        The ends. Given alone, a number n gives 1 to n, and a vector 1 to its length.
    by : float, optional
        The step.
    length_out : int, optional
        The length, up to 50 million.
    along_with : array_like, optional
        Take the length from this.

    Returns
    -------
    ndarray
        Integers for a run of whole numbers with no `by`; otherwise floats.

    Examples
    --------
    >>> seq(2, 5)
    array([2, 3, 4, 5])
    >>> seq(0, 1, by=0.25)
    array([0.  , 0.25, 0.5 , 0.75, 1.  ])
    """
    if from_ is not None and all(other is None for other in (to, by, length_out, along_with)):
        values = as_vector("from_", from_)
        is_number = len(values) == 1 and values.dtype.kind in "iuf"
        return seq(1, values) if is_number else np.arange(1, len(values) + 1)
    if along_with is not None:
        length_out = len(along_with if isinstance(along_with, pd.Series) else as_vector("along_with", along_with))
    given = {"from_": from_, "to": to, "by": by, "length_out": length_out}
    numbers = [None if value is None else as_number(name, value) for name, value in given.items()]
    with blamed_on("seq"):
        found = sequence(functools.partial(check_length, "`seq`"), *numbers)
    is_run = by is None and any(value is None for value in (from_, to, length_out))
    return found.astype(np.int64) if is_run and all(x % 1 == 0 and abs(x) < 2**53 for x in found[:1]) else found


def rep(x: Any, times: Any = 1, length_out: Any = None, each: Any = 1) -> Vector:
    """Repeat values.

    Parameters
    ----------
    x : scalar or array_like
        The values.
    times : int or array_like
        How often to repeat the whole, or a count for each value.
    length_out : int, optional
        The length of the result, up to 50 million; it overrides `times`.
    each : int
        How often to repeat each value first.

    Returns
    -------
    ndarray or Categorical

    Examples
    --------
    >>> rep([1, 2], times=2, each=2)
    array([1, 1, 2, 2, 1, 1, 2, 2])
    """
    values, each = c(x), as_count("each", each)
    counts = as_numbers("times", times).ravel()
    length = None if length_out is None else as_count("length_out", length_out)
    with blamed_on("rep"):
        return values[repeated_places(functools.partial(check_length, "`rep`"), len(values), counts, each, length)]


def expand_grid(*vectors: Any, stringsAsFactors: bool = True, **named: Any) -> pd.DataFrame:
    """Make a table of every combination of values, with the first column varying fastest.

    Parameters
    ----------
    *vectors : dict or array_like
        A dict of columns, or columns to be called Var1, Var2 and so on.
    stringsAsFactors : bool
        Whether text becomes a factor, with its levels in order of appearance.
    **named : array_like
        Columns by name.

    Returns
    -------
    DataFrame
        Up to 50 million cells, in rows numbered from 0.

    Examples
    --------
    >>> expand_grid(dose=[1, 2], supp=["VC", "OJ"])
       dose supp
    0     1   VC
    1     2   VC
    2     1   OJ
    3     2   OJ
    """
    given: list[tuple[Any, Any]] = []
    for vector in (*vectors, named):
        is_table = isinstance(vector, Mapping | pd.DataFrame)
        given += vector.items() if is_table else [(f"Var{len(given) + 1}", vector)]
    columns = {name: c(values) for name, values in given}
    if len(columns) < len(given):
        raise FormulapiError("Two columns of the grid have the same name. Rename one.")
    rows = math.prod(float(len(values)) for values in columns.values()) if columns else 0
    check_length("`expand_grid`", rows * len(columns))
    rest = np.arange(int(rows))
    for name, values in columns.items():
        if as_switch("stringsAsFactors", stringsAsFactors) and _is_text(values):
            values = factor(values, levels=pd.unique(values))
        rest, positions = np.divmod(rest, len(values))
        columns[name] = values[positions]
    return pd.DataFrame(columns, index=pd.RangeIndex(int(rows)))


def _is_text(values: Vector) -> bool:
    return pd.api.types.infer_dtype(values) == "string"


def _is_flat(values: list[Any] | tuple[Any, ...]) -> bool:
    return all(issubclass(kind, str | Real) for kind in set(map(type, values)))


def _parts(values: Any) -> Iterator[Vector]:
    if isinstance(values, Mapping):
        values = list(values.values())
    if isinstance(values, list | tuple) and not _is_flat(values):
        for value in values:
            yield from _parts(value)
    elif values is not None:
        yield as_vector("x", values)


def _joined(parts: list[Vector]) -> Vector:
    parts = [part for part in parts if len(part)]
    if not parts:
        return np.empty(0)
    check_length("`c`", sum(map(len, parts)))
    factors = [Factor(p.codes, tuple(p.categories), p.ordered) for p in parts if isinstance(p, pd.Categorical)]
    if len(factors) == len(parts):
        return as_categorical(joined_factors(factors))
    arrays = [np.asarray(part) for part in parts]
    kinds = {array.dtype.kind for array in arrays}
    if kinds <= set("biuf") or kinds in ({"M"}, {"m"}) or all(map(_is_text, arrays)):
        return np.concatenate(arrays)
    items = [item for array in arrays for item in array]
    if any(isinstance(item, str) for item in items):
        return np.array([np.nan if pd.isna(item) else label_of(item) for item in items], dtype=object)
    return np.array([np.nan if pd.isna(item) else item for item in items])
