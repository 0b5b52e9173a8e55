"""The GARCH variance of a series' errors."""

from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats
from .lags import carried, divided, multiplied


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

    def slopes(self, parameters: Floats, errors: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """The gradients of `misfit` in the parameters and in the errors, by running the recursion backwards."""
        squares, count = errors * errors, len(errors)
        of_squares, of_variances = self._polynomials(parameters)
        pulls = divided(((1 - squares / variances) / variances)[::-1], of_variances)
        through_later = multiplied(pulls, of_squares)[::-1]
        pulls, start = pulls[::-1], squares.sum() / count
        by_parameter, by_start = [pulls.sum()], 0.0
        for past, lags in ((squares, self.alphas), (variances, self.betas)):
            for lag in range(1, lags + 1):
                early = pulls[:lag].sum()
                by_start += early * parameters[len(by_parameter)]
                by_parameter.append(early * start + pulls[lag:].dot(past[:-lag]))
        return np.array(by_parameter) / (2 * count), errors * (1 / variances + through_later + by_start / count) / count

    def forecast(self, parameters: Floats, errors: Floats, steps: int) -> Floats:
        """The expected variance of each error to come, which is also its expected square."""
        of_squares, of_variances = self._polynomials(parameters)
        known, both = np.full(steps + len(parameters), parameters[0]), np.zeros(len(parameters))
        known[: self.alphas] += carried(errors * errors, of_squares)
        known[: self.betas] -= carried(self.variances(parameters, errors), of_variances)
        both[: self.alphas + 1] -= of_squares
        both[: self.betas + 1] += of_variances
        return divided(known[:steps], np.trim_zeros(both, "b"))

    def _polynomials(self, parameters: Floats) -> tuple[Floats, Floats]:
        """In the lag operator: the alphas, and 1 less the betas."""
        of_squares, of_variances = parameters[: self.alphas + 1].copy(), -parameters[self.alphas :]
        of_squares[0], of_variances[0] = 0, 1
        return of_squares, of_variances


def misfit(errors: Floats, variances: Floats) -> float:
    """The negative normal log-likelihood for each error, less its constant."""
    return float(np.log(variances).sum() + errors.dot(errors / variances)) / (2 * len(errors))
