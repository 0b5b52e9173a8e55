"""The rows of the model matrix whose fitted values are marginal means, built without a grid of all factors."""

import functools
from collections.abc import Mapping

import numpy as np

from ...arrays import Floats, Integers
from ...design.design import Design, Piece
from ...frame.frame import Frame
from ...tables.levels import codes_in
from ...tables.values import numbers


def marginal_rows(design: Design, frame: Frame, cells: Mapping[str, Integers]) -> Floats:
    """A row of the design's shifted columns for each cell, given as the level codes of some factors.

    The other factors' levels count equally, and numeric variables are at their means. A column is a product of
    one part for each variable, so its mean over a grid is the product of the parts' means.
    """
    count = len(next(iter(cells.values())))
    codes = {label: codes_in(frame.value(label), levels, None) for label, levels in design.levels.items()}

    @functools.cache
    def shares(label: str) -> Floats:
        """Of a factor's levels in each cell. One nested in a factor of the cell has only the levels found there."""
        size = len(design.levels[label])
        if label in cells:
            return np.eye(size)[cells[label]]
        present = np.ones((count, size), bool)
        for outer, chosen in cells.items():
            parents = np.zeros(size, int)
            parents[codes[label]] = codes[outer]
            if np.array_equal(parents[codes[label]], codes[outer]):
                present &= parents == chosen[:, None]
        return present / np.maximum(present.sum(axis=1, keepdims=True), 1)

    def part(piece: Piece) -> Floats:
        if piece.contrast is not None:
            return shares(piece.variable) @ piece.contrast
        values = numbers(frame.value(piece.variable)).reshape(len(frame), -1) - piece.shift
        return np.average(values, axis=0, weights=frame.weights)[None]

    columns = []
    for term in design.terms:
        product = np.ones((count, 1))
        for piece in term.pieces:
            product = (part(piece)[:, :, None] * product[:, None, :]).reshape(count, -1)
        columns.append(product)
    return np.hstack(columns)
