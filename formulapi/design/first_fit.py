"""The least squares fit with which every model of a linear mean starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from .._support.arrays import Floats
from ..frame.frame import Frame
from ..numerics.linear.aliasing import DEFAULT_TOLERANCE, Factorization, factorize
from ..numerics.linear.blocks import BlockMatrix
from ..numerics.linear.triangle import split_triangle
from .blocks import model_matrix
from .design import Design
from .predictor import LinearPredictor

Solved = TypeVar("Solved")


def settled(design: Design, attempt: Callable[[Design], tuple[Factorization, Solved]]) -> tuple[Design, Solved]:
    """Solve, and again without the shift of any column whose parent turns out to be aliased."""
    while True:
        found, solved = attempt(design)
        if not len(orphans := design.shifts.orphans(found.kept)):
            return design, solved
        design = design.unshifted(orphans)


@dataclass(frozen=True, eq=False)
class FirstFit:
    """A least squares fit that finds the estimable columns, and takes any large offset out of the response.

    Go on with its `design`, whose shifts may differ from those given.
    """

    design: Design
    matrix: BlockMatrix
    factorization: Factorization
    response: Floats  # less the offset and `shift`
    offset: Floats | float
    shift: float

    @classmethod
    def of(
        cls,
        design: Design,
        frame: Frame,
        response: Floats,
        weights: Floats | None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> Self:
        return cls.of_each(design, frame, [response], weights, tolerance)[0]

    @classmethod
    def of_each(
        cls, design: Design, frame: Frame, responses: Sequence[Floats], weights: Floats | None, tolerance: float
    ) -> list[Self]:
        """The fits of several responses, from one pass over the rows."""
        nets = [each if frame.offset is None else each - frame.offset for each in responses]
        shifts = [design.response_shift(float(net.min()), float(net.max())) for net in nets]
        nets = [net - shift if shift else net for net, shift in zip(nets, shifts, strict=True)]
        offset = 0.0 if frame.offset is None else frame.offset

        def attempt(design: Design) -> tuple[Factorization, list[Self]]:
            matrix = model_matrix(design, frame)
            whole, fits = matrix.triangle(nets[0] if len(nets) == 1 else np.transpose(nets), weights), []
            for net, shift, own in zip(nets, shifts, split_triangle(whole, matrix.width), strict=True):
                found = factorize(own, design.shifts, design.has_intercept, tolerance, len(frame))
                fits.append(cls(design, matrix, found, net, offset, shift))
            return found, fits

        return settled(design, attempt)[1]

    @cached_property
    def _explained(self) -> Floats:
        return self.matrix.times(self.factorization.solve()) + self.offset

    def left_of(self, values: Floats) -> Floats:
        """`values` less the fitted ones."""
        return (values - self.shift) - self._explained

    @cached_property
    def rounding(self) -> float:
        """A spread about a fitted mean that rounding alone can produce."""
        taken = self.shift + float(np.abs(self.offset).max())
        return 1e-13 * float(np.abs(self.response).max()) + float(np.finfo(float).eps) * abs(taken)

    def predictor(self, solved: Floats | None = None, factorization: Factorization | None = None) -> LinearPredictor:
        """The least squares predictor, or one with other coefficients for the shifted response and covariance."""
        working = self.factorization.solve() if solved is None else solved.copy()
        working[:1] += self.shift
        return LinearPredictor(self.design, factorization or self.factorization, working)
