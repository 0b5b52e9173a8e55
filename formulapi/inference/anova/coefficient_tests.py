"""Wald tests and intervals for coefficients, under any covariance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...arguments import choose
from ...arrays import Floats
from ...errors import FormulapiError, listing
from ...formula.deparse import wrapped
from ...named import index_of, named_columns, named_series
from ...protocols import Estimated, Fitted, LeastSquares, Model, Regression, coverage_of, model_of
from ...report.numbers import Cell
from ...report.printout import Part, TablePrintout
from ...report.tables import AnovaTable, Columns, coefficient_table
from ...solve.linear.triangle import triangle_of
from ..combinations import Combinations
from ..covariance.robust import vcov_hc, white_type
from ..simultaneous import Adjustment
from ..wald import (
    chosen_df,
    covariance_of,
    given_covariance,
    limits_table,
    standard_errors,
    wald_columns,
    wald_statistic,
)
from .hypotheses import Restrictions, restrictions_of
from .sequential import warn_if_perfect
from .tables import chi_squared_tail, f_tail


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientTest(TablePrintout):
    """What `coef_test` returns. Index it by R's column name for the numbers.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.coef_test(fp.lm("dist ~ speed", fp.data("cars")))["t value"]["speed"].round(3))
    9.464
    """

    names: Sequence[str]
    columns: Columns
    df: Floats | float

    @property
    def coef(self) -> pd.Series:
        """The estimates."""
        return self["Estimate"]

    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""
        return named_columns(self.columns, self.names)

    def __getitem__(self, column: str) -> pd.Series:
        return pd.Series(self.columns[column], index_of(self.names), float, column)

    def confint(self, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Confidence intervals from the same standard errors; the arguments are those of `coef_ci`."""

        def limits(places: list[int], level: float) -> tuple[Floats, Floats]:
            estimates, errors = (np.array(self.columns[name], float) for name in ("Estimate", "Std. Error"))
            band = coverage_of("confidence", level).around(estimates, errors, self.df)
            return band.lwr[places], band.upr[places]

        return limits_table(self.coef, parm, level, limits)

    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """The table with the columns of R's broom, and with `conf_int` the bounds at `conf_level`."""
        table = self.to_frame().set_axis(["estimate", "std_error", "statistic", "p_value"], axis=1)
        if conf_int:
            table[["conf_low", "conf_high"]] = self.confint(level=conf_level).to_numpy()
        return table.reset_index(names="term")

    def _parts(self) -> list[Part]:
        table = coefficient_table(self.names, self.columns, digits=5) if self.names else []
        return [f"\n{'z' if np.all(self.df == math.inf) else 't'} test of coefficients:\n", *table, ""]


@dataclass(frozen=True, eq=False, repr=False)
class LinearHypothesis(AnovaTable):
    """What `linear_hypothesis` returns: the test, and the estimate of each equation's left side.

    Examples
    --------
    >>> import formulapi as fp
    >>> test = fp.linear_hypothesis(fp.lm("mpg ~ wt + qsec", fp.data("mtcars")), "wt + qsec = -3")
    >>> float(test.estimate["wt + qsec"].round(3))
    -4.119
    """

    _sides: Sequence[str] = field(kw_only=True)
    _combinations: Combinations = field(kw_only=True)

    @property
    def estimate(self) -> pd.Series:
        """The left sides of the equations, as they are printed, at the estimates."""
        return named_series(self._combinations.estimates, self._sides)

    @property
    def std_error(self) -> pd.Series:
        """Their standard errors."""
        return named_series(self._combinations.standard_errors, self._sides)

    def confint(
        self, parm: Any = None, level: float = 0.95, *, simultaneous: Adjustment | None = None, seed: Any = None
    ) -> pd.DataFrame:
        """Their Wald intervals; the arguments are those of a fit's `confint`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.linear_hypothesis(fp.lm("mpg ~ wt + qsec", fp.data("mtcars")), "wt + qsec").confint().round(2)
                   2.5 %  97.5 %
        wt + qsec  -5.33   -2.91
        """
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
        The degrees of freedom of the t tests; 0 or infinity gives z tests, as a glm gets by default.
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
    model, given = model_of(fit, Estimated, "coef_test"), given_covariance(fit, vcov, **options)
    errors, coefficients = standard_errors(fit, given), model.coef
    shown = ~np.isnan(coefficients.to_numpy()) | (given is None or len(given) == len(coefficients))
    dfs = model.wald_df if df is None else chosen_df(df)
    dfs = dfs[shown] if isinstance(dfs, np.ndarray) else dfs
    columns = wald_columns(coefficients.to_numpy()[shown], errors[shown], dfs)
    return CoefficientTest(list(compress(coefficients.index.tolist(), shown)), columns, dfs)


