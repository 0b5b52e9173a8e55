"""The Bayesian covariance and effective degrees of freedom of a fit, and their allowance for estimated smoothness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Floats
from .criteria import MarginalLikelihood
from .problems import Quadratic, upper_factor
from .search import Penalties

_PRIOR_PRECISION = 0.1  # of a log smoothing parameter, which keeps a flat criterion from giving it no bound


@dataclass(frozen=True, eq=False)
class Curvature:
    """Of a marginal likelihood at its optimum. Any parameters after the smoothing parameters are the family's."""

    hessian: Floats
    slopes: Floats  # of the coefficients, a row for each parameter


@dataclass(frozen=True, eq=False)
class Posterior:
    """The posterior, without rows.

    The model's coefficients are `axes @` the solver's, which are `coaxes @` the model's.
    """

    axes: Floats
    coaxes: Floats
    regression: Quadratic  # the last weighted one
    penalties: Penalties
    rho: Floats
    upper: Floats  # the Cholesky factor of the expected information plus the penalty
    scale: float
    marginal: MarginalLikelihood  # restricted, for that regression
    curvature: Curvature | None

    @cached_property
    def penalty(self) -> Floats:
        return self.penalties.total(self.rho)

    @cached_property
    def _solver_root(self) -> Floats:
        return lapack.dtrtri(self.upper)[0]

    @cached_property
    def root(self) -> Floats:
        """Of the covariance given the smoothing parameters (Wahba 1983)."""
        return self.axes @ self._solver_root * self.scale**0.5

    @cached_property
    def columns(self) -> Floats:
        """A matrix with the cross-product of the weighted model matrix."""
        return self.regression.root @ self.coaxes

    @cached_property
    def _shrinkage(self) -> Floats:
        return np.eye(len(self.upper)) - self._solver_root @ self._solver_root.T * self.penalty

    @cached_property
    def edf(self) -> Floats:
        """For each coefficient, the diagonal of F, which maps unpenalised estimates to penalised ones."""
        return np.einsum("ij,ji->i", self.axes @ self._shrinkage, self.coaxes)

    @cached_property
    def reference_df(self) -> Floats:
        """The diagonal of 2F - FF (Wood 2013)."""
        return 2 * self.edf - np.einsum("ij,ji->i", self.axes @ self._shrinkage @ self._shrinkage, self.coaxes)

    @cached_property
    def corrected_df(self) -> float:
        """The degrees of freedom of Wood, Pya and Säfken's (2016) AIC, which are at most the reference df."""
        if self.curvature is None:
            return float(self.edf.sum())
        added = float(np.square(self.regression.root @ self._correction).sum()) / self.scale
        return float(min(self.edf.sum() + added, self.reference_df.sum()))

    @cached_property
    def unconditional_root(self) -> Floats:
        """Of Wood, Pya and Säfken's (2016) covariance, which exists after REML or ML."""
        return self.root if self.curvature is None else self._widened([self._correction])

    @cached_property
    def _correction(self) -> Floats:
        """A root of the two terms that their equation 7 adds, in the solver's coordinates."""
        assert self.curvature is not None
        values, vectors = np.linalg.eigh(self.curvature.hessian)
        first = self.curvature.slopes.T @ vectors[:, values > 0] / np.sqrt(values[values > 0])
        # The second is in the derivatives of the covariance's triangular root, in the model's coordinates.
        kept = self.root[self.axes.any(axis=1)]
        root = self._solver_root @ np.linalg.qr(kept[::-1].T)[0][:, ::-1]
        second = np.zeros((len(root), len(root)))
        for part in (vectors[: len(self.rho)] / np.sqrt(values.clip(0) + _PRIOR_PRECISION)).T @ self.penalties.parts(
            self.rho
        ):
            change = np.triu(root.T * part @ root)
            change[np.diag_indices_from(change)] /= 2
            second += (change := root @ change) @ change.T
        return np.hstack([first, _root_of(second * self.scale)])

    @cached_property
    def averaged_root(self) -> Floats:
        """Of the mean squared error of the estimates over the posterior of each smoothing parameter in turn.

        This is Kass and Steffey's (1989) sum of two variances, integrated over a grid rather than expanded about
        the estimate, so that it also holds where a smooth was estimated as a straight line. The prior is flat in the
        smooth's standard deviation (Gelman 2006). No direction is made narrower than it is at the estimate.
        """
        added: list[Floats] = []
        for place in range(len(self.rho)):
            if (line := self.penalties.line(self.regression, self.rho, place)) is None:
                continue
            with np.errstate(all="ignore"):
                logs = np.nan_to_num(-self.marginal.value(line) - line.grid / 2, nan=-np.inf)[:-1]
                # The cell at the prior's lower end counts in part, so that rounding cannot switch it on or off.
                grid, least = line.grid[:-1], min(self.penalties.balances[0, place], self.rho[place] - 2)
                logs += np.log(((grid - least) / (grid[1] - grid[0]) + 0.5).clip(0, 1))
            masses = np.exp(logs - logs.max())
            masses /= masses.sum()
            moves, wider = line.moves[:-1] - line.moves[-1], line.changes[-1] - masses @ line.changes[:-1]
            added.append(line.directions @ _root_of(moves.T * masses @ moves + np.diag(self.scale * wider.clip(0))))
        return self._widened(added)

    def _widened(self, added: list[Floats]) -> Floats:
        whole = np.hstack([self._solver_root * self.scale**0.5, *added])
        return self.axes @ upper_factor(whole.T).T


def _root_of(covariance: Floats) -> Floats:
    sizes = np.sqrt(covariance.diagonal()).clip(1e-150)
    values, vectors = np.linalg.eigh(covariance / sizes / sizes[:, None])
    return sizes[:, None] * vectors * np.sqrt(values.clip(0))
