"""Gathers the members that have the same columns into arrays, for a solver that takes them all at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._support.arrays import Flags, Floats, Integers
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.prepare import Reading
from ...design.variables import survey
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...frame.rows import Rows
from ...tables.values import Factor, Value

BATCH_NUMBERS = 2**19  # a member with more is fitted alone, in blocks


class Batch(NamedTuple):
    """Each array has a row for each member, or one that they share. Rows of weight zero pad the shorter members."""

    members: Integers
    design: Design
    frame: Frame  # the members' rows in turn, with the padding
    is_row: Flags
    columns: Floats
    weights: Floats
    offset: Floats

    @property
    def nobs(self) -> Integers:
        return np.broadcast_to(np.count_nonzero(self.weights, axis=1), len(self.members))

    def shaped(self, values: Floats) -> Floats:
        """A value for each row of the frame, by member."""
        return values.reshape(self.is_row.shape)


class Solved(NamedTuple):
    """What each member's own fit has. Only the regular members' numbers mean anything."""

    is_regular: Flags
    working: Floats  # the coefficients of the shifted columns
    roots: Floats  # of their covariance
    df: Floats  # of their tests
    sigma: Floats
    eta: Floats
    residuals: Floats
    statistics: Callable[[], dict[str, np.ndarray]]  # the columns of `glance`


def criteria(logliks: Floats, count: int, deviances: Floats, df: Integers, nobs: Integers) -> dict[str, np.ndarray]:
    """The last columns of `glance`, and the `count` of parameters."""
    aic, bic = (penalty * count - 2 * logliks for penalty in (2, np.log(nobs)))
    likelihood = {"log_lik": logliks, "aic": aic, "bic": bic, "parameter_count": np.full(len(logliks), count)}
    return {**likelihood, "deviance": deviances, "df_residual": df, "nobs": nobs}


class BatchSolver(ABC):
    reading: Reading
    is_least_squares: bool

    def mean_of(self, eta: Floats) -> Floats:
        return eta

    @abstractmethod
    def solve(self, call: ModelCall, batch: Batch) -> Solved: ...


def batches_of(reading: Reading, call: ModelCall, frame: Frame, owners: Integers, is_shared: bool) -> Iterator[Batch]:
    """`owners` are the members of the frame's rows, or -1. If `is_shared`, they differ only in their response."""
    order = by_owner(owners)[np.count_nonzero(owners < 0) :]
    if not len(order):
        return
    starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
    members, sizes = owners[order[starts]], np.diff(starts, append=len(order))
    for alike in _with_same_levels(frame, order, sizes):
        rows = order[np.arange(sizes[alike].sum()) + np.repeat(starts[alike] - _firsts(sizes[alike]), sizes[alike])]
        with suppress(FormulapiError):  # each of them then gives its own error
            design = reading.design(call, frame.recipe, survey(with_own_levels(frame.take(rows))))
            for chunk in _of_like_size(alike, sizes, len(design.column_names)):
                steps = np.arange(sizes[chunk].max())
                is_row = steps < sizes[chunk, None]
                places = order[starts[chunk, None] + steps * is_row]
                yield _batch(members[chunk], design, frame.take(places.ravel()), is_row, is_shared)


def by_owner(owners: Integers) -> Integers:
    """The stable order of codes from -1. Short integers sort by radix, several times faster."""
    return np.argsort(owners.astype(np.min_scalar_type(-2 - owners.max(initial=0))), kind="stable")


def with_own_levels(frame: Frame) -> Frame:
    """A frame to build columns from. Where levels are nested in the groups, each must not pay for those of all."""
    if not any(isinstance(store, Factor) and len(store.levels) > len(frame) for store in frame.stores.values()):
        return frame

    def dropped(value: Value) -> Value:
        if not isinstance(value, Factor):
            return value
        used, codes = np.unique(value.codes, return_inverse=True)
        return replace(value, codes=codes, levels=tuple(value.levels[code] for code in used.tolist()))

    stores = {label: dropped(frame.value(label)) for label in frame.stores}
    return replace(frame, stores=stores, rows=Rows(pd.RangeIndex(len(frame))))


def _firsts(sizes: Integers) -> Integers:
    return np.cumsum(sizes) - sizes


def _batch(members: Integers, design: Design, frame: Frame, is_row: Flags, is_shared: bool) -> Batch:
    size = is_row.shape[1]
    matrix = model_matrix(design, with_own_levels(frame.take(np.arange(size)) if is_shared else frame)).dense()
    weights = frame.weights_or_ones.reshape(-1, size) * is_row
    offset = np.zeros((1, size)) if frame.offset is None else frame.offset.reshape(-1, size)
    weights = weights[:1] if (weights == weights[0]).all() else weights
    return Batch(members, design, frame, is_row, matrix.reshape(-1, size, matrix.shape[1]), weights, offset)


def _with_same_levels(frame: Frame, order: Integers, sizes: Integers) -> list[Integers]:
    """The sets of members in which each factor has the same levels, and so the same columns."""
    values = [frame.value(label) for label, store in frame.stores.items() if isinstance(store, Factor)]
    patterns, owners = np.zeros(len(sizes), int), np.repeat(np.arange(len(sizes)), sizes)
    for factor in (value for value in [frame.response, *values] if isinstance(value, Factor)):
        count = len(factor.levels)
        whose, levels = np.divmod(np.sort(pd.unique(owners * count + factor.codes[order])), count)
        ends, found = np.cumsum(np.bincount(whose)).tolist(), levels.tolist()
        keys, numbers = zip(patterns.tolist(), [0, *ends], ends, strict=False), dict[tuple[int, ...], int]()
        patterns = np.array([numbers.setdefault((so_far, *found[a:b]), len(numbers)) for so_far, a, b in keys])
    return np.split(np.argsort(patterns, kind="stable"), np.cumsum(np.bincount(patterns))[:-1])


def _of_like_size(members: Integers, sizes: Integers, width: int) -> Iterator[Integers]:
    """Chunks that need little padding, without the members that are too small or too large for a batch."""
    members = members[(sizes[members] > width) & (sizes[members] * width < BATCH_NUMBERS) & (width > 0)]
    members = members[np.argsort(sizes[members], kind="stable")]
    ordered, start = sizes[members], 0
    while start < len(members):
        longest = ordered[start] * 3 // 2 + 8
        end = min(int(ordered.searchsorted(longest, "right")), start + max(BATCH_NUMBERS // (longest * width), 1))
        yield members[start:end]
        start = end
