"""R's functions that are plain NumPy, or that can be said with others that are ported."""

from dataclasses import replace

from ..formula import nodes
from ..formula.nodes import Call, Keyword, Name, Node, String
from . import code as py
from .code import Code, Unported, called
from .context import Context, Rule, matched
from .effects import functions_called
from .kinds import COUNT, FLAG, FLOAT, FLOATS, TEXT, UNKNOWN, Kind, Length
from .known import REASONS, UFUNCS
from .library import library_call
from .syntax import call, parse_script, values_of

# Each is defined from its help page, in R that is ported.
_DEFINITIONS = {
    "numeric length=0": "rep(0, length)",
    "double length=0": "rep(0, length)",
    "integer length=0": "rep(0, length)",
    "logical length=0": "rep(FALSE, length)",
    "character length=0": 'rep("", length)',
    "seq_len length.out": "seq(1, length.out = length.out)",
    "seq_along along.with": "seq(1, length.out = length(along.with))",
    "rep.int x times": "rep(x, times)",
    "rep_len x length.out": "rep(x, length.out = length.out)",
    "NROW x": "if (is.null(dim(x))) length(x) else nrow(x)",
    "NCOL x": "if (length(dim(x)) == 2) ncol(x) else as.numeric(!is.null(x))",
    "nlevels x": "length(levels(x))",
    "dimnames x": "if (length(c(rownames(x), colnames(x)))) list(rownames(x), colnames(x))",
    "lengths x": "sapply(x, length, USE.NAMES = FALSE)",
    "factorial x": "gamma(x + 1)",
    "lfactorial x": "lgamma(x + 1)",
    "tcrossprod x y=x": "x %*% t(y)",
    "weighted.mean x w": "sum((x * w)[w != 0]) / sum(w)",
    "cov2cor V": "V / sqrt(diag(V) %o% diag(V))",
    "append x values": "c(x, values)",
    "replace x list values": "`[<-`(x, list, values)",
    "anyNA x": "any(is.na(x))",
    "is.finite x": "!is.na(x - x)",
    "is.infinite x": "!is.na(x) & abs(x) == Inf",
    "isTRUE x": 'inherits(x, "logical") && length(x) == 1 && TRUE %in% x',
    "xor x y": "as.logical(x) != as.logical(y)",
    "is.numeric x": '`has type`(x, "numeric")',
    "is.character x": '`has type`(x, "character")',
    "is.logical x": '`has type`(x, "logical")',
    "is.factor x": 'inherits(x, "factor")',
    "is.ordered x": 'inherits(x, "ordered")',
    "is.matrix x": "length(dim(x)) == 2 && !is.data.frame(x)",
    "is.data.frame x": 'inherits(x, "data.frame")',
    "is.list x": 'inherits(x, "list") || is.data.frame(x)',
    "row x": "matrix(seq_len(nrow(x)), nrow(x), ncol(x))",
    "col x": "matrix(seq_len(ncol(x)), nrow(x), ncol(x), byrow = TRUE)",
    "upper.tri x diag=FALSE": "row(x) < col(x) + diag",
    "lower.tri x diag=FALSE": "row(x) + diag > col(x)",
    "chol2inv x": "solve(crossprod(x * upper.tri(x, TRUE)))",
    "file.path x y": 'paste(x, y, sep = "/")',
    "data.matrix frame": "as.matrix(replace(as.data.frame(frame), TRUE, lapply(as.data.frame(frame), function(column) {"
    "if (is.character(column)) column <- factor(column); as.numeric(column) })))",
    "beta a b": "exp(lgamma(a) + lgamma(b) - lgamma(a + b))",
    "lchoose n k": "ifelse(choose(n, k) == Inf, "
    "lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1), log(abs(choose(n, k))))",
    "reorder x X FUN=mean": "factor(x, levels = levels(as.factor(x))[order(tapply(X, x, FUN))])",
    "tabulate bin": "as.vector(table(factor(as.integer(bin), seq_len(max(1, as.integer(bin), na.rm = TRUE)))))",
    "identity x": "x",
    "force x": "x",
    "suppressWarnings expr": "expr",
    "suppressMessages expr": "expr",
    "suppressPackageStartupMessages expr": "expr",
}
_SETS = {
    "setdiff x y": "unique(as.vector(x)[!(x %in% y)])",
    "intersect x y": "unique(as.vector(x)[x %in% y])",
    "union x y": "unique(c(as.vector(x), as.vector(y)))",
}
_SPECIAL = {"scipy gamma": "gamma", "lgamma": "gammaln", "scipy digamma": "digamma"}
_CUMULATIVE = {"cumsum": "", "cumprod": "multiply", "cummax": "maximum", "cummin": "minimum"}


