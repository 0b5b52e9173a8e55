"""The right side of a nonlinear formula: an expression in columns and parameters."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.caller import silenced
from ..._support.errors import BadValueError, FormulapiError, listing
from ...design.relearn import fold_source
from ...evaluate.binder import Binder
from ...evaluate.expression import Apply, Bound, Column, blamed_on, columns_in, evaluate, transform
from ...evaluate.functions import AT_FIT_TIME
from ...evaluate.functions.foreign import Foreign, holds_in_parts, telling_rows
from ...evaluate.functions.operators import elementwise
from ...evaluate.functions.parameters import match_arguments
from ...evaluate.source import Source
from ...evaluate.workspace import Workspace
from ...formula.deparse import deparse
from ...formula.nodes import Call, Chain, Index, Name, Node, names_in
from ...frame.frame import Frame
from ...tables.levels import codes_in
from ...tables.values import Factor, Value, numbers, stretched, vector
from .solver.self_start import SELF_STARTING

_REMEMBERED = 3  # values of each part of a curve: at a point, and on both sides of it


@dataclass(frozen=True, eq=False)
class Parameter(Column):
    """A name whose values are some places of the vector that is estimated."""

    places: slice = field(default_factory=lambda: slice(0))

    @property
    def size(self) -> int:
        return int(self.places.stop - self.places.start)


@dataclass(frozen=True, eq=False)
class Curve:
    bound: Bound
    label: str
    calls_foreign: bool = False

    def columns(self) -> dict[str, Bound]:
        return {column.name: column for column in columns_in(self.bound) if not isinstance(column, Parameter)}

    def with_levels_of(self, frame: Frame) -> "Curve":
        """The curve with the levels of its subscripts, as in `a[g]`, frozen."""
        with blamed_on(self.label):
            return replace(self, bound=_with_levels(self.bound, frame))

    def times(self, coefficients: Parameter) -> "Curve":
        """The curve that combines the columns of this one linearly."""
        return replace(self, bound=Apply("nls.combine", (self.bound, coefficients)))

    def relearned(self, frame: Frame, workspace: Workspace, seen: Integers) -> "Curve":
        """The curve of this frame with its constants, such as `mean(x)`, learned from the table's rows `seen`."""
        if (node := frame.recipe.learned.get(self.label)) is None:
            return self
        source, columns = fold_source(frame, seen)
        parameters = {each.name: each for each in columns_in(self.bound) if isinstance(each, Parameter)}
        curve = CurveBinder(source, workspace, columns | parameters).curve(node).with_levels_of(frame)
        return curve.times(parameters[".lin"]) if ".lin" in parameters else curve

    def value_on(self, frame: Frame, parameters: Floats) -> Value:
        with blamed_on(self.label), quietly():
            return stretched(_specialised(self.bound, frame)(parameters), len(frame))

    def on(self, frame: Frame) -> Callable[[Floats], Floats]:
        """The curve in the frame's rows as a function of the parameters. Call it `quietly`."""
        with blamed_on(self.label), quietly():
            function = _specialised(self.bound, frame)
        count, blamed = len(frame), blamed_on(self.label)

        def values(parameters: Floats) -> Floats:
            with blamed:
                found = vector(function(parameters))
                if len(found) != count and len(found := vector(stretched(found, count))) != count:
                    raise BadValueError(f"the result has {len(found):,} values, but there are {count:,} rows.")
            return found

        return values

    def is_by_row(self, frame: Frame, parameters: Floats) -> bool:
        """Whether the curve's value in a row of the frame is the same without the other rows."""
        if len(frame) < 2:
            return True
        whole = self.on(frame)(parameters)
        rows = telling_rows([whole, *map(frame.value, frame.stores)], 3)
        return holds_in_parts(lambda part: self.on(frame.take(part))(parameters), whole, rows)


@contextmanager
def quietly() -> Iterator[None]:
    """A search tries parameters at which the curve is undefined, which is no cause for a warning."""
    with silenced(), np.errstate(all="ignore"):
        yield


def parameters_sized(sizes: Mapping[str, int]) -> dict[str, Parameter]:
    ends = itertools.accumulate(sizes.values())
    return {
        name: Parameter(name, np.zeros(0), places=slice(end - size, end))
        for (name, size), end in zip(sizes.items(), ends, strict=True)
    }


def self_starting_arguments(call: Call) -> list[Node]:
    """The arguments of a self-starting model in its own order: the inputs, then the parameters."""
    matched = match_arguments(call.function, SELF_STARTING[call.function].curve, call.arguments)
    return [argument.value for _, argument in matched]


