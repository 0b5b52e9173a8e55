"""The expected REML information about the variances, and Kenward and Roger's (1997) adjustment for their errors.

The rows' covariance V is linear in the parameters: each adds `v @ v.T` to one term's covariance. With P the REML
projection, the information tr(P dV_i P dV_j) / 2 is minus half the Hessian of log|V| + log|X' V^-1 X|, and the adjusted
covariance is Phi - sum(W_ij d²Phi_ij). Both come from differences of exact first derivatives, so never from the rows.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Floats, Integers
from .linear import LinearProblem, Solved

_STEP = 1e-5  # in a variance, as a share of that of one level's estimated effect
_RIDGE = 1e-9  # the least variance, in the same units, since derivatives by a covariance need its root's inverse
_UNDETERMINED = 1e-4  # an eigenvalue of the information, scaled to a diagonal of 1
Direction = tuple[int, Floats]  # a factor, and a vector v of its effects


@dataclass(frozen=True, eq=False)
class VarianceErrors:
    """Uncorrelated errors in the variances, each of one standard error, and their effects on the fixed effects."""

    points: list[Floats]  # the roots' parameters: the estimates, then a step in each direction
    loadings: Floats  # each error as a combination of the steps
    scalings: Floats  # each error's relative change in all variances, the residual's included
    root: Floats  # of the fixed effects' covariance, for a residual variance of 1
    derivatives: Floats  # of that covariance by each error, whitened by `root`
    adjusted_root: Floats

    @classmethod
    def of(cls, problem: LinearProblem, parameters: Floats, has_residual_variance: bool) -> Self:
        points, directions = _steps(problem, parameters)
        gradients, effects, df = [], [], problem.count - problem.rank
        upper = (first_solved := problem.solve(points[0])).fixed_upper
        for solved in itertools.chain([first_solved], map(problem.solve, points[1:])):
            gradients.append(_traces(solved, directions, problem.rank))
            effects.append(_group_scores(solved, upper, [each.shape for each in problem.information]))
        gradient, hessian = gradients[0], (np.array(gradients[1:]) - gradients[0]) / _STEP
        information = -(hessian + hessian.T) / 4 - has_residual_variance * np.outer(gradient, gradient) / (2 * df)
        scales = np.sqrt(np.maximum(information.diagonal(), 0.01))
        sizes, axes = np.linalg.eigh(information / np.outer(scales, scales))
        errors = (axes / scales[:, None])[:, sizes > _UNDETERMINED].T / np.sqrt(sizes[sizes > _UNDETERMINED, None])
        first, inflation = [], np.zeros(upper.shape)
        for (factor, vector), covariances in zip(directions, errors.T @ errors, strict=True):
            scores, *moved = (each[factor] @ vector for each in effects)
            first.append(scores @ scores.T)
            inflation -= scores @ np.tensordot(covariances, np.array(moved) - scores, 1).T / _STEP
        scalings = -(errors @ gradient) / df * has_residual_variance
        if has_residual_variance:
            errors, scalings = np.vstack([errors, 0 * gradient]), np.append(scalings, math.sqrt(2 / df))
        derivatives = np.tensordot(errors, first, 1) + scalings[:, None, None] * np.eye(len(upper))
        root, (sizes, axes) = np.linalg.inv(upper), np.linalg.eigh(inflation + inflation.T)
        return cls(points, errors / _STEP, scalings, root, derivatives, root @ axes * np.sqrt(1 + np.maximum(sizes, 0)))

    def changes(self, values: Floats) -> Floats:
        """The change by each error in anything that has these values at the `points`, and no unit of variance."""
        return self.loadings @ (values[1:] - values[0])


def _steps(problem: LinearProblem, parameters: Floats) -> tuple[list[Floats], list[Direction]]:
    """The directions are each term's principal axes and their sums in pairs, so every step is to a valid covariance."""
    roots, directions = problem.roots, []

    def added(start: Floats, places: Integers, columns: Floats) -> Floats:
        found, (axes, sizes, _) = start.copy(), np.linalg.svd(np.column_stack([start[places], columns]))
        found[places] = axes * sizes @ axes.T
        return found

    length = math.sqrt(_STEP / (1 - _STEP))  # which makes the differences exact for balanced groups
    start = parameters + 1e-9 * max(np.abs(parameters).max(), 1) * roots.identity()
    solved, centre, moves = problem.solve(start), parameters, []
    for (factor, own), places in zip(roots.terms, roots.places(), strict=True):
        width, levels = problem.information[factor].shape
        axes = np.eye(width)[:, own] @ np.linalg.eigh(parameters[places])[1]
        axes *= np.sqrt(levels / _traces(solved, [(factor, axis) for axis in axes.T], 0))
        centre = added(centre, places, math.sqrt(_RIDGE) * axes[own])
        for a, b in itertools.combinations_with_replacement(axes.T, 2):
            directions.append((factor, (a + b) / 2))
            moves.append((places, length * (a + b)[own] / 2))
    return [centre, *(added(centre, *move) for move in moves)], directions


def _traces(solved: Solved, directions: Sequence[Direction], rank: int) -> Floats:
    """The gradient of log|V| + log|X' V^-1 X|, where X is the first `rank` fixed columns."""
    system = solved.system
    by_root = system.gradients(system.inverse(system.coupling.rest + rank))
    return np.array([v @ by_root[factor] @ np.linalg.solve(system.roots[factor], v) / 2 for factor, v in directions])


def _group_scores(solved: Solved, whitener: Floats, shapes: Sequence[tuple[int, ...]]) -> list[Floats]:
    """Each factor's part of Z' V^-1 X Phi `whitener.T`, as fixed columns × levels × effects."""
    system, rest = solved.system, solved.system.coupling.rest
    found: list[Floats] = [np.empty((len(whitener), *shape[::-1])) for shape in shapes]
    inverses = [np.linalg.inv(root) for root in system.roots]
    for place, row in enumerate(whitener):
        combination = np.append(lapack.dpotrs(system.upper[:-1, :-1], np.append(np.zeros(rest), row))[0], 0)
        for scores, spherical, inverse in zip(found, system.spherical(combination), inverses, strict=True):
            scores[place] = spherical.T @ inverse
    return found