def _defined(head: str, body: str) -> Rule:
    _, *parameters = (each.partition("=") for each in head.split())

    def rule(context: Context, node: Call) -> Code:
        given, _ = matched(node, " ".join(name + "!" * (not default) for name, _, default in parameters))
        for name, _, default in parameters:
            given.setdefault(name, (default and given.get(default)) or parse_script(default or name)[0].value)
        context.require_any_order(given.values())
        tree = parse_script(body)[0].value
        for name in given:
            if sum(each == Name(name) for each in nodes.walk(tree)) > 1:
                given[name] = context.named(given[name])
        if shadowed := functions_called(tree) & context.scope.definitions.keys():
            raise Unported(f"{node.function}() is not ported where the script redefines {min(shadowed)}()")
        return context.labelled(_filled(tree, given))

    return rule


def _of_sets(defined: Rule) -> Rule:
    def rule(context: Context, node: Call) -> Code:
        if all(context.kind_of(each).type == "factor" for each in values_of(node)):
            raise Unported(f"{node.function}() of two factors is not ported")
        return defined(context, node)

    return rule


def _filled(tree: Node, given: dict[str, Node]) -> Node:
    if isinstance(tree, nodes.Index):
        return replace(
            tree, target=_filled(tree.target, given), subscripts=tuple(_filled(each, given) for each in tree.subscripts)
        )
    if isinstance(tree, Call):
        return Call(tree.function, tuple(replace(each, value=_filled(each.value, given)) for each in tree.arguments))
    if isinstance(tree, nodes.Chain):
        return replace(tree, operands=tuple(_filled(each, given) for each in tree.operands))
    return nodes.substitute(tree, lambda name: given.get(name.text, name))


def _elementwise(context: Context, function: str, x: Code, keeps_complete: bool = False) -> Code:
    if x.kind.type in ("text", "factor", "list"):
        raise Unported("it needs numbers")
    text = f"1.0 * {x.within(py.SIGN)}" if x.kind.type == "logical" else x.text  # NumPy would give half precision
    kind = replace(
        x.kind, type="number", value=None, is_positive=False, is_complete=x.kind.is_complete and keeps_complete
    )
    is_whole = function.endswith(("abs", "sign", "floor", "ceil", "trunc"))
    kind = replace(kind, integer_factors=x.kind.integer_factors * is_whole)
    text += f", dtype={context.use('float')}" if not (x.kind.type or is_whole) else ""
    return Code(f"{function}({text})", kind if x.kind.type != "frame" and (x.kind.type or x.kind.size) else UNKNOWN)


def _ufunc(context: Context, node: Call) -> Code:
    x = context.labelled(matched(node, "x!")[0]["x"])
    if node.function in _SPECIAL:
        return _elementwise(context, f"{context.use('special', 'scipy')}.{_SPECIAL[node.function]}", x)
    return _elementwise(
        context, f"{context.use('np')}.{UFUNCS[node.function]}", x, node.function in ("abs", "exp", "floor")
    )


def _with_poles(context: Context, node: Call) -> Code:
    """SciPy's gamma and digamma can be infinite at their poles, where R's are NaN."""
    x, plain = matched(node, "x!")[0]["x"], f"scipy {node.function}"
    if context.kind_of(x).is_positive:
        return _ufunc(context, call(plain, x))
    return _defined("_ x", f"`{plain}`(x) * (x > 0 | x != floor(x))")(context, node)


def _log(context: Context, node: Call) -> Code:
    given, _ = matched(node, "x! base")
    if "base" in given:
        context.require_any_order(given.values())
        if (base := context.kind_of(given["base"]).value) in (2, 10):  # these are exact at the base's powers
            return _ufunc(context, call(f"log{base:g}", given["x"]))
        return context.labelled(nodes.Chain((call("base::log", given["x"]), call("base::log", given["base"])), ("/",)))
    return _elementwise(context, f"{context.use('np')}.log", context.labelled(given["x"]))


def _cumulative(context: Context, node: Call) -> Code:
    operation = [f"{context.use('np')}.{name}" for name in [_CUMULATIVE[node.function]] if name]
    return context.helper("cumulative", context.text(matched(node, "x!")[0]["x"]), *operation, kind=FLOATS)


def _as_is(context: Context, node: Call) -> Code:
    x = context.labelled(matched(node, "x!")[0]["x"])
    if not (x.kind.is_array or x.kind.is_scalar):
        raise Unported("I() of what may be a matrix or a list is not ported")
    return x


