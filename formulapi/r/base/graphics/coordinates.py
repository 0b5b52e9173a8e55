"""The many ways in which R's plots take their coordinates."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...._support.caller import caller_arguments
from ...._support.errors import FormulapiError
from ....inference.classical.samples import refuse_idle, table_given
from ....tables.levels import label_of
from ....tables.pairing import is_numbered, paired_with
from ....vectors.counts import Counts
from ..statements.formulas import FormulaVariables, is_formula
from ..statements.inputs import Named, as_frame, columns_of, is_table, pandas_array
from .pairing import for_points, in_formula
from .parameters import Parameters
from .scales import Positions, positions, scale_of


def typed_names(function: str, **given: Any) -> list[str]:
    """The arguments as the caller typed them, or else by the names of their columns."""
    typed = caller_arguments(function, tuple(given))
    own = {name: each.name if isinstance(each, pd.Series) else None for name, each in given.items()}
    return [typed.get(name) or str(own[name] or name) for name in given]


def formula_variables(
    formula: str, data: Any, subset: Any, env: Any, given: Parameters
) -> tuple[FormulaVariables, Parameters]:
    variables = FormulaVariables(formula, data, subset, env)
    return variables, given.by_point(partial(in_formula, variables=variables))


def refuse_without_formula(subset: Any) -> None:
    refuse_idle("without a formula", subset=subset is not None)


def columns_given(function: str, x: Any, y: Any, given: Parameters) -> tuple[Named, Parameters]:
    """The variables in vectors, a table, a matrix or a result with `x` and `y`, in the order of the axes."""
    x_name, y_name = typed_names(function, x=x, y=y)
    given = given.by_point(lambda name, value: for_points(name, value, x, y))
    if y is not None:
        return [(x_name, one_column(x)), (y_name, one_column(paired_with(x, y, "y")))], given
    if not is_table(x) and not isinstance(x, pd.Series) and hasattr(x, "x") and hasattr(x, "y"):
        return [("x", x.x), ("y", x.y)], given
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


def point_pairs(columns: Named, ax: Any = None) -> tuple[Positions, Positions]:
    """The first two columns, or the only one against its row numbers; on the scales of `ax`, if it is given."""
    if not columns:
        raise FormulapiError("There is nothing to draw: the table has no columns.")
    scales = [None if ax is None else scale_of(getattr(ax, axis)) for axis in ("xaxis", "yaxis")[-len(columns) :]]
    *others, up = (
        positions(name or "x", column, scale) for (name, column), scale in zip(columns, scales, strict=False)
    )
    across = others[0] if others else Positions(np.arange(1.0, len(up.values) + 1))
    if across.values.shape != up.values.shape or up.values.ndim > 1:
        raise FormulapiError(
            f"`x` and `y` must be vectors of one length, but have the shapes {across.values.shape} and "
            f"{up.values.shape}. For a line for each column, use matplot() or matlines()."
        )
    return across, up


def coordinates(
    function: str, x: Any, y: Any, data: Any, subset: Any, env: Any, ax: Any
) -> tuple[Positions, Positions, Callable[[str, Any], Any]]:
    """The points that are to be added to a plot, and a function that gives a parameter's value at each."""
    if is_formula(x):
        variables = FormulaVariables(x, table_given(y, data), subset, env)
        if len(variables.left) != 1 or len(variables.right) > 1:
            raise FormulapiError(f'{function}() needs a formula with one variable on each side, such as "y ~ x".')
        return *point_pairs(variables.right + variables.left, ax), partial(in_formula, variables=variables)
    refuse_without_formula(subset)
    columns = columns_given(function, x, y, Parameters())[0]
    if y is None and isinstance(x, pd.Series) and _names_levels(x, ax):
        columns = [("the index", [*map(label_of, x.index)]), ("x", x)]
    return *point_pairs(columns, ax), lambda name, value: for_points(name, value, x, y)


def _names_levels(series: pd.Series, ax: Any) -> bool:
    """Whether the labels are groups on the x axis, as those of the groups' means are."""
    scale, labels = scale_of(ax.xaxis), series.index
    if not scale.levels or (is_numbered(labels) and labels.name is None):
        return False
    is_known = scale.has(labels)
    return bool(is_known.all() or (is_known.any() and labels.dtype.kind == "O" and not isinstance(series, Counts)))


def one_column(given: Any) -> Any:
    """A table or matrix of one column, or of one row, as a vector."""
    if is_table(given):
        table = as_frame(given)
        given = table.iloc[:, 0] if table.shape[1] == 1 else table.to_numpy()
    return given.ravel() if isinstance(given, np.ndarray) and 1 in given.shape else given
