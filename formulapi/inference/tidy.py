"""Results as plain tables with snake_case columns, after R's broom."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import FormulapiError
from ..evaluate.expression import columns_in
from ..frame.assemble import new_frame, new_table
from ..frame.frame import Frame
from ..tables.values import Factor, Matrix, numbers
from .wald import standard_errors, wald_columns


def coefficient_rows(fit: Any, conf_int: bool, conf_level: float, exponentiate: bool, vcov: Any) -> pd.DataFrame:
    coefficients = fit.coef
    columns = wald_columns(coefficients.to_numpy(), standard_errors(fit, vcov), fit.test_df).values()
    table = pd.DataFrame(
        dict(zip(("estimate", "std_error", "statistic", "p_value"), columns, strict=True)), dtype=float
    )
    table.insert(0, "term", coefficients.index)
    if conf_int:
        table[["conf_low", "conf_high"]] = fit.confint(level=conf_level, vcov=vcov).to_numpy()
    if exponentiate:
        scaled = table.columns.intersection(["estimate", "conf_low", "conf_high"])
        with np.errstate(over="ignore"):
            table[scaled] = np.exp(table[scaled])
    return table


def augmented(fit: Any, newdata: Any, diagnostics: Mapping[str, Any], options: Mapping[str, Any]) -> pd.DataFrame:
    """The data, then the predictions, then what is known about each row's residual."""
    if options.get("type") == "terms":
        raise FormulapiError('augment adds one prediction a row. For terms, call predict(type="terms").')
    predicted = pd.DataFrame(fit.predict(newdata, **options))
    names = {0: "fitted", "fit": "fitted", "lwr": "lower", "upr": "upper"}
    added = {names.get(name, name): column.to_numpy() for name, column in predicted.items()}
    if newdata is None:
        data = _fitted_rows(fit.frame)
        added["resid"] = fit.residuals.to_numpy()
        added |= {name: fit.frame.rows.series(values).to_numpy() for name, values in diagnostics.items()}
    else:
        data = new_table(fit.frame.recipe, newdata).to_pandas()
        if fit.frame.recipe.has_response_in(data.columns) and fit.has_additive_noise:
            frame = new_frame(fit.frame.recipe, newdata, with_response=True)
            added["resid"] = frame.rows.series(fit.observed(frame) - fit.mean_at(frame)).to_numpy()
    return with_columns(data, added)


def with_columns(data: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """A column of the data whose name is taken gets the suffix `_data`, as often as it needs."""

    def free_name(name: str) -> str:
        return free_name(f"{name}_data") if name in added or name in data.columns else name

    return data.rename(columns={name: free_name(name) for name in added}).assign(**added)


def _fitted_rows(frame: Frame) -> pd.DataFrame:
    """The rows that results are given for, with the caller's own variables as further columns."""
    rows, table = frame.rows, frame.reader.table
    shown = rows.selected if rows.pads else rows.positions
    has_rows = table is not None and len(table.index) == len(rows.table_index)
    data = table.to_pandas() if table is not None and has_rows else pd.DataFrame(index=rows.table_index)
    for name in (column.name for bound in frame.recipe.labelled().values() for column in columns_in(bound)):
        if (value := frame.reader.beside.get(name)) is not None and not isinstance(value, Matrix):
            data[name] = (
                pd.Categorical.from_codes(value.codes, value.levels)
                if isinstance(value, Factor)
                else numbers(value).copy()
            )
    return data if shown is None else data.iloc[shown]
