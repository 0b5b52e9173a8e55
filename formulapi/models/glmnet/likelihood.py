"""The elastic net of a binomial or Poisson likelihood, by proximal Newton steps (Friedman et al. 2010, section 3)."""

from functools import cached_property

import numpy as np
from scipy import linalg, optimize
from scipy.linalg import lapack

from ..._support.arrays import Flags, Floats, float_errors
from ..._support.errors import FormulapiError
from ...numerics.irls.distributions import Binomial
from ...numerics.linear.blocks import BLOCK_ROWS, BlockMatrix
from ...structures.families import Family
from .abreast import minima, suits
from .active_set import ActiveSet
from .path import CONSTANT, LEAST_ALPHA, LEAST_GAIN, LEAST_STEPS, MOST_EXPLAINED, Path
from .ridge import principal_axes

# Each is a largest change in the linear predictor. With a canonical link, that bounds the change in the log weights.
_SETTLED = 1e-7  # the error that may be left in any row
_STALE = 0.3  # since the Hessian was computed
_SAFE = 1.0  # in a step that is sure to descend
_SHORT = 1e-3  # in a step over which the mean is a parabola, to ten digits
_SLOW = 0.2  # a step over the one before, at which the Hessian is renewed
_FEW_COLUMNS = 30
_STRONG = 0.85  # of the bound: a column whose gradient is that near it may soon enter
_MOST_STEPS = 200
_MOST_PLAIN_STEPS = 30  # with no penalty; separation would go on until the means round to 0 or 1


