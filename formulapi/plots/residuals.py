"""The numbers that the diagnostic panels show, for each kind of model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError
from ..inference.diagnostics.influence import Influence
from ..protocols import Classifier, LeastSquares, Model, Parametric, Regression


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


def regression_residuals(model: Regression) -> Residuals:
    """The residuals of an lm or glm. As in R, a glm has Pearson's on the link scale, but deviance ones for Q-Q."""
    rows, influence = model.frame.counted_rows, Influence(model)
    names = model.frame.rows.printed[rows]
    leverages = Leverages(influence.hat[rows], influence.cooks_distance()[rows], model.rank)
    pearson = influence.standardized("pearson")[rows]
    if isinstance(model, LeastSquares):
        raw = Measure("Residuals", model.working_residuals[rows])
        fitted = Measure("Fitted values", model.observed(model.frame)[rows] - raw.values)
        standardized = Measure("Standardized residuals", pearson)
        return Residuals(rows, names, fitted, raw, standardized, standardized, False, leverages)
    return Residuals(
        rows,
        names,
        Measure("Predicted values", model.predictor.at(model.frame)[rows]),
        Measure("Pearson Residuals", model.pearson_residuals[rows]),
        Measure("Std. Pearson resid.", pearson),
        Measure("|Std. Deviance resid.|", np.abs(influence.standardized("deviance")[rows])),
        True,
        leverages,
    )


def plain_residuals(model: Model) -> Residuals:
    """The residuals of a model without leverages, over its own spread or over their root mean square."""
    frame, rows = model.frame, model.frame.counted_rows
    if isinstance(model, Classifier):
        raise FormulapiError("A class has no residual to plot. plot_fit() draws the classes' shares with their curves.")
    if not model.response.is_predicted:
        raise FormulapiError(f"{model.title} has {model.response.described}, and so no such plots. Use termplot.")
    if not np.array_equal(*model.response_ends(frame)):
        raise FormulapiError(
            "A response that is known only to lie in a bracket has no residuals to plot. "
            "plot_fit() draws the brackets with the fitted curve."
        )
    fitted = model.mean_at(frame)
    raw = (model.observed(frame) - fitted)[rows]
    with np.errstate(divide="ignore", invalid="ignore"):
        if hasattr(model, "sigma") and isinstance(model, Parametric):
            scaled = raw / model.noise_sd(frame)[rows]
        else:
            scaled = raw / model.noise_scale(frame)[rows]
            scaled /= np.sqrt(np.mean(scaled**2))
    standardized = Measure("Standardized residuals", np.where(np.isfinite(scaled), scaled, np.nan))
    names = frame.rows.printed[rows]
    # The raw residuals of counts fan out however good the model is.
    has_link = "link" in model.prediction_types
    first = Measure("Pearson Residuals", standardized.values) if has_link else Measure("Residuals", raw)
    return Residuals(rows, names, Measure("Fitted values", fitted[rows]), first, standardized, standardized)
