"""Models that have coefficients."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError, UnknownNameError
from .._support.pandas_objects import Names, named_table
from ..design.blocks import model_matrix
from ..design.design import Design
from ..design.predictor import Estimate, LinearPredictor, solved_covariance
from ..frame.frame import Frame
from ..numerics.degrees_of_freedom import NORMAL, DegreesOfFreedom, FixedDf
from ..numerics.irls.links import LINKS, Link
from ..numerics.irls.separation import Separation
from ..numerics.linear.aliasing import Factorization
from .coverage import Band, Coverage, coverage_of
from .model import Capability, Model
from .uncertainty import Uncertainty

RFunctions = Literal["wald", "means"]  # confint.default, coeftest and car's tests; or emmeans


class RandomCoefficients(NamedTuple):
    """How the working coefficients vary normally between groups."""

    roots: list[Floats]  # of their covariance: as estimated, then after a small step in each of its parameters
    loadings: Floats  # those parameters' errors, in steps, on the columns of `predictor_root` and on further ones


class Estimated(Capability):
    """A model with coefficients, their `uncertainty` and a likelihood, which give Wald tests, intervals and AIC."""

    described = "coefficients and their covariance"
    has_profile: ClassVar[bool] = False  # whether `limits` come from one
    df_methods: ClassVar[tuple[str, ...]] = ()  # those that a user may name
    ratio_name: ClassVar[str] = "Ratio"  # of an exponentiated coefficient

    @property
    @abstractmethod
    def coef(self) -> pd.Series:
        """The estimates, with NaN for aliased coefficients."""

    @property
    def coef_names(self) -> Names:
        """The index of `coef`, for a model that knows it without building a Series."""
        return self.coef.index

    @property
    @abstractmethod
    def uncertainty(self) -> Uncertainty:
        """The covariance and degrees of freedom behind all the model's standard errors, tests and intervals."""

    @property
    def small_sample(self) -> bool | None:
        """Whether the uncertainty is corrected for small samples or is R's; None where R's needs no correction."""
        return None

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        """For `small_sample=False`: what some of R's functions use in the place of the summary's uncertainty."""
        return replace(self.uncertainty, df=NORMAL) if functions == "wald" else self.uncertainty

    @property
    def df_of_given_covariance(self) -> DegreesOfFreedom | None:
        """The df for a user's matrix, where the model's own belong to its estimator of the covariance."""
        return None

    def uncertainty_by_df_method(self, name: str) -> Uncertainty:
        """The uncertainty that goes with one of the `df_methods`."""
        return self.uncertainty

    @property
    def poor_approximation(self) -> str:
        """For `small_sample=False`: why R's tests and intervals miss their level in this fit, if they are known to."""
        return ""

    def vcov(self) -> pd.DataFrame:
        return named_table(self.uncertainty.covariance, self.coef_names)

    @property
    def sigma(self) -> float:
        """The scale of the errors, in a model that has one."""
        raise UnknownNameError(f"A fit from {self.title} has no `sigma`, since it models no errors about a mean.")

    @property
    @abstractmethod
    def loglik(self) -> float: ...

    @property
    @abstractmethod
    def nobs(self) -> int: ...

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.coef.to_numpy())))

    @property
    def df_residual(self) -> float:
        return self.nobs - self.rank

    @property
    def wald_test_df(self) -> float:
        """The residual df that `wald_test` shows. R's lmtest counts the variance's parameters for some models."""
        return self.df_residual

    @property
    def parameter_count(self) -> float:
        """The degrees of freedom of the likelihood."""
        return self.rank

    @property
    def aic(self) -> float:
        return 2 * self.parameter_count - 2 * self.loglik

    @property
    def comparable_aic(self) -> float:
        """The AIC by which models with different means compare."""
        return self.aic

    @property
    def has_common_sigma(self) -> bool:
        """Whether `sigma` describes every row."""
        return True

    @property
    def tabled_coefficients(self) -> slice:
        """The coefficients that mean something on their own, which a table of several fits shows by default."""
        return slice(None)

    def limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        """The default confidence limits of some coefficients."""
        own = self.uncertainty_in_r("wald") if self.small_sample is False else self.uncertainty
        return self.wald_limits(places, level, own)

    def profile_limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        """Profile-likelihood limits of some coefficients, for a model that `has_profile`."""
        return self.limits(places, level)

    def wald_limits(self, places: Sequence[int], level: float, uncertainty: Uncertainty) -> tuple[Floats, Floats]:
        errors, df = uncertainty.standard_errors, uncertainty.coefficient_df
        with np.errstate(invalid="ignore"):
            band = coverage_of("confidence", level).around(self.coef.to_numpy(), errors, df)
        return band.lwr[list(places)], band.upr[list(places)]


