"""The shape of an ARIMA model, and its polynomials in the lag operator, lowest power first."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from . import limits
from .lags import divided, multiplied


@dataclass(frozen=True)
class Orders:
    """Coefficients go in R's order: ar, ma, sar, sma. They are few, so lists are quicker than arrays."""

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
    def steps(self) -> tuple[int, ...]:
        """The lag that each of the four `factors` is a polynomial in."""
        return 1, 1, self.period, self.period

    @property
    def _sizes(self) -> dict[str, int]:
        return {"ar": self.ar, "ma": self.ma, "sar": self.seasonal_ar, "sma": self.seasonal_ma}

    @cached_property
    def count(self) -> int:
        return sum(self._sizes.values())

    @property
    def names(self) -> list[str]:
        return [f"{kind}{lag}" for kind, size in self._sizes.items() for lag in range(1, size + 1)]

    @cached_property
    def _groups(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *accumulate(self._sizes.values()), None])]

    def split(self, coefficients: list[float]) -> list[list[float]]:
        """The four groups of coefficients, then whatever follows them."""
        return [coefficients[group] for group in self._groups]

    def polynomials(self, coefficients: list[float]) -> tuple[Floats, Floats]:
        """The autoregressive and moving-average sides, with their seasonal factors multiplied in."""
        ar, ma, seasonal_ar, seasonal_ma, _ = self.split(coefficients)
        return _product(_negated(ar), _negated(seasonal_ar), self.period), _product(ma, seasonal_ma, self.period)

    @cached_property
    def differencing(self) -> Floats:
        return reduce(np.convolve, [_product([], [-1.0], lag) for lag in self._difference_lags], np.ones(1))

    def differenced(self, values: Floats) -> Floats:
        for lag in self._difference_lags:
            values = values[lag:] - values[:-lag]
        return values

    @cached_property
    def _difference_lags(self) -> list[int]:
        return [1] * self.differences + [self.period] * self.seasonal_differences

    def constrained(self, free: Floats) -> list[float]:
        """Any real numbers as coefficients that are stationary."""
        found: list[float] = free.tolist()
        for group in self._groups[: 3 if self.seasonal_ar else 1 : 2]:
            found[group] = stationary(found[group])
        return found

    def factors(self, free: Floats) -> list[Floats]:
        """The four groups as polynomials, the seasonal ones in steps of a period."""
        ar, ma, seasonal_ar, seasonal_ma, _ = self.split(self.constrained(free))
        return [np.array([1.0, *group]) for group in (_negated(ar), ma, _negated(seasonal_ar), seasonal_ma)]

    def inverted(self, free: Floats) -> Floats:
        """The invertible moving average that has the same autocorrelations."""
        ar, ma, seasonal_ar, seasonal_ma, rest = self.split(free.tolist())
        return np.array(ar + _inverted(ma) + seasonal_ar + _inverted(seasonal_ma) + rest)

    def conditional_residuals(self, coefficients: list[float], centred: Floats) -> Floats:
        """The errors of a differenced series, given that those with too little past are zero."""
        ar, ma = self.polynomials(coefficients)
        shocks = multiplied(centred, ar)
        shocks[: self.ar_lag] = 0
        return divided(shocks, ma)


def free_of(factors: list[Floats]) -> Floats:
    """The inverse of `Orders.factors`."""
    ar, ma, seasonal_ar, seasonal_ma = (factor[1:].tolist() for factor in factors)
    return np.array(_unconstrained(_negated(ar)) + ma + _unconstrained(_negated(seasonal_ar)) + seasonal_ma)


def whole_numbers(name: str, given: Any, most: dict[str, int]) -> list[int]:
    """An argument such as `order`, whose parts are named and bounded by `most`."""
    is_sequence = pd.api.types.is_list_like(given, allow_sets=False) and not isinstance(given, dict)
    parts = list(given) if is_sequence else []
    if len(parts) != len(most):
        raise FormulapiError(f"`{name}` must be {len(most)} whole numbers, ({', '.join(most)}), not {given!r}.")
    return [whole_number(f"{name} {key}", part, 0, most[key]) for key, part in zip(most, parts, strict=True)]


def _negated(coefficients: list[float]) -> list[float]:
    return [-each for each in coefficients]


def _product(plain: list[float], seasonal: list[float], period: int) -> Floats:
    factor = np.array([1.0, *plain])
    if not seasonal:
        return factor
    spread = np.zeros(period * len(seasonal) + 1)
    spread[::period] = [1.0, *seasonal]
    return np.convolve(factor, spread)


def stationary(free: list[float]) -> list[float]:
    """Each number gives a partial autocorrelation (Monahan 1984)."""
    found: list[float] = []
    for number in free:
        partial = -number / math.hypot(1, number)
        found = [each - partial * found[-lag] for lag, each in enumerate(found, 1)] + [partial]
    return found


def _unconstrained(ar: list[float]) -> list[float]:
    """The inverse of `stationary`, short of a unit root, from which a search could not move."""
    free: list[float] = []
    while ar:
        partial = min(max(ar[-1], -0.9995), 0.9995)
        ar = [(each + partial * other) / (1 - partial**2) for each, other in zip(ar[:-1], ar[-2::-1], strict=True)]
        free.insert(0, -partial / math.sqrt(1 - partial**2))
    return free


def _inverted(ma: list[float]) -> list[float]:
    if sum(map(abs, ma)) < 1:  # too small to cancel the leading 1
        return ma
    reciprocals = np.roots([1, *ma]).astype(complex)
    inside = np.abs(reciprocals) > 1
    if not inside.any():
        return ma
    reciprocals[inside] = 1 / reciprocals[inside]
    return np.poly(reciprocals).real[1:].tolist()
