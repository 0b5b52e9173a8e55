"""What linear and generalised mixed models share. As a linear basis, each is its fixed effects alone."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..._support.arrays import Floats, Integers
from ...design.blocks import dense_matrix, model_matrix
from ...design.design import Design
from ...design.predictor import Estimate, LinearPredictor
from ...frame.frame import Frame
from ...frame.recipe import Recipe
from ...numerics.linear.aliasing import Factorization
from ...numerics.newton import with_information
from ...protocols import Band, Clustered, Coverage, LatentEffects, Submodels, Variates
from ...report.tables import AnovaTable
from ...structures.groupings import opened
from .solver import stacks
from .solver.effects import Grouped
from .solver.kenward_roger import VarianceErrors
from .solver.linear import LinearProblem
from .solver.search import NEGLIGIBLE_ROOT, Deviance, Minimum
from .terms import RandomPart

_FEW_DF = 10  # between groups. Below it, a 5% z test rejects over 8%.


@dataclass(frozen=True, eq=False)
class Scaling:
    """The solver's fixed columns are orthogonal and of one size, and its response is in multiples of `unit`."""

    design: Design
    basis: Factorization
    size: float
    origin: Floats  # the working coefficients where the solver's are zero
    unit: float

    def columns(self, frame: Frame) -> Floats:
        return model_matrix(self.design, frame).times(self.basis.root * self.size)

    def working(self, solved: Floats) -> Floats:
        return self.origin + self.basis.root @ solved * (self.size * self.unit)

    def predictor(self, solved: Floats, information: Floats) -> LinearPredictor:
        """`information` is about the solver's coefficients, for a residual variance of 1."""
        found = with_information(self.basis, information / self.size**2)
        return LinearPredictor(self.design, found, self.working(solved))


