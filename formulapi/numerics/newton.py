"""Newton's method with step halving, for likelihoods whose maximum may not exist.

Its coordinates are scaled so that an ordinary row brings about one unit of information in every direction.
Where an estimate runs away, the likelihood levels off while the information in that direction vanishes.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Protocol, Self, TypeVar

import numpy as np

from .._support.arrays import Floats
from .linear.aliasing import Factorization

_TIE = 1e-7  # in the log-likelihood of a row
_MOST_ITERATIONS = 200
_MOST_HALVINGS = 60
_FLAT = 1e-10  # information at which a direction is not determined
_SETTLED = 1e-6  # a step this short leaves an error of about its square
_NEAR = 1e-2  # a step over which the log-likelihood is a parabola, to about a tie
_LONGEST_STEP = 1e3


class Point(Protocol):
    """A likelihood at some parameters, per unit of weight."""

    @property
    def loglik(self) -> float: ...

    @property
    def score(self) -> Floats: ...

    @property
    def information(self) -> Floats: ...

    @property
    def rounding(self) -> float:
        """The rounding error of the response, over the smallest standard deviation."""

    def moved(self, step: Floats) -> Self | None:
        """The likelihood a step away, or None if that is too far to go."""


Reached = TypeVar("Reached", bound=Point)


class NoMaximumError(Exception):
    """The columns of `directions` are where the likelihood is flat; None if a standard deviation vanishes."""

    def __init__(self, directions: Floats | None, reached: Point) -> None:
        super().__init__()
        self.directions, self.reached = directions, reached


def maximise(point: Reached, to_beat: float = -np.inf) -> tuple[Reached, int]:
    """The maximum, and the iterations that it took. A peak that is seen to be below `to_beat` is not climbed."""
    for iteration in range(1, _MOST_ITERATIONS + 1):
        if not point.rounding < 1 or not np.isfinite(point.information).all():
            raise NoMaximumError(None, point)
        curvatures, axes = np.linalg.eigh(point.information)
        gradient = point.score @ axes
        lengths = gradient / np.maximum(np.abs(curvatures), _FLAT / 100)  # uphill even where it is not concave
        longest = np.abs(lengths).max(initial=0)
        if gradient @ lengths < _FLAT / 100 and curvatures.min(initial=1) < _FLAT:
            break
        if longest < _NEAR and curvatures.min(initial=1) > 0 and point.loglik + gradient @ lengths / 2 < to_beat:
            return point, iteration
        step = axes @ lengths / max(1, longest / _LONGEST_STEP)
        is_at_peak = longest < _NEAR / 10 and curvatures.min(initial=1) > _FLAT**0.5  # where rounding hides the gain
        slack = _TIE if is_at_peak else 1e-13 * (1 + abs(point.loglik))
        for _ in range(_MOST_HALVINGS):
            if (trial := point.moved(step)) is not None and trial.loglik >= point.loglik - slack:
                break
            step = step / 2
        else:
            break
        if np.linalg.norm(step) < 1e-3 * min(longest, 1) and curvatures.min(initial=1) < _FLAT**0.5:
            break  # it is so far out that rounding blocks the way
        point = trial
        if longest < _SETTLED and curvatures.min(initial=1) >= _FLAT:
            return point, iteration
    is_flat = curvatures < _FLAT**0.5
    raise NoMaximumError(axes[:, is_flat] if is_flat.any() else None, point)


def with_information(found: Factorization, information: Floats) -> Factorization:
    """The factorization whose `root` gives the covariance, from the information about `columns @ found.root`."""
    return replace(found, upper=np.asfortranarray(np.linalg.cholesky(information).T @ found.upper))


def highest(best: Reached, starts: Callable[[Reached], Iterable[Reached]]) -> Reached:
    """The best peak that is reached from the `starts` around each new best. A climb that runs away finds none."""
    while True:
        known = best
        with suppress(np.linalg.LinAlgError):
            for start in starts(known):
                with suppress(NoMaximumError, np.linalg.LinAlgError):
                    if (found := maximise(start, best.loglik + _TIE)[0]).loglik > best.loglik + _TIE:
                        best = found
        if best is known:
            return best