def _of_matrix(context: Context, node: Call) -> Code:
    x, linalg = context.helper("as_matrix", context.text(matched(node, "x!")[0]["x"])), f"{context.use('np')}.linalg"
    if node.function == "det":
        return Code(f"{linalg}.det({x.text})", FLOAT)
    return Code(f"{linalg}.pinv({x.text}, 2**-26)", replace(FLOATS, index=None))  # MASS's tolerance


def _size(context: Context, node: Call) -> Code:
    x = context.labelled(matched(node, "x!")[0]["x"])
    if (node.function == "nrow" and x.kind.type == "frame") or (node.function == "length" and x.kind.is_array):
        return Code(f"{context.use('len')}({x.text})", replace(COUNT, value=Length(x.kind.size)))
    if node.function == "ncol" and x.kind.type == "frame":
        return Code(f"{x.within(py.ATOM)}.shape[1]", COUNT)
    return context.helper(node.function, x.text, kind=COUNT)


def _sum(context: Context, node: Call) -> Code:
    """NumPy spreads a missing value as R does, but pandas skips it."""
    if len(node.arguments) != 1 or node.arguments[0].name:
        return library_call(context, node)
    x = context.labelled(node.arguments[0].value)
    is_float = x.kind.type == "number" and not x.kind.integer_factors and (x.kind.index is None or x.kind.is_complete)
    if x.kind.is_array and (is_float or (x.kind.type == "logical" and x.kind.is_complete)):
        kind = replace(FLOAT, is_complete=x.kind.is_complete, integer_factors=int(not is_float))
        return Code(f"{context.use('np')}.sum({x.text})", kind)
    return context.helper("sum_", x.text, kind=FLOAT)


def _vector(context: Context, node: Call) -> Code:
    given, _ = matched(node, "mode length")
    mode, size = given.get("mode", String("logical")), given.get("length", nodes.Number(0.0))
    if mode == String("list"):
        count = context.text(size)
        count = (
            count
            if count.isdigit() or (count.startswith("len(") and count.count("(") == 1)
            else f"{context.use('int')}({count})"
        )
        return Code(f"[None] * {count}", Kind("list"), py.PRODUCT)
    if not isinstance(mode, String) or mode.text not in ("numeric", "double", "integer", "logical", "character"):
        raise Unported("vector() of this mode is not ported")
    return context.value(call(mode.text, size))


def _matrix(context: Context, node: Call) -> Code:
    given, _ = matched(node, "data nrow ncol byrow dimnames")
    if (names := given.get("dimnames")) is None:
        return library_call(context, node)
    cells = library_call(context, Call("matrix", tuple(each for each in node.arguments if each.value is not names)))
    return context.helper("set_dimnames", cells.text, context.text(names), kind=cells.kind.as_element())


def _levels(context: Context, node: Call) -> Code:
    levels = context.helper("levels", context.text(matched(node, "x!")[0]["x"]))
    return context.helper("unlist", levels.text, kind=Kind("text", index=None, is_complete=True))


def _is_null(context: Context, node: Call) -> Code:
    x = context.value(matched(node, "x!")[0]["x"])
    if x.kind.value is not None or x.text == "None":
        return Code(str(x.text == "None"), FLAG)
    return Code(f"{x.within(py.BIT_OR)} is None", FLAG, py.COMPARISON)


def _inherits(context: Context, node: Call) -> Code:
    given, _ = matched(node, "x! what!")
    known = ("character", "logical", "factor", "ordered", "data.frame", "list", "matrix", "table")
    if node.function == "inherits" and given["what"] not in [String(each) for each in known]:
        raise Unported("inherits() of this class is not ported")
    return context.helper("inherits", context.text(given["x"]), context.text(given["what"]), kind=FLAG)


def printed(context: Context, code: Code, **options: str) -> Code:
    is_printout = code.kind.is_result or code.kind.type in ("formula", "function")
    return Code(
        called(context.use("print" if is_printout and not options else "show"), [code.text], options), is_visible=False
    )


def _print(context: Context, node: Call) -> Code:
    given, others = matched(node, "x! digits quote ... row.names")
    x = context.value(given.pop("x"))
    if any(each.name != "signif.stars" for each in others):
        raise Unported("print() with these options is not ported")
    if x.kind.is_result:  # its printout has digits of its own
        return printed(context, x)
    return printed(context, x, **{name.replace(".", "_"): context.text(value) for name, value in given.items()})


def _noquote(context: Context, node: Call) -> Code:
    return context.value(matched(node, "obj!")[0]["obj"])


def _invisible(context: Context, node: Call) -> Code:
    return replace(context.value(matched(node, "x")[0].get("x", Keyword("NULL"))), is_visible=False)


