"""A linear model with normal errors, for responses that are brackets."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...design.response_transform import ResponseTransform
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...intervals.frequency_weights import refuse_counts, tally_of
from ...numerics.degrees_of_freedom import NORMAL, FixedDf, excess_size
from ...numerics.differences import norm
from ...numerics.linear.aliasing import column_norms
from ...numerics.newton import NoMaximumError, maximise, with_information
from ...protocols import GaussianNoise, Scored, Scores, Submodels, Uncertainty
from ...structures.responses import Bracket, brackets_of
from .brackets import BRACKETS, transform_of_ends
from .likelihood import BracketProblem, typical_values
from .normal_brackets import bracket_terms


@dataclass(frozen=True, eq=False, repr=False)
class IntervalModel(Submodels, Scored, GaussianNoise):
    maximum: float
    iterations: int
    scale: float
    log_scale_covariances: Floats  # with each coefficient, then with itself

    reading = BRACKETS
    response = Bracket()
    resamplings = ("cases",)

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, near: "IntervalModel | None" = None) -> Self:
        counted = frame.counted()
        lower, upper = brackets_of(counted)
        weights = counted.weights_or_ones
        total = float(weights.sum())
        shares = weights / total
        with np.errstate(all="ignore"):
            typical, width = typical_values(lower, upper), upper - lower
            first = FirstFit.of(design, counted, typical if near is None else near.mean_at(counted), shares)
            found = first.factorization
            problem = BracketProblem(
                first.matrix, found.root, first.left_of(lower), first.left_of(upper), width, shares, first.rounding
            )
            sigma = _first_sigma(first, typical, shares) if near is None else near.sigma
            try:
                best, iterations = maximise(problem.at(np.zeros(found.width), sigma))
            except NoMaximumError as failure:
                raise _no_maximum(first, failure.directions) from None
        covariance = np.linalg.inv(best.information) / total
        informed = with_information(found, np.linalg.inv(covariance[:-1, :-1]))
        predictor = first.predictor(found.solve() + best.coefficients, informed)
        # The last coordinate is 1 / sigma, which falls as the log scale rises.
        with_scale = found.reported(found.original_root @ covariance[:-1, -1] * -best.sigma)
        with_scale = np.append(with_scale, covariance[-1, -1])
        return cls(call, frame, predictor, best.loglik * total, iterations, best.sigma, with_scale)

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.predictor.design, self)

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design)

    @property
    def response_transform(self) -> ResponseTransform | None:
        return transform_of_ends(self.frame)

    def observed(self, frame: Frame) -> Floats:
        """The middle of each bracket, or its one end, as in survreg's residuals."""
        lower, upper = brackets_of(frame)
        return np.where(np.isinf(lower), upper, np.where(np.isinf(upper), lower, lower / 2 + upper / 2))

    def noise_scale(self, frame: Frame) -> Floats:
        return np.ones(len(frame))

    def needs_weights(self, method: str) -> bool:
        return False  # they count rows

    def tally(self) -> Frame | None:
        return tally_of(self.frame)

    @property
    def _corrected_df(self) -> float:
        return max(max(self.nobs, float(self.frame.weights_or_ones.sum())) - self.rank, 1)

    @property
    def inflation(self) -> float:
        return math.sqrt(1 + self.rank / self._corrected_df) if self.small_sample else 1.0

    def estimate_uncertainty(self) -> Uncertainty:
        """The degrees-of-freedom correction that gls applies to maximum likelihood (Pinheiro and Bates 2000).

        Exact values then give lm's tests. Cox and Reid's adjusted scale makes Wald's tests of censored data far too
        cautious.
        """
        root = self.factorization.root * self.sigma * self.inflation
        if not self.small_sample:
            return self.uncertainty_from(root, NORMAL)
        method = "the covariance times n / (n - p), with t and F on n - p df"
        return self.uncertainty_from(root, FixedDf(self._corrected_df), method)

    @property
    def poor_approximation(self) -> str:
        size = excess_size(math.inf, df := self._corrected_df, math.sqrt(1 + self.rank / df))
        return size and f"the scale rests on {df:.4g} residual degrees of freedom, so {size}"

    def noise_sd(self, frame: Frame) -> Floats:
        return super().noise_sd(frame) * self.inflation

    def scores(self) -> Scores:
        frame, found, sigma = self.frame, self.predictor.factorization, self.sigma
        refuse_counts(frame, self.title)
        (lower, upper), mean = brackets_of(frame), np.nan_to_num(self.fitted())
        matrix, width = model_matrix(self.predictor.design, frame), upper - lower
        problem = BracketProblem(matrix, found.root, lower - mean, upper - mean, width, frame.weights_or_ones, 0)
        whitener = np.linalg.inv(np.linalg.cholesky(problem.at(np.zeros(found.width), sigma).information)).T
        terms = bracket_terms(problem.lower / sigma, problem.upper / sigma, width / sigma)
        rows = np.column_stack([matrix.times(found.root) * terms[1][:, None], terms[2]])
        root = np.vstack([found.original_root @ whitener[:-1] * sigma, -whitener[-1]])  # the last is the log scale
        return replace(Scores.of_array(frame, rows, whitener, root, np.ones(len(frame))), has_leverages=False)

    @property
    def sigma(self) -> float:
        return self.scale

    @property
    def loglik(self) -> float:
        return self.maximum

    @property
    def df_residual(self) -> float:
        """The residual degrees of freedom. As in survreg, the scale takes one."""
        return self.nobs - self.parameter_count


def _first_sigma(first: FirstFit, typical: Floats, shares: Floats) -> float:
    """The spread about the first fit; if that leaves none, any plausible size."""
    spread = norm(first.left_of(typical) * np.sqrt(shares))
    return spread if spread > first.rounding else float(np.ptp(typical) or abs(typical[0]) or 1)


def _no_maximum(first: FirstFit, directions: Floats | None) -> FormulapiError:
    if directions is not None and norm(directions[-1]) < 1e-3:
        return FormulapiError(
            f"The likelihood has no finite maximum in {listing(_names_along(first, directions[:-1]))}: the brackets do "
            "not pin the mean down, as when all those of a group are open on the same side. "
            "Merge or leave out that group, or drop the term."
        )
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
