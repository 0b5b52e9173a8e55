"""R's saved objects as NumPy's and pandas'."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .._support.caller import warn
from .._support.errors import FormulapiError, UnknownNameError, listing
from ..evaluate.contrasts import contrast_of
from ..tables.categorical import TextCategorical
from ..vectors.counts import labelled_cells
from .saved_times import as_times, clock_times, series_times, xts_times
from .stream import NA_INTEGER, VECTORS, Kind, Node, refusal

_LISTS = (Kind.LIST, Kind.PAIRLIST)
# Classes whose stored numbers are their values, and those where they are something else.
_PLAIN = {"array", "matrix", "numeric", "integer", "double", "logical", "table", "ts", "zoo", "omit", "exclude"}
_PLAIN |= {"labelled", "haven_labelled", "avector", "units", "pseries", "Surv", "Duration"}
_WIDEST_EMPTY = 100_000
_ENCODED = {"bit", "bitwhich", "bigz", "bigq", "vctrs_rcrd", "ftable"}


@dataclass(frozen=True, eq=False)
class Unread:
    """The place of an object that has no value in Python, among others that have. Any use of it is an error."""

    reason: str

    def __getattr__(self, name: str) -> NoReturn:
        raise UnknownNameError(vars(self).get("reason", name))

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise FormulapiError(self.reason)

    __getitem__ = __len__ = __array__ = __call__


def value_or_unread(node: Node, name: str) -> Any:
    try:
        return value_of(node, name)
    except FormulapiError as error:
        return Unread(str(error))


def value_of(node: Node, name: str) -> Any:
    """`name` is what messages call the object."""
    if node.kind == Kind.NULL:
        return None
    if "data.frame" in node.classes and node.kind == Kind.LIST:
        return _table(node, name)
    values = _values(node, name)
    shape = _shape(node, len(values))
    axes = _axes(node, shape, name)
    if all(axis is None for axis in axes):
        if len(shape) > 1:
            return np.asarray(values).reshape(shape, order="F")
        return values.tolist() if _is_list(node) else values
    axes = [pd.RangeIndex(size) if axis is None else axis for axis, size in zip(axes, shape, strict=True)]
    if _is_list(node) and len(shape) == 1 and axes[0].is_unique and "" not in axes[0]:
        return dict(zip(axes[0], values, strict=True))
    cells = np.asarray(values).reshape(shape, order="F") if len(shape) > 1 else values
    return labelled_cells(cells, axes, "table" in node.classes and node.kind in (Kind.INTEGER, Kind.DOUBLE))


def _shape(node: Node, length: int) -> list[int]:
    shape: list[int] = node.attribute("dim", [length])
    # An empty array has room for any size, of which labels or columns would then be made.
    if len(shape) > 64 or min(shape) < 0 or math.prod(shape) != length or max(shape) > max(length, _WIDEST_EMPTY):
        raise ValueError(f"{length:,} values have the dimensions {shape[:5]}")
    return shape


def _is_list(node: Node) -> bool:
    return node.kind in _LISTS and "POSIXlt" not in node.classes


def saved_row_names(labels: pd.Index) -> pd.Index:
    """Rows 1 to n count from 0. R's other numbers may be a subset's rows or years, so they are text, as in rownames().

    As numbers, the first would be off by one beside their whole table; and less 1, the second would be wrong.
    """
    if labels.equals(pd.RangeIndex(1, len(labels) + 1)):
        return pd.RangeIndex(len(labels))
    return labels.astype(str) if labels.dtype.kind == "i" and 0 not in labels else labels


def _table(node: Node, name: str) -> pd.DataFrame:
    labels = node.attribute("row.names", [])
    if len(labels) == 2 and labels[0] == NA_INTEGER:  # R stores 1 to n as NA and n, or -n
        index = pd.RangeIndex(abs(labels[1]))
    else:
        index = saved_row_names(pd.Index(labels)) if labels else pd.RangeIndex(0)
    columns = _columns(node, "")
    if uneven := [label for label, values in columns if len(values) != len(index)]:
        raise refusal(name, f"columns that lack one value for each row: {listing(uneven)}. In R, save it without them")
    arrays = dict(enumerate(values for _, values in columns))
    return pd.DataFrame(arrays, index, copy=False).set_axis([label for label, _ in columns], axis=1)


def _columns(node: Node, name: str) -> list[tuple[str, Any]]:
    """A column that is a table or matrix becomes several, named as R prints them."""
    shape = node.attribute("dim", [])
    if "data.frame" in node.classes:
        labels = node.attribute("names", [""] * len(node.value))
        parts = [part for label, each in zip(labels, node.value, strict=True) for part in _columns(each, label or "")]
    elif len(shape) == 2:
        values = _values(node, name)
        (rows, count), named = _shape(node, len(values)), _axes(node, shape, name)[1]
        labels = range(1, count + 1) if named is None else named
        parts = [(str(label), values[place * rows : (place + 1) * rows]) for place, label in enumerate(labels)]
    else:
        return [(name, _values(node, name))]
    if not name:
        return parts
    return [(f"{name}.{label}" if len(parts) > 1 else name, values) for label, values in parts]


def _axes(node: Node, shape: list[int], name: str) -> list[Any]:
    """The labels of each dimension, or None."""
    axes: list[Any] = [None] * len(shape)
    if (dimnames := node.attributes.get("dimnames")) is not None:
        titles = dimnames.attribute("names", axes)
        given = [None if each.kind == Kind.NULL else _values(each, name) for each in dimnames.value]
        axes = [
            None if each is None else pd.Index(each, name=title or None)
            for each, title in zip(given, titles, strict=True)
        ]
    elif len(shape) == 1 and "POSIXlt" not in node.classes and any(labels := node.attribute("names", [])):
        axes = [pd.Index(labels)]
    if (tsp := node.attribute("tsp")) is not None:
        start, _, frequency = tsp
        axes[0] = pd.Index(series_times(start + np.arange(shape[0]) / frequency, frequency))
    elif "zoo" in node.classes:
        times = node.attributes["index"]
        axes[0] = pd.Index(xts_times(times, name) if "xts" in node.classes else _values(times, name))
    return axes


def _values(node: Node, name: str) -> Any:
    """The elements in one dimension, as their class means them."""
    classes = node.classes
    if node.problem:
        raise refusal(name, node.problem)
    if node.kind not in (*VECTORS, *_LISTS):
        kind = "function" if node.kind in (Kind.SPECIAL, Kind.BUILTIN) else node.kind.name.lower().replace("_", " ")
        raise refusal(name, f"R's {max(classes, default=kind)}, which is not data. In R, save the data in it alone")
    if classes & _ENCODED or (node.is_s4 and not classes & _PLAIN):
        raise refusal(name, f"the class {listing(sorted(classes))}. In R, convert it to numbers, text or a data.frame")
    if "POSIXlt" in classes:
        return clock_times(node, name)
    if node.kind in _LISTS:
        labels = node.attribute("names", [""] * len(node.value))
        items = (
            value_or_unread(item, f"{name:.200}${label}" if label else f"{name:.200}[[{place}]]")
            for place, (label, item) in enumerate(zip(labels, node.value, strict=True), 1)
        )
        return np.fromiter(items, object, len(labels))
    if "factor" in classes:
        return _factor(node, name)
    if "integer64" in classes:
        return _long_integers(node.value.view(np.int64), name)
    values = node.plain()
    if "haven_labelled_spss" in classes:  # R counts the codes that SPSS declares as missing
        is_missing = pd.Series(values).isin(node.attribute("na_values", []))
        if (limits := node.attribute("na_range")) is not None:
            is_missing |= pd.Series(values).between(*limits)
        return np.where(is_missing, np.nan, values)
    if node.kind == Kind.CHARACTER:
        return values
    if (times := as_times(values, node, name)) is not None:
        return times
    if classes - {"AsIs"} and not classes & _PLAIN:
        warn(f"`{name}` has R's class {listing(sorted(classes))}, and is read as the numbers that unclass() shows.")
    return values


def _long_integers(values: Any, name: str) -> Any:
    """bit64 keeps each in the bits of a double, and the least stands for NA."""
    if (values == np.float64("nan").view(np.int64)).any():
        raise refusal(name, "negative 64-bit integers, which ascii=TRUE has lost. In R, save it without that")
    is_missing = values == np.iinfo(np.int64).min
    return pd.arrays.IntegerArray(values, is_missing) if is_missing.any() else values


def _factor(node: Node, name: str) -> pd.Categorical:
    given = node.attribute("levels", [])
    # The level that addNA makes is a group to R's models, so its rows must not go missing.
    labels = [("<NA>" if "NA" in given else "NA") if level is None else level for level in given]
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise refusal(name, f"a factor whose levels repeat: {listing(repeated)}. In R, mend it with factor()")
    levels = pd.Index(labels)
    if (saved := node.attributes.get("contrasts")) is not None:
        try:
            coding = value_of(saved, name)
            contrast = contrast_of(coding[0] if saved.kind == Kind.CHARACTER else _by_position(coding))
        except FormulapiError:
            raise refusal(name, "contrasts that only R knows. In R, set them to a plain matrix, or NULL") from None
        levels.name = replace(contrast, row_names=tuple(labels))  # the name goes wherever pandas takes the levels
    codes = np.where(node.value == NA_INTEGER, 0, node.value).astype(np.int32) - 1
    return TextCategorical.from_codes(codes, levels, "ordered" in node.classes)


def _by_position(matrix: Any) -> Any:
    return matrix.reset_index(drop=True) if isinstance(matrix, pd.DataFrame) else matrix
