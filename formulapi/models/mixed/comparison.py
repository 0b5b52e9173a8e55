"""Likelihood-ratio tests of mixed models, in lme4's layout."""

import math
from collections.abc import Sequence

from ..._support.caller import caller_name
from ..._support.errors import FormulapiError
from ...formula.deparse import deparse
from ...inference.anova.tables import check_comparable, chi_squared_tail, drops
from ...inference.anova.wald_tables import compare_means
from ...protocols import Fitted, LinearBasis, Restricted, model_of
from ...report.tables import AnovaTable, Columns
from ...structures.families import family_of


def likelihood_ratios(fits: Sequence[Fitted], refit: bool, allows_f: bool) -> AnovaTable:
    """The fits in order of size, each against the one before."""
    models = [model_of(fit, LinearBasis, "anova, whose type is chosen by name as in type=...,") for fit in fits]
    check_comparable(models)
    names = [caller_name(fit, f"Model {number}") for number, fit in enumerate(fits, 1)]
    names = names if len(set(names)) == len(names) else [f"Model {number + 1}" for number in range(len(fits))]
    if len({_distribution(model) for model in models}) > 1:
        raise FormulapiError("The fits have different families, so no test compares them. Use `aic`.")
    if allows_f and (by_f := compare_means(sorted(models, key=lambda model: model.parameter_count))):
        return by_f
    restricted = [model for model in models if isinstance(model, Restricted) and model.unrestricted is not model]
    if refit:
        models = [model.unrestricted if isinstance(model, Restricted) else model for model in models]
    elif restricted and not (len(restricted) == len(models) and all(map(restricted[0].has_same_mean, restricted))):
        raise FormulapiError("REML compares only fits by REML with the same fixed effects. Leave out refit=False.")
    order = sorted(range(len(models)), key=lambda place: models[place].parameter_count)
    names, models = [names[place] for place in order], [models[place] for place in order]
    counts, deviances = [model.parameter_count for model in models], [-2 * model.loglik for model in models]
    statistics = [fall and max(fall, 0) for fall in drops(deviances)]
    dfs = [fall and -fall for fall in drops(counts)]
    columns: Columns = {
        "npar": counts,
        "AIC": [deviance + 2 * count for deviance, count in zip(deviances, counts, strict=True)],
        "BIC": [deviance + math.log(models[0].nobs) * count for deviance, count in zip(deviances, counts, strict=True)],
        "logLik": [model.loglik for model in models],
        "-2*log(L)": deviances,
        "Chisq": statistics,
        "Df": dfs,
        "Pr(>Chisq)": [chi_squared_tail(x or 0, df) if df else None for x, df in zip(statistics, dfs, strict=True)],
    }
    table = models[0].call.table
    lines = [f"Data: {'NULL' if table is None else table.name}", "Models:"]
    lines += [f"{name}: {deparse(model.call.formula)}" for name, model in zip(names, models, strict=True)]
    return AnovaTable("\n".join(lines), names, columns)


def _distribution(model: LinearBasis) -> str:
    return family_of(model.call.arguments.get("family", "gaussian")).family
