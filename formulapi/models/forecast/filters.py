"""The one-step errors of an ARIMA series, and its state at the end."""

from dataclasses import dataclass
from itertools import accumulate, repeat
from typing import Any

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ..._support.extras import require
from .innovations import innovations, moving_average_ahead
from .lags import carried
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
    level: float = 0.0  # from which the observations are measured

    def forecast(self, steps: int) -> tuple[Floats, Floats]:
        """The means and variances of the steps ahead."""
        loadings = np.array(list(accumulate(repeat(self.transition, steps - 1), np.dot, initial=self.loading)))
        from_state, weights = ((loadings @ self.covariance) * loadings).sum(axis=1), loadings[:-1] @ self.shock
        from_state[1:] += (weights * weights).cumsum()
        return self.level + loadings @ self.mean, from_state


class BandFilter:
    """Filters a series without gaps, under changing coefficients. One that is differenced has no mean."""

    def __init__(self, values: Floats, orders: Orders) -> None:
        self._values, self._changes, self._orders = values, orders.differenced(values), orders
        self.has_error = np.ones(len(self._changes), bool)  # of the last steps

    def innovations(self, ar: Floats, ma: Floats, *means: float) -> tuple[list[Floats], float]:
        """For each mean, the one-step errors over their relative standard deviations; and the sum of their logs."""
        return innovations([self._changes - mean for mean in means], ar, ma)

    def final_state(self, ar: Floats, ma: Floats, mean: float) -> State:
        """Entry j of the state is what is so far in the equation of step j ahead."""
        whole = np.convolve(ar, self._orders.differencing)
        lags, terms, size = len(whole) - 1, len(ma), max(len(whole) - 1, len(ma))
        (shock, means), covariance, transition = np.zeros((2, size)), np.zeros((size, size)), np.eye(size, k=1)
        means[:terms], covariance[:terms, :terms] = moving_average_ahead(self._changes - mean, ar, ma)
        means[:lags] -= carried(self._values - mean, whole)
        transition[:lags, 0], shock[:terms] = -whole[1:], ma
        return State(np.eye(1, size)[0], transition, shock, means, covariance)


class KalmanFilter:
    """Filters across gaps, by statsmodels. The values that differencing uses up are diffuse (Koopman 1997)."""

    def __init__(self, values: Floats, orders: Orders) -> None:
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
        self.has_error = ~np.isnan(values)
        self._latest: tuple[list[float], Any] = [], None  # the errors and the final state come from one run
        if orders.lost:
            found = self._run(*orders.polynomials([0.0] * orders.count), 0.0)
            is_used_up = self.has_error & (found.forecasts_error_diffuse_cov[0, 0] > _DIFFUSE)
            self.has_error &= ~is_used_up
            if is_used_up.sum() < orders.lost:
                raise FormulapiError(
                    "A season of `y` has too few observations to be differenced. Fill some in, or check `period`."
                )

    def innovations(self, ar: Floats, ma: Floats, *means: float) -> tuple[list[Floats], float]:
        errors = []
        for mean in means:
            found = self._run(ar, ma, mean)
            spreads = np.sqrt(found.forecasts_error_cov[0, 0, self.has_error])
            errors.append(found.forecasts_error[0, self.has_error] / spreads)
        return errors, float(np.log(spreads).sum())

    def final_state(self, ar: Floats, ma: Floats, mean: float) -> State:
        found, model = self._run(ar, ma, mean), self._model
        system = model["design"][0].copy(), model["transition"].copy(), model["selection"][:, 0].copy()
        return State(*system, found.predicted_state[:, -1].copy(), found.predicted_state_cov[:, :, -1].copy())

    def _run(self, ar: Floats, ma: Floats, mean: float) -> Any:
        if (wanted := [*-ar[1:], *ma[1:], 1.0, mean]) != self._latest[0]:
            self._model.update(np.array(wanted[:-1]))
            self._model["obs_intercept"] = np.array([mean])
            self._latest = wanted, self._model.ssm.filter()
        return self._latest[1]
