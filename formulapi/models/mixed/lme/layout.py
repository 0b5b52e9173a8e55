"""The random effects' covariances, level by level, as nlme prints them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ...._support.pandas_objects import named_table
from ....design.design import INTERCEPT
from ....formula.deparse import deparse
from ....report.abbreviation import abbreviated
from ....report.layout import Grid
from ....report.numbers import format_numbers
from ....report.printout import Part
from ..results import VarianceComponents, correlations_of
from .model import LmeModel
from .reading import Level, levels_in


def nested_name(level: Level) -> str:
    return " %in% ".join(map(deparse, level.groups[::-1]))


@dataclass(frozen=True, eq=False, repr=False)
class LevelVariances(VarianceComponents):
    """The covariance matrix of each level's effects, from the outermost in."""

    _levels: Sequence[Level]

    @classmethod
    def of(cls, model: LmeModel) -> "LevelVariances":
        levels, tables = levels_in(model.call.arguments["random"]), {}
        pairs = list(zip(model.random.in_order(), model.covariances(), strict=True))
        written = [INTERCEPT, *(name for part in model.design.parts.values() for name in part.column_names)]
        for level in levels:
            own = [(term, x) for term, x in pairs if len(term.grouping.variables) == len(level.groups)]
            own.sort(key=lambda pair: written.index(pair[0].names[0]))  # lme4's order may be the reverse
            names = [name for term, _ in own for name in term.names]
            tables[level.name] = named_table(linalg.block_diag(*(x for _, x in own)), names)
        return cls(tables, model.sigma * model.sigma_ratio(model.error_parameters), levels)

    def _cells(self, level: Level) -> tuple[list[str], list[float], list[list[str]]]:
        """A level's rows, their variances, and the columns of their correlations. The last has the residual too."""
        table, is_last = self._tables[level.name], level is self._levels[-1]
        names, values = list(table.index), table.to_numpy()
        lower = np.tril(correlations_of(values).round(3), -1) + 0.0
        texts = np.reshape(format_numbers(lower.ravel().tolist()), values.shape)
        columns = [
            [header, *[""] * b, *texts[b + 1 :, b], *[""] * is_last]
            for b, header in enumerate([] if level.is_diagonal else abbreviated(names, 6)[:-1])
        ]
        return names + ["Residual"] * is_last, [*values.diagonal(), *[(self.sigma or 0) ** 2] * is_last], columns

    def effects_parts(self) -> list[Part]:
        """As a fit and its summary show them."""
        parts: list[Part] = ["\nRandom effects:"]
        for level in self._levels:
            names, variances, columns = self._cells(level)
            deviations = format_numbers(np.sqrt(variances).tolist())
            parts.append(f" Formula: ~{deparse(level.effects)} | {nested_name(level)}")
            if columns:
                parts.append(" Structure: General positive-definite, Log-Cholesky parametrization")
                headers = ["StdDev", "Corr", *[""] * (len(columns) - 1)]
                parts.append(Grid(names, headers, [deviations, *columns], align_left=True))
            else:
                parts += [" Structure: Diagonal"] * (len(self._tables[level.name]) > 1)
                parts.append(Grid(["StdDev:"], names, [format_numbers([each**0.5]) for each in variances]))
            parts.append("")
        return parts

    def _parts(self) -> list[Part]:
        rows: list[list[str]] = []
        for level in self._levels:
            names, variances, columns = self._cells(level)
            matrix = f"{'pdDiag' if level.is_diagonal else 'pdLogChol'}({deparse(level.effects)})"
            rows.append([f"{level.name} =", matrix])
            numbers = format_numbers(variances), format_numbers(np.sqrt(variances).tolist())
            rows += map(list, zip(names, *numbers, *columns, strict=True))
        title: list[Part] = [" ".join(rows.pop(0)) + " "] if len(self._levels) == 1 else []
        width = max(map(len, rows))
        labels, *cells = zip(*(row + [""] * (width - len(row)) for row in rows), strict=True)
        return [
            *title,
            Grid(labels, ["Variance", "StdDev", "Corr", *[""] * width][: width - 1], cells, align_left=True),
        ]
