"""What is lost with a statement that is not ported: the variables and settings that R might have changed in it."""

import functools
import operator
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..formula import nodes
from ..formula.nodes import Call, Chain, Node, String
from . import known
from .code import comment, quoted
from .effects import Effects, assigned, assigned_outside, functions_called, mentioned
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
_WATCHED = {*_SETTERS, *known.FAR_REACHING, "cat", "attach", "detach"}
_RANDOM_OPTIONS = ("simulate.p.value", "simulate", *map(String, ("MM", "boot", "jitter", "CV")))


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
    if any(assigned(node)) or (effects := _effects(scope, node)).outside or effects.may_draw:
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
    if _effects(scope, statement.value).starts_plot:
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
        effects = _effects(scope, node)
        called = effects.called
        outside = set(effects.outside).union(*(scope.closures.get(name, ()) for name in mentioned(node)))
        scope.closures |= dict.fromkeys(names, outside)
        names |= dict.fromkeys(sorted(outside))
        settings = [_SETTERS[name] for name in called & _SETTERS.keys()]
        settings += [FILES] * ("cat" in called and "file" in _options(node))
        settings += [STREAM] * (bool(scope.variables.get(STREAM)) and effects.may_draw)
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


def _effects(scope: Scope, node: Node) -> Effects:
    """The effects of the node, and of the script's functions that evaluating it may call."""
    if not scope.effects:
        scope.effects = _effects_of_functions(scope)
    reached = (scope.effects[name] for name in mentioned(node) & scope.effects.keys())
    return functools.reduce(operator.or_, reached, _own_effects(scope, node))


def _effects_of_functions(scope: Scope) -> dict[str, Effects]:
    """Each function's effects spread to its callers, until nothing changes."""
    found, callers = defaultdict[str, Effects](Effects), defaultdict[str, set[str]](set)
    for name, definitions in scope.definitions.items():
        for definition in definitions:
            found[name] |= _own_effects(scope, definition)
            for callee in mentioned(definition):
                callers[callee].add(name)
    pending = deque(found)
    while pending:
        for caller in callers[callee := pending.popleft()]:
            if (joined := found[caller] | found[callee]) != found[caller]:
                found[caller] = joined
                pending.appendleft(caller)
    return found


def _own_effects(scope: Scope, node: Node) -> Effects:
    called = functions_called(node) | (mentioned(node) & known.DRAWING)  # which count also if passed, as to `sapply`
    starting = called - known.ADDING - {"par", "dev.off", "layout"}
    return Effects(
        frozenset(assigned_outside(node)),
        frozenset(called & _WATCHED),
        any(_may_draw(scope, name) for name in called) or not _options(node).isdisjoint(_RANDOM_OPTIONS),
        any(known.RESULTS.get(name) == "plot" or name in known.FIGURES or "plot" in name.lower() for name in starting),
    )


def _options(node: Node) -> set[object]:
    """The names and the constant texts among the arguments of all its calls."""
    given = [argument for each in nodes.walk(node) if isinstance(each, Call) for argument in each.arguments]
    return {each.name for each in given} | {each.value for each in given if isinstance(each.value, String)}


def _may_draw(scope: Scope, name: str) -> bool:
    """Whether R's function might draw random numbers. An unknown one might."""
    if name in known.DRAWING | known.SIMULATING | {"set.seed"} or "jitter" in name:
        return True
    is_steady = name in known.STEADY | known.DISPLAYS | known.IDLE or name.startswith(known.DISPLAY_PREFIXES)
    is_syntax = name in _STATEMENTS | known.FORMULA_SPECIALS or not (name[:1].isalpha() or name[:1] == ".")
    return not (is_steady or is_syntax or is_ported(name) or name in scope.definitions)
