"""A table that has further results as attributes, where R returns a list."""

from typing import Any, ClassVar

import pandas as pd


class AnnotatedTable(pd.DataFrame):
    """A DataFrame with attributes. Anything computed from it is a plain DataFrame."""

    _metadata: ClassVar[list[str]] = ["df", "residual_scale", "fitted", "residuals", "model", "is_glm"]


def annotated(table: pd.DataFrame, **parts: Any) -> pd.DataFrame:
    result = AnnotatedTable(table)
    for name, part in parts.items():
        setattr(result, name, part)
    return result
