"""Scores of probabilities, from a column for each class of those and of the individuals that were observed."""

import numpy as np
from scipy import special

from ..._support.arrays import Floats, Integers


def class_errors(counts: Floats, chances: Floats) -> tuple[float, float, float]:
    """The log loss, the Brier score and the error rate. As is usual, of two classes Brier's score counts one."""
    totals = counts.sum(axis=1)
    squares = totals @ (1 + np.square(chances).sum(axis=1)) - 2 * np.sum(counts * chances)
    right = counts[np.arange(len(counts)), chances.argmax(axis=1)].sum()
    sums = -special.xlogy(counts, chances).sum(), squares / (2 if counts.shape[1] == 2 else 1), totals.sum() - right
    log_loss, brier, error_rate = (float(each / totals.sum()) for each in sums)
    return log_loss, brier, error_rate


def area_within_folds(counts: Floats, chances: Floats, folds: Integers) -> float:
    """The AUC of the pairs that one fit predicted, averaged over pairs of classes (Hand and Till 2001).

    Pairs from different folds would bias it downwards (Airola et al. 2011).
    """
    areas = []
    for place in range(counts.shape[1]):
        ranks = np.unique(chances[:, place], return_inverse=True)[1]
        cells, in_cell = np.unique(folds * len(ranks) + ranks, return_inverse=True)
        totals, own_folds = np.array([np.bincount(in_cell, each) for each in counts.T]), cells // len(ranks)
        before = np.column_stack([np.zeros(len(totals)), np.cumsum(totals, axis=1)])
        starts, ends = (before[:, np.searchsorted(own_folds, own_folds, side)] for side in ("left", "right"))
        wins, pairs = (before[:, :-1] + totals / 2 - starts) @ totals[place], (ends - starts) @ totals[place]
        areas += [wins[other] / pairs[other] for other in np.flatnonzero(pairs) if other != place]
    return float(np.mean(areas)) if areas else np.nan
