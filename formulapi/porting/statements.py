"""The Python of R's statements: assignment, branches and loops."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..formula import nodes
from ..formula.deparse import deparse
from ..formula.nodes import EMPTY, Argument, Call, Chain, Index, Keyword, Name, Node, Number, Parentheses, String, Unary
from . import code as py, known
from .assignments import replaced
from .code import Code, Unported, comment, indented
from .effects import assigned
from .expressions import Expressions
from .idioms import printed
from .kinds import ONE, UNKNOWN, Kind, either
from .losses import Left, is_display, lose_plot
from .scope import Scope, State, is_setting
from .syntax import Statement, bare, call, values_of

PRINT, DISCARD, RETURN = "print", "discard", "return"
Use = str | Node  # what becomes of a statement's value: one of those, or the target to which it is assigned
_NOTHING = Code("None", is_visible=False)
_EXACT_LOOPS = 2  # in loops nested deeper, nothing is assumed of what they assign
_MOST_PASSES = 10


def with_remarks(statement: Statement, lines: list[str]) -> list[str]:
    """The lines with the statement's comments."""
    if statement.beside.strip("# ") and lines and lines[-1] and not lines[-1].lstrip().startswith("#"):
        lines = [*lines[:-1], f"{lines[-1]}  {comment(statement.beside)}"]
    elif statement.beside.strip("# "):
        lines = [comment(statement.beside), *lines]
    return [comment(each) if len(each) > 1 else "" for each in statement.above] + lines


