"""Linear models whose log variance has a formula of its own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from ..arrays import Floats
from ..design.assemble import training_frame
from ..design.binder import Binder
from ..design.call import ModelCall, record
from ..design.design import Design
from ..design.frame import Frame
from ..design.predictor import Estimate, LinearPredictor
from ..design.prepare import design_of, recipe_of
from ..design.source import MemorySource
from ..design.survey import survey
from ..errors import FormulapiError, listing
from ..formula.deparse import deparse, wrapped
from ..formula.nodes import names_in
from ..formula.parser import parse_formula
from ..formula.terms import Terms, terms_of, update_formula
from ..inference.wald import correlation_of, standard_errors, wald_columns
from ..intervals.request import Band, Coverage, Options, Request
from ..report.numbers import format_number
from ..report.printout import Part
from ..report.summaries import number_row
from ..report.tables import Columns
from ..solve.aliasing import column_norms
from ..solve.differences import norm
from ..solve.newton import NoMaximumError, maximise, with_information
from ..solve.variance_regression import VarianceProblem
from .hetlm_summary import VarianceSummary
from .likelihood import FirstFit, LikelihoodFit

_NO_MAXIMUM = (
    "The likelihood has no finite maximum: the variance of some rows can shrink to zero, as in a group "
    "that has a single row or that the mean fits exactly. Merge small groups, or simplify `variance`."
)


def hetlm(
    formula: str,
    data: Any = None,
    variance: str = "~ .",
    *,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> "VarianceFit":
    """Fit a linear mean and a linear log variance together, as nlme's `gls` does by maximum likelihood.

    Parameters
    ----------
    formula : str
        The formula of the mean.
    data : table or dict, optional
        As for `lm`.
    variance : str
        A one-sided formula for the log variance, such as `"~ log(x) + group"`. A `.` stands for the
        terms of the mean.
    weights : str or array, optional
        Known divisors of the variances.
    subset, offset, na_action, contrasts, env
        As for `lm`.

    Returns
    -------
    VarianceFit

    Raises
    ------
    FormulapiError
        If the likelihood has no finite maximum.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.hetlm("dist ~ speed", fp.data("cars"), variance="~ speed")
    >>> fit.coef.round(2).tolist(), fit.variance_coef.round(2).tolist()
    ([-11.92, 3.52], [3.39, 0.12])
    """
    if not isinstance(variance, str):
        raise FormulapiError('`variance` must be a one-sided formula in a string, such as "~ x".')
    call = record(
        hetlm,
        formula=formula,
        data=data,
        variance=variance,
        subset=subset,
        weights=weights,
        na_action=na_action,
        contrasts=contrasts,
        offset=offset,
        env=env,
    )
    binder, terms = Binder(MemorySource(call.table), call.workspace), (terms_of(call.formula), _variance_terms(call))
    frame = training_frame(recipe_of(call, binder, *terms), binder.source.reader, binder.index)
    found = survey(frame)
    mean_design, variance_design = (design_of(call, each, frame.recipe, found) for each in terms)
    return VarianceFit.estimate(call, frame, mean_design, variance_design)


def _variance_terms(call: ModelCall) -> Terms:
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
class VarianceFit(LikelihoodFit):
    """The result of `hetlm`. Its prediction intervals follow the variance.

    Examples
    --------
    >>> import formulapi as fp
    >>> bands = fp.hetlm("dist ~ speed", fp.data("cars")).predict({"speed": [10, 20]}, interval="prediction")
    >>> (bands["upr"] - bands["lwr"]).round().tolist()
    [44.0, 80.0]
    """

    log_variance: LinearPredictor

    @classmethod
    def estimate(
        cls, call: ModelCall, frame: Frame, design: Design, variance_design: Design, near: "VarianceFit | None" = None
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
            mean.matrix, mean.factorization.kept, spread.matrix, whitener, left, log_weights, mean.rounding
        )
        first = spread.corrected(np.zeros(len(whitener)), spread.factorization)
        try:
            with np.errstate(all="ignore"):
                best, iterations = maximise(problem.at(first.working))
        except NoMaximumError:
            raise FormulapiError(_NO_MAXIMUM) from None
        predictor = mean.corrected(best.mean_coefficients, replace(mean.factorization, upper=best.mean_upper))
        informed = with_information(spread.factorization, best.information)
        log_variance = LinearPredictor(spread.design, informed, best.variance_coefficients)
        return cls(call, frame, predictor, best.loglik * count, iterations, log_variance)

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.predictor.design, self.log_variance.design, self)

    def _with_design(self, design: Design) -> Self:
        return self.estimate(self.call, self.frame, design, self.log_variance.design)

    @property
    def _inflation(self) -> float:
        """Maximum likelihood understates the spread; gls corrects its standard errors by this factor."""
        return math.sqrt(self.nobs / self.df_residual)

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        return self.predictor.estimate_at(frame, self._inflation, covariance)

    def noise_scale(self, frame: Frame) -> Floats:
        """The standard deviations themselves, since `sigma` may lie far outside the data."""
        return np.exp(self.log_variance.at(replace(frame, offset=None)) / 2) * super().noise_scale(frame)

    def noise_sd(self, frame: Frame) -> Floats:
        return self.noise_scale(frame)

    def theory_band(self, frame: Frame, coverage: Coverage, options: Options) -> Band:
        if coverage.kind != "prediction":
            return super().theory_band(frame, coverage, options)
        mean, error = self.estimate_at(frame)
        # Each row's variance is as uncertain as a sample variance with these degrees of freedom.
        uncertainty = self.log_variance.estimate_at(replace(frame, offset=None), self._inflation).standard_error
        with np.errstate(divide="ignore"):
            critical = -special.stdtrit(np.clip(2 / uncertainty**2, 1, 1e15), coverage.tail)
        margin = critical * np.hypot(error, self.noise_sd(frame) * self._inflation)
        return coverage.band(mean, mean - margin, mean + margin)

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

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the mean's coefficients.

        Examples
        --------
        >>> import formulapi as fp
        >>> round(float(fp.hetlm("dist ~ speed", fp.data("cars")).vcov().loc["speed", "speed"]), 3)
        0.127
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
        [-11.92, 3.52]
        """
        counted = self.frame.counted()
        variance_errors = column_norms(self.log_variance.factorization.original_root.T)
        standardised = (self.observed(counted) - self.mean_at(counted)) / self.noise_sd(counted)
        return VarianceSummary(
            call=self.call.text(),
            names=self.predictor.design.column_names,
            columns=_columns(self.coef, standard_errors(self, vcov), self.df_residual),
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
        return wrapped(_variance_terms(self.call).formula())

    def _model_text(self) -> str:
        return f"{wrapped(self.call.formula)}, variance {self._variance_text()}"

    def _heading(self) -> str:
        data = "NULL" if self.call.table is None else self.call.table.name
        return f"Generalized least squares fit by maximum likelihood\n  Model: {self.formula} \n  Data: {data} "

    def _counts(self) -> str:
        return f"Degrees of freedom: {self.nobs} total; {self.df_residual} residual"

    def _parts(self) -> list[Part]:
        mean, variance = (
            number_row(list(each.index), each.tolist(), digits=7) if len(each) else "none"
            for each in (self.coef, self.variance_coef)
        )
        return [
            f"{self._heading()}\n  Log-likelihood: {format_number(self.loglik)}",
            f"\nCoefficients:\n{mean}\n\nLog variance: {self._variance_text()}\n{variance}\n",
            f"{self._counts()}\nResidual standard error: {format_number(self.sigma)} ",
        ]


def _columns(estimates: pd.Series, errors: Floats, df: float) -> Columns:
    headers = "Value", "Std.Error", "z-value" if df == math.inf else "t-value", "p-value"
    return dict(zip(headers, wald_columns(estimates.to_numpy(), errors, df).values(), strict=True))
