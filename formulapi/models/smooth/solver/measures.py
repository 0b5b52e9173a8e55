"""What the criteria read from a penalised fit, or from all the fits along one smoothing parameter at once."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...._support.arrays import Floats
from .problems import Likelihood, Quadratic, Solution, cholesky, inverse_from


@dataclass(frozen=True, eq=False)
class OneFit:
    problem: Quadratic | Likelihood
    solution: Solution

    @property
    def penalty(self) -> Floats:
        return self.solution.penalty

    @property
    def deviance(self) -> float:
        return self.solution.deviance

    @property
    def penalised_deviance(self) -> float:
        return self.deviance + float(self.penalty @ self.solution.coefficients**2)

    @cached_property
    def expected_information(self) -> Floats:
        problem, eta = self.problem, self.solution.eta
        if isinstance(problem, Quadratic) or problem.is_canonical or eta is None:
            return self.solution.information
        return problem.cross_product(problem.weights_at(eta, True))

    @cached_property
    def expected_upper(self) -> Floats:
        if self.expected_information is self.solution.information:
            return self.solution.upper
        upper = cholesky(self.expected_information, self.penalty)
        return self.solution.upper if upper is None else upper

    @cached_property
    def expected_inverse(self) -> Floats:
        upper = self.expected_upper
        return self.solution.inverse if upper is self.solution.upper else inverse_from(upper)

    @property
    def effective_df(self) -> float:
        return len(self.penalty) - float(self.penalty @ self.expected_inverse.diagonal())

    def log_determinant(self, first: int) -> float:
        """Of the information plus the penalty, without the `first` coefficients."""
        upper = self._block_upper(first)
        return math.nan if upper is None else 2 * float(np.log(upper.diagonal()).sum())

    def block_inverse(self, first: int) -> Floats:
        """The inverse of that matrix, with zeros in the place of those coefficients."""
        upper = self._block_upper(first)
        assert upper is not None
        return np.pad(inverse_from(upper), (first, 0)) if first else self.solution.inverse

    def _block_upper(self, first: int) -> Floats | None:
        if first == len(self.penalty):
            return np.ones((1, 1))
        return (
            cholesky(self.solution.information[first:, first:], self.penalty[first:]) if first else self.solution.upper
        )


@dataclass(frozen=True, eq=False)
class Line:
    """The fits of a quadratic problem when `part` of the penalty of `base` is multiplied by `exp(log_factors)`.

    By Woodbury's identity, one eigendecomposition gives them all: each inverse is
    `inverse - directions @ diag(changes[i]) @ directions.T`.
    """

    base: OneFit
    part: Floats
    log_factors: Floats
    grid: Floats  # the log smoothing parameter of each fit

    @cached_property
    def _added(self) -> Floats:
        return np.expm1(self.log_factors)[:, None]

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        return self._spectrum_of(self.base.solution.inverse)

    def _spectrum_of(self, inverse: Floats) -> tuple[Floats, Floats]:
        own = np.flatnonzero(self.part)
        roots, axes = np.sqrt(self.part[own]), np.zeros((len(self.part), len(own)))
        values, vectors = np.linalg.eigh(inverse[own[:, None], own] * roots * roots[:, None])
        axes[own] = roots[:, None] * vectors
        return values.clip(0, 1), axes

    def _stretches(self, values: Floats) -> Floats:
        return 1 - values + np.exp(self.log_factors)[:, None] * values

    @cached_property
    def directions(self) -> Floats:
        return self.base.solution.inverse @ self._spectrum[1]

    @cached_property
    def changes(self) -> Floats:
        return self._added / self._stretches(self._spectrum[0])

    @cached_property
    def _loadings(self) -> Floats:
        return self.base.solution.coefficients @ self._spectrum[1]

    @cached_property
    def moves(self) -> Floats:
        """Each fit's coefficients are those of the base less `directions @ moves[i]`."""
        return self.changes * self._loadings

    @cached_property
    def _information(self) -> Floats:
        return self.directions.T @ self.base.solution.information @ self.directions

    @property
    def penalty(self) -> Floats:
        return (self.base.penalty - self.part).clip(0) + np.exp(self.log_factors)[:, None] * self.part

    @property
    def deviance(self) -> Floats:
        gradient = self.base.penalty * self.base.solution.coefficients @ self.directions
        return self.base.deviance + ((self.moves @ self._information + 2 * gradient) * self.moves).sum(axis=1)

    @property
    def penalised_deviance(self) -> Floats:
        return self.base.penalised_deviance + self.moves @ self._loadings

    @property
    def effective_df(self) -> Floats:
        return self.base.effective_df - self.changes @ self._information.diagonal()

    def log_determinant(self, first: int) -> Floats:
        values = (self._spectrum_of(self.base.block_inverse(first)) if first else self._spectrum)[0]
        return self.base.log_determinant(first) + np.log(self._stretches(values)).sum(axis=1)


Measures = OneFit | Line
