"""The one-step errors of an ARIMA series, and its state at the end, by statsmodels' Kalman filter."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import FormulapiError
from ..extras import require
from .innovations import innovations
from .orders import Orders

_DIFFUSE = 1e-8


@dataclass(frozen=True, eq=False)
class State:
    """A state-space model with shocks of variance 1, and its state one step past the last observation."""

    loading: Floats
    transition: Floats
    shock: Floats
    mean: Floats
    covariance: Floats

    def forecast(self, steps: int) -> tuple[Floats, Floats]:
        """The means and variances of the steps ahead."""
        loading, found = self.loading, np.empty((3, steps))
        for step in range(steps):
            found[:, step] = loading @ self.mean, loading @ self.covariance @ loading, loading @ self.shock
            loading = loading @ self.transition
        means, from_state, weights = found
        return means, from_state + np.append(0, np.cumsum(weights[:-1] ** 2))


class Filter:
    """Filters one series under changing coefficients. The values that differencing uses up have a flat prior."""

    def __init__(self, values: Floats, orders: Orders) -> None:
        self._values, self._orders = values, orders
        self._is_complete = not np.isnan(values).any()
        seasonal = (0, orders.seasonal_differences, 0, orders.period if orders.seasonal_differences else 0)
        # The factors are multiplied out beforehand, because SARIMAX refuses a lag that occurs in both.
        self._model = require("statsmodels.tsa.statespace.sarimax", "forecast").SARIMAX(
            values.copy(),
            order=(orders.ar_lag, orders.differences, orders.ma_lag),
            seasonal_order=seasonal,
            use_exact_diffuse=True,
        )
        self._model.ssm.set_conserve_memory(
            memory_no_predicted=True, memory_no_filtered=True, memory_no_gain=True, memory_no_smoothing=True
        )

    def innovations(self, coefficients: Floats, mean: float) -> tuple[Floats, Floats]:
        """The one-step errors of the last steps, NaN where there is none, and their relative variances."""
        if self._is_complete:  # the same numbers, far sooner
            return innovations(self._orders.differenced(self._values - mean), *self._orders.polynomials(coefficients))
        found = self._run(coefficients, mean)
        is_used_up = self._orders.lost > 0 and found.forecasts_error_diffuse_cov[0, 0] > _DIFFUSE
        errors = np.where(is_used_up | np.isnan(self._values), np.nan, found.forecasts_error[0])
        return errors, found.forecasts_error_cov[0, 0]

    def check_is_determined(self) -> None:
        errors, _ = self.innovations(np.zeros(self._orders.count), 0.0)
        if np.isfinite(self._values).sum() - np.isfinite(errors).sum() < self._orders.lost:
            raise FormulapiError(
                "A season of `y` has too few observations to be differenced. Fill some in, or check `period`."
            )

    def final_state(self, coefficients: Floats, mean: float) -> State:
        found, model = self._run(coefficients, mean), self._model
        parts = model["design"][0], model["transition"], model["selection"][:, 0]
        return State(*map(np.array, (*parts, found.predicted_state[:, -1], found.predicted_state_cov[:, :, -1])))

    def _run(self, coefficients: Floats, mean: float) -> Any:
        ar, ma = self._orders.polynomials(coefficients)
        self._model.update(np.concatenate([-ar[1:], ma[1:], [1.0]]))
        self._model["obs_intercept"] = np.array([mean])
        return self._model.ssm.filter()
