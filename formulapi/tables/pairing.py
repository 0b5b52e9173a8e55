"""The one rule for pairing the rows of a Series or table with other rows: by label, by position, or not at all."""

from typing import Any, Literal

import pandas as pd

from .._support.errors import FormulapiError

# An "argument" describes a table's rows, as weights do. A "column" is a variable beside a table, and a "peer" is
# one beside other variables, of which none has the last word on which rows there are. An
# "unlabelled argument" describes rows that have no labels of their own, such as a Polars table's.
Role = Literal["argument", "unlabelled argument", "column", "peer"]


def is_numbered(index: pd.Index) -> bool:
    """Whether the rows have only pandas' default labels."""
    return pd.api.types.is_integer_dtype(index) and index.equals(pd.RangeIndex(len(index)))


def counts_from_zero(index: pd.Index) -> bool:
    """Whether the labels are pandas' row numbers, however filtered or shuffled: unnamed integers, but not 1 to n."""
    return index.dtype.kind in "iu" and index.name is None and not index.equals(pd.RangeIndex(1, len(index) + 1))


def as_row_names(index: pd.Index) -> pd.Index:
    """Labels that a user chose, with a name if they would otherwise be taken for row numbers."""
    return index.rename("row.names") if counts_from_zero(index) and not is_numbered(index) else index


def printed_labels(index: pd.Index, is_from_zero: bool | None = None) -> pd.Index:
    """The rows' names in printouts and plots: R's numbers, from 1, in the place of pandas'."""
    return index + 1 if (counts_from_zero(index) if is_from_zero is None else is_from_zero) else index


def aligned(values: Any, index: pd.Index, name: str, role: Role = "peer") -> Any:
    """`values` in the row order of `index`. If their labels and their positions would pair them differently, refuse.

    Values of another length that are not an argument are returned as they are: they may be knots, say.
    """
    if not isinstance(values, pd.Series | pd.DataFrame) or values.index.equals(index):
        return values
    own, has_positions = values.index, len(values) == len(index)
    if role == "unlabelled argument":
        if has_positions:
            return aligned(values, index, name, "column")
        raise FormulapiError(
            f"`{name}` has {len(values):,} values for {len(index):,} rows, which have no labels to pick them by. "
            "Pass one for each row, or make it a column of the data."
        )
    if not has_positions and role != "argument":
        return values
    is_known = index.isin(own) if own.nlevels == index.nlevels else pd.Index([False])
    if own.is_unique and is_known.all():
        by_label = values.iloc[own.get_indexer(index)]
        has_real_labels = role == "argument" and not (has_positions and is_numbered(own))
        if has_real_labels or by_label.set_axis(own).equals(values):
            return by_label
    elif role != "argument" and (not is_known.any() or (role == "column" and (is_numbered(own) or is_numbered(index)))):
        return values
    raise FormulapiError(
        f"The index of `{name}` does not match that of the rows it goes with, so they could be paired by position or "
        "by label. Pass its .to_numpy() for the first, or .reindex() it to their index for the second."
    )


def paired_with(first: Any, second: Any, name: str) -> Any:
    """`second`, if its rows pair up with those of `first` in only one way."""
    return aligned(second, first.index, name) if isinstance(first, pd.Series | pd.DataFrame) else second
