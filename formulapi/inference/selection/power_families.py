"""The power transformations of Box and Cox (1964) and of Yeo and Johnson (2000), applied to users' columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._support.errors import FormulapiError
from ...numerics.powers import log_jacobians, transformed
from ...report.numbers import format_number
from ...vectors.inputs import as_number, as_numbers
from ..classical.samples import matrix_of


def bc_power(U: Any, lambda_: Any, jacobian_adjusted: bool = False, gamma: float = 0) -> Any:
    """Box and Cox's (U ** lambda - 1) / lambda, which is the logarithm at 0: `bcPower` of R's car.

    Parameters
    ----------
    U : array, Series or DataFrame
        Positive values.
    lambda_ : float or array
        The power, or one for each column.
    jacobian_adjusted : bool
        Scale the result so that sums of squares compare between powers.
    gamma : float
        Added to the values first.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.bc_power([1, 4, 9], 0.5).round(6).tolist()
    [0.0, 2.0, 4.0]
    """
    return _applied("bcPower", U, lambda_, jacobian_adjusted, as_number("gamma", gamma))


def yj_power(U: Any, lambda_: Any, jacobian_adjusted: bool = False) -> Any:
    """Yeo and Johnson's power of values of any sign: `yjPower` of R's car. The arguments are as for `bc_power`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.yj_power([-3, 0, 3], 0.5).round(3).tolist()
    [-4.667, 0.0, 2.0]
    """
    return _applied("yjPower", U, lambda_, jacobian_adjusted)


def _applied(family: str, given: Any, lambda_: Any, is_adjusted: bool, start: float = 0) -> Any:
    values = matrix_of(np.atleast_1d(given) if np.isscalar(given) else given, "U")
    powers = as_numbers("lambda_", lambda_)
    if powers.size not in (1, values.shape[1]) or not np.isfinite(powers).all() or np.isnan(values).all(axis=0).any():
        raise FormulapiError("`U` needs values, and `lambda_` one finite power or one for each column.")
    values = values + start
    powers = np.resize(powers, values.shape[1])
    result = transformed(values, powers, family)
    if is_adjusted:
        result *= np.exp((1 - powers) * log_jacobians(values.T, family))
    if isinstance(given, pd.DataFrame | Mapping):
        names = [f"{name}^{format_number(round(power, 2))}" for name, power in zip(given, powers.tolist(), strict=True)]
        return pd.DataFrame(result, given.index if isinstance(given, pd.DataFrame) else None, names)
    if isinstance(given, pd.Series):
        return pd.Series(result[:, 0], given.index, name=given.name)
    return result.reshape(np.shape(given))[()]
