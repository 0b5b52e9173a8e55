"""The covariance behind rq's confidence intervals: the "nid" sandwich, steadied for few rows a coefficient.

"nid" divides by each row's gap between two neighbouring fits. Noise makes some gaps tiny, which overstates
the information. The corrections here were chosen by simulation, and vanish as the rows grow.
"""

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...solve.linear.blocks import array_matrix
from ...solve.quantile.problem import QuantileProblem
from .covariance import _exact_difference, _inner_bandwidth, estimate_root

_PRIOR_ROWS = 2  # for each coefficient, the rows that the mean gap is worth


class Uncertainty(NamedTuple):
    root: Floats  # of the covariance
    df: float


def steadied_uncertainty(problem: QuantileProblem, tau: float, coefficients: Floats) -> Uncertainty:
    count, width = problem.matrix.shape
    if 0 < width < count and 0 < tau < 1:
        bandwidth = _inner_bandwidth(tau, count)
        lower, upper = (problem.solve(tau + step).coefficients for step in (-bandwidth, bandwidth))
        gaps = np.maximum(_exact_difference(problem, problem.matrix @ upper, lower), 0)
        if gaps.any():
            between = 2 * bandwidth * count  # the rows that the densities rest on
            gaps += (gaps.mean() - gaps) * _PRIOR_ROWS * width / (between + _PRIOR_ROWS * width)
            weighted = problem.program.columns * problem.program.weights[:, None]
            hessian = weighted.T @ (problem.program.columns * (2 * bandwidth / gaps)[:, None])
            scores = array_matrix(weighted).triangle(np.zeros(count))[:-1, :-1]
            factor = math.sqrt(tau * (1 - tau) * (1 + width / between))
            root = factor * problem.root @ np.linalg.solve(hessian, scores.T)
            beyond = count * min(tau, 1 - tau)
            return Uncertainty(root, max(min(between, beyond, count - width), 1))
    # There is nothing to steady, and "nid" says why.
    return Uncertainty(estimate_root(problem, tau, coefficients, "nid", None, None), count - width)
