"""The columns of smooths, as expressions that new rows can repeat.

The last item of each expression's state is an array whose last axis runs over the columns, so that a change of
basis is folded into it and costs nothing for each row.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import spatial

from ...._support.arrays import Floats
from ....evaluate.expression import Apply, transform
from ....tables.levels import as_factor, codes_in
from ....tables.values import Matrix, Value, numbers, vector

_KERNEL_NUMBERS = 2**15  # so that a block of the kernel stays in the cache


def in_basis(columns: Apply, change: Floats) -> Apply:
    """The expression of `columns @ change`."""
    *state, last = columns.state
    return replace(columns, state=(*state, change if last is None else np.asarray(last) @ change))


@transform("smooth.piecewise")
def piecewise(breaks: Floats, is_cyclic: bool, coefficients: Floats, value: Value) -> Matrix:
    """Polynomials in the distance from the last break. `coefficients` go by piece, power and column.

    The first piece lies before the first break, and the last piece after the last.
    """
    x = vector(value)
    if is_cyclic:
        x = breaks[0] + (x - breaks[0]) % (breaks[-1] - breaks[0])
    piece, (_, order, width) = breaks.searchsorted(x, "right"), coefficients.shape
    distance = np.repeat(x - np.append(breaks[0], breaks)[piece], width).reshape(-1, width)
    found = coefficients[:, -1].take(piece, axis=0)
    for power in reversed(range(order - 1)):  # Horner's rule
        found *= distance
        found += coefficients[:, power].take(piece, axis=0)
    return Matrix(found)


def thin_plate_kernel(points: Floats, knots: Floats, order: int) -> Floats:
    """The radial function of a thin plate spline between each point and knot (Wood 2003, section 2)."""
    dimension, squares = points.shape[1], spatial.distance.cdist(points, knots, "sqeuclidean")
    half = dimension // 2
    if dimension % 2:
        size = math.gamma(dimension / 2 - order) / (4**order * math.pi ** (dimension / 2) * math.factorial(order - 1))
        kernel = np.sqrt(squares)
    else:
        size = (-1) ** (order + 1 + half) / (
            4**order * math.pi**half * math.factorial(order - 1) * math.factorial(order - half)
        )
        squares += np.finfo(float).tiny ** 0.5  # so that the logarithm is finite at a knot
        kernel = np.log(squares)
    for _ in range(order - half - dimension % 2):
        kernel *= squares
    kernel *= size
    return kernel


def kernel_blocks(points: Floats, knots: Floats, order: int) -> Iterator[tuple[slice, Floats]]:
    size = max(1, _KERNEL_NUMBERS // len(knots))
    for rows in (slice(start, start + size) for start in range(0, len(points), size)):
        yield rows, thin_plate_kernel(points[rows], knots, order)


def monomials(points: Floats, powers: Floats) -> Floats:
    return np.prod(points[:, None, :] ** powers, axis=2)


@transform("smooth.thin_plate")
def thin_plate(centre: Floats, knots: Floats, order: int, powers: Floats, weights: Floats, *values: Value) -> Matrix:
    """`weights` are those of the radial function at each knot, then those of the monomials."""
    points = np.column_stack(np.broadcast_arrays(*map(vector, values))) - centre
    found = monomials(points, powers) @ weights[len(knots) :]
    for rows, block in kernel_blocks(points, knots, order):
        found[rows] += block @ weights[: len(knots)]
    return Matrix(found)


@transform("smooth.indicators")
def indicators(levels: tuple[str, ...], value: Value) -> Matrix:
    """A column for each of these levels. Any other level has zeros."""
    found = (codes_in(value, levels, None)[:, None] == np.arange(len(levels))).astype(float)
    found[as_factor(value).codes < 0] = np.nan
    return Matrix(found)


@transform("smooth.level")
def level_of(levels: tuple[str, ...], place: int, name: str, value: Value) -> Floats:
    """The indicator of one level. A level that the fit has not seen is an error."""
    codes = codes_in(value, levels, name)
    return np.where(codes < 0, np.nan, codes == place)


@transform("smooth.product")
def row_product(change: Floats | None, *values: Value) -> Matrix:
    """The Kronecker product of each row, in which the last factor varies fastest. One row stands for all."""

    def times(left: Floats, right: Floats) -> Floats:
        return (left[:, :, None] * right[:, None, :]).reshape(-1, left.shape[1] * right.shape[1])

    factors = (each if (each := numbers(value)).ndim == 2 else each[:, None] for value in values)
    product = functools.reduce(times, factors)
    return Matrix(product if change is None else product @ change)
