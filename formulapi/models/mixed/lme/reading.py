"""nlme's `random`, read as the random terms of a formula."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ...._support.errors import FormulapiError
from ....evaluate.binder import Binder
from ....formula.deparse import deparse, quote_name
from ....formula.nodes import Argument, Call, Chain, Formula, Name, Node, Parentheses, Unary, join
from ....formula.parser import parse_expression, parse_formula
from ....formula.terms import Terms
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....frame.recipe import Recipe
from ....structures.error_structures import GlsReading
from ....structures.variances import with_steps

_MATRICES = ("pdDiag", "pdSymm", "pdLogChol", "pdNatural")
_FORMS = (
    'Write random="~ x | group", "~ 1 | outer / inner", or a dict from the outermost group in, as in '
    '{"school": "~ 1", "class": "pdDiag(~ x)"}. For crossed groups, use lmer.'
)


class Level(NamedTuple):
    groups: tuple[Node, ...]  # from the outermost to its own
    effects: Node
    is_diagonal: bool

    @property
    def name(self) -> str:
        return deparse(self.groups[-1])


def random_code(random: Any) -> str:
    """The argument as R code."""
    if isinstance(random, Mapping) and all(isinstance(each, str) for each in random.values()):
        members = (Argument(parse_expression(code), str(name)) for name, code in random.items())
        return deparse(Call("list", tuple(members)))
    if not isinstance(random, str):
        raise FormulapiError(f"`random` must name the groups. {_FORMS}")
    return random


def levels_in(code: str) -> tuple[Level, ...]:
    """The levels of grouping, from the outermost in."""
    named: list[tuple[Node, Node | None]] = []
    match parse_expression(code):
        case Unary("~", Chain((effects, groups), ("|",))):
            is_nested = isinstance(groups, Chain) and set(groups.operators) == {"/"}
            nested = groups.operands if isinstance(groups, Chain) and is_nested else [groups]
            named = [(each, Unary("~", effects)) for each in nested]
        case Call("list", members) if all(each.name for each in members):
            named = [(parse_expression(quote_name(str(each.name))), each.value) for each in members]
    levels: list[Level] = []
    for group, node in named:
        is_diagonal = isinstance(node, Call) and node.function == "pdDiag"
        if isinstance(node, Call) and node.function in _MATRICES and len(node.arguments) == 1:
            node = node.arguments[0].value
        if isinstance(group, Name | Call) and isinstance(node, Unary) and node.operator == "~":
            levels.append(Level((*(levels[-1].groups if levels else ()), group), node.operand, is_diagonal))
    if not named or len(levels) < len(named):
        raise FormulapiError(f"lme cannot read `random`. {_FORMS}")
    return tuple(levels)


def spelled_out(call: ModelCall) -> ModelCall:
    """The call with its random terms in the formula, and its correlation in the innermost groups by default."""
    levels, correlation = levels_in(call.arguments["random"]), call.arguments["correlation"]
    bars = (join("||" if each.is_diagonal else "|", [each.effects, join(":", list(each.groups))]) for each in levels)
    whole = Formula(call.formula.response, join("+", [call.formula.predictors, *map(Parentheses, bars)]))
    arguments = {**call.arguments, "correlation": correlation and correlation._within(join("/", [*levels[-1].groups]))}
    return replace(call, arguments=arguments, formula=parse_formula(deparse(whole), READING.grammar))


def _with_steps(call: ModelCall, frame: Frame) -> Frame:
    return with_steps(spelled_out(call), frame)


class _LmeReading(GlsReading):
    def terms(self, call: ModelCall) -> tuple[Terms, dict[str, Terms]]:
        return super().terms(call if call.formula.grammar.specials else spelled_out(call))

    def recipe(self, call: ModelCall, binder: Binder) -> Recipe:
        return super().recipe(spelled_out(call), binder)


READING = _LmeReading(specials=("|", "||"), finish=_with_steps)
