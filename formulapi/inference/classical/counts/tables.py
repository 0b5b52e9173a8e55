"""The counts of a test: a table as it is given, or one made from two factors."""

import re
from collections.abc import Callable, Mapping, Sized
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...._support.arrays import Flags, Floats, Integers
from ...._support.errors import FormulapiError
from ...._support.limits import MATRIX_SIZE
from ...._support.pandas_objects import index_of
from ....report.numbers import format_number
from ....tables.names import names_of, places_among
from ....tables.values import Factor
from ..groups import factor_beside, in_level_order
from ..null_distributions import simulated_p_value
from ..samples import matrix_of, name_of, sample_of

_MOST_SIMULATED = 10_000_000
_TOTAL = re.compile(r"(?i)(?<![a-z])(all|totals?|sums?|overall|margins?)(?![a-z])")


class Counts(NamedTuple):
    data_name: str
    values: Floats  # in one dimension or two
    labels: tuple[pd.Index, ...] = ()

    def labelled(self, values: Floats) -> Any:
        """Numbers for each cell, with the labels that the counts came with."""
        if not self.labels:
            return values
        return pd.Series(values, *self.labels) if values.ndim == 1 else pd.DataFrame(values, *self.labels)


def counts_in(given: Any, name: str) -> Counts:
    """A vector or a table. A table of one row or one column is a vector."""
    data_name = name_of(given, name)
    if isinstance(given, Mapping) and all(isinstance(count, Real) for count in given.values()):
        given = pd.Series(list(given.values()), names_of(given), float)
    elif isinstance(given, Mapping) and given:  # so that the columns keep their names
        rows = next((names_of(each) for each in given.values() if isinstance(each, Mapping | pd.Series)), None)
        given = pd.DataFrame(matrix_of(given, name), rows, list(given))
    values = sample_of(given, name)[:, None] if isinstance(given, Real) else matrix_of(given, name).copy()
    if not values.size or not (values >= 0).all():
        raise FormulapiError(f"`{name}` must hold counts, none of them negative or missing.")
    labels = tuple(given.axes) if isinstance(given, pd.Series | pd.DataFrame) else ()
    if isinstance(given, pd.Series) and given.index.nlevels == 2:
        raise FormulapiError(
            f"`{name}` counts pairs of categories. For a table of them pass its .unstack(fill_value=0), "
            "or for one count a pair its .to_numpy()."
        )
    refuse_totals(given, values, name)
    if min(values.shape) > 1:
        return Counts(data_name, values, labels)
    return Counts(data_name, values.ravel(), (max(labels, key=len),) if labels else ())


def is_tally(given: Any) -> bool:
    """Whether `given` is from pandas' value_counts, which puts the commonest first."""
    names = given.columns.tolist() if isinstance(given, pd.DataFrame) else [getattr(given, "name", None)]
    return names in (["count"], ["proportion"])


def refuse_unnamed_beside_tally(counts: Any, values: Any, name: str) -> None:
    """Values without names may follow the categories' own order, or that of their counts."""
    if values is None or not is_tally(counts) or not isinstance(counts, pd.Series):
        return
    is_by_count = counts.is_monotonic_decreasing and not counts.index.is_monotonic_increasing
    if is_by_count and names_of(values) is None and len(np.unique(sample_of(values, name))) > 1:
        raise FormulapiError(
            f"value_counts() puts the commonest first, but `{name}` has no names to pair by. Pass `{name}` as a dict; "
            "or x.sort_index() for the categories' order, or x.to_numpy() for this one."
        )


