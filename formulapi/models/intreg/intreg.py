"""Interval regression: a linear model for a response that is known only as a bracket."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...arguments import choose
from ...arrays import Floats
from ...design.design import INTERCEPT, CodedTerm, Design
from ...design.predictor import Estimate
from ...errors import FormulapiError, listing
from ...fits.likelihood import FirstFit, LikelihoodFit
from ...formula.deparse import wrapped
from ...frame.call import ModelCall, record
from ...frame.frame import Frame
from ...inference.wald import standard_errors, wald_columns, wald_intervals
from ...intervals.individuals import tally_of
from ...intervals.request import Band, Coverage, Options, Request
from ...report.numbers import format_number
from ...report.printout import Part
from ...report.summaries import number_row
from ...solve.likelihood.interval_regression import BracketProblem, typical_values
from ...solve.likelihood.newton import NoMaximumError, maximise, with_information
from ...solve.nonlinear.differences import norm
from .brackets import brackets_of, prepare_brackets
from .summary import HEADERS, IntervalSummary, OverallTest, count_line


def intreg(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> "IntervalFit":
    """Fit a linear model with normal errors to brackets, as R's Gaussian `survreg` does to interval2 data.

    Parameters
    ----------
    formula : str
        Such as `"cbind(lo, hi) ~ x"`. A missing or infinite end is open, and equal ends are an exact value.
    data : table or dict, optional
        As for `lm`.
    weights : str or array, optional
        Case weights, as in `survreg`: a row of weight 2 counts as two rows.
    subset, offset, na_action, contrasts, env
        As for `lm`. A row's response is missing only if both ends are open.

    Returns
    -------
    IntervalFit

    Raises
    ------
    FormulapiError
        If the likelihood has no finite maximum.

    Examples
    --------
    >>> import formulapi as fp
    >>> bands = {"lo": [None, 15, 25, 15, 50, 25], "hi": [15, 25, 50, 25, None, 50], "years": [9, 9, 12, 14, 16, 18]}
    >>> fp.intreg("cbind(lo, hi) ~ years", bands).coef.round(1).to_dict()
    {'(Intercept)': -20.5, 'years': 3.9}
    """
    call = record(
        intreg,
        formula=formula,
        data=data,
        weights=weights,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
        offset=offset,
        env=env,
    )
    return IntervalFit.estimate(call, *prepare_brackets(call))


@dataclass(frozen=True, eq=False, repr=False)
class IntervalFit(LikelihoodFit):
    """The result of `intreg`. It predicts the response itself, not its bracket.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.intreg("cbind(dist - 5, dist + 5) ~ speed", fp.data("cars"))
    >>> fit.predict({"speed": 19}, interval="prediction").round(1)
        fit   lwr   upr
    0  57.1  26.3  88.0
    """

    scale: float
    log_scale_covariances: Floats  # with each coefficient, then with itself

    has_additive_noise = False
    has_exact_response = False
    resamplings = ("cases",)

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, near: "IntervalFit | None" = None) -> Self:
        counted = frame.counted()
        lower, upper = brackets_of(counted)
        weights = counted.weights_or_ones
        total = float(weights.sum())
        shares = weights / total
        with np.errstate(all="ignore"):
            typical, width = typical_values(lower, upper), upper - lower
            first = FirstFit.of(design, counted, typical if near is None else near.mean_at(counted), shares)
            found = first.factorization
            problem = BracketProblem(
                first.matrix, found.root, first.left_of(lower), first.left_of(upper), width, shares, first.rounding
            )
            sigma = _first_sigma(first, typical, shares) if near is None else near.sigma
            try:
                best, iterations = maximise(problem.at(np.zeros(found.width), sigma))
            except NoMaximumError as failure:
                raise _no_maximum(first, failure.directions) from None
        covariance = np.linalg.inv(best.information) / total
        predictor = first.corrected(best.coefficients, with_information(found, np.linalg.inv(covariance[:-1, :-1])))
        # The last coordinate is 1 / sigma, which falls as the log scale rises.
        with_scale = found.reported(found.original_root @ covariance[:-1, -1] * -best.sigma)
        with_scale = np.append(with_scale, covariance[-1, -1])
        return cls(call, frame, predictor, best.loglik * total, iterations, best.sigma, with_scale)

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.predictor.design, self)

    def _with_design(self, design: Design) -> Self:
        return self.estimate(self.call, self.frame, design)

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        return self.predictor.estimate_at(frame, self.sigma, covariance)

    def observed(self, frame: Frame) -> Floats:
        """As in survreg's residuals: the middle of each bracket, or its one end."""
        lower, upper = brackets_of(frame)
        return np.where(np.isinf(lower), upper, np.where(np.isinf(upper), lower, lower / 2 + upper / 2))

    def noise_scale(self, frame: Frame) -> Floats:
        return np.ones(len(frame))

    def has_same_rows(self, other: Self) -> bool:
        return super().has_same_rows(other) and np.array_equal(brackets_of(self.frame), brackets_of(other.frame))

    @property
    def tally(self) -> Frame | None:
        """The individuals that the weights count."""
        return tally_of(self.frame)

    @property
    def _correction(self) -> tuple[float, float]:
        """Maximum likelihood understates the variance. With this factor and df, exact values give lm's intervals."""
        count = max(self.nobs, float(self.frame.weights_or_ones.sum()))
        return count / (count - self.rank), count - self.rank

    def theory_band(self, frame: Frame, coverage: Coverage, options: Options) -> Band:
        if options.vcov is not None:
            return super().theory_band(frame, coverage, options)
        (mean, error), (inflation, df) = self.estimate_at(frame), self._correction
        spread = np.hypot(error, self.sigma) if coverage.kind == "prediction" else error
        return coverage.around(mean, spread * math.sqrt(inflation), df)

    def _predict(self, newdata: Any, request: Request) -> Any:
        # Weights count rows, so a new observation needs none.
        return super()._predict(newdata, replace(request, weights=None if self.frame.weights is None else "1"))

    @property
    def sigma(self) -> float:
        """The standard deviation of the errors, which survreg calls `scale`."""
        return self.scale

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom. As in survreg, the scale takes one."""
        return self.nobs - self.parameter_count

    @property
    def test_df(self) -> float:
        return math.inf

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients, from the observed information.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.intreg("cbind(dist - 5, dist + 5) ~ speed", fp.data("cars")).vcov().shape
        (2, 2)
        """
        return self.predictor.covariance(self.sigma)

    def confint(
        self, parm: Any = None, level: float = 0.95, *, vcov: Any = None, method: str | None = None, **options: Any
    ) -> pd.DataFrame:
        """Confidence intervals for the coefficients, corrected so that exact values give those of `lm`.

        Parameters
        ----------
        parm, level, **options
            As for a linear model.
        vcov : matrix or function, optional
            Another covariance, which gives Wald intervals.
        method : {"wald", "bootstrap"}, optional
            "wald" gives survreg's normal intervals, which cover too little with few rows.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.intreg("cbind(dist - 5, dist + 5) ~ speed", fp.data("cars")).confint("speed").round(2)
               2.5 %  97.5 %
        speed    3.1    4.77
        """
        if method is None and vcov is None and not options:
            inflation, df = self._correction
            return wald_intervals(self, parm, level, self.vcov().to_numpy() * inflation, df)
        if choose("method", method or "wald", ("wald", "bootstrap")) == "wald" and not options:
            return wald_intervals(self, parm, level, vcov)
        return super().confint(parm, level, vcov=vcov, method=method, **options)

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> IntervalSummary:
        """survreg's summary: the coefficients and the log scale, and the test against an intercept alone.

        Parameters
        ----------
        vcov : matrix or function, optional
            Another covariance for the standard errors of the coefficients.
        correlation : bool
            Also print the correlations of the estimates.

        Examples
        --------
        >>> import formulapi as fp
        >>> list(fp.intreg("cbind(dist - 5, dist + 5) ~ speed", fp.data("cars")).summary().coefficients.index)
        ['(Intercept)', 'speed', 'Log(scale)']
        """
        names = [*self.predictor.design.column_names, "Log(scale)"]
        estimates = np.append(self.coef, math.log(self.sigma))
        errors = np.append(standard_errors(self, vcov), math.sqrt(self.log_scale_covariances[-1]))
        return IntervalSummary(
            call=self.call.text(),
            names=names,
            columns=dict(zip(HEADERS, wald_columns(estimates, errors, math.inf).values(), strict=True)),
            scale=self.sigma,
            overall=self._overall,
            iterations=self.iterations,
            n=self.nobs,
            missing_count=self.frame.rows.missing_count,
            correlation=self._correlation(names) if correlation else None,
        )

    def _correlation(self, names: list[str]) -> pd.DataFrame:
        covariance = np.pad(self.vcov().to_numpy(), (0, 1))
        covariance[-1] = covariance[:, -1] = self.log_scale_covariances
        errors = np.sqrt(covariance.diagonal())
        return pd.DataFrame(covariance / np.outer(errors, errors), names, names).loc[errors > 0, errors > 0]

    @cached_property
    def _overall(self) -> OverallTest:
        try:
            null_loglik = self._with_design(Design((CodedTerm(INTERCEPT, ()),), {})).loglik
        except FormulapiError:  # a model without an intercept can have a maximum where this has none
            null_loglik = math.nan
        return OverallTest(null_loglik, self.loglik, self.rank - 1)

    def _model_text(self) -> str:
        return wrapped(self.call.formula)

    def _parts(self) -> list[Part]:
        coefficients = self.coef
        aliased = len(coefficients) - self.rank
        note = f" ({aliased} not defined because of singularities)" if aliased else ""
        row = number_row(list(coefficients.index), coefficients.tolist(), digits=7) if len(coefficients) else "none"
        return [
            f"Call:\n{self.call.text()}\n\nCoefficients:{note}\n{row}\n\nScale= {format_number(self.sigma)} \n",
            *self._overall.lines(is_brief=True),
            count_line(self.nobs, self.frame.rows.missing_count),
        ]


def _first_sigma(first: FirstFit, typical: Floats, shares: Floats) -> float:
    """The spread about the first fit; if that leaves none, any plausible size."""
    spread = norm(first.left_of(typical) * np.sqrt(shares))
    return spread if spread > first.rounding else float(np.ptp(typical) or abs(typical[0]) or 1)


def _no_maximum(first: FirstFit, directions: Floats | None) -> FormulapiError:
    if directions is not None and norm(directions[-1]) < 1e-3:
        return FormulapiError(
            f"The likelihood has no finite maximum in {listing(first.names_along(directions[:-1]))}: the brackets do "
            "not pin the mean down, as when all those of a group are open on the same side. "
            "Merge or leave out that group, or drop the term."
        )
    return FormulapiError(
        "The likelihood has no finite maximum, because the brackets do not determine the scale. Either some fit "
        "passes through all of them, so use fewer terms or more rows; or all are open, and too alike to show "
        'a spread. For a single threshold, use glm with family=binomial(link="probit").'
    )
