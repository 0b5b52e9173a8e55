"""Finds the code of a call that looks across rows, and so gives a group other values than it gives the table."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from ..._support.caller import silenced
from ..._support.errors import FormulapiError, listing
from ...evaluate.binder import Binder
from ...evaluate.functions import AT_FIT_TIME
from ...evaluate.functions.bases import BASES
from ...evaluate.functions.parameters import match_arguments
from ...evaluate.functions.splines import SPLINES
from ...evaluate.source import MemorySource, Sample
from ...formula import nodes
from ...formula.parser import parse_expression
from ...formula.terms import terms_of
from ...frame.call import ModelCall
from ...tables.table import Table
from ...tables.values import length

ROW_ARGUMENTS = ("subset", "weights", "offset")


def _variables(call: ModelCall) -> list[nodes.Node]:
    terms = terms_of(call.formula)
    code = [parse_expression(value) for name in ROW_ARGUMENTS if isinstance(value := call.arguments[name], str)]
    return list(filter(None, [terms.response, *terms.variables.values(), *terms.offsets, *code]))


def _sets_in(node: nodes.Node) -> list[nodes.Node]:
    """What stands to the right of its `%in%`."""
    pairs = zip(node.operators, node.operands[1:], strict=True) if isinstance(node, nodes.Chain) else ()
    return [operand for operator, operand in pairs if operator == "%in%"]


def _is_split(node: nodes.Node, by_row: Collection[str]) -> bool:
    return any(name in by_row for name in nodes.names_in(node))


def _learns(node: nodes.Node, call: ModelCall, by_row: Collection[str]) -> bool:
    if isinstance(node, nodes.Call):
        is_rowwise = node.function.rpartition("::")[2] not in AT_FIT_TIME
        return bool(nodes.names_in(node)) and not (is_rowwise and call.workspace.function(node.function) is None)
    if isinstance(node, nodes.Index):  # as in x / x[1], but not m[, 1]
        picks_columns = node.subscripts[:1] == (nodes.EMPTY,)
        return any(_is_split(part, by_row) for part in (node.subscripts if picks_columns else [node]))
    return any(_is_split(part, by_row) for part in _sets_in(node))


def learners(call: ModelCall, by_row: Collection[str]) -> list[nodes.Node]:
    """The variables whose value in a row may depend on the other rows. `by_row` are the names that groups split."""

    def inside_factor(node: nodes.Node) -> nodes.Node:
        """A plain factor's absent levels are dropped group by group."""
        if isinstance(node, nodes.Call) and node.function in ("factor", "as.factor") and len(node.arguments) == 1:
            return node.arguments[0].value
        return node

    return [
        node
        for node in _variables(call)
        if any(_learns(part, call, by_row) for part in nodes.walk(inside_factor(node)))
    ]


def learns_only_bases(variable: nodes.Node, call: ModelCall, by_row: Collection[str]) -> bool:
    """Whether only `scale`, `poly` and splines look across its rows, with options that all groups share."""

    def is_basis(node: nodes.Node) -> bool:
        if not isinstance(node, nodes.Call) or call.workspace.function(node.function) or not _is_split(node, by_row):
            return False
        if (function := (BASES | SPLINES).get(node.function.rpartition("::")[2])) is None:
            return False
        matched = match_arguments(node.function, function, node.arguments)
        return all(own.annotation is Sample or not _is_split(given.value, by_row) for own, given in matched)

    return all(is_basis(node) for node in nodes.walk(variable) if _learns(node, call, by_row))


def used_as_columns(call: ModelCall, table: Table, names: Collection[str]) -> set[str]:
    """The caller's variables that groups split. One that is only summarised, as in mean(d$x), stays whole."""

    def uses(node: nodes.Node, is_set: bool = False) -> Iterator[tuple[str, bool]]:
        read = nodes.names_in(node)
        if not (own := [name for name in read if name in names]):
            return
        if table.keys.keys().isdisjoint(read) and (is_set or is_summary(node)):
            yield from ((name, False) for name in own)
        elif isinstance(node, nodes.Name):
            yield node.text, True
        else:
            for child in nodes.children(node):
                yield from uses(child, child in _sets_in(node))

    def is_summary(node: nodes.Node) -> bool:
        if isinstance(node, nodes.Call | nodes.Index):
            with suppress(FormulapiError), silenced():  # each group then gives the error
                return length(Binder(MemorySource(table), call.workspace).value_of(node)) != len(table.index)
        return False

    found = {use for node in _variables(call) for use in uses(node)} if names else set()
    if both := [name for name in names if {(name, True), (name, False)} <= found]:
        raise FormulapiError(
            f"With `by`, a summary of {listing(both)} could be that of all rows or of each group. "
            "For all rows, compute it first; for each group, use a column of `data`."
        )
    return {name for name, is_column in found if is_column}
