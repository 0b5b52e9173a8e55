"""Wald tests and intervals for coefficients, under any covariance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import named_columns, named_series
from ...formula.deparse import wrapped
from ...protocols import Estimated, FTest, LeastSquares, Model, Regression, Uncertainty, coverage_of, model_of
from ...report.numbers import Cell
from ...report.printout import Part
from ...report.tables import AnovaTable, Columns, StatisticsTable, coefficient_table
from ..combinations import Combinations
from ..covariance.robust import vcov_hc, white_type
from ..simultaneous import Adjustment
from ..wald import (
    chosen_df,
    is_matrix,
    limits_table,
    uncertainty_of,
    wald_columns,
)
from .hypotheses import Restrictions, restrictions_of
from .sequential import warn_if_perfect
from .tables import chi_squared_tail


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientTest(StatisticsTable):
    """The result of `coef_test`: a Wald test of each coefficient. Index it by R's column name for the numbers."""

    names: Sequence[str]
    columns: Columns
    df: Floats | float
    _method_note: Sequence[str] = ()

    @property
    def coef(self) -> pd.Series:
        """The estimates."""
        return named_series(np.array(self.columns["Estimate"], float), self.names)

    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""
        return named_columns(self.columns, self.names)

    def confint(self, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Confidence intervals from the same standard errors; the arguments are those of `coef_ci`."""

        def limits(places: list[int], level: float) -> tuple[Floats, Floats]:
            estimates, errors = (np.array(self.columns[name], float) for name in ("Estimate", "Std. Error"))
            band = coverage_of("confidence", level).around(estimates, errors, self.df)
            return band.lwr[places], band.upr[places]

        return limits_table(self.coef, parm, level, limits)

    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """The table with the columns of R's broom, and with `conf_int` the bounds at `conf_level`."""
        table = super().tidy()
        if conf_int:
            table[["conf_low", "conf_high"]] = self.confint(level=conf_level).to_numpy()
        return table

    def _parts(self) -> list[Part]:
        table = coefficient_table(self.names, self.columns, digits=5) if self.names else []
        return [
            f"\n{'z' if np.all(self.df == math.inf) else 't'} test of coefficients:\n",
            *table,
            *self._method_note,
            "",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class LinearHypothesis(AnovaTable):
    """The result of `linear_hypothesis`: the test, and the estimate of each equation's left side."""

    _sides: Sequence[str] = field(kw_only=True)
    _combinations: Combinations = field(kw_only=True)

    @property
    def estimate(self) -> pd.Series:
        """The left sides of the equations, as they are printed, at the estimates."""
        return named_series(self._combinations.estimates, self._sides)

    @property
    def std_error(self) -> pd.Series:
        """The standard errors of the left sides."""
        return named_series(self._combinations.standard_errors, self._sides)

    def confint(
        self, parm: Any = None, level: float = 0.95, *, simultaneous: Adjustment | None = None, seed: Any = None
    ) -> pd.DataFrame:
        """Wald intervals of the left sides; the arguments are those of a fit's `confint`."""
        return limits_table(
            self.estimate,
            parm,
            level,
            lambda rows, level: self._combinations.take(rows).limits(level, simultaneous, seed),
        )


def coef_test(fit: Any, vcov: Any = None, *, df: float | None = None, **options: Any) -> CoefficientTest:
    """Test each coefficient under a covariance of your choice: R's `coeftest`.

    Parameters
    ----------
    fit : any fit with coefficients
    vcov : matrix, function or str, optional
        A covariance, or a function of the fit such as `vcov_hc`. By default, the fit's own.
    df : float, optional
        The degrees of freedom of the t tests; 0 or infinity gives z tests. By default, the fit's own.
    **options
        Passed on to a `vcov` function.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.coef_test(fp.lm("dist ~ speed", fp.data("cars")), fp.vcov_hc, type="HC1")
    <BLANKLINE>
    t test of coefficients:
    <BLANKLINE>
                Estimate Std. Error t value Pr(>|t|)
    (Intercept) -17.5791     5.6562 -3.1080  0.003163 **
    speed         3.9324     0.4069  9.6643 7.654e-13 ***
    ...
    """
    model = model_of(fit, Estimated, "coef_test")
    uncertainty = uncertainty_of(fit, vcov, "wald", **options).with_df(None if df is None else chosen_df(df))
    errors, dfs, coefficients = uncertainty.standard_errors, uncertainty.coefficient_df, model.coef
    shown = ~np.isnan(coefficients.to_numpy()) | (vcov is None or (is_matrix(vcov) and len(vcov) == len(coefficients)))
    dfs = dfs[shown] if isinstance(dfs, np.ndarray) else dfs
    columns = wald_columns(coefficients.to_numpy()[shown], errors[shown], dfs)
    return CoefficientTest(
        list(compress(coefficients.index.tolist(), shown)),
        columns,
        dfs,
        uncertainty.note_unless_given,
    )


def coef_ci(
    fit: Any, parm: Any = None, level: float = 0.95, *, vcov: Any = None, df: float | None = None, **options: Any
) -> pd.DataFrame:
    """Wald confidence intervals under a covariance of your choice: R's `coefci`.

    Parameters
    ----------
    fit, vcov, df, **options
        As for `coef_test`.
    parm, level
        As for a fit's `confint`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.coef_ci(fp.lm("dist ~ speed", fp.data("cars")), "speed", vcov=fp.vcov_hc).round(3)
           2.5 %  97.5 %
    speed  3.073   4.792
    """
    model_of(fit, Estimated, "coef_ci")
    return coef_test(fit, vcov, df=df, **options).confint(parm, level)


def linear_hypothesis(
    fit: Any,
    hypothesis: Any,
    rhs: Any = None,
    *,
    test: Literal["F", "Chisq"] | None = None,
    vcov: Any = None,
    white_adjust: bool | str = False,
    singular_ok: bool = False,
    **options: Any,
) -> LinearHypothesis:
    """The Wald test of linear restrictions on the coefficients: R's `linearHypothesis`.

    Parameters
    ----------
    fit : any fit with coefficients
    hypothesis : str, list of str or matrix
        Equations in the coefficients' names, such as `"2 * a = b + 1"`; a missing right side is 0.
        A matrix has a row for each restriction and a column for each coefficient.
    rhs : number or list, optional
        The values of the restrictions; by default 0.
    test : {"F", "Chisq"}, optional
        By default F for a fit that has t tests, and Chisq for one that has z tests.
    vcov, **options
        As for `coef_test`.
    white_adjust : bool or {"hc3", "hc0", "hc1", "hc2", "hc4"}
        Use this type of `vcov_hc`; True means "hc3".
    singular_ok : bool
        Allow a fit with aliased coefficients, which the hypothesis must leave out.

    Returns
    -------
    LinearHypothesis
        R's table, with `estimate`, `std_error` and `confint()` for the left side of each equation.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("mpg ~ wt + hp + qsec", fp.data("mtcars"))
    >>> fp.linear_hypothesis(fit, ["hp = 0", "qsec = 0"]).to_frame().round(3)
       Res.Df      RSS   Df  Sum of Sq      F  Pr(>F)
    1    30.0  278.322  NaN        NaN    NaN     NaN
    2    28.0  186.059  2.0     92.263  6.942   0.004
    """
    model = model_of(fit, Estimated, "linear_hypothesis")
    coefficients = model.coef
    if np.isnan(coefficients.to_numpy()).any() and not singular_ok:
        raise FormulapiError(
            f"The fit has aliased coefficients, {listing(coefficients.index[coefficients.isna()])}, whose effects "
            "the others absorb. Drop them from the model, or pass singular_ok=True."
        )
    if white_adjust:
        if vcov is not None:
            raise FormulapiError("`white_adjust` and `vcov` both choose the covariance. Leave one out.")
        vcov = vcov_hc(fit, white_type("white_adjust", white_adjust))
    restrictions = restrictions_of(hypothesis, rhs, coefficients)
    uncertainty = uncertainty_of(fit, vcov, "wald", **options)
    chosen = choose("test", test or ("Chisq" if uncertainty.is_normal else "F"), ("F", "Chisq"))
    statistic = restricted_distance(model, restrictions, uncertainty)
    count, df = len(restrictions.rhs), model.df_residual if isinstance(model, Model) else math.inf
    columns: dict[str, list[Cell]] = {"Res.Df": [df + count, df]}
    if isinstance(model, LeastSquares) and vcov is None:
        extra = statistic * model.dispersion
        columns |= {"RSS": [model.deviance + extra, model.deviance], "Df": [None, count], "Sum of Sq": [None, extra]}
    else:
        columns["Df"] = [None, count]
    columns |= wald_test_columns(chosen, [(statistic, f_test_of(uncertainty, restrictions.matrix, statistic, df))])
    equations = "\n".join(restrictions.equations(coefficients.index.tolist()))
    formula = wrapped(model.call.formula) if isinstance(model, Model) else "unrestricted model"
    note = "".join(f"\n{line}\n" for line in uncertainty.note)
    note = "\nNote: Coefficient covariance matrix supplied.\n" if vcov is not None and not uncertainty.df.name else note
    heading = f"\nLinear hypothesis test:\n{equations}\n\nModel 1: restricted model\nModel 2: {formula}\n{note}"
    sides = restrictions.sides(coefficients.index.tolist())
    combinations = Combinations.of(model, restrictions.matrix, uncertainty)
    return LinearHypothesis(heading, ["1", "2"], columns, _sides=sides, _combinations=combinations)


def f_test_of(uncertainty: Uncertainty, rows: Floats, wald: float, df_residual: float) -> FTest:
    """The F form of a Wald test. As in R, a fit with z tests takes its residual degrees of freedom."""
    test = uncertainty.with_df(df_residual if uncertainty.is_normal else None).f_test(rows, wald)
    if math.isnan(test.denominator_df):
        raise FormulapiError(
            "No degrees of freedom are left for this test: there are too few clusters or rows for so many "
            "restrictions, or one of them rests on a single cluster. Test fewer at once."
        )
    return test


def wald_test_columns(test: str, results: Sequence[tuple[float, FTest]]) -> dict[str, list[Cell]]:
    """A table's last columns, below an empty row, from each Wald statistic and its F test."""
    if test == "F":
        return {"F": [None, *(f.statistic for _, f in results)], "Pr(>F)": [None, *(f.p_value for _, f in results)]}
    return {
        "Chisq": [None, *(value for value, _ in results)],
        "Pr(>Chisq)": [None, *(chi_squared_tail(value, f.numerator_df) for value, f in results)],
    }


def restricted_distance(model: Estimated, restrictions: Restrictions, uncertainty: Uncertainty) -> float:
    """The Wald statistic (Lb - c)' (L V L')⁻¹ (Lb - c)."""
    coefficients, involved = model.coef, restrictions.matrix.any(axis=0)
    if (lacking := involved & ~np.isfinite(coefficients.to_numpy())).any():
        raise FormulapiError(f"{listing(coefficients.index[lacking])} has no finite estimate, so it has no Wald test.")
    departures = restrictions.matrix[:, involved] @ coefficients.to_numpy()[involved] - restrictions.rhs
    if uncertainty.matrix is None and isinstance(model, Regression) and model.dispersion > 0:
        warn_if_perfect(model)
    if math.isnan(statistic := uncertainty.wald_statistic(restrictions.matrix, departures)):
        raise FormulapiError(
            "The covariance of the restrictions is singular or undefined, as when there are no more clusters "
            "than restrictions. Test fewer at once, or use another covariance."
        )
    return statistic
