"""A curve fitted by nonlinear least squares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import special
from scipy.linalg import lapack

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import named_series
from ...design.predictor import Estimate
from ...evaluate.expression import blamed_on
from ...evaluate.functions.foreign import has_changed, looks_across_rows
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.degrees_of_freedom import FixedDf
from ...numerics.differences import jacobian_by_steps
from ...numerics.irls.distributions import gaussian_loglik
from ...numerics.linear.aliasing import column_norms
from ...numerics.profile import profile_limit
from ...protocols import GaussianNoise, Scored, Scores, Uncertainty
from .arguments import control_of
from .curve import quietly
from .setup import READING, CurveShape
from .solver.search import NlsControl, NlsMinimum, held_curve, minimise


@dataclass(frozen=True, eq=False, repr=False)
class NonlinearModel(Scored, GaussianNoise):
    shape: CurveShape
    minimum: NlsMinimum

    reading = READING
    has_profile = True
    minimises_squares = True

    @classmethod
    def estimate(
        cls,
        call: ModelCall,
        frame: Frame,
        shape: CurveShape,
        start: Floats,
        control: NlsControl,
        steps: Floats | None = None,
    ) -> Self:
        if frame.weighted_count < len(start):
            raise FormulapiError(
                f"{len(start)} parameters cannot be estimated from {frame.weighted_count} row(s). "
                "Use more rows or a simpler curve."
            )
        function, target = shape.weighted(frame)
        with quietly():
            if not (is_finite := np.isfinite(function(start))).all():
                raise FormulapiError(
                    f"At the start, {_point(shape, start)}, the curve is missing or infinite in the row "
                    f"{listing(frame.counted().rows.index[~is_finite][:7])}. "
                    "Choose another `start`, or leave out rows where the curve is not defined."
                )
            found = minimise(function, target, start, shape.bounds, control, steps)
        if found.verdict != "converged":
            raise _failure(shape, found)
        return cls(call, frame, shape, found)

    @property
    def advice(self) -> str:
        return " Test its parameters with linear_hypothesis or glht, and functions of them with delta_method."

    def refit(self, frame: Frame) -> Self:
        control = control_of(self.call.arguments["control"])
        return self.estimate(self.call, frame, self.shape, self.minimum.parameters, control, self.minimum.steps)

    def fold_fit(self, frame: Frame, seen: Integers) -> Self:
        curve = self.shape.curve.relearned(self.frame, self.call.workspace, seen)
        shape, control = replace(self.shape, curve=curve), control_of(self.call.arguments["control"])
        return self.estimate(self.call, frame, shape, shape.start, control)  # the fit's own minimum saw every row

    def mean_at(self, frame: Frame) -> Floats:
        curve, parameters = self.shape.curve, self.minimum.parameters
        with quietly():
            mean = curve.on(frame)(parameters)
            if curve.calls_foreign:
                function, target = self.shape.weighted(self.frame)
                residual_norm = float(column_norms(target - function(parameters)))
                with blamed_on(curve.label):
                    if abs(residual_norm - self.minimum.residual_norm) > 1e-10 * column_norms(target):
                        raise has_changed()
                    if frame is not self.frame and not all(curve.is_by_row(f, parameters) for f in (self.frame, frame)):
                        raise looks_across_rows()
        return mean

    def estimate_at(self, frame: Frame) -> Estimate:
        mean = self.mean_at(frame)
        with quietly():
            jacobian = self._jacobian(frame, mean)
            if self.uncertainty.matrix is None:
                return Estimate(mean, column_norms((jacobian @ self.uncertainty.root).T))
            return Estimate(mean, np.sqrt(np.einsum("ij,ij->i", jacobian @ self.uncertainty.covariance, jacobian)))

    def covariance_between(self, frame: Frame) -> Floats:
        mean = self.mean_at(frame)
        with quietly():
            return self.uncertainty.covariance_of(self._jacobian(frame, mean))

    def scores(self) -> Scores:
        with quietly():
            jacobian = self._jacobian(self.frame, mean := self.fitted())
        root = lapack.dtrtri(self.minimum.upper)[0]
        return Scores.of_array(self.frame, np.nan_to_num(jacobian), root, root, self.observed(self.frame) - mean)

    def _jacobian(self, frame: Frame, mean: Floats) -> Floats:
        found = self.minimum
        return jacobian_by_steps(self.shape.curve.on(frame), found.parameters, mean, found.steps, self.shape.bounds)

    def estimate_uncertainty(self) -> Uncertainty:
        return Uncertainty(FixedDf(self.df_residual), root=lapack.dtrtri(self.minimum.upper)[0] * self.sigma)

    @property
    def coef(self) -> pd.Series:
        return named_series(self.minimum.parameters, self.shape.names)

    @property
    def rank(self) -> int:
        return len(self.shape.names)

    @property
    def deviance(self) -> float:
        """The weighted residual sum of squares."""
        return self.minimum.residual_norm * self.minimum.residual_norm

    @property
    def sigma(self) -> float:
        return self.minimum.residual_norm / math.sqrt(self.df_residual) if self.df_residual else math.nan

    @property
    def loglik(self) -> float:
        weights = self.frame.counted().weights
        return gaussian_loglik(self.deviance, self.nobs, 0.0 if weights is None else float(np.log(weights).sum()))

    def limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        """Profile-t limits of the parameters (Bates and Watts 1988, section 6.1)."""
        names, limits = [self.shape.names[j] for j in places], np.full((2, len(places)), np.nan)
        if self.df_residual:
            best, bounds = self.minimum, self.shape.bounds
            allowed = -special.stdtrit(self.df_residual, (1 - level) / 2) * self.sigma
            root, (function, target) = lapack.dtrtri(best.upper)[0], self.shape.weighted(self.frame)
            with quietly():
                for row, j in enumerate(places):
                    held = held_curve(function, target, bounds, best, j, allowed)
                    margins = allowed * root @ (root[j] / column_norms(root[j]))
                    limits[:, row] = [
                        profile_limit(held, best.parameters, j, sign * margins, names[row], bound[j])
                        for sign, bound in zip((-1, 1), bounds, strict=True)
                    ]
        return limits[0], limits[1]


def _point(shape: CurveShape, parameters: Floats) -> str:
    shown = [f"{name} = {value:.4g}" for name, value in zip(shape.names, parameters, strict=True)]
    return ", ".join(shown[:8] + ["..."] * (len(shown) > 8))


def _failure(shape: CurveShape, found: NlsMinimum) -> FormulapiError:
    where = _point(shape, found.parameters)
    other_causes = (
        "If an estimate is running away, the data call for a simpler curve. If it stopped on a corner or jump of "
        "the curve, such as a break at an observed x, there is no gradient: write that value in the formula."
    )
    if found.verdict == "singular":
        return FormulapiError(
            f"The gradient is singular at {where}, so the fit cannot determine "
            f"{listing(np.array(shape.names)[found.undetermined])}. Remove a parameter that others can stand in "
            f"for, try another `start`, or centre a predictor that lies far from zero. {other_causes}"
        )
    more = ', or more iterations with control={"maxiter": ...}' if found.verdict == "exhausted" else ""
    return FormulapiError(
        f"nls did not converge: after {found.iterations} iteration(s) it stopped at {where}, with a relative "
        f"offset of {found.relative_offset:.3g}. Try a `start` nearer the answer, `lower` and `upper`{more}. "
        f"{other_causes}"
    )
