"""Models that have coefficients."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..design.blocks import model_matrix
from ..design.design import Design
from ..design.predictor import Estimate, LinearPredictor, solved_covariance
from ..errors import FormulapiError
from ..frame.frame import Frame
from ..solve.glm.links import LINKS, Link
from ..solve.glm.separation import Separation
from ..solve.linear.aliasing import Factorization
from .coverage import Band, Coverage, coverage_of
from .model import Capability, Model


class Estimated(Capability):
    """It has coefficients, their covariance and a likelihood. That gives Wald tests and intervals, and AIC."""

    described = "coefficients and their covariance"
    has_profile: ClassVar[bool] = False  # whether `limits` come from one

    @property
    @abstractmethod
    def coef(self) -> pd.Series:
        """With NaN for those that are aliased."""

    @abstractmethod
    def vcov(self) -> pd.DataFrame: ...

    @property
    @abstractmethod
    def sigma(self) -> float: ...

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
    def df_residual(self) -> int:
        return self.nobs - self.rank

    @property
    def parameter_count(self) -> int:
        """The degrees of freedom of the likelihood: the coefficients, and the variance."""
        return self.rank + 1

    @property
    def aic(self) -> float:
        return 2 * self.parameter_count - 2 * self.loglik

    @property
    def has_common_sigma(self) -> bool:
        """Whether `sigma` describes every row."""
        return True

    @property
    def test_df(self) -> float:
        """The degrees of freedom of its t statistics; infinite for z statistics."""
        return self.df_residual

    @property
    def has_f_tests(self) -> bool:
        """Whether a Wald statistic is close enough to F for that to be the default."""
        return False

    @property
    def coefficient_df(self) -> Floats | float:
        """`test_df`, if need be for each coefficient."""
        return self.test_df

    @property
    def wald_df(self) -> Floats | float:
        """`coefficient_df` as R's Wald functions have it."""
        return self.coefficient_df

    def joint_df(self, rows: Floats) -> float:
        """The denominator df of the F test of several combinations of the coefficients."""
        return self.df_residual

    def limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        """The model's own confidence limits of some coefficients."""
        return self.wald_limits(places, level, self.vcov().to_numpy(), self.coefficient_df)

    def profile_limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        """Those of the plain profile, if it `has_profile`."""
        return self.limits(places, level)

    def wald_limits(
        self, places: Sequence[int], level: float, covariance: Floats, df: Floats | float
    ) -> tuple[Floats, Floats]:
        with np.errstate(invalid="ignore"):
            band = coverage_of("confidence", level).around(self.coef.to_numpy(), np.sqrt(covariance.diagonal()), df)
        return band.lwr[list(places)], band.upr[list(places)]


@dataclass(frozen=True, eq=False, repr=False)
class Parametric(Model, Estimated):
    """A model with coefficients. Its `estimate_at` gives it Student's intervals for predictions."""

    described = "a formula and coefficients"
    theory_intervals: ClassVar[tuple[str, ...]] = ("confidence", "prediction")
    is_flexible = False

    def noise_sd(self, frame: Frame) -> Floats:
        """The standard deviation of one new observation in each row."""
        return self.sigma * self.noise_scale(frame)

    def covariance_between(self, frame: Frame, covariance: Floats | None) -> Floats:
        """That of the estimates in each pair of rows, before any link, as its intervals take it."""
        raise FormulapiError(f'{self.title} gives no covariance of its predictions. Use simultaneous="bonferroni".')

    def theory_band(self, frame: Frame, coverage: Coverage, covariance: Floats | None) -> Band:
        mean, error = self.estimate_at(frame, covariance)
        if coverage.kind == "prediction":
            error = np.sqrt(error**2 + self.noise_sd(frame) ** 2)
        return coverage.around(mean, error, self.test_df)


class Uncertainty(NamedTuple):
    root: Floats  # of the working coefficients' covariance
    df: float  # the least of the coefficients', where `interval_df` differs between contrasts
    noise: float = 0.0  # the standard deviation of a new observation


