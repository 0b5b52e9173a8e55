"""The regression whose residuals are tested, from a fit or a formula, and what its variance may depend on."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._support.arrays import Floats
from ..._support.caller import caller_name
from ..._support.errors import FormulapiError
from ...design.coding import make_design
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...design.predictor import LinearPredictor
from ...design.prepare import prepare
from ...design.variables import refuse_misread_numbers, survey
from ...evaluate.binder import Binder
from ...evaluate.expression import Constant
from ...evaluate.source import MemorySource
from ...evaluate.workspace import workspace_of
from ...formula.deparse import deparse
from ...formula.parser import parse_formula
from ...formula.terms import terms_of
from ...frame.assemble import training_frame
from ...frame.call import ModelCall, record, written_out
from ...frame.frame import Frame
from ...frame.recipe import make_recipe
from ...protocols import Regression, Scores, model_of
from ..covariance.row_keys import table_beside


class ResidualRegression(NamedTuple):
    call: ModelCall
    predictor: LinearPredictor
    scores: Scores
    name: str  # as the test prints it


def residual_regression(formula: Any, data: Any, weights: Any, env: None = None, *, purpose: str) -> ResidualRegression:
    if isinstance(formula, str):
        call, name = record(residual_regression, locals()), deparse(parse_formula(formula))
        frame, design = prepare(call)
        first = FirstFit.of(design, frame, frame.numeric_response(), frame.weights)
        predictor = first.predictor()
        scores = Scores.of_regression(predictor, frame, frame.weights, first.left_of(frame.numeric_response()))
    else:
        model = model_of(formula, Regression, purpose)
        if not model.is_linear:
            raise FormulapiError(f"{purpose} tests a linear model, not a glm. Pass a fit from lm, or a formula.")
        if weights is not None:
            raise FormulapiError("`weights` goes with a formula. A fit brings its own: give them to lm.")
        call, predictor, scores = model.call, model.predictor, model.scores()
        name = caller_name(formula, deparse(call.formula))
    rounding = 1e-15 * np.linalg.norm(predictor.factorization.effects)
    if len(scores) == scores.rank or np.linalg.norm(scores.residuals) <= rounding:
        raise FormulapiError("The model fits every row exactly, so there are no residuals to test.")
    return ResidualRegression(call, predictor, scores, name)


def variance_design(call: ModelCall, frame: Frame, varformula: str, data: Any) -> tuple[Frame, Design]:
    """The frame and design of `varformula` in the rows of the model's frame."""
    table, places = table_beside(call, frame.rows, data)
    binder = Binder(MemorySource(table), workspace_of(call.workspace))
    terms = replace(terms_of(written_out(parse_formula(varformula), table)), response=None)
    recipe = replace(make_recipe(binder, terms), subset=Constant(places + 1.0))
    frame = training_frame(recipe, binder.source.reader, binder.index)
    if frame.rows.missing_count:
        raise FormulapiError(
            f"The variance formula is missing in {frame.rows.missing_count:,} of the fit's rows. Refit without them."
        )
    found = survey(frame)
    refuse_misread_numbers(found, recipe.variables)
    return frame, make_design(terms, found, None)


def excess_squares(scores: Scores) -> Floats:
    """The squared residuals over their mean, less 1: the response of the auxiliary regression."""
    squares = np.square(scores.residuals / np.abs(scores.residuals).max())
    return squares / squares.mean() - 1


def variance_score(scores: Scores, frame: Frame, design: Design, studentize: bool) -> tuple[float, int]:
    """Breusch and Pagan's (1979) score statistic, or Koenker's (1981) studentized one, and its degrees of freedom."""
    frame, excess = frame if scores.used is None else frame.take(scores.used), excess_squares(scores)
    found = FirstFit.of(design, replace(frame, offset=None), excess, None).factorization
    if found.rank < 2:
        raise FormulapiError("The test needs an intercept and a predictor for the variance. Give it such a formula.")
    variance = float(np.mean(excess**2)) if studentize else 2.0
    return float(found.effects @ found.effects) / variance if variance else 0.0, found.rank - 1
