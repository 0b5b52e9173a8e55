"""Extends the formula parser to whole scripts. As in R, control flow and assignment are calls: `if`, `{`, `<-`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .._support import limits
from .._support.errors import FormulapiError
from ..formula import nodes
from ..formula.nodes import EMPTY, Argument, Call, Chain, Index, Name, Node, Parentheses, String
from ..formula.parser import Parser
from ..formula.tokens import TOKENS, Token, syntax_error, token_of

_TOKEN = re.compile(
    r"""(?P<newline>\n)|(?P<blank>[^\S\n]+)|(?P<comment>\#[^\n]*)
    |(?P<raw>[rR](?P<quote>["'])(?P<dashes>-{0,20})[({\[](?P<inner>.*?)(?:[)}\]](?P=dashes)(?P=quote)|\Z))
    |(?P<complex>[0-9][0-9.]{0,30}i\b)|(?P<statement><<-|->>|<-|->|\|>|:=|:::|[{};\\@?])|"""
    + TOKENS,
    re.VERBOSE | re.DOTALL,
)
_PIPES = ("%|>%", "%>%")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_TOO_DEEP = f"The code is nested more than {limits.NESTING} deep. Split the statement."


@dataclass(frozen=True)
class Statement(Argument):
    """One statement of a script or of braces. Comments that follow the last have one whose value is EMPTY."""

    line: int = 0
    source: str = ""
    above: tuple[str, ...] = ()  # comments, and "" for a blank line
    beside: str = ""


def call(function: str, *unnamed: Node, **named: Node) -> Call:
    return Call(function, (*map(Argument, unnamed), *(Argument(value, name) for name, value in named.items())))


def values_of(node: Call) -> list[Node]:
    return [argument.value for argument in node.arguments]


def bare(node: Node) -> Node:
    while isinstance(node, Parentheses):
        node = node.inner
    return node


def parse_script(text: str, first_line: int = 1) -> list[Statement]:
    return _ScriptParser(text, first_line).statements("end")


class _ScriptParser(Parser):
    def __init__(self, text: str, first_line: int) -> None:
        self.text, self.first_line = text, first_line
        self.remarks: list[Token] = []  # comments and blank lines that no statement has taken yet, last first
        self.ends: dict[int, int] = {}
        self.counted = 0, first_line
        self.braces = 0
        super().__init__(text, [*self._tokens(), Token("end", "", len(text.rstrip()))])
        self.remarks.reverse()

    def _tokens(self) -> Iterator[Token]:
        """A line break is a token only where it can end a statement."""
        opened, position, previous, is_line_blank = list[Token](), 0, Token("symbol", ";", 0), True
        while position < len(self.text):
            if (match := _TOKEN.match(self.text, position)) is None:
                stray = self.text[position]
                cause = f"This {stray} is never closed." if stray in "`'\"%" else f"Unexpected {stray!r}."
                raise self.error(cause, Token("", "", position))
            token, position = token_of(match), match.end()
            if token.kind == "comment" or (token.kind == "newline" and is_line_blank):
                self.remarks.append(replace(token, text=token.text.rstrip()))
            is_line_blank = token.kind == "newline" or (is_line_blank and token.kind == "blank")
            continues = previous.kind == "symbol" and previous.text not in (")", "]", "}")
            if token.kind == "newline" and not continues and (not opened or opened[-1].text == "{"):
                yield (previous := Token("symbol", "\n", token.position))
            elif token.kind not in ("newline", "blank", "comment"):
                if token.kind == "statement":
                    token = Token("symbol", "%|>%" if token.text == "|>" else token.text, token.position)
                if token.kind == "symbol" and token.text in _CLOSING:
                    opened.append(token)
                elif token.kind == "symbol" and opened and token.text == _CLOSING[opened[-1].text]:
                    opened.pop()
                self.ends[token.position] = position
                yield (previous := Token("string", match["inner"], token.position) if token.kind == "raw" else token)
        if opened:
            raise self.error(f"This {opened[-1].text} is never closed.", opened[-1])

    def error(self, message: str, token: Token) -> FormulapiError:
        start = self.text.rfind("\n", 0, token.position) + 1
        line = self.first_line + self.text.count("\n", 0, start)
        return syntax_error(f"Line {line}: {message}", self.text[start:].partition("\n")[0], token.position - start)

    def unexpected(self) -> FormulapiError:
        token = self.pending[-1]
        what = {"end": "end of the script", "string": "text"}.get(token.kind) or repr(token.text[:30])
        return self.error(f"Unexpected {what}. An operator, a comma or a bracket may be missing before it.", token)

    def expect(self, wanted: str) -> None:
        if not self.accept(wanted):
            raise self.unexpected()

    def accept_word(self, word: str) -> bool:
        if found := (self.pending[-1].kind, self.pending[-1].text) == ("name", word):
            self.pending.pop()
        return found

    def remarks_before(self, position: int) -> Iterator[str]:
        while self.remarks and self.remarks[-1].position < position:
            yield self.remarks.pop().text

    def statements(self, closing: str) -> list[Statement]:
        found: list[Statement] = []
        while True:
            while self.accept("\n") or self.accept(";"):
                pass
            first = self.pending[-1]
            above = tuple(self.remarks_before(len(self.text) if first.kind == "end" else first.position))
            if closing in (first.kind, self.symbol):
                return found + [Statement(EMPTY, above=above)] * any(above)
            line = self.counted[1] + self.text.count("\n", self.counted[0], first.position)
            self.counted = first.position, line
            node, after = self.assignment(), self.pending[-1]
            if self.symbol not in ("\n", ";", closing) and after.kind != "end":
                raise self.unexpected()
            if closing == "end" and _depth(node) > limits.NESTING:
                raise self.error(_TOO_DEEP, first)
            end = self.ends[self.tokens[-len(self.pending) - 1].position]
            inside = tuple(filter(None, self.remarks_before(end)))
            beside = " ".join(self.remarks_before(len(self.text) if after.kind == "end" else after.position))
            found.append(Statement(node, None, line, self.text[first.position : end], above + inside, beside.strip()))

    def assignment(self) -> Node:
        """An expression in which `=` assigns too."""
        while self.accept("\n"):
            pass
        sides = [self.expression(0)]
        while self.accept("="):
            sides.append(self.expression(0))
        return _from_the_right(sides, ["<-"] * (len(sides) - 1))

    def expression(self, floor: int) -> Node:
        if self.depth >= limits.NESTING:
            raise self.error(_TOO_DEEP, self.pending[-1])
        sides, arrows = [super().expression(floor)], list[str]()
        while not floor and self.symbol in ("<-", "<<-", ":=", "->", "->>"):
            arrow, side = self.pending.pop().text, super().expression(0)
            if arrow.startswith("->"):
                sides[-1] = call("<-" if arrow == "->" else "<<-", side, sides[-1])
            else:
                sides, arrows = [*sides, side], [*arrows, arrow]
            if len(sides) > limits.NESTING:
                raise self.error(_TOO_DEEP, self.pending[-1])
        return _from_the_right(sides, arrows)

    def chain(self, operands: list[Node], operators: list[str]) -> Node:
        if not set(operators) & set(_PIPES):
            return super().chain(operands, operators)
        node = operands[0]
        for operator, right in zip(operators, operands[1:], strict=True):
            node = _piped(node, operator, right) if operator in _PIPES else Chain((node, right), (operator,))
        return node

    def operand(self) -> Node:
        if self.symbol in ("-", "+", "!", "~"):
            return super().operand()
        node = self.primary()
        while self.symbol in ("$", "[", "(", "@", ":::"):
            if self.accept("("):
                name = node.text if isinstance(node, String) else None
                node = Call(name, self.arguments()) if name else Call("()", (Argument(node), *self.arguments()))
            elif self.symbol in ("@", ":::"):
                node = call(self.pending.pop().text, node, self.primary())
            else:
                node = self.indexed(node)
        return node

    def primary(self) -> Node:
        token = self.pending[-1]
        if self.accept("{"):
            self.braces += 1
            block = Call("{", tuple(self.statements("}")))
            self.braces -= 1
            self.expect("}")
            return block
        if self.accept("?"):
            return call("?", self.expression(0))
        if self.accept("\\") or self.accept_word("function"):
            self.expect("(")
            given = self.arguments()
            if not all(each.name or isinstance(each.value, Name) for each in given):
                raise self.error("A function's parameters must be names.", token)
            parameters = (each if each.name else Argument(EMPTY, getattr(each.value, "text", "")) for each in given)
            return Call("function", (*parameters, Argument(self.assignment())))
        if token.kind == "name" and token.text in nodes.RESERVED - {"else", "in"}:
            return self.control(self.pending.pop().text)
        if self.accept("("):
            return Parentheses(self.enclosed())
        if token.kind in ("end", "symbol") or (token.kind == "name" and token.text in nodes.RESERVED):
            raise self.unexpected()
        return call("complex", String(self.pending.pop().text)) if token.kind == "complex" else super().primary()

    def enclosed(self) -> Node:
        inner = self.assignment()
        self.expect(")")
        return inner

    def control(self, word: str) -> Node:
        if word in ("break", "next", "repeat"):
            return call(word, *[self.assignment()] if word == "repeat" else [])
        self.expect("(")
        head = [self.primary()] if word == "for" else []
        if head and not (isinstance(head[0], Name) and self.accept_word("in")):
            raise self.unexpected()
        parts = [*head, self.enclosed(), self.assignment()]
        if word == "if" and self.braces and self.symbol == "\n" and self.pending[-2].text == "else":
            self.pending.pop()
        return call(word, *parts, *[self.assignment()] if word == "if" and self.accept_word("else") else [])

    def subscript(self) -> Node:
        value = self.unless_empty("]")
        if isinstance(value, Name) and self.accept("="):
            return Call("[=]", (Argument(self.unless_empty("]"), value.text),))
        return value


def _from_the_right(sides: list[Node], arrows: list[str]) -> Node:
    node = sides[-1]
    for side, arrow in zip(sides[-2::-1], arrows[::-1], strict=True):
        node = call(arrow, side, node)
    return node


def _piped(left: Node, pipe: str, right: Node) -> Node:
    """The call that a pipe stands for. Any form but the plain ones stays a pipe, which is not ported."""
    hole, right = Name("." if pipe == "%>%" else "_"), call(right.text) if isinstance(right, Name) else right
    if not isinstance(right, Call) or right.function in ("{", "function"):
        return call(pipe, left, right)
    direct = values_of(right).count(hole)
    # A dot in a formula is the formula's own.
    others = (each for each in values_of(right) if each != hole and nodes.binding(each) != nodes.precedence("~"))
    if direct > 1 or any(hole in nodes.walk(each) for each in others if isinstance(each, Index | Call | Chain)):
        return call(pipe, left, right)
    filled = (replace(each, value=left) if each.value == hole else each for each in right.arguments)
    return Call(right.function, (*[Argument(left)] * (not direct), *filled))


def _depth(node: Node) -> int:
    level, depth = [node], 0
    while level := [child for each in level for child in nodes.children(each)]:
        depth += 1
    return depth