class CurveBinder(Binder):
    """Also knows parameters, their subscripts and the self-starting models."""

    def __init__(self, source: Source, workspace: Workspace, fixed: Mapping[str, Bound]) -> None:
        super().__init__(source, workspace, fixed)
        self.parameters = {name: each for name, each in fixed.items() if isinstance(each, Parameter)}
        self._calls_foreign = False

    def curve(self, node: Node) -> Curve:
        with blamed_on(label := deparse(node)):
            return Curve(self.bind(node), label, self._calls_foreign)

    def bind(self, node: Node) -> Bound:
        match node:
            case Name(name) if name in self.parameters and (size := self.parameters[name].size) > 1:
                raise FormulapiError(f"`{name}` has {size} starting values, so it needs a subscript: {name}[group].")
            case Index(Name(name), "[" | "[[", (subscript,)) if name in self.parameters:
                self._refuse_parameters(subscript, "a subscript")
                state = (name, self.parameters[name].size, deparse(subscript), ())
                return Apply("nls.pick", (self.parameters[name], Apply("nls.places", (self.bind(subscript),), state)))
            case Call(name) if function := self.workspace.function(name):
                if self._parameters_in(node):
                    return self._foreign_curve(node, function)
            case Call(name) if name in SELF_STARTING:
                arguments = tuple(map(self.bind, self_starting_arguments(node)))
                return Apply("nls.self_starting", arguments, (name,))
            case Call(name) if name.rpartition("::")[2] in AT_FIT_TIME:
                self._refuse_parameters(node, f"{name}()")
            case Index():
                self._refuse_parameters(node, "this subscript")
            case Chain(_, operators) if {":", "%in%"} & set(operators):
                self._refuse_parameters(node, "`:` or %in%")
        return super().bind(node)

    def _parameters_in(self, node: Node) -> list[str]:
        return [name for name in names_in(node) if name in self.parameters]

    def _refuse_parameters(self, node: Node, place: str) -> None:
        if found := self._parameters_in(node):
            raise BadValueError(
                f"{place} is worked out once, from the data, so it cannot hold the parameter {listing(found)}. "
                'Use pmin, pmax or ifelse, or hand over your own function as env={"f": f}.'
            )

    def _foreign_curve(self, call: Call, function: Callable[..., Any]) -> Bound:
        """A Python function gets single numbers as such, and a vector of parameters whole."""
        self._calls_foreign = True
        values = [argument.value for argument in call.arguments]
        bound = [(isinstance(v, Name) and self.parameters.get(v.text)) or self.bind(v) for v in values]
        constant = tuple(all(isinstance(column, Parameter) for column in columns_in(each)) for each in bound)
        foreign = Foreign(function, tuple(argument.name for argument in call.arguments), constant)
        return Apply("foreign", tuple(bound), (foreign,))


@transform("nls.self_starting")
def _self_starting(name: str, *values: Value) -> Value:
    return elementwise(SELF_STARTING[name].curve, *values)


@transform("nls.places")
def _places(parameter: str, size: int, label: str, levels: tuple[str, ...], subscript: Value) -> Floats:
    """Turns a subscript into places among a parameter's values."""
    if levels:
        return codes_in(subscript, levels, label).astype(float)
    places = vector(subscript) - 1
    if not np.isin(places, np.arange(size)).all():
        raise BadValueError(
            f"the subscript `{label}` must be a factor, or count from 1 to {size}, "
            f"the number of starting values of `{parameter}`."
        )
    return places


def _frozen_places(places: Apply, subscript: Value) -> Apply:
    if not isinstance(subscript, Factor):
        return places
    parameter, size, label, _ = places.state
    levels = subscript.in_order()
    if len(levels) != size:
        raise FormulapiError(
            f"`{parameter}` has {size} starting value(s), but needs one for each of the "
            f"{len(levels)} levels of `{label}` in use: {listing(levels)}."
        )
    return replace(places, state=(parameter, size, label, levels))


@transform("nls.pick")
def _pick(values: Value, places: Value) -> Floats:
    return np.append(vector(values), np.nan)[vector(places).astype(int)]


@transform("nls.combine")
def _combine(columns: Value, coefficients: Value) -> Floats:
    found = numbers(columns)
    return (found if found.ndim == 2 else found[:, None]) @ vector(coefficients)


def _with_levels(bound: Bound, frame: Frame) -> Bound:
    if not isinstance(bound, Apply):
        return bound
    if bound.name == "nls.places":
        return _frozen_places(bound, _fixed_value(bound.arguments[0], frame))
    return replace(bound, arguments=tuple(_with_levels(argument, frame) for argument in bound.arguments))


def _fixed_value(bound: Bound, frame: Frame) -> Value:
    return evaluate(bound, lambda column: frame.value(column.name))


def _specialised(bound: Bound, frame: Frame) -> Callable[[Floats], Value]:
    """The expression as a function of the parameters. A part is worked out again only when its own have moved."""
    if isinstance(bound, Parameter):
        return lambda parameters: parameters[bound.places].copy()
    own = [range(x.places.start, x.places.stop) for x in columns_in(bound) if isinstance(x, Parameter)]
    if not (own and isinstance(bound, Apply)):
        value = _fixed_value(bound, frame)
        return lambda parameters: value
    arguments, places = (
        [_specialised(argument, frame) for argument in bound.arguments],
        np.array([*itertools.chain(*own)]),
    )
    latest: dict[bytes, Value] = {}

    def part(parameters: Floats) -> Value:
        if (key := parameters[places].tobytes()) not in latest:
            if len(latest) == _REMEMBERED:
                del latest[next(iter(latest))]
            latest[key] = bound.compute(*[argument(parameters) for argument in arguments])
        return latest[key]

    return part
