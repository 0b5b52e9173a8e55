"""The choice of a penalty by cross-validation."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.caller import silenced
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.relearn import Relearned, to_relearn
from ...frame.frame import Frame
from ...inference.selection.folds import assign_folds, positions_without
from ...numerics.linear.blocks import array_matrix
from .measures import areas, losses, measure_of
from .model import PenalisedModel, path_of, solved

_LEAST_FOLD = 3  # rows; with fewer, the standard error comes from the rows and not from the folds
_LEAST_AUC_FOLD = 10


@dataclass(frozen=True, eq=False, repr=False)
class ChosenModel(PenalisedModel):
    """A model whose penalty was chosen by the one-standard-error rule (Breiman et al. 1984, section 3.4.3)."""

    errors: Floats
    spreads: Floats
    chosen: dict[str, int]  # places on the path
    plain_function: Callable[..., object]  # which fits without choosing

    @classmethod
    def of(
        cls, model: PenalisedModel, labels: Integers, plain: Callable[..., object], seen: Integers | None = None
    ) -> Self:
        """`labels` are the counted rows' folds. The formula may learn from the table's rows `seen`; by default, all."""
        errors, spreads = _errors(model, labels, seen)
        misfit = -errors if _measure(model) == "auc" else errors
        least = int(misfit.argmin())
        chosen = {"lambda.min": least, "lambda.1se": int(np.argmax(misfit <= misfit[least] + spreads[least]))}
        model = model.at(float(model.path.penalties[chosen["lambda.1se"]]))
        return cls(**vars(model), errors=errors, spreads=spreads, chosen=chosen, plain_function=plain)

    def fold_fit(self, frame: Frame, seen: Integers) -> Self:
        """The penalty is chosen afresh, by nested cross-validation (Varma and Simon 2006)."""
        arguments = self.call.arguments
        path = solved(self.call, self.outcome, frame, self.design, arguments["lambda_"])
        model = PenalisedModel(self.call, frame, self.design, path, self.penalty, self.coefficients, self.outcome)
        folds: Any = min(arguments["nfolds"], frame.weighted_count)
        if arguments["foldid"] is not None:
            rows, folds = self.frame.counted().rows, np.zeros(len(frame.rows.table_index), int)
            folds[rows.take(np.arange(rows.count)).positions] = assign_folds(self, arguments["foldid"], None)
        return self.of(model, assign_folds(model, folds, 0), self.plain_function, seen)

    @property
    def plain(self) -> PenalisedModel:
        """The model as `plain_function` would have made it."""
        call, known = self.call, inspect.signature(self.plain_function).parameters
        arguments, shown = (
            {name: each[name] for name in each if name in known} for each in (call.arguments, call.shown)
        )
        call = replace(call, function=self.plain_function, arguments=arguments, shown=shown)
        return PenalisedModel(call, self.frame, self.design, self.path, self.penalty, self.coefficients, self.outcome)


def _measure(model: PenalisedModel) -> str:
    return measure_of(model.outcome, model.call.arguments["type_measure"])[0]


def _errors(model: PenalisedModel, labels: Integers, seen: Integers | None) -> tuple[Floats, Floats]:
    """Each penalty's mean error and its standard error. As in R, a fold has its own path, which is interpolated."""
    frame, outcome, measure, found, weights = model.frame.counted(), model.outcome, _measure(model), [], []
    whole, count = model_matrix(model.design, frame).dense(), labels.max() + 1
    is_grouped = len(frame) >= _LEAST_FOLD * count
    if measure == "auc" and len(frame) < _LEAST_AUC_FOLD * count:
        raise FormulapiError(
            f'An AUC needs {_LEAST_AUC_FOLD} rows a fold. Use fewer folds, or type_measure="deviance".'
        )
    for fold in range(count):
        is_own = labels == fold
        if to_relearn(model.frame):
            frame, known = _relearned(model, model.frame.counted_rows[is_own], seen)
            whole, is_own = model_matrix(model.design, frame).dense(), is_own[known]
        if not is_own.any():
            raise FormulapiError("What the formula learns from the other folds is undefined in one. Use other folds.")
        others, own = frame.take(np.flatnonzero(~is_own)), frame.take(np.flatnonzero(is_own))
        matrix = replace(array_matrix(whole.T.compress(~is_own, axis=1).T), has_intercept=model.design.has_intercept)
        path = path_of(model.call, outcome, others, matrix, model.call.arguments["lambda_"])
        links = whole[is_own] @ path.between(model.path.penalties)
        links += 0 if own.offset is None else own.offset[:, None]
        if measure == "auc":
            found.append(areas(outcome.observed(own), own.weights_or_ones, links)[None])
        else:
            missed = losses(measure, outcome, outcome.observed(own), links)
            found.append(np.average(missed, 0, own.weights)[None] if is_grouped else missed)
        weights.append(own.weights_or_ones.sum(keepdims=True) if is_grouped else own.weights_or_ones)
    table, shares = np.concatenate(found), np.concatenate(weights)
    if (is_known := ~np.isnan(table[:, 0])).sum() < 2:
        raise FormulapiError('Too few folds have both outcomes for an AUC. Use type_measure="deviance".')
    table, shares = table[is_known], shares[is_known]
    means = np.average(table, 0, shares)
    return means, np.sqrt(np.average((table - means) ** 2, 0, shares) / (len(table) - 1))


def _relearned(model: PenalisedModel, held_out: Integers, seen: Integers | None) -> tuple[Frame, Integers]:
    teaching = positions_without(model, held_out, whole_table=True)
    teaching = teaching if seen is None else np.intersect1d(teaching, seen)
    with silenced():
        return Relearned.of(model.frame, model.call.workspace, teaching).applied(model.frame.counted())
