"""Matches the arguments of an R call to the parameters of the function in `formulapi.r`."""

import builtins
import inspect
from dataclasses import replace

from .. import r
from .._support.argument_names import parameters_of, python_spelling
from ..formula.nodes import EMPTY, Call, Node
from ..r.base.graphics.parameters import NAMES
from . import known
from .code import Unported
from .context import matched


def python_function(name: str) -> str | None:
    """The name in `formulapi.r` of a function that is known to be right."""
    spelled = known.SPELLINGS.get(name) or python_spelling(name) + "_" * hasattr(builtins, name)
    return spelled if name in known.RESULTS else None


def parameters(name: str) -> tuple[inspect.Parameter, ...]:
    return parameters_of(inspect.unwrap(getattr(r, str(python_function(name))))).every


def takes_lists(name: str) -> bool:
    """Whether it reads a Python list as a vector. To the helpers for R's values, a list is R's list."""
    return ".values." not in inspect.unwrap(getattr(r, str(python_function(name)))).__module__


def bound_arguments(node: Call) -> tuple[dict[str, Node], int]:
    """Each argument under its parameter's name, or its number in `...`; and how many of the first go by position."""
    name, every = node.function, [each for each in parameters(node.function) if each.name not in ("env", "ax")]
    early = [each.name for each in every if each.kind <= each.POSITIONAL_OR_KEYWORD]
    late = [each.name for each in every if each.kind == each.KEYWORD_ONLY]
    takes_more = name in known.APPLYING or any(each.kind == each.VAR_POSITIONAL for each in every)
    takes_any = name in known.APPLYING or any(each.kind == each.VAR_KEYWORD for each in every)
    late += known.OPTIONS.get(name, "").split() * takes_any
    late = list(dict.fromkeys(late))
    renamed, ignored = known.RENAMED_ARGUMENTS.get(name, {}), known.IGNORED_ARGUMENTS.get(name, "").split()
    spelled = [
        replace(each, name=each.name and renamed.get(each.name, python_spelling(each.name)))
        for each in node.arguments
        if each.name not in ignored
    ]
    given, dots = matched(Call(name, tuple(spelled)), " ".join([*early, "...", *late]))
    rest = [each.value for each in dots if not each.name and each.value != EMPTY]
    for key, value in ((each.name, each.value) for each in dots if each.name):
        meant = {each for each in late if each.startswith(key) and each not in given and name not in known.VARIADIC}
        meant = {each for each in meant if each in NAMES} or meant
        if len(meant) != 1 and (name in known.OPTIONS or not takes_any):
            raise Unported(f"the argument `{key}` of {name}() is not ported")
        given[meant.pop() if len(meant) == 1 else key] = value
    keywords = tuple(each.name for each in spelled if each.name) * (not rest)
    leading: dict[str, Node] = {}
    for key in early:
        if key not in given or (leading and key.startswith(keywords)):
            break
        leading[key] = given.pop(key)
    if rest and (not takes_more or len(leading) < len(early)):
        raise Unported(f"{name}() with these unnamed arguments is not ported")
    return leading | {str(place): each for place, each in enumerate(rest)} | given, len(leading) + len(rest)
