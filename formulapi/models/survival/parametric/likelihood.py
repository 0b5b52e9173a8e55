"""The likelihood of a linear location with errors of some scale, when each response is known to lie in a bracket."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError, listing
from ....design.design import Design
from ....design.first_fit import FirstFit
from ....design.predictor import LinearPredictor
from ....frame.frame import Frame
from ....numerics.differences import norm
from ....numerics.linear.aliasing import column_norms
from ....numerics.linear.blocks import BlockMatrix
from ....numerics.newton import NoMaximumError, maximise, with_information
from .errors import Errors

_FARTHEST_START = 20  # scales from the first fit, beyond which Newton's method creeps in an exponential tail


@dataclass(frozen=True, eq=False)
class Scales:
    """Which of `count` scales each row has, or the one `fixed` scale."""

    groups: Integers | None = None
    count: int = 1
    fixed: float = 0.0


@dataclass(frozen=True, eq=False)
class BracketProblem:
    """`lower` and `upper` are taken from a first fit, so that the search only adds to it."""

    errors: Errors
    scales: Scales
    matrix: BlockMatrix
    whitener: Floats  # `matrix @ whitener` has orthogonal columns whose weighted mean square is 1
    lower: Floats
    upper: Floats
    width: Floats
    shares: Floats  # the weights, scaled to sum to 1
    rounding: float

    @cached_property
    def _exact_shares(self) -> Floats:
        """The weight of each scale's exact values, whose densities it divides."""
        groups = np.zeros(len(self.shares), np.intp) if self.scales.groups is None else self.scales.groups
        return np.bincount(groups, self.shares * (self.width == 0), self.scales.count).astype(float)

    def at(self, coefficients: Floats, sigmas: Floats) -> "BracketPoint":
        rank, count, groups = self.whitener.shape[1], self.scales.count, self.scales.groups
        score, information = np.zeros(rank + count), np.zeros((rank + count, rank + count))
        by_scale = np.zeros((6, count))
        for rows, block in self.matrix.blocks():
            mean, columns, shares = block.dot(coefficients), block.dot(self.whitener), self.shares[rows]
            lower, upper, width = self.lower[rows] - mean, self.upper[rows] - mean, self.width[rows]
            sigma = sigmas[0] if groups is None else sigmas[groups[rows]]
            terms = self.errors.terms(lower / sigma, upper / sigma, width / sigma)
            terms *= shares
            if groups is None:
                by_scale[:, 0] += terms.sum(axis=1)
                information[rank, :rank] += terms[4].dot(columns)
            else:
                members, columns = groups[rows, None] == np.arange(count), columns * (sigmas[0] / sigma)[:, None]
                by_scale += terms @ members
                information[rank:, :rank] += (members.T * (terms[4] - terms[1])) @ columns
            score[:rank] += terms[1].dot(columns)
            information[:rank, :rank] += (columns.T * terms[3]).dot(columns)
        score[rank:], information.ravel()[rank * (rank + count + 1) :: rank + count + 1] = by_scale[2], by_scale[5]
        loglik = by_scale[0].sum() - self._exact_shares.dot(np.log(sigmas))
        information[:rank, rank:] = information[rank:, :rank].T
        free = rank if self.scales.fixed else rank + count
        return BracketPoint(self, coefficients, sigmas, float(loglik), score[:free], information[:free, :free])


@dataclass(frozen=True, eq=False)
class BracketPoint:
    """The coordinates are the whitened coefficients, then each 1 / sigma, in units of this point's sigmas.

    With one sigma the coefficients are over that too, which makes the log-likelihood concave.
    """

    problem: BracketProblem
    coefficients: Floats
    sigmas: Floats
    loglik: float
    score: Floats
    information: Floats

    @property
    def rounding(self) -> float:
        return self.problem.rounding / self.sigmas.min()

    def moved(self, step: Floats) -> "BracketPoint | None":
        problem = self.problem
        along, of_scales = step[: (rank := problem.whitener.shape[1])], step[rank:]
        if of_scales.min(initial=0) < -0.9:
            return None
        sigmas = self.sigmas if problem.scales.fixed else self.sigmas / (1 + of_scales)
        unit = (sigmas if problem.scales.groups is None else self.sigmas)[0]
        return problem.at(self.coefficients + problem.whitener @ along * unit, sigmas)


