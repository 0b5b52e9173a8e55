"""A linear mixed model of nested groups, with nlme's error structures and degrees of freedom."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from ....design.blocks import dense_matrix
from ....design.design import INTERCEPT, Design
from ....formula.deparse import deparse
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....frame.recipe import Recipe
from ....numerics.degrees_of_freedom import NORMAL, LeastDf
from ....numerics.profile import SearchError
from ....protocols import Restricted, RFunctions, StructuredErrors, Uncertainty, Variates
from ....report.tables import AnovaTable
from ....structures.error_estimates import ErrorEstimates
from ....structures.error_structures import structures_of
from ....structures.variances import (
    VarianceFunction,
    arranged,
    correlated,
    group_codes,
    variance_columns,
    variance_whitener,
)
from ..linear import LinearMixedModel
from ..solver.effects import Grouped, parents_of
from ..solver.linear import LinearProblem
from ..solver.search import Deviance, Minimum, minimise
from .likelihood import StructuredProblem
from .reading import READING, levels_in, spelled_out

_MOST_ROUNDS = 100  # of a variance that follows the fitted mean
_MANY_ROWS = 3000  # with which a second peak is no longer sought
_HIGH_LOGIT = 2.0
_FAR_WORSE = 25  # a rise in the deviance at which a start is not followed
_NO_MAXIMUM = (
    "The likelihood has no maximum: the correlation runs to the end of its range, or the variance of some rows "
    "shrinks to zero. Simplify `random`, `correlation` or `weights`."
)


class _Containment(LeastDf):
    name = "containment"


@dataclass(frozen=True, eq=False, repr=False)
class LmeModel(LinearMixedModel, StructuredErrors):
    """`sigma` is that of a typical row. nlme's is that where the variance's covariates are zero, which may be far."""

    errors: ErrorEstimates = field(default=ErrorEstimates(None, (), np.zeros(0), 0.0, 1.0), kw_only=True)
    # From the search's parameters to the log of nlme's sigma over `sigma`, and then the variance functions' own.
    to_variance: Floats = field(default_factory=lambda: np.zeros((1, 0)), kw_only=True)
    variance_origin: float = field(default=0.0, kw_only=True)  # that log, where the parameters are zero

    reading = READING

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, is_restricted: bool) -> Self:
        whole, counted = spelled_out(call), frame.counted()
        plain = LinearMixedModel.estimate(whole, frame, design, is_restricted)
        found = replace(cls(**{each.name: getattr(plain, each.name) for each in fields(plain)}), call=call)
        structure, variances = structures_of(whole)
        if not (structure or variances):
            return found
        if structure and parents_of(group_codes(counted, structure.groups), found.level_codes[-1]) is None:
            raise FormulapiError(
                f"The groups of the correlation, {structure.formula}, must lie within the innermost ones of `random`. "
                "Leave them out to get those."
            )
        by_group = replace(structure or variances[0], groups=levels_in(call.arguments["random"])[-1].groups)
        functions = [VarianceFunction.of(each, counted, by_group) for each in variances]
        found = replace(found, errors=replace(found.errors, structure=structure, functions=functions))
        mean, start, before, length = plain.mean_at(counted), None, None, 1.0
        for _ in range(_MOST_ROUNDS):
            found = found._searched(mean, start)
            change, start = found.mean_at(counted) - mean, found.optimum.parameters
            if not any(each.follows_mean for each in variances) or np.abs(change).max() < 1e-6 * found.sigma:
                return found
            if before is not None:  # plain steps swing to and fro, so they are relaxed (Irons and Tuck 1969)
                length = np.clip(length * before @ (before - change) / np.square(before - change).sum(), 0.1, 1.5)
            mean, before = mean + length * change, change
        raise FormulapiError('The fitted mean and its variance did not settle. Name a covariate: form="~ x".')

    def _problem(self, mean: Floats) -> tuple[StructuredProblem, Floats, float]:
        """The problem in which the variance functions see this mean, then `to_variance` and `variance_origin`."""
        frame, structure = self.frame.counted(), self.errors.structure
        order, correlation, value = arranged(structure, frame)
        columns, known = variance_columns(tuple(self.errors.functions), frame, mean)
        to_variance = variance_whitener(columns, known)[:, 1:]
        origin = -float(np.mean(known + np.log(frame.weights_or_ones)))
        factors = [Grouped(z.codes[order], z.count, z.columns[:, order]) for z in self.counted_factors]
        left = frame.numeric_response() - replace(self.predictor, working=self.scaling.origin).at(frame)
        extra = np.vstack([self.scaling.columns(frame).T, left / self.scaling.unit]).take(order, axis=1)
        variance = (to_variance.T @ columns).take(order, axis=1), (known + origin)[order]
        errors = (correlation, value if structure.is_fixed else None) if structure else (None, 0.0)
        return StructuredProblem(self.linear, factors, extra, *variance, *errors), to_variance, origin / 2

    def _searched(self, mean: Floats, near: Floats | None) -> Self:
        """The fit at the highest peak, or at that `near` the last one."""
        (problem, to_variance, origin), roots = self._problem(mean), self.random.roots
        deviance = problem.deviance(LinearProblem.deviance, roots.count)
        # The fit with independent errors has sought the variances' other peaks.
        start = np.append(self.parameters + 0.1 * roots.identity(), np.zeros(problem.count)) if near is None else near
        try:
            optimum = minimise(deviance, start, roots, None if near is None else self.optimum.hessian)
        except SearchError:
            raise SearchError(_NO_MAXIMUM) from None
        if near is None and problem.fixed_value is None and self.nobs < _MANY_ROWS:
            rival = np.concatenate([0.2 * start[: roots.count], optimum.parameters[roots.count : -1], [_HIGH_LOGIT]])
            with suppress(SearchError):  # a high correlation may do the random effects' work
                if deviance(rival)[0] < optimum.value + _FAR_WORSE:
                    optimum = min(optimum, minimise(deviance, rival, roots), key=lambda each: each.value)
        own, unit = optimum.parameters[roots.count :], problem.correlation.unit if problem.correlation else 1.0
        coefficients = to_variance[1:] @ own[: to_variance.shape[1]]
        errors = replace(self.errors, coefficients=coefficients, value=problem.value(own), unit=unit)
        found = self._solved(self.call, self.frame, self.random, self.scaling, problem.at(own), optimum)
        return replace(found, errors=errors, to_variance=to_variance, variance_origin=origin)

    @cached_property
    def problem(self) -> StructuredProblem:
        return self._problem(self.mean_at(self.frame.counted()))[0]

    def _by_criterion(self, is_restricted: bool) -> Self:
        is_own = is_restricted == self.is_restricted
        return self if is_own else self.estimate(self.call, self.frame, self.design, is_restricted)

    def has_same_mean(self, other: Restricted) -> bool:
        return isinstance(other, StructuredErrors) and np.array_equal(
            self.factorization.triangle, other.factorization.triangle
        )

    # The errors

    @property
    def error_parameters(self) -> Floats:
        return self.optimum.parameters[self.random.roots.count :]

    @property
    def parameter_count(self) -> int:
        return super().parameter_count + len(self.error_parameters)

    def sigma_ratio(self, own: Floats) -> float:
        """nlme's sigma over that of a typical row, at these `error_parameters`."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.variance_origin + self.to_variance[0] @ own[: self.to_variance.shape[1]]))

    @property
    def has_common_sigma(self) -> bool:
        return not self.errors.functions

    def noise_scale(self, frame: Frame) -> Floats:
        functions, own = tuple(self.errors.functions), self.error_parameters[: self.to_variance.shape[1]]
        follows_mean = any(each.structure.follows_mean for each in functions)
        columns, known = variance_columns(functions, frame, self._mean_for_variance(frame) if follows_mean else own)
        with np.errstate(invalid="ignore"):
            return np.exp((self.to_variance @ own @ columns + known) / 2 + self.variance_origin)

    def _mean_for_variance(self, frame: Frame) -> Floats:
        """Rows that do not name their groups have the population's mean."""
        terms = enumerate(self.random.terms)
        named = [place for place, term in terms if set(term.grouping.variables) <= frame.recipe.variables.keys()]
        return self.eta_at(frame, named, allows_new=True)

    def recipe_with(self, included: Collection[int], varying: Collection[int]) -> Recipe:
        """An observation's spread also needs the variance's variables."""
        recipe = super().recipe_with(included, varying)
        labels = [deparse(node) for each in self.errors.functions for node in each.structure.variables if varying]
        return replace(recipe, variables={**recipe.variables, **{x: self.frame.recipe.variables[x] for x in labels}})

    @property
    def residual_variance(self) -> float:
        return float(np.mean(self.noise_sd(self.frame.counted()) ** 2))

    @property
    def pearson_residuals(self) -> Floats:
        return self.residuals() / self.noise_scale(self.frame)

    def drawn_around(self, eta: Floats, source: Variates) -> Floats:
        frame, errors = self.frame.counted(), self.errors
        noise = correlated(errors.structure, frame, errors.value, source.standard_normal(eta.shape))
        return eta + self.noise_sd(frame) * noise

    def whitened_factors(self) -> tuple[Sequence[Grouped], Floats]:
        return self.problem.whitened(self.error_parameters)[0], np.ones(self.nobs)

    # Tests and intervals

    @property
    def df_methods(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("satterthwaite", "containment", "asymptotic", *["kenward-roger"] * (not len(self.error_parameters)))

    @cached_property
    def level_codes(self) -> list[Integers]:
        """Each counted row's group at each level, from the outermost in."""
        frame, groupings = self.frame.counted(), sorted(self.random.groupings, key=lambda each: len(each.variables))
        return [each.codes(frame, False) for each in groupings]

    @cached_property
    def _column_levels(self) -> Integers:
        """For each fixed column, the number of levels of grouping within which it varies."""
        columns, found = dense_matrix(self.design.unshifted(), self.frame.counted()), 0
        rounding = 1e-9 * np.ptp(columns, axis=0)
        for codes in self.level_codes:
            of_group = np.empty((codes.max() + 1, columns.shape[1]))
            of_group[codes] = columns
            found += (np.abs(columns - of_group[codes]) > rounding).any(axis=0)
        return np.asarray(found)

    def _containment(self, levels: Integers) -> Floats:
        """The df of columns at these levels (Pinheiro and Bates 2000, section 2.4.2), as nlme counts them."""
        first = int(self.design.has_intercept)
        counts = np.diff([1, *(codes.max() + 1 for codes in self.level_codes), self.nobs]) + 1 - first
        dfs = counts - np.bincount(levels[self.factorization.kept[first:]], minlength=len(counts))
        found = dfs[levels].astype(float)
        found[:first] = max(dfs[-1], found[first:].max(initial=0))
        return np.where(found > 0, found, np.nan)

    def term_dfs(self) -> Mapping[str, float]:
        columns, levels = self.design.columns, self._column_levels.copy()
        for places in columns.values():
            levels[places] = levels[places].max(initial=0)
        dfs = self._containment(levels)
        return {label: dfs[places[0]] for label, places in columns.items() if len(places)}

    def _linear_at(self, parameters: Floats) -> LinearProblem:
        own = parameters[self.random.roots.count :]
        return self.problem.at(own) if len(own) else self.linear

    def _covariance_at(self, parameters: Floats) -> Floats:
        return self._linear_at(parameters).covariance(parameters)

    def _as_in_nlme(self, dfs: Floats) -> Uncertainty:
        """After maximum likelihood, nlme's tests have the variance times n / (n - p)."""
        inflation = 1 if self.is_restricted else math.sqrt(self.nobs / (self.nobs - self.rank))
        return self.uncertainty_from(self.factorization.root * self.sigma * inflation, _Containment(dfs))

    def estimate_uncertainty(self) -> Uncertainty:
        if self.small_sample:
            return super().estimate_uncertainty()
        return self._as_in_nlme(self._containment(self._column_levels))

    def uncertainty_by_df_method(self, name: str) -> Uncertainty:
        if name != "containment":
            return super().uncertainty_by_df_method(name)
        dfs = self._containment(self._column_levels)
        dfs[: self.design.has_intercept] = self.level_codes[0].max()  # a mean rests on the outermost groups
        return self._as_in_nlme(dfs)

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        if functions == "means":
            return self.uncertainty_by_df_method("containment")
        return self.uncertainty_from(self.factorization.root * self.sigma, NORMAL)

    def vcov(self) -> pd.DataFrame:
        is_own = self.small_sample or self.supplied is not None
        return super().vcov() if is_own else self.predictor.covariance(self.factorization.root * self.sigma)

    @property
    def poor_approximation(self) -> str:
        has_slopes = any(term.names != [INTERCEPT] for term in self.random.terms)
        return self.few_groups if has_slopes or not self.is_restricted else ""

    @property
    def anova_tests(self) -> tuple[str, ...]:
        return ("Chisq", "Wald", "LR", *["F"] * ("kenward-roger" in self.df_methods))

    def deletion_table(self, labels: Sequence[str], test: str, refitted: Callable[[], AnovaTable]) -> AnovaTable:
        return super().deletion_table(labels, test, refitted) if self.small_sample or test == "F" else refitted()

    def completed(self, parameters: Floats) -> Floats:
        """The parameters of `likelihood` that are best, given those of `optimum`."""
        roots, own = np.split(parameters, [self.random.roots.count])
        found = self._linear_at(parameters).completed(roots)
        return np.concatenate([found[:-1], own, found[-1:]])

    def likelihood(self, is_restricted: bool) -> tuple[Deviance, Minimum]:
        """The `error_parameters` stand before the log of `sigma`."""
        if not len(self.error_parameters):
            return super().likelihood(is_restricted)
        fitted, roots = self.restricted if is_restricted else self.unrestricted, self.random.roots
        deviance = fitted.problem.deviance(LinearProblem.full_deviance, roots.count + self.rank)
        return deviance, minimise(deviance, fitted.completed(fitted.optimum.parameters), roots)
