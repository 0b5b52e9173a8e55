"""What every fit of a series has."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import named_columns
from ...fits.coefficients import CoefficientFit
from ...fits.estimated import PlainSummary
from ...fits.saveable import Saveable
from ...inference.wald import summary_columns, uncertainty_of
from ...intervals.held_out_coverage import interval_scores
from ...protocols import Band, Coverage, coverage_of
from ...protocols.coverage import Side
from . import limits
from .fan import fan_chart
from .model import Outlook, SeriesModel
from .series import read_values


@dataclass(frozen=True, eq=False, repr=False)
class SeriesFit(CoefficientFit, Saveable):
    """A model of one series. It is immutable and picklable, and later changes to the data do not reach it."""

    _model: SeriesModel

    @property
    def call(self) -> str:
        """The call that made the fit."""
        return self._model.call

    @abstractmethod
    def _footer(self) -> str:
        """The last line of the printout."""

    def _band(self, outlook: Outlook, coverage: Coverage) -> Band:
        return coverage.around(*outlook)

    def _standard_error(self, outlook: Outlook) -> Floats:
        return outlook.error

    def _ahead(self, h: int, with_errors: bool = True) -> Outlook:
        """The steps that follow the last label, which may be past the last observation."""
        steps = self._model.series.overhang + h
        if not with_errors:
            return Outlook(self._model.point_forecasts(steps)[-h:], np.zeros(h))
        mean, error, df = self._model.outlook(steps)
        return Outlook(mean[-h:], error[-h:], df[-h:] if isinstance(df, np.ndarray) else df)

    @property
    def residuals(self) -> pd.Series:
        """The one-step errors; NaN where a value is missing or there is no past to predict it from."""
        return self._model.series.labelled(self._model.estimates.residuals)

    @property
    def fitted(self) -> pd.Series:
        """The series minus the residuals."""
        series, residuals = self._model.series, self._model.estimates.residuals
        return series.labelled(series.values[-len(residuals) :] - residuals)

    @property
    def fitted_values(self) -> pd.Series:
        """R's name for `fitted`."""
        return self.fitted

    def summary(self) -> PlainSummary:
        """The coefficients with their standard errors and tests."""
        uncertainty, names = uncertainty_of(self), self._model.estimates.names
        columns = summary_columns(self, uncertainty)
        return PlainSummary(self.call, names, columns, self._footer(), _method_note=uncertainty.note)

    def predict(
        self,
        h: int = 1,
        interval: Literal["prediction", "none"] | None = None,
        level: float = 0.95,
        *,
        method: Literal["theory"] | None = None,
        side: Side = "both",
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
        if not wants_interval and coverage.side != "both":
            raise FormulapiError('`side` has no effect without interval="prediction". Ask for that.')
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
        index, outlook = self._model.series.timeline.following(h), self._ahead(h, wants_interval or se_fit)
        band = self._band(outlook, coverage)
        if not wants_interval and not se_fit:
            return pd.Series(band.fit, index)
        columns = band._asdict() if wants_interval else {"fit": band.fit}
        return named_columns(columns | ({"se_fit": self._standard_error(outlook)} if se_fit else {}), index)

    def coverage(
        self, testdata: Any, interval: Literal["prediction"] = "prediction", level: float = 0.95, *, side: Side = "both"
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
        if labels is None or not self._model.series.is_labelled or labels.equals(pd.RangeIndex(len(labels))):
            steps: Integers = np.arange(1, len(observed) + 1)
        else:
            steps = self._model.series.timeline.steps_to(labels)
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
        past = self._model.series.labelled(self._model.series.values)
        return fan_chart(
            past.index, past.to_numpy(), centre.index, centre.to_numpy(), bands, self.call, self._model.series.name, ax
        )
