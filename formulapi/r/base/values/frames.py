"""R's ways of binding, joining and splitting matrices and data frames, always by position."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arrays import rows_by_group
from ...._support.errors import FormulapiError, listing
from ....tables.categorical import TextCategorical
from ....tables.pairing import is_numbered
from ....vectors.counts import Counts, CrossCounts
from ....vectors.names import syntactic_names, unique_names
from ...variables import interaction
from ..statements.frames import as_factor, data_frame
from ..statements.inputs import grouping
from .attributes import set_rownames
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
    is_text,
    joined,
    labels,
    named_parts,
    native,
    recycled,
    tabled,
    taken,
    texts,
)
from .ordering import match, order
from .results import fields_of
from .subscripts import frame_from, frame_rows, pick
from .vectors import as_list

Named = list[tuple[str, Any]]


def frame_of(
    *parts: Any,
    names: Sequence[str] = (),
    row_names: Any = None,
    check_names: bool = True,
    stringsAsFactors: bool = False,
    **named: Any,
) -> pd.DataFrame:
    """R's `data.frame`, which pairs its parts by position. `names` names those by position that prove to be vectors.

    A name that ends in "=" is one that R was given, and so also prefixes a matrix's columns.

    Examples
    --------
    >>> frame_of((1, 2), names=["x"], g="a")
       x  g
    0  1  a
    1  2  a
    """
    given = named_parts(parts, names, {f"{name}=": each for name, each in named.items()})
    blocks = [_columns(name, each) for name, each in given if each is not None]
    columns = [column for block, _ in blocks for column in block]
    size = max((len(values) for _, values in columns), default=0)
    if any(len(values) != size and (not len(values) or size % len(values)) for _, values in columns):
        raise FormulapiError(f"The columns have different lengths: {listing(len(each) for _, each in columns)}.")
    offered = (rows for _, rows in blocks if rows is not None and len(rows) == size and not is_numbered(rows))
    index = next((rows for rows in offered if rows.is_unique or rows.dtype.kind == "i"), pd.RangeIndex(size))
    heads = [name or f"X{place}" for place, (name, _) in enumerate(columns, 1)]
    heads = syntactic_names(heads) if check_names else heads
    filled = (recycled(as_factor(each) if stringsAsFactors and is_text(each) else each, size) for _, each in columns)
    table = frame_from(list(zip(heads, filled, strict=True)), index)
    if row_names is not None and size > 1 and np.size(row_names) == 1:
        raise FormulapiError("`row_names` must give each row's name, not a column.")
    return table if row_names is None else set_rownames(table, row_names)


def _columns(name: str, x: Any) -> tuple[Named, Names]:
    """The columns that one argument brings, and its rows' names."""
    x = as_list(x) if fields_of(x) else data_frame(x) if isinstance(x, Counts | CrossCounts) else tabled(x)
    if is_list(x):
        x = frame_of(*(each for _, each in entries(x)), names=[f"{own}=" * bool(own) for own, _ in entries(x)])
    if is_frame(x):
        heads, values, rows = [own for own, _ in entries(x)], [native(each) for _, each in entries(x)], x.index
    else:
        cells = cells_of(x).as_matrix()
        (height, width), rows = cells.shape, cells.names[0]
        heads = [""] * width if cells.names[1] is None else labels(cells.names[1])
        values = [cells.values[place * height : (place + 1) * height] for place in range(width)]
    stem = name.removesuffix("=")
    if len(heads) == 1:
        return [(heads[0] or stem, values[0])], rows
    if stem and name != stem:
        heads = [f"{stem}.{head or place}" for place, head in enumerate(heads, 1)]
    elif not any(heads):
        heads = [str(place + 1) for place in range(len(heads))]
    return [(head or f"V{place}", each) for place, (head, each) in enumerate(zip(heads, values, strict=True), 1)], rows


