"""The GARCH variance of a series' errors, and the likelihood of an ARIMA model with such errors.

The errors are the exact innovations of the ARIMA model, so that every value has a density and a constant variance
gives the likelihood of a plain ARIMA model. fGarch takes the first errors as zero, which rewards a long lag.
"""

from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats
from ...numerics.differences import forward_differences
from .arima_likelihood import ArimaLikelihood
from .lags import carried, divided, multiplied
from .search import Peak, descend_within, log_size


@dataclass(frozen=True)
class Garch:
    """Bollerslev's (1986) variance recursion. As in R's fGarch, it starts from the mean square of the errors."""

    alphas: int
    betas: int

    @property
    def names(self) -> list[str]:
        kinds = {"alpha": self.alphas, "beta": self.betas}
        return ["omega", *(f"{kind}{lag}" for kind, size in kinds.items() for lag in range(1, size + 1))]

    def variances(self, parameters: Floats, errors: Floats) -> Floats:
        squares, start = errors * errors, errors.dot(errors) / len(errors)
        of_squares, of_variances = self._polynomials(parameters)
        # Measured from the start, the past is zero.
        constant = parameters[0] + (sum(parameters[1:].tolist()) - 1) * start
        return start + divided(constant + multiplied(squares - start, of_squares), of_variances)

    def gradients(self, parameters: Floats, errors: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """The gradients of `misfit` in the parameters and in the errors, by running the recursion backwards."""
        squares, count = errors * errors, len(errors)
        of_squares, of_variances = self._polynomials(parameters)
        adjoints = divided(((1 - squares / variances) / variances)[::-1], of_variances)
        through_later = multiplied(adjoints, of_squares)[::-1]
        adjoints, start = adjoints[::-1], squares.sum() / count
        by_parameter, by_start = [adjoints.sum()], 0.0
        for past, lags in ((squares, self.alphas), (variances, self.betas)):
            for lag in range(1, lags + 1):
                early = adjoints[:lag].sum()
                by_start += early * parameters[len(by_parameter)]
                by_parameter.append(early * start + adjoints[lag:].dot(past[:-lag]))
        return np.array(by_parameter) / (2 * count), errors * (1 / variances + through_later + by_start / count) / count

    def forecast(self, parameters: Floats, squares: Floats, variances: Floats, steps: int) -> Floats:
        """The expected variance of each error to come, which is also its expected square, from the last ones."""
        of_squares, of_variances = self._polynomials(parameters)
        known, both = np.full(steps + len(parameters), parameters[0]), np.zeros(len(parameters))
        known[: self.alphas] += carried(squares, of_squares)
        known[: self.betas] -= carried(variances, of_variances)
        both[: self.alphas + 1] -= of_squares
        both[: self.betas + 1] += of_variances
        return divided(known[:steps], np.trim_zeros(both, "b"))

    def _polynomials(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The polynomials in the lag operator: of the alphas, and of 1 less the betas."""
        of_squares, of_variances = parameters[: self.alphas + 1].copy(), -parameters[self.alphas :]
        of_squares[0], of_variances[0] = 0, 1
        return of_squares, of_variances


def misfit(errors: Floats, variances: Floats) -> float:
    """The negative normal log-likelihood for each error, less its constant."""
    return float(np.log(variances).sum() + errors.dot(errors / variances)) / (2 * len(errors))


@dataclass(frozen=True, eq=False)
class GarchLikelihood:
    """A function of the parameters of `arima`, then the logarithm of omega, the alphas and the betas."""

    arima: ArimaLikelihood
    garch: Garch

    @property
    def omega(self) -> int:
        """The place of omega among the parameters."""
        return self.arima.orders.count + self.arima.has_mean

    def innovations(self, free: Floats) -> tuple[Floats, float]:
        return self.arima.innovations(free[: self.omega])

    def of_variance(self, free: Floats) -> Floats:
        return np.array([np.exp(free[self.omega]), *free[self.omega + 1 :].tolist()])

    def loss(self, free: Floats) -> float:
        errors, log_spread = self.innovations(free)
        return misfit(errors, self.garch.variances(self.of_variance(free), errors)) + log_spread / len(errors)

    def terms(self, free: Floats) -> Floats:
        """Each observation's share of the loss, times their number."""
        errors, log_spread = self.innovations(free)
        variances = self.garch.variances(self.of_variance(free), errors)
        return (np.log(variances) + errors * errors / variances) / 2 + log_spread / len(errors)

    def with_gradient(self, free: Floats) -> tuple[float, Floats]:
        (errors, log_spread), parameters = self.innovations(free), self.of_variance(free)
        variances = self.garch.variances(parameters, errors)
        by_parameter, by_error = self.garch.gradients(parameters, errors, variances)
        by_parameter[0] *= parameters[0]

        def linearised(errors: Floats, log_spread: float) -> float:
            return float(errors.dot(by_error)) + log_spread / len(errors)

        here = linearised(errors, log_spread)
        by_arima = forward_differences(lambda moved: linearised(*self.innovations(moved)), free[: self.omega], here)
        return misfit(errors, variances) + log_spread / len(errors), np.concatenate([by_arima, by_parameter])

    def climb(self, start: Floats) -> Peak:
        bounds = np.array([(-np.inf, np.inf)] * (self.omega + 1) + [(0, 1)] * (self.garch.alphas + self.garch.betas))
        peak = descend_within(self.with_gradient, start, bounds)
        point = self.arima.orders.inverted(peak.point)
        if peak.is_reached:  # inverting a moving average rescales the errors
            point[self.omega] += 2 * (log_size(self.innovations(point)[0]) - log_size(self.innovations(peak.point)[0]))
        return peak._replace(point=point)
