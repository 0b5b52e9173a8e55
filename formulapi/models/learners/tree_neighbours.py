"""Weighted quantiles of the rows that share a forest's leaves (Meinshausen 2006).

quantile-forest's own follow the weights only as far as scikit-learn draws its bootstrap by them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ..._support.arrays import Floats

_ROWS_IN_BLOCK = 2_000


class Neighbours:
    """In each tree, a training row counts as its weight over the number of rows in its leaf."""

    def __init__(self, forest: Any, inputs: Floats, target: Floats, weights: Floats) -> None:
        order = np.argsort(target)
        self._forest, self._target = forest, target[order]
        self._starts = np.cumsum([0, *(tree.tree_.node_count for tree in forest.estimators_)])
        members = self._leaves(inputs[order])
        shares = members.multiply(weights[order, None]).multiply(1 / np.maximum(members.sum(axis=0), 1))
        self._shares = shares.T.tocsr()

    def quantiles(self, inputs: Floats, probabilities: Sequence[float]) -> Floats:
        """A row for each of `inputs`, and a column for each probability."""
        found = []
        for first in range(0, len(inputs), _ROWS_IN_BLOCK):
            near = (self._leaves(inputs[first : first + _ROWS_IN_BLOCK]) @ self._shares).sorted_indices()
            for start, end in zip(near.indptr[:-1], near.indptr[1:], strict=True):
                mass = near.data[start:end].cumsum()
                found.append(near.indices[start + mass.searchsorted(np.multiply(probabilities, mass[-1]))])
        return self._target[np.array(found)]

    def _leaves(self, inputs: Floats) -> Any:
        """For each row, a 1 at its leaf in each tree."""
        nodes = self._forest.apply(inputs) + self._starts[:-1]
        rows = np.arange(0, nodes.size + 1, nodes.shape[1])
        return sparse.csr_array((np.ones(nodes.size), nodes.ravel(), rows), (len(nodes), self._starts[-1]))
