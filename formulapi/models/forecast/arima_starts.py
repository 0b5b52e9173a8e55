"""Where the peaks of an ARMA likelihood tend to lie. A start is the four polynomials of `Orders.factors`."""

from collections.abc import Iterator

import numpy as np

from ..._support.arrays import Floats
from .orders import Orders, stationary

Factors = list[Floats]

_WIDTHS = 4  # of the bumps and dips that are looked for, from broad to the narrowest that the series resolves
_NARROW = 0.1
_DEEPEST = 4  # of each width


def cancelling_roots(errors: Floats, degree: int, step: int) -> list[list[Factors]]:
    """Kinds of autoregressive and moving-average factors that nearly cancel, and fit a bump or a dip in the spectrum.

    To first order, the gain from roots at an angle is the periodogram there, smoothed by a Poisson kernel.
    """
    size = len(lags := np.arange(step, len(errors), step)) + 1
    correlations = np.fft.irfft(np.abs(np.fft.rfft(errors, 2 * len(errors))) ** 2)[lags] / errors.dot(errors)
    kinds: dict[object, list[Factors]] = {}
    for width in np.geomspace(0.4, min(2 / size, _NARROW), _WIDTHS):
        radius = 1 - width
        gains = np.fft.rfft(np.append(0, correlations * radius ** np.arange(size - 1)), 4 * size).real
        for sign in (1, -1):
            for at in _tops(sign * gains) if degree == 2 else (0, 2 * size):
                gap, cosine = min(max(gains[at] * (1 - radius**2), -0.5), 0.9 * width), np.cos(np.pi * at / (2 * size))
                dip = (1 - 2 * width, 1) if width < _NARROW else (1 - width / 2 - abs(gap), 1 - width / 2)
                radii = (radius + gap, radius) if sign > 0 else dip
                pair = [np.array([1, -degree * each * cosine, each**2][: degree + 1]) for each in radii]
                kinds.setdefault((sign, width < _NARROW) if degree == 2 else at, []).append(pair)
    return list(kinds.values())


def _tops(heights: Floats) -> list[int]:
    places = 1 + np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:]))
    return places[np.argsort(-heights[places])[:_DEEPEST]].tolist()


def on_the_circle(factors: Factors, count: int) -> Iterator[Factors]:
    """With a root of the moving average moved to the unit circle, or if there, along it."""
    for place in (1, 3):
        reciprocals = np.roots(factors[place]).astype(complex)
        for root in reciprocals[(reciprocals.imag >= 0) & (np.abs(reciprocals) > 0.3)]:
            others = reciprocals[(reciprocals != root) & (reciprocals != root.conjugate())]
            turns = [0] if abs(root) < 0.99 else [-8, -6, -4, -2, 2, 4, 6, 8] if root.imag else []
            for moved in root / abs(root) * np.exp(1j * np.pi * np.array(turns) / count):
                twins = [moved, moved.conjugate()] if root.imag else [moved] * (len(reciprocals) - len(others))
                yield [*factors[:place], np.poly([*others, *twins]).real, *factors[place + 1 :]]


def at_random(orders: Orders, random: np.random.Generator) -> Factors:
    degrees = (orders.ar, orders.ma, orders.seasonal_ar, orders.seasonal_ma)
    return [np.append(1, np.negative(stationary(random.normal(size=degree).tolist()))) for degree in degrees]
