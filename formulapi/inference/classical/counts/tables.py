"""The counts of a test: a table as it is given, or one made from two factors."""

from collections.abc import Callable, Mapping, Sized
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ....arrays import Flags, Floats, Integers
from ....errors import FormulapiError
from ....limits import MATRIX_SIZE
from ....named import index_of
from ....report.numbers import format_number
from ....tables.values import Factor
from ..groups import factor_beside, in_level_order
from ..samples import matrix_of, name_of, sample_of
from ..simulation import simulated_p_value

_MOST_SIMULATED = 10_000_000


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
        given = pd.Series(given, dtype=float)
    values = sample_of(given, name)[:, None] if isinstance(given, Real) else matrix_of(given, name).copy()
    if not values.size or not (values >= 0).all():
        raise FormulapiError(f"`{name}` must hold counts, none of them negative or missing.")
    labels = tuple(given.axes) if isinstance(given, pd.Series | pd.DataFrame) else ()
    if len(labels) == 2 and min(values.shape) > 1 and _has_totals(given.axes, values):
        raise FormulapiError(f"The last row and column of `{name}` are totals, not counts. Leave the margins out.")
    if min(values.shape) > 1:
        return Counts(data_name, values, labels)
    return Counts(data_name, values.ravel(), (max(labels, key=len),) if labels else ())


def _has_totals(labels: list[pd.Index], values: Floats) -> bool:
    """As `pandas.crosstab(margins=True)` adds them."""
    return all(str(axis[-1]) == "All" for axis in labels) and np.allclose(values[:-1].sum(axis=0), values[-1])


def two_way(x: Any, y: Any, purpose: str, is_square: bool = False) -> Counts:
    """A table of at least two rows and columns. A square one made from factors has the same levels on each side."""
    counts = counts_in(x, "x") if y is None else _crossed(x, y, is_square)
    if counts.values.ndim != 2 or min(counts.values.shape) < 2:
        raise FormulapiError(f"{purpose} needs a table of at least 2 by 2, or two factors of at least two levels.")
    return counts


def _crossed(x: Any, y: Any, is_square: bool) -> Counts:
    first = factor_beside(None, len(x) if isinstance(x, Sized) else 0, x, "x")
    second = factor_beside(x, len(first.codes), y, "y")
    complete = (first.codes >= 0) & (second.codes >= 0)
    rows, columns = (in_level_order(Factor(f.codes[complete], f.levels, is_text=f.is_text)) for f in (first, second))
    if is_square and set(rows.levels) & set(columns.levels):
        places = {level: place for place, level in enumerate(dict.fromkeys(rows.levels + columns.levels))}
        rows, columns = (Factor(np.array([*map(places.get, f.levels)])[f.codes], (*places,)) for f in (rows, columns))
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
    law = stats.random_table(table.sum(axis=1), table.sum(axis=0))

    def drawn(generator: np.random.Generator, count: int) -> Flags:
        return are_extreme(law.rvs(count, random_state=generator))

    return simulated_p_value(drawn, draws, table.size)


def simulation_note(draws: int) -> str:
    return f" with simulated p-value (based on {format_number(draws)} replicates)"
