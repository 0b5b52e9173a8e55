"""R's functions that take their names from their arguments: c, list, data.frame, cbind and rbind."""

from dataclasses import replace

from ..formula.deparse import deparse
from ..formula.nodes import EMPTY, Argument, Call, Keyword, Name
from ..vectors.names import syntactic_names
from .code import Code, Unported, as_dict, called, is_keyword_safe, quoted
from .context import Context, Rule, matched
from .kinds import ATOMIC, UNKNOWN, Kind, array, frame

_UNCHECKED = Argument(Keyword("FALSE"), "check.names")


def _parts(context: Context, arguments: list[Argument] | tuple[Argument, ...]) -> list[Code]:
    if any(each.value == EMPTY for each in arguments):
        raise Unported("an argument is blank")
    return [context.value(each.value) for each in arguments]


def _with_names(function: str, names: list[str], given: list[bool], parts: list[Code], **options: str) -> str:
    """A call that gives names as keywords, where that keeps the order, and otherwise in `names`."""
    count = len(names)
    while (
        count
        and given[count - 1]
        and is_keyword_safe(names[count - 1])
        and names.count(names[count - 1]) == 1
        and names[count - 1] not in ("names", "row_names", "check_names")
    ):
        count -= 1
    marks = ["=" * (is_given and not function.endswith("combine")) for is_given in given]
    leading = (
        {"names": f"[{', '.join(quoted(name + mark) for name, mark in zip(names[:count], marks, strict=False))}]"}
        if any(names[:count])
        else {}
    )
    keywords = {name: each.text for name, each in zip(names[count:], parts[count:], strict=True)}
    return called(function, [each.text for each in parts[:count]], keywords | leading | options)


def _c(context: Context, node: Call) -> Code:
    parts, names = _parts(context, node.arguments), [each.name or "" for each in node.arguments]
    if {"recursive", "use.names"} & set(names):
        raise Unported("c() with options is not ported")
    kinds, texts = [each.kind for each in parts], [each.text for each in parts]
    if not parts or (len(parts) == 1 and kinds[0].is_scalar and not names[0]):
        return parts[0] if parts else Code("None")
    types = {kind.type for kind in kinds}
    element = Kind(
        types.pop() if len(types) == 1 and types < set(ATOMIC) else "",
        is_complete=all(kind.is_complete for kind in kinds),
    )
    is_named = any(names) or any(
        text.startswith(("pick(", "which_m")) or (kind.index is not None and not kind.is_column)
        for text, kind in zip(texts, kinds, strict=True)
    )
    if (
        element.type
        and not is_named
        and all(kind.is_scalar for kind in kinds)
        and all(kind.value is not None or kind.is_complete for kind in kinds)
    ):
        kind = replace(array(element, len(parts)), is_positive=all(kind.is_positive for kind in kinds))
        if element.type != "number":
            constants = tuple(kind.value for kind in kinds)
            return context.helper("c", *texts, kind=replace(kind, value=None if None in constants else constants))
        has_float = any(isinstance(kind.value, float) for kind in kinds)
        return Code(
            called(f"{context.use('np')}.array", [f"[{', '.join(texts)}]", *[context.use("float")] * (not has_float)]),
            replace(kind, integer_factors=0),
        )
    kind = replace(element, size=len(parts)) if all(kind.is_scalar for kind in kinds) and len(parts) > 1 else element
    return Code(
        _with_names(context.use("combine"), names, [bool(name) for name in names], parts),
        kind if element.type else UNKNOWN,
    )


def _list(context: Context, node: Call) -> Code:
    parts, names = _parts(context, node.arguments), [each.name for each in node.arguments]
    if not any(names):
        return Code(f"[{', '.join(each.text for each in parts)}]", Kind("list"))
    if len({*filter(None, names)}) < sum(map(bool, names)):
        raise Unported("two elements of the list have one name")
    keys = (quoted(name) if name else place for place, name in enumerate(names, 1))
    return Code(
        "{" + ", ".join(f"{key}: {each.text}" for key, each in zip(keys, parts, strict=True)) + "}", Kind("list")
    )


