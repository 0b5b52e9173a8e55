"""The methods behind `sample`. Each gives positions from 0, in the order that R draws them."""

from collections import deque

import numpy as np
import pandas as pd

from .._support.arrays import Floats, Integers
from .stream import Stream

# Where R changes method, from its help page for sample.
LARGE_POPULATION = 10_000_000
_MANY_CATEGORIES = 200


def distinct(stream: Stream, n: int, size: int) -> Integers:
    """`size` of `n` equally likely positions, without replacement."""
    if n > LARGE_POPULATION and size <= n / 2:
        return _skipping_repeats(stream, n, size)
    return _taken_from_urn(stream.below_falling(n, size), n)


def weighted(stream: Stream, shares: Floats, size: int) -> Integers:
    """Positions with replacement, from probabilities that sum to 1."""
    if np.count_nonzero(shares * shares.size > 0.1) > _MANY_CATEGORIES:
        return _by_alias(stream, shares, size)
    order = _largest_first(shares)
    return order[np.searchsorted(np.cumsum(shares[order])[:-1], stream.uniforms(size))]


def weighted_distinct(stream: Stream, shares: Floats, size: int) -> Integers:
    """Positions without replacement, each in proportion to the shares still left."""
    order = _largest_first(shares)
    left, total = shares[order], 1.0
    chosen = np.empty(size, dtype=np.int64)
    for draw, uniform in enumerate(stream.uniforms(size)):
        # Summed afresh: a running tree would be quicker, but would round differently from R.
        place = np.searchsorted(np.cumsum(left[:-1]), total * uniform)
        chosen[draw] = order[place]
        total -= left[place]
        left, order = np.delete(left, place), np.delete(order, place)
    return chosen


def _skipping_repeats(stream: Stream, n: int, size: int) -> Integers:
    chosen: dict[int, None] = {}
    while len(chosen) < size:
        chosen |= dict.fromkeys(stream.below(n, size - len(chosen)).tolist())
    return np.fromiter(chosen, np.int64, size)


def _taken_from_urn(slots: Integers, n: int) -> Integers:
    """The items that Durstenfeld's shuffle takes from `slots`, found without building the urn.

    Step k takes the item in slots[k] and fills the gap from the last slot, n - 1 - k. With n = 4
    and slots 1, 1, 0, the urn goes 0123, 032, 02, and the items are 1, 3, 0. So a step takes the
    slot's own item, or else the filler left by the latest step on that slot.
    """
    steps = np.arange(slots.size)
    sorted_slots, by_slot = np.divmod(np.sort(slots * slots.size + steps), max(slots.size, 1))
    repeats = np.flatnonzero(sorted_slots[1:] == sorted_slots[:-1])

    # A filler may itself have been moved there by an earlier step: follow each chain to its start.
    origin = steps.copy()
    becomes_last_at = n - 1 - slots
    moved_again = (becomes_last_at < slots.size) & (becomes_last_at > steps)
    origin[becomes_last_at[moved_again]] = 0
    np.maximum.at(origin, becomes_last_at[moved_again], steps[moved_again])
    while not np.array_equal(further := origin[origin], origin):
        origin = further

    items = slots.copy()
    items[by_slot[repeats + 1]] = n - 1 - origin[by_slot[repeats]]
    return items


def _largest_first(shares: Floats) -> Integers:
    """The order of a heapsort (Williams 1964; Floyd 1964), which is how R's draws place tied shares."""
    if pd.Index(shares[shares > 0]).is_unique:
        return np.argsort(-shares)
    keys, heap = shares.tolist(), list(range(shares.size))

    def sink(item: int, hole: int, end: int) -> None:
        while (child := 2 * hole + 1) < end:
            if child + 1 < end and keys[heap[child + 1]] < keys[heap[child]]:
                child += 1
            if keys[item] <= keys[heap[child]]:
                break
            heap[hole], hole = heap[child], child
        heap[hole] = item

    for root in reversed(range(len(heap) // 2)):
        sink(heap[root], root, len(heap))
    for end in reversed(range(1, len(heap))):
        displaced, heap[end] = heap[end], heap[0]
        sink(displaced, 0, end)
    return np.array(heap)


def _by_alias(stream: Stream, shares: Floats, size: int) -> Integers:
    """Walker's alias method (Ripley 1987, Stochastic Simulation): top up each short cell from a tall one."""
    scaled = shares * shares.size
    heights, aliases = scaled.tolist(), np.arange(shares.size)
    short, tall = deque(np.flatnonzero(scaled < 1).tolist()), np.flatnonzero(scaled >= 1).tolist()
    while short and tall:
        cell, donor = short.popleft(), tall[-1]
        aliases[cell] = donor
        heights[donor] += heights[cell] - 1
        if heights[donor] < 1:
            short.append(tall.pop())
    cells, levels = stream.below_with_uniforms(shares.size, size)
    return np.where(levels < np.array(heights)[cells], cells, aliases[cells])
