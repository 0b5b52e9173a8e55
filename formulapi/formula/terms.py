"""Expands a formula's operators into a list of terms: `a * b` is `a + b + a:b` (Wilkinson and Rogers 1973)."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

from .._support import limits
from .._support.errors import FormulapiError
from . import nodes
from .deparse import deparse
from .nodes import Call, Chain, Formula, Grammar, Keyword, Name, Node, Number, Parentheses, Part, String, Unary

Term = tuple[str, ...]  # the labels of the variables that interact
_TermSet = dict[frozenset[str], None]  # a set that keeps its order


@dataclass(frozen=True, eq=False)
class Special:
    """A term that is no part of the model matrix: `(terms | groups)`, or a call such as `strata(groups)`.

    The `terms` get a design of their own. The `groups` stay as codes, so they may have any number of levels.
    """

    kind: str
    node: Node
    terms: "Terms"
    groups: "Terms"


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of a formula, in R's order: main effects first, then pairs, and so on."""

    response: Node | None
    variables: Mapping[str, Node]  # by label; like R, it keeps those whose terms were removed
    terms: tuple[Term, ...]
    offsets: tuple[Node, ...]
    has_intercept: bool
    specials: tuple[Special, ...] = ()
    idle_powers: tuple[str, ...] = ()  # such as x^2, which crosses one term with itself and so is that term

    @property
    def labels(self) -> list[str]:
        return [":".join(term) for term in self.terms]

    def formula(self) -> Formula:
        """The formula written out term by term, as R's `update` writes it."""
        products = [nodes.join(":", [self.variables[label] for label in term]) for term in self.terms]
        specials = [special.node for special in self.specials]
        total = nodes.join("+", [*products, *specials, *self.offsets] or [Number(1)])
        total = Parentheses(total) if specials == [total] and isinstance(total, Chain) else total
        return Formula(self.response, total if self.has_intercept else _minus_one(total))


NO_TERMS = Terms(None, {}, (), (), False)


def term_code(term: Term) -> str:
    """The term as it must be written inside a formula, where a variable such as `x > 1` needs parentheses."""
    return ":".join(f"({label})" for label in term)


def _minus_one(total: Node) -> Node:
    if isinstance(total, Chain) and total.operators[0] == "+":
        return Chain((*total.operands, Number(1)), (*total.operators, "-"))
    return nodes.join("-", [total, Number(1)])


def expand_dot(formula: Formula, columns: Sequence[str]) -> Formula:
    """The formula with `.` replaced by every column that the response does not use.

    A part that is no predictor keeps its variables out of the others, and its own `.` stands for the first part.
    """
    if not any("." in nodes.names_in(node) for node in (formula.predictors, *dict(formula.parts).values())):
        return formula
    if not columns:
        raise FormulapiError("The `.` in the formula stands for the columns of `data`, so pass `data`.")
    apart = [formula.response, *(node for part, node in formula.parts if part.role != "predictor")]
    used = {name for node in apart for name in nodes.names_in(node)}
    others: list[Node] = [Name(column) for column in columns if column not in used]
    if len(others) > limits.TERMS:
        raise _too_many_terms()
    every = nodes.join("+", others or [Number(1)])
    first = _replace_dot(formula.predictors, every)
    parts = {part: _replace_dot(node, every if part.role == "predictor" else first) for part, node in formula.parts}
    return replace(formula, predictors=first).with_parts(parts)


def with_every_predictor(formula: Formula) -> Formula:
    """The formula in which a predictor that was left out repeats the first part."""
    defaults = {part: formula.predictors for part in formula.grammar.parts if part.role == "predictor"}
    return formula.with_parts(defaults | dict(formula.parts)) if defaults else formula


def update_formula(old: Formula, new: Formula) -> Formula:
    """`new` with each `.` replaced by that side or part of `old`. The parts that it leaves out stay."""
    response, before = old.response, dict(old.parts)
    if new.response is not None:
        response = _replace_dot(new.response, old.response or nodes.DOT)
    parts = before | {part: _replace_dot(node, before.get(part, Number(1))) for part, node in new.parts}
    return Formula(response, _replace_dot(new.predictors, old.predictors), (), old.grammar).with_parts(parts)


