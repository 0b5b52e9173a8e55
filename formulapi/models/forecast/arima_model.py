"""An ARIMA model, estimated by exact Gaussian maximum likelihood."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..._support.arrays import Floats, float_errors
from ..._support.errors import FormulapiError
from ...protocols import Uncertainty
from .arima_likelihood import ArimaLikelihood
from .arima_peaks import arima_peaks
from .filters import State
from .forecast_errors import ForecastErrors
from .model import Outlook, SeriesEstimates, SeriesModel
from .orders import Orders
from .restricted import RestrictedFit
from .search import Curvature, best_of, log_size, standardised
from .series import TimeSeries

_ADVICE = "Try lower orders, or difference a series that has a trend or a fixed cycle."
_SUSPECT_VARIANCE = 1e-4  # of the errors, as a share of the series'
_FEW_MEMORIES = 12  # a series shorter than this many times 1 / (1 - root) gives R's intervals under 90% coverage


@dataclass(frozen=True, eq=False, repr=False)
class ArmaMeanModel(SeriesModel):
    """A model whose conditional mean is an ARIMA equation, under a constant or a GARCH variance."""

    orders: Orders
    has_mean: bool
    is_corrected: bool
    maximum: Floats  # the likelihood's free parameters
    state: State

    @property
    def small_sample(self) -> bool:
        return self.is_corrected

    def _standardised(self) -> tuple[ArimaLikelihood, float, float]:
        """The likelihood, level and unit. It is made afresh, because a Kalman filter is large and mutable."""
        scaled, level, unit = standardised(self.series.values, self.orders, self.has_mean)
        return ArimaLikelihood(scaled, self.orders, self.has_mean), level, unit


def final_state(likelihood: ArimaLikelihood, free: Floats, level: float, unit: float) -> State:
    """The state after the last observation, on the scale of the data."""
    ar, ma, mean = likelihood.equation(free)
    state = likelihood.filter.final_state(ar, ma, mean)
    return replace(state, mean=unit * state.mean, level=level + unit * mean)


class ArimaModel(ArmaMeanModel):
    """A constant variance. With `small_sample`, standard errors take the distance from REML's value as a bias."""

    @classmethod
    @float_errors(all="ignore")  # the search tries absurd points
    def estimate(cls, call: str, series: TimeSeries, orders: Orders, has_mean: bool, small_sample: bool) -> Self:
        scaled, level, unit = standardised(series.values, orders, has_mean)
        likelihood = ArimaLikelihood(scaled, orders, has_mean)
        best = best_of(arima_peaks(likelihood), _ADVICE)
        count = likelihood.count
        has_error = likelihood.filter.has_error
        residuals = np.full(len(has_error), np.nan)
        errors, log_spread = likelihood.innovations(best)
        residuals[has_error] = errors
        variance = errors @ errors / count
        if variance < _SUSPECT_VARIANCE and _repeats_exactly(orders.differenced(scaled), orders.ar_lag):
            raise FormulapiError(f"The fit did not converge, since `y` follows from its past with no noise. {_ADVICE}")
        units = np.append(np.ones(orders.count), [unit] * has_mean)
        curvature = Curvature.at(likelihood.loss, best, count, orders.constrained, 1e-4 * np.maximum(1, np.abs(best)))
        estimates = SeriesEstimates(
            names=orders.names + ["intercept"] * has_mean,
            values=units * orders.constrained(best) + np.append(np.zeros(orders.count), [level] * has_mean),
            covariance=curvature.covariance() * np.outer(units, units),
            residuals=unit * residuals,
            sigma=unit * math.sqrt(variance),
            loglik=-count * (log_size(errors) + math.log(unit) + (1 + math.log(2 * math.pi)) / 2) - log_spread,
            nobs=count,
        )
        state = final_state(likelihood, best, level, unit)
        return cls(call, series, estimates, orders, has_mean, small_sample, best, state)

    @cached_property
    @float_errors(all="ignore")
    def _restricted(self) -> RestrictedFit:
        return RestrictedFit.of(self._standardised()[0], self.maximum)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        if not self.small_sample or not len(self.maximum):
            return super().uncertainty
        (likelihood, _, unit), reml = self._standardised(), self._restricted
        covariance = self.estimates.covariance * self.nobs / self.df_residual
        method = "residual and Satterthwaite's df"
        if self.has_mean:
            covariance[-1] = covariance[:, -1] = 0
            covariance[-1, -1] = unit * unit * reml.mean_variance
            bias = np.subtract(self.orders.constrained(self.maximum), [*self.orders.constrained(reml.arma), reml.mean])
            bias[-1] *= unit
            covariance += np.outer(bias, bias)
            method = "mean squared errors about REML (Cheang and Reinsel 2000), and Satterthwaite's df"
        if reml.has_unit_root:
            method += ".\nREML finds a unit root, so the data do not bound the mean; consider differencing"
        return Uncertainty(reml.degrees_of_freedom(likelihood, unit), method, matrix=covariance)

    @property
    def poor_approximation(self) -> str:
        roots = np.concatenate([np.roots(factor) for factor in self.orders.factors(self.maximum)])
        if not len(self.maximum) or self.nobs * (1 - np.abs(roots).max(initial=0)) >= _FEW_MEMORIES:
            return ""
        return f"{self.nobs:,} values are too few" + " for a root so near the unit circle" * bool(len(roots))

    def outlook(self, steps: int) -> Outlook:
        means, variances = self.state.forecast(steps)
        if not self.small_sample:
            return Outlook(means, self.sigma * np.sqrt(variances))
        errors, level, unit = self.forecast_errors
        reml = errors.outlook(steps)
        return Outlook(means, np.hypot(unit * reml.error, means - level - unit * reml.mean), reml.df)

    @cached_property
    def forecast_errors(self) -> tuple[ForecastErrors, float, float]:
        """For the standardised series, with its level and unit."""
        likelihood, level, unit = self._standardised()
        return self._restricted.forecast_errors(likelihood), level, unit

    def point_forecasts(self, steps: int) -> Floats:
        return self.state.forecast(steps)[0]


def _repeats_exactly(changes: Floats, lags: int) -> bool:
    """Whether an autoregression fits exactly, so that the search merely stalls on its way to a unit root."""
    windows = np.lib.stride_tricks.sliding_window_view(changes, min(lags + 1, len(changes)))
    windows = windows[np.isfinite(windows).all(axis=1)]
    if not lags or len(windows) <= lags + 2:
        return False
    past = np.column_stack([np.ones(len(windows)), windows[:, :-1]])
    return bool(np.abs(windows[:, -1] - past @ np.linalg.lstsq(past, windows[:, -1], rcond=None)[0]).max() < 1e-12)
