"""The fit of a generalised linear model."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...arguments import choose
from ...arrays import Floats, read_only
from ...design.blocks import model_matrix
from ...design.design import INTERCEPT, Design
from ...design.predictor import Estimate, LinearPredictor
from ...design.prepare import prepare
from ...errors import FormulapiError
from ...fits.regression import RegressionFit
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.wald import covariance_of, wald_intervals
from ...intervals.individuals import are_whole, tally_of
from ...intervals.request import Band, Coverage, Options, Request
from ...protocols import Submodel
from ...report.printout import Part
from ...report.tables import AnovaTable
from ...solve.glm.distributions import Binomial
from ...solve.glm.irls import Converged
from ...solve.glm.separation import Separation, find_separation
from ...solve.profile import SearchError
from .deviance import compare_deviances, sequential_deviance
from .families import Family
from .response import trials_of, with_trials_as_weights
from .response_bounds import family_band, mixture_bounds
from .setting import GlmSetting, profile_intervals
from .summary import GlmSummary, glm_text, summarise


@dataclass(frozen=True, eq=False, repr=False)
class GlmFit(RegressionFit):
    """The result of `glm`. Its `residuals` are deviance residuals, as R's `residuals()` gives.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.glm("breaks ~ wool", "poisson", fp.data("warpbreaks"))
    >>> round(fit.deviance, 2), round(fit.null_deviance, 2), fit.iter
    (281.33, 297.37, 4)
    """

    setting: GlmSetting
    y: Floats
    state: Converged
    separation: Separation | None
    on_link_scale: bool = False  # what `mean_at` gives

    prediction_types = ("link", "response", "terms")
    has_additive_noise = False
    resamplings = ("cases",)
    arguments_by_column = ("start",)

    @classmethod
    def estimate(
        cls, call: ModelCall, frame: Frame, design: Design, setting: GlmSetting, start: Floats | None = None
    ) -> Self:
        design, problem, state = setting.fit(frame, design, start)
        predictor = LinearPredictor(design, state.factorization, state.coefficients)
        return cls(call, frame, predictor, setting, read_only(problem.y), state, find_separation(problem, state))

    def refit(self, frame: Frame) -> Self:
        start = self.predictor.working if self.separation is None else None
        try:
            fit = self.estimate(self.call, frame, self.predictor.design, self.setting, start)
        except SearchError:
            if start is None:
                raise
            fit = self.estimate(self.call, frame, self.predictor.design, self.setting)
        return replace(fit, on_link_scale=self.on_link_scale)

    def changed(self, formula: str | None, changes: dict[str, Any]) -> Self:
        if formula is not None and self.setting.has_start and not changes:  # a move of `step`
            updated = self._tidied(self.call.updated_formula(formula))
            call = replace(self.call, arguments={**self.call.arguments, **self._outdated_by(updated)})
            frame, design = prepare(call.with_formula(updated))
            frame = with_trials_as_weights(frame, self.family)
            design, _, state = self.setting.fit_near(frame, design, lambda: self._means_to_start(frame))
            changes = {"start": design.shifts.original_coefficients(state.coefficients).tolist()}
        return super().changed(formula, changes)

    def _means_to_start(self, frame: Frame) -> Floats:
        """The fitted means, in a frame that may hold other variables and rows."""
        if len(frame) == len(self.frame):
            return self.state.mean
        return np.full(len(frame), self.state.mean.mean())

    def submodels(
        self, frame: Frame | None = None, design: Design | None = None
    ) -> Callable[[Collection[str]], Submodel]:
        rows = self.frame if frame is None else with_trials_as_weights(frame, self.family)
        whole = design or self.predictor.design
        return lambda labels: self.setting.submodel(rows, whole.keeping(labels), lambda: self._means_to_start(rows))

    # Predictions

    def observed(self, frame: Frame) -> Floats:
        return self.setting.observed(frame)

    def _limit(self, eta: Floats, frame: Frame) -> Floats:
        """The linear predictor, infinite in the rows that separation drives to a boundary."""
        if self.separation is None:
            return eta
        matrix = model_matrix(self.predictor.design, frame)
        diverges = (matrix.squared_norms(self.separation.probe) > 1) & ~np.isnan(eta)
        return np.where(diverges, np.copysign(np.inf, matrix.times(self.separation.direction)), eta)

    def _link_estimate(self, frame: Frame, covariance: Floats | None) -> Estimate:
        eta, error = self.predictor.estimate_at(frame, self.sigma, covariance)
        eta = self._limit(eta, frame)
        is_undefined = np.isinf(eta) | (covariance is not None and self.separation is not None)
        return Estimate(eta, np.where(is_undefined, np.nan, error))

    def mean_at(self, frame: Frame) -> Floats:
        eta = self._limit(self.predictor.at(frame), frame)
        return eta if self.on_link_scale else self.family.linkinv(eta)

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        eta, error = self._link_estimate(frame, covariance)
        if self.on_link_scale:
            return Estimate(eta, error)
        mean = self.family.linkinv(eta)
        return Estimate(mean, error * np.abs(self.family.link_functions.slope(eta, mean)))

    def theory_band(self, frame: Frame, coverage: Coverage, options: Options) -> Band:
        eta, error = self._link_estimate(frame, None if options.vcov is None else covariance_of(self, options.vcov))
        family = self.family
        if not self.on_link_scale:  # no distribution has a mean outside the family's range
            error = np.where(family.linkinv(eta) == family.mean_in_range(eta), error, np.nan)
        if coverage.kind == "prediction":
            weights = frame.weights_or_ones
            band = family_band(
                family.distribution, family.mean_in_range, eta, error, weights, self.dispersion, coverage, self.test_df
            )
            return band._replace(fit=family.linkinv(eta))
        if self.on_link_scale:
            return coverage.around(eta, error, self.test_df)
        margin = coverage.critical(self.test_df) * error
        ends = family.mean_in_range(eta - margin), family.mean_in_range(eta + margin)
        lower, upper = ends[::-1] if family.link in ("inverse", "1/mu^2") else ends
        return coverage.band(family.linkinv(eta), lower, upper)

    def response_bounds(self, frame: Frame, means: Floats, tail: float) -> Floats:
        """The `tail` quantiles of a new response whose mean is any row of `means`, with equal chance."""
        weights = frame.weights_or_ones
        masses = np.full(len(means), 1 / len(means))
        return mixture_bounds(self.family.distribution, means, masses, weights, self.dispersion, tail)

    def _predict(self, newdata: Any, request: Request) -> Any:
        is_of_observations = request.coverage is not None and request.coverage.kind != "confidence"
        if is_of_observations and request.type == "link":
            raise FormulapiError('An observation has no value on the link scale. Use type="response".')
        on_link_scale = request.type != "response" and not is_of_observations
        return RegressionFit._predict(replace(self, on_link_scale=on_link_scale), newdata, request)

    @property
    def tally(self) -> Frame | None:
        """The individuals that the weights count. Beside a free dispersion or a Poisson rate, they count none."""
        if self.family.family == "binomial":
            return tally_of(self.frame, self.y)
        return tally_of(self.frame) if self.family.family == "poisson" and are_whole(self.y) else None

    # The last weighted regression

    @property
    def family_name(self) -> tuple[str, str]:
        return self.family.family, self.family.link

    @property
    def has_fixed_dispersion(self) -> bool:
        return self.family.has_fixed_dispersion

    @property
    def test_df(self) -> float:
        return math.inf if self.has_fixed_dispersion else self.df_residual

    @property
    def working_weights(self) -> Floats:
        return read_only(self.state.weights)

    @property
    def working_residuals(self) -> Floats:
        return self.setting.working_residuals(self.y, self.state)

    @property
    def deviance_residuals(self) -> Floats:
        squares = self.frame.weights_or_ones * self.family.distribution.unit_deviance(self.y, self.state.mean)
        return np.sign(self.y - self.state.mean) * np.sqrt(np.maximum(squares, 0)) * bool(self.df_residual)

    @property
    def pearson_residuals(self) -> Floats:
        return (self.y - self.state.mean) * np.sqrt(
            self.frame.weights_or_ones / self.family.distribution.variance(self.state.mean)
        )

    # What users read

    @property
    def family(self) -> Family:
        """The family and its link."""
        return self.setting.family

    @property
    def coef(self) -> pd.Series:
        """The coefficients: NaN if aliased, and infinite if separation leaves no finite estimate."""
        finite = self.predictor.coefficients()
        return (
            finite
            if self.separation is None
            else finite.mask(self.separation.signs != 0, np.copysign(np.inf, self.separation.signs))
        )

    @property
    def residuals(self) -> pd.Series:
        """The deviance residuals. `residuals_of` gives the other types."""
        return self.frame.rows.series(self.deviance_residuals)

    @property
    def prior_weights(self) -> pd.Series:
        """The weights that were given, times the trials of a binomial response; 1 by default."""
        return self.frame.rows.series(self.frame.weights_or_ones)

    @property
    def linear_predictors(self) -> pd.Series:
        """The fitted values on the link scale."""
        return self.frame.rows.series(self._limit(self.state.eta, self.frame))

    @property
    def deviance(self) -> float:
        """The residual deviance."""
        return self.state.deviance

    @cached_property
    def null_deviance(self) -> float:
        """The deviance of the intercept and the offset alone."""
        return self.setting.null_deviance(self.frame, self.predictor.design.keeping([INTERCEPT]), self.state.mean)

    @property
    def df_null(self) -> int:
        """The degrees of freedom of the null deviance."""
        return self.nobs - self.predictor.design.has_intercept

    @property
    def iter(self) -> int:
        """The number of Fisher scoring iterations."""
        return self.state.iterations

    @property
    def boundary(self) -> bool:
        """Whether the maximum has some means at the edge of their range."""
        return self.state.is_on_boundary

    @cached_property
    def dispersion(self) -> float:
        """1 for binomial and poisson; otherwise Pearson's estimate."""
        if self.has_fixed_dispersion:
            return 1.0
        return (
            float(self.working_weights @ self.working_residuals**2) / self.df_residual if self.df_residual else math.nan
        )

    @property
    def sigma(self) -> float:
        """The root of the dispersion."""
        return math.sqrt(self.dispersion)

    @property
    def parameter_count(self) -> int:
        return self.rank + (self.family.has_likelihood and not self.has_fixed_dispersion)

    @cached_property
    def loglik(self) -> float:
        """The log-likelihood; NaN for the quasi families."""
        if not self.family.has_likelihood:
            return math.nan
        distribution, used = self.family.distribution, self.frame.weights_or_ones > 0
        y, mean, weights = self.y[used], self.state.mean[used], self.frame.weights_or_ones[used]
        trials = trials_of(self.frame, self.family)
        if isinstance(distribution, Binomial) and trials is not None and (trials > 1).any():
            return float(weights / trials[used] @ distribution.log_probabilities(y, mean, trials[used]))
        with np.errstate(all="ignore"):
            return distribution.loglik(y, mean, weights, self.deviance)

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients; NaN for those that are aliased or infinite."""
        covariance = self.predictor.covariance(self.sigma)
        if self.separation is None:
            return covariance
        return covariance.mask(np.logical_or.outer(self.separation.signs, self.separation.signs))

    def confint(
        self, parm: Any = None, level: float = 0.95, *, vcov: Any = None, method: str | None = None, **options: Any
    ) -> pd.DataFrame:
        """Profile-likelihood intervals for the coefficients, as in R.

        Parameters
        ----------
        parm, level, **options
            As for a linear model.
        vcov : matrix or function, optional
            A robust covariance, which gives Wald intervals.
        method : {"profile", "wald", "bootstrap"}, optional
            "wald" is R's `confint.default`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.glm("am ~ wt", "binomial", fp.data("mtcars")).confint("wt").round(2)
            2.5 %  97.5 %
        wt   -7.7   -1.83
        """
        method = choose("method", method or ("profile" if vcov is None else "wald"), ("profile", "wald", "bootstrap"))
        if method == "profile" and vcov is not None:
            raise FormulapiError('A profile interval uses no covariance. With `vcov`, use method="wald".')
        if method == "bootstrap" or options:
            return super().confint(parm, level, vcov=vcov, method=method, **options)
        return (
            wald_intervals(self, parm, level, vcov, math.inf)
            if method == "wald"
            else profile_intervals(self, parm, level)
        )

    def anova(self, *others: "GlmFit", test: str | bool | None = None) -> AnovaTable:
        """The sequential analysis of deviance, or the comparison of this fit with nested `others`.

        Parameters
        ----------
        *others : GlmFit
            Fits to the same rows.
        test : {"Chisq", "LRT", "F", "Rao", "Cp", False}, optional
            By default "Chisq" if the dispersion is fixed, and "F" if it is estimated.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.glm("am ~ wt + hp", "binomial", fp.data("mtcars")).anova()["Deviance"].round(2).tolist()
        [nan, 24.05, 9.12]
        """
        return compare_deviances([self, *others], test) if others else sequential_deviance(self, test)

    def summary(self, *, dispersion: float | None = None, vcov: Any = None, correlation: bool = False) -> GlmSummary:
        """R's summary: the coefficient table, the dispersion, the deviances and the AIC.

        Parameters
        ----------
        dispersion : float, optional
            A known dispersion, in place of the family's or the estimate.
        vcov, correlation
            As for a linear model.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.glm("am ~ wt", "binomial", fp.data("mtcars")).summary().coefficients.round(3)
                     Estimate  Std. Error  z value  Pr(>|z|)
        (Intercept)    12.040       4.510    2.670     0.008
        wt             -4.024       1.436   -2.801     0.005
        """
        return summarise(self, dispersion, vcov, correlation)

    def _statistics(self) -> dict[str, Any]:
        return {"null_deviance": self.null_deviance, "df_null": self.df_null} | super()._statistics()

    def _parts(self) -> list[Part]:
        return glm_text(self)
