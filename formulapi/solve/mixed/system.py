"""The penalised least squares of a mixed model, from cross-products that are taken once.

Each level of the first factor is reduced to as many rows as it has effects. These are eliminated level by level,
which leaves a dense system of the other columns: the rest of Z, then any extra ones such as X and the response.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from ...arrays import Floats
from . import stacks
from .coupling import BATCH_NUMBERS, Coupling
from .effects import Grouped

_CANCELLED = 1e-6  # the share of a column left within the levels, below which subtraction loses too many digits


@dataclass(frozen=True, eq=False)
class Products:
    coupling: Coupling
    reduced: Floats  # the first factor's own columns in each level's few rows
    between: Floats  # the other columns in those rows
    within: Floats  # the cross-product of what those rows leave of the other columns

    @classmethod
    def of(cls, factors: Sequence[Grouped], coupling: Coupling, weights: Floats | None, extra: Floats) -> Self:
        """`extra` has a row for each extra column."""
        first, rest = factors[0], coupling.rest
        weighted = first if weights is None else Grouped(first.codes, first.count, first.columns * weights)
        lower = stacks.cholesky(np.array([weighted.sums(column) for column in first.columns]))
        if not coupling.width:
            return cls(coupling, stacks.transposed(lower), np.zeros((first.width, 0)), np.zeros((0, 0)))
        values = np.zeros((first.width, coupling.size))
        for entries, column in zip(coupling.full.T, extra, strict=True):
            values[:, entries] = weighted.sums(column)
        for entries, factor in zip(coupling.met, factors[1:], strict=True):
            for b, column in enumerate(factor.columns):
                values += Grouped(entries + b, coupling.size, weighted.columns).sums(column)
        inverse = stacks.inverse(lower)
        between, total = coupling.mixed(inverse, values), _cross_product(factors, coupling, weights, extra)
        within = total - coupling.gram(between)
        if len(extra) and within[-1, -1] < _CANCELLED * total[-1, -1]:
            slopes = np.einsum("bam,bmc->cam", inverse, between[:, coupling.full])
            direct = _cross_product(factors, coupling, weights, extra - [first.times(each) for each in slopes])
            within[rest:], within[:, rest:] = direct[rest:], direct[:, rest:]
        return cls(coupling, stacks.transposed(lower), between, within)


def _cross_product(factors: Sequence[Grouped], coupling: Coupling, weights: Floats | None, extra: Floats) -> Floats:
    """That of the columns other than the first factor's."""
    rest, others = coupling.rest, list(zip(factors[1:], coupling.spans, strict=True))
    total = np.zeros((coupling.width,) * 2)
    weighted = extra if weights is None else extra * weights
    total[rest:, rest:] = weighted @ extra.T
    for factor, span in others:
        for place, column in enumerate(weighted, rest):
            total[span, place] = total[place, span] = factor.sums(column).T.ravel()
    for (left, rows), (right, columns) in itertools.combinations_with_replacement(others, 2):
        pairs = Grouped(left.codes * right.count + right.codes, left.count * right.count, right.columns)
        sums = np.array([pairs.sums(column if weights is None else column * weights) for column in left.columns])
        block = sums.reshape(left.width, right.width, left.count, right.count).transpose(2, 0, 3, 1)
        total[rows, columns] = block.reshape(left.count * left.width, -1)
        total[columns, rows] = total[rows, columns].T
    return total


