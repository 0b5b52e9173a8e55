"""Interval regression: a linear model for a response that is known only as a bracket."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._support.errors import FormulapiError
from ...design.design import INTERCEPT, CodedTerm, Design
from ...fits.likelihood import LikelihoodFit
from ...frame.call import record
from ...frame.recipe import NaAction
from ...inference.anova.wald_tables import slopes_test
from ...inference.wald import uncertainty_of, wald_columns
from ...protocols import FTest, Uncertainty
from ...report.numbers import format_number
from ...report.printout import Part
from ...report.summaries import number_row
from .model import IntervalModel
from .summary import IntervalSummary, count_line, overall_lines


def intreg(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    small_sample: bool = True,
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
    small_sample : bool
        Scale the covariance by n / (n - p) and use t and F, so that exact values give the tests and intervals of `lm`.
        False gives survreg's normal ones. The estimates are the same.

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
    call = record(intreg, locals())
    return IntervalFit(IntervalModel.estimate(call, *IntervalModel.reading.prepare(call)))


class IntervalFit(LikelihoodFit):
    """The result of `intreg`, which predicts the response itself, not its bracket."""

    _model: IntervalModel

    scale = LikelihoodFit.sigma  # survreg's name

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> IntervalSummary:
        """survreg's summary: the coefficients and the log scale, and the test against an intercept alone.

        Parameters
        ----------
        vcov, correlation
            As for a linear model.

        Examples
        --------
        >>> import formulapi as fp
        >>> list(fp.intreg("cbind(dist - 5, dist + 5) ~ speed", fp.data("cars")).summary().coefficients.index)
        ['(Intercept)', 'speed', 'Log(scale)']
        """
        names = [*self._model.predictor.design.column_names, "Log(scale)"]
        estimates = np.append(self.coef, math.log(self.sigma))
        uncertainty = uncertainty_of(self, vcov)
        log_scale_error = math.sqrt(self._model.log_scale_covariances[-1]) * self._model.inflation
        errors, df = np.append(uncertainty.standard_errors, log_scale_error), uncertainty.least_df
        headers = "Value", "Std. Error", "z" if uncertainty.is_normal else "t", "p"
        return IntervalSummary(
            call=self.call.text(),
            names=names,
            columns=dict(zip(headers, wald_columns(estimates, errors, df).values(), strict=True)),
            _method_note=uncertainty.note,
            scale=self.sigma,
            loglik=(self._null_loglik, self.loglik),
            df=self.rank - 1,
            _f_test=self._overall_test(uncertainty),
            iterations=self._model.iterations,
            n=self.nobs,
            missing_count=self._model.frame.rows.missing_count,
            correlation=self._correlation(names) if correlation else None,
        )

    def _overall_test(self, uncertainty: Uncertainty) -> FTest | None:
        """With `small_sample`, the F test that takes the place of survreg's likelihood ratio."""
        has_test = self._model.small_sample and self.rank > self._model.design.has_intercept
        return slopes_test(self._model, uncertainty) if has_test else None

    def _correlation(self, names: list[str]) -> pd.DataFrame:
        covariance = np.pad(self.vcov().to_numpy(), (0, 1))
        covariance[-1] = covariance[:, -1] = self._model.log_scale_covariances * self._model.inflation**2
        errors = np.sqrt(covariance.diagonal())
        return pd.DataFrame(covariance / np.outer(errors, errors), names, names).loc[errors > 0, errors > 0]

    @cached_property
    def _null_loglik(self) -> float:
        try:
            return self._model.with_design(self._model.frame, Design((CodedTerm(INTERCEPT, ()),), {})).loglik
        except FormulapiError:  # a model without an intercept can have a maximum where this has none
            return math.nan

    def _parts(self) -> list[Part]:
        coefficients = self.coef
        aliased = len(coefficients) - self.rank
        note = f" ({aliased} not defined because of singularities)" if aliased else ""
        row = number_row(list(coefficients.index), coefficients.tolist(), digits=7) if len(coefficients) else "none"
        return [
            f"Call:\n{self.call.text()}\n\nCoefficients:{note}\n{row}\n\nScale= {format_number(self.sigma)} \n",
            *overall_lines(
                self._null_loglik,
                self.loglik,
                self.rank - 1,
                self._overall_test(self._model.uncertainty),
                is_brief=True,
            ),
            count_line(self.nobs, self._model.frame.rows.missing_count),
        ]
