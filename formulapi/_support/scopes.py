"""The variable that Python's own scoping gives a name, at the place where the user's code runs.

A name inside a formula is text, so the compiler makes no closure for it. The enclosing functions' variables are
read from their running frames instead. Nor does a frame say which call made its function, so a name is refused where
that function may have been kept from an earlier call.
"""

import dis
import functools
import gc
import inspect
import itertools
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from .errors import FormulapiError

_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")  # they run at once, unlike a generator
_LITERALS = ("MAKE_FUNCTION", "SET_FUNCTION_ATTRIBUTE", "BUILD_")
_MOST_SEARCHED = 10_000
_FUNCTIONS: WeakKeyDictionary[CodeType, tuple[int, int, WeakSet[Any]]] = WeakKeyDictionary()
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
            calls = [each for each in _frames_from(frame) if each.f_code is outer]
            value = _running_value(calls, inner, name)
            if function is not None and _may_be_from_an_earlier_call(calls, inner, function, name, value):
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


def _running_value(calls: list[FrameType], inner: CodeType, name: str) -> Any:
    """The variable on which the running calls of the function around `inner` agree."""
    values = {id(value): value for value in (call.f_locals.get(name) for call in calls)}
    if len(values) != 1 or any(_is_across_a_bracket(call, inner, name) for call in calls):
        raise _out_of_reach(name)
    return values.popitem()[1]


def _may_be_from_an_earlier_call(
    calls: list[FrameType], inner: CodeType, function: CodeType, name: str, value: Any
) -> bool:
    """Whether some function with this code may not belong to the running `calls` of the function around it.

    `inner` is `function`, or the comprehension in which that is written.
    """
    call, tops = calls[0], sys._current_frames().values()
    foreign = (*inspect.getargs(call.f_code).args, *call.f_code.co_freevars)
    held = [_held(function, (own for key, own in each.f_locals.items() if key not in foreign)) for each in calls]
    literal = _held(function, map(call.f_locals.get, _literal_variables(call.f_code)))
    if not literal and _may_have_skipped(call, inner, loops_may_be_empty=not held[0]):
        return True
    if sum(each.f_code is call.f_code for top in tops for each in _frames_from(top)) > len(calls):
        return False  # another thread's functions cannot be told from these
    made = sum(max(count, 1) for count in held)
    if len(_functions_with(function)) > made:
        gc.collect()
    if len(functions := _functions_with(function)) > made:
        return True
    if literal or len(functions) != 1:
        return False
    return _FIRST_READ.setdefault(functions[0], {}).setdefault(name, value) is not value  # a newer one may be dropped


def _literal_variables(code: CodeType) -> set[str]:
    """The variables that are only ever set by `def`, `lambda` or a display such as `{...}`."""
    literal, other = set[str](), {*inspect.getargs(code).args, *code.co_freevars}
    for before, step in itertools.pairwise(
        each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"
    ):
        if step.opname.startswith("STORE"):
            (literal if before.opname.startswith(_LITERALS) else other).update(_names(step))
    return literal - other


def _names(store: dis.Instruction) -> tuple[str, ...]:
    """The variables that a store sets. From Python 3.13 on, it may store two, or store one and load one."""
    return store.argval[: store.opname.count("STORE")] if isinstance(store.argval, tuple) else (store.argval,)


def _may_have_skipped(call: FrameType, inner: CodeType, loops_may_be_empty: bool) -> bool:
    """Whether the call can have come this far without defining `inner`, or have dropped it for an older one."""
    place, steps, name = _definition(call, inner).offset, list(dis.get_instructions(call.f_code)), inner.co_name
    stores = sum(step.opname.startswith("STORE") and name in _names(step) for step in steps)
    if stores == 1 and name in call.f_locals and name not in inspect.getargs(call.f_code).args:
        return False  # only its `def` can have set that variable
    if _given_to(steps, place) == "setdefault":
        return True
    jumps = (step for step in steps if step.opcode in dis.hasjrel)
    jumps = (step for step in jumps if loops_may_be_empty or step.opname != "FOR_ITER")
    return call.f_lasti < place or any(step.offset < place < step.argval <= call.f_lasti for step in jumps)


def _given_to(steps: list[dis.Instruction], place: int) -> object:
    """The name of what the next call after `place` calls: the last step before it that starts where the call does."""
    starts = [(step, step.positions and step.positions[::2]) for step in steps]
    call = next((start for step, start in starts if step.offset > place and step.opname.startswith("CALL")), None)
    return next((step.argval for step, start in reversed(starts) if step.offset < place and start == call), None)


def _functions_with(code: CodeType) -> list[Any]:
    """Searching the heap is slow, so it is skipped while the code has the same references and functions."""
    references, count, functions = _FUNCTIONS.get(code, (0, 0, WeakSet()))
    if (now := sys.getrefcount(code)) != references or len(functions) != count:
        functions = WeakSet(filter(inspect.isfunction, gc.get_referrers(code)))
        _FUNCTIONS[code] = now, len(functions), functions
    return list(functions)


def _held(code: CodeType, things: Iterable[Any]) -> int:
    """The number of functions and generators with this code among the things and their contents."""
    found = {id(each): each for each in _contents(things, 3) if inspect.isfunction(each) or inspect.isgenerator(each)}
    return sum((each.gi_code if inspect.isgenerator(each) else each.__code__) is code for each in found.values())


def _contents(things: Iterable[Any], depth: int) -> Iterator[Any]:
    """The things, and what those that are small containers or partial functions hold."""
    for thing in things:
        yield thing
        if depth and isinstance(thing, list | tuple | set | dict) and len(thing) <= _MOST_SEARCHED:
            yield from _contents(list(thing.values() if isinstance(thing, dict) else thing), depth - 1)
        elif isinstance(thing, functools.partial):
            yield thing.func


def _is_across_a_bracket(call: FrameType, inner: CodeType, name: str) -> bool:
    """Whether `inner` is written inside a comprehension over `name` and runs outside it, or the reverse."""
    return any(
        _lies_in(_definition(call, inner).positions, span) != _lies_in(inspect.getframeinfo(call, 0).positions, span)
        for span in _comprehensions(call.f_code, name)
    )


def _definition(call: FrameType, inner: CodeType) -> dis.Instruction:
    return next(step for step in dis.get_instructions(call.f_code) if step.argval is inner)


def _lies_in(place: dis.Positions | None, span: dis.Positions | None) -> bool:
    if place is None or span is None:
        return False
    return (span.lineno, span.col_offset) <= (place.lineno, place.col_offset) < (span.end_lineno, span.end_col_offset)
