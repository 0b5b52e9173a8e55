"""The variable that Python's own scoping gives a name, at the place where the user's code runs.

A name inside a formula is text, so the compiler makes no closure for it. The enclosing functions' variables are
read from their running frames instead.
"""

import dis
import functools
import gc
import inspect
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from .errors import FormulapiError

_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_MOST_SEARCHED = 10_000
_FUNCTIONS: WeakKeyDictionary[CodeType, tuple[int, int, WeakSet[Any]]] = WeakKeyDictionary()
_FIRST_READ: WeakKeyDictionary[Any, dict[str, tuple[Any, list[int]]]] = WeakKeyDictionary()


def variable_at(frame: FrameType, name: str) -> Any:
    """The value of `name` in the frame's code, or None if it has none."""
    code = frame.f_code
    if name in frame.f_locals:
        return frame.f_locals[name]
    if _binds(code, name):
        return None
    if not _is_nested(code) or _is_declared_global(code, name):
        return frame.f_globals.get(name)
    inner, function = code, None
    for outer in _enclosing_codes(frame):
        function = function if inner.co_name in _COMPREHENSIONS else inner
        if _binds(outer, name) or _comprehensions(outer, name):
            value = _running_value(frame, outer, inner, name)
            if function is not None and _may_be_from_an_earlier_call(frame, outer, inner, function, name, value):
                raise _out_of_reach(name)
            if value is not None or _binds(outer, name):
                return value
        inner = outer
    if _is_nested(inner) and inner.co_flags & inspect.CO_OPTIMIZED and name in frame.f_globals:
        raise _out_of_reach(name)  # an enclosing function that cannot be inspected may hide the global
    return frame.f_globals.get(name)


def _out_of_reach(name: str) -> FormulapiError:
    return FormulapiError(
        f"`{name}` may be a variable of an enclosing function, which cannot be read from here: it has returned, "
        f'or runs in another thread. Hand the variable over, as in env={{"{name}": {name}}}.'
    )


def _is_nested(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_NESTED) or "<locals>" in code.co_qualname


def _binds(code: CodeType, name: str) -> bool:
    """Whether `name` is a local variable of the whole function."""
    if not code.co_flags & inspect.CO_OPTIMIZED or name not in code.co_varnames + code.co_cellvars + code.co_freevars:
        return False
    return not _comprehensions(code, name)


def _is_declared_global(code: CodeType, name: str) -> bool:
    return name in code.co_names and any(
        step.argval == name and step.opname.endswith("_GLOBAL") for step in dis.get_instructions(code)
    )


def _comprehensions(code: CodeType, name: str) -> list[dis.Positions]:
    """Where comprehensions loop over `name`. From Python 3.12 on, they run in the frame around them."""
    if name not in code.co_varnames:
        return []
    steps = dis.get_instructions(code)
    return [s.positions for s in steps if s.opname == "LOAD_FAST_AND_CLEAR" and s.argval == name and s.positions]


def _frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _path(root: CodeType, code: CodeType) -> list[CodeType]:
    """The code objects that `code` is written inside, from the nearest out to `root`; empty if there are none."""
    for child in root.co_consts:
        if isinstance(child, CodeType) and (child is code or (found := _path(child, code))):
            return [root] if child is code else [*found, root]
    return []


def _enclosing_codes(frame: FrameType) -> list[CodeType]:
    """Found from the running frames of the same module, or from the outermost function's name."""
    code = frame.f_code
    first, *rest = code.co_qualname.partition(".<locals>")[0].split(".")
    outermost = frame.f_globals.get(first)
    for attribute in rest:
        outermost = inspect.getattr_static(outermost, attribute, None)
    named = getattr(inspect.unwrap(outermost) if callable(outermost) else None, "__code__", code)
    if path := _path(named, code):
        return path
    running = (each.f_code for each in _frames_from(frame.f_back) if each.f_globals is frame.f_globals)
    return max((_path(root, code) for root in running), key=len, default=[])


