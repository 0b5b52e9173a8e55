"""The groups of rows that `by` names. Each learns its own knots, means and levels, as a table of its own would."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support.arrays import Flags, Integers
from ..._support.errors import FormulapiError, listing
from ...design.prepare import Reading
from ...design.variables import suffixes_of
from ...evaluate.binder import Binder
from ...evaluate.expression import Bound, Column, columns_in, empty_like
from ...evaluate.functions.statistics import GroupedSource, RefusedGroupsError
from ...evaluate.source import MemorySource
from ...evaluate.workspace import Workspace
from ...formula import nodes
from ...formula.deparse import as_expression, deparse, quote_name
from ...formula.parser import parse_expression, parse_formula
from ...formula.terms import expand_dot, with_every_predictor
from ...frame.call import ModelCall
from ...frame.frame import Frame, fetch
from ...tables.columns import as_array
from ...tables.levels import as_factor
from ...tables.pairing import Role, aligned
from ...tables.table import Table
from ...tables.values import Factor, Logical, Matrix, Times, Value, length, numbers, take
from .across_rows import ROW_ARGUMENTS, learners, learns_only_bases, used_as_columns
from .batches import by_owner
from .members import Members
from .names import GroupNames, factor_of, refuse_merged


@dataclass(frozen=True, eq=False)
class Groups(Members):
    names: GroupNames
    owners: Integers  # the group of each row, or -1
    variables: dict[str, Any]  # the caller's that have a value for each row
    arguments: dict[str, Any]  # those that have

    noun, share_rows = "group", False

    @classmethod
    def of(cls, call: ModelCall) -> Self:
        by, table = call.arguments["by"], call.table
        by = list(dict.fromkeys(map(str, by))) if isinstance(by, list | tuple) else [by]
        if table is None or not by or len(by) > len(table.names) or not all(isinstance(name, str) for name in by):
            raise FormulapiError('`by` names columns of `data`, as in by="g" or by=["g", "h"].')
        factors = [factor_of(table, name) for name in by]
        codes, owners = np.array([factor.codes for factor in factors]), np.zeros(len(table.index), int)
        is_known = (codes >= 0).all(axis=0)
        if not is_known.any():
            raise FormulapiError(f"No rows are left to fit: none has a value of {listing(by)}.")
        if not is_known.all() and "fail" in str(call.arguments["na_action"]):
            raise FormulapiError(f"There are missing values in {listing(by)}, and na_action is na.fail. Drop the rows.")
        owners[~is_known] = -1
        for name, factor in zip(by, factors, strict=True):
            refuse_merged(table, name, factor)
            owners[is_known] = pd.factorize((owners * len(factor.levels) + factor.codes)[is_known], sort=True)[0]
        examples = np.zeros(owners.max() + 1, int)
        examples[owners[is_known]] = np.flatnonzero(is_known)
        names = GroupNames(by, [factor.levels for factor in factors], codes[:, examples])
        keys = table.part(by, examples, pd.RangeIndex(len(examples))).to_pandas()
        others = [name for name in table.names if name not in by]
        call = replace(call, formula=with_every_predictor(expand_dot(parse_formula(call.arguments["formula"]), others)))
        read = [name for node in call.code() for name in nodes.names_in(node) if name not in table.keys]
        variables = _by_row({name: call.workspace.variable(name) for name in read}, table, "column")
        variables = {name: variables[name] for name in used_as_columns(call, table, variables)}
        role: Role = "argument" if table.has_labels else "unlabelled argument"
        arguments = _by_row({name: call.arguments[name] for name in ROW_ARGUMENTS}, table, role)
        return cls(call, keys, names.labels(), table.index, names, owners, variables, arguments)

    @cached_property
    def _sizes(self) -> Integers:
        return np.bincount(self.owners + 1)[1:]

    @cached_property
    def _rows(self) -> list[Integers]:
        order, ends = by_owner(self.owners), np.cumsum(np.bincount(self.owners + 1)).tolist()
        return [order[start:end] for start, end in itertools.pairwise(ends)]

    def _rows_of(self, members: Integers) -> Integers:
        return np.concatenate([self._rows[member] for member in members.tolist()])

    def chunks(self) -> list[Integers]:
        return [np.arange(len(self.labels))]

    def positions(self, member: int, frame: Frame) -> Integers:
        _refuse_positions(frame)
        return self._rows[member]

    def call_of(self, member: int) -> ModelCall:
        table, rows, names = self.call.table, self._rows[member], self.names
        assert table is not None
        is_pandas = isinstance(table.source, pd.DataFrame)
        own = Table(table.source.take(rows)) if is_pandas else table.part(table.names, rows, self.index[rows])
        values = (nodes.String(levels[code]) for levels, code in zip(names.levels, names.codes[:, member], strict=True))
        tests = (f"{quote_name(name)} == {deparse(value)}" for name, value in zip(names.variables, values, strict=True))
        data = nodes.Call(
            "subset", tuple(map(nodes.Argument, [nodes.Name(table.name), parse_expression(" & ".join(tests))]))
        )
        shown = {**self.call.shown, "data": data, "formula": as_expression(self.call.formula)}
        return replace(self._call_on(own, rows), shown={name: node for name, node in shown.items() if name != "by"})

    def _call_on(self, table: Table, rows: Integers) -> ModelCall:
        changes = {"data": table, "env": self._workspace(rows), "by": None, "formula": deparse(self.call.formula)}
        return replace(self.call, arguments={**self.call.arguments, **_taken(self.arguments, rows), **changes})

    def _workspace(self, rows: Integers) -> Workspace:
        old = self.call.workspace
        return Workspace(old.env, {**old.read, **_taken(self.variables, rows)}, old.functions)

    @cached_property
    def _table(self) -> Table:
        """The columns that the call reads, as plain arrays."""
        table = self.call.table
        assert table is not None
        read = {name for node in self.call.code() for name in nodes.names_in(node)}
        return table.part([name for name in table.keys if name in read], np.arange(len(self.index)), self.index)

    def frame_of(self, members: Integers, reading: Reading) -> tuple[Frame, Integers]:
        is_all = len(members) == len(self.labels) and self.owners.min() >= 0
        rows = np.arange(len(self.index)) if is_all else self._rows_of(members)
        table = self._table if is_all else self._table.part(self._table.names, rows, self.index[rows])
        call, owners, source = self._call_on(table, rows), self.owners[rows], MemorySource(table)
        fixed: dict[str, Bound] = {}
        for node in learners(call, {*table.keys, *self.variables}):
            value, is_alike = self._learned(node, members, rows)
            source.reader.beside[label := deparse(node)], owners = value, np.where(is_alike, owners, -1)
            fixed[label] = Column(label, empty_like(value), is_computed=True)
        frame = reading.frame(call, Binder(source, call.workspace, fixed))
        _refuse_positions(frame)
        known = {*fixed, *(f"({name})" for name in self.arguments)}
        bounds = [*frame.recipe.labelled().values(), *filter(None, [frame.recipe.subset])]
        if frame.recipe.learned or any(c.is_computed and c.name not in known for b in bounds for c in columns_in(b)):
            return frame, np.full(len(frame), -1)
        owners = owners if frame.rows.positions is None else owners[frame.rows.positions]
        if is_all:
            return frame, owners
        return _in_whole_table(frame, rows, self.index), owners

    def _learned(self, node: nodes.Node, members: Integers, rows: Integers) -> tuple[Value, Flags]:
        """The variable as each group gives it on its own, and the rows in which it is of the usual kind."""
        whole, found = MemorySource(self._table), None
        columns = {name: whole.column(name) for name in nodes.names_in(node) if name in self._table.keys}

        def value_in(source: MemorySource, own: Integers) -> Value | None:
            with suppress(FormulapiError):  # a table for each group would cost as much as learning
                source.reader.beside.update({name: whole.reader.raw(name, own) for name in columns})
                value = Binder(source, self._workspace(own), columns).value_of(node)
                return value if length(value) == len(own) and not isinstance(value, Times) else None
            return None

        while len(members) and learns_only_bases(node, self.call, {*columns, *self.variables}):
            try:
                found = value_in(GroupedSource(self._sizes[members]), self._rows_of(members))
                break
            except RefusedGroupsError as refusal:
                members = members[~np.broadcast_to(refusal.args[0], len(members))]
        if found is None:
            each = {member: value_in(MemorySource(None), self._rows[member]) for member in members}
            members, found = _joined({member: value for member, value in each.items() if value is not None}, node)
        places, used = np.full(len(self.index), -1), self._rows_of(members)
        places[used] = np.arange(len(used))
        return take(found, places := places[rows]), places >= 0


def _joined(values: dict[int, Value], node: nodes.Node) -> tuple[Integers, Value]:
    """The groups whose value is of the usual kind, and their values in turn."""
    if not values:
        raise FormulapiError(f"No group has a value of `{deparse(node)}` for each row.")
    kinds = pd.Series({member: _kind(value) for member, value in values.items()})
    alike = kinds.index[kinds == kinds.mode()[0]].to_numpy()
    if isinstance(first := values[alike[0]], Factor):
        return alike, replace(first, codes=np.concatenate([as_factor(values[member]).codes for member in alike]))
    joined = np.concatenate([numbers(values[member]) for member in alike])
    return alike, replace(first, values=joined) if isinstance(first, Logical | Matrix) else joined


def _in_whole_table(frame: Frame, rows: Integers, index: pd.Index) -> Frame:
    """A frame of some of the table's `rows`, whose positions are those in the whole."""
    places = np.zeros(len(index), int)
    places[rows] = np.arange(len(rows))
    selected = rows if frame.rows.selected is None else rows[frame.rows.selected]
    stores = {label: fetch(store, places) for label, store in frame.stores.items()}
    return replace(frame, stores=stores, rows=replace(frame.rows, table_index=index, selected=selected))


