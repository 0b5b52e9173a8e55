"""A panel's individuals and periods, and the functions that follow them: `lag`, `lead` and `diff`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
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
from ....tables.levels import places_in
from ....tables.table import Table
from ....tables.values import Factor, Logical, Times, Value, is_missing, length, stretched, take, vector
from ..groups import codes_of, labels_of
from ..solver.codes import Codes, crossed
from .periods import periods_of

INDEX_ATTRIBUTE = "panel_index"  # where pdata_frame leaves it
_SHIFTS = ("lag", "lead", "diff")
_MOST_LAGS = 1000


class PanelFrame(pd.DataFrame):
    """What `pdata_frame` returns. A merge forgets the index but keeps the class, which shows that it was lost."""

    @property
    def _constructor(self) -> type["PanelFrame"]:
        return PanelFrame


def index_names(given: Any, table: Table | None) -> list[str]:
    """The columns of the individual and, if there is one, of the period. By default they are the first two."""
    if table is None:
        raise FormulapiError("plm needs `data`, with columns for the individual and the period.")
    if given is None:
        given = getattr(table.source, "attrs", {}).get(INDEX_ATTRIBUTE)
        if given is None and isinstance(table.source, PanelFrame):
            raise FormulapiError(
                "This table came from pdata_frame, but has since lost its index, as in a merge. "
                "Pass index=, or call pdata_frame with the index again."
            )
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


def row_numbers(individual: Value) -> Floats:
    """The periods of a panel that names none: as in R, each individual's rows in their order."""
    found, rows = np.full(length(individual), np.nan), np.flatnonzero(~is_missing(individual))
    keys = codes_of(take(individual, rows)).of_row
    found[rows] = pd.Series(keys).groupby(keys).cumcount() + 1
    return found


def _joined(first: Value, second: Value) -> Value:
    if isinstance(first, Factor) and isinstance(second, Factor):
        levels = tuple(dict.fromkeys(first.levels + second.levels))
        codes = np.append(first.codes, places_in(second.levels, levels)[second.codes])
        return replace(first, codes=codes, levels=levels)
    if isinstance(first, Times) and isinstance(second, Times):
        return replace(first, values=np.append(first.values, second.values))
    return np.append(vector(first), vector(second))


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
    times: Value  # each one once

    @classmethod
    def of(cls, individual: Value, time: Value, sees_gaps: bool, known: Value | None = None) -> "Timeline":
        """The `known` times are periods too, though no row may have them."""
        rows = np.flatnonzero(~(is_missing(individual) | is_missing(time)))
        if not len(rows):
            raise FormulapiError("The index is missing in every row. Check how its columns were read.")
        values = take(individual, rows), take(time, rows)
        refuse_duplicates(codes := codes_of(values[0]), moments := codes_of(values[1]), values)
        times = take(values[1], moments.some_value(np.arange(len(rows))))
        periods = periods_of(times if known is None else _joined(times, known), sees_gaps)
        return cls(length(time), rows, codes, periods[moments.of_row], times)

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

    individual: Bound
    time: Bound | None
    columns: Mapping[str, Shift]
    times: Value | None  # the fitted ones, if there are columns
    sees_gaps: bool

    def added_to(self, table: Table, needed: set[str]) -> Table:
        if not needed & self.columns.keys():
            return table
        reader, added = Reader(table), {}
        individual = reader.evaluate(self.individual)
        time = row_numbers(individual) if self.time is None else reader.evaluate(self.time)
        timeline = Timeline.of(individual, time, self.sees_gaps, self.times)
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

    def __init__(self, source: Source, workspace: Workspace, names: list[str], sees_gaps: bool) -> None:
        super().__init__(source, workspace)
        self.names, self.sees_gaps, self._shifts = names, sees_gaps, dict[str, Shift]()
        self.individual = self.bind(Name(names[0]))
        if len(names) > 1:
            self.time = self.bind(Name(names[1]))
        else:
            self.time = self.column("(time)", row_numbers(source.whole(self.individual)))

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.source.whole(self.individual), self.source.whole(self.time), self.sees_gaps)

    @property
    def shifts(self) -> Shifts:
        time, times = self.time if len(self.names) > 1 else None, self.timeline.times if self._shifts else None
        return Shifts(self.individual, time, self._shifts, times, self.sees_gaps)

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
            self._shifts[name] = shift
            columns.append(self.column(name, value))
        return (
            columns[0] if len(columns) == 1 else Apply("cbind", tuple(columns), (tuple(f"{lag:.0f}" for lag in lags),))
        )
