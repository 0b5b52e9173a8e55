"""A formula's variables in a file: expressions of registered transforms, with what they learned as constants."""

import datetime
import zoneinfo
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._support import limits
from .._support.errors import FormulapiError
from ..evaluate import binder  # noqa: F401, since it registers the formulas' transforms
from ..evaluate.contrasts import Contrast
from ..evaluate.expression import TRANSFORMS, Apply, Bound, Column, Constant
from ..evaluate.functions.foreign import ByRow, Foreign
from ..frame.recipe import Recipe
from ..tables.stored import original_of, stored
from ..tables.values import Factor, Logical, Matrix, Times, Value
from .archive import DamagedError, Entry, require

Functions = Mapping[str, Callable[..., Any]]  # the user's, by their names in the formula


def optional(convert: Callable[..., Any], item: Any, *more: Any) -> Any:
    return None if item is None else convert(item, *more)


def texts(items: Any) -> tuple[str, ...]:
    require(isinstance(items, list | tuple) and set(map(type, items)) <= {str}, "a list of text")
    return tuple(items)


def array(item: Any, *shape: int | None, kinds: str = "fi") -> Any:
    """The item, if it is an array of this shape, in which None is any length."""
    is_array = isinstance(item, np.ndarray) and item.dtype.kind in kinds and item.ndim == len(shape)
    require(is_array and all(n in (None, m) for n, m in zip(shape, item.shape, strict=True)), f"an array of {shape}")
    return item if kinds != "fi" else item.astype(float, copy=False)


def places(item: Any, count: int, least: int = 0) -> Any:
    """The item, if it is an array of places among `count`."""
    array(item, None, kinds="i")
    require(not len(item) or (item.min() >= least and item.max() < count), f"places below {count}")
    return item


def write_zone(zone: datetime.tzinfo) -> str | float:
    """An IANA name, or an offset from UTC in seconds."""
    if isinstance(name := getattr(zone, "key", None) or getattr(zone, "zone", None), str):
        return name
    if (offset := zone.utcoffset(None)) is None:
        raise FormulapiError(f'The time zone {zone} has no name to save. Use one, as in .tz_convert("Europe/Paris").')
    return offset.total_seconds()


def read_zone(item: str | float) -> datetime.tzinfo:
    if not isinstance(item, str):
        return datetime.timezone(datetime.timedelta(seconds=item))
    # pandas gives the class that its own version uses, but would also take the name of any file.
    return pd.DatetimeTZDtype(tz=zoneinfo.ZoneInfo(item).key).tz


def write_value(value: Value) -> Entry:
    match value:
        case Factor():
            kind = "text" if value.is_text else "factor"
            coding = {"is_ordered": value.is_ordered, "contrast": optional(write_contrast, value.contrast)}
            return {"type": kind, "codes": value.codes, "levels": value.levels, **coding}
        case Logical():
            return {"type": "logical", "values": value.values}
        case Matrix():
            return {"type": "matrix", "values": value.values, "names": value.names}
        case Times():
            kind = "duration" if value.is_duration else "time"
            return {
                "type": kind,
                "values": value.values,
                "unit": value.unit,
                "zone": optional(write_zone, value.timezone),
            }
    exact = original_of(value)
    if exact is not None and exact.dtype == object:
        exact = exact.tolist()
    return {"type": "number", "values": np.asarray(value)} | ({} if exact is None else {"exact": exact})


def read_value(entry: Entry) -> Value:
    match kind := entry["type"]:
        case "number":
            exact, values = entry.get("exact"), entry["values"]
            require(isinstance(values, np.ndarray), "an array of numbers")
            return values if exact is None else stored(values, np.array(exact, getattr(exact, "dtype", object)))
        case "text" | "factor":
            levels, contrast = texts(entry["levels"]), optional(read_contrast, entry["contrast"])
            return Factor(
                places(entry["codes"], len(levels), -1), levels, entry["is_ordered"], kind == "text", contrast
            )
        case "logical":
            return Logical(array(entry["values"], None))
        case "matrix":
            return Matrix(array(entry["values"], None, None), optional(texts, entry["names"]))
        case "time" | "duration":
            zone = optional(read_zone, entry["zone"])
            return Times(array(entry["values"], None), float(entry["unit"]), zone, kind == "duration")
    raise DamagedError(f"{kind!r:.40} is no type of value")


