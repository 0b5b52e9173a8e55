"""What estimating the variances costs the mean: Kenward and Roger's (1997) covariance, and Satterthwaite's df.

Rows of the model matrix are whitened, so that the mean's unadjusted covariance is the identity. So are the
variance's parameters.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ..linear.aliasing import Factorization


def matching_df(squared_gradient: Floats) -> Floats:
    """The df of a sample variance whose logarithm is as uncertain as one with this gradient."""
    with np.errstate(divide="ignore"):
        return np.clip(2 / squared_gradient, 1, 1e15)


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """How the covariance of the mean's coefficients moves with the variance's parameters."""

    unadjusted: Factorization  # its `root` whitens
    slopes: Floats  # the covariance's derivative by each parameter

    def inflation(self, curvature: Floats) -> Floats:
        """The adjusted covariance. `curvature` is the information, each row's times its log variance's variance."""
        stacked = self.slopes.reshape(len(self.slopes) * len(curvature), len(curvature))
        return np.eye(len(curvature)) + 2 * (curvature - stacked.T @ stacked)

    def gradients(self, whitened: Floats) -> Floats:
        """Those of the log variance of each row's estimate; zero for a row of zeros."""
        lengths = np.hypot.reduce(whitened, axis=1, initial=np.finfo(float).tiny)
        units, found = whitened / lengths[:, None], np.empty((len(whitened), len(self.slopes)))
        for column, slope in zip(found.T, self.slopes, strict=True):
            np.einsum("ij,ij->i", units @ slope, units, out=column)
        return found

    def contrast_df(self, rows: Floats) -> Floats:
        """Satterthwaite's, for each row's combination of the original coefficients."""
        return matching_df(np.square(self.gradients(rows @ self.unadjusted.original_root)).sum(axis=1))

    def joint_df(self, whitened: Floats) -> float:
        """The denominator df at which F has the mean of the Wald statistic of these independent rows."""
        basis = np.linalg.qr(whitened.T)[0]
        return float(matching_df(np.square(basis.T @ self.slopes @ basis).sum() / len(whitened)))
