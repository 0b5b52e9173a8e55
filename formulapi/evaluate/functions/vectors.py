"""R's functions that build or rearrange whole vectors."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..._support import limits
from ..._support.arrays import Floats, Integers
from ..._support.errors import BadValueError, FormulapiError
from ...tables.levels import as_factor, distinct_values, places_in
from ...tables.stored import is_long
from ...tables.times import check_zones
from ...tables.values import (
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    is_missing,
    length,
    numbers,
    take,
    text_value,
    vector,
)
from ..kernels import joined_factors, repeated_places, sequence
from .parameters import count, flag, scalar


class Longest(int):
    """The length of the longest vector that the formula may still ask for."""

    def allow(self, size: float) -> int:
        if not size <= self:
            raise BadValueError(
                f"a sequence of {size:,.0f} values is past the limit: a formula's sequences may be as long as "
                f"the data, or hold {limits.SEQUENCE_LENGTH:,} values between them."
            )
        return int(size)


def colon(longest: Longest, from_: Value, to: Value) -> Floats:
    return sequence(longest.allow, scalar(from_, "from"), scalar(to, "to"))


def _seq(
    longest: Longest,
    from_: Value | None = None,
    to: Value | None = None,
    by: Value | None = None,
    length_out: Value | None = None,
) -> Floats:
    if from_ is not None and to is None and by is None and length_out is None:
        return colon(longest, np.ones(1), from_) if length(from_) == 1 else _seq_along(from_)
    given = {"from": from_, "to": to, "by": by, "length.out": length_out}
    return sequence(longest.allow, *(None if value is None else scalar(value, name) for name, value in given.items()))


def _seq_len(longest: Longest, length_out: Value) -> Floats:
    return _seq(longest, length_out=np.trunc(vector(length_out)))


def _seq_along(x: Value) -> Floats:
    return np.arange(1.0, length(x) + 1)


def _rep(
    longest: Longest,
    x: Value,
    times: Value | None = None,
    *,
    each: Value | None = None,
    length_out: Value | None = None,
) -> Value:
    repeats = 1 if each is None else count(each, "each", 0, longest)
    size = None if length_out is None else count(length_out, "length.out", 0, longest)
    places = repeated_places(longest.allow, length(x), np.ones(1) if times is None else vector(times), repeats, size)
    return take(vector(x) if isinstance(x, Matrix) else x, places)


def _combine(longest: Longest, *values: Value) -> Value:
    longest.allow(sum(length(v) if isinstance(v, Factor) else numbers(v).size for v in values))
    if any(isinstance(value, Factor) for value in values):
        is_text = not all(isinstance(value, Factor) and not value.is_text for value in values)
        return replace(joined_factors([as_factor(value) for value in values]), is_text=is_text)
    check_zones(*values)
    joined = np.concatenate([numbers(value).ravel(order="F") for value in values])
    if isinstance(first := values[0], Times) and all(
        isinstance(v, Times) and v.is_duration == first.is_duration for v in values
    ):
        return replace(first, values=joined * first.unit)
    return Logical(joined) if all(isinstance(value, Logical) for value in values) else joined


def sort_keys(x: Value) -> Floats:
    if is_long(x):
        return np.where(is_missing(x), np.nan, distinct_values(x)[0])
    if not isinstance(x, Factor):
        return vector(x)
    return x.spread(places_in(x.levels, x.in_order(x.levels)))


def _sort(x: Value, decreasing: Value | None = None) -> Value:
    keys = sort_keys(x) * (-1 if flag(decreasing, "decreasing") else 1)
    return take(x, np.argsort(keys, kind="stable")[: np.count_nonzero(~np.isnan(keys))])


def _unique(x: Value) -> Value:
    return take(x, np.flatnonzero(~pd.Index(sort_keys(x)).duplicated()))


def _rev(x: Value) -> Value:
    return take(x, slice(None, None, -1))


def _head(x: Value, n: Value | None = None) -> Value:
    return take(x, slice(6 if n is None else int(scalar(n, "n"))))


def _tail(x: Value, n: Value | None = None) -> Value:
    return _rev(_head(_rev(x), n))


def _rank(x: Value) -> Floats:
    return pd.Series(sort_keys(x)).rank().to_numpy()


def _levels(x: Value) -> Value:
    factor = as_factor(x)
    return text_value(*factor.in_order(factor.levels))


def _running(function: Callable[[Floats], Floats], x: Value) -> Floats:
    with np.errstate(all="ignore"):
        return function(vector(x))


def _matrix(
    longest: Longest,
    data: Value,
    nrow: Value | None = None,
    ncol: Value | None = None,
    byrow: Value | None = None,
) -> Matrix:
    cells = numbers(data).ravel(order="F")
    columns = 1 if ncol is None else count(ncol, "ncol")
    rows = max(1, len(cells) // columns) if nrow is None else count(nrow, "nrow", most=longest)
    if not len(cells) or len(cells) % rows or (ncol is not None and rows * columns != len(cells)):
        raise FormulapiError(f"{len(cells)} values do not fill a matrix of that shape.")
    return Matrix(cells.reshape((rows, -1), order="C" if flag(byrow, "byrow") else "F"))


def positions(index: Value, size: int) -> Integers:
    """The places that R's subscript picks: logical (recycled), 1-based, or negative to leave out."""
    if isinstance(index, Logical):
        if size != length(index) and (not length(index) or size % length(index)):
            raise FormulapiError(f"{length(index)} logical values do not fit {size} rows.")
        return np.flatnonzero(index.values == 1 if size == length(index) else np.resize(index.values == 1, size))
    places = np.trunc(vector(index))
    if is_missing(places).any() or (places > size).any() or (places == 0).any():
        raise BadValueError(f"positions must be from 1 to {size}, as in R, or negative to leave rows out.")
    if (places > 0).all():
        return places.astype(int) - 1
    if (places > 0).any():
        raise BadValueError("positive and negative positions cannot be mixed.")
    kept = np.ones(size, bool)
    kept[-places[places >= -size].astype(int) - 1] = False
    return np.flatnonzero(kept)


VECTORS: dict[str, Callable[..., Value]] = {
    "c": _combine,
    "seq": _seq,
    "seq_len": _seq_len,
    "seq_along": _seq_along,
    "rep": _rep,
    "sort": _sort,
    "unique": _unique,
    "rev": _rev,
    "head": _head,
    "tail": _tail,
    "rank": _rank,
    "levels": _levels,
    "matrix": _matrix,
    "cumsum": functools.partial(_running, np.cumsum),
    "cumprod": functools.partial(_running, np.cumprod),
    "diff": functools.partial(_running, np.diff),
}
