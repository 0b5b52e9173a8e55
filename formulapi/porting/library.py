"""Calls of the functions that `formulapi.r` has under R's names."""

from contextlib import nullcontext
from dataclasses import replace

from ..formula import nodes
from ..formula.deparse import deparse
from ..formula.nodes import Argument, Call, Index, Keyword, Name, Node, String
from . import known
from .code import Code, Unported, as_dict, called, quoted, unlabelled
from .context import Context
from .effects import functions_called
from .fitting import implied_arguments, origin_of, predictors_outside, table_among
from .formulas import is_formula, unknown_function
from .functionals import as_function
from .kinds import ANY, ATOMIC, FLOAT, TEXT, Kind
from .outcomes import outcome
from .scope import FILES, PLOT, STREAM
from .signatures import bound_arguments, parameters, python_function, takes_lists
from .syntax import bare

_AMONG_COLUMNS = ("subset", "weights", "offset")  # R evaluates these in the data of a formula
_BARE_WORDS = ("na_action", "link", "variance")
_FUNCTION_ARITY = {"FUN": 1, "fun": 1, "center": 1, "distribution": 1, "statistic": 2, "cost": 2, "ran_gen": 2, "f": 1}


def library_call(context: Context, node: Call) -> Code:
    name, result = node.function, known.RESULTS[node.function]
    given, unnamed = bound_arguments(node)
    _check_settings(context, name, given)
    if name in ("lm", "glm", "aov"):
        given = _with_formula(context, given)
    if given.get(option := known.MEANINGFUL_NULL.get(name, "")) == Keyword("NULL"):
        raise Unported(f"{name}() with `{option} = NULL` is not ported")
    if (
        result == "HypothesisTest"
        and "data" in given
        and not any(context.kind_of(each).type in ("formula", "") for each in list(given.values())[:1])
    ):
        del given["data"]  # R reads it only for a formula
    if name == "predict" and "exact" in given:  # glmnet asks for its training data again; ours has kept them
        given = {key: value for key, value in given.items() if key not in ("x", "y")}
    codes, quotes = _translated(context, node, given)
    kinds = {key: each.kind for key, each in codes.items()}
    first = next(iter(kinds.values()), Kind())
    _check_kinds(name, first, kinds)
    extra, origin = implied_arguments(context, name, given, codes, quotes)
    texts = {key: each.text for key, each in codes.items()} | extra
    if name in ("glmnet", "cv.glmnet"):
        if kinds.get("family", Kind(value="gaussian")).value != "gaussian":
            raise Unported("R's glmnet stops short of the optimum, and where is known only for the Gaussian family")
        texts["stop_early"] = texts.pop("thresh", "1e-7")
    if name.startswith("predict") and "newdata" in kinds:
        outside = predictors_outside(context, first, kinds["newdata"])
        if outside and all(each.kind.is_array for each in outside.values()):
            texts["newdata"] = as_dict({key: each.text for key, each in outside.items()})
        elif outside:  # such as `d$x`, which only the fit has worked out
            texts |= {"object": context.helper("on_all_rows", texts["object"]).text, "newdata": "None"}
    leading = [texts.pop(key) for key in list(given)[:unnamed] if key in texts]
    text = called(context.use(str(python_function(name))), leading, texts)
    is_drawn = result == "plot" and not any(
        kinds[key].value is False for key in ("plot", "plotit", "plot_it") if key in kinds
    )
    is_drawn &= name != "pairs" or not first.is_result
    if is_drawn and name not in known.ADDING and name != "par":
        context.has_plots = True
        context.scope.variables.update({} if "add" in kinds else {PLOT: Kind()})
    if name == "set.seed":
        context.scope.variables[STREAM] = Kind(value="seeded")
    kind = outcome(name, kinds, origin)
    if result == "draws" and codes.get("n", Code("")).text == "1":
        return Code(f"{text}[0]", replace(FLOAT, is_complete=kind.is_complete, integer_factors=kind.integer_factors))
    if name.startswith("predict") and "se_fit" in kinds and kinds["se_fit"].value is not False:
        return context.helper("prediction_list", text, kind=Kind("list"))
    return Code(text, kind, is_visible=result != "silent" and not is_drawn)


