"""Binds a syntax tree to the training data: finds its names and freezes what its functions learn."""

import functools
import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._support import limits
from .._support.argument_names import parameters_of
from .._support.errors import BadValueError, FormulapiError, mistyped
from ..formula.deparse import deparse, quote_name
from ..formula.nodes import EMPTY, Call, Chain, Index, Keyword, Name, Node, Number, Parentheses, String, Unary
from ..tables.advice import refuse_unquoted_column, unknown_name
from ..tables.columns import as_array
from ..tables.decode import decode, holds_integers
from ..tables.pairing import Role, aligned
from ..tables.stored import is_narrow
from ..tables.values import Logical, Value, length, text_value
from .contrasts import coding_named
from .expression import Apply, Bound, Column, Constant, empty_like, evaluate
from .fit_parts import fit_part
from .functions import AT_FIT_TIME, ROWWISE, operators
from .functions.bases import bind_columns
from .functions.factors import CodingName
from .functions.foreign import ByRow, Foreign
from .functions.groups import FunctionName
from .functions.parameters import call_with, match_arguments
from .functions.vectors import Longest, colon
from .saved_table import SavedTable
from .source import Sample, Source
from .subscripts import picked_columns, subscripted, table_part
from .workspace import Workspace

_TRUE, _FALSE = Logical(np.ones(1)), Logical(np.zeros(1))
_KEYWORDS: dict[str, Value] = {"TRUE": _TRUE, "FALSE": _FALSE, "NA": Logical(np.full(1, np.nan))}
_KEYWORDS |= {"Inf": np.full(1, np.inf), "NULL": np.zeros(0)}
_BUILT_IN: dict[str, Value] = {"T": _TRUE, "F": _FALSE, "True": _TRUE, "False": _FALSE}
_BUILT_IN |= dict.fromkeys(["pi", "np.pi"], np.full(1, math.pi))
_STEPS = {"floor", "ceiling", "ceil", "trunc", "round", "rint", "signif", "sign", "as.integer", "as.logical", "cut"}
_STEPS |= {"factor", "as.factor", "ordered", "as.ordered", "as.character", "interaction"}
_COUNTS = {"length", "nrow"}
_ORDERINGS = {"rank", "sort"}
_PATSY_HABITS = {
    "Q": "Put the column's name in backticks.",
    "center": "Write scale(x, scale = FALSE).",
    "standardize": "Write scale(x).",
    "Treatment": 'Write relevel(factor(x), ref = "level").',
    "cr": "Write ns(x, df = 4).",
    **dict.fromkeys(
        ("s", "te", "ti", "t2", "lo", "pspline"), "A smooth is a term of gam: s(x). Else write ns(x, df = 4)."
    ),
    "np.where": "Write ifelse(condition, yes, no).",
    "np.clip": "Write pmin(pmax(x, low), high).",
    "np.isin": "Write I(x %in% c(1, 2)).",
    "not": "R writes it as !, as in !is.na(x).",
}