def write_contrast(contrast: Contrast) -> Entry:
    coding = contrast.coding if isinstance(contrast.coding, str) else write_value(contrast.coding)
    return {"coding": coding, "base": contrast.base, "width": contrast.width, "row_names": contrast.row_names}


def read_contrast(entry: Entry) -> Contrast:
    coding: Any = entry["coding"] if isinstance(entry["coding"], str) else read_value(entry["coding"])
    return Contrast(coding, entry["base"], entry["width"], texts(entry["row_names"]))


def write_expression(bound: Bound, functions: Functions) -> Entry:
    if isinstance(bound, Constant):
        return {"constant": write_value(bound.value)}
    if isinstance(bound, Column):
        flags = {name: True for name in ("holds_integers", "is_computed", "is_learned") if getattr(bound, name)}
        return {"column": bound.name, "like": write_value(bound.like), **flags}
    arguments = [write_expression(each, functions) for each in bound.arguments]
    if bound.name != "foreign":
        return {"transform": bound.name, "state": _write_state(bound.state), "arguments": arguments}
    foreign = bound.state[0].foreign if isinstance(bound.state[0], ByRow) else bound.state[0]
    assert isinstance(foreign, Foreign)
    name = next(name for name, function in functions.items() if function is foreign.function)
    settings = {"keywords": foreign.keywords, "are_constant": foreign.are_constant}
    return {"function": name, **settings, "is_by_row": foreign is not bound.state[0], "arguments": arguments}


def read_expression(entry: Entry, functions: Functions) -> Bound:
    if "constant" in entry:
        return Constant(read_value(entry["constant"]))
    if "column" in entry:
        flags = (bool(entry.get(name)) for name in ("holds_integers", "is_computed", "is_learned"))
        return Column(str(entry["column"]), read_value(entry["like"]), *flags)
    arguments = tuple(read_expression(each, functions) for each in entry["arguments"])
    if "function" in entry:
        foreign = Foreign(functions[entry["function"]], tuple(entry["keywords"]), tuple(entry["are_constant"]))
        return Apply("foreign", arguments, (ByRow(foreign, None) if entry["is_by_row"] else foreign,))
    name, state = entry["transform"], _read_state(entry["state"])
    require(name in TRANSFORMS and name != "foreign" and isinstance(state, tuple), "only registered transforms")
    if name == "ufunc":
        ufunc = vars(np).get(state[0])
        require(isinstance(ufunc, np.ufunc) and ufunc.nin == len(arguments), "only NumPy's ufuncs")
    return Apply(name, arguments, state)


def _write_state(item: Any) -> Any:
    if isinstance(item, tuple | list):
        return [each if type(each) is str else _write_state(each) for each in item]
    is_value = isinstance(item, Factor | Logical | Matrix | Times) or original_of(item) is not None
    return write_value(item) if is_value else item


def _read_state(item: Any) -> Any:
    if isinstance(item, list):
        return tuple(each if type(each) is str else _read_state(each) for each in item)
    require(type(item) is not int or abs(item) <= limits.LEVELS, "degrees and places within the limits")
    return read_value(item) if isinstance(item, dict) else item


def write_labelled(bounds: Mapping[str, Bound], functions: Functions) -> list[Entry]:
    return [{"label": label, "expression": write_expression(bound, functions)} for label, bound in bounds.items()]


def read_labelled(entries: list[Entry], functions: Functions) -> dict[str, Bound]:
    return {str(each["label"]): read_expression(each["expression"], functions) for each in entries}


def write_recipe(recipe: Recipe, functions: Functions) -> Entry:
    """What new rows need. The subset and the variables that the formula takes out again are left behind."""
    return {
        "predictors": write_labelled(recipe.variables, functions),
        "offsets": write_labelled(recipe.offsets, functions),
        "response": {
            "label": recipe.response_label,
            "expression": optional(write_expression, recipe.response, functions),
        },
        "weights": optional(write_expression, recipe.weights, functions),
        "own_spellings": sorted(recipe.own_spellings),
    }


def read_recipe(entry: Entry, functions: Functions) -> Recipe:
    variables, offsets = (read_labelled(entry[name], functions) for name in ("predictors", "offsets"))
    response = optional(read_expression, entry["response"]["expression"], functions)
    recipe = Recipe(variables, {}, offsets, response, str(entry["response"]["label"]))
    weights = optional(read_expression, entry["weights"], functions)
    return replace(recipe, weights=weights, own_spellings=texts(entry["own_spellings"]))
