"""The Python side of a check: writes the numbers of a port's variables among its output, as probe.R does for R."""

from typing import Any

from .._support.caller import caller_globals
from .._support.errors import FormulapiError
from ..fits.fit import Fit
from ..probability.random import set_seed
from ..r.base.values.cells import cells_of, entries, is_frame, is_list, tabled
from ..r.classifiers import Classification

MARK = "\x1eformulapi\x1e"


def start() -> None:
    set_seed(1)


def report(names: list[str]) -> None:
    variables = caller_globals()
    found = (" ".join(map(repr, numbers_of(variables.get(name)))) for name in names)
    print(MARK, *(f"{place} {numbers}" for place, numbers in enumerate(found, 1)), MARK, sep="\n", end="")


def numbers_of(value: Any) -> list[float]:
    """A fit's coefficients, or the numbers of a vector, matrix, table or list, column by column."""
    if isinstance(value, Classification):
        value = dict(value)
    value = tabled(getattr(value, "coef", None) if isinstance(value, Fit) else value)
    if is_list(value) or is_frame(value):
        return [number for _, each in entries(value) for number in numbers_of(each)]
    try:
        return cells_of(value).numbers().ravel(order="F").tolist()
    except FormulapiError:  # text, a factor or another result
        return []
