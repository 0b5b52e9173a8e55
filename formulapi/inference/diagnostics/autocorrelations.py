"""Autocorrelations, partial autocorrelations and cross-correlations (Box and Jenkins 1970)."""

import math
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import choose, proportion, whole_number
from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, escaped
from ...report.figures import canvas
from ...report.layout import Grid, named_vector, number_grid
from ...report.numbers import format_numbers, missing_as_na, rounded
from ...report.printout import Part, TablePrintout
from ...tables.pairing import paired_with
from ..classical.samples import name_of, sample_of

AcfType = Literal["correlation", "covariance", "partial"]
_TYPES: dict[AcfType, tuple[str, str]] = {  # the printed title, and the label of the axis
    "correlation": ("Autocorrelations", "ACF"),
    "covariance": ("Autocovariances", "ACF (cov)"),
    "partial": ("Partial autocorrelations", "Partial ACF"),
}
_MOST_PARTIAL_LAGS = 10_000
LimitsType = Literal["white", "ma"]
Gaps = Literal["na.fail", "na.pass"]


@dataclass(frozen=True, eq=False, repr=False)
class Autocorrelations(TablePrintout):
    """The result of `acf`, `pacf` and `ccf`.

    Attributes
    ----------
    acf, lag : array
        The estimates, and their lags in rows.
    type, series : str
    n_used : int
    """

    acf: Floats
    lag: Integers
    type: AcfType
    n_used: int
    series: str

    def to_frame(self) -> pd.DataFrame:
        """The estimates, indexed by lag."""
        return pd.DataFrame({"acf": self.acf}, pd.Index(self.lag, name="lag"))

    def tidy(self) -> pd.DataFrame:
        """The lags and the estimates, in the columns of R's broom."""
        return self.to_frame().reset_index()

    def plot(
        self,
        ci: float = 0.95,
        *,
        ci_type: LimitsType = "white",
        main: str | None = None,
        xlab: str = "Lag",
        ylab: str | None = None,
        ylim: Any = None,
        ax: Any = None,
    ) -> Any:
        """Draw a bar for each lag, and return the figure.

        Parameters
        ----------
        ci : float
            The share of correlations that chance alone keeps within the dashed limits; 0 for no limits.
        ci_type : {"white", "ma"}
            Whether the limits assume no correlation at all, or none from that lag on.
        main, xlab, ylab : str
        ylim : pair of floats, optional
        ax : matplotlib Axes, optional

        Examples
        --------
        >>> import formulapi as fp
        >>> figure = fp.acf(fp.data("cars").dist).plot()
        """
        limits, is_moving_average = None, choose("ci_type", ci_type, get_args(LimitsType)) == "ma"
        if ci and self.type != "covariance":
            limits = np.full(len(self.lag), special.ndtri((1 + proportion("ci", ci)) / 2) / math.sqrt(self.n_used))
            if is_moving_average:
                if self.lag[0]:
                    raise FormulapiError('ci_type="ma" is for the correlations of `acf`. Leave it out.')
                limits[0] = np.nan
                limits[1:] *= np.sqrt(2 * np.cumsum(self.acf[:-1] ** 2) - 1)  # Bartlett's formula
        title = f"Series {self.series}" if main is None else main
        return plot_correlogram(self.lag, self.acf, limits, (xlab, ylab or _TYPES[self.type][1], title), ylim, ax)

    def _grids(self) -> list[Grid]:
        return [number_grid(self.to_frame(), 3)]

    def _parts(self) -> list[Part]:
        values = missing_as_na(self.acf.tolist())
        cells = format_numbers(values if self.type == "covariance" else rounded(values, 3), 3)
        title = f"\n{_TYPES[self.type][0]} of series ‘{escaped(self.series)}’, by lag\n"
        return [title, named_vector(list(map(str, self.lag)), cells)]


def acf(
    x: Any,
    lag_max: int | None = None,
    type: AcfType = "correlation",
    *,
    na_action: Gaps = "na.fail",
    demean: bool = True,
) -> Autocorrelations:
    """The correlations of a series with itself some rows earlier. `.plot()` draws them.

    Parameters
    ----------
    x : array or Series
        One series, in order and evenly spaced, such as a fit's residuals.
    lag_max : int, optional
        By default 10 log10(n).
    type : {"correlation", "covariance", "partial"}
    na_action : {"na.fail", "na.pass"}
        With "na.pass", each lag uses the pairs that are complete.
    demean : bool
        Subtract the mean first.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.acf(fp.lm("dist ~ speed", fp.data("cars")).residuals, 2).acf.round(3).tolist()
    [1.0, 0.16, -0.131]
    """
    type, values = choose("type", type, _TYPES), _series(x, "x", na_action, demean)
    last = _last_lag(lag_max, len(values), 1, least=int(type == "partial"))
    found = _covariances(values, values, last)
    if type != "covariance":
        found = np.clip(found / _variance(values), -1, 1)
    lags = np.arange(last + 1)
    if type == "partial":
        found, lags = _partial(found), lags[1:]
    return Autocorrelations(found, lags, type, len(values), name_of(x, "x"))


