"""The benchmark forecasts: random walks, seasonal or not, with or without drift, and on the log scale."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...numerics.degrees_of_freedom import FixedDf
from ...protocols import Band, Coverage, Uncertainty
from ...report.numbers import format_number
from ...report.printout import Part
from .fit import SeriesFit
from .model import Outlook, SeriesEstimates, SeriesModel
from .series import TimeSeries, read_series


@dataclass(frozen=True, eq=False, repr=False)
class RandomWalkModel(SeriesModel):
    """Each season walks on from its `latest` value, which is `ages` periods old at the first step ahead."""

    latest: Floats
    ages: Floats

    @property
    def uncertainty(self) -> Uncertainty:
        """The drift is a mean of independent changes, so Student's t is exact."""
        return Uncertainty(FixedDf(self.df_residual), matrix=self.estimates.covariance)

    def drift(self) -> tuple[float, float]:
        """The drift and its standard error."""
        found = self.estimates
        return (float(found.values[0]), math.sqrt(found.covariance[0, 0])) if found.names else (0.0, 0.0)

    def outlook(self, steps: int) -> Outlook:
        cycles, seasons = np.divmod(np.arange(steps), len(self.latest))
        spans, (drift, drift_error) = cycles + self.ages[seasons], self.drift()
        return Outlook(self.latest[seasons] + spans * drift, np.hypot(self.sigma * np.sqrt(spans), spans * drift_error))


class RandomWalkFit(SeriesFit):
    """The result of `naive`."""

    _model: RandomWalkModel

    def _footer(self) -> str:
        return f"Residual sd: {_shown(self.sigma)}"

    def _parts(self) -> list[Part]:
        drift = ["Drift: {}  (se {})".format(*map(_shown, self._model.drift()))] if self._model.estimates.names else []
        return [f"Call: {self.call}\n", *drift, self._footer()]


class GeometricFit(RandomWalkFit):
    """The result of `gbm`. Its drift, `sigma` and residuals are on the log scale."""

    @property
    def fitted(self) -> pd.Series:
        """The one-step forecasts, on the scale of the series."""
        return self._model.series.labelled(self._model.series.values) * np.exp(-self.residuals)

    def _band(self, outlook: Outlook, coverage: Coverage) -> Band:
        with np.errstate(over="ignore"):
            return coverage.band(*np.exp(coverage.around(*outlook)))

    def _standard_error(self, outlook: Outlook) -> Floats:
        variance = outlook.error**2
        with np.errstate(over="ignore"):
            return np.exp(outlook.mean + variance / 2) * np.sqrt(np.expm1(variance))


def naive(y: Any, period: int | None = 1, drift: bool = False) -> RandomWalkFit:
    """Forecast that each value repeats the one `period` steps before it.

    Parameters
    ----------
    y : Series or array
        The series, oldest value first. It may have missing values.
    period : int or None
        1 gives the naive forecast; more, the seasonal naive one. None takes it from a monthly or quarterly index.
    drift : bool
        Add the mean change over a period. The intervals allow for the error of its estimate.

    Returns
    -------
    RandomWalkFit
        Its `predict(h=)` gives the numbers of `naive`, `snaive` and `rwf` in R's forecast package.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.naive(fp.data("AirPassengers"), period=12).predict(h=2, interval="prediction").round(1)
               fit    lwr    upr
    1961-01  417.0  345.8  488.2
    1961-02  391.0  319.8  462.2
    """
    if not isinstance(drift, bool | np.bool_):
        raise FormulapiError(f"`drift` must be True or False, not {drift!r}. Its size is estimated.")
    series = read_series(y, is_seasonal=period != 1)
    period = series.period(period, least=1)
    call = f"naive(y = {series.name}{f', period = {period}' * (period > 1)}{', drift = TRUE' * bool(drift)})"
    return RandomWalkFit(_walk(call, series, series.values, period, drift))


def gbm(y: Any) -> GeometricFit:
    """Fit geometric Brownian motion: a random walk with drift in the logarithm of a positive series.

    Parameters
    ----------
    y : Series or array
        The series, such as prices, oldest value first. It may have missing values.

    Returns
    -------
    GeometricFit
        Its `drift` and `sigma` are the mean and standard deviation of the log returns. It forecasts
        the median, as `rwf(y, drift = TRUE, lambda = 0)` does in R's forecast package.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.gbm(fp.data("EuStockMarkets")["DAX"])
    Call: gbm(y = DAX)
    <BLANKLINE>
    Drift: 7e-04  (se 2e-04)
    Residual sd: 0.0103
    """
    series = read_series(y)
    if (lowest := np.nanmin(series.values)) <= 0:
        raise FormulapiError(
            f"gbm needs positive values, such as prices, but `y` holds {lowest:g}. Use naive(y, drift=True)."
        )
    logs = np.log(series.values)
    model = _walk(f"gbm(y = {series.name})", series, logs, period=1, has_drift=True)
    # The likelihood of the series, not of its logarithm, can be compared with that of other models.
    estimates = replace(model.estimates, loglik=model.loglik - float(np.nansum(logs[1:])))
    return GeometricFit(replace(model, estimates=estimates))


def _walk(call: str, series: TimeSeries, values: Floats, period: int, has_drift: bool) -> RandomWalkModel:
    series.check_length(len(values) - period, 1 + has_drift)
    places = np.arange(len(values))
    by_season = np.append(np.where(np.isnan(values), np.nan, places), [np.nan] * (-len(values) % period))
    seen = np.fmax.accumulate(by_season.reshape(-1, period)).ravel()[: len(values)]
    if np.isnan(seen[-period:]).any():
        raise FormulapiError(f"One of the {period} seasons of `y` has no observations. Fill one in, or check `period`.")
    now = np.flatnonzero(np.isfinite(values[period:] + seen[:-period])) + period
    before, last = seen[now - period].astype(int), seen[-period:].astype(int)
    count = len(now)
    series.check_length(count, 1 + has_drift)

    # A change across missing values is the sum of several steps, and has their drift and variance.
    changes, spans = values[now] - values[before], (now - before) / period
    drift = changes.sum() / spans.sum() if has_drift else 0.0
    residuals = np.full(len(values), np.nan)
    residuals[now] = changes - drift * spans
    size = float(np.hypot.reduce(residuals[now] / np.sqrt(spans), initial=0))
    sigma = size / math.sqrt(count - has_drift)
    with np.errstate(divide="ignore"):
        loglik = -count * (np.log(size) + (math.log(2 * math.pi / count) + 1) / 2) - np.log(spans).sum() / 2
    names = ["drift"] if has_drift else []
    covariance = np.eye(len(names)) * sigma * sigma / spans.sum()
    estimates = SeriesEstimates(names, np.full(len(names), drift), covariance, residuals, sigma, float(loglik), count)
    return RandomWalkModel(call, series, estimates, values[last], (places[-period:] - last) / period + 1)


def _shown(value: float) -> str:
    return format_number(round(value, 4))
