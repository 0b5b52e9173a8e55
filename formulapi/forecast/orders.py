"""The shape of an ARIMA model, and its polynomials in the lag operator, lowest power first."""

from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import whole_number
from ..arrays import Floats
from ..errors import FormulapiError
from ..extras import require
from . import limits


@dataclass(frozen=True)
class Orders:
    """Coefficients go in R's order: ar, ma, sar, sma."""

    ar: int
    differences: int
    ma: int
    seasonal_ar: int
    seasonal_differences: int
    seasonal_ma: int
    period: int

    def __post_init__(self) -> None:
        if (lag := max(self.ar_lag + self.lost, self.ma_lag)) > limits.LAG:
            raise FormulapiError(
                f"This model reaches back {lag:,} steps, and the limit is {limits.LAG}. "
                "Lower the seasonal orders, resample to a shorter period, or use naive(y, period=)."
            )

    @property
    def ar_lag(self) -> int:
        return self.ar + self.period * self.seasonal_ar

    @property
    def ma_lag(self) -> int:
        return self.ma + self.period * self.seasonal_ma

    @property
    def lost(self) -> int:
        """The observations that differencing uses up."""
        return self.differences + self.period * self.seasonal_differences

    @property
    def _sizes(self) -> dict[str, int]:
        return {"ar": self.ar, "ma": self.ma, "sar": self.seasonal_ar, "sma": self.seasonal_ma}

    @property
    def count(self) -> int:
        return sum(self._sizes.values())

    @property
    def names(self) -> list[str]:
        return [f"{kind}{lag}" for kind, size in self._sizes.items() for lag in range(1, size + 1)]

    def split(self, coefficients: Floats) -> list[Floats]:
        """The four groups of coefficients, then whatever follows them."""
        ends = [0, *accumulate(self._sizes.values()), len(coefficients)]
        return [coefficients[start:stop] for start, stop in pairwise(ends)]

    def polynomials(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The autoregressive and moving-average sides, with their seasonal factors multiplied in."""
        ar, ma, seasonal_ar, seasonal_ma, _ = self.split(coefficients)
        return (
            np.convolve(_factor(-ar, 1), _factor(-seasonal_ar, self.period)),
            np.convolve(_factor(ma, 1), _factor(seasonal_ma, self.period)),
        )

    def differencing(self) -> Floats:
        factors = [_factor(-np.ones(1), lag) for lag in self._difference_lags()]
        return reduce(np.convolve, factors, np.ones(1))

    def differenced(self, values: Floats) -> Floats:
        for lag in self._difference_lags():
            values = values[lag:] - values[:-lag]
        return values

    def _difference_lags(self) -> list[int]:
        return [1] * self.differences + [self.period] * self.seasonal_differences

    def constrained(self, free: Floats, invertible: bool) -> Floats:
        """Any real numbers as coefficients that are stationary and, if asked for, invertible."""
        stationary = require("statsmodels.tsa.statespace.tools", "forecast").constrain_stationary_univariate
        ar, ma, seasonal_ar, seasonal_ma, rest = self.split(free)
        ar, seasonal_ar = (stationary(group) if len(group) else group for group in (ar, seasonal_ar))
        if invertible:
            ma, seasonal_ma = (-stationary(group) if len(group) else group for group in (ma, seasonal_ma))
        return np.concatenate([ar, ma, seasonal_ar, seasonal_ma, rest])

    def inverted(self, free: Floats) -> Floats:
        """The same autocorrelations, from moving-average factors with no root inside the unit circle."""
        ar, ma, seasonal_ar, seasonal_ma, rest = self.split(free)
        return np.concatenate([ar, _inverted(ma), seasonal_ar, _inverted(seasonal_ma), rest])

    def conditional_residuals(self, coefficients: Floats, centred: Floats, skipped: int) -> Floats:
        """The errors of a differenced series, given that the first `skipped` of them are zero."""
        from scipy.signal import lfilter

        ar, ma = self.polynomials(coefficients)
        shocks = np.convolve(centred, ar)[: len(centred)]
        shocks[:skipped] = 0
        return np.asarray(lfilter([1.0], ma, shocks))


def whole_numbers(name: str, given: Any, most: dict[str, int]) -> list[int]:
    """An argument such as `order`, whose parts are named and bounded by `most`."""
    is_sequence = pd.api.types.is_list_like(given, allow_sets=False) and not isinstance(given, dict)
    parts = list(given) if is_sequence else []
    if len(parts) != len(most):
        raise FormulapiError(f"`{name}` must be {len(most)} whole numbers, ({', '.join(most)}), not {given!r}.")
    return [whole_number(f"{name} {key}", part, 0, most[key]) for key, part in zip(most, parts, strict=True)]


def _factor(coefficients: Floats, lag: int) -> Floats:
    factor = np.zeros(lag * len(coefficients) + 1)
    factor[::lag] = [1, *coefficients]
    return factor


def _inverted(ma: Floats) -> Floats:
    reciprocals = np.roots([1, *ma]).astype(complex)
    inside = np.abs(reciprocals) > 1
    if not inside.any():
        return ma
    reciprocals[inside] = 1 / reciprocals[inside]
    return np.poly(reciprocals).real[1:]
