"""What many fits differ in, and the fit to each of several responses."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..._support.arrays import Integers
from ..._support.errors import FormulapiError, listing
from ...design.prepare import Reading
from ...evaluate.binder import Binder
from ...evaluate.source import MemorySource
from ...evaluate.workspace import Workspace
from ...formula.deparse import as_expression, deparse
from ...formula.nodes import Name, names_in
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...frame.rows import Rows
from ...inference.covariance.row_keys import places_of
from ...tables.columns import as_array
from ...tables.decode import decode
from ...tables.levels import codes_in, label_of
from ...tables.table import Table
from ...tables.values import Factor, Value, is_missing, take
from .batches import BATCH_NUMBERS


@dataclass(frozen=True, eq=False)
class Members(ABC):
    call: ModelCall
    keys: pd.DataFrame  # a row for each member
    labels: list[str]
    index: pd.Index  # of the table

    noun: ClassVar[str]
    share_rows: ClassVar[bool]

    @abstractmethod
    def call_of(self, member: int) -> ModelCall:
        """The call of a separate fit."""

    @abstractmethod
    def frame_of(self, members: Integers, reading: Reading) -> tuple[Frame, Integers]:
        """One frame for these members, and each row's member: -1 where only a separate fit will do."""

    @abstractmethod
    def positions(self, member: int, frame: Frame) -> Integers:
        """The table's rows among which those of a member's own frame lie."""

    @abstractmethod
    def chunks(self) -> list[Integers]:
        """The members whose frames are built together."""


@dataclass(frozen=True, eq=False)
class NewResponses(Members):
    rows: Rows
    values: Any  # of the responses in turn, in the rows that were fitted

    noun, share_rows = "response", True

    @classmethod
    def of(cls, call: ModelCall, frame: Frame, given: Any) -> Self:
        call, rows = call.with_formula(call.formula), frame.rows  # the first needs the data
        if rows.positions is not None and len(np.unique(rows.positions)) < rows.count:
            raise FormulapiError("`subset` repeats rows, which cannot each get a response. Fit to data.iloc[rows].")
        is_labelled = isinstance(given, pd.DataFrame | pd.Series)
        if isinstance(given, np.ndarray | pd.Series) and given.ndim <= 2:
            given = pd.DataFrame(given)
        table = given if isinstance(given, pd.DataFrame) else Table(given, "responses").to_pandas()
        table = table.iloc[places_of(rows, len(table), table.index if is_labelled else None, "responses")]
        names = table.columns.get_level_values(0)
        distinct, width = names.unique(), table.columns.nlevels
        labels = list(map(label_of, distinct))
        if not len(names) or not names.equals(distinct.repeat(width)) or len(set(labels)) < len(labels):
            raise FormulapiError(
                "`responses` needs a column with a name of its own for each response, or for successes and failures "
                f"two columns under each name, as `simulate` gives. It has {listing(table.columns) or 'none'}."
            )
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in set(table.dtypes)) or width > 1:
            values = table.to_numpy(float).reshape(len(table), -1, width).swapaxes(0, 1).reshape(-1, width)
            values = values[:, 0] if width == 1 else values
        else:
            values = _in_turn([column for _, column in table.items()], frame.response)
        return cls(call, pd.DataFrame({"response": distinct}), labels, rows.table_index, rows, values)

    def chunks(self) -> list[Integers]:
        count = len(self.labels)
        return np.array_split(np.arange(count), min(count, count * self.rows.count // BATCH_NUMBERS + 1))

    def positions(self, member: int, frame: Frame) -> Integers:
        return np.arange(len(self.index))

    def call_of(self, member: int) -> ModelCall:
        call, name, places = self.call, self.labels[member], np.full(len(self.index), -1)
        taken = {*(call.table.names if call.table else ()), *(n for node in call.code() for n in names_in(node))}
        while name in taken or name in ("", "."):
            name += "_new"
        used = slice(None) if self.rows.positions is None else self.rows.positions
        places[used] = member * self.rows.count + np.arange(self.rows.count)
        column = pd.api.extensions.take(self.values, places, allow_fill=True)
        formula, old = replace(call.formula, response=Name(name)), call.workspace
        changes = {"formula": deparse(formula), "env": Workspace(old.env, {**old.read, name: column}, old.functions)}
        shown = {**call.shown, "formula": as_expression(formula)}
        return replace(call, arguments={**call.arguments, **changes}, shown=shown, formula=formula)

    def frame_of(self, members: Integers, reading: Reading) -> tuple[Frame, Integers]:
        count = self.rows.count
        response = decode(self.values[(members[:, None] * count + np.arange(count)).ravel()])
        is_whole = ~is_missing(response).reshape(-1, count).any(axis=1)
        call = self.call_of(members[is_whole.argmax()])
        first = Reading().frame(call, Binder(MemorySource(call.table), call.workspace))
        if len(first) != count:
            raise FormulapiError("Each response has missing values of its own.")
        frame = first.take(np.tile(np.arange(count), is_whole.sum()))
        frame = replace(frame, response=take(response, np.flatnonzero(is_whole.repeat(count))))
        return reading.finish(call, frame), members[is_whole].repeat(count)


def _in_turn(columns: list[pd.Series], fitted: Value | None) -> Any:
    """The columns as one. Classes that the fit knows take its order, so that its success stays the success."""
    joined = as_array(pd.concat(columns))
    if not isinstance(value := decode(joined), Factor):
        return joined
    if isinstance(fitted, Factor) and set(value.used_levels()) <= set(levels := fitted.in_order()):
        return pd.Categorical.from_codes(codes_in(value, levels, None), pd.Index(levels))
    if len({tuple(getattr(column.dtype, "categories", [column.dtype.kind in "fiub"])) for column in columns}) > 1:
        raise FormulapiError(
            "The columns of `responses` differ in their classes or in their order, so each could have another "
            "success. Give them all one dtype, or pass 0 and 1."
        )
    return joined