def tidied(formula: Formula) -> Formula:
    """The formula with each part written out term by term, as R's `update` writes it."""
    parts = {part: terms.formula().predictors for part, terms in terms_of_parts(formula).items()}
    return replace(formula, predictors=terms_of(formula).formula().predictors).with_parts(parts)


def terms_of_parts(formula: Formula) -> dict[Part, Terms]:
    """The terms of each part after the first."""
    found = {part: terms_of(Formula(formula.response, node)) for part, node in formula.parts}
    for part, terms in found.items():
        if terms.offsets and part.role != "predictor":
            raise FormulapiError(f"The formula's part for {part.name} takes no offset. Put it in the first part.")
    return found


def _replace_dot(node: Node, meaning: Node) -> Node:
    dots = sum(part == nodes.DOT for part in nodes.walk(node))
    if dots * sum(1 for _ in nodes.walk(meaning)) > limits.FORMULA_LENGTH:
        raise _too_many_terms()
    return nodes.substitute(node, lambda name: meaning if name == nodes.DOT else name)


@functools.lru_cache(maxsize=256)
def terms_of(formula: Formula) -> Terms:
    """The terms of the first part of a formula that has no `.` left."""
    expander = _Expander()
    response = None if formula.response is None else deparse(formula.response)
    expanded = expander.expand(formula.predictors, adding=True)
    variables = expander.variables
    for node in variables.values():
        _refuse_unregistered(node, formula.grammar)
    smooths = {label for label, node in variables.items() if is_call_of(node, formula.grammar.smooths)}
    offsets = {label: node for label, node in variables.items() if is_call_of(node, ("offset", "stats::offset"))}
    specials = {label: special for label, node in variables.items() if (special := _special(node, formula.grammar))}
    apart = offsets.keys() | specials.keys()
    place = {label: -1 if label == response else place for place, label in enumerate(variables)}
    terms = []
    for term in sorted(expanded, key=len):
        if len(term) > 1 and (inside := term & (apart | smooths)):
            raise FormulapiError(f"{min(inside)} cannot be part of an interaction. Add it with + alone.")
        if term != {response} and not term & apart:
            terms.append(tuple(sorted(term, key=place.__getitem__)))
    return Terms(
        formula.response,
        {label: node for label, node in variables.items() if label not in apart},
        tuple(terms),
        tuple(node for label, node in offsets.items() if frozenset([label]) in expanded),
        expander.has_intercept,
        tuple(special for label, special in specials.items() if frozenset([label]) in expanded),
        tuple(expander.idle_powers),
    )


def _special(node: Node, grammar: Grammar) -> Special | None:
    match node:
        case Chain((left, right), ("|" | "||" as bar,)):
            return Special(bar, node, terms_of(Formula(None, left)), terms_of(Formula(None, right)))
        case Call(function, (_, *_) as arguments) if function in grammar.specials or function == "Error":
            groups = terms_of(Formula(None, nodes.join("+", [argument.value for argument in arguments])))
            return Special(function, node, NO_TERMS, groups)
    return None


def _refuse_unregistered(node: Node, grammar: Grammar) -> None:
    """Advice for the special terms of other models."""
    match node:
        case Chain(_, ("|" | "||" as bar,)) if bar not in grammar.specials:
            raise FormulapiError(
                f"`{deparse(node)}` asks for a mixed model or absorbed effects, which are not supported "
                "here. Use lmer or feols, enter the group as a factor, or write I(a | b) for a logical or."
            )
        case Call("Error") if "Error" not in grammar.specials:
            raise FormulapiError("Error() strata are not supported here. Use aov, or enter the blocks as a factor.")
        case Call("s" | "te" | "ti" | "lo" as function) if function not in grammar.smooths:
            raise FormulapiError(
                "Smooth terms need gam, which takes s(), te() and ti() but not lo(). Here, use a spline: ns(x, df = 4)."
            )