def _running_value(frame: FrameType, outer: CodeType, inner: CodeType, name: str) -> Any:
    """The variable in the running call of `outer` that made `inner`."""
    calls = [each for each in _frames_from(frame) if each.f_code is outer]
    values = {id(value): value for value in (call.f_locals.get(name) for call in calls)}
    if len(values) != 1 or any(_was_made_elsewhere(call, inner, name) for call in calls):
        raise _out_of_reach(name)
    return values.popitem()[1]


def _may_be_from_an_earlier_call(
    frame: FrameType, outer: CodeType, inner: CodeType, function: CodeType, name: str, value: Any
) -> bool:
    """A frame does not say which function it runs, so all that have its code must belong to running calls of `outer`.

    A sole function may be stored elsewhere, and go on reading what it first read. `inner` is `function`, or the
    comprehension in which that is written.
    """
    calls = [each for top in sys._current_frames().values() for each in _frames_from(top) if each.f_code is outer]
    made = sum(_functions_made(call, inner, function) for call in calls)
    if len(_functions_with(function)) > max(made, 1):
        gc.collect()
    functions = _functions_with(function)
    if len(functions) != 1 or len(calls) != 1:  # another thread may be between two statements
        return len(functions) > made and all(call in _frames_from(frame) for call in calls)
    arguments = list(map(id, _arguments(calls[0]).values()))  # which tell one call from another
    first, first_arguments = _FIRST_READ.setdefault(functions[0], {}).setdefault(name, (value, arguments))
    if made:
        return first is not value and first_arguments != arguments
    return first is not value or calls[0].f_lasti < _definition(calls[0], inner).offset


def _functions_with(code: CodeType) -> list[Any]:
    """Searching the heap is slow, so it is skipped while the code has the same references and functions."""
    references, count, functions = _FUNCTIONS.get(code, (0, 0, WeakSet()))
    if (now := sys.getrefcount(code)) != references or len(functions) != count:
        functions = WeakSet(filter(inspect.isfunction, gc.get_referrers(code)))
        _FUNCTIONS[code] = now, len(functions), functions
    return list(functions)


def _functions_made(call: FrameType, inner: CodeType, function: CodeType) -> int:
    """The number of such functions in the call's variables; at least one if it defined or is passing one."""
    foreign = (*_arguments(call), *call.f_code.co_freevars)
    own = {name: value for name, value in call.f_locals.items() if name not in foreign}
    held = {id(each) for each in _contents(own.values(), 3) if inspect.isfunction(each) and each.__code__ is function}
    return max(len(held), inner.co_name in own, _lies_in(_definition(call, inner).positions, _running(call)))


def _contents(things: Iterable[Any], depth: int) -> Iterator[Any]:
    """The things, and what those that are small containers or partial functions hold."""
    for thing in things:
        yield thing
        if depth and isinstance(thing, list | tuple | set | dict) and len(thing) <= _MOST_SEARCHED:
            yield from _contents(list(thing.values() if isinstance(thing, dict) else thing), depth - 1)
        elif isinstance(thing, functools.partial):
            yield thing.func


def _was_made_elsewhere(call: FrameType, inner: CodeType, name: str) -> bool:
    """Whether `inner` was passed in to this call, or is written on the other side of a comprehension's bracket."""
    if any(inspect.isfunction(value) and value.__code__ is inner for value in _arguments(call).values()):
        return True
    spans = _comprehensions(call.f_code, name)
    return any(_lies_in(_definition(call, inner).positions, span) != _lies_in(_running(call), span) for span in spans)


def _arguments(call: FrameType) -> dict[str, Any]:
    return {name: call.f_locals.get(name) for name in inspect.getargs(call.f_code).args}


def _definition(call: FrameType, inner: CodeType) -> dis.Instruction:
    return next(step for step in dis.get_instructions(call.f_code) if step.argval is inner)


def _running(call: FrameType) -> dis.Positions | None:
    return inspect.getframeinfo(call, context=0).positions


def _lies_in(place: dis.Positions | None, span: dis.Positions | None) -> bool:
    if place is None or span is None:
        return False
    return (span.lineno, span.col_offset) <= (place.lineno, place.col_offset) < (span.end_lineno, span.end_col_offset)
