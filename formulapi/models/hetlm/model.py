"""The fit of a linear mean and a linear log variance, with its intervals and tests."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from ...arguments import choose, proportion
from ...arrays import Floats
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.predictor import Estimate, LinearPredictor
from ...errors import FormulapiError, listing
from ...fits.likelihood import FirstFit, LikelihoodFit
from ...formula.deparse import deparse, wrapped
from ...formula.nodes import names_in
from ...formula.parser import parse_formula
from ...formula.terms import Terms, terms_of, update_formula
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.anova.restricted import Restrictable
from ...inference.anova.sequential import f_tail
from ...inference.wald import (
    chosen_coefficients,
    correlation_of,
    covariance_of,
    interval_table,
    standard_errors,
    wald_columns,
)
from ...intervals.request import Band, Coverage, Options, Request
from ...report.numbers import format_number
from ...report.printout import Part
from ...report.summaries import number_row
from ...report.tables import AnovaTable, Columns
from ...solve.likelihood.newton import NoMaximumError, maximise, with_information
from ...solve.likelihood.small_sample import Sensitivity, matching_df
from ...solve.likelihood.variance_regression import VarianceProblem
from ...solve.linear.aliasing import column_norms
from ...solve.nonlinear.differences import norm
from .summary import VarianceSummary

_NO_MAXIMUM = (
    "The likelihood has no finite maximum: the variance of some rows can shrink to zero, as in a group "
    "that has a single row or that the mean fits exactly. Merge small groups, or simplify `variance`."
)


def variance_terms(call: ModelCall) -> Terms:
    given = parse_formula(call.arguments["variance"])
    if given.response is not None:
        raise FormulapiError(f'`variance` has no left side: write "~ {deparse(given.predictors)}".')
    mean = replace(terms_of(call.formula), response=None, offsets=(), has_intercept=True)
    terms = terms_of(update_formula(mean.formula(), given))
    if terms.offsets:
        raise FormulapiError("`variance` takes no offset. Give a known part of the variance as weights = 1 / part.")
    response = set(names_in(call.formula.response))
    if response and response <= set(names_in(given.predictors)) - set(names_in(call.formula.predictors)):
        raise FormulapiError(
            f"The variance cannot depend on the response, {listing(sorted(response))}. Use predictors in `variance`."
        )
    return terms


@dataclass(frozen=True, eq=False, repr=False)
class VarianceFit(LikelihoodFit, Restrictable):
    """The result of `hetlm`. Its prediction intervals follow the variance.

    Examples
    --------
    >>> import formulapi as fp
    >>> bands = fp.hetlm("dist ~ speed", fp.data("cars")).predict({"speed": [10, 20]}, interval="prediction")
    >>> (bands["upr"] - bands["lwr"]).round().tolist()
    [45.0, 79.0]
    """

    log_variance: LinearPredictor
    sensitivity: Sensitivity | None  # of a fit by REML

    @classmethod
    def estimate(
        cls,
        call: ModelCall,
        frame: Frame,
        design: Design,
        variance_design: Design,
        is_restricted: bool,
        near: "VarianceFit | None" = None,
    ) -> Self:
        counted = frame.counted()
        response, weights, count = counted.numeric_response(), counted.weights, len(counted)
        mean = FirstFit.of(design, counted, response, weights)
        left, log_weights = mean.left_of(response), 0.0 if weights is None else np.log(weights)
        if np.abs(left).max() <= mean.rounding or count == mean.factorization.rank:
            raise FormulapiError(
                "The mean fits the response exactly, so the likelihood has no finite maximum and there is no "
                "variance to model. Use fewer terms or more rows."
            )
        bare = replace(counted, offset=None)
        constant = 2 * math.log(norm(left * np.exp(log_weights / 2))) - math.log(count)
        start = np.full(count, constant) if near is None else near.log_variance.at(bare)
        spread = FirstFit.of(variance_design, bare, start, None)
        # The mean can pass through a row that has a variance of its own, so any maximum would only be local.
        if mean.factorization.rank and spread.matrix.squared_norms(spread.factorization.root).max() > 1 - 1e-10:
            raise FormulapiError(_NO_MAXIMUM)
        whitener = spread.factorization.root * math.sqrt(count)
        problem = VarianceProblem(
            mean.matrix,
            mean.factorization.kept,
            spread.matrix,
            whitener,
            left,
            log_weights,
            mean.rounding,
            is_restricted,
        )
        first = spread.corrected(np.zeros(len(whitener)), spread.factorization)
        try:
            with np.errstate(all="ignore"):
                best, iterations = maximise(problem.at(first.working))
            found, sensitivity = replace(mean.factorization, upper=best.mean_upper), None
            if is_restricted:
                found, informed, sensitivity = best.adjusted(found, spread.factorization)
            else:
                informed = with_information(spread.factorization, best.information)
        except (NoMaximumError, np.linalg.LinAlgError):
            raise FormulapiError(_NO_MAXIMUM) from None
        predictor = mean.corrected(best.mean_coefficients, found)
        log_variance = LinearPredictor(spread.design, informed, best.variance_coefficients)
        return cls(call, frame, predictor, best.loglik * count, iterations, log_variance, sensitivity)

    def refit(self, frame: Frame) -> Self:
        return self.estimate(
            self.call, frame, self.predictor.design, self.log_variance.design, self.is_restricted, self
        )

    def _with_design(self, design: Design) -> Self:
        return self.estimate(self.call, self.frame, design, self.log_variance.design, False)

    @property
    def is_restricted(self) -> bool:
        """Whether the fit is by REML."""
        return self.sensitivity is not None

    @cached_property
    def unrestricted(self) -> Self:
        return self._with_design(self.predictor.design) if self.is_restricted else self

    def has_same_mean(self, other: Self) -> bool:
        # The triangle is that of the first fit, which knows nothing of the variance.
        return np.array_equal(self.predictor.factorization.triangle, other.predictor.factorization.triangle)

    @property
    def _inflation(self) -> float:
        """Maximum likelihood understates the spread; gls corrects its standard errors by this factor."""
        return 1.0 if self.is_restricted else math.sqrt(self.nobs / self.df_residual)

    def contrast_df(self, rows: Any) -> Floats:
        """The degrees of freedom of linear combinations of the coefficients: Satterthwaite's, or n - p for ML.

        Parameters
        ----------
        rows : matrix
            A row for each combination, with the columns of `model_matrix()`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.hetlm("weight ~ group", fp.data("PlantGrowth"))
        >>> fit.contrast_df([[1, 0, 0], [0, 1, 0]]).round(2).tolist()
        [9.0, 16.52]
        """
        names = self.predictor.design.column_names
        if isinstance(rows, pd.DataFrame) and not isinstance(rows.columns, pd.RangeIndex):
            rows = rows if list(rows.columns) == names else rows.reindex(columns=names)
        try:
            matrix = np.atleast_2d(np.asarray_chkfinite(np.asarray(rows, float)))
        except (TypeError, ValueError):
            matrix = np.empty(0)
        if matrix.shape[1:] != (len(names),):
            raise FormulapiError(f"`rows` must have a column of finite numbers for each of {listing(names, 12)}.")
        if self.sensitivity is None:
            return np.full(len(matrix), float(self.df_residual))
        gradients = self.sensitivity.gradients(matrix @ self.sensitivity.unadjusted.original_root)
        return matching_df(np.square(gradients).sum(axis=1))

    def joint_df(self, rows: Floats) -> float:
        if self.sensitivity is None:
            return self.df_residual
        return self.sensitivity.joint_df(rows @ self.sensitivity.unadjusted.original_root)

    @cached_property
    def _coefficient_df(self) -> Floats:
        return self.contrast_df(np.eye(self.predictor.factorization.width))

    @property
    def test_df(self) -> float:
        """For what takes one df for all coefficients: the smallest of theirs."""
        return float(self._coefficient_df.min(initial=self.df_residual))

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        return self.predictor.estimate_at(frame, self._inflation, covariance)

    def noise_scale(self, frame: Frame) -> Floats:
        """The standard deviations themselves, since `sigma` may lie far outside the data."""
        return np.exp(self.log_variance.at(replace(frame, offset=None)) / 2) * super().noise_scale(frame)

    def noise_sd(self, frame: Frame) -> Floats:
        return self.noise_scale(frame)

    def theory_band(self, frame: Frame, coverage: Coverage, options: Options) -> Band:
        mean, error = self.estimate_at(frame, None if options.vcov is None else covariance_of(self, options.vcov))
        noise_share = None
        if coverage.kind == "prediction":
            noise = self.noise_sd(frame) * self._inflation
            error = np.hypot(error, noise)
            noise_share = (noise / error) ** 2
        margin = -special.stdtrit(self._band_df(frame, noise_share), coverage.tail) * error
        return coverage.band(mean, mean - margin, mean + margin)

    def _band_df(self, frame: Frame, noise_share: Floats | None) -> Floats | float:
        """The df of each row's squared error, of which a new observation's own variance may be a share."""
        if self.sensitivity is None:
            if noise_share is None:
                return self.df_residual
            return matching_df(self.log_variance.estimate_at(frame, self._inflation).standard_error ** 2)
        squares, root = np.empty(len(frame)), self.log_variance.factorization.root
        size = 2**21 // (512 + self.predictor.factorization.width + len(root))
        spreads = None if noise_share is None else model_matrix(self.log_variance.design, frame).blocks(size=size)
        for rows, block in model_matrix(self.predictor.design, frame).blocks(size=size):
            gradients = self.sensitivity.gradients(block @ self.sensitivity.unadjusted.root)
            if spreads is not None and noise_share is not None:
                gradients += noise_share[rows, None] * (next(spreads)[1] @ root - gradients)
            squares[rows] = np.square(gradients).sum(axis=1)
        return matching_df(squares)

    def _predict(self, newdata: Any, request: Request) -> Any:
        if request.method is not None or (request.coverage is not None and request.coverage.kind != "confidence"):
            return super()._predict(newdata, request)
        # New data needs the variance's predictors only for the spread of a new observation.
        recipe, needed = self.frame.recipe, terms_of(self.call.formula).variables
        recipe = replace(recipe, variables={label: x for label, x in recipe.variables.items() if label in needed})
        return LikelihoodFit._predict(replace(self, frame=replace(self.frame, recipe=recipe)), newdata, request)

    @property
    def variance_coef(self) -> pd.Series:
        """The coefficients of the log variance, with NaN for those that are aliased."""
        return self.log_variance.coefficients()

    @property
    def sigma(self) -> float:
        """As in gls, the standard deviation where the variance's columns, other than its intercept, are zero."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.variance_coef.iloc[0] / 2)) if self.log_variance.design.has_intercept else 1.0

    @property
    def parameter_count(self) -> int:
        """The degrees of freedom of the likelihood: the coefficients of the mean and of the log variance."""
        return self.rank + self.log_variance.factorization.rank

    @property
    def aic(self) -> float:
        """Akaike's criterion, always by maximum likelihood so that it compares any means; NaN if there is none."""
        try:
            return 2 * self.parameter_count - 2 * self.unrestricted.loglik
        except FormulapiError:
            return math.nan

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, from the same likelihood as `aic`."""
        return self.aic + (math.log(self.nobs) - 2) * self.parameter_count

    def confint(
        self, parm: Any = None, level: float = 0.95, *, vcov: Any = None, method: str | None = None, **options: Any
    ) -> pd.DataFrame:
        if method is not None or options:
            return super().confint(parm, level, vcov=vcov, method=method, **options)
        level, names, estimates = proportion("level", level), self.predictor.design.column_names, self.coef.to_numpy()
        margins = -special.stdtrit(self._coefficient_df, (1 - level) / 2) * standard_errors(self, vcov)
        table = interval_table(names, estimates - margins, estimates + margins, level)
        return table.iloc[chosen_coefficients(names, parm)]

    def tidy(
        self, conf_int: bool = False, conf_level: float = 0.95, *, exponentiate: bool = False, vcov: Any = None
    ) -> pd.DataFrame:
        table = super().tidy(conf_int, conf_level, exponentiate=exponentiate, vcov=vcov)
        return table.assign(p_value=np.array(self._mean_columns(vcov)["p-value"], float))

    def _mean_columns(self, vcov: Any) -> Columns:
        estimates, errors = self.coef.to_numpy(), standard_errors(self, vcov)
        *first, last = _columns(self.coef, errors, self.df_residual).items()
        if not self.is_restricted:
            return dict([*first, last])
        with np.errstate(divide="ignore", invalid="ignore"):
            p_values = 2 * special.stdtr(self._coefficient_df, -np.abs(estimates / errors))
        dfs, tails = (
            [None if np.isnan(estimate) else float(x) for estimate, x in zip(estimates, each, strict=True)]
            for each in (self._coefficient_df, p_values)
        )
        return dict([*first[:2], ("DF", dfs), first[2], ("p-value", tails)])

    def anova(self, *others: Self, test: str | None = None) -> AnovaTable:
        """Tests of the mean's terms in sequence, or likelihood-ratio tests of this fit and nested `others`.

        Parameters
        ----------
        *others
            Fits of the same kind to the same rows. Unless all are by REML and have one mean, they are
            compared by maximum likelihood.
        test : {"F", "Chisq", "LRT"}, optional
            Wald F tests, the default for one fit by REML, or likelihood-ratio tests.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.hetlm("dist ~ speed", fp.data("cars")).anova().to_frame().round(2)
                Df  Den Df  F value  Pr(>F)
        speed  1.0   38.81    83.29     0.0
        """
        if others or choose("test", test or ("F" if self.is_restricted else "Chisq"), ("F", "Chisq", "LRT")) != "F":
            return LikelihoodFit.anova(self if others else self.unrestricted, *others, test=test or "Chisq")
        design, found = self.predictor.design, self.predictor.factorization
        effects = found.upper @ self.predictor.working[found.kept] / self._inflation
        table: dict[str, tuple[float, ...]] = {}
        for label in design.labels:
            if count := int((own := np.isin(found.kept, design.columns[label])).sum()):
                statistic, df = float(np.mean(effects[own] ** 2)), float(self.df_residual)
                if self.sensitivity is not None:
                    df = self.sensitivity.joint_df(found.upper[own] @ self.sensitivity.unadjusted.root[found.kept])
                table[label] = count, df, statistic, f_tail(statistic, count, df)
        headers = "Df", "Den Df", "F value", "Pr(>F)"
        return AnovaTable(
            f"Analysis of Variance Table\n\n{self._sequence_heading()}",
            list(table),
            {header: [row[place] for row in table.values()] for place, header in enumerate(headers)},
        )

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the mean's coefficients.

        Examples
        --------
        >>> import formulapi as fp
        >>> round(float(fp.hetlm("dist ~ speed", fp.data("cars")).vcov().loc["speed", "speed"]), 3)
        0.15
        """
        return self.predictor.covariance(self._inflation)

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> VarianceSummary:
        """The tables of the mean's and the log variance's coefficients, laid out as by gls.

        Parameters
        ----------
        vcov : matrix or function, optional
            Another covariance for the standard errors of the mean's coefficients.
        correlation : bool
            Also print their correlations.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.hetlm("dist ~ speed", fp.data("cars")).summary().coefficients["Value"].round(2).tolist()
        [-12.12, 3.54]
        """
        counted = self.frame.counted()
        variance_errors = column_norms(self.log_variance.factorization.original_root.T)
        standardised = (self.observed(counted) - self.mean_at(counted)) / self.noise_sd(counted)
        return VarianceSummary(
            call=self.call.text(),
            names=self.predictor.design.column_names,
            columns=self._mean_columns(vcov),
            is_restricted=self.is_restricted,
            heading=self._heading(),
            variance=self._variance_text(),
            variance_names=self.log_variance.design.column_names,
            variance_columns=_columns(self.variance_coef, variance_errors, math.inf),
            sigma=self.sigma,
            aic=self.aic,
            bic=self.bic,
            loglik=self.loglik,
            residual_quartiles=np.quantile(standardised, np.linspace(0, 1, 5)).tolist(),
            counts=self._counts(),
            missing_count=self.frame.rows.missing_count,
            correlation=correlation_of(self, vcov) if correlation else None,
        )

    def _variance_text(self) -> str:
        return wrapped(variance_terms(self.call).formula())

    def _model_text(self) -> str:
        return f"{wrapped(self.call.formula)}, variance {self._variance_text()}"

    def _heading(self) -> str:
        data = "NULL" if self.call.table is None else self.call.table.name
        method = "REML" if self.is_restricted else "maximum likelihood"
        return f"Generalized least squares fit by {method}\n  Model: {self.formula} \n  Data: {data} "

    def _counts(self) -> str:
        return f"Degrees of freedom: {self.nobs} total; {self.df_residual} residual"

    def _parts(self) -> list[Part]:
        mean, variance = (
            number_row(list(each.index), each.tolist(), digits=7) if len(each) else "none"
            for each in (self.coef, self.variance_coef)
        )
        return [
            f"{self._heading()}\n  Log-{'restricted-' * self.is_restricted}likelihood: {format_number(self.loglik)}",
            f"\nCoefficients:\n{mean}\n\nLog variance: {self._variance_text()}\n{variance}\n",
            f"{self._counts()}\nResidual standard error: {format_number(self.sigma)} ",
        ]


def _columns(estimates: pd.Series, errors: Floats, df: float) -> Columns:
    headers = "Value", "Std.Error", "z-value" if df == math.inf else "t-value", "p-value"
    return dict(zip(headers, wald_columns(estimates.to_numpy(), errors, df).values(), strict=True))