@dataclass(frozen=True, eq=False, repr=False)
class Parametric(Model, Estimated):
    """A model of a formula with coefficients. With `estimate_at`, its predictions get Student's intervals."""

    supplied: Uncertainty | None = field(default=None, kw_only=True)  # by the user's `vcov`

    described = "a formula and coefficients"
    theory_intervals: ClassVar[tuple[str, ...]] = ("confidence",)
    is_flexible = False

    @abstractmethod
    def estimate_uncertainty(self) -> Uncertainty:
        """The model's own uncertainty, by the method that `small_sample` chooses."""

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return self.supplied or self.estimate_uncertainty()

    def with_uncertainty(self, uncertainty: Uncertainty) -> Self:
        return self if uncertainty is vars(self).get("uncertainty") else replace(self, supplied=uncertainty)

    @property
    def small_sample(self) -> bool | None:
        return self.call.arguments.get("small_sample")

    @property
    def absorbed(self) -> object:
        """What is fitted beside the coefficients. A Wald test compares only fits in which it is equal."""
        return None

    def noise_sd(self, frame: Frame) -> Floats:
        """The standard deviation of one new observation in each row."""
        return self.sigma * self.noise_scale(frame)

    def covariance_between(self, frame: Frame) -> Floats:
        """The covariance of the estimates in each pair of rows, before any link."""
        raise FormulapiError(f'{self.title} gives no covariance of its predictions. Use simultaneous="bonferroni".')

    def df_at(self, frame: Frame) -> Floats | float:
        """The degrees of freedom of each row's estimate."""
        return self.uncertainty.least_df

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        return coverage.around(*self.estimate_at(frame), self.df_at(frame))


class GaussianNoise(Parametric):
    """A model with normal errors about its mean, which give prediction intervals and a residual standard error."""

    theory_intervals: ClassVar[tuple[str, ...]] = ("confidence", "prediction")

    @property
    @abstractmethod
    def sigma(self) -> float: ...

    @property
    def parameter_count(self) -> float:
        return self.rank + 1

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        mean, error = self.estimate_at(frame)
        if coverage.kind == "prediction":
            error = np.sqrt(error**2 + self.noise_sd(frame) ** 2)
        return coverage.around(mean, error, self.df_at(frame))


class Termwise(Parametric):
    """A model whose coefficients belong to the terms of a design, which gives Wald anova."""

    described = "coefficients of a model matrix"
    is_relative: ClassVar[bool] = False  # only differences of its predictor mean anything

    @property
    @abstractmethod
    def design(self) -> Design: ...

    @property
    @abstractmethod
    def factorization(self) -> Factorization:
        """The QR factorization of the design's columns, which says what is aliased."""

    @property
    def frame_for_means(self) -> Frame:
        """The frame whose variables make the grid of marginal means. Those of random effects are zero in it."""
        return self.frame

    @property
    def coef_columns(self) -> Integers:
        """The column of the design that each coefficient belongs to."""
        return np.arange(self.factorization.width)

    @property
    def term_places(self) -> Mapping[str, Integers]:
        """The places in `coef` of each term that has any."""
        return self.design.columns

    @property
    def anova_tests(self) -> tuple[str, ...]:
        """The test statistics of `partial_anova`; the first is the default."""
        return ("Wald",)


