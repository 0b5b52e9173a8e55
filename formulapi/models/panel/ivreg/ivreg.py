"""Regression with instruments, with the printouts of R's ivreg package."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....fits.estimated import DesignFit, EstimatedFit
from ....fits.regression import ShownResiduals, shown_residuals
from ....frame.call import record
from ....frame.recipe import NaAction
from ....inference.anova.nested_tests import wald_test
from ....inference.anova.wald_tables import slopes_test
from ....inference.comparison.columns import Specified
from ....inference.wald import chosen_df, is_matrix, names_clusters, summary_columns, uncertainty_of
from ....protocols import FTest
from ....report.layout import Grid
from ....report.numbers import format_general, format_number, format_p_values, missing_as_na
from ....report.printout import Part
from ....report.summaries import CoefficientSummary, number_row
from ....report.tables import SIGNIFICANCE_LEGEND, AnovaTable, statistics_table
from ..anderson_rubin import AndersonRubin, anderson_rubin, sets_if_weak
from ..clusters import clusters_named
from ..diagnostics import Covariance, Diagnostics, first_stage_tests, model_based, warn_if_weak
from ..fit import specification
from .model import Auxiliary, IvModel


def ivreg(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    na_action: NaAction | None = None,
    weights: Any = None,
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> "IvFit":
    """Fit a linear model with instruments by two-stage least squares, as R's `ivreg` does.

    Parameters
    ----------
    formula : str
        `y ~ x + e | x + z` lists the regressors and then all the instruments, where `.` stands for the regressors.
        `y ~ x | e | z` lists the exogenous regressors, the endogenous ones and the excluded instruments.
    data, subset, na_action, weights, offset, contrasts, env
        As for `lm`.
    small_sample : bool
        Give predictions t intervals; test overidentification by an F test that follows `vcov`; and where the
        instruments are weak, add Anderson and Rubin's confidence set to the summary. False gives R's numbers.

    Returns
    -------
    IvFit
        Weak instruments give a warning, and too few an error.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.ivreg("mpg ~ hp | wt | disp", fp.data("mtcars")).coef.round(3).to_dict()
    {'(Intercept)': 37.308, 'wt': -3.922, 'hp': -0.031}
    """
    call = record(ivreg, locals(), IvModel.reading.grammar)
    model = IvModel.estimate(call, *IvModel.reading.prepare(call))
    warn_if_weak(first_stage_tests(model.by_row, model.names, model_based()))
    return IvFit(model)


class IvFit(DesignFit, Specified):
    """The result of `ivreg`. Its predictions need only the regressors, and it has no likelihood."""

    _model: IvModel

    @property
    def deviance(self) -> float:
        """The weighted sum of squares of the residuals."""
        return self._model.by_row.residual_sum

    def summary(self, vcov: Any = None, df: float | None = None, diagnostics: bool = True) -> "IvSummary":
        """R's summary, with the tests of the instruments.

        Parameters
        ----------
        vcov : str, function or matrix, optional
            A robust covariance, such as "HC1" or "~ state". Unless it is a matrix, the F tests of the instruments
            use it too.
        df : float, optional
            The degrees of freedom of the coefficients' tests; 0 or infinity gives z tests.
        diagnostics : bool
            Test for weak instruments, for endogeneity (Wu-Hausman) and for overidentification (Sargan).

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.ivreg("mpg ~ hp | wt | disp + drat", fp.data("mtcars")).summary().diagnostics.round(2)
                          df1   df2  statistic  p-value
        Weak instruments  2.0  28.0      26.39     0.00
        Wu-Hausman        1.0  28.0       0.20     0.65
        Sargan            1.0  28.0       1.63     0.21
        """
        model, found = self._model, self._model.by_row
        uncertainty = uncertainty_of(self, vcov).with_df(None if df is None else chosen_df(df))
        tests, weak, statistics = None, list[str](), self._statistics()
        if diagnostics and found.instruments is not None:
            covariance = self._covariance(None if is_matrix(vcov) else vcov)
            tests = Diagnostics.of(found, model.names, covariance, bool(model.small_sample))
            weak = sets_if_weak(found, model.names, covariance, tests) if model.small_sample else []
        residuals, weights = found.weighted_residuals()[model.frame.counted_rows], model.frame.weights
        return IvSummary(
            call=self.call.text(),
            names=list(self.coef.index),
            columns=summary_columns(self, uncertainty),
            _method_note=uncertainty.note_unless_given,
            diagnostics=None if tests is None else tests.to_frame(),
            _notes=[] if tests is None else [*tests.note, *weak],
            sigma=self.sigma,
            df=(self.rank, self.df_residual, len(self.coef)),
            r_squared=statistics["r_squared"],
            adj_r_squared=statistics["adj_r_squared"],
            waldtest=slopes_test(model, uncertainty) if self.rank > model.design.has_intercept else None,
            _residuals=shown_residuals(residuals, model.frame.counted().rows, self.df_residual),
            _is_weighted=weights is not None and bool(np.ptp(weights)),
        )

    def anderson_rubin(
        self, parm: str | None = None, level: float = 0.95, *, null: float = 0, vcov: Any = None
    ) -> AndersonRubin:
        """The test and confidence set for an endogenous regressor's slope that hold with weak instruments.

        Parameters
        ----------
        parm : str, optional
            The regressor, if several are endogenous. The covariance must then be the model's.
        level : float
        null : float
            The slope to test.
        vcov : str or function, optional
            A robust covariance, such as "HC3" or "~ state".

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.ivreg("mpg ~ hp | wt | disp", fp.data("mtcars")).anderson_rubin().to_frame().round(2)
            2.5 %  97.5 %
        wt  -5.63   -2.24
        """
        if is_matrix(vcov):
            raise FormulapiError(
                'anderson_rubin fits other regressions, so `vcov` must be a function or a name: "HC3".'
            )
        return anderson_rubin(self._model.by_row, self._model.names, self._covariance(vcov), parm, level, null)

    def anova(self, *others: Self, vcov: Any = None) -> AnovaTable:
        """Wald's F test of this fit and nested `others`; by default, against the intercept alone.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.ivreg("mpg ~ wt + hp | disp + hp", fp.data("mtcars"))
        >>> float(fit.anova(fit.update(". ~ . - hp"))["F"].iloc[1].round(2))
        9.65
        """
        return wald_test(self, *others, vcov=vcov, test="F")

    def _covariance(self, vcov: Any) -> Covariance:
        if vcov is None:
            return model_based()
        return lambda found: uncertainty_of(EstimatedFit(Auxiliary(self.call, self._model.frame, found)), vcov)

    def _specification(self, vcov: Any) -> dict[str, float]:
        model, covariance = self._model, self._covariance(None if is_matrix(vcov) else vcov)
        clusters = clusters_named(vcov, self.call, model.frame.counted()) if names_clusters(vcov) else {}
        return specification([], clusters, first_stage_tests(model.by_row, model.names, covariance))

    def _statistics(self) -> dict[str, float]:
        found, constant = self._model.by_row, int(self._model.design.has_intercept)
        total = found.auxiliary(found.units(range(constant)), found.response).residual_sum
        unexplained = found.residual_sum / total if total else math.nan
        adjusted = 1 - unexplained * (self.nobs - constant) / (self.df_residual or math.nan)
        shares = {"r_squared": 1 - unexplained, "adj_r_squared": adjusted}
        return shares | {"sigma": self.sigma, "df_residual": self.df_residual, "nobs": self.nobs}


@dataclass(frozen=True, eq=False, repr=False)
class IvSummary(CoefficientSummary):
    """What `summary()` of an `ivreg` fit returns. It prints as R does.

    Attributes
    ----------
    coefficients, diagnostics : DataFrame
    sigma, r_squared, adj_r_squared : float
    df : tuple
    waldtest : (statistic, numerator_df, denominator_df), with a `p_value`
    """

    diagnostics: pd.DataFrame | None
    sigma: float
    df: tuple[int, float, int]
    r_squared: float
    adj_r_squared: float
    waldtest: FTest | None
    _residuals: ShownResiduals
    _is_weighted: bool
    _notes: list[str]

    def _parts(self) -> list[Part]:
        tables = [*self._table_parts(), *self._diagnostic_parts()]
        parts: list[Part] = [
            f"\nCall:\n{self.call}\n",
            f"{'Weighted ' * self._is_weighted}Residuals:\n{number_row(*self._residuals)}\n",
            *(part for part in tables if part != SIGNIFICANCE_LEGEND),
            *[SIGNIFICANCE_LEGEND] * (SIGNIFICANCE_LEGEND in tables),
            *self._notes,
            f"\nResidual standard error: {format_number(self.sigma, 4)} on {self.df[1]} degrees of freedom",
            f"Multiple R-Squared: {format_general(self.r_squared, 4)},\t"
            f"Adjusted R-squared: {format_general(self.adj_r_squared, 4)} ",
        ]
        if (test := self.waldtest) is not None:
            count, df = test.numerator_df, test.denominator_df
            statistic = test.statistic * (count if df == math.inf else 1)
            dfs = f"{count}" if df == math.inf else f"{count} and {format_number(round(df, 2))}"
            p_value = format_p_values([test.p_value], 4)[0]
            parts.append(f"Wald test: {format_general(statistic, 4)} on {dfs} DF,  p-value: {p_value} ")
        return [*parts, ""]

    def _diagnostic_parts(self) -> list[Part]:
        if (tests := self.diagnostics) is None:
            return []
        headers = ("df1", "df2", "statistic", "Pr()")
        columns = {header: missing_as_na(tests[name].tolist()) for header, name in zip(headers, tests, strict=True)}
        grid, *legend = statistics_table(list(tests.index), columns, 4, statistics=["statistic"], na="NA")
        assert isinstance(grid, Grid)
        return ["\nDiagnostic tests:", replace(grid, headers=[*tests, *grid.headers[4:]]), *legend]
