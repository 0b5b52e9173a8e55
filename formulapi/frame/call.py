"""The record of a fitting call: what to print for it, and how to make it again."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from .._support.argument_names import refuse_unknown
from .._support.arguments import named_key
from .._support.caller import caller_name
from .._support.errors import FormulapiError, listing
from ..evaluate.saved_table import SavedTable
from ..evaluate.workspace import Workspace, workspace_of
from ..formula import nodes
from ..formula.deparse import as_expression, quote_name, wrapped
from ..formula.nodes import PLAIN, Argument, Formula, Grammar, Node
from ..formula.parser import parse_expression, parse_formula
from ..formula.terms import expand_dot, terms_of, terms_of_parts, update_formula, with_every_predictor
from ..report.printout import printable
from ..tables.advice import refuse_row_numbers
from ..tables.snapshots import WITHHELD, snapshot
from ..tables.table import Table

_R_CODE = ("formula", "subset", "weights", "offset", "na_action", "variance", "random")
_MOST_SHOWN = 10


@dataclass(frozen=True, eq=False)
class TermSearch:
    """The search that chose a formula's terms. Cross-validation repeats it in each fold, or refuses."""

    obstacle: str = field(default="", kw_only=True)  # why no fold can repeat it


@dataclass(frozen=True, eq=False, repr=False)
class ModelCall:
    function: Callable[..., Any]
    arguments: Mapping[str, Any]  # snapshots; `data` is a Table and `env` a Workspace
    shown: Mapping[str, Node]
    formula: Formula  # with `.` written out
    lacks_rows: bool = False  # it was pickled without the rows that the fit did not use
    search: TermSearch | None = None

    @property
    def table(self) -> Table | None:
        return self.arguments["data"]

    @property
    def workspace(self) -> Workspace:
        return self.arguments["env"]

    def text(self) -> str:
        """The call as R prints it."""
        arguments = (Argument(node, name.rstrip("_").replace("_", ".")) for name, node in self.shown.items())
        return wrapped(nodes.Call(self.function.__name__, tuple(arguments)))

    def __repr__(self) -> str:
        return printable(self.text())

    def with_formula(self, formula: Formula) -> "ModelCall":
        """The call with another formula, not yet made."""
        self._require_data({})
        return replace(self, formula=formula, arguments={**self.arguments, "env": workspace_of(self.workspace)})

    def with_argument(self, name: str, value: object) -> "ModelCall":
        return replace(self, arguments={**self.arguments, name: value}, shown={**self.shown, name: _shown(name, value)})

    def code(self) -> list[Node | None]:
        """All the R code in the call."""
        return [as_expression(self.formula), *_code_in(self.arguments)]

    def _require_data(self, changes: Mapping[str, Any]) -> None:
        lacking = ["data"] * self.lacks_rows + [name for name, value in self.arguments.items() if value is WITHHELD]
        if needed := [f"{name}=" for name in lacking if name not in changes]:
            raise FormulapiError(
                "This takes a new fit, but a saved or pickled fit keeps only the rows that it used, if any. "
                f"To update it, pass {' and '.join(needed)}."
            )

    def updated_formula(self, text: str) -> Formula:
        """`text` with `.` standing for the same side or part of this call's formula."""
        return written_out(update_formula(self.formula, parse_formula(text, self.formula.grammar)), self.table)

    def updates_every_predictor(self, text: str) -> bool:
        """Whether an update of one part is of all, as in R: it replaces the terms, or the call had one part too."""
        given, written = (parse_formula(each, self.formula.grammar) for each in (text, self.arguments["formula"]))
        return not given.parts and not (written.parts and "." in nodes.names_in(given.predictors))

    def workspace_for(self, formula: str | None, changes: Mapping[str, Any]) -> Workspace:
        """The workspace of an update: what it writes is read afresh, and what it inherits stays frozen."""
        grammar = self.formula.grammar
        blank = Formula(nodes.DOT, nodes.DOT, tuple((part, nodes.DOT) for part in grammar.parts), grammar)
        given = blank if formula is None else update_formula(blank, parse_formula(formula, grammar))
        sides = [(given.response, self.formula.response), (given.predictors, self.formula.predictors)]
        sides += [(node, dict(self.formula.parts).get(part)) for part, node in given.parts]
        written = [new for new, _ in sides] + _code_in(changes)
        inherited = [old for new, old in sides if "." in nodes.names_in(new)]
        inherited += _code_in({name: value for name, value in self.arguments.items() if name not in changes})
        changed = {name for node in written for name in nodes.names_in(node) if self.workspace.has_changed(name)}
        if both := changed & {name for node in inherited for name in nodes.names_in(node)}:
            raise FormulapiError(
                f"{listing(sorted(both))} has changed since the fit, whose old value this update would also "
                "inherit. Write the whole formula without `.`, or make a new fit."
            )
        return self.workspace.without(changed)

    def repeat(self, changes: Mapping[str, Any]) -> Any:
        """The fit that this call gives with some arguments changed."""
        refuse_unknown(self.function.__name__, changes, defaults_of(self.function))
        self._require_data(changes)
        return self.function(**{**self.arguments, **changes})

    def on_saved_rows(self) -> "ModelCall | None":
        """The call from which nested fits are made, if it was saved with its rows but without others."""
        if not (self.lacks_rows and isinstance(self.table, SavedTable)):
            return None
        arguments = {**self.arguments, "data": self.table.as_fitted(), "subset": None}
        return replace(self, arguments=arguments, lacks_rows=False)

    def lacking_rows_of(self, saved: "ModelCall") -> "ModelCall":
        """A repeat of `saved.on_saved_rows()`, which chose its rows as that call did."""
        arguments = {**self.arguments, "data": saved.table, "subset": saved.arguments["subset"]}
        shown = {name: node for name, node in saved.shown.items() if name in (*self.shown, "subset")} | dict(self.shown)
        return replace(self, arguments=arguments, shown=shown, lacks_rows=True)

    def shown_as(self, earlier: "ModelCall", changes: Collection[str]) -> "ModelCall":
        """A repeat of an `earlier` call, with the arguments that did not change printed as they were."""
        kept = {name: node for name, node in earlier.shown.items() if name in self.shown and name not in changes}
        return replace(self, shown={**self.shown, **kept})

    def contrasts_for(self, formula: Formula) -> dict[str, Any]:
        """The change to `contrasts` that a new formula needs: it must not name a factor that has left."""
        if not isinstance(contrasts := self.arguments.get("contrasts"), Mapping):
            return {}
        before, after = _labels_in_terms(self.formula), _labels_in_terms(formula)
        gone = [name for name in contrasts if {named_key(name, before), quote_name(str(name))} & (before - after)]
        return {"contrasts": {name: contrasts[name] for name in contrasts if name not in gone} or None} if gone else {}


