"""The fits of several conditional quantiles, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import FormulapiError
from ..formula.nodes import Number
from ..frame.frame import Frame
from ..intervals.request import Request
from ..models.rq.anova import compare_slopes
from ..models.rq.model import QuantileFit, fit_quantiles
from ..models.rq.summary import QuantileSummaries, fit_parts
from ..report.numbers import format_numbers, rounded
from ..report.printout import Part
from ..report.tables import AnovaTable
from .fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class QuantileFits(Fit):
    """The result of `rq` for several tau. `fit.at(tau)` is the fit of one.

    What is a vector for one tau has a column for each, and what is a number is a Series. `confint` and
    `vcov` are stacked under an outer index; `tidy`, `glance` and `augment` have a column `tau`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.rq("dist ~ speed", [0.5, 0.9], fp.data("cars")).predict({"speed": 20}).round(1)
       tau= 0.5  tau= 0.9
    0      56.4      85.4
    """

    fits: tuple[QuantileFit, ...]

    theory_intervals = QuantileFit.theory_intervals

    def mean_at(self, frame: Frame) -> Floats:
        return np.column_stack([fit.mean_at(frame) for fit in self.fits])

    def quantiles_at(self, frame: Frame, probabilities: Sequence[float]) -> Floats:
        return self.fits[0].quantiles_at(frame, probabilities)

    def refit(self, frame: Frame) -> Self:
        return replace(self, frame=frame, fits=fit_quantiles(self.call, frame, self.fits[0].predictor.design, self.tau))

    def _each(self, result: Callable[[QuantileFit], Any]) -> dict[str, Any]:
        """Results under R's labels, which get more decimals if they would not differ."""
        decimals = next((places for places in range(3, 17) if len(set(rounded(self.tau, places))) == len(self.tau)), 17)
        labels = format_numbers(rounded(self.tau, decimals), decimals)
        return {f"tau= {label}": result(fit) for label, fit in zip(labels, self.fits, strict=True)}

    def _stacked(self, table: Callable[[QuantileFit], pd.DataFrame]) -> pd.DataFrame:
        return pd.concat([table(fit).assign(tau=fit.tau) for fit in self.fits])

    def _predict(self, newdata: Any, request: Request) -> pd.DataFrame:
        return pd.concat(self._each(lambda fit: fit._predict(newdata, request)), axis=1)

    def _parts(self) -> list[Part]:
        return fit_parts(self.call.text(), self.coef, self.nobs, self.df_residual)

    def at(self, tau: float) -> QuantileFit:
        """The fit of one of the quantiles.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.rq("dist ~ speed", [0.5, 0.9], fp.data("cars")).at(0.5).coef.tolist()
        [-11.6, 3.4]
        """
        fit = min(self.fits, key=lambda fit: abs(fit.tau - tau))
        if not abs(fit.tau - tau) < 1e-12:
            raise FormulapiError(f"tau = {tau} was not fitted. Choose from {self.tau}, or use update(tau={tau}).")
        arguments, shown = {**self.call.arguments, "tau": fit.tau}, {**self.call.shown, "tau": Number(fit.tau)}
        return replace(fit, call=replace(self.call, arguments=arguments, shown=shown))

    @property
    def tau(self) -> list[float]:
        """The quantiles, in rising order."""
        return [fit.tau for fit in self.fits]

    @property
    def coef(self) -> pd.DataFrame:
        """The coefficients, with NaN for those that are aliased."""
        return pd.concat(self._each(lambda fit: fit.coef), axis=1)

    coefficients = coef

    @property
    def fitted(self) -> pd.DataFrame:
        """The fitted quantiles."""
        return pd.concat(self._each(lambda fit: fit.fitted), axis=1)

    @property
    def residuals(self) -> pd.DataFrame:
        """The response minus the fitted quantiles."""
        return pd.concat(self._each(lambda fit: fit.residuals), axis=1)

    @property
    def rank(self) -> int:
        """The number of coefficients that were estimated for each tau."""
        return self.fits[0].rank

    parameter_count = rank

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self.fits[0].df_residual

    @property
    def rho(self) -> pd.Series:
        """The losses that were minimized."""
        return pd.Series(self._each(lambda fit: fit.rho))

    deviance = rho

    @property
    def sigma(self) -> pd.Series:
        """The root mean squares of the weighted residuals."""
        return pd.Series(self._each(lambda fit: fit.sigma))

    @property
    def loglik(self) -> pd.Series:
        """The log-likelihoods."""
        return pd.Series(self._each(lambda fit: fit.loglik))

    @property
    def aic(self) -> pd.Series:
        """Akaike's information criteria."""
        return pd.Series(self._each(lambda fit: fit.aic))

    @property
    def bic(self) -> pd.Series:
        """The Bayesian information criteria."""
        return pd.Series(self._each(lambda fit: fit.bic))

    def summary(self, se: str = "nid", *, R: int = 200, seed: Any = None) -> QuantileSummaries:
        """Each quantile's summary; see `QuantileFit.summary`."""
        return QuantileSummaries(self._each(lambda fit: fit.summary(se, R=R, seed=seed)))

    def vcov(self, se: str = "nid", *, R: int = 200, seed: Any = None) -> pd.DataFrame:
        """Each quantile's covariance matrix; see `QuantileFit.vcov`."""
        return pd.concat(self._each(lambda fit: fit.vcov(se, R=R, seed=seed)))

    def confint(self, parm: Any = None, level: float = 0.95, *, vcov: Any = None) -> pd.DataFrame:
        """Each quantile's confidence intervals. `vcov` is a function of one quantile's fit."""
        return pd.concat(self._each(lambda fit: fit.confint(parm, level, vcov=vcov)))

    def anova(self) -> AnovaTable:
        """The Wald test that the slopes are the same at every tau.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.rq("dist ~ speed", [0.3, 0.5], fp.data("cars")).anova()["Df"].tolist()
        [1.0]
        """
        return compare_slopes(self.fits)

    def tidy(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        """A row for each quantile and coefficient; see `QuantileFit.tidy`."""
        return self._stacked(lambda fit: fit.tidy(*arguments, **options)).reset_index(drop=True)

    def coverage(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        """A row for each quantile and method; see `Fit.coverage`."""
        return self._stacked(lambda fit: fit.coverage(*arguments, **options))

    def glance(self) -> pd.DataFrame:
        """A row for each quantile."""
        return self._stacked(QuantileFit.glance).reset_index(drop=True)

    def augment(self, newdata: Any = None, **options: Any) -> pd.DataFrame:
        """The data with `fitted` and `resid`, once for each quantile; see `Fit.augment`."""
        return self._stacked(lambda fit: fit.augment(newdata, **options).rename(columns={"tau": "tau_data"}))

    def model_matrix(self, newdata: Any = None) -> pd.DataFrame:
        """R's model matrix of the rows that were fitted, or of `newdata`."""
        return self.fits[0].model_matrix(newdata)

    def plot(self, which: Any = None, **options: Any) -> NoReturn:
        """Diagnostic panels are drawn for one quantile at a time."""
        raise FormulapiError(f"Diagnostic plots are for one quantile. Call fit.at({self.tau[0]:g}).plot().")
