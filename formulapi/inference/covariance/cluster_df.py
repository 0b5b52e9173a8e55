"""Degrees of freedom for the CR2 covariance, under a working model of independent weighted errors.

In orthonormal columns let S be a cluster's cross-product, and M = S (I - S)^(-1/2). The estimated variance of a
contrast c is a quadratic form in normal errors, whose matrix has c'Sc for one cluster and -c'M M'c for a pair. One
contrast gets Satterthwaite's df from its first two moments (Bell and McCaffrey 2002). Several get the df of the Wishart
distribution with the same total variance, in Hotelling's test: the HTZ test of Pustejovsky and Tipton (2018).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from ..._support.arrays import Floats
from ...numerics.degrees_of_freedom import DegreesOfFreedom, Denominator
from ...protocols.uncertainty import HotellingDf
from .clusters import TABLE_NUMBERS, Spectra

_FEW_COLUMNS = 32  # up to here the fourth moments of the columns are worth holding
_LEAST_SLACK = 1e-4  # a leverage nearer to 1 would cancel over half the digits of those moments
_MOST_OPERATIONS = 1e10  # for the sum over pairs of clusters
_HEAVY_SLACK = 0.95  # a cluster is heavy from a leverage of 5%
_LEAST_SEEN = 0.9  # of a variance; with less of it in the residuals, a 95% interval covers under 94%


@dataclass(frozen=True, eq=False)
class BellMcCaffrey(DegreesOfFreedom):
    """`root` maps the orthonormal basis to the coefficients. A contrast that rests on one cluster alone gets NaN."""

    root: Floats
    spectra: Sequence[Spectra]

    def of_contrasts(self, rows: Floats) -> Floats:
        units = rows @ self.root
        units /= np.hypot.reduce(units, axis=1, initial=np.finfo(float).tiny)[:, None]
        seen = np.einsum("ri,ri->r", units @ self._expectation, units)
        with np.errstate(divide="ignore", invalid="ignore"):
            df = np.maximum(2 * seen**2 / self._total_variances(units[:, :, None]), 1)
        return np.where(units.any(axis=1), np.where(seen > _LEAST_SEEN, df, np.nan), np.inf)

    def of_joint_test(self, rows: Floats) -> Denominator:
        basis, count = np.linalg.qr((rows @ self.root).T)[0], len(rows)
        seen, axes = np.linalg.eigh(basis.T @ self._expectation @ basis)
        if count > self._cluster_count or not seen[0] > _LEAST_SEEN:
            return Denominator(math.nan, math.nan)
        variance = self._total_variances((basis @ axes / np.sqrt(seen))[None]).item()
        return HotellingDf(max(count * (count + 1) / variance, 1)).of_joint_test(rows)

    def moments_only(self) -> dict[str, Any] | None:
        """All that the df depend on, in a size that does not grow with the clusters; None for many columns."""
        sums = {"count": self._cluster_count, "second": self._expectation, "fourth": self._moments}
        return None if self._moments is None else {"root": self.root, **sums}

    @classmethod
    def of_moments(cls, root: Floats, count: int, second: Floats, fourth: Floats) -> Self:
        found = cls(root, ())
        vars(found).update(_cluster_count=count, _expectation=second, _moments=fourth)
        return found

    @cached_property
    def _cluster_count(self) -> int:
        return sum(len(each.axes) for each in self.spectra)

    @cached_property
    def _expectation(self) -> Floats:
        """The mean of the meat: the identity, less the directions that one cluster alone determines."""
        flat = (each.axes.reshape(-1, self.root.shape[1]) for each in self.spectra)
        return np.asarray(sum(axes.T @ axes for axes in flat))

    def _total_variances(self, contrasts: Floats) -> Floats:
        """For each matrix of contrasts in columns, the summed variances of the entries of its estimated covariance."""
        (_, width, count), clusters = contrasts.shape, self._cluster_count
        method: Callable[[Floats], Floats]
        if self._moments is not None:
            numbers, method = width**2, partial(_by_moments, self._moments)
        elif _has_few_pairs(clusters, contrasts):
            numbers, method = clusters * width * count, self._by_pairs
        else:
            numbers, method = max(each.slack.size for each in self.spectra) * count, self._by_leverage
        size = max(1, TABLE_NUMBERS // numbers)
        return np.concatenate([method(part) for part in np.split(contrasts, range(size, len(contrasts), size))])

    @cached_property
    def _moments(self) -> Floats | None:
        """The total variance as a quadratic form in cc', whose cost does not grow with the clusters."""
        width = self.root.shape[1]
        if width > min(_FEW_COLUMNS, self._cluster_count) or any(s.slack.min() < _LEAST_SLACK for s in self.spectra):
            return None
        upper, places = np.triu_indices(width), np.zeros((width, width), int)
        places[upper] = places.T[upper] = np.arange(len(upper[0]))
        sums = np.zeros((3, len(upper[0]), len(upper[0])))
        for axes, slack, _, dependence in self.spectra:
            each_factors = np.ones_like(slack) * dependence**0.5, slack**-0.5, 1 / slack - 1  # S, M, MM
            for total, factors in zip(sums, each_factors, strict=True):
                entries = (axes.swapaxes(1, 2) @ (axes * factors[:, :, None]))[:, upper[0], upper[1]]
                total += entries.T @ entries
        own, halves, repeated = sums[:, places][:, :, :, places]
        pairs = np.tensordot(halves, halves, ((1, 3), (1, 3))).swapaxes(1, 2)
        moments = own + pairs - repeated
        return (moments + np.moveaxis(moments, 0, 3)).reshape(width**2, width**2)

    def _by_pairs(self, contrasts: Floats) -> Floats:
        total, parts = np.zeros(len(contrasts)), []
        for axes, slack, _, dependence in self.spectra:
            along = _along(axes, contrasts)
            total += _own_variances(along * np.expand_dims(dependence**0.25, -1))
            parts.append(np.einsum("rgkq,gki->rgqi", along / np.sqrt(slack)[:, :, None], axes, optimize=True))
        loadings = np.ascontiguousarray(np.concatenate(parts, axis=1))
        size, clusters, count, width = loadings.shape
        for later in range(1, clusters):
            products = loadings[:, :later].reshape(size, later * count, width) @ loadings[:, later].swapaxes(1, 2)
            blocks = products.reshape(size, later, count, count)
            total += 2 * (np.einsum("rgst,rgts->r", blocks, blocks) + np.square(np.einsum("rgss->rg", blocks)).sum(1))
        return total

    def _upper_bound(self, contrasts: Floats) -> Floats:
        """The form is at most the diagonal one of c'S(I - S)^(-1)c, and tends to it as the leverages fall."""
        parts = (_along(s.axes, contrasts) * np.sqrt(s.dependence**0.5 / s.slack)[:, :, None] for s in self.spectra)
        return np.asarray(sum(map(_own_variances, parts)))

    def _by_leverage(self, contrasts: Floats) -> Floats:
        """The bound is loose for a heavy cluster, but those are few, and so are summed by pairs."""
        marks = [each.slack.min(axis=1) < _HEAVY_SLACK for each in self.spectra]
        if not (count := sum(int(mark.sum()) for mark in marks)) or not _has_few_pairs(count, contrasts):
            return self._upper_bound(contrasts)
        pairs = list(zip(self.spectra, marks, strict=True))
        heavy = replace(self, spectra=[each.take(is_heavy) for each, is_heavy in pairs])
        light = replace(
            self, spectra=[each._replace(dependence=each.dependence * ~mark[:, None]) for each, mark in pairs]
        )
        return heavy._by_pairs(contrasts) + light._upper_bound(contrasts)