def as_data_frame(x: Any, *, name: str = "x", stringsAsFactors: bool = False) -> pd.DataFrame:
    """A matrix, list, table of counts or vector as a data frame. A vector's column is called `name`.

    Examples
    --------
    >>> as_data_frame(np.eye(2))
        V1   V2
    0  1.0  0.0
    1  0.0  1.0
    """
    is_matrix = getattr(x, "ndim", 1) == 2 and not isinstance(x, CrossCounts)
    table = frame_of(x, names=[name], check_names=is_list(x), stringsAsFactors=stringsAsFactors)
    if is_matrix and not is_frame(x) and cells_of(x).names[1] is None:
        return table.set_axis([f"V{place + 1}" for place in range(table.shape[1])], axis=1)
    return table


def bind_columns(*parts: Any, names: Sequence[str] = (), **named: Any) -> Any:
    """R's `cbind` by position: a data frame if any part is one, or else a matrix. `names` is as in `frame_of`.

    Examples
    --------
    >>> bind_columns(1, (2, 3))
    array([[1, 2],
           [1, 3]])
    """
    if any(is_frame(tabled(each)) for each in (*parts, *named.values())):
        return frame_of(*parts, names=names, check_names=False, **named)
    return _bound(named_parts(parts, names, named), by_row=False)


def bind_rows(*parts: Any, names: Sequence[str] = (), **named: Any) -> Any:
    """R's `rbind`: vectors and matrices by position, and data frames by their columns' names.

    Examples
    --------
    >>> bind_rows((1, 2), 0)
    array([[1, 2],
           [0, 0]])
    """
    given = [(name, tabled(each)) for name, each in named_parts(parts, names, named) if each is not None]
    return _stacked(given) if any(is_frame(each) for _, each in given) else _bound(given, by_row=True)


def _bound(given: Named, by_row: bool) -> Any:
    blocks = [(name.removesuffix("="), cells_of(each)) for name, each in given if each is not None]
    blocks = [(name, cells.transposed() if by_row and cells.is_matrix else cells) for name, cells in blocks]
    blocks = [(name, cells) for name, cells in blocks if cells.is_matrix or len(cells.values)]
    if not blocks:
        return None
    if len(heights := {cells.shape[0] for _, cells in blocks if cells.is_matrix}) > 1:
        raise FormulapiError(f"The matrices do not fit together: they measure {listing(heights)}.")
    height = max(heights or [len(cells.values) for _, cells in blocks])
    rows = [cells.names[0] for _, cells in sorted(blocks, key=lambda block: not block[1].is_matrix)]
    heads: list[str] = []
    for name, cells in blocks:
        if cells.is_matrix:
            heads += [""] * cells.shape[1] if cells.names[1] is None else labels(cells.names[1])
        else:
            heads.append(name)
    values = joined([coded(cells.values if cells.is_matrix else recycled(cells.values, height)) for _, cells in blocks])
    row_names = next(
        (
            each.rename(None) if each.dtype.kind != "i" else each
            for each in rows
            if each is not None and len(each) == height
        ),
        None,
    )
    if by_row and row_names is not None:
        row_names = pd.Index(labels(row_names))
    found = Cells(values, (height, len(heads)), (row_names, pd.Index(heads, object) if any(heads) else None))
    return (found.transposed() if by_row else found).plain()


