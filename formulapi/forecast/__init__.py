"""Forecasts of one time series, with intervals."""

from .arima_fit import arima
from .random_walk import gbm, naive

__all__ = ["arima", "gbm", "naive"]
