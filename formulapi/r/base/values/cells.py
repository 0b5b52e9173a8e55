"""How plain Python objects stand for R's vectors and matrices, and the one form in which the helpers work on them."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ...._support.arrays import Integers
from ...._support.errors import FormulapiError
from ....evaluate.expression import blamed_on
from ....report.printout import TablePrintout
from ....tables.categorical import TextCategorical
from ....tables.decode import decode
from ....tables.levels import label_of
from ....tables.pairing import counts_from_zero, is_numbered
from ....tables.values import Value
from ....vectors.counts import Counts, CrossCounts
from ....vectors.labelled import LabelledMatrix, NamedNumber
from ..statements.inputs import as_pandas

Values: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray
Names: TypeAlias = pd.Index | None
_NEEDS_NUMBERS = "Numbers are needed here, not text or a factor. Convert them with as_numeric()."


def giving_matrix(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with a DataFrame result marked as R's matrix."""

    @functools.wraps(function)
    def marked(*arguments: Any, **options: Any) -> Any:
        result = function(*arguments, **options)
        if type(result) is not pd.DataFrame:
            return result
        matrix = LabelledMatrix(result)
        if isinstance(result.index, pd.RangeIndex):
            matrix = matrix.set_axis(pd.Index(result.index.to_numpy()))
        matrix.attrs = result.attrs  # such as a covariance's kind and clusters
        return matrix

    return marked


def _is_nameless(index: pd.Index) -> bool:
    """Whether a table's rows have no names in R. Row numbers that are names have an index of plain integers."""
    return isinstance(index, pd.PeriodIndex) or (isinstance(index, pd.RangeIndex) and is_numbered(index))


def is_list(x: Any) -> bool:
    """Whether it is R's list: a dict if any element has a name, in which the others' keys are integers."""
    return isinstance(x, list | dict)


def is_frame(x: Any) -> bool:
    return isinstance(x, pd.DataFrame) and not isinstance(x, LabelledMatrix | CrossCounts)


def tabled(x: Any) -> Any:
    """A printed table, such as anova's, as the data frame or matrix that R has."""
    if not isinstance(x, TablePrintout):
        return x
    if type(x).__name__ in ("CoefficientTest", "_Coefficients"):
        return LabelledMatrix(x.to_frame())
    return x.to_frame() if type(x).__name__ == "AnovaTable" else x


@dataclass(frozen=True)
class Cells:
    values: Any  # column by column
    shape: tuple[int, ...]
    names: tuple[Names, ...]  # for each dimension
    is_table: bool = False

    @classmethod
    def vector(cls, values: Values, names: Names = None) -> "Cells":
        return cls(values, (len(values),), (names,))

    @property
    def is_matrix(self) -> bool:
        return len(self.shape) == 2

    @property
    def flat_names(self) -> Names:
        return None if self.is_matrix else self.names[0]

    def holding(self, values: Values) -> "Cells":
        return replace(self, values=values)

    def as_matrix(self) -> "Cells":
        """A vector becomes one column."""
        return self if self.is_matrix else Cells(self.values, (*self.shape, 1), (*self.names, None))

    def transposed(self) -> "Cells":
        matrix = self.as_matrix()
        order = np.arange(len(self.values)).reshape(matrix.shape[::-1]).ravel(order="F")
        return Cells(self.values[order], matrix.shape[::-1], matrix.names[::-1], matrix.is_table)

    def numbers(self) -> np.ndarray:
        """The values as floats, in their shape."""
        if not (is_logical(self.values) or self.values.dtype.kind in "iuf"):
            raise FormulapiError(_NEEDS_NUMBERS)
        return floats(self.values).reshape(self.shape, order="F")

    def plain(self) -> Any:
        """A scalar or an array; with names, a Series or a DataFrame."""
        values = native(self.values)
        if self.is_matrix:
            return self._plain_matrix(np.asarray(values, object) if is_factor(values) else values)
        (names,) = self.names
        if len(values) != 1 or is_factor(values) or (self.is_table and names is not None):
            return values if names is None else (Counts if self.is_table else pd.Series)(values, names)
        if names is not None and values.dtype.kind in "iuf":
            number = NamedNumber(values[0])
            number.name = labels(names)[0]
            return number
        return np.nan if values[0] is pd.NA else values[0].item() if values.dtype.kind in "biu" else values[0]

    def _plain_matrix(self, values: Values) -> Any:
        if isinstance(values, np.ndarray):
            grid = values.reshape(self.shape, order="F")
            if all(names is None for names in self.names):
                return grid
            return (CrossCounts if self.is_table else LabelledMatrix)(grid, *self.names)
        height, width = self.shape
        columns = LabelledMatrix({place: values[place * height : (place + 1) * height] for place in range(width)})
        rows, heads = (own if names is None else names for own, names in zip(columns.axes, self.names, strict=True))
        return columns.set_axis(rows).set_axis(heads, axis=1)


