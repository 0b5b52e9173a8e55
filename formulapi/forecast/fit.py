"""What every model of a series has. A model supplies the mean and spread of the steps ahead."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from ..arguments import choose, whole_number
from ..arrays import Floats, Integers
from ..errors import FormulapiError, listing
from ..inference.tidy import coefficient_rows
from ..inference.wald import standard_errors, wald_columns, wald_intervals
from ..intervals.request import Band, Coverage, coverage_of
from ..intervals.score import interval_scores
from ..report.figures.fan import fan_chart
from ..report.printout import Printout
from . import limits
from .series import TimeSeries, read_values
from .summary import Estimates, SeriesSummary


class Outlook(NamedTuple):
    """The mean and standard error of each step ahead."""

    mean: Floats
    error: Floats


@dataclass(frozen=True, eq=False, repr=False)
class SeriesFit(Printout):
    """A model of one series. It is immutable and picklable, and later changes to the data do not reach it.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.naive(fp.data("Nile"))
    >>> fit.nobs, round(fit.sigma, 1), round(fit.aic, 1)
    (99, 167.3, 1296.7)
    """

    call: str
    series: TimeSeries
    estimates: Estimates

    test_df: ClassVar[float] = math.inf

    @abstractmethod
    def _outlook(self, steps: int) -> Outlook:
        """The steps that follow the last observation."""

    @abstractmethod
    def _footer(self) -> str:
        """The last line of the printout."""

    def _band(self, outlook: Outlook, coverage: Coverage) -> Band:
        return coverage.around(*outlook)

    def _standard_error(self, outlook: Outlook) -> Floats:
        return outlook.error

    def _ahead(self, h: int) -> Outlook:
        """The steps that follow the last label, which may be past the last observation."""
        return Outlook(*(part[-h:] for part in self._outlook(self.series.overhang + h)))

    @property
    def coef(self) -> pd.Series:
        """The coefficients."""
        return pd.Series(self.estimates.values, list(self.estimates.names), dtype=float, copy=True)

    @property
    def coefficients(self) -> pd.Series:
        """The same as `coef`."""
        return self.coef

    @property
    def residuals(self) -> pd.Series:
        """The one-step errors; NaN where a value is missing or there is no past to predict it from."""
        return self.series.labelled(self.estimates.residuals)

    @property
    def fitted(self) -> pd.Series:
        """The series minus the residuals."""
        return self.series.labelled(self.series.values) - self.residuals

    @property
    def fitted_values(self) -> pd.Series:
        """The same as `fitted`."""
        return self.fitted

    @property
    def sigma(self) -> float:
        """The standard deviation of the one-step errors."""
        return self.estimates.sigma

    @property
    def nobs(self) -> int:
        """The number of observations in the likelihood: those that are left after differencing."""
        return self.estimates.nobs

    @property
    def loglik(self) -> float:
        """The Gaussian log-likelihood."""
        return self.estimates.loglik

    @property
    def parameter_count(self) -> int:
        """The degrees of freedom of the likelihood: the coefficients, and the variance."""
        return len(self.estimates.names) + 1

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.parameter_count - 2 * self.loglik

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return math.log(self.nobs) * self.parameter_count - 2 * self.loglik

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.naive(fp.data("Nile"), drift=True).vcov().round(1)
               drift
        drift  285.5
        """
        names = list(self.estimates.names)
        return pd.DataFrame(self.estimates.covariance, names, names, copy=True)

    def confint(self, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Normal confidence intervals for the coefficients.

        Parameters
        ----------
        parm : str, int or list, optional
            The coefficients' names, or their numbers counted from 1. By default, all.
        level : float
            The confidence level.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.naive(fp.data("Nile"), drift=True).confint().round(1)
               2.5 %  97.5 %
        drift  -37.0    29.3
        """
        return wald_intervals(self, parm, level)

    def summary(self) -> SeriesSummary:
        """The coefficients with their standard errors and z tests.

        Examples
        --------
        >>> import formulapi as fp
        >>> list(fp.arima(fp.data("LakeHuron"), (1, 0, 1)).summary().coefficients.index)
        ['ar1', 'ma1', 'intercept']
        """
        columns = wald_columns(self.estimates.values, standard_errors(self), self.test_df)
        return SeriesSummary(self.call, self.estimates.names, columns, self._footer())

    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """The coefficient table as plain data, with `conf_low` and `conf_high` if `conf_int`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.naive(fp.data("Nile"), drift=True).tidy().round(2)
            term  estimate  std_error  statistic  p_value
        0  drift     -3.84       16.9      -0.23     0.82
        """
        table = coefficient_rows(self, False, conf_level, False, None)
        if conf_int:
            table[["conf_low", "conf_high"]] = self.confint(level=conf_level).to_numpy()
        return table

    def glance(self) -> pd.DataFrame:
        """One row that sums up the fit.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.naive(fp.data("Nile")).glance().round(1)
           sigma  log_lik     aic     bic  nobs
        0  167.3   -647.3  1296.7  1299.3    99
        """
        row = {"sigma": self.sigma, "log_lik": self.loglik, "aic": self.aic, "bic": self.bic, "nobs": self.nobs}
        return pd.DataFrame([row])

    def predict(
        self,
        h: int = 1,
        interval: str | None = None,
        level: float = 0.95,
        *,
        method: str | None = None,
        side: str = "both",
        se_fit: bool = False,
        **refused: Any,
    ) -> Any:
        """Forecast the steps that follow the series.

        Parameters
        ----------
        h : int
            The number of steps, up to 10,000.
        interval : {"prediction"}, optional
            Add bounds for each future value.
        level : float
            The probability that the bounds cover it.
        method : {"theory"}, optional
            A forecast's interval comes from the model's own theory.
        side : {"both", "lower", "upper"}
            "lower" gives a lower bound, with `upr` infinite; "upper" is the reverse.
        se_fit : bool
            Add the standard error of the forecast, R's `se`, which includes the noise to come.
        **refused
            The arguments that only regression models take, such as `newdata`, are errors.

        Returns
        -------
        Series or DataFrame
            One row a step, under the labels that carry on the series' index. With `interval` or
            `se_fit`, a DataFrame of `fit`, `lwr`, `upr` and `se_fit`, as far as they were asked for.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.naive(fp.data("Nile")).predict(h=2, interval="prediction").round(1)
                fit    lwr     upr
        1971  740.0  412.0  1068.0
        1972  740.0  276.2  1203.8
        """
        wants_interval = interval not in (None, "none")
        kind = choose("interval", interval, ["prediction"]) if wants_interval else "prediction"
        coverage = coverage_of(kind, level, side)
        if method not in (None, "theory"):
            raise FormulapiError(
                f'A forecast has no method {method!r}. Its one valid interval is interval="prediction" from '
                "the model's own theory: leave `method` out."
            )
        if refused or pd.api.types.is_list_like(h):
            raise FormulapiError(
                f"A forecast does not take {listing(refused or ['newdata'])}. It takes the number of steps, "
                "as in h=10, and `interval`, `level`, `side` and `se_fit`."
            )
        h = whole_number("h", h, most=limits.STEPS)
        index, outlook = self.series.timeline.following(h), self._ahead(h)
        band = self._band(outlook, coverage)
        if not wants_interval and not se_fit:
            return pd.Series(band.fit, index)
        columns = band._asdict() if wants_interval else {"fit": band.fit}
        return pd.DataFrame(columns | ({"se_fit": self._standard_error(outlook)} if se_fit else {}), index)

    def coverage(
        self, testdata: Any, interval: str = "prediction", level: float = 0.95, *, side: str = "both"
    ) -> pd.DataFrame:
        """How well the forecast intervals held the values that followed the series.

        Parameters
        ----------
        testdata : Series or array
            The later values. A Series is matched by its labels, unless they are just 0, 1, 2, ...
            Whole-number labels must have no gaps. Missing values are left out.
        interval, level, side
            As for `predict`.

        Returns
        -------
        DataFrame
            One row: the share covered, the mean width, the mean interval score (lower is better) and the count.

        Examples
        --------
        >>> import formulapi as fp
        >>> air = fp.data("AirPassengers")
        >>> fp.naive(air[:132], period=12).coverage(air[132:])["coverage"].round(2).item()
        0.92
        """
        coverage = coverage_of(choose("interval", interval, ["prediction"]), level, side)
        observed, labels = read_values(testdata, "testdata")
        known = np.isfinite(observed)
        if not known.any() or len(observed) > limits.STEPS:
            raise FormulapiError(f"`testdata` must hold from 1 to {limits.STEPS:,} of the values that followed `y`.")
        if labels is None or not self.series.is_labelled or labels.equals(pd.RangeIndex(len(labels))):
            steps: Integers = np.arange(1, len(observed) + 1)
        else:
            steps = self.series.timeline.steps_to(labels)
        band, rows = self._band(self._ahead(steps[-1]), coverage), steps[known] - 1
        scores = interval_scores(observed[known], band.lwr[rows], band.upr[rows], coverage)
        return pd.DataFrame([scores | {"n": len(rows)}], pd.Index(["theory"], name="method"))

    def plot(self, h: int = 10, level: float | Sequence[float] = (0.5, 0.8, 0.95), *, ax: Any = None) -> Any:
        """Draw the series and a fan of its forecast intervals.

        Parameters
        ----------
        h : int
            The number of steps.
        level : float or list
            The level of each band.
        ax : matplotlib Axes, optional
            Where to draw. By default, in a new figure.

        Returns
        -------
        matplotlib Figure

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.naive(fp.data("Nile")).plot(h=20).axes[0].get_ylabel()
        'Nile'
        """
        centre = self.predict(h)
        bands = {
            each: self.predict(h, "prediction", each)[["lwr", "upr"]].to_numpy()
            for each in np.ravel(np.array(level, dtype=object))
        }
        past = self.series.labelled(self.series.values)
        return fan_chart(
            past.index, past.to_numpy(), centre.index, centre.to_numpy(), bands, self.call, self.series.name, ax
        )
