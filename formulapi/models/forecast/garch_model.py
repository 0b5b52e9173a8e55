"""An ARIMA model and the GARCH variance of its errors, estimated together by Gaussian maximum likelihood."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..._support.arrays import Floats, float_errors
from ...numerics.degrees_of_freedom import FixedDf
from ...protocols import Uncertainty
from .arima_likelihood import ArimaLikelihood
from .arima_model import ArmaMeanModel, final_state
from .garch import Garch, GarchLikelihood
from .garch_peaks import garch_peaks
from .lags import divided, multiplied
from .model import Outlook, SeriesEstimates
from .orders import Orders
from .search import Curvature, best_of, standardised
from .series import TimeSeries

_ADVICE = "Try garch=(1, 1) and lower orders, difference a series that has a trend, or leave `garch` out."
_HEAVY_KURTOSIS = 4.5  # the variances of omega, alpha and beta are then 1.75 times the Hessian's


@dataclass(frozen=True, eq=False, repr=False)
class GarchModel(ArmaMeanModel):
    """The coefficients go in fGarch's order: mu, the ARMA's, omega, the alphas, the betas."""

    garch: Garch
    curvature: Curvature

    @classmethod
    @float_errors(all="ignore")  # the search tries absurd points
    def estimate(
        cls, call: str, series: TimeSeries, orders: Orders, has_mean: bool, small_sample: bool, garch: Garch
    ) -> Self:
        scaled, level, unit = standardised(series.values, orders, has_mean)
        likelihood = GarchLikelihood(ArimaLikelihood(scaled, orders, has_mean), garch)
        best, omega = best_of(garch_peaks(likelihood), _ADVICE), likelihood.omega
        units = np.ones(len(best))
        units[:has_mean], units[omega] = unit, unit * unit

        def reported(free: Floats) -> Floats:
            ar, _, mean = likelihood.arima.equation(free[:omega])
            mu, arma = (level / unit + mean) * ar.sum(), orders.constrained(free)[: orders.count]
            return units * np.concatenate([[mu] * has_mean, arma, likelihood.of_variance(free)])

        errors, count = likelihood.innovations(best)[0], likelihood.arima.count
        steps = 1e-4 * np.maximum(1, np.abs(best))
        is_inside = (best[omega + 1 :] > 1e-4) & (best[omega + 1 :] < 1 - 1e-4)  # on a bound, an estimate is not normal
        steps[omega + 1 :] = 2e-5 * is_inside
        if count * np.exp(best[omega]) < 1e-5 * garch.variances(likelihood.of_variance(best), errors).min():
            steps[omega] = 0  # it has run to zero, where the curvature is only rounding
        curvature = Curvature.at(likelihood.loss, best, count, reported, steps)
        estimates = SeriesEstimates(
            names=["mu"] * has_mean + orders.names + garch.names,
            values=reported(best),
            covariance=curvature.covariance(),
            residuals=unit * errors,
            sigma=unit * math.sqrt(np.mean(errors**2)),
            loglik=-count * (likelihood.loss(best) + math.log(unit) + math.log(2 * math.pi) / 2),
            nobs=count,
        )
        state = final_state(likelihood.arima, best[:omega], level, unit)
        return cls(call, series, estimates, orders, has_mean, small_sample, best, state, garch, curvature)

    @property
    def parameter_count(self) -> int:
        """The variance is among the coefficients."""
        return self.rank

    @cached_property
    def uncertainty(self) -> Uncertainty:
        if not self.small_sample:
            return super().uncertainty
        sandwich = self.curvature.sandwich(GarchLikelihood(self._standardised()[0], self.garch).terms, self.maximum)
        return Uncertainty(FixedDf(self.df_residual), "Bollerslev and Wooldridge's (1992) sandwich", matrix=sandwich)

    @property
    def poor_approximation(self) -> str:
        kurtosis = np.mean((self.estimates.residuals / self.volatility()) ** 4)
        return f"the standardised errors have a kurtosis of {kurtosis:.1f}" if kurtosis > _HEAVY_KURTOSIS else ""

    @property
    def _of_variance(self) -> Floats:
        return self.estimates.values[-len(self.garch.names) :]

    def volatility(self) -> Floats:
        return np.sqrt(self.garch.variances(self._of_variance, self.estimates.residuals))

    @cached_property
    def recent(self) -> tuple[Floats, Floats]:
        """The last squared errors and variances, as far back as the recursion reaches."""
        errors = self.estimates.residuals
        variances = self.garch.variances(self._of_variance, errors)
        return errors[-self.garch.alphas :] ** 2, variances[-max(self.garch.betas, 1) :]

    @float_errors(over="ignore", invalid="ignore")
    def outlook(self, steps: int) -> Outlook:
        """The forecast error is a weighted sum of uncorrelated errors to come (Baillie and Bollerslev 1992)."""
        ar, ma = self.orders.polynomials(self.estimates.values[self.has_mean :].tolist())
        weights = divided(multiplied(np.eye(1, steps)[0], ma), np.convolve(ar, self.orders.differencing))
        of_errors = self.garch.forecast(self._of_variance, *self.recent, steps)
        variances = np.convolve(weights**2, of_errors)[:steps]
        return Outlook(self.state.forecast(steps)[0], np.sqrt(np.where(np.isnan(variances), np.inf, variances)))
