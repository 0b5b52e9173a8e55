"""The elastic net of a binomial or Poisson likelihood, by proximal Newton steps (Friedman et al. 2010, section 3)."""

from functools import cached_property

import numpy as np
from scipy import optimize
from scipy.linalg import lapack

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...numerics.irls.distributions import Binomial
from ...numerics.linear.aliasing import column_norms
from ...numerics.linear.blocks import BlockMatrix
from ...structures.families import Family
from .active_set import ActiveSet
from .path import CONSTANT, LEAST_ALPHA, LEAST_GAIN, LEAST_STEPS, MOST_EXPLAINED, Path

# Each is a largest change in the linear predictor. With a canonical link, that bounds the change in the log weights.
_SETTLED = 1e-7  # the error that may be left
_STALE = 0.2  # since the Hessian was computed
_SAFE = 1.0  # in a step that is sure to descend
_MOST_STEPS = 200
_MOST_PLAIN_STEPS = 30  # with no penalty; separation would go on until the means round to 0 or 1


class Quadratic:
    """The likelihood's quadratic approximation as least squares. Its Hessian serves many steps and penalties."""

    def __init__(self, columns: Floats, weights: Floats, has_intercept: bool, slopes: Floats) -> None:
        self._total = weights.sum() if has_intercept else np.inf
        self._means, self._roots = weights @ columns / self._total, np.sqrt(weights)
        self._rows = columns - self._means
        self._rows *= self._roots[:, None]
        self._columns, self._pivots = columns, None
        if len(columns) > columns.shape[1]:
            upper, pivots, rank, _ = lapack.dpstrf(self._rows.T @ self._rows)
            upper, self._pivots = np.triu(upper[:rank]), pivots[:rank] - 1
            self._rows, self._triangle = upper[:, np.argsort(pivots)], np.asfortranarray(upper[:, :rank])
        self._active = ActiveSet(np.asfortranarray(self._rows), self._rows @ slopes)
        self._slopes: Floats | None = slopes

    @cached_property
    def _axes(self) -> tuple[Floats, Floats, Floats]:
        left, sizes, right = np.linalg.svd(self._rows, full_matrices=False)
        kept = sizes > 1e-10 * sizes[0]
        return left[:, kept], sizes[kept], right[kept]

    def best(self, point: Floats, residuals: Floats, bound: float, ridge: float) -> Floats:
        """The penalised minimum, given the weighted residuals at a point. Both have the intercept first."""
        level = residuals.sum()
        if self._pivots is None:
            pull = residuals / self._roots - self._roots * (level / self._total)
        else:
            gradient = residuals @ self._columns - level * self._means
            pull = lapack.dtrtrs(self._triangle, gradient[self._pivots], trans=1)[0]
        response = self._rows @ point[1:] + pull
        if bound:
            if self._slopes is not None:
                self._active.start_at(self._slopes)
                self._slopes = None
            self._active.aim_at(response)
            slopes = self._active.settle(bound, ridge)[0]
        else:
            left, sizes, right = self._axes
            slopes = response @ left * sizes / (sizes**2 + ridge) @ right
        return np.concatenate([[point[0] + level / self._total - self._means @ (slopes - point[1:])], slopes])


