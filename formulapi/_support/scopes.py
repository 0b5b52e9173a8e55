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
from weakref import WeakKeyDictionary

from .errors import FormulapiError

_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_MOST_SEARCHED = 10_000
# Searching the heap is slow, so it is skipped while a code object has the references that it had with one function.
_REFERENCES_WITH_ONE: WeakKeyDictionary[CodeType, int] = WeakKeyDictionary()
_FIRST_READ: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()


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
            if function is not None and _may_be_from_an_earlier_call(frame, outer, inner, function):
                _refuse_unless_unchanged(function, name, value)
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


def _may_be_from_an_earlier_call(frame: FrameType, outer: CodeType, inner: CodeType, function: CodeType) -> bool:
    """Whether more functions have this code than the running calls of `outer` account for.

    A frame does not say which function it runs. `inner` is `function`, or the comprehension in which that is written.
    """
    for is_collected in (False, True):
        others = [each for top in sys._current_frames().values() for each in _frames_from(top) if each.f_code is outer]
        if (count := _function_count(function)) <= sum(_functions_made(call, inner, function) for call in others):
            return False
        if count > 1 and not is_collected:
            gc.collect()
    return all(call in _frames_from(frame) for call in others)  # another thread may be between two statements


def _refuse_unless_unchanged(code: CodeType, name: str, value: Any) -> None:
    """A closure that is stored elsewhere may go on reading what it first read, if no other has its code."""
    functions = [each for each in gc.get_referrers(code) if inspect.isfunction(each)]
    if len(functions) != 1 or _FIRST_READ.setdefault(functions[0], {}).setdefault(name, value) is not value:
        raise _out_of_reach(name)


def _function_count(code: CodeType) -> int:
    if (references := sys.getrefcount(code)) == _REFERENCES_WITH_ONE.get(code):
        return 1
    count = sum(map(inspect.isfunction, gc.get_referrers(code)))
    if count == 1:
        _REFERENCES_WITH_ONE[code] = references
    return count


def _functions_made(call: FrameType, inner: CodeType, function: CodeType) -> int:
    """The number of such functions in the call's variables; at least one if it defined or is passing one."""
    code = call.f_code
    foreign = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] + code.co_freevars
    own = {name: value for name, value in call.f_locals.items() if name not in foreign}
    held = {id(each) for each in _contents(own.values(), 3) if inspect.isfunction(each) and each.__code__ is function}
    written = next(step.positions for step in dis.get_instructions(code) if step.argval is inner)
    running = inspect.getframeinfo(call, context=0).positions
    return max(len(held), inner.co_name in own, running is not None and _lies_in(written, running))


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
    code, variables = call.f_code, call.f_locals
    passed = (variables.get(each) for each in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    if any(inspect.isfunction(value) and value.__code__ is inner for value in passed):
        return True
    if not (spans := _comprehensions(code, name)):
        return False
    written = next(step.positions for step in dis.get_instructions(code) if step.argval is inner)
    running = inspect.getframeinfo(call, context=0).positions
    return any(_lies_in(written, span) != _lies_in(running, span) for span in spans)


def _lies_in(place: dis.Positions | None, span: dis.Positions) -> bool:
    start, end = (span.lineno, span.col_offset), (span.end_lineno, span.end_col_offset)
    return place is not None and start <= (place.lineno, place.col_offset) < end
