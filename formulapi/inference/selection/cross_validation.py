"""Cross-validation of any model: each row is predicted by a fit that did not see it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from ..._support.arrays import Flags, Floats, Integers
from ..._support.errors import FormulapiError, listing
from ..._support.progress import progress
from ...frame.frame import Frame
from ...protocols import Classifier, Clustered, Model, Ranked, model_of
from ...report.numbers import format_number
from ...report.printout import Part, Result
from ...tables.advice import unknown_name
from ..risk.outcomes import counts_by_class, is_binomial
from ..risk.scoring import area_within_folds, class_errors
from .folds import (
    assign_folds,
    fit_without,
    has_closed_form,
    held_out_predictions,
    in_rows,
    means_by,
    predictions_by_folds,
    usable,
)

_RANKED_FOLDS = 10
Split = tuple[Integers, Integers]  # the places of the rows to fit, and of those to predict


@runtime_checkable
class Splitter(Protocol):
    """A scikit-learn splitter, such as `KFold`."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[Split]: ...

    def get_n_splits(self) -> int: ...


def _splits(model: Model, splitter: Splitter, groups: Any) -> list[Split]:
    if isinstance(splitter, type):
        raise FormulapiError(f"`folds` is a class. Make a splitter from it: {splitter.__name__}().")
    frame, table = model.frame.counted(), model.call.table
    if isinstance(groups, str):
        if table is None or groups not in table.names:
            raise unknown_name(groups, table)
        groups = np.asarray(table.column(groups))
    if np.ndim(groups):
        groups = in_rows(groups, frame.rows, "groups")
    if groups is not None and np.shape(groups) != (len(frame),):
        raise FormulapiError("`groups` must be the name of a column, or a label for each row of the data.")
    name, observed = type(splitter).__name__, model.observed(frame)
    response = observed.argmax(axis=1) if isinstance(model, Classifier) else observed
    try:
        splits = list(splitter.split(np.empty((len(frame), 1)), response, groups))
    except (ValueError, TypeError) as error:
        raise FormulapiError(f"{name} cannot split these rows: {error} Change its arguments, or `groups`.") from None
    if not splits or any(np.max(part, initial=0) >= len(frame) for split in splits for part in split):
        raise FormulapiError(
            f"{name} must give splits of the {len(frame):,} rows that the fit used. Make it for those."
        )
    return splits


def _split_predictions(model: Model, splits: list[Split]) -> tuple[Integers, Floats, Integers]:
    """The places that are predicted, in order and as often as they are held out; the predictions; their splits."""
    rows = model.frame.counted_rows
    predictions = [
        means_by(fit_without(model, rows[train], np.delete(rows, train), whole_table=True), model, rows[test])
        for train, test in progress(splits, "Cross-validation")
    ]
    places = np.concatenate([test for _, test in splits])
    order, labels = np.argsort(places, kind="stable"), np.repeat(range(len(splits)), list(map(len, predictions)))
    return places[order], np.concatenate(predictions)[order], labels[order]


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """The result of `cross_validate`.

    Attributes
    ----------
    mse, rmse, mae : float
        The held-out errors' mean square, its root, and their mean size, weighted as the fit is.
    predictions, residuals : Series
        For each row; NaN where the other folds could not predict it. With a splitter, a row appears as often as
        it was held out.
    """

    folds: int
    mse: float
    mae: float
    predictions: pd.Series
    residuals: pd.Series
    splitter: str | None = None

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.mse))

    def _parts(self) -> list[Part]:
        return _report(self.folds, self.residuals, self.splitter, {"MSE": self.mse, "RMSE": self.rmse, "MAE": self.mae})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassScores(Result):
    """How well held-out probabilities predict classes.

    Attributes
    ----------
    log_loss, error_rate : float
        Minus the mean log probability of the observed class, and the share of rows where another was likeliest.
    brier : float
        The mean squared error of the probabilities: of the second of two classes, or summed over more.
    auc : float
        The area under the ROC curve, among rows of the same fold; for more classes, its mean over pairs of them.
        Where single rows or groups are left out, it comes from up to ten folds.
    """

    log_loss: float
    brier: float
    error_rate: float
    auc: float

    @property
    def _scores(self) -> dict[str, float]:
        return {"Log loss": self.log_loss, "Brier score": self.brier, "AUC": self.auc, "Error rate": self.error_rate}


@dataclass(frozen=True, eq=False, repr=False)
class BinomialValidation(ClassScores, CrossValidation):
    """The result of `cross_validate` for a binomial model: the errors of its means, and its `ClassScores`."""

    def _parts(self) -> list[Part]:
        return _report(self.folds, self.residuals, self.splitter, self._scores)


