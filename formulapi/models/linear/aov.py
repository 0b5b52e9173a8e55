"""Analysis of variance: a linear model that prints by term rather than by coefficient."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...design.design import INTERCEPT
from ...design.prepare import prepare
from ...frame.call import record
from ...inference.anova.sequential import sequential_anova
from ...report.layout import Grid, pad_right, width_of
from ...report.numbers import format_number, format_numbers, zap_small
from ...report.printout import Part
from ...report.summaries import missing_note
from ...report.tables import AnovaTable, statistics_table
from ...solve.linear.aliasing import DEFAULT_TOLERANCE
from .fit import LinearFit
from .model import LinearModel


def aov(
    formula: str,
    data: Any = None,
    *,
    contrasts: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str | None = None,
    tol: float = DEFAULT_TOLERANCE,
    env: Mapping[str, Any] | None = None,
) -> "AovFit":
    """Fit an analysis of variance, as R's `aov` does. The arguments are those of `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.aov("weight ~ group", fp.data("PlantGrowth")).summary()
                Df Sum Sq Mean Sq F value Pr(>F)
    group        2  3.766  1.8832   4.846 0.0159 *
    Residuals   27 10.492  0.3886
    ---
    Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1
    """
    call = record(aov, locals())
    return AovFit(LinearModel.estimate(call, *prepare(call)))


@dataclass(frozen=True, eq=False, repr=False)
class AovSummary(AnovaTable):
    """The analysis of variance table in the layout of R's `summary.aov`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.aov("weight ~ group", fp.data("PlantGrowth")).summary()["Df"].tolist()
    [2.0, 27.0]
    """

    least_label_width: int = 0
    missing_count: int = 0

    def _parts(self) -> list[Part]:
        rows = [pad_right(row, self.least_label_width) for row in self.rows]
        table = statistics_table(rows, self.columns, 4, statistics=["F value"], zapped=["Df", "Sum Sq", "Mean Sq"])
        return [*table, *(note.strip(" ()") for note in missing_note(self.missing_count))]


class AovFit(LinearFit):
    """The result of `aov`: a linear model whose `summary` and `tidy` are by term.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.aov("weight ~ group", fp.data("PlantGrowth")).tidy()["term"].tolist()
    ['group', 'Residuals']
    """

    def summary(self) -> AovSummary:  # type: ignore[override]
        """The sequential analysis of variance."""
        table, design = sequential_anova(self._model), self._model.predictor.design
        shown = [label for label in table.rows if label != "Residuals" or self.df_residual]
        headers = list(table.columns)[: None if self.df_residual else 3]
        columns = {header: table.columns[header][: len(shown)] for header in headers}
        width = width_of(INTERCEPT) * design.has_intercept
        return AovSummary("", shown, columns, least_label_width=width, missing_count=self._model.totals.missing)

    def tidy(self) -> pd.DataFrame:  # type: ignore[override]
        """The analysis of variance as plain data."""
        return self.summary().tidy()

    def _parts(self) -> list[Part]:
        table = self.summary()
        sums = format_numbers(zap_small(table.columns["Sum Sq"], 7))
        cells = [[total, format_number(df)] for total, df in zip(sums, table.columns["Df"], strict=True)]
        error = [f"Residual standard error: {format_number(self.sigma)}"] if self.df_residual else []
        return [
            f"Call:\n   {self.call.text()}\n\nTerms:",
            Grid(["Sum of Squares", "Deg. of Freedom"], table.rows, cells),
            "",
            *error,
            *self._balance_lines(),
            *(note.strip(" ()") for note in missing_note(self._model.totals.missing)),
        ]

    def _balance_lines(self) -> list[str]:
        found = self._model.predictor.factorization
        if found.rank <= self._model.predictor.design.has_intercept:
            return []
        columns = found.shifts.original_columns(found.triangle)[:, found.kept]
        upper = np.abs(np.linalg.qr(columns, mode="r"))
        is_balanced = np.triu(upper, 1).sum() <= 1e-8 * np.trace(upper)
        lost = [f"{found.width - found.rank} out of {found.width} effects not estimable"] * (found.rank < found.width)
        return [*lost, f"Estimated effects {'are balanced' if is_balanced else 'may be unbalanced'}"]