@dataclass(frozen=True, eq=False)
class Maximum:
    loglik: float
    iterations: int
    sigmas: Floats
    root: Floats  # of the covariance of the working coefficients, and then of the estimated log scales


def maximised(
    design: Design,
    frame: Frame,
    brackets: tuple[Floats, Floats],
    errors: Errors,
    scales: Scales,
    near: tuple[Floats, Floats] | None = None,
) -> tuple[LinearPredictor, Maximum]:
    """The frame has no row of weight zero. `near` are its rows' locations and the sigmas to start from."""
    (lower, upper), weights = brackets, frame.weights_or_ones
    total = float(weights.sum())
    shares = weights / total
    with np.errstate(all="ignore"):
        typical = typical_values(lower, upper)
        first = FirstFit.of(design, frame, typical if near is None else near[0], shares)
        found, ends = first.factorization, (first.left_of(lower), first.left_of(upper), upper - lower)
        problem = BracketProblem(errors, scales, first.matrix.held(), found.root, *ends, shares, first.rounding)
        sigmas = (
            np.full(scales.count, scales.fixed or _first_sigma(first, typical, shares)) if near is None else near[1]
        )
        try:
            best, iterations = maximise(problem.at(np.zeros(found.width), sigmas))
        except NoMaximumError as failure:
            raise _no_maximum(first, failure.directions, scales) from None
    whitened, rank = np.linalg.inv(np.linalg.cholesky(best.information * total)).T, found.rank
    along = whitened[:rank] * best.sigmas[0]
    predictor = first.predictor(
        found.solve() + best.coefficients, with_information(found, np.linalg.inv(along @ along.T))
    )
    root = np.vstack([found.root @ along, -whitened[rank:]])  # 1 / sigma falls as the log scale rises
    return predictor, Maximum(best.loglik * total, iterations, best.sigmas, root)


def typical_values(lower: Floats, upper: Floats) -> Floats:
    """A value in each bracket to start from: its middle, or one end if the other is far off or open."""
    near = np.where(np.abs(lower) < np.abs(upper), lower, upper)
    is_closed = np.isfinite(width := upper - lower)
    reach = 100 * np.ptp(near) or (width[is_closed].min() if is_closed.any() else 0)
    return np.where(width <= reach, lower + np.minimum(width, reach) / 2, near)


def _first_sigma(first: FirstFit, typical: Floats, shares: Floats) -> float:
    """The spread about the first fit; if that leaves none, any plausible size."""
    left = first.left_of(typical)
    spread = max(norm(left * np.sqrt(shares)), float(left.max()) / _FARTHEST_START)
    return spread if spread > first.rounding else float(np.ptp(typical) or abs(typical[0]) or 1)


def _no_maximum(first: FirstFit, directions: Floats | None, scales: Scales) -> FormulapiError:
    rank = first.factorization.rank
    if directions is not None and np.linalg.norm(directions[rank:]) < 1e-3:
        return FormulapiError(
            f"The likelihood has no finite maximum in {listing(_names_along(first, directions[:rank]))}: the estimate "
            "is infinite, as when all the rows of a group are censored, or open, on the same side. "
            "Merge or leave out that group, or drop the term."
        )
    if scales.fixed:
        return FormulapiError("The fixed scale is far too small for the spread of the response. Let it be estimated.")
    return FormulapiError(
        "The likelihood has no finite maximum, because the brackets do not determine the scale. Either some fit "
        "passes through all of them, so use fewer terms or more rows; or all are open, and too alike to show "
        'a spread. For a single threshold, use glm with family=binomial(link="probit").'
    )


def _names_along(first: FirstFit, directions: Floats) -> list[str]:
    """The coefficients that some directions among the orthonormal columns mostly move."""
    root = first.factorization.original_root
    moves = column_norms((root @ directions).T) > 0.1 * column_norms(root.T)
    return list(itertools.compress(first.design.column_names, moves))
