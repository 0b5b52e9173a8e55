"""The model matrix of a formula, without fitting anything."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..design.call import record
from ..design.matrix import dense_matrix
from ..design.prepare import prepare


def model_matrix(
    formula: str,
    data: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    *,
    env: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """R's `model.matrix`: the columns that a formula stands for, in the rows with no missing value.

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
    frame, design = prepare(record(model_matrix, formula=formula, data=data, contrasts=contrasts, env=env))
    return frame.rows.table(dense_matrix(design, frame), design.column_names)
