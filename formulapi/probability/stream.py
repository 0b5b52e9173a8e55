"""R's default generator: the Mersenne Twister (Matsumoto and Nishimura 1998) under R's seeding.

No method draws a word that it does not use, so the stream is always left where R leaves it.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from .._support.arrays import Floats, Integers

_STATE_WORDS = 624
_SEEDING_WARM_UP = 51
_BLOCK = 16_384  # draws at a time, which stay in the cache
_LEAST_UNIFORM = 0.5 / (2**32 - 1)
_LOG_2 = math.log(2)
_SERIES = list(accumulate(_LOG_2**k / math.factorial(k) for k in range(1, 17)))
_NORMAL = NormalDist()


class Stream:
    """Uniform, normal and whole numbers. `rounding` picks R's whole numbers from before version 3.6."""

    def __init__(self) -> None:
        self.seed(None)
        self.rounding = False

    def seed(self, seed: int | None) -> None:
        """Fill the state from Marsaglia's congruential generator 69069 x + 1, or from entropy."""
        self._branches = np.random.SeedSequence(None if seed is None else seed % 2**32)
        self._twister = np.random.MT19937(self._branches)
        if seed is None:
            return
        words = [seed := (69069 * seed + 1) % 2**32 for _ in range(_SEEDING_WARM_UP + _STATE_WORDS)]
        key = np.array(words[_SEEDING_WARM_UP:], dtype=np.uint32)
        self._twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": _STATE_WORDS}}

    def count_fork(self) -> None:
        """In the parent of a fork: move on to the next child's seed. The stream itself stays where it is."""
        self._branches.spawn(1)

    def branch(self) -> None:
        """In the child of a fork: start a stream that depends on the parent's seed and on which child this is."""
        (self._branches,) = self._branches.spawn(1)
        self._twister = np.random.MT19937(self._branches)

    def uniform(self) -> float:
        return self._twister.random_raw() * 2.0**-32 or _LEAST_UNIFORM

    def normal(self) -> float:
        return _NORMAL.inv_cdf((int(self.uniform() * 2.0**27) + self.uniform()) / 2.0**27)

    def exponential(self) -> float:
        return _exponential(self.uniform)

    def exponentials(self, count: int) -> Floats:
        values: list[float] = []

        def supply() -> Iterator[float]:
            while True:
                # Each value still to come takes at least one, so none is left over.
                yield from self.uniforms(count - len(values)).tolist()

        uniform = supply().__next__
        while len(values) < count:
            values.append(_exponential(uniform))
        return np.array(values)

    def uniforms(self, count: int) -> Floats:
        """Numbers strictly between 0 and 1."""
        return _as_uniforms(self._twister.random_raw(count))

    def normals(self, count: int) -> Floats:
        """Standard normals by inversion."""
        values = np.empty(count)
        for start in range(0, count, _BLOCK):
            block = values[start : start + _BLOCK]
            ndtri(self._fine_uniforms(block.size, leading_bits=27), out=block)
        return values

    def below(self, bound: int, count: int) -> Integers:
        """Whole numbers from 0 to `bound` - 1, all equally likely."""
        if self.rounding:
            uniforms = self.uniforms(count) if bound < 2**31 else self._fine_uniforms(count, leading_bits=25)
            return (uniforms * bound).astype(np.int64)
        values = np.empty(count, dtype=np.int64)
        filled = 0
        while filled < count:
            candidates = self._bits(_bits_for(bound), min(count - filled, _BLOCK))
            accepted = candidates.compress(candidates < bound)
            values[filled : filled + accepted.size] = accepted
            filled += accepted.size
        return values

    def below_falling(self, bound: int, count: int) -> Integers:
        """One whole number below `bound`, the next below `bound` - 1, and so on."""
        if self.rounding:
            return (self.uniforms(count) * np.arange(bound, bound - count, -1)).astype(np.int64)
        values: list[int] = []
        while len(values) < count:
            bits = _bits_for(bound)
            draws_of_this_width = bound - 2**bits // 2
            for candidate in self._bits(bits, min(count - len(values), draws_of_this_width)).tolist():
                if candidate < bound:
                    values.append(candidate)
                    bound -= 1
        return np.array(values, dtype=np.int64)

    def below_with_uniforms(self, bound: int, count: int) -> tuple[Integers, Floats]:
        """Whole numbers below `bound` (at most 2^31), each with a uniform drawn straight after it."""
        if self.rounding:
            fractions, wholes = np.modf(self.uniforms(count) * bound)
            return wholes.astype(np.int64), fractions
        bits = _bits_for(bound)
        width = _words_for(bits)
        values: list[Integers] = [np.empty(0, np.int64)]
        words = [np.empty(0, np.uint64)]
        unread = words[0]
        while count:
            unread = np.append(unread, self._twister.random_raw(count * (width + 1) - unread.size))
            candidates = _joined(sliding_window_view(unread, width), bits)
            fits, starts, place = (candidates < bound).tolist(), [], 0
            while place + width < unread.size:
                if fits[place]:
                    starts.append(place)
                    place += 1
                place += width
            values.append(candidates[starts])
            words.append(unread[width:][starts])
            unread, count = unread[place:], count - len(starts)
        return np.concatenate(values), _as_uniforms(np.concatenate(words))

    def _fine_uniforms(self, count: int, leading_bits: int) -> Floats:
        """Two draws to a number, since 32 bits are too coarse for the tails."""
        pairs = self.uniforms(2 * count)
        return (np.floor(pairs[::2] * 2.0**leading_bits) + pairs[1::2]) / 2.0**leading_bits

    def _bits(self, bits: int, count: int) -> Integers:
        return _joined(self._twister.random_raw((count, _words_for(bits))), bits)


def _exponential(uniform: Callable[[], float]) -> float:
    """Algorithm SA of Ahrens and Dieter (1972), Communications of the ACM 15, 873-882."""
    halvings, rest = 0.0, 2 * uniform()
    while rest <= 1:
        halvings, rest = halvings + _LOG_2, 2 * rest
    rest -= 1
    if rest > _LOG_2:
        rest = _LOG_2 * min([uniform() for _ in range(bisect_left(_SERIES, rest) + 1)])
    return halvings + rest


def _as_uniforms(words: Integers) -> Floats:
    """A zero word counts as half a step, so that 0 is never drawn."""
    values = words * 2.0**-32
    return np.maximum(values, _LEAST_UNIFORM, out=values)


def _joined(words: Integers, bits: int) -> Integers:
    """A number of `bits` bits for each row, joined from the top halves of its words."""
    first, *others = words.view(np.int64).T[-math.ceil(bits / 16) :]  # R may draw a word of which it keeps nothing
    values = first >> 16
    for word in others:
        values = values << 16 | word >> 16
    return values & (2**bits - 1)


def _bits_for(bound: int) -> int:
    # Not bit_length: for 2^49 + 1 and the like, R's draws follow the rounded logarithm.
    return math.ceil(math.log2(bound))


def _words_for(bits: int) -> int:
    return bits // 16 + 1
