"""The meat of clustered covariances: scores summed within clusters, then squared."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from ..._support.arrays import Flags, Floats, Integers
from ..._support.errors import FormulapiError
from ...protocols import Scored, Scores, sum_of_squares
from .row_keys import row_keys

Key = TypeVar("Key")
Result = TypeVar("Result")
TABLE_NUMBERS = 2**22  # beyond this, the clusters' sums are not all held at once
_FULL_LEVERAGE = 1e-10  # the slack of a direction that one cluster alone determines


class Spectra(NamedTuple):
    """The eigenvectors of some clusters' blocks of the hat matrix; the first index is the cluster's.

    A direction of leverage 1 has a zero axis, as in the generalized inverse of Pustejovsky and Tipton (2018).
    """

    axes: Floats  # each eigenvector times the cluster's rows of the orthonormal columns
    slack: Floats  # one less the eigenvalue
    residuals: Floats  # each eigenvector times the cluster's residuals
    dependence: Floats | float = 1.0  # inflates the variance of a cluster's term, for absorbed effects that it shares

    def take(self, clusters: Flags) -> "Spectra":
        """Without the residuals."""
        dependence = np.broadcast_to(self.dependence, self.slack.shape)
        return Spectra(self.axes[clusters], self.slack[clusters], self.residuals[:0], dependence[clusters])

    def sums(self, power: float) -> Floats:
        """The clusters' scores with their residuals times (I - H)^-power (Bell and McCaffrey 2002)."""
        return np.einsum("gki,gk->gi", self.axes, self.residuals / self.slack**power)


class ScoreRows(Protocol[Key]):
    """The scores of a fit, in memory or in partitions. A `Key` is one way of clustering them."""

    @property
    def basis(self) -> Scores: ...

    @property
    def count(self) -> int: ...

    def reduce(self, function: Callable[[Scores], Result], merge: Callable[..., Result]) -> Result: ...

    def keys(self, cluster: Any) -> list[Key]: ...

    def squared_sums(self, keys: Sequence[Key]) -> tuple[Floats, int]:
        """The cross-product of the sums of the clusters that the keys form together, and their number."""

    def spectra(self, keys: Sequence[Key]) -> Iterable[Spectra]: ...


@dataclass(frozen=True, eq=False)
class ScoresInMemory:
    model: Scored
    basis: Scores

    @property
    def count(self) -> int:
        return len(self.basis)

    def reduce(self, function: Callable[[Scores], Result], merge: Callable[..., Result]) -> Result:
        return function(self.basis)

    def keys(self, cluster: Any) -> list[Integers]:
        if cluster is None:
            return [np.arange(len(self.model.frame))]
        return row_keys(self.model.call, self.model.frame.rows, cluster, "cluster")

    def squared_sums(self, keys: Sequence[Integers]) -> tuple[Floats, int]:
        count = _cluster_count(self.basis, codes := crossed(keys))
        return sum_of_squares(_sums(self.basis, codes), self.basis.rank), count

    def spectra(self, keys: Sequence[Integers]) -> Iterable[Spectra]:
        return cluster_spectra(self.basis, crossed(keys))


def clustered_meat(rows: ScoreRows[Key], keys: Sequence[Key], type: str, cadjust: bool, multi0: bool) -> Floats:
    """Add each way of clustering, and correct for their overlaps (Cameron, Gelbach and Miller 2011)."""
    rank = rows.basis.rank
    meat, small_sample = np.zeros((rank, rank)), (rows.count - 1) / (rows.count - rank) if type == "HC1" else 1
    for size in range(1, len(keys) + 1):
        for chosen in itertools.combinations(keys, size):
            if multi0 and size == len(keys) > 1:
                part = rows.reduce(lambda scores: sum_of_squares(scores.blocks(), rank), lambda *each: np.sum(each, 0))
            else:
                part = small_sample * _one_way(rows, chosen, type, cadjust)
            meat += part if size % 2 else -part
    return meat


def crossed(keys: Sequence[Integers]) -> Integers:
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        codes = pd.factorize(codes * (int(key.max(initial=0)) + 1) + key)[0]
    return codes


def _cluster_count(scores: Scores, codes: Integers) -> int:
    return require_clusters(int(np.count_nonzero(np.bincount(scores.pick(codes)))))


