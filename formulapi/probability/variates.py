"""Exponential, binomial and Poisson numbers, by the methods that R's help pages cite."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate, islice

import numpy as np

from .._support.arrays import Floats, Integers
from .stream import Stream

# From these means on, R uses rejection methods that are not implemented here.
BINOMIAL_MEAN_LIMIT = 30
POISSON_MEAN_LIMIT = 10

_LOG_2 = math.log(2)
_SERIES = list(accumulate(_LOG_2**k / math.factorial(k) for k in range(1, 17)))


def exponentials(stream: Stream, count: int) -> Floats:
    """Algorithm SA of Ahrens and Dieter (1972), Communications of the ACM 15, 873-882."""
    values: list[float] = []

    def supply() -> Iterator[float]:
        while True:
            # Each value still to come takes at least one, so none is left over.
            yield from stream.uniforms(count - len(values)).tolist()

    uniforms = supply()
    while len(values) < count:
        halvings, rest = 0.0, 2 * next(uniforms)
        while rest <= 1:
            halvings, rest = halvings + _LOG_2, 2 * rest
        rest -= 1
        if rest > _LOG_2:
            rest = _LOG_2 * min(islice(uniforms, bisect_left(_SERIES, rest) + 1))
        values.append(halvings + rest)
    return np.array(values)


def binomials(stream: Stream, trials: Floats, chance: Floats) -> Integers:
    """The rarer outcome is counted by inversion (Kachitvichyanukul and Schmeiser 1988, BINV)."""
    rare = np.minimum(chance, 1 - chance)
    odds = rare / (1 - rare)
    counts = _invert(stream, (1 - rare) ** trials, lambda k, rows: odds[rows] * (trials[rows] + 1 - k) / k)
    return np.where(chance > 0.5, trials.astype(np.int64) - counts, counts)


def poissons(stream: Stream, mean: Floats) -> Integers:
    """Inversion, as in the small-mean case of Ahrens and Dieter (1982)."""
    return _invert(stream, np.exp(-mean), lambda k, rows: mean[rows] / k)


def _invert(stream: Stream, mass: Floats, ratio: Callable[[int, Integers], Floats]) -> Integers:
    """Walk up from the `mass` at 0 until a uniform is spent; `ratio` is P(k) / P(k - 1)."""
    counts, rows = np.zeros(mass.size, dtype=np.int64), np.arange(mass.size)
    left, k = stream.uniforms(mass.size), 0
    while rows.size:
        going = (left >= mass) & (mass > 0)
        k += 1
        rows, left = rows[going], (left - mass)[going]
        mass = mass[going] * ratio(k, rows)
        counts[rows] = k
    return counts
