"""Arranges a table of estimates for the figures, which take plain arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats, Integers
from ...errors import FormulapiError
from ...report.figures import canvas
from ...report.figures.means import Intervals, plot_intervals
from .estimates import Estimates
from .table import MeansTable

MOST_PANELS = 24
_MOST_INTERVALS = 500  # in a panel


def intervals_of(estimates: Estimates) -> tuple[MeansTable, Floats]:
    """The table, and its estimates, lower and upper bounds in three columns."""
    table = replace(estimates, has_intervals=True, has_tests=False).table()
    centre, _, _, lower, upper = table._columns.values()
    return table, np.column_stack([centre, lower, upper])


def labels_of(table: MeansTable, names: Sequence[str], rows: Integers, with_names: bool = False) -> list[str]:
    texts = replace(table, _columns={}, _estimate=None)._texts(digits=4)
    return [", ".join(f"{name} = " * with_names + texts[name][row].strip() for name in names) for row in rows]


def check_panel_count(count: int) -> None:
    if count > MOST_PANELS:
        raise FormulapiError(f"The figure would have {count:,} panels; the limit is {MOST_PANELS}. Ask for fewer.")


def draw_intervals(estimates: Estimates, ax: Any) -> Any:
    groups, names = estimates.groups(), estimates.primary
    check_panel_count(len(groups))
    if max(map(len, groups)) > _MOST_INTERVALS:
        raise FormulapiError(
            f"A panel has room for {_MOST_INTERVALS} intervals. Split them with `by`, or ask for fewer."
        )
    table, numbers = intervals_of(estimates)
    titles = labels_of(table, estimates.by, np.array([rows[0] for rows in groups]), with_names=True)
    labels = labels_of(table, names, np.arange(len(estimates)))
    panels = [
        Intervals(title, [labels[row] for row in rows], numbers[rows])
        for title, rows in zip(titles, groups, strict=True)
    ]
    heading = str(table._estimate)
    reference = {"estimate": 0.0, "AME": 0.0, "ratio": 1.0, "odds.ratio": 1.0}.get(heading)
    adjusted = next((note.split()[2] for note in table._notes if note.startswith("Conf-level")), None)
    interval = f"{canvas.percent(estimates.level)} confidence interval" + (f" ({adjusted})" if adjusted else "")
    return plot_intervals(panels, f"{heading}, with {interval}", ", ".join(names), reference, ax)
