"""Analysis of variance: terms added in sequence, and nested least squares fits compared."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from ...arguments import choose
from ...caller import warn
from ...errors import FormulapiError
from ...formula.deparse import wrapped
from ...protocols import LeastSquares
from ...report.numbers import Cell
from ...report.tables import AnovaTable


def ratio(numerator: float, denominator: float) -> float:
    """Division as in R: by zero it gives Inf or NaN."""
    if denominator:
        return numerator / denominator
    return math.copysign(math.inf, numerator) if numerator and not math.isnan(numerator) else math.nan


def f_tail(statistic: float, numerator_df: float, denominator_df: float) -> float:
    """The p-value of an F statistic."""
    if denominator_df == math.inf:
        return chi_squared_tail(statistic * numerator_df, numerator_df)
    return float(special.fdtrc(numerator_df, denominator_df, statistic))


def chi_squared_tail(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, statistic))


def warn_if_perfect(fit: LeastSquares) -> None:
    effects = fit.predictor.factorization.effects
    if fit.df_residual and fit.deviance <= 1e-30 * (effects @ effects):
        warn("The fit is essentially perfect, so its standard errors and tests reflect only rounding.")


def sequential_anova(fit: LeastSquares) -> AnovaTable:
    """Each term's sum of squares given the terms before it."""
    warn_if_perfect(fit)
    design, found = fit.predictor.design, fit.predictor.factorization
    squares = np.zeros(found.width)
    squares[found.kept] = found.effects**2
    estimated = np.bincount(found.kept, minlength=found.width)
    labels = [label for label in design.labels if estimated[design.columns[label]].any()]
    dfs = [float(estimated[design.columns[label]].sum()) for label in labels]
    sums = [float(squares[design.columns[label]].sum()) for label in labels]
    means = [total / df for total, df in zip(sums, dfs, strict=True)]
    statistics = [ratio(mean, fit.dispersion) for mean in means]
    p_values = [f_tail(f, df, fit.df_residual) for f, df in zip(statistics, dfs, strict=True)]
    return AnovaTable(
        f"Analysis of Variance Table\n\nResponse: {response_text(fit)}",
        [*labels, "Residuals"],
        {
            "Df": [*dfs, fit.df_residual],
            "Sum Sq": [*sums, fit.deviance],
            "Mean Sq": [*means, fit.dispersion],
            "F value": [*statistics, None],
            "Pr(>F)": [*p_values, None],
        },
    )


def response_text(fit: Any) -> str:
    return wrapped(fit.call.formula.response)


def check_comparable(fits: Sequence[Any]) -> None:
    """Fits can only be compared if they are of one kind, on the same rows of the same response."""
    first = fits[0]
    for fit in fits[1:]:
        if not (isinstance(fit, type(first)) or isinstance(first, type(fit))) or not hasattr(fit, "call"):
            raise FormulapiError(
                f"anova compares fits of one kind, not a {type(first).__name__} with a {type(fit).__name__}. "
                "A test is chosen by name: test=..."
            )
        if response_text(fit) != response_text(first):
            raise FormulapiError(
                f"The fits have different responses, `{response_text(first)}` and `{response_text(fit)}`, "
                "so they cannot be compared."
            )
        if not first.has_same_rows(fit):
            raise FormulapiError(
                f"The fits were not made on the same rows and weights ({first.nobs:,} and {fit.nobs:,} rows). "
                "Drop the rows with a missing value in any variable first, then refit both."
            )


def model_list(fits: Sequence[Any]) -> str:
    width = len(str(len(fits)))
    return "\n".join(f"Model {i:>{width}}: {wrapped(fit.call.formula)}" for i, fit in enumerate(fits, 1))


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


def compare_variances(fits: Sequence[LeastSquares], test: str | None) -> AnovaTable:
    """Each fit against the one before, judged by the residual variance of the largest."""
    check_comparable(fits)
    residual_dfs, sums = [fit.df_residual for fit in fits], [fit.deviance for fit in fits]
    largest = min(fits, key=lambda fit: fit.df_residual)
    dfs, changes = drops(residual_dfs), drops(sums)
    chosen = choose("test", test or "F", ("F", "Chisq", "LRT"))
    tests = change_tests(chosen, dfs, changes, largest.dispersion, largest.df_residual)
    return AnovaTable(
        f"Analysis of Variance Table\n\n{model_list(fits)}",
        [str(number + 1) for number in range(len(fits))],
        {"Res.Df": residual_dfs, "RSS": sums, "Df": dfs, "Sum of Sq": changes, **tests},
    )
