"""A model frame as a pandas table."""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from .._support.pandas_objects import index_of
from ..formula.deparse import as_expression, deparse
from ..formula.nodes import Formula, Name, Node, children, walk
from ..tables.levels import codes_in
from ..tables.times import timestamps
from ..tables.values import Factor, Logical, Matrix, Times, Value, stretched
from .frame import Frame


def frame_table(frame: Frame, formula: Formula) -> pd.DataFrame:
    """The response, the variables in the formula's order, and the weights. A matrix gives several columns."""
    recipe = frame.recipe
    values = {} if frame.response is None else {recipe.response_label: frame.response}
    right = {label: frame.value(label) for label in frame.stores}
    right |= {label: frame.evaluate(bound) for label, bound in {**recipe.removed, **recipe.offsets}.items()}
    written = [deparse(node) for node in _outermost(formula, right)]
    values |= {label: right[label] for label in written} | (
        {} if frame.weights is None else {"(weights)": frame.weights}
    )
    values |= {label: value for label, value in right.items() if label not in values}
    plain = {deparse(node): node.text for node in walk(as_expression(formula)) if isinstance(node, Name)}
    columns = [_columns(plain.get(label, label), stretched(value, len(frame))) for label, value in values.items()]
    return pd.DataFrame({name: column for each in columns for name, column in each.items()}, frame.rows.index.view())


def _outermost(formula: Formula, labels: Collection[str]) -> Iterator[Node]:
    pending = [formula.predictors]
    while pending:
        if deparse(node := pending.pop()) in labels:
            yield node
        else:
            pending += reversed(children(node))


def _columns(name: str, value: Value) -> dict[str, Any]:
    match value:
        case Matrix(cells, names):
            suffixes = [""] if cells.shape[1] == 1 else [f".{each}" for each in names or range(1, cells.shape[1] + 1)]
            return {name + suffix: column for suffix, column in zip(suffixes, cells.T, strict=True)}
        case Factor():
            used = tuple(value.used_levels())
            factor = pd.Categorical.from_codes(codes_in(value, used, None), index_of(used), value.is_ordered)
            return {name: factor.astype(object) if value.is_text else factor}
        case Logical(flags):
            return {name: flags == 1}
        case Times(seconds):
            return {name: pd.to_timedelta(seconds, "s") if value.is_duration else timestamps(seconds, value.timezone)}
    return {name: value}