def _check_settings(context: Context, name: str, given: dict[str, Node]) -> None:
    scope = context.scope
    if any(name in known.MASKED.get(package, "").split() for package in scope.path.packages):
        raise Unported(f"an attached package replaces {name}() with its own")
    if name in known.DRAWING or given.get("method") == String("jitter") or given.get("validation") == String("CV"):
        scope.setting(STREAM)
    if name == "gam":
        _check_smooths(scope.path.packages, given.get("formula"))
    if name == "readRDS":
        scope.setting(FILES)
    if name in known.ADDING or "add" in given:
        scope.setting(PLOT)
    simulates = given.get("simulate_p_value", Keyword("FALSE")) not in (Keyword("FALSE"), Name("F"))
    resamples = given.get("method") in (String("MM"), String("boot"))
    if (name in known.SIMULATING or simulates or resamples) and (scope.is_deferred or scope.variables.get(STREAM)):
        raise Unported(f"{name}() would not draw the random numbers that R draws after set.seed()")


def _check_smooths(packages: list[str], formula: Node | None) -> None:
    """The package gam meets each `df` only to about four digits, whereas ours is exact."""
    if [each for each in packages if each in ("gam", "mgcv")][-1:] != ["gam"]:
        return
    if not formula or not is_formula(formula) or "s" in functions_called(formula):
        raise Unported("the package gam's s(x, df) agrees with gam() here only to about three digits")


def _with_formula(context: Context, given: dict[str, Node]) -> dict[str, Node]:
    """A table in place of a formula stands for its first column against the others."""
    table = given.get("formula") or given.get("data")
    if table is None or ((kind := context.kind_of(table)).type != "frame" and "formula" in given):
        return given
    if not kind.columns or {"formula", "data"} <= given.keys():
        raise Unported("a table in place of a formula is ported only if it is alone and its columns are known")
    others = {key: value for key, value in given.items() if key not in ("formula", "data")}
    return {"formula": nodes.join("~", [Name(next(iter(kind.columns))), nodes.DOT]), **others, "data": table}


def _check_kinds(name: str, first: Kind, kinds: dict[str, Kind]) -> None:
    """Refuse now what would stop the ported script."""
    if name in ("rep", "matrix") and first.type in ("list", "frame"):
        raise Unported(f"{name}() of a list or a data frame is not ported")
    if name == "split" and kinds.get("f", first).type == "formula":
        raise Unported("split() by a formula is not ported")
    is_whole = first.is_result and first.type != "AnovaTable"
    if (name in ("str", "class", "length", "dim", "head") and is_whole) or (name == "str" and first.type == "list"):
        raise Unported(f"{name}() of a list or a result is not ported")
    if first.type == "GamFit" and name in ("coef", "coefficients", "vcov", "model.matrix"):
        raise Unported("a smooth's coefficients are in another basis than R's")
    if name == "summary" and (first.type == "list" or first.type.endswith(("Test", "Summary", "Namespace", "Path"))):
        raise Unported("summary() of a list is not ported")


def _translated(context: Context, node: Call, given: dict[str, Node]) -> tuple[dict[str, Code], list[Node]]:
    """The Python of each argument, and the R code that stays in quotes."""
    name, scope = node.function, context.scope
    codes, quotes, drawing = dict[str, Code](), list[Node](), list[str]()
    has_formula = (
        name in known.MODELS
        or name in ("update", "nls", "loess", *known.CODING)
        or any(map(is_formula, given.values()))
    )
    passed_on = [key for key in given if name in known.APPLYING and all(key != each.name for each in parameters(name))]
    for key in sorted(
        (key for key in given if key not in passed_on), key=lambda key: key in (*_AMONG_COLUMNS, "col", "pch")
    ):
        value, draws = given[key], scope.draws
        is_style = known.RESULTS[name] == "plot" and key in ("col", "pch") and "data" in given
        is_variance = (
            key == "weights" and getattr(value, "function", "").startswith("var") and name in ("gls", "lme", "update")
        )
        if key in _BARE_WORDS and isinstance(value, Name) and scope.find(value.text, is_needed=False) is None:
            codes[key] = Code(quoted(value.text))
        elif (
            has_formula
            and (key in _AMONG_COLUMNS or is_style)
            and not is_variance
            and (key == "subset" or nodes.names_in(value))
            and value != Keyword("NULL")
        ):
            codes[key] = _among_columns(context, name, key, value, codes, quotes)
        elif key in _FUNCTION_ARITY and name in known.TAKING_FUNCTIONS:
            further = [Argument(given[each], None if each.isdigit() else each.replace("_", ".")) for each in passed_on]
            codes[key] = as_function(context, value, further, _FUNCTION_ARITY[key])
        else:
            codes[key] = _argument(context, name, key, value)
        if name == "ifelse" and key != "test" and draws != scope.draws:  # R skips a side that it does not need
            codes[key] = replace(codes[key], text=f"lambda: {codes[key].text}")
        if name == "scale" and key != "x":
            codes[key] = _by_position(context, codes[key])
        drawing += [key] * (draws != scope.draws)
    in_order = [each.name for each in parameters(name) if each.name in drawing] == [
        key for key in drawing if not key.isdigit()
    ]
    if len(drawing) > 1 and not (name in known.ORDERLY and in_order):
        raise Unported("R may draw the random numbers of its arguments in another order")
    labelled = {
        key: each.kind.index for key, each in codes.items() if each.kind.index and each.kind.type in ("", *ATOMIC)
    }
    if name in known.PAIRING and len(labelled) > 1 and (ANY in labelled.values() or len(set(labelled.values())) > 1):
        codes |= {key: _by_position(context, codes[key]) for key in labelled}
    return {key: codes[key] for key in given if key in codes}, quotes


