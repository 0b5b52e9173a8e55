"""Parametric regression of a survival time."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, Self, Unpack, get_args

import numpy as np
import pandas as pd

from ...._support.arguments import choose, proportion
from ...._support.errors import FormulapiError
from ...._support.signatures import spelled_out
from ....fits.fit import Fit
from ....frame.recipe import NaAction
from ....inference.anova.tables import comparable
from ....inference.anova.wald_tables import compare_means, wald_anova
from ....numerics.linear.aliasing import column_norms
from ....report.numbers import missing_as_na
from ....report.tables import AnovaTable
from ..fit import SurvivalFit, SurvivalOptions
from ..reading import cluster_variables, recorded
from .errors import DISTRIBUTIONS
from .fit import CensoredFit
from .lifetimes import ClusteredLifetimeModel, LifetimeModel, NewLifetime, SurvivalAt, TimeQuantile
from .summary import IntervalSummary

Dist = Literal["weibull", "exponential", "lognormal", "loglogistic", "gaussian", "logistic", "rayleigh", "extreme"]
Residual = Literal["response", "deviance", "dfbeta", "dfbetas", "working", "ldcase", "ldresp", "ldshape", "matrix"]


def survreg(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    dist: Dist = "weibull",
    scale: float = 0,
    robust: bool | None = None,
    cluster: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> "SurvregFit":
    """Fit an accelerated failure time model, or a linear one, to times that are censored on either side.

    Parameters
    ----------
    formula : str
        Such as `"Surv(time, status) ~ age"`. `strata(g)` gives each group its own scale, and `cluster(g)` a robust
        covariance.
    data : table or dict, optional
        As for `lm`.
    weights : str or array, optional
        Whole weights count rows. With `small_sample`, others are sampling weights, and make the covariance robust.
    subset, na_action, contrasts, env
        As for `lm`.
    dist : {"weibull", "exponential", "lognormal", "loglogistic", "gaussian", "logistic", "rayleigh", "extreme"}
    scale : float
        A fixed scale; 0 estimates it.
    robust, cluster
        As for `coxph`.
    small_sample : bool
        Correct the covariance as `intreg` does, or a robust one as `coxph` does. False gives R's normal tests.

    Raises
    ------
    FormulapiError
        If a coefficient is infinite, or the scale is not determined.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.survreg("Surv(dist, dist < 80) ~ speed", fp.data("cars")).coef.round(3).to_dict()
    {'(Intercept)': 1.976, 'speed': 0.118}
    """
    call = recorded(survreg, locals())
    name = choose("dist", dist, DISTRIBUTIONS)
    if not (isinstance(scale, Real) and 0 <= scale < math.inf) or (
        scale and DISTRIBUTIONS[name].scale not in (0, scale)
    ):
        raise FormulapiError(
            f"`scale` must be a positive number, for a distribution that has none of its own, not {scale!r}."
        )
    kind = ClusteredLifetimeModel if cluster_variables(call) else LifetimeModel
    return SurvregFit(kind.estimate(call, *kind.reading.prepare(call), name))


class SurvregFit(CensoredFit, SurvivalFit):
    """The result of `survreg`."""

    _model: LifetimeModel

    @property
    def dist(self) -> str:
        """The name of the distribution."""
        return self._model.dist

    @spelled_out(Fit.predict)
    def predict(  # type: ignore[override]
        self,
        newdata: Any = None,
        interval: Literal["confidence", "prediction", "none"] | None = None,
        level: float = 0.95,
        *,
        type: Literal["response", "lp", "link", "linear", "quantile", "uquantile", "survival", "time", "terms"]
        | None = None,
        times: Any = None,
        p: Any = None,
        **options: Unpack[SurvivalOptions],
    ) -> pd.Series | pd.DataFrame:
        """Predict a quantile of the time, the survival at some times, or a new subject's time.

        Parameters
        ----------
        newdata : table or dict, optional
            By default, the rows that were fitted.
        interval : {"confidence", "prediction"}, optional
            A prediction interval covers a new subject's time, around its median.
        level : float
        type : {"response", "lp", "quantile", "uquantile", "survival", "time", "terms"}, optional
            The linear predictor as a time, by default; as it is; quantiles of the time; the same on the scale of the
            linear predictor; the chance of no event; the median time; or each term's part.
        times, p : float or list, optional
            The times for "survival", and the probabilities for the quantiles, by default 0.1 and 0.9. A list gives a
            column, or a table of them, for each.
        **options
            As for any fit, such as `se_fit`, `side` and `method="bootstrap"`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.survreg("Surv(dist, dist < 80) ~ speed", fp.data("cars"))
        >>> fit.predict({"speed": 19}, "prediction").round(1)
            fit   lwr    upr
        0  57.8  13.2  122.9
        """
        model, arguments = self._model, (newdata, interval, level)
        chosen, base = self._prediction_type(type, interval, times, "response"), (model.call, model.frame, model)
        if chosen.endswith("quantile"):

            def quantile_at(share: float) -> TimeQuantile:
                return TimeQuantile(*base, proportion("p", share), chosen == "quantile")

            return self._at_each("p", (0.1, 0.9) if p is None else p, quantile_at, *arguments, **options)
        if p is not None:
            raise FormulapiError('`p` goes with type="quantile" or "uquantile".')
        if chosen == "survival":
            if times is None:
                raise FormulapiError('type="survival" needs `times`, as in times=[365, 730].')
            return self._at_each("times", times, lambda time: SurvivalAt(*base, time), *arguments, **options)
        if chosen == "time":
            return self._through(NewLifetime(*base, 0.5), *arguments, **options)
        return self._through(model, *arguments, type=chosen, **options)

    def residuals_of(
        self, type: Residual = "response", *, collapse: Any = None, weighted: bool = False
    ) -> pd.Series | pd.DataFrame:
        """R's residuals of a parametric model (Escobar and Meeker 1992).

        Parameters
        ----------
        type : {"response", "deviance", "dfbeta", "dfbetas", "working", "ldcase", "ldresp", "ldshape", "matrix"}
            The three "ld" types are the likelihood's displacement by a change in a row's weight, response or scale.
            "matrix" has each row's log-likelihood and its derivatives.
        collapse, weighted
            As for a Cox model.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.survreg("Surv(dist) ~ speed", fp.data("cars")).residuals_of("deviance").head(2).round(2).tolist()
        [-2.83, -0.73]
        """
        model, type = self._model, choose("type", type, get_args(Residual))
        g, dg, ddg, ds, dds, dsg = derivatives = model.row_derivatives()
        root, columns = model.maximum.root, None
        if type == "matrix":
            values, columns = derivatives.T, ["g", "dg", "ddg", "ds", "dds", "dsg"]
        elif type.startswith("dfbeta"):
            reported, columns = model.reported(root), list(self.full_vcov().columns)
            errors = column_norms(reported.T)
            values = (
                model.by_parameter(dg, ds)
                @ root
                @ reported.T
                / np.where(errors > 0, errors if type == "dfbetas" else 1, np.nan)
            )
        elif type.startswith("ld"):
            sigma = model.maximum.sigmas[model.scale_groups(model.frame)]
            changes = {"ldcase": (dg, ds), "ldresp": (ddg * sigma, dsg * sigma), "ldshape": (dsg, dds)}[type]
            values = np.square(model.by_parameter(*changes) @ root).sum(axis=1)
        elif type == "deviance":
            values = np.sign(dg) * np.sqrt(2 * np.maximum(model.best_locations()[1] - g, 0))
        else:
            values = model.residuals() if type == "response" else -dg / ddg
        return self._collapsed((values.T * model.frame.weights_or_ones).T if weighted else values, columns, collapse)

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> IntervalSummary:
        """The coefficients and the log scale, and the test against an intercept alone. The options are those of lm."""
        found, model = super().summary(vcov=vcov, correlation=correlation), self._model
        if not model.is_robust:
            return found
        value, (_, errors), *tests = found.columns.items()
        naive = np.where(np.isnan(np.array(errors, float)), np.nan, column_norms(model.reported(model.maximum.root).T))
        return replace(
            found, columns=dict([value, ("Std. Err", errors), ("(Naive SE)", missing_as_na(naive.tolist())), *tests])
        )

    def anova(self, *others: Self, test: Literal["F", "Chisq", "LRT"] | None = None) -> AnovaTable:
        """Tests of the terms in sequence, or of this fit and nested `others`, as for `intreg`.

        A fit with a robust covariance gets Wald's tests, since the likelihood ratio does not hold for it.
        """
        model = self._model
        models = comparable(model, others)
        shapes = {(each.distribution.errors, each.distribution.is_logged) for each in models}
        if len(shapes) > 1 or len({each.sigma for each in models if not each.scale_count}) > 1:
            raise FormulapiError("These distributions are not nested, so no test compares them. Compare `aic`.")
        if any(each.is_robust for each in models):
            if test in (None, "F") and (table := compare_means(models) if others else wald_anova(model)):
                return table
            raise FormulapiError(
                "Likelihood ratios do not hold with a robust covariance. Use wald_test on nested fits."
            )
        table = super().anova(*others, test=test)
        if others or "Deviance" not in table.columns:
            return table
        scale = "Scale estimated" if model.scale_count else f"Scale fixed at {model.sigma:g} "
        heading = (
            f"Analysis of Deviance Table\n\n distribution with  link\n\nResponse: {model.response_name}\n\n{scale}"
        )
        return replace(table, heading=f"{heading}\n\nTerms added sequentially (first to last)")
