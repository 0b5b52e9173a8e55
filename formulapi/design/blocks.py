"""The model matrix of a frame, as an object that never holds all of it.

patsy builds the columns. Its formula language and coding rules differ from R's, so it gets a hand-made `DesignInfo`
whose factors just look up values by position.
"""

import functools
import math
from collections import OrderedDict
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import patsy

from .._support.arrays import Floats, Integers
from ..frame.frame import Frame
from ..numerics.linear.blocks import BlockMatrix
from ..numerics.linear.cells import CellMatrix, cells_pay_off
from ..tables.levels import codes_in
from ..tables.values import numbers
from .design import Design, Piece

_FEW_ROWS = 1000  # below this, choosing a route costs more than it saves
_KEPT_NUMBERS = 20_000
# In the place of patsy's NAAction: a frame has no missing values left, and looking for them would take long.
_UNCHECKED = SimpleNamespace(is_numerical_NA=lambda values: None, handle_NA=lambda values, *_: values)
# Building a small matrix takes longer than most uses of it, so each frame keeps its latest.
_KEPT: "WeakKeyDictionary[Frame, tuple[Design, BlockMatrix]]" = WeakKeyDictionary()
Monomial = tuple[tuple[str, float, int], ...]  # a product of columns: variable, shift and column


def dense_matrix(design: Design, frame: Frame) -> Floats:
    """R's model matrix, whole."""
    return model_matrix(design.unshifted(), frame).dense()


def model_matrix(design: Design, frame: Frame, by_cells: bool | None = None) -> BlockMatrix:
    """The matrix to solve with; its `shifts` say how it differs from R's. The route is chosen if not given."""
    count, width = len(frame), len(design.column_names)
    if by_cells is not None or count >= _FEW_ROWS or count * width > _KEPT_NUMBERS:
        return _by_route(design, frame, by_cells)
    kept_design, kept = _KEPT.get(frame, (None, None))
    if kept is None or kept_design is not design:
        _KEPT[frame] = design, (kept := _by_route(design, frame, None).held())
    return kept


def _by_route(design: Design, frame: Frame, by_cells: bool | None) -> BlockMatrix:
    codes = {label: codes_in(frame.value(label), levels, label) for label, levels in design.levels.items()}

    def plain_rows(rows: slice, out: Floats) -> None:
        def values_of(piece: Piece) -> Floats:
            if piece.contrast is not None:
                return piece.contrast.take(codes[piece.variable][rows], axis=0)
            return numbers(frame.value(piece.variable, rows)) - piece.shift

        out[:] = _build_columns(design, values_of, len(out))

    width = len(design.column_names)
    plain = BlockMatrix(len(frame), width, plain_rows, design.has_intercept, design.shifts)
    if not width or not len(frame) or by_cells is False or (by_cells is None and codes and len(frame) < _FEW_ROWS):
        return plain
    monomials, monomial_of_column = _monomials(design)

    readers = {variable: _reader(frame, variable) for monomial in monomials for variable, _, _ in monomial}
    monomial_rows = functools.partial(_fill_monomials, readers, monomials)

    if not codes:  # without factors, the monomials are the columns
        return BlockMatrix(len(frame), width, monomial_rows, design.has_intercept, design.shifts)
    cell_of_row, examples = _cells(codes, design)
    if by_cells is None and not cells_pay_off(len(frame), width, len(examples), len(monomials)):
        return plain

    def cell_rows(cells: Integers) -> Floats:
        def values_of(piece: Piece) -> Floats:
            if piece.contrast is not None:
                return piece.contrast[codes[piece.variable][examples[cells]]]
            return np.ones((len(cells), len(piece.suffixes)))

        return _build_columns(design, values_of, len(cells))

    numeric = BlockMatrix(len(frame), len(monomials), monomial_rows)
    return CellMatrix(plain, numeric, monomial_of_column, cell_of_row, len(examples), cell_rows)


def _monomials(design: Design) -> tuple[list[Monomial], Integers]:
    """The distinct numeric parts of the columns, and which one each column has."""
    places: dict[Monomial, int] = {}
    of_column = []
    for term in design.terms:
        for combination in term.combinations():
            parts = zip(term.pieces, combination, strict=True)
            monomial = tuple((piece.variable, piece.shift, j) for piece, j in parts if piece.contrast is None)
            of_column.append(places.setdefault(monomial, len(places)))
    return list(places), np.array(of_column)


def _reader(frame: Frame, variable: str) -> Callable[[slice], Floats]:
    """A variable's numbers in a block. A plain column is sliced directly, since a fit reads thousands of blocks."""
    if frame.rows.positions is None and isinstance(store := frame.stores[variable], np.ndarray):
        return numbers(store).__getitem__
    return lambda rows: numbers(frame.value(variable, rows))


def _fill_monomials(
    readers: Mapping[str, Callable[[slice], Floats]], monomials: list[Monomial], rows: slice, out: Floats
) -> None:
    values = {variable: read(rows) for variable, read in readers.items()}
    for column, monomial in zip(out.T, monomials, strict=True):
        if not monomial:
            column[:] = 1
        for place, (variable, shift, j) in enumerate(monomial):
            part = values[variable] if values[variable].ndim == 1 else values[variable][:, j]
            if place:
                column *= part - shift
            else:
                column[:] = part - shift if shift else part


def _cells(codes: Mapping[str, Integers], design: Design) -> tuple[Integers, Integers]:
    """Each row's combination of levels, numbered from 0, and one row of each."""
    count = len(next(iter(codes.values())))
    cell, cells = np.zeros(count, np.int32 if math.prod(map(len, design.levels.values())) < 2**31 else int), 1
    for label, levels in design.levels.items():
        cell *= len(levels)
        cell += codes[label]
        cells *= len(levels)
        if cells > count:
            cell, distinct = pd.factorize(cell)
            cells = len(distinct)
    examples = np.full(cells, -1)
    examples[cell] = np.arange(count)
    if (occupied := examples >= 0).all():
        return cell, examples
    return (np.cumsum(occupied) - 1)[cell], examples[occupied]


class _Lookup:
    """A patsy factor."""

    origin = None

    def __init__(self, place: int) -> None:
        self.place = place

    def name(self) -> str:
        return f"v{self.place}"

    def eval(self, state: object, data: list[Floats]) -> Floats:
        return data[self.place]


def _build_columns(design: Design, values_of: Callable[[Piece], Floats], count: int) -> Floats:
    """`count` rows of the model matrix. `values_of` gives a piece's numbers, or its rows of the contrasts."""
    if not design.labels or not count:
        return np.ones((count, len(design.column_names)))
    pieces, terms = design.layout
    info = _design_info(tuple(len(piece.suffixes) for piece in pieces), terms)
    return np.asarray(patsy.build_design_matrices([info], list(map(values_of, pieces)), _UNCHECKED)[0])


@functools.lru_cache(maxsize=64)
def _design_info(widths: tuple[int, ...], terms: tuple[tuple[int, ...], ...]) -> patsy.DesignInfo:
    lookups = [_Lookup(place) for place in range(len(widths))]
    infos = {lookup: patsy.FactorInfo(lookup, "numerical", {}, widths[lookup.place]) for lookup in lookups}
    codings, count = OrderedDict(), 0
    for places in terms:
        factors, width = [lookups[place] for place in places], math.prod(widths[place] for place in places)
        codings[patsy.Term(factors)] = [patsy.SubtermInfo(factors, {}, width)]
        count += width
    return patsy.DesignInfo([f"c{place}" for place in range(count)], infos, codings)  # it refuses some of R's names
