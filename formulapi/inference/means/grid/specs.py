"""Reads which means are wanted, as in `pairwise ~ a * b | c`."""

from collections.abc import Collection
from typing import Any, NamedTuple

import pandas as pd

from ...._support.errors import FormulapiError
from ....formula.deparse import deparse
from ....formula.nodes import Call, Chain, Formula, Node, names_in
from ....formula.parser import parse_formula
from .reference import predictor_named


class Specs(NamedTuple):
    names: list[str]
    by: list[str]
    left: Node | None = None

    @property
    def method(self) -> str | None:
        return None if self.left is None else deparse(self.left)


def specs_of(specs: Any, known: Collection[str], argument: str = "specs") -> Specs:
    if not isinstance(specs, str):
        if not pd.api.types.is_list_like(specs) or isinstance(specs, dict | pd.DataFrame):
            raise FormulapiError(f'`{argument}` must be a formula such as "~ a | b", a name or a list of names.')
        return Specs(_known(list(specs), known, argument), [])
    if specs in known:
        return Specs([specs], [])
    match formula := parse_formula(specs if "~" in specs else f"~ {specs}"):
        case Formula(_, Chain((first, *rest), ("|", *_))):
            names, by = _names(first, known), [name for each in rest for name in _names(each, known)]
        case _:
            names, by = _names(formula.predictors, known), []
    by = _known(by, known, argument)
    names = list(known) if names == ["."] else _known(names, known, argument)
    return Specs([name for name in names if name not in by], by, formula.response)


def names_of(given: Any, known: Collection[str], argument: str) -> list[str]:
    specs = Specs([], []) if given is None else specs_of(given, known, argument)
    return specs.names + specs.by


def _names(node: Node, known: Collection[str]) -> list[str]:
    """The columns, or a step such as `cut(x, 3)` as a whole."""
    if isinstance(node, Chain):
        return [name for operand in node.operands for name in _names(operand, known)]
    return [label] if isinstance(node, Call) and (label := deparse(node)) in known else list(names_in(node))


def _known(names: list[Any], known: Collection[str], argument: str) -> list[str]:
    return list(dict.fromkeys(predictor_named(name, known, argument) for name in names))
