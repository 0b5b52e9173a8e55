"""`arima`, and its fits with constant and with GARCH variance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...report.layout import Grid
from ...report.numbers import format_number, format_numbers, rounded
from ...report.printout import Part
from . import limits
from .arima_model import ArimaModel
from .fit import SeriesFit
from .garch import Garch
from .garch_model import GarchModel
from .orders import Orders, whole_numbers
from .series import TimeSeries, read_series

_MOST_OF_ORDER = {"p": limits.ORDER, "d": limits.DIFFERENCES, "q": limits.ORDER}
_MOST_OF_SEASONAL = {"P": limits.SEASONAL_ORDER, "D": limits.DIFFERENCES, "Q": limits.SEASONAL_ORDER}
_MOST_OF_GARCH = {"alphas": limits.GARCH_ORDER, "betas": limits.GARCH_ORDER}


class _ArmaMeanFit(SeriesFit):
    def _footer(self) -> str:
        return f"log likelihood = {format_number(round(self.loglik, 2))},  aic = {format_number(round(self.aic, 2))}"

    def _parts(self) -> list[Part]:
        uncertainty, names = self._model.uncertainty, self._model.estimates.names
        columns = [
            format_numbers(rounded(pair, 4)) for pair in zip(self.coef, uncertainty.standard_errors, strict=True)
        ]
        table: list[Part] = ["Coefficients:", Grid(["", "s.e."], names, columns, gap=2), *uncertainty.note]
        return [f"\nCall:\n{self.call}\n", *(table if names else []), f"\n{self._footer()}"]


class ArimaFit(_ArmaMeanFit):
    """The result of `arima`."""

    def _footer(self) -> str:
        return f"sigma^2 estimated as {format_number(self.sigma * self.sigma, 4)}:  {super()._footer()}"


class GarchFit(_ArmaMeanFit):
    """The result of `arima` with `garch`. Its `sigma` is the root mean square of the residuals."""

    _model: GarchModel

    @property
    def volatility(self) -> pd.Series:
        """The standard deviation of each error, given the past."""
        return self._model.series.labelled(self._model.volatility())


def arima(
    y: Any,
    order: Sequence[int] = (0, 0, 0),
    seasonal: Sequence[int] | None = None,
    period: int | None = None,
    garch: Sequence[int] | None = None,
    *,
    include_mean: bool = True,
    small_sample: bool = True,
) -> ArimaFit | GarchFit:
    """Fit an ARIMA model by maximum likelihood, as R's `arima`.

    Parameters
    ----------
    y : Series or array
        The series, oldest value first. Without `garch`, it may have missing values, which need the extra
        `forecast`.
    order : (p, d, q)
        The autoregressive order, the number of differences and the moving-average order.
    seasonal : (P, D, Q), optional
        The seasonal orders, in steps of `period`.
    period : int, optional
        The length of a season. By default, 12 for a monthly index and 4 for a quarterly one.
    garch : (alphas, betas), optional
        Let the variance of each error depend on so many past squared errors and past variances. The
        coefficients are then those of `garchFit` in R's fGarch.
    include_mean : bool
        Estimate the mean. As in R, a differenced series has none.
    small_sample : bool
        Give tests and intervals that hold their level in short series, and forecast intervals that allow for the
        error of the estimates; with `garch`, standard errors that allow for heavy tails. False gives R's. The
        estimates and the point forecasts are the same either way.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.arima(fp.data("USAccDeaths"), order=(0, 1, 1), seasonal=(0, 1, 1))
    Call:
    arima(x = USAccDeaths, order = c(0, 1, 1), seasonal = c(0, 1, 1))
    <BLANKLINE>
    Coefficients:
              ma1     sma1
          -0.4303  -0.5527
    s.e.   0.1249   0.1815
    Standard errors and tests use residual and Satterthwaite's df.
    <BLANKLINE>
    sigma^2 estimated as 9935...:  log likelihood = -425.44,  aic = 856.88
    """
    plain = whole_numbers("order", order, _MOST_OF_ORDER)
    by_season = [0, 0, 0] if seasonal is None else whole_numbers("seasonal", seasonal, _MOST_OF_SEASONAL)
    variance = None if garch is None else _garch_of(garch)
    if seasonal is None and period not in (None, 1):
        raise FormulapiError("`period` has no effect without `seasonal`. Add it, as in seasonal=(0, 1, 1).")
    for name, switch in {"include_mean": include_mean, "small_sample": small_sample}.items():
        if not isinstance(switch, bool | np.bool_):
            raise FormulapiError(f"`{name}` must be True or False, not {switch!r}.")
    series = read_series(y, is_seasonal=any(by_season))
    orders = Orders(*plain, *by_season, series.period(period, least=2) if any(by_season) else 1)  # type: ignore[call-arg]
    shown = {
        "x": series.name,
        "order": _vector(plain),
        "seasonal": any(by_season) and _vector(by_season),
        "period": any(by_season) and period is not None and orders.period,
        "garch": variance and _vector([variance.alphas, variance.betas]),
        "include.mean": not include_mean and "FALSE",
    }
    call = f"arima({', '.join(f'{name} = {text}' for name, text in shown.items() if text)})"
    has_mean = bool(include_mean) and not orders.lost
    _check_length(series, orders, variance, has_mean)
    given = call, series, orders, has_mean, bool(small_sample)
    fit = GarchFit(GarchModel.estimate(*given, variance)) if variance else ArimaFit(ArimaModel.estimate(*given))
    if (covariance := fit._model.estimates.covariance).size and np.isnan(covariance).all():
        warn("The likelihood is flat at the estimates, so they have no standard errors. Try lower orders.")
    return fit


def _garch_of(garch: Any) -> Garch:
    alphas, betas = whole_numbers("garch", garch, _MOST_OF_GARCH)
    if not alphas:
        raise FormulapiError("`garch` needs at least one past squared error, as in garch=(1, 1) or garch=(1, 0).")
    return Garch(alphas, betas)


def _check_length(series: TimeSeries, orders: Orders, garch: Garch | None, has_mean: bool) -> None:
    missing = int(np.isnan(series.values).sum())
    # A lag longer than the series leaves its coefficient undetermined.
    needed = max(orders.count + has_mean, orders.ar_lag, orders.ma_lag) + 1
    if garch is not None:
        needed += len(garch.names) + orders.count + has_mean
        if missing:
            raise FormulapiError(
                f"GARCH errors need an unbroken series, but `y` lacks {missing:,} of its values or labels. "
                "Fill them in, or close the gaps with y.dropna().to_numpy()."
            )
    series.check_length(len(series.values) - missing - orders.lost, needed)


def _vector(numbers: Sequence[int]) -> str:
    return f"c({', '.join(map(str, numbers))})"
