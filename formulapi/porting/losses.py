"""What is lost with a statement that is not ported: the variables and settings that R might have changed in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..formula import nodes
from ..formula.nodes import Call, Chain, Node, String
from . import known
from .code import comment, quoted
from .effects import assigned, assigned_outside, functions_called, mentioned
from .expressions import is_ported
from .kinds import Lost
from .scope import CONTRASTS, FILES, FOLDER, PACKAGES, PLOT, STREAM, Scope
from .syntax import Statement, bare

_STATEMENTS = known.words(
    """function if for while repeat break next return switch stop stopifnot warning library require options attach
    detach data rm"""
)
_SETTERS = {"options": CONTRASTS, "setwd": FOLDER, "RNGkind": STREAM, "RNGversion": STREAM, "set.seed": STREAM}
_SETTERS |= dict.fromkeys(known.WRITING, FILES)
_RANDOM_METHODS = (String("MM"), String("boot"), String("jitter"), String("CV"))


@dataclass(frozen=True)
class Left:
    """A statement that was not ported."""

    line: int
    reason: str
    source: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"

    def lines(self) -> list[str]:
        quoted_lines = (f"#   {line}".rstrip() for line in self.source.split("\n") if line.strip())
        return [comment(each) for each in (f"# NOT PORTED, {self}", *quoted_lines)]


def is_display(scope: Scope, node: Node) -> bool:
    """Whether the statement only draws or shows something."""
    if any(assigned(node)) or any(map(_assigns_outside, _reached(scope, node))) or _may_draw(scope, node):
        return False
    while isinstance(node := bare(node), Chain | Call):
        if isinstance(node, Chain):
            node = node.operands[0]
        elif node.function in ("print", "with") and node.arguments:
            node = node.arguments[-(node.function == "with")].value
        else:
            name = node.function.rpartition("::")[2]
            return name in known.DISPLAYS or known.RESULTS.get(name) == "plot"
    return False


def lose_plot(scope: Scope, statement: Statement) -> None:
    """After a figure that is not ported, there is nothing to add to."""
    starting = _called(scope, statement.value) - known.ADDING - {"par", "dev.off", "layout"}
    if any(known.RESULTS.get(name) == "plot" or name in known.FIGURES or "plot" in name.lower() for name in starting):
        scope.variables[PLOT] = Lost(statement.line)


def lose(scope: Scope, statement: Statement) -> list[str]:
    """Mark all that the statement may have changed, and give the lines that unbind its variables' older values."""
    node, lost = statement.value, Lost(statement.line)
    names = dict.fromkeys(assigned(node))
    if (
        isinstance(node, Call)
        and node.function == "<-"
        and getattr(node.arguments[1].value, "function", "") == "function"
    ):
        lost = replace(lost, is_function=True)
    else:
        outside = {name for each in _reached(scope, node) for name in assigned_outside(each)}
        outside = outside.union(*(scope.closures.get(name, ()) for name in mentioned(node)))
        scope.closures |= dict.fromkeys(names, outside)
        names |= dict.fromkeys(sorted(outside))
        called = _called(scope, node)
        settings = [_SETTERS[name] for name in called & _SETTERS.keys()]
        settings += [FILES] * ("cat" in called and "file" in _options(node))
        settings += [STREAM] * (bool(scope.variables.get(STREAM)) and _may_draw(scope, node))
        if called & known.FAR_REACHING:
            names |= dict.fromkeys(scope.held)
            settings += [PACKAGES, STREAM]
        scope.variables.update(dict.fromkeys(settings, lost))
        scope.is_stream_foreign |= bool(called & {"RNGkind", "RNGversion"})
        scope.path.attached += [lost] * bool(called & {"attach", "detach"})
        lose_plot(scope, statement)
    scope.variables.update(dict.fromkeys(names, lost))
    return unbound(scope, names)


def unbound(scope: Scope, names: Iterable[str]) -> list[str]:
    """Lines that delete those of the variables that Python may hold."""
    held = [name for name in names if name in scope.held]
    for name in held:
        del scope.held[name]
        scope.last_bound[name] = scope.statement
    certain = [scope.spelling(name) for name in held if name not in scope.uncertain]
    doubtful = [quoted(scope.spelling(name)) for name in held if name in scope.uncertain]
    return [f"del {', '.join(certain)}"] * bool(certain) + [
        f"{scope.use('globals')}().pop({each}, None)" for each in doubtful
    ]


def _reached(scope: Scope, node: Node) -> list[Node]:
    """The node, and the script's functions that evaluating it may call."""
    found, seen = [node], set[str]()
    for each in found:
        new = mentioned(each) - seen
        seen |= new
        found += [definition for name in new for definition in scope.definitions.get(name, ())]
    return found


def _assigns_outside(node: Node) -> bool:
    return any(assigned_outside(node))


def _called(scope: Scope, node: Node) -> set[str]:
    """Those that draw count also where they are only passed, as to `sapply`."""
    return {
        name for each in _reached(scope, node) for name in functions_called(each) | (mentioned(each) & known.DRAWING)
    }


def _options(node: Node) -> set[object]:
    """The names and the constant texts among the arguments of all its calls."""
    given = [argument for each in nodes.walk(node) if isinstance(each, Call) for argument in each.arguments]
    return {each.name for each in given} | {each.value for each in given if isinstance(each.value, String)}


def _may_draw(scope: Scope, node: Node) -> bool:
    """Whether R might draw random numbers in it. An unknown function might."""
    for name in _called(scope, node):
        if name in known.DRAWING | known.SIMULATING | {"set.seed"} or "jitter" in name:
            return True
        is_steady = name in known.STEADY | known.DISPLAYS | known.IDLE or name.startswith(known.DISPLAY_PREFIXES)
        is_syntax = name in _STATEMENTS | known.FORMULA_SPECIALS or not (name[:1].isalpha() or name[:1] == ".")
        if not (is_steady or is_syntax or is_ported(name) or name in scope.definitions):
            return True
    options = {each for part in _reached(scope, node) for each in _options(part)}
    return not options.isdisjoint(("simulate.p.value", "simulate", *_RANDOM_METHODS))
