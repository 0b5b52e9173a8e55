"""The maximum of a likelihood of classes, its profiles, and the parameters that have no finite estimate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import null_space

from ...._support.arrays import Floats, Integers
from ....numerics.irls.separation import Separation, separation_among
from ....numerics.linear.aliasing import Factorization
from ....numerics.linear.blocks import BLOCK_ROWS, BlockMatrix
from ....numerics.linear.shifts import Shifts
from ....numerics.newton import NoMaximumError, highest, maximise
from ....numerics.profile import HeldMinimum, SearchError
from .links import ClassLink

_LEAST_CURVATURE = 1e-14  # of a direction that separates; below this is rounding
_SETTLED_SCORE = 1e-5
_RESTARTS, _RESTART_ROWS = 4, 2000  # in all; many rows smooth the small peaks away


@dataclass(frozen=True, eq=False)
class ClassProblem:
    """A likelihood of classes in `columns`: the model matrix times `whitener`, with weighted mean squares of 1."""

    link: ClassLink
    matrix: BlockMatrix
    whitener: Floats
    columns: Floats
    offset: Floats
    codes: Integers
    shares: Floats  # the weights, scaled to sum to 1

    @classmethod
    def of(
        cls, link: ClassLink, matrix: BlockMatrix, found: Factorization, offset: Floats, codes: Integers, shares: Floats
    ) -> Self:
        whitener = found.root * np.sign(found.upper.diagonal())  # so that an intercept stays a column of ones
        return cls(link, matrix, whitener, np.asfortranarray(matrix.times(whitener)), offset, codes, shares)

    def at(self, parameters: Floats, free: Floats | None = None) -> "ClassPoint":
        loglik, score, information = 0.0, np.zeros(len(parameters)), np.zeros((len(parameters),) * 2)
        with np.errstate(all="ignore"):
            for start in range(0, len(self.codes), BLOCK_ROWS):
                rows = slice(start, start + BLOCK_ROWS)
                part = self.link.derivatives(
                    self.columns[rows], self.offset[rows], parameters, self.codes[rows], self.shares[rows]
                )
                loglik, score, information = loglik + part.loglik, score + part.score, information + part.information
        # A steep fit is measured in longer units, or it would pass for one that is flat.
        free = np.eye(len(parameters)) if free is None else free
        axes = free * max(1, np.abs(parameters).max(initial=0) / 100)
        return ClassPoint(self, parameters, free, axes, loglik, score @ axes, axes.T @ information @ axes)

    def solve(self) -> tuple["ClassPoint", Separation | None]:
        shares = np.bincount(self.codes, self.shares) if self.matrix.has_intercept else np.ones(self.link.count)
        start = self.link.start(shares * 1.0, (self.shares * self.offset) @ self.columns)
        point, is_maximum = _climbed(self.at(start))
        if is_maximum and not self.link.is_concave:
            point = highest(point, self._rivals)
        separation = None if is_maximum else self._separation(point.parameters)
        if not is_maximum and separation is None:
            raise SearchError("The fit did not converge. Merge rare classes or levels, or use fewer terms.")
        return point, separation

    def _rivals(self, known: "ClassPoint") -> Iterator["ClassPoint"]:
        """Starts for a link with heavy tails, whose steeper peaks give up on more rows: fits to some of the rows."""
        random, size = np.random.default_rng(1), len(known.parameters)
        yield self.at(4 * known.parameters)
        for _ in range(min(_RESTARTS, _RESTART_ROWS // len(self.codes))):
            shares = self.shares * random.gamma(min(2 * size / len(self.codes), 1), size=len(self.codes))
            shares = (shares / shares.sum() + self.shares / 50) / 1.02
            yield self.at(_climbed(replace(self, shares=shares).at(known.parameters))[0].parameters)

    def held_minimum(self, combination: Floats, loglik: float, allowed: float) -> HeldMinimum:
        """The search with a combination of the parameters held. A start is its value, followed by the parameters."""
        free = null_space(combination[None])

        def minimum(starts: tuple[Floats, ...]) -> tuple[Floats, float]:
            for value, start in ((each[0], each[1:]) for each in starts):
                start = start + combination * (value - combination @ start) / (combination @ combination)
                if self.link.is_valid(start):
                    point = _climbed(self.at(start, free))[0]
                    if np.linalg.norm(point.score) <= _SETTLED_SCORE * np.linalg.norm(point.axes):
                        return np.append(value, point.parameters), (loglik - point.loglik) / allowed
            raise SearchError

        return minimum

    def _separation(self, parameters: Floats) -> Separation | None:
        """The separation of a binary response that has a success for each margin (Albert and Anderson 1984)."""
        link, expanded = self.link, self.link.expanded(self.whitener)
        (rows, plus, minus), units = link.margins(self.codes), np.eye(link.count)[1:]
        columns, working = self.matrix.dense(), expanded @ parameters

        def fill(part: slice, out: Floats) -> None:
            out[:] = link.gradient(columns[rows[part]], units[:, plus[part]] - units[:, minus[part]])

        margins = BlockMatrix(len(rows), len(working), fill, False, expanded_shifts(link, self.matrix))
        predictors = np.pad(link.predictors(self.columns, self.offset, parameters), ((1, 0), (0, 0)))
        suspects, ones = predictors[plus, rows] - predictors[minus, rows] > 1, np.ones(len(rows))
        return separation_among(margins, ones, suspects, ones > 0, np.flatnonzero(expanded.any(axis=1)), working)


def expanded_shifts(link: ClassLink, matrix: BlockMatrix) -> Shifts:
    """The matrix's shifts, for the parameters."""
    change = link.expanded(matrix.shifts.original_coefficients(np.eye(matrix.width)))
    parents, children = np.nonzero(change - np.eye(len(change)))
    return Shifts(children, parents, -change[parents, children])


@dataclass(frozen=True, eq=False)
class ClassPoint:
    """Parameters, with the score and information along `axes`: the `free` directions in some unit."""

    problem: ClassProblem
    parameters: Floats
    free: Floats
    axes: Floats
    loglik: float
    score: Floats
    information: Floats
    rounding: float = 0.0

    def moved(self, step: Floats) -> "ClassPoint | None":
        parameters = self.parameters + self.axes @ step
        return self.problem.at(parameters, self.free) if self.problem.link.is_valid(parameters) else None

    def covariance_root(self) -> Floats:
        """A root of the covariance for one unit of weight, which is huge along the directions that separate."""
        curvatures, directions = np.linalg.eigh(self.information)
        return self.axes @ directions / np.sqrt(np.maximum(curvatures, _LEAST_CURVATURE))


def _climbed(point: ClassPoint) -> tuple[ClassPoint, bool]:
    """Where Newton's method ends, and whether that is a maximum."""
    try:
        return maximise(point)[0], True
    except NoMaximumError as failure:
        assert isinstance(failure.reached, ClassPoint)
        return failure.reached, False
