"""Arithmetic in twice the precision of float64, on any platform.

A number is a pair whose exact sum is meant (Dekker 1971; Rump, Ogita and Oishi 2008).
"""

import numpy as np

from ..._support.arrays import Floats

Pair = tuple[Floats, Floats]
_SPLITTER = 2.0**27 + 1


def two_sum(first: Floats, second: Floats) -> Pair:
    total = first + second
    from_second = total - first
    return total, (first - (total - from_second)) + (second - from_second)


def _halves(values: Floats) -> Pair:
    scaled = _SPLITTER * values
    high = scaled - (scaled - values)
    return high, values - high


def two_product(first: Floats, second: Floats) -> Pair:
    product = first * second
    (a, a_low), (b, b_low) = _halves(first), _halves(second)
    return product, ((a * b - product) + a * b_low + a_low * b) + a_low * b_low


def accurate_sum(high: Floats, low: Floats, axis: int) -> Pair:
    """The sums of pairs along an axis."""
    # Adding and subtracting a large power of two keeps the leading bits, which then sum exactly.
    exponent = np.frexp(np.abs(high).max(axis=axis, keepdims=True, initial=0))[1]
    anchor = np.ldexp(1.0, exponent + (high.shape[axis] + 2).bit_length())
    leading = (anchor + high) - anchor
    return two_sum(leading.sum(axis=axis), ((high - leading) + low).sum(axis=axis))


def accurate_dot(matrix: Floats, vector: Floats) -> Pair:
    """`matrix @ vector`."""
    return accurate_sum(*two_product(matrix, vector), axis=1)


def add(first: Pair, second: Pair) -> Pair:
    high, low = two_sum(first[0], second[0])
    return two_sum(high, low + first[1] + second[1])
