"""The exact Gaussian likelihood of an ARIMA model, and the climb from a start to a peak of it."""

import numpy as np

from ..._support.arrays import Floats
from .filters import BandFilter, KalmanFilter
from .orders import Orders
from .search import Peak, descend, guarded, least_squares, log_size


class ArimaLikelihood:
    """Its parameters are free: see `Orders.constrained`. The mean comes last."""

    def __init__(self, scaled: Floats, orders: Orders, has_mean: bool) -> None:
        self.scaled, self.orders, self.has_mean = scaled, orders, has_mean
        self.filter = (KalmanFilter if np.isnan(scaled).any() else BandFilter)(scaled, orders)
        self.count = int(self.filter.has_error.sum())

    def equation(self, free: Floats) -> tuple[Floats, Floats, float]:
        """The autoregressive and moving-average polynomials, and the mean."""
        return *self.orders.polynomials(self.orders.constrained(free)), float(free[-1]) if self.has_mean else 0.0

    def innovations(self, free: Floats) -> tuple[Floats, float]:
        return self.filter.innovations(*self.equation(free))

    def loss(self, free: Floats) -> float:
        errors, log_spread = self.innovations(free)
        return log_size(errors) + log_spread / self.count

    def climb(self, start: Floats) -> Peak:
        """The moving average roams freely, so that a root on the unit circle is a peak like any other."""
        peak = descend(self.loss, start)
        if not peak.is_reached or not np.array_equal(peak.point, self.orders.inverted(peak.point)):
            peak = descend(self.loss, self.orders.inverted(peak.point))
        return peak._replace(point=self.orders.inverted(peak.point))

    def approach(self, start: Floats) -> Peak:
        """A rough climb, several times as quick: the loss is the logarithm of a sum of squares (Ansley 1979)."""

        def scaled_errors(free: Floats) -> Floats:
            errors, log_spread = self.innovations(free)
            return errors * np.exp(log_spread / self.count)

        point = self.orders.inverted(least_squares(scaled_errors, start, self.count))
        return Peak(point, guarded(self.loss, point), False)
