"""Assignment to a part of a value, which in R replaces the whole with a changed copy."""

from dataclasses import replace

from ..formula.nodes import EMPTY, Call, Chain, Index, Name, Node, String
from .code import ATOM, Code, Unported, called, quoted, unlabelled
from .context import Context
from .kinds import ATOMIC, UNKNOWN, Kind, frame, pair_up
from .known import REASONS
from .subscripts import columns_meant, translated_subscripts
from .syntax import call

_SETTERS = {name: f"set_{name}" for name in ("names", "rownames", "colnames", "dimnames", "levels", "contrasts")}
_SETTERS["row.names"] = "set_rownames"


def replaced(context: Context, target: Node, value: Code) -> tuple[str, Code]:
    """The variable that `target <- value` changes, and its new value."""
    if isinstance(target, Name | String):
        return target.text, value
    context.require_builtin(getattr(target, "function", getattr(target, "bracket", "")) + "<-")
    if isinstance(target, Call) and target.function in _SETTERS and len(target.arguments) == 1:
        whole = context.value(inner := target.arguments[0].value)
        kind = _renamed(whole.kind, target.function, value.kind)
        return replaced(context, inner, context.helper(_SETTERS[target.function], whole.text, value.text, kind=kind))
    if isinstance(target, Call) and target.function == "diag" and len(target.arguments) == 1:
        inner = target.arguments[0].value
        return replaced(context, Index(inner, "[", (Chain((call("row", inner), call("col", inner)), ("==",)),)), value)
    if not isinstance(target, Index):
        is_class = getattr(target, "function", "") in ("class", "@")
        raise Unported(
            REASONS["@"] if is_class else f"assignment to {getattr(target, 'function', 'this')}() is not ported"
        )
    if context.draws(target.target):  # it would stand twice
        raise Unported("a subscript of this assignment draws random numbers")
    whole = context.value(target.target)
    if whole.kind.type not in ("", "frame", "list", *ATOMIC):
        raise Unported("it changes a part of a result")
    return replaced(context, target.target, _with_part(context, whole, target, value))


def _with_part(context: Context, whole: Code, target: Index, value: Code) -> Code:
    kind, key = whole.kind, target.subscripts[-1]
    is_member = target.bracket != "[" and len(target.subscripts) == 1
    if kind.type == "frame" and isinstance(key, String) and (is_member or target.subscripts[:-1] in ((), (EMPTY,))):
        return with_column(context, whole, key.text, value)
    value = unlabelled(value) if value.kind.stray_labels else value
    draws = context.scope.draws
    places = [each.text for each in translated_subscripts(context, target)[0]]
    if draws != context.scope.draws and not isinstance(target.target, Name):
        raise Unported("a subscript of this assignment draws random numbers")
    result = Kind("list") if kind.type == "list" else UNKNOWN
    if kind.type == "frame":
        meant = columns_meant(key, kind.columns) if key != EMPTY else []
        keeps_names = kind.columns and meant is not None and set(meant) <= set(kind.columns) and value.text != "None"
        result = frame(dict.fromkeys(kind.columns or (), UNKNOWN) if keeps_names else None)
    elif kind.type == "factor" or (kind.type == "number" and value.kind.type in ("number", "logical")):
        result = Kind(kind.type, integer_factors=min(kind.integer_factors, value.kind.integer_factors))
    if is_member:
        return context.helper("put_item", whole.text, places[0], value.text, kind=result)
    return context.helper("put", whole.text, *places, value=value.text, kind=result)


def with_column(context: Context, table: Code, name: str, value: Code) -> Code:
    kind, new = table.kind, value.kind
    columns = None if kind.columns is None else {**kind.columns, name: new.as_element()}
    if value.text == "None":
        columns = columns and {each: columns[each] for each in columns if each != name}
    result = replace(kind, columns=columns, value=_lineage(kind, name))
    fits = new.type in ATOMIC and (new.is_scalar or new.is_array) and pair_up(new, replace(kind, type=""))
    if fits and name != "self":
        return Code(called(f"{table.within(ATOM)}.assign", (), {name: value.text}), result)
    return context.helper("put_item", table.text, quoted(name), value.text, kind=result)


def _lineage(table: Kind, name: str) -> object:
    """The stamps of the tables from which this one differs only by further columns."""
    is_new = table.columns is not None and name not in table.columns
    return (*(table.value if isinstance(table.value, tuple) else ()), table.stamp)[-20:] if is_new else None


def _renamed(kind: Kind, setter: str, names: Kind) -> Kind:
    if kind.type != "frame":
        return Kind("list") if kind.type == "list" else replace(kind.as_element(), is_complete=False)
    if setter in ("rownames", "row.names"):
        return replace(kind, index=object(), value=None)
    given = names.value if isinstance(names.value, tuple) else ()
    is_known = setter != "dimnames" and len(set(given)) == len(given) > 0 and len(given) == len(kind.columns or given)
    old = list(kind.columns.values()) if kind.columns else [UNKNOWN] * len(given)
    return frame(dict(zip(given, old, strict=True)) if is_known else None)
