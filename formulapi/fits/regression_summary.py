"""What the summaries of lm and glm share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..design.predictor import LinearPredictor
from ..errors import FormulapiError
from ..report.summaries import CoefficientSummary


@dataclass(frozen=True, eq=False, repr=False)
class RegressionSummary(CoefficientSummary):
    """Its residuals are worked out when asked for, and stay behind when it is pickled."""

    _predictor: LinearPredictor
    _residuals: Callable[[], pd.Series]

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        """The inverse weighted cross-product of the columns that are not aliased."""
        return self._predictor.unscaled_covariance()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_residuals": _no_residuals}


def _no_residuals() -> pd.Series:
    raise FormulapiError("A pickled summary holds no rows, and so no residuals. Take them from the fit.")
