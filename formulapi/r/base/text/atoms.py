"""A vector or matrix as R's type and plain Python items, with None for NA."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....report.numbers import format_number, format_numbers
from ....tables.levels import label_of
from ....tables.values import Factor, Logical, Times
from ..statements.inputs import is_table, pandas_array, value_of

_KINDS = {"integer": "integer", "string": "character", "boolean": "logical", "empty": "logical"}
_KINDS |= dict.fromkeys(["floating", "mixed-integer-float"], "numeric")


@dataclass(frozen=True)
class Atoms:
    kind: str  # logical, integer, numeric, character, factor or Date; the items of the last two are labels
    items: list[Any]
    factor: Factor | None = None

    def cells(self, digits: int = 7, penalty: int = 0, missing: str = "NA") -> list[str]:
        """The items as text, numbers in one layout."""
        if self.kind == "numeric":
            return [cell.lstrip() for cell in format_numbers(self.items, digits, penalty)]
        missing = "NA" if self.kind in ("logical", "integer") else missing
        return [missing if text is None else text for text in self.texts()]

    def texts(self, digits: int = 15) -> list[Any]:
        """The items as text, each number in its own layout, or None."""
        if self.kind == "numeric":
            return [None if item is None else _alone(item, digits) for item in self.items]
        write: Callable[[Any], str] = label_of if self.kind == "logical" else str
        return [None if item is None else write(item) for item in self.items]


def _alone(number: float, digits: int) -> str:
    is_fixed = 1e-3 <= abs(number) < 99_999  # where C's %g, which is much quicker, agrees with R at 7 digits or more
    return f"{number:.{digits}g}" if is_fixed else format_number(number, digits)


def atoms_of(name: str, given: Any) -> Atoms:
    """The cells of a matrix come by columns."""
    if type(given) is str:
        return Atoms("character", [given])
    if given is None or (isinstance(given, list | tuple) and not given):
        return Atoms("character", [])
    if isinstance(given, pd.DataFrame) and len({dtype.kind in "iuf" or dtype for dtype in given.dtypes}) == 1:
        given = given.to_numpy()
    if is_list(given):
        raise FormulapiError(f"`{name}` must be a vector of one type, not a list or table. Pass one part at a time.")
    array = pandas_array(name, given)
    array = array.ravel(order="F") if isinstance(array, np.ndarray) else array
    if (kind := _KINDS.get(pd.api.types.infer_dtype(array))) is not None:
        items = [None if gone else item for item, gone in zip(array.tolist(), pd.isna(array).tolist(), strict=True)]
        return Atoms("character" if not items and array.dtype == object else kind, items)
    value = value_of(name, array)
    if isinstance(value, Factor):
        return Atoms("factor", value.spread(np.array(value.levels, object), None).tolist(), value)  # type: ignore[arg-type]
    if isinstance(value, Times):
        if value.is_duration or value.timezone is not None or np.nansum(value.values % value.unit):
            raise FormulapiError(f"`{name}` has times of day or durations. Make them text with .dt.strftime or str.")
        days = np.datetime_as_string((value.values / value.unit).astype("M8[D]")).tolist()
        return Atoms("Date", [None if day == "NaT" else day for day in days])
    numbers = value.values if isinstance(value, Logical) else value
    return Atoms("numeric", [None if np.isnan(number) else number for number in np.asarray(numbers).tolist()])


def is_list(given: Any) -> bool:
    """Whether it is R's list or data frame. A Python list of single values of one type is a vector."""
    if not isinstance(given, list | tuple):
        return is_table(given)
    if not all(pd.api.types.is_scalar(item) for item in given):
        return True
    kind = pd.api.types.infer_dtype(given)
    return (kind.startswith("mixed") and kind not in _KINDS) or (kind != "string" and any(x is None for x in given))


def texts_of(name: str, given: Any) -> list[Any]:
    """R's `as.character`, which also takes a list of single values."""
    if isinstance(given, Mapping | list | tuple) and is_list(given):
        parts = [atoms_of(name, part) for part in (given.values() if isinstance(given, Mapping) else given)]
        if all(len(part.items) == 1 and part.kind not in ("factor", "Date") for part in parts):
            return [part.texts()[0] for part in parts]
    if isinstance(given, pd.DataFrame):
        raise FormulapiError(f"`{name}` must be a vector, not a table. Pass a column, or .to_numpy() of a matrix.")
    return atoms_of(name, given).texts()


def one_text(name: str, given: Any) -> str:
    if len(texts := texts_of(name, given)) != 1 or texts[0] is None:
        raise FormulapiError(f"`{name}` must be one string, not {given!r:.60}.")
    return str(texts[0])


def in_step(*columns: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """Rows of the columns, recycled to the longest; none if one is empty."""
    size = max(map(len, columns), default=0)
    return zip(*(([*column] * -(-size // max(len(column), 1)))[:size] for column in columns), strict=False)


def plain(items: Sequence[Any], *arguments: Any) -> Any:
    """A vector without names; a scalar if the arguments were."""
    if len(items) == 1 and all(each is None or pd.api.types.is_scalar(each) for each in arguments):
        return items[0]
    return np.array(items, object)


def shaped_like(given: Any, items: Sequence[Any], dtype: type = object) -> Any:
    """`items` with the names or the dimensions of `given`."""
    if pd.api.types.is_scalar(given) and given is not None:
        return items[0]
    values: np.ndarray = np.array(items, dtype)
    if isinstance(given, pd.Series):
        return pd.Series(values, given.index, dtype, given.name)
    if isinstance(given, pd.DataFrame):
        return pd.DataFrame(values.reshape(given.shape, order="F"), given.index, given.columns, dtype)
    return values.reshape(given.shape, order="F") if isinstance(given, np.ndarray) else values
