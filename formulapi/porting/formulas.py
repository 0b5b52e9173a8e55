"""Formulas and their like, which stay R code in quotes."""

from .._support.argument_names import python_spelling
from .._support.errors import FormulapiError
from ..evaluate.fit_parts import FIT_FUNCTIONS
from ..evaluate.functions import AT_FIT_TIME, ROWWISE
from ..formula import nodes
from ..formula.deparse import deparse
from ..formula.nodes import Call, Chain, Index, Name, Node, Unary
from ..formula.parser import parse_expression
from .code import Code, Unported, quoted
from .context import Context
from .kinds import Kind
from .known import FORMULA_SPECIALS
from .search_path import Attachment

_KNOWN = {*ROWWISE, *AT_FIT_TIME, *FIT_FUNCTIONS, *FORMULA_SPECIALS, "cbind"}


def is_formula(node: Node) -> bool:
    return isinstance(node, Chain | Unary) and nodes.binding(node) == nodes.precedence("~")


def formula(node: Node) -> Code:
    """The text of a formula. What it reads is looked up where it is used."""
    try:
        parse_expression(text := deparse(node))
    except FormulapiError:
        raise Unported("the formula holds code that a formula here cannot") from None
    return Code(quoted(text), Kind("formula", value=node))


def unknown_function(context: Context, node: Node) -> str | None:
    """The first function in quoted code that formulas do not know, or that the script has redefined."""
    for each in nodes.walk(node):
        if isinstance(each, Call):
            name = each.function.removeprefix("base::").removeprefix("stats::").removeprefix("splines::")
            if name not in _KNOWN or name in context.scope.definitions:
                return name
        elif isinstance(each, Chain) and (
            odd := [op for op in each.operators if op[0] == "%" and op not in ("%in%", "%%", "%/%")]
        ):
            return odd[0]
    return None


def variables_read(context: Context, code: list[Node], data: Kind | None, free: bool = False) -> dict[str, Code]:
    """The script's variables and functions that quoted code may read, which must then be there.

    With `free`, as in nls, a name that is not found is a parameter.
    """
    found: dict[str, Code] = {}
    scope, columns = context.scope, () if data is None else data.columns
    for node in (each for tree in code for each in nodes.walk(tree)):
        if isinstance(node, Call) and (name := unknown_function(context, Call(node.function, ()))):
            if name not in scope.definitions:
                raise Unported(f"`{name}` in a formula is not ported")
            found[name] = scope.read(name)
        elif isinstance(node, Chain) and (name := unknown_function(context, Chain((), node.operators))):
            raise Unported(f"`{name}` in a formula is not ported")
        elif isinstance(node, Index) and isinstance(node.target, Name) and node.bracket == "$":
            found[node.target.text] = scope.read(node.target.text)
        elif isinstance(node, Name) and node.text != "." and node.text not in (columns or ()):
            value = scope.find(node.text, is_needed=columns is not None and not free and node.text not in _KNOWN)
            if value is None and columns is not None and not free and node.text not in _KNOWN:
                scope.read(node.text)
            if value is not None and value.text.isidentifier() and value.text not in ("True", "False"):
                found[node.text] = value
    if odd := [name for name, value in found.items() if value.text != python_spelling(name)]:
        raise Unported(f"the formula reads `{odd[0]}`, which has another name in Python")
    return found


def bind_attached(context: Context) -> None:
    """A formula that is built at run time may read any attached column."""
    for place in context.scope.path.attached:
        for name in (place.table.kind.columns or ()) if isinstance(place, Attachment) else ():
            if name.replace(".", "_").isidentifier():
                context.scope.find(name)
