"""The Python of the functions that a script defines."""

from ..formula import nodes
from ..formula.nodes import EMPTY, Argument, Call, Chain, Name
from . import code as py
from .code import Code, Unported, indented, quoted
from .effects import assigned, functions_called, surely_read
from .kinds import UNKNOWN, Kind
from .scope import CONTRASTS, PLOT, STREAM, Function
from .statements import RETURN, Statements


class Definitions(Statements):
    def function(self, definition: Call, name: str | None = None, is_deferred: bool = False) -> Code:
        *parameters, body = definition.arguments
        scope, names, is_named = self.scope, [str(each.name) for each in parameters], name and is_deferred
        if len(set(names)) < len(names) or any(each.endswith("!") or len(each.split()) != 1 for each in names):
            raise Unported("these parameters are not ported")
        if "..." in names and not is_named:
            raise Unported("`...` is not ported")
        contrasts = getattr(scope.variables.get(CONTRASTS), "value", None)
        function = Function(names, {*names, *assigned(body.value)}, is_deferred, len(scope.variables.maps), contrasts)
        function.is_implied = name == "with_columns"
        function.lazy = set(names) - surely_read(body.value)
        function.has_closure = "function" in functions_called(body.value)
        outer, self.loops, draws = self.loops, [], scope.draws
        try:
            with scope.layer() as changes, scope.inside(function):
                heads, lines = self._parameters(
                    [each for each in parameters if each.name != "..."], set(assigned(body.value))
                )
                lines += self.statement(body.value, RETURN)
        finally:
            self.loops = outer
        if STREAM in changes:  # it sets the seed, so from here on the stream matters
            function.free.add(STREAM)
            scope.variables[STREAM] = scope.variables.get(STREAM) or changes[STREAM]
        if PLOT in changes:
            scope.variables[PLOT] = changes[PLOT]
        scope.draws = draws if is_deferred else scope.draws
        lines, kind = self._copies(function) + lines, Kind("function", value=function)
        is_short = len(lines) == 1 and lines[0].startswith("return ") and "  #" not in lines[0] and ":=" not in lines[0]
        if is_short and not is_named:
            return Code(
                f"lambda{' ' * bool(heads)}{', '.join(heads)}: {lines[0].removeprefix('return ')}", kind, py.LAMBDA
            )
        spelled = scope.spelling(name) if name and is_named else scope.spelling.new(name or "function")
        self.before += [
            "",
            f"def {spelled}({', '.join(heads)}):",
            *indented(lines[: -1 if lines[-1:] == ["return"] else None]),
            "",
        ]
        return Code(spelled, kind)

    def _parameters(self, parameters: list[Argument], changing: set[str]) -> tuple[list[str], list[str]]:
        """The parameters, and the lines that compute those defaults that are not constants."""
        names = [str(each.name) for each in parameters]
        spelled = [self.scope.assign(name, UNKNOWN) for name in names]
        heads, lines, is_optional = list[str](), list[str](), False
        for place, parameter in enumerate(parameters):
            name, value, is_optional = spelled[place], parameter.value, is_optional or parameter.value != EMPTY
            if value == EMPTY:
                heads.append(name + "=None" * is_optional)
                continue
            draws, default = self.scope.draws, self.statement(value, Name(names[place]))
            self.scope.assign(names[place], UNKNOWN)
            # R computes a default when it is first used, from the variables as they are then.
            later = {each.name for each in parameters[place:] if each.value != EMPTY and nodes.names_in(each.value)}
            if draws != self.scope.draws or (changing | later) & set(nodes.names_in(value)):
                raise Unported(f"the default of `{names[place]}` is not ported")
            is_constant = default[:1] in ([f"{name} = True"], [f"{name} = False"]) or not any(
                isinstance(each, Name | Call | Chain) for each in nodes.walk(value)
            )
            self.scope.functions[-1].computed.update([names[place]] * (not is_constant))
            heads.append(default[0].replace(" = ", "=", 1) if is_constant else f"{name}=None")
            lines += [] if is_constant else [f"if {name} is None:", *indented(default)]
        return heads, lines

    def _copies(self, function: Function) -> list[str]:
        """R reads an outer variable until the function assigns its own of that name."""
        names = sorted(function.free & function.variables - set(function.parameters))
        if inner := [
            name
            for name in names
            if self.scope.is_local(name) or any(isinstance(each, Code) for each in self.scope.enclosing)
        ]:
            raise Unported(f"an inner function changes its own copy of `{inner[0]}`")
        return [f"{name} = {self.use('globals')}().get({quoted(name)})" for name in map(self.scope.spelling, names)]
