"""Several responses, solved on one factorisation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...._support.errors import FormulapiError, listing
from ....design.design import Design
from ....design.first_fit import FirstFit
from ....evaluate.binder import Binder
from ....evaluate.source import MemorySource
from ....formula.deparse import as_expression, deparse
from ....formula.nodes import EMPTY, Call, Formula, Index, Name, Node, Number
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....numerics.linear.triangle import triangle_of
from ....protocols import Responses
from ....tables.values import Matrix
from ..model import LinearModel, tolerance_of

MOST_RESPONSES = 1000


def has_several_responses(frame: Frame) -> bool:
    return isinstance(frame.response, Matrix) and frame.response.values.shape[1] > 1


def fit_responses(call: ModelCall, frame: Frame, design: Design, alone: Callable[..., object]) -> Responses:
    """Each part is the model that a call of `alone` would give."""
    assert isinstance(frame.response, Matrix) and call.formula.response is not None
    binder, calls, frames = Binder(MemorySource(call.table), call.workspace), {}, []
    for (label, node), values in zip(
        _columns(call.formula.response, frame.response), frame.response.values.T, strict=True
    ):
        arguments = {**call.arguments, "formula": deparse(formula := Formula(node, call.formula.predictors))}
        shown = {**call.shown, "formula": as_expression(formula)}
        calls[label] = replace(call, function=alone, arguments=arguments, shown=shown, formula=formula)
        recipe = replace(frame.recipe, response=binder.bind(node), response_label=deparse(node))
        frames.append(replace(frame, recipe=recipe, response=np.ascontiguousarray(values)))
    responses = [each.numeric_response() for each in frames]
    firsts = FirstFit.of_each(design, frame, responses, frame.weights, tolerance_of(call))
    parts = dict(zip(calls, map(LinearModel.refined, calls.values(), frames, firsts), strict=True))
    upper = triangle_of([np.array([part.pearson_residuals for part in parts.values()]).T], len(parts))
    return Responses(call, frame, parts, f'Pick a response with fit["{next(iter(parts))}"].', upper)


def _columns(response: Node, matrix: Matrix) -> list[tuple[str, Node]]:
    """Each column's label, and the code that gives it."""
    count = matrix.values.shape[1]
    if count > MOST_RESPONSES:
        raise FormulapiError(f"The limit is {MOST_RESPONSES:,} responses, not {count:,}. Fit them in batches.")
    if isinstance(response, Call) and response.function == "cbind" and len(response.arguments) == count:
        nodes = [argument.value for argument in response.arguments]
        defaults = [node.text if isinstance(node, Name) else deparse(node) for node in nodes]
    else:
        nodes = [Index(response, "[", (EMPTY, Number(number + 1))) for number in range(count)]
        defaults = [f"Y{number + 1}" for number in range(count)]
    labels = [name or default for name, default in zip(matrix.names or defaults, defaults, strict=True)]
    if len(set(labels)) < count:
        raise FormulapiError(f"The responses {listing(labels)} must differ in name, as in cbind(a = y, b = y + x).")
    return list(zip(labels, nodes, strict=True))
