"""Applies a polynomial in the lag operator, lowest power first, to a series."""

import numpy as np

from ..._support.arrays import Floats

_ONE = np.ones(1)


def multiplied(values: Floats, polynomial: Floats) -> Floats:
    """The polynomial applied to the series, with zeros before the first value."""
    return np.correlate(values, polynomial[::-1], "full")[: len(values)]


def divided(values: Floats, polynomial: Floats) -> Floats:
    """The series that `multiplied` turns into `values`."""
    if len(polynomial) == 1:
        return values / polynomial[0]
    import scipy.signal  # slow to load

    return scipy.signal.lfilter(_ONE, polynomial, values)


def carried(past: Floats, polynomial: Floats) -> Floats:
    """What the past adds to the next values of the product: one for each lag."""
    return np.convolve(past[-len(polynomial) :], polynomial)[min(len(past), len(polynomial)) :]
