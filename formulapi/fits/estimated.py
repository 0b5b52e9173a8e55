"""What models with coefficients have in common."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design.blocks import dense_matrix
from ..design.predictor import LinearPredictor
from ..frame.assemble import new_frame
from ..frame.frame import Frame
from ..inference.tidy import coefficient_rows
from ..inference.wald import covariance_of, wald_intervals
from ..intervals.methods import coefficient_bounds
from ..intervals.request import Band, Coverage, Options
from .fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class EstimatedFit(Fit):
    """A fit with coefficients, their covariance and a likelihood.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> fit.rank, fit.df_residual, round(fit.aic, 2)
    (2, 48, 419.16)
    """

    theory_intervals: ClassVar[tuple[str, ...]] = ("confidence", "prediction")

    @property
    @abstractmethod
    def coef(self) -> pd.Series:
        """The coefficients, with NaN for those that are aliased."""

    @abstractmethod
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""

    @property
    @abstractmethod
    def sigma(self) -> float:
        """The residual standard deviation."""

    @property
    @abstractmethod
    def loglik(self) -> float:
        """The log-likelihood."""

    @property
    def coefficients(self) -> pd.Series:
        """The same as `coef`."""
        return self.coef

    @property
    def rank(self) -> int:
        """The number of coefficients that were estimated."""
        return int(self.coef.notna().sum())

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self.nobs - self.rank

    @property
    def test_df(self) -> float:
        return self.df_residual

    @property
    def parameter_count(self) -> int:
        """The degrees of freedom of the likelihood: the coefficients, and the variance."""
        return self.rank + 1

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.parameter_count - 2 * self.loglik

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return math.log(self.nobs) * self.parameter_count - 2 * self.loglik

    def noise_sd(self, frame: Frame) -> Floats:
        """The standard deviation of one new observation in each row."""
        return self.sigma * self.noise_scale(frame)

    def theory_band(self, frame: Frame, coverage: Coverage, options: Options) -> Band:
        mean, error = self.estimate_at(frame, None if options.vcov is None else covariance_of(self, options.vcov))
        if coverage.kind == "prediction":
            error = np.sqrt(error**2 + self.noise_sd(frame) ** 2)
        return coverage.around(mean, error, self.test_df)

    def confint(
        self, parm: Any = None, level: float = 0.95, *, vcov: Any = None, method: str | None = None, **options: Any
    ) -> pd.DataFrame:
        """Confidence intervals for the coefficients.

        Parameters
        ----------
        parm : str, int or list, optional
            The coefficients' names, or their numbers counted from 1. By default, all.
        level : float
            The confidence level.
        vcov : matrix or function, optional
            A robust covariance, such as `vcov_hc`.
        method : {"bootstrap", "bayes"}, optional
            By default, the model's own theory. "bayes" is for lm.
        **options
            `n_boot`, `seed`, `resample`, `bca` and `prior`, as for `predict`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lm("dist ~ speed", fp.data("cars")).confint("speed").round(3)
               2.5 %  97.5 %
        speed  3.097   4.768
        """
        if method is None and not options:
            return wald_intervals(self, parm, level, vcov)
        return coefficient_bounds(self, parm, level, method, {**options, "vcov": vcov})

    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        *,
        exponentiate: bool = False,
        vcov: Any = None,
    ) -> pd.DataFrame:
        """The coefficient table as plain data.

        Parameters
        ----------
        conf_int, conf_level
            Add `conf_low` and `conf_high` at this level.
        exponentiate : bool
            Give the estimates and bounds as ratios, as after a log or logit link.
        vcov : matrix or function, optional
            A robust covariance, such as `vcov_hc`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lm("dist ~ speed", fp.data("cars")).tidy().round(3)
                  term  estimate  std_error  statistic  p_value
        0  (Intercept)   -17.579      6.758     -2.601    0.012
        1        speed     3.932      0.416      9.464    0.000
        """
        return coefficient_rows(self, conf_int, conf_level, exponentiate, vcov)

    def _statistics(self) -> dict[str, Any]:
        return {
            "log_lik": self.loglik,
            "aic": self.aic,
            "bic": self.bic,
            "df_residual": self.df_residual,
            "nobs": self.nobs,
        }


@dataclass(frozen=True, eq=False, repr=False)
class DesignFit(EstimatedFit):
    """A fit whose coefficients multiply the columns of a model matrix."""

    predictor: LinearPredictor

    @property
    def coef(self) -> pd.Series:
        """The coefficients, with NaN for those that are aliased."""
        return self.predictor.coefficients()

    @property
    def rank(self) -> int:
        """The number of coefficients that were estimated."""
        return self.predictor.factorization.rank

    def mean_at(self, frame: Frame) -> Floats:
        return self.predictor.at(frame)

    def model_matrix(self, newdata: Any = None) -> pd.DataFrame:
        """R's model matrix of the rows that were fitted, or of `newdata`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.lm("weight ~ group", fp.data("PlantGrowth"))
        >>> fit.model_matrix({"group": "trt2"})
           (Intercept)  grouptrt1  grouptrt2
        0          1.0        0.0        1.0
        """
        design = self.predictor.design
        if newdata is None:
            return pd.DataFrame(
                dense_matrix(design, self.frame),
                self.frame.rows.index.view(),
                design.column_names,
                copy=False,
            )
        frame = new_frame(replace(self.frame.recipe, offsets={}), newdata)
        return frame.rows.table(dense_matrix(design, frame), design.column_names)
