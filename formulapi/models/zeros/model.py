"""A count part and a zero part, each with its own linear predictor, by maximum likelihood."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import linalg

from ..._support.arrays import Flags, Floats, float_errors, spectral_root
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_series
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...design.predictor import Estimate, LinearPredictor, frame_of_part
from ...design.prepare import Reading
from ...formula.nodes import Part
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...intervals.frequency_weights import tally_of
from ...numerics.degrees_of_freedom import NORMAL, DegreesOfFreedom, FixedDf, LeastDf, excess_size
from ...numerics.irls.links import LINKS, Link
from ...numerics.linear.aliasing import Factorization, column_norms
from ...numerics.profile import SearchError
from ...protocols import (
    Band,
    Coverage,
    Model,
    NamedPredictor,
    NamedPredictors,
    Scored,
    Scores,
    Simulated,
    TermSubsets,
    Uncertainty,
    Variates,
)
from ...structures.families import poisson
from ...structures.responses import Counts
from .likelihood import TwoPartPoint, TwoPartProblem
from .probabilities import COUNT, ZERO, LogChance, TwoParts
from .quantiles import drawn_counts, exceeded, mixed_over_errors

NAMES = ("count", "zero")
_R_STEP = 1e-3  # in each coefficient
_FLAT = 1e-9  # the information of a row, below which a direction is not determined


def counts_in(frame: Frame) -> Floats:
    y = frame.numeric_response()
    if (is_bad := (y < 0) | (np.abs(y - np.rint(y)) > 1e-7)).any():
        raise FormulapiError(
            f"The response `{frame.recipe.response_label}` must be whole counts, but has {y[is_bad][0]:g}. For a rate, "
            "model the count with offset(log(exposure))."
        )
    return np.rint(y)


@dataclass(frozen=True, eq=False, repr=False)
class TwoPartModel(NamedPredictors, TermSubsets, Scored, Simulated):
    parts: TwoParts
    linear: tuple[LinearPredictor, ...]  # of the count, then of the zero part
    log_thetas: Floats
    root: Floats  # of the covariance of both parts' working coefficients, then of the log thetas
    is_infinite: Flags  # for the same
    maximum: float
    iterations: int
    positives: float  # their total weight
    scale: str = "response"  # the type of prediction

    reading = Reading(parts=(Part("zero", "predictor"),))
    response = Counts(poisson)
    resamplings = ("cases",)
    theory_intervals = ("confidence", "prediction")
    prediction_types = ("response", "prob", "count", "zero")

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, parts: TwoParts) -> Self:
        counted = frame.counted()
        y, weights = counts_in(counted), counted.weights_or_ones
        if y.all() or not y.any():
            raise FormulapiError(
                f"`{frame.recipe.response_label}` must have both zeros and positive counts. Without zeros, use glm."
            )
        order, total = np.argsort(y > 0, kind="stable"), float(weights.sum())
        frames = counted, frame_of_part(design.parts["zero"], counted)
        pairs = zip((design, design.parts["zero"]), frames, strict=True)
        firsts = [FirstFit.of(own, rows, np.zeros(len(y)), counted.weights) for own, rows in pairs]
        bases = [first.factorization.root * math.sqrt(total) for first in firsts]
        columns = [first.matrix.times(x).T.take(order, axis=1) for first, x in zip(firsts, bases, strict=True)]
        offsets = np.array([np.broadcast_to(first.offset, len(y))[order] for first in firsts])
        problem = TwoPartProblem(parts, columns, offsets, y[order], weights[order] / total)
        best = problem.maximum()
        curvatures, axes = np.linalg.eigh(best.information)
        is_flat, curvatures = curvatures < _FLAT, np.maximum(curvatures, _FLAT / 100)
        if not np.square(best.score @ axes) @ (1 / curvatures) < 1e-7:
            raise SearchError(
                f"{call.function.__name__} did not converge. Use fewer terms in the zero part, as in y ~ x | 1"
                + (', or link="logit".' if parts.link != "logit" else ".")
            )
        to_working, spread = linalg.block_diag(*bases, np.eye(parts.size - 2)), axes / np.sqrt(curvatures)
        moves, linear = _original([first.design for first in firsts], to_working), []
        if not (call.arguments["small_sample"] or is_flat.any()):
            spread = _as_in_r(best, spread, moves[moves.any(axis=1)])
        spread /= math.sqrt(total)
        for first, basis, span in zip(firsts, bases, problem.spans, strict=False):
            upper = np.linalg.qr(np.linalg.pinv(spread[span]))[1] / math.sqrt(total)
            found = replace(first.factorization, upper=upper @ first.factorization.upper)
            linear.append(LinearPredictor(first.design, found, basis @ best.parameters[span]))
        is_infinite = np.linalg.norm(moves @ axes[:, is_flat], axis=1) > 1e-3 * column_norms(moves.T)
        estimates = tuple(linear), best.parameters[problem.spans[ZERO].stop :], to_working @ spread, is_infinite
        return cls(call, frame, parts, *estimates, best.loglik * total, best.iterations, float(weights @ (y > 0)))

    def with_design(self, frame: Frame, design: Design) -> Self:
        return replace(self.estimate(self.call, frame, design, self.parts), scale=self.scale)

    def tally(self) -> Frame | None:
        return tally_of(self.frame)

    def observed(self, frame: Frame) -> Floats:
        return counts_in(frame)

    # The estimates

    @property
    def design(self) -> Design:
        return self.linear[COUNT].design

    @property
    def factorization(self) -> Factorization:
        return self.linear[COUNT].factorization

    @property
    def _designs(self) -> list[Design]:
        return [each.design for each in self.linear]

    @property
    def zero_link(self) -> str:
        return self.parts.link if self.parts.zero_dist in (None, "binomial") else "log"

    @property
    def predictors(self) -> Mapping[str, NamedPredictor]:
        count = self.linear[COUNT]
        found = replace(count.factorization, upper=count.factorization.upper / self._inflation)
        df = FixedDf(self._count_df) if self._method else NORMAL
        return {
            "count": NamedPredictor(replace(count, factorization=found), LINKS["log"], df, self._method),
            "zero": NamedPredictor(self.linear[ZERO], LINKS[self.zero_link]),
        }

    @cached_property
    def _coefficients(self) -> Floats:
        values = np.concatenate([each.coefficients().to_numpy() for each in self.linear])
        return np.where(self.is_infinite[: len(values)], np.copysign(np.inf, values), values)

    @property
    def coef(self) -> pd.Series:
        pairs = zip(NAMES, self.linear, strict=True)
        names = [f"{name}_{column}" for name, each in pairs for column in each.design.column_names]
        return named_series(self._coefficients.copy(), names)

    def theta(self, part: int = COUNT) -> float:
        return self.parts.theta(part, self.log_thetas)

    @property
    def loglik(self) -> float:
        return self.maximum

    @property
    def parameter_count(self) -> int:
        return self.rank + len(self.log_thetas)

    @property
    def df_residual(self) -> int:
        return self.nobs - self.parameter_count

    # The uncertainty

    @property
    def _count_df(self) -> float:
        """The positive counts carry what is known of theta."""
        return max(self.positives - self.factorization.rank, 1)

    @property
    def _method(self) -> str:
        is_corrected = bool(self.small_sample) and self.parts.dist == "negbin"
        return "the count part's covariance times m / (m - p), with t on m - p df, for m positive counts" * is_corrected

    @property
    def _inflation(self) -> float:
        return math.sqrt(1 + self.factorization.rank / self._count_df) if self._method else 1.0

    @property
    def poor_approximation(self) -> str:
        size = excess_size(math.inf, df := self._count_df, math.sqrt(1 + self.factorization.rank / df))
        return size and f"theta rests on {self.positives:g} positive counts, so {size}" * (self.parts.dist == "negbin")

    def estimate_uncertainty(self) -> Uncertainty:
        is_finite = np.isfinite(self._coefficients)
        is_count = np.arange(len(is_finite)) < self.factorization.width
        root = _original(self._designs, self.root)[: len(is_finite)] * np.where(is_count, self._inflation, 1)[:, None]
        df: DegreesOfFreedom = LeastDf(np.where(is_count, self._count_df, np.inf)) if self._method else NORMAL
        return Uncertainty(df, self._method, root, is_finite=None if is_finite.all() else is_finite)

    def scores(self) -> Scores:
        counted, (etas, loadings) = self.frame.counted_rows, self._with_loadings(self.frame, self.root)
        y, gradient = counts_in(self.frame), np.zeros((self.parts.size, len(self.frame)))
        zeros, positives = counted[y[counted] == 0], counted[y[counted] > 0]
        gradient[:, zeros] = self.parts.of_zeros(etas[:, zeros], self.log_thetas).gradient
        gradient[:, positives] = self.parts.of_positives(y[positives], etas[:, positives], self.log_thetas).gradient
        whitened, root = _combined(gradient, loadings), _original(self._designs, self.root)
        found = Scores.of_array(self.frame, whitened, np.eye(root.shape[1]), root, np.ones(len(y)))
        return replace(found, has_leverages=False)

    # Predictions

    def on_scale(self, type: str | None, kind: str | None) -> Model:
        if type in ("count", "zero") and kind not in (None, "confidence"):
            raise FormulapiError(f'type="{type}" is one part of the mean, not an observation. Use type="response".')
        return replace(self, scale=type) if type in ("count", "zero") else self

    def needs_weights(self, method: str) -> bool:
        return False

    def noise_scale(self, frame: Frame) -> Floats:
        return np.ones(len(frame))

    def noise_sd(self, frame: Frame) -> Floats:
        count, mean = np.exp(self._etas(frame)[COUNT]), self.mean_at(frame)
        return np.sqrt(np.maximum(mean * (1 + count - mean + count / self.theta()), 0))

    def _etas(self, frame: Frame) -> Floats:
        count, zero = self.linear
        return np.array([count.at(frame), zero.at(frame_of_part(zero.design, frame))])

    def _with_loadings(self, frame: Frame, root: Floats) -> tuple[Floats, list[Floats]]:
        """The predictors, and each of a row's parameters as a combination of independent standard errors."""
        *of_parts, of_thetas = np.split(root, np.cumsum([len(each.working) for each in self.linear]))
        own = [model_matrix(each.design, frame).times(x) for each, x in zip(self.linear, of_parts, strict=True)]
        return self._etas(frame), [*own, *of_thetas]

    @property
    def _predictor_root(self) -> Floats:
        """`root`, corrected or as the user's covariance has it."""
        width = self.factorization.width
        if (matrix := self.uncertainty.matrix) is None:
            return np.vstack([self.root[:width] * self._inflation, self.root[width:]])
        matrix = np.pad(np.nan_to_num(matrix), (0, len(self.log_thetas)))
        sizes = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
        root = sizes[:, None] * spectral_root(matrix / np.outer(sizes, sizes))
        return np.asarray(np.linalg.solve(_original(self._designs, np.eye(len(root))), root))

    @float_errors(all="ignore")
    def _linked(self, etas: Floats) -> tuple[LogChance, Link]:
        """What is predicted, on the scale on which its estimate is near normal."""
        if self.scale == "zero" and self.parts.zero_dist is None:
            return LogChance.of(self.parts.size, ZERO, etas[ZERO], 1, 0), LINKS[self.parts.link]
        found = LogChance.of(self.parts.size, COUNT, etas[COUNT], 1, 0)
        if self.scale != "count":
            factor = self.parts.factor(etas, self.log_thetas)
            found = factor if self.scale == "zero" else factor.times(found)
        return found, LINKS["log"]

    def _link_estimate(self, frame: Frame) -> tuple[Floats, Floats, Link]:
        etas, loadings = self._with_loadings(frame, self._predictor_root)
        found, link = self._linked(etas)
        return found.value, np.linalg.norm(_combined(found.gradient, loadings), axis=1) + 0 * found.value, link

    def mean_at(self, frame: Frame) -> Floats:
        found, link = self._linked(self._etas(frame))
        return link.inverse(found.value)

    def estimate_at(self, frame: Frame) -> Estimate:
        eta, error, link = self._link_estimate(frame)
        return Estimate(mean := link.inverse(eta), error * link.slope(eta, mean))

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        if coverage.kind == "prediction":
            etas, loadings = self._with_loadings(frame, self._predictor_root)
            nodes, masses = mixed_over_errors(etas, loadings[COUNT], loadings[ZERO])
            tail = coverage.widened_tail(self.uncertainty.least_df)
            bounds = (exceeded(self.parts, nodes, masses, self.log_thetas, x) for x in (1 - tail, tail))
            return coverage.band(self.mean_at(frame), *bounds)
        (eta, error, link), critical = self._link_estimate(frame), coverage.critical(self.df_at(frame))
        return coverage.band(*(link.inverse(eta + side * critical * error) for side in (0, -1, 1)))

    @float_errors(all="ignore")
    def probabilities(self, frame: Frame, counts: Floats) -> Floats:
        """A column for each of the counts."""
        etas, found = self._etas(frame), np.empty((len(counts), len(frame)))
        for row, y in zip(found, counts, strict=True):
            if y:
                row[:] = self.parts.of_positives(np.full(len(frame), y), etas, self.log_thetas).value
            else:
                row[:] = self.parts.of_zeros(etas, self.log_thetas).value
            row -= math.lgamma(y + 1)
        return np.exp(found.T)

    def drawn(self, source: Variates, count: int) -> Floats:
        etas = self._etas(self.frame.counted())
        return drawn_counts(self.parts, etas, self.log_thetas, source, count)


def _original(designs: Sequence[Design], working: Floats) -> Floats:
    """Rows for both parts' working coefficients and any log thetas, as rows for R's."""
    *of_parts, of_thetas = np.split(working, np.cumsum([len(each.column_names) for each in designs]))
    return np.vstack([*(x.shifts.original_coefficients(y) for x, y in zip(designs, of_parts, strict=True)), of_thetas])


@float_errors(all="ignore")
def _as_in_r(best: TwoPartPoint, spread: Floats, to_original: Floats) -> Floats:
    """The covariance's root from `optimHess`'s steps, unless a predictor's large unit makes those plainly wrong."""
    whitened = spread.T @ best.differenced_information(_R_STEP * np.linalg.inv(to_original)) @ spread
    if not np.linalg.norm(whitened - np.eye(len(whitened))) < 0.02:
        return spread
    return np.asarray(spread @ np.linalg.cholesky(np.linalg.inv(whitened)))


def _combined(gradient: Floats, loadings: Sequence[Floats]) -> Floats:
    return np.asarray(sum(own[:, None] * each for own, each in zip(gradient, loadings, strict=True)))
