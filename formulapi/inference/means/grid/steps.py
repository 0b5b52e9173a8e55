"""Steps that a formula makes of numeric columns, such as `cut(x, 3)`, `x > 5` or `round(x)`.

A step has no slope, and its value at the column's mean stands for one bin alone. So it counts as a column of its own.
"""

import copy
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from ...._support.arrays import Floats
from ...._support.caller import silenced
from ...._support.errors import FormulapiError
from ....evaluate.expression import Apply, Bound, Column, Reader, columns_in, empty_like
from ....frame.frame import Frame
from ....frame.raw_columns import raw_column
from ....tables.values import Factor, Matrix, Times, Value, numbers, take

STEP = 1e-5  # relative; for a central difference, that balances its error and its rounding
_GLANCE = 100  # rows that show most slopes at once
_STEPS = {
    *("cut", "recode", "interaction", "in", "not", "==", "!=", "<", "<=", ">", ">=", "&", "&&", "|", "||", "%/%"),
    *("round", "signif", "floor", "ceiling", "trunc", "sign", "xor", "is.na", "is.finite", "is.infinite"),
    *("as.integer", "as.logical", "as.character", "as.Date"),
    *("rint", "ceil", "floor_divide", "heaviside", "signbit", "isnan", "isfinite", "isinf", "equal", "not_equal"),
    *("greater", "greater_equal", "less", "less_equal", "logical_and", "logical_or", "logical_xor", "logical_not"),
}
_JUMPS = _STEPS | {"%%", "remainder", "mod", "fmod", "ifelse", "foreign"}


def _functions_of(applied: Apply) -> tuple[object, ...]:
    """The names of the operators or the function, of which the last is outermost."""
    match applied.name, applied.state:
        case "operators", (tuple() as symbols,):
            return symbols
        case "rowwise" | "ufunc", (name, *_):
            return (name,)
    return (applied.name,)


def may_jump(bound: Bound) -> bool:
    if not isinstance(bound, Apply):
        return False
    return not _JUMPS.isdisjoint(_functions_of(bound)) or any(map(may_jump, bound.arguments))


def sloped_columns(frame: Frame, bound: Bound) -> set[str]:
    """The columns that an expression reads other than through a step."""
    if not isinstance(bound, Apply):
        return {column.name for column in columns_in(bound)}
    if _functions_of(bound)[-1] in _STEPS:
        return set()
    arguments = bound.arguments
    match bound.name, bound.state:
        case "rowwise", ("ifelse", tuple() as keywords):
            arguments = tuple(each for each, keyword in zip(arguments, keywords, strict=True) if keyword != "test")
        case "foreign", _:  # only its values can tell
            value = frame.evaluate(bound)
            if isinstance(value, Factor) or len(np.unique(numbers(value))) <= 2:
                return set()
    names = set[str]().union(*(sloped_columns(frame, argument) for argument in arguments))
    if not may_jump(bound):
        return names
    values = {column.name: frame.evaluate(column) for column in columns_in(bound)}
    return {name for name in names if not _is_flat(bound, values, name)}


def _is_flat(bound: Bound, values: Mapping[str, Value], name: str) -> bool:
    """Whether an expression is level in a numeric column on at least one side of every row."""
    if not isinstance(column := values[name], np.ndarray | Times):
        return False
    seen = numbers(column)
    unit = float(np.std(seen[np.isfinite(seen)])) if np.isfinite(seen).any() else 0.0
    for rows in (slice(_GLANCE), slice(None)):
        some = {each: take(value, rows) for each, value in values.items()}
        ends = nudged(some[name], unit or 1.0, (-2, -1, 1, 2))
        try:
            with silenced():
                heights = np.array([numbers(Reader(None, {**some, name: end}).evaluate(bound)) for end in ends])
        except FormulapiError:  # as a look-up table is, between its keys
            return True
        with np.errstate(invalid="ignore"):
            rises = np.abs(heights[1::2] - heights[::2])
            if (np.fmin(*rises) > 4 * np.spacing(np.abs(heights[0]))).any():
                return False
    return True


def nudged(value: Value, unit: float, multiples: Iterable[int]) -> list[Value]:
    """A column moved by multiples of a small step, which shrinks near 0, where log(x) bends sharply."""
    x = numbers(value)
    step = STEP * np.where(x == 0, unit, np.clip(np.abs(x), 1e-4 * unit, unit))
    points: list[Floats] = [x + multiple * step for multiple in multiples]
    return [replace(value, values=point * value.unit) if isinstance(value, Times) else point for point in points]


def columns_with_slopes(frame: Frame) -> set[str]:
    bounds = {**frame.recipe.variables, **frame.recipe.offsets}.values()
    return set().union(*(sloped_columns(frame, bound) for bound in bounds))


def with_steps_as_columns(frame: Frame, followed: Collection[str] = ()) -> Frame:
    """The frame as if its covariates' steps were in the data. Those of the `followed` columns stay functions."""
    steps: dict[str, Value] = {}

    def rewritten(bound: Bound, covariates: set[str], label: str = "") -> Bound:
        columns = columns_in(bound)
        if not isinstance(bound, Apply) or covariates.isdisjoint(names := [column.name for column in columns]):
            return bound
        with silenced():  # the fit has warned already
            value = frame.reader.evaluate(bound) if covariates.issuperset(names) else None
        if value is None or isinstance(value, Matrix):
            return replace(bound, arguments=tuple(rewritten(argument, covariates) for argument in bound.arguments))
        if _are_equal(value, frame.reader.evaluate(columns[0])):  # as whole numbers are after round()
            return columns[0]
        name = label or f"step({', '.join(names)})"
        name += "'" * sum(known.startswith(name) for known in steps)
        name = next((known for known, each in steps.items() if _are_equal(value, each)), name)
        steps[name] = value
        return Column(name, empty_like(value))

    variables = {}
    for label, bound in frame.recipe.variables.items():
        kept = sloped_columns(frame, bound).union(followed)
        columns = (raw_column(frame, column) for column in columns_in(bound) if column.name not in kept)
        covariates = {column.name for column in columns if not column.is_discrete and column.distinct_count > 2}
        variables[label] = rewritten(bound, covariates, label)
    reader = copy.copy(frame.reader)
    reader.beside = {**reader.beside, **steps}
    return replace(frame, recipe=replace(frame.recipe, variables=variables), reader=reader)


def step_families(plain: Frame, stepped: Frame) -> list[set[str]]:
    """The sets of steps that share columns. Only some combinations of their values can occur."""
    families: list[tuple[set[str], set[str]]] = []
    for label, bound in plain.recipe.variables.items():
        before, after = ({each.name for each in columns_in(x)} for x in (bound, stepped.recipe.variables[label]))
        columns, steps = before - after, after - before
        for family in [family for family in families if family[0] & columns]:
            families.remove(family)
            columns, steps = columns | family[0], steps | family[1]
        families.append((columns, steps))
    return [steps for _, steps in families if len(steps) > 1]


def _are_equal(first: Value, second: Value) -> bool:
    is_alike = type(first) is type(second) and not isinstance(first, Factor)
    return is_alike and np.array_equal(numbers(first), numbers(second), equal_nan=True)
