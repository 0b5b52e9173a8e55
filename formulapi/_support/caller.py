"""The user's calling code: its variables, and its names for the objects it passes."""

import ast
import dis
import itertools
import linecache
import sys
import warnings
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from types import FrameType
from typing import Any

from .errors import FormulapiWarning
from .scopes import variable_at

_FORWARDERS = ("formulapi", "pandas", "polars", "numpy")  # as in table.pipe(...), they call on the user's behalf
_WORKERS = sys.stdlib_module_names | {"dask", "distributed", "joblib", "toolz"}  # their variables are not the user's
_HELD_BACK: ContextVar[list[str] | None] = ContextVar("held_back", default=None)


def _package_of(frame: FrameType) -> str:
    if frame.f_code.co_filename.startswith("<doctest"):  # examples run in their module's globals
        return ""
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _user_frame() -> tuple[FrameType, int]:
    """The nearest frame of the user's code, and how many frames above our caller it lies."""
    frame, depth = sys._getframe(1), 0
    while frame.f_back and _package_of(frame) in _FORWARDERS:
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def caller_variable(name: str) -> Any:
    """The value of `name` in the caller's code, or None."""
    frame, _ = _user_frame()
    return None if _package_of(frame) in _WORKERS else variable_at(frame, name)


def caller_globals() -> dict[str, Any]:
    return _user_frame()[0].f_globals


def caller_name(value: object, default: str) -> str:
    """The caller's variable that holds `value`, or `default` if it was passed as an expression."""
    frame, _ = _user_frame()
    code, variables = frame.f_code, ChainMap(frame.f_locals, frame.f_globals)
    mentioned = {*code.co_names, *code.co_varnames, *code.co_cellvars, *code.co_freevars}
    names = {name for name in mentioned if variables.get(name, variables) is value and name.isidentifier()}
    if len(names) > 1:  # aliases: the one loaded last before the call is the one that was passed
        before = [step for step in dis.get_instructions(code) if step.offset <= frame.f_lasti]
        for step in reversed(before):
            loaded = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            if step.opname.startswith("LOAD") and "CONST" not in step.opname and names & set(loaded):
                return str(min(names & set(loaded)))
    return min(names, default=default)


def caller_arguments(function: str, parameters: tuple[str, ...]) -> dict[str, str]:
    """The arguments of the running call of `function` as the caller typed them, by parameter.

    Empty if Python kept no source, or if that call is of something else, such as `map(function, ...)`.
    """
    frame, _ = _user_frame()
    first, last, start, end = next(itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    if first is None or start is None:
        return {}
    lines = linecache.getlines(frame.f_code.co_filename, frame.f_globals)[first - 1 : last]
    encoded = [line.encode() for line in lines]  # columns count bytes
    source = b"".join([*encoded[:-1], *(line[:end] for line in encoded[-1:])])[start:]
    return dict(_arguments_in(source, function, parameters))


@lru_cache(maxsize=64)
def _arguments_in(source: bytes, function: str, parameters: tuple[str, ...]) -> dict[str, str]:
    try:
        call = ast.parse(b"(" + source + b")", mode="eval").body
    except SyntaxError:  # the file has changed since it was loaded
        return {}
    if not isinstance(call, ast.Call) or ast.unparse(call.func).rpartition(".")[2] != function:
        return {}
    unnamed = itertools.takewhile(lambda node: not isinstance(node, ast.Starred), call.args)
    given = [*zip(parameters, unnamed, strict=False), *((word.arg, word.value) for word in call.keywords)]
    return {name: ast.unparse(node) for name, node in given if name in parameters}


def warn(message: str) -> None:
    """Give a `FormulapiWarning` that points at the user's line."""
    if (held_back := _HELD_BACK.get()) is not None:
        held_back.append(message)
    else:
        warnings.warn(message, FormulapiWarning, stacklevel=_user_frame()[1] + 1)


@contextmanager
def silenced() -> Iterator[list[str]]:
    """Hold back our own warnings in this thread, and list them. Python's warning filters are shared by all threads."""
    messages: list[str] = []
    token = _HELD_BACK.set(messages)
    try:
        yield messages
    finally:
        _HELD_BACK.reset(token)
