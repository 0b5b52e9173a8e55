"""Recomputes a statistic of a fit on resamples: by refitting, or for lm in closed form."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arguments import choose, whole_number
from ..arrays import Floats, Integers
from ..design.blocks import model_matrix
from ..errors import FormulapiError
from ..frame.frame import Frame
from ..inference.diagnostics.influence import leverages
from ..inference.selection.cross_validation import held_out_predictions
from ..progress import progress
from ..protocols import Predictor, is_linear_model
from .held_out import default_folds
from .individuals import drawn_counts, jackknife_counts
from .request import Options

_MOST_RESAMPLES = 1_000_000
_BATCH_NUMBERS = 2**20
_JACKKNIFE_GROUPS = 200


@dataclass(frozen=True, eq=False)
class Statistic:
    """`of` a fit gives NaN where it cannot estimate. For lm, `change` maps changes in the coefficients."""

    of: Callable[[Any], Floats]
    change: Callable[[Floats], Floats] | None = None


def noise_pool(fit: Any) -> Floats:
    """For each counted row, a residual on a common scale that is as large as a new error would be.

    It is NaN where a row determines its own fitted value.
    """
    rows = fit.frame.counted_rows
    observed, scale = fit.observed(fit.frame)[rows], fit.noise_scale(fit.frame)[rows]
    if is_linear_model(fit):
        hat = leverages(fit)[rows]
        pool = fit.working_residuals[rows] / scale / np.sqrt(np.where(hat < 1, 1 - hat, np.nan))
    elif fit.is_flexible:
        pool = (observed - held_out_predictions(fit, default_folds(fit), seed=0)) / scale
    else:
        inflation = np.sqrt(fit.nobs / fit.df_residual) if fit.df_residual > 0 else np.nan
        pool = inflation * (observed - fit.mean_at(fit.frame)[rows]) / scale
    if np.isnan(pool).all():
        raise FormulapiError("The fit passes through every row, so there are no residuals to resample.")
    return pool


def resampling_of(fit: Any, options: Options) -> tuple[str, int]:
    kind = choose("resample", options.resample, ("cases", "residual", "wild"))
    if kind not in fit.resamplings:
        raise FormulapiError(
            f'resample="{kind}" is not valid for {fit.call.function.__name__}. '
            f"Use {' or '.join(map(repr, fit.resamplings))}."
        )
    return kind, whole_number("n_boot", options.n_boot, 2, _MOST_RESAMPLES)


def bootstrap(fit: Predictor, statistic: Statistic, kind: str, count: int, random: np.random.Generator) -> Floats:
    """One row for each resample; all NaN if its fit failed."""
    if (tally := _tally(fit)) is not None:
        return _with_tallies(fit, tally, statistic, drawn_counts(tally, count, random), count)
    size = len(fit.frame.counted_rows)
    if kind == "cases":
        draws = (random.integers(size, size=(batch, size)) for batch in _batch_sizes(fit, statistic, count))
        return _with_counts(fit, statistic, map(_counts, draws), count)
    pool = noise_pool(fit)
    known = pool[~np.isnan(pool)]
    known = known - known.mean() if is_linear_model(fit) else known

    def noise(batch: int) -> Floats:
        if kind == "wild":  # Rademacher signs (Davidson and Flachaire 2008)
            return np.nan_to_num(pool) * (2 * random.integers(2, size=(batch, size)) - 1)
        return known[random.integers(len(known), size=(batch, size))]

    return _with_noise(fit, statistic, map(noise, _batch_sizes(fit, statistic, count)), count)


def jackknife(fit: Predictor, statistic: Statistic, random: np.random.Generator) -> Floats:
    """The statistic without each individual or, if there are many, without each random group of them."""
    if (tally := _tally(fit)) is not None:
        count = min(int(tally.weights_or_ones.sum()), _JACKKNIFE_GROUPS)
        return _with_tallies(fit, tally, statistic, jackknife_counts(tally, count, random), count)
    size = len(fit.frame.counted_rows)
    groups = random.permutation(size) % _JACKKNIFE_GROUPS
    count = min(size, _JACKKNIFE_GROUPS)
    return _with_counts(fit, statistic, ((groups != group)[None].astype(int) for group in range(count)), count)


def _tally(fit: Any) -> Frame | None:
    """With additive noise a weight is a precision. Any other fit declares whether its weights count individuals."""
    return None if fit.has_additive_noise else fit.tally


def _has_closed_form(fit: Any, statistic: Statistic) -> bool:
    return statistic.change is not None and is_linear_model(fit) and fit.rank > 0


def _batch_sizes(fit: Any, statistic: Statistic, count: int) -> Iterator[int]:
    size = 1
    if _has_closed_form(fit, statistic):
        size = max(1, _BATCH_NUMBERS // (max(len(fit.frame), fit.rank) * fit.rank))
    return (min(size, count - start) for start in range(0, count, size))


def _counts(draws: Integers) -> Integers:
    """How often each row was drawn, in each resample."""
    batch, size = draws.shape
    return np.bincount((draws + size * np.arange(batch)[:, None]).ravel(), minlength=draws.size).reshape(batch, size)


def _collected(batches: Iterable[Iterable[Floats]], count: int) -> Floats:
    return np.array(list(progress((row for batch in batches for row in batch), "Bootstrap", count)))


def _refitted(fit: Predictor, frame: Any, statistic: Statistic, original: Floats) -> Floats:
    try:
        return statistic.of(fit.refit(frame))
    except FormulapiError:
        return np.full_like(original, np.nan)


def _with_tallies(fit: Predictor, tally: Frame, statistic: Statistic, draws: Iterable[Integers], count: int) -> Floats:
    original = statistic.of(fit)
    frames = (replace(tally, weights=counts.astype(float)).counted() for counts in draws)
    return _collected(([_refitted(fit, each, statistic, original)] for each in frames), count)


def _with_counts(fit: Any, statistic: Statistic, batches: Iterable[Integers], count: int) -> Floats:
    rows, original = fit.frame.counted_rows, statistic.of(fit)

    def by_refit(counts: Integers) -> Floats:
        return _refitted(fit, fit.frame.take(np.repeat(rows, counts)), statistic, original)

    if statistic.change is None or not _has_closed_form(fit, statistic):
        return _collected((map(by_refit, batch) for batch in batches), count)
    basis, change, residuals = _Orthonormal(fit, rows), statistic.change, fit.deviance_residuals[rows]

    def in_closed_form(batch: Integers) -> Floats:
        # In the fit's orthonormal basis a resample's normal equations are near the identity, so they are safe.
        products, pulls = np.zeros((len(batch), fit.rank, fit.rank)), np.zeros((len(batch), fit.rank))
        for part, block in basis.blocks():
            weighted = batch[:, None, part] * block.T
            products += weighted @ block
            pulls += weighted @ residuals[part]
        is_singular = np.linalg.eigvalsh(products)[:, 0] < 1e-6
        products[is_singular] = np.eye(fit.rank)
        values = original + change(basis.root @ np.linalg.solve(products, pulls[:, :, None])[:, :, 0].T).T
        for place in np.flatnonzero(is_singular):
            values[place] = by_refit(batch[place])
        return values

    return _collected(map(in_closed_form, batches), count)


def _with_noise(fit: Any, statistic: Statistic, batches: Iterable[Floats], count: int) -> Floats:
    rows, original = fit.frame.counted_rows, statistic.of(fit)
    if statistic.change is not None and _has_closed_form(fit, statistic):
        basis, change = _Orthonormal(fit, rows), statistic.change
        pulls = (sum(block.T @ noise[:, part].T for part, block in basis.blocks()) for noise in batches)
        return _collected((original + change(basis.root @ pull).T for pull in pulls), count)
    frame = fit.frame.take(rows)
    mean, scale = fit.mean_at(frame), fit.noise_scale(frame)
    frames = (replace(frame, response=mean + scale * noise) for batch in batches for noise in batch)
    return _collected(([_refitted(fit, each, statistic, original)] for each in frames), count)


class _Orthonormal:
    """The Q of a linear model's weighted QR, in blocks."""

    def __init__(self, fit: Any, rows: Integers) -> None:
        self.frame = fit.frame.take(rows)
        self.matrix = model_matrix(fit.predictor.design, self.frame)
        self.root = fit.predictor.factorization.root

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        for rows, block in self.matrix.weighted_blocks(np.zeros(len(self.frame)), self.frame.weights):
            yield rows, block[:, :-1] @ self.root
