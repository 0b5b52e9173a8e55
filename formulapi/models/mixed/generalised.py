"""The binomial or Poisson mixed model, by maximum likelihood."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...design.prepare import Reading
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...intervals.response_bounds import family_bounds
from ...numerics.degrees_of_freedom import NORMAL, Satterthwaite
from ...numerics.irls.distributions import Binomial, NegativeBinomial
from ...numerics.irls.iteration import Control, GlmProblem
from ...numerics.irls.links import Link
from ...numerics.irls.separation import find_separation
from ...numerics.profile import SearchError
from ...protocols import Band, Coverage, Uncertainty, Variates
from ...protocols.coefficients import RandomCoefficients
from ...protocols.simulation import family_draws, weights_of_rates
from ...report.tables import AnovaTable, Columns
from ...structures.families import Family, family_of
from ...structures.glm_responses import observed_means, trials_of, with_trials_as_weights
from ...structures.responses import Counts
from .model import MixedModel, Scaling
from .solver.accuracy import LARGE_DEVIATION, misjudged_factor, separates
from .solver.coupling import Coupling
from .solver.laplace import LaplaceProblem, Mode, RowFit
from .solver.linear import LinearProblem
from .solver.posterior import drawn_predictor
from .solver.restarts import least_of
from .solver.search import Deviance, Minimum, minimise
from .terms import RandomPart

DEFAULT_POINTS, MOST_POINTS = 11, 100  # of the quadrature
_FARTHEST_DEVIATION = 20  # on the scale of the link. Beyond it the approximate likelihood says nothing.
_STEP = 1e-6  # in a standard deviation
_LATENT_VARIANCES = {"logit": math.pi**2 / 3, "probit": 1.0, "cloglog": math.pi**2 / 6}


@dataclass(frozen=True)
class Setting:
    family: Family
    levels: tuple[str, ...] | None  # of a categorical response
    points: int | None  # of the quadrature; None for enough if the random terms allow it, and else 1


@dataclass(frozen=True, eq=False, repr=False)
class GeneralisedMixedModel(MixedModel):
    setting: Setting
    by_row: LaplaceProblem
    inaccuracy: str  # why the approximate likelihood gives false estimates, if it does

    reading = Reading(
        specials=("|", "||"),
        finish=lambda call, frame: with_trials_as_weights(frame, family_of(call.arguments["family"])),
    )
    prediction_types = ("link", "response", "terms")
    theory_intervals = ("confidence", "prediction")
    has_residual_variance = False

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, setting: Setting) -> Self:
        counted, family = frame.counted(), setting.family
        y, weights = observed_means(counted, family, setting.levels), counted.weights_or_ones
        if np.ptp(y) == 0:
            raise FormulapiError(f"`{frame.recipe.response_label}` is the same in every row, so nothing varies to fit.")
        random, factors = RandomPart.of(call.formula, design, counted, None)
        points = setting.points or (DEFAULT_POINTS if random.roots.count == 1 else 1)
        if points > 1 and random.roots.count > 1:
            raise FormulapiError("Quadrature needs a single random term of one column, as in (1 | g). Use nAGQ=1.")
        first = FirstFit.of(design, counted, y, None)
        basis, size = first.factorization, math.sqrt(len(counted))
        scaling = Scaling(first.design, basis, size, np.zeros(basis.width), 1.0)
        ungrouped = GlmProblem(first.matrix, y, weights, counted.offset, family.distribution, family.link_functions)
        plain = _without_groups(ungrouped, first.design)
        offset = 0.0 if counted.offset is None else counted.offset
        fixed = first.matrix.times(basis.root * size)
        response = y, weights, offset, family.distribution, family.link
        problem = LaplaceProblem(factors, Coupling(factors, 0), random.roots, fixed, *response, points)
        start = np.append(0.5 * random.roots.identity(), fixed.T @ first.matrix.times(plain) / len(counted))
        setting, start = cls.with_dispersion(setting, problem, start)
        problem = replace(problem, distribution=(family := setting.family).distribution)
        working = RowFit(problem, fixed @ start[random.roots.count :] + offset).weights
        information = [each.information(working) for each in factors]

        def misjudged(least: Minimum) -> int | None:
            return misjudged_factor(problem, least.parameters)

        def least_from(first: Floats, near: Mode | None = None) -> Minimum:
            deviance = problem.searched(near)
            return least_of(deviance, first, random.roots, information, lambda at: misjudged(at) is not None)

        nearer, near = problem.nearer(start)
        try:
            optimum = least_from(nearer, near)
        except SearchError:
            if near is None:
                raise
            optimum = least_from(start)  # overdispersion can mislead the linearised model
        if setting.points is None and points > 1 and abs(optimum.parameters[0]) > LARGE_DEVIATION:
            problem = replace(problem, points=(points := MOST_POINTS))  # the integrands are far from normal
            optimum = minimise(problem.searched(), optimum.parameters, random.roots)
        own, place = random.roots.count, misjudged(optimum)
        inaccuracy = "" if place is None else _inaccuracy(random.groupings[place].name, points)
        if inaccuracy and (call.arguments["small_sample"] or separates(problem, optimum.parameters)):
            way_out = "Simplify the random terms. " if own > 1 else f"Try nAGQ={MOST_POINTS}. " * (points < MOST_POINTS)
            raise SearchError(
                f"{inaccuracy} {way_out}If the response hardly varies within the groups, fit a glm to one row for each."
            )
        mode = problem.mode(optimum.parameters)
        spread = optimum.spread()[own:]
        try:
            predictor = scaling.predictor(optimum.parameters[own:], np.linalg.inv(spread @ spread.T))
        except np.linalg.LinAlgError:
            raise SearchError("The data do not determine the fixed effects. Use fewer terms.") from None
        saturated = _saturated(counted, family, y, mode.rows.mean, mode.rows.deviances.sum())
        estimates = predictor, random, scaling, optimum, mode.effects(), saturated - optimum.value / 2
        return cls(call, frame, *estimates, setting, problem, inaccuracy)

    @classmethod
    def with_dispersion(cls, setting: Setting, problem: LaplaceProblem, start: Floats) -> tuple[Setting, Floats]:
        """The setting with any parameter of the family estimated, and a start for the other parameters."""
        return setting, start

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design, self.setting)

    def by_laplace(self) -> Self:
        return self.estimate(self.call, self.frame, self.design, replace(self.setting, points=1))

    @property
    def family(self) -> Family:
        return self.setting.family

    @property
    def theta(self) -> float:
        """Of a negative binomial; infinite for any other family."""
        return own.theta if isinstance(own := self.family.distribution, NegativeBinomial) else math.inf

    @property
    def link(self) -> Link:
        return self.family.link_functions

    @property
    def sigma(self) -> float:
        return 1.0

    @property
    def has_common_sigma(self) -> bool:
        return False

    @property
    def mean_name(self) -> str:
        return self.family.mean_name

    def observed(self, frame: Frame) -> Floats:
        return observed_means(frame, self.family, self.setting.levels)

    def to_mean(self, eta: Floats) -> Floats:
        return self.family.linkinv(eta)

    def residuals(self) -> Floats:
        """The deviance residuals."""
        y, mean = self.observed(self.frame), self.fitted()
        squares = self.frame.weights_or_ones * self.family.distribution.unit_deviance(y, mean)
        return np.sign(y - mean) * np.sqrt(np.maximum(squares, 0))

    def noise_sd(self, frame: Frame) -> Floats:
        return np.sqrt(self.family.distribution.variance(self.mean_at(frame))) * self.noise_scale(frame)

    @property
    def pearson_residuals(self) -> Floats:
        return (self.observed(self.frame) - self.fitted()) / self.noise_sd(self.frame)

    @property
    def residual_variance(self) -> float:
        """The latent variable's variance, or for counts the log-normal approximation; NaN for other links."""
        if isinstance(self.family.distribution, Binomial):
            return _LATENT_VARIANCES.get(self.family.link, math.nan)
        return math.log1p(1 / self.by_row.y.mean() + 1 / self.theta) if self.family.link == "log" else math.nan

    @property
    def response(self) -> Counts:
        return Counts(self.family)

    def sequential_table(self) -> AnovaTable:
        """lme4's table: each term's Wald statistic after the earlier ones, with the variances taken as known."""
        effects = self.linear.solve(self.parameters).fixed_upper @ self.optimum.parameters[self.random.roots.count :]
        owns = {label: np.isin(self.scaling.basis.kept, self.design.columns[label]) for label in self.design.labels}
        labels = [label for label, own in owns.items() if own.any()]
        counts, means = [int(owns[x].sum()) for x in labels], [float(np.mean(effects[owns[x]] ** 2)) for x in labels]
        sums = [count * mean for count, mean in zip(counts, means, strict=True)]
        columns: Columns = {"npar": counts, "Sum Sq": sums, "Mean Sq": means, "F value": means}
        return AnovaTable("Analysis of Variance Table", labels, columns)

    # Intervals

    @cached_property
    def _mode(self) -> Mode:
        return self.by_row.mode(self.optimum.parameters)

    @cached_property
    def linear(self) -> LinearProblem:
        return self.by_row.linearised(self._mode)

    @property
    def restricted_solution(self) -> tuple[LinearProblem, Floats, float]:
        return self.linear, self.restricted_optimum[1].parameters[: self.random.roots.count], 1.0

    def likelihood(self, is_restricted: bool) -> tuple[Deviance, Minimum]:
        return self.restricted_optimum if is_restricted else (self.by_row.searched(), self.optimum)

    @cached_property
    def restricted_optimum(self) -> tuple[Deviance, Minimum]:
        """The deviance plus log|X' V^-1 X| of the linearised model: Cox and Reid's (1987) counterpart of REML."""
        deviance, roots = self.by_row.searched(self._mode), self.random.roots

        def restricted(parameters: Floats) -> tuple[float, Floats]:
            value, gradient = deviance(parameters)
            added, extra = self.linear.restriction(parameters[: roots.count]) if value < math.inf else (0, np.zeros(0))
            return value + added, gradient + np.pad(extra, (0, len(gradient) - len(extra)))

        def within_reach(parameters: Floats) -> tuple[float, Floats]:
            if np.linalg.norm(parameters[: roots.count]) > self.farthest_roots:
                raise SearchError("REML's allowance outgrows the deviance.")
            return restricted(parameters)

        try:
            return restricted, minimise(within_reach, self.optimum.parameters, roots, self.optimum.hessian)
        except (SearchError, np.linalg.LinAlgError):  # as where few groups have both responses
            return self.likelihood(False)

    @property
    def farthest_roots(self) -> float:
        has_scale = self.link.power not in (None, 0)  # then the deviations have the response's units
        return math.inf if has_scale else max(_FARTHEST_DEVIATION, 3 * float(np.linalg.norm(self.parameters)))

    @property
    def _joint_root(self) -> Floats:
        """A lower triangular root of the covariance of the solver's fixed effects and then the roots' parameters."""
        spread = self.likelihood(bool(self.small_sample))[1].spread()
        return np.linalg.qr(np.roll(spread, self.rank, axis=0).T)[1].T

    def estimate_uncertainty(self) -> Uncertainty:
        basis = self.scaling.basis
        root = basis.root @ self._joint_root[: self.rank, : self.rank] * self.scaling.size
        if not self.small_sample:
            return self.uncertainty_from(root, NORMAL)
        df = Satterthwaite(basis.original_root @ self.variance_errors.root, self.variance_errors.derivatives)
        return self.uncertainty_from(root, df, "the Cox-Reid adjusted likelihood, with Satterthwaite's df")

    @property
    def poor_approximation(self) -> str:
        return self.few_groups

    def random_coefficients(self) -> RandomCoefficients:
        frame, changes = self.frame.counted(), []
        fixed, to_working = self.scaling.columns(frame), self.scaling.basis.root * self.scaling.size
        for term in self.random.terms:
            projected = (columns := term.columns(frame)) @ fixed / len(frame)
            if not np.allclose(projected @ fixed.T, columns, atol=1e-6):
                raise FormulapiError(
                    f"To average over `{term.label}`, its effects must be among the fixed ones. Add them, or use "
                    'type="link".'
                )
            changes.append(to_working @ projected.T)
        points = self.parameters + _STEP * np.eye(self.random.roots.count + 1)[:, 1:]
        roots = [np.hstack(list(map(np.matmul, changes, self.random.roots.by_term(point)))) for point in points]
        return RandomCoefficients(roots, self._joint_root[self.rank :] / _STEP)

    def band(self, frame: Frame, coverage: Coverage, eta: Floats, error: Floats, df: Floats, is_link: bool) -> Band:
        if is_link:
            return coverage.around(eta, error, df)
        if coverage.kind == "prediction":
            as_normal = error * (coverage.critical(df) / coverage.critical() if coverage.tail != 0.5 else 1)
            bounds = family_bounds(self.family, eta, as_normal, frame.weights_or_ones, 1.0, coverage.tail)
            return coverage.band(self.to_mean(eta), *bounds)
        return coverage.band(self.to_mean(eta), *self.family.mean_bounds(eta, coverage.critical(df) * error))

    def drawn_around(self, eta: Floats, source: Variates) -> Floats:
        weights = weights_of_rates(self.family, self.by_row.y, self.by_row.weights)
        return family_draws(self.family, self.family.mean_in_range(eta), weights, 1, source)

    def drawn_given_data(self, random: np.random.Generator, count: int) -> Floats:
        eta = drawn_predictor(self.by_row, self.optimum.parameters, random)
        return self.drawn_around(np.tile(eta, (count, 1)), random)

    def simulated(self, random: np.random.Generator) -> Iterator[Floats | None]:
        problem, own = self.by_row, self.optimum.parameters
        if not np.allclose(counts := np.rint(problem.weights), problem.weights):
            raise FormulapiError('Responses cannot be simulated for weights that are not whole. Use method="profile".')
        fixed = problem.fixed @ own[problem.roots.count :] + problem.offset
        while True:
            mean = self.family.mean_in_range(fixed + self.drawn_effects(random))
            y = family_draws(self.family, mean, counts, 1, random)
            try:
                yield minimise(replace(problem, y=y).searched(), own, problem.roots).parameters
            except SearchError:
                yield None


def _without_groups(problem: GlmProblem, design: Design) -> Floats:
    """The coefficients of the glm, from which the search starts."""
    state = problem.solve(Control())
    if (separation := find_separation(problem, state)) is not None:
        names = [name for name, sign in zip(design.column_names, separation.signs, strict=True) if sign]
        raise FormulapiError(
            f"Separation: some responses are predicted perfectly, so there is no finite estimate for {listing(names)}. "
            "Merge sparse levels or drop the predictor."
        )
    return state.coefficients


def _inaccuracy(name: str, points: int) -> str:
    return (
        f"The groups of `{name}` all but separate the response, alone or with the predictors, so "
        f"{'quadrature' if points > 1 else 'the Laplace approximation'} gives false estimates."
    )


def _saturated(frame: Frame, family: Family, y: Floats, mean: Floats, deviance: float) -> float:
    """The log-likelihood from which deviances are measured."""
    distribution, weights, trials = family.distribution, frame.weights_or_ones, trials_of(frame, family)
    if isinstance(distribution, Binomial) and trials is not None:
        return float(weights / trials @ distribution.log_probabilities(y, mean, trials)) + deviance / 2
    return distribution.loglik(y, mean, weights, deviance) + deviance / 2
