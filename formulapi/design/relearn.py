"""What a formula learns from the rows, such as knots, breaks and means, learned again from only some of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .._support.arrays import Integers
from .._support.errors import FormulapiError
from ..evaluate.binder import Binder
from ..evaluate.expression import Bound, Column, Reader, blamed_on, columns_in, empty_like
from ..evaluate.functions import AT_FIT_TIME
from ..evaluate.source import MemorySource
from ..evaluate.workspace import Workspace
from ..formula.nodes import Call, Node, walk
from ..frame.frame import Frame
from ..tables.levels import codes_in
from ..tables.values import Factor, Selection, Value, is_missing, length, stretched, take, vector
from .design import Design

_WEIGHTS = "(weights)"


class _SeenReader(Reader):
    """The table as if it had only the rows `seen`."""

    def __init__(self, whole: Reader, seen: Integers, size: int) -> None:
        super().__init__(whole.table, {name: take(x, seen) for name, x in whole.beside.items() if length(x) == size})
        self._whole, self._seen = whole, seen

    def raw(self, name: str, rows: Selection | None = None) -> Value:
        if name in self.beside:
            return super().raw(name, rows)
        return self._whole.raw(name, self._seen if rows is None else self._seen[rows])


def fold_source(frame: Frame, seen: Integers) -> tuple[MemorySource, dict[str, Bound]]:
    """A source of the table's rows `seen`, and the names that stand for whole columns in it."""
    source, size = MemorySource(None), len(frame.rows.table_index)
    source.all_rows = MemorySource(None)
    source.reader, source.all_rows.reader = _SeenReader(frame.reader, seen, size), frame.reader
    beside = {name: Column(name, empty_like(x), is_computed=True) for name, x in source.reader.beside.items()}
    used = {column.name: column for bound in frame.recipe.labelled().values() for column in columns_in(bound)}
    return source, {**beside, **used}


def _inputs(frame: Frame) -> dict[str, Bound]:
    recipe = frame.recipe
    return {**recipe.variables, **recipe.offsets, **({} if recipe.weights is None else {_WEIGHTS: recipe.weights})}


def to_relearn(frame: Frame) -> dict[str, Node]:
    """The predictors, offsets and weights that learned numbers. The response stays, so that errors have one scale."""
    inputs = _inputs(frame)
    for column in (column for bound in inputs.values() for column in columns_in(bound) if column.is_learned):
        raise FormulapiError(
            f"`{column.name}` was worked out from all rows at once, so no row can be held out of it. Write it with "
            "mean, ave, scale and the like, which are learned afresh; or, if it is known beforehand, make it a column."
        )
    return {label: node for label, node in frame.recipe.learned.items() if label in inputs}


def only_rescales(frame: Frame, design: Design) -> bool:
    """Whether relearning would leave the span of the design's columns, and so a least squares fit, as it is."""
    terms = {term.variables for term in design.terms}
    for label, node in to_relearn(frame).items():
        learners = [part for part in walk(node) if isinstance(part, Call) and part.function in AT_FIT_TIME]
        is_rescaling = learners == [node] and learners[0].function in ("poly", "polym", "scale")
        if not is_rescaling or label not in frame.stores or any(term - {label} not in terms for term in terms):
            return False
    return True


@dataclass(frozen=True, eq=False)
class Relearned:
    """The variables of the frame `fitted`, with what some of its table's rows teach."""

    fitted: Frame
    bounds: Mapping[str, Bound]

    @classmethod
    def of(cls, frame: Frame, workspace: Workspace, seen: Integers) -> "Relearned":
        bounds = {}
        if nodes := to_relearn(frame):
            source, columns = fold_source(frame, seen)
            binder = Binder(source, workspace, columns)
            for label, node in nodes.items():
                with blamed_on(label):
                    bounds[label] = binder.bind(node)
        return cls(frame, bounds)

    def applied(self, frame: Frame) -> tuple[Frame, Integers]:
        """The rows of any frame in which the variables are defined, with their new values, and the rows' places."""
        recipe, size = frame.recipe, len(frame.rows.table_index)
        used = slice(None) if frame.rows.positions is None else frame.rows.positions
        own = {*frame.stores, *recipe.offsets, *[_WEIGHTS] * (recipe.weights is self.fitted.recipe.weights)}
        values = {label: stretched(self._value(label, frame), size) for label in self.bounds if label in own}
        if not values:
            return frame, np.arange(len(frame))
        frame = replace(frame, stores={label: values.get(label, store) for label, store in frame.stores.items()})
        if values.keys() & recipe.offsets.keys():
            parts = (values.get(label, frame.reader.evaluate(bound)) for label, bound in recipe.offsets.items())
            frame = replace(frame, offset=np.sum([vector(stretched(each, size))[used] for each in parts], 0))
        is_known = ~np.any([is_missing(take(value, used)) for value in values.values()], axis=0)
        if _WEIGHTS in values:
            frame = replace(frame, weights=(weights := vector(values[_WEIGHTS])[used]))
            is_known &= np.isfinite(weights) & (weights >= 0)
        known = np.flatnonzero(is_known)
        return frame if is_known.all() else frame.take(known), known

    def _value(self, label: str, frame: Frame) -> Value:
        """A factor gets the fit's levels, since every fold needs the same columns. Bins and ranks go by position."""
        with blamed_on(label):
            value = frame.reader.evaluate(self.bounds[label])
        if not isinstance(value, Factor) or value.is_text or not isinstance(like := self.fitted.stores[label], Factor):
            return value
        is_renamed = like.is_ordered or set(value.levels) != set(like.levels)
        is_by_position = is_renamed and len(value.levels) == len(like.levels)
        return replace(like, codes=value.codes if is_by_position else codes_in(value, like.levels, None))
