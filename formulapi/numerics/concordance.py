"""Where scores stand among other scores, from which come the area under an ROC curve and its variance."""

import numpy as np

from .._support.arrays import Floats


def placements(scores: Floats, weights: Floats) -> Floats:
    """For each row, the share of the weight that has a lower score. A tie counts half (Hanley and McNeil 1982)."""
    ranks = np.unique(scores, return_inverse=True)[1]
    totals = np.bincount(ranks, weights)
    return ((np.cumsum(totals) - totals / 2) / totals.sum())[ranks]
