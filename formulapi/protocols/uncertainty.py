"""The one object on which a fit's standard errors, tests and intervals rest."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, special

from .._support.arrays import Flags, Floats
from ..numerics.degrees_of_freedom import DegreesOfFreedom, Denominator, FixedDf
from ..numerics.linear.aliasing import column_norms
from ..numerics.linear.shifts import Shifts
from ..numerics.linear.triangle import triangle_of

GIVEN_MATRIX = "the given covariance matrix"


class FTest(NamedTuple):
    statistic: float
    numerator_df: float
    denominator_df: float

    @property
    def p_value(self) -> float:
        return f_tail(*self)


def f_tail(statistic: float, numerator_df: float, denominator_df: float) -> float:
    """The p-value of an F statistic."""
    if denominator_df == math.inf:
        return float(special.chdtrc(numerator_df, statistic * numerator_df))
    return float(special.fdtrc(numerator_df, denominator_df, statistic))


def wald_statistic(departures: Floats, covariance: Floats) -> float:
    """The squared length of `departures` in the metric of their covariance; NaN if that is singular."""
    if not len(departures):
        return 0.0
    if not np.isfinite(covariance).all() or not (covariance.diagonal() > 0).all():
        return np.nan
    errors = np.sqrt(covariance.diagonal())
    variances, axes = np.linalg.eigh(covariance / np.outer(errors, errors))
    return float(np.sum(((departures / errors) @ axes) ** 2 / variances)) if variances[0] > 1e-14 else np.nan


class HotellingDf(FixedDf):
    """For a covariance that varies like a Wishart matrix with `value` df: Hotelling's (1931) T² for joint tests."""

    def of_joint_test(self, rows: Floats) -> Denominator:
        df = self.value - len(rows) + 1
        return Denominator(df, df / self.value) if df > 0 else Denominator(math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The covariance of the coefficients, the degrees of freedom of their tests, and the method's name.

    The covariance is given by a `root`, which keeps twice the digits for nearly collinear columns, or else as a
    `matrix`, which need not be positive definite. In the methods, a row is a linear combination of the coefficients.
    """

    df: DegreesOfFreedom
    method: str = ""  # completes "Standard errors and tests use ..."; empty for R's own
    root: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # times its transpose: of the working coefficients
    shifts: Shifts = field(default_factory=Shifts)  # from the working coefficients to the reported ones
    is_finite: Flags | None = None  # which coefficients have a finite estimate, if not all do
    matrix: Floats | None = None
    kind: str | None = None  # of a robust covariance, as the note of a journal table names it

    def with_df(self, df: float | None) -> Self:
        return self if df is None else replace(self, df=FixedDf(df))

    @cached_property
    def _reported_root(self) -> Floats:
        return self.shifts.original_coefficients(self.root)

    @cached_property
    def covariance(self) -> Floats:
        """NaN for the coefficients that have no finite estimate."""
        if self.matrix is not None:
            return self.matrix
        covariance = self._reported_root @ self._reported_root.T
        return covariance if self.is_finite is None else np.where(np.outer(*[self.is_finite] * 2), covariance, np.nan)

    @cached_property
    def standard_errors(self) -> Floats:
        if self.matrix is not None:
            with np.errstate(invalid="ignore"):
                return np.sqrt(self.matrix.diagonal())
        errors = column_norms(self._reported_root.T)
        return errors if self.is_finite is None else np.where(self.is_finite, errors, np.nan)

    @cached_property
    def coefficient_df(self) -> Floats | float:
        return (
            self.df.value if isinstance(self.df, FixedDf) else self.df.of_contrasts(np.eye(len(self.standard_errors)))
        )

    @property
    def least_df(self) -> float:
        """The least df of any coefficient, for a result that has none of its own."""
        return float(np.fmin.reduce(np.append(self.coefficient_df, np.inf)))

    @property
    def is_normal(self) -> bool:
        """Whether the tests are z and chi-squared tests."""
        return isinstance(self.df, FixedDf) and self.df.value == math.inf

    @property
    def note(self) -> list[str]:
        """The line, if any, by which a printout names the method."""
        return [f"Standard errors and tests use {self.method}."] if self.method else []

    @property
    def note_unless_given(self) -> list[str]:
        """The `note`, for a table in which R says nothing of a user's matrix."""
        return [] if self.method == GIVEN_MATRIX and not self.df.name else self.note

    def covariance_of(self, rows: Floats) -> Floats:
        involved = rows.any(axis=0)
        if self.matrix is not None:
            return rows[:, involved] @ self.matrix[np.ix_(involved, involved)] @ rows[:, involved].T
        loadings = rows[:, involved] @ self._reported_root[involved]
        return loadings @ loadings.T

    def wald_statistic(self, rows: Floats, departures: Floats) -> float:
        """Wald's chi-squared for independent rows, whose estimates lie `departures` from the hypothesis."""
        if self.matrix is None and len(rows):
            involved = rows.any(axis=0)
            upper = triangle_of([(rows[:, involved] @ self._reported_root[involved]).T], len(rows))
            if np.isfinite(upper).all() and upper.diagonal().all():
                return float(np.square(linalg.solve_triangular(upper, departures, "T", check_finite=False)).sum())
        return wald_statistic(departures, self.covariance_of(rows))

    def f_test(self, rows: Floats, wald: float) -> FTest:
        """The F test of independent rows that have this Wald statistic."""
        df, scale = self.df.of_joint_test(rows)
        return FTest(scale * wald / len(rows), len(rows), df)
