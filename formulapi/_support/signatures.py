"""Shows the options that a function passes on as parameters of its own, for help and completion."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, TypeVar, get_args

Function = TypeVar("Function", bound=Callable[..., Any])


def spelled_out(*sources: Callable[..., Any], but: Collection[str] = ()) -> Callable[[Function], Function]:
    """Replace `**options` in the signature by the optional parameters of the `sources`, `but` for some.

    If it is annotated `Unpack[...]`, only those keys are taken. Only the options that the user gave are passed on,
    so the defaults are still written once.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, options = signature.parameters.values()
        offered = (each for source in sources for each in inspect.signature(source).parameters.values())
        passed = {each.name: each for each in offered if each.default is not each.empty}
        for unpacked in get_args(options.annotation):
            types = unpacked.__annotations__
            passed = {name: each.replace(annotation=types[name]) for name, each in passed.items() if name in types}
        left_out = {*but, *signature.parameters}
        named = [each.replace(kind=each.KEYWORD_ONLY) for name, each in passed.items() if name not in left_out]
        vars(function)["passed_on"] = tuple(each.name for each in named)  # an abbreviation means these last
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *named])
        return function

    return decorate