@dataclass(frozen=True, eq=False, repr=False)
class LinearBasis(Termwise):
    """A model with one linear predictor, which gives marginal means, `vif` and effects by term.

    `predictor` holds the design, the coefficients and the null space.
    """

    predictor: LinearPredictor

    described = "one linear predictor"
    prediction_types: ClassVar[tuple[str, ...]] = ("response", "terms")

    @property
    def link(self) -> Link:
        return LINKS["identity"]

    @property
    def mean_name(self) -> str:
        """The header of the inverse link in a table of means."""
        return "prob" if self.link.reaches_one else "response"

    @property
    def centres_terms(self) -> bool:
        """Whether each term's share of a prediction is centred on its mean in the fitted rows."""
        return self.design.has_intercept

    @property
    def working_residuals(self) -> Floats:
        """The residuals on the scale of the linear predictor."""
        return self.residuals()

    def random_coefficients(self) -> RandomCoefficients | None:
        """The variation over which marginal effects are averaged, if that changes them."""
        return None

    @property
    def divergence(self) -> Separation | None:
        """The directions in which the coefficients have no finite estimate, if there are any."""
        return None

    def estimate_uncertainty(self) -> Uncertainty:
        return self.uncertainty_from(self.factorization.root * self.sigma, FixedDf(self.df_residual))

    def uncertainty_from(self, root: Floats, df: DegreesOfFreedom, method: str = "") -> Uncertainty:
        """`root` times its transpose is the covariance of the predictor's working coefficients."""
        is_whole = self.rank == self.factorization.width and self.divergence is None
        return Uncertainty(
            df, method, root, self.design.shifts, None if is_whole else np.isfinite(self.coef.to_numpy())
        )

    @property
    def predictor_root(self) -> Floats:
        """The uncertainty's root for the predictor's working coefficients."""
        return self.uncertainty.root

    @property
    def predictor_covariance(self) -> Floats:
        """The covariance of the predictor's working coefficients, where the uncertainty has only a `matrix`."""
        return solved_covariance(self.design.shifts, np.nan_to_num(self.uncertainty.covariance))

    @property
    def design(self) -> Design:
        return self.predictor.design

    @property
    def factorization(self) -> Factorization:
        return self.predictor.factorization

    @property
    def coef(self) -> pd.Series:
        return self.predictor.coefficients()

    @property
    def rank(self) -> int:
        return self.predictor.factorization.rank

    def coefficient_rows(self, rows: Floats) -> Floats:
        """Rows of the predictor's working columns, as linear combinations of `coef`."""
        return self.design.shifts.original_columns(rows)

    def term_centres(self) -> Floats:
        """The row of R's columns that each term's effect is measured from: their means, if it `centres_terms`."""
        means: Floats = np.zeros(self.factorization.width)
        for _, block in model_matrix(self.design.unshifted(), self.frame).blocks() if self.centres_terms else ():
            means += block.sum(axis=0) / len(self.frame)
        means[:1] = self.design.has_intercept
        return means

    def link_at(self, frame: Frame) -> Floats:
        return self.predictor.at(frame)

    def link_estimate(self, frame: Frame) -> Estimate:
        if self.uncertainty.matrix is not None:
            return self.predictor.estimate_by_covariance(frame, self.predictor_covariance)
        return self.predictor.estimate_at(frame, self.predictor_root)

    def covariance_between(self, frame: Frame) -> Floats:
        matrix = model_matrix(self.design, frame)
        if self.uncertainty.matrix is not None:
            return matrix.times(matrix.times(self.predictor_covariance).T)
        return (loadings := matrix.times(self.predictor_root)) @ loadings.T

    def df_at(self, frame: Frame) -> Floats | float:
        if isinstance(df := self.uncertainty.df, FixedDf):
            return df.value
        found = np.empty(len(frame))
        for rows, block in model_matrix(self.design, frame).blocks():
            found[rows] = df.of_contrasts(self.coefficient_rows(block))
        return found

    def mean_at(self, frame: Frame) -> Floats:
        return self.link_at(frame)

    def estimate_at(self, frame: Frame) -> Estimate:
        return self.link_estimate(frame)