class System:
    """The Cholesky factor at given roots of the covariances. Effects are `root @ spherical`.

    Raises LinAlgError where rounding leaves no positive definite system.
    """

    upper: Floats

    def __init__(self, products: Products, roots: Sequence[Floats]) -> None:
        self.products, self.roots, self.coupling = products, roots, products.coupling
        self._scaled = np.einsum("abm,bc->acm", products.reduced, roots[0])
        lower = stacks.root_of_identity_plus(self._scaled)
        self._whitener = stacks.inverse(lower)
        self._between = self.coupling.mixed(self._whitener, products.between)
        self._half = self.scaled(products.within + self.coupling.gram(self._between))
        dense, rest = self.scaled(self._half.T), np.arange(self.coupling.rest)
        dense[rest, rest] += 1
        self.upper, failed = lapack.dpotrf(dense.T, overwrite_a=True) if len(dense) else (dense, 0)
        if failed or not lower.diagonal().all():
            raise np.linalg.LinAlgError
        self.log_determinant = 2 * float(np.log(lower.diagonal()).sum() + np.log(self.upper[rest, rest]).sum())

    def scaled(self, rows: Floats) -> Floats:
        """With the rows of the rest multiplied by their roots."""
        found = np.array(rows, order="C")
        for root, span in zip(self.roots[1:], self.coupling.spans, strict=True):
            if len(root) == 1:
                found[span] *= root.item()
            else:
                by_level = found[span].reshape((span.stop - span.start) // len(root), len(root), -1)
                by_level[:] = root @ by_level
        return found

    def inverse(self, size: int) -> Floats:
        """That of the dense system's first `size` columns, with zeros for the others."""
        found = np.zeros(self.upper.shape)
        if size:
            triangle = lapack.dpotri(self.upper[:size, :size])[0]
            found[:size, :size] = triangle + triangle.T
            found[range(size), range(size)] /= 2
        return found

    @cached_property
    def rest_inverse(self) -> Floats:
        return self.inverse(self.coupling.rest)

    @cached_property
    def _own(self) -> Floats:
        return stacks.product(self._whitener, self.products.reduced)

    @cached_property
    def _pulls(self) -> Floats:
        """The first factor's products with the other columns, in the metric of its own covariance."""
        return self.coupling.mixed(stacks.transposed(self._own), self._between)

    @cached_property
    def _first_inverse(self) -> Floats:
        """The covariance of each level's spherical effects, given all other coefficients."""
        root = stacks.inverse(stacks.root_of_identity_plus(stacks.transposed(self._scaled)))
        return stacks.product(stacks.transposed(root), root)

    def _first_covariance(self) -> Floats:
        return np.einsum("ab,bcm,cd->adm", self.roots[0], self._first_inverse, self.roots[0])

    def slopes(self, weighting: Floats) -> list[Floats]:
        """By each root, the derivative of the first factor's log determinant plus `sum(weighting * dense system)`."""
        by_covariance = np.einsum("abm,acm->bc", self._own, self._own)
        if len(weighting):
            scaled = self.scaled(self.scaled(weighting).T)
            for a, b in itertools.combinations_with_replacement(range(len(by_covariance)), 2):
                by_covariance[a, b] -= np.einsum("ij,ij", scaled, self.coupling.cross(self._pulls[a], self._pulls[b]))
                by_covariance[b, a] = by_covariance[a, b]
        found = [2 * by_covariance @ self.roots[0]]
        for root, span in zip(self.roots[1:], self.coupling.spans, strict=True):
            shape = len(weighting), -1, len(root)
            left, right = self._half[:, span].reshape(shape), weighting[:, span].reshape(shape)
            found.append(2 * np.einsum("cja,cjb->ab", left, right))
        return found

    def _split(self, rest: Floats) -> list[Floats]:
        pairs = zip(self.roots[1:], self.coupling.spans, strict=True)
        return [rest[span].reshape(-1, len(root)).T for root, span in pairs]

    def spherical(self, combination: Floats) -> list[Floats]:
        """The spherical effects, from the `combination` of the dense system's columns that is their residual."""
        first = self.roots[0] @ self.coupling.times(self._pulls, self.scaled(combination))
        return [first, *self._split(-combination)]

    def solve(self, right: Sequence[Floats]) -> list[Floats]:
        """The spherical effects for any right side, if there are no extra columns."""
        first = np.einsum("abm,bm->am", self._first_inverse, right[0])
        if not self.coupling.rest:
            return [first]
        pulled = self.scaled(self.coupling.transposed_times(self._pulls, self.roots[0] @ right[0]))
        rest = lapack.dpotrs(self.upper, np.concatenate([each.T.ravel() for each in right[1:]]) - pulled)[0]
        moved, *others = self.spherical(-rest)
        return [first + moved, *others]

    def _covariances(self) -> tuple[Floats, Floats, Floats]:
        """Given the extra columns' coefficients: of each first level's effects, of them with the rest, of the rest."""
        rest, gains = self.scaled(self.scaled(self.rest_inverse).T), self.roots[0] @ self.roots[0] @ self._pulls
        if not self.coupling.rest:
            return self._first_covariance(), gains, rest
        across = self.coupling.sampled(gains, rest)
        return self._first_covariance() + self.coupling.by_level(across, gains), -across, rest

    def conditional_covariances(self) -> list[Floats]:
        """For each factor, those of each level's effects."""
        first, _, rest = self._covariances()
        places = [each.astype(int) for each in self._split(np.arange(len(rest), dtype=float))]
        return [first, *(rest[each[:, None], each] for each in places)]

    def leverages(self, factors: Sequence[Grouped]) -> Floats:
        """The conditional variance of the random part of each row that the products came from."""
        (first, across, rest), own = self._covariances(), factors[0]
        found = np.einsum("an,abn,bn->n", own.columns, first.take(own.codes, axis=2), own.columns)
        others = [
            (span.start + factor.codes * factor.width + b, entries + b, column)
            for factor, span, entries in zip(factors[1:], self.coupling.spans, self.coupling.met, strict=True)
            for b, column in enumerate(factor.columns)
        ]
        for places, entries, column in others:
            found += 2 * column * np.einsum("an,an->n", own.columns, across[:, entries])
            found += column * sum(rest[places, other] * values for other, _, values in others)
        return found

    def error_variances(self, factors: Sequence[Grouped], fixed: Floats) -> Floats:
        """Those of predictions for any rows, from the errors in all effects together. The response's column is last."""
        own, gains = factors[0], self.roots[0] @ self.roots[0] @ self._pulls
        found = np.einsum("an,abn,bn->n", own.columns, self._first_covariance().take(own.codes, axis=2), own.columns)
        size, step = self.coupling.width - 1, max(1, BATCH_NUMBERS // self.coupling.width)
        for start in range(0, len(found) if size else 0, step):
            rows = slice(start, start + step)
            left = -self.coupling.rows(gains, own.codes[rows], own.columns[:, rows])
            left[:, self.coupling.rest : size] += fixed[rows]
            for factor, span in zip(factors[1:], self.coupling.spans, strict=True):
                places = span.start + factor.codes[rows] * factor.width + np.arange(factor.width)[:, None]
                left[np.arange(len(left)), places] += factor.columns[:, rows]
            whitened = lapack.dtrtrs(self.upper[:size, :size], self.scaled(left.T)[:size], trans=1)[0]
            found[rows] += np.square(whitened).sum(axis=0)
        return found
