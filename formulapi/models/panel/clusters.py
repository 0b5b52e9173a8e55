"""Reads the clusters that a user names."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from ..._support.errors import FormulapiError, listing
from ...evaluate.binder import Binder
from ...evaluate.expression import Bound, blamed_on
from ...formula.deparse import deparse
from ...formula.nodes import Chain, Formula, Name, Node, Parentheses
from ...formula.parser import parse_expression, parse_formula
from ...formula.terms import Terms, terms_of
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...frame.recipe import bind_argument
from ...inference.covariance.row_keys import row_keys
from ...tables.table import Table
from .solver.codes import Codes, crossed

_MOST_WAYS = 4
Ways = list[tuple[str, ...]]  # the variables whose combinations are each factor's levels


def factor_terms(node: Node) -> Terms:
    """The terms of a sum such as `a + b^c`, in the order in which they are written."""

    def with_colons(node: Node) -> Node:
        match node:
            case Chain(operands, operators):
                return Chain(tuple(map(with_colons, operands)), tuple(each.replace("^", ":") for each in operators))
            case Parentheses(inner):
                return Parentheses(with_colons(inner))
        return node

    node = with_colons(node)
    terms = terms_of(Formula(None, node))
    parts = node.operands if isinstance(node, Chain) and node.operators[0] in "+-" else (node,)
    written = {frozenset(term): term for part in parts for term in terms_of(Formula(None, part)).terms}
    present = set(map(frozenset, terms.terms))
    return replace(terms, terms=tuple(term for key, term in written.items() if key in present))


def _items(given: Any) -> list[tuple[str, Any]]:
    """Clusters are a formula, a column's name, values, or a list or table of these. Values get a label."""
    if isinstance(given, Mapping | pd.DataFrame):
        return [(f"({name})", column) for name, column in given.items()]
    if hasattr(given, "columns"):  # Polars and Arrow tables
        table = Table(given)
        return [(f"({name})", table.column(name)) for name in table.names]
    if isinstance(given, list | tuple) and len(given) <= _MOST_WAYS:
        return [(f"(cluster {number})", each) for number, each in enumerate(given, 1)]
    return [("(cluster)", given)]


def bound_clusters(given: Any, binder: Binder) -> tuple[Ways, dict[str, Bound]]:
    """For clusters that are given with the fit, and become variables of its frame."""
    ways, variables = Ways(), dict[str, Bound]()
    with blamed_on("cluster"):
        for label, item in _items(given):
            if isinstance(item, str):
                terms = _terms_in(item, binder.table.names if binder.table else [])
                ways += terms.terms
                variables |= {name: binder.bind(node) for name, node in terms.variables.items()}
            elif (bound := bind_argument(binder, label[1:-1], item)) is not None:
                ways.append((label,))
                variables[label] = bound
    return _checked(ways), variables


def _terms_in(text: str, columns: list[str]) -> Terms:
    if text in columns:
        return factor_terms(Name(text))
    return factor_terms(parse_formula(text).predictors if "~" in text else parse_expression(text))


def _checked(ways: Ways) -> Ways:
    if not 0 < len(ways) <= _MOST_WAYS:
        raise FormulapiError(
            f'Clusters take 1 to {_MOST_WAYS} variables, as in "~ firm + year", not {listing(map(name_of, ways)) or 0}.'
        )
    return list(dict.fromkeys(ways))


def name_of(way: tuple[str, ...]) -> str:
    return "^".join(way)[1:-1] if way[0].startswith("(") else "^".join(way)


def clusters_named(given: Any, call: ModelCall, frame: Frame) -> dict[str, Codes]:
    """For clusters that are given after the fit."""
    ways, values = Ways(), dict[str, Any]()
    for label, item in _items(given):
        if isinstance(item, str):
            terms = _terms_in(item, call.table.names if call.table else [])
            ways += terms.terms
            values |= {name: deparse(node) for name, node in terms.variables.items()}
        else:
            ways.append((label,))
            values[label] = item
    keys = {label: row_keys(call, frame.rows, value, "cluster")[0] for label, value in values.items()}
    found = {label: Codes.of(key, int(key.max()) + 1) for label, key in keys.items()}
    return {name_of(way): crossed([found[label] for label in way]) for way in _checked(ways)}
