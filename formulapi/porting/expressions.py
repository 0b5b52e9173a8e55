"""The Python of an R expression."""

from dataclasses import replace

from ..formula import nodes
from ..formula.nodes import EMPTY, Call, Index, Keyword, Name, Node, Number, Parentheses, String
from . import code as py, constructors, functionals, idioms, known, tables
from .code import Code, Unported, called, quoted
from .context import Context, matched
from .formulas import formula, is_formula
from .kinds import FLAG, FLOAT, TEXT, UNKNOWN, Kind, Lost, either
from .library import library_call
from .operators import number, operation
from .scope import STREAM, Function
from .signatures import python_function
from .subscripts import subscripted
from .syntax import values_of

RULES = constructors.RULES | functionals.RULES | idioms.RULES | tables.RULES


def is_ported(function: str) -> bool:
    return function in RULES or python_function(function) is not None


class Expressions(Context):
    def labelled(self, node: Node) -> Code:
        self.visits_left -= 1
        if self.visits_left < 0:
            raise Unported("it is nested too deeply")
        match node:
            case Number(value, is_integer):
                return number(value, is_integer)
            case String(text):
                return Code(quoted(text), replace(TEXT, value=text))
            case Keyword(word):
                return self._keyword(word)
            case Name(name):
                return self._name(name)
            case Parentheses(inner):
                return replace(self.labelled(inner), is_visible=True)
            case Index():
                return subscripted(self, node)
            case Call():
                return self._call(node)
        return formula(node) if is_formula(node) else operation(self, node)

    def _keyword(self, word: str) -> Code:
        if word in ("TRUE", "FALSE"):
            return Code(word.title(), replace(FLAG, value=word == "TRUE"))
        if not word:
            raise Unported("an argument is blank")
        if word == "NULL":
            return Code("None")
        return Code(f"{self.use('np')}.{'inf' if word == 'Inf' else 'nan'}", FLOAT)  # Inf - Inf is missing

    def _name(self, name: str) -> Code:
        if name == "..." or (name.startswith("..") and name[2:].isdigit()):
            raise Unported("`...` is not ported")
        found = self.scope.find(name, is_needed=name not in known.PASSED)
        if found is None and name in known.PASSED:
            return Code(self.use(str(python_function(name))), Kind("function"))
        if found is None and is_ported(name):
            return functionals.as_function(self, Name(name))
        return found or self.scope.read(name)

    def own_function(self, name: str) -> Code | None:
        """The script's function of that name. As in R, a call passes over variables that hold no function."""
        scope = self.scope
        state = scope.variables.get(name)
        if name in scope.temporaries:
            return scope.temporaries[name]
        if isinstance(state, Kind) and state.type not in ("", "function"):
            return None
        is_function = (isinstance(state, Kind) and state.type == "function") or (
            isinstance(state, Lost) and state.is_function
        )
        is_promised = name in scope.definitions and (state is not None or scope.is_deferred)
        if is_function or is_promised or (not is_ported(name) and (state is not None or scope.is_local(name))):
            return scope.read(name)
        if scope.has_listed_function and isinstance(state, Kind) and not state.size:
            raise Unported(f"the variable `{name}` may hold a function, which would replace R's")
        return None

    def _call(self, node: Call) -> Code:
        package, _, name = node.function.rpartition("::")
        if name in ("function", "if", "<-", "{", "()"):
            return self._syntax(node)
        if not package and (own := self.own_function(name)) is not None:
            return self._own_call(own, node)
        if name in ("list", "c") and any(map(self._is_function, values_of(node))):
            self.scope.has_listed_function = True
        first = node.arguments[0].value if node.arguments else None
        variable = self.scope.find(first.text, is_needed=False) if isinstance(first, Name) else None
        if (
            variable
            and variable.kind.type == "array"
            and name not in ("print", "summary", "as.data.frame", "data.frame")
        ):
            raise Unported(known.REASONS["array"])
        for method in (f"{name}.{each}" for each in known.CLASSES if f"{name}.{each}" in self.scope.definitions):
            # As in S3, the script's own method serves where the first argument is known to be of its class.
            meant = known.CLASSES[method[len(name) + 1 :]]
            found = self.kind_of(first).type if first else ""
            if found == meant and (own := self.own_function(method)) is not None:
                return self._own_call(own, node)
            if not meant or not found or found in (meant, "fit") or (meant, found) == ("LinearFit", "GlmFit"):
                raise Unported(known.REASONS["UseMethod"])
        if (package and package not in known.PACKAGES) or not is_ported(name):
            raise Unported(known.REASONS.get(name) or f"`{node.function}` is not ported")
        return RULES.get(name, library_call)(self, Call(name, node.arguments))

    def _is_function(self, node: Node) -> bool:
        if isinstance(node, Name):
            return self.kind_of(node).type == "function"
        return isinstance(node, Call) and node.function == "function"

    def _syntax(self, node: Call) -> Code:
        parts = [each for each in values_of(node) if each != EMPTY]
        match node.function, parts:
            case "function", _:
                return self.function(node, is_deferred=True)
            case "{", [only]:
                return self.labelled(only)
            case "()", _:
                return self._own_call(self.value(parts[0]), Call("", node.arguments[1:]))
            case "<-", [Name(name), value] if self.may_hoist:
                code = self.value(value)
                return Code(f"({self.scope.assign(name, code.kind)} := {code.text})", code.kind, is_visible=False)
            case "if", [test, *branches]:
                condition = self.condition(test)
                with self.conditionally():
                    yes, no = (*map(self.value, branches), Code("None"))[:2]
                text = f"{yes.within(py.OR)} if {condition.within(py.OR)} else {no.within(py.TERNARY)}"
                return Code(text, either(yes.kind, no.kind), py.TERNARY)
        raise Unported("statements inside an expression are not ported")

    def condition(self, node: Node) -> Code:
        if (code := operation(self, node, "impossible")).kind.type in ("text", "factor"):
            raise Unported("a condition that is text is not ported")
        return code

    def _check_argument(self, function: Function, parameter: str, value: Node) -> None:
        """R evaluates an argument when it is first used, and a formula's variables where the formula was written."""
        if parameter in function.lazy:
            may_outlive = function.has_closure and (function.result or UNKNOWN).type in ("function", "list")
            if self.draws(value) or (may_outlive and nodes.names_in(value)):
                raise Unported(f"R may evaluate the argument `{parameter}` later, or never")
        if parameter in function.computed and value == Keyword("NULL"):
            raise Unported(f"NULL in the place of the default of `{parameter}` is not ported")
        if is_ported(parameter) and self.kind_of(value).type == "function":
            raise Unported(f"the argument `{parameter}` replaces R's function of that name")
        tree = self.kind_of(value).value if isinstance(value, Name) else value
        if isinstance(tree, Node) and is_formula(tree):
            for name in function.variables.intersection(nodes.names_in(tree)):
                if self.scope.find(name, is_needed=False):
                    raise Unported(f"the formula reads `{name}`, and the function has its own variable of that name")

    def _own_call(self, callee: Code, node: Call) -> Code:
        function = callee.kind.value if isinstance(callee.kind.value, Function) else None
        names = [each.name for each in node.arguments]
        if function is not None:
            given, _ = matched(node, " ".join(function.parameters))  # a `...` that is ported is never read
            names, values = list(given), list(given.values())
            for parameter, value in given.items():
                self._check_argument(function, parameter, value)
            in_place = 0
            while (
                in_place < len(names)
                and names[in_place] == function.parameters[in_place]
                and not node.arguments[in_place].name
            ):
                names[in_place], in_place = None, in_place + 1
        else:
            values = values_of(node)
        texts, drawing = [], 0
        for value in values:
            draws = self.scope.draws
            texts.append(self.text(value))
            drawing += draws != self.scope.draws
        # R evaluates an argument only when the function first uses it.
        if drawing + (function is None or STREAM in function.free) > 1:
            raise Unported("R may draw the random numbers of these arguments in another order")
        unnamed = [text for name, text in zip(names, texts, strict=True) if not name]
        named = {self.scope.spelling(name): text for name, text in zip(names, texts, strict=True) if name}
        kind = function.result.as_result() if function and function.result else UNKNOWN
        return Code(
            called(callee.within(py.ATOM), unnamed, named), kind, is_visible=function is None or function.is_visible
        )
