"""Parses R's expressions and formulas, with R's precedence."""

import functools

from .._support import limits
from .._support.errors import FormulapiError
from . import nodes
from .nodes import (
    PLAIN,
    Argument,
    Call,
    Chain,
    Formula,
    Grammar,
    Index,
    Keyword,
    Name,
    Node,
    Number,
    Parentheses,
    String,
    Unary,
)
from .tokens import Token, syntax_error, tokenize

_TOO_DEEP = f"The formula is nested more than {limits.NESTING} deep. Compute part of it as a column first."
_PYTHON_WORDS = {
    "and": "R writes `and` as &, as in x > 1 & y < 2.",
    "or": "R writes `or` as |. In a formula it goes inside I(), as in I(x < 1 | y > 2).",
    "not": 'R writes `not` as !, as in !is.na(x) or !(g %in% c("a", "b")).',
    "in": 'R writes `in` as %in%, as in g %in% c("a", "b"). In a formula that goes inside I().',
    "is": "R compares with ==, and finds missing values with is.na(x).",
    "if": "To choose row by row, write ifelse(condition, yes, no).",
}


def parse_formula(text: object, grammar: Grammar = PLAIN) -> Formula:
    """The two sides of `y ~ x`, or the one side of `~ x`, and any further parts that the grammar has."""
    if not isinstance(text, str):
        raise FormulapiError(
            f'The formula must be a string such as "y ~ x", not a {type(text).__name__}. It comes first.'
        )
    match parse_expression(text):
        case Unary("~", right):
            return _in_parts(None, right, None, grammar)
        case Chain((response, right), ("~",)):
            return _in_parts(response, right, None, grammar)
        case Chain((response, right, last), ("~", "~")) if any(part.separator == "~" for part in grammar.parts):
            return _in_parts(response, right, last, grammar)
        case Chain(_, ("~", *_)):
            raise syntax_error("A formula has only one ~.", text, text.rindex("~"))
    raise syntax_error("A formula needs a ~, as in y ~ x.", text, len(text.rstrip()))


def _in_parts(response: Node | None, right: Node, after_tilde: Node | None, grammar: Grammar) -> Formula:
    if not grammar.parts:
        return Formula(response, right, (), grammar)
    first, *rest = right.operands if isinstance(right, Chain) and set(right.operators) == {"|"} else [right]
    equation = grammar.parts[-2:] if grammar.parts[-1].separator == "~" else ()
    barred = [part for part in grammar.parts if part not in equation]
    given = {equation[0]: rest.pop(), equation[1]: after_tilde} if after_tilde is not None and rest else {}
    if len(rest) > len(barred) or (after_tilde is not None and not given):
        usage = "".join(f" {part.separator} {part.name}" for part in grammar.parts)
        raise FormulapiError(f"The formula's parts do not match this model's. Write it as y ~ x{usage}.")
    return Formula(response, first, (), grammar).with_parts(given | dict(zip(barred, rest, strict=False)))


@functools.lru_cache(maxsize=256)
def parse_expression(text: str) -> Node:
    """The syntax tree of an R expression."""
    parser = Parser(text, tokenize(text))
    tree = parser.expression(0)
    parser.expect("end")
    level = [tree]
    for _ in range(limits.NESTING + 1):
        if not (level := [child for node in level for child in nodes.children(node)]):
            return tree
    raise FormulapiError(_TOO_DEEP)