class Termwise(Parametric):
    """Its coefficients belong to the terms of a design. That gives Wald anova."""

    described = "coefficients of a model matrix"

    @property
    @abstractmethod
    def design(self) -> Design: ...

    @property
    @abstractmethod
    def factorization(self) -> Factorization:
        """That of the design's columns, which says what is aliased."""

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
        """Those of `partial_anova`; the first is the default."""
        return ("Wald",)


@dataclass(frozen=True, eq=False, repr=False)
class LinearBasis(Termwise):
    """Its coefficients multiply the columns of a model matrix. That gives `vif` and effects by term.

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
        """What a table of means calls the inverse of the link."""
        return "prob" if self.link.reaches_one else "response"

    @property
    def divergence(self) -> Separation | None:
        """The directions in which the coefficients have no finite estimate, if there are any."""
        return None

    @property
    def covariance_root(self) -> Floats:
        """Times its transpose, the covariance of the predictor's working coefficients."""
        return self.predictor.factorization.root * self.sigma

    @property
    def corrected(self) -> Uncertainty | None:
        """What its intervals rest on, if R's standard errors would make them too short in few rows."""
        return None

    def limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        if (corrected := self.corrected) is None:
            return super().limits(places, level)
        return self.wald_limits(places, level, self.predictor.covariance(corrected.root).to_numpy(), corrected.df)

    def theory_band(self, frame: Frame, coverage: Coverage, covariance: Floats | None) -> Band:
        if covariance is not None or (corrected := self.corrected) is None:
            return super().theory_band(frame, coverage, covariance)
        mean, error = self.predictor.estimate_at(frame, corrected.root)
        return coverage.around(mean, np.hypot(error, corrected.noise * (coverage.kind == "prediction")), corrected.df)

    @property
    def design(self) -> Design:
        return self.predictor.design

    @property
    def factorization(self) -> Factorization:
        return self.predictor.factorization

    def working_covariance(self, covariance: Floats) -> Floats:
        """That of the predictor's working coefficients, from one of `coef`."""
        return solved_covariance(self.design.shifts, np.nan_to_num(covariance))

    def interval_df(self, rows: Floats) -> Floats:
        """`contrast_df` as its own intervals take it."""
        return self.contrast_df(rows) if self.corrected is None else np.full(len(rows), float(self.corrected.df))

    @property
    def df_method(self) -> str:
        """How `contrast_df` approximates them, if a table of means is to say."""
        return ""

    def contrast_df(self, rows: Floats) -> Floats:
        """The degrees of freedom of each row's combination of the coefficients."""
        return np.full(len(rows), float(self.test_df))

    @property
    def coef(self) -> pd.Series:
        return self.predictor.coefficients()

    @property
    def rank(self) -> int:
        return self.predictor.factorization.rank

    def vcov(self) -> pd.DataFrame:
        return self.predictor.covariance(self.covariance_root)

    def link_at(self, frame: Frame) -> Floats:
        return self.predictor.at(frame)

    def link_estimate(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        if covariance is None:
            return self.predictor.estimate_at(frame, self.covariance_root)
        return self.predictor.estimate_by_covariance(frame, covariance)

    def covariance_between(self, frame: Frame, covariance: Floats | None) -> Floats:
        matrix = model_matrix(self.design, frame)
        if covariance is not None:
            return matrix.times(matrix.times(self.working_covariance(covariance)).T)
        loadings = matrix.times(self.covariance_root if self.corrected is None else self.corrected.root)
        return loadings @ loadings.T

    def link_spread(self, frame: Frame, covariance: Floats | None) -> tuple[Floats, Floats, float]:
        """The linear predictor, with the standard error and df on which its intervals rest."""
        return *self.link_estimate(frame, covariance), self.test_df

    def mean_at(self, frame: Frame) -> Floats:
        return self.link_at(frame)

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        return self.link_estimate(frame, covariance)