def coef_ci(
    fit: Any, parm: Any = None, level: float = 0.95, *, vcov: Any = None, df: float | None = None, **options: Any
) -> pd.DataFrame:
    """Wald confidence intervals under a covariance of your choice: R's `coefci`.

    Parameters
    ----------
    fit, vcov, df, **options
        As for `coef_test`.
    parm : str, int or list, optional
        The coefficients' names, or their numbers counted from 1. By default, all.
    level : float
        The confidence level.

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
        By default F for lm and a fit by REML, and Chisq for any other.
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
    chosen = choose("test", test or ("F" if model.has_f_tests else "Chisq"), ("F", "Chisq"))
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
    statistic = restricted_distance(fit, restrictions, given := given_covariance(fit, vcov, **options))
    count, df = len(restrictions.rhs), model.df_residual if isinstance(model, Model) else math.inf
    columns: dict[str, list[Cell]] = {"Res.Df": [df + count, df]}
    if isinstance(model, LeastSquares) and vcov is None:
        extra = statistic * model.dispersion
        columns |= {"RSS": [model.deviance + extra, model.deviance], "Df": [None, count], "Sum of Sq": [None, extra]}
    else:
        columns["Df"] = [None, count]
    columns |= wald_test_columns(chosen, [(statistic, count, model.joint_df(restrictions.matrix))])
    equations = "\n".join(restrictions.equations(coefficients.index.tolist()))
    formula = wrapped(model.call.formula) if isinstance(model, Model) else "unrestricted model"
    note = "" if vcov is None else "\nNote: Coefficient covariance matrix supplied.\n"
    heading = f"\nLinear hypothesis test:\n{equations}\n\nModel 1: restricted model\nModel 2: {formula}\n{note}"
    sides, combinations = (
        restrictions.sides(coefficients.index.tolist()),
        Combinations.of(fit, restrictions.matrix, given),
    )
    return LinearHypothesis(heading, ["1", "2"], columns, _sides=sides, _combinations=combinations)


def wald_test_columns(test: str, results: Sequence[tuple[float, int, float]]) -> dict[str, list[Cell]]:
    """A table's last columns, below an empty row, from each statistic with its two degrees of freedom."""
    if test == "F":
        return {
            "F": [None, *(value / count for value, count, _ in results)],
            "Pr(>F)": [None, *(f_tail(value / count, count, df) for value, count, df in results)],
        }
    return {
        "Chisq": [None, *(value for value, _, _ in results)],
        "Pr(>Chisq)": [None, *(chi_squared_tail(value, count) for value, count, _ in results)],
    }


def restricted_distance(fit: Fitted, restrictions: Restrictions, vcov: Any) -> float:
    """The Wald statistic."""
    model = model_of(fit, Estimated, "A Wald test")
    coefficients, involved = model.coef, restrictions.matrix.any(axis=0)
    if (lacking := involved & ~np.isfinite(coefficients.to_numpy())).any():
        raise FormulapiError(f"{listing(coefficients.index[lacking])} has no finite estimate, so it has no Wald test.")
    matrix = restrictions.matrix[:, involved]
    departures = matrix @ coefficients.to_numpy()[involved] - restrictions.rhs
    if vcov is None and isinstance(model, Regression) and model.dispersion > 0:
        # From the covariance's root, which has twice the digits to spare for nearly collinear columns.
        warn_if_perfect(model)
        upper = triangle_of([(matrix @ model.predictor.factorization.original_root[involved]).T], len(matrix))
        return float(np.square(np.linalg.solve(upper.T, departures)).sum() / model.dispersion)
    statistic = wald_statistic(departures, matrix @ covariance_of(fit, vcov)[np.ix_(involved, involved)] @ matrix.T)
    if math.isnan(statistic):
        raise FormulapiError(
            "The covariance of the restrictions is singular or undefined, as when there are no more clusters "
            "than restrictions. Test fewer at once, or use another covariance."
        )
    return statistic
