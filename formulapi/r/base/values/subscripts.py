"""R's subscripts, which count from 1, to read and to replace."""

from typing import Any

import numpy as np
import pandas as pd

from ...._support.arrays import Integers
from ...._support.errors import FormulapiError, listing
from ....evaluate.functions.vectors import positions
from ....report.printout import TablePrintout
from ....vectors.inputs import check_length
from ....vectors.names import unique_names
from .cells import (
    Cells,
    Names,
    Values,
    as_r_list,
    cells_of,
    coded,
    entries,
    floats,
    is_factor,
    is_frame,
    is_list,
    is_logical,
    is_text,
    joined,
    labels,
    native,
    recycled,
    tabled,
    taken,
    taken_names,
    texts,
)
from .results import fields_of


def pick(x: Any, *subscripts: Any, drop: bool = True) -> Any:
    """R's `x[i]` and `x[i, j]`, with `...` for a blank.

    A subscript is positions from 1, negative positions to leave out, logicals (recycled) or names. A missing one,
    or a position past the end, gives a missing value.

    Examples
    --------
    >>> pick((10, 20, 30, 40), (-1, -2))
    array([30, 40])
    >>> pick(np.array([[1, 2], [3, 4]]), ..., 2)
    array([2, 4])
    """
    if not subscripts:
        return x
    if _is_one_float(x, subscripts):
        return x[int(subscripts[0]) - 1]
    if (fields := fields_of(x)) is not None:
        return fields.picked(*subscripts)
    if x is None:
        return None
    if is_frame(x := tabled(x)):
        return _frame_part(x, subscripts, drop)
    if is_list(x):
        named = entries(x)
        places = _within(subscripts, [len(named)], [pd.Index([name for name, _ in named])], is_strict=False)[0]
        return as_r_list([named[place] if place >= 0 else ("", None) for place in places])
    cells = cells_of(x)
    if len(subscripts) == 1:
        places = _within([_by_cell(cells, subscripts[0])], [len(cells.values)], [cells.flat_names], is_strict=False)[0]
        names = taken_names(cells.flat_names, places)
        is_table = cells.is_table and len(places) > 1
        return Cells(taken(cells.values, places), (len(places),), (names,), is_table).plain()
    cells = cells.as_matrix()
    rows, columns = _within(subscripts, cells.shape, cells.names)
    flat = np.where((rows[:, None] < 0) | (columns < 0), -1, rows[:, None] + cells.shape[0] * columns)
    names = taken_names(cells.names[0], rows), taken_names(cells.names[1], columns)
    found = Cells(taken(cells.values, flat.ravel(order="F")), flat.shape, names, cells.is_table)
    return (dropped(found) if drop else found).plain()


def _is_one_float(x: Any, subscripts: tuple[Any, ...]) -> bool:
    """Whether it is one position within a plain vector of floats, on which loops spend their time."""
    is_plain = type(x) is np.ndarray and x.ndim == len(subscripts) == 1 and x.dtype == float
    return is_plain and type(subscripts[0]) in (int, float, np.int64, np.float64) and 1 <= subscripts[0] <= len(x)


def dropped(cells: Cells) -> Cells:
    """A matrix of one row or column as a vector. One cell keeps a name only if it has just one."""
    if not cells.is_matrix or 1 not in cells.shape:
        return cells
    kept = [names for size, names in zip(cells.shape, cells.names, strict=True) if size == len(cells.values)]
    named = [names for names in kept if names is not None]
    return Cells.vector(cells.values, named[0] if len(named) == 1 else None)


