"""What a model may offer beyond predictions and coefficients."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self, TypeGuard

import numpy as np

from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError
from ..design.design import Design
from ..design.predictor import LinearPredictor
from ..frame.frame import Frame
from ..numerics.degrees_of_freedom import NORMAL, DegreesOfFreedom
from ..numerics.irls.links import Link
from ..numerics.linear.least_squares import Solution
from ..report.tables import AnovaTable
from ..tables.values import numbers
from .coefficients import GaussianNoise, LinearBasis, Parametric, Termwise
from .model import Model, Stack
from .scores import Scores
from .uncertainty import Uncertainty


class Submodel(NamedTuple):
    deviance: float
    size: float  # its parameters, as the criterion counts them
    working_weights: Floats | None = None  # of a glm
    working_residuals: Floats | None = None


class TermSubsets(Termwise):
    """A model that can be fitted with any set of terms, for `drop1`, `add1`, `step` and likelihood-ratio anova."""

    described = "terms that can be fitted on their own"
    # The tests that compare two submodels. A loss that is no true likelihood gives an AIC, but no test.
    submodel_tests: ClassVar[tuple[str, ...]] = ("Chisq", "LRT")

    @abstractmethod
    def with_design(self, frame: Frame, design: Design) -> Self:
        """A model of this kind, fitted to another design."""

    def refit(self, frame: Frame) -> Self:
        return self.with_design(frame, self.design)

    def as_submodel(self) -> Submodel:
        return Submodel(-2 * self.loglik, self.parameter_count)

    def submodels(self, frame: Frame, design: Design) -> Callable[[Collection[str]], Submodel]:
        """A function that fits any set of the design's terms, named by label."""
        return lambda labels: self.with_design(frame, design.keeping(labels)).as_submodel()

    def deletion_table(self, labels: Sequence[str], test: str, refitted: Callable[[], AnovaTable]) -> AnovaTable:
        """The table of `drop1` for these terms; by default, that of the `refitted` submodels."""
        return refitted()

    def misfit(self, deviance: float, rows: int, scale: float) -> float:
        """Minus twice a submodel's log-likelihood, up to a constant. `scale` is a known variance, or 0."""
        if scale:
            raise FormulapiError(f"`scale` is a known error variance, which {self.title} has no use for. Leave it out.")
        return deviance

    def criterion(self, k: float, scale: float) -> float:
        """The model's own AIC with the penalty `k`, as R's `extractAIC` has it."""
        own = self.as_submodel()
        return self.misfit(own.deviance, self.nobs, scale) + k * own.size

    @property
    def anova_tests(self) -> tuple[str, ...]:
        return ("LR", "Wald") if self.submodel_tests else ("Wald",)


class Submodels(TermSubsets, LinearBasis):
    """A model with one linear predictor, which can be fitted with any set of terms."""


class NamedPredictor(NamedTuple):
    predictor: LinearPredictor  # the `root` of its factorization is that of its coefficients' covariance
    link: Link
    df: DegreesOfFreedom = NORMAL
    method: str = ""  # as in `Uncertainty`


class NamedPredictors(Termwise):
    """A model with several linear predictors. `design` is that of the first, and its `parts` those of the others."""

    @property
    @abstractmethod
    def predictors(self) -> Mapping[str, NamedPredictor]: ...

    @property
    def advice(self) -> str:
        return f' Pick one of its predictors, as in fit.predictor("{next(iter(self.predictors))}").'


class Scored(Parametric):
    """An M-estimator: its scores sum to zero over the rows, which gives every sandwich covariance (Zeileis 2006)."""

    described = "scores for each row"
    cluster_type = "HC0"  # the default correction of `vcov_cl`

    @abstractmethod
    def scores(self) -> Scores: ...


class OwnCovariances(Parametric):
    """A model with its own rules for robust covariances, as absorbed effects or a panel's index call for."""

    hc_type = "HC1"  # the default of `vcov_hc`

    @abstractmethod
    def named_uncertainty(self, name: str) -> Uncertainty:
        """The uncertainty for a `vcov` that is text, such as "HC1" or "~ firm"."""


class ScoredInPartitions(Scored):
    """A model whose rows are in the partitions of a Dask table."""

    @abstractmethod
    def scores_in(self) -> Callable[[Frame], Scores]:
        """A function, fit to be sent to the workers, that gives the scores of one partition."""


class Regression(Submodels, Scored):
    """A model that ends in a weighted regression, which gives the influence measures, and R's types of residual."""

    described = "the leverages of lm, aov or glm"
    submodel_tests: ClassVar[tuple[str, ...]] = ("F", "Chisq", "LRT", "Rao")

    @property
    @abstractmethod
    def working_weights(self) -> Floats | None: ...

    @property
    @abstractmethod
    def working_residuals(self) -> Floats: ...

    @property
    @abstractmethod
    def deviance(self) -> float: ...

    @property
    def coef_names(self) -> Sequence[str]:
        return self.design.column_names

    @property
    def pearson_residuals(self) -> Floats:
        weights = self.working_weights
        return self.working_residuals if weights is None else np.sqrt(weights) * self.working_residuals

    @property
    def deviance_residuals(self) -> Floats:
        return self.pearson_residuals

    @property
    def dispersion(self) -> float:
        return self.deviance / self.df_residual if self.df_residual else math.nan

    @property
    def has_fixed_dispersion(self) -> bool:
        return False

    @property
    def is_linear(self) -> bool:
        """Whether it has normal errors about a linear mean."""
        return True

    @property
    def sigma(self) -> float:
        return math.sqrt(self.dispersion)

    def scores(self) -> Scores:
        return Scores.of_regression(self.predictor, self.frame, self.working_weights, self.working_residuals)

    def as_submodel(self) -> Submodel:
        return Submodel(self.deviance, self.rank)

    def misfit(self, deviance: float, rows: int, scale: float) -> float:
        if scale:
            return deviance / scale - rows
        return rows * math.log(deviance / rows) if deviance > 0 else -math.inf


