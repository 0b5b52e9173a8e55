"""The models that a stepwise search went through."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import pandas as pd

from ..._support.errors import FormulapiError
from ...formula.deparse import wrapped
from ...protocols import TermSubsets
from ...report.layout import Grid
from ...report.numbers import format_numbers, missing_as_na
from ...report.printout import Part, TablePrintout


class Stage(NamedTuple):
    change: str
    formula: str
    df_residual: float
    deviance: float
    criterion: float

    @classmethod
    def of(cls, change: str, model: TermSubsets, criterion: float) -> Self:
        return cls(change, wrapped(model.call.formula), model.df_residual, model.as_submodel().deviance, criterion)


@dataclass(frozen=True, eq=False, repr=False)
class StepPath(TablePrintout):
    """The `anova` of a fit from `step`: a row for each step. Called, it is the fit's own `anova`."""

    _fit: Any
    _stages: Sequence[Stage]
    _as_mass: bool  # in the layout of stepAIC

    @property
    def aic(self) -> pd.Series:
        """The criterion after each step."""
        return self["AIC"]

    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""
        changes, _, dfs, deviances, scores = zip(*self._stages, strict=True)
        steps = [after - before for before, after in itertools.pairwise(dfs)]
        columns = {
            "Step": changes,
            "Df": [float("nan"), *(map(abs, steps) if self._as_mass else steps)],
            "Deviance": pd.Series(deviances).diff().abs().to_numpy(),
            "Resid. Df": dfs,
            "Resid. Dev": deviances,
            "AIC": scores,
        }
        return pd.DataFrame(columns, range(1, len(dfs) + 1))

    def __call__(self, *others: Any, **options: Any) -> Any:
        if "anova" not in dir(self._fit):
            raise FormulapiError(f"A {type(self._fit).__name__} has no anova. Use partial_anova.")
        return self._fit.anova(*others, **options)

    def _parts(self) -> list[Part]:
        table = self.to_frame()
        numbers = [format_numbers(missing_as_na(table[name].tolist())) for name in table.columns[1:]]
        cells = [["" if self._as_mass and text.strip() == "NA" else text for text in column] for column in numbers]
        grid = Grid([str(row) for row in table.index], list(table.columns), [table["Step"].tolist(), *cells])
        models = f"Initial Model:\n{self._stages[0].formula}\n\nFinal Model:\n{self._stages[-1].formula}\n\n"
        return [f"Stepwise Model Path \nAnalysis of Deviance Table\n\n{models}", grid] if self._as_mass else [grid]


def with_path(fit: Any, stages: Sequence[Stage], as_mass: bool = False) -> Any:
    """A copy of the fit whose `anova` is the path. R has both `fit$anova` and `anova(fit)`, which port to one name."""
    plain, shown = replace(fit), replace(fit)
    vars(shown)["anova"] = StepPath(plain, stages, as_mass)
    return shown