def refuse_totals(given: Any, counts: Floats, name: str) -> None:
    """A last row or column that sums the others is a margin if it is named so, or if both do under one name."""
    if not isinstance(given, pd.Series | pd.DataFrame) or not counts.size:
        return
    table = counts.reshape(len(given), -1)
    lasts = [given.index[-1], given.name if isinstance(given, pd.Series) else given.columns[-1]]
    labels = [str(last[0] if isinstance(last, tuple) else last) for last in lasts]
    are_sums = [len(each) > 1 and np.allclose(each[:-1].sum(axis=0), each[-1], 1e-12, 0) for each in (table, table.T)]
    is_corner = labels[0] == labels[1] and max(table.shape) > 2 and are_sums[0] and (are_sums[1] or given.ndim == 1)
    for label, is_sum in zip(labels, are_sums, strict=True):
        if is_sum and (is_corner or _TOTAL.search(label)):
            raise FormulapiError(
                f"In `{name}`, {label[:60]!r} holds the totals of the others. Leave the margins out; "
                "or, if it is a category, pass .to_numpy()."
            )


def two_way(x: Any, y: Any, purpose: str, is_square: bool = False) -> Counts:
    """A table of at least two rows and columns. A square one has the same categories on each side."""
    counts = counts_in(x, "x") if y is None else _crossed(x, y)
    if is_square and len(counts.labels) == 2:
        counts = _squared(counts)
    if counts.values.ndim != 2 or min(counts.values.shape) < 2:
        raise FormulapiError(f"{purpose} needs a table of at least 2 by 2, or two factors of at least two levels.")
    return counts


def _squared(counts: Counts) -> Counts:
    """Rows and columns pair by name, unless they share none or one side is only numbered."""
    rows, columns = counts.labels
    places = places_among(columns, rows)
    if (places < 0).all() or any(isinstance(axis, pd.RangeIndex) and axis.name is None for axis in counts.labels):
        return counts
    is_new = places < 0
    size = len(rows) + int(is_new.sum())
    if size**2 > MATRIX_SIZE or not (rows.is_unique and columns.is_unique):
        raise FormulapiError(f"The table needs a few categories, each named once, but has {size:,}. Check its labels.")
    places[is_new] = np.arange(len(rows), size)
    values = np.zeros((size, size))
    values[: len(rows), places] = counts.values
    return Counts(counts.data_name, values)


def _crossed(x: Any, y: Any) -> Counts:
    first = factor_beside(None, len(x) if isinstance(x, Sized) else 0, x, "x")
    second = factor_beside(x, len(first.codes), y, "y")
    complete = (first.codes >= 0) & (second.codes >= 0)
    rows, columns = (in_level_order(Factor(f.codes[complete], f.levels, is_text=f.is_text)) for f in (first, second))
    height, width = len(rows.levels), len(columns.levels)
    if height * width > MATRIX_SIZE:
        raise FormulapiError(f"`x` and `y` have {height:,} and {width:,} levels. Pass categories, not measurements.")
    values = np.bincount(rows.codes * width + columns.codes, minlength=height * width).reshape(height, width)
    names = name_of(x, "x"), name_of(y, "y")
    labels = index_of(rows.levels, names[0]), index_of(columns.levels, names[1])
    return Counts(" and ".join(names), values.astype(float), labels)


def whole(counts: Floats, name: str) -> Integers:
    rounded = np.round(counts)
    if np.abs(counts - rounded).max() > 1e-7 or rounded.sum() > 2**53:
        raise FormulapiError(f"`{name}` must hold whole counts, not shares or weights.")
    return rounded.astype(np.int64)


def simulated_with_margins(table: Integers, are_extreme: Callable[[Integers], Flags], draws: int) -> float:
    """The p-value among random tables with the same row and column sums."""
    from scipy import stats

    if table.sum() > _MOST_SIMULATED:
        raise FormulapiError(
            f"Tables are simulated up to {_MOST_SIMULATED:,} cases. Use chisq_test without simulation."
        )
    distribution = stats.random_table(table.sum(axis=1), table.sum(axis=0))

    def drawn(generator: np.random.Generator, count: int) -> Flags:
        return are_extreme(distribution.rvs(count, random_state=generator))

    return simulated_p_value(drawn, draws, table.size)


def simulation_note(draws: int) -> str:
    return f" with simulated p-value (based on {format_number(draws)} replicates)"
