"""A loess fit and its statistics (Cleveland, Grosse and Shyu 1992, chapter 8 of Statistical Models in S)."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import norm

from ...._support.arrays import Flags, Floats, Integers
from ...._support.errors import FormulapiError
from ....numerics.lowess import taper
from .approximations import approximate_deltas, approximate_trace
from .local_fits import LocalSample
from .surfaces import DirectSurface, InterpolatedSurface

_MOST_DIRECT_ROWS = 100_000
_NO_DF = 1e-6
_ROUNDING = 1e-12  # of a variable's range

Surface = DirectSurface | InterpolatedSurface


@dataclass(frozen=True)
class Settings:
    span: float
    degree: int
    family: str
    normalize: bool
    parametric: tuple[bool, ...]
    drop_square: tuple[bool, ...]
    surface: str
    statistics: str
    trace_hat: str
    cell: float
    iterations: int


class Statistics(NamedTuple):
    scale: float
    enp: float
    trace: float
    one_delta: float
    two_delta: float

    @property
    def df(self) -> float:
        return self.one_delta**2 / self.two_delta if self.scale >= 0 else math.nan


@dataclass(frozen=True, eq=False)
class Smoother:
    """The surfaces see the response less `level`, and the predictors `axes` over their `units`."""

    x: Floats
    settings: Settings
    axes: Integers
    units: Floats
    order: Integers  # of the rows in the surfaces
    level: float
    linear: Surface  # without robustness weights
    surface: Surface
    box: Floats  # the least and the most of each predictor

    @classmethod
    def of(cls, x: Floats, y: Floats, weights: Floats | None, settings: Settings) -> Self:
        if settings.surface == "direct" and len(y) > _MOST_DIRECT_ROWS:
            raise FormulapiError(f'surface="direct" is for up to {_MOST_DIRECT_ROWS:,} rows. Use "interpolate".')
        if settings.family == "symmetric" and weights is not None:
            raise FormulapiError('family="symmetric" takes no weights. Leave out one or the other.')
        axes = np.argsort(settings.parametric, kind="stable")
        pairs = itertools.combinations_with_replacement(range(len(axes)), 2) if settings.degree == 2 else ()
        products = [(one, other) for one, other in pairs if one != other or not settings.drop_square[axes[one]]]
        neighbours = math.floor(min(len(y), len(y) * settings.span + 1e-5))
        if neighbours <= (terms := 1 + len(axes) + len(products)):
            raise FormulapiError(
                f"A neighbourhood has {neighbours} rows, and needs more than {terms} to fit a polynomial. "
                "Raise `span`, or lower `degree`."
            )
        order, level = x[:, axes[0]].argsort(), float(np.median(y[:: 1 + len(y) // 1000]))
        points = x.T[axes].take(order, axis=1)
        units = _units(points, settings.normalize)
        sample = LocalSample(
            points / units,
            y[order] - level,
            None if weights is None else weights[order],
            settings.parametric.count(False),
            products,
            neighbours,
            max(1, settings.span),
        )
        capacity = math.floor(min(len(y), len(y) * (settings.span * settings.cell)))
        linear = DirectSurface(sample) if settings.surface == "direct" else InterpolatedSurface.of(sample, capacity)
        surface = linear
        for _ in range(settings.iterations - 1 if settings.family == "symmetric" else 0):
            misses = np.abs(sample.y - surface.fitted)
            if cutoff := _cutoff(misses, sample.y):
                surface = linear.refit(replace(sample, weights=taper(misses, cutoff, 2)))
        box = np.array([points.min(axis=1), points.max(axis=1)])[:, axes.argsort()]
        return cls(x, settings, axes, units, order, level, linear, surface, box)

    def check(self) -> None:
        """Refuse a surface that cannot be fitted at some row, or whose interpolation has gone astray."""
        y, weights = self.linear.sample.y, self.linear.sample.weights
        roots = 1 if weights is None else np.sqrt(weights)
        misses, spread = (norm(roots * (y - each)) for each in (self.linear.fitted, np.average(y, weights=weights)))
        if misses > math.sqrt(2) * spread:
            raise FormulapiError(
                "The interpolated surface fits far worse than a constant, since the data leave most of their box "
                'empty. Use surface="direct", or predictors that are less correlated or less skewed.'
            )

    @cached_property
    def statistics(self) -> Statistics:
        settings, sample = self.settings, self.linear.sample
        (width, count), is_exact = sample.x.shape, settings.statistics == "exact"
        if is_exact or settings.trace_hat == "exact" or settings.surface == "direct":
            trace = self.linear.trace()
        else:
            trace = approximate_trace(width, sample.terms, settings.span)
        one, two = approximate_deltas(width, sample.terms, count, trace) if trace > 0 else (0, 0)
        if is_exact or min(one, two) < _NO_DF:  # the approximation fails when the trace nears the number of rows
            one, two = self.linear.deltas()
        scale = norm(self._residuals(), check_finite=False) / math.sqrt(one) if one > _NO_DF else math.nan
        return Statistics(scale, one + 2 * trace - count, trace, one, two)

    def _residuals(self) -> Floats:
        """Weighted residuals; for a robust fit, those of a least-squares fit to its pseudo-values."""
        sample, fitted = self.linear.sample, self.surface.fitted
        residuals = sample.y - fitted
        if self.surface is self.linear:
            return residuals if sample.weights is None else residuals * np.sqrt(sample.weights)
        robustness, cutoff = np.asarray(self.surface.sample.weights), _cutoff(np.abs(residuals), sample.y)
        psi_derivative = np.mean(np.sqrt(robustness) * (1 - 5 * (residuals / (cutoff or math.inf)) ** 2))
        pseudo_values = fitted + robustness * residuals / psi_derivative
        return pseudo_values - self.linear.refit(replace(sample, y=pseudo_values)).fitted

    def _within(self, x: Floats, box: Floats) -> Flags:
        """An interpolated surface ends with the data."""
        if self.settings.surface == "direct":
            return np.all(np.isfinite(x), axis=1)
        margin = _ROUNDING * (box[1] - box[0])
        return np.all((x >= box[0] - margin) & (x <= box[1] + margin), axis=1)

    def _evaluated(self, function: Callable[[Floats], Floats], x: Floats, chosen: Flags) -> Floats:
        values = np.full(len(x), np.nan)
        if chosen.any():
            values[chosen] = function(x.T[self.axes].compress(chosen, axis=1) / self.units)
        return values

    def at(self, x: Floats, box: Floats) -> Floats:
        """The surface, carried from the ends of the data to those of `box` by direct fits."""
        if np.array_equal(x, self.x):
            values = np.empty(len(x))
            values[self.order] = self.surface.fitted
            return self.level + values
        inside = self._within(x, self.box)
        beyond = self._evaluated(DirectSurface(self.surface.sample).at, x, self._within(x, box) & ~inside)
        return self.level + np.where(inside, self._evaluated(self.surface.at, x, inside), beyond)

    def errors_at(self, x: Floats) -> Floats:
        return self.statistics.scale * np.sqrt(self._evaluated(self.linear.variances_at, x, self._within(x, self.box)))


def _cutoff(misses: Floats, y: Floats) -> float:
    """The residual at which the biweight vanishes; 0 if most rows are fitted exactly, when weights would be noise."""
    cutoff = 6 * float(np.median(misses))
    return cutoff if cutoff > _ROUNDING * np.abs(y).mean() else 0


def _units(x: Floats, normalize: bool) -> Floats:
    """Trimmed standard deviations if asked for, times a power of 2 that keeps powers of distances within range."""
    units = np.ones((len(x), 1))
    if normalize and len(x) > 1:
        trimmed = np.sort(x)[:, (cut := math.ceil(x.shape[1] / 10)) : -cut]
        if (trimmed[:, 0] == trimmed[:, -1]).any():
            raise FormulapiError("A predictor is constant in its middle 80%. Drop it, or pass normalize=False.")
        sizes = np.ldexp(1.0, np.frexp(trimmed[:, -1:] - trimmed[:, :1])[1])
        # The last bit decides which of two equally wide predictors is cut, so the variance is rounded only once.
        units = sizes * np.sqrt((trimmed / sizes).var(axis=1, ddof=1, dtype=np.longdouble, keepdims=True).astype(float))
    return np.ldexp(units, np.frexp(np.max(np.ptp(x, axis=1, keepdims=True) / units))[1])
