"""Expands a formula's operators into a list of terms: `a * b` is `a + b + a:b`."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._support import limits
from .._support.errors import FormulapiError
from . import nodes
from .deparse import deparse
from .nodes import Call, Chain, Formula, Keyword, Name, Node, Number, Parentheses, String, Unary

Term = tuple[str, ...]  # the labels of the variables that interact
_TermSet = dict[frozenset[str], None]  # a set that keeps its order

_SMOOTHS = ("s", "te", "ti", "lo")


@dataclass(frozen=True, eq=False)
class Special:
    """A term that is no part of the model matrix: `(terms | groups)` or `Error(terms)`."""

    kind: str
    node: Node
    terms: "Terms"
    groups: "Terms | None" = None


@dataclass(frozen=True, eq=False)
class Terms:
    """What a formula asks for, in R's order: main effects first, then pairs, and so on."""

    response: Node | None
    variables: Mapping[str, Node]  # by label; like R, it keeps those whose terms were removed
    terms: tuple[Term, ...]
    offsets: tuple[Node, ...]
    has_intercept: bool
    specials: tuple[Special, ...] = ()
    idle_powers: tuple[str, ...] = ()  # such as x^2, which crosses one term with itself and so is that term

    def refuse_specials(self, known: Sequence[str] = ()) -> "Terms":
        for special in self.specials:
            if special.kind == "Error" and "Error" not in known:
                raise FormulapiError("Error() strata are not supported here. Use aov, or enter the blocks as a factor.")
            if special.kind not in known:
                raise FormulapiError(
                    f"`{deparse(special.node)}` asks for a mixed model or absorbed effects, which are not supported "
                    "here. Enter the group as a factor, or write I(a | b) for a logical or."
                )
        return self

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


def term_code(term: Term) -> str:
    """The term as it must be written inside a formula, where a variable such as `x > 1` needs parentheses."""
    return ":".join(f"({label})" for label in term)


def _minus_one(total: Node) -> Node:
    if isinstance(total, Chain) and total.operators[0] == "+":
        return Chain((*total.operands, Number(1)), (*total.operators, "-"))
    return nodes.join("-", [total, Number(1)])


def expand_dot(formula: Formula, columns: Sequence[str]) -> Formula:
    """The formula with `.` replaced by every column that the response does not use."""
    if "." not in nodes.names_in(formula.predictors):
        return formula
    if not columns:
        raise FormulapiError("The `.` in the formula stands for the columns of `data`, so pass `data`.")
    used = set(nodes.names_in(formula.response))
    others: list[Node] = [Name(column) for column in columns if column not in used]
    if len(others) > limits.TERMS:
        raise _too_many_terms()
    return Formula(formula.response, _replace_dot(formula.predictors, nodes.join("+", others or [Number(1)])))


def update_formula(old: Formula, new: Formula) -> Formula:
    """`new` with each `.` replaced by that side of `old`."""
    response = old.response
    if new.response is not None:
        response = _replace_dot(new.response, old.response or nodes.DOT)
    return Formula(response, _replace_dot(new.predictors, old.predictors))


def _replace_dot(node: Node, meaning: Node) -> Node:
    dots = sum(part == nodes.DOT for part in nodes.walk(node))
    if dots * sum(1 for _ in nodes.walk(meaning)) > limits.FORMULA_LENGTH:
        raise _too_many_terms()
    return nodes.substitute(node, lambda name: meaning if name == nodes.DOT else name)


@functools.lru_cache(maxsize=256)
def terms_of(formula: Formula) -> Terms:
    """The terms of a formula that has no `.` left."""
    expander = _Expander()
    response = None if formula.response is None else deparse(formula.response)
    expanded = expander.expand(formula.predictors, adding=True)
    variables = expander.variables
    offsets = {label: node for label, node in variables.items() if _is_offset(node)}
    specials = {label: special for label, node in variables.items() if (special := _special(node))}
    apart = offsets.keys() | specials.keys()
    place = {label: -1 if label == response else place for place, label in enumerate(variables)}
    terms = []
    for term in sorted(expanded, key=len):
        if len(term) > 1 and (inside := term & apart):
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


def _special(node: Node) -> Special | None:
    match node:
        case Chain((left, right), ("|" | "||" as bar,)):
            return Special(bar, node, terms_of(Formula(None, left)), terms_of(Formula(None, right)))
        case Call("Error", (argument,)):
            return Special("Error", node, terms_of(Formula(None, argument.value)))
    return None


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function in ("offset", "stats::offset")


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
        case Call(function) if function in _SMOOTHS:
            raise FormulapiError(
                "Additive models with smooth terms such as s() are not supported. Use a spline: ns(x, df = 4)."
            )
        case Number() | Keyword():
            raise FormulapiError(
                f"{deparse(node)} cannot be a term; only 0 and 1 can. For arithmetic, write I(2 * x). "
                "A column named by a number goes in backticks."
            )
        case String(text):
            raise FormulapiError(f"A column's name goes in backticks, not quotes: `{text}`.")
