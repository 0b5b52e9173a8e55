"""The model matrix of a formula, without fitting anything."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._support import limits
from .._support.arguments import whole_number
from .._support.pandas_objects import index_of, named_table
from ..evaluate.contrasts import contrast_of
from ..evaluate.expression import blamed_on
from ..frame.call import record
from ..frame.frame import Frame
from ..tables.levels import label_of
from .blocks import dense_matrix
from .design import Design
from .prepare import prepare


def model_matrix(
    formula: str,
    data: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    *,
    env: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """R's `model.matrix`: the columns that a formula stands for, in the rows with no missing value.

    As in R, and unlike in a fit, a factor's unused levels keep their columns.

    Parameters
    ----------
    formula, data, contrasts, env
        As for `lm`. The formula needs no response.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.model_matrix("~ g", {"g": ["a", "b", "c"]})
       (Intercept)   gb   gc
    0          1.0  0.0  0.0
    1          1.0  1.0  0.0
    2          1.0  0.0  1.0
    """
    frame, design = prepare(record(model_matrix, locals()), keep_unused_levels=True)
    return labelled_matrix(design, frame)


def labelled_matrix(design: Design, frame: Frame) -> pd.DataFrame:
    return pd.DataFrame(dense_matrix(design, frame), frame.rows.index.view(), index_of(design.column_names), copy=False)


def contrast_matrix(coding: str, levels: Any, base: int = 1) -> pd.DataFrame:
    """The columns that one of R's codings gives a factor's levels.

    Parameters
    ----------
    coding : {"contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS"}
    levels : int or sequence
        The levels, or their number.
    base : int
        The reference level of "contr.treatment", counted from 1.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.contrast_matrix("contr.sum", ["a", "b", "c"])
         1    2
    a  1.0  0.0
    b  0.0  1.0
    c -1.0 -1.0
    """
    if not np.ndim(levels):
        levels = range(1, whole_number("levels", levels, 2, limits.COLUMNS) + 1)
    labels = [label_of(level) for level in levels]
    whole_number("the number of levels", len(labels), 2, limits.COLUMNS)
    with blamed_on(coding):
        matrix = replace(contrast_of(coding), base=whole_number("base", base)).matrix(labels)
    return named_table(matrix.values, labels, matrix.names or pd.RangeIndex(1, matrix.values.shape[1] + 1))