class Binder:
    """A name is one of `fixed`, else a column, else a variable of the workspace."""

    def __init__(self, source: Source, workspace: Workspace, fixed: Mapping[str, Bound] | None = None) -> None:
        self.source = source
        self.workspace = workspace
        self.table = source.reader.table
        self.index = None if self.table is None else self.table.index
        self._names = dict(fixed or {})
        self._rows = 0 if self.index is None else len(self.index)
        self._sequence_budget = limits.SEQUENCE_LENGTH
        self._is_inside_step = False
        self._computed_code = {name for name, x in self._names.items() if isinstance(x, Column) and x.is_computed}
        self.lessons: list[str] = []  # a function's name, each time that it learns from the rows

    def bind(self, node: Node) -> Bound:
        """Inside a step function, a float32 is the decimal that it prints as: its last bit would move the step."""
        outside, before = self._is_inside_step, len(self.lessons)
        self._is_inside_step = outside or _is_step(node)
        try:
            bound = self._bind(node)
        finally:
            self._is_inside_step = outside
        if isinstance(bound, Column) and not _COUNTS.issuperset(self.lessons[before:]):
            bound = replace(bound, is_learned=True)
        if not outside or isinstance(bound, Apply):
            return bound
        value = bound.like if isinstance(bound, Column) else bound.value
        return _folded(Apply("decimals", (bound,))) if is_narrow(value) else bound

    def _bind(self, node: Node) -> Bound:
        if self._computed_code and (code := deparse(node)) in self._computed_code:
            return self._names[code]
        if isinstance(self.table, SavedTable) and (code := deparse(node)) in self.table.remembered.expressions:
            self.lessons += ["saved"] * (code in self.table.remembered.learned)
            return self.table.remembered.expressions[code]
        if isinstance(node, Call | Index) and (part := fit_part(node, self.workspace)) is not None:
            bound = self.beside(deparse(node), part)
            self.lessons += ["fit"] * (isinstance(bound, Column) and len(part) == self._rows)
            return bound
        match node:
            case Keyword(""):
                raise BadValueError("an argument is missing beside a comma.")
            case Name(text):
                if text not in self._names:
                    self._names[text] = self._name(text)
                return self._names[text]
            case Number(value):
                return Constant(np.full(1, value, float))
            case String(text):
                return Constant(text_value(text))
            case Keyword(text):
                return self._computed(node, _KEYWORDS.get(text, np.full(1, np.nan)))
            case Parentheses(inner) | Unary("+", inner):
                return self.bind(inner)
            case Unary("-" | "!" as symbol, inner):
                return self._applied("negate" if symbol == "-" else "not", [inner])
            case Chain():
                return self._chain(node)
            case Call():
                return self._call(node)
            case Index():
                if (column := table_part(node, self.workspace, self.value_of)) is not None:
                    return self.beside(deparse(node), column)
                if node.bracket == "[" and len(node.subscripts) == 2 and node.subscripts[0] == EMPTY:
                    target = self.bind(node.target)
                    return _folded(picked_columns(target, self.source.like(target), node.subscripts[1], self.value_of))
                return self._computed(node, subscripted(node, self.value_of))
        raise BadValueError("a formula has only one ~.")

    def value_of(self, node: Node) -> Value:
        return self.source.whole(self.bind(node))

    def beside(self, name: str, data: Any, role: Role = "column") -> Bound:
        """The user's own number or array, as a constant or a further column."""
        if role == "argument" and self.table is not None and not self.table.has_labels:
            role = "unlabelled argument"
        if self.index is not None:
            data = aligned(data, self.index, name, "peer" if self.table is None and role == "column" else role)
        elif hasattr(data, "iloc") and len(data) > 1:
            self.index = data.index  # without a table, the first Series labels the rows
        array = as_array(data)
        value = decode(array)
        self._rows = max(self._rows, length(value))
        return self._stored(
            name, value, isinstance(value, np.ndarray) and holds_integers(array), is_computed=quote_name(name) != name
        )

    def _applied(self, name: str, arguments: Iterable[Node], *state: object) -> Bound:
        return _folded(Apply(name, tuple(map(self.bind, arguments)), state))

    def _stored(self, name: str, value: Value, of_integers: bool, is_computed: bool) -> Bound:
        if length(value) == 1:
            return Constant(value)
        self.source.reader.beside[name] = value
        return Column(name, empty_like(value), of_integers, is_computed)

    def _computed(self, node: Node, value: Value) -> Bound:
        """A value that does not come row by row from columns. New data would have to bring it."""
        if length(value) > self._rows:
            self._sequence_budget -= length(value)
        return self._stored(deparse(node), value, of_integers=False, is_computed=True)

    def _name(self, name: str) -> Bound:
        if self.table is not None and name in self.table.keys:
            return self.source.column(name)
        if self.table is not None and self.table.has_dropped(name):
            raise unknown_name(name, self.table)
        if (data := self.workspace.variable(name)) is not None:
            if isinstance(data, dict):
                raise FormulapiError(f"`{name}` is a dict. Pass it as `data`, or write {name}$column.")
            return self.beside(name, data)
        if self.workspace.fit(name) is not None:
            raise FormulapiError(f"`{name}` is a fit. Write what to take from it, as in fitted({name}).")
        if name in _BUILT_IN:
            return Constant(_BUILT_IN[name])
        raise unknown_name(name, self.table)

    def _chain(self, chain: Chain) -> Bound:
        if operators.OPERATORS.issuperset(chain.operators):
            return self._applied("operators", chain.operands, chain.operators)
        if len(chain.operators) > limits.NESTING:
            raise BadValueError(f"more than {limits.NESTING} operators such as %in% or : are chained.")
        symbol, right = chain.operators[-1], chain.operands[-1]
        left = chain.operands[0] if len(chain.operators) == 1 else Chain(chain.operands[:-1], chain.operators[:-1])
        if symbol == ":":
            return self._computed(chain, colon(self._longest(), self.value_of(left), self.value_of(right)))
        if symbol == "%in%":
            return self._applied("in", [left], self.value_of(right))
        if symbol in operators.OPERATORS:
            return self._applied("operators", [left, right], (symbol,))
        raise BadValueError(f"the operator {symbol} is not supported here.")

    def _longest(self) -> Longest:
        return Longest(max(self._rows, self._sequence_budget))

    def _call(self, call: Call) -> Bound:
        if function := self.workspace.function(call.function):
            return self._foreign(call, function)
        name = call.function.removeprefix("base::").removeprefix("stats::").removeprefix("splines::")
        if name in ROWWISE:
            matched = match_arguments(name, ROWWISE[name], call.arguments)
            keywords = _keywords([parameter for parameter, _ in matched])
            return self._applied("rowwise", [argument.value for _, argument in matched], name, keywords)
        if name in AT_FIT_TIME:
            return self._learn(call, name, AT_FIT_TIME[name])
        if name == "cbind":
            match_arguments(name, bind_columns, call.arguments, own=1)
            names = [a.name or (a.value.text if isinstance(a.value, Name) else "") for a in call.arguments]
            return self._applied("cbind", [a.value for a in call.arguments], tuple(names))
        ufunc = vars(np).get(ufunc_name := name.partition(".")[2]) if name.startswith(("np.", "numpy.")) else None
        if isinstance(ufunc, np.ufunc) and ufunc.nout == 1 and not ufunc.signature and _takes_floats(ufunc):
            if len(call.arguments) != ufunc.nin or any(argument.name for argument in call.arguments):
                raise FormulapiError(f"`{name}` takes {ufunc.nin} argument(s), without names.")
            return self._applied("ufunc", [a.value for a in call.arguments], ufunc_name)
        refuse_unquoted_column(call, self.table)
        raise _unknown_function(name)

    def _learn(self, call: Call, name: str, function: Callable[..., Any]) -> Bound:
        makes_sequence = parameters_of(function).every[0].annotation is Longest
        matched = match_arguments(name, function, call.arguments, own=makes_sequence)
        function = functools.partial(function, self._longest()) if makes_sequence else function
        given = [self._argument(parameter, argument.value) for parameter, argument in matched]
        result = call_with(function, _keywords([parameter for parameter, _ in matched]), *given)
        is_sampled = any(isinstance(x, Sample) and x.reads and not isinstance(x.bound, Constant) for x in given)
        self.lessons += [name] * (is_sampled or (name in _ORDERINGS and length(given[0]) == self._rows))
        return _folded(result) if isinstance(result, Apply) else self._computed(call, result)

    def _argument(self, parameter: inspect.Parameter, node: Node) -> Any:
        if parameter.annotation is Sample:
            return Sample(self.bind(node), self.source, deparse(node))
        if parameter.annotation is FunctionName:
            return node.text if isinstance(node, String) else deparse(node)
        if parameter.annotation == CodingName | None and isinstance(node, Name) and coding_named(node.text):
            return coding_named(node.text)
        return self.value_of(node)

    def _foreign(self, call: Call, function: Callable[..., Any]) -> Bound:
        bound = tuple(self.bind(argument.value) for argument in call.arguments)
        constant = tuple(isinstance(argument, Constant) for argument in bound)
        foreign = Foreign(function, tuple(argument.name for argument in call.arguments), constant)
        if all(constant):
            return self._computed(call, evaluate(Apply("foreign", bound, (foreign,)), self.source.whole))
        probes = self.source.each(Apply("foreign", bound, (foreign.probe,)), lambda probe: probe)
        if (by_row := ByRow.of(foreign, probes)) is not None:
            return Apply("foreign", bound, (by_row,))
        self.lessons.append(call.function)
        return self._computed(call, foreign(*map(self.source.whole, bound)))


