"""Bootstrap confidence, prediction and tolerance intervals (Davison and Hinkley 1997, chapters 5 and 6)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from ..._support.arguments import random_generator
from ..._support.arrays import Flags, Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...frame.frame import Frame
from ...protocols import (
    Band,
    Coverage,
    LeastSquares,
    Model,
    Parametric,
    ResponseDistribution,
    Termwise,
    coverage_of,
)
from ...structures.responses import Number
from ..request import Options
from .resampling import Statistic, bootstrap, jackknife, noise_pool, resampling_of

_KEPT_NUMBERS = 2**24  # more predictions than this are made in batches, from the same resamples
_MOST_LOST = 0.2  # of the resamples, beyond which the rest do not stand for all
_SHIFT_GRID = 201
_SAMPLE_ROWS = 200


@dataclass
class _Run:
    """One set of resamples, which can be drawn again, and the count of those that were of no use."""

    model: Model
    coverage: Coverage
    options: Options
    lost: Flags = field(init=False)

    def __post_init__(self) -> None:
        self.kind, self.count = resampling_of(self.model, self.options)
        if (self.count + 1) * self.coverage.tail < 1 - 1e-9:
            raise FormulapiError(
                f"n_boot={self.count} is too few for this level. Use at least {round(1 / self.coverage.tail)}."
            )
        self.seed = int(random_generator(self.options.seed).integers(2**63))
        self.lost = np.zeros(self.count, bool)

    def random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    def replicates(self, statistic: Statistic) -> tuple[Floats, Floats]:
        """The statistic of the fit, and of each resample."""
        original = statistic.of(self.model)
        values = bootstrap(self.model, statistic, self.kind, self.count, self.random(0))
        missing = np.isnan(values) & ~np.isnan(original)
        if (share := missing.mean(axis=0).max(initial=0)) > _MOST_LOST:
            way_out = (
                'Use resample="residual", which keeps every row, or merge'
                if "residual" in self.model.resamplings and self.kind == "cases"
                else "Merge"
            )
            raise FormulapiError(
                f"{share:.0%} of the resamples lost a factor level that is needed, or failed to fit, so the rest "
                f"would give a skewed interval. {way_out} rare levels or simplify the model."
            )
        self.lost |= missing.any(axis=1)
        values[:, np.isnan(original)] = np.nan
        return original, values

    def report(self) -> None:
        if self.lost.any():
            warn(
                f"{self.lost.sum()} of {self.count} resamples lost a factor level or failed to fit. "
                "Each interval uses the resamples that could estimate its value."
            )


def _quantiles(values: Floats, probability: Any, upper: bool) -> Floats:
    """Each column's order statistic `probability` from one end, rounded outwards; NaN is skipped."""
    ordered, counts = np.sort(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0)
    depth = np.clip(np.floor(np.nan_to_num(probability) * (counts + 1) + 1e-9), 1, np.maximum(counts, 1)).astype(int)
    return ordered[counts - depth if upper else depth - 1, np.arange(values.shape[1])]


def _confidence(run: _Run, statistic: Statistic) -> Band:
    original, values = run.replicates(statistic)
    tails: Any = (run.coverage.tail,) * 2
    if run.options.bca:
        tails = _bca_tails(original, values, jackknife(run.model, statistic, run.random(1)), run.coverage.tail)
    return run.coverage.band(original, _quantiles(values, tails[0], False), _quantiles(values, tails[1], True))