@dataclass(frozen=True, eq=False)
class LeastDf(DegreesOfFreedom):
    """The least df of one or more ways of clustering."""

    ways: Sequence[BellMcCaffrey]

    name = "bell-mccaffrey"

    def of_contrasts(self, rows: Floats) -> Floats:
        return np.asarray(np.min([way.of_contrasts(rows) for way in self.ways], axis=0))

    def of_joint_test(self, rows: Floats) -> Denominator:
        tests = [way.of_joint_test(rows) for way in self.ways]
        return tests[np.argmin([test.df for test in tests])]


def _by_moments(moments: Floats, contrasts: Floats) -> Floats:
    squares = (contrasts @ contrasts.swapaxes(1, 2)).reshape(len(contrasts), len(moments))
    return np.einsum("ri,ri->r", squares @ moments, squares)


def _has_few_pairs(clusters: int, contrasts: Floats) -> bool:
    _, width, count = contrasts.shape
    return clusters**2 * width * max(width, count**2) <= _MOST_OPERATIONS


def _along(axes: Floats, contrasts: Floats) -> Floats:
    return np.einsum("gki,riq->rgkq", axes, contrasts, optimize=True)


def _own_variances(along: Floats) -> Floats:
    """The sum over the clusters of tr(P)² + tr(P²), where P is the cross-product of a cluster's matrix."""
    squared_traces = np.square(np.einsum("rgkq,rgkq->rg", along, along)).sum(axis=1)
    if 1 in along.shape[2:]:
        return 2 * squared_traces
    tall = along if along.shape[2] > along.shape[3] else along.swapaxes(2, 3)
    return squared_traces + np.square(tall.swapaxes(2, 3) @ tall).sum(axis=(1, 2, 3))
