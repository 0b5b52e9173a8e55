"""R's rules for a function of several vectors: recycle them, pass on what is missing, keep the labels."""

import itertools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..tables.names import names_of
from ..tables.pairing import paired_with
from ..vectors.inputs import as_numbers, recycled

Numbers: TypeAlias = float | Floats | pd.Series | pd.DataFrame


def check_paired(**arguments: Any) -> None:
    """Refuse Series or tables whose labels would pair their rows or columns otherwise than their positions do."""
    labelled = {
        name: pd.Series(list(each.values()), names_of(each)) if isinstance(each, dict) else each
        for name, each in arguments.items()
        if isinstance(each, pd.DataFrame) or (isinstance(each, dict | pd.Series) and len(each) > 1)
    }
    for (other, first), (name, second) in itertools.combinations(labelled.items(), 2):
        if len(first) != len(second) or (first.ndim != second.ndim and _names_columns(first, second)):
            raise FormulapiError(
                f"`{other}` and `{name}` have labels, but not for the same rows. Give them the same rows, or pass "
                "arrays to recycle them."
            )
        paired_with(first, second, name)
        if isinstance(first, pd.DataFrame) and isinstance(second, pd.DataFrame):
            paired_with(first.T, second.T, f"{name}.T")


def _names_columns(first: Any, second: Any) -> bool:
    series, table = sorted((first, second), key=np.ndim)
    return not series.index.equals(table.index) and bool(series.index.isin(table.columns).all())


def elementwise(function: Callable[..., Floats], **arguments: Any) -> Numbers:
    """Call `function` on complete vectors of one length. The first longest argument shapes the result."""
    check_paired(**arguments)
    arrays = [as_numbers(name, value) for name, value in arguments.items()]
    length = max(array.size for array in arrays) if all(array.size for array in arrays) else 0
    vectors = [recycled(array.ravel(order="F"), length) for array in arrays]
    has_gaps = any(np.count_nonzero(np.isnan(array)) for array in arrays)
    complete = ~np.any([np.isnan(vector) for vector in vectors], axis=0) if has_gaps else slice(None)
    result = np.full(length, np.nan)
    # Zeros and infinities are ordinary arguments here, and the functions pick the right limit.
    with np.errstate(all="ignore"):
        result[complete] = function(*(vector[complete] for vector in vectors))
    for given, array in zip(arguments.values(), arrays, strict=True):
        if array.ndim and array.size == length:
            return _labelled_like(given, result.reshape(array.shape, order="F"))
    return result.item()


def _labelled_like(given: Any, values: Floats) -> Numbers:
    if isinstance(given, pd.Series):
        return pd.Series(values, index=given.index, name=given.name)
    if isinstance(given, pd.DataFrame):
        return pd.DataFrame(values, index=given.index, columns=given.columns)
    return pd.Series(values, index=list(given)) if isinstance(given, dict) else values
