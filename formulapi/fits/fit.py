"""What every fitted model has. It shows a `Model`, which supplies its mean and its refit."""

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import numpy as np
import pandas as pd

from .._support.arguments import random_generator
from .._support.arrays import Floats
from .._support.errors import FormulapiError
from .._support.signatures import spelled_out
from ..formula.deparse import deparse
from ..frame.call import ModelCall
from ..frame.display import frame_table
from ..inference.simultaneous import Adjustment, adjustment_named
from ..intervals.held_out_coverage import held_out_coverage
from ..intervals.methods.resampling import Resampling
from ..intervals.original_scale import ORIGINAL_TYPES, prediction_type
from ..intervals.plan import Plan
from ..intervals.request import Options, Request, with_covariance_of
from ..partitioned.source import not_a_column
from ..partitioned.table import is_dask_table, map_rows
from ..protocols import Fitted, Model, changed, coverage_of
from ..protocols.coverage import Interval, Side
from .augment import augmented
from .foreign_names import OF_ANY_FIT
from .options import BandOptions, CoverageOptions, IntervalMethod, PredictionType, PredictOptions
from .saveable import Saveable
from .simulations import simulation_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FormulaFit(Fitted, Saveable):
    """A fit of a formula, whether or not it has one prediction for each row."""

    _model: Model

    @property
    def call(self) -> ModelCall:
        """The call that made the fit. It prints as in R."""
        return self._model.call

    @property
    def formula(self) -> str:
        """The formula, with `.` written out."""
        return deparse(self.call.formula)

    @property
    def nobs(self) -> int:
        """The number of rows that were used, not counting those of weight zero."""
        return self._model.nobs

    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Fit again with a changed formula or other arguments.

        Parameters
        ----------
        formula : str, optional
            A `.` stands for the same side of the present formula. The caller's variables that the
            update names are read afresh; those that it inherits keep their frozen values.
        **changes
            Arguments of the fitting function, such as `data` or `subset`. None removes one.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lm("mpg ~ wt + hp", fp.data("mtcars")).update("log(.) ~ . - hp + qsec").formula
        'log(mpg) ~ wt + qsec'
        """
        return changed(self, formula, {"env": self.call.workspace_for(formula, changes), **changes})

    def _statistics(self) -> dict[str, float]:
        return {"nobs": self.nobs}


class Fit(FormulaFit):
    """A fitted model. It is immutable and picklable, and later changes to the data do not reach it."""

    _foreign_names = OF_ANY_FIT

    @property
    def fitted(self) -> pd.Series:
        """The fitted values, on the scale of the response."""
        return self._by_row(self._model.fitted())

    @property
    def fitted_values(self) -> pd.Series:
        """R's name for `fitted`."""
        return self.fitted

    @property
    def residuals(self) -> pd.Series:
        """The response minus the fitted values; for a glm, the deviance residuals."""
        return self._by_row(self._model.residuals())

    @property
    def weights(self) -> pd.Series | None:
        """The weights of the rows, if there are any."""
        return None if (weights := self._model.frame.weights) is None else self._by_row(weights)

    @property
    def model(self) -> pd.DataFrame:
        """R's model frame: the response, the variables and the weights, in the rows that were used."""
        return frame_table(self._model.frame, self.call.formula)

    def predict(
        self,
        newdata: Any = None,
        interval: Interval | Literal["none"] | None = None,
        level: float = 0.95,
        *,
        method: IntervalMethod | None = None,
        side: Side = "both",
        content: float = 0.9,
        simultaneous: Adjustment | None = None,
        se_fit: bool = False,
        type: PredictionType | None = None,
        weights: Any = None,
        calibration: Any = None,
        n_boot: int | None = None,
        seed: Any = None,
        resample: Resampling = "cases",
        bca: bool = False,
        folds: int | None = None,
        prior: Any = None,
        vcov: Any = None,
    ) -> pd.Series | pd.DataFrame:
        """Predict, with any kind of interval.

        Parameters
        ----------
        newdata : table or dict, optional
            The predictors; a dict may hold scalars, and a Dask DataFrame gives a lazy result.
            By default, the rows that were fitted.
        interval : {"confidence", "prediction", "tolerance"}, optional
            Whether to cover the mean response, one new observation, or a share of the population.
        level : float
            The confidence level.
        method : {"bootstrap", "conformal", "residual", "bayes"}, optional
            By default, the model's own theory. An error lists the methods that are valid.
        side : {"both", "lower", "upper"}
            "lower" gives a lower bound, with `upr` infinite; "upper" is the reverse.
        content : float
            The share of the population that a tolerance interval covers.
        simultaneous : {"bonferroni", "scheffe", "mvt"}, optional
            Make the intervals of all rows hold together. Scheffé's confidence band is Working and Hotelling's,
            which holds for the whole curve.
        se_fit : bool
            Add the standard error of the mean.
        type : str, optional
            "response"; "terms" for lm and glm; and "link", the default of glm. For a response such as `log(y)`,
            "original" undoes the transform, which gives a median, and "mean" gives the mean of `y` by smearing.
        weights : str, number or array, optional
            The new observations' weights. By default, the fit's weights expression on `newdata`.
        calibration : table, optional
            Rows that were not fitted, for the "conformal" and "residual" methods.
        n_boot : int, optional
            The number of bootstrap resamples; by default 2,000.
        seed : int, optional
            Makes resamples and folds reproducible.
        resample : {"cases", "residual", "wild"}
            What the bootstrap draws afresh.
        bca : bool
            Use bias-corrected and accelerated bootstrap confidence intervals, not percentile ones.
        folds : int, optional
            The number of folds from which "conformal" and "residual" get held-out residuals.
            By default lm leaves out one row at a time, and other models use 10 folds.
        prior : NormalInverseGamma, optional
            The prior of the "bayes" method; by default, the reference prior.
        vcov : matrix or function, optional
            A robust covariance for `se_fit` and confidence intervals, such as `vcov_hc`.

        Returns
        -------
        Series or DataFrame
            One row for each row of `newdata`, with NaN where an input is missing. With `interval`
            or `se_fit`, a DataFrame of `fit`, `lwr`, `upr` and `se_fit`, as far as they were asked for.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.lm("weight ~ feed", fp.data("chickwts"))
        >>> fit.predict({"feed": "sunflower"}, interval="prediction").round(2)
              fit    lwr     upr
        0  328.92  214.9  442.93
        """
        wants_interval = interval not in (None, "none")
        coverage = coverage_of(interval if wants_interval else "confidence", level, side, content)
        options = Options(calibration, n_boot, seed, resample, bca, folds, prior, vcov)
        scale, adjustment = prediction_type(self._model, type), adjustment_named(simultaneous)
        request = Request(coverage if wants_interval else None, method, se_fit, scale, weights, options, adjustment)
        request.refuse_idle(coverage)
        if is_dask_table(newdata):
            request.refuse_partitions()
            if np.ndim(weights):
                raise not_a_column(["weights"])
            request = with_covariance_of(self, request)
            return map_rows(newdata, functools.partial(self._for_workers()._predicted, request=request))
        return self._predicted(newdata, request)

    @spelled_out(predict)
    def augment(self, newdata: Any = None, **options: Unpack[PredictOptions]) -> pd.DataFrame:
        """The data with the columns `fitted` and `resid`, and for lm and glm the influence measures.

        Parameters
        ----------
        newdata : table or dict, optional
            By default, the rows that were fitted. A column whose name is taken gets the suffix `_data`.
        **options
            Those of `predict`. An interval adds `lower` and `upper`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lm("dist ~ speed", fp.data("cars")).augment().head(1).round(2)
           speed  dist  fitted  resid   hat  sigma  cooksd  std_resid
        0    4.0   2.0   -1.85   3.85  0.11  15.53     0.0       0.27
        """
        if (type := prediction_type(self._model, options.get("type"))) == "terms":
            raise FormulapiError('augment adds one prediction a row. For terms, call predict(type="terms").')
        predicted = self.predict(newdata, **options)
        transform = self._model.response_transform if type in ORIGINAL_TYPES else None
        return augmented(self._model, newdata, predicted, self._diagnostics() if newdata is None else {}, transform)

    @spelled_out(predict)
    def coverage(
        self,
        testdata: Any,
        interval: Literal["prediction", "tolerance"] = "prediction",
        level: float = 0.95,
        *,
        method: IntervalMethod | Sequence[IntervalMethod] | Literal["all"] | None = None,
        **options: Unpack[CoverageOptions],
    ) -> pd.DataFrame:
        """How well intervals do on rows that were not fitted, to help choose a method.

        Parameters
        ----------
        testdata : table or dict
            Rows with the predictors and the response.
        interval : {"prediction", "tolerance"}
        level : float
        method : str or list of str, optional
            One or several methods of `predict`, or "all". By default, the model's default.
        **options
            Those of `predict`; each method gets the ones that it uses. With type="original", widths and scores
            are in the units of a transformed response's column.

        Returns
        -------
        DataFrame
            For each method, the share of rows covered, the mean width, the mean interval score (the
            width plus a penalty for misses; lower is better) and the number of rows.

        Examples
        --------
        >>> import formulapi as fp
        >>> faithful = fp.data("faithful")
        >>> fit = fp.lm("eruptions ~ waiting", faithful[:150])
        >>> fit.coverage(faithful[150:], method=["theory", "conformal"]).round(3)
                   coverage  width  score    n
        method
        theory        0.959  1.999  2.193  122
        conformal     0.959  2.024  2.193  122
        """
        return held_out_coverage(self._model, testdata, interval, level, method, options)

    @spelled_out(predict)
    def plot_fit(
        self,
        x: str | None = None,
        *,
        by: str | None = None,
        at: Mapping[str, Any] | None = None,
        interval: Interval | Sequence[Interval] | Literal["none"] | None = None,
        level: float = 0.95,
        type: Literal["response", "original", "mean"] = "response",
        points: bool | Literal["raw"] = True,
        panels: bool | None = None,
        ax: Any = None,
        **options: Unpack[BandOptions],
    ) -> "Figure":
        """Draw the data, the fitted curve and its bands against one predictor; see `formulapi.plot_fit`."""
        from ..plots.fit import plot_fit  # here, so that a script that draws nothing starts sooner

        return plot_fit(
            self,
            x,
            by=by,
            at=at,
            interval=interval,
            level=level,
            type=type,
            points=points,
            panels=panels,
            ax=ax,
            **options,
        )

    def plot(
        self,
        which: int | Sequence[int] | None = None,
        *,
        id_n: int = 3,
        labels_id: Any = None,
        cook_levels: Sequence[float] = (0.5, 1.0),
        add_smooth: bool = True,
        main: str | None = None,
        ax: Any = None,
    ) -> "Figure":
        """Draw R's diagnostic panels; see `formulapi.plot_diagnostics`."""
        from ..plots.diagnostics import plot_diagnostics

        return plot_diagnostics(
            self,
            which,
            id_n=id_n,
            labels_id=labels_id,
            cook_levels=cook_levels,
            add_smooth=add_smooth,
            main=main,
            ax=ax,
        )

    def simulate(self, n: int = 1, *, seed: Any = None, use_u: bool = False) -> pd.DataFrame:
        """Draw new responses for the fitted rows from the model's distribution, at the estimates.

        Parameters
        ----------
        n : int
            The number of simulations, each of which is a column. A response of successes and failures has two.
        seed : int, optional
        use_u : bool
            For a mixed model, keep the groups' fitted effects. By default they are drawn anew.

        Examples
        --------
        >>> import formulapi as fp
        >>> list(fp.glm("breaks ~ wool", "poisson", fp.data("warpbreaks")).simulate(2, seed=1))
        ['sim_1', 'sim_2']
        """
        return simulation_table(self._model, random_generator(seed), n, use_u)

    def _by_row(self, values: Floats) -> pd.Series:
        return self._model.frame.rows.series(values)

    def _plan(self, request: Request) -> Plan:
        return Plan.of(self._model, with_covariance_of(self, request))

    def _predicted(self, newdata: Any, request: Request) -> pd.Series | pd.DataFrame:
        plan = self._plan(request)
        return plan.predictions(plan.frame(newdata))

    def _for_workers(self) -> "Fit":
        """The fit as it is sent to the workers that predict the partitions of a Dask DataFrame."""
        return self

    def _diagnostics(self) -> dict[str, Floats]:
        """Further columns for `augment`, over the rows of the frame."""
        return {}
