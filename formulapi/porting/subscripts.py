"""R's subscripts, and assignment to a part of a value."""

from dataclasses import replace

from .._support import limits
from .._support.argument_names import python_spelling
from .._support.errors import FormulapiError
from ..formula.deparse import deparse
from ..formula.nodes import EMPTY, Call, Chain, Index, Keyword, Node, Number, String, Unary
from ..r.base.values.results import CONVERTED, FIELDS, field_named
from .code import ATOM, Code, Unported, quoted
from .context import Context
from .effects import functions_called
from .kinds import ATOMIC, FLOAT, FLOATS, ONE, UNKNOWN, Kind, array, pair_up
from .known import words
from .operators import operation
from .syntax import bare

_SCALAR_FIELDS = words(
    """rank df.residual df.null deviance null.deviance aic sigma r.squared adj.r.squared dispersion p.value statistic n
    power delta lambda.min lambda.1se"""
)
_PLAIN_RESULTS = words("LinearFit LinearSummary GlmFit GlmSummary HypothesisTest PowerCalculation CrossValidatedFit")
_VECTOR_FIELDS = words("coefficients residuals fitted.values linear.predictors fstatistic")


def constant_texts(node: Node) -> list[str] | None:
    """The texts of `"a"` or `c("a", "b")`."""
    items = [each.value for each in node.arguments] if isinstance(node, Call) and node.function == "c" else [node]
    return (
        [each.text for each in items if isinstance(each, String)]
        if all(isinstance(each, String) for each in items)
        else None
    )


def subscripted(context: Context, node: Index, is_matrix: bool = False) -> Code:
    """`is_matrix` says that the value is itself given two subscripts."""
    context.require_builtin(node.bracket)
    if isinstance(node.target, Index) and len(node.subscripts) == 2:
        target = subscripted(context, node.target, is_matrix=True)
    else:
        target = context.value(node.target)
    if target.kind.type in ("function", "formula", "array"):
        raise Unported(f"a part of this {target.kind.type} is not ported")
    if node.bracket == "$" or (
        node.bracket == "[[" and isinstance(node.subscripts[0], String) and len(node.subscripts) == 1
    ):
        return _member(context, target, getattr(node.subscripts[0], "text", ""), node.bracket == "$", is_matrix)
    places, options = translated_subscripts(context, node)
    if node.bracket == "[[":
        is_atomic = target.kind.type in ("number", "logical", "text")
        kind = replace(target.kind.as_element(), size=ONE, index=None) if is_atomic else UNKNOWN
        return context.helper("item", target.text, *(each.text for each in places), kind=kind)
    if len(places) == 1 and options.get("drop", "False") != "False":
        if target.kind.type != "factor" or options["drop"] != "True":
            raise Unported("`drop` with one subscript is ported only for a factor")
        return context.helper("droplevels", _of_values(context, target, places, {}).text, kind=Kind("factor"))
    if target.kind.type == "frame" and not options:
        return _of_frame(context, target, node, places)
    return _of_values(context, target, places, options)


def translated_subscripts(context: Context, node: Index) -> tuple[list[Code], dict[str, str]]:
    places, options = [], {}
    if len(node.subscripts) > 1:  # a data frame's columns are evaluated first
        context.require_any_order(node.subscripts[:2])
    for subscript in node.subscripts:
        context.require_builtin(*{"c"} & functions_called(subscript))
        if subscript == Keyword("NA"):
            raise Unported("a logical NA as a subscript is not ported")
        if isinstance(subscript, Call) and subscript.function == "[=]":
            if subscript.arguments[0].name != "drop":
                raise Unported(f"the subscript `{subscript.arguments[0].name}` is not ported")
            options["drop"] = context.text(subscript.arguments[0].value)
        elif (positions := constant_positions(subscript)) and 1 < len(positions) < 10 and ":" not in deparse(subscript):
            kind = array(Kind("number", is_complete=True), len(positions))
            places.append(context.helper("c", *map(str, positions), kind=kind))
        else:
            places.append(Code("...") if subscript == EMPTY else operation(context, subscript))
    if len(places) > 2:
        raise Unported("arrays of more than two dimensions are not ported")
    return places, options


def _is_mask(place: Kind, target: Kind) -> bool:
    is_logical = place.type == "logical" and place.is_complete and place.is_array
    return is_logical and pair_up(place, replace(target, type="")) and (target.index is not None or place.index is None)


def _of_values(context: Context, target: Code, places: list[Code], options: dict[str, str]) -> Code:
    kind, first = target.kind, places[0].kind
    if len(places) == 1 and kind.is_array and kind.type != "factor":
        if _is_mask(first, kind) and not kind.is_column:
            return Code(f"{target.within(ATOM)}[{places[0].text}]", replace(array(kind), index=kind.index and object()))
        if (
            kind.index is None
            and isinstance(kind.size, int)
            and places[0].text.isdigit()
            and 0 < int(places[0].text) <= kind.size
        ):
            return Code(f"{target.within(ATOM)}[{int(places[0].text) - 1}]", replace(array(kind), size=ONE))
    is_one = all(each.kind.is_scalar and (each.kind.is_positive or each.kind.type == "text") for each in places)
    result = replace(kind.as_element(), is_complete=False) if kind.type != "list" else Kind("list")
    if kind.type in ("number", "logical", "text") and is_one and not options:
        result = replace(result, size=ONE, index=None)
    elif kind.type in ATOMIC and (kind.index is None or kind.is_column):
        result = replace(result, index=None)
    return context.helper("pick", target.text, *(each.text for each in places), kind=result, **options)


