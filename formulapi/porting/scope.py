"""R's variables at one point of a script: what is known of each, which are lost, and where a name is found."""

import functools
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ..formula.nodes import Node
from .code import Code, Unported
from .effects import Effects
from .imports import Imports
from .kinds import UNKNOWN, Kind, Lost, either
from .names import Names
from .search_path import Attachment, SearchPath, Source, column_or

# Settings are kept as variables, under names that no script can use.
STREAM, CONTRASTS, PACKAGES = "`random numbers", "`options", "`search path"
FOLDER, FILES, PLOT = "`working folder", "`files", "`plot"
FITTED = "`variables of fits"  # on which a refit depends, if it is not known how its fit was made

State = Kind | Lost | None


def is_setting(name: str) -> bool:
    return name.startswith("`")


@dataclass(eq=False)
class Function:
    """A function that the script defines."""

    parameters: list[str]
    variables: set[str]  # its parameters, and what it assigns
    is_deferred: bool  # it may be called after the variables around it have changed
    outer_layers: int
    contrasts: object  # the option when it was defined
    free: set[str] = field(default_factory=set)  # variables and settings that it reads from outside
    lazy: set[str] = field(default_factory=set)  # parameters that a call may not evaluate
    computed: set[str] = field(default_factory=set)  # parameters whose default is computed where Python has None
    has_closure: bool = False
    result: Kind | None = None
    is_visible: bool = False
    is_implied: bool = False  # made of an expression that `with` evaluates, where `return` would leave another function