def cells_of(x: Any) -> Cells:
    """Any vector, matrix or data frame. A Series that has a name is a column, whose labels are not R's names."""
    if isinstance(x, np.ndarray) and 0 < x.ndim < 3:
        return Cells(native(x.ravel(order="F")), x.shape, (None,) * x.ndim)
    if isinstance(x, pd.Series) and x.index.nlevels == 1:
        return Cells(native(x), x.shape, (None if isinstance(x.name, str) else x.index,), isinstance(x, Counts))
    if isinstance(x, pd.api.extensions.ExtensionArray):
        return Cells.vector(native(x))
    if isinstance(x := tabled(x), pd.DataFrame) and x.index.nlevels == x.columns.nlevels == 1:
        return _table_cells(x)
    if x is None or isinstance(x, tuple | range):
        return Cells.vector(native(pd.Series(x or (), dtype=None if x else float)))
    if not pd.api.types.is_scalar(x) and getattr(x, "ndim", None) != 0:
        raise FormulapiError(f"A vector, matrix or data frame is needed here, not a {type(x).__name__}.")
    values = np.array([float(x) if isinstance(x, int) and abs(x) >= 2**31 else x])
    return Cells.vector(native(values), pd.Index([x.name]) if isinstance(x, NamedNumber) else None)


def _table_cells(table: pd.DataFrame) -> Cells:
    kinds = {dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in table.dtypes}
    if kinds <= set("iuf") or kinds == {"b"}:
        values = table.to_numpy().ravel(order="F")
    else:
        columns = [native(column) for _, column in table.items()]
        values = joined([np.asarray(each, object) if is_factor(each) else each for each in columns])
    is_bare = _is_nameless(table.index) or (is_frame(table) and is_numbered(table.index))
    names = (None if is_bare else table.index, column_names(table))
    return Cells(values, table.shape, names, isinstance(table, CrossCounts))


def column_names(table: pd.DataFrame) -> Names:
    return None if table.columns.dtype.kind == "i" else table.columns


def native(values: Any) -> Values:
    """An array of numbers, logicals or text (objects), a factor, times, or pandas' logicals if some are missing."""
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind not in "mM":
        return np.asarray(values, object if dtype.kind == "U" else None)
    array = values.array if isinstance(values, pd.Series) else pd.array(values, copy=False)
    if isinstance(dtype, pd.CategoricalDtype):
        return TextCategorical(array)
    if dtype.kind == "b":
        return array if array.isna().any() else array.to_numpy(bool)
    return array if dtype.kind in "mM" else array.to_numpy(float if dtype.kind in "iuf" else object, na_value=np.nan)


def is_factor(values: Values) -> bool:
    return isinstance(values, pd.Categorical)


def is_logical(values: Values) -> bool:
    return values.dtype.kind == "b"


def is_text(values: Values) -> bool:
    return values.dtype == object


def floats(values: Any) -> np.ndarray:
    try:
        return np.asarray(values, float) if isinstance(values, np.ndarray) else values.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise FormulapiError(_NEEDS_NUMBERS) from None


def coded(values: Any) -> Any:
    """A factor's codes, from 1, which R uses wherever it drops the levels; other values as they are."""
    return np.where(values.codes < 0, np.nan, values.codes + 1.0) if is_factor(values) else values


def texts(values: Values) -> np.ndarray:
    return np.array([np.nan if pd.isna(value) else label_of(value) for value in values], object)


def labels(names: pd.Index) -> list[str]:
    """Names as text. Integers with no title are pandas' row numbers, which count from 0."""
    return [label_of(name) for name in (names + 1 if _are_row_numbers(names) else names)]


