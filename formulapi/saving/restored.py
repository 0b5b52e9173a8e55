"""Models as a file without rows gives them: their own code, on what was stored in the place of what rows gave."""

import functools
import re
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields, make_dataclass
from typing import Any, TypeVar, cast

from .._support.errors import FormulapiError, UnknownNameError
from ..frame.frame import LEFT_OUT

T = TypeVar("T")
Attributes = dict[str, Any]  # of a model, by name: fields, and values for properties and methods that would need rows
_NAMED_ROWS = re.compile(r"""\b([Tt]he )?rows?(,? ('(\\.|[^'])*'|"(\\.|[^"])*"))+( and [\d,]+ more)?""")


@dataclass(frozen=True)
class Computed:
    """An attribute that is worked out each time that it is read."""

    function: Callable[[], object]


def _returned(value: T) -> T:
    return value


def given(value: T) -> Callable[[], T]:
    """A function that gives the value, and that can be pickled."""
    return functools.partial(_returned, value)


def without_labels(message: str) -> str:
    """An error or a warning, less the rows that it names."""
    return _NAMED_ROWS.sub("a row", message)


def attempted(result: Callable[[], object]) -> object:
    """A result to write; or the error in its place, for the loaded fit to raise in its turn."""
    try:
        return result()
    except FormulapiError as error:
        return {"error": without_labels(str(error)), "is_absent": isinstance(error, AttributeError)}


def _refuse(message: str, is_absent: bool) -> None:
    raise (UnknownNameError if is_absent else FormulapiError)(message)


def refusal_or(item: Any, read: Callable[[Any], object]) -> object:
    """What was `attempted`, as an attribute."""
    if isinstance(item, dict) and "error" in item:
        return Computed(functools.partial(_refuse, str(item["error"]), item["is_absent"]))
    return read(item)


def value_of(attribute: Any) -> Any:
    return attribute.function() if isinstance(attribute, Computed) else attribute


def partly(kind: type[T], **known: object) -> T:
    """A dataclass whose other fields refuse to be used."""
    return kind(**{name: LEFT_OUT for name, is_required in _settable(cast(Any, kind)).items() if is_required} | known)


@functools.cache
def _settable(kind: Any) -> dict[str, bool]:
    """For each argument of a dataclass, whether it is required."""
    return {each.name: each.default is each.default_factory is MISSING for each in fields(kind) if each.init}


def restored(kind: Any, attributes: Attributes) -> Any:
    """The model with these attributes. Whatever else would need the rows refuses."""
    own = {name: x for name, x in attributes.items() if name in _settable(kind) and not isinstance(x, Computed)}
    stored = {name: value for name, value in attributes.items() if name not in own}
    return partly(_with_stored(kind, tuple(stored)), **own, stored=stored)


@functools.cache
def _with_stored(kind: Any, names: tuple[str, ...]) -> Any:
    def reader(name: str) -> property:
        return property(lambda model: value_of(model.stored[name]), lambda model, left_out: None)

    def reduced(model: Any) -> tuple[Any, ...]:
        return restored, (kind, {name: getattr(model, name) for name in _settable(kind).keys() - names} | model.stored)

    members = {name: reader(name) for name in names} | {"__reduce__": reduced}
    settings = {"frozen": kind.__dataclass_params__.frozen, "eq": False, "repr": False}
    stored = "stored", dict, field(default=LEFT_OUT, kw_only=True)  # a model that this one derives has none
    return make_dataclass(kind.__name__, [stored], bases=(kind,), namespace=members, **settings)
