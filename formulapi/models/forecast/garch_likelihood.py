"""The likelihood of an ARIMA model with GARCH errors, and the climb from a start to a peak of it.

The errors are the exact innovations of the ARIMA model, so that every value has a density and a constant variance
gives the likelihood of a plain ARIMA model. fGarch takes the first errors as zero, which rewards a long lag.
"""

from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats
from .arima_likelihood import ArimaLikelihood
from .garch import Garch, misfit
from .search import Peak, descend_within, forward_gradient, log_size


@dataclass(frozen=True, eq=False)
class GarchLikelihood:
    """Its parameters are those of `arima`, then the logarithm of omega, the alphas and the betas."""

    arima: ArimaLikelihood
    garch: Garch

    @property
    def omega(self) -> int:
        """Its place among the parameters."""
        return self.arima.orders.count + self.arima.has_mean

    def innovations(self, free: Floats) -> tuple[Floats, float]:
        return self.arima.innovations(free[: self.omega])

    def of_variance(self, free: Floats) -> Floats:
        return np.array([np.exp(free[self.omega]), *free[self.omega + 1 :].tolist()])

    def loss(self, free: Floats) -> float:
        errors, log_spread = self.innovations(free)
        return misfit(errors, self.garch.variances(self.of_variance(free), errors)) + log_spread / len(errors)

    def with_gradient(self, free: Floats) -> tuple[float, Floats]:
        (errors, log_spread), parameters = self.innovations(free), self.of_variance(free)
        variances = self.garch.variances(parameters, errors)
        by_parameter, by_error = self.garch.slopes(parameters, errors, variances)
        by_parameter[0] *= parameters[0]

        def linearised(errors: Floats, log_spread: float) -> float:
            return float(errors.dot(by_error)) + log_spread / len(errors)

        here = linearised(errors, log_spread)
        by_arima = forward_gradient(lambda moved: linearised(*self.innovations(moved)), free[: self.omega], here)
        return misfit(errors, variances) + log_spread / len(errors), np.concatenate([by_arima, by_parameter])

    def climb(self, start: Floats) -> Peak:
        bounds = [(-np.inf, np.inf)] * (self.omega + 1) + [(0, 1)] * (self.garch.alphas + self.garch.betas)
        peak = descend_within(self.with_gradient, start, bounds)
        point = self.arima.orders.inverted(peak.point)
        if peak.is_reached:  # inverting a moving average rescales the errors
            point[self.omega] += 2 * (log_size(self.innovations(point)[0]) - log_size(self.innovations(peak.point)[0]))
        return peak._replace(point=point)