class Quadratic:
    """The likelihood's quadratic approximation as least squares. Its Hessian serves many steps and penalties."""

    def __init__(self, columns: Floats, weights: Floats, has_intercept: bool, slopes: Floats) -> None:
        self._total = weights.sum() if has_intercept else np.inf
        self._means, self._roots = weights @ columns / self._total, np.sqrt(weights)
        self._columns, self._pivots = columns, None
        if len(columns) > columns.shape[1]:
            blocks = (self._weighted(slice(at, at + BLOCK_ROWS)) for at in range(0, len(columns), BLOCK_ROWS))
            products = np.asarray(sum(block.T @ block for block in blocks))
            norms = np.sqrt(products.diagonal())
            units = np.where(norms > 0, norms, 1)  # or a column in small units would count as collinear
            upper, pivots, rank, _ = lapack.dpstrf(products / units / units[:, None])
            upper, self._pivots = np.triu(upper[:rank]) * units[pivots - 1], pivots[:rank] - 1
            self._rows, self._triangle = upper[:, np.argsort(pivots)], np.asfortranarray(upper[:, :rank])
        else:
            self._rows = self._weighted(slice(None))
        self._active = ActiveSet(np.asfortranarray(self._rows), self._rows @ slopes)
        self._slopes: Floats | None = slopes

    def _weighted(self, rows: slice) -> Floats:
        centred = self._columns[rows] - self._means
        centred *= self._roots[rows, None]
        return centred

    @cached_property
    def _axes(self) -> tuple[Floats, Floats, Floats]:
        return principal_axes(self._rows)

    def half_square(self, change: Floats) -> float:
        """The second-order term of the loss, for a change in the intercept and slopes."""
        level = 0 if np.isinf(self._total) else self._total * (change[0] + self._means @ change[1:]) ** 2
        return float(level + np.square(self._rows @ change[1:]).sum()) / 2

    def best(self, point: Floats, residuals: Floats, bound: float, ridge: float) -> Floats:
        """The penalised minimum, given the weighted residuals at a point. Both have the intercept first."""
        level = residuals.sum()
        if self._pivots is None:
            working = residuals / self._roots - self._roots * (level / self._total)
        else:
            gradient = residuals @ self._columns - level * self._means
            working = lapack.dtrtrs(self._triangle, gradient[self._pivots], trans=1)[0]
        response = self._rows @ point[1:] + working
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
        self._failures = self._shares - self._weighted
        columns = matrix.dense()[:, matrix.has_intercept :]
        means = self._shares @ columns
        roots = np.sqrt(self._shares)
        spreads = np.array(
            [linalg.norm((own - mean) * roots, check_finite=False) for own, mean in zip(columns.T, means, strict=True)]
        )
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
        eta = self._eta(self._null, self._columns)
        self._null_loss = float(self._loss(eta, self._mean(eta)))
        self._null_deviance = self._shares @ family.distribution.unit_deviance(response, family.linkinv(eta))
        self._score_sizes = self._score_sizes_at(eta)
        self._steepest = float(self._score_sizes[1:].max())
        self._is_used, self._used = np.zeros(len(self._null), bool), self._columns
        self._quadratic: Quadratic | None = None
        self._anchor = eta  # the linear predictor at its Hessian

    def penalties(self, count: int, least_ratio: float) -> Floats:
        """Evenly on a log scale, from the least at which every slope is zero."""
        return self._steepest / max(self._alpha, LEAST_ALPHA) * np.geomspace(1, least_ratio, count)

    @float_errors(over="ignore", invalid="ignore")
    def path(self, penalties: Floats, may_stop: bool = False) -> Path:
        """The solutions. A path that `may_stop` ends once it explains hardly more, by R's rule for the family."""
        points: list[Floats] = []
        explained: list[float] = []
        for step, (penalty, known) in enumerate(zip(penalties.tolist(), self._abreast(penalties), strict=True)):
            if penalty * self._alpha >= self._steepest * (1 - 1e-12):
                point, loss = self._null, self._null_loss
            else:
                point, loss = known or self._screened(self._start(points, penalties[: step + 1]), penalty)
            points.append(point)
            explained.append(now := 2 * (self._null_loss - loss) / self._null_deviance)
            if may_stop and len(points) >= LEAST_STEPS:
                gain = now - explained[-2] if self._is_binomial else (now - explained[-LEAST_STEPS]) / (10 * now or 1)
                if gain < LEAST_GAIN or now > MOST_EXPLAINED:
                    break
        scaled, slopes = np.array(points).T, np.zeros((len(self._varies), len(points)))
        slopes[self._varies] = scaled[1:] / self._scales[:, None] + 0.0
        found = np.vstack([scaled[0] - self._means @ slopes[self._varies], slopes]) if self._has_intercept else slopes
        return Path(penalties[: len(points)], found, np.where(np.greater(explained, 1e-14), explained, 0))

    def _abreast(self, penalties: Floats) -> list[tuple[Floats, float] | None]:
        if not suits(self._columns, penalties):
            return [None] * len(penalties)
        first, offset = int(not self._has_intercept), 0 if self._offset is None else self._offset
        columns = np.column_stack([np.ones(len(self._shares)), self._columns])[:, first:]
        weighted, width = columns * self._shares[:, None], columns.shape[1]
        products = (weighted[:, :, None] * columns[:, None]).reshape(len(columns), -1)
        totals = self._response @ weighted

        def derivatives(points: Floats) -> tuple[Floats, Floats]:
            mean = self._mean(points @ columns.T + offset)
            return totals - mean @ weighted, (self._variance(mean) @ products).reshape(-1, width, width)

        each = np.outer(penalties, np.arange(first, first + width) > 0)
        points = np.zeros((len(penalties), first + width))
        points[:, first:] = minima(derivatives, self._null[first:], each, self._alpha, np.abs(columns).max(axis=0))
        eta = points[:, first:] @ columns.T + offset
        losses = self._loss(eta, self._mean(eta)).tolist()
        return [(point, loss) if loss < np.inf else None for point, loss in zip(points, losses, strict=True)]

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

    def _screened(self, point: Floats, penalty: float) -> tuple[Floats, float]:
        """`_settled` in the columns that may enter, until no other should (Tibshirani et al. 2012, section 7)."""
        bound = self._alpha * penalty
        if len(point) <= _FEW_COLUMNS or not bound:
            self._use(np.ones(len(point), bool))
            return self._settled(point, penalty)
        while True:
            if (~self._is_used & ((point != 0) | (self._score_sizes > bound))).any():
                least = min(_STRONG * bound, self._score_sizes[1:].max())
                self._use((point != 0) | (self._score_sizes >= least))
            found, loss = self._settled(point[self._is_used], penalty)
            point = np.zeros(len(point))
            point[self._is_used] = found
            self._score_sizes = self._score_sizes_at(self._eta(found, self._used))
            if not (~self._is_used & (self._score_sizes > bound)).any():
                return point, loss
            self._use(self._is_used | (self._score_sizes > _STRONG * bound))  # it only grows here, so this ends

    def _use(self, is_used: Flags) -> None:
        if not np.array_equal(is_used, self._is_used):
            self._is_used, self._quadratic = is_used, None
            self._used = self._columns if is_used.all() else self._columns.T[is_used[1:]].T

    def _score_sizes_at(self, eta: Floats) -> Floats:
        """The size of the loss's gradient in each slope, after an infinite one that keeps the intercept in use."""
        return np.append(np.inf, np.abs((self._weighted - self._shares * self._mean(eta)) @ self._columns))

    def _settled(self, point: Floats, penalty: float) -> tuple[Floats, float]:
        """The minimum and its loss."""
        bound, ridge, eta = self._alpha * penalty, (1 - self._alpha) * penalty, self._eta(point, self._used)
        mean, size, rate = self._mean(eta), np.inf, 0.0
        for _ in range(_MOST_STEPS if penalty else _MOST_PLAIN_STEPS):
            if self._quadratic is None or rate > _SLOW or (drift := _largest(eta - self._anchor)) > _STALE:
                variances = np.maximum(self._variance(mean), 1e-16)
                self._quadratic = Quadratic(self._used, self._shares * variances, self._has_intercept, point[1:])
                self._anchor, drift, size = eta, 0.0, np.inf
            residuals = self._response - mean
            residuals *= self._shares
            best = self._quadratic.best(point, residuals, bound, ridge)
            step = self._used @ (best - point)[1:]
            step += best[0] - point[0]
            before, size = size, _largest(step)
            rate = size / before  # of convergence; before there are two steps, the Hessian's error bounds it
            if size * (2 * rate or drift + size) < _SETTLED:
                return best, float(self._loss(eta, mean) - residuals @ step) + self._quadratic.half_square(best - point)
            worst = self._loss(eta, mean) + _penalty(point, bound, ridge) if size > _SAFE else np.inf
            while (
                size > _SAFE
                and not self._loss(eta + step, self._mean(eta + step)) + _penalty(best, bound, ridge) < worst
            ):
                best, step, size = (point + best) / 2, step / 2, size / 2
            point, eta = best, eta + step
            mean = self._mean(eta) if size > _SHORT else self._moved(mean, step)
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

    def _eta(self, point: Floats, columns: Floats) -> Floats:
        eta = columns @ point[1:]
        eta += point[0] if self._offset is None else point[0] + self._offset
        return eta

    def _mean(self, eta: Floats) -> Floats:
        if not self._is_binomial:
            return np.exp(eta)
        odds = np.exp(-eta)
        odds += 1
        return np.reciprocal(odds, out=odds)

    def _variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean) if self._is_binomial else mean

    def _moved(self, mean: Floats, step: Floats) -> Floats:
        """The mean after a short step, without the exponential, which takes most of the time."""
        if self._is_binomial:
            return mean + mean * (1 - mean) * step * (1 + (0.5 - mean) * step)
        return mean * (1 + step * (1 + step / 2))

    def _loss(self, eta: Floats, mean: Floats) -> Floats:
        if not self._is_binomial:
            return mean @ self._shares - eta @ self._weighted
        if (eta < -700).any():  # the mean has underflowed
            return np.logaddexp(0, eta) @ self._shares - eta @ self._weighted
        return eta @ self._failures - np.log(mean) @ self._shares


def _largest(changes: Floats) -> float:
    return float(max(changes.max(), -changes.min()))


def _penalty(point: Floats, bound: float, ridge: float) -> float:
    return float(bound * np.abs(point[1:]).sum() + ridge / 2 * point[1:] @ point[1:])
