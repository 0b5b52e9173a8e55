"""The result of `coxph` and `clogit`."""

import math
from dataclasses import replace
from typing import Any, Literal, Self, Unpack, get_args

import numpy as np
import pandas as pd
from scipy import special

from ...._support.arguments import choose, proportion
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import index_of, named_series, named_table
from ...._support.signatures import spelled_out
from ....fits.fit import Fit
from ....formula.deparse import deparse
from ....frame.frame import Frame
from ....inference.anova.ratios import LikelihoodRatios
from ....inference.anova.tables import comparable, numbered_table
from ....inference.anova.wald_tables import compare_means, wald_anova
from ....inference.diagnostics.term_effects import term_effects
from ....inference.wald import uncertainty_of
from ....protocols import Uncertainty
from ....protocols.uncertainty import wald_statistic
from ....report.printout import Part
from ....report.tables import AnovaTable
from ..concordance import PairCounts
from ..fit import SurvivalFit, SurvivalOptions
from ..risk_sets import summed_by
from .model import CoxModel
from .predictions import Expected, NewTime, Survival
from .summary import CoxSummary, chi_squared_test, fit_parts, hazard_ratio_columns

Residual = Literal["martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial"]


class CoxFit(SurvivalFit):
    """A proportional hazards model. Its `fitted` values are relative risks, and its `residuals` martingales."""

    _model: CoxModel

    @property
    def n(self) -> int:
        """R's name for `nobs`, the number of rows."""
        return self.nobs

    @property
    def nevent(self) -> int:
        """The number of events."""
        return self._model.event_count

    @property
    def means(self) -> pd.Series:
        """The row that the linear predictor is relative to: each column's mean, or 0 for an indicator."""
        return named_series(self._model.centres.sample, self.coef.index)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, whose sample size is the number of events (Volinsky and Raftery 2000)."""
        return self.aic + (math.log(self.nevent) - 2) * self.parameter_count

    @spelled_out(Fit.predict)
    def predict(  # type: ignore[override]
        self,
        newdata: Any = None,
        interval: Literal["confidence", "prediction", "none"] | None = None,
        level: float = 0.95,
        *,
        type: Literal["lp", "risk", "expected", "terms", "survival", "time", "response", "link"] | None = None,
        times: Any = None,
        reference: Literal["strata", "sample", "zero"] | None = None,
        **options: Unpack[SurvivalOptions],
    ) -> pd.Series | pd.DataFrame:
        """Predict a relative risk, the survival at some times, or a new subject's time.

        Parameters
        ----------
        newdata : table or dict, optional
            By default, the rows that were fitted.
        interval : {"confidence", "prediction"}, optional
            A prediction interval covers a new subject's time, around its median. An end that the follow-up does not
            reach is infinite.
        level : float
        type : {"lp", "risk", "expected", "survival", "time", "terms"}, optional
            The log hazard ratio to the `reference`, by default; that ratio; the cumulative hazard; the chance of no
            event; the median time; or each term's part. "link" and "response" are the first two, from `means`.
        times : float or list, optional
            For "survival" and "expected"; by default each row's own follow-up. A list gives a column, or a table of
            them, for each time. Past the end of the follow-up the result is NaN.
        reference : {"strata", "sample", "zero"}, optional
            The means of the row's stratum, by default; `means`; or zeros.
        **options
            As for any fit, such as `se_fit`, `side`, `vcov` and `method="bootstrap"`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.coxph("Surv(dist, dist < 80) ~ speed", fp.data("cars"))
        >>> fit.predict({"speed": 19}, "confidence", times=50).round(2)
            fit   lwr   upr
        0  0.58  0.39  0.73
        >>> fit.predict({"speed": 19}, "prediction")
            fit   lwr  upr
        0  54.0  14.0  inf
        """
        chosen, arguments = self._prediction_type(type, interval, times, "lp"), (newdata, interval, level)
        default = "strata" if chosen in ("lp", "risk") else "sample"
        origin = choose("reference", reference or default, ("strata", "sample", "zero"))
        if chosen in ("expected", "survival", "time"):
            base, scale = self._with_baseline(f'type="{chosen}"'), Expected if chosen == "expected" else Survival
            if times is not None:
                return self._at_each(
                    "times", times, lambda time: scale(base.call, base.frame, base, time), *arguments, **options
                )
            model = (
                NewTime(base.call, base.frame, base) if chosen == "time" else scale(base.call, base.frame, base, None)
            )
            return self._through(model, *arguments, **options)
        is_own = origin == "sample" or (origin == "strata" and self._model.strata.grouping is None)
        if chosen == "terms" and origin == "strata" and not is_own:
            raise FormulapiError('The terms have one reference for all rows: "sample" or "zero".')
        base = self._model if is_own else replace(self._model, reference=origin)
        return self._through(base, *arguments, type=chosen, **options)

    def _with_baseline(self, purpose: str) -> CoxModel:
        if self._model.title == "clogit":
            raise FormulapiError(f'{purpose} needs times, which matched sets lack. Predict type="lp" or "risk".')
        return self._model

    def residuals_of(
        self, type: Residual = "martingale", *, collapse: Any = None, weighted: bool | None = None
    ) -> pd.Series | pd.DataFrame:
        """R's residuals of a Cox model.

        Parameters
        ----------
        type : {"martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial"}
            Schoenfeld's have a row for each event, labelled by its time.
        collapse : str or array, optional
            A column's name or a label for each row, such as the subject's, within which to sum.
        weighted : bool, optional
            Multiply by the weights; by default only "dfbeta" and "dfbetas" are.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.coxph("Surv(dist) ~ speed", fp.data("cars")).residuals_of("deviance").head(2).round(2).tolist()
        [1.35, 0.25]
        """
        model, type = self._model, choose("type", type, get_args(Residual))
        frame, names = model.frame, model.design.column_names
        weights = (
            frame.weights_or_ones
            if (type.startswith("dfbeta") if weighted is None else weighted)
            else np.ones(len(frame))
        )
        if type in ("martingale", "deviance"):
            found = self._collapsed(weights * model.residuals(), None, collapse)
            if type == "martingale":
                return found
            events = self._collapsed(model.observed(frame), None, collapse)
            deviances = -2 * (found + special.xlogy(events, (events - found) / np.maximum(events, 1)))
            return np.sign(found) * np.sqrt(np.maximum(deviances, 0))
        if type == "partial":
            effects = term_effects(model, frame, with_errors=False)
            return self._collapsed((weights * model.residuals())[:, None] + effects.values, effects.labels, collapse)
        model.refuse_exact(f"{type} residuals")
        covariance = model.factorization.root @ model.factorization.root.T
        if type in ("schoenfeld", "scaledsch"):
            sets = model.sets
            order = np.argsort(sets.event_cells, kind="stable")
            values = (model.hazards.schoenfeld_residuals() @ model.unwhitener * weights[sets.event_rows, None])[order]
            if type == "scaledsch":
                values = values @ covariance * len(values) + model.coef.to_numpy()
            return pd.DataFrame(values, pd.Index(sets.times[sets.event_cells[order]], name="time"), index_of(names))
        values = model.hazards.score_residuals() @ model.unwhitener * weights[:, None]
        if type != "score":
            errors = model.naive_uncertainty.standard_errors
            values = values @ covariance / (errors if type == "dfbetas" else np.where(np.isnan(errors), np.nan, 1))
        return self._collapsed(values, names, collapse)

    def summary(self, conf_int: float = 0.95, *, vcov: Any = None) -> CoxSummary:
        """The coefficients, hazard ratios and concordance, and three tests of all coefficients.

        Parameters
        ----------
        conf_int : float
            The level of the hazard ratios' limits.
        vcov : matrix, function or str, optional
            As for a linear model.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.coxph("Surv(dist) ~ speed", fp.data("cars")).summary().conf_int.round(2)
               exp(coef)  exp(-coef)  lower .95  upper .95
        speed       0.75        1.33       0.69       0.82
        """
        model, level = self._model, proportion("conf_int", conf_int)
        uncertainty, names, estimates = uncertainty_of(self, vcov), model.design.column_names, self.coef.to_numpy()
        ends = model.wald_limits(range(len(names)), level, uncertainty)
        headers = ["exp(coef)", "exp(-coef)", *(f"{end} .{round(100 * level, 2):g}" for end in ("lower", "upper"))]
        with np.errstate(over="ignore"):
            ratios = named_table(np.exp([estimates, -estimates, *ends]).T, names, headers)
        (null, own), pairs = model.solution.logliks, model.own_pairs
        return CoxSummary(
            self.call.text(),
            names,
            hazard_ratio_columns(self, model, uncertainty),
            _method_note=uncertainty.note,
            conf_int=ratios,
            n=self.nobs,
            nevent=self.nevent,
            missing_count=model.frame.rows.missing_count,
            loglik=(null, own),
            logtest=chi_squared_test(2 * (own - null), self.rank),
            waldtest=self._wald_test(uncertainty),
            sctest=chi_squared_test(model.solution.score_test, self.rank),
            robscore=chi_squared_test(self._robust_score(), self.rank) if model.is_robust else None,
            concordance=named_series([pairs.concordance, pairs.standard_error], ["C", "se(C)"]),
        )

    def _wald_test(self, uncertainty: Uncertainty) -> pd.Series:
        """The p-value follows the uncertainty's degrees of freedom."""
        kept = self._model.factorization.kept
        if not len(kept) or self._model.divergence is not None:
            return chi_squared_test(math.nan, len(kept))
        rows, estimates = np.eye(self._model.factorization.width)[kept], self._model.predictor.working[kept]
        statistic = wald_statistic(estimates, uncertainty.covariance_of(rows))
        return named_series(
            [statistic, len(kept), uncertainty.f_test(rows, statistic).p_value], ["test", "df", "pvalue"]
        )

    def _robust_score(self) -> float:
        model = self._model
        scores = model.likelihood.at(np.zeros(self.rank)).score_residuals()
        scores *= model.frame.weights_or_ones[:, None]
        if (clusters := model.cluster_codes(model.frame)) is not None:
            scores = summed_by(clusters, scores, int(clusters.max()) + 1)
        return wald_statistic(scores.sum(axis=0), scores.T @ scores)

    def anova(self, *others: Self, test: Literal["Chisq", "LRT"] | None = "Chisq") -> AnovaTable:
        """Likelihood-ratio tests of the terms in sequence, or of this fit and nested `others`.

        A fit with a robust covariance gets Wald's tests, since the ratio does not hold for it.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.coxph("Surv(mpg) ~ wt + hp", fp.data("mtcars")).anova()["Chisq"].round(1).tolist()
        [nan, 41.4, 18.0]
        """
        choose("test", test or "Chisq", ("Chisq", "LRT"))
        model, labels = self._model, self._model.design.labels
        models = comparable(model, others)
        if any(each.is_robust for each in models):
            if any(each.divergence is not None for each in models):
                raise FormulapiError(
                    "A robust fit gets Wald's tests, which an infinite coefficient lacks. Merge sparse levels."
                )
            if table := compare_means(models) if others else wald_anova(model):
                return table
            raise FormulapiError(
                "Likelihood ratios do not hold with a robust covariance. Use wald_test on nested fits."
            )
        if others:
            ratios = LikelihoodRatios.of(models)
        else:
            fits = [
                model.with_design(model.frame, model.design.keeping(labels[:count])) for count in range(1, len(labels))
            ]
            steps = [*fits, model] if labels else []
            logliks = [model.solution.logliks[0], *(each.loglik for each in steps)]
            ratios = LikelihoodRatios([0, *(each.rank for each in steps)], logliks)
        sizes = [[cell and abs(cell) for cell in cells] for cells in (ratios.gains, ratios.dfs)]
        columns = {"loglik": ratios.logliks, "Chisq": sizes[0], "Df": sizes[1], "Pr(>|Chi|)": ratios.p_values()}
        heading = "Analysis of Deviance Table\n Cox model: response is "
        if others:
            lines = [f" Model {i}: ~ {deparse(each.call.formula.predictors)}" for i, each in enumerate(models, 1)]
            return numbered_table("\n".join([f"{heading} {model.response_name}", *lines]), columns)
        heading += f"{model.response_name}\nTerms added sequentially (first to last)\n"
        return AnovaTable(heading, ["NULL", *labels], columns)

    def _pairs(self, frame: Frame) -> tuple[PairCounts, list[str]]:
        model = self._model
        return (model.own_pairs, model.strata.labels()) if frame is model.frame else super()._pairs(frame)

    def _statistics(self) -> dict[str, float]:
        found = self.summary()
        tests = {"log": found.logtest, "sc": found.sctest, "wald": found.waldtest, "robust": found.robscore}
        statistics = {"n": self.nobs, "nevent": self.nevent}
        for name, test in tests.items():
            if test is not None:
                statistics |= {f"statistic_{name}": test["test"], f"p_value_{name}": test["pvalue"]}
        names = "r_squared", "r_squared_max", "concordance", "std_error_concordance"
        statistics |= dict(zip(names, [*found.rsq, *found.concordance], strict=True))
        return statistics | {"log_lik": self.loglik, "aic": self.aic, "bic": self.bic, "nobs": self.nobs}

    def _parts(self) -> list[Part]:
        return fit_parts(self, self._model)