def _stacked(given: Named) -> pd.DataFrame:
    given = [(name, each) for name, each in given if not is_frame(each) or each.shape[1]]
    filled = [each for _, each in given if is_frame(each) and len(each)]
    if not filled and not all(is_frame(each) for _, each in given):
        raise FormulapiError("R takes the names and types of the columns from the first row here. Bind a data frame.")
    if not filled:
        return given[0][1] if given else pd.DataFrame()
    heads, pieces, rows = list(filled[0].columns), list[list[Values]](), list[str]()
    is_renumbered = True  # until a table brings names of its own
    for name, each in given:
        stem = name.removesuffix("=") if name.endswith("=") else ""
        if getattr(each, "ndim", 1) == 2:
            table = as_data_frame(each)
            if not len(table):
                continue
            if sorted(table.columns) != sorted(heads):
                raise FormulapiError(f"The columns {listing(table.columns)} do not match {listing(heads)}.")
            pieces.append([native(table[head]) for head in heads])
            own = labels(table.index)
        else:
            row = [cells_of(value).values for _, value in entries(each)]
            if isinstance(each, dict) and sorted(map(str, each)) == sorted(heads):
                row = [cells_of(each[head]).values for head in heads]
            pieces.append([row[place % len(row)] for place in range(len(heads))])
            own = ["1" if is_list(each) else str(len(rows) + 1)]
        is_plain = not stem and own == [str(row + 1) for row in range(len(own))]
        if stem:
            own = [stem] if len(own) == 1 else [f"{stem}.{label}" for label in own]
        elif is_renumbered and is_plain:
            own = [str(len(rows) + row + 1) for row in range(len(own))]
        is_renumbered &= is_plain or not (is_list(each) or np.ndim(each) == 2)
        rows += own
    columns = [(head, _stacked_column(parts)) for head, parts in zip(heads, zip(*pieces, strict=True), strict=True)]
    return frame_from(columns, None if is_renumbered else pd.Index(unique_names(rows, "")))


def _stacked_column(parts: Sequence[Any]) -> Values:
    """A factor gains the levels and text of the later parts; numbers that are not among its levels are missing."""
    if not is_factor(parts[0]):
        return joined([texts(each) if is_factor(each) else each for each in parts])
    offered = [each.categories if is_factor(each) else each for each in parts if is_factor(each) or is_text(each)]
    levels = pd.Index(np.concatenate([texts(each) for each in offered])).dropna().unique()
    codes = levels.get_indexer(np.concatenate([texts(each) for each in parts]))
    return TextCategorical.from_codes(codes, levels, all(each.ordered for each in parts if is_factor(each)))


def do_call(function: Callable[..., Any], parts: Any) -> Any:
    """`bind_rows`, `bind_columns` or `combine` of a list's elements, under their names.

    Examples
    --------
    >>> do_call(bind_rows, [(1, 2), (3, 4)])
    array([[1, 2],
           [3, 4]])
    """
    mark = "=" * function.__name__.startswith("bind")
    return function(*(each for _, each in entries(parts)), names=[name and name + mark for name, _ in entries(parts)])


def subset(x: Any, test: Any) -> Any:
    """The values, or rows, at which the test is true, and not missing.

    Examples
    --------
    >>> subset((1, 2, 3), (1, np.nan, 1))
    array([1, 3])
    """
    kept = floats(cells_of(test).values) == 1
    return pick(x, kept, ..., drop=False) if np.ndim(x) == 2 else pick(x, kept)


def complete_cases(x: Any) -> Any:
    """Whether each row has no missing value.

    Examples
    --------
    >>> complete_cases(np.array([[1, 2], [3, np.nan]]))
    array([ True, False])
    """
    return Cells.vector(
        pd.DataFrame(x if np.ndim(x) == 2 else cells_of(x).values).notna().all(axis=1).to_numpy()
    ).plain()


def split(x: Any, f: Any, drop: bool = False) -> Any:
    """The values, or a data frame's rows, in each level of `f`, as a dict.

    Examples
    --------
    >>> split((1, 2, 3, 4), ("b", "a"))
    {'a': array([2, 4]), 'b': array([1, 3])}
    """
    factor = grouping(
        "f", cells_of(interaction(*(each for _, each in entries(f))) if is_list(f) or is_frame(f) else f).values
    )
    codes = recycled(factor.codes, len(x) if is_frame(x) or is_list(x) else len(cells_of(x).values))
    groups = rows_by_group(codes.astype(int) + 1, len(factor.levels) + 1)[1:]
    kept = [(level, places) for level, places in zip(factor.levels, groups, strict=True) if len(places) or not drop]
    return as_r_list([(level, frame_rows(x, places) if is_frame(x) else pick(x, places + 1)) for level, places in kept])


