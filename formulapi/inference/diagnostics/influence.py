"""Case-deletion diagnostics in closed form (Belsley, Kuh and Welsch 1980; for a glm, Pregibon 1981).

As in R, rows of weight zero are left out of the results, and na.exclude keeps the places of missing rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.pandas_objects import index_of
from ...numerics.linear.aliasing import column_norms
from ...protocols import Regression, Scores, model_of

Standardized = Literal["deviance", "pearson", "sd.1", "predictive"]


@dataclass(frozen=True, eq=False)
class Influence:
    """The measures as arrays over the rows of the fit's frame."""

    model: Regression

    @cached_property
    def _scores(self) -> Scores:
        return self.model.scores()

    @cached_property
    def hat(self) -> Floats:
        return self._scores.leverages()

    @cached_property
    def hat_complement(self) -> Floats:
        """One minus the leverage; NaN where leaving the row out loses a coefficient."""
        return np.where(self.hat < 1, 1 - self.hat, np.nan)

    @cached_property
    def deleted_sigma(self) -> Floats:
        """The residual standard deviation without each row."""
        return self.spread_without_each(self.model.deviance_residuals)

    def _over_hat_complement(self, values: Floats) -> Floats:
        quotient = values / self.hat_complement
        return np.where(np.isnan(quotient), 0, quotient)

    def spread_without_each(self, residuals: Floats) -> Floats:
        squares = residuals**2
        remaining = np.maximum(squares.sum() - self._over_hat_complement(squares), 0)
        return np.sqrt(remaining / (self.model.df_residual - 1 if self.model.df_residual > 1 else np.nan))

    def standardized(self, type: str = "deviance") -> Floats:
        residuals = self.model.pearson_residuals if type == "pearson" else self.model.deviance_residuals
        return _ratio(residuals, np.sqrt(self.model.dispersion * self.hat_complement))

    def studentized(self) -> Floats:
        deviance = self.model.deviance_residuals
        # For lm both residuals are the same, and this is residual / sqrt(1 - hat) (Williams 1987).
        size = np.sign(deviance) * np.sqrt(
            deviance**2 + self.hat * self.model.pearson_residuals**2 / self.hat_complement
        )
        return size if self.model.has_fixed_dispersion else _ratio(size, self.deleted_sigma)

    def cooks_distance(self) -> Floats:
        return _ratio(self.standardized("pearson") ** 2 * self.hat, self.hat_complement * self.model.rank)

    def deleted_residuals(self) -> Floats:
        """Each residual over its standard deviation, with the scale estimated without its row."""
        return _ratio(self.model.deviance_residuals, self.deleted_sigma * np.sqrt(self.hat_complement))

    def coefficient_changes(self) -> Floats:
        found, weights = self.model.predictor.factorization, self.model.working_weights
        changes = self._scores.whole_matrix.times(found.root @ found.original_root[found.kept].T)
        press_residuals = self._over_hat_complement(self.model.deviance_residuals)
        changes *= (press_residuals if weights is None else press_residuals * np.sqrt(weights))[:, None]
        return changes

    def scaled_coefficient_changes(self) -> Floats:
        found = self.model.predictor.factorization
        errors = np.outer(self.deleted_sigma, column_norms(found.original_root[found.kept].T))
        return _ratio(self.coefficient_changes(), errors)

    def fitted_changes(self) -> Floats:
        return self.deleted_residuals() * np.sqrt(self.hat / self.hat_complement)

    def covariance_ratios(self) -> Floats:
        df = self.model.df_residual
        return 1 / (self.hat_complement * ((df - 1 + self.deleted_residuals() ** 2) / df) ** self.model.rank)

    @property
    def coefficient_names(self) -> list[str]:
        predictor = self.model.predictor
        return [predictor.design.column_names[column] for column in predictor.factorization.kept]

    def reported(self, values: Floats, missing: ArrayLike = np.nan) -> tuple[Floats, pd.Index]:
        """A copy of the values in the rows that results have, and those rows' labels."""
        frame = self.model.frame
        padded, index = frame.rows.padded(values, missing)
        if frame.weighted_count == len(frame):
            return padded, index
        is_counted = frame.rows.padded(frame.weights)[0] != 0
        return padded[is_counted], index[is_counted]

    def labelled(self, values: Floats, missing: float = np.nan) -> Any:
        """A Series, or a DataFrame with a column for each estimated coefficient."""
        if values.ndim == 1:
            return pd.Series(*self.reported(values, missing), copy=False)
        return pd.DataFrame(*self.reported(values, missing), index_of(self.coefficient_names), copy=False)


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient = numerator / denominator
    return np.where(np.isinf(quotient), np.nan, quotient)