def is_call_of(node: Node, functions: Collection[str]) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function in functions


def _too_many_terms() -> FormulapiError:
    return FormulapiError(
        f"The formula expands to too many terms; the limit is {limits.TERMS:,}. "
        "Lower the order of the interactions, as in (a + b + c)^2."
    )


class _Expander:
    def __init__(self) -> None:
        self.variables: dict[str, Node] = {}
        self.has_intercept = True
        self.work = 0
        self.idle_powers: list[str] = []

    def expand(self, node: Node, adding: bool) -> _TermSet:
        """The terms of `node`. `adding` is false under a minus, where 1 removes the intercept."""
        match node:
            case Parentheses(inner) | Unary("+", inner):
                return self.expand(inner, adding)
            case Unary("-", inner):
                self.expand(inner, not adding)
                return {}
            case Number(0 | 1) | Keyword("TRUE" | "FALSE"):
                self.has_intercept = adding == (node in (Keyword("TRUE"), Number(1), Number(1, True)))
                return {}
            case Keyword("NULL"):
                return {}
            case Chain((base, power), ("^",)):
                crossed = self.power(self.expand(base, adding), power)
                if len(crossed) == 1 and power != Number(1):
                    self.idle_powers.append(deparse(node))
                return crossed
            case Chain(_, operators) if set(operators) <= {"+", "-", "*", "/", ":", "%in%"}:
                return self.chain(node, adding)
        _refuse_if_not_a_variable(node)
        label = deparse(node)
        self.variables.setdefault(label, node)
        return {frozenset([label]): None}

    def chain(self, chain: Chain, adding: bool) -> _TermSet:
        left = self.expand(chain.operands[0], adding)
        for operator, operand in zip(chain.operators, chain.operands[1:], strict=True):
            right = self.expand(operand, adding != (operator == "-"))
            if operator == "+":
                left.update(right)
            elif operator == "-":
                for term in right:
                    left.pop(term, None)
            elif operator == ":":
                left = self.products(left, right)
            elif operator == "*":
                left = left | right | self.products(left, right)
            elif operator == "/":
                left = left | self.products({frozenset[str]().union(*left): None}, right)
            else:
                left = self.products(left, {frozenset[str]().union(*right): None})
            if len(left) > limits.TERMS:
                raise _too_many_terms()
        return left

    def products(self, left: _TermSet, right: _TermSet) -> _TermSet:
        degree = max(map(len, left), default=0) + max(map(len, right), default=0)
        self.work += (len(left) + 1) * (len(right) + 1) * (1 + degree // 8)
        if self.work > limits.TERM_PRODUCTS:
            raise _too_many_terms()
        found: _TermSet = {}
        for first in left:
            found.update((first | second, None) for second in right)
            if len(found) > limits.TERMS:
                raise _too_many_terms()
        return found

    def power(self, base: _TermSet, power: Node) -> _TermSet:
        if not isinstance(power, Number) or power.value < 1:
            raise FormulapiError(
                f"In a formula, ^ crosses terms and takes a whole number of 1 or more, not {deparse(power)}. "
                "For arithmetic, write I(x^0.5)."
            )
        crossed = base
        for _ in range(1, min(int(power.value), len(base))):
            crossed = self.products(base, crossed)
        return crossed


def _refuse_if_not_a_variable(node: Node) -> None:
    match node:
        case Chain(_, ("|" | "||", _, *_)):
            raise FormulapiError(f"`{deparse(node)}` has several bars. For a logical or, write I(a | b | c).")
        case Number() | Keyword():
            raise FormulapiError(
                f"{deparse(node)} cannot be a term; only 0 and 1 can. For arithmetic, write I(2 * x). "
                "A column named by a number goes in backticks."
            )
        case String(text):
            raise FormulapiError(f"A column's name goes in backticks, not quotes: `{text}`.")
