"""The exact Gaussian likelihood of an ARIMA model, and the climb from a start to a peak of it."""

import math
from collections.abc import Sequence

import numpy as np

from ..._support.arrays import Floats
from ...numerics.differences import forward_differences
from .filters import BandFilter, KalmanFilter
from .gaps import Gaps
from .orders import Orders
from .search import Peak, descend, guarded, least_squares, log_size

APART = 0.03  # the coefficients of distinct peaks
_RIDGE = 1e-4  # for the directions in which roots cancel


class ArimaLikelihood:
    """A function of free parameters (see `Orders.constrained`), of which the mean comes last."""

    def __init__(self, scaled: Floats, orders: Orders, has_mean: bool) -> None:
        self.scaled, self.orders, self.has_mean = scaled, orders, has_mean
        self.has_gaps = bool(np.isnan(scaled).any())
        self.filter = (KalmanFilter if self.has_gaps else BandFilter)(scaled, orders)
        self.whitened = Gaps(scaled, orders).whitened if self.has_gaps else self.filter.innovations
        self.count = int(self.filter.has_error.sum())
        self._latest: dict[bytes, Floats] = {}

    def equation(self, free: Floats) -> tuple[Floats, Floats, float]:
        """The autoregressive and moving-average polynomials, and the mean."""
        return *self.orders.polynomials(self.orders.constrained(free)), float(free[-1]) if self.has_mean else 0.0

    def innovations(self, free: Floats) -> tuple[Floats, float]:
        (errors,), log_spread = self.filter.innovations(*self.equation(free))
        return errors, log_spread

    def loss(self, free: Floats) -> float:
        return log_size(self._scaled_errors(free), self.count)

    def climb(self, start: Floats) -> Peak:
        """The moving average roams freely, so that a root on the unit circle is a peak like any other."""
        peak = descend(self.loss, start, self._inverse_hessian(start))
        if not peak.is_reached or not np.array_equal(peak.point, self.orders.inverted(peak.point)):
            peak = descend(self.loss, self.orders.inverted(peak.point))
        return peak._replace(point=self.orders.inverted(peak.point))

    def approach(self, start: Floats, known: Sequence[Peak] = ()) -> Peak:
        """A rough climb, several times as quick: the loss is the logarithm of a sum of squares (Ansley 1979).

        It ends at any `known` peak that it comes close to from below.
        """
        places = [(self.orders.constrained(peak.point), peak) for peak in known]

        def errors(free: Floats) -> Floats:
            found, own = self._scaled_errors(free), self.orders.constrained(free)
            for place, peak in places:
                if math.dist(place, own) < APART and log_size(found, self.count) >= peak.loss:
                    raise StopIteration(peak)
            return found

        try:
            point = self.orders.inverted(least_squares(errors, start, len(self.scaled) - self.orders.lost))
        except StopIteration as arrival:
            return arrival.value
        return Peak(point, guarded(self.loss, point), False)

    def _scaled_errors(self, free: Floats) -> Floats:
        """Each stage of a search starts where the last one ended, so the latest few are kept."""
        if (key := free.tobytes()) not in self._latest:
            (errors,), log_spread = self.whitened(*self.equation(free))
            if len(self._latest) > len(free) + 1:
                del self._latest[next(iter(self._latest))]
            self._latest[key] = errors * np.exp(log_spread / self.count)
        return self._latest[key].copy()  # MINPACK may write in it

    def _inverse_hessian(self, free: Floats) -> Floats | None:
        """Gauss and Newton's approximation, which saves most of the steps of a quasi-Newton search."""
        try:
            jacobian = forward_differences(self._scaled_errors, free, errors := self._scaled_errors(free))
            inverse = np.linalg.inv(jacobian @ jacobian.T / (errors @ errors) + _RIDGE * np.eye(len(free)))
        except ValueError:
            return None
        return (inverse + inverse.T) / 2 if np.isfinite(inverse).all() else None
