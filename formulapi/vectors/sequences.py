"""R's ways of building vectors, grids and factors."""

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import FormulapiError
from ..tables.levels import label_of
from .factors import factor
from .inputs import as_count, as_number, as_numbers, as_switch, as_vector, check_length, recycled, refuse_where

Vector: TypeAlias = np.ndarray | pd.Categorical

# How far short of `to` the last step may fall and still count, from R's help for seq and `:`.
_STEP_SLACK = 1e-10
_COLON_SLACK = 2.0**-23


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
        return _run(1, as_number("from_", values)) if is_number else np.arange(1, len(values) + 1)
    start, stop, step = (
        None if value is None else as_number(name, value) for name, value in (("from_", from_), ("to", to), ("by", by))
    )
    if along_with is not None:
        length_out = len(along_with if isinstance(along_with, pd.Series) else as_vector("along_with", along_with))
    if length_out is not None:
        return _of_length(start, stop, step, as_count("length_out", math.ceil(as_number("length_out", length_out))))
    start, stop = 1 if start is None else start, 1 if stop is None else stop
    return _run(start, stop) if step is None else _stepped(start, stop, step)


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
    length = len(values) * each
    if length_out is not None:
        wanted = as_count("length_out", length_out)
        if wanted and not length:
            raise FormulapiError("There is nothing to repeat. Give at least one value, and `each` of 1 or more.")
        return values[np.arange(wanted) % length // each]
    counts = np.trunc(as_numbers("times", times).ravel())
    refuse_where(~(counts >= 0) | np.isinf(counts), counts, "`times` must be finite and 0 or more")
    if counts.size not in (1, length):
        raise FormulapiError(f"`times` has {counts.size} counts for {length} values. Give one, or one for each.")
    check_length("`rep`", max(length, counts[0] * length if counts.size == 1 else counts.sum()))
    positions = np.arange(length) // each
    if counts.size == 1:
        return values[recycled(positions, int(counts[0] * length))]
    return values[np.repeat(positions, counts.astype(np.int64))]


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
        Up to 50 million cells, in rows numbered from 1.

    Examples
    --------
    >>> expand_grid(dose=[1, 2], supp=["VC", "OJ"])
       dose supp
    1     1   VC
    2     2   VC
    3     1   OJ
    4     2   OJ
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
    return pd.DataFrame(columns, index=pd.RangeIndex(1, int(rows) + 1))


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
    if all(isinstance(part, pd.Categorical) for part in parts):
        dtypes = [part.dtype for part in parts if isinstance(part, pd.Categorical)]
        same = all(dtype == dtypes[0] for dtype in dtypes)
        names = dict.fromkeys(name for dtype in dtypes for name in dtype.categories)
        return pd.Categorical(np.concatenate(parts), list(names), ordered=same and dtypes[0].ordered)
    arrays = [np.asarray(part) for part in parts]
    kinds = {array.dtype.kind for array in arrays}
    if kinds <= set("biuf") or kinds in ({"M"}, {"m"}) or all(map(_is_text, arrays)):
        return np.concatenate(arrays)
    items = [item for array in arrays for item in array]
    if any(isinstance(item, str) for item in items):
        return np.array([np.nan if pd.isna(item) else label_of(item) for item in items], dtype=object)
    return np.array([np.nan if pd.isna(item) else item for item in items])


def _run(start: float, stop: float) -> np.ndarray:
    """R's `start:stop`."""
    span = abs(stop - start) + _COLON_SLACK
    check_length("`seq`", np.floor(span) + 1)
    steps = np.arange(int(span) + 1) * (1 if stop >= start else -1)
    return steps + (int(start) if float(start).is_integer() and abs(start) < 2**53 else start)


def _stepped(start: float, stop: float, step: float) -> Floats:
    if start == stop:
        return np.array([start], dtype=float)
    if step == 0 or (stop > start) != (step > 0):
        raise FormulapiError(f"Steps of {step:g} never lead from {start:g} to {stop:g}. Check the sign of `by`.")
    count = np.floor((stop - start) / step + _STEP_SLACK) + 1
    check_length("`seq`", count)
    return np.clip(start + np.arange(count) * step, min(start, stop), max(start, stop))


def _of_length(start: float | None, stop: float | None, step: float | None, length: int) -> np.ndarray:
    if start is not None and stop is not None:
        if step is not None:
            raise FormulapiError("Give at most three of `from_`, `to`, `by` and `length_out`.")
        return np.linspace(start, stop, length)
    if step is None:
        first = (1 if start is None else start) if stop is None else stop - (length - 1)
        return _run(first, first + length - 1)[:length]
    if stop is None:
        return (1 if start is None else start) + np.arange(length) * step
    return stop - np.arange(length)[::-1] * step
