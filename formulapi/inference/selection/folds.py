"""Folds, and fits that learned nothing from a fold: no parameters, knots, means or choice of terms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from ..._support.arguments import random_generator, whole_number
from ..._support.arrays import Floats, Integers
from ..._support.caller import silenced, warn
from ..._support.errors import FormulapiError
from ..._support.progress import progress
from ...design.relearn import Relearned, only_rescales, to_relearn
from ...frame.frame import Frame
from ...frame.rows import Rows
from ...protocols import Classifier, Clustered, LeastSquares, Model, TermSubsets
from ...tables.pairing import aligned

if TYPE_CHECKING:
    from .stepwise import Search

_MOST_SEARCHES = 100
_MOST_REFITS = 2000  # of an lm, one for each row; beyond this, the formula is relearned for groups of rows
_RELEARNED_GROUPS = 20


def in_rows(labels: Any, rows: Rows, name: str) -> np.ndarray:
    """Labels for the rows in use, from those for them or for the whole table."""
    index = rows.table_index if len(labels) == len(rows.table_index) else rows.index
    given = np.asarray(aligned(labels, index, name, rows.argument_role))
    return given[rows.positions] if len(given) == len(rows.table_index) and rows.positions is not None else given


def assign_folds(model: Model, folds: Any, seed: Any) -> Integers:
    """Each counted row's fold, from a number of folds of nearly equal size, or from the user's own labels."""
    rows = model.frame.counted().rows
    if not np.ndim(folds) and isinstance(model, Clustered):
        count = int((clusters := model.clusters()).max()) + 1
        if count < 2 or (isinstance(folds, int) and folds > count):
            raise FormulapiError(
                f"Folds keep the groups of {model.title} whole, and there are only {count}. "
                "Ask for fewer folds, or pass a label for each row as `folds`."
            )
        return random_generator(seed).permutation(count)[clusters] % whole_number("folds", folds, 2, count)
    if not np.ndim(folds):
        return random_generator(seed).permutation(rows.count) % whole_number("folds", folds, 2, rows.count)
    given = in_rows(folds, rows, "folds")
    labels = pd.factorize(given)[0] if given.shape == (rows.count,) else np.zeros(1, int)
    if labels.min() < 0 or labels.max() < 1:
        raise FormulapiError("`folds` must be a number, or a label for each row of the data, of two or more kinds.")
    return labels


@dataclass(frozen=True, eq=False)
class Fold:
    """A model's fit without some rows."""

    model: Model
    relearned: Relearned

    def at(self, frame: Frame, compute: Callable[[Model, Frame], Floats]) -> Floats:
        """What `compute` gives for each row of a frame; NaN where the fold's variables are undefined."""
        with silenced():
            defined, places = self.relearned.applied(frame)
        found = compute(self.model, defined)
        padded = np.full((len(frame), *found.shape[1:]), np.nan)
        padded[places] = found
        return padded

    def at_rows(self, rows: Integers, compute: Callable[[Model, Frame], Floats]) -> Floats:
        """`at` for some of the fitted rows, which have every variable that the fold may have chosen."""
        return self.at(self.relearned.fitted.take(rows), compute)


def search_behind(model: Model) -> "Search | None":
    """The stepwise search that chose the model's terms."""
    if (search := model.call.search) and search.obstacle:
        raise FormulapiError(
            f"`step` chose these terms with every row in view, and no fold can repeat the search: {search.obstacle}. "
            "Search again without that, give an interval `calibration` rows, or take the formula as given with "
            "fit.update()."
        )
    return cast("Search | None", search) if isinstance(model, TermSubsets) else None


def positions_without(model: Model, held_out: Integers, whole_table: bool = False) -> Integers:
    """The table's rows that teach a fold: those in use or, as for the fit itself, all; less the frame's `held_out`."""
    rows = model.frame.rows
    is_seen = np.full(len(rows.table_index), whole_table)
    is_seen[rows.positions if rows.positions is not None else slice(None)] = True
    is_seen[rows.take(held_out).positions] = False
    return np.flatnonzero(is_seen)


