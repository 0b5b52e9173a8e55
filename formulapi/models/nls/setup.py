"""The frame, the curve and the starting values of a call of `nls`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..._support.arguments import named_key
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...design.prepare import Reading
from ...evaluate.binder import Binder
from ...evaluate.source import MemorySource
from ...formula.deparse import deparse
from ...formula.nodes import Call, Index, Name, Node, names_in, walk
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.differences import Bounds, Function
from ...tables.values import Matrix, numbers, vector
from .arguments import bounds_of, coefficient_names, starting_values
from .curve import Curve, CurveBinder, parameters_sized, quietly, self_starting_arguments
from .solver.self_start import SELF_STARTING

READING = Reading(has_terms=False)


@dataclass(frozen=True, eq=False)
class CurveShape:
    """A curve with the names, bounds and starting values of its parameters."""

    curve: Curve
    names: tuple[str, ...]
    bounds: Bounds
    start: Floats

    def weighted(self, frame: Frame) -> tuple[Function, Floats]:
        """The curve and the response times the roots of the weights, without the rows of weight zero."""
        frame = frame.counted()
        function, response = self.curve.on(frame), frame.numeric_response()
        if frame.weights is None:
            return function, response
        roots = np.sqrt(frame.weights)
        return lambda parameters: roots * function(parameters), roots * response


def set_up(call: ModelCall, is_partly_linear: bool) -> tuple[Frame, CurveShape, Floats]:
    given, right = call.arguments["start"], call.formula.predictors
    self_starting = _self_starting(call) if given is None else None
    starts: dict[str, Floats]
    if self_starting:
        starts = dict.fromkeys(self_starting[2], np.ones(1))
    else:
        starts = _guessed_starts(call) if given is None else starting_values(given)
        starts = {named_key(key, names_in(right), starts): values for key, values in starts.items()}
    _check_names(call, starts)
    sizes = {name: len(values) for name, values in starts.items()}
    binder = CurveBinder(MemorySource(call.table), call.workspace, parameters_sized(sizes))
    curve = binder.curve(right)
    frame = _frame_of(call, binder, curve)
    counted = frame.counted()
    curve, names, start = curve.with_levels_of(frame), coefficient_names(sizes), np.concatenate([*starts.values()])
    if self_starting:
        start = _self_start(self_starting[0], [binder.curve(node) for node in self_starting[1]], counted)
    if is_partly_linear:
        linear_names, linear_start = _linear_part(curve, counted, start)
        curve = curve.times(parameters_sized({"": len(start), ".lin": len(linear_start)})[".lin"])
        names, start = names + linear_names, np.append(start, linear_start)
    bounds = bounds_of(call.arguments["lower"], call.arguments["upper"], sizes, names)
    inside = np.clip(start, *bounds)
    if given is not None and (outside := [name for name in np.array(names)[inside != start] if name[:4] != ".lin"]):
        raise FormulapiError(f"The start of {listing(outside)} lies outside `lower` and `upper`. Start inside them.")
    return frame, CurveShape(curve, tuple(names), bounds, inside), inside


def _frame_of(call: ModelCall, binder: Binder, curve: Curve) -> Frame:
    """The frame of the bare columns: as in R, a row is missing only if one of them is."""
    plain = Binder(binder.source, call.workspace)  # in `subset` and `weights`, no name is a parameter
    plain.index = binder.index
    frame = READING.frame(call, plain, curve.columns())
    learned = {**frame.recipe.learned, **({curve.label: call.formula.predictors} if binder.lessons else {})}
    return replace(frame, recipe=replace(frame.recipe, learned=learned))


def _self_starting(call: ModelCall) -> tuple[str, list[Node], list[str]] | None:
    """The model's name, its inputs and its parameters, if the right side is one self-starting model."""
    right = call.formula.predictors
    if not isinstance(right, Call) or right.function not in SELF_STARTING or call.workspace.function(right.function):
        return None
    arguments, count = self_starting_arguments(right), SELF_STARTING[right.function].input_count
    names = [node.text for node in arguments[count:] if isinstance(node, Name)]
    in_inputs = {name for node in arguments[:count] for name in names_in(node)}
    if len(set(names) - in_inputs) < len(arguments) - count:
        raise FormulapiError(
            f"{right.function} starts itself only if each of its parameters is a name of its own, "
            f"unlike in `{deparse(right)}`. Pass `start`."
        )
    return right.function, arguments[:count], names


def _unknown_names(call: ModelCall, known: Mapping[str, Floats]) -> dict[str, FormulapiError]:
    binder, right = Binder(MemorySource(call.table), call.workspace), call.formula.predictors
    tables = [node.target for node in walk(right) if isinstance(node, Index)]
    unknown = {}
    for name in names_in(right):
        is_column = call.table is not None and name in call.table.keys
        if name in known or is_column or call.workspace.variable(name) is not None:
            continue
        try:
            binder.bind(Name(name))
        except FormulapiError as error:
            if Name(name) in tables and not known:
                raise FormulapiError(f"`{name}` has a subscript, so `start` must give its values.") from None
            unknown[name] = error
    return unknown


def _guessed_starts(call: ModelCall) -> dict[str, Floats]:
    if not (names := list(_unknown_names(call, {}))):
        raise FormulapiError(
            "The formula has no parameters: every name in it is a column or a variable of yours. "
            'Write them out and name them in `start`, as in nls("y ~ a * x^b", data, {"a": 1, "b": 1}).'
        )
    warn(f"No starting values were given, so {listing(names, 12)} start at 1. Pass `start` to choose them.")
    return dict.fromkeys(names, np.ones(1))


def _check_names(call: ModelCall, starts: Mapping[str, Floats]) -> None:
    if left := [name for name in names_in(call.formula.response) if name in starts]:
        raise FormulapiError(
            f"The response holds the parameter {listing(left)}. Rename the parameter, or write the residual "
            "as a one-sided formula: ~ left - right."
        )
    for name, error in _unknown_names(call, starts).items():
        raise FormulapiError(f"{error} If `{name}` is a parameter, add it to `start`.")
    if unused := [name for name in starts if name not in names_in(call.formula.predictors)]:
        raise FormulapiError(f"`start` names {listing(unused)}, which the formula does not use. Leave it out.")


def _self_start(name: str, inputs: list[Curve], frame: Frame) -> Floats:
    weights = frame.weights_or_ones
    with quietly():
        values = [each.on(frame)(np.zeros(0)) for each in inputs]
    start = SELF_STARTING[name].start(values, frame.numeric_response(), weights)
    if start is None:
        raise FormulapiError(
            f"{name} found no starting values: `{inputs[-1].label}` must vary, over values at which the curve "
            "is defined. Check it, or pass `start`."
        )
    return start


def _linear_part(curve: Curve, frame: Frame, start: Floats) -> tuple[list[str], Floats]:
    """The names and the least squares values of the coefficients of the curve's columns."""
    value = curve.value_on(frame, start)
    columns = numbers(value) if isinstance(value, Matrix) else vector(value)[:, None]
    headers = (value.names if isinstance(value, Matrix) else None) or [""] * columns.shape[1]
    names = [f".lin.{header}" if header else f".lin{j}" for j, header in enumerate(headers, 1)]
    roots = np.sqrt(frame.weights_or_ones)
    # Values that are not finite are reported when the search starts.
    columns = np.where(np.isfinite(columns), columns, 0) * roots[:, None]
    solved = np.linalg.lstsq(columns, frame.numeric_response() * roots, rcond=None)[0]
    return [".lin"] if names == [".lin1"] else names, solved
