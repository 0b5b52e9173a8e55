"""R's functions that take a matrix and a response in place of a formula and a table."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError, listing

_RESPONSE = ".response"


def matrix_table(x: Any, names: list[str] | None = None) -> Any:
    """A matrix without names gets R's, or those of the fit that it is for."""
    if not isinstance(x, np.ndarray):
        return x
    x = np.atleast_2d(x)
    if x.ndim > 2 or (names and x.shape[1] != len(names)):
        raise FormulapiError(f"The matrix must have one column for each predictor, but its shape is {x.shape}.")
    return pd.DataFrame(x, columns=names or [f"V{place + 1}" for place in range(x.shape[1])])


def matrix_call(function: Callable[..., Any], x: Any, y: Any, y_name: str, ending: str = "", **options: Any) -> Any:
    """The fit of a formula `x` to the table `y`, or of the response `y` to all columns of `x`."""
    name = function.__name__
    if y is not None and "data" in options:
        raise FormulapiError(
            f"{name} takes `data` or `{y_name}`, not both. Give a formula and `data`, or `x` and `{y_name}`."
        )
    if isinstance(x, str):
        return function(x, *[y] * (y is not None), **options)
    if np.ndim(x) != 2 or y is None:
        raise FormulapiError(f"{name} takes a formula and a table, or a matrix `x` and a response `{y_name}`.")
    columns = matrix_table(x if isinstance(x, pd.DataFrame) else np.asarray(x))
    if len(repeated := columns.columns[columns.columns.duplicated()]):
        raise FormulapiError(f"`x` has several columns named {listing(repeated)}. Rename them, or pass x.to_numpy().")
    table = dict(columns.items())
    if np.ndim(y) == 2 and np.shape(y)[1] == 2:  # glmnet has the failures first
        table |= dict(zip((".failures", ".successes"), np.asarray(y).T, strict=True))
        return function(f"cbind(.successes, .failures) ~ .{ending}", table, **options)
    return function(f"{_RESPONSE} ~ .{ending}", table | {_RESPONSE: y}, **options)
