"""A fitting call in a file: as it prints, and with the arguments that can make it again."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any

from .._support.errors import FormulapiError, listing
from ..evaluate.workspace import Workspace, workspace_of
from ..formula.deparse import as_expression, deparse
from ..formula.nodes import Call, Grammar, names_in, walk
from ..formula.parser import parse_expression, parse_formula
from ..frame.call import ModelCall, TermSearch, defaults_of
from ..tables.snapshots import WITHHELD
from .archive import Entry
from .data import NotDataError, read_data, write_data

FOLDS = ("foldid", "segments")  # the frame does not carry these, so they cannot be cut down to its rows
BY_ROW = ("subset", "weights", "offset", "cluster", "id", *FOLDS)  # arguments that may describe each row
_WITHHELD = {"type": "withheld"}


def is_vector(value: object) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0


def write_call(call: ModelCall, with_vectors: bool = False) -> Entry:
    """Unless it is `with_vectors`, the file has none of the caller's variables but single values."""

    def written(value: Any, may_be_by_row: bool) -> Any:
        if value is WITHHELD or (may_be_by_row and is_vector(value) and not with_vectors):
            return _WITHHELD
        try:
            return write_data(_by_name(value))
        except NotDataError:
            return _WITHHELD

    given = {name: value for name, value in call.arguments.items() if name not in ("data", "env")}
    if "." in names_in(as_expression(parse_formula(given["formula"], call.formula.grammar))):
        given["formula"] = deparse(call.formula)
    called = {part.function for node in call.shown.values() for part in walk(node) if isinstance(part, Call)}
    return {
        "function": call.function.__name__,
        "formula": deparse(call.formula),
        "printed": [[name, deparse(node)] for name, node in call.shown.items()],
        "arguments": [[name, written(value, name in BY_ROW)] for name, value in given.items()],
        "variables": [[name, written(value, True)] for name, value in call.workspace.read.items()],
        "user_functions": sorted(called & call.workspace.functions.keys()),
        "terms_were_searched": call.search is not None,
    }


def _by_name(value: Any) -> Any:
    """Wherever one of our functions is an argument, as `contr_sum` is, its name will do."""
    if inspect.isfunction(value) and value.__module__.startswith("formulapi"):
        return value.__name__
    if isinstance(value, Mapping):
        return {key: _by_name(each) for key, each in value.items()}
    return [_by_name(each) for each in value] if isinstance(value, list | tuple) and len(value) == 2 else value


def read_call(entry: Entry, functions: Iterable[Callable[..., Any]], grammar: Grammar, env: Any) -> ModelCall:
    """The call without its data. `functions` are those that may have made it."""

    def values(pairs: list[Any]) -> dict[str, Any]:
        return {
            name: WITHHELD if isinstance(x, dict) and x["type"] == "withheld" else read_data(x) for name, x in pairs
        }

    workspace = Workspace(workspace_of(env).env, values(entry["variables"]))
    if absent := [name for name in entry["user_functions"] if workspace.function(name) is None]:
        raise FormulapiError(
            f"The formula calls your function {listing(absent)}, and a saved fit holds no code. Hand it over, as in "
            f'load_fit(path, env={{"{absent[0]}": {absent[0]}}}).'
        )
    shown = {
        str(name): as_expression(parse_formula(code, grammar)) if name == "formula" else parse_expression(code)
        for name, code in entry["printed"]
    }
    search = TermSearch(obstacle="a saved fit does not keep that search") if entry["terms_were_searched"] else None
    function = {each.__name__: each for each in functions}[entry["function"]]
    arguments, given = dict(defaults_of(function)), values(entry["arguments"])
    for name, value in given.items():  # a call prints what is not the default object itself
        is_default = name not in shown and type(value) is type(default := arguments.get(name)) and value == default
        arguments[name] = default if is_default else value
    arguments |= {"data": None, "env": workspace}
    return ModelCall(function, arguments, shown, parse_formula(entry["formula"], grammar), True, search)