def _are_row_numbers(names: pd.Index) -> bool:
    return names.dtype.kind in "iu" and names.name is None


def joined(parts: Sequence[Any]) -> Values:
    """The parts end to end, in the one type that R gives them. A part of only NA suits any type."""
    typed = [part for part in parts if len(part) and not (part.dtype.kind == "f" and np.isnan(part).all())]
    if typed and len(typed) == sum(map(bool, map(len, parts))) and all(map(is_factor, typed)):
        return without_contrasts(pd.api.types.union_categoricals(typed, ignore_order=_differ(typed)))
    parts = [coded(part) for part in parts if len(part)] or [*parts[:1]] or [np.zeros(0)]
    if any(map(is_text, parts)):
        return np.concatenate([part if is_text(part) else texts(part) for part in parts])
    if typed and all(map(is_logical, typed)):
        flags = np.concatenate([floats(part) for part in parts])
        return native(pd.arrays.BooleanArray(flags == 1, np.isnan(flags)))
    if any(part.dtype.kind in "mM" for part in parts):
        return native(pd.concat(map(pd.Series, parts)))
    return np.concatenate([floats(part) if is_logical(part) else part for part in parts])


def without_contrasts(values: Any) -> Values:
    """R's factor keeps its contrasts only when it is subscripted."""
    if not is_factor(values):
        return values
    return TextCategorical.from_codes(values.codes, values.categories.rename(None), values.ordered)


def _differ(factors: Iterable[pd.Categorical]) -> bool:
    return len({(tuple(factor.categories), factor.ordered) for factor in factors}) > 1


def taken(values: Any, places: Integers) -> Values:
    """The values at `places`, and NA at -1."""
    if not len(places) or places.min() >= 0:
        return values[places]
    return pd.api.extensions.take(
        pd.array(values, "boolean") if is_logical(values) else values, places, allow_fill=True
    )


def taken_names(names: Names, places: Integers) -> Names:
    if names is None:
        return None
    if len(places) and places.min() < 0:
        return pd.Index(np.array([*labels(names), "NA"], object)[places])
    found = names[places]
    # The rows 1 to n of a longer table would pass for R's own numbers.
    is_ambiguous = _are_row_numbers(names) and not counts_from_zero(found)
    return (found + 1).rename("row.names") if is_ambiguous else found


def recycled(values: Values, size: int) -> Values:
    if size and not len(values):
        raise FormulapiError(f"There are no values with which to fill {size:,} places.")
    return values if len(values) == size else values[np.arange(size) % max(len(values), 1)]


def by_kernel(name: str, kernel: Callable[..., Value], *parts: Values) -> Values:
    """The result of one of the formula evaluator's functions."""
    with blamed_on(name), np.errstate(all="ignore"):
        return native(as_pandas(kernel(*map(decode, parts))))


def entries(x: Any) -> list[tuple[str, Any]]:
    """The elements of a list, a data frame or a vector, each with its name or ""."""
    if isinstance(x, dict):
        return [(name if isinstance(name, str) else "", value) for name, value in x.items()]
    if isinstance(x, list):
        return [("", value) for value in x]
    if is_frame(x := tabled(x)):
        return [(str(name), column.rename(str(name))) for name, column in x.items()]
    cells = cells_of(x)
    names = [""] * len(cells.values) if cells.flat_names is None else labels(cells.flat_names)
    return [(name, Cells.vector(cells.values[place : place + 1]).plain()) for place, name in enumerate(names)]


def as_r_list(named: Sequence[tuple[str, Any]]) -> list[Any] | dict[Any, Any]:
    if not any(name for name, _ in named):
        return [value for _, value in named]
    found = {name or place: value for place, (name, value) in enumerate(named, 1)}
    if len(found) < len(named):
        raise FormulapiError("Two elements of the list have one name, which a dict cannot hold. Rename one.")
    return found


def named_parts(parts: Sequence[Any], names: Sequence[str], named: dict[str, Any]) -> list[tuple[str, Any]]:
    """A call's arguments with their names: `names` for those by position, and then the keywords."""
    return [*zip([*names, *[""] * len(parts)], parts, strict=False), *named.items()]
