"""A panel's individuals and periods, and the functions that follow them: `lag`, `lead` and `diff`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...._support.arrays import Floats, Integers
from ...._support.errors import BadValueError, FormulapiError, listing
from ....evaluate.binder import Binder
from ....evaluate.expression import Apply, Bound, Column, Reader, blamed_on, empty_like
from ....evaluate.functions.parameters import match_arguments, text
from ....evaluate.source import Source
from ....evaluate.workspace import Workspace
from ....formula.deparse import deparse
from ....formula.nodes import Argument, Call, Name, Node
from ....tables.advice import unknown_name
from ....tables.table import Table
from ....tables.values import Factor, Logical, Value, is_missing, length, stretched, take, vector
from ..groups import codes_of, labels_of, sorted_codes
from ..solver.codes import Codes, crossed

INDEX_ATTRIBUTE = "panel_index"  # where pdata_frame leaves it
_SHIFTS = ("lag", "lead", "diff")
_MOST_LAGS = 1000


def index_names(given: Any, table: Table | None) -> list[str]:
    """The columns of the individual and, if there is one, of the period. By default they are the first two."""
    if table is None:
        raise FormulapiError("plm needs `data`, with columns for the individual and the period.")
    if given is None:
        given = getattr(table.source, "attrs", {}).get(INDEX_ATTRIBUTE)
        if given is None and table.index.nlevels > 1:
            raise FormulapiError(
                "The panel's index could be the table's MultiIndex, or as in R its first two columns. "
                "Name two columns in index=, after .reset_index() if they are in the MultiIndex."
            )
    names = table.names[:2] if given is None else [given] if isinstance(given, str) else given
    if not (isinstance(names, list | tuple) and 0 < len(set(map(str, names))) == len(names) <= 2):
        raise FormulapiError('`index` must name the columns of the individual and the period, as in ["firm", "year"].')
    for name in map(str, names):
        if name not in table.keys:
            raise unknown_name(name, table)
    return list(map(str, names))


def refuse_duplicates(individual: Codes, time: Codes, values: tuple[Value, Value]) -> None:
    pairs = crossed([individual, time])
    if pairs.size < len(pairs.of_row):
        rows = pairs.some_value(np.arange(len(pairs.of_row)))[pairs.totals() > 1][:7]
        shown = zip(*(labels_of(take(value, rows)) for value in values), strict=True)
        raise FormulapiError(
            f"The index has duplicate pairs of individual and period: {listing(map('-'.join, shown))}. Check `index`, "
            "which by default is the first two columns; or merge those rows, or absorb the effects with feols."
        )


def periods_of(time: Value) -> Integers:
    """Whole numbers are periods as they stand, so that they show gaps. Other times count in their order."""
    codes = sorted_codes(time)
    distinct = take(time, codes.some_value(np.arange(length(time))))
    numbers = pd.to_numeric(pd.Series(labels_of(distinct)), errors="coerce").to_numpy(float)
    if (np.abs(numbers) < 2.0**52).all() and not (numbers % 1).any() and len(set(numbers)) == len(numbers):
        return numbers.astype(np.int64)[codes.of_row]
    return codes.of_row


def earlier_rows(individual: Codes, periods: Integers, lag: int) -> Integers:
    """For each row, that of the same individual `lag` periods before; -1 if there is none."""
    codes, distinct = pd.factorize(periods)
    wanted = pd.Index(distinct).get_indexer(distinct - lag)[codes]
    cells = individual.of_row * len(distinct)
    return np.where(wanted < 0, -1, pd.Index(cells + codes).get_indexer(cells + wanted))


class Timeline(NamedTuple):
    """The rows of a whole table that have an individual and a period."""

    size: int
    rows: Integers
    individual: Codes
    periods: Integers

    @classmethod
    def of(cls, individual: Value, time: Value) -> "Timeline":
        rows = np.flatnonzero(~(is_missing(individual) | is_missing(time)))
        if not len(rows):
            raise FormulapiError("The index is missing in every row. Check how its columns were read.")
        values = take(individual, rows), take(time, rows)
        refuse_duplicates(codes := codes_of(values[0]), codes_of(values[1]), values)
        return cls(length(time), rows, codes, periods_of(values[1]))

    def shifted(self, value: Value, lag: int, is_difference: bool) -> Value:
        value, sources = stretched(value, self.size), np.full(self.size, -1)
        sources[self.rows] = np.append(self.rows, -1)[earlier_rows(self.individual, self.periods, lag)]
        if isinstance(value, Factor) and not is_difference:
            return replace(value, codes=np.append(value.codes, -1)[sources])
        earlier = np.append(vector(value), np.nan)[sources]
        return vector(value) - earlier if is_difference else Logical(earlier) if isinstance(value, Logical) else earlier


class Shift(NamedTuple):
    inner: Bound
    lag: int
    is_difference: bool


@dataclass(frozen=True, eq=False)
class Shifts:
    """The columns that were made from other periods, in order, so that new data can have them too."""

    index: tuple[Bound, Bound]
    columns: Mapping[str, Shift]

    def added_to(self, table: Table, needed: set[str]) -> Table:
        if not needed & self.columns.keys():
            return table
        reader, added = Reader(table), {}
        timeline = Timeline.of(*(stretched(reader.evaluate(each), len(table.index)) for each in self.index))
        for name, (inner, lag, is_difference) in self.columns.items():
            if name in needed:
                value = reader.beside[name] = timeline.shifted(reader.evaluate(inner), lag, is_difference)
                added[name] = (
                    pd.Categorical.from_codes(value.codes, value.levels) if isinstance(value, Factor) else vector(value)
                )
        extended = Table({**{name: table.column(name) for name in table.names}, **added}, table.name)
        extended.index, extended.has_labels = table.index, table.has_labels
        return extended


def _parameters(x: Node, k: Node | None = None, shift: Node | None = None, *, lag: Node | None = None) -> None:
    """The signature of `lag`, `lead` and `diff`."""


class PanelBinder(Binder):
    """Shifts are taken in the whole table, before `subset` and missing values cost rows."""

    def __init__(self, source: Source, workspace: Workspace, names: list[str]) -> None:
        super().__init__(source, workspace)
        self.names, self.shifts = names, dict[str, Shift]()
        self.individual = self.bind(Name(names[0]))
        if len(names) > 1:
            self.time = self.bind(Name(names[1]))
        else:  # as in R, each individual's rows are then its periods, in order
            value = source.whole(self.individual)
            keys = value.codes if isinstance(value, Factor) else vector(value)
            self.time = self.column("(time)", pd.Series(keys).groupby(keys).cumcount().to_numpy(float) + 1)
        self._timeline: Timeline | None = None

    @property
    def timeline(self) -> Timeline:
        self._timeline = self._timeline or Timeline.of(self.source.whole(self.individual), self.source.whole(self.time))
        return self._timeline

    def column(self, name: str, value: Value) -> Column:
        self.source.reader.beside[name] = value
        return Column(name, empty_like(value), is_computed=True)

    def steps(self) -> Floats:
        """Each row's period, in steps of the panel: five years are one step if all its years lie that far apart."""
        found, periods = np.full(self.timeline.size, np.nan), self.timeline.periods - self.timeline.periods.min()
        found[self.timeline.rows] = periods // max(np.gcd.reduce(pd.unique(periods)), 1)
        return found

    def _call(self, call: Call) -> Bound:
        match call:
            case Call("as.numeric" | "as.integer", (Argument(Name(name) as inner),)) if name in self.names:
                call = Call("as.numeric", (Argument(Call("factor", (Argument(inner),))),))  # plm's index is factors
            case Call(function) if (name := function.removeprefix("plm::").removeprefix("stats::")) in _SHIFTS:
                return self._shifted(call, name)
        return super()._call(call)

    def _shifted(self, call: Call, function: str) -> Bound:
        given = {each.name: argument.value for each, argument in match_arguments(function, _parameters, call.arguments)}
        if "shift" in given and text(self.value_of(given["shift"]), "shift") != "time":
            raise BadValueError("periods are shifted by time. To shift by rows, name only the individual in `index`.")
        lags = np.ones(1) if (node := given.get("k", given.get("lag"))) is None else vector(self.value_of(node))
        if not 0 < len(lags) <= _MOST_LAGS or not (np.abs(lags) < 2**31).all() or (lags % 1).any():
            raise BadValueError(f"the lags must be 1 to {_MOST_LAGS:,} whole numbers.")
        inner, columns = self.bind(given["x"]), []
        for lag in lags.astype(int).tolist():
            name, shift = (
                f"{function}({deparse(given['x'])}, {lag})",
                Shift(inner, -lag if function == "lead" else lag, function == "diff"),
            )
            with blamed_on(deparse(call)):
                value = self.timeline.shifted(self.source.whole(inner), *shift[1:])
            if is_missing(value).all():
                raise BadValueError(
                    f"no individual has values {abs(lag)} period(s) apart. If the periods go in steps of 5, write "
                    f"{function}(x, 5), or number them 1, 2, 3."
                )
            self.shifts[name] = shift
            columns.append(self.column(name, value))
        return (
            columns[0] if len(columns) == 1 else Apply("cbind", tuple(columns), (tuple(f"{lag:.0f}" for lag in lags),))
        )
