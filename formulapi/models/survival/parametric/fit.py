"""What the fits of `intreg` and `survreg` share."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ...._support.pandas_objects import named_series, named_table
from ....design.design import INTERCEPT, CodedTerm, Design
from ....fits.likelihood import LikelihoodFit
from ....inference.anova.wald_tables import slopes_test
from ....inference.wald import uncertainty_of, wald_columns
from ....numerics.linear.aliasing import column_norms
from ....protocols import FTest, Uncertainty
from ....report.printout import Part
from ....report.summaries import number_row
from .model import CensoredModel
from .summary import IntervalSummary, count_line, overall_lines, scale_lines


class CensoredFit(LikelihoodFit):
    """A linear model of a censored response."""

    _model: CensoredModel

    @property
    def scale(self) -> float | pd.Series:
        """The scale of the errors; with strata, each one's."""
        model = self._model
        return named_series(model.maximum.sigmas, model.scale_names) if model.scale_count > 1 else self.sigma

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
        model, uncertainty = self._model, uncertainty_of(self, vcov)
        names, width = [*model.design.column_names, *model.scale_names], model.factorization.width
        estimates = np.append(model.predictor.reported(), np.log(model.maximum.sigmas[: model.scale_count]))
        errors = np.append(uncertainty.standard_errors, column_norms(model.full_root[width:].T))
        df = np.append(np.broadcast_to(uncertainty.coefficient_df, width), [uncertainty.least_df] * model.scale_count)
        headers = "Value", "Std. Error", "z" if uncertainty.is_normal else "t", "p"
        return IntervalSummary(
            call=self.call.text(),
            names=names,
            columns=dict(zip(headers, wald_columns(estimates, errors, df).values(), strict=True)),
            _method_note=uncertainty.note,
            scale=self.scale,
            _is_scale_fixed=not model.scale_count,
            _distribution=model.distribution.title,
            loglik=(self._null_loglik, self.loglik),
            df=self.rank - 1,
            _f_test=self._overall_test(uncertainty),
            iterations=model.maximum.iterations,
            n=self.nobs,
            missing_count=self._model.frame.rows.missing_count,
            correlation=self._correlation(names) if correlation else None,
        )

    def _overall_test(self, uncertainty: Uncertainty) -> FTest | None:
        """With `small_sample`, the F test that takes the place of survreg's likelihood ratio."""
        has_test = self._model.uncertainty.method and self.rank > self._model.design.has_intercept
        return slopes_test(self._model, uncertainty) if has_test else None

    def full_vcov(self) -> pd.DataFrame:
        """The covariance of the coefficients and the log scale, which is R's `vcov` of a survreg fit."""
        model = self._model
        root, is_known = model.reported(model.full_root), np.append(self.coef.notna(), [True] * model.scale_count)
        scales = model.scale_names if model.scale_count < 2 else [f"Log(scale[{name}])" for name in model.scale_names]
        covariance = np.where(np.outer(is_known, is_known), root @ root.T, np.nan)
        return named_table(covariance, [*model.design.column_names, *scales])

    def _correlation(self, names: list[str]) -> pd.DataFrame:
        covariance = self.full_vcov().to_numpy()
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
            f"Call:\n{self.call.text()}\n\nCoefficients:{note}\n{row}",
            scale_lines(self.scale, not self._model.scale_count, 7),
            *overall_lines(
                self._null_loglik,
                self.loglik,
                self.rank - 1,
                self._overall_test(self._model.uncertainty),
                is_brief=True,
            ),
            count_line(self.nobs, self._model.frame.rows.missing_count),
        ]
