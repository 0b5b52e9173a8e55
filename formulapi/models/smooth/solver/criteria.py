"""The criteria that choose smoothing parameters, each in the units of a negative log-likelihood."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import special

from ...._support.arrays import Floats
from .derivatives import Derivatives, Sensitivity
from .measures import Measures


@dataclass(frozen=True, eq=False)
class Criterion(ABC):
    count: int  # of the rows
    scale: float | None  # if it is known
    gamma: float  # above 1 it favours smoother fits

    @abstractmethod
    def value(self, fit: Measures) -> Any:
        """For one fit or each of several; infinite or NaN where it is undefined."""

    @abstractmethod
    def derivatives(self, moves: Sensitivity) -> Derivatives: ...

    @abstractmethod
    def reported(self, value: float) -> float:
        """The value on mgcv's scale."""

    def simplified(self) -> Self:
        """The criterion for a quadratic approximation of the deviance."""
        return self


class PredictionError(Criterion):
    """GCV (Craven and Wahba 1979) or, with a known scale, UBRE: Wood (2017), section 6.2."""

    def value(self, fit: Measures) -> Any:
        df = self.gamma * fit.effective_df
        if self.scale is not None:
            return fit.deviance / (2 * self.scale) + df
        return self.count * (np.log(fit.deviance) / 2 - np.log((self.count - df) * (df < self.count - 1e-3)))

    def derivatives(self, moves: Sensitivity) -> Derivatives:
        deviance, count = moves.fit.deviance, self.count
        df = moves.effective_df().through(self.gamma)
        if self.scale is not None:
            return moves.deviance().through(1 / (2 * self.scale)).plus(df)
        left = count - self.gamma * moves.fit.effective_df
        relative = moves.deviance().through(1 / deviance)
        return relative.through(count / 2, -count / 2).plus(df.through(count / left, count / left**2))

    def reported(self, value: float) -> float:
        if self.scale is None:
            return self.count * math.exp(2 * value / self.count)
        return self.scale * (2 * value / self.count - 1)


@dataclass(frozen=True, eq=False)
class MarginalLikelihood(Criterion):
    """Laplace's approximation of REML or ML, at the best scale (Wood 2011, section 2).

    The first `unpenalised` coefficients have no penalty. REML integrates them out, and ML does not.
    """

    unpenalised: int
    is_restricted: bool
    saturated: float  # the log-likelihood of the saturated model, less its terms in the scale
    gamma_shapes: tuple[Floats, Floats] | None = None  # of a Gamma model: the distinct weights, and their counts
    log_volume: float = 0.0  # of the model's unpenalised coordinates in the solver's

    def simplified(self) -> Self:
        return replace(self, gamma_shapes=None)

    def value(self, fit: Measures) -> Any:
        deviance = fit.penalised_deviance
        scale = self.best_scale(deviance)
        volumes = fit.log_determinant(self._held) - np.log(fit.penalty[..., self.unpenalised :]).sum(axis=-1)
        integrated = self._integrated * np.log(2 * math.pi * scale / self.gamma)
        return (deviance / (2 * scale) - self._saturated_at(scale)[0]) / self.gamma + (volumes - integrated) / 2

    def derivatives(self, moves: Sensitivity) -> Derivatives:
        solution, first, deviance = moves.fit.solution, self.unpenalised, moves.fit.penalised_deviance
        shares = moves.parts[:, first:] / solution.penalty[first:]
        of_penalty = Derivatives(shares.sum(axis=1), np.diag(shares.sum(axis=1)) - shares @ shares.T)
        volumes = moves.log_determinant(self._held).plus(of_penalty.through(-1))
        misfit = moves.penalised_deviance().through(1 / (2 * self.best_scale(deviance) * self.gamma))
        return misfit.through(1, -1 / self.scale_curvature(deviance)).plus(volumes.through(0.5))

    def reported(self, value: float) -> float:
        return value + self.log_volume * self.is_restricted

    def best_scale(self, penalised_deviance: Any) -> Any:
        if self.scale is not None:
            return self.scale
        scale = penalised_deviance / (self.count - self.gamma * self._integrated)
        for _ in range(0 if self.gamma_shapes is None else 50):  # Newton's method for its logarithm
            _, slope, curvature = self._saturated_at(scale)
            misfit = penalised_deviance / (2 * scale)
            step = (misfit + slope + self.gamma * self._integrated / 2) / (misfit - curvature)
            scale *= math.exp(min(max(step, -1), 1))
            if abs(step) < 1e-9:
                break
        return scale

    def scale_curvature(self, penalised_deviance: float) -> float:
        """The second derivative by the log of the scale; infinite if that is known."""
        if self.scale is not None:
            return math.inf
        scale = self.best_scale(penalised_deviance)
        return (penalised_deviance / (2 * scale) - self._saturated_at(scale)[2]) / self.gamma

    @property
    def _integrated(self) -> int:
        return self.unpenalised * self.is_restricted

    def _saturated_at(self, scale: Any) -> tuple[Any, float, float]:
        """The saturated log-likelihood, and its derivatives by the log of the scale."""
        value, slope, curvature = self.saturated - self.count * np.log(scale) / 2, -self.count / 2, 0.0
        if self.gamma_shapes is None or (shapes := self.gamma_shapes[0] / scale).min() > 1e6:
            return value, slope, curvature
        counts, logs = self.gamma_shapes[1], np.log(shapes)  # what Stirling's formula leaves out:
        value += counts @ ((shapes - 0.5) * logs - shapes - special.gammaln(shapes) + math.log(2 * math.pi) / 2)
        rest = shapes * (logs - special.digamma(shapes))
        return value, -float(counts @ rest), float(counts @ (rest + shapes - shapes**2 * special.zeta(2, shapes)))

    @property
    def _held(self) -> int:
        """The number of coefficients that are not integrated out."""
        return self.unpenalised - self._integrated