def _kind(value: Value) -> str:
    if isinstance(value, Factor):
        return repr((value.levels, value.is_ordered, value.is_text, value.contrast and id(value.contrast)))
    return repr((type(value), suffixes_of(value)))


def _refuse_positions(frame: Frame) -> None:
    if frame.recipe.subset is not None and not isinstance(frame.reader.evaluate(frame.recipe.subset), Logical):
        raise FormulapiError(
            "With `by`, rows in `subset` could be counted in the table or in each group. Pass a condition or a boolean "
            "array, or pick the rows first, as in data.groupby(by).head(10)."
        )


def _by_row(values: dict[Any, Any], table: Table, role: Role) -> dict[str, Any]:
    """The values that have an entry for each row, in the table's order."""
    found: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            found |= {name: columns} if (columns := _by_row(value, table, role)) else {}
        elif pd.api.types.is_list_like(value):
            if len(value := aligned(value, table.index, name, role)) == len(table.index):
                is_pandas = isinstance(value, pd.Series | pd.DataFrame)
                found[name] = value.set_axis(table.index) if is_pandas else as_array(value)
            elif role != "column":
                raise FormulapiError(f"`{name}` has {len(value):,} values for {len(table.index):,} rows.")
    return found


def _taken(values: dict[str, Any], rows: Integers) -> dict[str, Any]:
    return {
        name: _taken(value, rows) if isinstance(value, dict) else getattr(value, "iloc", value)[rows]
        for name, value in values.items()
    }
