"""Analysis of variance: terms added in sequence, and nested least squares fits compared."""

import math
from collections.abc import Sequence

import numpy as np

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.caller import warn
from ...protocols import LeastSquares, Regression
from ...protocols.uncertainty import f_tail
from ...report.numbers import Cell
from ...report.tables import AnovaTable
from .tables import change_tests, model_list, numbered_table, ratio, step_columns


def warn_if_perfect(model: Regression) -> None:
    effects = model.predictor.factorization.effects
    if model.df_residual and model.deviance <= 1e-30 * (effects @ effects):
        warn("The fit is essentially perfect, so its standard errors and tests reflect only rounding.")


def sequential_anova(model: LeastSquares) -> AnovaTable:
    """The type I table: the sum of squares of each term, given the terms before it."""
    warn_if_perfect(model)
    design, found = model.predictor.design, model.predictor.factorization
    effects = {label: found.effects[found.places(design.columns[label])] for label in design.labels}
    labels = [label for label in design.labels if len(effects[label])]
    columns = variance_columns([effects[label] for label in labels], model.df_residual, model.deviance)
    return AnovaTable(f"Analysis of Variance Table\n\nResponse: {model.response_name}", [*labels, "Residuals"], columns)


def variance_columns(effects: Sequence[Floats], residual_df: float, residual_sum: float) -> dict[str, list[Cell]]:
    """An analysis of variance from the orthogonal effects of each term, with the residuals in the last row."""
    variance = residual_sum / residual_df if residual_df else math.nan
    rows: list[list[Cell]] = []
    for own in effects:
        df, total = len(own), float(np.square(own).sum())
        statistic = ratio(ratio(total, df), variance)
        rows.append(
            [df, total, total / df, statistic, f_tail(statistic, df, residual_df)] if df else [0, 0, *[None] * 3]
        )
    rows.append([residual_df, residual_sum, variance, None, None])
    return dict(zip(("Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"), map(list, zip(*rows, strict=True)), strict=True))


def compare_variances(models: Sequence[LeastSquares], test: str | None) -> AnovaTable:
    """Extra-sum-of-squares tests of each fit against the one before, with the residual variance of the largest."""
    dfs, sums = [model.df_residual for model in models], [model.deviance for model in models]
    columns = step_columns(("Res.Df", "RSS", "Df", "Sum of Sq"), dfs, sums)
    largest, chosen = models[dfs.index(min(dfs))], choose("test", test or "F", ("F", "Chisq", "LRT"))
    tests = change_tests(chosen, columns["Df"], columns["Sum of Sq"], largest.dispersion, largest.df_residual)
    return numbered_table(f"Analysis of Variance Table\n\n{model_list(models)}", columns | tests)
