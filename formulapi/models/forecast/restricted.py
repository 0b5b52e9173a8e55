"""Small-sample errors of ARIMA estimates and forecasts.

Estimating the mean biases the ARMA coefficients, and REML removes most of that bias (Cheang and Reinsel 2000, JASA 95).
So variances are taken at the REML estimates, with Satterthwaite's df.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag

from ..._support.arrays import Floats
from ...numerics.degrees_of_freedom import Satterthwaite
from ...numerics.differences import central_differences, forward_differences
from .arima_likelihood import ArimaLikelihood
from .filters import State
from .forecast_errors import ForecastErrors
from .lags import divided
from .orders import Orders
from .search import best_of, descend_within, log_size

_ADVICE = "That is the REML fit behind the standard errors. Try lower orders, a difference, or small_sample=False."
_LEAST_INFORMATION = 1e-6  # in a direction along which roots cancel
_OFF_THE_CIRCLE = 0.9
_NOT_SUBNORMAL = 1e-100  # where an impulse response levels off; subnormal numbers are very slow


class MeanEstimate(NamedTuple):
    """The generalised least squares mean, its precision under shocks of variance 1, and the errors around it."""

    value: float
    precision: float
    errors: Floats
    log_spread: float


def gls_mean(likelihood: ArimaLikelihood, arma: Floats) -> MeanEstimate:
    """`arma` are the free parameters but for the mean. A model without one knows it to be zero."""
    if not likelihood.has_mean:
        return MeanEstimate(0.0, math.inf, *likelihood.innovations(arma))
    ar, ma = likelihood.orders.polynomials(likelihood.orders.constrained(arma))
    (errors, less_one), log_spread = likelihood.whitened(ar, ma, 0.0, 1.0)
    ones = errors - less_one
    value = float(ones @ errors / (precision := ones @ ones))
    return MeanEstimate(value, float(precision), errors - value * ones, log_spread)


def expected_information(orders: Orders, arma: Floats, count: int) -> Floats:
    """The information on the coefficients in `count` errors that start from rest (Box and Jenkins 1976, section 7.2).

    Unlike its limit in long series, it is finite on the unit circle.
    """
    impulse, gradients = np.eye(1, count)[0] + _NOT_SUBNORMAL, np.zeros((orders.count, count))
    rows = iter(gradients)
    for factor, step in zip(orders.factors(arma), orders.steps, strict=True):
        response = divided(impulse, factor)
        for lag in range(1, len(factor)):
            row = next(rows)[lag * step :: step]
            row[:] = response[: len(row)]
    return gradients * np.arange(count, 0, -1) @ gradients.T


def _root_of_inverse(information: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(information)
    return axes / np.sqrt(np.maximum(sizes, _LEAST_INFORMATION))


def _reml_estimates(likelihood: ArimaLikelihood, start: Floats) -> tuple[Floats, bool]:
    """The free ARMA parameters, and whether they have run to a unit root, where the restricted likelihood is finite.

    The search is over partial autocorrelations in units of their standard errors, so that it ends on a bound.
    """
    orders, count = likelihood.orders, likelihood.count
    is_ar = np.array(["ar" in name for name in orders.names])
    units = np.where(is_ar, 1 / np.hypot(1, start), 1)
    limits = np.where(is_ar, np.maximum((1 - max(0.01 / count, 1e-6)) / units, np.abs(start)), np.inf)

    def free(point: Floats) -> Floats:
        return point * units / np.sqrt(1 - (point * units * is_ar) ** 2)

    def loss(point: Floats) -> float:
        mean = gls_mean(likelihood, free(point))
        return ((count - 1) * log_size(mean.errors, count) + mean.log_spread + math.log(mean.precision) / 2) / count

    def with_gradient(point: Floats) -> tuple[float, Floats]:
        return (value := loss(point)), forward_differences(loss, point, value)

    bounds, factors = np.column_stack([-limits, limits]), orders.factors(start)
    peaks = [descend_within(with_gradient, start, bounds)]
    # A moving average on the unit circle has no gradient, but REML's maximum is often inside.
    largest_root = max(np.abs(np.roots(moving_average)).max(initial=0) for moving_average in factors[1::2])
    if orders.ma_lag and (largest_root > _OFF_THE_CIRCLE or not peaks[0].is_reached):
        lags = np.concatenate([np.arange(1, len(factor)) for factor in factors])
        peaks.append(descend_within(with_gradient, np.where(is_ar, start, start * _OFF_THE_CIRCLE**lags), bounds))
    best = best_of(peaks, _ADVICE)
    return orders.inverted(free(best)), bool((best <= -limits).any())


@dataclass(frozen=True, eq=False)
class RestrictedFit:
    """The REML estimates of a standardised series. Without a mean they are those of maximum likelihood."""

    arma: Floats  # the free parameters
    mean: float
    mean_variance: float
    variance: float  # of the shocks
    df_residual: int
    root: Floats  # of the inverse information on the coefficients
    has_unit_root: bool

    @classmethod
    def of(cls, likelihood: ArimaLikelihood, maximum: Floats) -> Self:
        orders, arma, has_unit_root = likelihood.orders, maximum[: likelihood.orders.count], False
        if likelihood.has_mean and orders.count:
            arma, has_unit_root = _reml_estimates(likelihood, arma)
        mean, df = gls_mean(likelihood, arma), likelihood.count - len(maximum)
        variance = float(mean.errors @ mean.errors) / df
        root = _root_of_inverse(expected_information(orders, arma, likelihood.count))
        return cls(arma, mean.value, variance / mean.precision, variance, df, root, has_unit_root)

    def _steps(self, likelihood: ArimaLikelihood) -> tuple[Floats, Floats]:
        """Steps in the free parameters, which keeps them stationary, and the map to derivatives by the coefficients."""
        if not len(steps := max(1e-3 / likelihood.count, 1e-7) * np.maximum(1, np.abs(self.arma))):
            return steps, np.eye(0)
        jacobian = central_differences(lambda arma: np.array(likelihood.orders.constrained(arma)), self.arma, steps)
        return steps, np.linalg.inv(jacobian)

    def _gradients(self, likelihood: ArimaLikelihood, function: Callable[[Floats], Floats | float]) -> Floats:
        """The derivatives by each coefficient."""
        if not len(self.arma):
            return np.zeros((0, *np.shape(function(self.arma))))
        steps, to_coefficients = self._steps(likelihood)
        return np.tensordot(to_coefficients, central_differences(function, self.arma, steps), 1)

    def degrees_of_freedom(self, likelihood: ArimaLikelihood, unit: float) -> Satterthwaite:
        """The df of tests of the coefficients and of the mean, which is measured in `unit`."""
        orders, root = likelihood.orders, self.root
        of_information = self._gradients(likelihood, lambda arma: expected_information(orders, arma, likelihood.count))
        derivatives = -root.T @ np.tensordot(root.T, of_information, 1) @ root
        if likelihood.has_mean:
            of_precision = self._gradients(likelihood, lambda arma: math.log(gls_mean(likelihood, arma).precision))
            derivatives = np.pad(derivatives, ((0, 0), (0, 1), (0, 1)))
            derivatives[:, -1, -1] = -of_precision @ root
            root = block_diag(root, unit * math.sqrt(self.mean_variance))
        by_variance = math.sqrt(2 / self.df_residual) * np.eye(len(root))
        return Satterthwaite(root, np.concatenate([derivatives, [by_variance]]))

    def _average_information(self, likelihood: ArimaLikelihood) -> Floats:
        """The mean of the expected information and Gauss and Newton's (Box and Jenkins 1976, section 7.2).

        The two agree in long series. Near the unit circle either can vanish along a direction that moves forecasts:
        the first where roots cancel, the second where a moving average is its own reflection.
        """

        def scaled_errors(arma: Floats) -> Floats:
            """Of the one-step errors. Across gaps, the search's own have the same squares but another Jacobian."""
            errors, log_spread = likelihood.innovations(np.append(arma, self.mean))
            return errors * math.exp(log_spread / likelihood.count)  # Ansley's (1979) sum of squares

        errors, jacobian = scaled_errors(self.arma), self._gradients(likelihood, scaled_errors)
        linearised = jacobian @ jacobian.T * self.df_residual / (errors @ errors)
        return (linearised + expected_information(likelihood.orders, self.arma, likelihood.count)) / 2

    def forecast_errors(self, likelihood: ArimaLikelihood) -> ForecastErrors:
        def state(arma: Floats, mean: float = self.mean) -> State:
            return replace(likelihood.filter.final_state(*likelihood.equation(np.append(arma, mean))), level=mean)

        steps, to_coefficients = self._steps(likelihood)
        root = _root_of_inverse(self._average_information(likelihood))
        return ForecastErrors(
            state(self.arma),
            [(state(self.arma + step), state(self.arma - step)) for step in np.diag(steps)],
            to_coefficients / (2 * steps),
            state(self.arma, self.mean + math.sqrt(self.mean_variance)) if likelihood.has_mean else None,
            self.variance,
            root @ root.T,
            root,
            self.df_residual,
        )