@dataclass(frozen=True, eq=False, repr=False)
class ClassValidation(ClassScores):
    """The result of `cross_validate` for a model of classes: `ClassScores`, and the held-out `predictions`."""

    folds: int
    predictions: pd.DataFrame
    splitter: str | None = None

    def _parts(self) -> list[Part]:
        return _report(self.folds, self.predictions.iloc[:, 0], self.splitter, self._scores)


@dataclass(frozen=True, eq=False, repr=False)
class RankValidation(Result):
    """The result of `cross_validate` for a survival model.

    Attributes
    ----------
    concordance, std_error : float
        Harrell's C among the pairs of rows that were held out together, since other folds have another fit.
    predictions : Series
        The held-out predictions, on the scale of `fitted`.
    """

    folds: int
    concordance: float
    std_error: float
    predictions: pd.Series
    splitter: str | None = None

    def _parts(self) -> list[Part]:
        errors = {"Concordance": self.concordance, "Std. error": self.std_error}
        return _report(self.folds, self.predictions, self.splitter, errors)


def _report(folds: int, held_out: pd.Series, splitter: str | None, errors: dict[str, float]) -> list[Part]:
    kind = "Leave-one-out" if folds == len(held_out) else f"{folds}-fold"
    heading = f"{kind} cross-validation of {held_out.count()} rows"
    if splitter:
        heading = f"Cross-validation by {splitter}: {folds} splits, {held_out.count()} predictions"
    return [heading, ",  ".join(f"{name}: {format_number(value, 4)}" for name, value in errors.items())]


def cross_validate(
    fit: Any, folds: Any = None, *, groups: Any = None, seed: Any = None
) -> CrossValidation | ClassValidation | RankValidation:
    """Estimate a model's error on new rows (Stone 1974).

    Parameters
    ----------
    fit : any fit with a formula
        Each fold learns its own knots, breaks, means and parameters, and repeats a `step`. Factor levels stay.
    folds : int, array or splitter, optional
        The number of random folds, or a fold label for each row of the data. By default one row is left
        out at a time, which for lm needs no refits. For a mixed model, whole groups take the place of rows.
        A survival model gets 10 folds by default, and is judged by its concordance.
        A scikit-learn splitter, such as `TimeSeriesSplit()`, divides the rows that the fit used as it sees fit.
    groups : str or array, optional
        For a splitter such as `GroupKFold()`: a column's name, or a label for each row of the data.
    seed : int, optional
        Makes the folds reproducible.

    Returns
    -------
    CrossValidation, BinomialValidation or ClassValidation
        The last two have the log loss, the Brier score, the AUC and the error rate.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.cross_validate(fp.lm("dist ~ speed", fp.data("cars")))
    Leave-one-out cross-validation of 50 rows
    MSE: 246.4,  RMSE: 15.7,  MAE: 12.06
    """
    model = model_of(fit, Model, "cross_validate")
    if isinstance(model, Classifier):
        if not np.isin(model.counts(), (0, 1)).all() or model.counts().sum(axis=1).max() > 1:
            raise FormulapiError(
                "A row counts several individuals, whom a fold would hold out together. "
                "Fit a row for each, as in data.loc[data.index.repeat(counts)]."
            )
    elif not (model.response.is_exact or isinstance(model, Ranked)):
        raise FormulapiError(f"cross_validate needs exact numbers, not {model.response.described}. Compare `aic`.")
    if not (isinstance(folds, Splitter) or np.ndim(folds)) and model.has_repeated_rows:
        raise FormulapiError(
            "These weights may count individuals, whom a fold would hold out together. Fit a row for each, as in "
            "data.loc[data.index.repeat(counts)]; or if each row was sampled whole, give `folds` a label for each."
        )
    _refuse_lost_rows(model)
    frame, splitter, is_one_out = model.frame.counted(), None, folds is None
    if isinstance(folds, Splitter):
        if seed is not None:
            raise FormulapiError("A splitter draws its own folds. Give it a `random_state`, and leave out `seed`.")
        splits = _splits(model, folds, groups)
        places, predictions, labels = _split_predictions(model, splits)
        frame = frame if np.array_equal(places, np.arange(len(frame))) else frame.take(places)
        count, splitter = len(splits), type(folds).__name__
    elif groups is not None:
        raise FormulapiError("`groups` goes with a splitter such as GroupKFold(). Or pass the labels as `folds`.")
    else:
        if folds is None and isinstance(model, Clustered | Ranked):
            units = int(model.clusters().max()) + 1 if isinstance(model, Clustered) else len(frame)
            folds = min(units, _RANKED_FOLDS) if isinstance(model, Ranked) else units
        if folds is None:
            labels, predictions = np.arange(len(frame)), held_out_predictions(model, None, seed, whole_table=True)
        else:
            labels = assign_folds(model, folds, seed)
            predictions = predictions_by_folds(model, labels, whole_table=True)
        count = int(labels.max()) + 1
    is_one_out |= count == len(frame) == len(model.frame.counted_rows) and splitter in (None, "LeaveOneOut")
    if isinstance(model, Classifier):
        scores = _class_scores(
            model, frame, predictions, usable(predictions.sum(axis=1)), None if is_one_out else labels
        )
        return ClassValidation(count, frame.rows.table(predictions, list(model.levels)), splitter, **scores)
    if isinstance(model, Ranked):
        rows = np.flatnonzero(usable(predictions))
        concordance, error = model.held_out_concordance(frame.take(rows), predictions[rows], labels[rows])
        if np.isnan(concordance):
            raise FormulapiError("No fold holds two rows whose order is known. Ask for fewer folds.")
        return RankValidation(count, concordance, error, frame.rows.series(predictions), splitter)
    residuals = model.observed(frame) - predictions
    known = usable(residuals)
    weights = None if frame.weights is None else frame.weights[known]
    errors = (
        count,
        float(np.average(residuals[known] ** 2, weights=weights)),
        float(np.average(np.abs(residuals[known]), weights=weights)),
        frame.rows.series(predictions),
        frame.rows.series(residuals),
        splitter,
    )
    if not is_binomial(model):
        return CrossValidation(*errors)
    return BinomialValidation(
        *errors, **_class_scores(model, frame, predictions, known, None if is_one_out else labels)
    )


