"""Abbreviated argument names. `formulapi.r` completes them, as R does; `formulapi` suggests the full name."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from .errors import FormulapiError, UnknownArgumentError, listing, nearest

Function = Callable[..., Any]


class _Parameters(NamedTuple):
    names: tuple[str, ...]
    completable: tuple[str, ...]
    by_position: tuple[str, ...]  # none if it takes any number
    takes_others: bool
    passed_on: tuple[str, ...]  # to another function, as by R's dots


@functools.lru_cache(maxsize=1024)
def _parameters(function: Function) -> _Parameters:
    every = inspect.signature(function).parameters.values()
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
    return _Parameters(names, completable, by_position, inspect.Parameter.VAR_KEYWORD in kinds, passed_on)


def in_full(function: Function, options: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments of a function or method, with each abbreviation completed."""
    return dict(zip(_completed(_parameters(_unbound(function)), options), options.values(), strict=True))


def why_not_callable(function: Function, count: int, keys: tuple[str, ...]) -> str:
    """What Python would object to in a call with `count` unnamed arguments and these named ones, if anything."""
    plain = _unbound(function)
    return _binding_fault(plain, count + (plain is not function), keys)


def _unbound(function: Function) -> Function:
    """A cache must hold no fit: a method stands for its function, and a callable result for its class's."""
    return getattr(function, "__func__", function if inspect.isfunction(function) else type(function).__call__)


@functools.lru_cache(maxsize=1024)
def _binding_fault(function: Function, count: int, keys: tuple[str, ...]) -> str:
    try:
        inspect.signature(function).bind(*[None] * count, **dict.fromkeys(keys))
    except TypeError as error:
        return str(error)
    return ""


def _completed(parameters: _Parameters, keys: Collection[str]) -> tuple[str, ...]:
    completed: list[str] = []
    for key in keys:
        is_own = key in parameters.names and key not in parameters.passed_on
        matches = [] if is_own else _meant(key, parameters.completable, keys) or _meant(key, parameters.passed_on, keys)
        if len(matches) > 1:
            raise UnknownArgumentError(f"`{key}` could be any of {listing(matches)}. Write more of the name.")
        if (name := matches[0] if matches else key) in completed:
            raise UnknownArgumentError(f"`{name}` is given twice, by different abbreviations. Leave one out.")
        completed.append(name)
    return tuple(completed)


def _meant(key: str, names: tuple[str, ...], keys: Collection[str]) -> list[str]:
    return [key] if key in names else [name for name in names if name.startswith(key) and name not in keys]


def unknown_argument(function_name: str, key: str, names: Collection[str]) -> UnknownArgumentError:
    close = [name for name in names if name.startswith(key)] or [*filter(None, [nearest(key, names)])]
    advice = f"Did you mean {' or '.join(f'`{name}`' for name in close)}?" if close else f"It has {listing(names, 20)}."
    return UnknownArgumentError(f"{function_name} has no argument `{key}`. {advice if names else 'Leave it out.'}")


@functools.lru_cache(maxsize=4096)
def _matched(function: Function, name: str, completes: bool, count: int, keys: tuple[str, ...]) -> tuple[str, ...]:
    """The names of a call's last arguments, positional ones too, if Python would match them otherwise; else none."""
    parameters = _parameters(function)
    full = _completed(parameters, keys) if completes else keys
    if not parameters.takes_others and (unknown := [key for key in full if key not in parameters.names]):
        raise unknown_argument(name, unknown[0], parameters.names)
    # In R, positional arguments step over the named ones. `formulapi` allows that for glm(formula, data, family=).
    stepped_over = {key for key in parameters.by_position[:count] if key in full}
    left = [each for each in parameters.by_position if each not in full]
    if stepped_over and (completes or stepped_over == {"family"}) and count <= len(left):
        return (*left[:count], *full)
    return () if full == keys else full


def checked(function: Function, name: str, completes: bool = False) -> Function:
    """The function as users call it: it refuses unknown argument names, and our errors leave our frames behind."""

    @functools.wraps(function)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        try:
            if options and (names := _matched(function, name, completes, len(arguments), tuple(options))):
                values = (*arguments, *options.values())
                arguments, options = values[: -len(names)], dict(zip(names, values[-len(names) :], strict=True))
            return function(*arguments, **options)
        except FormulapiError as error:
            error._shorten_traceback()
            raise  # a bare raise does not add this frame again
        except TypeError:
            if fault := _binding_fault(function, len(arguments), tuple(options)):
                raise UnknownArgumentError(f"{name} cannot be called so: {fault}. See its help().") from None
            raise

    return wrapper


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
