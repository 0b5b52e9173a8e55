"""The best subsets of each size by branch and bound (after Furnival and Wilson 1974), on many nodes at once.

A node has some columns in, some out and the rest free. It branches on its most useful free column. Nodes of one
depth have equally many free columns, so they stack into arrays. The arrays hold cross-products, which are quick but
square the condition number: so they only nominate, and `Incumbents` scores. Columns that are nearly dependent are first
branched on one by one, in orthogonal arithmetic.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Flags, Floats, Integers
from ....numerics.linear.aliasing import DEFAULT_TOLERANCE
from ....numerics.linear.axes import householder_triangle
from .greedy import forward, sums_after_adding, without
from .incumbents import Incumbents, Subset

_LEAST_SINGULAR_VALUE = 1e-4  # of free columns whose cross-products are safe to use
_BATCH = 200_000  # numbers in one stack of matrices, so that it stays in the cache
_TIE = 1e-26  # residual sums closer than this differ by rounding in the data


class _Nodes(NamedTuple):
    inside: Flags  # a row for each node, and a column for each candidate
    free: Integers
    products: Floats  # of what the columns inside leave of the free ones and the response
    inverse: Floats  # of the free columns' products; bordered by their coefficients, and minus the residual sum

    def take(self, rows: slice) -> "_Nodes":
        return _Nodes(self.inside[rows], self.free[rows], self.products[rows], self.inverse[rows])


def exhaustive(incumbents: Incumbents) -> None:
    forward(incumbents)
    pending: list[tuple[Subset, Integers, Floats]] = [(frozenset(), np.arange(incumbents.width), incumbents.columns)]
    while pending:
        pending += _explore(incumbents, *pending.pop())


def _explore(
    incumbents: Incumbents, inside: Subset, free: Integers, left: Floats
) -> list[tuple[Subset, Integers, Floats]]:
    """Search below a node, or else give its two children. `left` is what `inside` leaves of the other columns."""
    incumbents.offer_each(sums_after_adding(left), lambda place: inside | {int(free[place])})
    lengths = np.linalg.norm(left[:, :-1], axis=0)
    is_new = lengths > DEFAULT_TOLERANCE
    free, left = free[is_new], householder_triangle(left[:, np.append(is_new, True)])
    if len(free) < 2 or left[-1, -1] ** 2 + _TIE >= incumbents.to_beat[len(inside) + 2 :].max():
        return []
    scaled = left / np.append(lengths[is_new], 1)
    _, values, directions = np.linalg.svd(scaled[:-1, :-1])
    if values[-1] < _LEAST_SINGULAR_VALUE:
        place = int(np.argmax(np.abs(directions[-1])))
        rest = np.delete(free, place)
        return [
            (inside, rest, np.delete(left, place, axis=1)),
            (inside | {int(free[place])}, rest, np.delete(without(left, place), place, axis=1)),
        ]
    root = np.linalg.inv(scaled[:-1, :-1])
    coefficients = root @ scaled[:-1, -1:]
    inverse = np.block([[root @ root.T, coefficients], [coefficients.T, -(scaled[-1:, -1:] ** 2)]])
    flags = np.isin(np.arange(incumbents.width), list(inside))
    rounding = 8 * np.finfo(float).eps * (values[0] / values[-1]) ** 2
    pending = [_Nodes(flags[None], free[None], (scaled.T @ scaled)[None], inverse[None])]
    while pending:
        pending += _children(incumbents, pending.pop(), rounding)
    return []


def _children(incumbents: Incumbents, nodes: _Nodes, rounding: float) -> Iterator[_Nodes]:
    """Nominate the subsets that differ from a node's smallest or largest by one column, and branch for the rest."""
    width, sizes = nodes.free.shape[1], nodes.inside.sum(axis=1)
    variances = np.einsum("nii->ni", nodes.inverse)[:, :-1]
    least, losses = -nodes.inverse[:, -1, -1], nodes.inverse[:, -1, :-1] ** 2 / variances
    gains = nodes.products[:, -1, :-1] ** 2 / np.einsum("nii->ni", nodes.products)[:, :-1]
    slack = rounding * nodes.products[:, -1, -1:]

    def subset(row: int, places: int | slice | list[int] | Flags) -> Subset:
        return frozenset(np.flatnonzero(nodes.inside[row]).tolist() + np.ravel(nodes.free[row][places]).tolist())

    _nominate(incumbents, nodes.products[:, -1, -1:] - gains - slack, sizes + 1, subset)
    _nominate(incumbents, least[:, None] * (1 - rounding), sizes + width, lambda row, _: subset(row, slice(None)))
    after_one = (least[:, None] + losses) * (1 - rounding)
    _nominate(incumbents, after_one, sizes + width - 1, lambda row, place: subset(row, np.arange(width) != place))
    if width < 4:
        return
    # Dropping a set loses at least what its dearest member does, and by Gershgorin's circles at least the sum of
    # the members' losses, each divided by the sum of its absolute correlations.
    scales = variances**-0.5
    overlaps = np.matmul(np.abs(nodes.inverse[:, :-1, :-1]), scales[:, :, None])[:, :, 0] * scales
    bounds = np.maximum(np.sort(losses, axis=1), np.sort(losses / overlaps, axis=1).cumsum(axis=1))[:, 1:-2]
    to_beat = incumbents.to_beat[sizes[:, None] + np.arange(width - 2, 1, -1)]
    is_open = (least[:, None] + bounds) * (1 - rounding) + _TIE < to_beat
    branches = is_open[:, :-1].any(axis=1)
    if len(rows := np.flatnonzero(is_open[:, -1] & ~branches)):
        first, second = np.triu_indices(width, 1)
        sums = _sums_with_pairs(nodes.products[rows], first, second) - slack[rows]
        _nominate(incumbents, sums, sizes[rows] + 2, lambda row, pair: subset(rows[row], [first[pair], second[pair]]))
    if len(rows := np.flatnonzero(branches)):
        children = _branched(nodes, rows, np.argmax(losses[rows], axis=1))
        step = max(1, _BATCH // width**2)
        yield from (children.take(slice(start, start + step)) for start in range(0, len(children.free), step))


def _nominate(incumbents: Incumbents, sums: Floats, sizes: Integers, subset_at: Callable[[int, int], Subset]) -> None:
    """Score afresh the subsets whose sums, rounded down, might make it. A row's subsets are of one size."""
    rows, places = np.nonzero(sums + _TIE < incumbents.to_beat[sizes, None])
    hopeful = sums[rows, places]
    while len(rows):
        best = np.argmin(hopeful)
        incumbents.check(subset_at(rows[best], places[best]))
        hopeful[best] = np.inf
        still = hopeful + _TIE < incumbents.to_beat[sizes[rows]]
        rows, places, hopeful = rows[still], places[still], hopeful[still]


def _sums_with_pairs(products: Floats, first: Integers, second: Integers) -> Floats:
    squares, with_response = np.einsum("nii->ni", products), products[:, -1]
    between = products[:, first, second]
    coefficients = between / squares[:, first]
    added = (with_response[:, second] - coefficients * with_response[:, first]) ** 2 / (
        squares[:, second] - coefficients * between
    )
    return squares[:, -1:] - (with_response**2 / np.maximum(squares, _TIE))[:, first] - added


def _branched(nodes: _Nodes, rows: Integers, places: Integers) -> _Nodes:
    """The children of some nodes: first those without the free column at their place, then those with it."""
    count = len(rows)
    out, into, each = slice(count), slice(count, None), np.arange(count)

    def split(matrices: Floats, plain: slice, swept: slice) -> Floats:
        # The first column moves into the place of the one that leaves.
        both = np.empty((2 * count, *matrices[0, 1:, 1:].shape))
        chosen = matrices[rows]
        pivot = chosen[each, places]
        chosen[each, places] = chosen[:, 0]
        chosen[each, :, places] = chosen[:, :, 0]
        corner = pivot[each, places]
        pivot[each, places] = pivot[:, 0]
        both[plain] = chosen[:, 1:, 1:]
        np.einsum("ni,nj->nij", pivot[:, 1:], pivot[:, 1:] / -corner[:, None], out=both[swept])
        both[swept] += both[plain]
        return both

    inside, free = np.tile(nodes.inside[rows], (2, 1)), nodes.free[rows]
    inside[count + each, free[each, places]] = True
    free[each, places] = free[:, 0]
    return _Nodes(
        inside, np.tile(free[:, 1:], (2, 1)), split(nodes.products, out, into), split(nodes.inverse, into, out)
    )
