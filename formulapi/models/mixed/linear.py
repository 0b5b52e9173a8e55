"""The linear mixed model, by REML or maximum likelihood."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...design.prepare import Reading
from ...formula.deparse import wrapped
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.degrees_of_freedom import Satterthwaite
from ...numerics.differences import norm
from ...numerics.profile import SearchError
from ...protocols import Band, Coverage, GaussianNoise, Restricted, Submodel, Uncertainty
from ...report.tables import AnovaTable
from .hypotheses import hypotheses
from .model import MixedModel, Scaling
from .solver.linear import LinearProblem, Solved
from .solver.region import support_points
from .solver.restarts import least_of
from .solver.search import Deviance, Minimum, derivatives, minimise
from .terms import RandomPart

_EXACT = "fit the response exactly, so there is no residual variance to estimate. Use fewer terms or more rows."


@dataclass(frozen=True, eq=False, repr=False)
class LinearMixedModel(MixedModel, Restricted, GaussianNoise):
    deviation: float
    is_restricted: bool
    by_row: LinearProblem

    reading = Reading(specials=("|", "||"))
    df_methods = ("satterthwaite",)

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, is_restricted: bool) -> Self:
        counted = frame.counted()
        response, weights, count = counted.numeric_response(), counted.weights, len(counted)
        random, factors = RandomPart.of(call.formula, design, counted, weights)
        _check_replication(random, count)
        first = FirstFit.of(design, counted, response, weights)
        left = first.left_of(response)
        if np.abs(left).max() <= first.rounding or count <= first.factorization.rank:
            raise FormulapiError(f"The fixed effects {_EXACT}")
        size = math.sqrt(count)
        unit = norm(left if weights is None else left * np.sqrt(weights)) / size
        scaling = Scaling(first.design, first.factorization, size, first.predictor().working, unit)
        fixed = first.matrix.times(first.factorization.root * size)
        problem = LinearProblem.of(factors, random.roots, fixed, left / unit, weights, is_restricted)
        return cls._solved(call, frame, random, scaling, problem)

    @classmethod
    def _solved(
        cls, call: ModelCall, frame: Frame, random: RandomPart, scaling: Scaling, problem: LinearProblem
    ) -> Self:
        optimum = _least(problem)
        solved, unit = problem.solve(optimum.parameters), scaling.unit
        criterion = optimum.value + 2 * problem.df * math.log(unit)
        if problem.is_restricted:  # which depends on the scale of the columns
            criterion += 2 * float(np.log(np.abs(scaling.basis.upper.diagonal()) / scaling.size).sum())
        return cls(
            call,
            frame,
            scaling.predictor(solved.fixed, solved.fixed_upper.T @ solved.fixed_upper),
            random,
            scaling,
            optimum,
            [each * unit for each in solved.effects()],
            -criterion / 2,
            unit * math.sqrt(solved.squares / problem.df),
            problem.is_restricted,
            problem,
        )

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.design, self.is_restricted)

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design, is_restricted=False)

    def _by_criterion(self, is_restricted: bool) -> Self:
        if is_restricted == self.is_restricted:
            return self
        problem = replace(self.linear, is_restricted=is_restricted)
        return self._solved(self.call, self.frame, self.random, self.scaling, problem)

    @cached_property
    def unrestricted(self) -> Self:
        return self._by_criterion(is_restricted=False)

    @cached_property
    def restricted(self) -> Self:
        return self._by_criterion(is_restricted=True)

    def has_same_mean(self, other: Restricted) -> bool:
        return isinstance(other, LinearMixedModel) and np.array_equal(
            self.scaling.basis.triangle, other.scaling.basis.triangle
        )

    def as_submodel(self) -> Submodel:
        return Submodel(-2 * self.unrestricted.loglik, self.parameter_count)

    @property
    def sigma(self) -> float:
        return self.deviation

    @property
    def own_variance(self) -> float:
        return self.sigma**2 * float(np.mean(1 / self.frame.counted().weights_or_ones))

    @property
    def pearson_residuals(self) -> Floats:
        return self.residuals() * np.sqrt(self.frame.weights_or_ones)

    @cached_property
    def satterthwaite(self) -> Satterthwaite:
        """Kuznetsova, Brockhoff and Christensen's (2017), with the residual variance as a further parameter."""
        lower = np.linalg.cholesky(self.linear.covariance(self.parameters))
        changes = np.tensordot(self.optimum.spread().T, derivatives(self.linear.covariance, self.parameters), 1)
        inverse, residual = np.linalg.inv(lower), np.eye(len(lower))[None] * math.sqrt(2 / self.linear.df)
        return Satterthwaite(
            self.scaling.basis.original_root @ lower, np.vstack([inverse @ changes @ inverse.T, residual])
        )

    def estimate_uncertainty(self) -> Uncertainty:
        source = self.restricted if self.small_sample else self
        return self.uncertainty_from(source.factorization.root * source.sigma, source.satterthwaite)

    def f_tests(self, heading: str, tested: dict[str, Floats]) -> AnovaTable:
        """Those of each hypothesis's combinations of the coefficients."""
        estimates = np.nan_to_num(self.coef.to_numpy())
        table: list[tuple[float | None, ...]] = []
        for rows in tested.values():
            if not (count := len(rows)):
                table.append((None,) * 6)
                continue
            test = self.uncertainty.f_test(rows, self.uncertainty.wald_statistic(rows, rows @ estimates))
            mean = test.statistic * self.sigma**2
            table.append((mean * count, mean, count, test.denominator_df, test.statistic, test.p_value))
        headers = "Sum Sq", "Mean Sq", "NumDF", "DenDF", "F value", "Pr(>F)"
        return AnovaTable(heading, list(tested), {name: [row[i] for row in table] for i, name in enumerate(headers)})

    def deletion_table(self, labels: Sequence[str], test: str, refitted: Callable[[], AnovaTable]) -> AnovaTable:
        """lmerTest's F tests, unless likelihood ratios are asked for."""
        if choose("test", test, ("none", "F", "Chisq", "LRT")) not in ("none", "F"):
            return super().deletion_table(labels, test, refitted)
        heading = f"Single term deletions using Satterthwaite's method:\n\nModel:\n{wrapped(self.call.formula)}"
        tested = hypotheses(self, "marginal")
        return self.f_tests(heading, {label: tested[label] for label in labels})

    # Intervals

    @property
    def linear(self) -> LinearProblem:
        return self.by_row

    @cached_property
    def support(self) -> tuple[LinearProblem, list[Floats], Floats]:
        """By the restricted likelihood, whichever was maximised, since it allows for the fixed effects."""
        problem, optimum = self.restricted.linear, self.restricted.optimum
        return problem, *support_points(problem.deviance, optimum, problem.roots.count)

    def variance_in(self, problem: LinearProblem, solved: Solved) -> float:
        return solved.squares / problem.df

    def band(self, frame: Frame, coverage: Coverage, eta: Floats, error: Floats, df: Floats, is_link: bool) -> Band:
        return coverage.around(eta, error, df)

    def likelihood(self) -> tuple[Deviance, Minimum]:
        return _in_all_parameters(self.unrestricted.linear, self.unrestricted.parameters)

    def restricted_likelihood(self) -> tuple[Deviance, Minimum]:
        return _in_all_parameters(self.restricted.linear, self.restricted.parameters)

    def simulated(self, random: np.random.Generator) -> Iterator[Floats | None]:
        frame, own = self.frame.counted(), _all_parameters(self.linear, self.parameters)
        fixed, roots = self.scaling.columns(frame), self.random.roots
        mean, noise = fixed @ own[roots.count : -1], self.noise_scale(frame)
        while True:
            response = mean + math.exp(own[-1]) * (self.drawn_effects(random) + random.normal(0, noise))
            problem = LinearProblem.of(self.counted_factors, roots, fixed, response, frame.weights, self.is_restricted)
            try:
                yield _all_parameters(problem, minimise(problem.deviance, problem.start(), roots).parameters)
            except SearchError:
                yield None


def _least(problem: LinearProblem) -> Minimum:
    try:
        start = problem.start()
    except np.linalg.LinAlgError:
        raise SearchError(f"The fixed and random effects {_EXACT}") from None
    return least_of(problem.deviance, start, problem.roots, problem.information)


def _all_parameters(problem: LinearProblem, parameters: Floats) -> Floats:
    solved = problem.solve(parameters)
    return np.concatenate([parameters, solved.fixed, [math.log(solved.squares / problem.df) / 2]])


def _in_all_parameters(problem: LinearProblem, best: Floats) -> tuple[Deviance, Minimum]:
    return problem.full_deviance, minimise(problem.full_deviance, _all_parameters(problem, best), problem.roots)


def _check_replication(random: RandomPart, rows: int) -> None:
    for term in random.terms:
        if (count := term.grouping.count * term.width) >= rows:
            raise FormulapiError(
                f"`{term.grouping.name}` has {count:,} random effects for {rows:,} rows, so their variance cannot be "
                "told from the residual's. Use fewer random slopes, or groups that have several rows."
            )
