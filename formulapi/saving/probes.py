"""Checks that the functions handed to `load_fit` are those that were fitted, on rows made of averages."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._support.arrays import Floats
from .._support.caller import silenced
from .._support.errors import FormulapiError, listing
from ..evaluate.expression import Column, columns_in
from ..frame.assemble import new_frame
from ..frame.frame import Frame
from ..protocols import Model
from ..tables.table import Table
from ..tables.values import Factor, Logical, Value, numbers, take
from .archive import Entry
from .data import column_of
from .rows import read_table, write_table


def write_probe(frame: Frame, restored: Model) -> Entry | None:
    """None if no such rows can be made, or the functions do not take them."""
    columns = [column for bound in restored.frame.recipe.labelled().values() for column in columns_in(bound)]
    with suppress(FormulapiError):
        table = Table({x.name: column_of(_averages(frame.evaluate(x), x)) for x in columns})
        return {"table": write_table(table), "values": _values(restored, table)}
    return None


def _averages(value: Value, column: Column) -> Value:
    """The means of the lower half, of all rows and of the upper half; or the commonest level."""
    if isinstance(value, Factor | Logical):
        _, firsts, counts = np.unique(
            value.codes if isinstance(value, Factor) else value.values, True, return_counts=True
        )
        if counts.max() < 2:
            raise FormulapiError("Each level would name one row.")
        return take(value, firsts[[counts.argmax()] * 3])
    ordered = np.sort(value if isinstance(value, np.ndarray) else value.values, axis=0)
    half = (len(ordered) + 1) // 2
    means = np.array([np.asarray(each).mean(axis=0) for each in (ordered[:half], ordered, ordered[-half:])])
    return (
        (means.round() if column.holds_integers else means)
        if isinstance(value, np.ndarray)
        else replace(value, values=means)
    )


def _values(model: Model, table: Table) -> Floats:
    recipe = model.frame.recipe
    with silenced():
        frame = new_frame(recipe, table, with_response=True, weights=recipe.weights)
        found: list[Any] = [*map(frame.value, frame.stores), frame.response, frame.weights, frame.offset]
        with suppress(FormulapiError):  # a curve's function is in no variable
            found.append(model.mean_at(frame))
    # A text's levels come in the order of its rows, so their lengths stand for them.
    return np.concatenate(
        [
            np.ravel(x.spread([len(y) for y in x.levels]) if isinstance(x, Factor) else numbers(x))
            for x in found
            if x is not None
        ]
    )


def check_probe(entry: Entry, model: Model) -> None:
    found, expected = _values(model, read_table(entry["table"], "the check of your functions")), entry["values"]
    if found.shape != expected.shape or not np.allclose(found, expected, rtol=1e-8, atol=0, equal_nan=True):
        raise FormulapiError(
            f"Your function {listing(model.call.workspace.functions)} does not give what it gave when the fit was "
            "saved. Hand over the one that was fitted, with the same values of whatever it reads."
        )
