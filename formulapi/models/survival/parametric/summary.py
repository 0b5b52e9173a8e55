"""The printouts of `survreg` and `intreg`, in the layouts of R's survival package."""

import math
from dataclasses import dataclass, replace

import pandas as pd

from ....inference.anova.tables import chi_squared_tail
from ....protocols import FTest
from ....report.layout import Grid
from ....report.numbers import format_number, format_numbers, format_p_values, rounded, significant
from ....report.printout import Part
from ....report.summaries import CoefficientSummary, missing_note, number_row
from ....report.tables import statistics_table


def overall_lines(null_loglik: float, loglik: float, df: int, f_test: FTest | None, is_brief: bool) -> list[str]:
    """A fit against that of an intercept alone."""
    statistic = 2 * (loglik - null_loglik)
    p_value = f_test.p_value if f_test else chi_squared_tail(max(statistic, 0), df)
    p = format_p_values([p_value], 3)[0] if is_brief else format_number(significant(p_value, 2))
    model, null = (format_number(round(value, 1)) for value in (loglik, null_loglik))
    test = f"Chisq= {format_number(round(statistic, 2))} on {df}"
    if f_test:
        test = (
            f"F= {format_number(round(f_test.statistic, 2))} on {f_test.numerator_df} and {f_test.denominator_df:.7g}"
        )
    lines = [f"Loglik(model)= {model}   Loglik(intercept only)= {null}", f"\t{test} degrees of freedom, p= {p} "]
    return lines if f_test or df > 0 else lines[:1]


def scale_lines(scale: float | pd.Series, is_fixed: bool, digits: int) -> str:
    if isinstance(scale, pd.Series):
        return f"\nScale:\n{number_row(list(scale.index), scale.tolist(), digits)}\n"
    return f"\nScale{' fixed at' if is_fixed else '='} {format_number(scale, digits)} \n"


def count_line(rows: int, missing: int) -> str:
    return f"n={rows} {missing_note(missing)[0].strip()}" if missing else f"n= {rows} "


@dataclass(frozen=True, eq=False, repr=False)
class IntervalSummary(CoefficientSummary):
    """The summary of a fit from `survreg` or `intreg`.

    Attributes
    ----------
    coefficients, table : DataFrame
        Estimates, standard errors, test statistics and p-values; the last row is that of `Log(scale)`.
    scale : float or Series
    loglik : tuple
        The log-likelihoods of an intercept alone and of the fit.
    """

    scale: float | pd.Series
    _is_scale_fixed: bool
    _distribution: str
    loglik: tuple[float, float]
    df: int
    _f_test: FTest | None
    iterations: int
    n: int
    missing_count: int
    correlation: pd.DataFrame | None

    table = CoefficientSummary.coefficients

    @property
    def chi(self) -> float:
        """The likelihood-ratio statistic against an intercept alone."""
        return 2 * (self.loglik[1] - self.loglik[0])

    @property
    def p_value(self) -> float:
        """The p-value of the printed test of all terms: F with `small_sample`, and else `chi`."""
        if self._f_test:
            return self._f_test.p_value
        return chi_squared_tail(max(self.chi, 0), self.df) if self.df > 0 else math.nan

    def _parts(self) -> list[Part]:
        *estimates, statistic, _ = self.columns
        columns = dict(zip((*estimates, statistic, "Pr(>|z|)"), self.columns.values(), strict=True))
        starred = statistics_table(self.names, columns, 3, estimates=estimates, statistics=[statistic], na="NA")[0]
        assert isinstance(starred, Grid)
        return [
            f"\nCall:\n{self.call}",
            replace(starred, headers=list(self.columns), columns=starred.columns[: len(columns)]),
            *self._method_note,
            scale_lines(self.scale, self._is_scale_fixed, 3),
            f"{self._distribution} distribution",
            *overall_lines(*self.loglik, self.df, self._f_test, is_brief=False),
            *["(Loglikelihood assumes independent observations)"] * ("(Naive SE)" in columns),
            f"Number of Newton-Raphson Iterations: {self.iterations} ",
            count_line(self.n, self.missing_count),
            *lower_triangle("\nCorrelation of Coefficients:", self.correlation),
            "",
        ]


def lower_triangle(title: str, correlation: pd.DataFrame | None) -> list[Part]:
    """Correlations to three decimals."""
    if correlation is None or (size := len(correlation)) < 2:
        return []
    below = [(i, j) for j in range(size) for i in range(j + 1, size)]
    cells = dict(zip(below, format_numbers(rounded([correlation.iat[at] for at in below], 3)), strict=True))
    columns = [[cells.get((i, j), "") for i in range(1, size)] for j in range(size - 1)]
    return [title, Grid(list(correlation.index[1:]), list(correlation.index[:-1]), columns, align_left=True)]