def require_clusters(count: int) -> int:
    if count < 2:
        raise FormulapiError("`cluster` has the same value in all the fit's rows. At least two clusters are needed.")
    return count


def _one_way(rows: ScoreRows[Key], keys: Sequence[Key], type: str, cadjust: bool) -> Floats:
    if type not in ("HC2", "HC3"):
        meat, count = rows.squared_sums(keys)
        return meat * (count / (count - 1) if cadjust else 1)
    meat, count = np.zeros((rows.basis.rank,) * 2), 0
    for each in rows.spectra(keys):
        sums = each.sums(0.5 if type == "HC2" else 1)
        meat, count = meat + sums.T @ sums, count + len(sums)
    return meat * (1 if cadjust else (count - 1) / count)


def cluster_sums(scores: Scores, codes: Integers) -> Floats:
    """A row for each code, where all rows count and the codes have no gaps."""
    return np.concatenate(list(_sums(scores, codes)))


def cluster_products(scores: Scores, codes: Integers) -> Iterator[Floats]:
    """Batches of the clusters' cross-products, in the order of their codes."""
    batch = max(1, TABLE_NUMBERS // (scores.rank + 1) ** 2)
    return _cross_products(scores.in_order(np.argsort(codes, kind="stable")), codes, batch)


def _sums(scores: Scores, codes: Integers) -> Iterator[Floats]:
    count = int(codes.max(initial=-1)) + 1
    if count * scores.rank > TABLE_NUMBERS:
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


def cluster_spectra(scores: Scores, codes: Integers) -> Iterator[Spectra]:
    """Batches of clusters. Their rows Q give QQ' or Q'Q, whichever is smaller, as both have the same eigenvalues."""
    _cluster_count(scores, codes)
    rows, rank = scores.pick(np.arange(len(codes))), scores.rank
    sizes = np.minimum(np.bincount(codes[rows])[codes[rows]], rank + 1)
    ordered, ends = rows[np.lexsort((codes[rows], sizes))], np.cumsum(np.bincount(sizes, minlength=rank + 2))
    batch = max(1, TABLE_NUMBERS // (rank + 1) ** 2)
    for size in range(1, rank + 1):
        for start in range(ends[size - 1], ends[size], size * batch):
            part = scores.in_order(ordered[start : min(start + size * batch, ends[size])])
            columns = np.vstack(list(part.columns())).reshape(-1, size, rank)
            leverages, vectors = np.linalg.eigh(columns @ columns.swapaxes(1, 2))
            residuals = np.einsum("gik,gi->gk", vectors, part.residuals.reshape(-1, size))
            yield _spectra(vectors.swapaxes(1, 2) @ columns, leverages, residuals)
    if ends[rank] < len(rows):
        yield from map(spectra_of_products, _cross_products(scores.in_order(ordered[ends[rank] :]), codes, batch))


def spectra_of_products(products: Floats) -> Spectra:
    leverages, vectors = np.linalg.eigh(products[:, :-1, :-1])
    lengths = np.sqrt(np.maximum(leverages, 1e-30))
    residuals = np.einsum("gik,gi->gk", vectors, products[:, :-1, -1]) / lengths
    return _spectra(vectors.swapaxes(1, 2) * lengths[:, :, None], leverages, residuals)


def _spectra(axes: Floats, leverages: Floats, residuals: Floats) -> Spectra:
    is_free = 1 - leverages > _FULL_LEVERAGE
    return Spectra(axes * is_free[:, :, None], np.where(is_free, 1 - leverages, 1), residuals)


def _cross_products(scores: Scores, codes: Integers, batch: int) -> Iterator[Floats]:
    """Batches of the cross-products of each run of equal codes: of the columns, and then the residuals."""
    residuals, size = scores.residuals, batch * (scores.rank + 1)

    def with_residuals() -> Iterator[Floats]:
        for rows, block in scores.placed_columns():
            yield from np.split(np.column_stack([block, residuals[rows]]), range(size, len(block), size))

    def of_runs(block: Floats, starts: Integers) -> Floats:
        return np.array([run.T @ run for run in np.split(block, starts[1:])])

    return filter(len, _run_totals(with_residuals(), scores.pick(codes), of_runs))
