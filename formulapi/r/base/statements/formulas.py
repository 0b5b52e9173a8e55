"""The variables of a formula that describes no model, as in `aggregate` and `plot`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....evaluate.binder import Binder
from ....evaluate.expression import blamed_on
from ....evaluate.functions.vectors import positions
from ....evaluate.source import MemorySource
from ....evaluate.workspace import workspace_of
from ....formula.deparse import deparse, quote_name
from ....formula.nodes import DOT, Call, Name, Node, names_in
from ....formula.parser import parse_expression, parse_formula
from ....formula.terms import terms_of
from ....frame.call import written_out
from ....frame.recipe import bind_argument
from ....tables.columns import as_array
from ....tables.pairing import aligned
from ....tables.table import Table
from ....tables.values import Logical
from .inputs import Named, as_pandas, pandas_array, side_by_side


def is_formula(thing: Any) -> bool:
    return isinstance(thing, str) and "~" in thing


class FormulaVariables:
    """The columns on each side of a formula, in the rows of `subset`. Missing values stay."""

    def __init__(self, text: str, data: Any, subset: Any, env: Any) -> None:
        self._table = None if data is None else Table(data)
        self._binder = Binder(MemorySource(self._table), workspace_of(env))
        formula = parse_formula(text)
        takes_the_rest = formula.response == DOT
        formula = written_out(replace(formula, response=None) if takes_the_rest else formula, self._table)
        terms = terms_of(formula)
        used = {label for term in terms.terms for label in term}
        right = [(_name_of(node), node) for label, node in terms.variables.items() if label in used]
        left = self._rest(set(names_in(formula.predictors))) if takes_the_rest else _responses(formula.response)
        columns = side_by_side([(name, self._column(node)) for name, node in left + right])
        if not columns:
            raise FormulapiError("The formula names no variable.")
        self._size = len(columns[0][1])
        self._rows = self._picked(subset)
        self.index = (pd.RangeIndex(self._size) if self._binder.index is None else self._binder.index)[self._rows]
        picked = [(name, column[self._rows]) for name, column in columns]
        self.left: Named = picked[: len(left)]
        self.right: Named = picked[len(left) :]

    def evaluate(self, code: str) -> Any:
        """A column or further R code, in the same rows."""
        return self.in_rows(code, self._column(parse_expression(quote_name(code) if self.has_column(code) else code)))

    def labelled(self, column: Any) -> Any:
        """One of the columns as a Series, with the labels of its rows. A matrix stays as it is."""
        return pd.Series(column, self.index) if column.ndim == 1 else column

    def has_column(self, name: str) -> bool:
        return self._table is not None and name in self._table.names

    def in_rows(self, name: str, given: Any) -> Any:
        """If `given` has a value for each row of the data, those of the subset."""
        if not pd.api.types.is_list_like(given) or isinstance(given, dict) or len(given) != self._size:
            return given
        if (index := self._binder.index) is not None:
            given = aligned(given, index, name, "column")
        return pandas_array(name, given)[self._rows]

    def _rest(self, used: set[str]) -> list[tuple[str, Node]]:
        if self._table is None:
            raise FormulapiError("The `.` stands for columns of the data, so pass `data`.")
        return [(name, Name(name)) for name in self._table.names if name not in used]

    def _column(self, node: Node) -> Any:
        if self._table is not None and isinstance(node, Name) and _name_of(node) in self._table.names:
            return pandas_array(_name_of(node), self._table.column(_name_of(node)))
        with blamed_on(deparse(node)):
            return as_array(as_pandas(self._binder.value_of(node)))

    def _picked(self, subset: Any) -> Any:
        if (bound := bind_argument(self._binder, "subset", subset)) is None:
            return slice(None)
        with blamed_on("subset"):
            value = self._binder.source.whole(bound)
            return positions(Logical(np.nan_to_num(value.values)) if isinstance(value, Logical) else value, self._size)


def _name_of(node: Node) -> str:
    return node.text if isinstance(node, Name) else deparse(node)


def _responses(node: Node | None) -> list[tuple[str, Node]]:
    if isinstance(node, Call) and node.function == "cbind":
        return [(argument.name or _name_of(argument.value), argument.value) for argument in node.arguments]
    return [] if node is None else [(_name_of(node), node)]