def _influence(fit: Any, purpose: str) -> Influence:
    return Influence(model_of(fit, Regression, purpose))


def hat_values(model: Any) -> pd.Series:
    """The leverage of each row of an lm or glm: R's `hatvalues`.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.hat_values(fp.lm("dist ~ speed", fp.data("cars"))).sum().round(6))
    2.0
    """
    influence = _influence(model, "hat_values")
    return influence.labelled(influence.hat, missing=0)


def rstandard(model: Any, *, type: Standardized = "deviance") -> pd.Series:
    """Residuals divided by their own standard deviations.

    Parameters
    ----------
    model : fit from lm, aov or glm
    type : {"deviance", "pearson", "sd.1", "predictive"}
        The first three are the same for lm. "predictive" gives the leave-one-out residuals.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.rstandard(fp.lm("dist ~ speed", fp.data("cars"))).max().round(3))
    2.919
    """
    influence = _influence(model, "rstandard")
    type = choose("type", type, get_args(Standardized))
    if type == "predictive":
        return influence.labelled(influence.model.deviance_residuals / influence.hat_complement)
    return influence.labelled(influence.standardized(type))


def rstudent(model: Any) -> pd.Series:
    """Standardized residuals, each with the scale estimated from the other rows.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.rstudent(fp.lm("dist ~ speed", fp.data("cars"))).max().round(3))
    3.185
    """
    influence = _influence(model, "rstudent")
    return influence.labelled(influence.studentized())


def studres(object: Any) -> pd.Series:
    """`rstudent` of the last weighted regression of a fit, as in R's MASS. For lm the two are the same.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.studres(fp.lm("dist ~ speed", fp.data("cars"))).max().round(3))
    3.185
    """
    influence = _influence(object, "studres")
    residuals = influence.model.pearson_residuals
    return influence.labelled(
        _ratio(residuals, influence.spread_without_each(residuals) * np.sqrt(influence.hat_complement))
    )


def cooks_distance(model: Any) -> pd.Series:
    """Cook's (1977) distance: how far all the coefficients move when each row is left out.

    Examples
    --------
    >>> import formulapi as fp
    >>> int(fp.cooks_distance(fp.lm("dist ~ speed", fp.data("cars"))).idxmax())
    48
    """
    influence = _influence(model, "cooks_distance")
    return influence.labelled(influence.cooks_distance())


def dffits(model: Any) -> pd.Series:
    """The change in each fitted value, in standard errors, when its row is left out.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.dffits(fp.lm("dist ~ speed", fp.data("cars")))[48].round(3))
    0.9
    """
    influence = _influence(model, "dffits")
    return influence.labelled(influence.fitted_changes())


def dfbeta(model: Any) -> pd.DataFrame:
    """The change in the coefficients: each one minus its value with each row left out.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.dfbeta(fp.lm("dist ~ speed", fp.data("cars"))).loc[48, "speed"].round(3))
    0.293
    """
    influence = _influence(model, "dfbeta")
    return influence.labelled(influence.coefficient_changes(), missing=0)


def dfbetas(model: Any) -> pd.DataFrame:
    """`dfbeta` in standard errors, with the scale estimated without each row.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.dfbetas(fp.lm("dist ~ speed", fp.data("cars"))).loc[48, "speed"].round(3))
    0.769
    """
    influence = _influence(model, "dfbetas")
    return influence.labelled(influence.scaled_coefficient_changes(), missing=0)


def covratio(model: Any) -> pd.Series:
    """The factor by which the determinant of the covariance changes when each row is left out.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.covratio(fp.lm("dist ~ speed", fp.data("cars")))[48].round(3))
    0.762
    """
    influence = _influence(model, "covratio")
    return influence.labelled(influence.covariance_ratios())
