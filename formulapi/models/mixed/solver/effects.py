"""The random effects' model matrix Z, which is never formed, and the parameters of their covariance.

The first factors are each nested in the next. The others are crossed: their effects are numbered level by level, and
are called the rest.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...._support.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Grouped:
    """One factor's part of Z: each row's level, and its values (effects × rows)."""

    codes: Integers
    count: int
    columns: Floats

    @property
    def width(self) -> int:
        return len(self.columns)

    def sums(self, values: Floats) -> Floats:
        """`Z.T @ values`, as effects × levels."""
        return np.array([np.bincount(self.codes, column * values, self.count) for column in self.columns])

    def information(self, weights: Floats | None) -> Floats:
        """The diagonal of `Z.T @ W @ Z`, as effects × levels."""
        return replace(self, columns=self.columns**2).sums(np.ones(1) if weights is None else weights)

    def times(self, effects: Floats) -> Floats:
        """`Z @ effects`."""
        return np.einsum("an,an->n", self.columns, effects.take(self.codes, axis=1))


def spans_of(crossed: Sequence[Grouped]) -> list[slice]:
    ends = itertools.accumulate((factor.count * factor.width for factor in crossed), initial=0)
    return [slice(start, end) for start, end in itertools.pairwise(ends)]


def parents_of(inner: Integers, outer: Integers) -> Integers | None:
    """The outer level of each inner level, from the rows' codes; None if the factors are not nested."""
    parents = np.zeros(inner.max() + 1, np.intp)
    parents[inner] = outer
    return parents if np.array_equal(parents[inner], outer) else None


def nested_chain(codes: Sequence[Integers], effects: Sequence[int]) -> list[int]:
    """The factors, each nested in the next, that have the most effects between them."""
    chains: list[list[int]] = []  # the best that starts at each factor
    for place in sorted(range(len(codes)), key=lambda each: codes[each].max()):
        outer = [chain for chain in chains if parents_of(codes[place], codes[chain[0]]) is not None]
        chains.append([place, *max(outer, key=lambda chain: sum(effects[each] for each in chain), default=[])])
    return max(chains, key=lambda chain: sum(effects[each] for each in chain))


class Roots:
    """The parameters are the entries of a symmetric square root of each term's covariance.

    They need no bounds, and unlike a Cholesky factor's they stay well conditioned at every singular covariance.
    """

    def __init__(self, widths: Sequence[Sequence[int]]) -> None:
        """`widths` are those of each factor's terms."""
        self.count = 0
        self.terms: list[tuple[int, slice]] = []  # each one's factor, and its effects among the factor's
        self._places = [np.full((sum(each),) * 2, -1) for each in widths]
        for factor, each in enumerate(widths):
            for start, end in itertools.pairwise(itertools.accumulate(each, initial=0)):
                self.terms.append((factor, slice(start, end)))
                for a, b in itertools.combinations_with_replacement(range(start, end), 2):
                    self._places[factor][a, b] = self._places[factor][b, a] = self.count
                    self.count += 1
        self._flat = np.concatenate([places.ravel() for places in self._places]) + 1

    def of(self, parameters: Floats) -> list[Floats]:
        """Each factor's root. Any further parameters are ignored."""
        padded = np.append(parameters, 0.0)
        return [padded[places] for places in self._places]

    def by_term(self, parameters: Floats) -> list[Floats]:
        return [parameters[places] for places in self.places()]

    def places(self) -> list[Integers]:
        """For each term, the parameter in each entry of its root."""
        return [self._places[factor][own, own] for factor, own in self.terms]

    def gathered(self, by_root: Sequence[Floats]) -> Floats:
        """The gradient, from the derivatives by each entry of each factor's root."""
        return np.bincount(self._flat, np.concatenate([each.ravel() for each in by_root]))[1:].astype(float)

    def identity(self) -> Floats:
        parameters = np.zeros(self.count)
        for places in self.places():
            parameters[places.diagonal()] = 1
        return parameters

    def positive(self, parameters: Floats, negligible: float = 0.0) -> Floats:
        """Equivalent roots with no negative eigenvalue. Eigenvalues up to `negligible` become zero."""
        found = parameters.copy()
        for places in self.places():
            sizes, axes = np.linalg.eigh(parameters[places])
            found[places] = (axes * np.where(np.abs(sizes) > negligible, np.abs(sizes), 0)) @ axes.T
        return found

    def least(self, parameters: Floats) -> float:
        """The smallest standard deviation of any term, in any direction."""
        return min(float(np.abs(np.linalg.eigvalsh(root)).min()) for root in self.by_term(parameters))
