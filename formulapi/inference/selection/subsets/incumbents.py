"""The best subsets found so far, and the exact arithmetic that scores them."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...._support.arrays import Floats
from ....numerics.linear.axes import householder_triangle

Subset = frozenset[int]


class Incumbents:
    """The `count` best subsets found so far of each size up to `most`.

    `columns` are the candidates and then the response, each of length 1 or 0, so a residual sum is a share of 1.
    """

    def __init__(self, columns: Floats, most: int, count: int) -> None:
        self.columns, self.most, self.count = columns, most, count
        self.width = columns.shape[1] - 1
        self.best: list[dict[Subset, float]] = [{} for _ in range(most + 1)]
        # What a subset of each size must beat. None is wanted of size 0, or beyond `most`.
        self.to_beat = np.full(self.width + 3, -np.inf)
        self.to_beat[1 : most + 1] = np.inf

    def offer(self, subset: Subset, residual_sum: float) -> None:
        if residual_sum < self.to_beat[size := len(subset)]:
            best = self.best[size]
            best.setdefault(subset, residual_sum)
            if len(best) > self.count:
                del best[max(reversed(best), key=best.__getitem__)]
            if len(best) == self.count:
                self.to_beat[size] = max(best.values())

    def offer_each(self, sums: Floats, subset_at: Callable[[int], Subset]) -> None:
        """Subsets of one size, with exact sums."""
        for place in np.argsort(sums, kind="stable")[: self.count].tolist():
            self.offer(subset_at(place), sums[place])

    def check(self, subset: Subset) -> None:
        """Score a subset afresh, and offer it."""
        if subset not in self.best[len(subset)]:
            self.offer(subset, self.triangle(sorted(subset))[-1, -1] ** 2)

    def triangle(self, chosen: Iterable[int]) -> Floats:
        """The triangular factor of some candidates and the response."""
        return householder_triangle(self.columns[:, [*chosen, -1]])

    def ranked(self) -> Sequence[Subset]:
        """The subsets by size, and then best first."""
        return [subset for best in self.best for subset in sorted(best, key=best.__getitem__)]