class Statements(Expressions):
    def __init__(self, scope: Scope, folder: Path) -> None:
        super().__init__(scope, folder)
        self.left: dict[int, Left] = {}  # by the identity of the statement, since a loop is translated again
        # For each open loop: how many layers of variables lie outside it, and the variables at each of its jumps.
        self.loops: list[tuple[int, list[dict[str, State]]]] = []

    def statement(self, node: Node, use: Use) -> list[str]:
        outer = self.before, self.may_hoist, self.earlier_draws
        self.before, self.may_hoist, self.earlier_draws = [], True, self.scope.draws
        try:
            lines = self._lines(node, use)
            return self.before + lines
        finally:
            self.before, self.may_hoist, self.earlier_draws = outer

    def _lines(self, node: Node, use: Use) -> list[str]:
        is_assigned = not isinstance(use, str)
        match node:
            case Call(name) if self.own_function(name):
                pass
            case Call(name) if name in _CONTROL:
                return _CONTROL[name](self, node, use)
            case Call(name) if name in known.IDLE:
                return self._used(_NOTHING, use)
            case Parentheses(Call("<-", (Argument(Name() | Index() as target), _)) as assignment) if use == PRINT:
                return self._lines(assignment, DISCARD) + self._lines(target, PRINT)
            case Call("assign", (Argument(String() as target), Argument(value, None | "value"))):
                return self._lines(call("<-", target, value), use)
            case Call("function") if isinstance(use, Name | String):
                self.scope.assign(use.text, Kind("function"))
                self.scope.assign(use.text, self.function(node, use.text, is_deferred=True).kind)
                return []
            case Call("print", (Argument(first, None), *options)) if is_assigned or use == RETURN:
                shown = self.named(first)
                lines = self._lines(Call("print", (Argument(shown), *options)), DISCARD)
                return lines + self._used(replace(self.value(shown), is_visible=False), use)
            case Call("qqnorm", (Argument(first, None), *options)) if is_assigned:
                drawn = Argument(self.named(first))
                lines = self._lines(Call("qqnorm", (drawn, *options)), DISCARD)
                return lines + self._used(
                    self.value(Call("qqnorm", (drawn, Argument(Keyword("FALSE"), "plot.it")))), use
                )
        draws = self.scope.draws
        code = self.labelled(node) if isinstance(use, Index) else self.value(node)
        return self._used(code, use, has_drawn=draws != self.scope.draws)

    def _used(self, code: Code, use: Use, has_drawn: bool = False) -> list[str]:
        if use == RETURN:
            function = self.scope.functions[-1]
            if isinstance(tree := code.kind.value, Node) and function.variables.intersection(nodes.names_in(tree)):
                raise Unported("it returns a formula that reads the function's variables")
            function.result = code.kind if function.result is None else either(function.result, code.kind)
            function.is_visible |= code.is_visible
            return ["return" if code.text == "None" else f"return {code.text}"]
        if not isinstance(use, str):
            draws = self.scope.draws
            name, new = replaced(self, use, code)
            if has_drawn and draws != self.scope.draws:
                raise Unported("both sides of the assignment draw random numbers")
            spelled = self.scope.assign(name, new.kind)
            return [f"{spelled} = {new.text}"] * (spelled != new.text)
        if use == PRINT and code.is_visible:
            return [printed(self, code).text]
        is_call = code.binding == py.ATOM and code.text.endswith(")") and not code.text.startswith("(")
        return [code.text] if is_call else [f"_ = {code.text}"] * ("(" in code.text)

    def _block(self, node: Call, use: Use) -> list[str]:
        steps = [each for each in node.arguments if isinstance(each, Statement)]
        last = next((each for each in reversed(steps) if each.value != EMPTY), None)
        lines = []
        for step in steps:
            lines += with_remarks(
                step, [] if step.value == EMPTY else self._step(step, use if step is last else DISCARD)
            )
        return lines if last else lines + self._used(_NOTHING, use)

    def _step(self, step: Statement, use: Use) -> list[str]:
        """A figure that is not ported is left alone, and the statement around it goes on."""
        try:
            return self.statement(step.value, use)
        except Unported as reason:
            if not isinstance(use, str) or not is_display(self.scope, step.value):
                raise
            self.left[id(step)] = left = Left(step.line, str(reason), step.source)
            lose_plot(self.scope, step)
            return left.lines()

    def _assign(self, node: Call, use: Use) -> list[str]:
        target, value = values_of(node)
        if use in (PRINT, DISCARD):
            return self._lines(value, target)
        lines = []
        if not isinstance(target, Name | String) and not isinstance(value, Number | String | Keyword | Name):
            lines, value = self._lines(value, Name("last value")), Name("last value")
        lines += self._lines(value, target)
        result = self.value(Name(target.text) if isinstance(target, Name | String) else value)
        return lines + self._used(replace(result, is_visible=False), use)

    def _if(self, node: Call, use: Use) -> list[str]:
        test, *branches = values_of(node)
        condition, bodies, changes = self.condition(test), [], []
        for branch in (*branches, Call("{", ()))[:2]:
            with self.scope.layer() as changed:
                bodies.append(self.statement(branch, use))
            changes.append(changed)
        self.scope.merge(*changes)
        yes, no = bodies
        lines = [f"if {condition.text}:", *indented(yes)]
        continues = all(not line or line.startswith((py.INDENT, "elif ", "else:")) for line in no[1:])
        if no and no[0].startswith("if ") and continues:
            return [*lines, "el" + no[0], *no[1:]]
        return [*lines, "else:", *indented(no)] if no and len(branches) + (use != RETURN) > 1 else lines

    def _switch(self, node: Call, use: Use) -> list[str]:
        subject, *cases = node.arguments or (Argument(EMPTY),)
        if (
            not cases
            or not all(each.name for each in cases[:-1] or cases)
            or self.kind_of(subject.value).type == "number"
        ):
            raise Unported("switch() by position is not ported")
        chosen, labels, branches = self.named(subject.value), list[Node](), list[tuple[list[Node], Node]]()
        for case in cases:
            labels = [*labels, String(case.name)] if case.name else []
            if case.value != EMPTY:
                branches.append((labels, case.value))
                labels = []
        rest: list[Node] = []
        for labels, value in reversed(branches):
            test = Chain((chosen, call("c", *labels)), ("%in%" if len(labels) > 1 else "==",))
            rest = [call("if", test, value, *rest) if labels else value]
        refusal = call("stop", String("switch() by position is not ported"))
        guard = call("if", Unary("!", call("is.character", chosen)), refusal)
        lines = [] if self.kind_of(chosen).type == "text" else self._lines(guard, DISCARD)
        return lines + self._lines(rest[0] if rest else Keyword("NULL"), use)

    def _loop(self, node: Call, use: Use) -> list[str]:
        """The body is translated again until the kinds with which it starts hold for every turn."""
        scope, (*head, body) = self.scope, values_of(node)
        values, element = self._sequence(head[1]) if node.function == "for" else ("", UNKNOWN)
        is_exact = len(self.loops) < _EXACT_LOOPS
        for name in assigned(node):
            if isinstance(kind := scope.own_state(name), Kind):
                scope.variables[name] = replace(kind if is_exact else UNKNOWN, stamp=object())
        for _ in range(_MOST_PASSES):
            jumps: list[dict[str, State]] = []
            self.loops.append((len(scope.variables.maps), jumps))
            try:
                with scope.layer() as changes:
                    if values:
                        header = f"for {scope.assign(getattr(head[0], 'text', ''), element)} in {values}:"
                    else:
                        with self.conditionally():
                            header = f"while {self.condition(head[0]).text if head else True}:"
                    lines = self.statement(body, DISCARD)
            finally:
                self.loops.pop()
            if not scope.merge({}, changes, *jumps):
                return [header, *indented(lines), *self._used(_NOTHING, use)]
            if not is_exact:
                scope.variables.update({name: UNKNOWN for name in changes if not is_setting(name)})
        raise Unported("the loop's variables keep changing their kinds")

    def _sequence(self, node: Node) -> tuple[str, Kind]:
        """What a `for` runs through, and the kind of each value."""
        code = self.value(node)
        element = replace(code.kind.as_element(), size=ONE, index=None, is_positive=code.kind.is_positive)
        match bare(node):
            case Chain((Number(start), Number(stop)), (":",)) if start.is_integer() and start <= stop:
                return f"{self.use('range')}({int(start)}, {int(stop) + 1})", replace(element, integer_factors=0)
        if code.kind.type in ("number", "text") and code.kind.is_array and code.kind.index is None:
            return code.text, element
        return self.helper("each", code.text).text, element if element.type in (
            "number",
            "text",
            "logical",
        ) else UNKNOWN

    def _jump(self, node: Call, use: Use) -> list[str]:
        if not self.loops:
            raise Unported(f"`{node.function}` stands outside a loop")
        outside, jumps = self.loops[-1]
        layers = self.scope.variables.maps[:-outside]
        jumps.append({name: state for layer in reversed(layers) for name, state in layer.items()})
        return ["break" if node.function == "break" else "continue"]

    def _return(self, node: Call, use: Use) -> list[str]:
        if not self.scope.functions or self.scope.functions[-1].is_implied or len(node.arguments) > 1:
            raise Unported("this return() is not ported")
        return self._lines(node.arguments[0].value if node.arguments else Keyword("NULL"), RETURN)

    def _stop(self, node: Call, use: Use) -> list[str]:
        parts = [each.value for each in node.arguments if not each.name]
        if node.function == "warning":
            return self._lines(call("message", *parts), use)
        if node.function == "stop":
            message = self.text(parts[0] if len(parts) == 1 else call("paste0", *parts))
            return [f"raise {self.use('RuntimeError')}({message})"]
        checks = (
            call("if", Unary("!", call("all", each)), call("stop", String(f"{deparse(each)} is not TRUE")))
            for each in parts
        )
        return [line for each in checks for line in self._lines(each, DISCARD)]


_CONTROL: dict[str, Callable[[Statements, Call, Use], list[str]]] = {
    "{": Statements._block,
    "<-": Statements._assign,
    "if": Statements._if,
    "switch": Statements._switch,
    "return": Statements._return,
    **dict.fromkeys(("for", "while", "repeat"), Statements._loop),
    **dict.fromkeys(("break", "next"), Statements._jump),
    **dict.fromkeys(("stop", "stopifnot", "warning"), Statements._stop),
}
