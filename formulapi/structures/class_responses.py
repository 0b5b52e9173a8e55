"""The forms that a response of classes may take: labels, or a column of counts for each class."""

from dataclasses import replace

import numpy as np

from .._support.arrays import Floats
from .._support.errors import FormulapiError, listing
from ..evaluate.expression import blamed_on
from ..frame.frame import Frame
from ..tables.levels import as_factor, codes_in
from ..tables.values import Factor, Matrix


def rows_by_class(frame: Frame) -> tuple[Frame, Factor]:
    """The frame with a row for each row and class that has any weight, and its response of only those classes."""
    label, response = frame.recipe.response_label, frame.response
    if response is None:
        raise FormulapiError("The formula needs a response on the left of the ~.")
    if isinstance(response, Matrix):
        if not (np.isfinite(response.values) & (response.values >= 0)).all():
            raise FormulapiError(f"The response `{label}` has a negative or infinite count. Mend or drop those rows.")
        rows, codes = np.nonzero(counts := response.values * frame.weights_or_ones[:, None])
        frame, classes = replace(frame.take(rows), weights=counts[rows, codes]), Factor(codes, _names(response))
    else:
        frame = frame.counted()
        assert frame.response is not None
        with blamed_on(label):
            classes = as_factor(frame.response)
    if len(levels := classes.in_order()) < 2:
        raise FormulapiError(f"The response `{label}` needs two or more classes, but has {listing(levels) or 'none'}.")
    classes = Factor(codes_in(classes, levels, None).astype(np.intp), levels)
    return replace(frame, response=classes), classes


def class_counts(frame: Frame, levels: tuple[str, ...]) -> Floats:
    """The count of each class in each row, before the row's weight."""
    response = frame.response
    assert response is not None
    if not isinstance(response, Matrix):
        return (codes_in(response, levels, None)[:, None] == np.arange(len(levels))) * 1.0
    return response.values[:, [_names(response).index(level) for level in levels]]


def _names(counts: Matrix) -> tuple[str, ...]:
    """The columns' names; or their numbers, unless all have a name of their own."""
    names, width = counts.names or (), counts.values.shape[1]
    return names if len(set(names) - {""}) == width else tuple(str(place + 1) for place in range(width))
