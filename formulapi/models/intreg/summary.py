"""The printouts of an interval regression, after those of the survival package's `survreg`."""

import math
from dataclasses import dataclass, replace

import pandas as pd

from ...inference.anova.tables import chi_squared_tail
from ...report.layout import Grid
from ...report.numbers import format_number, format_numbers, format_p_values, rounded, significant
from ...report.printout import Part
from ...report.summaries import CoefficientSummary, missing_note
from ...report.tables import coefficient_table

HEADERS = ("Value", "Std. Error", "z", "p")


def overall_lines(null_loglik: float, loglik: float, df: int, is_brief: bool) -> list[str]:
    """A fit against that of an intercept alone."""
    statistic = 2 * (loglik - null_loglik)
    p_value = chi_squared_tail(max(statistic, 0), df)
    p = format_p_values([p_value], 3)[0] if is_brief else format_number(significant(p_value, 2))
    model, null = (format_number(round(value, 1)) for value in (loglik, null_loglik))
    test = f"\tChisq= {format_number(round(statistic, 2))} on {df} degrees of freedom, p= {p} "
    return [f"Loglik(model)= {model}   Loglik(intercept only)= {null}", *[test] * (df > 0)]


def count_line(rows: int, missing: int) -> str:
    return f"n={rows} {missing_note(missing)[0].strip()}" if missing else f"n= {rows} "


@dataclass(frozen=True, eq=False, repr=False)
class IntervalSummary(CoefficientSummary):
    """What `summary()` of an `intreg` fit returns. It prints as that of R's `survreg` does.

    Attributes
    ----------
    coefficients, table : DataFrame
        Estimates, standard errors, z values and p-values; the last row is that of `Log(scale)`.
    scale : float
    loglik : tuple
        That of an intercept alone, and that of the fit.
    chi, p_value : float
        The likelihood-ratio test of the two.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.intreg("cbind(dist - 5, dist + 5) ~ speed", fp.data("cars")).summary().chi, 1)
    52.6
    """

    scale: float
    loglik: tuple[float, float]
    slopes: int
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
        """That of `chi`."""
        return chi_squared_tail(max(self.chi, 0), self.slopes) if self.slopes > 0 else math.nan

    def _parts(self) -> list[Part]:
        columns = dict(zip((*HEADERS[:3], "Pr(>|z|)"), self.columns.values(), strict=True))
        starred = coefficient_table(self.names, columns, digits=3)[0]
        assert isinstance(starred, Grid)
        return [
            f"\nCall:\n{self.call}",
            replace(starred, headers=HEADERS, columns=starred.columns[:4]),
            f"\nScale= {format_number(self.scale, 3)} \n\nGaussian distribution",
            *overall_lines(*self.loglik, self.slopes, is_brief=False),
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
