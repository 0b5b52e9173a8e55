"""The linear mixed model, by REML or maximum likelihood."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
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
from ...inference.wald import warn_if_approximate
from ...numerics.degrees_of_freedom import NORMAL, FixedDf, KenwardRoger, Satterthwaite
from ...numerics.differences import central_differences, norm
from ...numerics.profile import SearchError
from ...protocols import Band, Coverage, GaussianNoise, Restricted, RFunctions, Submodel, Uncertainty, Variates
from ...report.tables import AnovaTable
from .hypotheses import df_method, f_tests, hypotheses
from .model import MixedModel, Scaling
from .solver.effects import Grouped
from .solver.linear import LinearProblem
from .solver.posterior import normal_errors
from .solver.restarts import least_of
from .solver.search import Deviance, Minimum, minimise, steps_at
from .terms import RandomPart

_EXACT = "fit the response exactly, so there is no residual variance to estimate. Use fewer terms or more rows."
_LOST = 1e-6  # a pivot over its column's length, below which too few digits are left
_KENWARD_ROGER_RATIO = 100  # of a random effect's standard deviation to the residual's
_EMMEANS_ROWS = 3000  # above which R's emmeans gives z tests


class _Asymptotic(FixedDf):
    name = "asymptotic"


@dataclass(frozen=True, eq=False, repr=False)
class LinearMixedModel(MixedModel, Restricted, GaussianNoise):
    deviation: float
    is_restricted: bool
    by_row: LinearProblem

    reading = Reading(specials=("|", "||"))
    df_methods = ("satterthwaite", "kenward-roger", "asymptotic")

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
        if not 1e-150 < unit < 1e150:
            raise FormulapiError(
                f"The variance of `{frame.recipe.response_label}` is beyond the range of floating point. Rescale it."
            )
        scaling = Scaling(first.design, first.factorization, size, first.predictor().working, unit)
        fixed = first.matrix.times(first.factorization.root * size)
        problem = LinearProblem.of(factors, random.roots, fixed, left / unit, weights, is_restricted)
        return cls._solved(call, frame, random, scaling, problem, _least(problem))

    @classmethod
    def _solved(
        cls,
        call: ModelCall,
        frame: Frame,
        random: RandomPart,
        scaling: Scaling,
        problem: LinearProblem,
        optimum: Minimum,
    ) -> Self:
        solved, unit = problem.solve(optimum.parameters), scaling.unit
        if (solved.fixed_upper.diagonal() < _LOST * np.linalg.norm(solved.fixed_upper, axis=0)).any():
            raise SearchError(f"Within rounding, the fixed and random effects {_EXACT}")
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

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design, self.is_restricted)

    def submodels(self, frame: Frame, design: Design) -> Callable[[Collection[str]], Submodel]:
        """Submodels are fitted by maximum likelihood, which compares any fixed effects."""
        return lambda labels: self.estimate(self.call, frame, design.keeping(labels), False).as_submodel()

    def _by_criterion(self, is_restricted: bool) -> Self:
        if is_restricted == self.is_restricted:
            return self
        problem = replace(self.linear, is_restricted=is_restricted)
        return self._solved(self.call, self.frame, self.random, self.scaling, problem, _least(problem))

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
    def residual_variance(self) -> float:
        return self.sigma**2 * float(np.mean(1 / self.frame.counted().weights_or_ones))

    @property
    def pearson_residuals(self) -> Floats:
        return self.residuals() * np.sqrt(self.frame.weights_or_ones)

    # Tests and intervals

    @property
    def linear(self) -> LinearProblem:
        return self.by_row

    @property
    def restricted_solution(self) -> tuple[LinearProblem, Floats, float]:
        return self.restricted.linear, self.restricted.parameters, self.restricted.sigma

    def estimate_uncertainty(self) -> Uncertainty:
        return self.uncertainty_by_df_method("satterthwaite")

    def uncertainty_by_df_method(self, name: str) -> Uncertainty:
        if name == "kenward-roger":
            return self._kenward_roger()
        source = self.restricted if self.small_sample else self
        df = source._satterthwaite() if name == "satterthwaite" else _Asymptotic(math.inf)
        methods = ["Satterthwaite's method"] * bool(self.small_sample and name == "satterthwaite")
        methods += ["the REML variances"] * (source is not self)
        return self.uncertainty_from(source.factorization.root * source.sigma, df, " with ".join(methods))

    def _kenward_roger(self) -> Uncertainty:
        effects = sum(each.size for each in self.effects)
        if effects > self.nobs and np.abs(self.restricted.parameters).max() > _KENWARD_ROGER_RATIO:
            raise FormulapiError(
                f"Kenward and Roger's method loses its digits with {effects:,} random effects for {self.nobs:,} rows "
                'and so small a residual variance. Pass ddf="Satterthwaite", or for means lmer_df="satterthwaite".'
            )
        errors, basis = self.variance_errors, self.scaling.basis
        root, derivatives = errors.root, errors.derivatives
        if not (self.small_sample or self.is_restricted):  # R's emmeans takes the unadjusted covariance from the ML fit
            root = np.linalg.inv(self.linear.solve(self.parameters).fixed_upper)
            change = np.linalg.solve(errors.root, root) * (self.sigma / self.restricted.sigma)
            derivatives = change.T @ derivatives @ change
        adjusted = basis.root @ errors.adjusted_root * (self.scaling.size * self.restricted.sigma)
        method = "Kenward and Roger's method" + " with the REML variances" * (not self.is_restricted)
        return self.uncertainty_from(adjusted, KenwardRoger(basis.original_root @ root, derivatives), method)

    def _covariance_at(self, parameters: Floats) -> Floats:
        return self.linear.covariance(parameters)

    def _satterthwaite(self) -> Satterthwaite:
        """The df of Kuznetsova, Brockhoff and Christensen (2017), from the observed information."""
        lower = np.linalg.cholesky(self._covariance_at(at := self.optimum.parameters))
        by_parameter = central_differences(self._covariance_at, at, steps_at(at))
        changes = np.tensordot(self.optimum.spread().T, by_parameter, 1)
        inverse, residual = np.linalg.inv(lower), np.eye(len(lower))[None] * math.sqrt(2 / self.linear.df)
        whitened = np.vstack([inverse @ changes @ inverse.T, residual])
        return Satterthwaite(self.scaling.basis.original_root @ lower, whitened)

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        if functions == "means":
            return self.uncertainty_by_df_method("kenward-roger" if self.nobs <= _EMMEANS_ROWS else "asymptotic")
        if self.is_restricted:  # then the summary's t tests hold, so `poor_approximation` is silent
            warn_if_approximate(self, self.few_groups)
        return self.uncertainty_from(self.factorization.root * self.sigma, NORMAL)

    @property
    def anova_tests(self) -> tuple[str, ...]:
        return (*super().anova_tests, "F")

    @property
    def poor_approximation(self) -> str:
        return "" if self.is_restricted else self.few_groups

    def deletion_table(self, labels: Sequence[str], test: str, refitted: Callable[[], AnovaTable]) -> AnovaTable:
        """lmerTest's F tests, unless likelihood ratios are asked for."""
        if choose("test", test, ("none", "F", "Chisq", "LRT")) not in ("none", "F"):
            return super().deletion_table(labels, test, refitted)
        heading = f"Single term deletions using {df_method(self.uncertainty)}:\n\nModel:\n{wrapped(self.call.formula)}"
        tested = hypotheses(self, "marginal")
        return f_tests(self, self.uncertainty, heading, {label: tested[label] for label in labels})

    def band(self, frame: Frame, coverage: Coverage, eta: Floats, error: Floats, df: Floats, is_link: bool) -> Band:
        return coverage.around(eta, error, df)

    def likelihood(self, is_restricted: bool) -> tuple[Deviance, Minimum]:
        fitted = self.restricted if is_restricted else self.unrestricted
        deviance = fitted.linear.full_deviance
        return deviance, minimise(deviance, fitted.linear.completed(fitted.parameters), self.random.roots)

    def drawn_around(self, eta: Floats, source: Variates) -> Floats:
        return np.asarray(eta + self.noise_sd(self.frame.counted()) * source.standard_normal(eta.shape))

    def whitened_factors(self) -> tuple[Sequence[Grouped], Floats]:
        """Z, and the weights under which its rows are independent."""
        return self.counted_factors, self.frame.counted().weights_or_ones

    def drawn_given_data(self, random: np.random.Generator, count: int) -> Floats:
        roots, (whitened, weights) = self.random.roots.of(self.parameters), self.whitened_factors()
        parts = zip(self.counted_factors, roots, normal_errors(whitened, roots, weights, random), strict=True)
        eta = self.mean_at(self.frame.counted()) + self.sigma * sum(z.times(root @ each) for z, root, each in parts)
        return self.drawn_around(np.tile(eta, (count, 1)), random)

    def simulated(self, random: np.random.Generator) -> Iterator[Floats | None]:
        frame, own = self.frame.counted(), self.linear.completed(self.parameters)
        fixed, roots = self.scaling.columns(frame), self.random.roots
        mean, noise = fixed @ own[roots.count : -1], self.noise_scale(frame)
        while True:
            response = mean + math.exp(own[-1]) * (self.drawn_effects(random) + random.normal(0, noise))
            problem = LinearProblem.of(self.counted_factors, roots, fixed, response, frame.weights, self.is_restricted)
            try:
                yield problem.completed(minimise(problem.deviance, problem.start(), roots).parameters)
            except SearchError:
                yield None


def _least(problem: LinearProblem) -> Minimum:
    try:
        start = problem.start()
    except np.linalg.LinAlgError:
        raise SearchError(f"The fixed and random effects {_EXACT}") from None
    return least_of(problem.deviance, start, problem.roots, problem.information)


def _check_replication(random: RandomPart, rows: int) -> None:
    for term in random.terms:
        if (count := term.grouping.count * term.width) >= rows:
            raise FormulapiError(
                f"`{term.grouping.name}` has {count:,} random effects for {rows:,} rows, so their variance cannot be "
                "told from the residual's. Use fewer random slopes, or groups that have several rows."
            )
