"""Reading tables, and expressions that R evaluates among a table's columns: with, within, subset and transform."""

from dataclasses import replace

from .. import r
from .._support.caller import silenced
from .._support.errors import FormulapiError
from ..formula import nodes
from ..formula.nodes import EMPTY, Call, Node, Number
from .assignments import replaced, with_column
from .code import ATOM, Code, Unported, called, quoted
from .context import Context, Rule, matched
from .effects import assigned
from .kinds import Kind, frame, kind_of, pair_up
from .operators import operation
from .subscripts import constant_positions
from .syntax import call, values_of

_READER = (
    "file header sep quote dec ... row.names col.names na.strings colClasses nrows skip check.names fill strip.white "
)
_READER += "comment.char stringsAsFactors as.is fileEncoding encoding text"
_PEEKED_BYTES = 20_000_000


def _read(context: Context, node: Call) -> Code:
    """A file that is there is read while porting, for its columns' names and types."""
    given, others = matched(node, _READER)
    for each in others:
        meant = [name for name in _READER.split() if each.name and name.startswith(each.name)]
        if len(meant) != 1:
            raise Unported(f"the argument `{each.name}` of {node.function}() is not ported")
        given[meant[0]] = each.value
    match given.get("file"):
        case Call("textConnection", (inner,)):
            given = {name: value for name, value in given.items() if name != "file"} | {"text": inner.value}
    codes = {name.replace(".", "_"): context.value(value) for name, value in given.items()}
    function, kind = node.function.replace(".", "_"), frame(is_numbered="row.names" not in given)
    options = {name: each.kind.value for name, each in codes.items()}
    if "file" in codes:
        path = context.file_to_read(codes["file"])
        options["file"] = path if path and path.stat().st_size < _PEEKED_BYTES else None
    has_numbers_as_names = False
    if None not in options.values():
        try:
            with silenced():
                kind = kind_of(table := getattr(r, function)(**options), is_fixed="file" not in options)
                if options.get("row_names") and table.index.dtype.kind == "i" and table.index.name is None:
                    whole = getattr(r, function)(**options | {"row_names": None})
                    has_numbers_as_names = kind.has_row_names or whole.iloc[:, 0].tolist() == table.index.tolist()
        except (FormulapiError, OSError) as error:
            raise Unported(f"the table cannot be read: {error}") from None
    texts = {name: each.text for name, each in codes.items()}
    text = called(context.use(function), [texts.pop("file")] if "file" in texts else [], texts)
    if has_numbers_as_names:  # they would pass for pandas' row numbers, which are one less than R's
        return Code(f"{text}.rename(index={context.use('str')})", replace(kind, index=object()))
    return Code(text, kind)


def _table(context: Context, node: Node) -> Code:
    table = context.stored(node, "rows")
    if table.kind.type not in ("", "frame", "list"):
        raise Unported("only a data frame or a list can be opened like this")
    return table if table.kind.type == "frame" else Code(table.text)


def _with(context: Context, node: Call) -> Code:
    given, _ = matched(node, "data! expr!")
    with context.scope.inside(_table(context, given["data"])):
        if not (isinstance(given["expr"], Call) and given["expr"].function in ("{", "for", "<-")) and not any(
            assigned(given["expr"])
        ):
            return context.value(given["expr"])
        function = context.function(call("function", given["expr"]), "with_columns")
    return Code(f"{function.within(ATOM)}()", is_visible=getattr(function.kind.value, "is_visible", True))


def _transform(context: Context, node: Call) -> Code:
    given, changes = matched(node, "_data! ...")
    result = table = _table(context, given["_data"])
    for each in changes:
        if not each.name:
            raise Unported("transform() with an unnamed argument is not ported")
        with context.scope.inside(table):
            result = with_column(context, result, each.name, context.labelled(each.value))
    return result


def _within(context: Context, node: Call) -> Code:
    """R appends the new columns in reverse."""
    given, _ = matched(node, "data! expr!")
    table, body = _table(context, given["data"]), given["expr"]
    steps = (
        [each for each in values_of(body) if each != EMPTY]
        if isinstance(body, Call) and body.function == "{"
        else [body]
    )
    if table.kind.columns is None and len(steps) > 1:
        raise Unported("within() needs to know the table's columns")
    old, name = list(table.kind.columns or ()), context.scope.spelling.new("changed") if len(steps) > 1 else ""
    for step in steps:
        if isinstance(step, Call) and step.function == "rm" and len(step.arguments) == 1:
            step = call("<-", step.arguments[0].value, nodes.Keyword("NULL"))
        if not (isinstance(step, Call) and step.function == "<-") or (name and not context.may_hoist):
            raise Unported("within() is ported only for assignments")
        with context.scope.inside(table):
            table = with_column(
                context, table, *replaced(context, step.arguments[0].value, context.labelled(step.arguments[1].value))
            )
        if name:
            context.before.append(f"{name} = {table.text}")
            table = Code(name, table.kind)
    columns = table.kind.columns or {}
    if len(new := [each for each in columns if each not in old]) < 2:
        return table
    names = [each for each in columns if each in old] + new[::-1]
    kind = replace(table.kind, columns={each: columns[each] for each in names})
    return Code(f"{table.text}[[{', '.join(map(quoted, names))}]]", kind)


def _subset(context: Context, node: Call) -> Code:
    given, _ = matched(node, "x! subset select")
    whole = context.stored(given["x"], "rows")
    if whole.kind.type not in ("", "frame"):
        if "select" in given or "subset" not in given:
            raise Unported("subset() of a matrix is not ported")
        return context.helper("subset", whole.text, context.text(given["subset"]), kind=whole.kind.as_element())
    result = whole
    if "subset" in given:
        with context.scope.inside(whole if whole.kind.type else context.helper("as_data_frame", whole.text)):
            test = operation(context, given["subset"], "false")
        is_mask = test.kind.type == "logical" and test.kind.is_complete and test.kind.is_array
        kind = whole.kind.with_other_rows(True) if whole.kind.type else Kind()
        is_plain = is_mask and whole.kind.type and pair_up(test.kind, replace(whole.kind, type=""))
        result = (
            Code(f"{whole.text}[{test.text}]", kind)
            if is_plain
            else context.helper("subset", whole.text, test.text, kind=kind)
        )
    if "select" not in given:
        return result
    names = _selected(given["select"], list(whole.kind.columns or ()))
    if names is None:
        numbers = f"{{name: place for place, name in {context.use('enumerate')}({whole.text}, 1)}}"
        with context.scope.inside(Code(numbers)):
            return context.helper("pick", result.text, "...", context.text(given["select"]), drop="False", kind=frame())
    kind = replace(result.kind, columns={name: (result.kind.columns or {})[name] for name in names})
    return Code(f"{result.text}[[{', '.join(map(quoted, names))}]]", kind)


def _selected(node: Node, columns: list[str]) -> list[str] | None:
    """The columns of `select`, in which a name stands for its position."""
    positions = constant_positions(
        nodes.substitute(node, lambda name: Number(columns.index(name.text) + 1.0) if name.text in columns else name)
    )
    if (
        not positions
        or max(map(abs, positions)) > len(columns)
        or 0 in positions
        or len(set(positions)) < len(positions)
    ):
        return None
    return (
        [columns[each - 1] for each in positions]
        if min(positions) > 0
        else [name for place, name in enumerate(columns, 1) if -place not in positions]
    )


RULES: dict[str, Rule] = {
    **dict.fromkeys(("read.csv", "read.csv2", "read.delim", "read.table"), _read),
    "with": _with,
    "within": _within,
    "transform": _transform,
    "subset": _subset,
}
