"""The elimination of one nested factor's effects, level by level, in time that is linear in the levels.

It is one step of a multifrontal Cholesky factorisation (Duff and Reid 1983). The covariances go back down the same
steps, by the recurrence of Takahashi, Fagan and Chen (1973).
"""

import itertools
from functools import cached_property

import numpy as np

from ...._support.arrays import Floats
from . import stacks
from .products import Blocks, Products, outer_products


class Elimination:
    """The later columns are those of the outer factors, and the dense ones. Effects are `root @ spherical`."""

    def __init__(self, products: Products, root: Floats) -> None:
        self.products, self.root, self.coupling = products, root, products.coupling
        self._scaled = np.einsum("abm,bc->acm", products.reduced, root)
        lower = stacks.root_of_identity_plus(self._scaled)
        if not (pivots := lower.diagonal()).all():
            raise np.linalg.LinAlgError
        self.log_determinant = 2 * float(np.log(pivots).sum())
        self._whitener = stacks.inverse(lower)
        self._between = self.coupling.mixed(self._whitener, products.between)

    def complement(self) -> Blocks:
        """The Schur complement: the later columns' cross-products, once this factor is eliminated."""
        within = self.products.within
        dense = within.dense + self.coupling.gram(self._between)
        if self.coupling.outer is None:
            return Blocks.of_dense(dense)
        added = Blocks(*outer_products(self.coupling, self._outer, self._between), dense).lifted(self.coupling)
        return Blocks(within.nested + added.nested, within.coupled + added.coupled, dense)

    @cached_property
    def _own(self) -> Floats:
        return stacks.product(self._whitener, self.products.reduced)

    @cached_property
    def _outer(self) -> Floats:
        return stacks.product(self._whitener, self.products.outer)

    @cached_property
    def with_outer(self) -> Floats:
        """The factor's products with the outer factors' columns, in the metric of its own covariance."""
        return stacks.product(stacks.transposed(self._own), self._outer)

    @cached_property
    def with_dense(self) -> Floats:
        """The factor's products with the dense columns, in the metric of its own covariance."""
        return self.coupling.mixed(stacks.transposed(self._own), self._between)

    @cached_property
    def spherical_covariance(self) -> Floats:
        """The covariance of each level's spherical effects, given all later coefficients."""
        root = stacks.inverse(stacks.root_of_identity_plus(stacks.transposed(self._scaled)))
        return stacks.product(stacks.transposed(root), root)

    @cached_property
    def covariance(self) -> Floats:
        return _congruent(self.root, self.spherical_covariance)

    def _by_level(self, later: Blocks) -> tuple[Floats, Floats]:
        """The outer factor's blocks, repeated for each level that they hold."""
        return later.nested.take(self.coupling.parents, axis=2), later.coupled.take(self.coupling.outer_entries, axis=1)

    def gradient(self, later: Blocks) -> Floats:
        """By the root, the derivative of the log determinant plus `sum(later * complement)`."""
        found = np.einsum("abm,acm->bc", self._own, self._own)
        for a, b in itertools.combinations_with_replacement(range(len(found) * bool(self.coupling.width)), 2):
            found[a, b] -= np.einsum("ij,ij", later.dense, self.coupling.cross(self.with_dense[a], self.with_dense[b]))
            found[b, a] = found[a, b]
        if self.coupling.outer is not None:
            nested, coupled = self._by_level(later)
            weighted = stacks.product(self.with_outer, nested) + 2 * self.coupling.by_level(self.with_dense, coupled)
            through_outer = np.einsum("abm,cbm->ac", weighted, self.with_outer)
            found -= (through_outer + through_outer.T) / 2
        return 2 * found @ self.root

    def covariances(self, later: Blocks) -> Blocks:
        """The joint covariance of this factor's effects and the later coefficients, from that of the latter."""
        coupling, variance = self.coupling, self.root @ self.root
        gains = variance @ self.with_dense
        with_dense = -coupling.sampled(gains, later.dense)
        if coupling.outer is None:
            return Blocks(self.covariance - coupling.by_level(with_dense, gains), with_dense, later.dense)
        (nested, coupled), outer_gains = self._by_level(later), np.einsum("ab,bcm->acm", variance, self.with_outer)
        with_dense -= coupling.mixed(outer_gains, coupled)
        with_outer = -stacks.product(outer_gains, nested) - coupling.by_level(gains, coupled)
        own = self.covariance - coupling.by_level(with_dense, gains)
        own -= stacks.product(with_outer, stacks.transposed(outer_gains))
        rows = np.hstack([own, with_outer]), np.hstack([stacks.transposed(with_outer), nested])
        return Blocks(np.vstack(rows), np.vstack([with_dense, coupled]), later.dense)


def _congruent(root: Floats, stack: Floats) -> Floats:
    return np.einsum("ab,bcm->acm", root, np.einsum("bcm,cd->bdm", stack, root))
