"""The deviance of a linear mixed model, and its REML criterion. Neither goes back to the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Floats
from .coupling import Coupling
from .effects import Grouped, Roots
from .products import Products
from .system import System

_MOST_RESCALINGS = 8


class Solved(NamedTuple):
    system: System
    combination: Floats  # of the dense system's columns, which gives the residual
    squares: float  # the penalised residual sum

    @property
    def fixed(self) -> Floats:
        return -self.combination[self.system.coupling.rest : -1]

    @property
    def fixed_upper(self) -> Floats:
        """The root of the information about the fixed effects, for a residual variance of 1."""
        rest = self.system.coupling.rest
        return self.system.upper[rest:-1, rest:-1]

    def effects(self) -> list[Floats]:
        pairs = zip(self.system.roots, self.system.spherical(self.combination), strict=True)
        return [root @ spherical for root, spherical in pairs]


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """The covariances are relative to the residual variance."""

    products: Products
    information: Sequence[Floats]  # in each factor's effects × levels
    roots: Roots
    count: int
    log_weights: float
    is_restricted: bool

    @classmethod
    def of(
        cls,
        factors: Sequence[Grouped],
        roots: Roots,
        fixed: Floats,
        response: Floats,
        weights: Floats | None,
        is_restricted: bool,
    ) -> Self:
        extra = np.empty((fixed.shape[1] + 1, len(response)))
        extra[:-1], extra[-1] = fixed.T, response
        products = Products.of(factors, Coupling(factors, len(extra)), weights, extra)
        information = [each.information(weights) for each in factors]
        log_weights = 0 if weights is None else np.log(weights).sum()
        return cls(products, information, roots, len(response), log_weights, is_restricted)

    @property
    def rank(self) -> int:
        return self.products.coupling.width - self.products.coupling.rest - 1

    @property
    def df(self) -> int:
        """The divisor of the residual variance."""
        return self.count - self.rank * self.is_restricted

    def solve(self, parameters: Floats, fixed: Floats | None = None) -> Solved:
        """The penalised least squares fit, with the best fixed effects or the given ones."""
        system = System(self.products, self.roots.of(parameters))
        held = np.ones(1) if fixed is None else np.append(-fixed, 1)
        upper, free = system.upper, len(system.upper) - len(held)
        solved = lapack.dtrtrs(upper[:free, :free], upper[:free, free:] @ held)[0] if free else np.zeros(0)
        return Solved(system, np.concatenate([-solved, held]), float(np.square(upper[free:, free:] @ held).sum()))

    def deviance(self, parameters: Floats) -> tuple[float, Floats]:
        """The profiled deviance (Bates, Mächler, Bolker and Walker 2015), with its gradient."""
        try:
            solved = self.solve(parameters)
        except np.linalg.LinAlgError:
            return math.inf, np.full(len(parameters), np.nan)
        return self._at(solved, solved.squares / self.df)

    def full_deviance(self, parameters: Floats) -> tuple[float, Floats]:
        """The deviance in the roots' parameters, the fixed effects and the log residual standard deviation."""
        own, variance = self.roots.count, float(np.exp(2 * np.clip(parameters[-1], -100, 100)))
        try:
            solved = self.solve(parameters[:own], parameters[own:-1])
        except np.linalg.LinAlgError:
            return math.inf, np.full(len(parameters), np.nan)
        value, gradient = self._at(solved, variance)
        rest = solved.system.coupling.rest
        by_fixed = -2 * solved.fixed_upper.T @ (solved.system.upper[rest:-1] @ solved.combination) / variance
        return value, np.concatenate([gradient, by_fixed, [2 * (self.df - solved.squares / variance)]])

    def completed(self, parameters: Floats) -> Floats:
        """The roots' parameters, with the others of `full_deviance` at their best."""
        solved = self.solve(parameters)
        return np.concatenate([parameters, solved.fixed, [math.log(solved.squares / self.df) / 2]])

    def _at(self, solved: Solved, variance: float) -> tuple[float, Floats]:
        system = solved.system
        value = system.log_determinant + self.df * math.log(2 * math.pi * variance) + solved.squares / variance
        if self.is_restricted:
            value += 2 * float(np.log(solved.fixed_upper.diagonal()).sum())
        weighting = system.inverse(system.coupling.rest + self.rank * self.is_restricted)
        weighting += np.outer(solved.combination / variance, solved.combination)
        return value - self.log_weights, self.roots.gathered(system.gradients(weighting))

    def restriction(self, parameters: Floats) -> tuple[float, Floats]:
        """What integrating out the fixed effects adds to a deviance, with its gradient."""
        solved = self.solve(parameters)
        system, rest = solved.system, solved.system.coupling.rest
        whole, part = (self.roots.gathered(system.gradients(system.inverse(size))) for size in (rest + self.rank, rest))
        return 2 * float(np.log(solved.fixed_upper.diagonal()).sum()), whole - part

    def start(self) -> Floats:
        """Roots of about the right size, by MacKay's (1992) fixed point: each term's squares over its effective df."""
        at = self.roots.identity()
        for _ in range(_MOST_RESCALINGS):
            solved = self.solve(at)
            variance, spherical = solved.squares / self.df, solved.system.spherical(solved.combination)
            gradient, before = self._at(solved, variance)[1], at.copy()
            for (factor, own), places in zip(self.roots.terms, self.roots.places(), strict=True):
                squares, diagonal = np.square(spherical[factor][own]).sum(axis=1) / variance, places.diagonal()
                df = np.maximum(gradient[diagonal] * at[diagonal] / 2 + squares, 1e-8)
                at[diagonal] = np.maximum(at[diagonal] * np.sqrt(squares / df), 0.05)
            if np.allclose(at, before, rtol=0.3):
                break
        return at

    def covariance(self, parameters: Floats) -> Floats:
        """The covariance of the fixed effects."""
        solved = self.solve(parameters)
        root = np.linalg.inv(solved.fixed_upper)
        return root @ root.T * solved.squares / self.df
