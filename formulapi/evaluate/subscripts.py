"""R's subscripts inside a formula: `x[-1]`, `m[, 2]`, `d$x` and `d[["x"]]`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Integers
from .._support.errors import BadValueError, listing
from ..formula.deparse import deparse
from ..formula.nodes import EMPTY, Index, Name, Node
from ..tables.advice import unknown_name
from ..tables.table import Table
from ..tables.values import Factor, Matrix, Value, length, take
from .expression import Apply, Bound, Constant
from .functions.parameters import texts
from .functions.vectors import positions
from .workspace import Workspace

Evaluator = Callable[[Node], Value]


def table_part(node: Index, workspace: Workspace, value_of: Evaluator) -> Any:
    """The columns that `node` picks from one of the caller's tables, or None if its target is no table."""
    data = workspace.variable(node.target.text) if isinstance(node.target, Name) else None
    if isinstance(node.target, Index):  # as in d[d$g == 1, ]$y
        data = table_part(node.target, workspace, value_of)
    if not isinstance(data, dict) and not hasattr(data, "columns"):
        return None
    table = Table(data, deparse(node.target))
    rows, columns = _rows_and_columns(node, by_column=True)
    if columns != EMPTY and isinstance(wanted := value_of(columns), Factor):
        for name in texts(wanted, "column"):
            if name not in table.keys:
                raise unknown_name(name, table)
    part = table.to_pandas() if not isinstance(table.source, pd.DataFrame) else table.source
    names = [str(name) for name in part.columns]
    part = part.iloc[_picked(rows, [""] * len(part), value_of), _picked(columns, names, value_of)]
    return part.iloc[:, 0] if part.shape[1] == 1 else part


def subscripted(node: Index, value_of: Evaluator) -> Value:
    """The elements of a vector or matrix that `node` picks."""
    target = value_of(node.target)
    if node.bracket == "$" or len(node.subscripts) != (2 if isinstance(target, Matrix) else 1):
        raise BadValueError("the subscript does not fit: a vector takes x[i], a matrix m[i, j], a table d$x.")
    rows, columns = _rows_and_columns(node, by_column=False)
    picked = take(target, _picked(rows, [""] * length(target), value_of))
    return (
        picked_columns(Constant(picked), picked, columns, value_of).compute(picked)
        if isinstance(picked, Matrix)
        else picked
    )


def picked_columns(matrix: Bound, like: Value, subscript: Node, value_of: Evaluator) -> Apply:
    """R's `matrix[, subscript]`, which works row by row."""
    if not isinstance(like, Matrix):
        raise BadValueError("only a matrix or a table has columns to pick.")
    places = _picked(subscript, like.names or [""] * like.values.shape[1], value_of)
    if not 0 < len(places) <= like.values.shape[1]:
        raise BadValueError("the subscript picks no column, or more than there are.")
    names = like.names and tuple(like.names[place] for place in places)
    return Apply("columns", (matrix,), (tuple(places.tolist()), names))


def _rows_and_columns(node: Index, by_column: bool) -> tuple[Node, Node]:
    if len(node.subscripts) > 2:
        raise BadValueError("a table takes at most two subscripts.")
    if len(node.subscripts) == 2:
        return node.subscripts[0], node.subscripts[1]
    return (EMPTY, node.subscripts[0]) if by_column else (node.subscripts[0], EMPTY)


def _picked(subscript: Node, names: Sequence[str], value_of: Evaluator) -> Integers:
    if subscript == EMPTY:
        return np.arange(len(names))
    index = value_of(subscript)
    if not isinstance(index, Factor):
        return positions(index, len(names))
    wanted = texts(index, "subscript")
    if unknown := [name for name in wanted if not name or name not in names]:
        raise BadValueError(f"there is nothing named {listing(unknown)} to pick.")
    return np.array([names.index(name) for name in wanted], int)
