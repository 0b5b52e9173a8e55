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
from .matrix_calls import matrix_call, matrix_table


def _fitted(
    function: Callable[..., Any],
    x: Any,
    y: Any,
    intercept: bool = True,
    thresh: float | None = None,  # this and `maxit` only say when R may stop short of the optimum
    maxit: int | None = None,
    **options: Any,
) -> Any:
    if isinstance(x, str) and not intercept:
        raise FormulapiError("`intercept` goes with a matrix. End the formula with - 1.")
    return matrix_call(function, x, y, "y", " - 1" * (not intercept), **options)


@spelled_out(_fitted, by_formula.glmnet)
def glmnet(x: Any, y: Any = None, family: Any = "gaussian", **options: Any) -> PenalisedFit | PenaltyPath:
    """`formulapi.glmnet` of a formula and a table, or of a matrix `x` and a response `y`."""
    return _fitted(by_formula.glmnet, x, y, **options, **({} if family == "gaussian" else {"family": family}))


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
    s, exact, kind = options.pop("s", None), options.pop("exact", False), options.pop("type", None)
    newdata = matrix_table(options.pop("newx", newdata), [column.name for column in model.frame.recipe.predictors()])
    if options and kind is not None:
        options["type"] = kind
    if options and s is not None:
        return fit_at(model, fit._penalty(s) if isinstance(fit, CrossValidatedFit) else s).predict(newdata, **options)
    if options and isinstance(fit, PenalisedFit):
        return fit.predict(newdata, **options)
    if options:
        raise FormulapiError(f"{listing(options)} needs one penalty. Give it as s=.")
    coefficients = coefficients_at(fit, s, exact)
    if (kind := choose("type", kind or "link", ("link", "response", "class", "coefficients"))) == "coefficients":
        return coefficients
    found = predictions(model, pd.DataFrame(coefficients).rename(columns=str), newdata, kind)
    return found if coefficients.ndim > 1 else found.iloc[:, 0].rename(None)
