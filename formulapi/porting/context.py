"""What the rules of translation share: the scope, the imports, and the way back into the translator."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from .._support.argument_names import completed
from .._support.errors import FormulapiError
from ..formula.nodes import EMPTY, Argument, Call, Keyword, Name, Node, Number, String
from .code import ATOM, Code, Unported, called, unlabelled
from .effects import mentioned
from .kinds import UNKNOWN, Kind
from .known import DRAWING
from .scope import FILES, FOLDER, Scope

_SHORT = 40  # characters of code that may be written twice


class Context(ABC):
    def __init__(self, scope: Scope, folder: Path) -> None:
        self.scope = scope
        self.folder = folder
        self.use = scope.use
        self.before: list[str] = []  # lines that must stand before the innermost statement
        self.may_hoist = True  # whether a value can be computed there, out of its turn
        self.earlier_draws = 0  # of random numbers, before that statement
        self.visits_left = 0
        self.has_plots = False

    @abstractmethod
    def labelled(self, node: Node) -> Code:
        """The Python of an expression, which may keep row labels where R's value has no names."""

    @abstractmethod
    def function(self, definition: Call, name: str | None = None, is_deferred: bool = False) -> Code:
        """A lambda, or the name of a function that is defined before the statement."""

    @abstractmethod
    def own_function(self, name: str) -> Code | None:
        """The script's function of that name, if there is one."""

    def value(self, node: Node) -> Code:
        return unlabelled(code) if (code := self.labelled(node)).kind.stray_labels else code

    def text(self, node: Node) -> str:
        return self.value(node).text

    def kind_of(self, node: Node) -> Kind:
        return self._rehearsed(node)[0]

    def draws(self, node: Node) -> bool:
        """Whether the expression draws random numbers."""
        return (
            any(name in DRAWING or name in self.scope.definitions for name in mentioned(node))
            and (self._rehearsed(node)[1])
        )

    def _rehearsed(self, node: Node) -> tuple[Kind, bool]:
        """What the expression would give and whether it would draw, without any of its effects."""
        draws, count = self.scope.draws, len(self.before)
        with self.scope.layer():
            found = self.value(node).kind, draws != self.scope.draws
        self.scope.draws = draws
        del self.before[count:]
        return found

    def require_any_order(self, parts: Iterable[Node]) -> None:
        if sum(map(self.draws, parts)) > 1:
            raise Unported("R may draw the random numbers of its arguments in another order")

    def require_builtin(self, *names: str) -> None:
        if redefined := [name for name in names if name in self.scope.definitions]:
            raise Unported(f"the script redefines `{redefined[0]}`")

    def helper(self, name: str, /, *unnamed: str, kind: Kind = UNKNOWN, **named: str) -> Code:
        """A call of a function of `formulapi.r`."""
        return Code(called(self.use(name), unnamed, named), kind)

    def file_to_read(self, name: Code) -> Path | None:
        """The file of that name, if it can be read while porting."""
        self.scope.setting(FILES)
        folder = self.scope.setting(FOLDER).value
        if not isinstance(name.kind.value, str) or folder is False or self.scope.is_deferred:
            return None
        path = Path(self.folder, str(folder or ""), name.kind.value)
        return path if os.path.isfile(path) else None

    def stored(self, node: Node, stem: str) -> Code:
        """The value under a name, so that it can be used several times."""
        draws, code = self.scope.draws, self.value(node)
        if code.text.isidentifier():
            return code
        if not self.may_hoist or draws != self.scope.draws or ":=" in code.text:
            raise Unported("its table must first be given a name")
        return Code(self.hoisted(code, stem), code.kind)

    def named(self, node: Node) -> Node:
        """An expression that can stand several times for the value of `node`."""
        draws, code = self.scope.draws, self.value(node)
        if isinstance(node, Name | Number | String | Keyword) or (
            draws == self.scope.draws and len(code.text) < _SHORT
        ):
            return node
        if not self.may_hoist or (draws != self.scope.draws and self.earlier_draws != draws) or ":=" in code.text:
            raise Unported("an argument that is used twice must first be given a name")
        return Name(self.hoisted(code, "value"))

    def hoisted(self, code: Code, stem: str) -> str:
        """A new variable, which is given the value before the statement."""
        self.before.append(f"{(name := self.scope.spelling.new(stem))} = {code.text}")
        self.scope.temporaries[name] = replace(code, text=name, binding=ATOM)
        return name

    def stored_function(self, definition: Call) -> str:
        code = self.function(definition)
        if not code.text.isidentifier():
            head, _, body = code.text.removeprefix("lambda").partition(": ")
            code = Code(self.scope.spelling.new("function"), code.kind)
            self.before += ["", f"def {code.text}({head.strip()}):", f"    return {body}", ""]
        self.scope.temporaries[code.text] = code
        self.scope.definitions[code.text] = [definition]
        return code.text

    @contextmanager
    def conditionally(self) -> Iterator[None]:
        """Around code that may not run, or may run again."""
        self.may_hoist, before = False, self.may_hoist
        try:
            with self.scope.layer() as changes:
                yield
            self.scope.merge(changes, {})
        finally:
            self.may_hoist = before


Rule = Callable[[Context, Call], Code]


def matched(node: Call, parameters: str) -> tuple[dict[str, Node], list[Argument]]:
    """The arguments by R's matching, and those that go to `...`. A parameter that ends in ! must be given."""
    every = [name.removesuffix("!") for name in parameters.split()]
    early = every[: every.index("...")] if "..." in every else every
    keys = [each.name for each in node.arguments if each.name]
    try:
        full = dict(zip(keys, completed(keys, every, early), strict=True))
    except FormulapiError as error:
        raise Unported(f"in {node.function}(), {error}") from None
    given, dots = dict[str, Node](), list[Argument]()
    free = iter([name for name in early if name not in full.values()])
    for argument in node.arguments:
        name = full[argument.name] if argument.name else next(free, None)
        if name in every and name is not None:
            given[name] = argument.value
        elif "..." in every:
            dots.append(argument)
        else:
            raise Unported(f"{node.function}() with {f'`{name}`' if name else 'so many arguments'} is not ported")
    given = {name: value for name, value in given.items() if value != EMPTY}
    if lacking := [name[:-1] for name in parameters.split() if name.endswith("!") and name[:-1] not in given]:
        raise Unported(f"{node.function}() without `{lacking[0]}` is not ported")
    return given, dots
