"""R's functions on formulas, which here are strings."""

from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError, listing
from ..design.prepare import Reading
from ..evaluate.binder import Binder
from ..evaluate.source import MemorySource
from ..formula.deparse import as_expression, deparse
from ..formula.nodes import Grammar, names_in
from ..formula.parser import parse_formula
from ..formula.terms import terms_of
from ..frame.call import record, written_out
from ..frame.display import frame_table
from ..protocols import Model, model_of
from ..tables.table import Table
from .base.generics.extractors import formula as formula_of

_ATTRIBUTES = ("term.labels", "order", "intercept", "response", "variables", "factors")

_WITH_SPECIALS = Grammar(specials=("|", "||", "Error"), smooths=("s", "te", "ti"))


class _FormulaTerms(str):
    """A formula, which any function takes as such, with the attributes of R's terms object."""

    term_labels: list[str]
    order: list[int]
    intercept: int
    response: int
    variables: list[str]
    factors: pd.DataFrame


def terms(x: Any, data: Any = None) -> _FormulaTerms:
    """The formula of a fit, or a formula whose `.` stands for the columns of `data`, with its terms as attributes.

    They are `term_labels`, `order`, `intercept`, `response`, `variables`, and `factors`, which has a 1 where a
    variable is in a term.

    Examples
    --------
    >>> terms("y ~ a * b").term_labels
    ['a', 'b', 'a:b']
    """
    formula = written_out(parse_formula(formula_of(x), _WITH_SPECIALS), None if data is None else Table(data))
    found, result = terms_of(formula), _FormulaTerms(deparse(formula))
    response = [] if formula.response is None else [deparse(formula.response)]
    result.term_labels, result.order = found.labels, [len(term) for term in found.terms]
    result.intercept, result.response = int(found.has_intercept), len(response)
    result.variables = list(dict.fromkeys([*response, *found.variables, *map(deparse, found.offsets)]))
    members = [[int(name in term) for term in found.terms] for name in result.variables]
    result.factors = pd.DataFrame(members, result.variables, found.labels)
    return result


def attr(x: Any, which: str) -> Any:
    """An attribute of the result of `terms`, by R's name."""
    if not isinstance(x, _FormulaTerms) or which not in _ATTRIBUTES:
        raise FormulapiError(f"attr() takes the result of terms() and one of {listing(_ATTRIBUTES)}.")
    return getattr(x, which.replace(".", "_"))


def all_vars(expr: Any) -> list[str]:
    """The names in a formula, or in that of a fit.

    Examples
    --------
    >>> all_vars("log(y) ~ poly(x, 2) + x:z")
    ['y', 'x', 'z']
    """
    return names_in(as_expression(parse_formula(formula_of(expr))))


def reformulate(termlabels: Any, response: str | None = None, intercept: bool = True) -> str:
    """A formula from the labels of its terms.

    Examples
    --------
    >>> reformulate(["a", "log(b)"], "y")
    'y ~ a + log(b)'
    """
    labels = np.ravel(termlabels).tolist()
    if not all(isinstance(label, str) for label in labels):
        raise FormulapiError('`termlabels` must be text, such as ["a", "log(b)"].')
    return deparse(parse_formula(f"{response or ''} ~ {' + '.join(labels) or 1}{'' if intercept else ' - 1'}"))


def model_frame(
    formula: Any,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    *,
    weights: Any = None,
    offset: Any = None,
    env: Any = None,
) -> pd.DataFrame:
    """The variables of a fit, or of a formula, in the rows that are used. The other arguments are those of `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> model_frame("log(Ozone) ~ Wind", fp.data("airquality"), "Month == 6").shape
    (9, 2)
    """
    if not isinstance(formula, str):
        model = model_of(formula, Model, "model_frame")
        if all(each is None for each in (data, subset, na_action, weights, offset)):
            return frame_table(model.frame, model.call.formula)
        formula = deparse(model.call.formula)
    call = record(model_frame, locals())
    return frame_table(Reading().frame(call, Binder(MemorySource(call.table), call.workspace)), call.formula)
