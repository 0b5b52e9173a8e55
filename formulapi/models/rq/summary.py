"""How quantile regressions and their summaries print."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from ...fits.stacked import StackedSummary
from ...report.layout import Grid
from ...report.numbers import format_number, format_numbers, rounded
from ...report.printout import Part
from ...report.summaries import CoefficientSummary, printed_values

_DECIMALS = 5


def fit_parts(call: str, coefficients: pd.Series | pd.DataFrame, nobs: int, df_residual: float) -> list[Part]:
    table = "(none)" if coefficients.empty else printed_values(coefficients)
    return [f"Call:\n{call}\n\nCoefficients:", table, f"\nDegrees of freedom: {nobs} total; {df_residual} residual"]


@dataclass(frozen=True, eq=False, repr=False)
class QuantileSummary(CoefficientSummary):
    """The summary of a quantile regression, which prints as quantreg's does.

    Attributes
    ----------
    coefficients, coef : DataFrame
        Estimates, standard errors, t values and p-values; for rank inversion, estimates and limits.
    tau : float
    rdf : int
        The residual degrees of freedom.
    """

    tau: float
    rdf: float

    def _parts(self) -> list[Part]:
        count = len(self.names)
        cells = format_numbers(rounded([cell for column in self.columns.values() for cell in column], _DECIMALS))
        columns = [cells[place * count : (place + 1) * count] for place in range(len(self.columns))]
        return [
            f"\nCall: {self.call}\n\ntau: [1] {format_number(round(self.tau, _DECIMALS))}\n\nCoefficients:",
            Grid(self.names, list(self.columns), columns, align_left=True),
            *self._method_note,
        ]

    def _grids(self) -> list[Grid]:
        return [part for part in self._parts() if isinstance(part, Grid)]


@dataclass(frozen=True, eq=False, repr=False)
class QuantileSummaries(StackedSummary):
    """The summaries of several quantiles: a sequence, in the order of tau."""

    _by_label: Mapping[str, QuantileSummary]

    def _parts(self) -> list[Part]:
        return [part for summary in self for part in summary._parts()]

    def _grids(self) -> list[Grid]:
        # An exported table has no heading to say which tau it is for.
        return [
            Grid(grid.row_labels, ["tau", *grid.headers], [[f"{summary.tau:g}"] * len(summary.names), *grid.columns])
            for summary in self._by_label.values()
            for grid in summary._grids()
        ]