def _is_step(node: Node) -> bool:
    if isinstance(node, Chain):
        return not operators.STEPPED_OPERATORS.isdisjoint(node.operators)
    return isinstance(node, Call) and node.function.rpartition("::")[2].removeprefix("np.") in _STEPS


def _folded(applied: Apply) -> Bound:
    """The application, or its value if it reads no column."""
    if all(isinstance(argument, Constant) for argument in applied.arguments):
        return Constant(evaluate(applied, lambda column: column.like))
    return applied


def _keywords(parameters: list[inspect.Parameter]) -> tuple[str | None, ...]:
    """For each matched argument, its keyword, or None where it must go by position."""
    has_rest = any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters)
    return tuple(p.name if p.kind is p.KEYWORD_ONLY or not has_rest else None for p in parameters)


def _takes_floats(ufunc: np.ufunc) -> bool:
    return any(kinds.startswith("d" * ufunc.nin + "->") for kinds in ufunc.types)


def _unknown_function(name: str) -> FormulapiError:
    known = [*ROWWISE, *AT_FIT_TIME, "cbind"]
    close = mistyped(name.removeprefix("np."), known)
    advice = _PATSY_HABITS.get(name) or (f"Did you mean `{close}`? " if close else "") + (
        "A formula can call R's built-in functions, NumPy's ufuncs such as np.log, "
        'and what you hand over as env={"f": f}.'
    )
    return FormulapiError(f"`{name}` is not a function that formulas know. {advice}")