def _bca_tails(original: Floats, values: Floats, left_out: Floats, tail: float) -> tuple[Floats, Floats]:
    """The tail probabilities after correcting for bias and acceleration (Efron 1987)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        counts = np.count_nonzero(~np.isnan(values), axis=0)
        below = np.sum(values < original, axis=0) + np.sum(values == original, axis=0) / 2
        bias = special.ndtri(np.clip(below, 0.5, counts - 0.5) / counts)
        known = np.isfinite(left_out)
        influences = np.where(known, np.sum(left_out, axis=0, where=known) / known.sum(axis=0) - left_out, 0)
        acceleration = np.nan_to_num(np.sum(influences**3, axis=0) / (6 * np.sum(influences**2, axis=0) ** 1.5))
        ends = [bias + z for z in special.ndtri([tail, 1 - tail])]
        low, high = (bias + end / np.maximum(1 - acceleration * end, 0) for end in ends)
    return special.ndtr(low), special.ndtr(-high)


def _predictions(model: Model, frame: Frame) -> Statistic:
    change = model_matrix(model.predictor.design, frame).times if isinstance(model, LeastSquares) else None
    return Statistic(lambda each: each.mean_at(frame), change)


def _known_noise(model: Model) -> Floats:
    pool = noise_pool(model)
    return pool[~np.isnan(pool)]


def _prediction(run: _Run, frame: Frame) -> Band:
    """The prediction plus quantiles of its error: new noise, less the error in the estimated mean."""
    model, tail = run.model, run.coverage.tail
    if model.is_flexible:
        sample = model.frame.take(run.random(2).permutation(len(model.frame))[:_SAMPLE_ROWS])
        centre, means = run.replicates(Statistic(lambda each: np.append(each.mean_at(frame), each.mean_at(sample))))
        usual_spread = np.nanvar(means[:, len(frame) :], axis=0).mean()
        centre, means = centre[: len(frame)], means[:, : len(frame)]
    else:
        centre, means = run.replicates(_predictions(model, frame))
    if isinstance(model, ResponseDistribution):
        df = float(np.min(model.df_at(frame))) if isinstance(model, Parametric) else np.inf
        usable = np.where(np.isnan(means), centre, means)
        bounds = model.response_bounds(frame, np.nan_to_num(usable, nan=0.5), run.coverage.widened_tail(df))
        return run.coverage.band(centre, *np.where(np.isnan(centre), np.nan, bounds))
    # Evenly spaced quantiles of the residuals add less simulation error than draws would.
    noise = np.quantile(_known_noise(model), (run.random(1).permutation(run.count) + 0.5) / run.count, method="weibull")
    misses = means - centre
    if model.is_flexible:  # held-out residuals already hold the mean's usual error, so only the excess is added
        spreads = np.ma.masked_invalid(misses).var(axis=0).filled(0)
        misses = misses * np.sqrt(np.maximum(1 - usual_spread / np.maximum(spreads, 1e-300), 0))
    errors = noise[:, None] * model.noise_scale(frame) - misses
    return run.coverage.band(centre, centre + _quantiles(errors, tail, False), centre + _quantiles(errors, tail, True))


def _tolerance(run: _Run, frame: Frame) -> Band:
    model, coverage = run.model, run.coverage
    if not isinstance(model.response, Number):
        return _tolerance_by_distribution(run, frame)
    pool = _known_noise(model)
    sign = {"both": 0, "lower": -1, "upper": 1}[coverage.side]
    middle = (
        0.0 if sign else float(np.mean(np.quantile(pool, [(1 - coverage.content) / 2, (1 + coverage.content) / 2])))
    )
    draws = run.random(1)

    def reach(residuals: Floats) -> float:
        """How far from the middle the bound must lie to hold the content."""
        distances = sign * residuals if sign else np.abs(residuals - middle)
        return float(np.quantile(distances, coverage.content, method="weibull"))

    def own_reach(each: Model) -> float:
        if each is model:
            return reach(pool)
        return reach(draws.choice(pool, len(pool)) if model.is_flexible else _known_noise(each))

    original, values = run.replicates(Statistic(lambda each: np.append(each.mean_at(frame), own_reach(each))))
    centre, scale = original[:-1], model.noise_scale(frame)
    shifts = (values[:, :-1] - centre) / scale
    # Were a resample the population, the bound would need its own reach, and more for being off centre.
    farthest = np.arcsinh(np.nanmax(np.abs(shifts), initial=0) / (pool.std() or 1))
    grid = np.sinh(np.linspace(-farthest, farthest, _SHIFT_GRID)) * pool.std()
    needed = values[:, -1:] + np.interp(shifts, grid, [reach(pool + shift) for shift in grid]) - original[-1]
    margin = _quantiles(needed, 1 - coverage.level, True)
    return coverage.band(centre, centre + (middle - margin) * scale, centre + (middle + margin) * scale)


def _tolerance_by_distribution(run: _Run, frame: Frame) -> Band:
    """Confidence bounds for the quantiles of the response that enclose the content."""
    coverage, centre = run.coverage, run.model.mean_at(frame)
    outside = (1 - coverage.content) / (2 if coverage.side == "both" else 1)

    def quantiles(each: Model) -> Floats:
        assert isinstance(each, ResponseDistribution)
        mean = each.mean_at(frame)
        return np.where(
            np.isnan(mean), np.nan, each.response_bounds(frame, np.nan_to_num(mean, nan=0.5)[None], outside)
        ).ravel()

    lower, upper = np.hsplit(run.replicates(Statistic(quantiles))[1], 2)
    return coverage.band(centre, _quantiles(lower, coverage.tail, False), _quantiles(upper, coverage.tail, True))


def bootstrap_band(model: Model, frame: Frame, coverage: Coverage, options: Options) -> Band:
    if options.bca and coverage.kind != "confidence":
        raise FormulapiError('bca=True applies to interval="confidence" only.')
    run = _Run(model, coverage, options)
    makers: dict[str, Callable[[_Run, Frame], Band]] = {
        "confidence": lambda run, rows: _confidence(run, _predictions(model, rows)),
        "prediction": _prediction,
        "tolerance": _tolerance,
    }
    batches = np.array_split(np.arange(len(frame)), 1 + len(frame) * run.count // _KEPT_NUMBERS)
    bands = [makers[coverage.kind](run, frame.take(rows)) for rows in batches]
    run.report()
    return Band(*np.concatenate(bands, axis=1))


def bootstrap_limits(model: Parametric, options: Options, places: list[int], level: float) -> tuple[Floats, Floats]:
    run, change = _Run(model, coverage_of("confidence", level), options), None
    if isinstance(model, LeastSquares):
        change = lambda working: model.predictor.design.shifts.original_coefficients(working)[places]  # noqa: E731
    band = _confidence(run, Statistic(lambda each: _comparable_coefficients(each, model)[places], change))
    run.report()
    return band.lwr, band.upr


def _comparable_coefficients(resample: Model, model: Parametric) -> Floats:
    """Without those whose meaning changed: when the reference level is lost, another takes its place."""
    assert isinstance(resample, Parametric)
    coefficients = resample.coef.to_numpy()
    if resample.rank == model.rank or not (isinstance(resample, Termwise) and isinstance(model, Termwise)):
        return coefficients
    return np.where(
        resample.factorization.entangled(model.factorization.kept)[model.coef_columns], np.nan, coefficients
    )