@dataclass(frozen=True, eq=False, repr=False)
class LeastSquares(Regression, GaussianNoise):
    """Weighted least squares, for which leaving rows out, resampling them and adding a prior have closed forms."""

    solution: Solution

    described = "the least squares of lm or aov"
    submodel_tests = ("F", "Chisq", "LRT")
    minimises_squares = True

    @property
    def anova_tests(self) -> tuple[str, ...]:
        return ("F",)


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Stack):
    """A least squares model for each column of the response, as the multivariate tests need."""

    parts: Mapping[str, LeastSquares]
    residual_upper: Floats  # the triangular factor of the weighted residuals

    @property
    def first(self) -> LeastSquares:
        return next(iter(self.parts.values()))

    def has_same_rows(self, other: Model) -> bool:
        return isinstance(other, Responses) and all(
            part.has_same_rows(its) for part, its in zip(self.parts.values(), other.parts.values(), strict=True)
        )

    def __getstate__(self) -> dict[str, Any]:
        """The parts share one copy of the rows, and differ in their response."""
        state, parts = Model.__getstate__(self), {}
        call, frame = state["call"], state["frame"]
        for (label, part), response in zip(self.parts.items(), numbers(frame.response).T, strict=True):
            arguments = {**call.arguments, "formula": part.call.arguments["formula"]}
            own = replace(part.call, arguments=arguments, lacks_rows=call.lacks_rows)
            recipe = replace(part.frame.recipe, removed={})
            parts[label] = replace(part, call=own, frame=replace(frame, recipe=recipe, response=response))
        return {**state, "parts": parts}


class Restricted(Parametric):
    """A model that may maximise a restricted likelihood (REML), which compares only between models of one mean."""

    is_restricted: bool

    @property
    @abstractmethod
    def unrestricted(self) -> Self:
        """The model fitted by maximum likelihood; itself if it already is."""

    @property
    @abstractmethod
    def restricted(self) -> Self:
        """The model fitted by REML; itself if it already is."""

    @abstractmethod
    def has_same_mean(self, other: Self) -> bool: ...

    @property
    def aic(self) -> float:
        """By maximum likelihood, so that it compares any means; for `small_sample=False`, R's."""
        return self.comparable_aic if self.small_sample else super().aic

    @property
    def bic_rows(self) -> int:
        """The sample size in nlme's BIC of `loglik`: after REML, the rows less the mean's coefficients."""
        return self.nobs - self.rank * self.is_restricted

    @property
    def comparable_aic(self) -> float:
        """NaN if the unrestricted likelihood has no maximum."""
        try:
            return 2 * self.parameter_count - 2 * self.unrestricted.loglik
        except FormulapiError:
            return math.nan


class StructuredErrors(LinearBasis, Restricted):
    """A model whose errors have nlme's correlations and variance functions. Likelihoods compare any two."""

    @property
    def kind(self) -> type[Model]:
        return StructuredErrors

    def has_same_rows(self, other: Model) -> bool:
        """Weights are a model of the variance, which likelihoods compare."""
        return np.array_equal(self.response_ends(self.frame.counted()), other.response_ends(other.frame.counted()))

    def term_dfs(self) -> Mapping[str, float] | None:
        """For `small_sample=False`: each term's denominator df, unless all have the residual df."""
        return None


def is_by_reml(model: object) -> TypeGuard[Restricted]:
    return isinstance(model, Restricted) and model.is_restricted


class Clustered(Model):
    """A model of rows that are dependent within groups. Folds keep a group whole, and no row is resampled alone."""

    @abstractmethod
    def clusters(self) -> Integers:
        """The group of each counted row, numbered from 0 without gaps."""


class Stratified(Model):
    """A model whose effects are estimated in separate error strata, and pooled for marginal means."""

    @abstractmethod
    def pooled(self) -> LinearBasis:
        """All the strata's effects as one linear predictor."""


class Ranked(Model):
    """A model of a censored response, whose predictions are judged by the order that they put the rows in."""

    @abstractmethod
    def held_out_concordance(self, frame: Frame, predictions: Floats, folds: Integers) -> tuple[float, float]:
        """The concordance among the pairs of rows that share a fold, and its standard error."""


class Quantiles(Model):
    """A model of any quantile of the response. Conformal intervals are built around its quantiles."""

    @abstractmethod
    def quantiles_at(self, frame: Frame, probabilities: Sequence[float]) -> Floats: ...


class ResponseDistribution(Model):
    """A model whose mean fixes the response's distribution, which gives bootstrap prediction intervals."""

    @abstractmethod
    def response_bounds(self, frame: Frame, means: Floats, tail: float) -> Floats:
        """The `tail` quantiles of a new response whose mean is any row of `means`, with equal chance."""