class LikelihoodNet:
    """The mean of minus the log-likelihood, plus the penalty on the slopes of the scaled columns that vary."""

    def __init__(
        self,
        matrix: BlockMatrix,
        response: Floats,
        weights: Floats,
        offset: Floats | None,
        family: Family,
        alpha: float,
        standardize: bool,
    ) -> None:
        self._shares, self._response, self._offset = weights / weights.sum(), response, offset
        self._is_binomial, self._alpha = isinstance(family.distribution, Binomial), alpha
        self._has_intercept, self._weighted = matrix.has_intercept, self._shares * response
        columns = matrix.dense()[:, matrix.has_intercept :]
        means = self._shares @ columns
        spreads = column_norms((columns - means) * np.sqrt(self._shares)[:, None])
        self._varies, average = spreads > CONSTANT * np.abs(means), self._weighted.sum()
        if not self._varies.any() or not np.ptp(response):
            raise FormulapiError("The response, or every predictor, is constant, so there is nothing to fit.")
        self._means = means[self._varies] * matrix.has_intercept
        self._scales = spreads[self._varies] if standardize else np.ones(len(self._means))
        self._columns = columns if self._varies.all() else columns.T[self._varies].T
        self._columns -= self._means
        self._columns /= self._scales
        self._null: Floats = np.zeros(len(self._means) + 1)
        if matrix.has_intercept:
            self._null[0] = self._null_intercept(float(family.link_functions.apply(np.array([average]))[0]))
        self._null_loss = self._loss(eta := self._eta(self._null))
        self._null_deviance = self._shares @ family.distribution.unit_deviance(response, family.linkinv(eta))
        self._quadratic: Quadratic | None = None
        self._anchor = eta  # the linear predictor at its Hessian

    def penalties(self, count: int, least_ratio: float) -> Floats:
        """Evenly on a log scale, from the least at which every slope is zero."""
        return self._steepest / max(self._alpha, LEAST_ALPHA) * np.geomspace(1, least_ratio, count)

    @np.errstate(over="ignore")
    def path(self, penalties: Floats, may_stop: bool = False) -> Path:
        """The solutions. A path that `may_stop` ends once it explains hardly more, by R's rule for the family."""
        points: list[Floats] = []
        explained: list[float] = []
        for step, penalty in enumerate(penalties.tolist()):
            if penalty * self._alpha >= self._steepest * (1 - 1e-12):
                point, eta = self._null, self._eta(self._null)
            else:
                point, eta = self._settled(self._start(points, penalties[: step + 1]), penalty)
            points.append(point)
            explained.append(now := 2 * (self._null_loss - self._loss(eta)) / self._null_deviance)
            if may_stop and len(points) >= LEAST_STEPS:
                gain = now - explained[-2] if self._is_binomial else (now - explained[-LEAST_STEPS]) / (10 * now or 1)
                if gain < LEAST_GAIN or now > MOST_EXPLAINED:
                    break
        scaled, slopes = np.array(points).T, np.zeros((len(self._varies), len(points)))
        slopes[self._varies] = scaled[1:] / self._scales[:, None] + 0.0
        found = np.vstack([scaled[0] - self._means @ slopes[self._varies], slopes]) if self._has_intercept else slopes
        return Path(penalties[: len(points)], found, np.where(np.greater(explained, 1e-14), explained, 0))

    @cached_property
    def _steepest(self) -> float:
        residuals = self._weighted - self._shares * self._mean(self._eta(self._null))
        return float(np.abs(residuals @ self._columns).max())

    def _start(self, points: list[Floats], penalties: Floats) -> Floats:
        """The path continued along the parabola through its last points, if it is steady and the steps are short."""
        if len(points) < 3:
            return points[-1] if points else self._null
        a, b, c, now = penalties[-4:].tolist()
        if not (a > b > c and 0 < c - now <= 1.5 * (b - c) and now > 0.7 * c):
            return points[-1]
        slope, earlier = (points[-1] - points[-2]) / (c - b), (points[-2] - points[-3]) / (b - a)
        start = points[-1] + (now - c) * (slope + (now - b) * (slope - earlier) / (c - a))
        return np.where(start * points[-1] > 0, start, 0)

    def _settled(self, point: Floats, penalty: float) -> tuple[Floats, Floats]:
        """The minimum and its linear predictor."""
        bound, ridge, eta, before = self._alpha * penalty, (1 - self._alpha) * penalty, self._eta(point), np.inf
        for _ in range(_MOST_STEPS if penalty else _MOST_PLAIN_STEPS):
            mean = self._mean(eta)
            if self._quadratic is None or (drift := _largest(eta - self._anchor)) > _STALE:
                variances = np.maximum(mean * (1 - mean) if self._is_binomial else mean, 1e-16)
                self._quadratic = Quadratic(self._columns, self._shares * variances, self._has_intercept, point[1:])
                self._anchor, drift = eta, 0.0
            mean *= self._shares
            best = self._quadratic.best(point, np.subtract(self._weighted, mean, out=mean), bound, ridge)
            size = _largest((reached := self._eta(best)) - eta)
            if size * (drift + size) < _SETTLED:  # the Hessian's relative error is the rate of convergence
                return best, reached
            if size > _SAFE:
                before = self._loss(eta) + _penalty(point, bound, ridge)
            while size > _SAFE and not self._loss(reached) + _penalty(best, bound, ridge) < before:
                best, reached, size = (point + best) / 2, (eta + reached) / 2, size / 2
            point, eta = best, reached
        raise FormulapiError(
            f"The search did not converge at lambda = {penalty:.3g}, as when the predictors separate the outcomes. "
            "Use a larger penalty."
        )

    def _null_intercept(self, start: float) -> float:
        if self._offset is None:
            return start
        offset, total = self._offset, self._weighted.sum()
        with np.errstate(over="ignore"):
            return optimize.brentq(
                lambda level: min(self._shares @ self._mean(offset + level), 2 * total) - total,
                start - offset.max() - 1,
                start - offset.min() + 1,
                xtol=1e-14,
            )

    def _eta(self, point: Floats) -> Floats:
        eta = self._columns @ point[1:]
        eta += point[0] if self._offset is None else point[0] + self._offset
        return eta

    def _mean(self, eta: Floats) -> Floats:
        if not self._is_binomial:
            return np.exp(eta)
        odds = np.exp(-eta)
        odds += 1
        return np.reciprocal(odds, out=odds)

    def _loss(self, eta: Floats) -> float:
        if not self._is_binomial:
            return float(self._shares @ np.exp(eta) - self._weighted @ eta)
        cumulants = np.log(1 + np.exp(eta)) if eta.max() < 700 else np.logaddexp(0, eta)  # the first is far faster
        return float(self._shares @ cumulants - self._weighted @ eta)


def _largest(changes: Floats) -> float:
    return float(max(changes.max(), -changes.min()))


def _penalty(point: Floats, bound: float, ridge: float) -> float:
    return float(bound * np.abs(point[1:]).sum() + ridge / 2 * point[1:] @ point[1:])
