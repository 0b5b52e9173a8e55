"""What tables of tests share: tail probabilities, and the steps between nested models."""

import itertools
import math
from collections.abc import Sequence
from typing import TypeVar, cast

from scipy import special

from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...formula.deparse import wrapped
from ...protocols import Model, Regression, model_of
from ...protocols.uncertainty import f_tail
from ...report.numbers import Cell
from ...report.tables import AnovaTable, Columns

Compared = TypeVar("Compared", bound=Model)


def ratio(numerator: float, denominator: float) -> float:
    """Division as in R: by zero it gives Inf or NaN."""
    if denominator:
        return numerator / denominator
    return math.copysign(math.inf, numerator) if numerator and not math.isnan(numerator) else math.nan


def chi_squared_tail(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, statistic))


def drops(values: Sequence[float]) -> list[Cell]:
    """How far each value lies below the one before."""
    return [None, *(before - after for before, after in itertools.pairwise(values))]


def change_tests(
    test: str, dfs: Sequence[Cell], changes: Sequence[Cell], scale: float, scale_df: float
) -> dict[str, list[Cell]]:
    """Tests of changes in deviance. A change of no degrees of freedom, or in the wrong direction, gets none."""
    scaled = [
        ratio(change * math.copysign(1, df), scale) if df and change is not None and change * df >= 0 else None
        for df, change in zip(dfs, changes, strict=True)
    ]
    pairs = [None if value is None or df is None else (value, abs(df)) for value, df in zip(scaled, dfs, strict=True)]
    if test != "F":
        return {"Pr(>Chi)": [pair and chi_squared_tail(*pair) for pair in pairs]}
    return {
        "F": [pair and pair[0] / pair[1] for pair in pairs],
        "Pr(>F)": [pair and f_tail(pair[0] / pair[1], pair[1], scale_df) for pair in pairs],
    }


def check_comparable(models: Sequence[Model]) -> None:
    """Models can only be compared on the same rows of the same response."""
    first = models[0]
    for model in models[1:]:
        if model.response_name != first.response_name:
            raise FormulapiError(
                f"The fits have different responses, `{first.response_name}` and `{model.response_name}`, "
                "so they cannot be compared."
            )
        if not first.has_same_rows(model):
            raise FormulapiError(
                f"The fits were not made on the same rows and weights ({first.nobs:,} and {model.nobs:,} rows). "
                "Drop the rows with a missing value in any variable first, then refit both."
            )


def comparable(first: Compared, others: Sequence[object]) -> list[Compared]:
    """The model and those of the other fits, which must be of its kind."""
    models = [first]
    for other in others:
        model = model_of(other, Model, "anova, whose test is chosen by name as in test=...,")
        if not isinstance(model, first.kind):
            raise FormulapiError(f"anova compares fits of one kind, not one from {first.title} with {model.title}.")
        models.append(cast(Compared, model))
    check_comparable(models)
    return models


def model_list(models: Sequence[Model]) -> str:
    width = len(str(len(models)))
    return "\n".join(f"Model {i:>{width}}: {wrapped(model.call.formula)}" for i, model in enumerate(models, 1))


def numbered_table(heading: str, columns: Columns) -> AnovaTable:
    count = len(next(iter(columns.values())))
    return AnovaTable(heading, [str(number + 1) for number in range(count)], columns)


def step_columns(headers: Sequence[str], dfs: Sequence[float], deviances: Sequence[float]) -> dict[str, Sequence[Cell]]:
    """Nested models' residual df and deviances, then the drop in each from the model before, under four headers."""
    return dict(zip(headers, (dfs, deviances, drops(dfs), drops(deviances)), strict=True))


def warn_if_f_is_unsuitable(model: Model) -> None:
    if isinstance(model, Regression) and model.has_fixed_dispersion:
        warn('The F test is for families whose dispersion is estimated. Use test="Chisq" or a quasi family.')
