"""What the three interfaces share in reading a call."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...formula import nodes
from ...formula.nodes import Formula, Node
from ...formula.terms import Terms, terms_of
from .tables import INSTRUMENTS


def terms_with_instruments(
    formula: Formula, regressors: list[Node], instruments: list[Node]
) -> tuple[Terms, dict[str, Terms]]:
    """The terms of two sums; the second is empty if there are no instruments."""
    first, *rest = (
        terms_of(Formula(formula.response, nodes.join("+", each))) for each in (regressors, instruments) if each
    )
    return first, {INSTRUMENTS: replace(rest[0], offsets=())} if rest else {}


def without_tildes(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """fixest writes these arguments as formulas, as in weights = ~ w."""
    code = (name for name in ("weights", "offset", "subset") if isinstance(arguments.get(name), str))
    return {**arguments, **{name: arguments[name].strip().removeprefix("~") for name in code}}