def merge(
    x: Any,
    y: Any,
    by: Any = None,
    by_x: Any = None,
    by_y: Any = None,
    all: bool = False,
    all_x: Any = None,
    all_y: Any = None,
    *,
    suffixes: Any = (".x", ".y"),
) -> pd.DataFrame:
    """Join two data frames on the columns `by`, by default those that they share, and sort by them.

    Examples
    --------
    >>> merge(frame_of(k=("b", "a"), u=(1, 2)), frame_of(k=("a", "b"), v=(3, 4)))
       k  u  v
    0  a  2  3
    1  b  1  4
    """
    left, right = as_data_frame(x), as_data_frame(y)
    shared = tuple(name for name in left.columns if name in right.columns) if by is None else by
    on = [list(pick(table, shared if own is None else own).columns) for table, own in ((left, by_x), (right, by_y))]
    if not on[0] or len(on[0]) != len(on[1]):
        raise FormulapiError("merge needs as many key columns of each table, and at least one.")
    keys = [_merge_keys(table, names) for table, names in zip((left, right), on, strict=True)]
    codes = np.atleast_1d(match(joined(keys), joined(keys)))
    sides = np.split(codes, [len(left)])
    turns = [_shell_order(own * np.isin(own, other)) for own, other in (sides, sides[::-1])]
    numbered = (
        pd.DataFrame({"key": own[rows], "row": rows}).reset_index() for own, rows in zip(sides, turns, strict=True)
    )
    pairs = pd.merge(*numbered, how="outer", on="key").fillna(-1).astype(int).sort_values(["index_x", "index_y"])
    keeps_x, keeps_y = (all if own is None else own for own in (all_x, all_y))
    pairs = pairs[((pairs.row_y >= 0) | keeps_x) & ((pairs.row_x >= 0) | keeps_y)]
    rows_x, rows_y = pairs.row_x.to_numpy(), pairs.row_y.to_numpy()
    sources = np.where(rows_x < 0, len(left) + rows_y, rows_x)
    columns = [
        (own, taken(_stacked_column([native(left[own]), native(right[other])][: 1 + bool(keeps_y)]), sources))
        for own, other in zip(*on, strict=True)
    ]
    rest = [table.drop(columns=names) for table, names in zip((left, right), on, strict=True)]
    for table, other, rows, suffix in ((*rest, rows_x, suffixes[0]), (*rest[::-1], rows_y, suffixes[1])):
        columns += [(name + suffix * (name in other), taken(native(each), rows)) for name, each in entries(table)]
    sorted_by = (
        [each for _, each in columns[: len(on[0])]]
        if (np.minimum(rows_x, rows_y) < 0).any()
        else [taken(joined(keys), sources)]
    )
    places = np.atleast_1d(order(*sorted_by, (rows_x < 0) * 2 + (rows_y < 0))) - 1
    return frame_from(columns, None).take(places).reset_index(drop=True)


def _shell_order(keys: np.ndarray) -> np.ndarray:
    """R leaves the order of ties open. Its output has that of Shell's sort with the gaps of Knuth (1973, 5.2.1)."""
    rows, gaps = np.arange(len(keys)), [1]
    while gaps[-1] <= len(keys) // 9:
        gaps.append(3 * gaps[-1] + 1)
    for gap in reversed(gaps):
        chains = np.arange(len(keys)) % gap
        rows[np.argsort(chains, kind="stable")] = rows[np.lexsort([keys[rows], chains])]
    return rows


def _merge_keys(table: pd.DataFrame, names: list[str]) -> Values:
    """R matches and sorts several keys as one text."""
    if len(names) == 1:
        return texts(values) if is_factor(values := native(table[names[0]])) else values
    return np.array(
        ["\r".join(map(str, row)) for row in zip(*(texts(native(table[name])) for name in names), strict=True)], object
    )
