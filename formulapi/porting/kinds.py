"""What is known of a value before the script runs. Where that proves Python's operator to be R's, the port uses it."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from ..tables.pairing import is_numbered

ONE = "one"  # the size of a scalar
ANY = "any"  # labels, if there are any, of which nothing is known
ATOMIC = ("number", "logical", "text", "factor")


@dataclass(frozen=True)
class Lost:
    """In the place of a value that the statement on this line, which is not ported, may have set."""

    line: int
    is_function: bool = False


@dataclass(frozen=True)
class Length:
    """The value of a number that is the length of the arrays of this size."""

    size: Hashable


class Numbered:
    """The token of row labels that are pandas' own numbers, which stand for R's 1 to n."""


@dataclass(frozen=True)
class Kind:
    """The defaults claim nothing."""

    # one of ATOMIC, "frame", "list", "function", "formula", "array", "fit", "printout", or the class of a result
    type: str = ""
    size: Hashable = None  # ONE; or of an array or a table's rows, their number or a token that equal ones share
    index: Hashable = ANY  # None for no labels, or a token that equal labels share
    is_complete: bool = False  # has no missing value
    integer_factors: float = 1  # how many of R's integers may have been multiplied: two cannot overflow NumPy's
    is_positive: bool = False  # at least 1, so that as a subscript it picks
    is_column: bool = False  # a Series with a name, by which the helpers know that its labels are not R's names
    stray_labels: bool = False  # a Series without one, although R's value has no names
    columns: Mapping[str, "Kind"] | None = None
    value: object = None  # a constant, a formula's tree, or how a function or a fit was made
    stamp: object = field(default=None, compare=False)  # of the assignment that gave a variable this value

    @property
    def is_scalar(self) -> bool:
        return self.size == ONE

    @property
    def is_array(self) -> bool:
        """Whether it is a vector that Python holds as an array or Series."""
        return self.size not in (None, ONE) and self.type in ("", *ATOMIC)

    @property
    def has_row_names(self) -> bool:
        """Whether it is a table or a column whose rows may have other labels than their positions."""
        return (self.type == "frame" or self.is_column or self.stray_labels) and not isinstance(self.index, Numbered)

    @property
    def is_result(self) -> bool:
        return self.type[:1].isupper() or self.type in ("fit", "printout")

    def column(self, name: str) -> "Kind":
        return replace((self.columns or {}).get(name, UNKNOWN), size=self.size, index=self.index, is_column=True)

    def as_element(self) -> "Kind":
        """What holds for any of its values, wherever they stand."""
        return Kind(
            self.type * (self.type in ATOMIC), is_complete=self.is_complete, integer_factors=self.integer_factors
        )

    def as_result(self) -> "Kind":
        """What holds for each call of a function that gave this once."""
        return replace(self, value=None, is_positive=False) if self.is_scalar else Kind(self.type)

    def with_other_rows(self, is_complete: bool) -> "Kind":
        columns = self.columns and {
            name: replace(each, is_complete=each.is_complete and is_complete) for name, each in self.columns.items()
        }
        return frame(columns)


UNKNOWN = Kind()
FLOAT = Kind("number", ONE, None, integer_factors=0)
FLOATS = Kind("number", integer_factors=0)
COUNT = replace(FLOAT, is_complete=True)  # a Python integer, which cannot overflow
FLAG = Kind("logical", ONE, None, True, 0)
TEXT = Kind("text", ONE, None, True, 0)


def frame(columns: Mapping[str, Kind] | None = None, is_numbered: bool = False) -> Kind:
    return Kind("frame", object(), Numbered() if is_numbered else object(), columns=columns)


def array(element: Kind, size: Hashable = None) -> Kind:
    return replace(element.as_element(), size=object() if size is None else size, index=None)


def kind_of(data: Any, is_fixed: bool) -> Kind:
    """The kind of a table that was read while porting. A file may gain missing values; a package's data will not."""
    if isinstance(data, pd.Series) and data.index.nlevels > 1:
        return Kind("array")
    if type(data) is not pd.DataFrame or not data.columns.is_unique:
        return UNKNOWN
    columns = {}
    for name, column in data.items():
        is_complete = is_fixed and not column.hasnans and not column.isin([math.inf, -math.inf]).any()
        types = {"i": "number", "f": "number", "b": "logical", "O": "text"}
        found = "factor" if isinstance(column.dtype, pd.CategoricalDtype) else types.get(column.dtype.kind, "")
        is_long = column.dtype.kind in "iu" and bool((column.abs() >= 2**31).any())  # R reads these as floats
        factors = 2 if is_long else int(column.dtype.kind != "f" or not is_fixed)
        columns[str(name)] = Kind(found, is_complete=is_complete, integer_factors=factors)
    return frame(columns, is_numbered(data.index))


def either(first: Kind, second: Kind) -> Kind:
    """What holds of a value that may be of either kind."""
    if first.type != second.type:
        return Kind(stamp=object())
    columns = None
    if first.columns is not None and second.columns is not None and list(first.columns) == list(second.columns):
        columns = {name: either(each, second.columns[name]) for name, each in first.columns.items()}
    return Kind(
        first.type,
        first.size if first.size == second.size else None,
        first.index if first.index == second.index else ANY,
        first.is_complete and second.is_complete,
        min(3, math.ceil(max(first.integer_factors, second.integer_factors))),
        first.is_positive and second.is_positive,
        first.is_column and second.is_column,
        first.stray_labels and second.stray_labels,
        columns,
        first.value if first.value == second.value else None,
        first.stamp if first.stamp is second.stamp else object(),
    )


def pair_up(first: Kind, second: Kind) -> bool:
    """Whether NumPy and pandas are sure to pair the two values as R does."""
    if first.is_scalar or second.is_scalar:
        return True
    has_one_index = None in (first.index, second.index) or first.index == second.index != ANY
    return first.is_array and second.is_array and first.size == second.size and has_one_index
