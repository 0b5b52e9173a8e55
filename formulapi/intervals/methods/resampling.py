"""Recomputes a statistic of a fit on resamples: by refitting, or for lm in closed form."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeGuard, get_args

import numpy as np

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ..._support.progress import progress
from ...frame.frame import Frame
from ...inference.selection.folds import held_out_predictions
from ...protocols import LeastSquares, Model, Parametric
from ..frequency_weights import drawn_counts, jackknife_counts
from ..request import Options
from .held_out import default_folds

Resampling = Literal["cases", "residual", "wild"]
_RESAMPLES = 2000
_MOST_RESAMPLES = 1_000_000
_BATCH_NUMBERS = 2**20
_JACKKNIFE_GROUPS = 200


@dataclass(frozen=True, eq=False)
class Statistic:
    """`of` a fit gives NaN where it cannot estimate. For lm, `change` maps changes in the coefficients."""

    of: Callable[[Model], Floats]
    change: Callable[[Floats], Floats] | None = None


def noise_pool(model: Model) -> Floats:
    """For each counted row, a residual on a common scale that is as large as a new error would be.

    Least squares gives the modified residuals of Davison and Hinkley (1997, section 6.2.3), which are NaN where a row
    determines its own fitted value. Other parametric fits are inflated by the root of n / (n - p).
    """
    rows = model.frame.counted_rows
    observed, scale = model.observed(model.frame)[rows], model.noise_scale(model.frame)[rows]
    if isinstance(model, LeastSquares):
        hat = model.scores().leverages()[rows]
        pool = model.working_residuals[rows] / scale / np.sqrt(np.where(hat < 1, 1 - hat, np.nan))
    elif model.is_flexible or not isinstance(model, Parametric):
        pool = (observed - held_out_predictions(model, default_folds(model), seed=0)) / scale
    else:
        inflation = np.sqrt(model.nobs / model.df_residual) if model.df_residual > 0 else np.nan
        pool = inflation * (observed - model.mean_at(model.frame)[rows]) / scale
    if np.isnan(pool).all():
        raise FormulapiError("The fit passes through every row, so there are no residuals to resample.")
    return pool


def resampling_of(model: Model, options: Options) -> tuple[str, int]:
    kind = choose("resample", options.resample, get_args(Resampling))
    if kind not in model.resamplings:
        raise FormulapiError(
            f'resample="{kind}" is not valid for {model.title}. Use {" or ".join(map(repr, model.resamplings))}.'
        )
    return kind, whole_number("n_boot", _RESAMPLES if options.n_boot is None else options.n_boot, 2, _MOST_RESAMPLES)


def bootstrap(model: Model, statistic: Statistic, kind: str, count: int, random: np.random.Generator) -> Floats:
    """One row for each resample; all NaN if its fit failed."""
    if (tally := model.tally()) is not None:
        return _with_tallies(model, tally, statistic, drawn_counts(tally, count, random), count)
    size = len(model.frame.counted_rows)
    if kind == "cases":
        draws = (random.integers(size, size=(batch, size)) for batch in _batch_sizes(model, statistic, count))
        return _with_counts(model, statistic, map(_counts, draws), count)
    pool = noise_pool(model)
    known = pool[~np.isnan(pool)]
    known = known - known.mean() if isinstance(model, LeastSquares) else known

    def noise(batch: int) -> Floats:
        if kind == "wild":  # Rademacher signs (Davidson and Flachaire 2008)
            return np.nan_to_num(pool) * (2 * random.integers(2, size=(batch, size)) - 1)
        return known[random.integers(len(known), size=(batch, size))]

    return _with_noise(model, statistic, map(noise, _batch_sizes(model, statistic, count)), count)


def jackknife(model: Model, statistic: Statistic, random: np.random.Generator) -> Floats:
    """The statistic without each individual or, if there are many, without each random group of them."""
    if (tally := model.tally()) is not None:
        count = min(int(tally.weights_or_ones.sum()), _JACKKNIFE_GROUPS)
        return _with_tallies(model, tally, statistic, jackknife_counts(tally, count, random), count)
    size = len(model.frame.counted_rows)
    groups = random.permutation(size) % _JACKKNIFE_GROUPS
    count = min(size, _JACKKNIFE_GROUPS)
    return _with_counts(model, statistic, ((groups != group)[None].astype(int) for group in range(count)), count)


def _has_closed_form(model: Model, statistic: Statistic) -> TypeGuard[LeastSquares]:
    return statistic.change is not None and isinstance(model, LeastSquares) and model.rank > 0


def _batch_sizes(model: Model, statistic: Statistic, count: int) -> Iterator[int]:
    size = 1
    if _has_closed_form(model, statistic):
        size = max(1, _BATCH_NUMBERS // (max(len(model.frame), model.rank) * model.rank))
    return (min(size, count - start) for start in range(0, count, size))


def _counts(draws: Integers) -> Integers:
    """How often each row was drawn, in each resample."""
    batch, size = draws.shape
    return np.bincount((draws + size * np.arange(batch)[:, None]).ravel(), minlength=draws.size).reshape(batch, size)


def _collected(batches: Iterable[Iterable[Floats]], count: int) -> Floats:
    return np.array(list(progress((row for batch in batches for row in batch), "Bootstrap", count)))


def _refitted(model: Model, frame: Frame, statistic: Statistic, original: Floats) -> Floats:
    try:
        return statistic.of(model.refit(frame))
    except FormulapiError:
        return np.full_like(original, np.nan)


def _with_tallies(model: Model, tally: Frame, statistic: Statistic, draws: Iterable[Integers], count: int) -> Floats:
    original = statistic.of(model)
    frames = (replace(tally, weights=counts.astype(float)).counted() for counts in draws)
    return _collected(([_refitted(model, each, statistic, original)] for each in frames), count)


def _with_counts(model: Model, statistic: Statistic, batches: Iterable[Integers], count: int) -> Floats:
    rows, original = model.frame.counted_rows, statistic.of(model)

    def by_refit(counts: Integers) -> Floats:
        return _refitted(model, model.frame.take(np.repeat(rows, counts)), statistic, original)

    if statistic.change is None or not _has_closed_form(model, statistic):
        return _collected((map(by_refit, batch) for batch in batches), count)
    scores, change, residuals = model.scores(), statistic.change, model.deviance_residuals[rows]

    def in_closed_form(batch: Integers) -> Floats:
        # In the fit's orthonormal basis a resample's normal equations are near the identity, so they are safe.
        products, gradients = np.zeros((len(batch), model.rank, model.rank)), np.zeros((len(batch), model.rank))
        for part, block in scores.placed_columns():
            weighted = batch[:, None, part] * block.T
            products += weighted @ block
            gradients += weighted @ residuals[part]
        is_singular = np.linalg.eigvalsh(products)[:, 0] < 1e-6
        products[is_singular] = np.eye(model.rank)
        values = original + change(scores.whitener @ np.linalg.solve(products, gradients[:, :, None])[:, :, 0].T).T
        for place in np.flatnonzero(is_singular):
            values[place] = by_refit(batch[place])
        return values

    return _collected(map(in_closed_form, batches), count)


def _with_noise(model: Model, statistic: Statistic, batches: Iterable[Floats], count: int) -> Floats:
    rows, original = model.frame.counted_rows, statistic.of(model)
    if statistic.change is not None and _has_closed_form(model, statistic):
        scores, change = model.scores(), statistic.change
        gradients = (sum(block.T @ noise[:, part].T for part, block in scores.placed_columns()) for noise in batches)
        return _collected((original + change(scores.whitener @ each).T for each in gradients), count)
    frame = model.frame.take(rows)
    mean, scale = model.mean_at(frame), model.noise_scale(frame)
    frames = (replace(frame, response=mean + scale * noise) for batch in batches for noise in batch)
    return _collected(([_refitted(model, each, statistic, original)] for each in frames), count)