def put(x: Any, *subscripts: Any, value: Any) -> Any:
    """R's `x[i] <- value` and `x[i, j] <- value`, as a changed copy.

    The value is recycled. The result takes the wider type, and grows to hold new positions and names.

    Examples
    --------
    >>> put((1, 2), 4, value=0.5)
    array([1. , 2. , nan, 0.5])
    """
    if _is_one_float(x, subscripts) and len(x) > 1 and type(value) in (float, np.float64):
        changed = x.copy()
        changed[int(subscripts[0]) - 1] = value
        return changed
    if is_frame(x := tabled(x)):
        return _frame_with(x, subscripts, value)
    if is_list(x) or is_list(value):
        return _list_with(x, subscripts[0], None if value is None else [each for _, each in entries(value)])
    cells, new = cells_of(x), cells_of(value).values
    if len(subscripts) == 1:
        places, added = _places(_by_cell(cells, subscripts[0]), len(cells.values), cells.flat_names)
        values = _replaced(cells.values, places, new, _mask_length(subscripts[0]))
        if len(values) > len(cells.values):
            return Cells.vector(values, _grown(cells.flat_names, len(cells.values), len(values), added)).plain()
        return cells.holding(values).plain()
    cells = cells.as_matrix()
    rows, columns = _within(subscripts, cells.shape, cells.names)
    flat = (rows[rows >= 0, None] + cells.shape[0] * columns[columns >= 0]).ravel(order="F")
    return cells.holding(_replaced(cells.values, flat, new)).plain()


def item(x: Any, *subscripts: Any) -> Any:
    """R's `x[[i]]`: one element of a list or a result, one column of a data frame, or one value without its name.

    Examples
    --------
    >>> item({"a": 1, "b": [2, 3]}, 2)
    [2, 3]
    """
    if not subscripts:
        raise FormulapiError("item() needs a position or a name, as in item(x, 1).")
    key = (
        subscripts[0] if isinstance(subscripts[0], str) else Cells.vector(coded(cells_of(subscripts[0]).values)).plain()
    )
    if len(subscripts) == 1 and not np.isscalar(key):
        raise FormulapiError("item() takes one position or name. For several, use pick().")
    if (fields := fields_of(x)) is not None:
        return fields.get(key)
    if len(subscripts) > 1 or not (is_list(x) or is_frame(x := tabled(x))):
        return Cells.vector(cells_of(pick(x, *subscripts)).values).plain()
    if isinstance(key, str):
        return _named(x, key) if not isinstance(x, list) and key in x else None
    if not 1 <= key < (size := x.shape[1] if is_frame(x) else len(x)) + 1:
        raise FormulapiError(f"There is no element {key:g} among {size:,}.")
    return x[int(key) - 1] if isinstance(x, list) else entries(x)[int(key) - 1][1]


def part(x: Any, name: str) -> Any:
    """R's `x$name`, of a list, a data frame, a fit or a summary. The name may be abbreviated; an unknown one is None.

    Examples
    --------
    >>> part({"estimate": 2.5}, "est")
    2.5
    """
    if (fields := fields_of(x)) is not None:
        return fields.get(name, is_partial=True)
    if not (x is None or is_list(x) or isinstance(x := tabled(x), pd.DataFrame)):
        raise FormulapiError(f"R's parts of a {type(x).__name__} are not known. Use its attributes.")
    names = [] if x is None or isinstance(x, list) else [each for each in x if isinstance(each, str)]
    meant = [name] if name in names else [each for each in names if each.startswith(name)]
    return _named(x, meant[0]) if len(meant) == 1 else None


def _named(x: Any, name: str) -> Any:
    """Of several columns of one name, R takes the first."""
    return x[name].iloc[:, 0] if is_frame(x) and x[name].ndim == 2 else x[name]


def put_item(x: Any, key: Any, value: Any) -> Any:
    """R's `x[[key]] <- value` and `x$key <- value`, as a changed copy. None removes the element.

    Examples
    --------
    >>> put_item([], "n", 3)
    {'n': 3}
    """
    if is_frame(x := tabled(x)):
        return _frame_with(x, (key,), None if value is None else [value])
    if x is None or is_list(x) or isinstance(value, TablePrintout) or (isinstance(key, str) and np.size(value) != 1):
        return _list_with(x, key, None if value is None else [value])
    return put(x, key, value=value)