def _refuse_lost_rows(model: Model) -> None:
    learned = model.frame.recipe.learned.keys() - {model.frame.recipe.response_label}
    if model.frame.lacks_rows and learned and not has_closed_form(model):
        raise FormulapiError(
            f"{listing(sorted(learned))} learned from rows that the fit left out, and a stored fit does not keep "
            "those. Cross-validate fit.update(data=...)."
        )


def _class_scores(
    model: Model, frame: Frame, predictions: Floats, known: Flags, labels: Integers | None
) -> dict[str, Any]:
    """Without `labels` no fold has pairs to rank, so the AUC gets folds of its own, with like shares of each class."""
    counts = counts_by_class(model, frame)
    log_loss, brier, error_rate = class_errors(counts[known], _by_class(predictions[known]))
    if labels is None:
        if isinstance(model, Clustered):
            labels = assign_folds(model, min(_RANKED_FOLDS, int(model.clusters().max()) + 1), 0)
        else:
            order = np.lexsort((np.random.default_rng(0).random(len(frame)), counts.argmax(axis=1)))
            labels = np.argsort(order) % np.clip(np.count_nonzero(counts, axis=0).min(), 2, _RANKED_FOLDS)
        predictions = predictions_by_folds(model, labels, whole_table=True)
        known = ~np.isnan(_by_class(predictions)[:, 0])
    area = area_within_folds(counts[known], _by_class(predictions[known]), labels[known]) if known.any() else np.nan
    return {"log_loss": log_loss, "brier": brier, "error_rate": error_rate, "auc": area}


def _by_class(predictions: Floats) -> Floats:
    return predictions if predictions.ndim == 2 else np.column_stack([1 - predictions, predictions])


def corrected_error(model: Model, labels: Integers, cost: Callable[[Any, Any], float] | None) -> tuple[float, float]:
    """The cross-validated cost, and the same corrected for fitting to fewer rows (Burman 1989)."""
    if isinstance(model, Ranked):
        raise FormulapiError(
            f"{model.title} has no errors to average. Use cross_validate, which gives the concordance."
        )
    if isinstance(model, Clustered):
        raise FormulapiError(f"These folds would split the groups of {model.title}. Use cross_validate.")
    cost = cost or (lambda observed, predicted: np.mean((observed - predicted) ** 2))
    _refuse_lost_rows(model)
    observed = model.observed(model.frame)
    rows = np.arange(len(observed))
    raw, correction = 0.0, cost(observed, model.mean_at(model.frame))
    for label in progress(pd.unique(labels).tolist(), "Cross-validation"):
        places = rows[labels == label]
        fold = fit_without(model, rows[labels != label], places, whole_table=True)
        if np.isnan(predicted := means_by(fold, model, rows)).any():
            raise FormulapiError(
                "A fold cannot be predicted from the others. Merge rare levels, or use cross_validate."
            )
        raw += len(places) / len(observed) * cost(observed[places], predicted[places])
        correction -= len(places) / len(observed) * cost(observed, predicted)
    return float(raw), float(raw + correction)
