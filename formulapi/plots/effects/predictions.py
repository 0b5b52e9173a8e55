"""Adjusted predictions as ggeffects lays them out: an effect display with other factors at their first level."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._support.errors import FormulapiError
from ...frame.raw_columns import RawColumn, as_data, shown
from ...inference.means.grid.reference import predictor_named, raw_columns, reference_grid, values_by_name
from ...inference.means.scales import ScaleType, is_transformed
from ...protocols import Termwise, model_of
from ...report.layout import Grid
from ...report.printout import Part
from ...report.tables import StatisticsTable
from ...tables.text_numbers import PLAIN_NUMBER
from ...tables.values import numbers, take
from .displays import Effects, effect_displays
from .traces import plot_traces

_ROLES = ("x", "group", "facet")
_TIDY_NAMES = {"predicted": "estimate", "std.error": "std_error", "conf.low": "conf_low", "conf.high": "conf_high"}
_MOST_OWN_VALUES = 25
_MOST_IN_RANGE = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class AdjustedPredictions(StatisticsTable):
    """The result of R's `ggpredict`. As there, `std.error` is on the scale of the linear predictor."""

    _effects: Effects
    _held: str

    def to_frame(self) -> pd.DataFrame:
        """The numbers in ggeffects's columns, sorted by `x`."""
        (display,) = self._effects._displays.values()
        found, table = self._effects.to_frame(), display.table
        roles = {role: found[name] for role, name in zip(_ROLES, display.names, strict=False)}
        for name in table.axes.keys() - set(display.names) - {"1"}:  # the classes, or a nested factor's parent
            roles[name] = found[name]
        numbers = {"predicted": found["fit"], "std.error": table.combinations.errors, "conf.low": found["lower"]}
        frame = pd.DataFrame({"x": roles.pop("x"), **numbers, "conf.high": found["upper"], "group": "1", **roles})
        return frame.iloc[np.lexsort([table.codes[name] for name in reversed(display.names)])].reset_index(drop=True)

    def tidy(self) -> pd.DataFrame:
        """The table with the snake_case names of R's broom."""
        return self.to_frame().rename(columns=_TIDY_NAMES)

    def plot(self, ax: Any = None) -> Any:
        """Draw the first term along the axis, the second in colours and the third in panels; return the figure."""
        (display,) = self._effects._displays.values()
        model = display.table.combinations.basis.model
        x = raw_columns(model.frame.counted(), model.frame.recipe.variables.values()).get(
            display.names[0], display.traces.x
        )
        if x.name == display.traces.x.name:
            return plot_traces([display.traces], ax)
        return plot_traces([display.traces._replace(estimates=replace(display.table, by=display.names[2:]), x=x)], ax)

    def _parts(self) -> list[Part]:
        (display,) = self._effects._displays.values()
        table = replace(display.table, by=display.names[1:], averaged=()).table()
        return [
            f"# Predicted values of {display.traces.y_label}\n",
            *table._parts(),
            *[f"Adjusted for: {self._held}"] * bool(self._held),
        ]

    def _grids(self) -> list[Grid]:
        return self._effects._grids()


def adjusted_predictions(
    fit: Any, terms: Any, held: Any, back_transform: bool, level: float, vcov: Any
) -> AdjustedPredictions:
    model = model_of(fit, Termwise, "ggpredict")
    grid = reference_grid(model.design, model.frame, held, np.mean, followed=None)
    columns = raw_columns(grid.frame, [*grid.variables.values(), *grid.offsets.values()])
    at, names = {predictor_named(name, columns, "condition"): value for name, value in values_by_name(held).items()}, []
    for term in terms if isinstance(terms, list | tuple) else [terms]:
        name, _, values = str(term).partition("[")
        names.append(name := predictor_named(name.strip(), columns, "terms"))
        column, is_first = columns[name], not names[:-1]
        if values or not (column.is_discrete or is_first):
            at[name] = _values(column, values.strip(" ]") or ("meansd" if column.distinct_count > 5 else "all"))
        elif not column.is_discrete and column.distinct_count <= _MOST_OWN_VALUES:
            at[name] = _values(column, "all")
    if not 0 < len(set(names)) == len(names) <= len(_ROLES):
        raise FormulapiError("`terms` must name one, two or three different predictors.")
    type: ScaleType = "original" if back_transform and is_transformed(model) else "response"
    found = effect_displays(fit, [names], at, 10, "reference", type, level, vcov, at_point=True)
    others = [f"{name} = {shown(take(axis.values, slice(1)))}" for name, axis in grid.axes.items() if name not in names]
    return AdjustedPredictions(replace(found, _heading=""), ", ".join(others))


def _values(column: RawColumn, text: str) -> Any:
    if text == "all":
        return as_data(take(column.value, column.level_rows()))
    if text in ("meansd", "minmax") and not column.is_discrete:
        seen = numbers(column.value)[column.known]
        return [seen.min(), seen.max()] if text == "minmax" else seen.mean() + np.array([-1, 0, 1]) * seen.std(ddof=1)
    if ends := re.fullmatch(r"(-?\d+)\s*:\s*(-?\d+)", text):
        if not 0 <= int(ends[2]) - int(ends[1]) < _MOST_IN_RANGE:
            raise FormulapiError(f"The range [{text:.60}] must rise, by less than {_MOST_IN_RANGE:,}.")
        return np.arange(int(ends[1]), int(ends[2]) + 1)
    items = [item.strip() for item in text.split(",")]
    is_numeric = isinstance(column.value, np.ndarray) and all(map(PLAIN_NUMBER.fullmatch, items))
    return list(map(float, items)) if is_numeric else items
