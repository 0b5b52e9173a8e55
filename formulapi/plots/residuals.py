"""The numbers that the diagnostic panels show, for each kind of model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import FormulapiError
from ..inference.diagnostics.influence import Influence
from ..protocols import LeastSquares, is_glm
from .response import bracket_of


@dataclass(frozen=True, eq=False)
class Measure:
    label: str
    values: Floats


@dataclass(frozen=True, eq=False)
class Leverages:
    hat: Floats
    cooks_distance: Floats
    rank: int


@dataclass(frozen=True, eq=False)
class Residuals:
    """One entry for each of `rows`: the rows of the fit's frame whose weight is not zero."""

    rows: Integers
    names: pd.Index
    fitted: Measure
    raw: Measure
    standardized: Measure
    for_quantiles: Measure
    is_glm: bool = False
    leverages: Leverages | None = None


def least_squares_residuals(fit: LeastSquares) -> Residuals:
    """As in R: a glm is shown on the scale of its link, with Pearson residuals but for the Q-Q plot."""
    rows, influence = fit.frame.counted_rows, Influence(fit)
    names = fit.frame.rows.index[rows]
    leverages = Leverages(influence.hat[rows], influence.cooks_distance()[rows], fit.rank)
    pearson = influence.standardized("pearson")[rows]
    if not is_glm(fit):
        raw = Measure("Residuals", fit.working_residuals[rows])
        fitted = Measure("Fitted values", fit.observed(fit.frame)[rows] - raw.values)
        standardized = Measure("Standardized residuals", pearson)
        return Residuals(rows, names, fitted, raw, standardized, standardized, False, leverages)
    return Residuals(
        rows,
        names,
        Measure("Predicted values", fit.predictor.at(fit.frame)[rows]),
        Measure("Pearson Residuals", fit.pearson_residuals[rows]),
        Measure("Std. Pearson resid.", pearson),
        Measure("|Std. Deviance resid.|", np.abs(influence.standardized("deviance")[rows])),
        True,
        leverages,
    )


def plain_residuals(fit: Any) -> Residuals:
    """For a model without leverages: residuals over the model's own spread, or over their root mean square."""
    frame, rows = fit.frame, fit.frame.counted_rows
    if (bracket := bracket_of(fit)) is not None and (bracket[0] != bracket[1]).any():
        raise FormulapiError(
            "A response that is known only to lie in a bracket has no residuals to plot. "
            "plot_fit() draws the brackets with the fitted curve."
        )
    fitted = fit.mean_at(frame)
    if fitted.ndim > 1:
        raise FormulapiError("Each quantile has its own residuals. Fit one `tau` to plot them, or use plot_fit().")
    raw = (fit.observed(frame) - fitted)[rows]
    with np.errstate(divide="ignore", invalid="ignore"):
        if "prediction" in fit.theory_intervals and hasattr(fit, "noise_sd"):
            scaled = raw / fit.noise_sd(frame)[rows]
        else:
            scaled = raw / fit.noise_scale(frame)[rows]
            scaled /= np.sqrt(np.mean(scaled**2))
    standardized = Measure("Standardized residuals", np.where(np.isfinite(scaled), scaled, np.nan))
    names = frame.rows.index[rows]
    return Residuals(
        rows, names, Measure("Fitted values", fitted[rows]), Measure("Residuals", raw), standardized, standardized
    )
