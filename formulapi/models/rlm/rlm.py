"""Robust regression, with the printouts of `rlm` in R's MASS package."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..._support.caller import warn
from ...design.prepare import prepare
from ...fits.estimated import DesignFit
from ...fits.regression import ShownResiduals, residual_text, shown_residuals
from ...frame.call import record
from ...frame.recipe import NaAction
from ...inference.anova.nested_tests import wald_test
from ...inference.anova.wald_tables import wald_anova
from ...inference.wald import correlation_of, uncertainty_of, value_columns
from ...report.layout import Grid
from ...report.numbers import format_number
from ...report.printout import Part
from ...report.summaries import CoefficientSummary, correlation_parts, missing_note, value_row
from ...report.tables import AnovaTable, rounded_grid
from .model import RobustModel
from .psi import setting_of


def rlm(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    psi: Any = None,
    k: float | None = None,
    a: float | None = None,
    b: float | None = None,
    c: float | None = None,
    init: Literal["ls", "lts"] | None = None,
    maxit: int | None = None,
    acc: float = 1e-4,
    subset: Any = None,
    na_action: NaAction | None = None,
    method: Literal["M", "MM"] = "M",
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> "RobustFit":
    """Fit a linear model in which rows with large residuals count for less, as `rlm` of R's MASS package does.

    Parameters
    ----------
    formula, data, weights, subset, na_action, contrasts, env
        As for `lm`. The weights are inverse variances.
    psi : {"huber", "bisquare", "hampel"}, optional
        By default Huber's, which bounds a row's influence. The others give gross outliers no weight at all.
    k, a, b, c : float, optional
        The tuning constants: `k` for Huber's (1.345), `c` for the bisquare (4.685), and `a`, `b` and `c` for Hampel's.
    init : {"ls", "lts"}, optional
        Start from least squares, the default, or from least trimmed squares.
    maxit, acc : optional
        The most iterations, and the relative change in the residuals at which to stop.
    method : {"M", "MM"}
        "MM" (Yohai 1987) also resists outliers in the predictors: the bisquare, from an S-estimate and with its scale.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.rlm("stack.loss ~ .", fp.data("stackloss")).coef.round(2).tolist()
    [-41.03, 0.83, 0.93, -0.13]
    """
    call = record(rlm, locals())
    model = RobustModel.estimate(call, *prepare(call), setting_of(call))
    if model.is_exact:
        warn("Most rows lie exactly on the fit, so its scale is zero and no test holds. Use lm, or glm for counts.")
    return RobustFit(model)


class RobustFit(DesignFit):
    """The result of `rlm`. Its prediction intervals are conformal."""

    _model: RobustModel

    @property
    def s(self) -> float:
        """The robust scale of the residuals; the same as `sigma`."""
        return self.sigma

    @property
    def w(self) -> pd.Series:
        """The weight that each row's residual earned it, from 0 to 1."""
        found = np.full(len(self._model.frame), np.nan)
        found[self._model.frame.counted_rows] = self._model.by_row
        return self._by_row(found)

    @property
    def deviance(self) -> float:
        """The weighted sum of squares of the residuals."""
        return self._model.deviance

    def anova(self, *others: Self) -> AnovaTable:
        """Wald F tests by the robust standard errors: of the terms in sequence, or of this fit and nested `others`."""
        if others:
            return wald_test(self, *others)
        return wald_anova(self._model)

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> "RobustSummary":
        """R's summary, which has no p-values; `tidy` has them. `vcov` and `correlation` are as for a linear model."""
        model, uncertainty = self._model, uncertainty_of(self, vcov)
        return RobustSummary(
            call=self.call.text(),
            names=list(model.design.column_names),
            columns=value_columns(self, uncertainty),
            _method_note=uncertainty.note,
            sigma=self.sigma,
            stddev=model.effective_sd,
            df=(self.rank, self.df_residual, model.factorization.width),
            correlation=correlation_of(self, uncertainty) if correlation else None,
            _residuals=shown_residuals(model.weighted_residuals, model.frame.counted().rows, self.df_residual),
            _missing_count=model.frame.rows.missing_count,
        )

    def _parts(self) -> list[Part]:
        row = value_row(self.coef)
        return [
            f"Call:\n{self.call.text()}\nConverged in {self._model.iterations} iterations\n\nCoefficients:\n{row}\n",
            f"Degrees of freedom: {self.nobs} total; {self.df_residual} residual",
            *missing_note(self._model.frame.rows.missing_count),
            f"Scale estimate: {format_number(self.sigma, 3)} ",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class RobustSummary(CoefficientSummary):
    """What `summary()` of an `rlm` fit returns. It prints as R does.

    Attributes
    ----------
    coefficients, coef : DataFrame
    sigma, stddev : float
        The robust scale, and the one from which the standard errors come.
    df : tuple
    """

    sigma: float
    stddev: float
    df: tuple[int, float, int]
    correlation: pd.DataFrame | None
    _residuals: ShownResiduals
    _missing_count: int

    def _parts(self) -> list[Part]:
        return [
            f"\nCall: {self.call}\nResiduals:\n{residual_text(self._residuals, *self.df[:2])}\n\nCoefficients:",
            *self._grids(),
            *self._method_note,
            f"\nResidual standard error: {format_number(self.sigma, 4)} on {self.df[1]} degrees of freedom",
            *missing_note(self._missing_count),
            *correlation_parts(self.correlation, 4),
        ]

    def _grids(self) -> list[Grid]:
        return [rounded_grid(self.to_frame(), 4)]
