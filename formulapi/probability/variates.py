"""Vectors of binomial and Poisson numbers, and of any that are drawn one at a time."""

from collections.abc import Callable
from itertools import repeat

import numpy as np

from .._support.arrays import Floats, Integers
from . import rejection
from .stream import Stream


def one_by_one(draw: Callable[..., float], stream: Stream, *parameters: Floats) -> Floats:
    """A number for each row of the parameters, by a method that takes an unknown count of uniforms."""
    return np.fromiter(map(draw, repeat(stream), *(map(float, each) for each in parameters)), float, parameters[0].size)


def as_counts(values: Floats) -> Integers:
    return values.astype(np.int64)


def binomials(stream: Stream, trials: Floats, chance: Floats) -> Integers:
    """With small means, the rarer outcome is counted by inversion (Kachitvichyanukul and Schmeiser 1988, BINV)."""
    rare = np.minimum(chance, 1 - chance)
    if (trials * rare >= rejection.BINOMIAL_MEAN_LIMIT).any():
        return as_counts(one_by_one(rejection.binomial, stream, trials, chance))
    odds = rare / (1 - rare)
    counts = _invert(stream, (1 - rare) ** trials, lambda k, rows: odds[rows] * (trials[rows] + 1 - k) / k)
    return np.where(chance > 0.5, trials.astype(np.int64) - counts, counts)


def poissons(stream: Stream, mean: Floats) -> Integers:
    """With small means, inversion, as in Ahrens and Dieter (1982)."""
    if (mean >= rejection.POISSON_MEAN_LIMIT).any():
        return as_counts(one_by_one(rejection.poisson, stream, mean))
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
