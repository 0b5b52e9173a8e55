"""Exact quantiles of values in partitions, in two passes and without a global sort.

The first pass keeps every k-th value of each sorted partition, which brackets any rank. The second
fetches only the values inside the brackets.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._support.arrays import Floats, Integers
from ..numerics.quantiles import between

_SKETCH_SIZE = 1024
Each = Callable[[Callable[[Floats], Any]], list[Any]]  # a function of each partition's values


def _sketch(values: Floats) -> tuple[Floats, Integers]:
    """Some of the sorted values, and how many values each stands for."""
    step = len(values) // _SKETCH_SIZE + 1
    ends = np.minimum(np.arange(step, len(values) + step, step), len(values))
    return np.sort(values)[ends - 1], np.diff(ends, prepend=0)


def _inside(brackets: Floats, values: Floats) -> list[tuple[int, Floats, Integers]]:
    """For each bracket, the count below it, and the distinct values in it with their counts."""
    ordered = np.sort(values)
    starts, ends = np.searchsorted(ordered, brackets[0], "left"), np.searchsorted(ordered, brackets[1], "right")
    return [
        (start, *np.unique(ordered[start:end], return_counts=True)) for start, end in zip(starts, ends, strict=True)
    ]


def _ranked(pieces: Sequence[Sequence[Any]]) -> tuple[Floats, Integers]:
    """Pieces of values and counts, as sorted values with their running count."""
    values, counts = (np.concatenate(part) for part in zip(*pieces, strict=True))
    order = np.argsort(values)
    return values[order], np.cumsum(counts[order])


def exact_quantiles(each: Each, probabilities: Sequence[float]) -> Floats:
    """Quantiles by R's default definition, the seventh of Hyndman and Fan (1996)."""
    sketches = each(_sketch)
    values, at_least = _ranked(sketches)
    if not len(values):
        return np.full(len(probabilities), np.nan)
    places = (at_least[-1] - 1) * np.array(probabilities)
    ranks = np.column_stack([np.floor(places), np.ceil(places)])
    doubt = sum(counts.max(initial=0) for _, counts in sketches)
    lows = np.append(-np.inf, values)[np.searchsorted(at_least + doubt, ranks[:, 0], "right")]
    highs = values[np.searchsorted(at_least, ranks[:, 1], "right")]
    found = []
    for pair, pieces in zip(
        ranks, zip(*each(functools.partial(_inside, np.array([lows, highs]))), strict=True), strict=True
    ):
        values, running = _ranked([piece[1:] for piece in pieces])
        found.append(values[np.searchsorted(running + sum(piece[0] for piece in pieces), pair, "right")])
    below, above = np.reshape(found, (-1, 2)).T
    return between(below, above, places % 1)
