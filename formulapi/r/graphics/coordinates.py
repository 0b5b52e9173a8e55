"""The many ways in which R's plots take their coordinates."""

import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...caller import caller_arguments
from ...errors import FormulapiError
from ...extras import require
from ...report.figures import canvas
from ...tables.pairing import paired_with
from ...tables.values import SECONDS_PER_DAY, Factor, Times, numbers
from ..statements.counts import Counts
from ..statements.formulas import FormulaVariables, is_formula
from ..statements.inputs import Named, as_frame, columns_of, factor_of, is_table, pandas_array, value_of
from .parameters import Parameters
from .vocabulary import colour

_DATE_AXES: weakref.WeakKeyDictionary[Any, Times] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Positions:
    """Places along an axis. Those of dates are matplotlib's, and `dates` then says how a model counts them."""

    values: Floats
    dates: Times | None = None

    def mark(self, axis: Any) -> None:
        if self.dates is not None:
            canvas.date_ticks(axis, self.dates.timezone)
            _DATE_AXES[axis] = self.dates


def positions(name: str, given: Any) -> Positions:
    """A factor stands at its codes."""
    value = value_of(name, given)
    if isinstance(value, Times) and not value.is_duration:
        return Positions(value.values / SECONDS_PER_DAY + _epoch(), replace(value, values=np.empty(0)))
    if isinstance(value, Factor):
        codes = factor_of(value).codes
        return Positions(np.where(codes < 0, np.nan, codes + 1.0))
    return Positions(numbers(value))


def in_model_units(axis: Any, places: Floats) -> Floats:
    """Places along an axis as a model would count them."""
    dates = _DATE_AXES.get(axis)
    return places if dates is None else (places - _epoch()) * SECONDS_PER_DAY / dates.unit


def _epoch() -> float:
    return float(require("matplotlib.dates", "plot").date2num(np.datetime64("1970-01-01")))


def typed_names(function: str, **given: Any) -> list[str]:
    """The arguments as the caller typed them, or else by the names of their columns."""
    typed = caller_arguments(function, tuple(given))
    own = {name: each.name if isinstance(each, pd.Series) else None for name, each in given.items()}
    return [typed.get(name) or str(own[name] or name) for name in given]


def formula_variables(
    formula: str, data: Any, subset: Any, env: Any, given: Parameters
) -> tuple[FormulaVariables, Parameters]:
    """As in R, a parameter may be an expression in the data, and follows the `subset`."""
    variables = FormulaVariables(formula, data, subset, env)

    def in_rows(name: str, value: Any) -> Any:
        is_code = isinstance(value, str) and (len(value) > 1 if name == "pch" else colour(value) is None)
        return variables.evaluate(value) if is_code else variables.in_rows(name, value)

    return variables, given.by_point(in_rows)


def columns_given(function: str, x: Any, y: Any, given: Parameters) -> tuple[Named, Parameters]:
    """The variables in vectors, a table, a matrix or a result with `x` and `y`, in the order of the axes."""
    x_name, y_name = typed_names(function, x=x, y=y)
    given = given.by_point(lambda name, value: paired_with(x, value, name))
    if y is not None:
        return [(x_name, _one_column(x)), (y_name, _one_column(paired_with(x, y, "y")))], given
    if isinstance(x, tuple) and getattr(x, "_fields", ())[:2] == ("x", "y"):
        return [("x", x[0]), ("y", x[1])], given
    if isinstance(x, Mapping) and {"x", "y"} <= x.keys():
        return [("x", x["x"]), ("y", x["y"])], given
    if is_table(x):
        return columns_of(x), given
    if isinstance(x, Counts):
        places = pd.to_numeric(x.index, errors="coerce")
        return [("", np.arange(1, len(x) + 1) if places.hasnans else places), (x_name, x)], given
    if is_series_in_time(x):
        return [("Time", x.index), (x_name, x)], given
    array = pandas_array("x", x)
    return columns_of(array)[:2] if array.ndim == 2 else [(x_name, array)], given


def is_series_in_time(thing: Any) -> bool:
    return isinstance(thing, pd.Series) and isinstance(thing.index, pd.DatetimeIndex | pd.PeriodIndex)


def point_pairs(columns: Named) -> tuple[Positions, Positions]:
    """The first two columns, or the only one against its row numbers."""
    if not columns:
        raise FormulapiError("There is nothing to draw: the table has no columns.")
    *others, up = (positions(name or "x", column) for name, column in columns[:2])
    across = others[0] if others else Positions(np.arange(1.0, len(up.values) + 1))
    if across.values.shape != up.values.shape or up.values.ndim > 1:
        raise FormulapiError(
            f"`x` and `y` must be vectors of one length, but have the shapes {across.values.shape} and "
            f"{up.values.shape}. For a line for each column, use matplot() or matlines()."
        )
    return across, up


def coordinates(
    function: str, x: Any, y: Any, data: Any, subset: Any, env: Any, given: Parameters
) -> tuple[Positions, Positions, Parameters]:
    """The points that are to be added to a plot."""
    if is_formula(x):
        variables, given = formula_variables(x, y if data is None else data, subset, env, given)
        if len(variables.left) != 1 or len(variables.right) > 1:
            raise FormulapiError(f'{function}() needs a formula with one variable on each side, such as "y ~ x".')
        return *point_pairs(variables.right + variables.left), given
    columns, given = columns_given(function, x, y, given)
    return *point_pairs(columns), given


def _one_column(given: Any) -> Any:
    if not is_table(given):
        return given
    table = as_frame(given)
    return table.iloc[:, 0] if table.shape[1] == 1 else table.to_numpy()
