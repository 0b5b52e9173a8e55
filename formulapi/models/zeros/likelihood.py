"""The likelihood of counts in two parts, and the search for its maximum by Newton's method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy import special

from ..._support.arrays import Floats, float_errors
from ...numerics.newton import NoMaximumError, highest, maximise
from .probabilities import COUNT, ZERO, LogChance, TwoParts

_LARGEST_TURN = 2.0  # of a log theta in one step
_MANY_ROWS = 3000  # with which a second peak is no longer sought


@dataclass(frozen=True, eq=False)
class TwoPartProblem:
    """The zeros come first among the rows. The parameters are both parts' coefficients, then the log thetas."""

    parts: TwoParts
    columns: Sequence[Floats]  # of each predictor, as rows: orthogonal, with a mean square of 1
    offsets: Floats
    y: Floats
    shares: Floats  # of the weights

    @cached_property
    def blocks(self) -> list[Floats]:
        """The columns of each of a row's parameters."""
        return [*self.columns, *[np.ones((1, len(self.y)))] * (self.parts.size - 2)]

    @cached_property
    def spans(self) -> list[slice]:
        ends = np.cumsum([len(block) for block in self.blocks])
        return [slice(end - len(block), end) for block, end in zip(self.blocks, ends, strict=True)]

    @cached_property
    def _constant(self) -> float:
        return -float(self.shares @ special.gammaln(self.y + 1))

    def by_row(self, parameters: Floats) -> LogChance:
        etas = self.offsets + [parameters[self.spans[part]] @ self.columns[part] for part in (COUNT, ZERO)]
        zeros, log_thetas = len(self.y) - np.count_nonzero(self.y), parameters[self.spans[ZERO].stop :]
        of_zeros = self.parts.of_zeros(etas[:, :zeros], log_thetas)
        of_positives = self.parts.of_positives(self.y[zeros:], etas[:, zeros:], log_thetas)
        return LogChance(*(np.concatenate(pair, axis=-1) for pair in zip(of_zeros, of_positives, strict=True)))

    def at(self, parameters: Floats) -> "TwoPartPoint":
        rows, information = self.by_row(parameters), np.zeros((len(parameters),) * 2)
        for a, b in combinations_with_replacement(range(self.parts.size), 2):
            if (curvatures := rows.hessian[a, b]).any():
                block = self.blocks[a] * (curvatures * -self.shares) @ self.blocks[b].T
                information[self.spans[a], self.spans[b]], information[self.spans[b], self.spans[a]] = block, block.T
        loglik = float(self.shares @ rows.value) + self._constant
        return TwoPartPoint(self, parameters, loglik, self.score(rows), information)

    def score(self, rows: LogChance) -> Floats:
        return np.concatenate([x @ (each * self.shares) for x, each in zip(self.blocks, rows.gradient, strict=True)])

    def start(self, zero_predictor: Floats | float) -> "TwoPartPoint":
        """The count part by least squares on the logs of the positive counts, and the zero part near a predictor."""
        weighted = self.columns[COUNT] * (self.shares * (self.y + 0.01))
        logs = np.log(np.maximum(self.y, 0.5)) - self.offsets[COUNT]
        count = np.linalg.lstsq(weighted @ self.columns[COUNT].T, weighted @ logs, rcond=None)[0]
        zero = self.columns[ZERO] @ (self.shares * (zero_predictor - self.offsets[ZERO]))
        return self.at(np.concatenate([count, zero, np.zeros(self.parts.size - 2)]))

    @float_errors(all="ignore")
    def maximum(self) -> "TwoPartPoint":
        """The highest peak; or where the likelihood only levels off, a point at which it has done so."""
        is_inflated, is_zero = self.parts.zero_dist is None, self.y == 0
        if self.parts.link == "log" and self.parts.zero_dist in (None, "binomial"):
            first = self.start(-1.5)
        else:
            first = self.start(np.where(is_zero, 0.5, -2) if is_inflated else np.where(is_zero, -1.5, 1))
        try:
            best = maximise(first)[0]
        except NoMaximumError as error:
            assert isinstance(error.reached, TwoPartPoint)
            best = error.reached
        else:
            if len(self.y) > _MANY_ROWS:
                return best
        others = list(self._other_starts(best)) if is_inflated else []
        return highest(best, lambda _: (others.pop() for _ in range(len(others))))

    def _other_starts(self, reached: "TwoPartPoint") -> Iterator["TwoPartPoint"]:
        """A mixture may put its extra zeros where the counts are low, or where they are high."""
        eta = reached.parameters[self.spans[COUNT]] @ self.columns[COUNT]
        trend = (eta - eta.mean()) / (eta.std() or 1)
        for predictor in (-2 - 2 * trend, -2 + 2 * trend):
            if math.isfinite((start := self.start(predictor)).loglik):
                yield start


@dataclass(frozen=True, eq=False)
class TwoPartPoint:
    problem: TwoPartProblem
    parameters: Floats
    loglik: float
    score: Floats
    information: Floats
    iterations: int = 0
    rounding: float = 0.0

    def differenced_information(self, steps: Floats) -> Floats:
        """The information by central differences of the score, over each column of `steps`."""
        problem = self.problem
        ends = [[problem.score(problem.by_row(self.parameters + side * x)) for x in steps.T] for side in (-1, 1)]
        by_steps, inverse = np.subtract(ends[0], ends[1]) @ steps / 2, np.linalg.inv(steps)
        return np.asarray(inverse.T @ (by_steps + by_steps.T) @ inverse / 2)

    def moved(self, step: Floats) -> "TwoPartPoint | None":
        of_thetas = step[self.problem.spans[ZERO].stop :]
        # A long step can land where a part has levelled off, from which there is no way back.
        if (np.abs(of_thetas) > _LARGEST_TURN).any() or np.linalg.norm(step) > 2 + np.linalg.norm(self.parameters):
            return None
        found = self.problem.at(self.parameters + step)
        return replace(found, iterations=self.iterations + 1) if np.isfinite(found.information).all() else None
