"""R's rules for sequences, repetition and levels, which hold alike inside a formula and outside one."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from .._support.arrays import Floats, Integers
from .._support.errors import BadValueError, listing
from ..tables.levels import labelled, places_in
from ..tables.values import Factor

Allow = Callable[[float], int]  # gives back a length, or refuses it as past the caller's limit

# How far short of `to` the last step may fall and still count, from R's help for seq and `:`.
_STEP_SLACK = 1e-10
_COLON_SLACK = 2.0**-23


def sequence(
    allow: Allow, start: float | None, stop: float | None, step: float | None = None, length: float | None = None
) -> Floats:
    """R's `seq`; with only the ends, `start:stop`."""
    first, last, by = (1.0 if given is None else given for given in (start, stop, step))
    if length is not None:
        if length <= -1:
            raise BadValueError(f"the length must be 0 or more, not {length:g}.")
        size = allow(np.ceil(length))
        if start is None or stop is None:
            return first + by * np.arange(size) if stop is None else last - by * np.arange(size)[::-1]
        if step is not None:
            raise BadValueError("give at most three of the two ends, the step and the length.")
        return np.linspace(first, last, size)
    if step is None or first == last:
        return first + np.copysign(np.arange(allow(np.floor(abs(last - first) + _COLON_SLACK) + 1)), last - first)
    if by == 0 or (last > first) != (by > 0):
        raise BadValueError(f"steps of {by:g} never lead from {first:g} to {last:g}. Check the sign of `by`.")
    size = allow(np.floor((last - first) / by + _STEP_SLACK) + 1)
    return np.clip(first + by * np.arange(size), min(first, last), max(first, last))


def repeated_places(allow: Allow, size: int, times: Floats, each: int, length: int | None) -> Integers:
    """The places that R's `rep` picks among `size` values."""
    total, counts = size * each, np.trunc(times)
    if length is not None:
        if length and not total:
            raise BadValueError("there is nothing to repeat. Give at least one value, and `each` of 1 or more.")
        return np.arange(allow(length)) % total // each
    if (wrong := ~(counts >= 0) | np.isinf(counts)).any():
        raise BadValueError(f"`times` must be finite and 0 or more, not {counts[wrong][0]:g}.")
    if len(counts) not in (1, total):
        raise BadValueError(f"`times` has {len(counts)} counts for {total} values. Give one, or one for each.")
    wanted = allow(counts[0] * total if len(counts) == 1 else counts.sum())
    places = np.arange(allow(total)) // each
    return np.tile(places, wanted // max(total, 1)) if len(counts) == 1 else places.repeat(counts.astype(int))


def joined_factors(factors: Sequence[Factor]) -> Factor:
    """R's `c` of factors, which stay ordered if all have one order."""
    starts = np.cumsum([0, *(len(factor.levels) for factor in factors)])
    codes = [np.where(f.codes < 0, -1, f.codes + start) for f, start in zip(factors, starts, strict=False)]
    is_ordered = all(factor.is_ordered and factor.levels == factors[0].levels for factor in factors)
    return labelled(np.concatenate(codes), (level for factor in factors for level in factor.levels), is_ordered)


def recoding(
    offered: Sequence[str], labels: Sequence[str | None] | None, excluded: Sequence[str], is_ordered: bool
) -> tuple[tuple[str, ...], Factor]:
    """R's `factor`: the levels that count, and what each becomes. One whose label is None becomes missing."""
    if len(set(offered)) < len(offered):
        raise BadValueError(f"`levels` repeats a level among {listing(offered)}. Give each level once.")
    kept = tuple(itertools.compress(offered, places_in(offered, excluded) < 0) if excluded else offered)
    names = kept if labels is None else labels
    if len(names) == 1 != len(kept):
        names = [f"{names[0]}{number}" for number in range(1, len(kept) + 1)]
    if len(names) != len(kept):
        raise BadValueError(f"`labels` has {len(names)} names for {len(kept)} levels: {listing(kept)}. Give one each.")
    levels = tuple(name for name in dict.fromkeys(names) if name is not None)
    codes: dict[str | None, int] = {name: code for code, name in enumerate(levels)}
    return kept, Factor(np.array([codes.get(name, -1) for name in names], int), levels, is_ordered)


def reference_first(levels: Sequence[str], is_ordered: bool, ref: str | int) -> list[int]:
    """The order in which R's `relevel` puts the levels. A number is a position, counted from 1."""
    if is_ordered:
        raise BadValueError("only an unordered factor has a reference level. Use factor(x, ordered=False) first.")
    first = int(places_in([ref], levels)[0]) if isinstance(ref, str) else ref - 1
    if not 0 <= first < len(levels):
        raise BadValueError(f"{ref!r} is not a level in quotes, or its position. The levels are {listing(levels)}.")
    return [first, *range(first), *range(first + 1, len(levels))]