def fit_without(model: Model, train: Integers, held_out: Integers, whole_table: bool = False) -> Fold | None:
    """The fit to the frame's rows `train`; None if that failed."""
    search = search_behind(model)
    whole = model.frame if search is None else search.frame
    to_relearn(whole)  # what no fold can learn is refused
    seen = positions_without(model, held_out, whole_table)
    try:
        with silenced():
            relearned = Relearned.of(whole, (search or model).call.workspace, seen)
            frame, _ = relearned.applied(whole.take(train))
            if search is not None:
                model = search.repeated(relearned.applied(whole.take(np.setdiff1d(train, held_out)))[0])
        return Fold(model.fold_fit(frame, seen), relearned)
    except FormulapiError:
        return None


def fold_fits(model: Model, labels: Integers, whole_table: bool = False) -> Iterator[tuple[Integers, Fold | None]]:
    """For each fold, its places among the counted rows, and the fit to the others."""
    rows = model.frame.counted_rows
    for fold in progress(range(labels.max() + 1), "Cross-validation"):
        places = np.flatnonzero(labels == fold)
        yield places, fit_without(model, rows[labels != fold], rows[places], whole_table)


def means_by(fold: Fold | None, model: Model, rows: Integers) -> Floats:
    """The fold's predictions for some rows of the model's frame, or NaN."""
    try:
        if fold is not None:
            return fold.at_rows(rows, lambda other, frame: other.mean_at(frame))
    except FormulapiError:
        pass
    return np.full((len(rows), len(model.levels)) if isinstance(model, Classifier) else len(rows), np.nan)


def has_closed_form(model: Model) -> bool:
    """Whether one row can be left out with no refit."""
    is_given = model.call.search is None
    return is_given and isinstance(model, LeastSquares) and only_rescales(model.frame, model.predictor.design)


def leave_one_out_residuals(model: LeastSquares) -> Floats:
    """The PRESS residuals (Allen 1974) of fixed columns; NaN where the other rows cannot predict a row."""
    hat = model.scores().leverages()
    return model.working_residuals / np.where(hat < 1, 1 - hat, np.nan)


def _leave_one_out_by_groups(model: LeastSquares, whole_table: bool) -> Floats:
    """Residuals with each row left out of the coefficients, and its whole group out of all else that is learned."""
    rows, residuals = model.frame.counted_rows, np.full(len(model.frame), np.nan)
    labels = assign_folds(model, _RELEARNED_GROUPS, 0)
    for group in progress(range(_RELEARNED_GROUPS), "Cross-validation"):
        own = rows[labels == group]
        if (fold := fit_without(model, rows, own, whole_table)) is not None:
            found = fold.at_rows(rows, lambda other, _: leave_one_out_residuals(cast(LeastSquares, other)))
            residuals[own] = found[labels == group]
    lost = np.flatnonzero(np.isnan(residuals[rows]))  # as when all rows of a level fell in one group
    for place in lost.tolist() if len(lost) <= _MOST_REFITS else ():
        own = rows[[place]]
        fold = fit_without(model, np.delete(rows, place), own, whole_table)
        residuals[own] = model.observed(model.frame.take(own)) - means_by(fold, model, own)
    return residuals


def held_out_predictions(model: Model, folds: Any, seed: Any, whole_table: bool = False) -> Floats:
    """For each counted row, its prediction without its fold. With `folds` None, each row is a fold."""
    rows = model.frame.counted_rows
    if folds is None and isinstance(model, LeastSquares):
        if has_closed_form(model):
            return (model.observed(model.frame) - leave_one_out_residuals(model))[rows]
        if len(rows) > (_MOST_REFITS if model.call.search is None else _MOST_SEARCHES):
            return (model.observed(model.frame) - _leave_one_out_by_groups(model, whole_table))[rows]
    labels = np.arange(len(rows)) if folds is None else assign_folds(model, folds, seed)
    return predictions_by_folds(model, labels, whole_table)


def predictions_by_folds(model: Model, labels: Integers, whole_table: bool = False) -> Floats:
    rows = model.frame.counted_rows
    predictions = means_by(None, model, rows)
    for places, fold in fold_fits(model, labels, whole_table):
        predictions[places] = means_by(fold, model, rows[places])
    return predictions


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
