"""The rows of the model matrix whose fitted values are marginal means.

A term's columns depend on only a few axes, so each term is averaged over its own small grid.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from ....design.design import Design, Piece
from ....evaluate.expression import Bound, Reader, blamed_on, columns_in
from ....tables.levels import codes_in
from ....tables.values import Value, length, numbers, take
from .axes import MOST_NUMBERS, Codes, every_combination, groups_of, matches
from .reference import ReferenceGrid
from .weights import Shares, points_of, weighting


class MarginalRows(NamedTuple):
    """Rows of the design's shifted columns. A cell that has no mean has a row of zeros and an offset of NaN."""

    matrix: Floats
    offsets: Floats


def marginal_rows(grid: ReferenceGrid, cells: Codes, weights: object = "equal") -> MarginalRows:
    """A row for each cell, averaged over the other axes."""
    count, design = len(next(iter(cells.values()), [0])), grid.design
    if count * (width := len(design.column_names)) > MOST_NUMBERS:
        raise FormulapiError(
            f"{count:,} means of a model with {width:,} columns need more than the limit of {MOST_NUMBERS:,} "
            "numbers. Name fewer predictors, or give them fewer values with `at`."
        )
    chain = weighting(grid, cells, weights)
    values_of = functools.cache(functools.partial(_on_own_grid, grid))

    def places(bound: Bound, codes: Codes) -> Integers:
        place: Integers = np.zeros(1, int)
        for name in reversed(grid.varying_in([bound])):
            place = place * len(grid.axes[name]) + codes[name]
        return place

    def columns(pieces: Sequence[Piece], codes: Codes) -> Floats:
        bounds = [grid.variables[piece.variable] for piece in pieces]
        return term_columns(
            piece_columns(design, piece, take(values_of(piece.variable, bound), places(bound, codes)))
            for piece, bound in zip(pieces, bounds, strict=True)
        )

    def offset(label: str, codes: Codes) -> Floats:
        return numbers(values_of(label, grid.offsets[label]))[places(grid.offsets[label], codes)].reshape(-1, 1)

    matrix, offsets = np.empty((count, width)), np.full(count, grid.fixed_offset)
    for term in design.terms:
        at = functools.partial(columns, term.pieces)
        matrix[:, design.columns[term.label]] = average(at, grid.varying_in_term(term), cells, count, chain)
    for label, bound in grid.offsets.items():
        offsets += average(functools.partial(offset, label), grid.varying_in([bound]), cells, count, chain)[:, 0]
    is_void = ~(np.isfinite(matrix).all(axis=1) & np.isfinite(offsets))
    for family in () if grid.crosses_steps else grid.linked_steps():
        if len(named := [name for name in family if name in cells]) > 1:
            seen, totals = grid.tally(named)
            is_void |= ~np.isin(np.arange(count), matches(cells, count, seen, len(totals), named)[0])
    matrix[is_void], offsets[is_void] = 0, np.nan
    return MarginalRows(matrix, offsets)


def piece_columns(design: Design, piece: Piece, value: Value) -> Floats:
    """A variable's columns in a term; NaN at a level that was not fitted."""
    if piece.contrast is None:
        return numbers(value).reshape(length(value), len(piece.suffixes)) - piece.shift
    codes = codes_in(value, design.levels[piece.variable], None)
    found = piece.contrast[codes]
    found[codes < 0] = np.nan
    return found


def term_columns(parts: Iterable[Floats]) -> Floats:
    """Row by row, every product of one column from each part. A part of one row stands for all."""
    product = np.ones((1, 1))
    for part in parts:
        with np.errstate(invalid="ignore"):
            outer = part[:, :, None] * product[:, None, :]
        product = outer.reshape(len(outer), part.shape[1] * product.shape[1])
    return product


def _on_own_grid(grid: ReferenceGrid, label: str, bound: Bound) -> Value:
    """An expression at every combination of the axes that it reads."""
    codes = every_combination({column.name: len(grid.axes[column.name]) for column in columns_in(bound)})
    with blamed_on(label):
        return Reader(None, {name: take(grid.axes[name].values, each) for name, each in codes.items()}).evaluate(bound)


def average(
    at: Callable[[Codes], Floats], names: Sequence[str], cells: Codes, count: int, chain: Sequence[Shares]
) -> Floats:
    if all(name in cells for name in names):
        return at(cells)
    points = points_of(cells, count, chain, names)
    groups, examples = groups_of([points.codes[name] for name in names], len(points.owners))
    shares = sparse.csr_array((points.weights, (points.owners, groups)), (count, len(examples)))
    found: Floats = shares @ at({name: points.codes[name][examples] for name in names})
    found[np.bincount(points.owners, points.weights, count) < 1 - 1e-9] = np.nan  # some combination has no rows
    return found