class Scope:
    def __init__(self, use: Imports, last_assigned: Mapping[str, int], definitions: dict[str, list[Node]]) -> None:
        self.use = use
        self.last_assigned = last_assigned  # the number of the last statement that sets each variable
        self.definitions = definitions  # of every function that the script names
        self.effects: dict[str, Effects] = {}  # of those functions, once a statement is left
        self.spelling = Names(last_assigned)
        self.path = SearchPath(use, last_assigned)
        self.statement = 0
        self.variables: ChainMap[str, State] = ChainMap()
        self.enclosing: list[Function | Code] = []  # functions, and the tables of `with` and its like
        self.temporaries: dict[str, Code] = {}
        self.loads: list[str] = []  # lines that must stand before the present statement
        self.held: dict[str, Source] = {}  # Python's global variables, and where from the search path each was taken
        self.last_bound: dict[str, int] = {}
        self.uncertain: set[str] = set()  # variables that may be unbound, or that a function reads
        self.draws = 0  # how many calls so far use the random stream
        self.is_stream_foreign = False
        self.has_listed_function = False  # then a variable of unknown kind may hold one
        self.closures: dict[str, set[str]] = {}  # for a lost variable, what a function in it may set with `<<-`
        self.fitted: set[str] = set()  # variables that fits have read
        self.outdated: set[str] = set()  # those of them that have changed since

    @property
    def functions(self) -> list[Function]:
        return [each for each in self.enclosing if isinstance(each, Function)]

    @property
    def is_deferred(self) -> bool:
        return any(each.is_deferred for each in self.functions)

    def is_local(self, name: str) -> bool:
        return any(name in each.variables for each in self.functions)

    def is_known(self, name: str) -> bool:
        """Whether a variable, or a column within reach, is known to have that name."""
        tables = [each for each in self.enclosing if isinstance(each, Code)]
        tables += [each.table for each in self.path.attached if isinstance(each, Attachment)]
        is_column = any(name in (each.kind.columns or ()) for each in tables)
        return is_column or name in self.last_assigned or self.is_local(name)

    def own_state(self, name: str, function: Function | None = None) -> State:
        """The state of a variable of a function, by default the innermost, or at the top level of a global one."""
        function = function or next(reversed(self.functions), None)
        layers = self.variables.maps
        own = layers if function is None or is_setting(name) else layers[: len(layers) - function.outer_layers]
        return next((layer[name] for layer in own if name in layer), None)

    def assign(self, name: str, kind: Kind) -> str:
        if self.enclosing and not isinstance(self.enclosing[-1], Function):
            raise Unported("it assigns inside a table's expression")
        if is_setting(name):
            raise Unported("this name is not ported")
        for function in self.functions[-1:]:
            function.variables.add(name)
        self.closures.pop(name, None)
        has_only_grown = kind.type == "frame" and isinstance(kind.value, tuple)
        if name in self.fitted and not has_only_grown and self.own_state(name):
            self.outdated.add(name)
        self.variables[name] = replace(kind, stamp=object())
        return self.spelling(name)

    @contextmanager
    def layer(self) -> Iterator[dict[str, State]]:
        """Collects the assignments of a branch, which hold only if they are merged."""
        changes: dict[str, State] = {}
        self.variables.maps.insert(0, changes)
        try:
            yield changes
        finally:
            del self.variables.maps[0]

    @contextmanager
    def inside(self, enclosure: Function | Code) -> Iterator[None]:
        self.enclosing.append(enclosure)
        try:
            yield
        finally:
            self.enclosing.pop()

    def merge(self, *branches: Mapping[str, State]) -> bool:
        """Take what holds after any of the branches, and say whether that is news."""
        has_changed = False
        for name in dict.fromkeys(name for branch in branches for name in branch):
            before = self.own_state(name)
            states = [branch.get(name, before) for branch in branches]
            if None in states and (is_setting(name) or self._is_also_outside(name)):
                states.append(UNKNOWN)
            if None in states and not self.functions:
                self.uncertain.add(name)
            kinds = [each for each in states if isinstance(each, Kind)]
            lost = next((each for each in states if isinstance(each, Lost)), None)
            self.variables[name] = after = lost or (functools.reduce(either, kinds) if kinds else None)
            has_changed |= after != before
        return has_changed

    def _is_also_outside(self, name: str) -> bool:
        """Whether a variable that a branch leaves unset still has a value, from further out."""
        if self.functions:
            return name in self.functions[-1].free
        return name in self.held or (self.variables.get(name) is None and self._global(name, False) is not None)

    def setting(self, name: str) -> Kind:
        """A global setting on which the present call depends."""
        for each in self.functions:
            each.free.add(name)
        if isinstance(state := self.variables.get(name), Lost) and not self.is_deferred:
            raise Unported(f"it depends on the {name[1:]} after line {state.line}, which is not ported")
        if name == STREAM and self.is_stream_foreign:
            raise Unported("R's other generators of random numbers are not ported")
        if name == FITTED and self.outdated and not self.is_deferred:
            raise Unported(f"R may fit again with `{min(self.outdated)}`, which has changed since a fit")
        self.draws += name == STREAM
        return state if isinstance(state, Kind) else UNKNOWN

    def read(self, name: str) -> Code:
        if (found := self.find(name)) is not None:
            return found
        if isinstance(lost := self.variables.get(PACKAGES), Lost):
            raise Unported(f"`{name}` may come from line {lost.line}, which is not ported")
        raise Unported(f"`{name}` is not defined by the script, nor an installed data set")

    def find(self, name: str, is_needed: bool = True, depth: int | None = None) -> Code | None:
        """The value of a name, in R's order: local, a column of `with`, global, and then on the search path."""
        depth = len(self.enclosing) if depth is None else depth
        if name in self.temporaries:
            return self.temporaries[name]
        if not depth:
            return self._global(name, is_needed)
        if isinstance(enclosure := self.enclosing[depth - 1], Code):
            is_sure = enclosure.kind.columns is not None
            return column_or(enclosure, name, lambda: self.find(name, is_needed and is_sure, depth - 1))
        if name in enclosure.variables:
            may_change = any(each.is_deferred for each in self.enclosing[depth:] if isinstance(each, Function))
            if isinstance(state := self.own_state(name, enclosure), Kind):
                self.require(state)
                return Code(self.spelling(name), UNKNOWN if may_change and state.type != "function" else state)
            if may_change:
                return Code(self.spelling(name))
        enclosure.free.add(name)
        return self.find(name, is_needed, depth - 1)

    def require(self, kind: Kind, seen: set[Function] | None = None) -> None:
        """Before a function is called or handed on, all that it reads must be there."""
        seen = set() if seen is None else seen
        if not isinstance(function := kind.value, Function) or function in seen:
            return
        seen.add(function)
        for each in () if self.is_deferred else self.functions:
            each.free |= function.free - each.variables
        for name in sorted(function.free - {PLOT}):
            if is_setting(name):
                if self.setting(name).value != function.contrasts and name == CONTRASTS:
                    raise Unported("the function was defined under other options(contrasts)")
            elif self.is_deferred:  # its variables are looked for when the function around it is called
                continue
            elif isinstance(state := self._global_state(name), Kind):
                self.require(state, seen)
            else:
                self._global(name, False)

    def _global_state(self, name: str) -> State:
        outermost = len(self.variables.maps) - self.functions[0].outer_layers if self.functions else 0
        return next((layer[name] for layer in self.variables.maps[outermost:] if name in layer), None)

    def _global(self, name: str, is_needed: bool) -> Code | None:
        state = self._global_state(name)
        may_change = self.is_deferred and self.last_assigned.get(name, -1) >= self.statement
        if self.is_deferred:
            self.uncertain.add(name)
        if isinstance(state, Lost) and not may_change:
            raise Unported(f"it needs `{name}` from line {state.line}, which is not ported")
        if isinstance(state, Kind):
            self.require(state)
            return Code(self.spelling(name), UNKNOWN if may_change else state)
        found = None if state else self.path.find(name, is_needed and not may_change)
        if found is None:
            return Code(self.spelling(name)) if may_change else None
        code, source = found
        if source is None and not may_change:
            return code
        self._bind(name, code, source or "a constant")
        return Code(
            self.spelling(name), UNKNOWN if may_change or (self.is_deferred and self.path.attached) else code.kind
        )

    def _bind(self, name: str, value: Code, source: Source) -> None:
        """Make a variable of a name on the search path, where its table was attached if nothing has set it since."""
        if self.held.get(name) is source:
            return
        lines = self.loads
        if isinstance(source, Attachment) and self.last_bound.get(name, -1) < source.statement:
            lines = source.lines
        elif isinstance(source, Attachment) and source.name:
            now = self._global_state(source.name)
            if now is not None and getattr(now, "stamp", None) is not source.table.kind.stamp:
                raise Unported(f"`{source.name}` has changed since it was attached")
        lines.append(f"{self.spelling(name)} = {value.text}")
        self.held[name], self.last_bound[name] = source, self.statement