def _places(subscript: Any, size: int, names: Names) -> tuple[Integers, list[str]]:
    """Places from 0, with -1 for NA, and the names that are new. Those, and large positions, lie past the end."""
    if subscript is ...:
        return np.arange(size), []
    if isinstance(subscript, int | float | np.integer) and not isinstance(subscript, bool) and 1 <= subscript <= size:
        return np.array([int(subscript) - 1]), []
    values = coded(cells_of(subscript).values)
    if is_text(values):
        known = {name: place for place, name in reversed(list(enumerate([] if names is None else labels(names))))}
        added = [name for name in dict.fromkeys(values) if name not in known and not pd.isna(name)]
        known |= {name: size + place for place, name in enumerate(added)}
        return np.array([known.get(name, -1) for name in values], int), added
    if is_logical(values):
        flags = floats(recycled(values, max(size, len(values)) if len(values) else 0))
        return np.where(np.isnan(flags), -1, np.arange(len(flags)))[flags != 0], []
    numbers = np.trunc(floats(values))
    numbers = numbers[numbers != 0]
    if (numbers < 0).any():
        return positions(numbers, size), []
    return np.nan_to_num(numbers, nan=0, posinf=0).astype(int) - 1, []


def _within(subscripts: Any, shape: Any, names: Any, is_strict: bool = True) -> list[Integers]:
    """The places on each dimension. Those past the end are refused, or else missing."""
    if len(subscripts) != len(shape):
        raise FormulapiError(f"{len(subscripts)} subscripts do not suit {len(shape)} dimension(s).")
    found = []
    for subscript, size, known in zip(subscripts, shape, names, strict=True):
        places, added = _places(subscript, size, known)
        # A name is lost in arithmetic on one number, so its absence among blank names proves nothing.
        if added and (is_strict or known is None or "" in known):
            raise FormulapiError(f"There is nothing named {listing(added)} to pick.")
        if is_strict and (places >= size).any():
            raise FormulapiError(f"The position {places.max() + 1:,} is past the end, {size:,}.")
        found.append(np.where(places < size, places, -1))
    return found


def _by_cell(cells: Cells, subscript: Any) -> Any:
    """A matrix of rows and columns as positions among the cells."""
    if not cells.is_matrix or np.ndim(subscript) != 2 or np.shape(subscript)[1] != 2:
        return subscript
    pairs = cells_of(subscript)
    return subscript if is_logical(pairs.values) else (np.trunc(pairs.numbers()) - [0, 1]) @ [1, cells.shape[0]]


def _mask_length(subscript: Any) -> int:
    """A logical subscript stretches what it assigns to, even where it is false."""
    values = () if subscript is ... or isinstance(subscript, int | float | str) else cells_of(subscript).values
    return len(values) if len(values) and is_logical(values) else 0


def _replaced(values: Any, places: Integers, new: Values, least: int = 0) -> Values:
    places = places[places >= 0]
    size = check_length("The assignment", max(len(values), least, places.max(initial=-1) + 1))
    new = recycled(new, len(places)) if len(places) else new[:1]
    if size == len(values) and values.dtype == new.dtype == float:
        changed = values.copy()
        changed[places] = new[: len(places)]
        return changed
    sources = np.where(np.arange(size) < len(values), np.arange(size), -1)
    sources[places] = len(values) + np.arange(len(places))
    if not is_factor(values):
        return taken(joined([values, coded(new)]), sources)
    codes = np.concatenate([values.codes, values.categories.get_indexer(texts(new)), [-1]])
    return type(values).from_codes(codes[sources], dtype=values.dtype)


def _grown(names: Names, size: int, new_size: int, added: list[str]) -> Names:
    if names is None and not added:
        return None
    return pd.Index([*([""] * size if names is None else labels(names)), *(added or [""] * (new_size - size))])


def _list_with(x: Any, subscript: Any, values: list[Any] | None) -> Any:
    named = entries(x)
    places, added = _places(
        subscript, len(named), pd.Index([name for name, _ in named]) if isinstance(x, dict) else None
    )
    if values is None:
        gone = set(places.tolist())
        return as_r_list([entry for place, entry in enumerate(named) if place not in gone])
    blanks = check_length("The assignment", max(_mask_length(subscript), places.max(initial=-1) + 1)) - len(named)
    named += [(name, None) for name in added or [""] * blanks]
    for turn, place in enumerate(places[places >= 0]):
        named[place] = named[place][0], values[turn % len(values)]
    return as_r_list(named)


