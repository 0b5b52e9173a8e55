"""Tables of counts, in which a row stands for several individuals. It is they that a bootstrap draws."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError
from ..frame.frame import Frame

_MOST_INDIVIDUALS = 2**53  # beyond which every float is whole


def are_whole(values: Floats) -> bool:
    return bool(np.allclose(values, np.rint(values), rtol=0, atol=1e-6))


def refuse_counts(frame: Frame, title: str) -> None:
    """For a robust covariance of a model whose weights are frequencies."""
    if not np.isin(frame.weights_or_ones, (0, 1)).all():
        raise FormulapiError(
            f"The weights of {title} count observations, but a robust covariance would take each row for one. "
            "Fit a row for each observation, as in data.loc[data.index.repeat(counts)]."
        )


def tally_of(frame: Frame, successes: Floats | None = None) -> Frame | None:
    """The frame whose weights count identical individuals; None if they are not counts, or only 0 and 1.

    `successes` is the share of each row's individuals whose response is 1 rather than 0.
    """
    counts = frame.weights_or_ones
    if not (are_whole(counts) and np.rint(counts.max()) > 1 and counts.sum() < _MOST_INDIVIDUALS):
        return None
    counts = np.rint(counts)
    if successes is None or np.isin(successes, (0, 1)).all():
        return replace(frame, weights=counts).counted()
    ones, twice = np.rint(counts * successes), frame.take(np.tile(np.arange(len(frame)), 2))
    return replace(twice, response=np.repeat([1.0, 0.0], len(frame)), weights=np.append(ones, counts - ones)).counted()


def drawn_counts(tally: Frame, resamples: int, random: np.random.Generator) -> Iterator[Integers]:
    """The counts in each resample of the individuals."""
    total = tally.weights_or_ones.sum()
    return (random.multinomial(int(total), tally.weights_or_ones / total) for _ in range(resamples))


def jackknife_counts(tally: Frame, groups: int, random: np.random.Generator) -> Iterator[Integers]:
    """The counts without each of some random groups of individuals; without each one, if there are no more."""
    counts = unassigned = tally.weights_or_ones.astype(np.int64)
    if counts.sum() == groups:
        rows = np.arange(len(counts))
        yield from (counts - (rows == row) for row in np.repeat(rows, counts))
        return
    for remaining in range(groups, 0, -1):
        group = random.binomial(unassigned, 1 / remaining)
        unassigned = unassigned - group
        yield counts - group
