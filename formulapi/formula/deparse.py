"""Writes a syntax tree as R would: its spacing gives coefficients their names."""

import math
import re

from ..report.numbers import as_character
from . import nodes
from .nodes import Call, Chain, Formula, Index, Keyword, Name, Node, Number, Parentheses, String, Unary
from .tokens import CONTROL_ESCAPES, NAME

_PLAIN_NAME = re.compile(f"(?!_){NAME}")
_UNSPACED = frozenset(["/", "^", ":", "%%", "%/%"])
_ESCAPES = {ord(character): "\\" + letter for letter, character in CONTROL_ESCAPES.items()}


def deparse(tree: Node | Formula, cutoff: float = math.inf) -> str:
    """The text of `tree`. A line that has passed `cutoff` bytes breaks at the next comma or operator."""
    writer = _Writer(cutoff)
    writer.node(as_expression(tree) if isinstance(tree, Formula) else tree)
    return "".join(writer.pieces)


def wrapped(tree: Node | Formula) -> str:
    """The text of `tree` as R wraps it in a printout."""
    return deparse(tree, 60)


def as_expression(formula: Formula) -> Node:
    barred = [formula.predictors, *(node for part, node in formula.parts if part.separator == "|")]
    sides = [nodes.join("|", barred), *(node for part, node in formula.parts if part.separator == "~")]
    if formula.response is None:
        return Unary("~", nodes.join("~", sides))
    return Chain((formula.response, *sides), ("~",) * len(sides))


def quote_name(name: str) -> str:
    """`name`, in backticks if R would not read it without them."""
    if _PLAIN_NAME.fullmatch(name) and name not in nodes.KEYWORDS and name not in nodes.RESERVED:
        return name
    return _quoted(name, "`")


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark).translate(_ESCAPES) + mark


class _Writer:
    def __init__(self, cutoff: float) -> None:
        self.cutoff = cutoff
        self.pieces: list[str] = []
        self.line_length = 0
        self.indent = 0

    def write(self, text: str) -> None:
        self.pieces.append(text)
        self.line_length += len(text)

    def break_if_long(self, indent: int) -> None:
        if self.line_length > self.cutoff:
            self.indent, self.line_length = indent, 0
            self.pieces.append("\n")
            self.write("    " * min(indent, 4) + "  " * max(indent - 4, 0))

    def node(self, node: Node) -> None:
        match node:
            case Name(text):
                self.write(quote_name(text))
            case Keyword(text):
                self.write(text)
            case Number(value, is_integer):
                self.write(f"{value:.0f}L" if is_integer else as_character(value))
            case String(text):
                self.write(_quoted(text, '"'))
            case Parentheses(inner):
                self.listed("(", [(None, inner)], ")")
            case Unary(operator, operand):
                self.write(operator)
                self.node(operand)
            case Chain():
                self.chain(node)
            case Call(function, arguments):
                is_plain = all(_PLAIN_NAME.fullmatch(part) for part in function.split("::", 1))
                name = function if "::" in function and is_plain else quote_name(function)
                self.listed(name + "(", [(argument.name, argument.value) for argument in arguments], ")")
            case Index(target, "$", (String(column),)):
                self.node(target)
                self.write("$" + quote_name(column))
            case Index(target, bracket, subscripts):
                self.node(target)
                self.listed(bracket, [(None, subscript) for subscript in subscripts], "]" * len(bracket))

    def chain(self, chain: Chain) -> None:
        outer = self.indent
        self.node(chain.operands[0])
        for operator, operand in zip(chain.operators, chain.operands[1:], strict=True):
            self.write(operator if operator in _UNSPACED else f" {operator} ")
            if operator not in _UNSPACED:
                self.break_if_long(outer + 1)
            self.node(operand)
            self.indent = outer

    def listed(self, opening: str, items: list[tuple[str | None, Node]], closing: str) -> None:
        outer = self.indent
        self.write(opening)
        for place, (name, value) in enumerate(items):
            if place:
                self.write(", ")
                self.break_if_long(outer + 1)
            if name:
                self.write(f"{quote_name(name)} = ")
            self.node(value)
        self.write(closing)
        self.indent = outer
