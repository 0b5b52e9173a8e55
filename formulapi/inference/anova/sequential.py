"""Analysis of variance: terms added in sequence, and nested least squares fits compared."""

from collections.abc import Sequence

import numpy as np

from ..._support.arguments import choose
from ..._support.caller import warn
from ...protocols import LeastSquares, Regression
from ...protocols.uncertainty import f_tail
from ...report.tables import AnovaTable
from .tables import change_tests, model_list, numbered_table, ratio, step_columns


def warn_if_perfect(model: Regression) -> None:
    effects = model.predictor.factorization.effects
    if model.df_residual and model.deviance <= 1e-30 * (effects @ effects):
        warn("The fit is essentially perfect, so its standard errors and tests reflect only rounding.")


def sequential_anova(model: LeastSquares) -> AnovaTable:
    """Each term's sum of squares given the terms before it."""
    warn_if_perfect(model)
    design, found = model.predictor.design, model.predictor.factorization
    squares = np.zeros(found.width)
    squares[found.kept] = found.effects**2
    estimated = np.bincount(found.kept, minlength=found.width)
    labels = [label for label in design.labels if estimated[design.columns[label]].any()]
    dfs = [float(estimated[design.columns[label]].sum()) for label in labels]
    sums = [float(squares[design.columns[label]].sum()) for label in labels]
    means = [total / df for total, df in zip(sums, dfs, strict=True)]
    statistics = [ratio(mean, model.dispersion) for mean in means]
    p_values = [f_tail(f, df, model.df_residual) for f, df in zip(statistics, dfs, strict=True)]
    return AnovaTable(
        f"Analysis of Variance Table\n\nResponse: {model.response_name}",
        [*labels, "Residuals"],
        {
            "Df": [*dfs, model.df_residual],
            "Sum Sq": [*sums, model.deviance],
            "Mean Sq": [*means, model.dispersion],
            "F value": [*statistics, None],
            "Pr(>F)": [*p_values, None],
        },
    )


def compare_variances(models: Sequence[LeastSquares], test: str | None) -> AnovaTable:
    """Each fit against the one before, judged by the residual variance of the largest."""
    dfs, sums = [model.df_residual for model in models], [model.deviance for model in models]
    columns = step_columns(("Res.Df", "RSS", "Df", "Sum of Sq"), dfs, sums)
    largest, chosen = models[dfs.index(min(dfs))], choose("test", test or "F", ("F", "Chisq", "LRT"))
    tests = change_tests(chosen, columns["Df"], columns["Sum of Sq"], largest.dispersion, largest.df_residual)
    return numbered_table(f"Analysis of Variance Table\n\n{model_list(models)}", columns | tests)