def _among_columns(
    context: Context, name: str, key: str, node: Node, codes: dict[str, Code], quotes: list[Node]
) -> Code:
    """Plain code stays in quotes. Anything else is computed in Python, where more is known to be right."""
    data, origin = table_among(codes), origin_of(next(iter(codes.values())).kind)
    if data is None and name == "update" and origin and origin.data:
        data = context.scope.read(origin.data)
    has_parts = any(
        isinstance(each, Index | Call) and getattr(each, "function", "") not in known.PLAIN_IN_QUOTES
        for each in nodes.walk(node)
    )
    is_out_of_reach = (name == "update" and not origin) or (data is not None and not data.text.isidentifier())
    if unknown_function(context, node) is None and (not has_parts or is_out_of_reach):
        quotes.append(node)
        return Code(quoted(deparse(node)))
    if is_out_of_reach:
        raise Unported("its table must first be given a name")
    with context.scope.inside(data) if data else nullcontext():
        code = _by_position(context, context.value(node))
    if key != "subset" or (code.kind.type == "logical" and code.kind.is_complete):
        return code
    if not context.may_hoist or any(isinstance(each, Code) for each in context.scope.enclosing):
        raise Unported("its subset must first be given a name")
    quotes.append(Name(rows := context.hoisted(code, "rows")))  # R's positions go in quotes
    return Code(quoted(rows))


def _by_position(context: Context, code: Code) -> Code:
    """R pairs vectors by position, where `formulapi.r` would look at their labels."""
    if code.kind.index is None:
        return code
    if code.kind.is_array and code.kind.index != ANY:
        return unlabelled(code)
    return context.helper("by_position", code.text, kind=replace(code.kind.as_element(), index=None))


def _argument(context: Context, function: str, key: str, node: Node) -> Code:
    is_plot = known.RESULTS[function] == "plot"
    match bare(node):
        case Name("T" | "F" as word) if not context.scope.is_known(word) and key[0].isalpha() and len(key) > 1:
            return context.value(Keyword("TRUE" if word == "T" else "FALSE"))
        case Call("c", items) if len(items) > 1 and takes_lists(function) and not any(each.name for each in items):
            if all(
                isinstance(each, nodes.Number | nodes.Unary | String)
                for item in items
                for each in nodes.walk(item.value)
            ):
                return Code(
                    f"[{', '.join(context.text(each.value) for each in items)}]",
                    replace(context.value(node).kind, integer_factors=1),
                )
        case String(text) if is_plot and key in ("lwd", "cex") and text.replace(".", "", 1).isdecimal():
            return context.value(nodes.Number(float(text)))
        case Call("expression", items) if is_plot:
            labels = [quoted(deparse(each.value)) for each in items]
            return Code(labels[0] if len(labels) == 1 else f"[{', '.join(labels)}]", TEXT)
        case Call("lsfit", (Argument(x, None), Argument(y, None))) if function == "abline":
            table = Call("data.frame", (Argument(x, "x"), Argument(y, "y")))
            return context.value(Call("lm", (Argument(nodes.join("~", [Name("y"), Name("x")])), Argument(table))))
    return (
        context.labelled(node)
        if is_plot or known.RESULTS[function] in ("float", "extreme", "flag")
        else context.value(node)
    )
