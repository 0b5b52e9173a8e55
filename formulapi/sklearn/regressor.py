"""Any model of a formula as a scikit-learn regressor."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array, column_or_1d

from .._support.arrays import Floats
from .._support.errors import FormulapiError, listing
from ..fits.fit import Fit
from ..formula.deparse import deparse
from ..formula.nodes import Formula, Name, names_in
from ..formula.parser import parse_formula
from ..models.linear.lm import lm
from ..protocols import Model, model_of
from ..tables.pairing import aligned
from ..tables.table import Table
from .columns import NamedColumns


class FormulaRegressor(RegressorMixin, NamedColumns):
    """One of formulapi's models, fitted to `X` and `y`.

    Predictions are in the units of `y`: a glm gives its mean, and a response such as `log(y)` is mapped back.

    Parameters
    ----------
    formula : str
        The variable on the left, if there is one, stands for `y`. A column of that name in `X` is no part of `.`.
    model : function, optional
        Such as `glm`, `rq`, `nls` or `lmer`. By default, `lm`.
    options : dict, optional
        The model's further arguments, such as `family`. The caller's variables are read only from its `env`.
    predict_options : dict, optional
        Those of the fit's `predict`, such as `allow_new_levels`.

    Attributes
    ----------
    fit_ : Fit
        For summaries, intervals and plots.

    Examples
    --------
    >>> import formulapi as fp
    >>> from formulapi.sklearn import FormulaRegressor
    >>> cars = fp.data("cars")
    >>> median = FormulaRegressor("dist ~ speed", fp.rq, options={"tau": 0.5}).fit(cars, cars["dist"])
    >>> median.predict({"speed": [10, 20]}).round(1).tolist()
    [22.4, 56.4]
    """

    _learned = ("fit_",)

    def __init__(
        self,
        formula: str = "~ .",
        model: Callable[..., Fit] | None = None,
        *,
        options: Mapping[str, Any] | None = None,
        predict_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula = formula
        self.model = model
        self.options = options
        self.predict_options = predict_options

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. `sample_weight` becomes its `weights`."""
        table, options = self._training_table(X), {"env": {}, **(self.options or {})}
        if y is None:
            raise FormulapiError("FormulaRegressor requires y to be passed, but the target y is None. Call fit(X, y).")
        if self.model is not None and not callable(self.model):
            raise FormulapiError(f"`model` must be a function such as formulapi.glm, not {self.model!r}.")
        formula = _with_response(parse_formula(self.formula), y, table)
        if sample_weight is not None:
            if options.get("weights") is not None:
                raise FormulapiError("Both `sample_weight` and the option `weights` are given. Leave one out.")
            options["weights"] = _by_row(sample_weight, X, table, "sample_weight")
        data = _joined(table, _response_name(formula, options["env"] or {}), _by_row(y, X, table, "y"))
        if not isinstance(fit := (self.model or lm)(formula=deparse(formula), data=data, **options), Fit):
            raise FormulapiError("FormulaRegressor needs one fit that predicts. Leave out `by`, or pass another model.")
        self._type = _type_in_units_of_y(fit, formula)
        self.fit_ = fit
        return self

    def predict(self, X: Any) -> Floats:
        """One number for each row of `X`; NaN where an input is missing."""
        data = self._new_table(X)
        predicted = self.fit_.predict(data, **{"type": self._type, **(self.predict_options or {})})
        if predicted.ndim != 1:
            raise FormulapiError("A regressor predicts one number a row. For intervals, call its fit_.predict.")
        return np.array(predicted, float)


def _with_response(formula: Formula, y: Any, table: Table) -> Formula:
    """A formula with no left side gets y's own name, so that `.` cannot take in a copy of it."""
    if formula.response is not None:
        return formula
    if isinstance(label := getattr(y, "name", None), str) and label:
        return Formula(Name(label), formula.predictors)
    name, taken = "y", {*table.names, *names_in(formula.predictors)}
    while name in taken:
        name += "_"
    return Formula(Name(name), formula.predictors)


def _response_name(formula: Formula, env: Mapping[str, Any]) -> str:
    names = set(names_in(formula.response))
    if len(variables := names if len(names) == 1 else names - set(env)) != 1:
        raise FormulapiError(
            f"The left of the formula must name one variable, which stands for `y`, but it names {len(variables)}. "
            "Work out the response first and pass it as `y`, with any numbers of trials as `sample_weight`."
        )
    return variables.pop()


def _by_row(values: Any, X: Any, table: Table, name: str) -> Floats:
    """Rows that have no labels, as after most steps of a pipeline, pair by position."""
    paired = values
    if isinstance(X, pd.DataFrame):
        paired = aligned(values, X.index, name, "column")
    elif isinstance(X, Mapping) and any(isinstance(column, pd.Series) for column in X.values()):
        paired = aligned(values, table.index, name, "column")
    try:
        paired = check_array(paired, ensure_2d=False, dtype=float, input_name=name)
    except ValueError as error:
        raise FormulapiError(f"`{name}` needs a finite number in each row; recode or drop others. {error}") from None
    if len(column := column_or_1d(paired, warn=True)) != len(table.index):
        raise FormulapiError(f"`{name}` has {len(column):,} values, but `X` has {len(table.index):,} rows.")
    return column


def _joined(table: Table, name: str, y: Floats) -> pd.DataFrame:
    data = table.to_pandas().set_axis(table.names, axis=1)
    if name in table.names:
        own = pd.to_numeric(data[name], errors="coerce").to_numpy(float, na_value=np.nan)
        if not np.array_equal(own, y):
            raise FormulapiError(
                f"`X` has a column {listing([name])} that differs from `y`, so the response could be either. "
                "Drop that column from `X`, or give the response another name on the left of the formula."
            )
    data[name] = y
    return data


def _type_in_units_of_y(fit: Fit, formula: Formula) -> str:
    model = model_of(fit, Model, "FormulaRegressor")
    if not model.response.is_exact:
        raise FormulapiError(
            f"A regressor predicts numbers, but {model.title} models {model.response.described}. "
            "Put FormulaTransformer before one of scikit-learn's classifiers."
        )
    if isinstance(formula.response, Name):
        return "response"
    if model.response_transform is None:
        raise FormulapiError(
            f"`{model.response_name}` cannot be undone, so predictions could not be compared with `y`. "
            "Transform `y` first, or use scikit-learn's TransformedTargetRegressor."
        )
    return "original"
