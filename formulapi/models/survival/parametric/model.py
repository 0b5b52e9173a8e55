"""What the linear models of a censored response share, and `intreg`'s, whose errors are normal."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...._support.arrays import Floats, Integers
from ....design.blocks import model_matrix
from ....design.design import Design
from ....design.response_transform import ResponseTransform
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....intervals.frequency_weights import refuse_counts, tally_of
from ....numerics.degrees_of_freedom import NORMAL, FixedDf, excess_size
from ....protocols import GaussianNoise, Scored, Scores, Submodels, Uncertainty
from ....structures.responses import Bracket, brackets_of
from .brackets import BRACKETS, transform_of_ends
from .errors import DISTRIBUTIONS, NORMAL_ERRORS, Distribution
from .likelihood import Maximum, Scales, maximised


@dataclass(frozen=True, eq=False, repr=False)
class CensoredModel(Submodels, Scored):
    maximum: Maximum

    @property
    @abstractmethod
    def distribution(self) -> Distribution: ...

    @abstractmethod
    def brackets(self, frame: Frame) -> tuple[Floats, Floats]:
        """The ends of each response, on the scale of the linear predictor."""

    def scale_groups(self, frame: Frame) -> Integers:
        return np.zeros(len(frame), np.intp)

    @property
    def scale_count(self) -> int:
        """The number of scales that were estimated."""
        return len(self.maximum.root) - self.factorization.width

    @property
    def scale_names(self) -> list[str]:
        return ["Log(scale)"] * self.scale_count

    @property
    def parameter_count(self) -> float:
        return self.rank + self.scale_count

    @property
    def df_residual(self) -> float:
        """The residual degrees of freedom. As in survreg, each scale takes one."""
        return self.nobs - self.parameter_count

    @property
    def loglik(self) -> float:
        return self.maximum.loglik

    @property
    def corrected_df(self) -> float:
        return max(max(self.nobs, float(self.frame.weights_or_ones.sum())) - self.rank, 1)

    @property
    def inflation(self) -> float:
        return math.sqrt(1 + self.rank / self.corrected_df) if self.small_sample and self.scale_count else 1.0

    @property
    def full_root(self) -> Floats:
        """The root of the covariance of the working coefficients and the log scales."""
        return self.maximum.root * self.inflation

    def reported(self, root: Floats) -> Floats:
        """Such a root for R's coefficients."""
        coefficients, scales = np.split(root, [self.factorization.width])
        return np.vstack([self.design.shifts.original_coefficients(coefficients), scales])

    def estimate_uncertainty(self) -> Uncertainty:
        """The degrees-of-freedom correction that gls applies to maximum likelihood (Pinheiro and Bates 2000).

        Exact values then give lm's tests. Cox and Reid's adjusted scale makes Wald's tests of censored data far too
        cautious.
        """
        root = self.factorization.root * self.inflation
        if not (self.small_sample and self.scale_count):
            return self.uncertainty_from(root, NORMAL)
        method = "the covariance times n / (n - p), with t and F on n - p df"
        return self.uncertainty_from(root, FixedDf(self.corrected_df), method)

    @property
    def poor_approximation(self) -> str:
        size = excess_size(math.inf, df := self.corrected_df, math.sqrt(1 + self.rank / df)) if self.scale_count else ""
        return size and f"the scale rests on {df:.4g} residual degrees of freedom, so {size}"

    def row_derivatives(self) -> Floats:
        """Each row's log-likelihood g, and its derivatives in the location and the log scale s.

        They are g, dg, ddg, ds, dds and dsg.
        """
        frame = self.frame
        (lower, upper), links = self.brackets(frame), np.nan_to_num(self.link_at(frame))
        sigma = self.maximum.sigmas[self.scale_groups(frame)]
        with np.errstate(all="ignore"):
            ends = (lower - links) / sigma, (upper - links) / sigma, (upper - lower) / sigma
            g, u, t, uu, ut, tt = self.distribution.errors.terms(*ends)
        return np.array([g - np.log(sigma) * (lower == upper), u / sigma, -uu / sigma**2, -t, t - tt, (ut - u) / sigma])

    def by_parameter(self, of_location: Floats, of_scale: Floats) -> Floats:
        """Derivatives in each row's location and log scale, as those in the working coefficients and the log scales."""
        members = self.scale_groups(self.frame)[:, None] == np.arange(self.scale_count)
        columns = model_matrix(self.design, self.frame).dense()
        return np.hstack([columns * of_location[:, None], members * of_scale[:, None]])

    def scores(self) -> Scores:
        rows, root = self.by_parameter(*self.row_derivatives()[[1, 3]]), self.maximum.root
        scores = Scores.of_array(self.frame, rows, root, self.reported(root), np.ones(len(self.frame)))
        return replace(scores, has_leverages=False)


@dataclass(frozen=True, eq=False, repr=False)
class IntervalModel(CensoredModel, GaussianNoise):
    reading = BRACKETS
    response = Bracket()
    resamplings = ("cases",)
    distribution = DISTRIBUTIONS["gaussian"]

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, near: "IntervalModel | None" = None) -> Self:
        counted = frame.counted()
        start = None if near is None else (near.mean_at(counted), near.maximum.sigmas)
        return cls(call, frame, *maximised(design, counted, brackets_of(counted), NORMAL_ERRORS, Scales(), start))

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.predictor.design, self)

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design)

    def brackets(self, frame: Frame) -> tuple[Floats, Floats]:
        return brackets_of(frame)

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

    def noise_sd(self, frame: Frame) -> Floats:
        return super().noise_sd(frame) * self.inflation

    def scores(self) -> Scores:
        refuse_counts(self.frame, self.title)
        return super().scores()

    @property
    def sigma(self) -> float:
        return float(self.maximum.sigmas[0])