def _frame_part(table: pd.DataFrame, subscripts: tuple[Any, ...], drop: bool) -> Any:
    if len(subscripts) == 1 and np.ndim(subscripts[0]) == 2:
        return pick(cells_of(table).plain(), *subscripts)
    rows, columns = subscripts if len(subscripts) == 2 else (..., *subscripts)
    (places,) = _within([columns], table.shape[1:], [table.columns])
    if len(places) == 1 and drop and len(subscripts) == 2:
        column = table.iloc[:, places[0]].rename(str(table.columns[places[0]]))
        return column if rows is ... else Cells.vector(taken(native(column), _rows(table, rows))).plain()
    if columns is not ...:
        table = table.iloc[:, places].set_axis(unique_names(labels(table.columns[places])), axis=1)
    return table if rows is ... else frame_rows(table, _rows(table, rows))


def _rows(table: pd.DataFrame, subscript: Any) -> Integers:
    places, added = _places(subscript, len(table), table.index)
    if added:  # R would try them as abbreviations
        raise FormulapiError(f"There is no row named {listing(added)}. Write the name in full.")
    return np.where(places < len(table), places, -1)


def frame_rows(table: pd.DataFrame, places: Integers) -> pd.DataFrame:
    names = taken_names(table.index, places)
    if not len(places) or places.min() >= 0:
        return table.take(places).set_axis(names)
    return frame_from([(name, taken(native(column), places)) for name, column in entries(table)], names)


def frame_from(columns: list[tuple[str, Any]], index: Names) -> pd.DataFrame:
    table = pd.DataFrame({place: values for place, (_, values) in enumerate(columns)}, index)
    return table.set_axis([name for name, _ in columns], axis=1)


def _frame_with(table: pd.DataFrame, subscripts: tuple[Any, ...], value: Any) -> pd.DataFrame:
    columns = [(name, native(column)) for name, column in entries(table)]
    if len(subscripts) == 1 and np.ndim(subscripts[0]) == 2:
        marks = cells_of(subscripts[0]).numbers() == 1
        pieces = np.split(recycled(cells_of(value).values, marks.sum()), np.cumsum(marks.sum(axis=0))[:-1])
        changes = zip(columns, map(np.flatnonzero, marks.T), pieces, strict=True)
        return frame_from([(name, _replaced(old, at, new)) for (name, old), at, new in changes], table.index)
    rows, which = subscripts if len(subscripts) == 2 else (..., *subscripts)
    places, added = _places(which, len(columns), table.columns)
    if value is None:
        return table.iloc[:, np.setdiff1d(np.arange(len(columns)), places)]
    at, new_rows = _places(rows, len(table), table.index)
    at, size = at[at >= 0], max(len(table), at.max(initial=-1) + 1)
    further = added or [f"V{place + 1}" for place in range(len(columns), places.max(initial=-1) + 1)]
    columns += [(name, np.zeros(0)) for name in further]
    for place, new in zip(places, _by_column(value, len(at), len(places)), strict=True):
        name, old = columns[place]
        if rows is not ... and is_factor(new) and is_text(old):
            new = texts(new)
        columns[place] = name, new if rows is ... else _replaced(old, at, new)
    columns = [
        (name, taken(each, np.where(np.arange(size) < len(each), np.arange(size), -1))) for name, each in columns
    ]
    index = table.index if size == len(table) else _longer(table.index, size, new_rows)
    return frame_from(columns, index)


def _longer(index: pd.Index, size: int, added: list[str]) -> pd.Index:
    if index.dtype.kind == "i" and not added:
        return index.append(pd.RangeIndex(len(index), size) + (index.name is not None)).rename(index.name)
    return pd.Index([*labels(index), *(added or map(str, range(len(index) + 1, size + 1)))])


def _by_column(value: Any, height: int, width: int) -> list[Values]:
    """The new values of each of `width` columns."""
    if not is_list(value) and not is_frame(value):
        values = recycled(cells_of(value).values, height * width)
        return [values[place * height : (place + 1) * height] for place in range(width)]
    columns = [cells_of(each) for _, each in entries(value)]
    if any(each.shape[1:] > (1,) or len(each.values) > max(height, 1) for each in columns):
        raise FormulapiError(f"A column takes {height:,} values, and no matrix. Add a matrix with bind_columns().")
    return [recycled(columns[place % len(columns)].values, height) for place in range(width)]
