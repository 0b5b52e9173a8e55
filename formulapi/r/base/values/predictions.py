"""What a port puts round `predict`, so that its result is R's or an error."""

from typing import Any

import pandas as pd

from ...._support.errors import FormulapiError
from ....protocols.model import Model, model_of
from ..generics.annotated import AnnotatedTable
from .cells import is_list
from .vectors import as_list


def on_all_rows(fit: Any) -> Any:
    """The fit, unless it left rows out. Its own predictions then stand for R's of a term such as `d$x`.

    Examples
    --------
    >>> from formulapi import data, r
    >>> on_all_rows(r.lm("dist ~ speed", data("cars"))).nobs
    50
    """
    if model_of(fit, Model, "on_all_rows").frame.rows.positions is not None:
        raise FormulapiError(
            "R would pass over the new data and predict every row of the formula's variables, but the fit left some "
            'out. Fit with plain column names, as in lm("y ~ x", d).'
        )
    return fit


def prediction_list(prediction: Any) -> Any:
    """The result of `predict(se_fit=True)` as R's list, with `fit` and `se.fit`.

    Examples
    --------
    >>> from formulapi import data, r
    >>> list(prediction_list(r.predict(r.lm("dist ~ speed", data("cars")), se_fit=True)))
    ['fit', 'se.fit', 'df', 'residual.scale']
    """
    if isinstance(prediction, pd.DataFrame) and "pred" in prediction:  # a forecast, whose columns are R's parts
        return prediction
    if not (is_list(prediction) or isinstance(prediction, AnnotatedTable)):
        raise FormulapiError("R has no such list for this prediction. Use the columns of predict(se_fit=True).")
    return as_list(prediction)
