"""Linear combinations of a fit's coefficients, with their intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support.arrays import Floats
from ..protocols import Estimated, Uncertainty, coverage_of
from .simultaneous import adjustment_named, bonferroni, multivariate_t, scheffe


@dataclass(frozen=True, eq=False)
class Combinations:
    estimates: Floats
    covariance: Floats
    df: Floats | float

    @classmethod
    def of(cls, model: Estimated, rows: Floats, uncertainty: Uncertainty) -> "Combinations":
        """The `rows` must leave out the coefficients that have no finite estimate."""
        involved = rows.any(axis=0)
        estimates = rows[:, involved] @ model.coef.to_numpy()[involved]
        return cls(estimates, uncertainty.covariance_of(rows), uncertainty.df.of_contrasts(rows))

    def take(self, places: list[int]) -> "Combinations":
        df = self.df[places] if isinstance(self.df, np.ndarray) else self.df
        return Combinations(self.estimates[places], self.covariance[np.ix_(places, places)], df)

    @property
    def standard_errors(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.sqrt(self.covariance.diagonal())

    def limits(self, level: float, simultaneous: Any = None, seed: Any = None) -> tuple[Floats, Floats]:
        coverage, count = coverage_of("confidence", level), len(self.estimates)
        match adjustment_named(simultaneous):
            case "bonferroni":
                coverage = bonferroni(coverage, count)
            case "scheffe":
                coverage = scheffe(coverage, count)
            case "mvt":
                coverage = multivariate_t(coverage, count, lambda: self.covariance, seed)
        return coverage.around(self.estimates, self.standard_errors, self.df)[1:]
