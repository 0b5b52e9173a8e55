"""Cross-validation of any model: each row is predicted by a fit that did not see it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arguments import random_generator, whole_number
from ...arrays import Floats, Integers
from ...caller import warn
from ...design.relearn import only_rescales, relearned
from ...errors import FormulapiError
from ...progress import progress
from ...protocols import Clustered, LeastSquares, Model, model_of
from ...report.numbers import format_number
from ...report.printout import Part, Printout
from ...tables.pairing import aligned

_MOST_RELEARNED_ROWS = 2000  # beyond this, leaving one row out hardly moves a knot, and lm has a closed form


def assign_folds(model: Model, folds: Any, seed: Any) -> Integers:
    """Each counted row's fold, from a number of folds of nearly equal size, or from the user's own labels."""
    rows = model.frame.counted().rows
    if not np.ndim(folds) and isinstance(model, Clustered):
        count = int((clusters := model.clusters()).max()) + 1
        return random_generator(seed).permutation(count)[clusters] % whole_number("folds", folds, 2, count)
    if not np.ndim(folds):
        return random_generator(seed).permutation(rows.count) % whole_number("folds", folds, 2, rows.count)
    given = np.asarray(
        aligned(
            folds, rows.table_index if len(folds) == len(rows.table_index) else rows.index, "folds", rows.argument_role
        )
    )
    if len(given) == len(rows.table_index) and rows.positions is not None:
        given = given[rows.positions]
    labels = pd.factorize(given)[0] if given.shape == (rows.count,) else np.zeros(1, int)
    if labels.min() < 0 or labels.max() < 1:
        raise FormulapiError("`folds` must be a number, or a label for each row of the data, of two or more kinds.")
    return labels


def fold_fits(model: Model, rows: Integers, labels: Integers) -> Iterator[tuple[Integers, Model | None]]:
    """For each fold, its places in `rows` and the fit to the other rows; None if that failed."""
    for fold in progress(range(labels.max() + 1), "Cross-validation"):
        try:
            other = model.refit(model.frame.take(rows[labels != fold]))
        except FormulapiError:
            other = None
        yield np.flatnonzero(labels == fold), other


def leave_one_out_residuals(model: LeastSquares) -> Floats:
    """Those of a linear model, without refitting; NaN where the other rows cannot predict a row."""
    hat = model.scores().leverages()
    return model.working_residuals / np.where(hat < 1, 1 - hat, np.nan)


def _fold_predictions(
    model: Model, rows: Integers, labels: Integers, everywhere: bool
) -> Iterator[tuple[Integers, Floats]]:
    """For each fold, its places in `rows`, and what is predicted there (or everywhere) with nothing learned from it."""
    for fold in progress(range(labels.max() + 1), "Cross-validation"):
        places = np.flatnonzero(labels == fold)
        wanted = rows if everywhere else rows[places]
        try:
            frame = relearned(model.frame, model.call.workspace, rows[places])
            yield places, model.refit(frame.take(rows[labels != fold])).mean_at(frame.take(wanted))
        except FormulapiError:
            yield places, np.full(len(wanted), np.nan)


def held_out_predictions(model: Model, folds: Any, seed: Any) -> Floats:
    """For each counted row, its prediction without its fold. With `folds` None, each row is a fold."""
    rows = model.frame.counted_rows
    if (
        folds is None
        and isinstance(model, LeastSquares)
        and (len(rows) > _MOST_RELEARNED_ROWS or only_rescales(model.frame, model.predictor.design))
    ):
        return (model.observed(model.frame) - leave_one_out_residuals(model))[rows]
    predictions = np.full(len(rows), np.nan)
    labels = np.arange(len(rows)) if folds is None else assign_folds(model, folds, seed)
    for places, predicted in _fold_predictions(model, rows, labels, everywhere=False):
        predictions[places] = predicted
    return predictions


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Printout):
    """The result of `cross_validate`.

    Attributes
    ----------
    mse, rmse, mae : float
        The held-out errors' mean square, its root, and their mean size, weighted as the fit is.
    predictions, residuals : Series
        For each row; NaN where the other folds could not predict it.

    Examples
    --------
    >>> import formulapi as fp
    >>> len(fp.cross_validate(fp.lm("dist ~ speed", fp.data("cars")), 5, seed=1).residuals)
    50
    """

    folds: int
    mse: float
    mae: float
    predictions: pd.Series
    residuals: pd.Series

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.mse))

    def _parts(self) -> list[Part]:
        kind = "Leave-one-out" if self.folds == len(self.residuals) else f"{self.folds}-fold"
        errors = {"MSE": self.mse, "RMSE": self.rmse, "MAE": self.mae}
        return [
            f"{kind} cross-validation of {self.residuals.count()} rows",
            ",  ".join(f"{name}: {format_number(value, 4)}" for name, value in errors.items()),
        ]


def cross_validate(fit: Any, folds: Any = None, *, seed: Any = None) -> CrossValidation:
    """Estimate a model's error on new rows.

    Parameters
    ----------
    fit : any fit with a formula
        Each fold learns its own knots and scalings, and refits the parameters. Factor levels stay.
    folds : int or array, optional
        The number of random folds, or a fold label for each row of the data. By default one row is left
        out at a time, which for lm needs no refits. For a mixed model, whole groups take the place of rows.
    seed : int, optional
        Makes the folds reproducible.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.cross_validate(fp.lm("dist ~ speed", fp.data("cars")))
    Leave-one-out cross-validation of 50 rows
    MSE: 246.4,  RMSE: 15.7,  MAE: 12.06
    """
    model = model_of(fit, Model, "cross_validate")
    if not model.has_exact_response:
        raise FormulapiError("cross_validate needs exact numbers as responses, not brackets or classes. Compare `aic`.")
    if folds is None and isinstance(model, Clustered):
        folds = int(model.clusters().max()) + 1
    frame = model.frame.counted()
    predictions = held_out_predictions(model, folds, seed)
    residuals = model.observed(frame) - predictions
    known = usable(residuals)
    weights = None if frame.weights is None else frame.weights[known]
    return CrossValidation(
        len(frame) if folds is None else int(assign_folds(model, folds, 0).max()) + 1,
        float(np.average(residuals[known] ** 2, weights=weights)),
        float(np.average(np.abs(residuals[known]), weights=weights)),
        frame.rows.series(predictions),
        frame.rows.series(residuals),
    )


def usable(residuals: Floats) -> np.ndarray:
    """Which held-out residuals exist, with a warning that counts the others."""
    known = ~np.isnan(residuals)
    cause = "a level or column occurs in one fold only, or a refit failed"
    if not known.any():
        raise FormulapiError(f"No row could be predicted from the others: {cause}. Use a simpler model.")
    if not known.all():
        warn(
            f"{np.count_nonzero(~known)} of {len(known)} rows could not be predicted from the others "
            f"and are left out: {cause}."
        )
    return known


def corrected_error(model: Model, labels: Integers, cost: Callable[[Any, Any], float] | None) -> tuple[float, float]:
    """The cross-validated cost, and the same corrected for fitting to fewer rows (Burman 1989)."""
    if isinstance(model, Clustered):
        raise FormulapiError(f"These folds would split the groups of {model.title}. Use cross_validate.")
    cost = cost or (lambda observed, predicted: np.mean((observed - predicted) ** 2))
    observed = model.observed(model.frame)
    raw, correction = 0.0, cost(observed, model.mean_at(model.frame))
    for places, predicted in _fold_predictions(
        model, np.arange(len(observed)), pd.factorize(labels)[0], everywhere=True
    ):
        if np.isnan(predicted).any():
            raise FormulapiError(
                "A fold cannot be predicted from the others. Merge rare levels, or use cross_validate."
            )
        raw += len(places) / len(observed) * cost(observed[places], predicted[places])
        correction -= len(places) / len(observed) * cost(observed, predicted)
    return float(raw), float(raw + correction)
