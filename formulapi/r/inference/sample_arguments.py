"""Gives a function of `formulapi` R's name, its order of unnamed arguments, and its way of naming the samples."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from typing import Any

from ..._support.argument_names import by_name
from ..._support.caller import caller_arguments
from ..._support.errors import FormulapiError
from ...inference.classical.samples import typed_as


def spelled(function: Callable[..., Any], name: str, order: str) -> Callable[..., Any]:
    """`order` lists R's parameters. Those that `function` lacks only tune R's algorithm, and are ignored.

    The first may also be named `formula`, and what follows a formula is `data`, `subset` and `na_action`.
    """
    own, names = signature(function).parameters, tuple(order.split())
    first, ignored = names[0], set(names) - own.keys()
    after_formula = (first, "data", "subset", "na_action") if "subset" in own and "data" not in names else names
    has_dots = any(each.kind is each.VAR_POSITIONAL for each in own.values())

    def call(*arguments: Any, **options: Any) -> Any:
        if "formula" in options and first not in options and not arguments:
            options[first] = options.pop("formula")
        if not arguments and first not in options and own[first].default is Parameter.empty:
            raise FormulapiError(f"{name} needs `{first}`.")
        has_formula = isinstance(arguments[0] if arguments else options.get(first), str)
        if not has_dots:
            given = by_name(name, after_formula if has_formula else names, arguments, options)
            arguments, options = (), {key: value for key, value in given.items() if key not in ignored}
        with typed_as({} if has_formula else caller_arguments(name, names)):
            return function(*arguments, **options)

    call.__name__, call.__doc__ = name, function.__doc__
    vars(call)["__signature__"] = signature(function) if has_dots else _in_order(own, names)
    return call


def _in_order(own: Mapping[str, Parameter], names: tuple[str, ...]) -> Signature:
    defaults = {key: each.default for key, each in own.items() if each.default is not each.empty}
    every = dict.fromkeys([*names, *own, *["formula"] * ("data" in own)])
    kinds = [Parameter.POSITIONAL_OR_KEYWORD if key in names else Parameter.KEYWORD_ONLY for key in every]
    return Signature([Parameter(key, kind, default=defaults.get(key)) for key, kind in zip(every, kinds, strict=True)])
