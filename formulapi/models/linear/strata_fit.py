"""The fit and the summary of an analysis of variance with `Error()` strata."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ...design.design import INTERCEPT
from ...fits.fit import FormulaFit
from ...report.numbers import format_number
from ...report.printout import Part
from ...report.tables import AnovaTable, StatisticsTable
from .aov_table import Stratum, missing_lines, splits_of
from .strata import StrataModel


@dataclass(frozen=True, eq=False, repr=False)
class StrataSummary(StatisticsTable):
    """An analysis of variance table for each stratum. Index it by a stratum's name, or by a column's."""

    tables: Mapping[str, AnovaTable]
    missing_count: int

    def to_frame(self) -> pd.DataFrame:
        """The numbers of all tables, by stratum and term."""
        return pd.concat({name: table.to_frame() for name, table in self.tables.items()}, names=["stratum", "term"])

    def tidy(self) -> pd.DataFrame:
        """The tables as plain data, with a column for the stratum."""
        tables = pd.concat({name: table.tidy() for name, table in self.tables.items()}, names=["stratum"])
        return tables.reset_index("stratum").reset_index(drop=True)

    def _members(self) -> Mapping[str, AnovaTable]:
        return {prefix + name: table for prefix in ("", "Error: ") for name, table in self.tables.items()}

    def _parts(self) -> list[Part]:
        parts = [part for name, table in self.tables.items() for part in (f"\nError: {name}", *table._parts())]
        return [*parts, *missing_lines(self.missing_count)]


class StrataFit(FormulaFit):
    """The result of `aov` with `Error()` strata. Each term is tested against the residuals of its own stratum."""

    _model: StrataModel

    @property
    def coef(self) -> pd.Series:
        """The coefficients that each stratum estimates, by stratum and name."""
        names = np.array(self._model.design.column_names, object)
        found = {name: stratum.found for name, stratum in self._model.strata.items()}
        return pd.concat({name: pd.Series(each.solve(), names).iloc[each.kept] for name, each in found.items()})

    @property
    def residuals(self) -> pd.DataFrame:
        """Each row's residual in each stratum, as in R's `proj`."""
        return self._model.frame.rows.table(self._model.by_row.copy(), list(self._model.strata))[list(self._strata)]

    @property
    def df_residual(self) -> pd.Series:
        """The residual degrees of freedom of each stratum."""
        return pd.Series({name: stratum.df_residual for name, stratum in self._strata.items()})

    @property
    def sigma(self) -> pd.Series:
        """The residual standard error of each stratum."""
        return pd.Series({name: stratum.variance**0.5 for name, stratum in self._strata.items()})

    def summary(self, *, split: Any = None, expand_split: bool = True, keep_zero_df: bool = True) -> StrataSummary:
        """The analysis of variance of each stratum. The arguments are those of `AovFit.summary`."""
        splits = splits_of(self._model.design, split, expand_split)
        tables = {name: stratum.summary(splits, keep_zero_df=keep_zero_df) for name, stratum in self._strata.items()}
        return StrataSummary(tables, self._model.frame.rows.missing_count)

    def tidy(self) -> pd.DataFrame:
        """The analysis of variance as plain data."""
        return self.summary().tidy()

    def predict(self, *arguments: Any, **options: Any) -> NoReturn:
        """Refused, as in R: the strata have no coefficients in common."""
        self._model.mean_at(self._model.frame)

    @property
    def _strata(self) -> dict[str, Stratum]:
        return {name: stratum for name, stratum in self._model.strata.items() if name != INTERCEPT}

    def _parts(self) -> list[Part]:
        parts: list[Part] = [f"\nCall:\n{self.call.text()}"]
        if INTERCEPT in self._model.strata:
            parts.append(f"\nGrand Mean: {format_number(self._model.strata[INTERCEPT].found.solve()[0])}")
        for number, (name, stratum) in enumerate(self._strata.items(), 1):
            parts += [f"\nStratum {number}: {name}", *stratum.printout()]
        return [*parts, *missing_lines(self._model.frame.rows.missing_count)]
