"""Linear combinations of a fit's coefficients, with the uncertainty on which its own intervals rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..protocols import Classes, Estimated, Fitted, LinearBasis, coverage_of, model_of
from .simultaneous import adjustment_named, bonferroni, multivariate_t, scheffe
from .wald import covariance_of


@dataclass(frozen=True, eq=False)
class Combinations:
    estimates: Floats
    covariance: Floats
    df: Floats | float

    @classmethod
    def of(cls, fit: Fitted, rows: Floats, vcov: Any) -> "Combinations":
        """The `rows` must leave out the coefficients that have no finite estimate."""
        model, involved = model_of(fit, Estimated, "An interval"), rows.any(axis=0)
        used = rows[:, involved]
        estimates = used @ model.coef.to_numpy()[involved]
        if vcov is not None or not isinstance(model, LinearBasis) or isinstance(model, Classes):
            return cls(estimates, used @ covariance_of(fit, vcov)[np.ix_(involved, involved)] @ used.T, model.test_df)
        corrected = model.corrected  # a root has twice the digits to spare for nearly collinear columns
        root = model.covariance_root if corrected is None else corrected.root
        loadings = used @ model.design.shifts.original_coefficients(root)[involved]
        return cls(estimates, loadings @ loadings.T, model.interval_df(rows))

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