class Parser:
    """Precedence climbing over a list of tokens."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text = text
        self.tokens = tokens
        self.pending = self.tokens[::-1]
        self.depth = 0

    @property
    def symbol(self) -> str:
        """The next token if it is an operator or bracket."""
        token = self.pending[-1]
        return token.text if token.kind == "symbol" else ""

    def accept(self, symbol: str) -> bool:
        if found := self.symbol == symbol:
            self.pending.pop()
        return found

    def expect(self, wanted: str) -> None:
        token = self.pending[-1]
        if wanted == token.kind == "end" or self.accept(wanted):
            return
        before = self.tokens[-len(self.pending) - 1]
        if token.kind == "end":
            message = f"A closing {wanted} is missing."
        elif words := [each for each in (token, before) if each.kind == "name" and each.text in _PYTHON_WORDS]:
            raise self.error(_PYTHON_WORDS[words[0].text] + " A name with spaces goes in backticks.", words[0])
        elif token.kind != "symbol":
            message = "An operator is missing here. A name with spaces goes in backticks: `net pay`."
        elif token.text == "=":
            message = "Unexpected =. A formula uses ~ between its sides, and == compares."
        else:
            message = f"Unexpected {token.text}."
        raise self.error(message, token)

    def error(self, message: str, token: Token) -> FormulapiError:
        return syntax_error(message, self.text, token.position)

    def expression(self, floor: int) -> Node:
        """An expression whose operators all bind more tightly than `floor`."""
        self.depth += 1
        if self.depth > limits.NESTING:
            raise FormulapiError(_TOO_DEEP)
        left = self.operand()
        while (level := nodes.precedence(self.symbol)) > floor:
            operands, operators = [left], list[str]()
            while nodes.precedence(self.symbol) == level:
                token = self.pending.pop()
                if operators and level == nodes.COMPARISON_PRECEDENCE:
                    raise self.error("Comparisons do not chain. Write a < x & x < b.", token)
                operators.append(token.text)
                operands.append(self.expression(level - (token.text == "^")))  # ^ groups from the right
            left = self.chain(operands, operators)
        self.depth -= 1
        return left

    def chain(self, operands: list[Node], operators: list[str]) -> Node:
        return Chain(tuple(operands), tuple(operators))

    def operand(self) -> Node:
        floor = {"-": nodes.SIGN_PRECEDENCE, "+": nodes.SIGN_PRECEDENCE, "!": nodes.NOT_PRECEDENCE, "~": 1}
        if self.symbol in floor:
            operator = self.pending.pop().text
            return Unary(operator, self.expression(floor[operator]))
        node = self.primary()
        while self.symbol in ("$", "["):
            node = self.indexed(node)
        return node

    def primary(self) -> Node:
        token = self.pending[-1]
        if token.kind == "end":
            raise self.error("The formula ends where a term should follow.", token)
        self.pending.pop()
        if token.kind == "number":
            digits = token.text.removesuffix("L")
            value = float(int(digits, 16) if digits[:2] in ("0x", "0X") else digits)
            if value == float("inf"):
                return Keyword("Inf")
            return Number(value, token.text.endswith("L") and value.is_integer() and value < 2**31)
        if token.kind == "string":
            return String(token.text)
        if token.kind == "name" and token.text in nodes.KEYWORDS:
            return Keyword(token.text)
        if token.kind != "symbol":
            return Call(token.text, self.arguments()) if self.accept("(") else Name(token.text)
        if token.text == "(":
            inner = self.expression(0)
            self.expect(")")
            return Parentheses(inner)
        hint = " A list of values is written c(1, 2)." if token.text == "[" else ""
        raise self.error(f"A term should come before this {token.text}.{hint}", token)

    def arguments(self) -> tuple[Argument, ...]:
        if self.accept(")"):
            return ()
        found = [self.argument()]
        while self.accept(","):
            found.append(self.argument())
        self.expect(")")
        return tuple(found)

    def argument(self) -> Argument:
        value = self.unless_empty(")")
        if isinstance(value, Name | String) and value.text and self.accept("="):
            return Argument(self.unless_empty(")"), value.text)
        return Argument(value)

    def indexed(self, target: Node) -> Index:
        if self.accept("$"):
            token = self.pending[-1]
            if token.kind not in ("name", "backticked", "string") or not token.text:
                raise self.error("A column name should follow $.", token)
            return Index(target, "$", (String(self.pending.pop().text),))
        self.expect("[")
        bracket = "[[" if self.accept("[") else "["
        subscripts = [self.subscript()]
        while self.accept(","):
            subscripts.append(self.subscript())
        for _ in bracket:
            self.expect("]")
        return Index(target, bracket, tuple(subscripts))

    def subscript(self) -> Node:
        return self.unless_empty("]")

    def unless_empty(self, closing: str) -> Node:
        return nodes.EMPTY if self.symbol in (",", closing) else self.expression(0)
