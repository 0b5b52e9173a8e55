"""The meat of Newey and West's covariance: Bartlett's kernel (1987), prewhitening and the choice of lag (1994)."""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ...design.design import INTERCEPT
from ...numerics.linear.triangle import triangle_of
from ...protocols import Scores, overlapping, sum_of_squares

_NEGLIGIBLE = 1e-10  # scores this much smaller than the largest are rounding, as in a row fitted exactly


def bartlett_meat(scores: Scores, coefficients: pd.Series, lag: int | None, order: int) -> Floats:
    """The long-run sum of squares of the scores, after removing an autoregression of this `order`."""
    rank = scores.rank
    slopes = _autoregression(scores, order) if order else np.zeros((0, rank))

    def innovations() -> Iterator[Floats]:
        return (rows[:, -rank:] - rows[:, :-rank] @ slopes for rows in _with_lags(scores, order))

    if lag is None:
        direction = _slope_scores(scores, coefficients)
        lag = _automatic_lag(np.concatenate([block @ direction for block in innovations()]), len(scores), order)
    # Two rows j apart share w - j windows of w rows, so squared moving sums have Bartlett's weights.
    width = min(lag + 1, len(scores))
    meat = sum_of_squares(_moving_sums(innovations(), width, rank), rank) / (lag + 1)
    if width <= lag:  # the further windows hold every row
        total = np.sum([block.sum(axis=0) for block in innovations()], axis=0)
        meat += np.outer(total, total) * (1 - width / (lag + 1))
    recolouring = np.linalg.inv(np.eye(rank) - slopes.reshape(order, rank, rank).sum(axis=0))
    return np.asarray(recolouring.T @ meat @ recolouring)


def _with_lags(scores: Scores, order: int) -> Iterator[Floats]:
    """Each row of scores with the `order` rows before it at its left."""
    for block in overlapping(scores.blocks(), order):
        yield np.hstack([block[start : len(block) - order + start] for start in range(order + 1)])


def _autoregression(scores: Scores, order: int) -> Floats:
    lagged = order * scores.rank
    triangle = triangle_of(_with_lags(scores, order), lagged + scores.rank)
    return np.asarray(np.linalg.lstsq(triangle[:lagged, :lagged], triangle[:lagged, lagged:], rcond=_NEGLIGIBLE)[0])


def _slope_scores(scores: Scores, coefficients: pd.Series) -> Floats:
    """The vector that turns a row of scores into the sum of R's own, leaving out the intercept's unless it is alone."""
    summed = np.ones(scores.rank)
    summed[0] = coefficients.index[0] != INTERCEPT or scores.rank == 1
    return np.linalg.solve(scores.root[scores.root.any(axis=1)], summed)


def _automatic_lag(series: Floats, count: int, order: int) -> int:
    lags = np.arange(1, int((3 if order else 4) * (count / 100) ** (2 / 9)) + 1)
    covariances = np.array([series[lag:] @ series[:-lag] for lag in lags])
    level = series @ series + 2 * covariances.sum()
    return math.floor(1.1447 * ((2 * (lags @ covariances) / level) ** 2 * count) ** (1 / 3)) if level else 0


def _moving_sums(blocks: Iterable[Floats], width: int, rank: int) -> Iterator[Floats]:
    """The sums of all windows of `width` rows that hold at least one row."""
    padded = itertools.chain([np.zeros((width, rank))], blocks, [np.zeros((width - 1, rank))])
    for block in overlapping(padded, width):
        running = np.cumsum(block, axis=0)
        yield running[width:] - running[:-width]
