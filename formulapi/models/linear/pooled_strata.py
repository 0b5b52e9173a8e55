"""The strata of a balanced experiment as one linear predictor, whose covariance has each stratum's variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn, Self

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.degrees_of_freedom import DegreesOfFreedom, Denominator
from ...protocols import GaussianNoise, LinearBasis, Uncertainty
from .model import tolerance_of
from .projections import are_orthogonal, by_means, crossed

USE_LMER = "Fit the same design with lmer, as in y ~ a * b + (1 | subject), and take the means of that."


@dataclass(frozen=True, eq=False)
class _StratumDf(DegreesOfFreedom):
    """Satterthwaite's (1946) df, which for a contrast within one stratum are that stratum's."""

    roots: Floats  # for each stratum, that of its share of the coefficients' covariance
    dfs: Floats

    def of_contrasts(self, rows: Floats) -> Floats:
        variances = np.square(rows @ self.roots).sum(axis=2).T
        return np.round(variances.sum(axis=1) ** 2 / (variances**2 / self.dfs).sum(axis=1), 9)

    def of_joint_test(self, rows: Floats) -> Denominator:
        return Denominator(float(self.of_contrasts(rows).min()))


@dataclass(frozen=True, eq=False, repr=False)
class PooledStrata(LinearBasis, GaussianNoise):
    """Least squares is efficient here, since each effect lies in one stratum (Bailey 2008, chapter 10)."""

    roots: Floats  # for each stratum, that of its share of the whitened coefficients' covariance
    dfs: Floats

    @classmethod
    def of(cls, call: ModelCall, frame: Frame, design: Design, groupings: Sequence[Integers]) -> Self:
        if not _are_balanced_and_nested(groupings):
            raise FormulapiError(
                f"Means need Error() groups of equal size that all lie within those of its first term. {USE_LMER}"
            )
        y = frame.numeric_response()
        first = FirstFit.of(design, frame, y, None, tolerance_of(call))
        if not first.factorization.rank:
            raise FormulapiError("The fit has no effects, so it has no means. Keep the intercept or a term.")
        columns = np.column_stack([first.matrix.dense() @ first.factorization.root, first.left_of(y)])
        roots, dfs = [], []
        # The grand mean is left in the first stratum, whose variance it has.
        for dimension, part in by_means(columns, groupings):
            share = part[:, :-1].T @ part[:, :-1]
            if not np.allclose(share @ share, share, rtol=0, atol=1e-8):
                raise FormulapiError(f"Some effects are spread over several Error() strata. {USE_LMER}")
            if rank := round(share.trace()):
                if rank == dimension:
                    raise FormulapiError("A stratum has effects but no residuals. Drop a term, or one of Error().")
                dfs.append(dimension - rank)
                roots.append(share * math.sqrt(part[:, -1] @ part[:, -1] / dfs[-1]))
        return cls(call, frame, first.predictor(), np.array(roots), np.array(dfs, float))

    def estimate_uncertainty(self) -> Uncertainty:
        df = _StratumDf(self.factorization.original_root @ self.roots, self.dfs)
        return self.uncertainty_from(self.factorization.root @ self.roots.sum(axis=0), df)

    @property
    def sigma(self) -> float:
        return math.nan

    @property
    def loglik(self) -> float:
        return math.nan

    def mean_at(self, frame: Frame) -> Floats:
        return self.link_at(frame)

    def refit(self, frame: Frame) -> NoReturn:
        raise FormulapiError(f"Means of Error() strata cannot be resampled. {USE_LMER}")


def _are_balanced_and_nested(groupings: Sequence[Integers]) -> bool:
    return are_orthogonal(groupings) and all(
        not np.ptp(np.bincount(groups)) and crossed([groupings[0], groups], len(groups)).max() == groups.max()
        for groups in groupings
    )