def _of_frame(context: Context, table: Code, node: Index, places: list[Code]) -> Code:
    rows, known = places[0] if len(places) == 2 else Code("..."), table.kind.columns
    names = columns_meant(node.subscripts[-1], known) if places[-1].text != "..." else list(known or ()) or None
    is_whole, is_one = places[-1].text == "...", names is not None and len(names) == 1 and len(places) == 2
    if rows.text == "..." and constant_texts(node.subscripts[-1]) and is_one:
        return _member(context, table, str(names and names[0]), False)
    columns = {name: (known or {}).get(name, UNKNOWN) for name in names} if names else None
    is_mask = _is_mask(rows.kind, table.kind)
    if is_one and names:
        kind = (
            table.kind.column(names[0])
            if rows.text == "..."
            else replace(table.kind.column(names[0]).as_element(), is_complete=False, index=None)
        )
        is_cell = rows.kind.is_scalar and rows.kind.is_positive and kind.type == "number"
        kind = replace(kind, size=ONE) if is_cell else kind
    elif names is None and not is_whole and (len(places) == 2 or places[0].kind.type not in ("number", "text")):
        kind = UNKNOWN
    else:
        kind = replace(table.kind, columns=columns, value=None)
        kind = (
            kind
            if rows.text == "..."
            else kind.with_other_rows(
                is_mask or (isinstance(bare(node.subscripts[0]), Unary) and rows.kind.type == "number")
            )
        )
        if is_mask and is_whole:
            return Code(f"{table.within(ATOM)}[{rows.text}]", kind)
        if rows.text == "..." and constant_texts(node.subscripts[-1]) and names:
            return Code(f"{table.within(ATOM)}[[{', '.join(map(quoted, names))}]]", kind)
    return context.helper("pick", table.text, *(each.text for each in places), kind=kind)


def columns_meant(node: Node, known: object) -> list[str] | None:
    """The columns that a constant subscript picks, if they can be told."""
    names, positions = constant_texts(node), constant_positions(node)
    if positions and isinstance(known, dict) and max(map(abs, positions)) <= len(known):
        gone = {-place for place in positions}
        names = [name for place, name in enumerate(known, 1) if place not in gone] if max(positions) < 0 else None
        names = [list(known)[place - 1] for place in positions] if min(positions) > 0 else names
    return names if names and len(set(names)) == len(names) else None


def constant_positions(node: Node) -> list[int] | None:
    match bare(node):
        case Number(value) if value.is_integer():
            return [int(value)]
        case Unary("-", inner):
            return (found := constant_positions(inner)) and [-each for each in found]
        case Chain((Number(start), Number(stop)), (":",)) if start.is_integer() and start <= stop <= limits.COLUMNS:
            return list(range(int(start), int(stop) + 1))
        case Call("c", arguments):
            parts = [constant_positions(each.value) for each in arguments]
            return [each for part in parts for each in part or ()] if all(parts) else None
    return None


def _member(context: Context, target: Code, name: str, is_partial: bool, is_matrix: bool = False) -> Code:
    kind = target.kind
    if kind.type == "frame":
        abbreviated = [each for each in kind.columns or () if is_partial and each.startswith(name)]
        if len(meant := [name] if name in (kind.columns or [name]) else abbreviated) == 1:
            return Code(f"{target.within(ATOM)}[{quoted(meant[0])}]", kind.column(meant[0]))
    result = UNKNOWN
    if kind.type in FIELDS:
        try:
            field = field_named(kind.type, name, is_partial)
        except FormulapiError:
            field = None
        if field is None:
            raise Unported(f"the part `{name}` of this result is not ported")
        is_vector = field in _VECTOR_FIELDS and (field != "coefficients" or kind.type.endswith("Fit"))
        result = (
            FLOAT
            if field in _SCALAR_FIELDS
            else FLOATS
            if is_vector or field in ("coefficients", "conf.int")
            else UNKNOWN
        )
        is_by_row = is_vector and field not in ("coefficients", "fstatistic")
        may_be_padded = is_by_row and kind.size is None  # by na.exclude, which R's parts are not
        if is_by_row and not may_be_padded:
            result = replace(FLOATS, size=kind.size, index=kind.index)
        if kind.type not in _PLAIN_RESULTS or (is_matrix and is_vector):  # as with several responses or quantiles
            result = UNKNOWN
        elif (field in _SCALAR_FIELDS or is_vector) and not may_be_padded and (kind.type, field) not in CONVERTED:
            return Code(f"{target.within(ATOM)}.{python_spelling(field)}", result)
    elif kind.is_result and kind.type not in ("printout", "AnovaTable"):
        raise Unported(f"the part `{name}` of this result is not ported")
    elif kind.type in ("number", "logical", "text") and not is_partial:
        result = replace(kind.as_element(), size=ONE, index=None)
    return context.helper("part" if is_partial else "item", target.text, quoted(name), kind=result)