def _data_frame(context: Context, node: Call) -> Code:
    given, arguments = matched(node, "... row.names check.names stringsAsFactors")
    if any(map(context.draws, given.values())):  # R evaluates these before the columns
        context.require_any_order(each.value for each in node.arguments)
    parts = _parts(context, arguments)
    options = {name.replace(".", "_"): context.text(value) for name, value in given.items()}
    names = [each.name or deparse(each.value) for each in arguments]
    kinds = [each.kind for each in parts]
    are_vectors = (
        all((kind.is_array or kind.is_scalar or kind.type == "factor") for kind in kinds)
        and "check_names" not in options
    )
    columns = (
        dict(zip(syntactic_names(names), (kind.as_element() for kind in kinds), strict=True)) if are_vectors else None
    )
    sizes = {kind.size for kind in kinds if not kind.is_scalar}
    if (
        columns
        and not options
        and len(sizes) < 2
        and all(kind.index is None and kind.type in ATOMIC for kind in kinds)
        and None not in sizes
    ):
        texts = [each.text if sizes else f"[{each.text}]" for each in parts]
        kind = replace(frame(columns, is_numbered=True), size=sizes.pop() if sizes else 1)
        return Code(f"{context.use('pd')}.DataFrame({as_dict(dict(zip(columns, texts, strict=True)))})", kind)
    if columns and "stringsAsFactors" in options:
        columns = {name: replace(kind, type="") if kind.type == "text" else kind for name, kind in columns.items()}
    names = [
        name * (kind.type != "frame" or bool(each.name))
        for name, kind, each in zip(names, kinds, arguments, strict=True)
    ]
    return Code(
        _with_names(context.use("frame_of"), names, [bool(each.name) for each in arguments], parts, **options),
        frame(columns),
    )


def _bind(context: Context, node: Call) -> Code:
    if any(each.name in ("deparse.level", "stringsAsFactors", "make.row.names") for each in node.arguments):
        raise Unported(f"{node.function}() with options is not ported")
    parts = _parts(context, node.arguments)
    has_frame = any(each.kind.type == "frame" for each in parts)
    is_by_row = node.function == "rbind"
    names = [
        each.name
        or (each.value.text if isinstance(each.value, Name) else deparse(each.value) * (has_frame and not is_by_row))
        for each in node.arguments
    ]
    names = [
        name * (part.kind.type != "frame" or bool(each.name))
        for name, part, each in zip(names, parts, node.arguments, strict=True)
    ]
    text = _with_names(
        context.use("bind_rows" if is_by_row else "bind_columns"),
        names,
        [bool(each.name) for each in node.arguments],
        parts,
    )
    heads = [head for name, part in zip(names, parts, strict=True) for head in part.kind.columns or [name] if head]
    if has_frame and not is_by_row and len(set(heads)) < len(heads):  # pandas would give all the columns of one name
        return Code(text)
    return Code(
        text, frame() if has_frame else Kind("number") if all(each.kind.type == "number" for each in parts) else UNKNOWN
    )


def _as_data_frame(context: Context, node: Call) -> Code:
    given, _ = matched(node, "x! ... stringsAsFactors")
    if _:
        raise Unported("as.data.frame() with these options is not ported")
    code = context.value(given["x"])
    if code.kind.type == "frame":
        return code
    name = {"name": quoted(deparse(given["x"]))} if code.kind.type in ("", *ATOMIC) else {}
    options = {"stringsAsFactors": context.text(given["stringsAsFactors"])} if "stringsAsFactors" in given else {}
    return context.helper("as_data_frame", code.text, kind=frame(), **name, **options)


def _expand_grid(context: Context, node: Call) -> Code:
    given, arguments = matched(node, "... stringsAsFactors KEEP.OUT.ATTRS")
    parts = _parts(context, arguments)
    names = [each.name or f"Var{place}" for place, each in enumerate(arguments, 1)]
    options = {"stringsAsFactors": context.text(given["stringsAsFactors"])} if "stringsAsFactors" in given else {}
    if len(parts) == 1 and not arguments[0].name:
        return context.helper("expand_grid", parts[0].text, kind=frame(), **options)
    text = called(
        context.use("expand_grid"), (), {name: each.text for name, each in zip(names, parts, strict=True)} | options
    )
    return Code(
        text,
        frame({name: Kind("number" * (each.kind.type == "number")) for name, each in zip(names, parts, strict=True)}),
    )


RULES: dict[str, Rule] = {
    "c": _c,
    "list": _list,
    "data.frame": _data_frame,
    "as.data.frame": _as_data_frame,
    "cbind.data.frame": lambda context, node: _data_frame(context, Call("data.frame", (*node.arguments, _UNCHECKED))),
    "cbind": _bind,
    "rbind": _bind,
    "expand.grid": _expand_grid,
}
