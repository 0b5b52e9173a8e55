"""How well intervals did on observations that they did not see."""

import numpy as np

from .._support.arrays import Floats
from ..protocols import Coverage


def interval_scores(observed: Floats, lower: Floats, upper: Floats, coverage: Coverage) -> dict[str, float]:
    """The share covered, the mean width and the mean interval score, of which lower is better.

    The score is the width plus a penalty for each miss (Gneiting and Raftery 2007). For a one-sided
    interval, the distance from the observation to the finite bound takes the place of the width.
    """
    misses = np.maximum(lower - observed, 0) + np.maximum(observed - upper, 0)
    span = {"both": upper - lower, "lower": observed - lower, "upper": upper - observed}[coverage.side]
    return {
        "coverage": float(np.mean(misses == 0)),
        "width": float(np.mean(upper - lower)),
        "score": float(np.mean(span + misses / coverage.tail)),
    }
