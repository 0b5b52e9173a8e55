"""A frame whose knots and scalings were learned without some of its rows, for cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..errors import FormulapiError
from ..evaluate.binder import Binder
from ..evaluate.expression import Bound, Constant, Reader, blamed_on, columns_in
from ..evaluate.functions import AT_FIT_TIME
from ..evaluate.source import MemorySource, Result
from ..evaluate.workspace import Workspace
from ..formula.nodes import Call, Node, walk
from ..frame.frame import Frame
from ..tables.values import Factor, Value, is_missing, length, stretched, take, vector
from .design import Design


class _PartSource(MemorySource):
    """Functions learn from the `seen` rows alone."""

    def __init__(self, reader: Reader, seen: Flags) -> None:
        super().__init__(reader.table)
        self.reader.beside.update(reader.beside)
        self.seen = np.flatnonzero(seen)
        self.size = len(seen)

    def _part(self, bound: Bound) -> Value:
        value = self.whole(bound)
        return take(value, self.seen) if length(value) == self.size else value

    def each(self, bound: Bound, function: Callable[[Value], Result]) -> list[Result]:
        return [function(self._part(bound))]

    def quantiles(self, bound: Bound, probabilities: Sequence[float]) -> Floats:
        return super().quantiles(Constant(self._part(bound)), probabilities)


def to_relearn(frame: Frame) -> dict[str, Node]:
    """The predictors and offsets that learned numbers. Levels stay, since every fold needs the same columns."""
    recipe = frame.recipe
    return {
        label: node
        for label, node in recipe.learned.items()
        if label in recipe.offsets or (label in recipe.variables and not isinstance(frame.stores[label], Factor))
    }


def only_rescales(frame: Frame, design: Design) -> bool:
    """Whether relearning would leave the span of the design's columns, and so a least squares fit, as it is."""
    terms = {term.variables for term in design.terms}
    for label, node in to_relearn(frame).items():
        learners = [part for part in walk(node) if isinstance(part, Call) and part.function in AT_FIT_TIME]
        is_rescaling = learners == [node] and learners[0].function in ("poly", "polym", "scale")
        if not is_rescaling or any(term - {label} not in terms for term in terms):
            return False
    return True


def relearned(frame: Frame, workspace: Workspace, held_out: Integers) -> Frame:
    """The same rows, evaluated with what is learned from the table without the frame's rows `held_out`."""
    if not (nodes := to_relearn(frame)):
        return frame
    recipe, size = frame.recipe, len(frame.rows.table_index)
    seen = np.ones(size, bool)
    seen[frame.rows.take(held_out).positions] = False
    columns = {column.name: column for bound in recipe.labelled().values() for column in columns_in(bound)}
    binder = Binder(_PartSource(frame.reader, seen), workspace, columns)
    values = {}
    for label, node in nodes.items():
        with blamed_on(label):
            values[label] = stretched(binder.value_of(node), size)
    stores = {label: values.get(label, store) for label, store in frame.stores.items()}
    used = slice(None) if frame.rows.positions is None else frame.rows.positions
    if any(is_missing(take(value, used)).any() for value in values.values()):
        raise FormulapiError("A variable is undefined with what is learned from the other rows.")
    if not values.keys() & recipe.offsets.keys():
        return replace(frame, stores=stores)
    offsets = (values.get(label, frame.reader.evaluate(bound)) for label, bound in recipe.offsets.items())
    return replace(frame, stores=stores, offset=np.sum([vector(stretched(each, size))[used] for each in offsets], 0))
