"""Functions as arguments: the apply family, `replicate` and `do.call`."""

from collections.abc import Sequence

from ..formula import nodes
from ..formula.nodes import EMPTY, Argument, Call, Chain, Index, Name, Node, String
from .code import LAMBDA, Code, Unported, called
from .context import Context, Rule, matched
from .kinds import UNKNOWN, Kind
from .known import REASONS
from .syntax import bare, call


def as_function(context: Context, node: Node, further: Sequence[Argument] = (), count: int = 1) -> Code:
    """A Python function of `count` values, which calls R's `node` with them and with the `further` arguments."""
    node = bare(node)
    if isinstance(node, Call) and node.function == "function":
        if not further:
            return context.function(node)
        node = Name(context.stored_function(node))
    if not isinstance(node, Name | String):
        if further:
            raise Unported("further arguments of a computed function are not ported")
        return context.value(node)
    if not further and (own := context.own_function(node.text)) is not None:
        return own
    taken = {name for each in further for name in nodes.names_in(each.value)} | {node.text}
    parameters = [name for name in ("x", "y", "z", "u", "v", "w", "values") if name not in taken][:count]
    arguments = (*(Argument(Name(name)) for name in parameters), *further)
    draws = context.scope.draws
    for each in further:
        context.value(each.value)
    if draws != context.scope.draws or len(parameters) < count:
        raise Unported("R draws these further arguments once, not for each call")
    code = context.function(
        Call("function", (*(Argument(EMPTY, name) for name in parameters), Argument(applied(node.text, arguments))))
    )
    head, _, body = code.text.partition(": ")
    function, _, given = body.partition("(")
    is_direct = code.binding == LAMBDA and given == head.removeprefix("lambda ") + ")"
    return Code(function, code.kind) if is_direct else code


def applied(function: str, arguments: Sequence[Argument]) -> Node:
    """The call of a function by name, which may be an operator's."""
    values = tuple(each.value for each in arguments)
    if function in ("[", "[[") and len(values) > 1:
        return Index(values[0], function, values[1:])
    return (
        Chain(values, (function,))
        if nodes.precedence(function) > 1 and len(values) == 2
        else Call(function, tuple(arguments))
    )


def _applying(helper: str, parameters: str, count: int = 1) -> Rule:
    def rule(context: Context, node: Call) -> Code:
        given, further = matched(node, parameters)
        given.pop("FUN.VALUE", None)
        if isinstance(given.get("simplify"), String):
            raise Unported(REASONS["array"])
        function = given.pop("FUN", None)
        texts = {name.replace(".", "_"): context.text(value) for name, value in given.items()}
        unnamed = [texts.pop(name) for name in parameters.replace("!", "").partition(" FUN")[0].split()]
        unnamed += [as_function(context, function, further, count).text] if function else []
        return Code(called(context.use(helper), unnamed, texts), Kind("list") if helper == "lapply" else UNKNOWN)

    return rule


def _mapply(context: Context, node: Call) -> Code:
    given, vectors = matched(node, "f! ..." if node.function == "Map" else "FUN! ... SIMPLIFY")
    if any(each.name for each in vectors) or not vectors:
        raise Unported(f"{node.function}() with named arguments is not ported")
    function = as_function(context, given.get("f") or given["FUN"], count=len(vectors))
    simplifies = "False" if node.function == "Map" else context.text(given["SIMPLIFY"]) if "SIMPLIFY" in given else None
    texts = [context.text(each.value) for each in vectors]
    return Code(called(context.use("mapply"), [function.text, *texts], {"SIMPLIFY": simplifies} if simplifies else {}))


def _replicate(context: Context, node: Call) -> Code:
    given, _ = matched(node, "n! expr! simplify")
    options = {"simplify": context.text(given["simplify"])} if "simplify" in given else {}
    count, trial = context.text(given["n"]), context.function(call("function", given["expr"]), "trial")
    return Code(called(context.use("replicate"), [count, trial.text], options))


def _ave(context: Context, node: Call) -> Code:
    given, groups = matched(node, "x! ... FUN")
    group = Call("interaction", tuple(groups)) if len(groups) > 1 else groups[0].value if groups else nodes.Number(1.0)
    function = as_function(context, given.get("FUN", Name("mean")))
    return context.helper("ave", context.text(given["x"]), context.text(group), FUN=function.text)


def _do_call(context: Context, node: Call) -> Code:
    given, _ = matched(node, "what! args!")
    what, arguments = given["what"], given["args"]
    name = what.text if isinstance(what, Name | String) else ""
    if name and isinstance(arguments, Call) and arguments.function == "list":
        return context.value(applied(name, arguments.arguments))
    helper = {"rbind": "bind_rows", "cbind": "bind_columns", "c": "combine"}.get(name)
    if helper is None or context.own_function(name):
        raise Unported("do.call() is ported only for rbind, cbind and c")
    return context.helper("do_call", context.use(helper), context.text(arguments))


RULES: dict[str, Rule] = {
    "lapply": _applying("lapply", "X! FUN! ..."),
    "sapply": _applying("sapply", "X! FUN! ... simplify USE.NAMES"),
    "vapply": _applying("sapply", "X! FUN! FUN.VALUE! ... USE.NAMES"),
    "apply": _applying("apply", "X! MARGIN! FUN! ..."),
    "outer": _applying("outer", "X! Y! FUN ...", 2),
    "sweep": _applying("sweep", "x! MARGIN! STATS! FUN ...", 2),
    "mapply": _mapply,
    "Map": _mapply,
    "replicate": _replicate,
    "ave": _ave,
    "do.call": _do_call,
}
