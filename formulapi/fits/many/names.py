"""The names of groups: the labels of their values, by which they are told apart and found again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Integers
from ..._support.errors import FormulapiError, listing
from ...evaluate.expression import blamed_on
from ...tables.advice import unknown_name
from ...tables.columns import as_array, library_of, polars_to_pandas
from ...tables.decode import conform, decode, holds_integers
from ...tables.levels import as_factor, distinct_values, label_of, labelled, labels_of_numbers, places_in
from ...tables.table import Table
from ...tables.values import Factor, Logical, Times, Value, composed, take


@dataclass(frozen=True, eq=False)
class GroupNames:
    """Finds the groups by the values of their variables."""

    variables: list[str]
    levels: list[tuple[str, ...]]  # of each variable
    codes: Integers  # a row for each variable, and a column for each group

    def labels(self) -> list[str]:
        each = [np.array(levels, object)[codes] for levels, codes in zip(self.levels, self.codes, strict=True)]
        if len(set(labels := list(map("/".join, zip(*each, strict=True))))) == len(labels):
            return labels
        return ["/".join(map(repr, parts)) for parts in zip(*each, strict=True)]  # or a/b with c would be a with b/c

    def groups_of(self, table: Table, keys: pd.DataFrame) -> Integers:
        """The group of each row; -1 where a variable is missing. `keys` are the groups' own values."""
        factors = [factor_of(table, name, decode(as_array(keys[name]))) for name in self.variables]
        known = (places_in(factor.levels, levels) for factor, levels in zip(factors, self.levels, strict=True))
        codes = [factor.spread(places, -1) for factor, places in zip(factors, known, strict=True)]
        groups = pd.MultiIndex.from_arrays(self.codes).get_indexer(pd.MultiIndex.from_arrays(codes))
        if (is_new := (groups < 0) & np.all([factor.codes >= 0 for factor in factors], axis=0)).any():
            label = "/".join(factor.levels[factor.codes[is_new.argmax()]] for factor in factors)
            raise FormulapiError(f"There is no group {label!r}. Choose from {listing(self.labels())}.")
        return groups


def _column(table: Table, name: str) -> Any:
    """As a pandas array; times that are objects get their own type."""
    array = polars_to_pandas(array) if library_of(array := table.column(name)) == "polars" else array
    return pd.Series(array if array.ndim == 1 else np.ravel(array)).infer_objects().array


def factor_of(table: Table, name: str, like: Value | None = None) -> Factor:
    """The column, with its levels in R's order. Moments are labelled in the time zone of `like`."""
    if name not in table.keys:
        raise unknown_name(name, table)
    if holds_integers(array := table.column(name)):  # as floats, long identifiers would merge
        codes, distinct = pd.factorize(pd.array(array.to_list()) if hasattr(array, "to_list") else array, sort=True)
        return Factor(codes, tuple(map(str, distinct.tolist())))
    with blamed_on(name):
        value = conform(decode(array), like, name) if isinstance(like, Times) else decode(array)
        if isinstance(value, Times) and "[ns" in str((times := _column(table, name)).dtype):
            return _with_nanoseconds(times, value)
        if not isinstance(value, Factor | Logical):
            codes, values = distinct_values(value)
            return labelled(codes, labels_of_numbers(values, value))
    levels = (factor := as_factor(value)).in_order()
    return Factor(factor.spread(pd.Index(levels, dtype=object).get_indexer(list(factor.levels)), -1), levels)


def _with_nanoseconds(times: Any, value: Times) -> Factor:
    """Neither R's labels nor its seconds hold them, so a time that has some is written in full."""
    codes, distinct = pd.factorize(times, sort=True)
    rows = np.zeros(len(distinct) + 1, int)
    rows[codes] = np.arange(len(codes))
    places, numbers = distinct_values(take(value, rows[:-1]))
    labels = np.array(labels_of_numbers(numbers, value), object)[places]
    for place in np.flatnonzero(distinct.astype("int64") % 1000):
        labels[place] = label_of(distinct[place].tz_convert(value.timezone) if value.timezone else distinct[place])
    return labelled(codes, labels)


def refuse_merged(table: Table, name: str, factor: Factor) -> None:
    """Values that differ but share a label could be one group, by a rounding error, or several."""
    if str(table.column(name).dtype).lower().startswith(("int", "str")):
        return
    codes, distinct = _column(table, name).factorize()
    if len(distinct) > len(factor.levels):
        pairs = dict(zip(codes.tolist(), factor.codes.tolist(), strict=True))
        firsts: dict[int, object] = {}
        for code, item in enumerate(distinct.tolist()):
            item = composed(item) if isinstance(item, str) else item
            if pairs[code] >= 0 and (first := firsts.setdefault(pairs[code], item)) != item:
                raise FormulapiError(
                    f"`{name}` has the values {first!r:.60} and {item!r:.60}, which differ but are written alike. For "
                    "one group, round them or give them one type; for two, group by pd.factorize(column)[0]."
                )