def _curve(context: Context, node: Call) -> Code:
    given, others = matched(node, "expr! ...")
    body = (
        call(given["expr"].text, Name("x"))
        if isinstance(given["expr"], Name) and given["expr"].text != "x"
        else given["expr"]
    )
    function = Call("function", (nodes.Argument(nodes.EMPTY, "x"), nodes.Argument(body)))
    return library_call(context, Call("curve", (nodes.Argument(function), *others)))


def _as_formula(context: Context, node: Call) -> Code:
    """`fit$call[[2]]` is how scripts get the formula of a result for which R has no `formula`."""
    match values_of(node):
        case [nodes.Index(nodes.Index(fit, "$", (String("call"),)), "[[", (nodes.Number(2),))]:
            return library_call(context, call("formula", fit))
    return library_call(context, node)


def _sample(context: Context, node: Call) -> Code:
    given, _ = matched(node, "x! size replace prob")
    kinds = [context.kind_of(given[name]) for name in ("x", "prob") if name in given]
    is_plain = all(
        kind.type in ("number", "logical", "text") and (kind.index is None or kind.is_column) for kind in kinds
    )
    return library_call(context, node if is_plain else Call("sample.of", node.arguments))


def _summary(context: Context, node: Call) -> Code:
    first, *others = node.arguments or (nodes.Argument(nodes.EMPTY),)
    if not others and isinstance(first.value, Name | Call) and context.kind_of(first.value).type == "AnovaTable":
        return library_call(context, call("summary", call("as.data.frame", first.value)))
    return library_call(context, node)


def _vif(context: Context, node: Call) -> Code:
    """The package faraway also takes the predictors themselves."""
    predictors = matched(node, "mod!")[0]["mod"]
    if context.kind_of(predictors).type in ("frame", "number") or isinstance(predictors, nodes.Index):
        return context.value(call("diag", call("solve", call("cor", predictors))))
    return library_call(context, node)


def _as_factor(context: Context, node: Call) -> Code:
    """A factor stays as it is, with its contrasts."""
    x = matched(node, "x!")[0]["x"]
    return context.labelled(x) if context.kind_of(x).type == "factor" else library_call(context, node)


def _weights(context: Context, node: Call) -> Code:
    if len(node.arguments) == 1 and context.kind_of(fit := node.arguments[0].value).type == "GlmFit":
        return context.value(nodes.Index(fit, "$", (Name("prior.weights"),)))
    return library_call(context, node)


def _class(context: Context, node: Call) -> Code:
    classes = {
        "LinearFit": [String("lm")],
        "GlmFit": [String("glm"), String("lm")],
        "HypothesisTest": [String("htest")],
    }
    own = classes.get(context.kind_of(matched(node, "x!")[0]["x"]).type)
    return context.value(call("c", *own)) if own else library_call(context, node)


def _array(context: Context, node: Call) -> Code:
    given, _ = matched(node, "data dim! dimnames")
    sizes = given.pop("dim")
    if not isinstance(sizes, Call) or sizes.function != "c" or len(sizes.arguments) != 2:
        raise Unported(REASONS["array"])
    return context.value(call("matrix", **given, nrow=values_of(sizes)[0], ncol=values_of(sizes)[1]))


def _replaced(context: Context, node: Call) -> Code:
    x, *places, value = map(context.text, values_of(node))
    return context.helper("put", x, *places, value=value)


RULES: dict[str, Rule] = {
    **{head.split()[0]: _defined(head, body) for head, body in _DEFINITIONS.items()},
    **dict.fromkeys([*UFUNCS, *_SPECIAL], _ufunc),
    **dict.fromkeys(_CUMULATIVE, _cumulative),
    **dict.fromkeys(("length", "nrow", "ncol"), _size),
    **{head.split()[0]: _of_sets(_defined(head, body)) for head, body in _SETS.items()},
    **dict.fromkeys(("gamma", "digamma"), _with_poles),
    "log": _log,
    "I": _as_is,
    "det": _of_matrix,
    "ginv": _of_matrix,
    "sum": _sum,
    "vector": _vector,
    "matrix": _matrix,
    "levels": _levels,
    "is.null": _is_null,
    **dict.fromkeys(("inherits", "has type"), _inherits),
    "weights": _weights,
    "as.factor": _as_factor,
    "print": _print,
    "noquote": _noquote,
    "invisible": _invisible,
    "curve": _curve,
    "as.formula": _as_formula,
    "sample": _sample,
    "summary": _summary,
    "vif": _vif,
    "class": _class,
    "array": _array,
    "getwd": lambda context, _: Code(f"{context.use('os')}.getcwd()", TEXT),
    "[<-": _replaced,
}
