"""R's spellings of the functions that choose among models."""

import string
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._support.argument_names import completing
from .._support.errors import FormulapiError
from ..inference.selection import best_subsets
from ..inference.selection.criteria import aicc
from ..inference.selection.path import with_path
from ..inference.selection.single_terms import Criterion
from ..inference.selection.stepwise import search
from ..inference.selection.subset_results import Subsets
from .base.generics.extractors import criterion_table

_RESPONSE = ".response"
_search_subsets = completing(best_subsets.regsubsets)


def stepAIC(
    object: Any,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
    test: str = "none",
) -> Any:
    """`formulapi.step`, whose path prints as in R's MASS."""
    return with_path(*search(object, scope, Criterion(k, scale), direction, trace, steps, test), as_mass=True)


def AICc(object: Any, *others: Any) -> Any:
    """`formulapi.aicc`; a table for several fits."""
    return criterion_table("AICc", (object, *others), [aicc(fit) for fit in (object, *others)])


def regsubsets(x: Any, data: Any = None, weights: Any = None, *, y: Any = None, **options: Any) -> Subsets:
    """`formulapi.regsubsets` of a formula and a table, or of a matrix `x` and a response `y`."""
    if isinstance(x, str):
        return _search_subsets(x, data, weights=weights, **options)
    if np.ndim(x) != 2 or (y is None) == (data is None):
        raise FormulapiError("regsubsets takes a formula and a table, or a matrix `x` and a response `y`.")
    if not isinstance(x, pd.DataFrame):
        names = string.ascii_lowercase if np.shape(x)[1] <= 26 else [f"x{j + 1}" for j in range(np.shape(x)[1])]
        x = dict(zip(names, np.asarray(x).T, strict=False))
    table = {**dict(x.items()), _RESPONSE: data if y is None else y}
    found = _search_subsets(f"{_RESPONSE} ~ .", table, weights=weights, **options)
    return replace(found, _search=replace(found._search, call=""))
