"""Finds which columns the risk sets determine, and maximises the partial likelihood over them."""

import itertools
from dataclasses import dataclass
from typing import cast

import numpy as np

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError, listing
from ....numerics.irls.separation import Separation
from ....numerics.linear.aliasing import Factorization, column_norms, factorize
from ....numerics.linear.blocks import array_matrix
from ....numerics.linear.shifts import Shifts
from ....numerics.linear.triangle import triangle_of
from ....numerics.newton import NoMaximumError, maximise, with_information
from ..risk_sets import RiskSets, summed_by
from .likelihood import CoxPoint, PartialLikelihood

_UNINFORMED = 1e-11  # a direction's information at the start, for each event; an ordinary one has about 1
_NEGLIGIBLE = 1e-4  # a coefficient's part in a direction along which the likelihood rises for ever


@dataclass(frozen=True, eq=False)
class Solution:
    coefficients: Floats
    factorization: Factorization  # whose root is that of the coefficients' covariance
    whitener: Floats  # from the centred columns to those of the `PartialLikelihood`
    unseen: Floats  # a centred row lies in the span of the fitted ones if `row @ unseen` is shorter than 1
    logliks: tuple[float, float]  # at zero, and at the maximum
    score_test: float
    iterations: int
    divergence: Separation | None


def means_by(strata: Integers, count: int, columns: Floats, weights: Floats) -> Floats:
    """Each stratum's weighted mean of the columns."""
    if count == 1:
        return (weights @ columns / weights.sum())[None]
    totals = np.bincount(strata, weights, count)
    return summed_by(strata, columns * weights[:, None], count) / np.where(totals > 0, totals, 1)[:, None]


def solve(
    sets: RiskSets, centred: Floats, sizes: Floats, offset: Floats | float, ties: str, names: list[str]
) -> Solution:
    """`sizes` are those of the columns before they were centred, which say what is only rounding."""
    triangle = array_matrix(centred).triangle(sets.is_event - 0.5, sets.weights / sets.weights.sum())
    triangle[:, :-1] *= column_norms(triangle[:, :-1]) > 1e-13 * sizes
    found = seen = factorize(triangle, Shifts(), False)
    order = np.argsort(sets.last)  # so that each pass reads its sums in sequence
    sets, offset = sets.reordered(order), offset[order] if isinstance(offset, np.ndarray) else offset

    def start_from(found: Factorization) -> CoxPoint:
        columns = (centred @ found.root).take(order, axis=0)
        return CoxPoint.of(PartialLikelihood(sets, columns, offset, ties), np.zeros(found.rank))

    start = start_from(found)
    if not np.isfinite(start.loglik) or not np.isfinite(start.information).all():
        raise FormulapiError(
            "The offset makes some risks overflow. It is on the scale of the log hazard: check its units."
        )
    if np.linalg.eigvalsh(start.information).min(initial=1) < _UNINFORMED:
        found = _informed(found, start.information)
        start = start_from(found)
    total, divergence, iterations = start.problem.total, None, 0
    try:
        best, iterations = maximise(start) if found.rank else (start, 0)
        information = best.information
    except NoMaximumError as failure:
        best = cast(CoxPoint, failure.reached)
        divergence, information = _diverged(found, best, failure.directions, names)
    score_test = total * float(start.score @ np.linalg.solve(start.information, start.score))
    informed = with_information(found, information * total)
    logliks = start.loglik * total, best.loglik * total
    return Solution(
        found.root @ best.coefficients,
        informed,
        found.root,
        seen.null_probe,
        logliks,
        score_test,
        iterations,
        divergence,
    )


def _informed(found: Factorization, information: Floats) -> Factorization:
    """Without the columns that never differ within a risk set, such as a function of time alone."""
    variances, axes = np.linalg.eigh(information)
    root = (axes * np.sqrt(np.where(variances < _UNINFORMED, 0, variances))).T
    seen = found.triangle[:, :-1]
    rows = np.zeros_like(found.triangle)
    rows[: found.rank, :-1] = root @ (seen @ found.root).T @ seen
    rows[:, :-1] *= column_norms(rows[:, :-1]) > _UNINFORMED**0.5 * column_norms(seen)
    return factorize(triangle_of([rows], len(rows)), Shifts(), False)


def _diverged(
    found: Factorization, reached: CoxPoint, flat: Floats | None, names: list[str]
) -> tuple[Separation, Floats]:
    """A monotone likelihood (Bryson and Johnson 1981): its direction, and the information across it."""
    scales = column_norms(found.root.T)
    if flat is None or np.linalg.norm(reached.coefficients @ flat) < 1:
        sizes = np.abs(found.root @ reached.coefficients) / np.where(scales > 0, scales, 1)
        raise FormulapiError(
            f"The coefficient of {listing(itertools.compress(names, sizes > sizes.max() / 10))} is infinite, or too "
            "large to compute: it puts the events in almost perfect order. Check that it was known before the event, "
            "and for wild values."
        )
    moves = found.root @ flat
    is_infinite = column_norms(moves.T) > _NEGLIGIBLE * scales
    moves[~is_infinite] = 0
    direction = moves @ (reached.coefficients @ flat)
    signs = np.where(direction < 0, -1.0, 1.0) * is_infinite
    separation = Separation(direction, moves / _NEGLIGIBLE, signs, np.zeros((0, flat.shape[1])), moves)
    return separation, reached.information + flat @ flat.T
