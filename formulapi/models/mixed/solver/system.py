"""The penalised least squares of a mixed model.

The nested factors are eliminated level by level, from the innermost out. That leaves a dense system of the other
columns: the crossed factors' effects, then any extra ones such as X and the response.
"""

import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Floats, Integers
from . import stacks
from .coupling import BATCH_NUMBERS
from .effects import Grouped
from .elimination import Elimination
from .products import Blocks, Products, nested_columns


class System:
    """The Cholesky factor at given roots of the covariances. Effects are `root @ spherical`.

    Raises LinAlgError where rounding leaves no positive definite system.
    """

    upper: Floats

    def __init__(self, products: Products, roots: Sequence[Floats]) -> None:
        self.products, self.roots, self.coupling = products, roots, products.coupling
        self._steps = [Elimination(products, roots[0])]
        while (outer := (step := self._steps[-1]).coupling.outer) is not None:
            self._steps.append(Elimination(Products.reducing(outer, step.complement()), roots[len(self._steps)]))
        self._crossed = list(zip(roots[len(self._steps) :], self.coupling.spans, strict=True))
        self._half = self.scaled(step.complement().dense)
        dense, rest = self.scaled(self._half.T), np.arange(self.coupling.rest)
        dense[rest, rest] += 1
        self.upper, failed = lapack.dpotrf(dense.T, overwrite_a=True) if len(dense) else (dense, 0)
        if failed:
            raise np.linalg.LinAlgError
        self.log_determinant = 2 * float(np.log(self.upper[rest, rest]).sum())
        self.log_determinant += sum(each.log_determinant for each in self._steps)

    def scaled(self, rows: Floats) -> Floats:
        """The matrix, with the crossed effects' rows multiplied by their roots."""
        found = np.array(rows, order="C")
        for root, span in self._crossed:
            if len(root) == 1:
                found[span] *= root.item()
            else:
                by_level = found[span].reshape((span.stop - span.start) // len(root), len(root), -1)
                by_level[:] = root @ by_level
        return found

    def inverse(self, size: int) -> Floats:
        """The inverse of the dense system's first `size` columns, with zeros for the others."""
        found = np.zeros(self.upper.shape)
        if size:
            triangle = lapack.dpotri(self.upper[:size, :size])[0]
            found[:size, :size] = triangle + triangle.T
            found[range(size), range(size)] /= 2
        return found

    @cached_property
    def rest_inverse(self) -> Floats:
        return self.inverse(self.coupling.rest)

    def _covariances(self, weighting: Floats, innermost: int = 0) -> list[Blocks]:
        """The covariance blocks of each nested factor from the `innermost` out, and last the dense `weighting`."""
        found = [Blocks.of_dense(self.scaled(self.scaled(weighting).T))]
        for step in self._steps[innermost:][::-1]:
            found.insert(0, step.covariances(found[0]))
        return found

    def gradients(self, weighting: Floats) -> list[Floats]:
        """By each root, the derivative of the nested factors' log determinant plus `sum(weighting * dense system)`."""
        found = [step.gradient(later) for step, later in zip(self._steps, self._covariances(weighting, 1), strict=True)]
        for root, span in self._crossed:
            shape = len(weighting), -1, len(root)
            left, right = self._half[:, span].reshape(shape), weighting[:, span].reshape(shape)
            found.append(2 * np.einsum("cja,cjb->ab", left, right))
        return found

    def _split(self, rest: Floats) -> list[Floats]:
        return [rest[span].reshape(-1, len(root)).T for root, span in self._crossed]

    def spherical(self, combination: Floats, starts: Sequence[Floats] | None = None) -> list[Floats]:
        """The spherical effects, from the `combination` of the dense system's columns that is their residual.

        `starts` are the nested factors' effects where all later coefficients are zero.
        """
        found, dense, outer = self._split(-combination), self.scaled(combination), None
        for place, step in reversed(list(enumerate(self._steps))):
            products = step.coupling.times(step.with_dense, dense)
            if outer is not None:
                outer = outer.take(step.coupling.parents, axis=1)
                products -= stacks.times(step.with_outer, outer)
            found.insert(0, step.root @ products + (0 if starts is None else starts[place]))
            if place:
                outer = step.root @ found[0] if outer is None else np.vstack([step.root @ found[0], outer])
        return found

    def solve(self, right: Sequence[Floats]) -> list[Floats]:
        """The spherical effects for any right side, if there are no extra columns."""
        starts, dense = [], np.zeros(self.coupling.rest)
        carried: Floats = np.zeros((sum(len(step.root) for step in self._steps), 1))  # from the inner levels
        for step, own in zip(self._steps, right, strict=False):
            own, carried = own - step.root @ carried[: len(own)], carried[len(own) :]
            starts.append(stacks.times(step.spherical_covariance, own))
            if self.coupling.rest:
                dense += step.coupling.transposed_times(step.with_dense, step.root @ own)
            if step.coupling.outer is not None:
                carried = carried + stacks.times(stacks.transposed(step.with_outer), step.root @ own)
                carried = stacks.summed(carried, step.coupling.parents, step.coupling.outer.levels)
        if self.coupling.rest:
            crossed = np.concatenate([each.T.ravel() for each in right[len(starts) :]])
            dense = lapack.dpotrs(self.upper, crossed - self.scaled(dense))[0]
        return self.spherical(-dense, starts) if len(right) > 1 else starts

    def conditional_covariances(self) -> list[Floats]:
        """The covariance of each level's effects, by factor, given the extra columns' coefficients."""
        *blocks, last = self._covariances(self.rest_inverse)
        found = [each.nested[: len(root), : len(root)] for each, root in zip(blocks, self.roots, strict=False)]
        places = [each.astype(int) for each in self._split(np.arange(len(last.dense), dtype=float))]
        return [*found, *(last.dense[each[:, None], each] for each in places)]

    def leverages(self, factors: Sequence[Grouped]) -> Floats:
        """The conditional variance of the random part of each row that the products came from."""
        (nested, coupled, rest), coupling = self._covariances(self.rest_inverse)[0], self.coupling
        own = nested_columns(factors, coupling)
        found = np.einsum("an,abn,bn->n", own, nested.take(factors[0].codes, axis=2), own)
        others = [
            (span.start + factor.codes * factor.width + b, entries + b, column)
            for factor, span, entries in zip(factors[coupling.depth :], coupling.spans, coupling.met, strict=True)
            for b, column in enumerate(factor.columns)
        ]
        for places, entries, column in others:
            found += 2 * column * np.einsum("an,an->n", own, coupled[:, entries])
            found += column * sum(rest[places, other] * values for other, _, values in others)
        return found

    def error_variances(self, factors: Sequence[Grouped], fixed: Floats) -> Floats:
        """The variances of any rows' prediction errors (Henderson 1975). The response's column is last."""
        found, sources = self._nested_variances(factors)
        size, batch = self.coupling.width - 1, max(1, BATCH_NUMBERS // self.coupling.width)
        for start in range(0, len(found) if size else 0, batch):
            rows = slice(start, start + batch)
            left = -np.asarray(
                sum(step.coupling.rows(step.with_dense, codes[rows], own[:, rows]) for step, codes, own in sources)
            )
            left[:, self.coupling.rest : size] += fixed[rows]
            for factor, span in zip(factors[self.coupling.depth :], self.coupling.spans, strict=True):
                places = span.start + factor.codes[rows] * factor.width + np.arange(factor.width)[:, None]
                left[np.arange(len(left)), places] += factor.columns[:, rows]
            whitened = lapack.dtrtrs(self.upper[:size, :size], self.scaled(left.T)[:size], trans=1)[0]
            found[rows] += np.square(whitened).sum(axis=0)
        return found

    def _nested_variances(
        self, factors: Sequence[Grouped]
    ) -> tuple[Floats, list[tuple[Elimination, Integers, Floats]]]:
        """The nested factors' share of `error_variances`, and the levels and multiples that reach the dense columns.

        A new row need not be nested as the fitted ones were, so each of its levels takes its own path outwards.
        """
        found = np.zeros(len(factors[0].codes))
        sources: list[tuple[Elimination, Integers, Floats]] = []
        paths: list[tuple[Integers, Floats]] = []  # levels, with the columns of the factors that are still to come
        for step, factor in zip(self._steps, factors, strict=False):
            own = factor.width
            paths.append((factor.codes, np.pad(factor.columns, ((0, step.products.outer.shape[1]), (0, 0)))))
            for (codes, left), (others, right) in itertools.product(paths, repeat=2):
                shared = np.einsum("an,abn,bn->n", left[:own], step.covariance.take(codes, axis=2), right[:own])
                found += shared * (codes == others)
            for place, (codes, columns) in enumerate(paths):
                sources.append((step, codes, multiples := step.root @ step.root @ columns[:own]))
                if step.coupling.outer is not None:
                    moved = stacks.times(stacks.transposed(step.with_outer).take(codes, axis=2), multiples)
                    paths[place] = step.coupling.parents[codes], columns[own:] - moved
        return found, sources