def pacf(x: Any, lag_max: int | None = None, *, na_action: Gaps = "na.fail") -> Autocorrelations:
    """The autocorrelation at each lag that the shorter lags leave unexplained. The arguments are those of `acf`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.pacf(fp.data("cars").dist, 2).acf.round(3).tolist()
    [0.696, 0.053]
    """
    return acf(x, lag_max, "partial", na_action=na_action)


def ccf(
    x: Any,
    y: Any,
    lag_max: int | None = None,
    type: AcfType = "correlation",
    *,
    na_action: Gaps = "na.fail",
) -> Autocorrelations:
    """The correlation of `x[t + lag]` with `y[t]`, for lags of both signs. The other arguments are those of `acf`.

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("cars")
    >>> fp.ccf(cars.speed, cars.dist, 1).acf.round(3).tolist()
    [0.771, 0.807, 0.755]
    """
    type = choose("type", type, ("correlation", "covariance"))
    first, second = _series(x, "x", na_action), _series(paired_with(x, y, "y"), "y", na_action)
    if len(first) != len(second):
        raise FormulapiError(f"`x` and `y` must pair up, but they have {len(first):,} and {len(second):,} values.")
    last = _last_lag(lag_max, len(first), 2)
    found = np.concatenate([_covariances(second, first, last)[:0:-1], _covariances(first, second, last)])
    if type == "correlation":
        found = np.clip(found / math.sqrt(_variance(first) * _variance(second)), -1, 1)
    name = f"{name_of(x, 'x')} & {name_of(y, 'y')}"
    return Autocorrelations(found, np.arange(-last, last + 1), type, len(first), name)


def _series(given: Any, name: str, na_action: str, demean: bool = True) -> Floats:
    values = sample_of(given, name)
    missing = np.isnan(values)
    if choose("na_action", str(na_action).replace("_", "."), get_args(Gaps)) == "na.fail" and missing.any():
        raise FormulapiError(f'`{name}` has missing values. Pass na_action="na.pass" to use the complete pairs.')
    if (~missing).sum() < 2:
        raise FormulapiError(f"`{name}` needs at least two values.")
    if demean:
        values = values - values[missing.argmin()]
        values -= values[~missing].mean()
    return values


def _last_lag(lag_max: int | None, count: int, series: int, least: int = 0) -> int:
    last = (
        max(int(10 * math.log10(count / series)), least) if lag_max is None else whole_number("lag_max", lag_max, least)
    )
    return min(last, count - 1)


def _variance(values: Floats) -> float:
    if not (variance := float(_covariances(values, values, 0)[0])):
        raise FormulapiError("The series is constant, so it has no correlations.")
    return variance


def _covariances(later: Floats, earlier: Floats, last: int) -> Floats:
    """The covariances at lags 0 to `last`. As in R, the divisor is the number of complete pairs plus the lag."""
    from scipy import signal

    def products(first: Any, second: Any) -> Floats:
        return np.asarray(signal.correlate(np.concatenate([first, np.zeros(last)]), second, "valid"))

    known = ~np.isnan(later), ~np.isnan(earlier)
    if known[0].all() and known[1].all():
        return products(later, earlier) / len(later)
    pairs = np.round(products(*(flags.astype(float) for flags in known)))
    return products(np.nan_to_num(later), np.nan_to_num(earlier)) / np.where(pairs, pairs + np.arange(last + 1), np.nan)


def _partial(correlations: Floats) -> Floats:
    """The last coefficient of each autoregression, by the recursion of Durbin and Levinson."""
    if len(correlations) > _MOST_PARTIAL_LAGS + 1:
        raise FormulapiError(f"Partial correlations are limited to {_MOST_PARTIAL_LAGS:,} lags. Lower `lag_max`.")
    found, coefficients = np.empty(len(correlations) - 1), np.empty(0)
    for lag in range(1, len(correlations)):
        earlier = correlations[1:lag]
        found[lag - 1] = last = (correlations[lag] - coefficients @ earlier[::-1]) / (1 - coefficients @ earlier)
        coefficients = np.append(coefficients - last * coefficients[::-1], last)
    return found


def plot_correlogram(
    lags: Integers, values: Floats, limits: Floats | None, labels: tuple[str, str, str], ylim: Any, ax: Any
) -> Any:
    figure, ax = canvas.single(ax)
    ax.axhline(0, color=canvas.GUIDE, linewidth=0.8)
    ax.vlines(lags, 0, values, color=canvas.DATA, linewidth=1.8 if len(lags) < 80 else 0.8, gid="data")
    for side in () if limits is None else (-limits, limits):
        ax.plot(lags, side, color=canvas.FIT, linestyle="--", linewidth=1, gid="limit")
    ax.locator_params(axis="x", integer=True)
    ax.set_ylim(ylim)
    canvas.label(ax, *labels)
    return figure
