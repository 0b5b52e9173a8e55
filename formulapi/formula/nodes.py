"""The syntax tree of an R expression."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Name:
    text: str


@dataclass(frozen=True)
class Keyword:
    """One of R's reserved constants, such as TRUE, NA or Inf."""

    text: str


@dataclass(frozen=True)
class Number:
    value: float
    is_integer: bool = False  # written with R's suffix L


@dataclass(frozen=True)
class String:
    text: str


@dataclass(frozen=True)
class Parentheses:
    inner: "Node"


@dataclass(frozen=True)
class Unary:
    operator: str
    operand: "Node"


@dataclass(frozen=True)
class Chain:
    """Operands joined from the left by operators of one precedence.

    It is flat so that a sum of thousands of predictors needs no deep recursion.
    """

    operands: tuple["Node", ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class Argument:
    value: "Node"
    name: str | None = None


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Index:
    """`target[...]`, `target[[...]]` or `target$name`, according to `bracket`."""

    target: "Node"
    bracket: str
    subscripts: tuple["Node", ...]


Node = Name | Keyword | Number | String | Parentheses | Unary | Chain | Call | Index

DOT = Name(".")
EMPTY = Keyword("")  # what is left out of d[, 1] or C(g, , 1)
KEYWORDS = frozenset(["TRUE", "FALSE", "NULL", "NA", "NA_real_", "NA_integer_", "NA_character_", "NaN", "Inf"])
RESERVED = frozenset(["if", "else", "repeat", "while", "function", "for", "next", "break", "in"])

NOT_PRECEDENCE, COMPARISON_PRECEDENCE, SIGN_PRECEDENCE = 4, 5, 10
_PRECEDENCE = {"~": 1, "|": 2, "||": 2, "&": 3, "&&": 3, "+": 6, "-": 6, "*": 7, "/": 7, ":": 9, "^": 11}
_PRECEDENCE |= dict.fromkeys(["<", ">", "<=", ">=", "==", "!="], COMPARISON_PRECEDENCE)


@dataclass(frozen=True)
class Part:
    """A further part of a formula's right side, such as the `z` of `y ~ x | z` (Zeileis and Croissant 2010).

    A "predictor" is a linear predictor of its own: it may have an offset, and by default repeats the first part.
    The other roles add "columns" or "codes" to the first part's model, so `.` leaves their variables out of it.
    """

    name: str
    role: Literal["predictor", "columns", "codes"]
    separator: Literal["|", "~"] = "|"  # "~" makes the last two parts an equation, as in `y ~ x | e ~ z`


@dataclass(frozen=True)
class Grammar:
    """The parts and terms that a model's formulas may hold beyond those of lm."""

    parts: tuple[Part, ...] = ()
    specials: tuple[str, ...] = ()  # the bars and functions whose terms stay out of the model matrix
    smooths: tuple[str, ...] = ()  # the functions whose terms carry a penalty


PLAIN = Grammar()


@dataclass(frozen=True)
class Formula:
    response: Node | None
    predictors: Node  # the first part
    parts: tuple[tuple[Part, Node], ...] = ()  # the further ones that were given
    grammar: Grammar = PLAIN

    def with_parts(self, parts: Mapping[Part, Node]) -> "Formula":
        return replace(self, parts=tuple((part, parts[part]) for part in self.grammar.parts if part in parts))


def precedence(operator: str) -> int:
    """How tightly a binary operator binds; 0 for anything else."""
    return 8 if operator.startswith("%") else _PRECEDENCE.get(operator, 0)


def binding(node: Node) -> int:
    """How tightly the outermost operator of `node` binds."""
    if isinstance(node, Chain):
        return precedence(node.operators[0])
    if isinstance(node, Unary):
        return {"!": NOT_PRECEDENCE, "~": 1}.get(node.operator, SIGN_PRECEDENCE)
    return 12


def join(operator: str, operands: list[Node]) -> Node:
    """The operands joined by one operator, with parentheses where they are needed."""
    if len(operands) == 1:
        return operands[0]
    guarded = [Parentheses(node) if binding(node) <= precedence(operator) else node for node in operands]
    return Chain(tuple(guarded), (operator,) * (len(operands) - 1))


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Parentheses(inner) | Unary(_, inner):
            return (inner,)
        case Chain(operands):
            return operands
        case Call(_, arguments):
            return tuple(argument.value for argument in arguments)
        case Index(target, _, subscripts):
            return (target, *subscripts)
    return ()


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in reading order."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def names_in(node: Node | None) -> list[str]:
    """The distinct variable names, in order of appearance."""
    found = [] if node is None else [part.text for part in walk(node) if isinstance(part, Name)]
    return list(dict.fromkeys(found))


def substitute(node: Node, replacement: Callable[[Name], Node]) -> Node:
    """`node` with each name replaced, in parentheses where the operators around it bind more tightly."""

    def operand(child: Node, least_binding: int) -> Node:
        new = substitute(child, replacement)
        return Parentheses(new) if isinstance(child, Name) and binding(new) < least_binding else new

    match node:
        case Name():
            return replacement(node)
        case Parentheses(inner):
            return Parentheses(substitute(inner, replacement))
        case Unary(operator, inner):
            return Unary(operator, operand(inner, binding(node)))
        case Chain(operands, operators):
            # As in R, a sum joins a sum without parentheses, but not a difference.
            beside = zip(operands, (operators[0], *operators), strict=True)
            new = (operand(child, binding(node) + (operator != "+")) for child, operator in beside)
            return Chain(tuple(new), operators)
        case Call(function, arguments):
            return Call(function, tuple(Argument(substitute(a.value, replacement), a.name) for a in arguments))
    return node
