"""The result of a single test, which prints as R's `htest`."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .._support.errors import escaped
from .layout import Grid, named_vector
from .numbers import format_number, format_numbers, format_p_values, missing_as_na
from .printout import Part, TablePrintout

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
_WRAP = 71


@dataclass(frozen=True, eq=False, repr=False)
class HypothesisTest(TablePrintout):
    """A test's result. It prints as R does, and its numbers are attributes.

    Attributes
    ----------
    statistic : float or None
    p_value : float
    parameter : float, Series or None
        The degrees of freedom. Like `estimate` and `null_value`, a Series if there are several.
    estimate, null_value : float, Series or None
    conf_int : tuple or None
        The lower and upper bound, at `conf_level`.
    stderr : float or None
    method, data_name, alternative : str
    """

    method: str
    data_name: str
    statistic_name: str
    statistic: float | None
    p_value: float
    parameter: float | pd.Series | None = None
    alternative: str | None = None
    null_name: str | None = None
    null_value: float | pd.Series | None = None
    estimates: Mapping[str, float] = field(default_factory=dict)
    conf_int: tuple[float, float] | None = None
    conf_level: float | None = None
    stderr: float | None = None
    parameter_name: str = "df"

    @property
    def estimate(self) -> Any:
        """The estimate, or a Series of each group's."""
        return pd.Series(self.estimates) if len(self.estimates) > 1 else next(iter(self.estimates.values()), None)

    def tidy(self) -> pd.DataFrame:
        """One row with the columns of R's broom."""
        row: dict[str, Any] = {"estimate": self.estimate}
        if len(self.estimates) > 1:
            row = {f"estimate{place}": value for place, value in enumerate(self.estimates.values(), 1)}
            if self.stderr is not None:  # it is that of their difference
                row = {"estimate": row["estimate1"] - row["estimate2"], **row}
        row |= {"statistic": self.statistic, "p_value": self.p_value}
        if isinstance(self.parameter, pd.Series):
            row |= {name.replace("denom", "den").replace(" ", "_"): df for name, df in self.parameter.items()}
        else:
            row["parameter"] = self.parameter
        row |= dict(zip(("conf_low", "conf_high"), self.conf_int or (), strict=False))
        row |= {"method": self.method, "alternative": self.alternative}
        return pd.DataFrame([{name: value for name, value in row.items() if value is not None}])

    def to_frame(self) -> pd.DataFrame:
        """The test's numbers in one row, unrounded."""
        return pd.DataFrame([self._results() | {"p-value": self.p_value} | self._findings()], [self.method])

    def _results(self) -> dict[str, float]:
        return ({} if self.statistic is None else {self.statistic_name: self.statistic}) | self._parameters()

    def _parameters(self) -> dict[str, float]:
        if isinstance(self.parameter, pd.Series):
            return dict(self.parameter)
        return {} if self.parameter is None else {self.parameter_name: self.parameter}

    def _findings(self) -> dict[str, float]:
        names = [f"{side} {format_number(100 * (self.conf_level or 0))}%" for side in ("lower", "upper")]
        return {**self.estimates, **dict(zip(names, self.conf_int or (), strict=False))}

    def _cells(self) -> dict[str, str]:
        cells = {name: format_number(value, 5) for name, value in self._results().items()}
        parameters = self._parameters()
        cells |= zip(parameters, map(str.strip, format_numbers(missing_as_na([*parameters.values()]), 5)), strict=True)
        return cells | {"p-value": format_p_values([self.p_value], 4)[0]}

    def _grids(self) -> list[Grid]:
        cells = self._cells() | {name: format_number(value) for name, value in self._findings().items()}
        return [Grid([self.method], list(cells), [[cell] for cell in cells.values()])]

    def _parts(self) -> list[Part]:
        results = ", ".join(f"{name} {'= ' * (cell[0] != '<')}{cell}" for name, cell in self._cells().items())
        lines: list[Part] = ["\n\t" + "\n\t".join(textwrap.wrap(self.method, _WRAP, break_on_hyphens=False)) + "\n"]
        lines += [f"data:  {escaped(self.data_name)}"]
        lines += textwrap.wrap(results, _WRAP, break_on_hyphens=False)
        if self.alternative is not None:
            claim = self.alternative
            if self.null_name is not None:
                claim = f"true {self.null_name} is {_RELATIONS[claim]} {format_number(self.null_value)}"
            lines.append(f"alternative hypothesis: {escaped(claim)}")
        if isinstance(self.null_value, pd.Series):
            lines += ["null values:", named_vector(list(self.null_value.index), format_numbers(list(self.null_value)))]
        if self.conf_int is not None and self.conf_level is not None:
            lines.append(f"{format_number(100 * self.conf_level)} percent confidence interval:")
            lines.append(" " + " ".join(format_numbers(self.conf_int)))
        if self.estimates:
            lines.append("sample estimates:")
            lines.append(named_vector(list(self.estimates), format_numbers(list(self.estimates.values()))))
        return [*lines, ""]
