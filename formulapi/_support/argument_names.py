"""Matches arguments to parameters. `formulapi.r` completes abbreviations, as R does; `formulapi` suggests the name."""

import functools
import inspect
import keyword
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from .errors import FormulapiError, UnknownArgumentError, listing, nearest

Function = Callable[..., Any]


class Parameters(NamedTuple):
    every: tuple[inspect.Parameter, ...]
    names: tuple[str, ...]
    completable: tuple[str, ...]
    passed_on: tuple[str, ...]  # to another function, as by R's dots
    by_position: tuple[str, ...]  # none if it takes any number
    takes_others: bool


def python_spelling(name: str) -> str:
    """R's name in Python: a dot becomes `_`, and a keyword gets one at its end."""
    return name.replace(".", "_") + "_" * keyword.iskeyword(name)


def parameters_of(function: Function) -> Parameters:
    """A function's parameters. A method is looked up unbound, so that the cache holds no fit."""
    if inspect.isfunction(function) or isinstance(function, functools.partial):
        return _parameters(function)
    found = _parameters(getattr(function, "__func__", type(function).__call__))
    return found._replace(by_position=found.by_position[1:])


@functools.lru_cache(maxsize=1024)  # reading signatures would be a twentieth of a small lm
def _parameters(function: Function) -> Parameters:
    every = tuple(inspect.signature(function).parameters.values())
    kinds = {each.kind for each in every}
    named = [each for each in every if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    names = tuple(each.name for each in named if each.name != "self")
    # As in R, a parameter after `...` must be spelled out: its start may be meant for the dots.
    has_dots = kinds >= {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}
    after_dots = {each.name for each in named if has_dots and each.kind is each.KEYWORD_ONLY}
    passed_on = getattr(function, "passed_on", ())
    completable = tuple(name for name in names if name not in after_dots and name not in passed_on)
    is_plain = kinds.isdisjoint({inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.POSITIONAL_ONLY})
    by_position = tuple(each.name for each in named if is_plain and each.kind is each.POSITIONAL_OR_KEYWORD)
    return Parameters(every, names, completable, passed_on, by_position, inspect.Parameter.VAR_KEYWORD in kinds)


def in_full(function: Function, options: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments of a function or method, with each abbreviation completed."""
    _, names, completable, passed_on, *_ = parameters_of(function)
    return dict(zip(completed(options, names, completable, passed_on), options.values(), strict=True))


def completed(
    keys: Collection[str], names: Collection[str], completable: Collection[str], passed_on: Collection[str] = ()
) -> list[str]:
    """The parameter that each key names or starts (R Language Definition, "Argument matching"); else the key."""

    def meant(key: str, among: Collection[str]) -> list[str]:
        return [key] if key in among else [name for name in among if name.startswith(key) and name not in keys]

    full: list[str] = []
    for key in keys:
        matches = [] if key in names and key not in passed_on else meant(key, completable) or meant(key, passed_on)
        if len(matches) > 1:
            raise UnknownArgumentError(f"`{key}` could be any of {listing(matches)}. Write more of the name.")
        if (name := matches[0] if matches else key) in full:
            raise UnknownArgumentError(f"`{name}` is given twice. Leave one out.")
        full.append(name)
    return full


def refuse_unknown(function_name: str, keys: Collection[str], names: Collection[str]) -> None:
    if (key := next((key for key in keys if key not in names), None)) is None:
        return
    close = [name for name in names if name.startswith(key)] or [*filter(None, [nearest(key, names)])]
    advice = f"Did you mean {' or '.join(f'`{name}`' for name in close)}?" if close else f"It has {listing(names, 20)}."
    raise UnknownArgumentError(f"{function_name} has no argument `{key}`. {advice if names else 'Leave it out.'}")


def by_name(function_name: str, order: Sequence[str], arguments: Sequence[Any], options: Any) -> dict[str, Any]:
    """All the arguments as keywords, where the order of the unnamed ones depends on the first."""
    if len(arguments) > len(order) or options.keys() & order[: len(arguments)]:
        raise FormulapiError(f"Here {function_name}() takes only {listing(order)} by position, once. Name the others.")
    return dict(zip(order, arguments, strict=False)) | options


def checked(function: Function, name: str, completes: bool = False) -> Function:
    """The function as users call it: it refuses unknown argument names, and our errors leave our frames behind."""

    @functools.wraps(function)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        try:
            if options:
                arguments, options = _matched(function, name, completes, arguments, options)
            return function(*arguments, **options)
        except FormulapiError as error:
            error._shorten_traceback()
            raise  # a bare raise does not add this frame again
        except TypeError:
            try:
                inspect.signature(function).bind(*arguments, **options)
            except TypeError as fault:
                raise UnknownArgumentError(f"{name} cannot be called so: {fault}. See its help().") from None
            raise

    return wrapper


def _matched(
    function: Function, name: str, completes: bool, arguments: tuple[Any, ...], options: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments as Python must get them to match them as R does."""
    parameters = parameters_of(function)
    if options.keys() - parameters.completable:
        options = in_full(function, options) if completes else options
        refuse_unknown(name, () if parameters.takes_others else options, parameters.names)
    # In R, positional arguments step over the named ones. `formulapi` allows that for glm(formula, data, family=).
    stepped_over = options.keys() & parameters.by_position[: len(arguments)]
    if stepped_over and (completes or stepped_over == {"family"}):
        left = [each for each in parameters.by_position if each not in options]
        if len(arguments) <= len(left):
            return (), dict(zip(left, arguments, strict=False)) | options
    return arguments, options


def check_methods(cls: type) -> None:
    """Make each public method that the class itself defines `checked`."""
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and (name == "__call__" or not name.startswith("_")):
            setattr(cls, name, checked(member, f"{cls.__name__}.{name}".removesuffix(".__call__")))


def completing(function: Function) -> Function:
    """The function as `formulapi.r` calls it with `**options`, which may still hold abbreviations."""
    return checked(function, function.__name__, completes=True)


def exported(thing: Any, package: str, name: str, completes: bool = False) -> Any:
    """A public object of a package. A function is `checked`, and pickles under its public name."""
    if not inspect.isfunction(thing):
        return thing
    wrapper = checked(thing, name, completes)
    wrapper.__module__, wrapper.__qualname__ = package, name
    return wrapper
