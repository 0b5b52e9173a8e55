"""Derivatives by the log smoothing parameters, by implicit differentiation (Wood 2011, section 3.4 and appendix C).

Write A for the inverse of H, the information plus the penalty S. `parts[j]` is the diagonal of the derivative of S.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Floats
from .measures import OneFit
from .problems import Likelihood, Quadratic, Solution, Weights

# The Hessian leaves out products of the weights' derivatives when they would take more operations than this. They
# are then small beside the other terms, and the gradient is exact either way.
_EXACT_OPERATIONS = 2e8


class Derivatives(NamedTuple):
    gradient: Floats
    hessian: Floats

    def through(self, first: float, second: float = 0.0) -> "Derivatives":
        """The chain rule, for a function of this quantity that has the given derivatives."""
        return Derivatives(
            first * self.gradient, first * self.hessian + second * np.outer(self.gradient, self.gradient)
        )

    def plus(self, other: "Derivatives") -> "Derivatives":
        return Derivatives(self.gradient + other.gradient, self.hessian + other.hessian)


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """How a solution moves with the log smoothing parameters."""

    fit: OneFit
    parts: Floats

    @property
    def problem(self) -> Quadratic | Likelihood:
        return self.fit.problem

    @property
    def solution(self) -> Solution:
        return self.fit.solution

    @cached_property
    def _penalty_gradients(self) -> Floats:
        return self.parts * self.solution.coefficients

    @cached_property
    def slopes(self) -> Floats:
        """The derivatives of the coefficients, a row for each parameter."""
        return -self._penalty_gradients @ self.solution.inverse

    def penalised_deviance(self) -> Derivatives:
        gradient = self._penalty_gradients @ self.solution.coefficients
        return Derivatives(gradient, np.diag(gradient) + 2 * self._penalty_gradients @ self.slopes.T)

    def deviance(self) -> Derivatives:
        of_coefficients = self._of_combination(-2 * self.solution.penalty * self.solution.coefficients)
        curvature = 2 * self.slopes @ self.solution.information @ self.slopes.T
        return Derivatives(of_coefficients.gradient, of_coefficients.hessian + curvature)

    def log_determinant(self, first: int) -> Derivatives:
        """Of H without its `first` rows and columns."""
        inverse = self.fit.block_inverse(first)
        trace, changes = self._of_trace(inverse, False), self._information_changes(False)
        return Derivatives(trace.gradient, trace.hessian - self._products(inverse, inverse, changes))

    def effective_df(self) -> Derivatives:
        """Of the number of coefficients less tr(A S), under Fisher's weights."""
        inverse = self.fit.expected_inverse
        sandwich, changes = inverse * self.solution.penalty @ inverse, self._information_changes(True)
        trace, own = self._of_trace(sandwich, True), self.parts @ inverse.diagonal()
        mixed = self.parts @ inverse**2 @ self.parts.T
        if changes is not None:
            mixed = mixed + np.einsum("jab,ab->ja", inverse @ changes, inverse) @ self.parts.T
        hessian = trace.hessian - np.diag(own) + mixed + mixed.T - 2 * self._products(inverse, sandwich, changes)
        return Derivatives(trace.gradient - own, hessian)

    def _of_combination(self, row: Floats) -> Derivatives:
        """Of `row @ coefficients`, for a constant row."""
        gradient, solved = self.slopes @ row, self.solution.inverse @ row
        mixed = self.parts * solved @ self.slopes.T
        hessian = np.diag(gradient) - mixed - mixed.T
        if isinstance(self.problem, Likelihood):
            hessian -= self._eta_slopes * (self._newton.first * (self.problem.matrix @ solved)) @ self._eta_slopes.T
        return Derivatives(gradient, hessian)

    def _of_trace(self, middle: Floats, is_expected: bool) -> Derivatives:
        """Of tr(H middle), for a constant symmetric matrix."""
        own = self.parts @ middle.diagonal()
        found = Derivatives(own, np.diag(own))
        if isinstance(self.problem, Quadratic):
            return found
        forms, weights = self.problem.quadratic_forms(middle), self._fisher if is_expected else self._newton
        gradient, hessian = self._of_combination(forms * weights.first @ self.problem.matrix)
        return found.plus(
            Derivatives(gradient, hessian + self._eta_slopes * (forms * weights.second) @ self._eta_slopes.T)
        )

    def _products(self, left: Floats, right: Floats, changes: Floats | None) -> Floats:
        """tr(left H_j right H_k) for each pair, where H_j is the derivative of H."""
        if changes is None:
            return self.parts @ (left * right) @ self.parts.T
        whole = changes + self.parts[:, None, :] * np.eye(len(left))
        return (left @ whole).reshape(len(whole), -1) @ (whole @ right).reshape(len(whole), -1).T

    def _information_changes(self, is_expected: bool) -> Floats | None:
        if isinstance(self.problem, Quadratic) or self.problem.matrix.size * self.parts.size > _EXACT_OPERATIONS:
            return None
        weights = self._fisher if is_expected else self._newton
        return np.array([self.problem.cross_product(weights.first * each) for each in self._eta_slopes])

    @cached_property
    def _rows(self) -> tuple[Likelihood, Floats]:
        assert isinstance(self.problem, Likelihood)
        assert self.solution.eta is not None
        return self.problem, self.solution.eta

    @cached_property
    def _eta_slopes(self) -> Floats:
        return self.slopes @ self._rows[0].matrix.T

    @cached_property
    def _newton(self) -> Weights:
        problem, eta = self._rows
        return problem.weight_derivatives(eta, False)

    @cached_property
    def _fisher(self) -> Weights:
        problem, eta = self._rows
        return self._newton if problem.is_canonical else problem.weight_derivatives(eta, True)
