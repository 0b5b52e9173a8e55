"""R's short printouts of coefficients."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...._support.arguments import whole_number
from ...._support.errors import FormulapiError
from ....models.glm.fit import GlmFit
from ....models.linear.fit import LinearFit
from ....protocols import Regression, model_of
from ....report.layout import Grid
from ....report.numbers import missing_as_na
from ....report.printout import Part, TablePrintout
from ....report.tables import statistics_table


@dataclass(frozen=True, eq=False, repr=False)
class _Coefficients(TablePrintout):
    _table: pd.DataFrame
    _shown: Sequence[Part]

    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""
        return self._table.copy()

    def _parts(self) -> Sequence[Part]:
        return self._shown


def printCoefmat(
    x: Any, digits: int = 5, signif_stars: bool = True, signif_legend: bool = True, *, P_values: bool = True
) -> _Coefficients:
    """A table of estimates, standard errors, statistics and p-values in R's layout. `print` it in a script.

    Examples
    --------
    >>> import formulapi as fp
    >>> printCoefmat(fp.lm("dist ~ speed", fp.data("cars")).summary().coef, signif_stars=False)
                 Estimate Std. Error t value Pr(>|t|)
    (Intercept) -17.57909    6.75844 -2.6011  0.01232
    speed         3.93241    0.41551  9.4640 1.49e-12
    """
    table = x.to_frame() if isinstance(x, TablePrintout) else x
    if not isinstance(table, pd.DataFrame) or table.shape[1] < 2 or table.select_dtypes("number").shape != table.shape:
        raise FormulapiError("printCoefmat takes a table of numbers, such as coef(summary(fit)).")
    columns = dict(zip(map(str, table.columns), map(missing_as_na, table.to_numpy(float).T.tolist()), strict=True))
    *estimates, statistic = [name for name in columns if not re.match(r"Pr?\(", name)]
    columns = columns if P_values else {name: columns[name] for name in (*estimates, statistic)}
    rows, digits = [str(row) for row in table.index], whole_number("digits", digits, 1, 15)
    grid, *legend = statistics_table(rows, columns, digits, estimates=estimates, statistics=[statistic], na="NA")
    assert isinstance(grid, Grid)
    if not signif_stars:
        return _Coefficients(table, [Grid(grid.row_labels, list(columns), grid.columns[: len(columns)])])
    return _Coefficients(table, [grid, *legend * bool(signif_legend)])


def sumary(object: Any) -> _Coefficients:
    """The short summary of an lm or a glm in Faraway's books.

    Examples
    --------
    >>> import formulapi as fp
    >>> sumary(fp.lm("dist ~ speed", fp.data("cars")))
                 Estimate Std. Error t value Pr(>|t|)
    (Intercept) -17.57909    6.75844 -2.6011  0.01232
    speed         3.93241    0.41551  9.4640 1.49e-12
    <BLANKLINE>
    n = 50, p = 2, Residual SE = 15.37959, R-Squared = 0.65
    """
    model = model_of(object, Regression, "sumary")
    if isinstance(object, GlmFit):
        table, null = object.summary().coefficients, object.null_deviance
        footer = (
            f"Dispersion parameter = {model.dispersion:.5f}\n" * (not model.has_fixed_dispersion)
            + f"n = {model.nobs} p = {model.rank}\n"
            + f"Deviance = {model.deviance:.5f} Null Deviance = {null:.5f} (Difference = {null - model.deviance:.5f}) "
        )
    else:
        summary = LinearFit.summary(object)
        table = summary.coefficients
        footer = (
            f"n = {model.nobs}, p = {model.rank}, Residual SE = {model.sigma:.5f}, R-Squared = {summary.r_squared:.2f}"
        )
    lost = len(model.coef) - len(table)
    heading = [f"\nCoefficients: ({lost} not defined because of singularities)"] * bool(lost)
    return _Coefficients(table, [*heading, *printCoefmat(table, signif_stars=False)._shown, f"\n{footer}"])
