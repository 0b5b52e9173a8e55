"""The meat of clustered covariances: scores summed within clusters, then squared."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...protocols import Scores, sum_of_squares

_TABLE_NUMBERS = 2**22  # beyond this, the clusters' sums are not all held at once
_FULL_LEVERAGE = 1e-10  # the slack of a direction that one cluster alone determines


def clustered_meat(scores: Scores, keys: Sequence[Integers], type: str, cadjust: bool, multi0: bool) -> Floats:
    """Add each way of clustering, and correct for their overlaps (Cameron, Gelbach and Miller 2011)."""
    meat = np.zeros((scores.rank, scores.rank))
    small_sample = (len(scores) - 1) / (len(scores) - scores.rank) if type == "HC1" else 1
    for size in range(1, len(keys) + 1):
        for chosen in itertools.combinations(keys, size):
            if multi0 and size == len(keys) > 1:
                part = sum_of_squares(scores.blocks(), scores.rank)
            else:
                part = small_sample * _one_way(scores, _crossed(chosen), type, cadjust)
            meat += part if size % 2 else -part
    return meat


def _crossed(keys: Sequence[Integers]) -> Integers:
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        codes = pd.factorize(codes * (int(key.max()) + 1) + key)[0]
    return codes


def _one_way(scores: Scores, codes: Integers, type: str, cadjust: bool) -> Floats:
    count = int(np.count_nonzero(np.bincount(scores.pick(codes))))
    if count < 2:
        raise FormulapiError("`cluster` has the same value in all the fit's rows. At least two clusters are needed.")
    adjustment = count / (count - 1) if cadjust else 1
    if type in ("HC2", "HC3"):
        sums = _corrected_sums(scores, codes, 0.5 if type == "HC2" else 1)
        return sum_of_squares(sums, scores.rank) * adjustment * (count - 1) / count
    return sum_of_squares(_sums(scores, codes), scores.rank) * adjustment


def _sums(scores: Scores, codes: Integers) -> Iterator[Floats]:
    count = int(codes.max()) + 1
    if count * scores.rank > _TABLE_NUMBERS:
        scores = scores.in_order(np.argsort(codes, kind="stable"))
        yield from _run_totals(scores.blocks(), scores.pick(codes), np.add.reduceat)
        return
    table, codes = np.zeros((scores.rank, count)), scores.pick(codes)
    for rows, block in scores.placed_columns(scores.residuals):
        for totals, column in zip(table, block.T, strict=True):
            np.add.at(totals, codes[rows], column)
    yield table.T


def _run_totals(
    blocks: Iterator[Floats], codes: Integers, total: Callable[[Floats, Integers], Floats]
) -> Iterator[Floats]:
    """The totals of the runs of equal `codes`. `total` gives those within a block, from where they start."""
    start, unfinished = 0, None
    for block in blocks:
        end = start + len(block)
        totals = total(block, np.flatnonzero(np.diff(codes[start:end], prepend=-1)))
        if unfinished is not None:
            totals[0] += unfinished
        continues = end < len(codes) and codes[end] == codes[end - 1]
        start, unfinished = end, totals[-1] if continues else None
        yield totals[:-1] if continues else totals


def _corrected_sums(scores: Scores, codes: Integers, power: float) -> Iterator[Floats]:
    """Each cluster's sum with its residuals times (I - H)^-power (Bell and McCaffrey 2002).

    For the cluster's rows Q of the orthonormal columns, H is QQ', and Q'(I - QQ')^-power equals
    (I - Q'Q)^-power Q', which needs no matrix as large as the cluster.
    """
    scores = scores.in_order(np.argsort(codes, kind="stable"))
    residuals, size = scores.residuals, max(1, _TABLE_NUMBERS // (scores.rank + 1) ** 2)

    def with_residuals() -> Iterator[Floats]:
        for rows, block in scores.placed_columns():
            joined = np.column_stack([block, residuals[rows]])
            yield from np.split(joined, range(size, len(block), size))

    def cross_products(block: Floats, starts: Integers) -> Floats:
        return np.array([run.T @ run for run in np.split(block, starts[1:])])

    for products in _run_totals(with_residuals(), scores.pick(codes), cross_products):
        leverages, axes = np.linalg.eigh(products[:, :-1, :-1])
        slack = np.where(1 - leverages > _FULL_LEVERAGE, 1 - leverages, np.inf)
        along = np.einsum("gij,gi->gj", axes, products[:, :-1, -1]) / slack**power
        yield np.einsum("gij,gj->gi", axes, along)
