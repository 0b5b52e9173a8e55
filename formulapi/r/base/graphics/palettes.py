"""Runs of colours."""

import colorsys
from typing import Any

import numpy as np

from ...._support.arguments import whole_number
from ....vectors.inputs import as_numbers
from .vocabulary import rgb

_GAMMA = 2.2


def gray(level: Any, alpha: Any = None) -> str | list[str]:
    """The grey at each level from 0, black, to 1, white.

    Examples
    --------
    >>> gray(0.5)
    '#808080'
    """
    return rgb(level, level, level, alpha)


def gray_ramp(count: int) -> Any:
    """R's greys for the parts of a bar, from dark to light."""
    return np.atleast_1d(gray(np.linspace(0.3**_GAMMA, 0.9**_GAMMA, count) ** (1 / _GAMMA)))


def rainbow(n: int, s: float = 1, v: float = 1, start: float = 0, end: float | None = None, alpha: Any = None) -> Any:
    """`n` colours of saturation `s` and brightness `v`, with hues from `start` to `end`; red is 0 and 1.

    Examples
    --------
    >>> rainbow(3)
    ['#FF0000', '#00FF00', '#0000FF']
    """
    count = whole_number("n", n, 1, 1e6)
    s, v, first, last = as_numbers(
        "s, v, start and end", [s, v, start, max(1, count - 1) / count if end is None else end]
    )
    hues = np.linspace(first, last + (first > last), count) % 1
    red, green, blue = zip(*(colorsys.hsv_to_rgb(hue, s, v) for hue in hues), strict=True)
    return rgb(red, green, blue, alpha)
