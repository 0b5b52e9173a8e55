"""The analysis of deviance of several additive models."""

import math
from collections.abc import Sequence
from typing import Any

from ..._support.arguments import choose
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...inference.anova.tables import change_tests, model_list, numbered_table, step_columns
from ...report.tables import AnovaTable
from .model import GamModel

_LEAST_DF = 0.05  # fits that are closer than this are one model, and R's p-value for them is an artefact


def _residual_df(model: GamModel) -> float:
    """Less the reference df, and the allowance for estimated smoothness (Wood 2017, section 6.12.4)."""
    posterior = model.estimates.posterior
    if model.has_smoothing_splines:
        return model.df_residual
    return model.nobs - float(posterior.reference_df.sum() + posterior.corrected_df - posterior.edf.sum())


def compare_gams(models: Sequence[GamModel], test: Any) -> AnovaTable:
    """Each fit against the one before, judged by the scale of the largest."""
    if len({model.setting.family.family for model in models}) > 1:
        raise FormulapiError("The fits have different families, so their deviances cannot be compared. Use `aic`.")
    by_likelihood = models[0].setting.family.r_code.startswith("nb(")  # deviances at different thetas do not compare
    deviances = [-2 * model.loglik if by_likelihood else model.deviance for model in models]
    columns = step_columns(("Resid. Df", "Resid. Dev", "Df", "Deviance"), list(map(_residual_df, models)), deviances)
    largest = min(models, key=_residual_df)
    if test is not False:
        default = "Chisq" if largest.setting.scale or largest.has_smoothing_splines else "F"
        test = choose("test", test or default, ("F", "Chisq", "LRT"))
        if len({frozenset(each.label for each in model.smooths if each.is_random) for model in models}) > 1:
            warn("This p-value is far too small for a random effect. Use the test in the larger fit's summary.")
        least = 1 if largest.small_sample and not largest.has_smoothing_splines else 0
        dfs = [df and abs(df) >= _LEAST_DF and math.copysign(max(abs(df), least), df) for df in columns["Df"]]
        scale_df = math.inf if largest.setting.scale else _residual_df(largest)
        columns |= change_tests(
            "Chisq" if by_likelihood else test, dfs, columns["Deviance"], largest.dispersion, scale_df
        )
    return numbered_table(f"Analysis of Deviance Table\n\n{model_list(models)}", columns)
