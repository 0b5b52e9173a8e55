"""What estimating the variances costs the mean, by Kenward and Roger (1997)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...._support.arrays import Floats
from ....numerics.degrees_of_freedom import KenwardRoger
from ....numerics.linear.aliasing import Factorization


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """How the covariance of the mean's coefficients moves with the variance parameters. Both are whitened."""

    unadjusted: Factorization
    derivatives: Floats  # of the covariance, by each parameter
    curvature: Floats | None  # the paper's sum of W_ij Q_ij, after REML

    @cached_property
    def df(self) -> KenwardRoger:
        return KenwardRoger(self.unadjusted.original_root, self.derivatives)

    @cached_property
    def adjusted_root(self) -> Floats:
        """A root of the working coefficients' adjusted covariance."""
        assert self.curvature is not None
        return self.unadjusted.root @ np.linalg.cholesky(self.df.inflation(self.curvature))
