"""The power transformations of Box and Cox (1964) and of Yeo and Johnson (2000)."""

from typing import Literal, get_args

import numpy as np
from scipy import special

from .._support.arrays import Floats
from .._support.errors import FormulapiError

PowerFamily = Literal["bcPower", "yjPower"]
FAMILIES = get_args(PowerFamily)


def transformed(values: Floats, powers: Floats, family: str) -> Floats:
    if family == "bcPower":
        return np.asarray(special.boxcox(_positive(values), powers))
    return np.asarray(np.sign(values) * special.boxcox1p(np.abs(values), np.where(values < 0, 2 - powers, powers)))


def log_jacobians(rows: Floats, family: str) -> Floats:
    """The mean log derivative of the transformation in each row of values, over the power less one."""
    logs = np.log(_positive(rows)) if family == "bcPower" else np.sign(rows) * np.log1p(np.abs(rows))
    return np.asarray(np.nanmean(logs, axis=1))


def _positive(values: Floats) -> Floats:
    if (values <= 0).any():
        raise FormulapiError("Box and Cox's powers need positive values. Add a constant, or use Yeo and Johnson's.")
    return values
