"""Degrees of freedom of t and F tests, when the covariance of the coefficients is itself estimated."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from .._support.arrays import Floats


class Denominator(NamedTuple):
    """Wald's statistic over its rank, times `scale`, is referred to F with `df` in the denominator."""

    df: float
    scale: float = 1.0


class DegreesOfFreedom(ABC):
    """A method for df. Each row of an argument is a linear combination of the coefficients."""

    name: ClassVar[str] = ""  # as a table of means prints it

    @abstractmethod
    def of_contrasts(self, rows: Floats) -> Floats:
        """The df of each row's t statistic."""

    @abstractmethod
    def of_joint_test(self, rows: Floats) -> Denominator:
        """The reference distribution of the test of several independent rows."""


@dataclass(frozen=True)
class FixedDf(DegreesOfFreedom):
    """One df for every test; infinite for z and chi-squared tests."""

    value: float

    def of_contrasts(self, rows: Floats) -> Floats:
        return np.full(len(rows), float(self.value))

    def of_joint_test(self, rows: Floats) -> Denominator:
        return Denominator(self.value)


@dataclass(frozen=True, eq=False)
class LeastDf(DegreesOfFreedom):
    """Each coefficient has its own df, and a test has the least among those that it involves."""

    values: Floats

    def of_contrasts(self, rows: Floats) -> Floats:
        is_involved = np.abs(rows) > 1e-10 * np.abs(rows).max(axis=1, keepdims=True, initial=0)
        return np.asarray(np.where(is_involved, self.values, self.values.max(initial=0)).min(axis=1, initial=np.inf))

    def of_joint_test(self, rows: Floats) -> Denominator:
        return Denominator(float(self.of_contrasts(rows).min(initial=np.inf)))


@dataclass(frozen=True, eq=False)
class AtMost(DegreesOfFreedom):
    """Another method's df, for statistics that also rest on a variance with `most` df."""

    method: DegreesOfFreedom
    most: float

    def of_contrasts(self, rows: Floats) -> Floats:
        return np.minimum(self.method.of_contrasts(rows), self.most)

    def of_joint_test(self, rows: Floats) -> Denominator:
        found = self.method.of_joint_test(rows)
        return found._replace(df=min(found.df, self.most))


NORMAL = FixedDf(math.inf)
_TOLERABLE_SIZE = 0.08


def excess_size(assumed_df: float, df: Floats | float, error_ratio: Floats | float) -> str:
    """How often the worst of some 5% t tests rejects, if that is far too often; else nothing.

    The statistics have Student's distribution with `df` once their standard errors are multiplied by `error_ratio`.
    """
    critical = special.stdtrit(min(assumed_df, 1e15), 0.975)
    size = np.fmax.reduce(np.append(2 * special.stdtr(df, -critical / error_ratio), 0))
    return f"a 5% test rejects about {size:.0%} of true hypotheses" if size > _TOLERABLE_SIZE else ""


def matching_df(log_variance_variance: Floats) -> Floats:
    """Satterthwaite's (1946) df: those of a sample variance whose logarithm is as uncertain."""
    with np.errstate(divide="ignore"):
        return np.clip(2 / log_variance_variance, 1, 1e15)


@dataclass(frozen=True, eq=False)
class Satterthwaite(DegreesOfFreedom):
    """Giesbrecht and Burns's (1985) df, from the derivatives of the covariance by the variance parameters.

    Both are whitened: the coefficients have the covariance `root @ root.T`, which moves by
    `root @ derivatives[i] @ root.T` for one standard error of the i-th of some uncorrelated parameters.
    """

    root: Floats
    derivatives: Floats

    name = "satterthwaite"

    def gradients(self, whitened: Floats) -> Floats:
        """The gradient of the log variance of each row of `rows @ root`; zero for a row of zeros."""
        lengths = np.hypot.reduce(whitened, axis=1, initial=np.finfo(float).tiny)
        units, found = whitened / lengths[:, None], np.empty((len(whitened), len(self.derivatives)))
        for column, derivative in zip(found.T, self.derivatives, strict=True):
            np.einsum("ij,ij->i", units @ derivative, units, out=column)
        return found

    def of_contrasts(self, rows: Floats) -> Floats:
        return matching_df(np.square(self.gradients(rows @ self.root)).sum(axis=1))

    def of_joint_test(self, rows: Floats) -> Denominator:
        """Fai and Cornelius (1996): F has the mean of the squared t statistics of the principal components."""
        dfs = self.of_contrasts(np.linalg.svd(rows @ self.root, full_matrices=False)[0].T @ rows)
        if np.allclose(dfs, dfs[0], rtol=1e-6):
            return Denominator(float(dfs.mean()))
        if dfs.min() <= 2:
            return Denominator(2.0)
        total = float(np.sum(dfs / (dfs - 2)))
        return Denominator(2 * total / (total - len(dfs)))


class KenwardRoger(Satterthwaite):
    """Kenward and Roger (1997). One contrast has Satterthwaite's df."""

    name = "kenward-roger"

    def inflation(self, curvature: Floats) -> Floats:
        """The whitened adjusted covariance (section 2); `curvature` is the whitened sum of W_ij Q_ij."""
        stacked = self.derivatives.reshape(len(self.derivatives) * len(curvature), len(curvature))
        return np.eye(len(curvature)) + 2 * (curvature - stacked.T @ stacked)

    def of_joint_test(self, rows: Floats) -> Denominator:
        """The scale and df that match two moments of the statistic (section 4), in the paper's symbols."""
        basis, q = np.linalg.qr((rows @ self.root).T)[0], len(rows)
        projected = basis.T @ self.derivatives @ basis
        a1, a2 = np.square(np.trace(projected, axis1=1, axis2=2)).sum(), np.square(projected).sum()
        by_mean = Denominator(float(matching_df(a2 / q)))
        if math.isclose(a1, q * a2, rel_tol=1e-9) or a2 < 1e-12:  # an exact F test, where the formulas reduce to this
            return by_mean
        b, g = (a1 + 6 * a2) / (2 * q), ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
        c1, c2, c3 = np.array([g, q - g, q + 2 - g]) / (3 * q + 2 * (1 - g))
        with np.errstate(all="ignore"):
            rho = ((1 - a2 / q) / (1 - c2 * b)) ** 2 * (1 + c1 * b) / (1 - c3 * b) / q
            df = 4 + (q + 2) / (q * rho - 1)
            scale = df * (1 - a2 / q) / (df - 2)
        return Denominator(float(df), float(scale)) if df > 2 and 0 < scale < math.inf else by_mean  # no such moments
