"""The sums behind robust covariances, for scores whose rows are in partitions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, listing
from ..._support.progress import count_pass
from ...evaluate.binder import Binder
from ...evaluate.expression import Bound, Column, blamed_on
from ...evaluate.workspace import workspace_of
from ...frame.frame import Frame
from ...partitioned.frames import PartitionedFrame, column_names
from ...partitioned.source import DaskSource, not_a_column
from ...protocols import Scores
from ...protocols.capabilities import ScoredInPartitions
from ...tables.decode import holds_integers
from ...tables.values import Factor, is_missing, vector
from .clusters import Spectra, cluster_products, cluster_sums, crossed, require_clusters, spectra_of_products
from .row_keys import key_nodes

Result = TypeVar("Result")
_MOST_PRODUCTS = 2**23  # numbers in the clusters' cross-products, which are gathered in one place
_PARTITIONS_A_SHARE = 8  # of the clusters' sums


@dataclass(frozen=True, eq=False)
class PartitionedScores:
    model: ScoredInPartitions
    rows: PartitionedFrame
    scores_in: Callable[[Frame], Scores]
    basis: Scores  # of no rows

    @classmethod
    def of(cls, model: ScoredInPartitions) -> Self:
        rows, scores_in = cast(PartitionedFrame, model.frame), model.scores_in()
        return cls(model, rows, scores_in, scores_in(rows.empty()))

    @property
    def count(self) -> int:
        return self.model.nobs

    def reduce(self, function: Callable[[Scores], Result], merge: Callable[..., Result]) -> Result:
        scores_in = self.scores_in
        return self.rows.reduce(lambda frame: function(scores_in(frame)), merge)

    def keys(self, cluster: Any) -> list[Bound]:
        given = cluster if isinstance(cluster, list | tuple) else [cluster]
        if not all(isinstance(each, str) for each in given):
            raise not_a_column(["cluster"])
        source = DaskSource(self.rows.table)
        binder = Binder(source, workspace_of(self.model.call.workspace))
        with blamed_on("cluster"):
            keys = [binder.bind(node) for each in given for node in key_nodes(each, self.rows.table.names)]
        if not keys or not all(map(source.partitioned_names, keys)):
            raise not_a_column(["cluster"])
        return keys

    def _by_cluster(
        self, keys: Sequence[Bound], totals: Callable[[Scores, Integers], Floats]
    ) -> Callable[[Frame], Any]:
        """A function that gives a table of a partition's clusters: their keys, and then their `totals`."""
        scores_in = self.scores_in

        def table(frame: Frame) -> pd.DataFrame:
            frame = frame.counted()
            values = {f"key{place}": _identifiers(frame, key) for place, key in enumerate(keys)}
            codes = crossed([pd.factorize(each)[0] for each in values.values()])
            found = pd.DataFrame(totals(scores_in(frame), codes)).rename(columns=str)
            examples = np.unique(codes, return_index=True)[1]
            return found.assign(**{name: each[examples] for name, each in values.items()})

        return table

    def squared_sums(self, keys: Sequence[Bound]) -> tuple[Floats, int]:
        """Dask shuffles the clusters' sums, so that no worker holds them all."""
        rank, names = self.basis.rank, [f"key{place}" for place in range(len(keys))]
        tables = self.rows.lazily(self._by_cluster(keys, cluster_sums), column_names(keys))
        shares = tables.groupby(names).sum(split_out=tables.npartitions // _PARTITIONS_A_SHARE + 1)

        def squares(sums: pd.DataFrame) -> pd.DataFrame:
            values = sums[list(map(str, range(rank)))].to_numpy()
            return pd.DataFrame([[*(values.T @ values).ravel(), float(len(sums))]])

        found = shares.map_partitions(squares, meta=pd.DataFrame(columns=range(rank**2 + 1), dtype=float)).compute()
        count_pass()
        *products, count = found.to_numpy().sum(axis=0)
        return np.reshape(products, (rank, rank)), require_clusters(int(count))

    def spectra(self, keys: Sequence[Bound]) -> list[Spectra]:
        size, names = self.basis.rank + 1, [f"key{place}" for place in range(len(keys))]

        def refuse_many(count: int) -> None:
            if count * size**2 > _MOST_PRODUCTS:
                raise FormulapiError(
                    f"On a Dask DataFrame, a correction for leverage takes up to {_MOST_PRODUCTS // size**2:,} "
                    'clusters of this model. So many need none: pass vcov=vcov_cl(fit, cluster, type="HC1").'
                )

        def products(scores: Scores, codes: Integers) -> Floats:
            refuse_many(codes.max(initial=0))
            return np.concatenate([np.zeros((0, size, size)), *cluster_products(scores, codes)]).reshape(-1, size**2)

        def merged(*tables: pd.DataFrame) -> pd.DataFrame:
            refuse_many(len(joined := pd.concat(tables).groupby(names, as_index=False, sort=False).sum()))
            return joined

        found = self.rows.reduce(self._by_cluster(keys, products), merged, column_names(keys))
        require_clusters(len(found))
        return [spectra_of_products(found[list(map(str, range(size**2)))].to_numpy().reshape(-1, size, size))]


def _identifiers(frame: Frame, key: Bound) -> Integers:
    """Integers that mean the same in every partition. Text is hashed: 10^7 labels collide once in 10^5 tables."""
    if is_missing(value := frame.evaluate(key)).any():
        raise FormulapiError(
            f"`cluster` is missing in the row {listing(frame.rows.index[is_missing(value)][:7])}, which the fit uses. "
            "Fill it in, or fit again without such rows."
        )
    if isinstance(value, Factor):
        return pd.util.hash_array(np.array(value.levels, object)).view(np.int64)[value.codes]
    if isinstance(key, Column) and holds_integers(array := frame.reader.array(key.name)):  # long ones are no floats
        return np.asarray(array if frame.rows.positions is None else array[frame.rows.positions]).astype(np.int64)
    numbers = np.ascontiguousarray(vector(value), float)
    is_whole = (np.abs(numbers) < 2.0**62) & (numbers == np.rint(numbers))
    return np.where(is_whole, np.where(is_whole, numbers, 0).astype(np.int64), numbers.view(np.int64))