def _labels_in_terms(formula: Formula) -> set[str]:
    every = (terms_of(formula), *terms_of_parts(formula).values())
    return {label for each in every for term in each.terms for label in term}


def record(function: Callable[..., Any], variables: Mapping[str, Any], grammar: Grammar = PLAIN) -> ModelCall:
    """Record a call from the function's `locals()`. It prints its arguments in the order of its parameters."""
    defaults = defaults_of(function)
    given = {name: variables[name] for name in defaults}
    formula, data = parse_formula(given["formula"], grammar), given["data"]
    table = data if data is None or isinstance(data, Table) else Table(data, caller_name(data, "data"), keep=True)
    given["data"], env = table, given.pop("env")
    shown = {
        name: as_expression(formula) if name == "formula" else _shown(name, value)
        for name, value in given.items()
        if value is not defaults[name] and value is not None and name != "small_sample"  # which R's call lacks
    }
    if isinstance(table, SavedTable) and table.remembered.shown is not None:
        shown, table.remembered.shown = dict(table.remembered.shown), None
    arguments = {name: snapshot(value) if _is_mutable(value) else value for name, value in given.items()}
    return ModelCall(function, {**arguments, "env": workspace_of(env)}, shown, written_out(formula, table))


def call_text(function: Callable[..., Any], variables: Mapping[str, Any], more: Mapping[str, Any] | None = None) -> str:
    """A call that has no formula, from the function's `locals()`, as R prints it. `more` are its `**` arguments."""
    defaults = defaults_of(function)
    given = {name: variables[name] for name in defaults if variables[name] is not more} | dict(more or {})
    shown = {name: _shown(name, value) for name, value in given.items() if value is not defaults.get(name)}
    arguments = (Argument(node, name.replace("_", ".")) for name, node in shown.items())
    return wrapped(nodes.Call(function.__name__.replace("_", "."), tuple(arguments)))


def written_out(formula: Formula, table: Table | None) -> Formula:
    """The formula with `.` replaced by the table's columns."""
    expanded = expand_dot(formula, table.names if table else [])
    if table is not None and expanded is not formula:
        named = set(nodes.names_in(as_expression(formula)))
        refuse_row_numbers((name for name in table.names if name not in named), table)
    return with_every_predictor(expanded)


@functools.cache
def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}


def _code_in(arguments: Mapping[str, Any]) -> list[Node | None]:
    """The R code among a call's arguments, apart from its formula."""
    code = (value for name, value in arguments.items() if name in _R_CODE and name != "formula")
    return [parse_expression(value) for value in code if isinstance(value, str)]


def _is_mutable(value: object) -> bool:
    return hasattr(value, "__setitem__")


def _shown(name: str, value: Any) -> Node:
    """An argument as R code."""
    if isinstance(value, Table):
        return nodes.Name(value.name)
    if isinstance(value, str):
        return parse_expression(value) if name in _R_CODE else nodes.String(value)
    if isinstance(value, bool | np.bool_):
        return nodes.Keyword("TRUE" if value else "FALSE")
    if isinstance(value, Real):
        return nodes.Number(float(value))
    if hasattr(value, "r_code"):
        return parse_expression(value.r_code)
    if isinstance(value, Mapping) and len(value) <= _MOST_SHOWN:
        return nodes.Call("list", tuple(Argument(_shown("value", item), str(key)) for key, item in value.items()))
    if isinstance(value, list | tuple) and len(value) <= _MOST_SHOWN and all(map(np.isscalar, value)):
        return nodes.Call("c", tuple(Argument(_shown("value", item)) for item in value))
    if inspect.isfunction(value) and value.__name__.isidentifier():
        return nodes.Name(value.__name__.replace("_", "."))
    return nodes.Name(caller_name(value, name))
