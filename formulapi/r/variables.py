"""The functions of formulas that R code also calls outside one."""

from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from ..design.matrices import contrast_matrix
from ..evaluate.binder import Binder
from ..evaluate.expression import blamed_on
from ..evaluate.source import MemorySource
from ..evaluate.workspace import Workspace
from ..formula.nodes import Argument, Call, Name
from ..tables import values
from ..tables.decode import decode
from ..tables.levels import as_factor
from ..vectors.factors import Factor, as_categorical, labelled_like, levels


def _value(function: str, *unnamed: Any, **given: Any) -> values.Value:
    """The value of the call in a formula."""
    env = {name: value for name, value in given.items() if value is not None}
    places = {f"x{place}": value for place, value in enumerate(unnamed, 1)}
    call = Call(function, tuple(Argument(Name(name), name if name in env else None) for name in places | env))
    with blamed_on(function):
        return Binder(MemorySource(None), Workspace(places | env)).value_of(call)


def _basis(function: str, x: Any, **options: Any) -> pd.DataFrame:
    matrix = _value(function, x=x, **options)
    columns = values.numbers(matrix)
    names = getattr(matrix, "names", None) or [str(place + 1) for place in range(columns.shape[1])]
    return pd.DataFrame(columns, x.index if isinstance(x, pd.Series | pd.DataFrame) else None, list(names))


def cut(
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Factor | np.ndarray:
    """A formula's `cut`: groups numbers into intervals, with R's breaks and labels. A Series gives a Series."""
    options = {"include_lowest": include_lowest, "right": right, "dig_lab": dig_lab, "ordered_result": ordered_result}
    bins = _value("cut", x=x, breaks=breaks, labels=labels, **options)
    return labelled_like(x, as_categorical(bins) if isinstance(bins, values.Factor) else values.numbers(bins))


def poly(x: Any, degree: int = 1, *, raw: bool = False) -> pd.DataFrame:
    """A formula's `poly`: orthogonal polynomials or powers. To predict from them, call it in the formula."""
    return _basis("poly", x, degree=degree, raw=raw)


def bs(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> pd.DataFrame:
    """A formula's `bs`: a B-spline basis. To predict from it, call it in the formula."""
    return _basis("bs", x, df=df, knots=knots, degree=degree, intercept=intercept, boundary_knots=Boundary_knots)


def ns(
    x: Any, df: int | None = None, knots: Any = None, intercept: bool = False, Boundary_knots: Any = None
) -> pd.DataFrame:
    """A formula's `ns`: a natural cubic spline basis. To predict from it, call it in the formula."""
    return _basis("ns", x, df=df, knots=knots, intercept=intercept, boundary_knots=Boundary_knots)


def contrasts(x: Factor) -> pd.DataFrame:
    """`formulapi.contrast_matrix` of the coding that a model gives the factor by default."""
    if (names := levels(x)) is None:
        raise FormulapiError("contrasts() needs a factor. Pass factor(x).")
    factor = as_factor(decode(pd.Categorical(x)))
    return contrast_matrix(factor.contrast or ("contr.poly" if factor.is_ordered else "contr.treatment"), names)


def interaction(*factors: Any, drop: bool = False, sep: str = ".", lex_order: bool = False) -> Factor | np.ndarray:
    """A formula's `interaction`: a level for each combination. The first varies fastest, unless `lex_order`."""
    if not factors:
        raise FormulapiError("interaction needs at least one factor.")
    crossed = _value("interaction", *factors, drop=drop, sep=sep, lex_order=lex_order)
    return labelled_like(factors[0], as_categorical(as_factor(crossed)))
