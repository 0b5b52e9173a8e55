"""The parts that the printouts of all models share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from .._support.pandas_objects import index_of, named_columns
from .layout import Grid, named_vector, number_grid
from .numbers import format_numbers, missing_as_na
from .printout import Part, TablePrintout
from .tables import Columns, coefficient_table, tidy_table


def number_row(names: Sequence[object], values: Sequence[float], digits: int = 4, gap: int = 1) -> str:
    """A named vector as R prints it."""
    return named_vector([str(name) for name in names], format_numbers(missing_as_na(values), digits), gap)


def coefficient_row(coefficients: pd.Series) -> str:
    """The coefficients as a printed fit shows them."""
    return number_row(coefficients.index.tolist(), coefficients.tolist(), gap=2)


def value_row(values: pd.Series) -> str:
    """A named vector with R's default digits."""
    return number_row(values.index.tolist(), values.tolist(), digits=7) if len(values) else "none"


def printed_values(values: pd.Series | pd.DataFrame) -> Part:
    return value_row(values) if values.ndim == 1 and len(values) else number_grid(pd.DataFrame(values))


def lower_triangle(cells: Sequence[str], rows: Sequence[str], headers: Sequence[str]) -> Grid:
    """What lies below the diagonal of a square matrix, whose `cells` go row by row and get one width."""
    size, width = len(rows), max(map(len, cells), default=0)
    columns = [[cells[i * size + j].rjust(width) * (i > j) for i in range(1, size)] for j in range(size - 1)]
    return Grid(rows[1:], headers[:-1], columns, align_left=True)


def missing_note(count: int) -> list[str]:
    return [f"  ({count} observation{'s' * (count > 1)} deleted due to missingness)"] if count else []


def correlation_parts(correlation: pd.DataFrame | None, decimals: int = 2) -> list[Part]:
    """The lower triangle of the coefficients' correlations."""
    if correlation is None or len(correlation) < 2:
        return []
    names, values = list(correlation.index), correlation.to_numpy().ravel().tolist()
    cells = [f"{round(value, decimals) + 0.0:.{decimals}f}" for value in values]
    return ["\nCorrelation of Coefficients:", lower_triangle(cells, names, names)]


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientSummary(TablePrintout):
    """A summary whose main table has a row for each coefficient."""

    call: str
    names: Sequence[str]
    columns: Columns
    _method_note: Sequence[str] = field(default=(), kw_only=True)  # the line that names how the errors were found

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))  # sorting a list would relabel the rows

    @property
    def aliased(self) -> pd.Series:
        """For each coefficient, whether it could not be estimated."""
        return pd.Series([cell is None for cell in next(iter(self.columns.values()))], index_of(self.names), dtype=bool)

    @property
    def coefficients(self) -> pd.DataFrame:
        """The table of the coefficients that could be estimated."""
        return self.to_frame()[~self.aliased.to_numpy()]

    @property
    def coef(self) -> pd.DataFrame:
        """A short name for `coefficients`."""
        return self.coefficients

    def to_frame(self) -> pd.DataFrame:
        """The table as it prints, with NaN in the rows of aliased coefficients."""
        return named_columns(self.columns, self.names)

    def tidy(self) -> pd.DataFrame:
        """The coefficient table as plain data, with the snake_case names of R's broom."""
        return tidy_table(self.to_frame())

    def _table_parts(self, title: str = "Coefficients:") -> list[Part]:
        if not self.names:
            return ["No Coefficients"]
        columns = self.columns
        undefined = list(next(iter(columns.values()))).count(None)
        note = f" ({undefined} not defined because of singularities)" if undefined else ""
        return [title + note, *coefficient_table(self.names, columns), *self._method_note]

    def _grids(self) -> list[Grid]:
        return [grid for grid in super()._grids() if not grid.align_left]
