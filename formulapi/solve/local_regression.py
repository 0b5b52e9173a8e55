"""Cleveland, Grosse and Shyu's loess, from scikit-misc.

That library departs from its documentation in ways that this module alone knows, so its version is bounded and the
recorded answers of R test each: it reads a matrix by columns, counts iterations from zero, and divides by the
weights twice in a standard error. Too few neighbours crash it.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Flags, Floats
from ..errors import FormulapiError
from ..extras import require

MOST_WEIGHTED_ROWS = {"interpolate": 5000, "direct": 300}  # for standard errors, which take a fit for each row
_LEAST_ROBUST_ROWS = 10
_FEW_ROWS = 200
_BATCH_NUMBERS = 2**22  # of the operator from the responses to the predictions
_MARGIN = 1e-12  # of a predictor's range, within which a new value counts as at its end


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
        return self.one_delta**2 / self.two_delta if min(self.one_delta, self.two_delta) > 0 else math.nan


def _by_columns(x: Floats) -> Floats:
    return np.array(x.ravel("F").reshape(x.shape))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        cause = error.args[0].decode() if isinstance(error.args[0], bytes) else error
        raise FormulapiError(
            f"Some neighbourhood has too few distinct points for loess ({cause}). Raise `span`, or lower `degree`."
        ) from None


@dataclass(frozen=True, eq=False)
class Smoother:
    """The surface is fitted when first needed, and again after unpickling."""

    x: Floats
    y: Floats
    weights: Floats | None
    settings: Settings

    def __post_init__(self) -> None:
        (count, width), settings = self.x.shape, self.settings
        terms = math.comb(width + settings.degree, width) - sum(settings.drop_square)
        local = self.x[:, ~np.array(settings.parametric)]
        ties = np.unique(local[:, 0], return_counts=True)[1].max()
        neighbours = math.floor(count * settings.span + 1e-5)
        if ties >= neighbours:
            ties = np.unique(local, axis=0, return_counts=True)[1].max()
        if neighbours <= max(terms, ties):
            raise FormulapiError(
                f"A neighbourhood has {neighbours} rows, and needs more than {max(terms, ties)} to fit a polynomial "
                "to distinct points. Raise `span`, or lower `degree`."
            )
        if settings.family == "symmetric" and (self.weights is not None or count < _LEAST_ROBUST_ROWS):
            raise FormulapiError(f'family="symmetric" takes no weights, and needs {_LEAST_ROBUST_ROWS} rows or more.')
        if width > 1 and settings.normalize:
            low, high = np.sort(self.x, axis=0)[[cut := math.ceil(count / 10), -cut - 1]]
            if (low >= high).any():
                raise FormulapiError("A predictor is constant in its middle 80%. Drop it, or pass normalize=False.")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_fitted", "_surface")}

    def _fit(self, y: Floats, is_quick: bool) -> Any:
        """A quick fit has the same surface, without the statistics whose time grows with the square of the rows."""
        settings = (
            replace(self.settings, trace_hat="approximate", statistics="approximate") if is_quick else self.settings
        )
        options = asdict(replace(settings, iterations=settings.iterations - 1))
        options |= {name: list(options[name]) for name in ("parametric", "drop_square")}
        weights = None if self.weights is None else self.weights.copy()
        engine = require("skmisc.loess", "loess").loess(_by_columns(self.x), y.copy(), weights, **options)
        with _explained():
            engine.fit()
        return engine

    @cached_property
    def _fitted(self) -> Any:
        return self._fit(self.y, is_quick=False)

    @cached_property
    def _surface(self) -> Any:
        is_cheap = len(self.y) <= _FEW_ROWS or self.settings.surface == "direct"
        return self._fitted if is_cheap else self._fit(self.y, is_quick=True)

    @property
    def statistics(self) -> Statistics:
        found = self._fitted.outputs
        return Statistics(found.residual_scale, found.enp, found.trace_hat, found.one_delta, found.two_delta)

    def _reaches(self, x: Floats) -> Flags:
        """An interpolated surface ends with the data."""
        if self.settings.surface == "direct":
            return np.all(np.isfinite(x), axis=1)
        margin = _MARGIN * np.ptp(self.x, axis=0)
        return ((x >= self.x.min(axis=0) - margin) & (x <= self.x.max(axis=0) + margin)).all(axis=1)

    def at(self, x: Floats) -> Floats:
        values = np.full(len(x), np.nan)
        if (reached := self._reaches(x)).any():
            values[reached] = _predicted(self._surface, x[reached])
        return values

    def errors_at(self, x: Floats) -> Floats:
        errors, places = np.full(len(x), np.nan), np.flatnonzero(self._reaches(x))
        if self.weights is not None and len(places):
            errors[places] = self._weighted_errors(x[places], self.weights)
            return errors
        for start in range(0, len(places), size := 1 + _BATCH_NUMBERS // len(self.y)):
            with _explained():
                found = self._fitted.predict(_by_columns(x[places[start : start + size]]), stderror=True)
            errors[places[start : start + size]] = found.stderr
        return errors

    def _weighted_errors(self, x: Floats, weights: Floats) -> Floats:
        """The surface is linear in the responses, so each row adds the square of the fit to its own noise."""
        if len(weights) > (most := MOST_WEIGHTED_ROWS[self.settings.surface]):
            raise FormulapiError(f'With weights, standard errors are for up to {most:,} rows. Use method="bootstrap".')
        noises = ((np.arange(len(weights)) == row) / np.sqrt(weights) for row in range(len(weights)))
        squares = (_predicted(self._fit(noise, is_quick=True), x) ** 2 for noise in noises)
        return self.statistics.scale * np.sqrt(sum(squares))


def _predicted(engine: Any, x: Floats) -> Floats:
    with _explained():
        found = engine.predict(_by_columns(x))
    return np.array(found.values)  # a copy, since the memory is freed with `found`
