"""Linear means whose errors have a covariance with parameters of its own."""

import math
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ....design.blocks import model_matrix
from ....design.design import Design
from ....design.first_fit import FirstFit
from ....formula.terms import terms_of
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....frame.recipe import Recipe
from ....numerics.degrees_of_freedom import FixedDf, KenwardRoger, excess_size, matching_df
from ....numerics.linear.aliasing import Factorization
from ....protocols import GaussianNoise
from ....protocols.capabilities import Restricted, Submodel, Submodels
from ....protocols.coverage import Band, Coverage
from ....protocols.uncertainty import Uncertainty

_ROWS_PER_PARAMETER = 15  # of the variance, below which the intervals of maximum likelihood cover under about 90%


class Sensitivity(NamedTuple):
    """How the covariance of the mean's coefficients moves with the variance parameters. Both are whitened."""

    unadjusted: Factorization
    derivatives: Floats  # of the covariance, by each parameter
    curvature: Floats | None  # Kenward and Roger's sum of W_ij Q_ij, after REML

    @property
    def df(self) -> KenwardRoger:
        return KenwardRoger(self.unadjusted.original_root, self.derivatives)


@dataclass(frozen=True, eq=False, repr=False)
class ModelledVariance(Submodels, Restricted, GaussianNoise):
    """A fit by REML or maximum likelihood. `noise_scale` is the standard deviation itself: `sigma` may lie far off."""

    is_restricted: bool
    maximum: float
    sensitivity: Sensitivity | None  # after REML there always is one

    @classmethod
    @abstractmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, is_restricted: bool) -> Self: ...

    @staticmethod
    def first_fit(design: Design, counted: Frame, weights: Floats | None) -> tuple[FirstFit, Floats]:
        """Least squares, and what it leaves of the response."""
        first = FirstFit.of(design, counted, response := counted.numeric_response(), weights)
        if np.abs(left := first.left_of(response)).max() <= first.rounding or len(left) == first.factorization.rank:
            raise FormulapiError(
                "The mean fits the response exactly, so the likelihood has no finite maximum and there is no "
                "variance to model. Use fewer terms or more rows."
            )
        return first, left

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.design, self.is_restricted)

    def with_design(self, frame: Frame, design: Design) -> Self:
        """The fit of other columns by maximum likelihood, which compares any means."""
        return self.estimate(self.call, frame, design, is_restricted=False)

    def as_submodel(self) -> Submodel:
        return Submodel(-2 * self.unrestricted.loglik, self.parameter_count)

    @cached_property
    def unrestricted(self) -> Self:
        return self.with_design(self.frame, self.design) if self.is_restricted else self

    @cached_property
    def restricted(self) -> Self:
        return self if self.is_restricted else self.estimate(self.call, self.frame, self.design, is_restricted=True)

    def has_same_mean(self, other: Self) -> bool:
        # The triangle is that of the first fit, which knows nothing of the variance.
        return np.array_equal(self.factorization.triangle, other.factorization.triangle)

    @property
    def loglik(self) -> float:
        return self.maximum

    @property
    def inflation(self) -> float:
        """Maximum likelihood understates the spread; nlme corrects its standard errors by this factor."""
        return 1.0 if self.is_restricted else math.sqrt(self.nobs / self.df_residual)

    def estimate_uncertainty(self) -> Uncertainty:
        if not self.small_sample:
            return self.uncertainty_from(self.factorization.root * self.inflation, FixedDf(self.df_residual))
        return self.kenward_roger()

    def kenward_roger(self) -> Uncertainty:
        """Kenward and Roger (1997) without the second derivatives of the errors' covariance.

        That term depends on the parametrisation (Kenward and Roger 2009). For log variances it shrinks the standard
        errors, even of a plain regression.
        """
        by_reml = self.restricted.sensitivity
        assert by_reml is not None and by_reml.curvature is not None
        root = by_reml.unadjusted.root @ np.linalg.cholesky(by_reml.df.inflation(by_reml.curvature))
        return self.uncertainty_from(root, by_reml.df, "Kenward and Roger's (1997) method, to first order")

    @property
    def poor_approximation(self) -> str:
        count, own = self.parameter_count - self.rank - 1, self.sensitivity
        if not self.is_restricted and self.df_residual < _ROWS_PER_PARAMETER * count:
            return f"maximum likelihood takes {count + 1} parameters of the variance from only {self.nobs} rows"
        if own is None or not count:
            return ""
        ratios: Floats | float = 1.0
        if self.is_restricted:
            ratios = self.kenward_roger().standard_errors / self.uncertainty.standard_errors
        size = excess_size(self.df_residual, own.df.of_contrasts(np.eye(self.factorization.width)), ratios)
        return size and f"they take the variance's parameters as known, so {size}"

    @abstractmethod
    def log_variance_gradients(self, frame: Frame) -> Floats:
        """The gradient of each row's log variance, in the whitened parameters of `sensitivity`."""

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        """A prediction interval has Satterthwaite's df for the sum of the mean's variance and the observation's."""
        if coverage.kind != "prediction":
            return super().theory_band(frame, coverage)
        source = self.restricted if self.small_sample else self
        (mean, error), noise = self.estimate_at(frame), source.noise_sd(frame) * source.inflation
        error, gradients = np.hypot(error, noise), source.log_variance_gradients(frame)
        if self.small_sample and (sensitivity := source.sensitivity) is not None:
            shares = np.square(noise / error)[:, None]
            for rows, block in model_matrix(self.design, frame).blocks():
                of_mean = sensitivity.df.gradients(block @ sensitivity.unadjusted.root)
                gradients[rows] = of_mean + shares[rows] * (gradients[rows] - of_mean)
        return coverage.around(mean, error, matching_df(np.square(gradients).sum(axis=1)))

    @property
    def anova_tests(self) -> tuple[str, ...]:
        return ("Wald", "LR")

    def noise_sd(self, frame: Frame) -> Floats:
        return self.noise_scale(frame)

    @property
    def variance_labels(self) -> Collection[str]:
        """The labels of the variables that `noise_scale` reads."""
        return self.frame.recipe.variables

    def recipe_for(self, kind: str | None) -> Recipe:
        """New rows need the variance's variables only for the spread of an observation."""
        recipe, needed = self.frame.recipe, {label for term in terms_of(self.call.formula).terms for label in term}
        if kind not in (None, "confidence"):
            needed.update(self.variance_labels)
        return replace(recipe, variables={label: x for label, x in recipe.variables.items() if label in needed})
