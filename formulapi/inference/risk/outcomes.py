"""Binary outcomes beside their predicted probabilities, from a fit or from two vectors."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...evaluate.expression import columns_in
from ...frame.assemble import new_frame
from ...frame.frame import Frame
from ...numerics.irls.distributions import Binomial
from ...protocols import Classifier, Fitted, Model, model_of
from ...structures.class_responses import class_counts
from ...structures.responses import Counts
from ...tables.columns import as_array
from ...tables.decode import decode
from ...tables.levels import as_factor, codes_in
from ...tables.pairing import aligned
from ...tables.values import Factor, Matrix, is_missing, numbers, take


class Outcomes(NamedTuple):
    """For each row, its prediction and how many of its individuals had the outcome or did not."""

    predicted: Floats
    cases: Floats
    controls: Floats
    source: str  # for the printout


def is_binomial(model: Model) -> bool:
    return isinstance(model.response, Counts) and isinstance(model.response.family.distribution, Binomial)


def counts_by_class(model: Model, frame: Frame) -> Floats:
    """The individuals of each class in each row, of a classifier or a binomial model."""
    if isinstance(model, Classifier):
        return class_counts(frame, model.levels) * frame.weights_or_ones[:, None]
    shares = model.observed(frame)
    return np.column_stack([1 - shares, shares]) * frame.weights_or_ones[:, None]


def outcomes_of(first: Any, second: Any, purpose: str) -> Outcomes:
    """Of a fit and perhaps new rows, or of outcomes and predictions."""
    found = _of_fit(first, second, purpose) if isinstance(first, Fitted) else _of_vectors(first, second, purpose)
    is_used = ~np.isnan(found.predicted) & (found.cases + found.controls > 0)
    predicted, cases, controls = (each[is_used] for each in found[:3])
    if not np.allclose([cases, controls], np.rint([cases, controls]), rtol=0, atol=1e-6):
        raise FormulapiError(
            f"{purpose} counts individuals, but these weights do not give whole numbers of them. For unweighted "
            "rows, pass the outcomes and the predictions in place of the fit."
        )
    if min(cases.sum(), controls.sum()) < 1.5:
        raise FormulapiError(f"{purpose} needs at least two rows with the outcome, and two without it.")
    return Outcomes(predicted, np.rint(cases), np.rint(controls), found.source)


def _of_fit(fit: Fitted, newdata: Any, purpose: str) -> Outcomes:
    model_of(fit, Model, purpose)
    model = model_of(fit._predicting(), Model, purpose)
    if not (len(model.levels) == 2 if isinstance(model, Classifier) else is_binomial(model)):
        raise FormulapiError(
            f"{purpose} needs a binomial fit, or one of two classes. For one class against the others, pass the "
            "outcomes and the predictions in place of the fit."
        )
    frame, source = model.frame, "in the fitted rows, which flatter the model"
    if newdata is not None:
        recipe, source = model.recipe_for(None), "in new rows"
        if recipe.weights is not None and "(weights)" in (each.name for each in columns_in(recipe.weights)):
            raise FormulapiError("The fit's weights are an array, so new rows have none. Fit with a column's name.")
        frame = new_frame(recipe, newdata, with_response=True, weights=recipe.weights)
        if isinstance(model, Classifier) and not isinstance(frame.response, Matrix | None):
            codes_in(frame.response, model.levels, recipe.response_label)  # refuses a class that would be left out
    (controls, cases), predicted = counts_by_class(model, frame).T, model.mean_at(frame)
    return Outcomes(predicted[:, 1] if predicted.ndim == 2 else predicted, cases, controls, source)


def _of_vectors(outcomes: Any, predictions: Any, purpose: str) -> Outcomes:
    if np.ndim(outcomes) != 1 or np.shape(outcomes) != np.shape(predictions):
        raise FormulapiError(f"{purpose} takes a fit, or the outcomes and their predictions as vectors of one length.")
    if isinstance(outcomes, pd.Series):
        predictions = aligned(predictions, outcomes.index, "newdata")
    observed, predicted = (decode(as_array(each)) for each in (outcomes, predictions))
    classes = as_factor(take(observed, rows := np.flatnonzero(~is_missing(observed))))
    if len(levels := classes.in_order()) != 2 or isinstance(predicted, Factor | Matrix):
        raise FormulapiError(
            f"{purpose} needs outcomes of two kinds and then numbers, but the outcomes are {listing(levels)}."
        )
    cases = codes_in(classes, levels, None) * 1.0
    return Outcomes(numbers(predicted)[rows], cases, 1 - cases, f"where a case is {listing(levels[1:])}")
