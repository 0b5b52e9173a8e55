"""What fitting any model to a series yields."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from ..._support.arrays import Floats
from ..._support.pandas_objects import named_series
from ...numerics.degrees_of_freedom import NORMAL
from ...protocols import Estimated, Uncertainty
from .series import TimeSeries


class Outlook(NamedTuple):
    """The mean of each step ahead, the standard error of its forecast, and that error's degrees of freedom."""

    mean: Floats
    error: Floats
    df: Floats | float = math.inf


@dataclass(frozen=True, eq=False)
class SeriesEstimates:
    """`residuals` belong to the last steps of the series: the first steps may have none."""

    names: Sequence[str]
    values: Floats
    covariance: Floats
    residuals: Floats
    sigma: float
    loglik: float
    nobs: int


@dataclass(frozen=True, eq=False, repr=False)
class SeriesModel(Estimated):
    call: str
    series: TimeSeries
    estimates: SeriesEstimates

    @abstractmethod
    def outlook(self, steps: int) -> Outlook:
        """The forecasts and their errors, for the steps that follow the last observation."""

    def point_forecasts(self, steps: int) -> Floats:
        return self.outlook(steps).mean

    @property
    def title(self) -> str:
        return self.call.partition("(")[0]

    @property
    def response_name(self) -> str:
        return str(self.series.name)

    @property
    def coef(self) -> pd.Series:
        return named_series(self.estimates.values, self.estimates.names)

    @property
    def sigma(self) -> float:
        return self.estimates.sigma

    @property
    def loglik(self) -> float:
        return self.estimates.loglik

    @property
    def nobs(self) -> int:
        return self.estimates.nobs

    @property
    def parameter_count(self) -> int:
        """The coefficients and the variance."""
        return self.rank + 1

    @property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(NORMAL, matrix=self.estimates.covariance)
