"""The likelihood of a linear mean with normal errors, when each response is known to lie in a bracket."""

import math
from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats
from ...numerics.linear.blocks import BlockMatrix
from .normal_brackets import bracket_terms


@dataclass(frozen=True, eq=False)
class BracketProblem:
    """`lower` and `upper` are taken from a first fit, so that the search only adds to it."""

    matrix: BlockMatrix
    whitener: Floats  # `matrix @ whitener` has orthogonal columns whose weighted mean square is 1
    lower: Floats
    upper: Floats
    width: Floats
    shares: Floats  # the weights, scaled to sum to 1
    rounding: float

    def at(self, coefficients: Floats, sigma: float) -> "BracketPoint":
        rank = self.whitener.shape[1]
        loglik, score, information = 0.0, np.zeros(rank + 1), np.zeros((rank + 1, rank + 1))
        for rows, block in self.matrix.blocks():
            mean, columns, shares = block @ coefficients, block @ self.whitener, self.shares[rows]
            lower, upper, width = self.lower[rows] - mean, self.upper[rows] - mean, self.width[rows]
            terms = bracket_terms(lower / sigma, upper / sigma, width / sigma) * shares
            loglik += terms[0].sum() - math.log(sigma) * shares[width == 0].sum()
            score += np.append(terms[1] @ columns, terms[2].sum())
            information[:-1, :-1] += (columns.T * terms[3]) @ columns
            information[-1] += np.append(terms[4] @ columns, terms[5].sum())
        information[:, -1] = information[-1]
        return BracketPoint(self, coefficients, sigma, float(loglik), score, information)


@dataclass(frozen=True, eq=False)
class BracketPoint:
    """The coordinates are the whitened coefficients over sigma, then 1 / sigma, in units of this point's sigma."""

    problem: BracketProblem
    coefficients: Floats
    sigma: float
    loglik: float
    score: Floats
    information: Floats

    @property
    def rounding(self) -> float:
        return self.problem.rounding / self.sigma

    def moved(self, step: Floats) -> "BracketPoint | None":
        if step[-1] < -0.9:
            return None
        sigma = self.sigma / (1 + float(step[-1]))
        return self.problem.at(self.coefficients + self.problem.whitener @ step[:-1] * sigma, sigma)


def typical_values(lower: Floats, upper: Floats) -> Floats:
    """A value in each bracket to start from: its middle, or one end if the other is far off or open."""
    near = np.where(np.abs(lower) < np.abs(upper), lower, upper)
    is_closed = np.isfinite(width := upper - lower)
    reach = 100 * np.ptp(near) or (width[is_closed].min() if is_closed.any() else 0)
    return np.where(width <= reach, lower + np.minimum(width, reach) / 2, near)