@dataclass(frozen=True, eq=False, repr=False)
class MixedModel(Submodels, Clustered, LatentEffects):
    random: RandomPart
    scaling: Scaling
    optimum: Minimum
    effects: Sequence[Floats]  # for each factor, the conditional modes of the solver's columns, in the response's units
    maximum: float  # of the log-likelihood

    has_residual_variance: ClassVar[bool] = True

    @property
    @abstractmethod
    def linear(self) -> LinearProblem:
        """The model, or its linear approximation at the estimates."""

    @property
    @abstractmethod
    def restricted_solution(self) -> tuple[LinearProblem, Floats, float]:
        """The linear model, the roots' parameters and the residual standard deviation, as estimated by REML."""

    @abstractmethod
    def band(self, frame: Frame, coverage: Coverage, eta: Floats, error: Floats, df: Floats, is_link: bool) -> Band:
        """The interval, where the linear predictor's error is Student's."""

    @abstractmethod
    def likelihood(self, is_restricted: bool) -> tuple[Deviance, Minimum]:
        """The deviance in the roots' parameters, the solver's fixed effects and any log residual deviation."""

    @abstractmethod
    def simulated(self, random: np.random.Generator) -> Iterator[Floats | None]:
        """Without end, the parameters of `likelihood` as estimated from data that the model made; None on failure."""

    @property
    @abstractmethod
    def pearson_residuals(self) -> Floats: ...

    @property
    @abstractmethod
    def residual_variance(self) -> float:
        """The residual variance on the scale of the linear predictor, for R²."""

    # The estimates

    @property
    def parameters(self) -> Floats:
        return self.optimum.parameters[: self.random.roots.count]

    @property
    def farthest_roots(self) -> float:
        """The length of `parameters` up to which the likelihood is followed. A limit that lies beyond is infinite."""
        return math.inf

    @property
    def is_singular(self) -> bool:
        return self.random.roots.least(self.parameters) < NEGLIGIBLE_ROOT

    @property
    def has_common_sigma(self) -> bool:
        return self.has_residual_variance

    @property
    def loglik(self) -> float:
        return float(self.maximum)

    @property
    def parameter_count(self) -> int:
        return self.rank + self.random.roots.count + self.has_residual_variance

    @property
    def df_residual(self) -> int:
        return self.nobs - self.parameter_count

    def covariances(self) -> list[Floats]:
        """The covariance matrix of each term's effects, in lme4's order."""
        return [root @ root.T * self.sigma**2 for root in self.random.original_roots(self.parameters)]

    def modes(self) -> list[Floats]:
        """The conditional modes of each term in lme4's order, as levels × effects."""
        own = [self.effects[factor][rows] for factor, rows in self.random.roots.terms]
        return [(self.random.terms[place].to_original @ own[place]).T for place in self.random.shown]

    def conditional_variances(self) -> list[Floats]:
        """The variances of the `modes`, with the fixed effects and variances taken as known."""
        blocks, found = self.linear.solve(self.parameters).system.conditional_covariances(), []
        for place in self.random.shown:
            (factor, own), change = self.random.roots.terms[place], self.random.terms[place].to_original * self.sigma
            found.append(np.maximum(np.einsum("ia,abm,ib->mi", change, blocks[factor][own, own], change), 0))
        return found

    def r_squared(self) -> tuple[float, float]:
        """The marginal and conditional R², after Nakagawa and Schielzeth (2013) and Johnson (2014).

        An effect for each row is overdispersion, so counts with the residual.
        """
        frame = self.frame.counted()
        fixed = float(np.var(self.predictor.at(replace(frame, offset=None)), ddof=1))
        pairs = zip(self.random.terms, self.random.roots.by_term(self.parameters), strict=True)
        random = {
            term: np.square(root @ term.columns(frame)).sum() * self.sigma**2 / len(frame) for term, root in pairs
        }
        total = float(fixed + sum(random.values()) + self.residual_variance)
        shared = sum(variance for term, variance in random.items() if term.grouping.count < len(frame))
        return fixed / total, float(fixed + shared) / total

    # Predictions. Users' go through `Conditioned`.

    @property
    def every_term(self) -> range:
        return range(len(self.random.terms))

    def eta_at(self, frame: Frame, included: Collection[int], allows_new: bool) -> Floats:
        factors = self.random.factors(frame, self.random.codes(frame, included, allows_new), included)
        return self.predictor.at(frame) + sum(each.times(own) for each, own in zip(factors, self.effects, strict=True))

    def to_mean(self, eta: Floats) -> Floats:
        return eta

    def mean_at(self, frame: Frame) -> Floats:
        return self.to_mean(self.eta_at(frame, self.every_term, allows_new=True))

    def estimate_at(self, frame: Frame) -> Estimate:
        """The mean of a group whose effects are zero, and its standard error."""
        return self.link_estimate(frame).through(self.link)

    def recipe_with(self, included: Collection[int], varying: Collection[int]) -> Recipe:
        """What new rows must have: the groups of the `included` terms, and the columns of the `varying` ones too."""
        recipe, terms = self.frame.recipe, self.random.terms
        needed = {name for term in self.design.terms for name in term.variables}
        needed |= {name for place in (*included, *varying) for name in terms[place].variables}
        groups = {name for place in included for name in terms[place].grouping.variables}
        variables = {label: x for label, x in recipe.variables.items() if label in needed | groups}
        return replace(recipe, variables=variables | {label: opened(variables[label]) for label in groups - needed})

    def recipe_for(self, kind: str | None) -> Recipe:
        return self.recipe_with((), ()) if kind is None else self.frame.recipe

    def clusters(self) -> Integers:
        """The groups of the factor that has the fewest."""
        return min(self.random.groupings, key=lambda each: each.count).codes(self.frame.counted(), False)

    @cached_property
    def counted_factors(self) -> list[Grouped]:
        frame = self.frame.counted()
        return self.random.factors(frame, self.random.codes(frame, self.every_term, False), self.every_term)

    def drawn_effects(self, random: np.random.Generator) -> Floats:
        """The random part of each counted row, for new effects of all groups and a residual variance of 1."""
        pairs = zip(self.counted_factors, self.random.roots.of(self.parameters), strict=True)
        return np.asarray(sum(each.times(root @ random.normal(size=(each.width, each.count))) for each, root in pairs))

    @abstractmethod
    def drawn_around(self, eta: Floats, source: Variates) -> Floats:
        """A response for each value of the linear predictor, which has a column for each counted row."""

    def drawn(self, source: Variates, count: int) -> Floats:
        """The numbers are used in lme4's order: by simulation, term, group and effect, and then the rows' noise."""
        frame, terms = self.frame.counted(), self.random.in_order()
        ends = np.cumsum([term.grouping.count * len(term.names) for term in terms])
        normals = np.hsplit(source.standard_normal((count, ends[-1])), ends[:-1])
        eta = np.tile(self.predictor.at(frame), (count, 1))
        for term, lower, own in zip(terms, self.random.lower_factors(self.parameters), normals, strict=True):
            codes, columns = term.grouping.codes(frame, False), dense_matrix(term.design.unshifted(), frame)
            for place, loadings in enumerate((columns @ lower * self.sigma).T):
                eta += own[:, place :: len(lower)].take(codes, axis=1) * loadings
        return self.drawn_around(eta, source)

    def drawn_at_modes(self, source: Variates, count: int) -> Floats:
        return self.drawn_around(np.tile(self.eta_at(self.frame.counted(), self.every_term, False), (count, 1)), source)

    # Tests

    @cached_property
    def variance_errors(self) -> VarianceErrors:
        return VarianceErrors.of(*self.restricted_solution[:2], self.has_residual_variance)

    @property
    def few_groups(self) -> str:
        """Why z, chi-squared and profile methods miss their level, if a factor has few between-group df."""
        for grouping, factor in zip(self.random.groupings, self.linear.information, strict=True):
            if factor.shape[1] < _FEW_DF + self.rank:
                frame = self.frame.counted()
                codes, columns = grouping.codes(frame, False), self.scaling.columns(frame).T
                sums = stacks.summed(columns, codes, grouping.count)
                between = np.linalg.eigvalsh(sums / np.bincount(codes) @ sums.T / len(frame)) > 0.99
                if grouping.count - between.sum() < _FEW_DF:
                    return f"`{grouping.name}` has only {grouping.count} groups"
        return ""

    @property
    def anova_tests(self) -> tuple[str, ...]:
        return ("Chisq", "Wald", "LR")

    def deletion_table(self, labels: Sequence[str], test: str, refitted: Callable[[], AnovaTable]) -> AnovaTable:
        """The table of `drop1`, with lme4's headers."""
        table, headers = refitted(), {"Df": "npar", "Pr(>Chi)": "Pr(Chi)"}
        return replace(table, columns={headers.get(name, name): cells for name, cells in table.columns.items()})
