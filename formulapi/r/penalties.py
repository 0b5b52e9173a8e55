"""R's spellings for glmnet: a matrix and a response in place of a formula, and penalties by `s`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import choose
from .._support.errors import FormulapiError, listing
from .._support.signatures import spelled_out
from ..models.glmnet import glmnet as by_formula
from ..models.glmnet.fit import CrossValidatedFit, PenalisedFit, PenaltyPath, fit_at, predictions
from ..models.glmnet.model import checked_penalties

_RESPONSE = ".response"


def _table(x: Any, names: list[str] | None = None) -> Any:
    """A matrix without names gets R's, or those of the fit that it is for."""
    if not isinstance(x, np.ndarray):
        return x
    x = np.atleast_2d(x)
    if x.ndim > 2 or (names and x.shape[1] != len(names)):
        raise FormulapiError(f"The matrix must have one column for each predictor, but its shape is {x.shape}.")
    return pd.DataFrame(x, columns=names or [f"V{place + 1}" for place in range(x.shape[1])])


def _fitted(
    function: Callable[..., Any],
    x: Any,
    y: Any,
    family: Any = "gaussian",
    intercept: bool = True,
    thresh: float | None = None,  # this and `maxit` only say when R may stop short of the optimum
    maxit: int | None = None,
    **options: Any,
) -> Any:
    if family != "gaussian":
        raise FormulapiError('glmnet has only family="gaussian". For others, use glm, which has no penalty.')
    if y is not None and "data" in options:
        raise FormulapiError("glmnet takes `data` or `y`, not both. Give a formula and `data`, or `x` and `y`.")
    if isinstance(x, str):
        if not intercept:
            raise FormulapiError("`intercept` goes with a matrix. End the formula with - 1.")
        return function(x, *[y] * (y is not None), **options)
    if np.ndim(x) != 2 or y is None:
        raise FormulapiError("glmnet takes a formula and a table, or a matrix `x` and a response `y`.")
    columns = _table(x if isinstance(x, pd.DataFrame) else np.asarray(x))
    if len(repeated := columns.columns[columns.columns.duplicated()]):
        raise FormulapiError(f"`x` has several columns named {listing(repeated)}. Rename them, or pass x.to_numpy().")
    return function(f"{_RESPONSE} ~ ." + " - 1" * (not intercept), {**dict(columns.items()), _RESPONSE: y}, **options)


@spelled_out(_fitted, by_formula.glmnet)
def glmnet(x: Any, y: Any = None, **options: Any) -> PenalisedFit | PenaltyPath:
    """`formulapi.glmnet` of a formula and a table, or of a matrix `x` and a response `y`."""
    return _fitted(by_formula.glmnet, x, y, **options)


@spelled_out(_fitted, by_formula.cv_glmnet)
def cv_glmnet(x: Any, y: Any = None, **options: Any) -> CrossValidatedFit:
    """`formulapi.cv_glmnet` of a formula and a table, or of a matrix `x` and a response `y`."""
    return _fitted(by_formula.cv_glmnet, x, y, **options)


def coefficients_at(fit: PenalisedFit | PenaltyPath, s: Any, exact: bool = False) -> pd.Series | pd.DataFrame:
    """The coefficients at the penalty `s`; as in R, interpolated along the path unless `exact`."""
    if s is None:
        return fit.coef
    model = fit._first if isinstance(fit, PenaltyPath) else fit._model
    penalties = checked_penalties("s", fit._penalty(s) if isinstance(fit, CrossValidatedFit) else s)
    found = pd.DataFrame(model.coefficients_at(penalties, exact), model.names, [f"s={each:g}" for each in penalties])
    return found if np.ndim(s) else found.iloc[:, 0].rename(None)


def predicted(fit: PenalisedFit | PenaltyPath, newdata: Any, options: dict[str, Any]) -> Any:
    """R's `predict` with `newx`, `s`, `exact`, and type="coefficients"."""
    model = fit._first if isinstance(fit, PenaltyPath) else fit._model
    s, exact, kind = options.pop("s", None), options.pop("exact", False), options.pop("type", None) or "response"
    newdata = _table(options.pop("newx", newdata), [column.name for column in model.frame.recipe.predictors()])
    if options and s is not None:
        return fit_at(model, fit._penalty(s) if isinstance(fit, CrossValidatedFit) else s).predict(newdata, **options)
    if options and isinstance(fit, PenalisedFit):
        return fit.predict(newdata, **options)
    if options:
        raise FormulapiError(f"{listing(options)} needs one penalty. Give it as s=.")
    coefficients = coefficients_at(fit, s, exact)
    if choose("type", kind, ("link", "response", "coefficients")) == "coefficients":
        return coefficients
    found = predictions(model, pd.DataFrame(coefficients).rename(columns=str), newdata)
    return found if coefficients.ndim > 1 else found.iloc[:, 0].rename(None)
