"""Reads which means are wanted, as in `pairwise ~ a * b | c`."""

from collections.abc import Collection
from typing import Any, NamedTuple

import pandas as pd

from ....errors import FormulapiError
from ....formula.deparse import deparse
from ....formula.nodes import Chain, Formula, Node, names_in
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
            names, by = names_in(first), [name for each in rest for name in names_in(each)]
        case _:
            names, by = names_in(formula.predictors), []
    by = _known(by, known, argument)
    names = list(known) if names == ["."] else _known(names, known, argument)
    return Specs([name for name in names if name not in by], by, formula.response)


def names_of(given: Any, known: Collection[str], argument: str) -> list[str]:
    specs = Specs([], []) if given is None else specs_of(given, known, argument)
    return specs.names + specs.by


def _known(names: list[Any], known: Collection[str], argument: str) -> list[str]:
    return list(dict.fromkeys(predictor_named(name, known, argument) for name in names))
