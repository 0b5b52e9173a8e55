"""What a statement may change, read from its syntax alone: for a statement that is not ported, what is then unknown."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..formula import nodes
from ..formula.nodes import Call, Index, Name, Node, String
from .syntax import values_of

_ENCLOSING = {"function": 0, "local": 0, "replicate": 1, "with": 1, "within": 1, "transform": 1, "subset": 1}
_REMOVING = {"rm", "remove", "data", "fix", "assign", "setnames", "setDT", "setorder", "setkey", "set", "setattr"}
_SURELY_EVALUATED = {"function": 0, "if": 1, "ifelse": 1, "switch": 1, "while": 1, "for": 2}
_BY_OPERATOR = {"%<>%", "%<-%"}


@dataclass(frozen=True)
class Effects:
    """What some code may do besides giving its value."""

    outside: frozenset[str] = frozenset()  # the variables that it sets with `<<-`
    called: frozenset[str] = frozenset()  # those of its functions that change R's state
    may_draw: bool = False
    starts_plot: bool = False

    def __or__(self, other: "Effects") -> "Effects":
        return Effects(*(mine | theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


def root_name(target: Node) -> str | None:
    """The variable that an assignment to `target` changes: `d` in `names(d)[2]`."""
    while isinstance(target, Index | Call):
        if isinstance(target, Call) and not target.arguments:
            return None
        target = target.target if isinstance(target, Index) else target.arguments[0].value
    return target.text if isinstance(target, Name | String) else None


def assigned(node: Node) -> Iterator[str]:
    """The variables that evaluating `node` may set in its own environment."""
    pending = [node]
    while pending:
        node = pending.pop()
        targets: list[Node] = []
        if isinstance(node, Call) and node.function in ("<-", "for"):
            targets = values_of(node)[:1]
        elif isinstance(node, Call) and node.function.rpartition("::")[2] in _REMOVING:
            targets = [each.value for each in node.arguments if each.name in (None, "x")]
        elif isinstance(node, nodes.Chain) and _BY_OPERATOR.intersection(node.operators):
            targets = [node.operands[0]]
        elif isinstance(node, Index) and any(
            isinstance(each, Call) and each.function == ":=" for each in node.subscripts
        ):
            targets = [node.target]
        yield from filter(None, map(root_name, targets))
        # Only the first argument of `with` and its like is evaluated here.
        own = _ENCLOSING.get(node.function) if isinstance(node, Call) else None
        pending += nodes.children(node)[:own]


def assigned_outside(node: Node) -> Iterator[str]:
    """The variables that `node` sets with `<<-`, however deep."""
    for each in nodes.walk(node):
        if isinstance(each, Call) and each.function == "<<-" and (name := root_name(each.arguments[0].value)):
            yield name


def surely_read(body: Node) -> set[str]:
    """The names that every call of a function with this body evaluates. R evaluates an argument only then."""
    found, pending = set[str](), [body]
    while pending:
        node = pending.pop()
        parts = list(nodes.children(node))
        if isinstance(node, Name):
            found.add(node.text)
        elif isinstance(node, nodes.Chain):
            parts = parts[: 1 if node.operators[0] in ("&&", "||") else None]
        elif isinstance(node, Call) and node.function == "{":
            last = next((place for place, each in enumerate(parts, 1) if "return" in functions_called(each)), None)
            parts = parts[:last]
        elif isinstance(node, Call) and node.function == "<-" and isinstance(parts[0], Name):
            parts = parts[1:]
        elif isinstance(node, Call):
            parts = parts[: _SURELY_EVALUATED.get(node.function)]
        pending += parts
    return found


def functions_called(node: Node) -> set[str]:
    return {each.function.rpartition("::")[2] for each in nodes.walk(node) if isinstance(each, Call)}


def mentioned(node: Node) -> set[str]:
    """Every name, and every text that `do.call` or `sapply` could take for a function's."""
    return functions_called(node) | {each.text for each in nodes.walk(node) if isinstance(each, Name | String)}
