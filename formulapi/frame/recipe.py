"""Everything that a fit evaluates on a table, frozen so that it can be repeated on another."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, get_args

import pandas as pd

from .._support.arguments import choose
from .._support.errors import FormulapiError
from ..evaluate.binder import Binder
from ..evaluate.expression import Bound, Column, blamed_on, columns_in
from ..formula.deparse import deparse
from ..formula.nodes import Node
from ..formula.parser import parse_expression
from ..formula.terms import Terms
from ..tables.columns import library_of
from ..tables.values import Logical

NaAction = Literal["na.omit", "na.exclude", "na.fail"]
NA_ACTIONS = get_args(NaAction)


@dataclass(frozen=True, eq=False)
class Recipe:
    variables: Mapping[str, Bound]
    removed: Mapping[str, Bound]  # as in R, their missing values still cost rows
    offsets: Mapping[str, Bound]
    response: Bound | None = None
    response_label: str = "response"
    weights: Bound | None = None
    subset: Bound | None = None
    na_action: str = "na.omit"
    learned: Mapping[str, Node] = field(default_factory=dict)  # the code of what learned from the rows, by label
    own_spellings: tuple[str, ...] = ()  # a column `a_b` that stood beside `a.b`, and so cannot mean it

    def labelled(self) -> dict[str, Bound]:
        """Every expression that needs a value in each row that is used."""
        optional = {self.response_label: self.response, "(weights)": self.weights}
        present = {label: bound for label, bound in optional.items() if bound is not None}
        return {**present, **self.variables, **self.offsets, **self.removed}

    def predictors(self) -> list[Column]:
        """The columns that new data must have."""
        bounds = [*self.variables.values(), *self.offsets.values()]
        return list({column.name: column for bound in bounds for column in columns_in(bound)}.values())

    @cached_property
    def dotted_names(self) -> tuple[str, ...]:
        """The columns that Python's keywords can only spell with `_`."""
        return tuple(each.name for bound in self.labelled().values() for each in columns_in(bound) if "." in each.name)

    def has_response_in(self, names: Iterable[object]) -> bool:
        """Whether a table with these columns has what the response is made of."""
        needed = set() if self.response is None else {column.name for column in columns_in(self.response)}
        return bool(needed) and needed <= set(map(str, names))

    def keeping(self, labels: Collection[str]) -> "Recipe":
        """The recipe with only some of its variables, for predictions that need no others."""
        return replace(self, variables={label: bound for label, bound in self.variables.items() if label in labels})

    def for_new_data(self, with_response: bool = False, weights: Bound | None = None) -> "Recipe":
        response = self.response if with_response else None
        return replace(self, removed={}, response=response, weights=weights, subset=None, na_action="na.exclude")


def make_recipe(
    binder: Binder,
    terms: Terms,
    *more_terms: Terms,
    read_response: Callable[[Binder, Node], Bound] = Binder.bind,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: Any = None,
) -> Recipe:
    """Bind the variables of one or more formulas, and the arguments that choose and weight rows.

    The offsets of `more_terms` become variables, so that the frame's offset is that of the first formula alone.
    """
    learned: dict[str, Node] = {}

    def bound(label: str, node: Node, read: Callable[[Binder, Node], Bound] = Binder.bind) -> Bound:
        before = len(binder.lessons)
        with blamed_on(label):
            found = read(binder, node)
        if len(binder.lessons) > before:
            learned[label] = node
        return found

    def argument(name: str, given: Any) -> Bound | None:
        before = len(binder.lessons)
        found = bind_argument(binder, name, given)
        if len(binder.lessons) > before:
            learned[f"({name})"] = parse_expression(given)
        return found

    label = "response" if terms.response is None else deparse(terms.response)
    response = None if terms.response is None else bound(label, terms.response, read_response)
    every = (terms, *more_terms)
    variables = {name: bound(name, node) for each in every for name, node in each.variables.items()}
    further_offsets = {deparse(node): bound(deparse(node), node) for each in more_terms for node in each.offsets}
    used = {name for each in every for term in each.terms for name in term}
    offsets = {deparse(node): bound(deparse(node), node) for node in terms.offsets}
    if (extra := argument("offset", offset)) is not None:
        offsets["(offset)"] = extra
    names = [*binder.source.reader.beside, *(binder.table.names if binder.table else ())]
    return Recipe(
        {name: value for name, value in variables.items() if name in used} | further_offsets,
        {name: value for name, value in variables.items() if name not in used},
        offsets,
        response,
        label,
        argument("weights", weights),
        _bind_subset(binder, subset),
        _na_action(na_action),
        learned,
        tuple({name.replace(".", "_") for name in names if "." in name}.intersection(names)),
    )


def bind_argument(binder: Binder, name: str, given: Any) -> Bound | None:
    """An argument that is an R expression in a string, or the user's own numbers."""
    if given is None:
        return None
    if library_of(given) == "polars" and type(given).__name__ == "Expr":
        example = '"x > 1 & !is.na(y)"' if name == "subset" else '"1 / x"'
        raise FormulapiError(
            f"`{name}` takes R code in a string, such as {name}={example}, not a Polars expression. "
            "Or pass its values: data.select(expression).to_series()."
        )
    with blamed_on(name):
        if isinstance(given, str):
            return binder.bind(parse_expression(given))
        return binder.beside(f"({name})", given, "argument")


def _bind_subset(binder: Binder, subset: Any) -> Bound | None:
    bound = bind_argument(binder, "subset", subset)
    given = binder.workspace.read.get(subset.strip(" -")) if isinstance(subset, str) else subset
    if isinstance(given, pd.Index) and given.dtype.kind != "b" and (given is subset or given.dtype.kind in "iu"):
        raise FormulapiError(
            "`subset` is a pandas Index, whose labels are not R's positions. For the rows with those labels, pass "
            "subset=data.index.isin(labels); for positions from 1, name a list or an array of them in quotes."
        )
    if bound is not None and not isinstance(subset, str):
        value = binder.source.whole(bound)
        if not isinstance(value, Logical):
            raise FormulapiError(
                "An array given as `subset` must be boolean, because positions count from 0 in Python and "
                'from 1 in R. For R\'s positions, put the name in quotes: subset="train".'
            )
        if binder.index is not None and len(value.values) != len(binder.index):
            raise FormulapiError(f"`subset` has {len(value.values)} values for {len(binder.index)} rows.")
    return bound


def _na_action(given: Any) -> str:
    if given is None:
        return "na.omit"
    spelled = given.replace("_", ".").strip("\"'") if isinstance(given, str) else given
    return choose("na_action", f"na.{spelled}" if spelled in ("omit", "exclude", "fail") else spelled, NA_ACTIONS)
