"""The layouts of R's nlme package."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .abbreviation import abbreviated
from .layout import Grid
from .numbers import Cell, format_number, format_numbers, rounded, zap_small
from .printout import Part
from .summaries import CoefficientSummary, lower_triangle, number_row
from .tables import AnovaTable, Columns

HEADERS = ("Value", "Std.Error", "t-value", "p-value")


def estimates_grid(names: Sequence[str], columns: Columns) -> Grid:
    *others, p_values = columns.values()
    return Grid(names, list(columns), [*map(_column, others), format_numbers(rounded(p_values, 4))])


def correlation_text(correlation: pd.DataFrame) -> list[Part]:
    """The lower triangle of the coefficients' correlations."""
    names, cells = list(correlation.index), (np.tril(correlation.to_numpy().round(3), -1) + 0.0).ravel().tolist()
    grid = lower_triangle(format_numbers(cells), names, abbreviated(names, 6))
    return ["\n Correlation: ", grid] if grid.columns else []


def _column(cells: Sequence[Cell]) -> list[str]:
    """Seven digits of the largest, unless that leaves a small value fewer than three."""
    zapped = zap_small(cells, 7)
    is_faithful = all(
        not cell or abs((short or 0) / cell - 1) < 1e-3 for cell, short in zip(cells, zapped, strict=True)
    )
    return format_numbers(zapped if is_faithful else cells)


@dataclass(frozen=True, eq=False, repr=False)
class NlmeSummary(CoefficientSummary):
    sigma: float
    aic: float
    bic: float
    loglik: float
    residual_quartiles: Sequence[float]
    correlation: pd.DataFrame | None
    heading: str
    counts: str
    _criteria: Sequence[str]

    @property
    def tTable(self) -> pd.DataFrame:
        """nlme's name for `coefficients`."""
        return self.coefficients

    def _framed(self, middle: Sequence[Part]) -> list[Part]:
        quartiles = number_row(("Min", "Q1", "Med", "Q3", "Max"), self.residual_quartiles, digits=7)
        return [
            self.heading,
            Grid([" "], self._criteria, [[format_number(value)] for value in (self.aic, self.bic, self.loglik)]).text(),
            *middle,
            f"\nStandardized residuals:\n{quartiles}",
            f"\nResidual standard error: {format_number(self.sigma)} \n{self.counts}",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class GlsAnova(AnovaTable):
    """The tests of the terms of a fit from `gls` or `lme`, or the comparison of several fits, in nlme's layout."""

    def _parts(self) -> list[Part]:
        texts = {}
        for name, cells in self.columns.items():
            if name == "L.Ratio":
                texts["Test"] = ["" if cell is None else f"{row} vs {row + 1}" for row, cell in enumerate(cells)]
            shown = rounded(cells, 4) if name == "p-value" else zap_small(cells, 7)
            small = [name == "p-value" and cell == 0 for cell in shown]
            texts[name] = [
                "" if cell is None else "<.0001" if is_small else text
                for cell, is_small, text in zip(shown, small, format_numbers(shown), strict=True)
            ]
        return [*[self.heading] * bool(self.heading), Grid(self.rows, list(texts), list(texts.values()))]
